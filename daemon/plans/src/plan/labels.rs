//! The fields of a task, and the labels that models write them under.

use super::status;
use crate::text::slug;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Field {
    Id,
    Slug,
    Status,
    Effort,
    Confidence,
    Risk,
    Branch,
    DependsOn,
    Goal,
    Evidence,
    In,
    Out,
    Callers,
    Criteria,
    Gates,
    Stop,
    Steps,
    /// A note, which is ignored unless it stands among gates or steps.
    Notes,
    /// A label whose text is ignored. It is listed so that it ends the field before it.
    Other,
}

const LABELS: [(Field, &str); 19] = [
    (Field::Id, "id|task id"),
    (Field::Slug, "slug"),
    (Field::Status, "status|state"),
    (Field::Effort, "effort|size|estimate"),
    (Field::Confidence, "confidence"),
    (Field::Risk, "risk|risk if wrong"),
    (Field::Branch, "branch"),
    (
        Field::DependsOn,
        "depends|depends on|dependencies|dependency|deps|blocked by|prerequisites|dependencies on other phases",
    ),
    (Field::Goal, "goal|objective|problem|description"),
    (
        Field::Evidence,
        "evidence|context|context evidence|context and evidence|key files|required context|code anchors used|current state",
    ),
    (
        Field::Out,
        "out|out of scope|scope out|not in scope|do not touch|do not modify|do not change|do not edit|don t touch|don t modify|don t change|must not touch|must not change|off limits|forbidden files|exclude|excluded|excludes|non goals",
    ),
    (Field::Callers, "related callers|callers"),
    (
        Field::In,
        "scope|in|in scope|scope in|includes|target|targets|target file|target files|file|files|files to modify|files to create|files to change|files to touch|affected modules|affected files",
    ),
    (
        Field::Criteria,
        "acceptance|acceptance criteria|criteria|done criteria|definition of done|success criteria|done when",
    ),
    (
        Field::Gates,
        "verification|automated verification|automated checks|verification gates|verification gate|verification command|verification commands|verification steps|verify|verify command|verify commands|how to verify|validation command|validation commands|test command|test commands|gate|gates|testing plan",
    ),
    (Field::Stop, "stop|stop condition|stop conditions"),
    (Field::Steps, "implementation|implementation sketch|implementation steps|steps"),
    (Field::Notes, "notes|note"),
    (Field::Other, "rollback|handoff contract|past lesson|graph insight|test integrity constraints"),
];

impl Field {
    pub fn is_scope(self) -> bool {
        matches!(self, Self::In | Self::Out | Self::Callers)
    }

    pub fn is_one_value(self) -> bool {
        matches!(
            self,
            Self::Id | Self::Slug | Self::Status | Self::Effort | Self::Confidence | Self::Risk | Self::Branch
        )
    }
}

/// Parses the label that a text starts with. Returns it in lower case with single spaces, and its length in the text.
pub(super) fn label(text: &str) -> Option<(String, usize)> {
    let form = pattern!(
        r"^[^A-Za-z\n`]{0,12}?`?([A-Za-z][A-Za-z &/_'’–—-]{0,40}?)[*_`]* *(?:\([^)]*\))?[*_`]* *(?:[:：](?:\*\*?|__)?[ \t]*|$)"
    );
    let found = form.captures(text)?;
    Some((slug(&found[1]).replace('-', " "), found[0].len()))
}

pub(super) fn field_of(text: &str) -> Option<(Field, usize)> {
    let (name, length) = label(text)?;
    if name == "state" && length < text.len() && status::may_be_a_sentence(&text[length..]) {
        return None;
    }
    LABELS.iter().find(|(_, names)| names.split('|').any(|known| known == name)).map(|(field, _)| (*field, length))
}

/// Whether a text is the label of the gates and nothing more: no remark, no symbol and no strike-through.
pub(super) fn is_plain_gates_label(text: &str) -> bool {
    pattern!(r"^[*_`]*(?:[0-9]+[.)] *[*_]*)?[A-Za-z][A-Za-z _-]*[*_`]* *[:：]?[*_]*$").is_match(text.trim())
        && field_of(text.trim()).is_some()
}

/// Whether a line starts with a label such as `**Tests:**`. That is not a field, since it may list files or commands.
pub(super) fn is_tests_label(line: &str) -> bool {
    let names = ["validation", "validation steps", "test", "tests", "testing", "checks", "independent test"];
    label(line).is_some_and(|(name, length)| {
        names.contains(&name.as_str()) && (line.starts_with("**") || line[length..].starts_with('`'))
    })
}

/// Returns the length of a label such as `Modify:`, which an entry of the scope may have before its paths.
pub(super) fn change_label(text: &str) -> Option<usize> {
    let names = ["add", "create", "new", "modify", "edit", "update", "delete", "remove", "test", "tests"];
    label(text).filter(|(name, _)| names.contains(&name.as_str())).map(|(_, length)| length)
}

/// Returns the text after the label of an `Expected:` line.
pub(super) fn expected_value(text: &str) -> Option<&str> {
    let label = pattern!(r"(?i-u)^[*_]*expected(?: result| output)?[*_]*:[*_]* *").find(text)?;
    Some(&text[label.end()..])
}

/// Whether a line is one that a tool has stamped on the plan.
pub(super) fn is_a_stamp(text: &str) -> bool {
    pattern!(r"^(?:Reconciled |Generated |Drift check)").is_match(text)
}

/// Whether a line is the one that a reconcile appends to the plan, and so to its last field.
pub(super) fn is_reconcile_stamp(text: &str) -> bool {
    text.starts_with("Reconciled 2")
}

pub(super) fn is_stop_condition(text: &str) -> bool {
    pattern!(r"(?i-u)^[*_]*STOP[*_]* (?:if|when)\b").is_match(text)
}

/// Returns the field of a heading, which may have more words after its label.
pub(super) fn field_of_heading(text: &str) -> Option<(Field, usize)> {
    field_of(text).or_else(|| {
        let words = slug(text).replace('-', " ") + " ";
        let names = LABELS.iter().flat_map(|(field, names)| names.split('|').map(move |name| (*field, name)));
        let fitting = names
            .filter(|(field, _)| *field != Field::Status)
            .filter(|(_, name)| name.len() > 4 && words.strip_prefix(name).is_some_and(|rest| rest.starts_with(' ')));
        fitting.max_by_key(|(_, name)| name.len()).map(|(field, _)| (field, text.len()))
    })
}
