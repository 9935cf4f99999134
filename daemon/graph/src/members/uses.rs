//! The uses of one member, in all files.

use std::cell::OnceCell;

use nexus_syntax::model::{Expr, Flags, Reference, SymbolId, SymbolKind};
use rustc_hash::FxHashSet;

use super::calls::Call;
use super::evaluate::Evaluator;
use super::hierarchy::Kinship;
use super::languages::{LANGUAGES, Rules};
use super::lookup::Resolution;
use super::types::{Bound, Def, Home, Type};
use crate::blast::places::has_a_full_name;
use crate::{FileId, Graph, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub file: FileId,
    pub symbol: SymbolId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UseKind {
    /// The name means this very member.
    Bound,
    /// It means a member of an interface or base type, which this one implements.
    Dispatched,
    /// It is the declaration of a member that overrides or implements this one.
    Implements,
    /// It has the name, its receiver is not known, and a value of the member's type could have come there.
    Possible,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemberUse {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    pub kind: UseKind,
}

/// Answers questions about members. It lives for one state of the graph, and remembers what it has worked out.
pub struct Members<'g> {
    graph: &'g Graph,
    evaluators: [OnceCell<Evaluator<'g>>; LANGUAGES.len()],
}

impl<'g> Members<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self { graph, evaluators: Default::default() }
    }

    pub(super) fn evaluator(&self, file: FileId) -> Option<&Evaluator<'g>> {
        let at = LANGUAGES.iter().position(|rules: &&Rules| rules.covers(&self.graph[file]))?;
        Some(self.evaluators[at].get_or_init(|| Evaluator::new(self.graph, LANGUAGES[at])))
    }

    /// By path and position.
    pub fn uses(&self, member: Member) -> Vec<MemberUse> {
        let Some(evaluator) = self.evaluator(member.file) else { return Vec::new() };
        evaluator.start_a_question();
        let def = Def { home: Home::File(member.file), symbol: member.symbol };
        let (reachable, has_namesakes, is_added_to_outside_types) = Default::default();
        let search = Search { evaluator, member: def, reachable, has_namesakes, is_added_to_outside_types };
        let class = evaluator.owner_of(def).filter(|_| evaluator.symbol(def).kind == SymbolKind::Constructor);
        let mut uses = Vec::new();
        for name in [def].into_iter().chain(class).map(|def| evaluator.name_of(def)) {
            for (file, name) in evaluator.files_spelling(name) {
                let model = evaluator.model(Home::File(file));
                for reference in model.references_to(name) {
                    let kind = search.classify(file, reference);
                    uses.extend(kind.map(|kind| MemberUse {
                        file,
                        line: reference.line,
                        column: reference.column,
                        kind,
                    }));
                }
                for symbol in model.symbols().filter(|&symbol| model[symbol].name == name && model.is_member(symbol)) {
                    evaluator.start_afresh();
                    if !model[symbol].flags.has(Flags::ASSIGNED)
                        && evaluator.kinship(Def { home: Home::File(file), symbol }, def) == Kinship::Implements
                    {
                        uses.push(MemberUse { file, line: model[symbol].line, column: 1, kind: UseKind::Implements });
                    }
                }
            }
        }
        if let Some(class) = class.filter(|_| evaluator.rules.language.is_none()) {
            uses.extend(search.constructions_by_other_names(class));
        }
        uses.sort_by_key(|used| (&self.graph[used.file].path, used.line, used.column, used.kind));
        uses.dedup_by_key(|used| (used.file, used.line, used.column));
        uses
    }

    /// What each reference in a line means, for finding out why one is not resolved.
    pub fn explain(&self, file: FileId, line: u32) -> Vec<String> {
        let Some(evaluator) = self.evaluator(file) else { return Vec::new() };
        let (home, model) = (Home::File(file), &self.graph[file].facts().model);
        let explain = |reference: &Reference| {
            let (resolution, _) = evaluator.meaning_of(home, reference);
            let found = resolution.found.iter().map(|found| {
                format!(
                    "{}{}:{}",
                    if found.def.home == Home::Prelude { "prelude " } else { "" },
                    evaluator.model(found.def.home).full_name(found.def.symbol),
                    evaluator.symbol(found.def).line
                )
            });
            let doubt = if resolution.is_open { " or anything" } else { "" };
            format!(
                "{} -> [{}]{doubt}: {}",
                model.name(reference.name),
                found.collect::<Vec<_>>().join(", "),
                evaluator.describe(&evaluator.evaluate(home, reference.expr), 0)
            )
        };
        let mut references: Vec<_> = model.references().iter().filter(|reference| reference.line == line).collect();
        references.sort_by_key(|reference| reference.column);
        references.into_iter().map(explain).collect()
    }
}

