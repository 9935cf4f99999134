//! Defines [`Language`], which holds everything specific to a language apart from its query file.

use std::borrow::Cow;

use tree_sitter::{Node, Tree};

use crate::query::{Grammar, ImportStatement, Lowering, SignatureRules, Span};
use crate::{DeclarationKind, Facts, ImportKind, Name};

/// The rules by which the graph resolves an imported name to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linking {
    Python,
    Go,
    Rust,
    /// A name resolves to the file that declares that qualified name. Languages of one `family`, such as Java and
    /// Kotlin, can import each other's names.
    Namespaces {
        family: &'static str,
        /// Whether code sees the names of its enclosing namespaces.
        sees_outer: bool,
        /// Whether code in every namespace sees the names that are declared outside any namespace.
        sees_root: bool,
        /// The folders whose subfolders are namespaces, as `Sources` is for Swift's `Sources/Shop`. Empty if files
        /// declare their own namespace.
        folders: &'static [&'static str],
    },
    /// Files include one another by path, as in C.
    Paths,
}

impl Linking {
    /// Whether a name that a file imports can in turn be imported from that file.
    pub fn reexports_imports(self) -> bool {
        matches!(self, Self::Python | Self::Rust)
    }

    /// Whether including a file uses everything in it.
    pub fn takes_whole_files(self) -> bool {
        self == Self::Paths
    }
}

/// Where a name can come from if the file neither declares nor imports it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Undeclared {
    /// It can come from any namespace that the file sees, such as its own package.
    AnyVisibleNamespace,
    /// It can come only from a star import.
    StarImport,
    /// A single name can come only from a star import. The start of a longer path, or a macro, can also come from
    /// elsewhere.
    StarImportIfSingleName,
}

/// The tool that runs a language's tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Pytest,
    Go,
    Cargo,
    /// The tests are run by Maven or Gradle.
    Jvm,
    Unknown,
}

/// The facts about a file from which a language decides whether it is a test.
#[derive(Clone, Copy)]
pub struct TestEvidence<'p> {
    /// The file's name without its extension.
    pub stem: &'p str,
    pub in_test_folder: bool,
    /// Whether the file has test code, which the query marks with `@test`.
    pub declares_tests: bool,
}

