//! Reads the fields of a task, in any of the layouts that models write.

use std::ops::Range;

use nexus_api::workflow::{Criterion, Gate};

use super::gates::{GateList, is_shell_fence};
use super::labels::{
    Field, change_label, expected_value, field_of, field_of_heading, is_reconcile_stamp, is_stop_condition,
};
use super::nesting::Nesting;
use super::{Mark, Task, finding, status};
use crate::citation::Citation;
use crate::markdown::{Block, Kind};
use crate::scope::{ScopeEntry, ScopePath, patterns};
use crate::text::{plain, slug};

const MAX_FIELDS_OF_A_LINE: usize = 200;

/// The positions in a task's own file that are edited when its status changes.
#[derive(Clone, Debug, Default)]
pub(super) struct Places {
    pub status: Option<Range<usize>>,
    /// The end of the heading's line.
    pub heading_end: usize,
    pub is_in_list: bool,
    /// The offset inside the checkbox of each criterion.
    pub checkboxes: Vec<usize>,
}

/// The field that the next blocks belong to.
#[derive(Clone, Copy)]
struct Open {
    field: Field,
    depth: usize,
    is_item: bool,
    /// The level of its label, if that is a heading.
    heading: Option<usize>,
    /// A heading of this level or a higher one ends the field.
    section_level: usize,
    /// Whether the label has a value on the same line.
    has_value: bool,
    is_empty: bool,
    /// Whether paragraphs and sub-headings belong to the field too, up to the next label.
    takes_all_text: bool,
    /// Whether the field has taken text from outside the list that its label is in.
    has_left_list: bool,
}

impl Open {
    /// Whether a block is nested under the label.
    fn contains(self, block: &Block) -> bool {
        block.depth > self.depth || self.is_item && block.depth == self.depth && !block.starts_item
    }

    /// Whether a label in `block` starts a field, or is only a part of this field's text.
    fn yields_to(self, field: Field, block: &Block, has_value: bool, follows_fence: bool) -> bool {
        if field == Field::Notes && self.takes_all_text {
            return self.yields_to_notes(block, has_value || follows_fence);
        }
        // Under a heading of gates, such a line is more likely about the commands than about the task.
        let is_aside = field == Field::Other || follows_fence && has_value && field != Field::Stop;
        if self.field == Field::Gates && self.heading.is_some() && block.kind == Kind::Paragraph && is_aside {
            return false;
        }
        let is_among_gates = self.field == Field::Gates && self.contains(block);
        if !is_among_gates && block.depth <= self.depth || block.heading_level().is_some() {
            return true;
        }
        // In `**Effort:** S`, a list that follows may hold further fields.
        let is_in_next_list = self.depth == 0 && block.depth == 1 && block.checkbox.is_none();
        let may_be_a_field = is_in_next_list && (!has_value || self.heading.is_none() && self.field != Field::Steps);
        match self.field {
            // A status that Nexus adds must not change how the lines after it are read.
            Field::Status if !self.is_empty => true,
            Field::Gates => {
                let is_a_gate = has_value && !self.has_value && field != Field::Stop;
                may_be_a_field && block.kind == Kind::Item && field != Field::Other && !is_a_gate
            }
            _ => may_be_a_field || field.is_scope() && self.field.is_scope(),
        }
    }

    /// Whether a note ends this field. It does only if it clearly stands apart, since it may be about the command
    /// beside it.
    fn yields_to_notes(self, block: &Block, is_a_remark: bool) -> bool {
        match block.kind {
            Kind::Heading(level) => self.heading.is_none_or(|own| level <= own),
            Kind::Item => block.depth <= self.depth,
            _ => block.depth == 0 && self.heading.is_none() && !is_a_remark,
        }
    }

    fn holds(self, block: &Block) -> bool {
        if self.heading.is_some() || block.depth > self.depth {
            return true;
        }
        match block.kind {
            // `- Acceptance:` is often followed by its boxes at the same depth.
            Kind::Item => self.has_left_list || self.field == Field::Criteria && block.checkbox.is_some(),
            _ if self.takes_all_text => true,
            Kind::Fence { .. } if self.field == Field::Evidence => true,
            _ if self.field == Field::Gates && expected_value(&block.text).is_some() => true,
            _ => block.depth == self.depth && (self.is_empty || block.depth > 0 || block.kind != Kind::Paragraph),
        }
    }
}

