//! One thing that a diff changed.

use nexus_syntax::Name;
use nexus_syntax::model::SymbolId;

use crate::Path;
use crate::testing::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Removed,
    Signature,
    Module,
    Body,
    Added,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub file: Path,
    /// `None` for the file as a whole.
    pub symbol: Option<Name>,
    pub kind: ChangeKind,
    pub line: Option<u32>,
    pub exported: bool,
    /// A signature that every former user still fits.
    pub compatible: bool,
    /// Whether no test reaches it; `None` where that question makes no sense.
    pub untested: Option<bool>,
    /// A declaration that has gone from its file, though this still uses it.
    pub(crate) lacks: Option<Name>,
    /// The users that must follow it, edited or not.
    pub obliged: Vec<(Path, Role)>,
    /// Equal when two branches made the same change.
    pub(crate) result: u64,
    pub(crate) origin: Cause,
}

impl Change {
    pub(super) fn new(file: &Path, symbol: Option<&str>, kind: ChangeKind, origin: Cause) -> Self {
        let (file, symbol) = (file.clone(), symbol.map(Name::from));
        Self {
            file,
            symbol,
            kind,
            line: None,
            exported: true,
            compatible: false,
            untested: None,
            lacks: None,
            obliged: Vec::new(),
            result: 0,
            origin,
        }
    }

    pub(super) fn is_of_a_member(&self) -> bool {
        matches!(self.origin, Cause::Member(_) | Cause::FormerMember(_))
    }

    pub(super) fn drops_a_dependency(&self) -> bool {
        self.origin == Cause::Dependency && self.kind == ChangeKind::Removed
    }

    /// Whether this is the change that records a file's move to a new path.
    pub fn is_move(&self) -> bool {
        self.origin == Cause::FormerFile && self.kind == ChangeKind::Module
    }
}

/// Where to look for the users of a change.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    /// Nothing outside the file can notice.
    Nowhere,
    File,
    Declaration(u32),
    /// A method with its overloads, in the later model of its file.
    Member(Vec<SymbolId>),
    Export,
    /// Who can see a Rust `use`. Users that no longer can have broken imports, and the rest still fit.
    Visibility,
    /// A Rust `mod` statement, by its import, that became public or private.
    Submodule(u32),
    /// Only the text changed, which some file imports.
    Text,
    Dependency,
    /// A manifest changed in ways that only its importers can notice.
    Importers,
    FormerFile,
    FormerExport(Name),
    /// The same as [`Self::Member`], in the earlier model.
    FormerMember(Vec<SymbolId>),
}
