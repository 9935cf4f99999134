//! Defines the attributes of a signature that are compared by their own rules: visibility and type hints.

#[derive(Debug, Default, PartialEq)]
pub struct Terms {
    /// The type hints, sorted.
    pub(crate) hints: Vec<Hint>,
    pub(crate) sight: Sight,
}

/// One type that an annotation allows, in a language that does not enforce annotations. Python's `a: int | str` gives
/// two hints.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hint {
    /// A hash that identifies what is annotated.
    pub subject: u64,
    /// A hash of the allowed type.
    pub allowed: u64,
    /// A hash of the annotated code. If this is unchanged, a new annotation cannot change what users get at run time.
    pub code: u64,
}

/// Leaves out `code`, so that a signature prints the same when only its body changes.
impl std::fmt::Debug for Hint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (self.subject, self.allowed).fmt(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    #[default]
    Private,
    /// The declaration is visible within its own package or crate.
    Confined,
    Public,
}

impl Terms {
    pub fn differ_from(&self, old: &Self) -> bool {
        let written = |hint: &Hint| (hint.subject, hint.allowed);
        self.sight != old.sight || !self.hints.iter().map(written).eq(old.hints.iter().map(written))
    }

    /// Whether the declaration is visible to fewer files than `old` was.
    pub fn hide_more_than(&self, old: &Self) -> bool {
        self.sight < old.sight
    }

    /// Whether the change from `old` is safe for users: nothing became less visible, and no hint was withdrawn.
    pub(crate) fn still_fit(&self, old: &Self) -> bool {
        let still_holds = |was: &Hint| {
            let rest = &self.hints[self.hints.partition_point(|hint| hint.subject < was.subject)..];
            let now = &rest[..rest.partition_point(|hint| hint.subject == was.subject)];
            now.is_empty() || now.iter().any(|hint| hint.allowed == was.allowed || hint.code == was.code)
        };
        !self.hide_more_than(old) && old.hints.iter().all(still_holds)
    }
}
