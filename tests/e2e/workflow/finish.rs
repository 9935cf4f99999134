//! What becomes of a finished task's branch.

use std::fs;

use super::{PLAN, planned};
use crate::support::{NEXUS, Repo, World, assert_has, column, run};

const BRANCH: &str = "feature/task-1-round-lines";

/// Task 1 is done, with a gate that counts its runs and fails once the README says so.
fn done<'w>(world: &'w World, is_committed: bool, start: &str) -> (Repo<'w>, Repo<'w>) {
    let repo = planned(world);
    repo.replace(
        PLAN,
        "grep -c rounded src/invoice.ts",
        "echo >>../runs && grep rounded src/invoice.ts && ! grep Broken README.md",
    );
    is_committed.then(|| repo.commit("Plan"));
    repo.ok(start);
    let own = Repo { world, root: world.path(if start.contains("--worktree") { "one" } else { "repo" }) };
    own.add_line("src/invoice.ts", "export const rounded = true");
    own.git(&["commit", "-qm", "[task-1] Round", "src"]);
    own.ok("gates run");
    own.approve();
    own.ok("task done");
    own.ok("task finish --keep");
    (repo, own)
}

fn runs(world: &World) -> usize {
    fs::read(world.path("runs")).unwrap().len()
}

#[test]
fn a_merge_into_a_base_that_has_moved_is_made_only_if_the_gates_pass_on_it() {
    for (is_committed, start) in [(true, "task start"), (false, "task start"), (true, "task start --worktree ../one")] {
        let world = World::new();
        let (repo, own) = done(&world, is_committed, start);
        let move_base = |readme: &str| {
            repo.git(&["switch", "-q", "main"]);
            repo.write("README.md", readme);
            repo.git(&["commit", "-qm", "Upstream", "README.md"]);
            own.ok("task start 1");
            repo.git(&["rev-parse", "main"])
        };
        let (base, plan) = (move_base("Broken"), own.read(PLAN));
        assert_has(&own.try_line("task finish --merge").exits(1), "task-1 is not merged");
        assert_eq!((repo.git(&["diff", &base, "main", "--", "src"]), runs(&world)), (String::new(), 2));
        assert_eq!((own.git(&["branch", "--show-current"]), own.read(PLAN)), (BRANCH.into(), plan));
        assert_eq!(own.json(&["next", "1"])["step"], "fix-gates");

        let base = move_base("Mended");
        assert_has(&own.ok("task finish --merge"), "Merged task-1");
        assert_eq!((repo.git(&["branch", "--show-current"]), runs(&world)), ("main".into(), 3));
        assert_eq!(repo.git(&["rev-list", "--merges", "--first-parent", "--count", &format!("{base}..main")]), "1");
        assert_eq!((&*repo.statuses()[0], repo.git(&["status", "--porcelain", "-uno"])), ("merged", String::new()));
    }
}

#[test]
fn a_base_that_has_gained_only_records_needs_no_second_run() {
    let world = World::new();
    let (repo, _) = done(&world, true, "task start");
    repo.replace(PLAN, "Totals add up.", "Totals must add up.");
    repo.commit("Reword the goal");
    repo.ok("task finish 1 --merge");
    assert_eq!(runs(&world), 1);
}

