//! Decides which messages an agent gets after an edit. A false alarm does more harm here than a missed one.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use nexus_api::DiffQuery;
use nexus_api::render::{counted, printable};
use nexus_api::workflow::ScopeBreach;
use nexus_graph::blast::Scope;
use nexus_graph::diff::{Analysis, Change, ChangeKind, Diff, FileDiff, Version};
use nexus_graph::{Content, Path, Update};
use nexus_memory::Memory;
use nexus_syntax::Flaw;

use super::EditChecker;
use super::conversations::Message;
use super::journal::Edited;
use crate::common::Result;
use crate::features::analysis::{Analyzer, count_broken, finding, may_exist, possible_use};
use crate::index::{MAX_EDITED, WorkTree};

const LISTED: usize = 5;
const MAX_SIGNATURES: usize = 3;
const MAX_LESSONS: usize = 2;

impl EditChecker<'_> {
    /// Checks the edits of `files`, or of all files if none is named. Returns the messages and the edited paths.
    ///
    /// `cause` is what the messages call the edits.
    pub fn check(&mut self, files: &[PathBuf], cause: &str) -> (Vec<Message>, Vec<Path>) {
        let from_root = |file: &PathBuf| {
            let real = self.tree.root.files().locate(file.to_str()?).ok()?;
            Some(Path::from(real.strip_prefix(&*self.tree.root).ok()?.to_str()?))
        };
        let named: Vec<_> = files.iter().filter_map(from_root).collect();
        if named.is_empty() && !files.is_empty() {
            return Default::default();
        }
        let Edited::Files(edited) = self.take_edits(&named) else {
            let text = format!("Nexus: over {MAX_EDITED} files changed at once. `nexus check` says what that broke.");
            return (vec![Message::always(text)], Vec::new());
        };
        // A file with a syntax error stays in the log, and is checked once it parses again.
        let (unparsable, edited): (Vec<_>, Vec<_>) = edited.into_iter().partition(|(path, _)| {
            self.tree.graph.find(path).is_some_and(|id| self.tree.graph[id].facts().flaw.is_some())
        });
        self.tree.edit_log.get_or_insert_default().extend(unparsable);

        let mut messages = Vec::new();
        let touched =
            if named.is_empty() { edited.iter().map(|(path, _)| path.clone()).collect() } else { named.clone() };
        if !edited.is_empty() {
            let (diffs, analysis) = self.examine(&edited, Scope::without_tests(1));
            messages.extend(self.report_when_fixed(&edited, &analysis));
            self.keep(edited.iter().map(|(path, _)| path));
            messages.extend(breaks(&analysis, cause));
            messages.extend(possible_breaks(&analysis, cause));
            messages.extend(uses_to_check(&diffs, &analysis));
        }
        if named.is_empty() {
            self.follow_head();
        }
        (messages, touched)
    }

    /// Reports, once, that everything that earlier edits broke is fixed. It compares with the files before the first
    /// break.
    fn report_when_fixed(&mut self, edited: &[Update], latest: &Analysis) -> Option<Message> {
        let was_broken = !self.journal.before_first_break.is_empty();
        if !was_broken && latest.problems.is_empty() {
            return None;
        }
        let mut before_first_break = std::mem::take(&mut self.journal.before_first_break);
        for (path, former) in edited.iter().cloned() {
            before_first_break.entry(path).or_insert(former);
        }
        let since: Vec<_> = before_first_break.clone().into_iter().collect();
        let is_unparsable = |(path, _): &Update| {
            self.tree.graph.find(path).is_some_and(|id| self.tree.graph[id].facts().flaw.is_some())
        };
        let is_fixed = latest.problems.is_empty()
            && !since.iter().any(is_unparsable)
            && self.examine(&since, Scope::without_tests(0)).1.problems.is_empty();
        if !is_fixed && since.len() <= MAX_EDITED {
            self.journal.before_first_break = before_first_break;
        }
        is_fixed.then(|| Message::always("Nexus: all that was broken is mended.".into()))
    }

    fn examine(&mut self, edited: &[Update], scope: Scope) -> (Vec<FileDiff>, Analysis) {
        let Self { tree: WorkTree { root, git, disk, graph, .. }, versions, journal } = self;
        let git = git.as_ref().ok();
        let before = journal.before(edited, root, git);
        let mut version = |path: &Path, content: Option<Content>, read: &dyn Fn(&str) -> Result<Vec<u8>, Flaw>| {
            let content = content?;
            let outline = versions.outline(path, &content, read);
            // Without the old bytes, signatures cannot be compared. An empty outline still lets the exports be
            // compared.
            let has_facts = matches!(&content, Content::Parsed { facts, .. } if facts.flaw.is_none());
            Some(Version { path: path.clone(), content, outline: outline.or_else(|| has_facts.then(Arc::default)) })
        };
        let diffs = edited.iter().map(|(path, former)| FileDiff {
            before: version(path, former.clone(), &|path| before.read_source(path)),
            after: version(path, graph.content_at(path), &|path| root.read_source(path)),
            is_edited: true,
        });
        let mut diffs: Vec<_> = diffs.filter(|diff| diff.before.is_some() || diff.after.is_some()).collect();
        diffs.sort_by(|a, b| a.path().cmp(b.path()));
        let diff = Diff { files: &diffs, before: &before, after: root, may_exist: &|path| may_exist(disk, git, path) };
        let analysis = diff.analyse(graph, scope);
        (diffs, analysis)
    }
}

