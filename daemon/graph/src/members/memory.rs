//! What an evaluator has worked out, and the limits on how long it works.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use nexus_syntax::model::ExprId;
use rustc_hash::FxHashMap;

use super::ancestry::Ancestry;
use super::callers::Calls;
use super::calls::Call;
use super::evaluate::Evaluator;
use super::hierarchy::Kinship;
use super::lookup::Resolution;
use super::types::{Def, Home, Type};

/// Types can be defined in terms of themselves. What lies deeper than this, or takes more steps, is unknown.
const MAX_DEPTH: u32 = 160;
const MAX_STEPS: u32 = 20_000;

/// Each value with the steps that it took. They count again whenever it is used, so that no limit depends on what is known.
type Table<K, V> = RefCell<FxHashMap<K, (V, u32)>>;

#[derive(Default)]
pub(super) struct Memory<'g> {
    /// `None` while an expression is being evaluated.
    types: RefCell<FxHashMap<(Home, ExprId), Option<Type<'g>>>>,
    pub ancestries: Table<Type<'g>, Ancestry<'g>>,
    pub members: Table<(Type<'g>, &'g str), Resolution<'g>>,
    /// What each reference names, with its call.
    pub meanings: Table<(Home, ExprId), (Resolution<'g>, Option<Call<'g>>)>,
    pub kinships: Table<(Def, Def), Kinship>,
    /// These two are by the number of hops that are left, too.
    pub passed: Table<(Def, u32), Type<'g>>,
    pub calls: Table<(&'g str, u32), Calls<'g>>,
    depth: Cell<u32>,
    steps: Cell<u32>,
    /// How often a cycle or a limit has cut work short. Where that happens depends on where the work began.
    cuts: Cell<u32>,
}

impl<'g> Evaluator<'g> {
    /// Forgets whatever could make an answer depend on the questions before it.
    pub fn start_a_question(&self) {
        let Memory { types, ancestries, members, meanings, kinships, passed, calls, depth: _, steps: _, cuts } =
            &self.memory;
        if cuts.take() > 0 {
            drop((
                types.take(),
                ancestries.take(),
                members.take(),
                meanings.take(),
                kinships.take(),
                passed.take(),
                calls.take(),
            ));
        }
    }

    /// Gives the next reference all the steps that one may take.
    pub fn start_afresh(&self) {
        self.memory.steps.set(0);
    }

    /// Runs one step of a recursion, unless that has gone on for too long.
    pub fn bounded<T>(&self, step: impl FnOnce() -> T) -> Option<T> {
        let Memory { depth, steps, cuts, .. } = &self.memory;
        if depth.get() >= MAX_DEPTH || steps.get() >= MAX_STEPS {
            cuts.update(|count| count + 1);
            return None;
        }
        steps.update(|count| count + 1);
        depth.update(|count| count + 1);
        let result = step();
        depth.update(|count| count - 1);
        Some(result)
    }

    /// Each expression has steps of its own, so that its type does not depend on what asked for it.
    pub fn remember_type(&self, key: (Home, ExprId), work_out: impl FnOnce() -> Type<'g>) -> Type<'g> {
        let Memory { types, steps, cuts, .. } = &self.memory;
        match types.borrow().get(&key) {
            Some(Some(known)) => return known.clone(),
            // A function that returns its own result adds nothing to its other results.
            Some(None) => {
                cuts.update(|count| count + 1);
                return Type::Nothing;
            }
            None => {}
        }
        types.borrow_mut().insert(key, None);
        let outer_steps = steps.take();
        let ty = self.bounded(work_out).unwrap_or(Type::Unknown);
        steps.set(outer_steps);
        types.borrow_mut().insert(key, Some(ty.clone()));
        ty
    }

    /// What was cut short is not kept: once the expressions around it have their types, it may come out whole.
    pub fn remember<K: Eq + Hash, V: Clone>(&self, table: &Table<K, V>, key: K, work_out: impl FnOnce() -> V) -> V {
        let Memory { depth, steps, cuts, .. } = &self.memory;
        if let Some((known, cost)) = table.borrow().get(&key) {
            steps.update(|count| count.saturating_add(*cost));
            return known.clone();
        }
        let (earlier_steps, earlier_cuts) = (steps.get(), cuts.get());
        let value = work_out();
        if cuts.get() == earlier_cuts || depth.get() == 0 {
            table.borrow_mut().insert(key, (value.clone(), steps.get().saturating_sub(earlier_steps)));
        }
        value
    }
}
