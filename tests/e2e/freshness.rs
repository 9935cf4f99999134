//! After any run of changes, a question asked with no pause gets the answer of a fresh build.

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
    let mut json: Value = serde_json::from_str(&output.stdout).unwrap_or_default();
    for pointer in ["/generated_at", "/co_changes", "/totals/co_changes", "/notes"] {
        json.pointer_mut(pointer).map(Value::take);
    }
    assert!(output.code < 3, "{question:?}: {}", output.stderr);
    (output.code, output.stderr, json)
}

fn check(words: &Vocabulary) {
    let seeds = std::env::var("NEXUS_TEST_SEEDS").map_or(3, |count| count.parse().unwrap());
    let (mut edges, mut impacts) = (0, 0);
    for seed in 0..seeds {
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
    check(&TYPESCRIPT);
}
