//! What a signature says beside its parts: who can name it, and the types that nothing enforces.

#[derive(Debug, Default, PartialEq)]
pub struct Terms {
    /// Sorted.
    pub(crate) hints: Vec<Hint>,
    pub(crate) sight: Sight,
}

/// A type that an annotation allows, in a language that does not enforce it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hint {
    pub subject: u64,
    pub allowed: u64,
    /// The code that it describes. While that is the same, so is what users get.
    pub code: u64,
}

/// Without the code, so that a signature prints the same whatever its body.
impl std::fmt::Debug for Hint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (self.subject, self.allowed).fmt(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    #[default]
    Private,
    Confined,
    Public,
}

impl Terms {
    pub fn differ_from(&self, old: &Self) -> bool {
        let written = |hint: &Hint| (hint.subject, hint.allowed);
        self.sight != old.sight || !self.hints.iter().map(written).eq(old.hints.iter().map(written))
    }

    /// Whether fewer files can name the declaration.
    pub fn hide_more_than(&self, old: &Self) -> bool {
        self.sight < old.sight
    }

    pub(crate) fn still_fit(&self, old: &Self) -> bool {
        let still_holds = |was: &Hint| {
            let rest = &self.hints[self.hints.partition_point(|it| it.subject < was.subject)..];
            let now = &rest[..rest.partition_point(|it| it.subject == was.subject)];
            now.is_empty() || now.iter().any(|it| it.allowed == was.allowed || it.code == was.code)
        };
        !self.hide_more_than(old) && old.hints.iter().all(still_holds)
    }
}
