//! Reads the fields of a task, in any of the layouts that models write.

use std::ops::Range;

use nexus_api::workflow::Criterion;
use rustc_hash::FxHashSet;

use super::labels::{Field, checks_label, field_of, field_of_heading, is_a_stamp, is_stop_condition, label};
use super::{Mark, Task, finding, gate, position, status};
use crate::workflow::citation::Citation;
use crate::workflow::expectation::add_remark;
use crate::workflow::markdown::{Block, Kind};
use crate::workflow::scope::ScopePath;
use crate::workflow::text::{plain, slug};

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
        let goes_on = matches!(self.field, Field::Gates | Field::Checks)
            && (gate::is_an_expectation(block) || block.kind == Kind::Paragraph && block.text.starts_with("Run: "));
        self.heading.is_some() || block.depth > self.depth || is_loose || is_box || goes_on
    }
}

impl Task {
    /// Adds what some blocks of `file` say.
    pub(super) fn read_fields(&mut self, blocks: &[Block], file: &str, source: &str) {
        let (mut open, mut section): (Option<Open>, Option<Open>) = (None, None);
        // The scope that `open` is a part of.
        let (mut scope, mut loose_boxes) = (None::<Open>, Vec::new());
        for (at, block) in blocks.iter().enumerate() {
            let written = &source[block.range.clone()];
            let (heading, next) = (block.heading_level(), blocks.get(at + 1));
            let is_among_gates = open.is_some_and(|it| it.field == Field::Gates && it.depth == 0);
            if is_among_gates && next.is_some_and(|next| gate::is_an_interlude(block, next, source)) {
                self.entries.push(block.clone());
                open = open.map(|it| Open { is_empty: false, ..it });
                continue;
            }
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
                self.read_gates(open, file, source);
                scope = scope.or(open).filter(|it| it.field == Field::In && it.depth < block.depth && field.is_scope());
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
                let checks = Open { field: Field::Checks, depth: block.depth, heading, is_empty: true };
                if section.is_some_and(|it| it.field == Field::Gates) {
                    self.entries.push(block.clone());
                } else {
                    self.read_gates(open, file, source);
                }
                section = section.or(checks_label(written).map(|_| checks));
                (open, scope) = (section, None);
            } else {
                scope = scope.filter(|it| it.depth < block.depth);
                let lists_files = || {
                    pattern!(r"(?i-u)^[*_]*(?:`|(?:modify|edit|update|create|add|new|delete|remove|tests?)[*_]*:)")
                        .is_match(written)
                };
                if let Some(ended) = open.filter(|it| !it.holds(block)) {
                    self.read_gates(open, file, source);
                    self.read_afterword(ended.field, block);
                }
                open = open.filter(|it| it.holds(block)).or(scope.filter(|_| lists_files())).or(section);
                match &mut open {
                    _ if is_stop_condition(&block.text) => self.read_entry(Field::Stop, block, file, source),
                    Some(open) if open.is_empty || !open.field.is_one_value() => {
                        open.is_empty = false;
                        loose_boxes.extend(block.checkbox.filter(|_| open.field == Field::Checks).map(|_| block));
                        self.read_entry(open.field, block, file, source);
                    }
                    _ if block.checkbox.is_some() => loose_boxes.push(block),
                    _ if let Some(length) = checks_label(written).filter(|_| !block.is_fence()) => {
                        let rest = block.part(source, block.range.start + length..block.range.end);
                        let is_empty = rest.text.is_empty();
                        open = Some(Open { field: Field::Checks, depth: block.depth, heading, is_empty });
                        self.read_entry(Field::Checks, &rest, file, source);
                    }
                    _ if let Some(result) = next.filter(|next| gate::is_a_passing_step(block, next)) => {
                        gate::read(&[block.clone(), result.clone()], file, source, &mut self.checks);
                    }
                    _ => self.read_stray(block, scope.is_some(), file, source),
                }
            }
        }
        self.read_gates(open, file, source);
        self.drop_repeated_dependencies();
        self.settle_checks();
        self.gates = gate::with_setup(&gate::without_red_runs(std::mem::take(&mut self.gates)));
        let is_mark = |block: &&Block| {
            status::read(&block.text) == Some(Mark::Done)
                || pattern!(r"(?i-u)^[*_]*task[ -]?[0-9]").is_match(&block.text)
        };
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

    /// Reads the entries of a field that has ended, since each may depend on those before it.
    fn read_gates(&mut self, ended: Option<Open>, file: &str, source: &str) {
        let is_checks = ended.is_some_and(|it| it.field == Field::Checks);
        let gates = if is_checks { &mut self.checks } else { &mut self.gates };
        for line in gate::read(&std::mem::take(&mut self.entries), file, source, gates) {
            self.doubt(file, line, FENCE_NOT_RUN);
        }
    }

