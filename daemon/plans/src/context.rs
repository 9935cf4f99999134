//! Reads and edits CONTEXT.md, which has keys and values among free text, in many different styles.

use std::ops::Range;

use nexus_api::workflow::Disposition;

use super::text::{one_line, plain, slug, spliced};

pub const CONTEXT_FILE: &str = ".opencode/CONTEXT.md";
const TITLE: &str = "# Nexus Context\n";

/// The keys that Nexus writes, and removes when the plan ends.
const OWN_KEYS: &str = "plan active_objective current_phase current_task next_action base_branch branch_policy \
                        execution_mode plan_commit task_branches reconcile last_reconcile cleanup_status";

pub struct Context<'t> {
    text: &'t str,
    entries: Vec<Entry>,
}

struct Entry {
    /// The key, in snake case.
    key: String,
    indent: usize,
    is_item: bool,
    /// Whether the line reads as a sentence, like `Plan: five seats for Pro`. Such a line is read but never edited.
    is_prose: bool,
    value: Range<usize>,
    /// The range of the whole line, including its ending.
    line: Range<usize>,
}

/// One entry of `task_branches`.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskBranch {
    pub task: String,
    pub branch: Option<String>,
    pub disposition: Option<Disposition>,
}

impl<'t> Context<'t> {
    pub fn parse(text: &'t str) -> Self {
        let form = pattern!(
            r"(?m)^([ \t>]*)([-*+] +)?[*_`]*([A-Za-z][A-Za-z_ -]{0,30}?)[*_`]*:(?:\*\*|__)?[ \t]*(.*?)[ \t]*(?:\n|\z)"
        );
        let entry = |found: regex::Captures| {
            let (key, is_item) = (slug(&found[3]).replace('-', "_"), found.get(2).is_some());
            let is_prose = key != found[3] && found[4].starts_with(char::is_alphabetic) && found[4].contains(' ');
            Some(Entry {
                key,
                indent: found[1].len(),
                is_item,
                is_prose,
                value: found.get(4)?.range(),
                line: found.get(0)?.range(),
            })
        };
        Self { text, entries: form.captures_iter(text).filter_map(entry).collect() }
    }

    /// Finds the entry with a key. If a nested block repeats the key, the outermost entry counts.
    fn position(&self, key: &str) -> Option<usize> {
        let in_block = self.block("reconcile");
        (0..self.entries.len())
            .filter(|at| self.entries[*at].key == key && !in_block.contains(at))
            .min_by_key(|&at| (self.entries[at].is_prose, self.entries[at].indent))
    }

    /// Returns the entries that are nested under a key.
    fn block(&self, key: &str) -> Range<usize> {
        let Some(at) = self.entries.iter().position(|entry| entry.key == key && !entry.is_prose) else { return 0..0 };
        let mut outermost = self.entries[at].indent;
        let is_nested = |pair: &&[Entry]| {
            let is_adjacent = self.text[pair[0].line.end..pair[1].line.start].trim().is_empty();
            // A list may be indented less than its key, and so may the fields of its items.
            let is_task = pair[1].is_item && pair[1].key == "task";
            if is_task {
                outermost = outermost.min(pair[1].indent);
            }
            is_adjacent && (is_task || pair[1].indent > outermost)
        };
        at + 1..at + 1 + self.entries[at..].windows(2).take_while(is_nested).count()
    }

