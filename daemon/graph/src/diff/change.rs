//! One thing that a diff changed.

use nexus_syntax::Name;
use nexus_syntax::model::SymbolId;
use rustc_hash::FxHashMap;

use super::Followers;
use crate::Path;
use crate::blast::places::last_name;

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
    /// The head of the declaration on each side that has it, unless only the body changed.
    pub before: Option<String>,
    pub after: Option<String>,
    /// For what was removed: the symbol that was added with the same head under another name.
    pub renamed_to: Option<Name>,
    /// Whether no test reaches it; `None` where that question makes no sense.
    pub untested: Option<bool>,
    /// A declaration that has gone from its file, though this still uses it.
    pub(crate) lacks: Option<Name>,
    /// In the earlier model: the overloads that went or got another signature. Their calls may now mean another.
    pub(crate) former_overloads: Vec<SymbolId>,
    /// Its uses, if they may have to follow it.
    pub followers: Followers,
    /// Only the type of a parameter changed, where that is declared. It is a change of its own.
    pub(crate) is_induced: bool,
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
            former_overloads: Vec::new(),
            before: None,
            after: None,
            renamed_to: None,
            followers: Followers::default(),
            is_induced: false,
            result: 0,
            origin,
        }
    }

    pub(super) fn headed(self, before: Option<String>, after: Option<String>) -> Self {
        if self.kind == ChangeKind::Body { self } else { Self { before, after, ..self } }
    }

    /// The last name of its symbol.
    pub(super) fn name(&self) -> &str {
        last_name(self.symbol.as_deref().unwrap_or_default())
    }

    /// Whether code that worked may have to follow it.
    pub fn obliges(&self) -> bool {
        match self.kind {
            ChangeKind::Removed => self.symbol.is_some() && self.origin != Cause::Dependency,
            ChangeKind::Signature => !self.compatible,
            _ => matches!(self.origin, Cause::Demand { .. }),
        }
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
    /// A member with its overloads, in the later model of its file.
    Member(Vec<SymbolId>),
    /// A new member that whoever makes, matches or implements its type must name.
    Demand {
        declaration: u32,
        /// In the earlier model: another member that every implementer has.
        former_sibling: Option<SymbolId>,
    },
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

/// Pairs what one file lost with what it gained, where each has just one such partner.
pub(super) fn note_renames(changes: &mut [Change]) {
    let shape = |change: &Change, head: &Option<String>| {
        let owner = change.symbol.as_deref()?.strip_suffix(change.name())?;
        Some((owner.to_owned(), head.as_ref()?.replacen(change.name(), "", 1)))
    };
    let mut sides = FxHashMap::<_, [Vec<usize>; 2]>::default();
    for (at, change) in changes.iter().enumerate() {
        match change.kind {
            ChangeKind::Removed if let Some(shape) = shape(change, &change.before) => {
                sides.entry(shape).or_default()[0].push(at)
            }
            ChangeKind::Added if let Some(shape) = shape(change, &change.after) => {
                sides.entry(shape).or_default()[1].push(at)
            }
            _ => {}
        }
    }
    for [removed, added] in sides.into_values() {
        if let (&[removed], &[added]) = (&removed[..], &added[..]) {
            changes[removed].renamed_to = changes[added].symbol.clone();
            changes[removed].after = changes[added].after.clone();
        }
    }
}
