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
            Expr::Apply(generic, _) => self.resolve(home, generic, wants_type),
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
            // A name that no star import gives is one of the language's own.
            let is_starred = facts.imports[binding.import as usize].kind == nexus_syntax::ImportKind::Star;
            return if is_starred && resolution.is_absent() && following.is_some() {
                self.in_prelude(name, wants_type)
            } else {
                resolution
            };
        }
        // What is imported under another name is known to the prelude by the name that its own package gives it.
        let specifier = &facts.imports[binding.import as usize].specifier;
        let imported = binding
            .access
            .names()
            .last()
            .or(specifier.rsplit(['.', ':']).next().filter(|_| importer.language.is_some()));
        let name = imported.filter(|imported| following == Some(0) && *imported != "default").unwrap_or(name);
        match (self.in_prelude(name, wants_type), importer.link(binding.import)) {
            (known, _) if following.is_none() || !known.is_absent() => known,
            (_, Link::Unresolved) => Resolution::unknown(),
            _ => Resolution::valued(Type::Outside(name, Rc::new([]))),
        }
    }

    /// What a path into a module leads to. The code spells the last `spelled` of its names itself.
    fn export(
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
                    let mut resolution = self.declaration(file, index, wants_type);
                    // An import may go on into the declaration, as that of a variant or of a static method does.
                    for name in &names[length..names.len().saturating_sub(spelled).max(length)] {
                        let model = self.model(Home::File(file));
                        let name = model.find_name(NameKey::new(name)).map(|name| model.name(name));
                        resolution = name
                            .map_or_else(Resolution::unknown, |name| self.look_up(&self.type_of(&resolution), name));
                    }
                    return resolution;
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
            _ => Resolution::valued(Type::Outside(name, Rc::new([]))),
        }
    }

    pub fn in_prelude(&self, name: &str, wants_type: bool) -> Resolution<'g> {
        Resolution::of(self.named_children(Home::Prelude, None, name, wants_type))
    }

    fn named_children(&self, home: Home, owner: Option<SymbolId>, name: &str, wants_type: bool) -> Vec<Bound<'g>> {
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
