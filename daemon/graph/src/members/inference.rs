//! Infers type arguments from a call's arguments, and the expected types of arguments from the callee.

use nexus_syntax::model::{Expr, ExprId, Flags, SymbolKind};

use super::calls::Call;
use super::evaluate::Evaluator;
use super::types::{BoundDef, Def, Env, Source, Type, TypeArgument};

impl<'g> Evaluator<'g> {
    /// Returns the function's type arguments, including those inferred from the call's arguments.
    pub fn infer(&self, function: &BoundDef<'g>, call: &Call<'g>) -> Env<'g> {
        let mut inferred = Vec::new();
        for (argument, parameter) in self.match_arguments(function.def, call).0 {
            let wanted = self.declared_type(parameter);
            // Evaluating an argument can be slow, so do it only if it can settle a type parameter.
            if self.has_unset_parameter(&wanted, &function.env, &inferred) {
                self.unify(&wanted, &self.evaluate(call.source, argument), &mut inferred);
            }
        }
        inferred.retain(|(key, _)| !is_set(&function.env, *key));
        let env = function.env.with(inferred);
        // In a call such as `Vec::from(items)`, the inferred arguments also apply to the receiver type.
        env.with(env.get(None).filter(|_| call.is_through_type).map(|this| (None, self.substitute(this, &env))))
    }

    pub fn has_unset_parameter(&self, ty: &Type<'g>, env: &Env<'g>, inferred: &[TypeArgument<'g>]) -> bool {
        let any = |types: &[Type<'g>]| types.iter().any(|ty| self.has_unset_parameter(ty, env, inferred));
        match ty {
            Type::Parameter(def) => !is_set(env, Some(*def)) && inferred.iter().all(|(key, _)| *key != Some(*def)),
            Type::Instance(def, own) => {
                self.name_of(*def).is_empty()
                    || own.arguments().iter().any(|(_, ty)| self.has_unset_parameter(ty, env, inferred))
            }
            Type::Named(inner) => self.has_unset_parameter(inner, env, inferred),
            Type::External(_, types) | Type::Tuple(types) | Type::Union(types) => any(types),
            Type::Function(_) | Type::UntypedParameter(..) => true,
            _ => false,
        }
    }

    /// Matches `given` against `wanted`, and adds the type arguments that this reveals to `inferred`.
    pub fn unify(&self, wanted: &Type<'g>, given: &Type<'g>, inferred: &mut Vec<TypeArgument<'g>>) {
        let mut each = |wanted: &[Type<'g>], given: &[Type<'g>]| {
            wanted.iter().zip(given).for_each(|(wanted, given)| self.unify(wanted, given, inferred))
        };
        match (wanted, given) {
            _ if !given.is_known() => {}
            (Type::External(_, wanted), Type::External(_, given)) | (Type::Tuple(wanted), Type::Tuple(given)) => {
                each(wanted, given)
            }
            _ => _ = self.bounded(|| self.unify_one(wanted, given, inferred)),
        }
    }

    fn is_taken_as_a_function(&self, wanted: &Type<'g>, given: &Type<'g>) -> bool {
        match (wanted, given) {
            (Type::Function(_), _) | (Type::Instance(..), Type::Function(_)) => true,
            (Type::Instance(..), Type::Named(_)) => {
                self.rules.call_member.is_some() && !self.signatures_of(wanted).is_empty()
            }
            _ => false,
        }
    }

    fn unify_one(&self, wanted: &Type<'g>, given: &Type<'g>, inferred: &mut Vec<TypeArgument<'g>>) {
        match (wanted, given) {
            (Type::Parameter(def), _) if inferred.iter().any(|(key, _)| *key == Some(*def)) => {}
            (Type::Parameter(def), _) => {
                inferred.push((Some(*def), given.clone()));
                // A bound such as `F: Fn() -> U` says what `U` is.
                self.supertypes(*def).for_each(|bound| self.unify(&bound, given, inferred));
            }
            (_, Type::Union(alternatives)) => {
                let known = inferred.len();
                for given in alternatives.iter() {
                    let mut own = inferred[..known].to_vec();
                    self.unify(wanted, given, &mut own);
                    for (key, ty) in own.drain(known..) {
                        match inferred.iter_mut().find(|(other, _)| *other == key) {
                            Some((_, all)) => *all = Type::union([all.clone(), ty]),
                            None => inferred.push((key, ty)),
                        }
                    }
                }
            }
            (Type::Union(alternatives), _) => {
                // For `T | Promise<T>`, try `Promise<T>` first, since the bare `T` would match anything.
                let (bare, shaped): (Vec<_>, Vec<_>) =
                    alternatives.iter().partition(|ty| matches!(ty, Type::Parameter(_)));
                shaped.into_iter().chain(bare).for_each(|wanted| self.unify(wanted, given, inferred));
            }
            (Type::Named(wanted), Type::Named(_)) => self.unify(wanted, &self.instance_of(given.clone()), inferred),
            (Type::Instance(..), Type::Tuple(parts)) => {
                self.unify(wanted, &self.sequence_of(Type::union(parts.iter().cloned())), inferred)
            }
            _ if self.is_taken_as_a_function(wanted, given) => {
                let Some(expected) = self.signatures_of(wanted).into_iter().next() else { return };
                self.unify(
                    &self.substitute(&self.declared_type(expected.def), &expected.env),
                    &self.result_of(given, &Call::with_any_arguments()),
                    inferred,
                );
            }
            // There is nothing to infer. Searching the supertypes of `given` would unify its extensions, and recurse to
            // here.
            (Type::Instance(def, own), _) if own.is_empty() && !self.symbol(*def).flags.has(Flags::STRUCTURAL) => {}
            (Type::Instance(def, own), _) => match self.as_supertype(given, *def) {
                Some(actual) => {
                    for (key, wanted) in own.arguments().iter().filter_map(|(key, wanted)| Some(((*key)?, wanted))) {
                        let associated = || {
                            (self.symbol(key).kind == SymbolKind::Alias).then(|| self.project(given, self.name_of(key)))
                        };
                        if let Some(given) = actual.get(Some(key)).cloned().or_else(associated) {
                            self.unify(wanted, &given, inferred);
                        }
                    }
                }
                None if self.symbol(*def).flags.has(Flags::STRUCTURAL)
                    && matches!(given, Type::Instance(..) | Type::Named(_)) =>
                {
                    for member in self
                        .children_of_kind(*def, SymbolKind::Variable)
                        .chain(self.children_of_kind(*def, SymbolKind::Function))
                    {
                        let wanted = self.value_of(&BoundDef { def: member, env: own.clone() });
                        if self.has_unset_parameter(&wanted, &Env::default(), inferred) {
                            self.unify(&wanted, &self.type_of(&self.look_up(given, self.name_of(member))), inferred);
                        }
                    }
                }
                None => {}
            },
            _ => {}
        }
    }

    /// Returns the type that the callee expects for the last argument of `call`. This gives closures and literals their
    /// types. `result` is the type that is expected of the call itself.
    pub fn expected_by(&self, source: Source, call: ExprId, result: ExprId) -> Type<'g> {
        let Expr::Call(callee, arguments) = self.model(source)[call] else { return Type::Unknown };
        let (call, callee) = (
            Call { is_partial: true, ..self.call_at(source, callee, arguments) },
            self.evaluate_callee(source, callee),
        );
        let expected =
            |function: &BoundDef<'g>| {
                let (pairs, mismatch) = self.match_arguments(function.def, &call);
                let (_, parameter) = pairs.last().filter(|_| mismatch.is_none())?;
                let (wanted, mut env) = (self.declared_type(*parameter), self.infer(function, &call));
                if result != ExprId::UNKNOWN && self.has_unset_parameter(&self.declared_type(function.def), &env, &[]) {
                    let mut inferred = Vec::new();
                    self.unify(&self.declared_type(function.def), &self.evaluate(source, result), &mut inferred);
                    inferred.retain(|(key, _)| !is_set(&env, *key));
                    env = env.with(inferred);
                }
                // For a parameter of type `F` with `F: Fn(T)`, the expected type is the bound.
                let bounds = match wanted {
                    Type::Parameter(def) if !is_set(&env, Some(def)) => Type::union(self.supertypes(def)),
                    _ => Type::Absent,
                };
                Some(self.substitute(
                    if bounds.is_known() { &bounds } else { &wanted },
                    &self.with_defaults(function.def, &env),
                ))
            };
        let mut overloads = self.best_overloads(&self.signatures_of(&callee), &call);
        if !self.rules.has_overloads {
            // Overload stubs are tried in order, so only the first that fits counts.
            overloads.dedup_by_key(|overload| (self.owner_of(overload.def), self.name_of(overload.def)));
        }
        match Type::union(overloads.iter().filter_map(expected)) {
            // An external function can pass a repository type to its callback only if it was given one.
            Type::Absent
                if matches!(callee, Type::External(..))
                    && !self.rules.infers_from_context
                    && !callee.may_contain_repo_type()
                    && !call
                        .arguments
                        .iter()
                        .rev()
                        .skip(1)
                        .any(|&id| self.may_expose_repo_type(&self.evaluate(source, id))) =>
            {
                Type::external()
            }
            Type::Absent => Type::Unknown,
            expected => expected,
        }
    }

    pub fn parameter_of(&self, function: &Type<'g>, position: usize) -> Type<'g> {
        let parameter = |BoundDef { def, env }| {
            let parameters = self.parameters(def);
            let rest = || parameters.clone().find(|&parameter| self.symbol(parameter).flags.has(Flags::VARIADIC));
            Some(self.substitute(&self.declared_type(parameters.clone().nth(position).or_else(rest)?), &env))
        };
        match self.signatures_of(function).into_iter().find_map(parameter) {
            None if matches!(function, Type::External(..)) && !function.may_contain_repo_type() => Type::external(),
            found => found.unwrap_or(Type::Unknown),
        }
    }
}

/// Whether `env` has a known argument for `key`. An `Unknown` argument can still be inferred.
fn is_set(env: &Env, key: Option<Def>) -> bool {
    env.get(key).is_some_and(|ty| !ty.may_be_anything())
}
