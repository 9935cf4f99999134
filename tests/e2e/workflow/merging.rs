//! Finishing a task leaves other people's checkouts, files and commits alone.

use super::{PLAN, SHOP, planned, task};
use crate::support::{Repo, World, assert_has, column};

const BRANCH: &str = "feature/task-1-round-lines";
const GATE: &str = "grep -c rounded src/invoice.ts";

/// The main checkout, and the work tree in which task 1 is done with this gate.
fn done_apart<'w>(world: &'w World, gate: &str) -> (Repo<'w>, Repo<'w>) {
    let repo = planned(world);
    repo.replace(PLAN, GATE, gate);
    repo.commit("Plan");
    let apart = repo.complete_apart(1);
    (repo, apart)
}

fn commit_on_main(repo: &Repo, path: &str, text: &str) {
    repo.write(path, text);
    repo.git(&["add", path]);
    repo.git(&["commit", "-qm", &format!("Write {path}")]);
}

#[test]
fn the_base_gets_exactly_the_tree_that_was_checked() {
    let world = World::new();
    let (repo, apart) = done_apart(&world, "pwd >>../places");
    commit_on_main(&repo, "other.txt", "one");
    repo.write("README.md", "Half typed");
    repo.write("staged.txt", "Staged");
    repo.git(&["add", "staged.txt"]);
    apart.ok("task finish --merge");
    assert_eq!(repo.git(&["rev-parse", "main^2", "main^{tree}"]), apart.git(&["rev-parse", "HEAD", "HEAD^{tree}"]));
    assert_has(&repo.git(&["log", "--first-parent", "--format=%s"]), "Write other.txt");
    assert_eq!(repo.git(&["status", "--porcelain"]), " M README.md\nA  staged.txt");
    assert_eq!(repo.read("../places"), format!("{0}\n{0}\n", apart.root.display()));
}

#[test]
fn a_merge_or_a_rebase_that_the_user_is_resolving_is_left_alone() {
    for operation in ["merge", "rebase", "cherry-pick"] {
        let world = World::new();
        let (repo, apart) = done_apart(&world, GATE);
        repo.git(&["switch", "-qc", "side"]);
        commit_on_main(&repo, "README.md", "Side");
        repo.git(&["switch", "-q", "main"]);
        commit_on_main(&repo, "README.md", "Main");
        assert_eq!(repo.try_git(&[operation, "side"]).code, 1);
        repo.write("README.md", "Resolved by hand");
        repo.git(&["add", "README.md"]);
        let state = || (repo.git(&["status"]), repo.git(&["rev-parse", "main"]), repo.read("README.md"));
        let before = state();
        assert_ne!(apart.try_line("task finish --merge").code, 0, "{operation}");
        assert_eq!(state(), before, "{operation}");
        repo.git(&["-c", "core.editor=true", operation, "--continue"]);
        apart.ok("task finish --merge");
        assert_eq!(repo.read("README.md"), "Resolved by hand");
    }
}

#[test]
fn a_commit_that_is_made_while_the_gates_run_is_kept_and_checked_too() {
    for (verdict, code) in [("true", 0), ("test ! -e mine.txt", 1)] {
        let world = World::new();
        let (repo, apart) = done_apart(&world, &format!("test ! -e ../meanwhile || ../meanwhile; {verdict}"));
        commit_on_main(&repo, "other.txt", "one");
        repo.script("../meanwhile", "rm $0; cd ../repo; echo work >mine.txt; git add mine.txt; git commit -qm Mine");
        apart.try_line("task finish --merge").exits(code);
        assert_has(&repo.git(&["log", "--first-parent", "--format=%s", "main"]), "Mine");
        assert_eq!(
            (repo.read("mine.txt"), repo.read("src/invoice.ts").contains("rounded")),
            ("work\n".into(), code == 0)
        );
    }
}

#[test]
fn an_ignored_or_edited_file_in_the_way_stops_the_merge() {
    for is_ignored in [true, false] {
        let world = World::new();
        let repo = planned(&world);
        repo.replace(PLAN, "In: `src/invoice.ts`", "In: `src/invoice.ts`, `local.env`");
        repo.commit("Plan");
        repo.ok("task start 1 --worktree ../apart-1");
        Repo { world: &world, root: world.path("apart-1") }.write("local.env", "The task's");
        let apart = repo.complete_apart(1);
        repo.write(".git/info/exclude", "local.env\n");
        let path = if is_ignored { "local.env" } else { "src/invoice.ts" };
        repo.write(path, "Only here");
        apart.try_line("task finish --merge").fails(3, &[path]);
        assert_eq!((repo.read(path), &*repo.statuses()[0]), ("Only here".into(), "done"));
    }
}

#[test]
fn a_conflict_changes_nothing() {
    let world = World::new();
    let (repo, apart) = done_apart(&world, GATE);
    apart.ok("task finish --keep");
    commit_on_main(&repo, "src/invoice.ts", "export const other = 1\n");
    let state = || [&repo, &apart].map(|side| side.git(&["status"]) + &side.git(&["for-each-ref"]));
    let before = state();
    apart.try_line("task finish --merge").fails(2, &["src/invoice.ts", "nothing was merged"]);
    assert_eq!(state(), before);
}

