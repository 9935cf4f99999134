//! Tests the import graph of Rust projects.

use crate::project::{check_commands, check_impacts, check_links, check_problems};

#[test]
fn paths_follow_the_module_tree_and_chains_of_use() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
--- src/lib.rs
mod a;
#[path = "elsewhere/real.rs"]
mod moved;
pub mod inline { pub mod deep; }
pub use a::*;
--- src/a.rs
mod parse;
pub use self::parse::{parse, Tree as Syntax};
--- src/a/parse.rs
pub fn parse() {}
pub struct Tree;
--- src/elsewhere/real.rs
// use crate::inline::deep::D;
fn f() { assert!(crate::Syntax::new().is_ok(), "crate::inline::deep::D"); }
--- src/inline/deep.rs
pub struct D;
fn g() { super::super::parse() }
--- src/orphan/parse.rs
pub fn parse() {}"#;
    check_links(
        project,
        &[
            "src/a.rs -> src/a/parse.rs",
            "src/elsewhere/real.rs -> src/a/parse.rs",
            "src/inline/deep.rs -> src/a/parse.rs",
            "src/lib.rs -> src/a.rs",
            "src/lib.rs -> src/elsewhere/real.rs",
            "src/lib.rs -> src/inline/deep.rs",
        ],
    );
    check_problems(project, &[]);
}

#[test]
fn crates_go_by_the_names_that_manifests_give_them() {
    let project = r#"
--- Cargo.toml
[workspace.dependencies]
my-core = { path = "core" }
--- core/Cargo.toml
package = { name = "my-core", edition = "2021" }
lib = { path = "root.rs" }
--- core/root.rs
pub fn c() {}
--- util/Cargo.toml
package = { name = "util", edition = "2021" }
--- util/src/lib.rs
pub fn u() {}
--- log/Cargo.toml
package = { name = "log", edition = "2021" }
--- log/src/lib.rs
pub fn l() {}
--- app/Cargo.toml
package = { name = "app", edition = "2021" }
[dependencies]
my-core.workspace = true
helpers = { package = "util", path = "../util" }
log = "0.4"
--- app/src/lib.rs
pub fn run() { my_core::c(); helpers::u(); log::l() }
--- app/tests/it.rs
mod common;
#[test] fn t() { app::run() }
--- app/tests/common/mod.rs"#;
    check_links(
        project,
        &[
            "app/src/lib.rs -> core/root.rs",
            "app/src/lib.rs -> util/src/lib.rs",
            "app/tests/it.rs -> app/src/lib.rs",
            "app/tests/it.rs -> app/tests/common/mod.rs",
        ],
    );
    check_commands(project, "core/root.rs", &["(cd app && cargo test --test it)"]);
}

#[test]
fn a_glob_gives_way_to_locals_and_hides_what_is_private() {
    let project = r#"
--- src/lib.rs
mod a; mod b; mod user; mod shadowed;
--- src/a.rs
pub fn one() {}
fn two() {}
pub const MAX: u8 = 1;
--- src/b.rs
pub fn two() {}
--- src/user.rs
use crate::{a::*, b::*};
fn f() { two() }
fn g() { println!("{MAX}") }
--- src/shadowed.rs
use crate::a::*;
fn f<MAX>(x: Option<MAX>) { if let Some(one) = x { one } }"#;
    check_impacts(project, "src/a.rs#one", &[]);
    check_impacts(project, "src/a.rs#two", &[]);
    check_impacts(project, "src/a.rs#MAX", &["1 src/user.rs:3"]);
    check_impacts(project, "src/b.rs#two", &["1 src/user.rs:2"]);
}