/// The settings and hooks of one language that is read with tree-sitter.
pub struct Language {
    /// The name that `graph.json` gives as the `lang` of this language's files.
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// Whether imports and symbols are resolved as the compiler does, so that a missing one can be reported as broken.
    pub is_exact: bool,
    pub linking: Linking,
    /// The separator between the names of a path, such as `.` or `::`.
    pub separator: &'static str,
    /// The file names that an included path may stand for, where `*` is its last component, as in `_*.scss`.
    pub file_patterns: &'static [&'static str],
    /// The folders in which an included path is also looked up, relative to each ancestor folder of the file.
    pub search_folders: &'static [&'static str],
    /// The names of the manifest files, such as `Cargo.toml`. Each applies to the source files in and below its folder.
    pub manifests: &'static [&'static str],
    pub runner: Runner,
    pub is_test: fn(TestEvidence) -> bool,
    /// A phrase for reports that says how a file can be used without an import, such as "a macro can name it".
    pub hidden_uses: &'static str,
    pub(crate) grammar: fn() -> tree_sitter::Language,
    pub(crate) query: &'static str,
    /// Whether a declaration's name includes its inline modules, as in `a::B`.
    pub(crate) qualifies_names: bool,
    /// Whether a class inside a class is a top-level declaration rather than a member, like Ruby's `A::B`.
    pub(crate) nests_classes: bool,
    /// The keyword of a block that adds members to a type, such as `impl`. It starts the block's name: `impl Cart`.
    pub(crate) extension_keyword: &'static str,
    /// The node kind of an attribute that comes before a declaration and belongs to it, such as Rust's `#[test]`.
    pub(crate) attribute: &'static str,
    /// Decides whether a declaration is private, from its name and the text before the name.
    pub(crate) is_private: fn(&str, &str) -> bool,
    /// Decides whether a declaration is hidden from other packages or crates, from the text before its name.
    pub(crate) is_package_private: fn(&str) -> bool,
    /// The kinds of declaration whose member names are stored in the file's [`Facts`], such as Rust's enums and traits.
    pub(crate) lists_members_of: &'static [DeclarationKind],
    /// The name of a function that runs whenever its package is imported, such as Go's `init`.
    pub(crate) initializer: &'static str,
    /// The character that follows the name in a macro call, such as Rust's `!`.
    pub(crate) macro_suffix: Option<char>,
    pub(crate) undeclared: Undeclared,
    /// Built-in names that code may also declare. They are never reported as missing.
    pub(crate) builtins: &'static [&'static str],
    /// The kinds of import that have an effect even if the imported name is never used.
    pub(crate) imports_with_effects: &'static [ImportKind],
    /// Decides whether an import may bring a trait's methods into scope. The second argument says whether the import is
    /// in an inline module.
    pub(crate) may_import_trait: fn(&ImportStatement, bool) -> bool,
    /// The name of the variable that lists what a star import takes, such as `__all__`.
    pub(crate) export_list_variable: &'static str,
    /// Reads the names in that variable, or returns `None` if they are not all written as literals.
    pub(crate) read_export_list: fn(&Tree, &str) -> Option<Vec<Name>>,
    /// Reads the features or build tags that a `@condition` capture requires, such as `a` in `#[cfg(feature = "a")]`.
    pub(crate) read_build_conditions: fn(&str) -> Vec<Name>,
    /// Decides from a file's text whether its doc comments contain tests.
    pub(crate) has_doctests: fn(&str) -> bool,
    /// The node kinds in which `;` and `,` change the meaning without changing the tree, as in `[a; b]` and `[a, b]`.
    pub(crate) significant_punctuation: &'static [&'static str],
    /// The node kinds in which a comma after a single element makes a tuple, as in `(a,)`.
    pub(crate) tuple_kinds: &'static [&'static str],
    /// Decides from a node and its parent's kind whether it is syntax that formatters add and remove, such as the
    /// braces in `|| { a() }`. Such syntax is ignored, so that reformatting is not a change.
    pub(crate) is_optional_wrapper: fn(Node, &str) -> bool,
    /// Returns the canonical spelling of a node that has several, from its kind and text. In Go, `interface{}` is
    /// `any`.
    pub(crate) synonym: fn(&str, &str) -> Option<&'static str>,
    /// Records how a node affects the signature of its declaration. It is called for each named node outside a body.
    pub(crate) read_signature: fn(Node, &str, &mut SignatureRules),
    /// Converts a file's syntax tree to symbols and references, so that each member has its own users. Without this, a
    /// change to a member affects all users of its type.
    pub(crate) lower: Option<for<'s> fn(&mut Lowering<'s>, Node<'s>)>,
    /// Returns how many leading names of a path identify the declaration that it uses: 2 for Rust's `shop::Cart::new`.
    /// The second argument says whether the first name is imported. If it is not, 0 means that the path is ignored.
    pub(crate) significant_names: fn(&[&str], bool) -> usize,
    /// Normalises an import's path as it is written, by default by removing its quotes. `None` drops the import.
    pub(crate) clean_path: fn(ImportKind, &str) -> Option<Name>,
    /// Returns the local name of a `@static` import that has no alias, such as `http` for Go's `import "net/http"`.
    pub(crate) module_name: fn(&str) -> Option<&str>,
    /// Reads an import statement that the query captured whole as `@import_tree`, such as Rust's `use a::{b, c::*}`.
    pub(crate) read_import_tree: fn(Node, &str, &mut Vec<ImportStatement>),
    /// Cuts a file's text down to the parts that can contain facts, such as a stylesheet's imports, to save parsing
    /// time. It keeps line numbers, and returns `None` if there are no such parts.
    pub(crate) prefilter: fn(&str) -> Option<Cow<'_, str>>,
    /// Exposes code that the grammar would not parse, as Rust does by blanking out the `cfg_if! { .. }` around items.
    /// It returns the new text, in which every offset is unchanged, and its tree, or `None` if nothing needs rewriting.
    pub(crate) rewrite: fn(&str, &Tree, &Grammar) -> Option<(String, Tree)>,
    /// Finds the names of top-level classes by scanning the text, for a grammar that misparses some, as Kotlin's does.
    pub(crate) missed_classes: fn(&str) -> Vec<Span>,
    /// Returns the modules that a file loads without an import, such as Python's `__init__` and `conftest`. Each comes
    /// with whether the file can use that module's names.
    pub(crate) implicit_imports: fn(&Facts, &str) -> &'static [(&'static str, bool)],
}

