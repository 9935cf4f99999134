//! Narrows a type after a type guard such as `instanceof`.

use nexus_syntax::model::ExprId;

use super::evaluate::Evaluator;
use super::lookup::Resolution;
use super::types::{Source, Type};

impl<'g> Evaluator<'g> {
    /// If `test` is a type guard, returns the type that it tests for.
    pub fn narrowed_by(&self, source: Source, test: ExprId) -> Option<Type<'g>> {
        let narrowed = Resolution::of(self.look_up(&self.evaluate(source, test), "__narrowed").found);
        Some(self.type_of(&narrowed)).filter(|ty| ty.is_known() && !matches!(ty, Type::Parameter(_)))
    }

    /// Narrows `value` for the branch in which the test for `sought` holds, or fails. An alternative that is already a
    /// subtype of `sought` is kept as it is, with its type arguments.
    pub fn narrow(&self, value: Type<'g>, sought: Type<'g>, holds: bool) -> Type<'g> {
        let is_a = |ty: &Type<'g>, sought: &Type<'g>| matches!(sought, Type::Instance(def, _) if self.as_supertype(ty, *def).is_some());
        if holds {
            let kept = |sought: &Type<'g>| match Type::union(
                value.alternatives().iter().filter(|ty| is_a(ty, sought)).cloned(),
            ) {
                Type::Absent => sought.clone(),
                known if value.alternatives().iter().any(Type::may_be_anything) => Type::union([known, sought.clone()]),
                known => known,
            };
            return Type::union(sought.alternatives().iter().map(kept));
        }
        let is_left = |ty: &&Type<'g>| !sought.alternatives().iter().any(|sought| is_a(ty, sought));
        match Type::union(value.alternatives().iter().filter(is_left).cloned()) {
            Type::Absent => value,
            left => left,
        }
    }
}
