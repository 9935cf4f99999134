//! Resolves names in the ways that only JS/TS has: loaded modules, packages, `module.exports` and the global scope.

use std::rc::Rc;

use nexus_syntax::model::{Flags, SymbolKind};
use nexus_syntax::{Access, Item, WHOLE_EXPORT};
use rustc_hash::FxHashMap;

use super::ancestry::Ancestry;
use super::evaluate::Evaluator;
use super::lookup::Resolution;
use super::types::{BoundDef, Def, Env, Source, Type};
use crate::symbols::Origin;
use crate::{FileId, Link};

#[derive(Default)]
pub(super) struct Globals<'g> {
    declared: FxHashMap<&'g str, Vec<Def>>,
    /// The members that `declare global` or `declare module` blocks add to existing interfaces, by name.
    added: FxHashMap<&'g str, Vec<Def>>,
}

impl<'g> Evaluator<'g> {
    /// Resolves the whole module that an import loads, as `require("./cart")` returns it.
    pub fn loaded_module(&self, source: Source, import: u32) -> Resolution<'g> {
        let Source::File(file) = source else { return Resolution::unknown() };
        match self.graph[file].starred(import) {
            Some(module) => self.export(module, &Access::WHOLE, None, 0, false),
            None => self.in_package(file, import, &Access::WHOLE, "", false),
        }
    }

    /// Resolves a name from an external package. The prelude describes some packages with `declare module`.
    pub fn in_package(
        &self,
        file: FileId,
        import: u32,
        taken: &Access,
        name: &'g str,
        wants_type: bool,
    ) -> Resolution<'g> {
        if *self.graph[file].link(import) == Link::Unresolved {
            return Resolution::unknown();
        }
        let specifier = &self.graph[file].facts().imports[import as usize].specifier;
        let mut found = self.named_children(Source::Prelude, None, &format!("\"{specifier}\""), true);
        for name in taken.names().filter(|name| *name != "default") {
            let Some(outer) = found.pop() else { break };
            found = self.named_children(Source::Prelude, Some(outer.def.symbol), name, wants_type);
        }
        if found.is_empty() { Resolution::with_type(Type::External(name, Rc::new([]))) } else { Resolution::of(found) }
    }

    /// If a module is replaced by one value, as in `module.exports = Cart`, resolves `names` as members of that value.
    pub fn in_whole_export(&self, module: FileId, names: &[&str], wants_type: bool) -> Option<Resolution<'g>> {
        self.graph[module].facts().export(WHOLE_EXPORT)?;
        let Origin::Declaration(file, index) = self.symbols.origin(module, Access::named(WHOLE_EXPORT)) else {
            return None;
        };
        let names = names.strip_prefix(&["default"]).unwrap_or(names);
        let whole = self.declaration(file, index, wants_type);
        let own_export = names.first().and_then(|name| self.graph[module].facts().export(name));
        // A separate `module.exports.name = ..` is not a member of the value.
        let is_separate = own_export.is_some_and(|export| file != module || export.target != Item::Declaration(index));
        (!is_separate).then(|| self.look_up_path(whole, names))
    }

    /// Resolves a name that some file declares globally, either in `declare global` or as a script without imports or
    /// exports.
    pub fn declared_globally(&self, name: &str, wants_type: bool) -> Option<Resolution<'g>> {
        if self.rules.language.is_some() {
            return None;
        }
        let declared = self.globals.get_or_init(|| self.find_globals()).declared.get(name)?;
        let found =
            declared.iter().flat_map(|&def| self.named_children(def.source, self.symbol(def).owner, name, wants_type));
        Some(Resolution::of(found.collect()))
    }

    /// Looks for a member that a `declare module` or `declare global` block adds to the receiver's type.
    pub fn augmentation(&self, instance: &Type<'g>, ancestry: &Ancestry<'g>, name: &str) -> Option<Resolution<'g>> {
        if self.rules.language.is_some() {
            return None;
        }
        let globals = self.globals.get_or_init(|| self.find_globals());
        let outside = if let Type::External(name, _) = instance { Some(*name) } else { None };
        let is_the_global_object = matches!(outside, Some("window" | "globalThis" | "global" | "self"));
        if is_the_global_object && let Some(variable) = self.declared_globally(name, false) {
            return Some(variable);
        }
        let is_extended = |owner: Def| match self.name_of(owner) {
            "Window" if is_the_global_object => true,
            owner => {
                outside == Some(owner)
                    || ancestry.ancestors.iter().any(|ancestor| self.name_of(ancestor.bound.def) == owner)
            }
        };
        let added = globals.added.get(name)?.iter().filter(|&&def| self.owner_of(def).is_some_and(is_extended));
        let found: Vec<_> = added.map(|&def| BoundDef { def, env: Env::default() }).collect();
        // An external type may inherit from the augmented interface without our knowing it.
        let may_inherit = outside.is_some() || ancestry.has_external_base;
        if found.is_empty() { may_inherit.then(Resolution::unknown) } else { Some(Resolution::of(found)) }
    }

    fn collect_added_members(&self, block: Def, globals: &mut Globals<'g>) {
        let mut pending = vec![block];
        while let Some(scope) = pending.pop() {
            match self.symbol(scope).kind {
                SymbolKind::Namespace => pending.extend(self.children(scope)),
                SymbolKind::Interface => {
                    let is_spelled = |def: &Def| self.is_member(*def) && !self.symbol(*def).flags.has(Flags::GENERATED);
                    for def in self.children(scope).filter(is_spelled) {
                        globals.added.entry(self.name_of(def)).or_default().push(def);
                    }
                }
                _ => {}
            }
        }
    }

    fn find_globals(&self) -> Globals<'g> {
        let mut globals = Globals::default();
        for (file, _) in self.files() {
            let (source, facts) = (Source::File(file), self.graph[file].facts());
            let is_script = facts.exports.is_empty()
                && !facts.imports.iter().any(|import| import.kind.is_stated() && !import.type_only);
            if !is_script && !facts.declares_globals {
                continue;
            }
            for def in facts.model.children(None).map(|symbol| Def { source, symbol }) {
                if self.symbol(def).flags.has(Flags::GENERATED) || is_script && facts.declares_globals {
                    self.collect_added_members(def, &mut globals);
                }
            }
            let mut add = |def: Def| {
                let same = globals.declared.entry(self.name_of(def)).or_default();
                if same.last().is_none_or(|last| last.source != source) {
                    same.push(def);
                }
            };
            for def in facts.model.children(None).map(|symbol| Def { source, symbol }) {
                let symbol = self.symbol(def);
                if symbol.flags.has(Flags::GENERATED) && self.name_of(def) == "globalThis" {
                    self.children(def).for_each(&mut add);
                // Take only classes from plain scripts: unrelated scripts often reuse variable and function names.
                } else if is_script && (facts.declares_globals || symbol.kind == SymbolKind::Class) {
                    add(def);
                }
            }
        }
        globals
    }
}
