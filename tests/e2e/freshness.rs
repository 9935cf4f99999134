//! After any run of changes, a question asked with no pause gets the answer of a fresh build.

mod members;

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Repo, World};

/// What the random changes are made of, for one language.
struct Vocabulary {
    /// Folders that may be moved or deleted whole.
    folders: &'static [&'static str],
    path: fn(&mut Rng) -> String,
    source: fn(&mut Rng, &str) -> String,
    /// Each config with the contents that it may have.
    configs: &'static [(&'static str, &'static [&'static str])],
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

const TYPESCRIPT: Vocabulary = Vocabulary {
    folders: &["src", "src/a", "lib", "lib/b", "pkg"],
    path: |rng| {
        let (folder, stem) = (pick(rng, TYPESCRIPT.folders), pick(rng, &["a", "b", "index", "index", "a.test"]));
        format!("{folder}/{stem}.{}", pick(rng, &["ts", "ts", "ts", "js", "tsx", "d.ts"]))
    },
    source: |rng, _| {
        let specifiers = ["./a", "./b.js", ".", "..", "../src/a", "../lib", "@/a", "@/b", "pkg", "pkg/a", "#own", "a"];
        let statement = |rng: &mut Rng| {
            let (from, name, own) = (pick(rng, &specifiers), pick(rng, &["x", "y", "z"]), pick(rng, &["x", "y", "z"]));
            match rng.u8(..16) {
                0..4 => format!("import {{ {name} as {own}In }} from '{from}'; export const {own} = () => {own}In"),
                4..6 => format!("export * from '{from}'"),
                6 => format!("export {{ {name} as {own} }} from '{from}'"),
                7 => format!("export * as {own} from '{from}'"),
                8 => format!("require('{from}').{name}()"),
                9 => format!("import(`./${{{name}}}.ts`)"),
                10 if rng.bool() => "function halfTyped( {".into(),
                _ => {
                    format!("export function {own}(first{}) {{ return {} }}", pick(rng, &["", ", second"]), rng.u8(..3))
                }
            }
        };
        (0..rng.u8(1..5)).map(|_| statement(rng) + "\n").collect()
    },
    configs: &[
        ("tsconfig.json", &[r#"{"extends": "./base.json"}"#, r#"{"compilerOptions": {"baseUrl": "src"}}"#, "{ broken"]),
        (
            "base.json",
            &[
                r#"{"compilerOptions": {"paths": {"@/*": ["src/*", "lib/*"]}}}"#,
                r#"{"compilerOptions": {"paths": {"@/*": ["lib/*"]}}}"#,
            ],
        ),
        (
            "package.json",
            &[r#"{"workspaces": ["pkg"]}"#, r##"{"workspaces": ["*"], "imports": {"#own": "./lib/a.ts"}}"##],
        ),
        (
            "pkg/package.json",
            &[
                r#"{"name": "pkg", "main": "dist/b.js"}"#,
                r#"{"name": "pkg", "exports": {".": "./a.js", "./*": "./*.ts"}}"#,
            ],
        ),
        (".gitignore", &["lib/\n", "*.js\n!index.js\n", ""]),
        ("src/.nexusignore", &["a/\n", "!*.js\n"]),
    ],
};

const NAMES: [&str; 3] = ["X", "Y", "Z"];

fn statements(rng: &mut Rng, statement: impl Fn(&mut Rng, &str, &str) -> String) -> String {
    let line = |rng: &mut Rng| {
        let (name, own) = (pick(rng, &NAMES), pick(rng, &NAMES));
        statement(rng, name, own) + "\n"
    };
    (0..rng.u8(1..6)).map(|_| line(rng)).collect()
}

const PYTHON: Vocabulary = Vocabulary {
    folders: &["src", "src/a", "src/a/b", "lib", "lib/b", "tests"],
    path: |rng| {
        format!("{}/{}.py", pick(rng, PYTHON.folders), pick(rng, &["a", "b", "__init__", "test_a", "conftest"]))
    },
    source: |rng, _| {
        statements(rng, |rng, name, own| {
            let (module, from) =
                (pick(rng, &["a", "b", "a.b", "a.b.a"]), pick(rng, &[".", "..", ".a", ".b", "a", "a.b"]));
            match rng.u8(..16) {
                0..3 => format!("from {from} import {name} as inner\ndef {own}(): return inner"),
                3 => format!("from {from} import *\n{own} = {name}"),
                4 => format!("from {from} import {name}, b"),
                5..8 => format!("import {module}\ndef {own}(): return {module}.{name}"),
                8 => format!("def test_it(): return '{module}.{name}'"),
                9 if rng.bool() => "def half_typed(".into(),
                _ => format!("def {own}(first{}): return {}", pick(rng, &["", ", second"]), rng.u8(..3)),
            }
        })
    },
    configs: &[
        (
            "pyproject.toml",
            &["[tool.pytest.ini_options]\npythonpath = ['lib']", "[project]\ndependencies = ['b']", "[broken"],
        ),
        ("lib/setup.cfg", &["[metadata]\nname = b", "[options]\npackage_dir =\n  =b"]),
    ],
};

const GO: Vocabulary = Vocabulary {
    folders: &["a", "a/b", "lib", "lib/b"],
    path: |rng| format!("{}/{}.go", pick(rng, GO.folders), pick(rng, &["a", "b", "a_linux", "a_windows", "a_test"])),
    source: |rng, _| {
        let import =
            pick(rng, &["o \"m/a\"", "o \"m/a/b\"", "o \"x.org/lib\"", "\"x.org/lib/b\"", ". \"m/a\"", "_ \"m/lib\""]);
        let head = format!("package {}\nimport {import}\n", pick(rng, &["o", "o", "o", "main"]));
        head + &statements(rng, |rng, name, own| match rng.u8(..16) {
            0..4 => format!("func {own}() {{ o.{name}() }}"),
            4..7 => format!("var {own} = {name}"),
            7..9 => format!("func (it *{name}) Do() {{ {own}() }}"),
            9 => format!("func {}() {{ {name}() }}", pick(rng, &["init", "TestIt"])),
            10 if rng.bool() => "func halfTyped( {".into(),
            _ => format!("type {own} struct{{ field [{}]int }}", rng.u8(..3)),
        })
    },
    configs: &[
        ("go.mod", &["module m\nreplace x.org/lib => ./lib", "module m", "module other", "require ("]),
        ("lib/go.mod", &["module x.org/lib", "module m/lib"]),
        ("go.work", &["use .", "use (\n.\n./lib\n)"]),
    ],
};

const RUST: Vocabulary = Vocabulary {
    folders: &["src", "src/a", "src/b", "dep/src", "tests"],
    path: |rng| format!("{}/{}.rs", pick(rng, RUST.folders), pick(rng, &["a", "b", "lib", "mod"])),
    source: |rng, _| {
        let head =
            pick(rng, &["pub mod a; pub mod b;\n", "#[macro_use] mod a;\n", "#[path = \"b.rs\"] pub mod a;\n", ""]);
        head.to_owned()
            + &statements(rng, |rng, name, own| {
                let from =
                    pick(rng, &["crate", "crate::a", "super", "super::b", "a", "self::b", "dep", "dep::a", "top"]);
                match rng.u8(..18) {
                    0..3 => format!("pub fn {own}() {{ {from}::{name}(); make!() }}"),
                    3..5 => format!("pub use {from}::{name} as {own};"),
                    5..8 => format!("{}use {from}::*; fn inner() {{ {name} }}", pick(rng, &["", "pub "])),
                    8 => format!("impl {from}::{name} {{ fn run() {{ {own} }} }}"),
                    9 => format!("mod tests {{ use super::*; #[test] fn it() {{ {name} }} }}"),
                    10 => "macro_rules! make { () => {} }".into(),
                    11 if rng.bool() => "fn half_typed( {".into(),
                    _ => format!("{}struct {own}([u8; {}]);", pick(rng, &["", "pub ", "pub "]), rng.u8(..3)),
                }
            })
    },
    configs: &[
        (
            "Cargo.toml",
            &[
                "package = { name = 'top', edition = '2021' }\ndependencies.dep.path = 'dep'",
                "package.name = 'top'\nlib.path = 'src/a.rs'",
                "[broken",
            ],
        ),
        ("dep/Cargo.toml", &["package = { name = 'dep', edition = '2021' }", "package.name = 'dep'\nlib.name = 'top'"]),
    ],
};

const JAVA: Vocabulary = Vocabulary {
    folders: &["src/main/java/a", "src/main/java/b", "src/test/java/a", "lib/src/main/java/a"],
    path: |rng| format!("{}/{}.java", pick(rng, JAVA.folders), pick(rng, &["X", "Y", "Z", "XTest"])),
    source: |rng, _| {
        let import = pick(rng, &["a.*", "b.*", "a.X", "b.Y", "static a.Z.run", "b.X.Inner"]);
        let head = format!("package {};\nimport {import};\n", pick(rng, &["a", "b", "c"]));
        head + &statements(rng, |rng, name, own| match rng.u8(..16) {
            0..5 => format!("class {own} {{ {name} field; }}"),
            5..8 => format!("class {own} {{ @Test void it() {{ b.{name}.run({}); }} }}", rng.u8(..3)),
            8 if rng.bool() => "class HalfTyped { void (".into(),
            _ => format!("class Other{} extends {name} {{}}", rng.u8(..3)),
        })
    },
    configs: &[
        ("pom.xml", &["<project><module>lib</module></project>", "<project/>", "<project>"]),
        ("lib/pom.xml", &["<project/>"]),
    ],
};

fn change_something(repo: &Repo, rng: &mut Rng, words: &Vocabulary) -> String {
    let (path, other) = ((words.path)(rng), (words.path)(rng));
    let (folder, other_folder) = (pick(rng, words.folders), pick(rng, words.folders));
    let (config, contents) = pick(rng, words.configs);
    let is_there = |path: &str| repo.path(path).exists();
    match rng.u8(..24) {
        0..3 if is_there(&path) => repo.remove(&path),
        3..6 if is_there(&path) => repo.rename(&path, &other),
        6 if is_there(folder) => repo.remove(folder),
        7 | 8 if is_there(folder) && !is_there(other_folder) && !other_folder.starts_with(folder) => {
            repo.rename(folder, other_folder)
        }
        9..12 => repo.write(config, pick(rng, contents)),
        12 if is_there(config) => repo.remove(config),
        13 => repo.commit("Save"),
        14 | 15 => {
            repo.commit("Save");
            let branch = pick(rng, &["main", "one", "two"]);
            if repo.try_git(&["checkout", "-q", branch]).code != 0 {
                repo.git(&["checkout", "-q", "-b", branch]);
            }
        }
        16 => {
            _ = repo.try_git(pick(
                rng,
                &[&["reset", "-q", "--hard"][..], &["add", "-Af"], &["stash", "-q"], &["clean", "-qfd"]],
            ))
        }
        17 => {
            repo.write("saving.tmp", (words.source)(rng, &path));
            repo.rename("saving.tmp", &path);
        }
        _ => repo.write(&path, (words.source)(rng, &path)),
    }
    path
}

/// The exit code and answer, without what depends on the clock or on reading history in the background.
fn answer(repo: &Repo, question: &[&str], mode: &[&str]) -> (i32, String, Value) {
    let output = repo.nexus(&[question, mode, &["--json"]].concat());
    let mut json: Value = if output.code < 2 { serde_json::from_str(&output.stdout).unwrap() } else { Value::Null };
    for pointer in ["/generated_at", "/co_changes", "/totals/co_changes", "/notes"] {
        json.pointer_mut(pointer).map(Value::take);
    }
    assert!(output.code < 3, "{question:?}: {}", output.stderr);
    (output.code, output.stderr, json)
}

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("NEXUS_TEST_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn check(words: &Vocabulary, usual_seeds: u64) {
    let (mut edges, mut impacts) = (0, 0);
    for seed in seeds(usual_seeds) {
        let (world, mut rng) = (World::new(), Rng::with_seed(seed));
        let repo = world.repo("");
        words.configs.iter().for_each(|(config, contents)| repo.write(config, contents[0]));
        for _ in 0..20 {
            let path = (words.path)(&mut rng);
            repo.write(&path, (words.source)(&mut rng, &path));
        }
        repo.commit("Fill");
        for step in 0..30 {
            let target = (0..rng.u8(1..5)).map(|_| change_something(&repo, &mut rng, words)).last().unwrap();
            let other =
                [&["blast", &target, "--depth", "4"][..], &["blast"], &["blast", "--staged"], &["tests"], &["check"]];
            let mut questions = [&["graph", "export"][..], pick(&mut rng, &other)];
            rng.shuffle(&mut questions);
            for question in questions {
                let kept = answer(&repo, question, &[]);
                assert_eq!(kept, answer(&repo, question, &["--no-daemon"]), "seed {seed}, step {step}, {question:?}");
                edges += kept.2["edges"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter(|it| it["confidence"] == "EXTRACTED")
                    .count();
                impacts += kept.2["impacts"].as_array().map_or(0, Vec::len);
            }
        }
        assert_eq!(repo.json(&["status"])["index"]["polling"].is_null(), cfg!(target_os = "linux"));
    }
    assert!(edges > 100 && impacts > 5, "the projects were too empty to prove anything: {edges}, {impacts}");
}

#[test]
fn typescript_is_never_stale() {
    check(&TYPESCRIPT, 3);
}

#[test]
fn python_is_never_stale() {
    check(&PYTHON, 1);
}

#[test]
fn go_is_never_stale() {
    check(&GO, 1);
}

#[test]
fn rust_is_never_stale() {
    check(&RUST, 1);
}

#[test]
fn java_is_never_stale() {
    check(&JAVA, 1);
}
