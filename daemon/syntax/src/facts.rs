//! The facts of one file, in terms that every language shares.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::Access;

pub type Name = CompactString;

/// The name under which a value that replaces the whole module is exported (`module.exports = x`).
pub const WHOLE_EXPORT: &str = "module.exports";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub imports: Vec<Import>,
    pub bindings: Vec<Binding>,
    pub declarations: Vec<Declaration>,
    /// Sorted by name.
    pub exports: Vec<Export>,
    /// Indices of the imports whose every export is passed on.
    pub star_exports: Vec<u32>,
    /// Sorted by target; one for each pair of target and owner.
    pub uses: Vec<Use>,
    pub surface: Surface,
    pub flaw: Option<Flaw>,
    /// Lines that load a module whose name is only known at run time.
    pub computed_imports: Vec<u32>,
    /// Module names, possibly with a `*`, that this file declares to exist.
    pub ambient_modules: Vec<Name>,
    /// Other files can use what it declares without importing it.
    pub declares_globals: bool,
    /// Its top-level code registers test cases.
    pub declares_tests: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub specifier: Name,
    pub line: u32,
    pub kind: ImportKind,
    /// Erased by the compiler, so it loads nothing.
    pub type_only: bool,
    /// The author expects that it may fail: it is in a `try`, or its error is suppressed.
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImportKind {
    Static,
    Require,
    Dynamic,
    /// A file named by its path: `new URL(..)`, `require.resolve(..)`, `<script src>`.
    Path,
    /// Every file that matches a pattern.
    Glob,
    Mock,
    /// Adds declarations to another module.
    Augment,
    /// Loaded by compiled JSX. The specifier is empty unless a pragma gives it.
    JsxRuntime,
    /// In a test runner's config: loaded before every test.
    TestSetup,
    /// In a test runner's config: the JSX runtime of the files under test.
    TestJsxRuntime,
}

/// A part of an imported module that the file takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub import: u32,
    pub access: Access,
    pub line: u32,
    pub if_missing: IfMissing,
}

/// What happens when a binding names something that its module does not export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IfMissing {
    Error,
    /// It is merely `undefined`, which code may be testing for.
    Undefined,
    Expected,
}

/// A top-level name. Overloads and merged declarations are one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub name: Name,
    pub kind: DeclarationKind,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeclarationKind {
    Function,
    Class,
    Variable,
    Interface,
    Type,
    Enum,
    Namespace,
}

impl DeclarationKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Class => "class",
            Self::Variable => "variable",
            Self::Interface => "interface",
            Self::Type => "type",
            Self::Enum => "enum",
            Self::Namespace => "namespace",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Export {
    pub name: Name,
    pub target: Item,
    pub line: u32,
}

/// An index into [`Facts::declarations`] or [`Facts::bindings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Item {
    Declaration(u32),
    Binding(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub target: Item,
    /// The declaration that the use is in; `None` for top-level code.
    pub owner: Option<u32>,
    pub line: u32,
    pub type_only: bool,
}

/// How far [`Facts::exports`] can be trusted to list everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Surface {
    /// The language guarantees it.
    Declared,
    /// Plain assignments to `module.exports`, which is also the default export.
    Assigned,
    #[default]
    Open,
}

/// Why the facts of a source file are incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flaw {
    Syntax { line: u32 },
    TooDeep,
    TooLarge,
    Binary,
    NotRegular,
    Unreadable,
}

impl Flaw {
    /// Whether the file's imports are known in spite of it.
    pub fn keeps_imports(self) -> bool {
        matches!(self, Self::Syntax { .. } | Self::TooDeep)
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Syntax { line } => write!(f, "has a syntax error at line {line}; only its imports were read"),
            Self::TooDeep => f.write_str("is nested too deeply to parse; only its imports were read"),
            Self::TooLarge => write!(f, "is larger than {} MiB and was not read", crate::MAX_SOURCE_BYTES >> 20),
            Self::Binary => f.write_str("is binary and was not read"),
            Self::NotRegular => f.write_str("is not a regular file and was not read"),
            Self::Unreadable => f.write_str("could not be read"),
        }
    }
}

impl Facts {
    pub fn flawed(flaw: Flaw) -> Self {
        Self { flaw: Some(flaw), ..Self::default() }
    }

    pub fn export(&self, name: &str) -> Option<&Export> {
        let at = self.exports.binary_search_by(|export| export.name.as_str().cmp(name));
        at.ok().map(|at| &self.exports[at])
    }

    pub fn declaration(&self, name: &str) -> Option<u32> {
        let at = self.declarations.iter().position(|declaration| declaration.name == name);
        at.map(|at| at as u32)
    }

    pub fn uses_of(&self, item: Item) -> &[Use] {
        let start = self.uses.partition_point(|used| used.target < item);
        let rest = &self.uses[start..];
        &rest[..rest.partition_point(|used| used.target == item)]
    }

    /// Adds an import that cannot be narrowed: top-level code uses all of the module.
    pub(crate) fn push_opaque_import(&mut self, import: Import) {
        let (line, type_only) = (import.line, import.type_only);
        let target = Item::Binding(self.bindings.len() as u32);
        self.uses.push(Use { target, owner: None, line, type_only });
        self.bindings.push(Binding {
            import: self.imports.len() as u32,
            access: Access::WHOLE,
            line,
            if_missing: IfMissing::Expected,
        });
        self.imports.push(import);
    }
}

impl Import {
    pub(crate) fn new(specifier: &str, line: u32, kind: ImportKind) -> Self {
        Self { specifier: specifier.into(), line, kind, type_only: false, optional: false }
    }
}
