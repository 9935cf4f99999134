//! Defines [`Link`], the result of resolving one import.

use nexus_syntax::{Access, ImportKind, Name};
use smallvec::SmallVec;

use crate::FileId;

#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    /// The import names whole files. The first is the one that the compiler picks. Any others are loaded in its place
    /// at run time, as `a.js` is for `a.d.ts`, or match the same glob.
    Files {
        files: SmallVec<[FileId; 2]>,
        /// Whether the files were guessed by convention, such as the source of an unbuilt `dist/`.
        inferred: bool,
    },
    /// The import names declarations inside files, as it does in Python, Go, Rust and Java.
    Parts(Box<Parts>),
    /// The import names a package from outside the repository.
    External,
    /// There is nothing to follow: the import is a standard module, or was only a guess that matched no file.
    Nothing,
    /// The import should lead to a file in the repository, but none matches.
    Unresolved,
}

/// The declarations that an import leads to. The list is empty for a package that exists but has no file of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts {
    files: SmallVec<[FileId; 2]>,
    /// The imported part of each entry in `files`.
    accesses: SmallVec<[Access; 1]>,
    /// The number of leading entries in `files` that declare the name. The rest re-export it or are type stubs.
    declaring: usize,
    inferred: bool,
    /// A name in the import path that a file seems to lack or to keep private, with that file. The link is kept, since
    /// the name may be inherited or generated.
    pub(crate) inaccessible: Option<Box<(Name, FileId)>>,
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
    /// Returns a link to `files`, or `None` if there are none.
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

    /// Returns each target file with the part of it that is imported. `written` is the part that the import statement
    /// names.
    pub(crate) fn sources<'l>(&'l self, written: &'l Access) -> impl Iterator<Item = (FileId, &'l Access)> {
        self.files().iter().enumerate().map(move |(at, &file)| match self {
            Self::Parts(parts) if written.is_whole() => (file, &parts.accesses[at]),
            _ => (file, written),
        })
    }

    /// Whether the file at `position` only re-exports or describes the name, and does not declare it.
    pub(crate) fn only_reexports(&self, position: usize) -> bool {
        matches!(self, Self::Parts(parts) if position >= parts.declaring)
    }

    /// Returns the label that the API shows for the edge to the file at `position`.
    pub fn relation(&self, kind: ImportKind, position: usize) -> &'static str {
        match kind {
            _ if self.only_reexports(position) => "through",
            _ if matches!(self, Self::Parts(_)) || kind.is_stated() && position == 0 => "imports",
            ImportKind::Mock => "mocks",
            ImportKind::Augment => "augments",
            ImportKind::JsxRuntime | ImportKind::TestJsxRuntime => "jsx-runtime",
            ImportKind::TestSetup => "test-setup",
            _ => "loads",
        }
    }
}
