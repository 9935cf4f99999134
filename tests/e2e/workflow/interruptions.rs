//! Stops each command that changes git after every one of its calls of git, and checks that nothing is lost.
//!
//! That takes minutes, so unless `EVERY_INTERRUPTION` is set, each call is tried with one signal and one way of keeping records.

use std::fs;

use super::{PLAN, planned};
use crate::support::{NEXUS, Output, Repo, World, assert_has, files_below, run};

/// How git holds the plan, the lessons and the concepts.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Keeping {
    Committed,
    Uncommitted,
    /// They were uncommitted until `git add -A` on the task's branch took them in.
    OnTheBranch,
    Ignored,
}

/// The git on the PATH of an interrupted command. It runs the real one, and signals its caller after call number `STOP_AT`.
const COUNTING_GIT: &str = r#"PATH=${PATH#*:} git "$@"; code=$?
echo >>"$CALLS"
[ "$(wc -l <"$CALLS")" -ne "$STOP_AT" ] || kill -s "$SIGNAL" $PPID
exit $code"#;

/// A plan, a lesson, a concept and a file of the user's, with task 1 taken as far as `prepare` takes it.
fn check(line: &str, prepare: impl Fn(&Repo, Keeping)) {
    let keepings = [Keeping::Committed, Keeping::Uncommitted, Keeping::OnTheBranch, Keeping::Ignored];
    for (turn, keeping) in keepings.into_iter().enumerate() {
        let world = World::new();
        let repo = planned(&world);
        repo.ok("lessons add Earlier --files src/tax.ts");
        match keeping {
            Keeping::Committed => repo.commit("Plan"),
            Keeping::Ignored => repo.write(".git/info/exclude", ".opencode/\n"),
            Keeping::Uncommitted | Keeping::OnTheBranch => {}
        }
        repo.publish();
        prepare(&repo, keeping);
        repo.write(".opencode/plans/scratch.txt", "Mine");
        let bin = world.folder("bin", "");
        bin.script("git", COUNTING_GIT);
        bin.script("gh", "echo https://example.com/pull/1");
        let copy = |from: &str, to: &str| {
            let script = format!(
                "rm -rf {to}/repo {to}/apart-1 {to}/remote.git; mkdir -p {to}; cp -pR {from}/repo {from}/remote.git {to}; [ ! -d {from}/apart-1 ] || cp -pR {from}/apart-1 {to}"
            );
            run(world.command("sh").args(["-ec", &script])).exits(0);
        };
        copy(".", "saved");
        let words = words_in_records(&repo);

        stopped(&repo, line, 0, "KILL").exits(0);
        let (calls, expected) = (fs::read(world.path("calls")).unwrap().len(), state(&repo));
        let is_exhaustive = std::env::var_os("EVERY_INTERRUPTION").is_some();
        let is_tried =
            |&(call, signal): &(usize, &str)| is_exhaustive || call % 8 == turn + if signal == "INT" { 0 } else { 4 };
        let cases: Vec<_> = (1..=calls).flat_map(|call| [(call, "INT"), (call, "KILL")]).filter(is_tried).collect();
        println!("{line}, {keeping:?}: {} interruptions", cases.len());
        for (call, signal) in cases {
            let case = format!("{line}, {keeping:?}, SIG{signal} after call {call} of {calls}");
            copy("saved", ".");
            assert!(matches!(stopped(&repo, line, call, signal).code, -1 | 130), "{case}");
            assert_eq!(words_in_records(&repo), words, "{case}");
            let again = stopped(&repo, line, 0, signal);
            assert!(
                again.code == 0 || again.stderr.contains("there is no plan"),
                "{case}: {}{}",
                again.stdout,
                again.stderr
            );
            assert_eq!((words_in_records(&repo), state(&repo)), (words.clone(), expected.clone()), "{case}");
        }
    }
}

fn stopped(repo: &Repo, line: &str, call: usize, signal: &str) -> Output {
    let world = repo.world;
    fs::write(world.path("calls"), "").unwrap();
    let mut nexus = world.command(NEXUS);
    nexus.env("PATH", format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap()));
    nexus.env("CALLS", world.path("calls")).env("STOP_AT", call.to_string()).env("SIGNAL", signal);
    run(nexus.current_dir(&repo.root).args(line.split(' ')))
}

