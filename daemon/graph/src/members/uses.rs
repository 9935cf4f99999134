//! Finds all uses of one member across the repository.

use std::cell::OnceCell;

use nexus_syntax::model::{Expr, Flags, Reference, SymbolId, SymbolKind};
use rustc_hash::FxHashSet;

use super::calls::Call;
use super::evaluate::Evaluator;
use super::hierarchy::Relation;
use super::languages::{LANGUAGES, Rules};
use super::lookup::Resolution;
use super::types::{BoundDef, Def, Source, Type};
use crate::blast::places::has_a_full_name;
use crate::{FileId, Graph, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub file: FileId,
    pub symbol: SymbolId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UseKind {
    /// The reference resolves to this very member.
    Bound,
    /// The reference resolves to a member of an interface or base type that this member implements.
    Dispatched,
    /// The place declares a member that overrides or implements this one.
    Implements,
    /// The reference has the member's name and a receiver of unknown type, which could be the member's type.
    Possible,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemberUse {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    pub kind: UseKind,
}

/// Answers queries about members. It caches its results, so it is valid for one state of the graph.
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

    /// Returns the uses of `member`, sorted by path and position.
    pub fn uses(&self, member: Member) -> Vec<MemberUse> {
        let Some(evaluator) = self.evaluator(member.file) else { return Vec::new() };
        evaluator.begin_query();
        let def = Def { source: Source::File(member.file), symbol: member.symbol };
        let (reachable, is_name_shared, is_added_to_external_types) = Default::default();
        let search = Search { evaluator, member: def, reachable, is_name_shared, is_added_to_external_types };
        let class = evaluator.owner_of(def).filter(|_| evaluator.symbol(def).kind == SymbolKind::Constructor);
        let mut uses = Vec::new();
        for name in [def].into_iter().chain(class).map(|def| evaluator.name_of(def)) {
            for (file, name) in evaluator.files_mentioning(name) {
                let model = evaluator.model(Source::File(file));
                for reference in model.references_to(name) {
                    if let Some(kind) = search.classify(file, reference) {
                        uses.push(MemberUse { file, line: reference.line, column: reference.column, kind });
                    }
                }
                for symbol in model.symbols().filter(|&symbol| model[symbol].name == name && model.is_member(symbol)) {
                    evaluator.reset_step_budget();
                    if !model[symbol].flags.has(Flags::ASSIGNED)
                        && evaluator.relation(Def { source: Source::File(file), symbol }, def) == Relation::Implements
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

    /// Describes what each reference in a line resolves to. This is a debugging aid.
    pub fn explain(&self, file: FileId, line: u32) -> Vec<String> {
        let Some(evaluator) = self.evaluator(file) else { return Vec::new() };
        let (source, model) = (Source::File(file), &self.graph[file].facts().model);
        let explain = |reference: &Reference| {
            let (resolution, _) = evaluator.resolve_reference(source, reference);
            let found = resolution.found.iter().map(|found| {
                format!(
                    "{}{}:{}",
                    if found.def.source == Source::Prelude { "prelude " } else { "" },
                    evaluator.model(found.def.source).full_name(found.def.symbol),
                    evaluator.symbol(found.def).line
                )
            });
            let doubt = if resolution.is_uncertain { " or anything" } else { "" };
            format!(
                "{} -> [{}]{doubt}: {}",
                model.name(reference.name),
                found.collect::<Vec<_>>().join(", "),
                evaluator.describe(&evaluator.evaluate(source, reference.expr), 0)
            )
        };
        let mut references: Vec<_> = model.references().iter().filter(|reference| reference.line == line).collect();
        references.sort_by_key(|reference| reference.column);
        references.into_iter().map(explain).collect()
    }
}

impl<'g> Evaluator<'g> {
    /// Resolves a reference. For a call, it keeps only the overloads that fit best and also returns the arguments.
    pub fn resolve_reference(&self, source: Source, reference: &Reference) -> (Resolution<'g>, Option<Call<'g>>) {
        self.reset_step_budget();
        self.cached(&self.cache.references, (source, reference.expr), || {
            self.resolve_reference_uncached(source, reference)
        })
    }

    fn resolve_reference_uncached(&self, source: Source, reference: &Reference) -> (Resolution<'g>, Option<Call<'g>>) {
        let name = self.model(source).name(reference.name);
        let Expr::Call(callee, arguments) = self.model(source)[reference.expr] else {
            return (self.with_callers(self.resolve_value(source, reference.expr), name), None);
        };
        let (mut resolution, mut call) = (self.resolve_callee(source, callee), self.call_at(source, callee, arguments));
        let kinds: Vec<_> = resolution.found.iter().map(|found| self.symbol(found.def).kind).collect();
        if kinds.contains(&SymbolKind::Class) {
            (resolution.found, call.is_through_type) = (self.constructors_of(&self.evaluate(source, callee)), false);
        }
        resolution = self.with_callers(resolution, name);
        if self.has_competing_overloads(&resolution) {
            resolution.found = self.best_overloads(&resolution.found, &call);
        }
        (resolution, Some(call))
    }

    /// Whether the lookup found several overloads or trait implementations, among which a call's arguments choose.
    fn has_competing_overloads(&self, resolution: &Resolution<'g>) -> bool {
        let is_in_an_impl =
            |found: &BoundDef| self.owner_of(found.def).is_some_and(|owner| self.implements_a_trait(owner));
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
            Type::External(name, arguments) => format!("outside {name}<{}>", all(&mut arguments.iter(), ", ")),
            Type::Named(inner) => format!("type {}", self.describe(inner, depth)),
            Type::Function(overloads) => {
                format!("fn {}", overloads.first().map_or("", |first| self.name_of(first.def)))
            }
            Type::Parameter(def) => self.name_of(*def).into(),
            Type::This(def) => format!("this {}", self.name_of(*def)),
            Type::Projection(base, name) => format!("{}::{name}", self.describe(base, depth)),
            Type::UntypedParameter(parameter, steps) => {
                format!("passed {}{}", self.name_of(*parameter), "._".repeat(steps.len()))
            }
            Type::Tuple(parts) => format!("({})", all(&mut parts.iter(), ", ")),
            Type::Union(alternatives) => all(&mut alternatives.iter(), " | "),
            Type::Module(file) => format!("module {}", self.graph[*file].path),
            Type::Unknown | Type::Absent | Type::Nothing => format!("{ty:?}"),
        }
    }
}

/// The search for the uses of one member.
struct Search<'e, 'g> {
    evaluator: &'e Evaluator<'g>,
    member: Def,
    /// The files that import the member's type or one of its supertypes, directly or indirectly.
    reachable: OnceCell<FxHashSet<FileId>>,
    is_name_shared: OnceCell<bool>,
    is_added_to_external_types: OnceCell<bool>,
}

impl<'g> Search<'_, 'g> {
    fn classify(&self, file: FileId, reference: &Reference) -> Option<UseKind> {
        let (evaluator, member) = (self.evaluator, self.member);
        let symbol = evaluator.symbol(member);
        let is_assigned = matches!(evaluator.model(Source::File(file))[reference.expr], Expr::Assigned(_));
        if is_assigned && (Source::File(file), reference.line) == (member.source, symbol.line) {
            // The assignment that declares a field is not a use of it.
            return None;
        }
        let (resolution, call) = evaluator.resolve_reference(Source::File(file), reference);
        let is_ambiguous = call.is_some() && evaluator.has_competing_overloads(&resolution);
        let certainly = |kind| Some(if is_ambiguous { UseKind::Possible } else { kind });

        if resolution.found.iter().any(|found| self.is_the_member(found.def, file)) {
            return certainly(UseKind::Bound);
        }
        if matches!(evaluator.model(Source::File(file))[reference.expr], Expr::Key(..)) {
            return None;
        }
        let mut matches_structurally = false;
        for found in resolution.found.iter().filter(|found| found.def.source != Source::Prelude) {
            match evaluator.relation(member, found.def) {
                Relation::Implements if self.can_be_dispatched(file, reference, found) => {
                    return certainly(UseKind::Dispatched);
                }
                Relation::MatchesStructurally => matches_structurally = true,
                _ => {}
            }
        }
        let may_be_added = resolution.found.is_empty()
            && resolution.value_type.is_some()
            && evaluator.owner_of(member).is_some_and(|owner| {
                evaluator.implements_a_trait(owner) || evaluator.symbol(owner).kind == SymbolKind::Interface
            })
            && *self
                .is_added_to_external_types
                .get_or_init(|| evaluator.is_added_to_external_types(evaluator.name_of(member)));
        // If the receiver lacks the member, assume that the code works and that we inferred the wrong type.
        let is_doubtful =
            may_be_added || resolution.is_uncertain || resolution.is_absent() && !resolution.searched.is_empty();
        let model = evaluator.model(Source::File(file));
        let has_field_prefix =
            |name| evaluator.rules.field_prefix.is_some_and(|mark| model.name(name).starts_with(mark));
        let is_a_field = matches!(model[reference.expr], Expr::Member(_, name) if has_field_prefix(name));
        let has_the_name = model.name(reference.name) == evaluator.name_of(member)
            && is_a_field == evaluator.is_prefixed_field(member);
        let fits = |call: &Call<'g>| {
            symbol.kind != SymbolKind::Function
                || evaluator.match_arguments(member, call).1.is_none()
                || !evaluator.rules.checks_arity
        };
        let is_possible = matches_structurally || is_doubtful && has_the_name && call.as_ref().is_none_or(fits);
        // In Go, code that calls through an interface need not import the type that implements it.
        let is_implicit = matches_structurally && evaluator.rules.has_implicit_interfaces;
        (is_implicit || is_possible && self.could_reach(file)).then_some(UseKind::Possible)
    }

    /// Whether `def`, which the file `user` refers to, is one of the member's declarations.
    fn is_the_member(&self, def: Def, user: FileId) -> bool {
        let (evaluator, member) = (self.evaluator, self.member);
        let [own, other] = [member, def].map(|def| evaluator.symbol(def));
        match (member.source, def.source) {
            _ if def == member => true,
            // In a language without overloads, a getter and its setter are one member. So are a function and its stubs.
            (own_source, others) if own_source == others => {
                !evaluator.rules.has_overloads
                    && (own.owner, own.name) == (other.owner, other.name)
                    && own.flags.has(Flags::STATIC) == other.flags.has(Flags::STATIC)
            }
            (Source::File(own_source), Source::File(others)) if evaluator.rules.has_build_variants => {
                let name = self.name_in_package(own_source, member.symbol);
                // A file that declares the member for one build target is never built with another target's
                // declaration.
                let declares_one = || {
                    let model = evaluator.model(Source::File(user));
                    let mut same_name =
                        model.symbols().filter(|&id| model.name(model[id].name) == evaluator.name_of(member));
                    user != own_source && same_name.any(|id| self.name_in_package(user, id) == name)
                };
                name.is_some() && name == self.name_in_package(others, def.symbol) && !declares_one()
            }
            _ => false,
        }
    }

    /// Returns the folder, package and full name that identify a member across build targets.
    fn name_in_package(&self, file: FileId, member: SymbolId) -> Option<(&'g str, &'g str, String)> {
        let file = &self.evaluator.graph[file];
        let model = &file.facts().model;
        has_a_full_name(model, member)
            .then(|| (paths::parent(&file.path), file.facts().package(), model.full_name(member)))
    }

    /// Whether a reference to the method `base` can run this member at run time. It cannot if the receiver is `super`,
    /// a class name, or a sibling type that merely inherits `base`.
    fn can_be_dispatched(&self, file: FileId, reference: &Reference, base: &BoundDef) -> bool {
        let (evaluator, model) = (self.evaluator, self.evaluator.model(Source::File(file)));
        let named = if let Expr::Call(callee, _) = model[reference.expr] { callee } else { reference.expr };
        let is_exact = |receiver| {
            let names_a_class = |found: &BoundDef| evaluator.symbol(found.def).kind == SymbolKind::Class;
            let is_a_class =
                || evaluator.resolve(Source::File(file), receiver, false).found.first().is_some_and(names_a_class);
            // Java is excluded, because its method reference `Shape::area` can run on an instance of any subtype.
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

    /// Finds the calls that run the constructor under another name than its class's: through a default import, an
    /// alias, or a subclass that has no constructor.
    fn constructions_by_other_names(&self, class: Def) -> Vec<MemberUse> {
        let mut uses = Vec::new();
        for &file in self.reachable() {
            let model = self.evaluator.model(Source::File(file));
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
            let sources =
                owners.into_iter().flatten().map(|ancestor| ancestor.bound.def.source).chain([self.member.source]);
            let mut pending: Vec<_> =
                sources.filter_map(|source| if let Source::File(file) = source { Some(file) } else { None }).collect();
            let mut reached: FxHashSet<_> = pending.iter().copied().collect();
            while let Some(file) = pending.pop() {
                pending.extend(evaluator.graph.importers(file).filter(|&importer| reached.insert(importer)));
            }
            reached
        })
    }

    /// Whether a value of the member's type could reach the code in `file`.
    fn could_reach(&self, file: FileId) -> bool {
        let (evaluator, reachable) = (self.evaluator, self.reachable());
        if evaluator.name_of(self.member).starts_with('#') {
            return Source::File(file) == self.member.source;
        }
        // In an untyped language a value can be passed to a file that imports nothing. Accept such a file only if no
        // unrelated type has a member of this name.
        reachable.contains(&file)
            || !evaluator.rules.checks_arity
                && !*self.is_name_shared.get_or_init(|| self.is_declared_elsewhere(reachable))
    }

    fn is_declared_elsewhere(&self, reachable: &FxHashSet<FileId>) -> bool {
        let (evaluator, name) = (self.evaluator, self.evaluator.name_of(self.member));
        let declares = |source, name| {
            let model = evaluator.model(source);
            model.symbols().any(|symbol| model[symbol].name == name && model.is_member(symbol))
        };
        evaluator.is_in_prelude(name)
            || evaluator
                .files_mentioning(name)
                .into_iter()
                .any(|(file, name)| !reachable.contains(&file) && declares(Source::File(file), name))
    }
}