struct FieldReader<'r> {
    task: &'r mut Task,
    file: &'r str,
    source: &'r str,
    open: Option<Open>,
    /// The field whose heading the blocks are under. It resumes when a field inside it ends.
    section: Option<Open>,
    /// The scope that `open` is a part of.
    scope: Option<Open>,
    nesting: Nesting,
    gate_lists: Vec<GateList>,
    /// The checkboxes that are under no field.
    unlabelled_boxes: Vec<&'r Block>,
    /// The commands that are under no field, each as a manual gate.
    unlabelled_commands: Vec<Gate>,
}

impl Task {
    /// Reads the task's fields from some blocks of `file`.
    pub(super) fn read_fields(&mut self, blocks: &[Block], file: &str, source: &str) {
        let nesting = Nesting::new(self.places.is_in_list);
        let (open, section, scope, gate_lists, unlabelled_boxes, unlabelled_commands) = Default::default();
        let mut reader = FieldReader {
            task: self,
            file,
            source,
            open,
            section,
            scope,
            nesting,
            gate_lists,
            unlabelled_boxes,
            unlabelled_commands,
        };
        for block in blocks {
            reader.read(block);
            reader.nesting.pass(block);
        }
        reader.finish();
    }

    pub(super) fn warn(&mut self, file: &str, line: u32, message: &str) {
        self.warnings.push(finding(file, line, format!("{} {message}", self.id)));
    }
}

impl<'r> FieldReader<'r> {
    fn read(&mut self, block: &'r Block) {
        if let Kind::Row { is_head, .. } = block.kind {
            self.read_row(block, is_head);
        } else if let Some((field, length)) = self.label_of(block) {
            self.start_field(field, block, length);
        } else if let Some(level) = block.heading_level() {
            self.read_heading(block, level);
        } else {
            self.read_text(block);
        }
    }