#[test]
fn macros_are_items_and_may_wrap_them() {
    let project = r#"
--- src/lib.rs
#[macro_use] mod macros;
cfg_if::cfg_if! { if #[cfg(unix)] { mod unix; pub use unix::open; } else { mod other; pub use other::open; } }
with_net! { pub mod net; }
--- src/macros.rs
macro_rules! with_net { ($($item:item)*) => { $($item)* } }
--- src/unix.rs
pub fn open() {}
macro_rules! include_str { () => {} }
--- src/other.rs
pub fn open() {}
fn g() { with_net!() }
--- src/net.rs
fn f() { crate::open(); include_str!("../README.md"); }
--- README.md"#;
    check_impacts(project, "src/other.rs#open", &["1 src/net.rs:1"]);
    check_impacts(project, "src/macros.rs#with_net", &["1 src/other.rs:2"]);
    check_impacts(project, "src/unix.rs#include_str", &[]);
    check_impacts(project, "README.md", &["1 src/net.rs:1"]);
    check_problems(project, &[]);
}

#[test]
fn a_method_reaches_its_type_and_inline_tests_are_run() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
--- src/lib.rs
mod graph; mod edit; mod user; mod idle;
--- src/graph.rs
pub struct Graph;
--- src/edit.rs
impl crate::graph::Graph { pub fn edit(&self) {} }
--- src/user.rs
use crate::graph::Graph;
pub fn run(graph: &Graph) { graph.edit() }
#[cfg(test)] mod tests { use super::*; #[test] fn runs() { run(&Graph) } }
--- src/idle.rs
#[test] fn idles() {}"#;
    check_impacts(project, "src/edit.rs#Graph::edit", &["1 src/graph.rs:1", "1 src/graph.rs > src/user.rs:2"]);
    check_commands(project, "src/edit.rs", &["cargo test --lib -- user::"]);
}

#[test]
fn only_what_is_certainly_missing_is_broken() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
--- src/lib.rs
mod plain; mod made; mod gone;
use plain::{Config, ConfigBuilder, Kind::One, absent};
use made::Anything;
--- src/plain.rs
#[derive(Builder)] pub struct Config;
pub enum Kind { One }
--- src/made.rs
make!(1);"#;
    check_problems(project, &["src/lib.rs:1 gone", "src/lib.rs:2 plain::absent"]);
}

#[test]
fn only_who_names_a_function_is_at_depth_one() {
    let project = "
--- src/lib.rs
mod paths; mod run; mod kind; mod far; mod user;
pub use run::run;
--- src/paths.rs
pub fn name() {}
--- src/run.rs
use crate::paths;
pub fn run() { paths::name() }
--- src/kind.rs
pub struct Kind;
--- src/far.rs
impl crate::kind::Kind { pub fn far() { crate::paths::name() } }
--- src/user.rs
fn user() { crate::run() }";
    let expected = ["1 src/far.rs:1", "1 src/run.rs:2", "2 src/far.rs > src/kind.rs:1", "2 src/run.rs > src/user.rs:1"];
    check_impacts(project, "src/paths.rs#name", &expected);
}

#[test]
fn a_test_that_starts_the_program_depends_on_it() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
--- src/main.rs
mod args;
fn main() { args::parse() }
--- src/args.rs
pub fn parse() {}
--- tests/cli.rs
#[test] fn runs() { Command::new(env!("CARGO_BIN_EXE_top")); }
--- tests/other.rs
#[test] fn idles() {}"#;
    check_commands(project, "src/args.rs", &["cargo test --test cli"]);
}

#[test]
fn files_of_equal_content_lead_each_to_their_own_modules() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
--- src/lib.rs
mod a;
mod b;
fn both() { a::run(); b::run() }
--- src/a/mod.rs
mod inner;
pub use self::inner::run;
--- src/b/mod.rs
mod inner;
pub use self::inner::run;
--- src/a/inner.rs
pub fn run() {}
--- src/b/inner.rs
pub fn run() {}"#;
    check_links(
        project,
        &[
            "src/a/mod.rs -> src/a/inner.rs",
            "src/b/mod.rs -> src/b/inner.rs",
            "src/lib.rs -> src/a/inner.rs",
            "src/lib.rs -> src/a/mod.rs",
            "src/lib.rs -> src/b/inner.rs",
            "src/lib.rs -> src/b/mod.rs",
        ],
    );
}

