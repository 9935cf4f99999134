//! Each language through the real binaries.

mod levels;
mod manifests;
mod samples;

use std::fs::File;

use serde_json::{Value, json};

use self::samples::{SAMPLES, Sample};
use crate::support::{NEXUS, Repo, World, assert_has, column, run};

fn for_each_language(check: impl Fn(&Repo, &Sample)) {
    let world = World::new();
    let repo = world.repo("");
    for sample in &SAMPLES {
        repo.git(&["rm", "-rqf", "--ignore-unmatch", "."]);
        repo.git(&["clean", "-qfd"]);
        repo.write_all(sample.project);
        repo.commit("Start again");
        eprintln!("{}", sample.file);
        check(&repo, sample);
    }
}

/// Each change as `symbol kind`, and the files at depth 1.
fn changes(repo: &Repo) -> (Vec<String>, Vec<String>) {
    let blast = repo.json(&["blast", "--depth", "1"]);
    let describe = |it: &Value| format!("{} {}", it["symbol"].as_str().unwrap_or("-"), it["kind"].as_str().unwrap());
    (blast["changes"].as_array().unwrap().iter().map(describe).collect(), column(&blast["impacts"], "file"))
}

#[test]
fn a_diff_is_told_by_symbol_and_kind() {
    for_each_language(|repo, sample| {
        let original = repo.read(sample.file);
        repo.replace(sample.file, sample.reformatted.0, sample.reformatted.1);
        repo.write(sample.file, format!("\u{feff}{}", repo.read(sample.file).replace('\n', "\r\n")));
        assert_eq!(changes(repo), (vec![], vec![]));
        for ((old, new), kind) in [(("100", "200"), "body"), (sample.signature, "signature")] {
            repo.write(sample.file, &original);
            repo.replace(sample.file, old, new);
            assert_eq!(changes(repo), (vec![format!("{} {kind}", sample.changed)], vec![sample.user.into()]));
        }
        assert_eq!(repo.json(&["tests"])["commands"], json!([sample.command]));
        // No import breaks, though the call may.
        let problems =
            serde_json::from_str::<Value>(&repo.nexus(&["check", "--json"]).stdout).unwrap()["problems"].take();
        assert!(column(&problems, "kind").iter().all(|kind| kind == "too-few-arguments"), "{problems}");
    });
}

#[test]
fn a_new_import_changes_only_what_uses_it() {
    for_each_language(|repo, sample| {
        repo.replace(sample.file, sample.import.0, sample.import.1);
        repo.replace(sample.file, "100", sample.import.2);
        assert_eq!(changes(repo).0, [format!("{} body", sample.changed)]);
    });
}

#[test]
fn what_is_renamed_or_deleted_breaks_its_users() {
    for_each_language(|repo, sample| {
        assert_eq!(repo.users(&format!("{}#{}", sample.file, sample.symbol)), [sample.user]);
        repo.replace(sample.file, sample.symbol, "Renamed");
        assert_eq!(column(&repo.nexus(&["check", "--json"]).json(1)["problems"], "file"), [sample.user]);
        assert_eq!(repo.json(&["blast"])["level"], "HIGH");
        repo.remove(sample.file);
        assert_has(&repo.nexus(&["check"]).exits(1).to_lowercase(), "money");
        assert!(repo.users(sample.file).contains(&sample.user.into()));
    });
}

