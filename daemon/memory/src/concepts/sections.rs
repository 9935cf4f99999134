//! Preserves the `##` sections that people write below a concept's summary or reason.

use crate::markdown::Verbatim;
use crate::tidy;

/// Splits a text into the part before its first `##` heading, and its sections.
fn parts(text: &str) -> (String, Vec<String>) {
    let verbatim = Verbatim::of(text);
    let (mut lead, mut sections, mut offset) = (String::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        if line.starts_with("## ") && verbatim.around(offset).is_none() {
            sections.push(String::new());
        }
        sections.last_mut().unwrap_or(&mut lead).push_str(line);
        offset += line.len();
    }
    (tidy(&lead), sections.iter().map(|section| tidy(section)).collect())
}

/// Returns the `new` text, followed by those sections of the `old` text whose headings it lacks.
pub fn keeping_sections(old: &str, new: &str) -> String {
    let (_, mut kept) = parts(old);
    kept.retain(|section| !new.lines().any(|line| section.lines().next() == Some(line)));
    tidy(&format!("{new}\n\n{}", kept.join("\n\n")))
}

/// Combines two texts, so that nothing of either is lost.
pub(super) fn joined(ours: &str, theirs: &str) -> String {
    let ((our_lead, our_sections), (their_lead, mut their_sections)) = (parts(ours), parts(theirs));
    their_sections.retain(|section| !our_sections.contains(section));
    let leads = if our_lead.starts_with(&their_lead) {
        vec![our_lead]
    } else if their_lead.starts_with(&our_lead) {
        vec![their_lead]
    } else {
        vec![our_lead, their_lead]
    };
    tidy(&[leads, our_sections, their_sections].concat().join("\n\n"))
}
