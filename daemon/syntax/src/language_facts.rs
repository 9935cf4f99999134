//! Holds the facts that only some languages have. They are boxed separately so that other files use no memory for them.

use serde::{Deserialize, Serialize};

use crate::Name;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LanguageFacts {
    /// The members that other files can name, each with the index of the declaration that owns it. The list is sorted.
    pub members: Vec<(Name, u32)>,
    /// The sorted indices of the declarations that inherit or derive members, and so have more than the file shows.
    pub with_unlisted_members: Vec<u32>,
    /// A hash of each piece of code that generates top-level names, such as a macro call.
    pub generator_hashes: Vec<u64>,
    /// The sorted names that a star import takes, if the file lists them, as Python's `__all__` does.
    pub export_list: Option<Vec<Name>>,
    /// The Cargo features or Go build tags that code needs in order to be compiled. Each comes with the index of the
    /// `mod` import that it guards, or with `None` if it guards all of the file's tests.
    pub build_conditions: Vec<(Option<u32>, Name)>,
    pub has_doctests: bool,
    /// The sorted lines on which a comment such as `@ts-ignore` suppresses compiler errors.
    pub(crate) suppressed_lines: Vec<u32>,
    /// Whether a comment such as `@ts-nocheck` suppresses compiler errors in the whole file.
    pub(crate) is_unchecked: bool,
}

impl LanguageFacts {
    /// Whether compiler errors are suppressed on `line`.
    pub fn suppresses(&self, line: u32) -> bool {
        self.is_unchecked || self.suppressed_lines.binary_search(&line).is_ok()
    }

    /// Returns the indices of the declarations that have a member of this name.
    pub fn owners_of(&self, member: &str) -> impl Iterator<Item = u32> {
        let rest = &self.members[self.members.partition_point(|(name, _)| name.as_str() < member)..];
        rest.iter().take_while(move |(name, _)| name == member).map(|(_, owner)| *owner)
    }

    /// Whether a star import of this file takes `name`, assuming that the file declares it.
    pub fn star_import_takes(&self, name: &str) -> bool {
        self.export_list.as_ref().is_none_or(|list| list.binary_search_by(|listed| listed.as_str().cmp(name)).is_ok())
    }

    pub fn build_conditions_of(&self, import: Option<u32>) -> impl Iterator<Item = &Name> {
        self.build_conditions.iter().filter(move |(of, _)| *of == import).map(|(_, name)| name)
    }
}
