//! Concepts, each a Markdown file of its own so that git can merge them.

mod edit;
mod file;
mod megamemory;
mod sections;
mod store;

use nexus_api::memory::{ConceptKind, ConceptRelation, NewEdge};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use self::file::{conflicted, parse, render, render_over};
pub use self::megamemory::{Export, read_database};
pub use self::sections::keeping_sections;
pub(crate) use self::store::Store;
use super::search::{Citation, Document, citations};
use super::short_id;

pub const CONCEPTS: &str = ".opencode/knowledge/concepts";

/// The longest slug. It fits in the 255 bytes of a file name, whatever alphabet it uses.
const MAX_SLUG_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub name: String,
    pub kind: ConceptKind,
    pub summary: String,
    pub why: Option<String>,
    pub files: Vec<String>,
    pub links: Vec<Link>,
    pub task: Option<String>,
    /// The reason that the concept was removed, if it was.
    pub removed: Option<String>,
    /// The front matter that Nexus does not read. It is kept through edits.
    pub extra: yaml_serde::Mapping,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub to: String,
    pub relation: ConceptRelation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The keys that Nexus does not read. They are kept through edits.
    #[serde(flatten)]
    extra: yaml_serde::Mapping,
}

/// Makes the last part of an id from a name: its letters and digits in lower case, with hyphens between the words.
pub fn slug(name: &str) -> String {
    let lower = name.nfc().collect::<String>().to_lowercase();
    let is_kept = |c: char| c.is_alphanumeric() || is_combining_mark(c) && !('\u{fe00}'..='\u{fe0f}').contains(&c);
    let words =
        lower.split(|c: char| c.is_whitespace() || c == '_' || c == '-').map(|word| word.replace(|c| !is_kept(c), ""));
    let slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    match slug.chars().count() {
        0 => format!("concept-{}", short_id(name)),
        1..=MAX_SLUG_CHARS => slug,
        _ => format!(
            "{}-{}",
            slug.chars().take(MAX_SLUG_CHARS - 9).collect::<String>().trim_end_matches('-'),
            short_id(&slug)
        ),
    }
}

impl Record {
    pub fn new(name: String, kind: ConceptKind, summary: String) -> Self {
        let (why, files, links, task, removed, extra) = Default::default();
        Self { name, kind, summary, why, files, links, task, removed, extra }
    }

    /// Adds a link, or updates its description if it exists already.
    pub fn link(&mut self, NewEdge { to, relation, description }: NewEdge) {
        self.add_link(Link { to, relation, description, extra: Default::default() });
    }

    fn add_link(&mut self, link: Link) {
        match self.links.iter_mut().find(|known| known.to == link.to && known.relation == link.relation) {
            Some(known) => {
                known.description = link.description.or(known.description.take());
                known.extra.extend(link.extra);
            }
            None => self.links.push(link),
        }
    }

    /// Adds what only the `other` side of a conflict has.
    pub fn merged(mut self, other: Self) -> Self {
        let [ours, theirs] = [self.why.take(), other.why].map(Option::unwrap_or_default);
        self.why = Some(sections::joined(&ours, &theirs)).filter(|why| !why.is_empty());
        self.summary = sections::joined(&self.summary, &other.summary);
        self.task = self.task.or(other.task);
        for link in other.links {
            self.add_link(link);
        }
        self.files.extend(other.files.into_iter().filter(|file| !self.files.contains(file)).collect::<Vec<_>>());
        for (key, value) in other.extra {
            self.extra.entry(key).or_insert(value);
        }
        self
    }

    pub fn document(&self) -> Document {
        let prose = [&self.name, &self.name, &self.summary].into_iter().chain(&self.why);
        let mut cited: Vec<_> = self.files.iter().filter_map(|file| Citation::listed(file)).collect();
        for line in prose.clone().skip(2).flat_map(|text| text.lines()) {
            citations(line, false, &mut cited);
        }
        Document { text: prose.chain(&self.files).map(String::as_str).collect::<Vec<_>>().join("\n"), citations: cited }
    }
}

#[cfg(test)]
mod tests {
    use super::{parse, render_over, slug};

    #[test]
    fn comments_in_the_front_matter_outlive_an_edit() {
        let old = "---\nname: 'Order #1' # the desk's word\n# Ask first\nkind: module\n---\n# Title\n";
        let record = super::Record { name: "Orders".into(), ..parse("a", old).unwrap().remove(0) };
        let new = "---\n# the desk's word\n# Ask first\nname: Orders\nkind: module\n---\n# Title\n";
        assert_eq!([render_over(old, &record), render_over(new, &record)], [new, new]);
    }

    #[test]
    fn other_keys_keep_their_spelling_and_other_sections_their_text() {
        let old = "---\nname: A\nkind: module\nversion: 1.10 # of the API\ntags: [a, b]\nzip:\n  - 0x10\n---\n\nOne\n";
        let record = super::Record { summary: "Two".into(), ..parse("a", old).unwrap().remove(0) };
        assert_eq!(render_over(old, &record), old.replace("One", "Two"));
        let why = "Old\n```\n## code\n```\n## Notes\nMine\n\n## Links\nSome";
        assert_eq!(super::keeping_sections(why, "New\n## Links\nNone"), "New\n## Links\nNone\n\n## Notes\nMine");
    }

    #[test]
    fn a_name_in_any_script_gets_an_id() {
        assert_eq!(slug("Credit Notes (v2)"), "credit-notes-v2");
        assert_eq!(slug(" a__b - c/../d "), "a-b-cd");
        assert_eq!(slug("請求書 Счёт हिन्दी"), "請求書-счёт-हिन्दी");
        assert_eq!(slug("Cafe\u{301}"), "café");
        assert!(slug("❤️").starts_with("concept-") && slug("❤️") != slug("🎉"));
        let long = ["a", "b"].map(|end| slug(&format!("{}{end}", "𠀀".repeat(200))));
        assert!(long[0] != long[1] && long[0].len() < 250);
    }
}
