//! All that is particular to a language, beside its query.

use std::borrow::Cow;

use tree_sitter::{Node, Tree};

use crate::query::{Form, Grammar, Lowering, Span, Statement};
use crate::{DeclarationKind, Facts, ImportKind, Name};

/// The rules by which the graph finds the file behind a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linking {
    Python,
    Go,
    Rust,
    /// By the full name that a file declares. Languages of one `family` see each other's names.
    Namespaces {
        family: &'static str,
        /// Code sees the namespaces around its own.
        sees_outer: bool,
        /// Code in every namespace sees what is declared in none.
        sees_root: bool,
        /// The namespace is not declared: it is the folder below one of these.
        folders: &'static [&'static str],
    },
    /// Files only include one another by path.
    Paths,
}

impl Linking {
    /// Whether what a file imports can in turn be imported from it.
    pub fn passes_imports_on(self) -> bool {
        matches!(self, Self::Python | Self::Rust)
    }

    /// Whether whoever includes a file takes all of it.
    pub fn takes_whole_files(self) -> bool {
        self == Self::Paths
    }
}

/// Where a name can come from that a file neither declares nor imports.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Undeclared {
    /// From any namespace in sight.
    InSight,
    /// Only from a star import.
    Starred,
    /// From a star import, unless it starts a path or is a macro.
    StarredIfAlone,
}

/// What runs the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Pytest,
    Go,
    Cargo,
    /// Maven or Gradle.
    Jvm,
    Unknown,
}

/// What says whether a file is a test.
#[derive(Clone, Copy)]
pub struct TestSigns<'p> {
    pub stem: &'p str,
    pub in_test_folder: bool,
    pub declares_tests: bool,
}

pub struct Language {
    /// The `lang` of its files in graph.json.
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// Its edges and symbols are the compiler's, so that what is missing can be called broken.
    pub is_exact: bool,
    pub linking: Linking,
    /// What stands between the names of a path.
    pub separator: &'static str,
    /// The files that an included path may mean, where `*` is its last name.
    pub spellings: &'static [&'static str],
    /// Where an included path is also looked for, in each folder above the file.
    pub search_folders: &'static [&'static str],
    /// Names of the files that govern its sources below them.
    pub manifests: &'static [&'static str],
    pub runner: Runner,
    pub is_test: fn(TestSigns) -> bool,
    /// How one of its files can be used with no edge to show it.
    pub unseen: &'static str,
    pub(crate) grammar: fn() -> tree_sitter::Language,
    pub(crate) query: &'static str,
    /// Declarations inside a module are named with it, as `a::B`.
    pub(crate) qualifies: bool,
    /// Classes are namespaces too.
    pub(crate) nests_classes: bool,
    pub(crate) extension_keyword: &'static str,
    /// The kind of node that stands before a declaration and belongs to it.
    pub(crate) attribute: &'static str,
    /// From a declaration's name and the text before that.
    pub(crate) is_private: fn(&str, &str) -> bool,
    /// From the text before a declaration's name: whether other packages or crates cannot name it.
    pub(crate) is_confined: fn(&str) -> bool,
    /// The kinds of declaration whose members the graph asks about.
    pub(crate) lists_members_of: &'static [DeclarationKind],
    /// The function that runs for every importer.
    pub(crate) initializer: &'static str,
    /// What follows the name in the call of a macro.
    pub(crate) macro_mark: Option<char>,
    pub(crate) undeclared: Undeclared,
    /// Names that the language supplies unless the code declares them again, and so are never missing.
    pub(crate) builtins: &'static [&'static str],
    /// The kinds of statement that do something even if their name never comes up.
    pub(crate) needed_unused: &'static [ImportKind],
    /// From a statement and whether it is in an inline module: whether it may bring the methods of a trait unnoticed.
    pub(crate) brings_methods: fn(&Statement, bool) -> bool,
    /// The variable that lists what a star import takes.
    pub(crate) star_list: &'static str,
    /// The names in that variable, if they are all written out.
    pub(crate) read_star_list: fn(&Tree, &str) -> Option<Vec<Name>>,
    /// The features or tags that a `@condition` wants to be on.
    pub(crate) switches: fn(&str) -> Vec<Name>,
    pub(crate) has_doctests: fn(&str) -> bool,
    /// The kinds of node in which the tree does not say what a `;` or a `,` before an element does.
    pub(crate) punctuated: &'static [&'static str],
    /// The kinds of node in which a comma after the only element makes a tuple.
    pub(crate) tuples: &'static [&'static str],
    /// From a node and the kind of its parent: whether a formatter adds and removes it around its one child.
    pub(crate) is_padding: fn(Node, &str) -> bool,
    /// From a node's kind and text: the one word that it stands for, if that has several spellings.
    pub(crate) synonym: fn(&str, &str) -> Option<&'static str>,
    /// Reads what a node outside any body means to the users of its declaration.
    pub(crate) read_form: fn(Node, &str, &mut Form),
    /// Lowers a file's tree to its symbols and references. Without it, a member counts as its type.
    pub(crate) lower: Option<for<'s> fn(&mut Lowering<'s>, Node<'s>)>,
    /// How many names of a path can matter, given whether the first is imported. 0 drops a mention.
    pub(crate) kept_names: fn(&[&str], bool) -> usize,
    /// Cleans the text of an import's path, or refuses it.
    pub(crate) clean_path: fn(ImportKind, &str) -> Option<Name>,
    /// The name that a `@static` import gets unless it has an alias.
    pub(crate) module_name: fn(&str) -> Option<&str>,
    /// Reads an import that the query captured whole, as `@tree`.
    pub(crate) read_tree: fn(Node, &str, &mut Vec<Statement>),
    /// All of a text that can hold a fact, on the same lines, if there is any. It spares the parser the rest.
    pub(crate) sift: fn(&str) -> Option<Cow<'_, str>>,
    /// Other text to read in place of the file's, of the same length, and its tree.
    pub(crate) expand: fn(&str, &Tree, &Grammar) -> Option<(String, Tree)>,
    /// The names of top-level classes that the grammar may have lost.
    pub(crate) overlooked: fn(&str) -> Vec<Span>,
    /// From a file's facts and text: what is loaded with it unasked, each with whether the file can use what is in it.
    pub(crate) implied: fn(&Facts, &str) -> &'static [(&'static str, bool)],
}

