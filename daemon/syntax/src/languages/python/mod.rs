//! Describes Python.

mod export_list;
mod lower;
mod signature;

use super::language::unquoted;
use super::{Language, Linking, Runner, Undeclared};
use crate::ImportKind;

pub(super) const PYTHON: Language = Language {
    extensions: &["py", "pyi"],
    is_exact: true,
    linking: Linking::Python,
    manifests: &[
        "pyproject.toml",
        "setup.cfg",
        "setup.py",
        "pytest.ini",
        "tox.ini",
        "requirements.txt",
        "Pipfile",
        "Pipfile.lock",
        "pdm.lock",
        "poetry.lock",
        "uv.lock",
    ],
    runner: Runner::Pytest,
    is_test: |evidence| {
        let is_named = evidence.stem.starts_with("test_") || evidence.stem.ends_with("_test");
        // Django keeps an app's tests in `tests.py`.
        is_named && evidence.in_test_folder || evidence.declares_tests && (is_named || evidence.stem == "tests")
    },
    hidden_uses: "importlib, entry points and frameworks can load it by name",
    is_private: |name, _| name.starts_with('_') && !name.ends_with("__"),
    undeclared: Undeclared::StarImport,
    imports_with_effects: &[ImportKind::Static],
    export_list_variable: export_list::VARIABLE,
    read_export_list: export_list::read,
    tuple_kinds: &["subscript", "tuple_pattern"],
    read_signature: signature::read,
    lower: Some(lower::lower),
    significant_names: |_, _| 6,
    clean_path: |_, written| Some(unquoted(written).split_whitespace().collect()),
    module_name: |path| Some(path),
    implicit_imports: |facts, _| {
        if facts.declares_tests { &[("__init__", false), ("conftest", true)] } else { &[("__init__", false)] }
    },
    ..Language::new("python", || tree_sitter_python::LANGUAGE.into(), include_str!("query.scm"))
};
