//! Caches the evaluator's results, and limits how deep and how long it recurses.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use nexus_syntax::model::ExprId;
use rustc_hash::FxHashMap;

use super::ancestry::Ancestry;
use super::callers::Calls;
use super::calls::Call;
use super::evaluate::Evaluator;
use super::hierarchy::Relation;
use super::lookup::Resolution;
use super::types::{Def, Source, Type};

/// Types can be defined in terms of themselves, so a type that takes more depth or steps than this counts as unknown.
const MAX_DEPTH: u32 = 160;
const MAX_STEPS: u32 = 20_000;

/// Stores each result with the number of steps that it took. A cache hit is charged those steps again, so the step
/// limit is reached at the same point whether or not the result was cached.
type Table<K, V> = RefCell<FxHashMap<K, (V, u32)>>;

#[derive(Default)]
pub(super) struct Cache<'g> {
    /// The type of each expression. An entry is `None` while its expression is still being evaluated.
    types: RefCell<FxHashMap<(Source, ExprId), Option<Type<'g>>>>,
    pub ancestries: Table<Type<'g>, Ancestry<'g>>,
    pub members: Table<(Type<'g>, &'g str), Resolution<'g>>,
    /// What each reference resolves to, and its arguments if it is a call.
    pub references: Table<(Source, ExprId), (Resolution<'g>, Option<Call<'g>>)>,
    pub relations: Table<(Def, Def), Relation>,
    /// The type that callers pass for each untyped parameter. The key includes the number of hops left.
    pub passed: Table<(Def, u32), Type<'g>>,
    /// The calls of each function name. The key includes the number of hops left.
    pub calls: Table<(&'g str, u32), Calls<'g>>,
    depth: Cell<u32>,
    steps: Cell<u32>,
    /// How often a cycle or a limit has cut an evaluation short. Results that were cut short depend on where the
    /// evaluation began.
    cutoffs: Cell<u32>,
}

impl<'g> Evaluator<'g> {
    /// Clears the cache if any result in it was cut short, so that a query never depends on earlier queries.
    pub fn begin_query(&self) {
        let Cache { types, ancestries, members, references, relations, passed, calls, depth: _, steps: _, cutoffs } =
            &self.cache;
        if cutoffs.take() > 0 {
            drop((
                types.take(),
                ancestries.take(),
                members.take(),
                references.take(),
                relations.take(),
                passed.take(),
                calls.take(),
            ));
        }
    }

    /// Resets the step counter, so that the next reference gets the full budget.
    pub fn reset_step_budget(&self) {
        self.cache.steps.set(0);
    }

    /// Runs one step of a recursion. Returns `None` if the limit on depth or steps has been reached.
    pub fn bounded<T>(&self, step: impl FnOnce() -> T) -> Option<T> {
        let Cache { depth, steps, cutoffs, .. } = &self.cache;
        if depth.get() >= MAX_DEPTH || steps.get() >= MAX_STEPS {
            cutoffs.update(|count| count + 1);
            return None;
        }
        steps.update(|count| count + 1);
        depth.update(|count| count + 1);
        let result = step();
        depth.update(|count| count - 1);
        Some(result)
    }

    /// Returns the cached type of an expression, or computes it. Each expression gets its own step budget, so its type
    /// does not depend on which other expression asked for it.
    pub fn cached_type(&self, key: (Source, ExprId), compute: impl FnOnce() -> Type<'g>) -> Type<'g> {
        let Cache { types, steps, cutoffs, .. } = &self.cache;
        match types.borrow().get(&key) {
            Some(Some(known)) => return known.clone(),
            // The expression depends on itself. A recursive call adds nothing to the function's other return types.
            Some(None) => {
                cutoffs.update(|count| count + 1);
                return Type::Nothing;
            }
            None => {}
        }
        types.borrow_mut().insert(key, None);
        let outer_steps = steps.take();
        let ty = self.bounded(compute).unwrap_or(Type::Unknown);
        steps.set(outer_steps);
        types.borrow_mut().insert(key, Some(ty.clone()));
        ty
    }

    /// Returns the cached value for `key`, or computes it. A nested result that was cut short is not cached, because it
    /// may come out complete once the enclosing expressions have their types.
    pub fn cached<K: Eq + Hash, V: Clone>(&self, table: &Table<K, V>, key: K, compute: impl FnOnce() -> V) -> V {
        let Cache { depth, steps, cutoffs, .. } = &self.cache;
        if let Some((known, cost)) = table.borrow().get(&key) {
            steps.update(|count| count.saturating_add(*cost));
            return known.clone();
        }
        let (earlier_steps, earlier_cutoffs) = (steps.get(), cutoffs.get());
        let value = compute();
        if cutoffs.get() == earlier_cutoffs || depth.get() == 0 {
            table.borrow_mut().insert(key, (value.clone(), steps.get().saturating_sub(earlier_steps)));
        }
        value
    }
}