impl Language {
    pub(super) const fn new(name: &'static str, grammar: fn() -> tree_sitter::Language, query: &'static str) -> Self {
        Self {
            name,
            extensions: &[],
            is_exact: false,
            linking: Linking::Paths,
            separator: ".",
            spellings: &["*"],
            search_folders: &[],
            manifests: &[],
            runner: Runner::Unknown,
            is_test: |signs| signs.declares_tests,
            unseen: "",
            grammar,
            query,
            qualifies: false,
            nests_classes: false,
            extension_keyword: "",
            attribute: "",
            is_private: |_, head| head.split_whitespace().any(|word| word == "private"),
            is_confined: |_| false,
            lists_members_of: &[],
            initializer: "",
            macro_mark: None,
            undeclared: Undeclared::InSight,
            builtins: &[],
            needed_unused: &[ImportKind::Static, ImportKind::Named, ImportKind::Star],
            brings_methods: |_, _| false,
            star_list: "",
            read_star_list: |_, _| None,
            switches: |_| Vec::new(),
            has_doctests: |_| false,
            punctuated: &[],
            tuples: &[],
            is_padding: |_, _| false,
            synonym: |_, _| None,
            read_form: |_, _, _| {},
            lower: None,
            kept_names: |path, is_imported| if is_imported { 1 } else { path.len() },
            clean_path: |_, written| Some(unquoted(written).into()),
            module_name: |_| None,
            read_tree: |_, _, _| {},
            sift: |text| Some(text.into()),
            expand: |_, _, _| None,
            overlooked: |_| Vec::new(),
            implied: |_, _| &[],
        }
    }

    pub fn join(&self, outer: &str, name: &str) -> Name {
        self.join_all(outer, &[name])
    }

    pub(crate) fn join_all(&self, outer: &str, names: &[&str]) -> Name {
        let mut path = Name::from(outer);
        for name in names {
            // Python's `from . import a` is `.a`.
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

    /// Whether what is declared directly in an `outer` is a top-level declaration, and no mere member.
    pub(crate) fn lifts(&self, outer: DeclarationKind, inner: Option<DeclarationKind>) -> bool {
        let is_lifted = self.is_namespace(outer) || outer == DeclarationKind::Extension && self.qualifies;
        is_lifted && inner != Some(DeclarationKind::Method)
    }

    pub(crate) fn with_attributes(&self, node: Node) -> Span {
        let start = self.attributes(node).last().unwrap_or(node).start_byte() as u32;
        Span { start, ..Span::of(node) }
    }

    /// Nearest first.
    pub(crate) fn attributes<'t>(&self, node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
        let first = (!self.attribute.is_empty()).then(|| node.prev_sibling()).flatten();
        let before = std::iter::successors(first, Node::prev_sibling).filter(|it| !it.is_extra());
        before.take_while(|it| it.kind() == self.attribute)
    }

    /// The path of an import, and the name that it gets.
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
    text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == word)
}

pub(super) fn unquoted(written: &str) -> &str {
    written.trim_matches(['"', '\'', '`', '<', '>'])
}

/// How many names lead up to and include the first that is capitalised, as a type's is.
pub(super) fn up_to_a_type(path: &[&str]) -> Option<usize> {
    path.iter().position(|name| name.trim_start_matches(['$', '_']).starts_with(char::is_uppercase)).map(|at| at + 1)
}
