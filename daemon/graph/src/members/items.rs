//! From a name in the code to the symbols that it may mean: through imports, the prelude, or a receiver.

use std::rc::Rc;

use nexus_syntax::model::{Expr, ExprId, NameKey, SymbolId, SymbolKind};
use nexus_syntax::{Access, Item};

use super::evaluate::Evaluator;
use super::lookup::Resolution;
use super::types::{Bound, Def, Env, Home, Type};
use crate::symbols::Origin;
use crate::{FileId, Link};

impl<'g> Evaluator<'g> {
    /// What a name means where it is not called.
    pub fn resolve_value(&self, home: Home, id: ExprId) -> Resolution<'g> {
        self.preferring_functions(false, self.resolve(home, id, false))
    }

    pub fn resolve_callee(&self, home: Home, id: ExprId) -> Resolution<'g> {
        self.preferring_functions(true, self.resolve(home, id, false))
    }

    /// Where functions are overloaded, they have names of their own, which fields may bear too.
    fn preferring_functions(&self, is_called: bool, mut resolution: Resolution<'g>) -> Resolution<'g> {
        let fits = |found: &Bound| (self.symbol(found.def).kind == SymbolKind::Function) == is_called;
        if self.rules.has_overloads && resolution.found.iter().any(fits) {
            resolution.found.retain(fits);
        }
        resolution
    }

    /// `wants_type` decides where one name stands for both a type and a value.
    pub fn resolve(&self, home: Home, id: ExprId, wants_type: bool) -> Resolution<'g> {
        let model = self.model(home);
        match model[id] {
            Expr::Item { item, name, following } => {
                self.item(home, item, model.name(name), Some(following.into()), wants_type)
            }
            Expr::ItemNamed { item, name } => self.item(home, item, model.name(name), None, wants_type),
            Expr::Global(name) => self.global(model.name(name), wants_type),
            Expr::Symbol(symbol) => Resolution::of(vec![Bound { def: Def { home, symbol }, env: Env::default() }]),
            Expr::Member(receiver, name) => match (model[receiver], self.evaluate(home, receiver)) {
                (Expr::Super(symbol), _) => self.look_up_above(Def { home, symbol }, model.name(name)),
                (_, Type::Module(module)) => self.export(module, &Access::named(model.name(name)), None, 0, wants_type),
                (_, receiver) => self.look_up(&receiver, model.name(name)),
            },
            Expr::Key(expected, name) => Resolution {
                may_inherit: true,
                ..Resolution::of(self.look_up(&self.evaluate(home, expected), model.name(name)).found)
            },
            Expr::Guarded { value, test, .. } if self.narrowed_by(home, test).is_none() => {
                self.bounded(|| self.resolve(home, value, wants_type)).unwrap_or_else(Resolution::unknown)
            }
            Expr::Apply(named, _) | Expr::Assigned(named) => self.resolve(home, named, wants_type),
            Expr::First(alternatives) => {
                // An outer class, or an import, has the name unless a nearer place certainly does.
                let mut nearest: Option<Resolution> = None;
                for &alternative in &model[alternatives] {
                    let resolution = self
                        .bounded(|| self.resolve(home, alternative, wants_type))
                        .unwrap_or_else(Resolution::unknown);
                    if !resolution.found.is_empty() || matches!(resolution.deferred, Some(Type::Module(_))) {
                        return resolution;
                    } else if nearest
                        .as_ref()
                        .is_none_or(|nearest| nearest.is_absent() && !resolution.is_absent() || nearest.is_void())
                    {
                        nearest = Some(resolution);
                    }
                }
                nearest.unwrap_or_default()
            }
            _ => Resolution::valued(self.evaluate(home, id)),
        }
    }

    /// `following` is absent for a later name of a path, which counts only if it is the one that names the declaration.
    fn item(
        &self,
        home: Home,
        item: Item,
        name: &'g str,
        following: Option<usize>,
        wants_type: bool,
    ) -> Resolution<'g> {
        let (file, index) = match (home, item) {
            (Home::File(file), Item::Binding(index)) => (file, index),
            _ if following.is_none() => return Resolution::default(),
            (Home::File(file), Item::Declaration(index)) => return self.declaration(file, index, wants_type),
            (Home::Prelude, _) => return self.global(name, wants_type),
        };
        let (importer, facts) = (&self.graph[file], self.graph[file].facts());
        let binding = &facts.bindings[index as usize];
        if let Some((module, taken)) = importer.source(binding) {
            let required = following.is_none().then_some(name);
            let resolution = self.export(module, taken, required, following.unwrap_or(usize::MAX), wants_type);
            let resolution = self.imported_member(resolution, &facts.imports[binding.import as usize].specifier);
            // A name that no star import gives is one of the language's own.
            let is_starred = facts.imports[binding.import as usize].kind == nexus_syntax::ImportKind::Star;
            return if is_starred && resolution.is_absent() && following.is_some() {
                self.in_prelude(name, wants_type)
            } else {
                resolution
            };
        }
        if importer.language.is_none() {
            return self.in_package(file, binding.import, &binding.access, name, wants_type);
        }
        // What is imported under another name is known to the prelude by the name that its own package gives it.
        let specifier = &facts.imports[binding.import as usize].specifier;
        let imported = binding.access.names().last().or(specifier.rsplit(['.', ':']).next());
        let name = imported.filter(|_| following == Some(0)).unwrap_or(name);
        match (self.in_outside_package(specifier, name, wants_type), importer.link(binding.import)) {
            // A compiler tells `io::Error` from `fmt::Arguments`, so the last name of such a path counts.
            (known, Link::External | Link::Nothing)
                if known.is_absent() && self.rules.checks_arity && name.starts_with(char::is_uppercase) =>
            {
                Resolution::valued(Type::Outside(name, Rc::new([])))
            }
            (known, _) if following.is_none() || !known.is_absent() => known,
            (_, Link::Unresolved) => Resolution::unknown(),
            _ => Resolution::valued(Type::Outside(name, Rc::new([]))),
        }
    }

    pub fn provided(&self, home: Home, name: &str) -> Resolution<'g> {
        let Home::File(file) = home else { return Resolution::unknown() };
        let implied = self.graph[file].imports().filter(|(import, _)| import.kind == nexus_syntax::ImportKind::Implied);
        let declared = |&module: &FileId| match self.symbols.origin(module, Access::named(name)) {
            Origin::Declaration(file, index) => Some(self.declaration(file, index, false)),
            _ => None,
        };
        // The last of them is the one that provides, and its files come nearest first.
        implied.last().and_then(|(_, link)| link.files().iter().find_map(declared)).unwrap_or_else(Resolution::unknown)
    }

    /// The import graph follows a path only as far as the top-level type in it.
    fn imported_member(&self, outermost: Resolution<'g>, path: &'g str) -> Resolution<'g> {
        let Some(found) = outermost.found.first().filter(|_| self.rules.imports_members) else { return outermost };
        let name = self.name_of(found.def);
        let inner = path.split('.').skip_while(|part| *part != name).skip(1);
        inner.fold(outermost, |outer, name| self.look_up(&self.type_of(&outer), name))
    }

    /// The members along a path, which is not part of any model.
    pub fn along(&self, start: Resolution<'g>, names: &[&str]) -> Resolution<'g> {
        names.iter().fold(start, |outer, name| {
            let receiver = self.type_of(&outer);
            let homes = outer.found.iter().map(|found| found.def.home);
            let ancestors = self.ancestry(&receiver).ancestors.into_iter().map(|ancestor| ancestor.bound.def.home);
            let spelled = |home| Some(self.model(home).name(self.model(home).find_name(NameKey::new(name))?));
            homes
                .chain(ancestors)
                .find_map(spelled)
                .map_or_else(Resolution::unknown, |name| self.look_up(&receiver, name))
        })
    }

    /// What a path into a module leads to. The code spells the last `spelled` of its names itself.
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
                    // An import may go on into the declaration, as that of a variant or of a static method does.
                    let inner = &names[length..names.len().saturating_sub(spelled).max(length)];
                    return self.along(self.declaration(file, index, wants_type), inner);
                }
                Origin::Module(file) if let Some(found) = self.in_whole_export(file, &names[length..], wants_type) => {
                    return found;
                }
                Origin::Module(file) if length == names.len() && required.is_none() => {
                    return Resolution::valued(Type::Module(file));
                }
                Origin::Module(_) => {}
                Origin::Unknown if required.is_none() => return Resolution::unknown(),
                Origin::Missing { .. } | Origin::Unknown => break,
            }
        }
        Resolution::default()
    }

    pub fn declaration(&self, file: FileId, index: u32, wants_type: bool) -> Resolution<'g> {
        let (home, declared) = (Home::File(file), &self.graph[file].facts().declarations[index as usize]);
        let mut owner = None;
        let mut names = declared.name.split("::").peekable();
        while let Some(name) = names.next() {
            let found = self.named_children(home, owner, name, wants_type || names.peek().is_some());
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
            _ => self.shared(name, wants_type).unwrap_or_else(|| Resolution::valued(Type::Outside(name, Rc::new([])))),
        }
    }

    /// The prelude may have a type for a package, such as `__unittest`, with the names that other packages have too.
    fn in_outside_package(&self, specifier: &str, name: &str, wants_type: bool) -> Resolution<'g> {
        let package = format!("__{}", specifier.split(['.', ':']).next().unwrap_or(specifier));
        let common = self.in_prelude(name, wants_type);
        let Some(package) = self.in_prelude(&package, true).found.pop() else {
            // Any other package's `List` may well have more members than the standard one.
            let is_complete =
                matches!(self.instance_of(self.type_of(&common)), Type::Instance(def, _) if self.is_complete(def));
            return if is_complete { Resolution::default() } else { common };
        };
        let own = self.named_children(Home::Prelude, Some(package.def.symbol), name, wants_type);
        if own.is_empty() { common } else { Resolution::of(own) }
    }

    pub fn in_prelude(&self, name: &str, wants_type: bool) -> Resolution<'g> {
        Resolution::of(self.named_children(Home::Prelude, None, name, wants_type))
    }

    pub fn named_children(&self, home: Home, owner: Option<SymbolId>, name: &str, wants_type: bool) -> Vec<Bound<'g>> {
        let model = self.model(home);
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
        all.into_iter().map(|symbol| Bound { def: Def { home, symbol }, env: Env::default() }).collect()
    }
}