#[test]
fn merges_that_start_together_queue_and_all_land() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let file = |number| format!("src/part{number}.ts");
    repo.plan(
        &(1..=6)
            .map(|number| task(number, "Add a part", "none", "src/tax.ts:3", &file(number), "part"))
            .collect::<String>(),
    );
    repo.commit("Plan");
    let complete = |number| {
        repo.ok(&format!("task start {number} --worktree ../apart-{number}"));
        let apart = Repo { world: &world, root: world.path(&format!("apart-{number}")) };
        apart.write(&file(number), "export const part = 1\n");
        apart.commit("Add a part");
        apart.ok("gates run");
        apart.approve();
        apart.ok("task done");
        apart
    };
    let worktrees: Vec<_> = (1..=6).map(complete).collect();
    std::thread::scope(|scope| worktrees.iter().for_each(|apart| _ = scope.spawn(|| apart.ok("task finish --merge"))));
    assert_eq!(repo.statuses(), ["merged"; 6]);
    assert_eq!(repo.git(&["ls-files", "src/part*"]).lines().count(), 6);
    assert_eq!(repo.git(&["status", "--porcelain", "--branch"]), "## main");
}

#[test]
fn a_discard_without_the_users_word_changes_nothing() {
    let world = World::new();
    let repo = planned(&world);
    repo.complete(1);
    let state = || (repo.git(&["status", "--branch", "--porcelain"]), repo.ok("plan show"), repo.ok("next"));
    let before = state();
    assert_has(&repo.try_line("task finish 1 --discard").exits(1), "[task-1] Add rounded");
    assert_eq!(state(), before);

    repo.ok("task finish --discard --yes");
    repo.try_line("task finish --discard --yes").fails(2, &["no task is under way"]);
    assert_eq!(repo.statuses(), ["discarded", "todo", "todo"]);
}

#[test]
fn neither_a_stray_file_nor_a_credential_is_committed_or_pushed() {
    let token = concat!("ghp", "_zzcdefghijklmnopqrstuvwxyz0123456789AB");
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.publish();
    repo.complete(1);
    for line in [
        "plan handover --summary",
        "plan handover --decision",
        "plan new other --phased --goal",
        "task add Later --criterion",
        "task handoff --role implementer --status DONE --note",
    ] {
        let refusal = repo.try_line(&format!("{line} {token}"));
        assert!(
            refusal.code == 2 && refusal.stderr.contains("a GitHub token") && !refusal.stderr.contains(token),
            "{line}"
        );
    }
    for folder in ["plans", "tasks", "knowledge", "knowledge/lessons"] {
        repo.write(&format!(".opencode/{folder}/scratch.txt"), "private");
    }
    repo.add_line(PLAN, token);
    repo.try_line("task finish --pr").fails(2, &["PLAN.md:", "a GitHub token"]);
    repo.replace(PLAN, token, "");
    repo.ok("task finish --pr");
    assert_eq!(repo.try_git(&["grep", "-e", token, "-e", "private", &format!("origin/{BRANCH}")]).code, 1);
}

#[test]
fn ending_a_plan_does_what_its_dry_run_says_and_deletes_nothing_of_the_users() {
    for (path, is_ignored) in [
        ("", true),
        (".opencode/notes.md", true),
        (".opencode/knowledge/NOTES.md", true),
        ("draft.txt", false),
        ("README.md", false),
    ] {
        let world = World::new();
        let repo = planned(&world);
        is_ignored.then(|| repo.write(".git/info/exclude", ".opencode/\n"));
        let apart = repo.complete_apart(1);
        apart.ok("reconcile");
        apart.ok("task finish --merge");
        repo.complete_apart(3);
        repo.ok("task finish 3 --discard --yes");
        let is_kept = !path.is_empty();
        is_kept.then(|| apart.write(path, "By hand"));
        let promised = |options: &str| {
            let preview = repo.try_line(&format!("plan finish --abandon --dry-run --json{options}")).json(0);
            column(&preview["branches"], "kept_because").iter().map(|reason| reason != "null").collect::<Vec<_>>()
        };
        assert_eq!((promised(""), promised(" --force")), (vec![is_kept, true], vec![is_kept, false]), "{path}");
        repo.ok("plan finish --abandon --force");
        assert_eq!(
            repo.git(&["branch", "--list", "feature/*", "--format=%(refname:short)"]),
            if is_kept { BRANCH } else { "" }
        );
        assert_eq!(is_kept.then(|| apart.read(path)), apart.root.exists().then(|| "By hand".into()));
    }
}

#[test]
fn a_plan_that_two_kept_branches_each_committed_merges_with_both() {
    for order in [[1, 3], [3, 1]] {
        let world = World::new();
        let repo = planned(&world);
        for number in [1, 3] {
            repo.ok(&format!("task start {number}"));
            repo.replace(
                PLAN,
                if number == 1 { "mentions rounded" } else { "mentions reduced" },
                &format!("says {number}"),
            );
            repo.complete(number);
            repo.ok("task finish --keep");
        }
        repo.ok(&format!("task finish {} --merge", order[0]));
        assert_eq!(repo.git(&["show", &format!("main:{PLAN}")]).matches("Status: done").count(), 1);
        repo.ok(&format!("task finish {} --merge", order[1]));
        assert_eq!(repo.statuses(), ["merged", "todo", "merged"]);
        ["[x] src/invoice.ts says 1", "[x] src/tax.ts says 3"]
            .iter()
            .for_each(|line| assert_has(&repo.read(PLAN), line));
    }
}
