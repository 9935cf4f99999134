//! Defines the facts of one file, in a form that all languages share.

use std::sync::LazyLock;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::model::Model;
use crate::{Access, LanguageFacts};

pub type Name = CompactString;

/// The export name that is given to `x` in `module.exports = x`, where one value replaces the whole module.
pub const WHOLE_EXPORT: &str = "module.exports";

/// What one file imports, declares, exports and uses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub imports: Vec<Import>,
    pub bindings: Vec<Binding>,
    pub declarations: Vec<Declaration>,
    /// The exports, sorted by name.
    pub exports: Vec<Export>,
    /// The indices of the imports that are re-exported whole, as in `export * from "./a"`.
    pub star_exports: Vec<u32>,
    /// The uses, sorted by target. There is one for each pair of target and owner.
    pub uses: Vec<Use>,
    pub surface: Surface,
    pub flaw: Option<Flaw>,
    /// The lines that load a module whose name is only known at run time, as in `require(name)`.
    pub computed_imports: Vec<u32>,
    /// The module names that this file declares to exist, as in `declare module "*.svg"`.
    pub ambient_modules: Vec<Name>,
    /// Whether other files can use this file's declarations without importing them.
    pub declares_globals: bool,
    /// Whether the file's top-level code registers test cases.
    pub declares_tests: bool,
    /// The packages or inline modules that the file's code is in. Imports and exports refer to them by a number that
    /// starts at 1.
    pub namespaces: Vec<Name>,
    /// The declarations that extend a type, such as an `impl` block or a Go method. Each is paired with the items that
    /// may be that type, the likeliest first.
    pub extensions: Vec<(u32, Item)>,
    /// The first line that registers the file with a framework, which can then load it without an import.
    pub injected_at: Option<u32>,
    /// The file's symbols at every depth, and its references to members.
    pub model: Model,
    pub(crate) language_facts: Option<Box<LanguageFacts>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub specifier: Name,
    pub line: u32,
    pub kind: ImportKind,
    /// Whether the compiler erases the import, so that it loads nothing at run time.
    pub type_only: bool,
    /// Whether the import is allowed to fail, because it is in a `try` or its error is suppressed.
    pub optional: bool,
    /// Whether the imported names are for this file only, and not meant to be re-exported.
    pub private: bool,
    /// Whether the import is inside a function or block, and applies only there.
    pub is_nested: bool,
    /// The number of the namespace that contains the import; see [`Facts::namespace`].
    pub namespace: u16,
}

/// The way in which a file refers to another file or module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImportKind {
    Static,
    Require,
    Dynamic,
    /// A file named by its path: `new URL(..)`, `require.resolve(..)`, `<script src>`.
    Path,
    /// A pattern that imports every matching file, as in `import.meta.glob("./*.ts")`.
    Glob,
    Mock,
    /// A block that adds declarations to another module, as in `declare module "./a" { .. }`.
    Augment,
    /// The runtime that compiled JSX loads. The specifier is empty unless a `@jsxImportSource` comment gives it.
    JsxRuntime,
    /// A file that a test runner's config loads before every test.
    TestSetup,
    /// The JSX runtime that a test runner's config sets for the files under test.
    TestJsxRuntime,
    /// A path that is looked up only on the search path, as in `#include <a.h>`.
    Searched,
    /// An import that applies to every file of the project, such as `global using` or `#[macro_use]`.
    Everywhere,
    /// An import of a package for its side effects only, as in Go's `import _ "a"`.
    Effect,
    /// A statement that imports a module or one of its declarations, as in `use a::b;`.
    Named,
    /// A statement that imports every name of a module or package, as in `use a::*;`.
    Star,
    /// A statement that makes another file a submodule, as in `mod a;`.
    Submodule,
    /// A path in the code that starts at an imported name. After `use a::b;`, the code `b::c` gives `a::b::c`.
    Member,
    /// A name in the code that the file neither declares nor imports.
    Mention,
    /// A key in a literal, such as `a` in Go's `T{a: 1}`. It counts as a [`Self::Mention`] unless it names a field.
    Key,
    /// The name of a called method, which may belong to a trait that is in scope.
    Method,
    /// A file that the language loads implicitly, such as a package's `__init__.py`.
    Implied,
    /// A string that looks like a qualified name, such as `"shop.cart.Cart"`, and so may be looked up at run time.
    Quoted,
}

impl ImportKind {
    /// Whether the import is written as an import statement or call.
    pub fn is_stated(self) -> bool {
        use ImportKind::{Dynamic, Effect, Named, Require, Searched, Star, Static, Submodule};
        matches!(self, Static | Require | Dynamic | Searched | Effect | Named | Star | Submodule)
    }

    /// Whether the import was inferred from a name in ordinary code.
    pub fn is_in_code(self) -> bool {
        matches!(self, Self::Member | Self::Mention | Self::Key | Self::Method)
    }
}

/// The part of an imported module that a file takes, such as `a` in `import { a } from "./m"`.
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
    /// The value is `undefined`, which the code may be testing for.
    Undefined,
    /// The code allows for the name to be missing.
    Expected,
}

/// A top-level name. Overloads and merged declarations of a name count as one declaration.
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
    Method,
    /// A block that adds to a type: `impl`, `extension`.
    Extension,
    Macro,
}

