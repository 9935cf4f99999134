mod form;
mod lower;
mod star_list;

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
    is_test: |signs| {
        let is_named = signs.stem.starts_with("test_") || signs.stem.ends_with("_test");
        // Django keeps an app's tests in `tests.py`.
        is_named && signs.in_test_folder || signs.declares_tests && (is_named || signs.stem == "tests")
    },
    unseen: "importlib, entry points and frameworks can load it by name",
    is_private: |name, _| name.starts_with('_') && !name.ends_with("__"),
    undeclared: Undeclared::Starred,
    needed_unused: &[ImportKind::Static],
    star_list: star_list::VARIABLE,
    read_star_list: star_list::read,
    tuples: &["subscript", "tuple_pattern"],
    read_form: form::read,
    lower: Some(lower::lower),
    kept_names: |_, _| 6,
    clean_path: |_, written| Some(unquoted(written).split_whitespace().collect()),
    module_name: |path| Some(path),
    implied: |facts, _| {
        if facts.declares_tests { &[("__init__", false), ("conftest", true)] } else { &[("__init__", false)] }
    },
    ..Language::new("python", || tree_sitter_python::LANGUAGE.into(), include_str!("query.scm"))
};
