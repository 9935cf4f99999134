//! Chooses the overload that a call runs, and infers what the call returns.

use nexus_syntax::model::{CALL_RESULT, Expr, ExprId, Flags, List, SymbolKind};

use super::ancestry::Ancestor;
use super::evaluate::Evaluator;
use super::hierarchy::Relation;
use super::languages::Conversion;
use super::lookup::Resolution;
use super::types::{BoundDef, Def, Env, Source, Step, Type};

/// The score of an argument for which we cannot tell whether it fits its parameter.
const UNDECIDED: u32 = 1;

/// The arguments of a call, as they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Call<'g> {
    pub source: Source,
    pub arguments: &'g [ExprId],
    /// Whether the call has the form `Type::method(receiver)`, where the first argument is the receiver.
    pub is_through_type: bool,
    /// Whether more arguments may follow those in `arguments`.
    pub is_partial: bool,
}

impl Call<'_> {
    pub fn with_any_arguments() -> Self {
        Self { source: Source::Prelude, arguments: &[], is_through_type: false, is_partial: true }
    }
}

/// The reason that a call's arguments do not fit a function's parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ArgumentMismatch<'g> {
    TooFew { missing: &'g str },
    TooMany { most: usize },
    UnknownKeyword(&'g str),
}

impl<'g> Evaluator<'g> {
    pub fn call_at(&self, source: Source, callee: ExprId, arguments: List) -> Call<'g> {
        let arguments = &self.model(source)[arguments];
        Call {
            source,
            arguments,
            is_through_type: self.rules.passes_receivers && self.is_named_through_a_type(source, callee),
            is_partial: false,
        }
    }

    fn is_named_through_a_type(&self, source: Source, callee: ExprId) -> bool {
        let model = self.model(source);
        match model[callee] {
            Expr::Member(receiver, _) => matches!(self.evaluate(source, receiver), Type::Named(_)),
            Expr::Apply(generic, _) => self.is_named_through_a_type(source, generic),
            Expr::First(alternatives) => model[alternatives].iter().any(|&id| self.is_named_through_a_type(source, id)),
            _ => false,
        }
    }

    /// Pairs each argument with its parameter. Also returns the first mismatch, if there is one.
    pub fn match_arguments(
        &self,
        function: Def,
        call: &Call<'g>,
    ) -> (Vec<(ExprId, Def)>, Option<ArgumentMismatch<'g>>) {
        let (model, symbol) = (self.model(call.source), self.symbol(function));
        let parameters: Vec<_> = self.parameters(function).collect();
        let has = |parameter: Def, flag| self.symbol(parameter).flags.has(flag);
        let is_method = symbol.kind != SymbolKind::Variant && self.is_member(function);
        let takes_receiver = call.is_through_type && is_method && !symbol.flags.has(Flags::STATIC);
        let mut positional =
            parameters.iter().copied().filter(|&parameter| !has(parameter, Flags::KEYWORD_ONLY)).peekable();
        let most = positional.clone().count();
        let (mut pairs, mut mismatch, mut is_spread) = (Vec::new(), None, call.is_partial);
        for &argument in call.arguments.iter().skip(takes_receiver.into()) {
            let (parameter, fault) = match model[argument] {
                Expr::Spread => {
                    is_spread = true;
                    continue;
                }
                Expr::Keyword(name, _) => {
                    let name = model.name(name);
                    let named = parameters
                        .iter()
                        .find(|&&parameter| self.name_of(parameter) == name && !has(parameter, Flags::VARIADIC));
                    let rest = || {
                        parameters
                            .iter()
                            .find(|&&parameter| has(parameter, Flags::VARIADIC) && has(parameter, Flags::KEYWORD_ONLY))
                    };
                    (named.or_else(rest).copied(), ArgumentMismatch::UnknownKeyword(name))
                }
                _ => (
                    positional.next_if(|&parameter| !has(parameter, Flags::VARIADIC)).or(positional.peek().copied()),
                    ArgumentMismatch::TooMany { most },
                ),
            };
            match parameter {
                Some(parameter) => pairs.push((argument, parameter)),
                None => mismatch = mismatch.or(Some(fault)),
            }
        }
        if let (true, &[only], 2..) = (self.rules.spreads_results, call.arguments, most) {
            let is_known = |callee| matches!(self.evaluate(call.source, callee), Type::Function(_) | Type::Named(_));
            is_spread |= matches!(model[only], Expr::Call(callee, _) if !is_known(callee) || matches!(self.evaluate(call.source, only), Type::Tuple(_)));
        }
        let is_missing = |&&parameter: &&Def| {
            !has(parameter, Flags::OPTIONAL | Flags::VARIADIC) && pairs.iter().all(|(_, given)| *given != parameter)
        };
        let missing =
            parameters.iter().find(is_missing).filter(|_| !is_spread && !call.arguments.contains(&ExprId::SPREAD));
        let mismatch =
            mismatch.or(missing.map(|&parameter| ArgumentMismatch::TooFew { missing: self.name_of(parameter) }));
        (pairs, mismatch.filter(|_| !symbol.flags.has(Flags::OPEN)))
    }

    /// Returns the overload that fits the call best, or several if the argument types do not tell them apart.
    pub fn best_overloads(&self, overloads: &[BoundDef<'g>], call: &Call<'g>) -> Vec<BoundDef<'g>> {
        if overloads.len() < 2 {
            return overloads.to_vec();
        }
        let score = |overload: &BoundDef<'g>| {
            let (pairs, mismatch) = self.match_arguments(overload.def, call);
            let fit = |&(argument, parameter): &(ExprId, Def)| {
                let given = self.evaluate(call.source, argument);
                if given.may_be_anything() {
                    return Some(UNDECIDED);
                }
                // Type arguments do not affect the score and can be large, so they are not substituted.
                let head = |ty: &Type<'g>| match ty {
                    Type::Instance(..) | Type::Function(_) => ty.clone(),
                    _ => self.substitute(ty, &overload.env),
                };
                let wanted = Type::union(self.declared_type(parameter).alternatives().iter().map(head));
                let is_variadic = self.symbol(parameter).flags.has(Flags::VARIADIC);
                // A variadic parameter also accepts one list.
                let as_list = || is_variadic.then(|| self.fit(&given, &self.sequence_of(wanted.clone())))?;
                self.fit(&given, &wanted).or_else(as_list)
            };
            let is_fixed = self.children(overload.def).all(|child| !self.symbol(child).flags.has(Flags::VARIADIC));
            let fits = if mismatch.is_none() { pairs.iter().map(fit).sum::<Option<u32>>() } else { None };
            (mismatch.is_none(), fits.is_some(), is_fixed, fits)
        };
        let scores: Vec<_> = overloads.iter().map(score).collect();
        let best = scores.iter().max();
        let mut chosen = Vec::<BoundDef>::new();
        for (overload, _) in overloads.iter().zip(&scores).filter(|(_, score)| Some(*score) == best) {
            if !chosen.iter().any(|nearer| self.hides(nearer.def, overload)) {
                chosen.push(overload.clone());
            }
        }
        chosen
    }

    /// Whether a method overrides an inherited one, or hides an inherited static one with the same parameters.
    fn hides(&self, nearer: Def, inherited: &BoundDef<'g>) -> bool {
        let is_static = self.rules.has_overloads && self.symbol(inherited.def).flags.has(Flags::STATIC);
        if is_static && self.owner_of(nearer) != self.owner_of(inherited.def) {
            return self.has_the_parameters_of(nearer, inherited);
        }
        self.relation(nearer, inherited.def) == Relation::Implements
    }

    /// Scores how well an argument type fits a parameter type. Higher is better, and `None` means that it cannot fit.
    fn fit(&self, given: &Type<'g>, wanted: &Type<'g>) -> Option<u32> {
        const EXACT: u32 = 100;
        let standard_name = |ty: &Type<'g>| match ty {
            Type::Instance(def, _) if def.source == Source::Prelude => Some(self.name_of(*def)),
            Type::Instance(..) | Type::This(_) => Some("?"),
            Type::External(name, _) => Some(*name).filter(|name| !name.is_empty()),
            _ => None,
        };
        match standard_name(given)
            .zip(standard_name(wanted))
            .map(|(given, wanted)| (self.rules.conversion)(given, wanted))
        {
            Some(Conversion::Impossible) => return None,
            Some(Conversion::Ranked(rank)) => return Some(rank),
            Some(Conversion::Ordinary) | None => {}
        }
        let step = || match (given, wanted) {
            (Type::Union(alternatives), _) if self.rules.has_overloads => {
                alternatives.iter().map(|given| self.fit(given, wanted)).min().flatten()
            }
            (Type::Named(_), Type::Instance(def, _)) if self.symbol(*def).flags.has(Flags::STRUCTURAL) => {
                self.matches_structurally(given, *def).then_some(UNDECIDED)
            }
            (Type::Union(alternatives), _) => alternatives.iter().filter_map(|given| self.fit(given, wanted)).min(),
            (_, Type::Union(alternatives)) => alternatives.iter().filter_map(|wanted| self.fit(given, wanted)).max(),
            (Type::Function(own), Type::Function(_) | Type::Instance(..)) => {
                let arity = |function: &BoundDef| self.parameters(function.def).count();
                let expected = self.signatures_of(wanted).into_iter().next()?;
                Some(if own.iter().any(|own| arity(own) == arity(&expected)) { EXACT } else { UNDECIDED })
            }
            (Type::Instance(def, _), Type::Function(_)) if def.source == Source::Prelude => {
                self.signatures_of(given).first().map(|_| UNDECIDED)
            }
            (Type::Instance(def, _), Type::Tuple(_)) if def.source == Source::Prelude => None,
            (Type::External(one, _), Type::External(other, _)) if one == other && !one.is_empty() => Some(EXACT),
            (Type::Instance(..) | Type::This(_) | Type::Parameter(_), Type::Instance(def, _)) => {
                let ancestry = self.ancestry(given);
                match ancestry.ancestors.iter().find(|ancestor| ancestor.bound.def == *def) {
                    _ if def.source == Source::Prelude && self.name_of(*def) == self.rules.root_type => {
                        Some(UNDECIDED + 1)
                    }
                    Some(ancestor) => Some(EXACT - ancestor.distance.min(EXACT / 2)),
                    None => {
                        let is_by_shape = self.symbol(*def).flags.has(Flags::STRUCTURAL);
                        let may_be_inherited = ancestry.has_external_base && def.source == Source::Prelude;
                        (is_by_shape || may_be_inherited || ancestry.has_unknown_base).then_some(UNDECIDED)
                    }
                }
            }
            (Type::External(..), Type::Instance(def, _))
                if def.source != Source::Prelude && self.rules.has_overloads =>
            {
                None
            }
            (Type::Instance(def, _) | Type::This(def), Type::External(..))
                if def.source != Source::Prelude && self.rules.has_overloads =>
            {
                let ancestry = self.ancestry(given);
                (ancestry.has_external_base || ancestry.has_unknown_base).then_some(UNDECIDED)
            }
            _ => Some(UNDECIDED),
        };
        self.bounded(step).unwrap_or(Some(UNDECIDED))
    }

    /// Returns the functions that may run when a value of this type is called.
    pub fn signatures_of(&self, ty: &Type<'g>) -> Vec<BoundDef<'g>> {
        let step = || match ty {
            Type::Function(overloads) => overloads.to_vec(),
            Type::Union(alternatives) => alternatives.iter().flat_map(|ty| self.signatures_of(ty)).collect(),
            Type::Parameter(def) => self.supertypes(*def).flat_map(|ty| self.signatures_of(&ty)).collect(),
            Type::Projection(base, CALL_RESULT) => self.signatures_of(&self.project(base, CALL_RESULT)),
            Type::Projection(base, name) => {
                self.signatures_of(&self.type_of(&Resolution::of(self.look_up(base, name).found)))
            }
            Type::Named(_) => self.constructors_of(ty),
            Type::Instance(..) | Type::This(_) => match self.rules.call_member {
                Some(name) => self.signatures_of(&self.type_of(&self.look_up(ty, name))),
                None => self.single_abstract_method(ty),
            },
            _ => Vec::new(),
        };
        self.bounded(step).unwrap_or_default()
    }

    fn single_abstract_method(&self, ty: &Type<'g>) -> Vec<BoundDef<'g>> {
        let method = |Ancestor { bound: BoundDef { def, env }, .. }| {
            let mut methods = self
                .children_of_kind(def, SymbolKind::Function)
                .filter(|&def| self.symbol(def).flags.has(Flags::ABSTRACT));
            methods.next().filter(|_| self.symbol(def).kind == SymbolKind::Interface).map(|def| BoundDef { def, env })
        };
        Vec::from_iter(self.ancestry(ty).ancestors.into_iter().find_map(method))
    }

    pub fn constructors_of(&self, named: &Type<'g>) -> Vec<BoundDef<'g>> {
        let Type::Named(class) = named else { return Vec::new() };
        let is_alias = matches!(**class, Type::Instance(def, _) if self.symbol(def).kind == SymbolKind::Alias);
        let mut found = self
            .look_up(
                &if is_alias { self.instance_of(named.clone()) } else { (**class).clone() },
                self.rules.constructor,
            )
            .found;
        found.retain(|found| self.symbol(found.def).kind == SymbolKind::Constructor);
        found
    }

    pub fn result_of(&self, callee: &Type<'g>, call: &Call<'g>) -> Type<'g> {
        match callee {
            Type::Union(alternatives) => {
                return Type::union(alternatives.iter().map(|callee| self.result_of(callee, call)));
            }
            Type::Named(class) if !matches!(**class, Type::External(..)) => return self.construct(callee, class, call),
            Type::UntypedParameter(..) => return callee.after(Step::Call(*call)),
            Type::Named(outside) => return self.result_of(outside, call),
            Type::External(name, _) => {
                // An external function can return one of the repository's types only if it was given one.
                let is_given_repo_type = callee.may_contain_repo_type()
                    || call.arguments.iter().any(|&id| self.may_expose_repo_type(&self.evaluate(call.source, id)));
                // In a dynamic language the callee may be a class, so the result keeps the callee's name.
                let name = if self.rules.checks_arity { "" } else { name };
                return if is_given_repo_type { Type::Unknown } else { Type::External(name, std::rc::Rc::new([])) };
            }
            _ => {}
        }
        let mut chosen = self.best_overloads(&self.signatures_of(callee), call);
        let head = |function: &BoundDef| match self.declared_type(function.def) {
            Type::Instance(def, _) if def.source != Source::Prelude => Some(def),
            _ => None,
        };
        let heads: Vec<_> = chosen.iter().filter(|_| chosen.len() > 1).filter_map(head).collect();
        let count = chosen.len();
        // Take only the first fitting overload of each type. Several types are the alternatives of a union.
        chosen.dedup_by_key(|overload| (self.owner_of(overload.def), self.name_of(overload.def)));
        // The overloads return different types, and the model lacks what selects one, such as a string's text.
        if chosen.len() < count && heads.iter().any(|head| *head != heads[0]) {
            return Type::Unknown;
        }
        let result = |function: &BoundDef<'g>| {
            // Defaults are unsafe if there are arguments: one of unknown type may have set the type parameter.
            let (env, may_default) =
                (self.infer(function, call), function.def.source == Source::Prelude || call.arguments.is_empty());
            let mut env = if may_default { self.with_defaults(function.def, &env) } else { env };
            let result = self.declared_type(function.def);
            if self.has_unset_parameter(&result, &Env::default(), &[]) {
                env = env.with(self.types_passed_by(function.def, call));
            }
            self.substitute(&result, &env)
        };
        if chosen.is_empty() { Type::Unknown } else { Type::union(chosen.iter().map(result)) }
    }

    /// Whether external code that receives this value could get an instance of a repository type from it. An object
    /// literal that holds only plain data does not count as one.
    pub fn may_expose_repo_type(&self, ty: &Type<'g>) -> bool {
        let step = || match ty {
            Type::Instance(def, env) if self.is_a_literal(*def) => self.children(*def).any(|def| {
                self.symbol(def).kind != SymbolKind::Variable
                    || self.may_expose_repo_type(&self.value_of(&BoundDef { def, env: env.clone() }))
            }),
            Type::Tuple(types) | Type::Union(types) => types.iter().any(|ty| self.may_expose_repo_type(ty)),
            _ => ty.may_contain_repo_type(),
        };
        self.bounded(step).unwrap_or(true)
    }

    /// Whether `def` is an anonymous object literal inside a function.
    fn is_a_literal(&self, def: Def) -> bool {
        let (model, symbol) = (self.model(def.source), self.symbol(def));
        let mut owners = model.lineage(def.symbol).map(|owner| model[owner].kind);
        symbol.kind == SymbolKind::Class
            && model.name(symbol.name).is_empty()
            && model[symbol.supertypes].is_empty()
            && owners.any(|kind| kind == SymbolKind::Function)
    }

    fn construct(&self, named: &Type<'g>, class: &Type<'g>, call: &Call<'g>) -> Type<'g> {
        let Type::Instance(def, given) = class else { return class.clone() };
        let mut unset = self.type_parameters(*def);
        unset.retain(|&parameter| given.get(Some(parameter)).is_none());
        let call = Call { is_through_type: false, ..*call };
        let constructor = || self.best_overloads(&self.constructors_of(named), &call).into_iter().next();
        let inferred = (!unset.is_empty())
            .then(constructor)
            .flatten()
            .map(|constructor| self.infer(&constructor, &call))
            .unwrap_or_default();
        let arguments =
            unset.into_iter().filter_map(|parameter| Some((Some(parameter), inferred.get(Some(parameter))?.clone())));
        self.instance_of(Type::Instance(*def, given.with(arguments)).named())
    }
}
