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
    /// A name resolves to the file that declares that qualified name. Languages of one `family` share their names.
    Namespaces {
        family: &'static str,
        /// Whether code sees the names of its enclosing namespaces.
        sees_outer: bool,
        /// Whether code in every namespace sees the names that are declared outside any namespace.
        sees_root: bool,
        /// If this is not empty, a file's namespace is the folder below one of these, as in Swift's `Sources/Shop`.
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

/// The evidence from which a language decides whether a file is a test.
#[derive(Clone, Copy)]
pub struct TestEvidence<'p> {
    pub stem: &'p str,
    pub in_test_folder: bool,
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
    /// The names of the manifest files, which apply to the source files in and below their folder.
    pub manifests: &'static [&'static str],
    pub runner: Runner,
    pub is_test: fn(TestEvidence) -> bool,
    /// A phrase for reports that says how a file can be used without any import showing it.
    pub hidden_uses: &'static str,
    pub(crate) grammar: fn() -> tree_sitter::Language,
    pub(crate) query: &'static str,
    /// Whether a declaration's name includes its inline modules, as in `a::B`.
    pub(crate) qualifies_names: bool,
    /// Whether a class is also a namespace, as in Ruby.
    pub(crate) nests_classes: bool,
    /// The keyword that names an extension block, such as `impl`.
    pub(crate) extension_keyword: &'static str,
    /// The node kind of an attribute that comes before a declaration and belongs to it.
    pub(crate) attribute: &'static str,
    /// Decides whether a declaration is private, from its name and the text before the name.
    pub(crate) is_private: fn(&str, &str) -> bool,
    /// Decides whether a declaration is hidden from other packages or crates, from the text before its name.
    pub(crate) is_package_private: fn(&str) -> bool,
    /// The kinds of declaration whose members are listed in the facts.
    pub(crate) lists_members_of: &'static [DeclarationKind],
    /// The name of a function that runs whenever its package is imported, such as Go's `init`.
    pub(crate) initializer: &'static str,
    /// The character that follows the name in a macro call.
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
    /// Reads the features or build tags that a `@condition` capture needs to be enabled.
    pub(crate) read_build_conditions: fn(&str) -> Vec<Name>,
    pub(crate) has_doctests: fn(&str) -> bool,
    /// The node kinds in which `;` and `,` change the meaning without changing the tree, as in `[a; b]` and `[a, b]`.
    pub(crate) significant_punctuation: &'static [&'static str],
    /// The node kinds in which a comma after a single element makes a tuple, as in `(a,)`.
    pub(crate) tuple_kinds: &'static [&'static str],
    /// Decides whether a node is a wrapper that formatters add and remove, from the node and its parent's kind.
    pub(crate) is_optional_wrapper: fn(Node, &str) -> bool,
    /// Returns the canonical spelling of a node that has several, from its kind and text. In Go, `interface{}` is
    /// `any`.
    pub(crate) synonym: fn(&str, &str) -> Option<&'static str>,
    /// Records how a node affects the signature of its declaration. It is called for each named node outside a body.
    pub(crate) read_signature: fn(Node, &str, &mut SignatureRules),
    /// Lowers a file's tree to symbols and references. Without this, a change to a member affects all users of its
    /// type.
    pub(crate) lower: Option<for<'s> fn(&mut Lowering<'s>, Node<'s>)>,
    /// Returns how many leading names of a path to keep, given whether the first is imported. 0 drops a path that is
    /// not imported.
    pub(crate) significant_names: fn(&[&str], bool) -> usize,
    /// Normalises the text of an import's path, or returns `None` to drop the import.
    pub(crate) clean_path: fn(ImportKind, &str) -> Option<Name>,
    /// Returns the local name of a `@static` import that has no alias.
    pub(crate) module_name: fn(&str) -> Option<&str>,
    /// Reads an import statement that the query captured whole, as `@import_tree`.
    pub(crate) read_import_tree: fn(Node, &str, &mut Vec<ImportStatement>),
    /// Cuts a text down to the parts that can contain facts, keeping line numbers, to save parsing time. It returns
    /// `None` if there are no such parts.
    pub(crate) prefilter: fn(&str) -> Option<Cow<'_, str>>,
    /// Optionally rewrites the file's text, keeping every offset, and returns the new text with its tree.
    pub(crate) rewrite: fn(&str, &Tree, &Grammar) -> Option<(String, Tree)>,
    /// Finds the names of top-level classes that the grammar may have misparsed.
    pub(crate) missed_classes: fn(&str) -> Vec<Span>,
    /// Returns the modules that are loaded implicitly with a file, each with whether the file can use its names.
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

    /// Whether a declaration directly inside an `outer` counts as top-level rather than as a member.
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
