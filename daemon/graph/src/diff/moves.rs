//! The names that a diff may have moved out of sight, whose loss is therefore no news.

use nexus_syntax::{DeclarationKind, Facts, Linking, Name, Surface};
use rustc_hash::FxHashSet;

use super::{FileDiff, Version};
use crate::check::OutOfSight;
use crate::{Content, Graph};

impl Version {
    fn facts(&self) -> Option<&Facts> {
        if let Content::Parsed { facts, .. } = &self.content { Some(facts) } else { None }
    }

    /// The modules that may give others names which no export table shows: passed on whole, or augmented.
    fn unlisted_sources(&self) -> FxHashSet<&Name> {
        let Some(facts) = self.facts() else { return FxHashSet::default() };
        let starred = facts.star_exports.iter().map(|&import| &facts.imports[import as usize].specifier);
        starred.filter(|specifier| !specifier.starts_with('.')).chain(&facts.ambient_modules).collect()
    }

    /// A hash of each macro, and of each call of one that may make items.
    fn generators(&self) -> FxHashSet<u64> {
        let Some(facts) = self.facts() else { return FxHashSet::default() };
        let macros = facts.declarations.iter().filter(|it| it.kind == DeclarationKind::Macro);
        let macros = macros.filter_map(|it| Some(self.outline.as_ref()?.entry(&it.name)?.fingerprint.whole));
        macros.chain(facts.extras().generators.iter().copied()).collect()
    }
}

impl FileDiff {
    fn gains<'f, T: Eq + std::hash::Hash>(&'f self, listed: fn(&'f Version) -> FxHashSet<T>) -> bool {
        let before = || self.before.as_ref().map(listed).unwrap_or_default();
        self.after.as_ref().is_some_and(|after| !listed(after).is_subset(&before()))
    }
}

/// The graph must be at the later side.
pub(super) fn out_of_sight<'f>(graph: &Graph, files: &'f [FileDiff]) -> OutOfSight<'f> {
    let language = |file: &FileDiff| graph[graph.find(file.path())?].language;
    let is_rust = |file: &FileDiff| language(file).is_some_and(|it| it.linking == Linking::Rust);
    let generates = files.iter().any(|file| is_rust(file) && file.gains(Version::generators));
    let any_export = files.iter().any(|file| file.gains(Version::unlisted_sources));
    let mut names = OutOfSight { any_export, ..OutOfSight::default() };
    for file in files {
        let [before, after] = [&file.before, &file.after].map(|side| side.as_ref()?.facts());
        let Some(after) = after else { continue };
        names.gained.extend(only_in(after, before));
        let may_hide = after.surface != Surface::Declared || !after.star_exports.is_empty();
        if let Some(before) = before.filter(|_| generates && may_hide && is_rust(file)) {
            names.generated.extend(only_in(before, Some(after)).filter_map(|name| name.rsplit("::").next()));
        }
    }
    names
}

fn only_in<'f>(facts: &'f Facts, other: Option<&'f Facts>) -> impl Iterator<Item = &'f str> {
    let names = facts.exports.iter().map(|export| export.name.as_str());
    names.filter(move |name| other.is_none_or(|other| other.export(name).is_none()))
}
