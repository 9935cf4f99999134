//! Defines the attributes of a signature that are compared by their own rules: visibility and type hints.

#[derive(Debug, Default, PartialEq)]
pub struct SignatureAttributes {
    /// The types that the signature's annotations allow. They are sorted, so that two signatures can be compared and
    /// the hints of one subject found by binary search.
    pub(crate) type_hints: Vec<TypeHint>,
    pub(crate) visibility: Visibility,
}

/// One type that an annotation allows, in a language that does not enforce annotations. Python's `a: int | str` gives
/// two hints.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TypeHint {
    /// A hash that identifies what is annotated.
    pub subject: u64,
    /// A hash of the allowed type.
    pub allowed: u64,
    /// A hash of the annotated code. If this is unchanged, a new annotation cannot change what users get at run time.
    pub code: u64,
}

/// Leaves out `code`, so that a signature prints the same when only its body changes.
impl std::fmt::Debug for TypeHint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (self.subject, self.allowed).fmt(f)
    }
}

/// Who can name a declaration, from the fewest to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visibility {
    #[default]
    Private,
    /// The declaration is visible within its own package or crate.
    Package,
    Public,
}

impl SignatureAttributes {
    pub fn differ_from(&self, old: &Self) -> bool {
        let written = |hint: &TypeHint| (hint.subject, hint.allowed);
        self.visibility != old.visibility || !self.type_hints.iter().map(written).eq(old.type_hints.iter().map(written))
    }

    /// Whether the declaration is visible to fewer files than `old` was.
    pub fn is_less_visible_than(&self, old: &Self) -> bool {
        self.visibility < old.visibility
    }

    /// Whether the change from `old` is safe for users: nothing became less visible, and no hint was withdrawn.
    pub(crate) fn are_compatible_with(&self, old: &Self) -> bool {
        let still_holds = |was: &TypeHint| {
            let rest = &self.type_hints[self.type_hints.partition_point(|hint| hint.subject < was.subject)..];
            let now = &rest[..rest.partition_point(|hint| hint.subject == was.subject)];
            now.is_empty() || now.iter().any(|hint| hint.allowed == was.allowed || hint.code == was.code)
        };
        !self.is_less_visible_than(old) && old.type_hints.iter().all(still_holds)
    }
}