impl DeclarationKind {
    /// Whether the declaration exists only at compile time.
    pub fn is_type(self) -> bool {
        matches!(self, Self::Interface | Self::Type)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Class => "class",
            Self::Variable => "variable",
            Self::Interface => "interface",
            Self::Type => "type",
            Self::Enum => "enum",
            Self::Namespace => "namespace",
            Self::Method => "method",
            Self::Extension => "extension",
            Self::Macro => "macro",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Export {
    pub name: Name,
    pub target: Item,
    pub line: u32,
    /// Whether, by convention, only the export's own package or module should use it.
    pub private: bool,
    /// Whether the compiler hides the export from other packages or crates, as with `pub(crate)`.
    pub package_private: bool,
    /// Whether only the type is exported, as with `export type`.
    pub type_only: bool,
    /// The number of the namespace that contains the export; see [`Facts::namespace`].
    pub namespace: u16,
}

impl Export {
    pub(crate) fn new(name: Name, target: Item, line: u32) -> Self {
        Self { name, target, line, private: false, package_private: false, type_only: false, namespace: 0 }
    }
}

/// An index into [`Facts::declarations`] or [`Facts::bindings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Item {
    Declaration(u32),
    Binding(u32),
}

/// A place where the file's code uses one of its declarations or bindings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub target: Item,
    /// The index of the declaration that contains the use, or `None` for top-level code.
    pub owner: Option<u32>,
    pub line: u32,
    pub type_only: bool,
}

/// How far [`Facts::exports`] can be trusted to list everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Surface {
    /// The language guarantees that the list is complete.
    Declared,
    /// The list comes from assignments, so there may be more exports. Examples are CommonJS, where `module.exports` is
    /// also the default export, and Python code that calls `locals()`.
    Assigned,
    /// The file may export any name.
    #[default]
    Open,
}

/// Why the facts of a source file are incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flaw {
    Syntax { line: u32 },
    TooDeep,
    TooCostly,
    TooLarge,
    Binary,
    NotRegular,
    Unreadable,
}

impl Flaw {
    /// Whether the file's imports are still known despite this flaw.
    pub fn keeps_imports(self) -> bool {
        matches!(self, Self::Syntax { .. } | Self::TooDeep)
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Syntax { line } => write!(f, "has a syntax error at line {line}; only its imports were read"),
            Self::TooDeep => f.write_str("is nested too deeply to parse; only its imports were read"),
            Self::TooCostly => f.write_str("would take too long to parse; its imports may be missing"),
            Self::TooLarge => write!(f, "is larger than {} MiB and was not read", crate::MAX_SOURCE_BYTES >> 20),
            Self::Binary => f.write_str("is binary and was not read"),
            Self::NotRegular => f.write_str("is not a regular file and was not read"),
            Self::Unreadable => f.write_str("could not be read"),
        }
    }
}

/// Returns the name of namespace `number`, counting from 1. Number 0 gives the empty string.
pub(crate) fn namespace_name(namespaces: &[Name], number: u16) -> &str {
    number.checked_sub(1).map_or("", |index| &namespaces[usize::from(index)])
}

impl Facts {
    pub fn flawed(flaw: Flaw) -> Self {
        Self { flaw: Some(flaw), ..Self::default() }
    }

    pub fn export(&self, name: &str) -> Option<&Export> {
        let at = self.exports.binary_search_by(|export| export.name.as_str().cmp(name));
        at.ok().map(|at| &self.exports[at])
    }

    /// Returns every export of this name. There can be several: a module and a function, or one item per platform.
    pub fn exports_named(&self, name: &str) -> &[Export] {
        let rest = &self.exports[self.exports.partition_point(|export| export.name.as_str() < name)..];
        &rest[..rest.partition_point(|export| export.name == name)]
    }

    /// Returns the imports that statements make. They are stored before the imports that are inferred from code.
    pub fn statements(&self) -> impl Iterator<Item = &Import> {
        self.imports.iter().take_while(|import| !import.kind.is_in_code())
    }

    /// Returns the full name of a namespace. Number 0 stands for the file itself, whose name is empty.
    pub fn namespace(&self, number: u16) -> &str {
        namespace_name(&self.namespaces, number)
    }

    /// Returns the package that the file declares, in a language with one package per file.
    pub fn package(&self) -> &str {
        self.namespaces.first().map_or("", |name| name)
    }

    pub fn language_facts(&self) -> &LanguageFacts {
        static NONE: LazyLock<LanguageFacts> = LazyLock::new(LanguageFacts::default);
        self.language_facts.as_deref().unwrap_or_else(|| &NONE)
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

    /// Sorts the uses, keeps one for each target and owner (a run-time use over a type-only one), and frees spare
    /// capacity.
    pub(crate) fn sort_and_shrink(&mut self) {
        self.uses.sort_unstable_by_key(|used| (used.target, used.owner, used.type_only, used.line));
        self.uses.dedup_by_key(|used| (used.target, used.owner));
        self.uses.shrink_to_fit();
        self.bindings.shrink_to_fit();
        self.imports.shrink_to_fit();
    }

    /// Adds an import whose used names are unknown, so that top-level code counts as using the whole module.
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
        Self {
            specifier: specifier.into(),
            line,
            kind,
            type_only: false,
            optional: false,
            private: false,
            is_nested: false,
            namespace: 0,
        }
    }
}
