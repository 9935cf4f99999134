//! An edit of a manifest reaches the importers of what it changed.

use crate::support::{World, column};

const PROJECT: &str = r#"
--- py/pyproject.toml
[project]
name = "p"
version = "1.0"
requires-python = ">=3.9"
dependencies = ["Flask-Login>=1", "PyYAML>=5"]
--- py/requirements.txt
flask_login==2 # why
--- py/uv.lock
[[package]]
name = "p"
version = "1.0"
source = { editable = "." }
[[package]]
name = "pyyaml"
version = "5.0"
source = { registry = "r" }
--- py/a.py
from flask_login import x
--- py/b.py
import yaml
--- go/go.mod
module m
go 1.21
require (
    x.io/lib v1.0.0
    x.io/deep v2.0.0 // indirect
)
--- go/go.sum
x.io/lib v1.0.0 h1:a
--- go/a.go
package m
import "x.io/lib/sub"
--- go/b.go
package m
import "x.io/library"
--- rs/Cargo.toml
[package]
name = "k"
version = "1.0.0"
edition = "2021"
[dependencies]
serde-json = "2"
log = "3"
own = { path = "../own", version = "4" }
--- rs/Cargo.lock
[[package]]
name = "k"
version = "1.0.0"
[[package]]
name = "log"
version = "3.0.0"
source = "registry"
--- rs/src/lib.rs
#[macro_use] extern crate log;
mod a;
--- rs/src/a.rs
fn f() { serde_json::to_string() }
"#;

#[test]
fn only_what_governs_or_cannot_be_traced_reaches_every_file() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let edits = [
        ("py/pyproject.toml", "1.0", "1.1", ""),
        ("py/pyproject.toml", "5\"]", "5\", \"rich\"]\n[tool.ruff]\nfix = true", ""),
        ("py/pyproject.toml", ">=1", ">=2", "py/a.py"),
        ("py/pyproject.toml", ">=5", ">=6", "py/a.py py/b.py"),
        ("py/pyproject.toml", ", \"PyYAML>=5\"", "", "py/a.py py/b.py"),
        ("py/pyproject.toml", "3.9", "3.12", "py/a.py py/b.py"),
        ("py/requirements.txt", "==2", "==3", "py/a.py"),
        ("py/uv.lock", "1.0", "1.1", ""),
        ("py/uv.lock", "5.0", "5.1", "py/a.py py/b.py"),
        ("go/go.mod", "require (", "require x.io/new v1.0.0\nrequire (", ""),
        ("go/go.mod", "v1.0.0", "v1.1.0", "go/a.go"),
        ("go/go.mod", "v2.0.0", "v2.1.0", "go/a.go go/b.go"),
        ("go/go.mod", "1.21", "1.22", "go/a.go go/b.go"),
        ("go/go.sum", "h1:a", "h1:b", ""),
        ("rs/Cargo.toml", "1.0.0", "1.0.1", ""),
        ("rs/Cargo.toml", "\"4\" }", "\"5\" }\n[dev-dependencies]\nnew = \"1\"", ""),
        ("rs/Cargo.toml", "\"2\"", "\"2.1\"", "rs/src/a.rs"),
        ("rs/Cargo.toml", "\"3\"", "\"3.1\"", "rs/src/a.rs rs/src/lib.rs"),
        ("rs/Cargo.toml", "2021", "2024", "rs/src/a.rs rs/src/lib.rs"),
        ("rs/Cargo.lock", "1.0.0", "1.0.1", ""),
        ("rs/Cargo.lock", "3.0.0", "3.0.1", "rs/src/a.rs rs/src/lib.rs"),
    ];
    for (file, old, new, reached) in edits {
        repo.replace(file, old, new);
        let report = repo.json(&["blast", "--depth", "1"]);
        assert_eq!(column(&report["impacts"], "file").join(" "), reached, "{file}: {old} -> {new}");
        repo.git(&["checkout", "-q", "."]);
    }
}

#[test]
fn a_dependency_that_is_dropped_and_still_imported_is_a_broken_import() {
    let world = World::new();
    let repo = world.repo(
        "--- Cargo.toml\n[package]\nname = 'k'\nedition = '2021'\n[dependencies]\nserde = '1'\nserde_json = '1'\n\
         --- src/lib.rs\nmod a;\n--- src/a.rs\nuse serde::Serialize;\n\
         --- go.mod\nmodule m\nrequire x.io/lib/sub v1.0.0\n--- a.go\npackage m\nimport \"x.io/lib/sub/a\"\n\
         --- requirements/base.txt\npsycopg2==1\nrich==1\ndataclasses==1\n--- pyproject.toml\n[project]\ndependencies = ['rich']\n\
         --- a.py\nimport psycopg2\nimport rich\nimport dataclasses",
    );
    for (file, old, new, broken) in [
        ("Cargo.toml", "serde = '1'", "", &["src/a.rs"][..]),
        ("Cargo.toml", "serde_json = '1'", "", &[]),
        ("go.mod", "require x.io/lib/sub v1.0.0", "", &["a.go"]),
        ("go.mod", "x.io/lib/sub", "x.io/lib", &[]),
        ("requirements/base.txt", "psycopg2==1", "", &["a.py"]),
        ("requirements/base.txt", "psycopg2==1", "psycopg2-binary==1", &[]),
        ("requirements/base.txt", "rich==1", "", &[]),
        ("requirements/base.txt", "dataclasses==1", "", &[]),
    ] {
        repo.replace(file, old, new);
        assert_eq!(column(&repo.json(&["blast"])["problems"], "file"), broken, "{file}: {old}");
        repo.git(&["checkout", "-q", "."]);
    }
}
