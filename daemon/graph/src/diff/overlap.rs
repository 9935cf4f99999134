//! Finds where two branches that will be merged work against each other.

use std::collections::BTreeMap;

use nexus_syntax::Name;
use rustc_hash::FxHashSet;

use super::edits::Edits;
use super::view::{Referent, View};
use super::{Cause, Change, ChangeKind, FileDiff, Version};
use crate::members::Members;
use crate::{Graph, Path};

/// A declaration, a member as `Type.member`, or a whole file, by the path that it had where the branches parted.
type Subject = (Path, Option<Name>);

/// What one branch changed and what it began to use.
#[derive(Clone, Default)]
pub struct Footprint {
    changed: BTreeMap<Subject, Change>,
    new_uses: Vec<(Subject, Path, u32)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Clash {
    /// Where to look, in our own work tree.
    pub file: Path,
    pub line: Option<u32>,
    pub message: String,
}

impl Footprint {
    pub(super) fn add(&mut self, diff: &FileDiff, changes: &[Change], before: Option<&View>, after: Option<&View>) {
        let old_path = diff.before.as_ref().map_or(diff.path(), |version| &version.path);
        // Any edit of a manifest is one of the whole; its dependencies are the changes that clash.
        for change in changes.iter().filter(|change| change.origin != Cause::Importers) {
            let symbol = change.symbol.as_ref().map(|symbol| symbol.replace("::", ".").into());
            self.changed.insert((old_path.clone(), symbol), change.clone());
        }
        let Some(after) = after else { return };
        let mut known: FxHashSet<_> = before.iter().flat_map(|view| &view.bindings).map(|(_, meant)| meant).collect();
        for ((_, meant), binding) in after.bindings.iter().zip(&after.facts.bindings) {
            let subject = match meant {
                Referent::Declared(path, name) => (path.clone(), Some(name.replace("::", ".").into())),
                Referent::Module(path) => (path.clone(), None),
                Referent::Outside(_) => continue,
            };
            if known.insert(meant) {
                self.new_uses.push((subject, diff.path().clone(), binding.line));
            }
        }
    }

    /// What this branch did that a new user of `subject` would trip over.
    fn upset(&self, (path, symbol): &Subject) -> Option<(&Change, &'static str)> {
        let file = self.changed.get(&(path.clone(), None)).filter(|change| change.origin == Cause::FormerFile);
        let own = file.or_else(|| self.changed.get(&(path.clone(), symbol.clone())));
        match own.map(|change| (change, change.kind)) {
            Some((change, ChangeKind::Removed)) => Some((change, "removed")),
            Some((change, ChangeKind::Signature)) => Some((change, "changed the signature of")),
            Some((change, ChangeKind::Module)) if file.is_some() => Some((change, "moved")),
            _ => None,
        }
    }

    /// Adds the members that edited code names, where its file now does so more often. The graph must be at the later side.
    pub(super) fn add_uses_of_members(&mut self, graph: &Graph, files: &[FileDiff], old_path: &dyn Fn(&Path) -> Path) {
        let (members, edits) = (Members::new(graph), Edits::of(files));
        for (diff, file) in files.iter().filter_map(|diff| Some((diff, graph.find(diff.path())?))) {
            let (model, earlier) = (&graph[file].facts().model, diff.before.as_ref().and_then(Version::facts));
            for namesakes in model.references().chunk_by(|a, b| a.name == b.name) {
                let known = earlier.map_or(0, |it| it.model.references_named(model.name(namesakes[0].name)).len());
                let edited = namesakes.iter().filter(|it| namesakes.len() > known && edits.cover(diff.path(), it.line));
                for (reference, used) in edited.filter_map(|it| Some((it, members.named_by(file, it)?))) {
                    let (home, declared) = (&graph[used.file], &graph[used.file].facts().model);
                    let subject = (old_path(&home.path), Some(declared.full_name(used.symbol).into()));
                    self.new_uses.push((subject, diff.path().clone(), reference.line));
                }
            }
        }
    }
}

fn describe((path, symbol): &Subject) -> String {
    symbol.as_ref().map_or_else(|| path.to_string(), |symbol| format!("{path}#{symbol}"))
}

/// `other` names the other branch in the messages.
pub fn clashes(ours: &Footprint, theirs: &Footprint, other: &str) -> Vec<Clash> {
    let mut clashes = Vec::new();
    for (subject, mine) in &ours.changed {
        let is_code = nexus_syntax::FileClass::of(&subject.0) != nexus_syntax::FileClass::Inert;
        let is_same = |theirs: &Change| {
            theirs.kind == mine.kind
                && theirs.result == mine.result
                && (mine.result != 0 || mine.symbol.is_some() || mine.kind == ChangeKind::Removed)
        };
        if is_code && theirs.changed.get(subject).is_some_and(|theirs| !is_same(theirs)) {
            let message = format!("{other} also changed {}", describe(subject));
            clashes.push(Clash { file: mine.file.clone(), line: mine.line, message });
        }
    }
    for (subject, file, line) in &ours.new_uses {
        if let Some((_, deed)) = theirs.upset(subject) {
            let message = format!("{other} {deed} {}, which this file has begun to use", describe(subject));
            clashes.push(Clash { file: file.clone(), line: Some(*line), message });
        }
    }
    for (subject, file, line) in &theirs.new_uses {
        if let Some((change, deed)) = ours.upset(subject) {
            let message =
                format!("this change {deed} {}, which {other} has begun to use in {file}:{line}", describe(subject));
            clashes.push(Clash { file: change.file.clone(), line: change.line, message });
        }
    }
    clashes.sort();
    clashes.dedup();
    clashes
}
