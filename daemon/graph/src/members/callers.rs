//! What a parameter that states no type holds, going by the calls of its function.
//!
//! Evaluation never looks at callers. It gives such a parameter the type [`Type::Passed`], and notes the steps that lead on
//! from it. A call puts its own arguments in that place, so the result of a helper is not mixed up with that of its other
//! calls. Only a receiver that is still [`Type::Passed`] after that is worked out from all callers.
//!
//! Callers are evidence and no declaration. Code that is not seen may pass something else, so the receiver stays open.

use std::rc::Rc;

use nexus_syntax::model::{Expr, ExprId, Flags, Reference, SymbolKind};

use super::calls::Call;
use super::evaluate::Evaluator;
use super::lookup::Resolution;
use super::types::{Argument, Bound, Def, Home, Step, Type};

/// Through how many functions a value is followed back. Counting down also ends the search where functions call each other.
const MAX_HOPS: u32 = 4;
/// The same for the receiver of a call that may be a caller. Those are many, and few of them matter.
const MAX_HOPS_TO_A_CALLEE: u32 = 1;
/// Further calls of one function seldom show another type.
const MAX_CALLS: usize = 64;

/// Calls, each with a function that it runs, or with none if its receiver is not known.
pub(super) type Calls<'g> = Rc<[(Option<Def>, Call<'g>)]>;