impl<'g> Evaluator<'g> {
    /// What a reference names, narrowed to the overloads that its call fits, and that call.
    pub fn meaning_of(&self, home: Home, reference: &Reference) -> (Resolution<'g>, Option<Call<'g>>) {
        self.start_afresh();
        self.remember(&self.memory.meanings, (home, reference.expr), || self.work_out_meaning(home, reference))
    }

    fn work_out_meaning(&self, home: Home, reference: &Reference) -> (Resolution<'g>, Option<Call<'g>>) {
        let name = self.model(home).name(reference.name);
        let Expr::Call(callee, arguments) = self.model(home)[reference.expr] else {
            return (self.with_callers(self.resolve_value(home, reference.expr), name), None);
        };
        let (mut resolution, mut call) = (self.resolve_callee(home, callee), self.call_at(home, callee, arguments));
        let kinds: Vec<_> = resolution.found.iter().map(|found| self.symbol(found.def).kind).collect();
        if kinds.contains(&SymbolKind::Class) {
            (resolution.found, call.is_through_type) = (self.constructors_of(&self.evaluate(home, callee)), false);
        }
        resolution = self.with_callers(resolution, name);
        if self.has_rivals(&resolution) {
            resolution.found = self.best_overloads(&resolution.found, &call);
        }
        (resolution, Some(call))
    }

    /// Whether the arguments of a call choose among what was found: overloads, or the implementations of traits.
    fn has_rivals(&self, resolution: &Resolution<'g>) -> bool {
        let is_in_an_impl =
            |found: &Bound| self.owner_of(found.def).is_some_and(|owner| self.implements_a_trait(owner));
        resolution.found.len() > 1 && (self.rules.has_overloads || resolution.found.iter().all(is_in_an_impl))
    }

    fn describe(&self, ty: &Type<'g>, depth: u32) -> String {
        if depth > 3 {
            return "..".into();
        }
        let all = |types: &mut dyn Iterator<Item = &Type<'g>>, separator| {
            types.map(|ty| self.describe(ty, depth + 1)).collect::<Vec<_>>().join(separator)
        };
        match ty {
            Type::Instance(def, env) => {
                let mut arguments = env.arguments().iter().filter(|(key, _)| key.is_some()).map(|(_, ty)| ty);
                format!("{}<{}>", self.name_of(*def), all(&mut arguments, ", "))
            }
            Type::Outside(name, arguments) => format!("outside {name}<{}>", all(&mut arguments.iter(), ", ")),
            Type::Named(inner) => format!("type {}", self.describe(inner, depth)),
            Type::Function(overloads) => {
                format!("fn {}", overloads.first().map_or("", |first| self.name_of(first.def)))
            }
            Type::Parameter(def) => self.name_of(*def).into(),
            Type::This(def) => format!("this {}", self.name_of(*def)),
            Type::Projection(base, name) => format!("{}::{name}", self.describe(base, depth)),
            Type::Passed(parameter, steps) => {
                format!("passed {}{}", self.name_of(*parameter), "._".repeat(steps.len()))
            }
            Type::Tuple(parts) => format!("({})", all(&mut parts.iter(), ", ")),
            Type::Union(alternatives) => all(&mut alternatives.iter(), " | "),
            Type::Module(file) => format!("module {}", self.graph[*file].path),
            Type::Unknown | Type::Absent | Type::Nothing => format!("{ty:?}"),
        }
    }
}

struct Search<'e, 'g> {
    evaluator: &'e Evaluator<'g>,
    member: Def,
    /// The files that import the member's type or one of its supertypes, at any depth.
    reachable: OnceCell<FxHashSet<FileId>>,
    has_namesakes: OnceCell<bool>,
    is_added_to_outside_types: OnceCell<bool>,
}

