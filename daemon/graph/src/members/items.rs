//! Resolves a name in the code to its definitions, through imports, the prelude or a receiver.

use std::rc::Rc;

use nexus_syntax::model::{Expr, ExprId, NameKey, SymbolId, SymbolKind};
use nexus_syntax::{Access, ImportKind, Item};

use super::evaluate::Evaluator;
use super::lookup::Resolution;
use super::types::{BoundDef, Def, Env, Source, Type};
use crate::symbols::Origin;
use crate::{FileId, Link};

impl<'g> Evaluator<'g> {
    /// Resolves a name that is read as a value and not called.
    pub fn resolve_value(&self, source: Source, id: ExprId) -> Resolution<'g> {
        self.preferring_functions(false, self.resolve(source, id, false))
    }

    pub fn resolve_callee(&self, source: Source, id: ExprId) -> Resolution<'g> {
        self.preferring_functions(true, self.resolve(source, id, false))
    }

    /// Keeps only the methods for a call, and only the fields otherwise. In Java a field and a method may share a name.
    fn preferring_functions(&self, is_called: bool, mut resolution: Resolution<'g>) -> Resolution<'g> {
        let fits = |found: &BoundDef| (self.symbol(found.def).kind == SymbolKind::Function) == is_called;
        if self.rules.has_overloads && resolution.found.iter().any(fits) {
            resolution.found.retain(fits);
        }
        resolution
    }

    /// Resolves an expression to its definitions. If a name is both a type and a value, `wants_type` chooses between
    /// them.
    pub fn resolve(&self, source: Source, id: ExprId, wants_type: bool) -> Resolution<'g> {
        let model = self.model(source);
        match model[id] {
            Expr::Item { item, name, following } => {
                self.item(source, item, model.name(name), Some(following.into()), wants_type)
            }
            Expr::ItemNamed { item, name } => self.item(source, item, model.name(name), None, wants_type),
            Expr::Global(name) => self.global(model.name(name), wants_type),
            Expr::Symbol(symbol) => Resolution::of(vec![BoundDef { def: Def { source, symbol }, env: Env::default() }]),
            Expr::Member(receiver, name) => match (model[receiver], self.evaluate(source, receiver)) {
                (Expr::Super(symbol), _) => self.look_up_in_supertypes(Def { source, symbol }, model.name(name)),
                (_, Type::Module(module)) => self.export(module, &Access::named(model.name(name)), None, 0, wants_type),
                (_, receiver) => self.look_up(&receiver, model.name(name)),
            },
            Expr::Key(expected, name) => Resolution {
                may_inherit: true,
                ..Resolution::of(self.look_up(&self.evaluate(source, expected), model.name(name)).found)
            },
            Expr::Guarded { value, test, .. } if self.narrowed_by(source, test).is_none() => {
                self.bounded(|| self.resolve(source, value, wants_type)).unwrap_or_else(Resolution::unknown)
            }
            Expr::Apply(named, _) | Expr::Assigned(named) => self.resolve(source, named, wants_type),
            Expr::First(alternatives) => {
                // The alternatives are scopes, innermost first. Take the first one that certainly has the name.
                let mut nearest: Option<Resolution> = None;
                for &alternative in &model[alternatives] {
                    let resolution = self
                        .bounded(|| self.resolve(source, alternative, wants_type))
                        .unwrap_or_else(Resolution::unknown);
                    if !resolution.found.is_empty() || matches!(resolution.value_type, Some(Type::Module(_))) {
                        return resolution;
                    } else if nearest.as_ref().is_none_or(|nearest| {
                        nearest.is_absent() && !resolution.is_absent() || nearest.searched_nothing()
                    }) {
                        nearest = Some(resolution);
                    }
                }
                nearest.unwrap_or_default()
            }
            _ => Resolution::with_type(self.evaluate(source, id)),
        }
    }

    /// Resolves a top-level or imported name. `following` counts the later names of the path that the import also
    /// covers. It is `None` if `name` is itself such a later name, which resolves only if it names the declaration.
    fn item(
        &self,
        source: Source,
        item: Item,
        name: &'g str,
        following: Option<usize>,
        wants_type: bool,
    ) -> Resolution<'g> {
        let (file, index) = match (source, item) {
            (Source::File(file), Item::Binding(index)) => (file, index),
            _ if following.is_none() => return Resolution::default(),
            (Source::File(file), Item::Declaration(index)) => return self.declaration(file, index, wants_type),
            (Source::Prelude, _) => return self.global(name, wants_type),
        };
        let (importer, facts) = (&self.graph[file], self.graph[file].facts());
        let binding = &facts.bindings[index as usize];
        if let Some((module, taken)) = importer.source(binding) {
            let required = following.is_none().then_some(name);
            let resolution = self.export(module, taken, required, following.unwrap_or(usize::MAX), wants_type);
            let resolution = self.imported_member(resolution, &facts.imports[binding.import as usize].specifier);
            // A name that no star import provides may be a built-in of the language.
            let is_starred = facts.imports[binding.import as usize].kind == ImportKind::Star;
            return if is_starred && resolution.is_absent() && following.is_some() {
                self.in_prelude(name, wants_type)
            } else {
                resolution
            };
        }
        if importer.language.is_none() {
            return self.in_package(file, binding.import, &binding.access, name, wants_type);
        }
        // The prelude knows a renamed import by its original name.
        let specifier = &facts.imports[binding.import as usize].specifier;
        let imported = binding.access.names().last().or(specifier.rsplit(['.', ':']).next());
        let name = imported.filter(|_| following == Some(0)).unwrap_or(name);
        let is_bare = facts.imports[binding.import as usize].kind == ImportKind::Mention && **specifier == *name;
        let starred = if is_bare && self.rules.has_star_imports_of_types {
            self.in_starred_types(file, name)
        } else {
            Resolution::default()
        };
        if !starred.is_absent() {
            return starred;
        }
        let external = match (self.in_external_package(specifier, name, wants_type), importer.link(binding.import)) {
            // In a compiled language, the capitalised name in a path such as `io::Error` identifies the type.
            (known, Link::External | Link::Nothing)
                if known.is_absent() && self.rules.checks_arity && name.starts_with(char::is_uppercase) =>
            {
                Resolution::with_type(Type::External(name, Rc::new([])))
            }
            (known, _) if following.is_none() || !known.is_absent() => known,
            (_, Link::Unresolved) => Resolution::unknown(),
            _ => Resolution::with_type(Type::External(name, Rc::new([]))),
        };
        if external.found.is_empty() { Resolution { searched: starred.searched, ..external } } else { external }
    }

    /// Looks for a variant or nested type in the types that a file imports with `use Mode::*` or `import Outer.*`.
    fn in_starred_types(&self, file: FileId, name: &'g str) -> Resolution<'g> {
        let whole = Access::WHOLE;
        let globs = self.graph[file].imports().filter(|(import, _)| import.kind == ImportKind::Star);
        let types = globs.filter_map(|(_, link)| link.sources(&whole).next()).filter(|(_, part)| !part.is_whole());
        let mut all = Resolution::default();
        for (module, part) in types.filter(|_| name.starts_with(char::is_uppercase)) {
            let mut own = self.look_up(&self.type_of(&self.export(module, part, None, 0, true)), name);
            own.found.retain(|found| {
                let kind = self.symbol(found.def).kind;
                (kind == SymbolKind::Variant || kind.has_members())
                    && all.found.iter().all(|other| other.def != found.def)
            });
            all.found.append(&mut own.found);
            all.searched.append(&mut own.searched);
        }
        // The scope of each import is not known here, so members of the same name cannot be told apart.
        match all.found.len() {
            0 => all,
            1 => Resolution::of(all.found),
            _ => Resolution::unknown(),
        }
    }

    /// Resolves a name that an implicitly loaded file declares, such as a pytest fixture in `conftest.py`.
    pub fn implicitly_provided(&self, source: Source, name: &str) -> Resolution<'g> {
        let Source::File(file) = source else { return Resolution::unknown() };
        let implied = self.graph[file].imports().filter(|(import, _)| import.kind == ImportKind::Implied);
        let declared = |&module: &FileId| match self.symbols.origin(module, Access::named(name)) {
            Origin::Declaration(file, index) => Some(self.declaration(file, index, false)),
            _ => None,
        };
        // The last implied import leads to the files that may declare the name, nearest first.
        implied.last().and_then(|(_, link)| link.files().iter().find_map(declared)).unwrap_or_else(Resolution::unknown)
    }

    /// Follows the rest of an import path such as `shop.Cart.Builder`. The import graph stops at the top-level type.
    fn imported_member(&self, outermost: Resolution<'g>, path: &'g str) -> Resolution<'g> {
        let Some(found) = outermost.found.first().filter(|_| self.rules.imports_members) else { return outermost };
        let name = self.name_of(found.def);
        let inner = path.split('.').skip_while(|part| *part != name).skip(1);
        inner.fold(outermost, |outer, name| self.look_up(&self.type_of(&outer), name))
    }

    /// Looks up `names` one after another, each as a member of the previous result.
    pub fn look_up_path(&self, start: Resolution<'g>, names: &[&str]) -> Resolution<'g> {
        names.iter().fold(start, |outer, name| {
            let receiver = self.type_of(&outer);
            let sources = outer.found.iter().map(|found| found.def.source);
            let ancestors = self.ancestry(&receiver).ancestors.into_iter().map(|ancestor| ancestor.bound.def.source);
            let spelled = |source| Some(self.model(source).name(self.model(source).find_name(NameKey::new(name))?));
            sources
                .chain(ancestors)
                .find_map(spelled)
                .map_or_else(Resolution::unknown, |name| self.look_up(&receiver, name))
        })
    }

    /// Resolves the path `taken` among a module's exports. The last `spelled` names are not followed, because the
    /// calling code has its own member expressions for them. If `required` is set, the declaration must have that name.
    pub fn export(
        &self,
        module: FileId,
        taken: &Access,
        required: Option<&str>,
        spelled: usize,
        wants_type: bool,
    ) -> Resolution<'g> {
        let names: Vec<_> = taken.names().collect();
        for length in 0..=names.len() {
            match self.symbols.origin(module, Access::WHOLE.then(names[..length].iter().copied())) {
                Origin::Declaration(..)
                    if required.is_some_and(|name| names[length - 1].rsplit(':').next() != Some(name)) =>
                {
                    break;
                }
                Origin::Declaration(file, index) => {
                    // An import may continue into the declaration, to a variant or a static method.
                    let inner = &names[length..names.len().saturating_sub(spelled).max(length)];
                    return self.look_up_path(self.declaration(file, index, wants_type), inner);
                }
                Origin::Module(file) if let Some(found) = self.in_whole_export(file, &names[length..], wants_type) => {
                    return found;
                }
                Origin::Module(file) if length == names.len() && required.is_none() => {
                    return Resolution::with_type(Type::Module(file));
                }
                Origin::Module(_) => {}
                Origin::Unknown if required.is_none() => return Resolution::unknown(),
                Origin::Missing { .. } | Origin::Unknown => break,
            }
        }
        Resolution::default()
    }

    pub fn declaration(&self, file: FileId, index: u32, wants_type: bool) -> Resolution<'g> {
        let (source, declared) = (Source::File(file), &self.graph[file].facts().declarations[index as usize]);
        let mut owner = None;
        let mut names = declared.name.split("::").peekable();
        while let Some(name) = names.next() {
            let found = self.named_children(source, owner, name, wants_type || names.peek().is_some());
            match found.first() {
                Some(_) if names.peek().is_none() => return Resolution::of(found),
                Some(module) => owner = Some(module.def.symbol),
                None => break,
            }
        }
        Resolution::unknown()
    }

    fn global(&self, name: &'g str, wants_type: bool) -> Resolution<'g> {
        match self.in_prelude(name, wants_type) {
            known if !known.is_absent() => known,
            _ => self
                .declared_globally(name, wants_type)
                .unwrap_or_else(|| Resolution::with_type(Type::External(name, Rc::new([])))),
        }
    }

    /// Looks up a name from an external package in the prelude. A type such as `__unittest` holds the names that are
    /// specific to one package, and takes precedence over the prelude's top level.
    fn in_external_package(&self, specifier: &str, name: &str, wants_type: bool) -> Resolution<'g> {
        let package = format!("__{}", specifier.split(['.', ':']).next().unwrap_or(specifier));
        let common = self.in_prelude(name, wants_type);
        let Some(package) = self.in_prelude(&package, true).found.pop() else {
            // A `List` from an unknown package may have more members than the standard one, so do not use that.
            let is_complete =
                matches!(self.instance_of(self.type_of(&common)), Type::Instance(def, _) if self.is_complete(def));
            return if is_complete { Resolution::default() } else { common };
        };
        let own = self.named_children(Source::Prelude, Some(package.def.symbol), name, wants_type);
        if own.is_empty() { common } else { Resolution::of(own) }
    }

    pub fn in_prelude(&self, name: &str, wants_type: bool) -> Resolution<'g> {
        Resolution::of(self.named_children(Source::Prelude, None, name, wants_type))
    }

    pub fn named_children(
        &self,
        source: Source,
        owner: Option<SymbolId>,
        name: &str,
        wants_type: bool,
    ) -> Vec<BoundDef<'g>> {
        let model = self.model(source);
        let Some(name) = model.find_name(NameKey::new(name)) else { return Vec::new() };
        let mut all: Vec<_> = model
            .children(owner)
            .filter(|&id| model[id].name == name && model[id].kind != SymbolKind::Extension)
            .collect();
        let fits = |&id: &SymbolId| match model[id].kind {
            SymbolKind::Class | SymbolKind::Namespace => true,
            kind => kind.is_type() == wants_type,
        };
        if all.iter().any(fits) {
            all.retain(fits);
        }
        all.into_iter().map(|symbol| BoundDef { def: Def { source, symbol }, env: Env::default() }).collect()
    }
}
