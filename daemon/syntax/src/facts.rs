//! The facts of one file, in terms that every language shares.

use std::sync::LazyLock;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::model::Model;
use crate::{Access, Extras};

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
    /// The packages or inline modules that the file's code is in. Imports and exports count them from 1.
    pub namespaces: Vec<Name>,
    /// Declarations that add to a type, as a method does, each with what may be that type, likeliest first.
    pub extensions: Vec<(u32, Item)>,
    /// The first line that offers the file to a framework, which then finds it without an import.
    pub injected_at: Option<u32>,
    /// Its symbols at any depth, and its references to members.
    pub model: Model,
    pub(crate) extras: Option<Box<Extras>>,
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
    /// What it brings in is not meant for other files.
    pub private: bool,
    /// It stands in a function or block, and holds only there.
    pub is_nested: bool,
    /// See [`Facts::namespace`].
    pub namespace: u16,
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
    /// A path that is looked for on a search path only, as `#include <a.h>` is.
    Searched,
    /// Brings a namespace, or the macros of a module, into every file of the project.
    Everywhere,
    /// Loads a package only for what that does.
    Effect,
    /// A statement whose path ends in a module or in something that a module declares.
    Named,
    /// A statement that brings in every name of a module or package.
    Star,
    /// Makes another file a part of this module, as `mod a;` does.
    Submodule,
    /// A name that is reached through a statement, spelled from that statement's path on.
    Member,
    /// A name that the file neither declares nor imports.
    Mention,
    /// A key in a literal, which is a mention unless it is the name of a field.
    Key,
    /// A method that is called, which may be that of a trait in sight.
    Method,
    /// What the language loads unasked, such as a package's `__init__.py`.
    Implied,
    /// A string that reads like a full name, and so may be looked up at run time.
    Quoted,
}

impl ImportKind {
    /// Whether the source has an import statement or call for it.
    pub fn is_stated(self) -> bool {
        use ImportKind::{Dynamic, Effect, Named, Require, Searched, Star, Static, Submodule};
        matches!(self, Static | Require | Dynamic | Searched | Effect | Named | Star | Submodule)
    }

    /// Whether it is a name taken from the code.
    pub fn is_in_code(self) -> bool {
        matches!(self, Self::Member | Self::Mention | Self::Key | Self::Method)
    }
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
    Method,
    /// A block that adds to a type: `impl`, `extension`.
    Extension,
    Macro,
}

impl DeclarationKind {
    /// Whether nothing of it is left at run time.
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
    /// Only its own package or module is meant to use it.
    pub private: bool,
    /// The compiler keeps it from other packages or crates.
    pub confined: bool,
    /// Only its type is given out, as by `export type`.
    pub type_only: bool,
    /// See [`Facts::namespace`].
    pub namespace: u16,
}

impl Export {
    pub(crate) fn new(name: Name, target: Item, line: u32) -> Self {
        Self { name, target, line, private: false, confined: false, type_only: false, namespace: 0 }
    }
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
    /// It may have more: plain assignments to `module.exports`, which is also the default export, or Python with `locals()`.
    Assigned,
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
            Self::TooCostly => f.write_str("would take too long to parse; its imports may be missing"),
            Self::TooLarge => write!(f, "is larger than {} MiB and was not read", crate::MAX_SOURCE_BYTES >> 20),
            Self::Binary => f.write_str("is binary and was not read"),
            Self::NotRegular => f.write_str("is not a regular file and was not read"),
            Self::Unreadable => f.write_str("could not be read"),
        }
    }
}

pub(crate) fn numbered(namespaces: &[Name], number: u16) -> &str {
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

    /// A name can stand for a module and a function at once, or for one thing on each platform.
    pub fn exports_named(&self, name: &str) -> &[Export] {
        let rest = &self.exports[self.exports.partition_point(|export| export.name.as_str() < name)..];
        &rest[..rest.partition_point(|export| export.name == name)]
    }

    /// The imports that come before the first name taken from the code, which are all that statements make.
    pub fn statements(&self) -> impl Iterator<Item = &Import> {
        self.imports.iter().take_while(|import| !import.kind.is_in_code())
    }

    /// The full name of a namespace. Number 0 is the file itself, which has none.
    pub fn namespace(&self, number: u16) -> &str {
        numbered(&self.namespaces, number)
    }

    /// The package that the file declares, in a language that has one for each file.
    pub fn package(&self) -> &str {
        self.namespaces.first().map_or("", |name| name)
    }

    pub fn extras(&self) -> &Extras {
        static NONE: LazyLock<Extras> = LazyLock::new(Extras::default);
        self.extras.as_deref().unwrap_or_else(|| &NONE)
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

    /// Sorts the uses, keeps the strongest of each pair, and frees what is spare.
    pub(crate) fn settle(&mut self) {
        self.uses.sort_unstable_by_key(|used| (used.target, used.owner, used.type_only, used.line));
        self.uses.dedup_by_key(|used| (used.target, used.owner));
        self.uses.shrink_to_fit();
        self.bindings.shrink_to_fit();
        self.imports.shrink_to_fit();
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
