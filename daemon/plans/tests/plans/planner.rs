//! Tests the planner on a git repository whose files are all committed.

use std::fs;
use std::path::Path;
use std::process::Command;

use nexus_api::workflow::{AnchorState, NewPlan, NewTask, PlanEnd, StartQuery, Step};
use nexus_api::{Level, Problem};
use nexus_files::Root;
use nexus_files::settings::Settings;
use nexus_git::{Ends, Git, Snapshot};
use nexus_graph::{Content, Graph};
use nexus_plans::{ChangeSummary, Planner, Repository, State, Worktree};

type Result<T> = std::result::Result<T, Problem>;

/// A repository as it is at HEAD, in which no file uses another.
struct Committed {
    root: Root,
    git: Git,
    graph: Graph,
    settings: Settings,
}

impl Repository for Committed {
    fn root(&self) -> &Root {
        &self.root
    }

    fn settings(&self) -> Result<&Settings> {
        Ok(&self.settings)
    }

    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn git(&self) -> std::result::Result<&Git, &Problem> {
        Ok(&self.git)
    }

    fn generation(&self) -> u64 {
        1
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        self.git.snapshot_at(self.git.head()?.commit)
    }

    fn catch_up(&mut self) -> Result<()> {
        Ok(())
    }

    fn compare_stats(&mut self) -> Result<()> {
        Ok(())
    }

    fn open_worktree(&self, root: &str) -> Result<Box<dyn Worktree>> {
        panic!("there is no work tree at {root}")
    }

    fn direct_users(&mut self, _: &[String]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn change(&mut self, _: Ends) -> Result<ChangeSummary> {
        Ok(ChangeSummary { level: Level::Low, reasons: Vec::new(), problems: Vec::new(), users: Vec::new() })
    }

    fn write_blast_report(&mut self, _: &Path, task: &str, _: &[String]) -> Result<String> {
        Ok(format!("{task}.md"))
    }

    fn lessons(&mut self, _: &Path, _: &[String], _: &str, _: usize) -> Vec<String> {
        Vec::new()
    }
}

struct Project(tempfile::TempDir);

impl Project {
    /// Makes a plan of two tasks. The first cites line 2 of cart.py, and the second depends on the first.
    fn with_a_plan() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.git(&["init", "--initial-branch=main"]);
        project.write("cart.py", "def total(items):\n    return sum(items)\n");
        project.ask(|planner| planner.new_plan(&NewPlan { name: "cart".into(), goal: None, phased: false })).unwrap();
        let task = |title: &str| NewTask {
            title: title.into(),
            scope: vec!["cart.py".into()],
            criteria: vec!["It works".into()],
            gates: vec!["true".into()],
            ..NewTask::default()
        };
        let tasks = [
            NewTask { evidence: vec!["`cart.py:2`".into()], ..task("Round the total") },
            NewTask { depends_on: vec!["1".into()], ..task("Add tax") },
        ];
        for task in tasks {
            project.ask(|planner| planner.add_task(task)).unwrap();
        }
        project
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.0.path().join(path), text).unwrap();
    }

    fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.0.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Commits every file, and asks a new planner.
    fn ask<T>(&self, question: impl FnOnce(&mut Planner) -> T) -> T {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", "Work"]);
        let root = Root::new(self.0.path().canonicalize().unwrap());
        let mut graph = Graph::default();
        graph.apply(self.git(&["ls-files"]).lines().map(|path| (path.into(), Some(Content::Opaque))).collect(), &root);
        let repository = Committed { git: Git::open(&root).unwrap(), root, graph, settings: Settings::default() };
        question(&mut Planner::new(repository, &mut State::default()))
    }
}

#[test]
fn the_first_task_starts_first() {
    let project = Project::with_a_plan();
    assert_eq!(project.ask(|planner| planner.next_step(None)).unwrap().step, Step::Choose);
    let choices = serde_json::from_str(r#"{"branch_policy": "isolated", "execution_mode": "checkpoint"}"#).unwrap();
    project.ask(|planner| planner.choose(&choices)).unwrap();
    let next = project.ask(|planner| planner.next_step(None)).unwrap();
    assert_eq!((next.step, next.task.as_deref()), (Step::Start, Some("task-1")));

    let orders = project.ask(|planner| planner.start_orders(&StartQuery::default())).unwrap();
    assert_eq!((orders.task.as_str(), orders.parent.as_str(), orders.can_leave), ("task-1", "main", false));

    let second = StartQuery { task: Some("2".into()), ..StartQuery::default() };
    let refusal = project.ask(|planner| planner.start_orders(&second)).err().unwrap();
    assert!(refusal.detail.contains("task-1"), "{refusal:?}");
}

#[test]
fn evidence_is_followed_when_it_moves_and_when_it_changes() {
    let project = Project::with_a_plan();
    let state = || {
        let drift = project.ask(|planner| planner.drift_report(None)).unwrap();
        drift.anchors.iter().map(|anchor| anchor.state).find(|state| *state != AnchorState::Same)
    };
    assert_eq!(state(), None);
    project.write("cart.py", "TAX = 2\n\ndef total(items):\n    return sum(items)\n");
    assert_eq!(state(), Some(AnchorState::Moved));
    project.write("cart.py", "TAX = 2\n\ndef total(items):\n    return sum(items) * TAX\n");
    assert_eq!(state(), Some(AnchorState::Changed));
}

#[test]
fn a_plan_with_open_tasks_ends_only_if_it_is_abandoned() {
    let project = Project::with_a_plan();
    let refusal = project.ask(|planner| planner.archive(&PlanEnd::default())).err().unwrap();
    assert!(refusal.has_code("open-tasks"), "{refusal:?}");

    project.ask(|planner| planner.archive(&PlanEnd { abandon: true, ..PlanEnd::default() })).unwrap();
    let plans = project.ask(|planner| planner.plan_list()).unwrap().plans;
    assert_eq!(plans.iter().map(|plan| (&*plan.state, plan.total)).collect::<Vec<_>>(), [("archived", 2)]);
}