impl Language {
    pub(super) const fn new(name: &'static str, grammar: fn() -> tree_sitter::Language, query: &'static str) -> Self {
        Self {
            name,
            extensions: &[],
            is_exact: false,
            linking: Linking::Paths,
            separator: ".",
            file_patterns: &["*"],
            search_folders: &[],
            manifests: &[],
            runner: Runner::Unknown,
            is_test: |evidence| evidence.declares_tests,
            hidden_uses: "",
            grammar,
            query,
            qualifies_names: false,
            nests_classes: false,
            extension_keyword: "",
            attribute: "",
            is_private: |_, head| head.split_whitespace().any(|word| word == "private"),
            is_package_private: |_| false,
            lists_members_of: &[],
            initializer: "",
            macro_suffix: None,
            undeclared: Undeclared::AnyVisibleNamespace,
            builtins: &[],
            imports_with_effects: &[ImportKind::Static, ImportKind::Named, ImportKind::Star],
            may_import_trait: |_, _| false,
            export_list_variable: "",
            read_export_list: |_, _| None,
            read_build_conditions: |_| Vec::new(),
            has_doctests: |_| false,
            significant_punctuation: &[],
            tuple_kinds: &[],
            is_optional_wrapper: |_, _| false,
            synonym: |_, _| None,
            read_signature: |_, _, _| {},
            lower: None,
            significant_names: |path, is_imported| if is_imported { 1 } else { path.len() },
            clean_path: |_, written| Some(unquoted(written).into()),
            module_name: |_| None,
            read_import_tree: |_, _, _| {},
            prefilter: |text| Some(text.into()),
            rewrite: |_, _, _| None,
            missed_classes: |_| Vec::new(),
            implicit_imports: |_, _| &[],
        }
    }

    pub fn join(&self, outer: &str, name: &str) -> Name {
        self.join_all(outer, &[name])
    }

    pub(crate) fn join_all(&self, outer: &str, names: &[&str]) -> Name {
        let mut path = Name::from(outer);
        for name in names {
            // A prefix that ends in the separator gets no second one: Python's `from . import a` gives `.a`.
            if !path.is_empty() && !path.ends_with(self.separator) {
                path.push_str(self.separator);
            }
            path.push_str(name);
        }
        path
    }

    pub(crate) fn first_name<'p>(&self, path: &'p str) -> &'p str {
        path.split(self.separator).next().unwrap_or(path)
    }

    pub fn last_name<'p>(&self, path: &'p str) -> &'p str {
        path.rsplit(self.separator).next().unwrap_or(path)
    }

    pub(crate) fn shared_names(&self, one: &str, other: &[&str]) -> usize {
        one.split(self.separator).zip(other).take_while(|(a, b)| a == *b).count()
    }

    pub(crate) fn is_namespace(&self, kind: DeclarationKind) -> bool {
        kind == DeclarationKind::Namespace || self.nests_classes && kind == DeclarationKind::Class
    }

    /// Whether a declaration of the kind `inner`, directly inside one of the kind `outer`, counts as top-level rather
    /// than as a member. A function in an inline module does, and a method does not.
    pub(crate) fn is_top_level_inside(&self, outer: DeclarationKind, inner: Option<DeclarationKind>) -> bool {
        let is_lifted = self.is_namespace(outer) || outer == DeclarationKind::Extension && self.qualifies_names;
        is_lifted && inner != Some(DeclarationKind::Method)
    }

    pub(crate) fn with_attributes(&self, node: Node) -> Span {
        let start = self.attributes(node).last().unwrap_or(node).start_byte() as u32;
        Span { start, ..Span::of(node) }
    }

    /// Returns the attributes before a node, nearest first.
    pub(crate) fn attributes<'t>(&self, node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
        let first = if self.attribute.is_empty() { None } else { node.prev_sibling() };
        let before = std::iter::successors(first, Node::prev_sibling).filter(|sibling| !sibling.is_extra());
        before.take_while(|sibling| sibling.kind() == self.attribute)
    }

    /// Returns the full path of an import, and its local name if it has one.
    pub(crate) fn statement(
        &self,
        kind: ImportKind,
        written: &str,
        item: Option<&str>,
        alias: Option<&str>,
    ) -> Option<(Name, Option<Name>)> {
        let path = self.join_all(&(self.clean_path)(kind, written)?, item.as_slice());
        let own_name = match kind {
            ImportKind::Named => Some(self.last_name(&path)),
            ImportKind::Static => (self.module_name)(&path),
            _ => None,
        };
        let local = alias.or(own_name).map(Name::from);
        (!path.is_empty()).then_some((path, local))
    }
}

pub(super) fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|found| found == word)
}

pub(super) fn unquoted(written: &str) -> &str {
    written.trim_matches(['"', '\'', '`', '<', '>'])
}

/// Counts the names of a path up to and including the first capitalised one, which is taken to be a type.
pub(super) fn names_up_to_type(path: &[&str]) -> Option<usize> {
    path.iter().position(|name| name.trim_start_matches(['$', '_']).starts_with(char::is_uppercase)).map(|at| at + 1)
}
