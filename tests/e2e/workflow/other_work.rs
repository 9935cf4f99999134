//! Work that is not the task's is neither lost, nor merged or pushed along with it.

use super::{PLAN, SHOP, planned, task};
use crate::support::{Repo, World, assert_has, files_below};

const BRANCH: &str = "feature/task-1-round-lines";

fn with_committed_plan(world: &World) -> Repo<'_> {
    let repo = planned(world);
    repo.commit("Plan");
    repo
}

#[test]
fn a_commit_on_a_detached_head_is_not_left_behind() {
    let world = World::new();
    let repo = with_committed_plan(&world);
    repo.git(&["switch", "-q", "--detach"]);
    repo.write("mine.txt", "Mine");
    repo.commit("Mine");
    repo.try_line("task start 1").fails(2, &["is on no branch", "git branch NAME"]);
    repo.git(&["branch", "mine"]);
    repo.ok("task start 1");
}

#[test]
fn the_lessons_of_an_unrelated_branch_stay_on_it() {
    let world = World::new();
    let repo = with_committed_plan(&world);
    repo.ok("lessons add Shared --files src/tax.ts");
    repo.commit("Shared lesson");
    repo.complete(1);
    repo.ok("task finish --keep");
    repo.git(&["switch", "-qc", "experiment", "main"]);
    repo.git(&["rm", "-rq", ".opencode/knowledge/lessons"]);
    repo.ok("lessons add Private --files src/tax.ts");
    repo.commit("Experiment");
    repo.ok("task finish 1 --merge");
    repo.git(&["switch", "-q", "experiment"]);
    repo.ok("task start 3");
    for branch in ["main", "HEAD"] {
        let has = |word| repo.try_git(&["grep", word, branch, "--", ".opencode/knowledge"]).code == 0;
        assert_eq!((has("Shared"), has("Private")), (true, false), "{branch}");
    }
}

#[test]
fn plan_text_that_is_only_staged_stops_the_merge() {
    let world = World::new();
    let repo = with_committed_plan(&world);
    repo.complete(1);
    repo.add_line(PLAN, "An idea");
    repo.git(&["add", PLAN]);
    repo.replace(PLAN, "An idea\n", "");
    repo.try_line("task finish --merge").fails(2, &["the staged version"]);
    assert_has(&repo.git(&["show", &format!(":{PLAN}")]), "An idea");
}

#[test]
fn a_pull_request_publishes_the_bases_own_commits_only_on_request() {
    let world = World::new();
    let repo = planned(&world);
    repo.publish();
    repo.commit("Plan");
    repo.write("diary.txt", "Private");
    repo.commit("Diary");
    repo.complete(1);
    let refusal = repo.try_line("task finish --pr").exits(1);
    assert!(refusal.contains("1 commit of main") && refusal.contains("Diary"), "{refusal}");
    assert_eq!(repo.git(&["branch", "--remotes"]).trim(), "origin/main");
    repo.ok("task finish --pr --yes");
}

fn with_two_stacked_tasks(world: &World) -> Repo<'_> {
    let repo = with_committed_plan(world);
    repo.publish();
    repo.ok("plan set --branches stacked --mode continuous");
    for task in [1, 2] {
        repo.complete(task);
        repo.ok("task finish --keep");
    }
    repo
}

#[test]
fn a_stacked_task_is_pushed_only_after_its_parent() {
    let world = World::new();
    let repo = with_two_stacked_tasks(&world);
    repo.try_line("task finish 2 --pr").fails(2, &["task finish task-1 --pr"]);
    repo.ok("task finish 1 --pr");
    repo.ok("task finish 2 --pr");
}

#[test]
fn a_stacked_task_merges_after_its_parent_was_rewritten() {
    let world = World::new();
    let repo = with_two_stacked_tasks(&world);
    repo.git(&["switch", "-q", BRANCH]);
    repo.git(&["reset", "-q", "--soft", "main"]);
    repo.git(&["commit", "-qm", "[task-1] Reworded"]);
    repo.ok("task finish 1 --merge");
    repo.ok("task finish 2 --merge");
    assert_has(&repo.git(&["show", "main:src/export.ts"]), "cents");
}

