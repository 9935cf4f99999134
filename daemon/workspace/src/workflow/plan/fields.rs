//! The fields of a task, under any of the labels and in any of the layouts that models write.

use std::ops::Range;

use nexus_api::workflow::Criterion;
use rustc_hash::FxHashSet;

use super::{MAX_TASKS, Mark, Task, gate, without_zeros};
use crate::workflow::citation::Citation;
use crate::workflow::markdown::{Block, Kind};
use crate::workflow::scope::ScopePath;
use crate::workflow::text::{plain, slug};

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
    /// Known, so that it ends the field before it, and not read.
    Other,
}

const LABELS: [(Field, &str); 18] = [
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
    (Field::Out, "out|out of scope|scope out|do not touch|excludes|non goals"),
    (Field::Callers, "related callers|callers"),
    (
        Field::In,
        "scope|in|in scope|scope in|includes|target|targets|target file|target files|file|files|files to modify|files to create|files to change|files to touch|affected modules|affected files",
    ),
    (
        Field::Criteria,
        "acceptance|acceptance criteria|criteria|done criteria|definition of done|success criteria|done when",
    ),
    (Field::Gates, "verification|verification gates|verification gate|verify|verify command|gate|gates|testing plan"),
    (Field::Stop, "stop|stop condition|stop conditions"),
    (Field::Steps, "implementation|implementation sketch|implementation steps|steps"),
    (Field::Other, "notes|note|rollback|handoff contract|past lesson|graph insight|test integrity constraints"),
];

impl Field {
    fn is_scope(self) -> bool {
        matches!(self, Self::In | Self::Out | Self::Callers)
    }

    fn is_one_value(self) -> bool {
        matches!(
            self,
            Self::Id | Self::Slug | Self::Status | Self::Effort | Self::Confidence | Self::Risk | Self::Branch
        )
    }
}

/// A label in lower case with single spaces, and the length of what spells it.
pub(super) fn label(text: &str) -> Option<(String, usize)> {
    let form = pattern!(
        r"^[^A-Za-z\n`]{0,12}?`?([A-Za-z][A-Za-z &/_–—-]{0,40}?)[*_`]* *(?:\([^)]*\))?[*_`]* *(?:[:：](?:\*\*?|__)?[ \t]*|$)"
    );
    let found = form.captures(text)?;
    Some((slug(&found[1]).replace('-', " "), found[0].len()))
}

pub(super) fn field_of(text: &str) -> Option<(Field, usize)> {
    let (name, length) = label(text)?;
    LABELS.iter().find(|(_, names)| names.split('|').any(|known| known == name)).map(|(field, _)| (*field, length))
}

pub(super) fn is_stop_condition(text: &str) -> bool {
    pattern!(r"(?i-u)^[*_]*STOP[*_]* (?:if|when)\b").is_match(text)
}

/// A heading may go on after its label.
fn field_of_heading(text: &str) -> Option<(Field, usize)> {
    field_of(text).or_else(|| {
        let words = slug(text).replace('-', " ") + " ";
        let names = LABELS.iter().flat_map(|(field, names)| names.split('|').map(move |name| (*field, name)));
        let fitting = names
            .filter(|(_, name)| name.len() > 4 && words.strip_prefix(name).is_some_and(|rest| rest.starts_with(' ')));
        fitting.max_by_key(|(_, name)| name.len()).map(|(field, _)| (field, text.len()))
    })
}

/// Where a task's marks are written in its own file.
#[derive(Clone, Debug, Default)]
pub(super) struct Places {
    pub status: Option<Range<usize>>,
    /// The end of the heading's line.
    pub heading_end: usize,
    pub is_in_list: bool,
    /// Inside the brackets of each criterion.
    pub checkboxes: Vec<usize>,
}

/// The field that the next blocks belong to.
#[derive(Clone, Copy)]
struct Open {
    field: Field,
    depth: usize,
    heading: Option<usize>,
    is_empty: bool,
}

impl Open {
    /// Whether a label in `block` starts a field, or is only the start of one of this field's entries.
    fn yields_to(self, field: Field, block: &Block, has_rest: bool) -> bool {
        // A status that Nexus adds must not change how the lines after it are read.
        self.field == Field::Status && !self.is_empty
            || block.depth <= self.depth
            || field.is_scope() && self.field.is_scope()
            || self.depth == 0
                && block.depth == 1
                && block.checkbox.is_none()
                && (!has_rest || self.heading.is_none() && self.field != Field::Steps)
    }

