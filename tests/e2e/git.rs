//! Which two versions make the change, in every state that a repository can be in.

use serde_json::json;

use crate::support::{Repo, World, assert_has, column};

const PROJECT: &str =
    "--- lib.ts\nexport const lib = 1\n--- app/user.ts\nimport { lib } from '../lib'; lib\n--- other.ts";

fn changed(repo: &Repo, arguments: &[&str]) -> Vec<String> {
    serde_json::from_value(repo.json(&[&["blast"], arguments].concat())["files"].take()).unwrap()
}

fn with_broken_branch(world: &World) -> Repo<'_> {
    let origin = world.repo(PROJECT);
    origin.git(&["checkout", "-qb", "work"]);
    origin.write("lib.ts", "");
    origin.commit("Break");
    origin.git(&["checkout", "-q", "main"]);
    origin
}

fn clone<'w>(repo: &Repo<'w>, options: &[&str]) -> Repo<'w> {
    let (url, root) = (format!("file://{}", repo.root.display()), repo.world.path("clone"));
    repo.git(&[&["clone", "-q"], options, &[&url, root.to_str().unwrap()]].concat());
    Repo { world: repo.world, root }
}

#[test]
fn the_change_is_everything_since_the_merge_base() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.git(&["checkout", "-qb", "work"]);
    repo.write("committed.ts", "");
    repo.commit("Work");
    repo.git(&["checkout", "-q", "main"]);
    repo.write("upstream.ts", "export {}");
    repo.commit("Move on");
    repo.git(&["checkout", "-q", "work"]);
    repo.write("lib.ts", "export const renamed = 1");
    repo.git(&["add", "lib.ts"]);
    repo.write("lib.ts", "export const lib = 2");
    repo.write("ünträcked 文件.ts", "export {}");

    let index = std::fs::read(repo.path(".git/index")).unwrap();
    assert_eq!(changed(&repo, &[]), ["committed.ts", "lib.ts", "ünträcked 文件.ts"]);
    assert_eq!(changed(&repo, &["--base", "HEAD"]), ["lib.ts", "ünträcked 文件.ts"]);
    assert_eq!(changed(&repo, &["--staged"]), ["lib.ts"]);
    assert_eq!(changed(&repo, &["--range", "main...work"]), ["committed.ts"]);
    assert_eq!(changed(&repo, &["--range", "main..work"]), ["committed.ts", "upstream.ts"]);
    assert_eq!(changed(&repo, &["--range", "main"]), ["upstream.ts"]);
    repo.nexus(&["check", "--staged"]).exits(1);
    repo.nexus(&["check"]).exits(0);
    assert_eq!(std::fs::read(repo.path(".git/index")).unwrap(), index);
    repo.nexus(&["blast", "--base", "mian"]).fails(2, &["no commit named mian"]);
}

#[test]
fn a_range_is_judged_by_the_graph_that_it_ends_in() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.write("lib.ts", "export const lib = 2");
    repo.commit("Change");
    repo.remove("app");
    repo.commit("Drop the user");
    assert_eq!(column(&repo.json(&["blast", "--range", "HEAD~1"])["impacts"], "file"), ["app/user.ts"]);
    assert_eq!(repo.users("lib.ts"), [""; 0]);
}

#[test]
fn without_git_or_commits_or_a_base_the_cause_is_named() {
    let world = World::new();
    let repo = world.folder("project", &format!("{PROJECT}\n--- package.json\n{{}}"));
    assert_eq!(Repo { world: &world, root: repo.path("app") }.users("../lib.ts"), ["app/user.ts"]);
    repo.nexus(&["blast"]).fails(2, &["not a git repository"]);
    assert_has(&repo.nexus(&["status"]).exits(0), "not a git repository");

    repo.git(&["init", "-qb", "first"]);
    assert_eq!(changed(&repo, &[]).len(), 4);
    repo.commit("Start");
    assert_eq!(repo.json(&["blast"])["level"], "LOW");
    repo.git(&["checkout", "-qb", "second"]);
    repo.write("lib.ts", "");
    repo.commit("Break");
    assert_has(&repo.nexus(&["blast"]).exits(0), "UNKNOWN");
    assert_has(&repo.nexus(&["check"]).exits(0), "no base branch was found");
    repo.write(".opencode/nexus.toml", "base = 'first'");
    repo.nexus(&["check"]).exits(1);

    repo.write(".git/index", "garbled");
    repo.nexus(&["blast"]).fails(3, &["cannot read git"]);
    assert_eq!(repo.users("lib.ts"), ["app/user.ts"]);
}

#[test]
fn a_branch_that_shares_no_history_with_the_base_never_reads_as_no_change() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.git(&["checkout", "-q", "--orphan", "apart"]);
    repo.write("lib.ts", "");
    repo.commit("Start again");
    let report = repo.json(&["blast"]);
    assert_eq!(report["level"], "UNKNOWN");
    assert_has(&report["reasons"].to_string(), "main");
    repo.nexus(&["blast", "--base", "main"]).fails(2, &["main"]);
}

