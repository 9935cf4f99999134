//! Calls: which overload is meant, and what it returns.

use nexus_syntax::model::{Expr, ExprId, Flags, List, SymbolKind};

use super::ancestry::Ancestor;
use super::evaluate::Evaluator;
use super::hierarchy::Kinship;
use super::languages::Conversion;
use super::lookup::Resolution;
use super::types::{Bound, Def, Env, Home, Step, Type};

/// How closely an argument fits where nothing speaks for or against it.
const UNDECIDED: u32 = 1;

/// The arguments of a call, as they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Call<'g> {
    pub home: Home,
    pub arguments: &'g [ExprId],
    /// The callee is named through its type, so an instance method takes its receiver as the first argument.
    pub is_through_type: bool,
    /// More arguments may follow.
    pub is_partial: bool,
}

/// Why some arguments do not fit a function's parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Misfit<'g> {
    TooFew { missing: &'g str },
    TooMany { most: usize },
    UnknownKeyword(&'g str),
}

impl<'g> Evaluator<'g> {
    pub fn call_at(&self, home: Home, callee: ExprId, arguments: List) -> Call<'g> {
        let arguments = &self.model(home)[arguments];
        Call {
            home,
            arguments,
            is_through_type: self.rules.passes_receivers && self.is_named_through_a_type(home, callee),
            is_partial: false,
        }
    }

    fn is_named_through_a_type(&self, home: Home, callee: ExprId) -> bool {
        let model = self.model(home);
        match model[callee] {
            Expr::Member(receiver, _) => matches!(self.evaluate(home, receiver), Type::Named(_)),
            Expr::Apply(generic, _) => self.is_named_through_a_type(home, generic),
            Expr::First(alternatives) => model[alternatives].iter().any(|&id| self.is_named_through_a_type(home, id)),
            _ => false,
        }
    }

    /// Each argument with its parameter, and the first way in which they do not fit.
    pub fn pair(&self, function: Def, call: &Call<'g>) -> (Vec<(ExprId, Def)>, Option<Misfit<'g>>) {
        let (model, symbol) = (self.model(call.home), self.symbol(function));
        let parameters: Vec<_> = self.parameters(function).collect();
        let has = |parameter: Def, flag| self.symbol(parameter).flags.has(flag);
        let is_method = symbol.kind != SymbolKind::Variant && self.is_member(function);
        let takes_receiver = call.is_through_type && is_method && !symbol.flags.has(Flags::STATIC);
        let mut positional =
            parameters.iter().copied().filter(|&parameter| !has(parameter, Flags::KEYWORD_ONLY)).peekable();
        let most = positional.clone().count();
        let (mut pairs, mut misfit, mut is_spread) = (Vec::new(), None, call.is_partial);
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
                    (named.or_else(rest).copied(), Misfit::UnknownKeyword(name))
                }
                _ => (
                    positional.next_if(|&parameter| !has(parameter, Flags::VARIADIC)).or(positional.peek().copied()),
                    Misfit::TooMany { most },
                ),
            };
            match parameter {
                Some(parameter) => pairs.push((argument, parameter)),
                None => misfit = misfit.or(Some(fault)),
            }
        }
        if let (true, &[only], 2..) = (self.rules.spreads_results, call.arguments, most) {
            let is_known = |callee| matches!(self.evaluate(call.home, callee), Type::Function(_) | Type::Named(_));
            is_spread |= matches!(model[only], Expr::Call(callee, _) if !is_known(callee) || matches!(self.evaluate(call.home, only), Type::Tuple(_)));
        }
        let is_missing = |&&parameter: &&Def| {
            !has(parameter, Flags::OPTIONAL | Flags::VARIADIC) && pairs.iter().all(|(_, given)| *given != parameter)
        };
        let missing =
            parameters.iter().find(is_missing).filter(|_| !is_spread && !call.arguments.contains(&ExprId::SPREAD));
        let misfit = misfit.or(missing.map(|&parameter| Misfit::TooFew { missing: self.name_of(parameter) }));
        (pairs, misfit.filter(|_| !symbol.flags.has(Flags::OPEN)))
    }

    /// The overloads that fit best. Several if the types of the arguments do not tell them apart.
    pub fn best_overloads(&self, overloads: &[Bound<'g>], call: &Call<'g>) -> Vec<Bound<'g>> {
        if overloads.len() < 2 {
            return overloads.to_vec();
        }
        let score = |overload: &Bound<'g>| {
            let (pairs, misfit) = self.pair(overload.def, call);
            let fit = |&(argument, parameter): &(ExprId, Def)| {
                let given = self.evaluate(call.home, argument);
                if given.may_be_anything() {
                    return Some(UNDECIDED);
                }
                // Type arguments play no part in a fit, and can be large.
                let head = |ty: &Type<'g>| match ty {
                    Type::Instance(..) | Type::Function(_) => ty.clone(),
                    _ => self.substitute(ty, &overload.env),
                };
                let wanted = Type::union(self.declared_type(parameter).alternatives().iter().map(head));
                let is_variadic = self.symbol(parameter).flags.has(Flags::VARIADIC);
                // The rest of the arguments may also be given as one list.
                let as_list = || is_variadic.then(|| self.fit(&given, &self.sequence_of(wanted.clone())))?;
                self.fit(&given, &wanted).or_else(as_list)
            };
            let is_fixed = self.children(overload.def).all(|child| !self.symbol(child).flags.has(Flags::VARIADIC));
            let fits = if misfit.is_none() { pairs.iter().map(fit).sum::<Option<u32>>() } else { None };
            (misfit.is_none(), fits.is_some(), is_fixed, fits)
        };
        let scores: Vec<_> = overloads.iter().map(score).collect();
        let best = scores.iter().max();
        let mut chosen = Vec::<Bound>::new();
        for (overload, _) in overloads.iter().zip(&scores).filter(|(_, score)| Some(*score) == best) {
            // The nearer of two comes first, and hides the one that it overrides.
            if chosen.iter().all(|nearer| self.kinship(nearer.def, overload.def) != Kinship::Implements) {
                chosen.push(overload.clone());
            }
        }
        chosen
    }

    /// How closely an argument fits a parameter, or `None` if it certainly does not.
    fn fit(&self, given: &Type<'g>, wanted: &Type<'g>) -> Option<u32> {
        const EXACT: u32 = 100;
        let standard_name = |ty: &Type<'g>| match ty {
            Type::Instance(def, _) if def.home == Home::Prelude => Some(self.name_of(*def)),
            Type::Instance(..) | Type::This(_) => Some("?"),
            Type::Outside(name, _) => Some(*name).filter(|name| !name.is_empty()),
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
                self.has_the_shape(given, *def).then_some(UNDECIDED)
            }
            (Type::Union(alternatives), _) => alternatives.iter().filter_map(|given| self.fit(given, wanted)).min(),
            (_, Type::Union(alternatives)) => alternatives.iter().filter_map(|wanted| self.fit(given, wanted)).max(),
            (Type::Function(own), Type::Function(_) | Type::Instance(..)) => {
                let arity = |function: &Bound| self.parameters(function.def).count();
                let expected = self.signatures_of(wanted).into_iter().next()?;
                Some(if own.iter().any(|own| arity(own) == arity(&expected)) { EXACT } else { UNDECIDED })
            }
            (Type::Instance(def, _), Type::Function(_)) if def.home == Home::Prelude => {
                self.signatures_of(given).first().map(|_| UNDECIDED)
            }
            (Type::Instance(def, _), Type::Tuple(_)) if def.home == Home::Prelude => None,
            (Type::Outside(one, _), Type::Outside(other, _)) if one == other && !one.is_empty() => Some(EXACT),
            (Type::Instance(..) | Type::This(_) | Type::Parameter(_), Type::Instance(def, _)) => {
                let ancestry = self.ancestry(given);
                match ancestry.ancestors.iter().find(|ancestor| ancestor.bound.def == *def) {
                    _ if def.home == Home::Prelude && self.name_of(*def) == self.rules.top_type => Some(UNDECIDED + 1),
                    Some(ancestor) => Some(EXACT - ancestor.distance.min(EXACT / 2)),
                    None => {
                        let is_by_shape = self.symbol(*def).flags.has(Flags::STRUCTURAL);
                        let may_be_inherited = ancestry.has_outside_base && def.home == Home::Prelude;
                        (is_by_shape || may_be_inherited || ancestry.has_unknown_base).then_some(UNDECIDED)
                    }
                }
            }
            (Type::Outside(..), Type::Instance(def, _)) if def.home != Home::Prelude && self.rules.has_overloads => {
                None
            }
            (Type::Instance(def, _) | Type::This(def), Type::Outside(..))
                if def.home != Home::Prelude && self.rules.has_overloads =>
            {
                let ancestry = self.ancestry(given);
                (ancestry.has_outside_base || ancestry.has_unknown_base).then_some(UNDECIDED)
            }
            _ => Some(UNDECIDED),
        };
        self.bounded(step).unwrap_or(Some(UNDECIDED))
    }

    /// The functions that calling a value of this type runs.
    pub fn signatures_of(&self, ty: &Type<'g>) -> Vec<Bound<'g>> {
        let step = || match ty {
            Type::Function(overloads) => overloads.to_vec(),
            Type::Union(alternatives) => alternatives.iter().flat_map(|ty| self.signatures_of(ty)).collect(),
            Type::Parameter(def) => self.supertypes(*def).flat_map(|ty| self.signatures_of(&ty)).collect(),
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

    fn single_abstract_method(&self, ty: &Type<'g>) -> Vec<Bound<'g>> {
        let method = |Ancestor { bound: Bound { def, env }, .. }| {
            let mut methods = self
                .children_of_kind(def, SymbolKind::Function)
                .filter(|&def| self.symbol(def).flags.has(Flags::ABSTRACT));
            methods.next().filter(|_| self.symbol(def).kind == SymbolKind::Interface).map(|def| Bound { def, env })
        };
        Vec::from_iter(self.ancestry(ty).ancestors.into_iter().find_map(method))
    }

    pub fn constructors_of(&self, named: &Type<'g>) -> Vec<Bound<'g>> {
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
            Type::Named(class) if !matches!(**class, Type::Outside(..)) => return self.construct(callee, class, call),
            Type::Passed(..) => return callee.after(Step::Call(*call)),
            Type::Named(outside) => return self.result_of(outside, call),
            Type::Outside(name, _) => {
                // An outside function can return one of ours only if it was given one.
                let is_given_ours = callee.may_hold_ours()
                    || call.arguments.iter().any(|&id| self.may_give_ours(&self.evaluate(call.home, id)));
                // Only where a class is called as a function may the result bear the name of the callee.
                let name = if self.rules.checks_arity { "" } else { name };
                return if is_given_ours { Type::Unknown } else { Type::Outside(name, std::rc::Rc::new([])) };
            }
            _ => {}
        }
        let mut chosen = self.best_overloads(&self.signatures_of(callee), call);
        let head = |function: &Bound| match self.declared_type(function.def) {
            Type::Instance(def, _) if def.home != Home::Prelude => Some(def),
            _ => None,
        };
        let heads: Vec<_> = chosen.iter().filter(|_| chosen.len() > 1).filter_map(head).collect();
        let count = chosen.len();
        // Overloads of one owner are tried in order. Those of several owners are the alternatives of a union.
        chosen.dedup_by_key(|overload| (self.owner_of(overload.def), self.name_of(overload.def)));
        // What tells these overloads apart, such as the text of a string, is not in the model.
        if chosen.len() < count && heads.iter().any(|head| *head != heads[0]) {
            return Type::Unknown;
        }
        let result = |function: &Bound<'g>| {
            // An argument of unknown type may be what kept a type parameter from being inferred.
            let (env, may_default) =
                (self.infer(function, call), function.def.home == Home::Prelude || call.arguments.is_empty());
            let mut env = if may_default { self.with_defaults(function.def, &env) } else { env };
            let result = self.declared_type(function.def);
            if self.has_unset_parameter(&result, &Env::default(), &[]) {
                env = env.with(self.passed_by(function.def, call));
            }
            self.substitute(&result, &env)
        };
        if chosen.is_empty() { Type::Unknown } else { Type::union(chosen.iter().map(result)) }
    }

    /// Whether outside code that is handed such a value may get one of ours from it. A literal of plain data is nobody's.
    pub fn may_give_ours(&self, ty: &Type<'g>) -> bool {
        let step = || match ty {
            Type::Instance(def, env) if self.is_a_literal(*def) => self.children(*def).any(|def| {
                self.symbol(def).kind != SymbolKind::Variable
                    || self.may_give_ours(&self.value_of(&Bound { def, env: env.clone() }))
            }),
            Type::Tuple(types) | Type::Union(types) => types.iter().any(|ty| self.may_give_ours(ty)),
            _ => ty.may_hold_ours(),
        };
        self.bounded(step).unwrap_or(true)
    }

    /// An object literal that is written where it is used, so that no name leads to its members.
    fn is_a_literal(&self, def: Def) -> bool {
        let (model, symbol) = (self.model(def.home), self.symbol(def));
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
