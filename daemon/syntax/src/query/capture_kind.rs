//! Defines what each capture name in a query file means. The crate's README.md describes the captures in full.

use super::spans::Span;
use crate::{DeclarationKind, ImportKind};

/// A capture that only labels a span of text, such as `@body`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Zone {
    /// Names that are not uses.
    Ignore,
    /// An exception to [`Self::Ignore`], or a comment that counts as code, such as `//go:embed`.
    Keep,
    /// Code whose imports are only for type checking.
    TypeOnly,
    /// Code whose imports may fail, such as the body of a `try`.
    MayFail,
    /// The part of a declaration that is not its signature.
    Body,
    /// A parameter that callers can leave out.
    Optional,
    /// A member that users must supply or handle.
    Required,
    /// A docstring.
    Comment,
    /// The tokens around a group of declarations, such as Go's `const ( .. )`.
    Wrapper,
    /// Code that makes the file a test.
    Test,
    /// Code that creates top-level names which the file does not list.
    GeneratesNames,
    /// Code that could create such names but seldom does, such as Python's `locals()`.
    ReadsNamesDynamically,
    /// A key in a literal, which is a use only if no field has that name.
    Key,
    /// Code that makes a constant's value depend on its position, such as Go's `iota`.
    AutoNumbered,
    /// A field whose position matters.
    Ordered,
    /// A decorator or base that turns a class's fields into constructor parameters, such as `@dataclass`.
    Record,
    /// A field of such a class.
    Field,
    /// The name of a constructor.
    Constructor,
    /// Code that gives a declaration members which the file does not list, such as a superclass or a derive.
    UnlistedMembers,
    /// A further name under which a declaration is exported.
    Exported,
    /// A build condition, such as `#[cfg(..)]`.
    Condition,
    /// An import whose path is computed at run time.
    Computed,
    /// An annotation by which a framework finds a class.
    Injected,
}

pub(super) const ZONE_COUNT: usize = Zone::Injected as usize + 1;

/// The meaning of one capture name.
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
    ImportStatement,
    ImportTree,
    Item,
    Alias,
    Zone(Zone),
    /// A capture whose name starts with `_`. It is used only by a predicate in the query.
    Helper,
}

/// How a name is bound, which decides where it is visible.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binder {
    /// The name is visible from its position to the end of its scope.
    Local,
    /// The name is visible in its whole scope.
    Hoisted,
    /// The capture is a pattern, and every lower-case name in it is a local.
    Pattern,
    /// The name is top-level wherever it is bound, as with Python's `global`.
    Global,
    /// The name is a nested declaration, which is visible in the given scope.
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
            "import" => Self::ImportStatement,
            "import_tree" => Self::ImportTree,
            "item" => Self::Item,
            "alias" => Self::Alias,
            "ignore" => Self::Zone(Zone::Ignore),
            "keep" => Self::Zone(Zone::Keep),
            "type_only" => Self::Zone(Zone::TypeOnly),
            "may_fail" => Self::Zone(Zone::MayFail),
            "body" => Self::Zone(Zone::Body),
            "optional" => Self::Zone(Zone::Optional),
            "required" => Self::Zone(Zone::Required),
            "comment" => Self::Zone(Zone::Comment),
            "wrapper" => Self::Zone(Zone::Wrapper),
            "test" => Self::Zone(Zone::Test),
            "generates_names" => Self::Zone(Zone::GeneratesNames),
            "reads_names_dynamically" => Self::Zone(Zone::ReadsNamesDynamically),
            "key" => Self::Zone(Zone::Key),
            "auto_numbered" => Self::Zone(Zone::AutoNumbered),
            "ordered" => Self::Zone(Zone::Ordered),
            "record" => Self::Zone(Zone::Record),
            "field" => Self::Zone(Zone::Field),
            "constructor" => Self::Zone(Zone::Constructor),
            "unlisted_members" => Self::Zone(Zone::UnlistedMembers),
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