    /// Returns the whole value of a key, unless that is empty or a word such as `none`.
    pub fn text(&self, key: &str) -> Option<&'t str> {
        let value = &self.text[self.entries[self.position(key)?].value.clone()];
        Some(value).filter(|value| !matches!(slug(value).as_str(), "" | "none" | "n-a" | "null"))
    }

    /// Returns the first word of a value, without its markup.
    pub fn word(&self, key: &str) -> Option<&'t str> {
        self.text(key).map(first_word)
    }

    /// Whether the file is about this plan. It is unless it names another one, and a path does not count as a name.
    pub fn is_about(&self, plan: &str) -> bool {
        self.text("plan").map(plain).is_none_or(|name| name == plan || name.contains(['/', '.', ' ']))
    }

    pub fn task_branches(&self) -> Vec<TaskBranch> {
        let read = |entries: &[Entry]| {
            let value = |key: &str| {
                entries.iter().find(|entry| entry.key == key).map(|entry| first_word(&self.text[entry.value.clone()]))
            };
            let branch = value("branch").filter(|branch| !branch.is_empty()).map(str::to_owned);
            Some(TaskBranch {
                task: value("task")?.into(),
                branch,
                disposition: value("disposition").and_then(|word| word.parse().ok()),
            })
        };
        self.branch_entries().filter_map(read).collect()
    }

    fn branch_entries(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries[self.block("task_branches")]
            .chunk_by(|_, next| !next.is_item || next.indent > 2 && next.key != "task")
    }

    fn with_lines(&self, lines: &str) -> String {
        let text = if self.text.trim().is_empty() { TITLE } else { self.text };
        format!("{text}{}{lines}", if text.ends_with('\n') { "" } else { "\n" })
    }

    /// Returns the text with the value of one key set.
    pub fn with(&self, key: &str, value: &str) -> String {
        let value = one_line(value);
        match self.position(key).map(|at| &self.entries[at]) {
            Some(_) if self.word(key) == Some(&value) => self.text.into(),
            Some(entry) if !entry.is_prose => self.with_values(&[(entry, &value)]),
            _ => self.with_lines(&format!("{key}: {value}\n")),
        }
    }

    fn with_values(&self, values: &[(&Entry, &str)]) -> String {
        let splice = |(entry, value): &(&Entry, &str)| {
            let space = if self.text[..entry.value.start].ends_with([' ', '\t']) { "" } else { " " };
            (entry.value.clone(), format!("{space}{value}"))
        };
        spliced(self.text, values.iter().map(splice).collect())
    }

    /// Returns the range of the lines of a key, and of the entries that are nested under it.
    fn extent(&self, key: &str) -> Option<Range<usize>> {
        let block = Some(self.block(key)).filter(|block| block.start > 0)?;
        Some(lines_of(&self.entries[block.start - 1..block.end]))
    }

    pub fn with_block(&self, key: &str, values: &[(&str, String)]) -> String {
        let nested: String = values.iter().map(|(key, value)| format!("  {key}: {}\n", one_line(value))).collect();
        let lines = format!("{key}:\n{nested}");
        self.extent(key)
            .map_or_else(|| self.with_lines(&lines), |extent| spliced(self.text, vec![(extent, lines.clone())]))
    }

    fn entries_of(&self, number: &str) -> Option<&[Entry]> {
        let is_ours = |entry: &Entry| {
            entry.key == "task" && first_word(&self.text[entry.value.clone()]).rsplit('-').next() == Some(number)
        };
        self.branch_entries().find(|entries| entries.iter().any(is_ours))
    }

    pub fn without_task_branch(&self, number: &str) -> String {
        spliced(self.text, Vec::from_iter(self.entries_of(number).map(|entries| (lines_of(entries), String::new()))))
    }

    pub fn with_task_branch(&self, number: &str, branch: &str, disposition: Option<Disposition>) -> String {
        let disposition = disposition.map_or("open", Disposition::as_str);
        let lines = |indent: usize| {
            let indent = " ".repeat(indent);
            format!("{indent}- task: {number}\n{indent}  branch: {branch}\n{indent}  disposition: {disposition}\n")
        };
        if let Some(entries) = self.entries_of(number) {
            let find = |key: &str| entries.iter().find(|entry| entry.key == key);
            return match (find("branch"), find("disposition")) {
                (Some(first), Some(second)) => self.with_values(&[(first, branch), (second, disposition)]),
                _ => spliced(self.text, vec![(lines_of(entries), lines(entries[0].indent))]),
            };
        }
        let Some(extent) = self.extent("task_branches") else {
            return self.with_lines(&format!("task_branches:\n{}", lines(2)));
        };
        let ending = if self.text[..extent.end].ends_with('\n') { "" } else { "\n" };
        let outer = self.entries[self.block("task_branches").start - 1].indent;
        let indent = self.branch_entries().next().map_or(outer + 2, |entries| entries[0].indent.max(outer));
        spliced(self.text, vec![(extent.end..extent.end, format!("{ending}{}", lines(indent)))])
    }

    /// Returns the text without the keys of a plan. The result is empty if only the title would be left.
    pub fn without_plan(&self) -> String {
        let rest = spliced(
            self.text,
            OWN_KEYS.split(' ').filter_map(|key| Some((self.extent(key)?, String::new()))).collect(),
        );
        if rest.trim() == TITLE.trim() { String::new() } else { rest }
    }
}

fn lines_of(entries: &[Entry]) -> Range<usize> {
    entries[0].line.start..entries[entries.len() - 1].line.end
}

fn first_word(value: &str) -> &str {
    plain(plain(value).split([' ', '`', ',']).next().unwrap_or_default())
}
