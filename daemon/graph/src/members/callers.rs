//! Infers the type of an unannotated parameter from the calls of its function.
//!
//! The evaluator gives such a parameter the type [`Type::UntypedParameter`] and records the steps that the code takes
//! from it. Each call substitutes its own arguments, so different calls of one helper keep separate result types. Only
//! a receiver that still has that type afterwards is inferred from all callers.
//!
//! Callers that we cannot see may pass other types, so the inferred type always includes `Unknown`.

use std::rc::Rc;

use nexus_syntax::model::{Expr, ExprId, Flags, Reference, SymbolKind};

use super::calls::Call;
use super::evaluate::Evaluator;
use super::lookup::Resolution;
use super::types::{BoundDef, Def, Source, Step, Type, TypeArgument};

/// The number of functions through which a value is traced back. The limit also ends the search in mutual recursion.
const MAX_HOPS: u32 = 4;
/// The hop limit for the receiver of a call that is only a candidate caller. There are many of these, and few matter.
const MAX_HOPS_TO_A_CALLEE: u32 = 1;
/// The number of calls of one function that are examined. Further calls seldom show another type.
const MAX_CALLS: usize = 64;

/// A list of calls. Each comes with the function that it runs, or with `None` if its receiver is unknown.
pub(super) type Calls<'g> = Rc<[(Option<Def>, Call<'g>)]>;

impl<'g> Evaluator<'g> {
    /// If the receiver is an untyped parameter, also looks up `name` on the types that callers pass for it.
    pub fn with_callers(&self, mut resolution: Resolution<'g>, name: &'g str) -> Resolution<'g> {
        let value_type = resolution.value_type.clone();
        for ty in value_type.iter().flat_map(Type::alternatives) {
            if let Type::UntypedParameter(parameter, steps) = ty
                && let Some(steps) = steps.strip_suffix(&[Step::Member(name)])
            {
                let receiver = self.trace(&Type::UntypedParameter(*parameter, steps.into()), MAX_HOPS);
                self.reset_step_budget();
                resolution.merge(self.look_up(&receiver, name));
            }
        }
        resolution
    }

    /// Returns the types that `call` passes for the untyped parameters of `function`.
    pub fn types_passed_by(&self, function: Def, call: &Call<'g>) -> Vec<TypeArgument<'g>> {
        let given = |parameter| Some((Some(parameter), self.argument_for(function, parameter, call)?));
        let is_untyped = |&parameter: &Def| self.symbol(parameter).flags.has(Flags::UNTYPED);
        self.children(function).filter(is_untyped).filter_map(given).collect()
    }

    /// Returns the type that `call` passes for `parameter`, or `None` if we cannot tell which argument that is.
    fn argument_for(&self, function: Def, parameter: Def, call: &Call<'g>) -> Option<Type<'g>> {
        let spread = call.arguments.iter().position(|&argument| argument == ExprId::SPREAD);
        let is_partial = call.is_partial || spread.is_some();
        let arguments = &call.arguments[..spread.unwrap_or(call.arguments.len())];
        let (pairs, mismatch) = self.match_arguments(function, &Call { arguments, is_partial, ..*call });
        // If an argument is missing, a decorator may supply it and shift the others.
        let is_complete = !is_partial && mismatch.is_none() && !self.symbol(function).flags.has(Flags::OPEN);
        match pairs.iter().find(|(_, paired)| *paired == parameter) {
            Some(&(argument, _)) => Some(self.evaluate(call.source, argument).or_unknown()),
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

    /// Replaces each untyped parameter in `ty` by the types that callers pass for it.
    fn trace(&self, ty: &Type<'g>, hops: u32) -> Type<'g> {
        let traced = |ty: &Type<'g>| match (ty, hops.checked_sub(1)) {
            (Type::UntypedParameter(parameter, steps), Some(hops)) => {
                steps.iter().fold(self.types_passed_to(*parameter, hops), |value, step| {
                    self.reset_step_budget();
                    self.trace(&self.take_step(&value, step), hops)
                })
            }
            (Type::UntypedParameter(..), None) => Type::Unknown,
            _ => ty.clone(),
        };
        Type::union(ty.alternatives().iter().map(traced))
    }

    /// Returns the union of what all callers pass for `parameter` and of its type in any overridden method.
    fn types_passed_to(&self, parameter: Def, hops: u32) -> Type<'g> {
        let Some(function) = self.owner_of(parameter) else { return Type::Unknown };
        self.cached(&self.cache.passed, (parameter, hops), || {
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
        let counterpart = |BoundDef { def, env }| {
            let def = self.parameters(def).nth(position?)?;
            let is_untyped = self.symbol(def).flags.has(Flags::UNTYPED);
            Some(if is_untyped {
                Type::UntypedParameter(def, Rc::new([]))
            } else {
                self.value_of(&BoundDef { def, env })
            })
        };
        self.reset_step_budget();
        self.look_up_in_supertypes(owner, self.name_of(function)).found.into_iter().filter_map(counterpart).collect()
    }

    /// Returns the calls of `function`. If no call resolves to a method, as when a framework calls it, this falls back
    /// to calls of the same name on unknown receivers.
    fn calls_of(&self, function: Def, hops: u32) -> Vec<Call<'g>> {
        let hops = hops.min(MAX_HOPS_TO_A_CALLEE);
        let mut lists = vec![self.calls_named(self.name_of(function), hops)];
        if let (SymbolKind::Constructor, Some(class)) = (self.symbol(function).kind, self.owner_of(function)) {
            lists.extend([self.calls_named(self.name_of(class), hops), self.calls_of_own_class(class.source)]);
        }
        let calls_of = |callee: Option<Def>| {
            let all = lists.iter().flat_map(|calls| calls.iter());
            all.filter(move |(runs, _)| *runs == callee).map(|(_, call)| *call)
        };
        let mut calls: Vec<_> = calls_of(Some(function)).take(MAX_CALLS).collect();
        if calls.is_empty() && self.is_a_method(function) && !self.is_in_prelude(self.name_of(function)) {
            calls
                .extend(calls_of(None).filter(|call| self.match_arguments(function, call).1.is_none()).take(MAX_CALLS));
        }
        calls
    }

    fn calls_named(&self, name: &'g str, hops: u32) -> Calls<'g> {
        self.cached(&self.cache.calls, (name, hops), || {
            let mut calls = Vec::new();
            for (file, name) in self.files_mentioning(name) {
                for reference in self.model(Source::File(file)).references_to(name) {
                    self.add_call(Source::File(file), reference, hops, &mut calls);
                }
            }
            calls.into()
        })
    }

    /// Finds calls such as Python's `cls(owner)`, by which a class method constructs its own class.
    fn calls_of_own_class(&self, source: Source) -> Calls<'g> {
        let (model, mut calls) = (self.model(source), Vec::new());
        for reference in model.references() {
            if matches!(model[reference.expr], Expr::Call(callee, _) if matches!(model[callee], Expr::TypeOf(_))) {
                self.add_call(source, reference, 0, &mut calls);
            }
        }
        calls.into()
    }

    fn add_call(&self, source: Source, reference: &Reference, hops: u32, calls: &mut Vec<(Option<Def>, Call<'g>)>) {
        let model = self.model(source);
        let Expr::Call(named, arguments) = model[reference.expr] else { return };
        self.reset_step_budget();
        let mut call = self.call_at(source, named, arguments);
        let callee = self.trace(&self.evaluate(source, named), hops);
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
