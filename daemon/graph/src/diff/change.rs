//! Defines [`Change`], which is one thing that a diff changed.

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
    /// The name that changed, or `None` if the change is to the file as a whole.
    pub symbol: Option<Name>,
    pub kind: ChangeKind,
    pub line: Option<u32>,
    pub exported: bool,
    /// Whether a changed signature still accepts all code that the old one accepted.
    pub compatible: bool,
    /// The signature before and after the diff. Both are `None` if only the body changed.
    pub before: Option<String>,
    pub after: Option<String>,
    /// For a removed symbol, the added symbol that has the same signature under another name.
    pub renamed_to: Option<Name>,
    /// Whether no test reaches the change. It is `None` for a change that tests cannot run, such as one to a type.
    pub untested: Option<bool>,
    /// A declaration that was removed from the same file, although this symbol still uses it.
    pub(crate) missing_declaration: Option<Name>,
    /// The overloads that were removed or changed, as symbols of the old model. Their calls may now resolve to others.
    pub(crate) former_overloads: Vec<SymbolId>,
    /// The uses of the symbol. They are collected only for a change that may break them.
    pub followers: Followers,
    /// Whether the signature changed only through a type that it mentions. That type has a `Change` of its own.
    pub(crate) is_indirect: bool,
    /// A hash of the new code. It is equal when two branches made the same change.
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
            missing_declaration: None,
            former_overloads: Vec::new(),
            before: None,
            after: None,
            renamed_to: None,
            followers: Followers::default(),
            is_indirect: false,
            result: 0,
            origin,
        }
    }

    pub(super) fn with_signatures(self, before: Option<String>, after: Option<String>) -> Self {
        if self.kind == ChangeKind::Body { self } else { Self { before, after, ..self } }
    }

    /// Returns the symbol's unqualified name, such as `add` for `Cart.add`.
    pub(super) fn name(&self) -> &str {
        last_name(self.symbol.as_deref().unwrap_or_default())
    }

    /// Whether code that worked before may have to be updated because of this change.
    pub fn obliges(&self) -> bool {
        match self.kind {
            ChangeKind::Removed => self.symbol.is_some() && self.origin != Cause::Dependency,
            ChangeKind::Signature => !self.compatible,
            _ => matches!(self.origin, Cause::NewRequiredMember { .. }),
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

/// What exactly changed, which decides where to look for its users.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    /// Nothing outside the file can notice the change.
    Private,
    File,
    Declaration(u32),
    /// A member changed. The symbols are its overloads in the file's new model.
    Member(Vec<SymbolId>),
    /// A type gained a member that all code which constructs, matches or implements the type must name.
    NewRequiredMember {
        declaration: u32,
        /// Another required member, as a symbol of the old model. The existing implementers are found through it.
        former_sibling: Option<SymbolId>,
    },
    Export,
    /// The visibility of a Rust `use` changed. Users that lose access are reported as broken imports.
    Visibility,
    /// A Rust `mod` statement became public or private. The number is its index among the file's imports.
    Submodule(u32),
    /// Only comments or formatting changed, but some file imports this one as raw text.
    Text,
    Dependency,
    /// A manifest changed in a way that only the files which import it can notice.
    Importers,
    /// The file was deleted or moved, so its users are in the old graph.
    FormerFile,
    /// An export was removed, so its users are in the old graph.
    FormerExport(Name),
    /// A member or some of its overloads were removed. The symbols belong to the file's old model.
    FormerMember(Vec<SymbolId>),
}

/// Detects renames in one file. A removed and an added symbol are paired if only those two share a signature.
pub(super) fn detect_renames(changes: &mut [Change]) {
    let shape = |change: &Change, signature: &Option<String>| {
        let owner = change.symbol.as_deref()?.strip_suffix(change.name())?;
        Some((owner.to_owned(), signature.as_ref()?.replacen(change.name(), "", 1)))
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