#[test]
fn a_shallow_clone_never_reads_as_no_change() {
    let world = World::new();
    let origin = with_broken_branch(&world);
    let repo = clone(&origin, &["--depth", "1", "--no-single-branch", "--branch", "work"]);
    let report = repo.json(&["blast"]);
    assert_eq!(report["level"], "UNKNOWN");
    assert_has(&report["reasons"].to_string(), "--unshallow");
    repo.nexus(&["blast", "--base", "main"]).fails(2, &["--unshallow"]);
    repo.git(&["fetch", "-q", "--unshallow"]);
    assert_eq!(changed(&repo, &[]), ["lib.ts"]);
}

#[test]
fn a_shallow_clone_of_one_branch_does_not_take_that_branch_for_the_base() {
    let world = World::new();
    let origin = with_broken_branch(&world);
    assert_eq!(clone(&origin, &["--depth", "1", "--branch", "work"]).json(&["blast"])["level"], "UNKNOWN");
}

#[test]
fn a_partial_clone_says_what_it_lacks() {
    let world = World::new();
    let origin = world.repo(PROJECT);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.write("lib.ts", "export const lib = 2");
    origin.commit("Change");
    let repo = clone(&origin, &["--filter=blob:none"]);
    let report = repo.json(&["blast", "--base", "HEAD~1"]);
    assert_eq!(
        (&report["level"], column(&report["impacts"], "file")),
        (&json!("UNKNOWN"), vec!["app/user.ts".to_owned()])
    );
    assert_has(&report["reasons"].to_string(), "lacks the earlier version of lib.ts");
}

#[test]
fn a_merge_or_rebase_in_progress_is_named_and_answered() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.git(&["branch", "work"]);
    repo.write_all("--- lib.ts\nexport const lib = 2\n--- upstream.ts");
    repo.commit("Theirs");
    repo.git(&["checkout", "-q", "work"]);
    repo.write("lib.ts", "export const lib = 3\n");
    repo.commit("Ours");
    for (operation, words) in [("merge", "a merge is in progress"), ("rebase", "a rebase")] {
        repo.try_git(&[operation, "main"]).exits(1);
        assert_eq!(changed(&repo, &[]), ["lib.ts"]);
        let text = repo.nexus(&["blast"]).exits(0);
        ["UNKNOWN", "app/user.ts", words].iter().for_each(|part| assert_has(&text, part));
        repo.nexus(&["blast", "--staged"]).fails(2, &["unresolved conflicts"]);
        repo.git(&[operation, "--abort"]);
    }
}

#[test]
fn every_storage_format_of_git_is_read() {
    let formats: [(&[&str], &[&str]); 4] = [
        (&["--object-format=sha256"], &["status"]),
        (&["--ref-format=reftable"], &["status"]),
        (&[], &["update-index", "--split-index"]),
        (&[], &["sparse-checkout", "set", "--sparse-index", "app"]),
    ];
    for (options, afterwards) in formats {
        let world = World::new();
        let repo = world.folder(
            "repo",
            &format!("{PROJECT}\n--- far/away.ts\nexport const away = 1\n--- near.ts\nimport './far/away'"),
        );
        let init = repo.try_git(&[&["init", "-q"], options].concat());
        assert_eq!(init.code, 0, "this test needs git 2.45 or later, for {options:?}: {}", init.stderr);
        repo.commit("Start");
        assert_eq!(changed(&repo, &[]), [""; 0]);
        repo.git(afterwards);
        repo.git(&["checkout", "-qb", "work"]);
        repo.write("lib.ts", "export const lib = 2");
        repo.commit("Change");
        repo.write("other.ts", "export {}");
        for mode in [&[][..], &["--no-daemon"]] {
            assert_eq!(changed(&repo, mode), ["lib.ts", "other.ts"], "{options:?} {afterwards:?}");
        }
        repo.nexus(&["check", "--all"]).exits(0);
    }
}

#[test]
fn a_checkout_with_converted_line_endings_has_no_change() {
    let world = World::new();
    let repo = clone(&world.repo(PROJECT), &["--config", "core.autocrlf=true"]);
    assert_has(&repo.read("lib.ts"), "\r\n");
    repo.write("lib.ts", repo.read("lib.ts"));
    assert_eq!(changed(&repo, &[]), [""; 0]);
}

#[test]
#[ignore = "only root can give a folder to another user"]
fn as_root_a_repository_of_another_user_is_indexed_and_its_git_is_explained() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    std::os::unix::fs::chown(&repo.root, Some(54_321), None).expect("this test needs root");
    assert_eq!(repo.users("lib.ts"), ["app/user.ts"]);
    repo.nexus(&["blast"]).fails(3, &["safe.directory"]);
}