#[test]
fn check_sees_members_privacy_and_lists() {
    let world = World::new();
    let repo = world.repo(
        r#"
--- a/U.java
package a; public class U { public static void check() {} public static class In {} }
--- a/Sub.java
package a; public class Sub extends Base { public static void help() {} }
--- b/B.java
package b; import static a.U.check; import a.U.In; import static a.Sub.help; class B {}
--- Cargo.toml
package = { name = "top", edition = "2021" }
--- src/lib.rs
pub mod a; mod b;
--- src/a.rs
pub enum E { One } pub fn inner() {} pub fn outer() {}
--- src/b.rs
use crate::a::{self, E::One}; fn f() { a::inner() }
--- tests/it.rs
use top::a::outer;
--- p/__init__.py
from ._impl import *
names = locals()
--- p/_impl.py
__all__ = ["Client", "get"]
class Client: pass
def get(): pass
--- app.py
import p
p.Client()
--- kinds.go
package p
const B = 1
func min() {}
--- table.go
package p
var table = Table{B: min()}
"#,
    );
    let edits: [(_, _, _, &[&str]); 13] = [
        ("a/U.java", "check", "verify", &["b/B.java"]),
        ("a/U.java", "class In", "class Out", &["b/B.java"]),
        ("a/U.java", "public class", "class", &["b/B.java", "b/B.java"]),
        ("a/Sub.java", "public static void help() {}", "", &[]),
        ("src/a.rs", "One", "Two", &["src/b.rs"]),
        ("src/a.rs", "pub fn inner", "fn inner", &["src/b.rs"]),
        ("src/a.rs", "pub fn inner", "pub(crate) fn inner", &[]),
        ("src/a.rs", "pub fn outer", "pub(crate) fn outer", &["tests/it.rs"]),
        ("src/lib.rs", "pub mod a", "mod a", &["tests/it.rs"]),
        ("p/_impl.py", r#""Client", "#, "", &["app.py"]),
        ("p/_impl.py", r#", "get""#, "", &[]),
        ("kinds.go", "const B = 1", "", &[]),
        ("kinds.go", "func min() {}", "", &[]),
    ];
    for (file, old, new, broken) in edits {
        repo.replace(file, old, new);
        let answer: Value = serde_json::from_str(&repo.nexus(&["check", "--json"]).stdout).unwrap();
        assert_eq!(column(&answer["problems"], "file"), broken, "{old} -> {new}");
        repo.git(&["checkout", "-q", "."]);
    }
}

#[test]
fn check_reports_a_name_that_a_module_with_getattr_lost_unless_it_may_now_make_it() {
    let world = World::new();
    let repo = world.repo(
        "--- p/__init__.py\nfrom .u import *\n--- p/impl.py\ndef moved(): pass\n\
         --- p/u.py\nfrom . import impl\nLAZY = []\ndef f(): pass\ndef moved(): pass\ndef __getattr__(name): return None\n\
         --- p/a.py\nfrom .u import f, moved, made_up\n--- b.py\nfrom p import f\n\
         --- p/v.py\ndef h(): pass\n--- p/w.py\ndef k(): pass\ndef run(n): globals()[n]()\n--- c.py\nfrom p.v import h\nfrom p.w import k",
    );
    let edits: [(_, _, _, &[&str]); 7] = [
        ("p/u.py", "def f", "def g", &["b.py", "p/a.py"]),
        ("p/u.py", "__getattr__", "find", &["p/a.py"]),
        ("p/w.py", "def k(): pass", "", &["c.py"]),
        ("p/u.py", "[]\ndef f", "['f']\ndef _f", &[]),
        ("p/u.py", "def moved(): pass", "", &[]),
        (
            "p/u.py",
            "def f(): pass\ndef moved(): pass\ndef __getattr__(name): return None",
            "def __getattr__(n): make(n)",
            &[],
        ),
        ("p/v.py", "def h()", "def __getattr__(name)", &[]),
    ];
    for (file, old, new, broken) in edits {
        repo.replace(file, old, new);
        let answer: Value = serde_json::from_str(&repo.nexus(&["check", "--json"]).stdout).unwrap();
        assert_eq!(column(&answer["problems"], "file"), broken, "{old} -> {new}");
        repo.git(&["checkout", "-q", "."]);
    }
    repo.nexus(&["check", "--all"]).exits(0);
}

#[test]
fn half_typed_code_and_broken_manifests_are_named_and_the_rest_is_answered() {
    for_each_language(|repo, sample| {
        repo.write(sample.user, repo.read(sample.user) + "\nif ((( {\n");
        assert!(repo.users(sample.file).contains(&sample.user.into()));
        assert_has(&repo.nexus(&["blast", sample.user]).exits(0), "syntax error");
        repo.nexus(&["check"]).exits(0);
        repo.git(&["checkout", "-q", "."]);

        repo.write(sample.manifest, "<a>[[ broken (\n");
        let answer = repo.json(&["blast", sample.file]);
        assert_has(&answer["uncertainties"].to_string(), &format!("{} cannot be parsed", sample.manifest));
        assert_eq!(answer["level"], "UNKNOWN");
        assert!(
            column(&repo.json(&["graph", "outline", sample.file])["declarations"], "name")
                .contains(&sample.symbol.into())
        );
    });
}

#[test]
fn the_hook_and_lessons_know_each_language() {
    for_each_language(|repo, sample| {
        let told = |event: &str| {
            let edit = json!({ "file_path": repo.path(sample.file) });
            let payload =
                json!({ "session_id": sample.file, "cwd": repo.path(""), "tool_name": "Edit", "tool_input": edit });
            let input = repo.world.path("payload.json");
            std::fs::write(&input, payload.to_string()).unwrap();
            repo.json(&["status"]);
            run(repo.world.command(NEXUS).args(["hook", "claude", event]).stdin(File::open(input).unwrap())).exits(0)
        };
        let anchor = format!("{}#{}", sample.file, sample.symbol);
        repo.json(&["lessons", "add", &format!("Amounts are in cents in {}", sample.file), "--files", &anchor]);
        let lessons = || repo.json(&["lessons", "search", "--files", sample.user])["lessons"].take();
        assert_eq!(lessons()[0]["stale"], false);
        told("session-start");
        repo.replace(sample.file, sample.symbol, "Renamed");
        assert_has(&told("post-edit"), sample.user);
    });
}

#[test]
fn drift_follows_a_symbol_in_each_language() {
    for_each_language(|repo, sample| {
        let head = repo.git(&["rev-parse", "HEAD"]);
        let stamp = format!("> Generated by writing-plans against commit {} ({head}) on branch main", &head[..7]);
        let task =
            format!("### Task 1: Round\n- id: task-1\n- Evidence:\n  - `{}#{}` – the code", sample.file, sample.symbol);
        repo.write(".opencode/plans/PLAN.md", format!("# Plan: rounding\n{stamp}\n\n## Task breakdown\n{task}\n"));
        let state = || {
            serde_json::from_str::<Value>(&repo.nexus(&["drift", "--json"]).stdout).unwrap()["anchors"][0]["state"]
                .take()
        };
        assert_eq!(state(), "same");
        repo.write(sample.file, format!("\n\n{}", repo.read(sample.file)));
        assert_eq!(state(), "same", "a symbol is found wherever it stands");
        repo.replace(sample.file, "100", "200");
        assert_eq!(state(), "changed");
        repo.remove(sample.file);
        assert_eq!(state(), "gone");
    });
}

#[test]
fn what_is_found_at_run_time_is_an_uncertainty_and_no_edge() {
    let world = World::new();
    let repo = world.repo(
        "
--- site/settings.py
MIDDLEWARE = ['shop.auth.Guard']
--- shop/auth.py
class Guard: pass
--- src/main/java/a/Mailer.java
package a; @Service class Mailer {}
--- app/models/order.rb
class Order; end
",
    );
    let causes = [
        ("shop/auth.py", "in a string"),
        ("src/main/java/a/Mailer.java", "inject"),
        ("app/models/order.rb", "autoloading"),
    ];
    for (file, cause) in causes {
        let answer = repo.json(&["blast", file]);
        assert_eq!((&answer["level"], &answer["impacts"]), (&json!("UNKNOWN"), &json!([])), "{file}");
        assert_has(&answer["uncertainties"].to_string(), cause);
    }
}

#[test]
fn nexus_knows_its_own_repository() {
    let world = World::new();
    let ask = |words: &[&str]| world.nexus(&[&["-C", env!("CARGO_MANIFEST_DIR"), "--json"], words].concat()).json(0);
    let users = column(&ask(&["blast", "daemon/graph/src/linking.rs#apply", "--depth", "1"])["impacts"], "file");
    assert!(
        users.contains(&"daemon/src/index/mod.rs".into()) && users.iter().all(|it| !it.starts_with("client/")),
        "{users:?}"
    );
    assert_eq!(ask(&["check", "--all"])["problems"], json!([]));
}
