//! Finds one name in one module.

use std::rc::Rc;

use nexus_syntax::{Access, DeclarationKind, Export, Import, ImportKind, Item, Surface};
use rustc_hash::FxHashSet;

use super::Resolver;
use super::meaning::{Found, Meaning};
use super::tree::Module;
use crate::languages::search::Search;

/// How many modules are searched for one name, and for all those of one file. Past that, a name may be anywhere.
const MAX_GLOBBED: usize = 2048;
const MAX_LOOKUPS: usize = 500_000;

fn qualified(module: Module, name: &str) -> String {
    if module.inner.is_empty() { name.to_owned() } else { [module.inner, "::", name].concat() }
}

impl<'g> Resolver<'g> {
    fn globs(&mut self, search: &Search<'g>, module: Module<'g>) -> Rc<[&'g Import]> {
        let facts = search.graph[module.file].facts();
        if self.read_globs.insert(module.file) {
            let mut globs: Vec<_> = facts.statements().filter(|it| it.kind == ImportKind::Star).collect();
            globs.sort_by_key(|glob| facts.namespace(glob.namespace));
            for own in globs.chunk_by(|a, b| facts.namespace(a.namespace) == facts.namespace(b.namespace)) {
                self.globs.insert(Module { inner: facts.namespace(own[0].namespace), ..module }, own.into());
            }
        }
        self.globs.get(&module).cloned().unwrap_or_default()
    }

    /// A name in one module: its own, or else one that a glob brings in. `globbed` lists the modules on the way.
    pub(super) fn lookup(
        &mut self,
        search: &mut Search<'g>,
        from: Module<'g>,
        module: Module<'g>,
        name: &'g str,
        goes_on: bool,
        globbed: &mut FxHashSet<Module<'g>>,
    ) -> Meaning<'g> {
        let (facts, full) = (Self::facts(search, module.file), qualified(module, name));
        let is_direct = globbed.is_empty();
        globbed.insert(module);
        self.lookups += 1;
        let sees = |this: &mut Self, search: &mut Search<'g>, private: bool| {
            !private || module == from || this.tree.lineage(search, from).contains(&module)
        };
        let (mut meaning, mut is_named) = (Meaning::default(), false);
        for export in facts.exports_named(&full) {
            if !is_direct && !sees(self, search, export.private) {
                continue;
            }
            match export.target {
                Item::Declaration(at) => meaning.found.push(match facts.declarations[at as usize].kind {
                    DeclarationKind::Namespace => Found::Module(Module { inner: &export.name, ..module }),
                    kind => Found::Item(module.file, &export.name, kind),
                }),
                Item::Binding(at) => {
                    let Some(further) = self.statement(search, module.file, &facts.imports[at as usize]) else {
                        continue;
                    };
                    meaning.merge(&further);
                    meaning.through.extend(further.has_item().then(|| (module.file, Access::named(&full))));
                    // A statement that leads nowhere answers for that itself.
                    is_named |= further.found.is_empty();
                }
            }
        }
        let exports = facts.exports_named(&full);
        // A glob can supply a public item under the name of a private module.
        let is_alone = is_direct
            && !exports.is_empty()
            && (goes_on || meaning.has_item() || self.globs(search, module).is_empty());
        let all = |is_so: fn(&Export) -> bool| (is_alone && exports.iter().all(is_so)).then_some((name, module.file));
        meaning.inaccessible = all(|it| it.private).filter(|_| !sees(self, search, true));
        meaning.confined = all(|it| it.private || it.confined);
        if goes_on {
            meaning = meaning.containers();
        }
        if is_named || !meaning.found.is_empty() && (goes_on || meaning.has_item()) {
            meaning.is_open |= is_named;
            meaning.has_other_source |= is_named;
            return meaning;
        }
        // One in a function holds for no other module.
        for glob in self.globs(search, module).iter().filter(|glob| !glob.is_nested || module == from) {
            if globbed.len() >= MAX_GLOBBED || self.lookups >= MAX_LOOKUPS {
                meaning.merge(&Meaning::open());
                break;
            }
            let sources = sees(self, search, glob.private).then(|| self.statement(search, module.file, glob)).flatten();
            let Some(sources) = sources else { continue };
            // The variants of an enum are not listed.
            let is_unlisted = sources.found.is_empty() || sources.has_item();
            meaning.is_open |= is_unlisted;
            // Nobody spells a path through another module for the sake of a private glob there.
            meaning.has_other_source |= is_unlisted && (!glob.private || !is_direct || module == from);
            for source in &sources.found {
                if let Found::Module(source) = *source
                    && !globbed.contains(&source)
                {
                    let further = self.lookup(search, from, source, name, goes_on, globbed);
                    meaning.merge(&further);
                    meaning.through.extend(further.has_item().then(|| (module.file, Access::named(&full))));
                }
            }
        }
        // A derive or an attribute names what it makes after what it is on, as `FooBuilder` for `Foo`.
        let mut is_derived = || {
            name.starts_with(char::is_uppercase)
                && search.unlisted(module.file).any(|it| full.len() > it.name.len() && full.contains(it.name.as_str()))
        };
        if meaning.found.is_empty() && module != from && is_derived() {
            meaning.merge(&Meaning::open());
        }
        meaning.is_open |= facts.surface != Surface::Declared;
        meaning
    }
}