/// Which of the things that the user wrote are on the disk.
fn words_in_records(repo: &Repo) -> Vec<&'static str> {
    let folders =
        ["plans", "knowledge/lessons", "knowledge/concepts"].map(|name| repo.path(&format!(".opencode/{name}")));
    let bytes: Vec<_> = folders.iter().flat_map(|folder| files_below(folder)).flat_map(|(_, bytes)| bytes).collect();
    let text = String::from_utf8(bytes).unwrap();
    let mut words = vec!["Task 3", "Earlier", "Mine", "Learnt", "Understood", "Reworded"];
    words.retain(|word| text.contains(word));
    assert!(words.len() >= 3, "{words:?}");
    words
}

/// All that must be the same whether or not the command was interrupted.
fn state(repo: &Repo) -> String {
    let branches = repo.git(&["branch", "--all", "--format=%(HEAD) %(refname:short)"]);
    let code = repo.git(&["show", "main:src/invoice.ts", "HEAD:src/invoice.ts"]);
    let status = repo.git(&["status", "--porcelain", "--untracked-files=all"]);
    assert!(!repo.git(&["log", "--all", "--name-only"]).contains("scratch.txt"));
    format!("{branches}\n{code}\n{status}\n{}", repo.try_line("plan show").stdout)
}

/// Takes task 1 up to `task done`, and learns something on the way.
fn complete(repo: &Repo, keeping: Keeping) {
    repo.ok("task start 1");
    repo.ok("lessons add Learnt --files src/invoice.ts");
    repo.ok("memory add Totals --kind module --summary Understood");
    repo.replace(PLAN, "Totals add up.", "Reworded.");
    repo.add_line("src/invoice.ts", "export const rounded = true");
    repo.git(&["add", if keeping == Keeping::OnTheBranch { "." } else { "src" }]);
    repo.git(&["commit", "-qm", "[task-1] Round"]);
    repo.ok("gates run");
    repo.approve();
    repo.ok("task done");
}

fn move_the_base(repo: &Repo) {
    let colleague = repo.clone_of_remote("colleague");
    colleague.add_line("README.md", "Upstream");
    colleague.commit("Upstream");
    let is_checked_out = repo.git(&["branch", "--show-current"]) == "main";
    repo.git(&if is_checked_out {
        ["pull", "-q", "../colleague", "main"]
    } else {
        ["fetch", "-q", "../colleague", "main:main"]
    });
}

#[test]
fn starting_a_task_from_another_tasks_branch() {
    check("task start 3", complete);
}

#[test]
fn starting_a_task_in_a_work_tree() {
    check("task start 1 --worktree ../apart-1", |_, _| {});
}

#[test]
fn merging_into_a_base_that_has_moved() {
    check("task finish 1 --merge", |repo, keeping| {
        complete(repo, keeping);
        move_the_base(repo);
    });
}

#[test]
fn merging_from_a_work_tree() {
    check("task finish 1 --merge", |repo, _| {
        repo.complete_apart(1);
        repo.replace(PLAN, "Totals add up.", "Reworded.");
        move_the_base(repo);
    });
}

#[test]
fn opening_a_pull_request() {
    check("task finish 1 --pr", complete);
}

#[test]
fn keeping_a_branch() {
    check("task finish 1 --keep", complete);
}

#[test]
fn discarding_a_task() {
    check("task finish 1 --discard --yes", complete);
}

#[test]
fn ending_a_plan_on_a_tasks_branch() {
    check("plan finish --abandon", complete);
}

#[test]
fn ending_a_plan_with_a_work_tree_to_remove() {
    check("plan finish --abandon", |repo, _| _ = repo.complete_apart(1).ok("task finish --merge"));
}

#[test]
fn a_git_hook_that_fails_loses_nothing_either() {
    for hook in ["post-checkout", "pre-commit", "commit-msg"] {
        for choice in ["--merge", "--keep", "--discard --yes"] {
            let world = World::new();
            let repo = planned(&world);
            repo.ok("lessons add Earlier --files src/tax.ts");
            complete(&repo, Keeping::Uncommitted);
            let (words, line) = (words_in_records(&repo), format!("task finish 1 {choice}"));
            repo.script(&format!(".git/hooks/{hook}"), "exit 2");
            repo.try_line(&line);
            assert_eq!(words_in_records(&repo), words, "{hook} {choice}");
            repo.remove(&format!(".git/hooks/{hook}"));
            repo.ok(&line);
            assert_eq!(words_in_records(&repo), words, "{hook} {choice}");
            assert_has(&repo.ok("lessons list"), "Learnt");
        }
    }
}
