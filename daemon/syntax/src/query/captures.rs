//! What each capture of a query means. The crate's README.md describes them.

use super::marks::Span;
use crate::{DeclarationKind, ImportKind};

/// Captures that only say something about a stretch of the text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Zone {
    Ignore,
    Keep,
    Types,
    Attempt,
    Body,
    Optional,
    Required,
    Comment,
    Wrapper,
    Test,
    Open,
    Ajar,
    Key,
    Counted,
    Ordered,
    Record,
    Field,
    Constructor,
    Unlisted,
    Exported,
    Condition,
    Computed,
    Injected,
}

pub(super) const ZONES: usize = Zone::Injected as usize + 1;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Capture {
    Name,
    Member,
    Words,
    Placeholders,
    Scope,
    Binds(Binder),
    After,
    Outside,
    Declares(DeclarationKind),
    Package,
    Namespace,
    Declared,
    Receiver,
    Trait,
    Import(ImportKind),
    Statement,
    Tree,
    Item,
    Alias,
    Zone(Zone),
    /// Only there for a predicate.
    Helper,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binder {
    /// Visible from there on.
    Local,
    /// Visible in all of its scope.
    Hoisted,
    /// Every lower-case name in it is a local.
    Pattern,
    /// A top-level name, wherever it stands.
    Global,
    /// A declaration that is visible in this scope.
    Nested(Span),
}

impl Capture {
    pub fn named(name: &str) -> Self {
        match name {
            "name" => Self::Name,
            "member" => Self::Member,
            "words" => Self::Words,
            "placeholders" => Self::Placeholders,
            "scope" => Self::Scope,
            "local" => Self::Binds(Binder::Local),
            "hoisted" => Self::Binds(Binder::Hoisted),
            "pattern" => Self::Binds(Binder::Pattern),
            "global" => Self::Binds(Binder::Global),
            "after" => Self::After,
            "outside" => Self::Outside,
            "function" => Self::Declares(DeclarationKind::Function),
            "class" => Self::Declares(DeclarationKind::Class),
            "variable" => Self::Declares(DeclarationKind::Variable),
            "interface" => Self::Declares(DeclarationKind::Interface),
            "type" => Self::Declares(DeclarationKind::Type),
            "enum" => Self::Declares(DeclarationKind::Enum),
            "module" => Self::Declares(DeclarationKind::Namespace),
            "method" => Self::Declares(DeclarationKind::Method),
            "extension" => Self::Declares(DeclarationKind::Extension),
            "macro" => Self::Declares(DeclarationKind::Macro),
            "package" => Self::Package,
            "namespace" => Self::Namespace,
            "declared" => Self::Declared,
            "receiver" => Self::Receiver,
            "trait" => Self::Trait,
            "static" => Self::Import(ImportKind::Static),
            "named" => Self::Import(ImportKind::Named),
            "star" => Self::Import(ImportKind::Star),
            "require" => Self::Import(ImportKind::Require),
            "dynamic" => Self::Import(ImportKind::Dynamic),
            "searched" => Self::Import(ImportKind::Searched),
            "everywhere" => Self::Import(ImportKind::Everywhere),
            "effect" => Self::Import(ImportKind::Effect),
            "file" => Self::Import(ImportKind::Path),
            "glob" => Self::Import(ImportKind::Glob),
            "quoted" => Self::Import(ImportKind::Quoted),
            "import" => Self::Statement,
            "tree" => Self::Tree,
            "item" => Self::Item,
            "alias" => Self::Alias,
            "ignore" => Self::Zone(Zone::Ignore),
            "keep" => Self::Zone(Zone::Keep),
            "types" => Self::Zone(Zone::Types),
            "attempt" => Self::Zone(Zone::Attempt),
            "body" => Self::Zone(Zone::Body),
            "optional" => Self::Zone(Zone::Optional),
            "required" => Self::Zone(Zone::Required),
            "comment" => Self::Zone(Zone::Comment),
            "wrapper" => Self::Zone(Zone::Wrapper),
            "test" => Self::Zone(Zone::Test),
            "open" => Self::Zone(Zone::Open),
            "ajar" => Self::Zone(Zone::Ajar),
            "key" => Self::Zone(Zone::Key),
            "counted" => Self::Zone(Zone::Counted),
            "ordered" => Self::Zone(Zone::Ordered),
            "record" => Self::Zone(Zone::Record),
            "field" => Self::Zone(Zone::Field),
            "constructor" => Self::Zone(Zone::Constructor),
            "unlisted" => Self::Zone(Zone::Unlisted),
            "exported" => Self::Zone(Zone::Exported),
            "condition" => Self::Zone(Zone::Condition),
            "computed" => Self::Zone(Zone::Computed),
            "injected" => Self::Zone(Zone::Injected),
            _ => {
                assert!(name.starts_with('_'), "a bundled query has the unknown capture @{name}");
                Self::Helper
            }
        }
    }
}