    /// The paragraph right after the gates may say what they are to show. No command in it is run.
    fn read_afterword(&mut self, field: Field, block: &Block) {
        let is_other = is_a_stamp(&block.text)
            || is_stop_condition(&block.text)
            || checks_label(&block.text).is_some()
            || pattern!(r"(?i-u)^[*_]*(?:commit|to (?:roll ?back|undo|revert))\b").is_match(&block.text)
            || block.text.starts_with("**") && !position::makes_a_claim(&block.text.replace('`', ""));
        let last = match field {
            Field::Gates => self.gates.last_mut(),
            Field::Checks => self.checks.last_mut(),
            _ => None,
        };
        if let Some(last) = last.filter(|_| block.kind == Kind::Paragraph && !is_other) {
            add_remark(&mut last.expected, &block.text);
        }
    }

    /// Beside real gates, the commands under a label such as `Tests` are only notes.
    fn settle_checks(&mut self) {
        let mut checks = std::mem::take(&mut self.checks);
        if self.gates.iter().all(|gate| gate.command.is_none()) {
            return self.gates.append(&mut checks);
        }
        let run: FxHashSet<_> = self.gates.iter().map(|gate| &gate.command).collect();
        checks.retain(|check| check.command.is_some() && !run.contains(&check.command));
        checks.dedup_by_key(|check| check.line);
        checks.iter().for_each(|check| self.doubt(&check.file, check.line, NOT_A_GATE));
    }

    /// A block under no field can still forbid a file. If it seems to hold a gate or a part of the scope, lint says so.
    fn read_stray(&mut self, block: &Block, is_in_scope: bool, file: &str, source: &str) {
        let written = &source[block.range.clone()];
        let labelled = label(written).filter(|_| !block.is_fence());
        let labelled = labelled.map(|(_, length)| block.part(source, block.range.start + length..block.range.end));
        if pattern!(r"(?i-u)^[*_]*(?:do not|don(?u:['’])t|never)[*_]* (?:touch|modify|change|edit)")
            .is_match(&block.text)
        {
            self.out_of_scope.extend(ScopePath::sorted(block, file, source, true).1);
        } else if is_in_scope && !ScopePath::all_in(block, file, source).is_empty() {
            self.doubt(file, block.line, "has files here that are under neither In nor Out, and are not read");
        } else if labelled.iter().chain([block]).any(gate::is_plainly_one) {
            self.doubt(file, block.line, NOT_A_GATE);
        }
    }

    pub(super) fn doubt(&mut self, file: &str, line: u32, message: &str) {
        self.doubts.push(finding(file, line, format!("{} {message}", self.id)));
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
        if text.is_empty() || entry.is_fence() && !matches!(field, Field::Gates | Field::Checks) {
            return;
        }
        let value = || Some(plain(text).to_owned());
        let first_word = || plain(text).split(|c: char| !c.is_alphanumeric()).next().map(str::to_uppercase);
        let is_own_file = file == self.file;
        let is_beside_a_check = || {
            let last = self.entries.last().filter(|last| self.doubts.last().is_none_or(|it| it.line < last.line));
            last.is_some_and(|last| gate::is_an_expectation(entry) || entry.is_fence() && gate::is_an_expectation(last))
        };
        match field {
            Field::Id | Field::Other => {}
            Field::Slug => self.slug = slug(text),
            Field::Status if is_own_file => {
                let written = &source[entry.range.clone()];
                self.mark = Mark::of(written);
                if status::is_unclear(written) {
                    self.doubt(file, entry.line, "has a status that is not understood, and counts as open");
                }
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
            Field::DependsOn => self.read_dependencies(text, file, entry.line),
            Field::Evidence => {
                self.evidence.push(text.into());
                self.citations.extend(Citation::with_links(entry, file, source));
            }
            Field::In | Field::Out => {
                let (allowed, forbidden) = ScopePath::sorted(entry, file, source, field == Field::In);
                self.scope.extend(allowed);
                self.out_of_scope.extend(forbidden);
            }
            Field::Callers => self.callers.extend(ScopePath::all_in(entry, file, source)),
            Field::Criteria => {
                self.criteria.push(Criterion { text: text.into(), checked: entry.checkbox.is_some_and(|(it, _)| it) });
                self.places.checkboxes.extend(entry.checkbox.filter(|_| is_own_file).map(|(_, at)| at));
            }
            Field::Checks if !gate::is_a_bare_check(entry) && !is_beside_a_check() && !text.ends_with(':') => {
                self.read_stray(entry, false, file, source)
            }
            Field::Gates | Field::Checks => self.entries.push(entry.clone()),
            Field::Stop => {
                self.stop_conditions.push(text.into());
                self.citations
                    .extend(Citation::with_links(entry, file, source).into_iter().filter(Citation::is_precise));
            }
            Field::Steps => self.steps.push(text.into()),
        }
    }
}

const MAX_FIELDS_OF_A_LINE: usize = 200;
const FENCE_NOT_RUN: &str =
    "has a fence among its gates that is not run; if it is a gate, mark it `sh` and lead up to it with `Run:`";
const NOT_A_GATE: &str = "has a command here that is not run; put it under `Verification gates` if it is one";

/// A name with a folder, that git takes for a branch and for nothing else.
fn is_own_branch(name: &str) -> bool {
    pattern!(r"^[A-Za-z0-9][A-Za-z0-9_-]*(?:/[A-Za-z0-9](?:[A-Za-z0-9_-]|\.[A-Za-z0-9])*)+$").is_match(name)
        && !name.starts_with("origin/")
}