#[test]
fn lessons_and_concepts_of_the_base_and_of_the_task_all_survive_the_merge() {
    for (is_plan_committed, is_lesson_committed) in [(true, false), (false, false), (false, true)] {
        let world = World::new();
        let repo = planned(&world);
        let commit = |message| {
            repo.git(&["add", ".opencode/knowledge"]);
            repo.git(&["commit", "-qm", message]);
        };
        repo.ok("lessons add Earlier --files src/tax.ts");
        repo.ok("memory add Tax --kind module --summary Earlier");
        commit("Learn");
        is_plan_committed.then(|| repo.commit("Plan"));
        repo.publish();
        repo.ok("task start 1");
        repo.add_line("src/invoice.ts", "export const rounded = true");
        repo.git(&["commit", "-qm", "[task-1] Round", "src"]);
        repo.ok("lessons add Mine --files src/invoice.ts");
        is_lesson_committed.then(|| commit("[task-1] Learn"));

        let colleague = repo.clone_of_remote("colleague");
        colleague.ok("lessons add Theirs --files src/export.ts");
        colleague.ok("memory update tax --summary Corrected");
        colleague.commit("Learn more");
        repo.git(&["fetch", "-q", "../colleague", "main:main"]);
        repo.ok("gates run");
        repo.approve();
        repo.ok("task done");
        repo.ok("task finish --merge");
        let mut lessons = column(&repo.json(&["lessons", "list"])["lessons"], "title");
        lessons.sort();
        assert_eq!(lessons, ["Earlier", "Mine", "Theirs"], "{is_plan_committed} {is_lesson_committed}");
        assert_has(&repo.ok("memory show tax"), "Corrected");
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_concept_that_both_sides_changed_is_not_settled_for_either() {
    let world = World::new();
    let (repo, _) = done(&world, true, "task start");
    for (switch, summary) in [("main", "Theirs"), (BRANCH, "Mine")] {
        repo.git(&["switch", "-q", switch]);
        repo.ok(&format!("memory add Tax --kind module --summary {summary}"));
        repo.commit("Learn");
    }
    repo.try_line("task finish --merge").fails(2, &["concepts/tax.md", "nothing was merged"]);
}

#[test]
fn a_pull_request_is_opened_through_gh_and_its_refusal_is_passed_on() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "Round lines", "Round lines $(id) (slug: round-lines)");
    repo.commit("Plan");
    repo.complete(1);
    repo.try_line("task finish --pr").fails(2, &["no remote"]);
    repo.publish();
    let bin = world.folder("bin", "");
    let finish = |script: &str| {
        bin.script("gh", script);
        let path = format!("{}:{}", bin.root.display(), std::env::var("PATH").unwrap());
        run(world.command(NEXUS).current_dir(&repo.root).env("PATH", path).args(["task", "finish", "1", "--pr"]))
            .exits(0)
    };
    assert_has(&finish("echo 'Run gh auth login' >&2; exit 4"), "open the pull request yourself (Run gh auth login)");
    let opened = finish("printf '%s\\n' \"$@\" >../arguments; echo https://example.com/pull/7");
    assert_has(&opened, "opened https://example.com/pull/7");
    let arguments = fs::read_to_string(world.path("arguments")).unwrap();
    assert_has(
        &arguments,
        &format!("pr\ncreate\n--base\nmain\n--head\n{BRANCH}\n--title=[task-1] Round lines $(id)\n--body="),
    );
    for part in ["mentions rounded", "passed (exit 0)", "code-reviewer: APPROVED", "## Blast radius"] {
        assert_has(&arguments, part);
    }
    let again = finish("printf 'a pull request for it already exists:\\nhttps://example.com/pull/7\\n' >&2; exit 1");
    assert!(again.contains("already exists: https://example.com/pull/7") && !again.contains("yourself"), "{again}");
    assert_has(&repo.git(&["show", &format!("origin/{BRANCH}:{PLAN}")]), "Status: done");
}

#[test]
fn finishing_a_plan_removes_a_tasks_work_tree_unless_that_would_delete_ignored_files() {
    for has_secrets in [false, true] {
        let world = World::new();
        let (repo, own) = done(&world, true, "task start --worktree ../one");
        repo.write(".git/info/exclude", ".env");
        has_secrets.then(|| own.write(".env", "only here"));
        own.nexus(&["checkpoint", "add", "--session", "apart", "--done", "rounding", "--next", "rest"]).exits(0);
        repo.git(&["merge", "-q", "--no-edit", BRANCH]);
        let said = repo.ok("plan finish --abandon --force");
        assert_has(&if has_secrets { &own } else { &repo }.ok("checkpoint list"), "apart");
        assert_has(&said, if has_secrets { "such as .env" } else { "deleted feature/task-1" });
        assert_eq!((own.root.exists(), own.path(".env").exists()), (has_secrets, has_secrets));
    }
}

#[test]
fn edits_of_the_plan_conflict_only_if_they_are_on_the_same_line() {
    let world = World::new();
    let (repo, _) = done(&world, true, "task start");
    for (branch, goal) in [("main", "Totals are right."), (BRANCH, "Totals are exact.\nA note.")] {
        repo.git(&["switch", "-q", branch]);
        repo.replace(PLAN, "Totals add up.", goal);
        repo.add_line(PLAN, if branch == BRANCH { "### Task 4: Later" } else { "Agreed." });
        repo.commit("Reword");
    }
    let tips = repo.git(&["for-each-ref"]);
    repo.try_line("task finish 1 --merge").fails(2, &[PLAN, "nothing was merged"]);
    assert_eq!(repo.git(&["for-each-ref"]), tips);
    repo.replace(PLAN, "Totals are exact.", "Totals add up.");
    repo.ok("task finish 1 --merge");
    ["Totals are right.\nA note.\n", "Agreed.\n### Task 4"].iter().for_each(|it| assert_has(&repo.read(PLAN), it));
    assert_eq!((&*repo.statuses()[0], repo.git(&["status", "--porcelain", "-uno"])), ("merged", String::new()));
}

#[test]
fn discarded_work_is_not_merged_with_a_task_that_was_stacked_on_it() {
    for is_committed in [true, false] {
        let world = World::new();
        let repo = planned(&world);
        is_committed.then(|| repo.commit("Plan"));
        repo.ok("plan set --branches stacked --mode continuous");
        for task in [1, 3] {
            repo.complete(task);
            repo.ok("task finish --keep");
        }
        assert_has(&repo.ok("task finish 1 --discard --yes"), "task-3 holds the commits of task-1");
        repo.try_line("task finish 3 --merge").fails(2, &["commits of task-1", "rebase"]);
        repo.ok("task start 3");
        repo.follow_next("3");
        repo.ok("gates run 3");
        repo.ok("task done 3");
        repo.ok("task finish 3 --merge");
        assert_eq!(repo.statuses(), ["discarded", "todo", "merged"]);
        assert!(!repo.read("src/invoice.ts").contains("rounded") && repo.read("src/tax.ts").contains("reduced"));
    }
}