pub fn messages_about_scope(analyzer: &mut Analyzer, mut breaches: Vec<ScopeBreach>) -> Vec<Message> {
    if breaches.is_empty() {
        return Vec::new();
    }
    // A file that was put back as it was does not count as a change outside the scope.
    let changed = analyzer.change(&DiffQuery::default(), Scope::without_tests(0));
    breaches
        .retain(|breach| changed.as_ref().is_ok_and(|change| change.files.iter().any(|file| **file == breach.file)));
    let more = breaches.split_off(breaches.len().min(LISTED)).len();
    let message = |ScopeBreach { task, file, .. }| {
        let text = format!("Nexus: {file} is outside the scope of {task}. Undo that, or say why the task needs it.");
        Message::once(format!("{task} {file}"), printable(&text).into())
    };
    let rest = (more > 0).then(|| format!("Nexus: {more} more outside the scope; `nexus task scope` lists them."));
    breaches.into_iter().map(message).chain(rest.map(Message::always)).collect()
}

pub fn messages_about_lessons(memory: &mut Memory, files: &[Path]) -> impl Iterator<Item = Message> + use<> {
    let lessons = memory.relevant_lessons(files, "", MAX_LESSONS).into_iter();
    lessons.map(|lesson| {
        Message::once(
            format!("lesson {}", lesson.id),
            format!("Nexus: a lesson from earlier work. {}", lesson.one_line()),
        )
    })
}

/// Formats a heading, its first few lines, and the command that shows the rest.
fn listing(heading: String, total: usize, lines: impl Iterator<Item = String>, command: &str) -> String {
    const MAX_LINE: usize = 300;
    let safe = |line: &str| printable(line).chars().take(MAX_LINE).collect::<String>();
    let mut text = safe(&heading);
    for line in lines.take(LISTED) {
        let _ = write!(text, "\n- {}", safe(&line));
    }
    if total > LISTED {
        let _ = write!(text, "\n- {} more: `{}`", total - LISTED, safe(command));
    }
    text
}

fn breaks(Analysis { problems, .. }: &Analysis, cause: &str) -> Option<Message> {
    let lines =
        problems.iter().map(finding).map(|problem| format!("{}:{} {}", problem.file, problem.line, problem.message));
    let heading = format!("Nexus: {cause} left {}.", count_broken(problems));
    (!problems.is_empty()).then(|| Message::always(listing(heading, problems.len(), lines, "nexus check")))
}

fn possible_breaks(Analysis { possible, .. }: &Analysis, cause: &str) -> Option<Message> {
    let lines = possible.iter().map(possible_use);
    let lines = lines.map(|place| format!("{}:{} {}", place.file, place.line, place.message.unwrap_or_default()));
    let heading = format!("Nexus: {cause} may have broken {}.", counted(possible.len(), "line"));
    (!possible.is_empty()).then(|| Message::always(listing(heading, possible.len(), lines, "nexus check")))
}

/// Reports the uses of a changed symbol that were not edited, where Nexus cannot tell whether they still fit.
fn uses_to_check(diffs: &[FileDiff], Analysis { changes, .. }: &Analysis) -> Vec<Message> {
    let message = |change: &Change| {
        let (name, uses) = (change.symbol.as_deref()?, &change.followers.left_alone);
        let diff = diffs.iter().find(|diff| *diff.path() == change.file).filter(|_| !uses.is_empty())?;
        let what_changed = match change.kind {
            ChangeKind::Added => format!("{name} in {} is new and must be handled", change.file),
            ChangeKind::Removed => format!("{name} is gone from {}", change.file),
            _ => format!("the signature of {name} in {} changed", change.file),
        };
        let heading = format!("Nexus: {what_changed}. Check {}.", counted(uses.len(), "use"));
        // The old signature counts as covered too, so that going back to it causes no new message.
        let topic = |side: &Option<Version>| {
            let it = side.as_ref()?.outline.as_ref()?.signature_of(name)?;
            Some(format!("{}#{name} {:?}", change.file, (&it.signature, &it.order, &it.parameters, &it.attributes)))
        };
        let places = uses.iter().map(|(_, file, line)| format!("{file}:{line}"));
        Some(Message {
            text: listing(heading, uses.len(), places, "nexus blast --limit 0"),
            topics: [&diff.after, &diff.before].into_iter().filter_map(topic).collect(),
        })
    };
    let mut messages: Vec<_> = changes.iter().filter_map(message).collect();
    if messages.len() > MAX_SIGNATURES {
        let more = counted(messages.split_off(MAX_SIGNATURES).len(), "more signature");
        messages.push(Message::always(format!("Nexus: {more} with users changed too. `nexus blast` lists them.")));
    }
    messages
}
