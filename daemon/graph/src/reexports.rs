//! Decides which of a file's imports count as re-exports.
//!
//! In Python and Rust every import can be imported in turn, though few are meant to be.

use nexus_syntax::{Access, Binding, Dialect, Linking, WHOLE_EXPORT};

use crate::edges::name_bit;
use crate::{File, FileId, Graph, paths};

impl File {
    /// Whether the file imports names in order to re-export them, as an `__init__.py` does.
    pub(crate) fn is_facade(&self) -> bool {
        paths::name(&self.path).starts_with("__init__.")
    }

    /// Whether this is a declaration file with `export =`. Using that value does not use the names in its namespace.
    pub(crate) fn is_namespace(&self) -> bool {
        self.facts().export(WHOLE_EXPORT).is_some() && Dialect::of(&self.path) == Some(Dialect::TypeDeclarations)
    }

    /// Whether a change travels through this star export. A private Rust glob is skipped, because Rust paths are linked
    /// straight to their declarations.
    pub(crate) fn reexports_all_of(&self, import: u32) -> bool {
        match self.language.map(|language| language.linking) {
            Some(Linking::Rust) => !self.facts().imports[import as usize].private && self.starred(import).is_some(),
            _ => true,
        }
    }
}

impl Graph {
    /// Whether a change travels through an import that this file re-exports as `name`.
    pub(crate) fn reexports(&self, id: FileId, binding: &Binding, name: &str) -> bool {
        let file = &self[id];
        match file.language.map(|language| language.linking) {
            Some(Linking::Rust) => {
                !file.facts().imports[binding.import as usize].private
                    && file.source(binding).is_some_and(|(_, taken)| !taken.is_whole())
            }
            Some(_) => file.is_facade() || self.is_imported_by_name(id, name),
            None => true,
        }
    }

    /// Whether another file imports `name` from this one, explicitly or with a star.
    pub(crate) fn is_imported_by_name(&self, id: FileId, name: &str) -> bool {
        self.importers_of_names(id, name_bit(&Access::named(name))).map(|taker| &self[taker]).any(|taker| {
            let facts = taker.facts();
            let mut taken =
                facts.bindings.iter().flat_map(|binding| taker.link(binding.import).sources(&binding.access));
            taken.any(|(source, taken)| source == id && taken.first() == Some(name))
                || taker.is_facade() && facts.star_exports.iter().any(|&import| taker.starred(import) == Some(id))
        })
    }
}
