//! Names a part of a module: `[]` is all of it, `[z]` an export, `[z, string]` a member of that.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// No name contains it, and it sorts a path directly before the paths that extend it.
const SEPARATOR: char = '\0';

/// A path of at most [`Access::MAX_NAMES`] names into a module.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Access(CompactString);

impl Access {
    /// Dropping further names only widens a path, and it ends cycles of namespace re-exports.
    pub const MAX_NAMES: usize = 4;

    /// The whole module.
    pub const WHOLE: Self = Self(CompactString::const_new(""));

    /// What `import "./a"` takes: the effects of loading, and no export.
    pub const LOAD: Self = Self(CompactString::const_new("<load>\0"));

    pub fn named(name: &str) -> Self {
        Self::WHOLE.then([name])
    }

    /// This path, continued by `names`.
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

    /// Whether `other` is this part or lies inside it.
    pub fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(self.0.as_str())
    }

    /// The names by which this path goes beyond `outer`.
    pub fn beyond(&self, outer: &Self) -> impl Iterator<Item = &str> {
        let rest = self.0.strip_prefix(outer.0.as_str());
        rest.unwrap_or_default().split_terminator(SEPARATOR)
    }
}
