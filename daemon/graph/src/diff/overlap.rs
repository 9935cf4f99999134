//! Finds the semantic conflicts between two branches that will be merged.

use std::collections::BTreeMap;

use nexus_syntax::Name;
use rustc_hash::FxHashSet;

use super::edits::Edits;
use super::view::{FileView, ImportTarget};
use super::{Cause, Change, ChangeKind, FileDiff, Version};
use crate::members::Members;
use crate::{Graph, Path};

/// A declaration, a member (`Type.member`) or a whole file. The path is the one that the file had at the merge base.
type Subject = (Path, Option<Name>);

/// What one branch changed and what it began to use.
#[derive(Clone, Default)]
pub struct Footprint {
    changed: BTreeMap<Subject, Change>,
    new_uses: Vec<(Subject, Path, u32)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Clash {
    /// The file to look at, in our own work tree.
    pub file: Path,
    pub line: Option<u32>,
    pub message: String,
}

impl Footprint {
    pub(super) fn add(
        &mut self,
        diff: &FileDiff,
        changes: &[Change],
        before: Option<&FileView>,
        after: Option<&FileView>,
    ) {
        let old_path = diff.before.as_ref().map_or(diff.path(), |version| &version.path);
        // Every edit of a manifest also changes it as a whole. Skip that, so that only edits of one dependency
        // conflict.
        for change in changes.iter().filter(|change| change.origin != Cause::Importers) {
            let symbol = change.symbol.as_ref().map(|symbol| symbol.replace("::", ".").into());
            self.changed.insert((old_path.clone(), symbol), change.clone());
        }
        let Some(after) = after else { return };
        let mut known: FxHashSet<_> = before.iter().flat_map(|view| &view.bindings).map(|(_, target)| target).collect();
        for ((_, target), binding) in after.bindings.iter().zip(&after.facts.bindings) {
            let subject = match target {
                ImportTarget::Declared(path, name) => (path.clone(), Some(name.replace("::", ".").into())),
                ImportTarget::Module(path) => (path.clone(), None),
                ImportTarget::External(_) => continue,
            };
            if known.insert(target) {
                self.new_uses.push((subject, diff.path().clone(), binding.line));
            }
        }
    }

    /// Returns the change on this branch that would break a new use of the subject, with a verb that describes it.
    fn breaking_change_to(&self, (path, symbol): &Subject) -> Option<(&Change, &'static str)> {
        let file = self.changed.get(&(path.clone(), None)).filter(|change| change.origin == Cause::FormerFile);
        let own = file.or_else(|| self.changed.get(&(path.clone(), symbol.clone())));
        match own.map(|change| (change, change.kind)) {
            Some((change, ChangeKind::Removed)) => Some((change, "removed")),
            Some((change, ChangeKind::Signature)) => Some((change, "changed the signature of")),
            Some((change, ChangeKind::Module)) if file.is_some() => Some((change, "moved")),
            _ => None,
        }
    }

    /// Records the members that edited code has begun to use. A use counts as new if its file mentions the name more
    /// often than before. The graph must be in its state after the diff.
    pub(super) fn add_uses_of_members(&mut self, graph: &Graph, files: &[FileDiff], old_path: &dyn Fn(&Path) -> Path) {
        let (members, edits) = (Members::new(graph), Edits::of(files));
        for (diff, file) in files.iter().filter_map(|diff| Some((diff, graph.find(diff.path())?))) {
            let (model, earlier) = (&graph[file].facts().model, diff.before.as_ref().and_then(Version::facts));
            for same_name in model.references().chunk_by(|a, b| a.name == b.name) {
                let known =
                    earlier.map_or(0, |facts| facts.model.references_named(model.name(same_name[0].name)).len());
                let edited = same_name
                    .iter()
                    .filter(|reference| same_name.len() > known && edits.cover(diff.path(), reference.line));
                for (reference, used) in
                    edited.filter_map(|reference| Some((reference, members.named_by(file, reference)?)))
                {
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

/// Returns the conflicts between two branches. `other` is the name that the messages use for the other branch.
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
        if let Some((_, what_happened)) = theirs.breaking_change_to(subject) {
            let message = format!("{other} {what_happened} {}, which this file has begun to use", describe(subject));
            clashes.push(Clash { file: file.clone(), line: Some(*line), message });
        }
    }
    for (subject, file, line) in &theirs.new_uses {
        if let Some((change, what_happened)) = ours.breaking_change_to(subject) {
            let message = format!(
                "this change {what_happened} {}, which {other} has begun to use in {file}:{line}",
                describe(subject)
            );
            clashes.push(Clash { file: change.file.clone(), line: change.line, message });
        }
    }
    clashes.sort();
    clashes.dedup();
    clashes
}
