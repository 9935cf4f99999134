//! Looks up one name in one Rust module, following its glob imports.

use std::rc::Rc;

use nexus_syntax::{Access, DeclarationKind, Export, Import, ImportKind, Item, Surface};
use rustc_hash::FxHashSet;

use super::Resolver;
use super::resolution::{Found, Resolution};
use super::tree::Module;
use crate::languages::search::Search;

/// The most modules that are searched for one name, and for all names of one file. Beyond these limits, the name is
/// treated as possibly external.
const MAX_GLOBBED: usize = 2048;
const MAX_LOOKUPS: usize = 500_000;

fn qualified(module: Module, name: &str) -> String {
    if module.inner.is_empty() { name.to_owned() } else { [module.inner, "::", name].concat() }
}

impl<'g> Resolver<'g> {
    fn globs(&mut self, search: &Search<'g>, module: Module<'g>) -> Rc<[&'g Import]> {
        let facts = search.graph[module.file].facts();
        if self.read_globs.insert(module.file) {
            let mut globs: Vec<_> = facts.statements().filter(|import| import.kind == ImportKind::Star).collect();
            globs.sort_by_key(|glob| facts.namespace(glob.namespace));
            for own in globs.chunk_by(|a, b| facts.namespace(a.namespace) == facts.namespace(b.namespace)) {
                self.globs.insert(Module { inner: facts.namespace(own[0].namespace), ..module }, own.into());
            }
        }
        self.globs.get(&module).cloned().unwrap_or_default()
    }

    /// Looks up `name` in `module` as seen from `from`: first the module's own names, then its glob imports.
    /// `has_more_segments` says that the path continues, and `globbed` holds the modules already visited.
    pub(super) fn lookup(
        &mut self,
        search: &mut Search<'g>,
        from: Module<'g>,
        module: Module<'g>,
        name: &'g str,
        has_more_segments: bool,
        globbed: &mut FxHashSet<Module<'g>>,
    ) -> Resolution<'g> {
        let (facts, full) = (Self::facts(search, module.file), qualified(module, name));
        let is_direct = globbed.is_empty();
        globbed.insert(module);
        self.lookups += 1;
        let sees = |this: &mut Self, search: &mut Search<'g>, private: bool| {
            !private || module == from || this.tree.lineage(search, from).contains(&module)
        };
        let (mut resolution, mut is_named) = (Resolution::default(), false);
        for export in facts.exports_named(&full) {
            if !is_direct && !sees(self, search, export.private) {
                continue;
            }
            match export.target {
                Item::Declaration(at) => resolution.found.push(match facts.declarations[at as usize].kind {
                    DeclarationKind::Namespace => Found::Module(Module { inner: &export.name, ..module }),
                    kind => Found::Item(module.file, &export.name, kind),
                }),
                Item::Binding(at) => {
                    let Some(further) = self.statement(search, module.file, &facts.imports[at as usize]) else {
                        continue;
                    };
                    resolution.merge(&further);
                    if further.has_item() {
                        resolution.reexports.push((module.file, Access::named(&full)));
                    }
                    // If this `use` is unresolved, it is reported itself, so the paths through it are not.
                    is_named |= further.found.is_empty();
                }
            }
        }
        let exports = facts.exports_named(&full);
        // A glob can supply a public item with the same name as a private module, so privacy is judged only without
        // one.
        let is_alone = is_direct
            && !exports.is_empty()
            && (has_more_segments || resolution.has_item() || self.globs(search, module).is_empty());
        let all = |is_so: fn(&Export) -> bool| (is_alone && exports.iter().all(is_so)).then_some((name, module.file));
        resolution.inaccessible = all(|export| export.private).filter(|_| !sees(self, search, true));
        resolution.package_private = all(|export| export.private || export.package_private);
        if has_more_segments {
            resolution = resolution.containers();
        }
        // A derive macro does not hide the trait of the same name that a glob supplies.
        let is_macro =
            |found: &Found| matches!(found, Found::Item(_, _, DeclarationKind::Function | DeclarationKind::Macro));
        let is_derive =
            name.starts_with(char::is_uppercase) && resolution.has_item() && resolution.found.iter().all(is_macro);
        let derives = if is_derive { resolution.found.len() } else { 0 };
        if is_named || !is_derive && !resolution.found.is_empty() && (has_more_segments || resolution.has_item()) {
            resolution.is_open |= is_named;
            resolution.has_other_source |= is_named;
            return resolution;
        }
        // A glob import inside a function is not visible from other modules.
        for glob in self.globs(search, module).iter().filter(|glob| !glob.is_nested || module == from) {
            if globbed.len() >= MAX_GLOBBED || self.lookups >= MAX_LOOKUPS {
                resolution.merge(&Resolution::open());
                break;
            }
            let sources = sees(self, search, glob.private).then(|| self.statement(search, module.file, glob)).flatten();
            let Some(sources) = sources else { continue };
            // A glob of an enum may supply any name, since its variants are not listed here.
            let is_unlisted = sources.found.is_empty() || sources.has_item();
            resolution.is_open |= is_unlisted;
            // A private glob in another module is unlikely to be what a path through that module means.
            resolution.has_other_source |= is_unlisted && (!glob.private || !is_direct || module == from);
            for source in &sources.found {
                if let Found::Module(source) = *source
                    && !globbed.contains(&source)
                {
                    let further = self.lookup(search, from, source, name, has_more_segments, globbed);
                    resolution.merge(&further);
                    if further.has_item() {
                        resolution.reexports.push((module.file, Access::named(&full)));
                    }
                }
            }
        }
        // The trait comes first, because members are looked up in the first item.
        resolution.found.rotate_left(derives);
        // Derives and attributes name the items they generate after the type, such as `FooBuilder` for `Foo`.
        let mut is_derived = || {
            name.starts_with(char::is_uppercase)
                && search
                    .unlisted(module.file)
                    .any(|owner| full.len() > owner.name.len() && full.contains(owner.name.as_str()))
        };
        if resolution.found.is_empty() && module != from && is_derived() {
            resolution.merge(&Resolution::open());
        }
        resolution.is_open |= facts.surface != Surface::Declared;
        resolution
    }
}
