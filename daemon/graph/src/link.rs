//! Where one import leads.

use nexus_syntax::ImportKind;
use smallvec::SmallVec;

use crate::FileId;

#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    /// The first file is the compiler's choice. Any other is loaded in its place at run time, as
    /// `a.js` is for `a.d.ts`, or matches the same pattern.
    Files {
        files: SmallVec<[FileId; 2]>,
        /// Found by convention, such as the source of an unbuilt `dist/`.
        inferred: bool,
    },
    /// A package from outside the repository.
    External,
    /// Nothing to follow: a module of the platform, or a hint that names no file.
    Nothing,
    /// It should be a file of the repository, and none fits.
    Unresolved,
}

impl Link {
    pub fn files(&self) -> &[FileId] {
        match self {
            Self::Files { files, .. } => files,
            _ => &[],
        }
    }
}

/// The `relation` of the edge to the `position`th file of a link.
pub fn relation_of(kind: ImportKind, position: usize) -> &'static str {
    match kind {
        ImportKind::Static | ImportKind::Require | ImportKind::Dynamic if position == 0 => "imports",
        ImportKind::Mock => "mocks",
        ImportKind::Augment => "augments",
        ImportKind::JsxRuntime | ImportKind::TestJsxRuntime => "jsx-runtime",
        ImportKind::TestSetup => "test-setup",
        _ => "loads",
    }
}