#[test]
fn a_use_inside_a_function_of_a_relocated_program_counts() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
bin = [{ name = "tool", path = "tools/start.rs" }]
--- src/lib.rs
pub mod a; pub mod b;
--- src/a.rs
pub fn one() {}
--- src/b.rs
pub fn two() {}
--- tools/start.rs
mod args;
fn main() { use top::{a::{one as first}}; first() }
--- tools/args.rs"#;
    check_impacts(project, "src/a.rs#one", &["1 tools/start.rs:2"]);
    check_impacts(project, "src/b.rs#two", &[]);
    check_problems(project, &[]);
}

#[test]
fn little_excuses_a_missing_name() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
--- src/lib.rs
mod a;
use a::{Gone, CfgError, DEPTH};
--- src/a.rs
#[derive(Clone, Debug)] pub struct Cfg;
thread_local!(pub static DEPTH: u8 = 0);
fn f() { use std::cmp::Ordering::*; }"#;
    check_problems(project, &["src/lib.rs:2 a::CfgError", "src/lib.rs:2 a::Gone"]);
}

#[test]
fn a_derive_is_known_by_the_name_in_its_attribute() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
--- src/lib.rs
#[proc_macro_derive(Shape, attributes(shape))]
/// Derives it.
pub fn derive_shape() {}
--- tests/it.rs
use top::Shape;
#[derive(Shape)] struct S;"#;
    check_problems(project, &[]);
    check_impacts(project, "src/lib.rs#derive_shape", &["1 tests/it.rs:2"]);
}

#[test]
fn traits_and_widths_are_used_without_being_named() {
    let project = r#"
--- src/lib.rs
mod a; mod glob; mod passed; mod idle; mod format;
--- src/a.rs
pub trait T { fn m(&self) {} }
pub const W: usize = 1;
pub const P: usize = 1;
--- src/glob.rs
use crate::a::*;
fn f() { 1u8.m() }
--- src/passed.rs
pub use crate::a::T;
fn f() { assert!(1u8.m()) }
--- src/idle.rs
use std::io::*;
fn f() { 1u8.m() }
--- src/format.rs
use crate::a::*;
fn f() { format!("{:0W$.P$}", 1) }"#;
    check_impacts(project, "src/a.rs#T", &["1 src/glob.rs:2", "1 src/passed.rs:2"]);
    check_impacts(project, "src/a.rs#W", &["1 src/format.rs:2"]);
    check_impacts(project, "src/a.rs#P", &["1 src/format.rs:2"]);
}

#[test]
fn a_command_has_the_features_of_its_tests_and_runs_doctests() {
    let project = r#"
--- Cargo.toml
package = { name = "top", edition = "2021" }
features = { default = ["std"], std = [], jar = [], key = [], tls = [], slow = [], off = [] }
test = [{ name = "it", required-features = ["slow", "std"] }]
--- src/lib.rs
pub mod base;
#[cfg(all(feature = "jar", feature = "std", not(feature = "off")))] mod jar;
--- src/base.rs
/// ```
/// top::base::f();
/// ```
pub fn f() {}
--- src/jar.rs
#[cfg(any(feature = "key", feature = "off"))] mod key;
/// ```text
/// no test
/// ```
fn g() { crate::base::f() }
--- src/jar/key.rs
#[cfg(all(test, feature = "tls"))] mod tests { #[test] fn t() { crate::base::f() } }
--- tests/it.rs
#[test] fn t() { top::base::f() }"#;
    let expected = [
        "cargo test --doc",
        "cargo test --lib --features 'jar,key,tls' -- jar::key::",
        "cargo test --test it --features slow",
    ];
    check_commands(project, "src/base.rs", &expected);
    let gated = project.replace("pub mod base;", r#"#[cfg(feature = "off")] pub mod extra; pub mod base;"#)
        + "\n--- src/extra.rs\npub fn e() {}\n--- tests/extra.rs\n#[test] fn t() { top::extra::e() }";
    check_commands(&gated, "src/extra.rs", &["cargo test --test extra --features off"]);
}

#[test]
fn a_path_attribute_is_found_after_a_word_that_ends_in_path() {
    let module = "#[cfg_attr(feature = \"fastpath\", path = \"other.rs\")] mod b;";
    check_problems(&format!("--- Cargo.toml\n[package]\nname = 'k'\n--- src/lib.rs\n{module}\n--- src/other.rs"), &[]);
}
