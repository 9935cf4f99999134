//! The local names that are in scope while a function is lowered.

use rustc_hash::FxHashMap;

use super::ExprId;

#[derive(Default)]
pub(crate) struct Locals<'s> {
    visible: FxHashMap<&'s str, ExprId>,
    /// Each name that was bound, with what it hid.
    hidden: Vec<(&'s str, Option<ExprId>)>,
}

/// Where a scope began.
#[derive(Clone, Copy)]
pub(crate) struct Scope(usize);

impl<'s> Locals<'s> {
    pub fn get(&self, name: &str) -> Option<ExprId> {
        self.visible.get(name).copied()
    }

    /// Declares a name, or narrows it, until the present scope ends.
    pub fn bind(&mut self, name: &'s str, value: ExprId) {
        self.hidden.push((name, self.visible.insert(name, value)));
    }

    pub fn enter(&self) -> Scope {
        Scope(self.hidden.len())
    }

    pub fn leave(&mut self, Scope(start): Scope) {
        for (name, earlier) in self.hidden.drain(start..).rev() {
            match earlier {
                Some(value) => self.visible.insert(name, value),
                None => self.visible.remove(name),
            };
        }
    }
}
