//! Names the part of a module that an import uses, as a path of names.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// The character that ends each name. No name contains it, and it makes a path sort right before its extensions.
const SEPARATOR: char = '\0';

/// A path into a module: `[]` is the whole module, `[z]` is the export `z`, and `[z, string]` is `z.string`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Access(CompactString);

impl Access {
    /// The most names that a path keeps. A shorter path covers more, so cutting is safe, and it keeps cycles of
    /// namespace re-exports finite.
    pub const MAX_NAMES: usize = 4;

    /// The whole module.
    pub const WHOLE: Self = Self(CompactString::const_new(""));

    /// The path for `import "./a"`, which runs the module for its side effects and takes no export.
    pub const LOAD: Self = Self(CompactString::const_new("<load>\0"));

    pub fn named(name: &str) -> Self {
        Self::WHOLE.then([name])
    }

    /// Returns this path with `names` appended.
    pub fn then<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut path = self.0.clone();
        let room = Self::MAX_NAMES.saturating_sub(self.0.bytes().filter(|&byte| byte == SEPARATOR as u8).count());
        for name in names.into_iter().take(room) {
            path.push_str(name);
            path.push(SEPARATOR);
        }
        Self(path)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator([SEPARATOR])
    }

    pub fn first(&self) -> Option<&str> {
        self.0.bytes().position(|byte| byte == SEPARATOR as u8).map(|end| &self.0[..end])
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `other` is this path or a longer path that starts with it.
    pub fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(self.0.as_str())
    }

    /// Returns the names that follow the prefix `outer`: `[a, b, c]` beyond `[a]` is `b`, `c`.
    pub fn beyond(&self, outer: &Self) -> impl Iterator<Item = &str> {
        let rest = self.0.strip_prefix(outer.0.as_str());
        rest.unwrap_or_default().split_terminator(SEPARATOR)
    }
}
