//! Which imports a file passes on. In Python and Rust any can be imported in turn, though few are meant to be.

use nexus_syntax::{Access, Binding, Dialect, Linking, WHOLE_EXPORT};

use crate::edges::name_bit;
use crate::{File, FileId, Graph, paths};

impl File {
    /// Whether it imports in order to export, as an `__init__.py` does.
    pub(crate) fn is_facade(&self) -> bool {
        paths::name(&self.path).starts_with("__init__.")
    }

    /// Whether it describes a value with `export =`. To use that value is not to use the names in its namespace.
    pub(crate) fn is_namespace(&self) -> bool {
        self.facts().export(WHOLE_EXPORT).is_some() && Dialect::of(&self.path) == Some(Dialect::TypeDeclarations)
    }

    /// Whether a star export can carry a change on. A Rust path is linked to its declaration, past any private glob.
    pub(crate) fn passes_all_of(&self, import: u32) -> bool {
        match self.language.map(|language| language.linking) {
            Some(Linking::Rust) => !self.facts().imports[import as usize].private && self.starred(import).is_some(),
            _ => true,
        }
    }
}

impl Graph {
    /// Whether a binding that is exported as `name` can carry a change on.
    pub(crate) fn passes_on(&self, id: FileId, binding: &Binding, name: &str) -> bool {
        let file = &self[id];
        match file.language.map(|language| language.linking) {
            Some(Linking::Rust) => {
                !file.facts().imports[binding.import as usize].private
                    && file.source(binding).is_some_and(|(_, taken)| !taken.is_whole())
            }
            Some(_) => file.is_facade() || self.is_taken(id, name),
            None => true,
        }
    }

    /// Whether another file takes a name from this one, by that name or with a star.
    pub(crate) fn is_taken(&self, id: FileId, name: &str) -> bool {
        self.takers(id, name_bit(&Access::named(name))).map(|taker| &self[taker]).any(|taker| {
            let facts = taker.facts();
            let mut taken = facts.bindings.iter().flat_map(|it| taker.link(it.import).sources(&it.access));
            taken.any(|(source, taken)| source == id && taken.first() == Some(name))
                || taker.is_facade() && facts.star_exports.iter().any(|&import| taker.starred(import) == Some(id))
        })
    }
}
