//! Tracks the local names that are in scope while a function is lowered.

use rustc_hash::FxHashMap;

use super::ExprId;

#[derive(Default)]
pub(crate) struct Locals<'s> {
    visible: FxHashMap<&'s str, ExprId>,
    /// Each name that was bound, in order, with the value that it shadowed.
    shadowed: Vec<(&'s str, Option<ExprId>)>,
}

/// A marker for the start of a scope, which [`Locals::leave`] rolls back to.
#[derive(Clone, Copy)]
pub(crate) struct Scope(usize);

impl<'s> Locals<'s> {
    pub fn get(&self, name: &str) -> Option<ExprId> {
        self.visible.get(name).copied()
    }

    /// Binds a name to a value until the current scope ends. Narrowing a type binds the name again.
    pub fn bind(&mut self, name: &'s str, value: ExprId) {
        self.shadowed.push((name, self.visible.insert(name, value)));
    }

    pub fn enter(&self) -> Scope {
        Scope(self.shadowed.len())
    }

    pub fn leave(&mut self, Scope(start): Scope) {
        for (name, earlier) in self.shadowed.drain(start..).rev() {
            match earlier {
                Some(value) => self.visible.insert(name, value),
                None => self.visible.remove(name),
            };
        }
    }
}