    fn finish(mut self) {
        self.task.drop_repeated_dependencies();
        self.task.gates.extend(self.gate_lists.iter().flat_map(|list| list.gates(self.file, self.source)));
        // If the task has no gates, these commands are the only checks that it states, so a reviewer must see them.
        if self.task.gates.is_empty() && self.file == self.task.file {
            self.task.gates.append(&mut self.unlabelled_commands);
        }
        self.task.has_unreadable_scope &= self.task.scope.is_empty();
        let is_mark = |block: &&Block| {
            status::read(&block.text) == Some(Mark::Done)
                || pattern!(r"(?i-u)^[*_]*task[ -]?[0-9]").is_match(&block.text)
        };
        let (marks, boxes): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.unlabelled_boxes).into_iter().partition(is_mark);
        if marks.into_iter().any(is_ticked) && self.task.places.status.is_none() {
            self.task.mark = Mark::Done;
        }
        if self.task.criteria.is_empty() {
            for block in boxes {
                self.read_entry(Field::Criteria, block);
            }
        }
    }

    fn warn(&mut self, block: &Block, message: &str) {
        self.task.warn(self.file, block.line, message);
    }

    /// Returns the field that a block starts, and the length of its label.
    fn label_of(&self, block: &Block) -> Option<(Field, usize)> {
        let written = &self.source[block.range.clone()];
        let (field, length) = match block.kind {
            Kind::Heading(_) => field_of_heading(written)?,
            Kind::Fence { .. } => return None,
            _ => field_of(written)?,
        };
        let starts = |open: Open| open.yields_to(field, block, length < written.len(), self.nesting.follows_fence());
        self.open.is_none_or(starts).then_some((field, length))
    }

    fn start_field(&mut self, field: Field, block: &Block, length: usize) {
        let (value, heading) = (block.after_label(self.source, length), block.heading_level());
        let is_in_aside =
            |open: Open| matches!(open.field, Field::Steps | Field::Notes | Field::Other) && open.depth < block.depth;
        let is_nested = self.nesting.encloses(block) || self.open.is_some_and(is_in_aside);
        let takes_all_text = match field {
            // `# Implementation Plan` is the title of a whole file, so the sections below it are not steps.
            Field::Steps => heading != Some(1),
            Field::Gates => !is_nested || heading.is_some(),
            _ => false,
        };
        let is_parent_scope = |outer: &Open| outer.field == Field::In && outer.depth < block.depth && field.is_scope();
        self.scope = self.scope.or(self.open).filter(is_parent_scope);
        self.open = Some(Open {
            field,
            depth: block.depth,
            is_item: block.kind == Kind::Item,
            heading,
            section_level: heading.unwrap_or(self.nesting.level()),
            has_value: !value.text.is_empty(),
            is_empty: value.text.is_empty(),
            takes_all_text,
            has_left_list: false,
        });
        if heading.is_some() {
            self.section = self.open;
        }
        if field == Field::Id && is_ticked(block) {
            self.task.mark = Mark::Done;
        }
        if field == Field::Gates {
            self.start_gates(block, value, is_nested);
        } else if !value.text.is_empty() {
            self.read_line(field, &value);
        }
    }

    fn start_gates(&mut self, label: &Block, value: Block, is_nested: bool) {
        if is_nested {
            self.warn(label, "has this label of gates inside other text, so its gates are manual");
        }
        self.gate_lists.push(GateList { label: label.clone(), value, is_nested, entries: Vec::new() });
    }

    fn read_row(&mut self, row: &Block, is_head: bool) {
        if let Some(open) = self.open.filter(|open| !open.field.is_one_value()) {
            if !is_head || open.field == Field::Gates {
                self.read_entry(open.field, row);
            }
        } else if let [name, value] = &row.cells(self.source)[..] {
            match field_of(&name.text) {
                Some((Field::Gates, _)) => self.start_gates(row, value.clone(), self.nesting.encloses(row)),
                Some((field, _)) => self.read_entry(field, value),
                None => {}
            }
        }
    }

    /// Reads a heading that is not the label of a field.
    fn read_heading(&mut self, heading: &Block, level: usize) {
        self.section = self.section.filter(|section| level > section.section_level);
        self.open = self.open.filter(|open| open.takes_all_text && level > open.section_level).or(self.section);
        self.scope = None;
        if self.open.is_some_and(|open| open.takes_all_text) {
            self.add_to_open_field(heading);
        }
    }

    fn read_text(&mut self, block: &'r Block) {
        self.scope = self.scope.filter(|scope| scope.depth < block.depth);
        self.open = self.open.filter(|open| open.holds(block)).or(self.scope).or(self.section);
        if !block.is_fence() && is_stop_condition(&block.text) {
            self.read_entry(Field::Stop, block);
            // In a list of gates, the condition is also a remark about the command beside it.
            if self.open.is_some_and(|open| open.field == Field::Gates && open.contains(block)) {
                self.add_to_open_field(block);
            }
        } else if self.open.is_some_and(|open| open.is_empty || !open.field.is_one_value()) {
            self.add_to_open_field(block);
        } else if block.checkbox.is_some() {
            self.unlabelled_boxes.push(block);
        } else {
            self.read_unlabelled(block);
        }
    }

    fn add_to_open_field(&mut self, block: &Block) {
        let Some(open) = &mut self.open else { return };
        open.is_empty = false;
        open.has_left_list |= open.takes_all_text && block.depth < open.depth;
        let field = open.field;
        self.read_entry(field, block);
    }

    /// Reads a block that is under no field. If it looks like a gate, it causes a warning and is never run.
    fn read_unlabelled(&mut self, block: &Block) {
        let starts_with_command = pattern!(r"^(?:[^`:]{0,40}:[*_]* *)?`[^` ]+ [^`]+`").is_match(&block.text);
        let before_code = block.text.split_once('`').and_then(|(words, _)| field_of(words));
        if is_shell_fence(block) || starts_with_command {
            self.warn(block, "has a command here that is not run; put it under `Verification gates` if it is one");
            let expected = block.whole_text(self.source);
            self.unlabelled_commands.push(Gate { command: None, expected, file: self.file.into(), line: block.line });
        } else if matches!(before_code, Some((Field::Out, _))) {
            self.read_entry(Field::Out, block);
        }
    }

    /// Reads a line, which may hold several fields, as in `Effort: S | Confidence: HIGH` or `In: a. Out: b`.
    fn read_line(&mut self, mut field: Field, line: &Block) {
        let (source, mut start) = (self.source, line.range.start);
        if field.is_one_value() || field.is_scope() || field == Field::DependsOn {
            let gaps = pattern!(r"^|[|·•;,.] +| [–—-] ").find_iter(&source[line.range.clone()]);
            for gap in gaps.take(MAX_FIELDS_OF_A_LINE) {
                let (end, at) = (line.range.start + gap.start(), line.range.start + gap.end());
                let is_in_code = line.codes.iter().any(|code| code.range.contains(&at));
                let next =
                    field_of(&source[at..line.range.end]).filter(|(_, length)| source[at..at + length].contains(':'));
                if let Some((next, length)) = next.filter(|_| !is_in_code && end >= start) {
                    self.read_entry(field, &line.part(source, start..end));
                    (field, start) = (next, at + length);
                    if field == Field::Gates {
                        let label = line.part(source, at..line.range.end);
                        return self.start_gates(&label, label.after_label(source, length), true);
                    }
                }
            }
        }
        self.read_entry(field, &line.part(source, start..line.range.end));
    }

    fn read_entry(&mut self, field: Field, entry: &Block) {
        match field {
            Field::Gates => {
                if let Some(list) = self.gate_lists.last_mut() {
                    list.entries.push(entry.clone());
                }
            }
            _ if entry.text.trim().is_empty() => {}
            Field::Steps if is_reconcile_stamp(&entry.text) => {}
            Field::In | Field::Out => self.read_scope_entry(field, entry),
            Field::Evidence if entry.is_fence() => self.task.evidence.push(entry.whole_text(self.source)),
            Field::Steps if entry.is_fence() => self.task.steps.push(entry.whole_text(self.source)),
            _ if entry.is_fence() => {}
            _ => self.task.read_value(field, entry, self.file, self.source),
        }
    }

    fn read_scope_entry(&mut self, field: Field, block: &Block) {
        let label_length = change_label(&self.source[block.range.clone()]).filter(|_| !block.is_fence());
        let entry =
            ScopeEntry::read(&block.after_label(self.source, label_length.unwrap_or(0)), self.file, self.source);
        let (label, paths) =
            if field == Field::In { ("In", &mut self.task.scope) } else { ("Out", &mut self.task.out_of_scope) };
        paths.extend(entry.paths);
        if entry.has_remark {
            let gap = if block.is_fence() { '\n' } else { ' ' };
            self.task.scope_remarks.push(format!("{label}:{gap}{}", block.whole_text(self.source)));
        }
        // The flag is cleared at the end if any entry gave a path.
        self.task.has_unreadable_scope |= field == Field::In;
        if !entry.unread.is_empty() {
            let paths = patterns(&entry.unread).join(", ");
            self.warn(
                block,
                &format!("names {paths} in a remark on its scope; only the paths that start an entry are read"),
            );
        }
    }
}

