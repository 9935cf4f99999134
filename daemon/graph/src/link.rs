//! Where one import leads.

use nexus_syntax::{Access, ImportKind, Name};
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
    /// What a path means in a language whose imports name more than files.
    Parts(Box<Parts>),
    /// A package from outside the repository.
    External,
    /// Nothing to follow: a module of the platform, or a hint that names no file.
    Nothing,
    /// It should be a file of the repository, and none fits.
    Unresolved,
}

/// Parts of files. There may be none, for a package that is there and has no file of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts {
    files: SmallVec<[FileId; 2]>,
    /// One for each file.
    accesses: SmallVec<[Access; 1]>,
    /// How many of the files declare the thing. The rest pass it on, or only describe it.
    declaring: usize,
    inferred: bool,
    /// A name in the path that a file seems to lack or to keep private. The link stands, since it may be inherited or made.
    pub(crate) withheld: Option<Box<(Name, FileId)>>,
}

impl Parts {
    pub(crate) fn declaring(files: impl IntoIterator<Item = FileId>, access: &Access) -> Self {
        let mut parts = Self::default();
        files.into_iter().for_each(|file| parts.add(file, access.clone(), true));
        parts
    }

    pub(crate) fn add(&mut self, file: FileId, access: Access, declares: bool) {
        let at = if declares { self.declaring } else { self.files.len() };
        self.files.insert(at, file);
        self.accesses.insert(at, access);
        self.declaring += usize::from(declares);
    }
}

impl From<Parts> for Link {
    fn from(parts: Parts) -> Self {
        Self::Parts(Box::new(parts))
    }
}

impl Link {
    /// Unless there are no files.
    pub(crate) fn to_files(files: impl IntoIterator<Item = FileId>, inferred: bool) -> Option<Self> {
        let files: SmallVec<_> = files.into_iter().collect();
        (!files.is_empty()).then_some(Self::Files { files, inferred })
    }

    pub(crate) fn guessed(mut self, is_guess: bool) -> Self {
        if let Self::Parts(parts) = &mut self {
            parts.inferred = is_guess;
        }
        self
    }

    pub fn files(&self) -> &[FileId] {
        match self {
            Self::Files { files, .. } => files,
            Self::Parts(parts) => &parts.files,
            _ => &[],
        }
    }

    pub fn is_inferred(&self) -> bool {
        matches!(self, Self::Files { inferred: true, .. }) || matches!(self, Self::Parts(parts) if parts.inferred)
    }

    /// Each file, with the part of it that a binding for `written` takes.
    pub(crate) fn sources<'l>(&'l self, written: &'l Access) -> impl Iterator<Item = (FileId, &'l Access)> {
        self.files().iter().enumerate().map(move |(at, &file)| match self {
            Self::Parts(parts) if written.is_whole() => (file, &parts.accesses[at]),
            _ => (file, written),
        })
    }

    /// Whether the `position`th file is merely on the way to what is meant.
    pub(crate) fn only_passes(&self, position: usize) -> bool {
        matches!(self, Self::Parts(parts) if position >= parts.declaring)
    }

    /// The `relation` of the edge to the `position`th file.
    pub fn relation(&self, kind: ImportKind, position: usize) -> &'static str {
        match kind {
            _ if self.only_passes(position) => "through",
            _ if matches!(self, Self::Parts(_)) || kind.is_stated() && position == 0 => "imports",
            ImportKind::Mock => "mocks",
            ImportKind::Augment => "augments",
            ImportKind::JsxRuntime | ImportKind::TestJsxRuntime => "jsx-runtime",
            ImportKind::TestSetup => "test-setup",
            _ => "loads",
        }
    }
}