    fn holds(self, block: &Block) -> bool {
        let is_loose = block.kind != Kind::Item
            && block.depth >= self.depth
            && (self.is_empty || block.depth > 0 || block.kind != Kind::Paragraph);
        // `- Acceptance:` is often followed by its boxes at the same depth.
        let is_box = self.field == Field::Criteria && block.checkbox.is_some();
        self.heading.is_some() || block.depth > self.depth || is_loose || is_box
    }
}

impl Task {
    /// Adds what some blocks of `file` say.
    pub(super) fn read_fields(&mut self, blocks: &[Block], file: &str, source: &str) {
        let (mut open, mut section): (Option<Open>, Option<Open>) = (None, None);
        let mut loose_boxes = Vec::new();
        for block in blocks {
            let written = &source[block.range.clone()];
            let heading = block.heading_level();
            if let Kind::Row { is_head, .. } = block.kind {
                match (&block.cells(source)[..], open) {
                    (_, Some(open)) if !open.field.is_one_value() && is_head => {}
                    (_, Some(open)) if !open.field.is_one_value() => self.read_entry(open.field, block, file, source),
                    ([name, value], _) if let Some((field, _)) = field_of(&name.text) => {
                        self.read_entry(field, value, file, source)
                    }
                    _ => {}
                }
                continue;
            }
            let labelled = if heading.is_some() {
                field_of_heading(written)
            } else {
                field_of(written).filter(|_| !block.is_fence())
            };
            let starts = |&(field, length): &(Field, usize)| {
                heading.is_some() || open.is_none_or(|open| open.yields_to(field, block, length < written.len()))
            };
            if let Some((field, length)) = labelled.filter(starts) {
                let rest = block.part(source, block.range.start + length..block.range.end);
                let is_empty = rest.text.is_empty();
                open = Some(Open { field, depth: block.depth, heading, is_empty });
                section = if heading.is_some() { open } else { section };
                if field == Field::Id && block.checkbox.is_some_and(|(is_checked, _)| is_checked) {
                    self.mark = Mark::Done;
                }
                if !is_empty {
                    self.read_line(field, &rest, file, source);
                }
            } else if let Some(level) = heading {
                section = section.filter(|it| it.heading.is_some_and(|outer| level > outer));
                open = section;
            } else {
                open = open.filter(|it| it.holds(block)).or(section);
                match &mut open {
                    _ if is_stop_condition(&block.text) => self.read_entry(Field::Stop, block, file, source),
                    Some(open) if open.is_empty || !open.field.is_one_value() => {
                        open.is_empty = false;
                        self.read_entry(open.field, block, file, source);
                    }
                    _ if block.checkbox.is_some() => loose_boxes.push(block),
                    _ => {}
                }
            }
        }
        let mut seen = FxHashSet::default();
        self.depends_on.retain(|id| seen.insert(id.clone()));
        let is_mark =
            |block: &&Block| pattern!(r"(?i-u)^[*_]*(?:done|completed?|task[ -]?[0-9])").is_match(&block.text);
        let (marks, boxes): (Vec<_>, Vec<_>) = loose_boxes.into_iter().partition(is_mark);
        if marks.iter().any(|block| block.checkbox.is_some_and(|(is_checked, _)| is_checked))
            && self.places.status.is_none()
        {
            self.mark = Mark::Done;
        }
        if self.criteria.is_empty() {
            boxes.into_iter().for_each(|block| self.read_entry(Field::Criteria, block, file, source));
        }
    }

    /// One line may hold several fields: `Effort: S | Confidence: HIGH`, or `In: a. Out: b`.
    fn read_line(&mut self, mut field: Field, line: &Block, file: &str, source: &str) {
        let mut start = line.range.start;
        if field.is_one_value() || field.is_scope() || field == Field::DependsOn {
            let gaps = pattern!(r"^|[|·•;,.] +| [–—-] ").find_iter(&source[line.range.clone()]);
            for gap in gaps.take(MAX_FIELDS_OF_A_LINE) {
                let (end, at) = (line.range.start + gap.start(), line.range.start + gap.end());
                let is_in_code = line.codes.iter().any(|code| code.range.contains(&at));
                let next =
                    field_of(&source[at..line.range.end]).filter(|(_, length)| source[at..at + length].contains(':'));
                if let Some((next, length)) = next.filter(|_| !is_in_code && end >= start) {
                    self.read_entry(field, &line.part(source, start..end), file, source);
                    (field, start) = (next, at + length);
                }
            }
        }
        self.read_entry(field, &line.part(source, start..line.range.end), file, source);
    }