#[test]
fn a_new_plan_does_not_take_over_the_branch_of_an_ended_one() {
    let world = World::new();
    let repo = with_committed_plan(&world);
    let plan = repo.read(PLAN);
    repo.ok("task start 1");
    repo.implement(1);
    repo.ok("plan finish --abandon");
    repo.git(&["switch", "-q", "main"]);
    repo.write(PLAN, plan.replace("Plan: rounding", "Plan: second"));
    repo.commit("Second plan");
    assert_has(&repo.ok("task start 1"), &format!("{BRANCH}-2"));
    assert!(!repo.read("src/invoice.ts").contains("rounded"));
}

#[test]
fn a_work_tree_with_an_edit_that_git_does_not_watch_stays() {
    for option in ["--skip-worktree", "--assume-unchanged"] {
        let world = World::new();
        let repo = with_committed_plan(&world);
        let apart = repo.complete_apart(1);
        repo.ok("task finish 1 --merge");
        apart.git(&["update-index", option, "README.md"]);
        apart.write("README.md", "Local");
        assert_has(&repo.ok("plan finish --abandon"), "such as README.md");
        assert_eq!(apart.read("README.md"), "Local");
    }
}

#[test]
fn a_work_tree_that_was_deleted_by_hand_is_named_with_the_remedy() {
    let world = World::new();
    let repo = with_committed_plan(&world);
    let merged = repo.complete_apart(1);
    repo.ok("task finish 1 --merge");
    repo.ok("task start 3 --worktree ../open");
    [merged.root, world.path("open")].iter().for_each(|dir| std::fs::remove_dir_all(dir).unwrap());
    repo.try_line("task start 3").fails(2, &["git worktree prune"]);
    assert_has(&repo.ok("plan finish --abandon --dry-run"), "git worktree prune");
    repo.git(&["worktree", "prune"]);
    repo.ok("task start 3");
}

#[test]
fn a_script_beside_the_plan_is_code_and_the_reviewer_hears_of_untracked_files() {
    let world = World::new();
    let repo = with_committed_plan(&world);
    repo.write(".opencode/plans/check.sh", "false");
    repo.commit("Check");
    repo.write("rates.json", "{}");
    repo.ok("task start 1");
    repo.write(".opencode/plans/check.sh", "true");
    assert_has(&repo.try_line("task done").exits(1), ".opencode/plans/check.sh is not committed");
    let review = repo.try_line("task review").stdout;
    assert!(review.contains("check.sh") && review.contains("must not need them: rates.json"), "{review}");
}

#[test]
fn a_credential_in_a_gate_is_named_by_lint_and_copied_nowhere() {
    let token = concat!("ghp", "_zzcdefghijklmnopqrstuvwxyz0123456789AB");
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "`grep -c rounded", &format!("`API={token} grep -c rounded"));
    assert_has(&repo.try_line("plan lint").stdout, "seems to hold a GitHub token");
    repo.complete(1);
    let mut files = files_below(&repo.path(".opencode"));
    files.retain(|(_, bytes)| String::from_utf8_lossy(bytes).contains(token));
    assert_eq!(files.iter().map(|(path, _)| path.file_name().unwrap()).collect::<Vec<_>>(), ["PLAN.md"]);
}

#[test]
fn a_verdict_is_stale_once_the_edit_moves_to_a_place_that_looks_the_same() {
    let world = World::new();
    let repo = planned(&world);
    let with = |first: &str, second: &str| {
        let body = |call| format!("{{\n  log()\n{call}  run()\n}}\n");
        repo.write("src/invoice.ts", format!("function a() {}function rounded() {}", body(first), body(second)));
        repo.commit("Edit");
    };
    with("", "");
    repo.ok("task start 1 --force");
    with("  auth()\n", "");
    repo.approve();
    with("", "  auth()\n");
    assert_has(&repo.try_line("task done").exits(1), "before the task's diff changed");
}

#[test]
fn a_committed_plan_ends_only_after_its_pull_requests() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.plan(&task(1, "Round lines", "none", "src/invoice.ts:3", "src/invoice.ts", "rounded"));
    repo.commit("Plan");
    repo.publish();
    repo.complete(1);
    assert_has(&repo.ok("task finish --pr"), "once the pull requests of task-1 are merged");
    repo.try_line("plan finish").fails(2, &["would conflict"]);
    let forge = repo.clone_of_remote("forge");
    forge.git(&["merge", "-q", "--no-ff", "-m", "Merge", &format!("origin/{BRANCH}")]);
    forge.git(&["push", "-q"]);
    repo.git(&["pull", "-q"]);
    repo.ok("plan finish");
}