impl<'g> Evaluator<'g> {
    /// Adds what a name means on the values that callers pass.
    pub fn with_callers(&self, mut resolution: Resolution<'g>, name: &'g str) -> Resolution<'g> {
        let deferred = resolution.deferred.clone();
        for ty in deferred.iter().flat_map(Type::alternatives) {
            if let Type::Passed(parameter, steps) = ty
                && let Some(steps) = steps.strip_suffix(&[Step::Member(name)])
            {
                let receiver = self.trace(&Type::Passed(*parameter, steps.into()), MAX_HOPS);
                self.start_afresh();
                resolution.absorb(self.look_up(&receiver, name));
            }
        }
        resolution
    }

    /// What a call gives for the parameters of a function that state no type.
    pub fn passed_by(&self, function: Def, call: &Call<'g>) -> Vec<Argument<'g>> {
        let given = |parameter| Some((Some(parameter), self.argument_for(function, parameter, call)?));
        let is_untyped = |&parameter: &Def| self.symbol(parameter).flags.has(Flags::UNTYPED);
        self.children(function).filter(is_untyped).filter_map(given).collect()
    }

    /// `None` if the call does not show which argument that is.
    fn argument_for(&self, function: Def, parameter: Def, call: &Call<'g>) -> Option<Type<'g>> {
        let spread = call.arguments.iter().position(|&argument| argument == ExprId::SPREAD);
        let is_partial = call.is_partial || spread.is_some();
        let arguments = &call.arguments[..spread.unwrap_or(call.arguments.len())];
        let (pairs, misfit) = self.pair(function, &Call { arguments, is_partial, ..*call });
        // A decorator may have supplied the argument that is missing, and moved the others along.
        let is_complete = !is_partial && misfit.is_none() && !self.symbol(function).flags.has(Flags::OPEN);
        match pairs.iter().find(|(_, paired)| *paired == parameter) {
            Some(&(argument, _)) => Some(self.evaluate(call.home, argument).or_unknown()),
            None => is_complete.then_some(Type::Nothing),
        }
    }

    pub fn take_step(&self, value: &Type<'g>, step: &Step<'g>) -> Type<'g> {
        let next = match step {
            Step::Member(name) => self.type_of(&self.look_up(value, name)),
            Step::Unwrap(name) => self.unwrapped(value, name),
            Step::Call(call) => self.result_of(value, call),
        };
        next.or_unknown()
    }

    /// Replaces each alternative that depends on callers.
    fn trace(&self, ty: &Type<'g>, hops: u32) -> Type<'g> {
        let traced = |ty: &Type<'g>| match (ty, hops.checked_sub(1)) {
            (Type::Passed(parameter, steps), Some(hops)) => {
                steps.iter().fold(self.passed_to(*parameter, hops), |value, step| {
                    self.start_afresh();
                    self.trace(&self.take_step(&value, step), hops)
                })
            }
            (Type::Passed(..), None) => Type::Unknown,
            _ => ty.clone(),
        };
        Type::union(ty.alternatives().iter().map(traced))
    }

    /// All that callers give for a parameter, and what the method that its own overrides takes there.
    fn passed_to(&self, parameter: Def, hops: u32) -> Type<'g> {
        let Some(function) = self.owner_of(parameter) else { return Type::Unknown };
        self.remember(&self.memory.passed, (parameter, hops), || {
            let calls = self.calls_of(function, hops);
            let given = calls.iter().filter_map(|call| self.argument_for(function, parameter, call));
            let all = Type::union(
                given.chain(self.overridden_parameters(function, parameter)).map(|ty| self.trace(&ty, hops)),
            );
            Type::union([all, Type::Unknown])
        })
    }

    fn overridden_parameters(&self, function: Def, parameter: Def) -> Vec<Type<'g>> {
        let Some(owner) = self.owner_of(function).filter(|_| self.is_a_method(function)) else { return Vec::new() };
        let position = self.parameters(function).position(|own| own == parameter);
        let counterpart = |Bound { def, env }| {
            let def = self.parameters(def).nth(position?)?;
            let is_untyped = self.symbol(def).flags.has(Flags::UNTYPED);
            Some(if is_untyped { Type::Passed(def, Rc::new([])) } else { self.value_of(&Bound { def, env }) })
        };
        self.start_afresh();
        self.look_up_above(owner, self.name_of(function)).found.into_iter().filter_map(counterpart).collect()
    }

    /// A framework calls a method on whatever it has loaded. So one that no call is bound to takes those that may be its own.
    fn calls_of(&self, function: Def, hops: u32) -> Vec<Call<'g>> {
        let hops = hops.min(MAX_HOPS_TO_A_CALLEE);
        let mut lists = vec![self.calls_named(self.name_of(function), hops)];
        if let (SymbolKind::Constructor, Some(class)) = (self.symbol(function).kind, self.owner_of(function)) {
            lists.extend([self.calls_named(self.name_of(class), hops), self.calls_of_own_class(class.home)]);
        }
        let calls_of = |callee: Option<Def>| {
            let all = lists.iter().flat_map(|calls| calls.iter());
            all.filter(move |(runs, _)| *runs == callee).map(|(_, call)| *call)
        };
        let mut calls: Vec<_> = calls_of(Some(function)).take(MAX_CALLS).collect();
        if calls.is_empty() && self.is_a_method(function) && !self.is_standard(self.name_of(function)) {
            calls.extend(calls_of(None).filter(|call| self.pair(function, call).1.is_none()).take(MAX_CALLS));
        }
        calls
    }

    fn calls_named(&self, name: &'g str, hops: u32) -> Calls<'g> {
        self.remember(&self.memory.calls, (name, hops), || {
            let mut calls = Vec::new();
            for (file, name) in self.files_spelling(name) {
                for reference in self.model(Home::File(file)).references_to(name) {
                    self.add_call(Home::File(file), reference, hops, &mut calls);
                }
            }
            calls.into()
        })
    }

    /// A class method constructs its class under the name of its first parameter, as in `cls(owner)`.
    fn calls_of_own_class(&self, home: Home) -> Calls<'g> {
        let (model, mut calls) = (self.model(home), Vec::new());
        for reference in model.references() {
            if matches!(model[reference.expr], Expr::Call(callee, _) if matches!(model[callee], Expr::TypeOf(_))) {
                self.add_call(home, reference, 0, &mut calls);
            }
        }
        calls.into()
    }

    fn add_call(&self, home: Home, reference: &Reference, hops: u32, calls: &mut Vec<(Option<Def>, Call<'g>)>) {
        let model = self.model(home);
        let Expr::Call(named, arguments) = model[reference.expr] else { return };
        self.start_afresh();
        let mut call = self.call_at(home, named, arguments);
        let callee = self.trace(&self.evaluate(home, named), hops);
        call.is_through_type &= !matches!(callee, Type::Named(_));
        calls.extend(self.signatures_of(&callee).iter().map(|function| (Some(function.def), call)));
        if matches!(model[named], Expr::Member(..)) && callee.alternatives().contains(&Type::Unknown) {
            calls.push((None, call));
        }
    }

    fn is_a_method(&self, def: Def) -> bool {
        self.symbol(def).kind == SymbolKind::Function && self.is_member(def)
    }
}