impl<'g> Search<'_, 'g> {
    fn classify(&self, file: FileId, reference: &Reference) -> Option<UseKind> {
        let (evaluator, member) = (self.evaluator, self.member);
        let symbol = evaluator.symbol(member);
        let is_assigned = matches!(evaluator.model(Home::File(file))[reference.expr], Expr::Assigned(_));
        if is_assigned && (Home::File(file), reference.line) == (member.home, symbol.line) {
            // This is the assignment that declares it.
            return None;
        }
        let (resolution, call) = evaluator.meaning_of(Home::File(file), reference);
        let is_ambiguous = call.is_some() && evaluator.has_rivals(&resolution);
        let certainly = |kind| Some(if is_ambiguous { UseKind::Possible } else { kind });

        if resolution.found.iter().any(|found| self.is_the_member(found.def, file)) {
            return certainly(UseKind::Bound);
        }
        if matches!(evaluator.model(Home::File(file))[reference.expr], Expr::Key(..)) {
            return None;
        }
        let mut has_the_shape = false;
        for found in resolution.found.iter().filter(|found| found.def.home != Home::Prelude) {
            match evaluator.kinship(member, found.def) {
                Kinship::Implements if self.can_be_dispatched(file, reference, found) => {
                    return certainly(UseKind::Dispatched);
                }
                Kinship::HasTheShape => has_the_shape = true,
                _ => {}
            }
        }
        let may_be_added = resolution.found.is_empty()
            && resolution.deferred.is_some()
            && evaluator.owner_of(member).is_some_and(|owner| {
                evaluator.implements_a_trait(owner) || evaluator.symbol(owner).kind == SymbolKind::Interface
            })
            && *self
                .is_added_to_outside_types
                .get_or_init(|| evaluator.is_added_to_outside_types(evaluator.name_of(member)));
        // Code that works does not use a member that is not there, so the receiver is not what it seems to be.
        let is_doubtful =
            may_be_added || resolution.is_open || resolution.is_absent() && !resolution.searched.is_empty();
        let model = evaluator.model(Home::File(file));
        let is_marked = |name| evaluator.rules.field_mark.is_some_and(|mark| model.name(name).starts_with(mark));
        let is_a_field = matches!(model[reference.expr], Expr::Member(_, name) if is_marked(name));
        let has_the_name =
            model.name(reference.name) == evaluator.name_of(member) && is_a_field == evaluator.is_marked_field(member);
        let fits = |call: &Call<'g>| {
            symbol.kind != SymbolKind::Function
                || evaluator.pair(member, call).1.is_none()
                || !evaluator.rules.checks_arity
        };
        let is_possible = has_the_shape || is_doubtful && has_the_name && call.as_ref().is_none_or(fits);
        // Where a shape is enough, the code that calls through an interface need not import what implements it.
        let is_implicit = has_the_shape && evaluator.rules.implements_by_shape;
        (is_implicit || is_possible && self.could_come_to(file)).then_some(UseKind::Possible)
    }

    /// Whether a symbol that `user` names is one of the declarations of the member.
    fn is_the_member(&self, def: Def, user: FileId) -> bool {
        let (evaluator, member) = (self.evaluator, self.member);
        let [own, other] = [member, def].map(|def| evaluator.symbol(def));
        match (member.home, def.home) {
            _ if def == member => true,
            // Without overloading, a getter with its setter and a function with its stubs are one member.
            (home, others) if home == others => {
                !evaluator.rules.has_overloads
                    && (own.owner, own.name) == (other.owner, other.name)
                    && own.flags.has(Flags::STATIC) == other.flags.has(Flags::STATIC)
            }
            (Home::File(home), Home::File(others)) if evaluator.rules.has_build_variants => {
                let name = self.name_in_package(home, member.symbol);
                // A file that declares one variant is never built with another.
                let declares_one = || {
                    let model = evaluator.model(Home::File(user));
                    let mut namesakes =
                        model.symbols().filter(|&id| model.name(model[id].name) == evaluator.name_of(member));
                    user != home && namesakes.any(|id| self.name_in_package(user, id) == name)
                };
                name.is_some() && name == self.name_in_package(others, def.symbol) && !declares_one()
            }
            _ => false,
        }
    }

    /// The folder and the package of a member, and its full name there.
    fn name_in_package(&self, file: FileId, member: SymbolId) -> Option<(&'g str, &'g str, String)> {
        let file = &self.evaluator.graph[file];
        let model = &file.facts().model;
        has_a_full_name(model, member)
            .then(|| (paths::parent(&file.path), file.facts().package(), model.full_name(member)))
    }

    /// A receiver that merely inherits a concrete method, beside this member's type, never runs this member.
    fn can_be_dispatched(&self, file: FileId, reference: &Reference, base: &Bound) -> bool {
        let (evaluator, model) = (self.evaluator, self.evaluator.model(Home::File(file)));
        let named = if let Expr::Call(callee, _) = model[reference.expr] { callee } else { reference.expr };
        let is_exact = |receiver| {
            let names_a_class = |found: &Bound| evaluator.symbol(found.def).kind == SymbolKind::Class;
            let is_a_class =
                || evaluator.resolve(Home::File(file), receiver, false).found.first().is_some_and(names_a_class);
            // In Java, `Shape::area` is called on whatever instance it is given.
            matches!(model[receiver], Expr::Super(_)) || !evaluator.rules.has_overloads && is_a_class()
        };
        let readings = if let Expr::First(readings) = model[named] { &model[readings] } else { &[named][..] };
        if readings.iter().any(|&reading| matches!(model[reading], Expr::Member(receiver, _) if is_exact(receiver))) {
            return false;
        }
        let (Some(Type::Instance(receiver, _) | Type::This(receiver)), Some(owner)) =
            (base.env.get(None), evaluator.owner_of(self.member))
        else {
            return true;
        };
        let is_an_interface = evaluator.symbol(*receiver).kind == SymbolKind::Interface;
        is_an_interface
            || evaluator.symbol(base.def).flags.has(Flags::ABSTRACT)
            || evaluator.as_supertype(&evaluator.this(owner), *receiver).is_some()
    }

    /// A default import, an alias and a subclass without a constructor all run it under a name of their own.
    fn constructions_by_other_names(&self, class: Def) -> Vec<MemberUse> {
        let mut uses = Vec::new();
        for &file in self.reachable() {
            let model = self.evaluator.model(Home::File(file));
            for reference in model.references() {
                if let Expr::Call(callee, _) = model[reference.expr]
                    && matches!(model[callee], Expr::Item { .. } | Expr::Symbol(_))
                    && model.name(reference.name) != self.evaluator.name_of(class)
                    && let Some(kind @ UseKind::Bound) = self.classify(file, reference)
                {
                    uses.push(MemberUse { file, line: reference.line, column: reference.column, kind });
                }
            }
        }
        uses
    }

    fn reachable(&self) -> &FxHashSet<FileId> {
        let evaluator = self.evaluator;
        self.reachable.get_or_init(|| {
            let owners =
                evaluator.owner_of(self.member).map(|owner| evaluator.ancestry(&evaluator.this(owner)).ancestors);
            let homes = owners.into_iter().flatten().map(|ancestor| ancestor.bound.def.home).chain([self.member.home]);
            let mut pending: Vec<_> =
                homes.filter_map(|home| if let Home::File(file) = home { Some(file) } else { None }).collect();
            let mut reached: FxHashSet<_> = pending.iter().copied().collect();
            while let Some(file) = pending.pop() {
                pending.extend(evaluator.graph.importers(file).filter(|&importer| reached.insert(importer)));
            }
            reached
        })
    }

    fn could_come_to(&self, file: FileId) -> bool {
        let (evaluator, reachable) = (self.evaluator, self.reachable());
        if evaluator.name_of(self.member).starts_with('#') {
            return Home::File(file) == self.member.home;
        }
        // Without types, a caller can hand the value to code that imports nothing. A name that only this type has gives that away.
        reachable.contains(&file)
            || !evaluator.rules.checks_arity && !*self.has_namesakes.get_or_init(|| self.find_namesake(reachable))
    }

    fn find_namesake(&self, reachable: &FxHashSet<FileId>) -> bool {
        let (evaluator, name) = (self.evaluator, self.evaluator.name_of(self.member));
        let declares = |home, name| {
            let model = evaluator.model(home);
            model.symbols().any(|symbol| model[symbol].name == name && model.is_member(symbol))
        };
        evaluator.is_standard(name)
            || evaluator
                .files_spelling(name)
                .into_iter()
                .any(|(file, name)| !reachable.contains(&file) && declares(Home::File(file), name))
    }
}