    fn read_entry(&mut self, field: Field, entry: &Block, file: &str, source: &str) {
        let text = entry.text.trim();
        if text.is_empty() || entry.is_fence() && field != Field::Gates {
            return;
        }
        let value = || Some(plain(text).to_owned());
        let first_word = || plain(text).split(|c: char| !c.is_alphanumeric()).next().map(str::to_uppercase);
        let is_own_file = file == self.file;
        match field {
            Field::Id | Field::Other => {}
            Field::Slug => self.slug = slug(text),
            Field::Status if is_own_file => {
                self.mark = Mark::of(text);
                self.places.status = Some(entry.range.clone());
            }
            Field::Status => {}
            Field::Effort => self.effort = first_word(),
            Field::Confidence => self.confidence = first_word(),
            Field::Risk => self.risk = value(),
            Field::Branch => {
                self.branch =
                    text.split_whitespace().next().map(plain).filter(|it| is_own_branch(it)).map(str::to_owned)
            }
            Field::Goal => self.goal = self.goal.take().or_else(|| Some(text.into())),
            Field::DependsOn => self.read_dependencies(text),
            Field::Evidence => {
                self.evidence.push(text.into());
                self.citations.extend(Citation::all_in(entry, file, source));
            }
            Field::In => self.scope.extend(ScopePath::all_in(entry, file, source)),
            Field::Out => self.out_of_scope.extend(ScopePath::all_in(entry, file, source)),
            Field::Callers => self.callers.extend(ScopePath::all_in(entry, file, source)),
            Field::Criteria => {
                self.criteria.push(Criterion { text: text.into(), checked: entry.checkbox.is_some_and(|(it, _)| it) });
                self.places.checkboxes.extend(entry.checkbox.filter(|_| is_own_file).map(|(_, at)| at));
            }
            Field::Gates => gate::read(entry, file, source, &mut self.gates),
            Field::Stop => {
                self.stop_conditions.push(text.into());
                self.citations.extend(Citation::all_in(entry, file, source).into_iter().filter(Citation::is_precise));
            }
            Field::Steps => self.steps.push(text.into()),
        }
    }

    fn read_dependencies(&mut self, text: &str) {
        const LONGEST_RUN: u32 = 200;
        let text = pattern!(r"\([^)]*\)").replace_all(text, "").to_lowercase();
        if pattern!(r"^[^a-z0-9]*(?:none|nothing|no |n/a)").is_match(text.as_ref()) || text.contains("blocks") {
            return;
        }
        let kind = self.id.split('-').next().unwrap_or_default().to_owned();
        let lists = pattern!(
            r"(?:^[^a-z0-9]*|(?:task|phase)s?[ _#-]*)((?:[0-9]+(?:\.[0-9]+)*[a-z]?(?-u:\b)(?:[ ,&#`–-]|and|to|through)*)+)"
        );
        for list in lists.captures_iter(&text) {
            for run in
                pattern!(r"([0-9]+(?:\.[0-9]+)*[a-z]?)(?: *(?:[–-]|to|through) *([0-9]+))?").captures_iter(&list[1])
            {
                let ends = run[1].parse::<u32>().ok().zip(run.get(2).and_then(|end| end.as_str().parse::<u32>().ok()));
                let numbers = match ends {
                    Some((first, last)) => {
                        (first..=last.min(first.saturating_add(LONGEST_RUN))).map(|it| it.to_string()).collect()
                    }
                    None => vec![without_zeros(&run[1]).to_owned()],
                };
                // Far more than a plan has tasks can only be repeats, which go once all are read.
                if self.depends_on.len() > 4 * MAX_TASKS {
                    return;
                }
                self.depends_on.extend(numbers.iter().map(|number| format!("{kind}-{number}")));
            }
        }
    }
}

const MAX_FIELDS_OF_A_LINE: usize = 200;

/// A name with a folder, that git takes for a branch and for nothing else.
fn is_own_branch(name: &str) -> bool {
    pattern!(r"^[A-Za-z0-9][A-Za-z0-9_-]*(?:/[A-Za-z0-9](?:[A-Za-z0-9_-]|\.[A-Za-z0-9])*)+$").is_match(name)
        && !name.starts_with("origin/")
}

impl Mark {
    pub(super) fn of(status: &str) -> Self {
        match slug(status).split('-').next().unwrap_or_default() {
            "done" | "complete" | "completed" | "merged" | "finished" | "verified" | "x" => Self::Done,
            "reopened" | "regressed" => Self::Reopened,
            "retired" | "skipped" | "rejected" | "dropped" | "cancelled" | "canceled" | "fixed" => Self::Retired,
            "" if status.contains(['✅', '✓', '✔']) => Self::Done,
            _ => Self::Open,
        }
    }
}
