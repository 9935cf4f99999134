//! What a path means.

use nexus_syntax::{Access, DeclarationKind};

use super::tree::Module;
use crate::FileId;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Found<'g> {
    Module(Module<'g>),
    Item(FileId, &'g str, DeclarationKind),
}

/// A name can be a module and a function at once, or one thing on each platform.
#[derive(Clone, Default)]
pub(super) struct Meaning<'g> {
    pub found: Vec<Found<'g>>,
    /// The files that pass an item on, each with the name that it has there.
    pub through: Vec<(FileId, Access)>,
    /// If nothing was found: it may be in another crate, or be made by a macro.
    pub is_open: bool,
    /// If nothing was found: a dependency, a derive, or a statement that leads out of the checkout can account for it.
    pub has_other_source: bool,
    /// If nothing was found: a module of the checkout lacks it.
    pub is_lacking: bool,
    /// A name on the way that is private or missing, and its file.
    pub inaccessible: Option<(&'g str, FileId)>,
    /// The same for one that only its own crate can use.
    pub confined: Option<(&'g str, FileId)>,
    /// It is the root of a crate other than the one that asks.
    pub is_other_crate: bool,
}

impl<'g> Meaning<'g> {
    pub fn of(found: impl IntoIterator<Item = Found<'g>>) -> Self {
        Self { found: found.into_iter().collect(), ..Self::default() }
    }

    pub fn open() -> Self {
        Self { is_open: true, has_other_source: true, ..Self::default() }
    }

    pub fn merge(&mut self, other: &Self) {
        let new: Vec<_> = other.found.iter().filter(|it| !self.found.contains(it)).copied().collect();
        self.found.extend(new);
        let new: Vec<_> = other.through.iter().filter(|it| !self.through.contains(it)).cloned().collect();
        self.through.extend(new);
        self.is_open |= other.is_open;
        self.has_other_source |= other.has_other_source;
    }

    pub fn has_item(&self) -> bool {
        self.found.iter().any(|found| matches!(found, Found::Item(..)))
    }

    /// Keeps what a longer path can go on from.
    pub fn containers(mut self) -> Self {
        use DeclarationKind::{Function, Macro, Variable};
        self.found.retain(|found| !matches!(found, Found::Item(.., Function | Macro | Variable)));
        self
    }
}
