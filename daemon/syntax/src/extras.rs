//! The facts that only some languages have, kept apart so that no other file pays for them.

use serde::{Deserialize, Serialize};

use crate::Name;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extras {
    /// Sorted: the members that can be named from outside, each with its declaration.
    pub members: Vec<(Name, u32)>,
    /// Sorted: the declarations that bring names which the file does not spell, by inheriting or deriving.
    pub unlisted: Vec<u32>,
    /// A hash of each piece of code that makes up top-level names, as the call of a macro does.
    pub generators: Vec<u64>,
    /// Sorted: all that a star import takes, if the file lists it.
    pub star_list: Option<Vec<Name>>,
    /// The features or build tags that a submodule's import needs, or with no import, that all of the file's tests do.
    pub switches: Vec<(Option<u32>, Name)>,
    pub has_doctests: bool,
    /// Sorted: the lines on which the compiler is told to report no error.
    pub(crate) suppressed_lines: Vec<u32>,
    /// It is told so for the whole file.
    pub(crate) is_unchecked: bool,
}

impl Extras {
    /// Whether the compiler reports no error on a line.
    pub fn suppresses(&self, line: u32) -> bool {
        self.is_unchecked || self.suppressed_lines.binary_search(&line).is_ok()
    }

    /// The declarations that have a member of this name.
    pub fn owners_of(&self, member: &str) -> impl Iterator<Item = u32> {
        let rest = &self.members[self.members.partition_point(|(name, _)| name.as_str() < member)..];
        rest.iter().take_while(move |(name, _)| name == member).map(|(_, owner)| *owner)
    }

    /// Whether a star import of the file takes a name that the file has.
    pub fn stars(&self, name: &str) -> bool {
        self.star_list.as_ref().is_none_or(|list| list.binary_search_by(|it| it.as_str().cmp(name)).is_ok())
    }

    pub fn switches_of(&self, import: Option<u32>) -> impl Iterator<Item = &Name> {
        self.switches.iter().filter(move |(of, _)| *of == import).map(|(_, name)| name)
    }
}
