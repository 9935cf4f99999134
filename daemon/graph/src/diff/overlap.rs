//! Finds where two branches that will be merged work against each other.

use std::collections::BTreeMap;

use nexus_syntax::Name;
use rustc_hash::FxHashSet;

use super::view::{Referent, View};
use super::{Cause, Change, ChangeKind, FileDiff};
use crate::Path;

/// A symbol or a whole file, by the path that it had where the branches parted.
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
            self.changed.insert((old_path.clone(), change.symbol.clone()), change.clone());
        }
        let Some(after) = after else { return };
        let mut known: FxHashSet<_> = before.iter().flat_map(|view| &view.bindings).map(|(_, meant)| meant).collect();
        for ((_, meant), binding) in after.bindings.iter().zip(&after.facts.bindings) {
            let subject = match meant {
                Referent::Declared(path, name) => (path.clone(), Some(name.clone())),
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
            _ => self.upset_method(path, symbol.as_ref()?).map(|change| (change, "removed or reshaped a method of")),
        }
    }

    fn upset_method(&self, path: &Path, owner: &Name) -> Option<&Change> {
        // A slash comes right after the dot.
        let [first, end] = ['.', '/'].map(|next| (path.clone(), Some(Name::from(format!("{owner}{next}")))));
        self.changed.range(first..end).map(|(_, change)| change).find(|change| {
            change.is_of_a_member()
                && !change.compatible
                && matches!(change.kind, ChangeKind::Removed | ChangeKind::Signature)
        })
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
    clashes
}