impl Task {
    /// Reads an entry that needs nothing but its own text.
    fn read_value(&mut self, field: Field, entry: &Block, file: &str, source: &str) {
        let text = entry.text.trim();
        let value = || Some(plain(text).to_owned());
        let first_word = || plain(text).split(|c: char| !c.is_alphanumeric()).next().map(str::to_uppercase);
        let is_own_file = file == self.file;
        match field {
            Field::Id | Field::Notes | Field::Other | Field::In | Field::Out | Field::Gates => {}
            Field::Slug => self.slug = slug(text),
            Field::Status if is_own_file => {
                let written = &source[entry.range.clone()];
                self.mark = Mark::of(written);
                if status::is_unclear(written) {
                    self.warn(file, entry.line, "has a status that is not understood, and counts as open");
                }
                self.places.status = Some(entry.range.clone());
            }
            Field::Status => {}
            Field::Effort => self.effort = first_word(),
            Field::Confidence => self.confidence = first_word(),
            Field::Risk => self.risk = value(),
            Field::Branch => {
                self.branch =
                    text.split_whitespace().next().map(plain).filter(|name| is_own_branch(name)).map(str::to_owned)
            }
            Field::Goal => self.goal = self.goal.take().or_else(|| Some(text.into())),
            Field::DependsOn => self.read_dependencies(text, file, entry.line),
            Field::Evidence => {
                self.evidence.push(text.into());
                self.citations.extend(Citation::with_links(entry, file, source));
            }
            Field::Callers => self.callers.extend(ScopePath::all_in(entry, file, source)),
            Field::Criteria => {
                self.criteria.push(Criterion { text: text.into(), checked: is_ticked(entry) });
                self.places.checkboxes.extend(entry.checkbox.filter(|_| is_own_file).map(|(_, at)| at));
            }
            Field::Stop => {
                self.stop_conditions.push(text.into());
                self.citations
                    .extend(Citation::with_links(entry, file, source).into_iter().filter(Citation::is_precise));
            }
            Field::Steps => self.steps.push(text.into()),
        }
    }
}

fn is_ticked(block: &Block) -> bool {
    block.checkbox.is_some_and(|(is_checked, _)| is_checked)
}

/// A name with a folder, that git takes for a branch and for nothing else.
fn is_own_branch(name: &str) -> bool {
    pattern!(r"^[A-Za-z0-9][A-Za-z0-9_-]*(?:/[A-Za-z0-9](?:[A-Za-z0-9_-]|\.[A-Za-z0-9])*)+$").is_match(name)
        && !name.starts_with("origin/")
}
