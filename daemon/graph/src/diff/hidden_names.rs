//! Finds the names that a diff may have moved to where Nexus cannot see them, such as into a macro.
//!
//! An import of such a name is not reported as broken.

use nexus_syntax::{DeclarationKind, Facts, Linking, Name, Surface};
use rustc_hash::FxHashSet;

use super::{FileDiff, Version};
use crate::check::HiddenNames;
use crate::{Content, File, FileId, Files, Graph};

impl Version {
    pub(super) fn facts(&self) -> Option<&Facts> {
        if let Content::Parsed { facts, .. } = &self.content { Some(facts) } else { None }
    }

    /// Returns the modules that may supply names which no export list shows: packages in `export *`, and
    /// `declare module`.
    fn opaque_export_sources(&self) -> FxHashSet<&Name> {
        let Some(facts) = self.facts() else { return FxHashSet::default() };
        let starred = facts.star_exports.iter().map(|&import| &facts.imports[import as usize].specifier);
        starred.filter(|specifier| !specifier.starts_with('.')).chain(&facts.ambient_modules).collect()
    }

    /// Returns a hash of each macro, each `__getattr__`, and each call that may generate names.
    fn generators(&self) -> FxHashSet<u64> {
        let Some(facts) = self.facts() else { return FxHashSet::default() };
        let macros = facts
            .declarations
            .iter()
            .filter(|declaration| declaration.kind == DeclarationKind::Macro || declaration.name == "__getattr__");
        let macros =
            macros.filter_map(|declaration| Some(self.outline.as_ref()?.entry(&declaration.name)?.fingerprint.whole));
        macros.chain(facts.language_facts().generator_hashes.iter().copied()).collect()
    }
}

impl FileDiff {
    fn gains<'f, T: Eq + std::hash::Hash>(&'f self, listed: fn(&'f Version) -> FxHashSet<T>) -> bool {
        let before = || self.before.as_ref().map(listed).unwrap_or_default();
        self.after.as_ref().is_some_and(|after| !listed(after).is_subset(&before()))
    }
}

fn is_rust(graph: &Graph, file: &FileDiff) -> bool {
    graph.find(file.path()).and_then(|id| graph[id].language).is_some_and(|language| language.linking == Linking::Rust)
}

/// Whether the diff adds or edits a Rust macro, or a macro call outside functions. The graph must be in its state after
/// the diff.
pub(super) fn gains_a_macro(graph: &Graph, files: &[FileDiff]) -> bool {
    files.iter().any(|file| is_rust(graph, file) && file.gains(Version::generators))
}

/// Collects the names that may still exist unseen. The graph must be in its state after the diff.
pub(super) fn hidden_names<'f>(graph: &Graph, files: &'f [FileDiff], later: &dyn Files) -> HiddenNames<'f> {
    let generates = gains_a_macro(graph, files);
    let any_export = files.iter().any(|file| file.gains(Version::opaque_export_sources));
    let mut names = HiddenNames { any_export, ..HiddenNames::default() };
    for file in files {
        let [before, after] = [&file.before, &file.after].map(|side| side.as_ref()?.facts());
        let Some(after) = after else { continue };
        names.gained.extend(only_in(after, before));
        let may_hide = after.surface != Surface::Declared || !after.star_exports.is_empty();
        if let Some(before) = before.filter(|_| generates && may_hide && is_rust(graph, file)) {
            names.generated.extend(only_in(before, Some(after)).filter_map(|name| name.rsplit("::").next()));
        }
        let module = graph.find(file.path()).map(|id| &graph[id]).filter(|module| module.may_generate_names());
        if let Some((before, module)) = before.zip(module) {
            let is_remade = file.gains(Version::generators);
            let text = std::cell::LazyCell::new(|| later.read(file.path()).unwrap_or_default());
            let is_kept = |name: &&str| is_remade || may_generate(graph, module, &nexus_syntax::decode(&text), name);
            names.generated.extend(only_in(before, Some(after)).filter(is_kept));
            names.any_export |= is_remade && after.star_exports.len() < before.star_exports.len();
        }
    }
    names
}

/// Returns the file if it is a Python module that stops creating names at run time. The graph must be in its state
/// before the diff.
pub(super) fn stops_generating_names(graph: &Graph, file: &FileDiff) -> Option<FileId> {
    let is_closed = file.after.as_ref()?.facts()?.surface == Surface::Declared;
    graph.find(file.path()).filter(|&id| is_closed && graph[id].may_generate_names())
}

/// Whether a Python module may create `name` at run time. It may if it has the name in a string outside `__all__`, or
/// imports a whole module that declares it.
fn may_generate(graph: &Graph, module: &File, text: &str, name: &str) -> bool {
    let string_mentions: usize =
        ['"', '\''].iter().map(|quote| text.matches(&format!("{quote}{name}{quote}")).count()).sum();
    let (facts, language_facts) = (module.facts(), module.facts().language_facts());
    let mut held =
        facts.bindings.iter().filter_map(|binding| module.source(binding)).filter(|(_, taken)| taken.is_whole());
    string_mentions > usize::from(language_facts.export_list.is_some() && language_facts.star_import_takes(name))
        || held.any(|(id, _)| graph[id].facts().declaration(name).is_some())
}

fn only_in<'f>(facts: &'f Facts, other: Option<&'f Facts>) -> impl Iterator<Item = &'f str> {
    let names = facts.exports.iter().map(|export| export.name.as_str());
    names.filter(move |name| other.is_none_or(|other| other.export(name).is_none()))
}
