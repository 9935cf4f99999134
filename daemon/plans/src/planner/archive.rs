//! Ends and archives a plan, and lists the open and archived plans.

use nexus_api::checkpoints::LOG_FOLDER;
use nexus_api::workflow::*;
use nexus_files::{KNOWLEDGE, LOCAL_HEADER, NOTES_FILE};
use nexus_git::Head;

use super::reader::{Committed, Reader};
use super::reports::blast_file;
use super::view::{PlanView, plan_at};
use super::{Planner, first_few, refusal, today};
use crate::Result;
use crate::context::{CONTEXT_FILE, Context};
use crate::handoff::role_of;
use crate::ledger::{HANDOFFS, ledger_file};
use crate::plan::{Mark, PHASED, PLAN_FILE, PLANS, Plan, TASKS, phased_status, with_phased_status};
use crate::progress::TaskState;
use crate::records::{Files, is_over, phased_plans};

pub const ARCHIVE: &str = "archive";
pub const ARCHIVED_LEDGER: &str = "ledger.json";

/// Lists the files that need not keep a task's work tree from being deleted. Nexus computes them, or moves them out
/// first.
fn disposable_files(worktree: &std::path::Path, plan: &Plan) -> Vec<String> {
    let mut files = Reader::new(worktree);
    let mut logs = files.list(LOG_FOLDER);
    logs.retain(|name| name.ends_with(".jsonl") || name == ".gitignore");
    let logs = logs.into_iter().map(|name| format!("{LOG_FOLDER}/{name}"));
    let reports = plan.tasks.iter().flat_map(|task| ["md", "json"].map(|extension| blast_file(task, extension)));
    let lists = [format!("{KNOWLEDGE}/.gitignore"), format!("{KNOWLEDGE}/blast/.gitignore")].into_iter();
    let own_lists = lists.filter(|list| files.read(list).is_some_and(|text| text.starts_with(LOCAL_HEADER)));
    logs.chain(reports).chain(own_lists).collect()
}

impl PlanView {
    fn require_over(&self, end: &PlanEnd) -> Result<()> {
        let open: Vec<_> =
            self.tasks_that(TaskStatus::is_open).into_iter().map(|task| self.task(task).id.clone()).collect();
        let pending = self.situation().pending_pull_requests().join(", ");
        if end.abandon {
            Ok(())
        } else if !open.is_empty() {
            let hint = "`nexus next` gives the next step; --abandon ends the plan as it is";
            Err(refusal("open-tasks", format!("the plan has open tasks: {}", first_few(&open)), hint))
        } else if !pending.is_empty() {
            let detail = format!("the pull requests of {pending} edit the plan, and would conflict with its archive");
            Err(refusal(
                "open-pull-requests",
                detail,
                "run `git fetch` once they are merged; --abandon ends the plan as it is",
            ))
        } else {
            Ok(())
        }
    }
}

impl Planner<'_> {
    pub fn plan_list(&mut self) -> Result<PlanList> {
        let (current, mut files) = (self.view_if_any()?.ok(), Reader::new(&self.records_root()));
        let mut found = Vec::new();
        let mut single = |files: &mut Reader, file: &str, state: &str| {
            found.extend(
                files.read(file).and_then(|source| Plan::parse(file, &source)).map(|plan| (plan, state.to_owned())),
            );
        };
        single(&mut files, PLAN_FILE, "open");
        for name in files.list(&format!("{PLANS}/{ARCHIVE}")).iter().rev() {
            single(&mut files, &format!("{PLANS}/{ARCHIVE}/{name}/PLAN.md"), "archived");
        }
        for (name, status) in phased_plans(&mut files) {
            found.extend(
                Plan::read_phased(&mut files, &name)
                    .map(|plan| (plan, if is_over(&status) { status } else { "open".into() })),
            );
        }
        let summary = |(plan, state): (Plan, String)| {
            let view = current.as_ref().filter(|view| view.plan().file == plan.file);
            let marked = plan.tasks.iter().filter(|task| task.mark == Mark::Done).count();
            let (state, finished) =
                view.map_or((state, marked), |view| ("current".into(), view.tasks_that(TaskStatus::is_finished).len()));
            PlanSummary { name: plan.name, file: plan.file, state, finished, total: plan.tasks.len() }
        };
        let mut plans: Vec<_> = found.into_iter().map(summary).collect();
        plans.sort_by_key(|plan| (plan.state != "current", plan.state != "open"));
        Ok(PlanList { plans })
    }

    pub fn cleanup(&mut self, end: &PlanEnd) -> Result<Cleanup> {
        if let Some(cleanup) = self.uncommitted_ending()? {
            return Ok(cleanup);
        }
        let view = self.view()?;
        view.require_over(end)?;
        if view.home != **self.repo.root() {
            let hint = format!("end the plan in {}", view.home.display());
            return Err(refusal("task-worktree", "this is a task's own work tree", hint));
        } else if view.task_states.iter().any(|task_state| task_state.is_here) {
            self.require_clean(&view, "")?;
        }
        let regressed = if end.abandon { Vec::new() } else { self.regressed_tasks(&view)? };
        let (git, mut checkout) = (self.repository()?, self.checkout(&view)?);
        // A plan that is committed only on a task's branch is carried over to the base.
        checkout.is_plan_shared |= view.head.is_some_and(|head| plan_at(git, head, view.plan()).is_some());
        let outcome = |(task_state, tip): (&TaskState, &Option<nexus_git::Oid>)| {
            let contained = view.base.contains(git, (*tip)?);
            let spent = matches!(task_state.status, TaskStatus::Merged | TaskStatus::Discarded);
            let kept_because = if !spent {
                Some("its task is not merged")
            } else if !contained && !end.force {
                Some("it has commits that the base lacks, and is deleted only with --force")
            } else {
                (task_state.is_here && !checkout.must_return_to_base).then_some("it is checked out here")
            };
            Some(BranchFate {
                branch: task_state.branch.clone()?,
                commit: (*tip)?.to_string(),
                worktree: task_state.elsewhere.clone(),
                contained,
                spent,
                kept_because: kept_because.map(str::to_owned),
                disposable: task_state
                    .elsewhere
                    .as_ref()
                    .map(|dir| disposable_files(dir.as_ref(), view.plan()))
                    .unwrap_or_default(),
            })
        };
        let branches = view.task_states.iter().zip(&view.tips).filter_map(outcome).collect();
        let ends_on_base = checkout.branch.as_ref() == Some(&checkout.base) || checkout.must_return_to_base;
        let commits_archive = checkout.is_plan_shared && ends_on_base;
        Ok(Cleanup {
            plan: view.plan().name.clone(),
            checkout,
            branches,
            regressed,
            is_archived: false,
            commits_archive,
        })
    }

    /// Reconciles the plan before it is archived. The receipt is a refusal if that reopens a finished task.
    pub fn final_check(&mut self, end: &PlanEnd) -> Result<Receipt> {
        let plan = self.view()?.plan().name.clone();
        let Reconciliation { graded, needs_judgement, report, next, .. } = self.reconcile(&ReconcileQuery::default())?;
        let regressed = graded.iter().filter(|graded| graded.grade == Grade::Regressed);
        let reopened: Vec<_> =
            regressed.map(|graded| format!("{} is reopened: {}", graded.task, graded.reason)).collect();
        let (summary, refused, details) = if reopened.is_empty() || end.abandon {
            (format!("The plan {plan} was reconciled."), false, needs_judgement)
        } else {
            (format!("The plan {plan} is not finished:"), true, reopened)
        };
        Ok(Receipt { summary, refused, details, files: vec![report], next })
    }

    fn regressed_tasks(&mut self, view: &PlanView) -> Result<Vec<String>> {
        let graded = self.grades(view)?.into_iter().filter(|(_, graded)| graded.grade == Grade::Regressed);
        Ok(graded.map(|(_, graded)| format!("{}: {}", graded.task, graded.reason)).collect())
    }

    /// Finds an interrupted ending, in which a plan is archived on disk but still open at HEAD. Returns what is left to
    /// do.
    fn uncommitted_ending(&mut self) -> Result<Option<Cleanup>> {
        let Ok(git) = self.repo.git() else { return Ok(None) };
        let Head { commit: Some(commit), branch: Some(branch), .. } = git.head()? else { return Ok(None) };
        let (mut disk, mut committed) = (Reader::new(self.repo.root()), Committed(git, commit));
        let is_gone = disk.read(PLAN_FILE).is_none();
        let single =
            committed.read(PLAN_FILE).filter(|_| is_gone).and_then(|source| Plan::parse(PLAN_FILE, &source)).filter(
                |plan| {
                    let folder = format!("{PLANS}/{ARCHIVE}");
                    let is_new = |name: &String| git.files_at(commit, &format!("{folder}/{name}")).is_empty();
                    disk.list(&folder).iter().any(|name| name.contains(&plan.name) && is_new(name))
                },
            );
        let mut ended = phased_plans(&mut disk).into_iter().filter(|(_, status)| is_over(status));
        let phased = ended.find_map(|(name, _)| {
            let status = phased_status(&committed.read(&format!("{PHASED}/{name}/plan.md"))?, true)?;
            if is_over(&status) { None } else { Plan::read_phased(&mut committed, &name) }
        });
        let root = self.repo.root().display().to_string();
        Ok(single.or(phased).map(|plan| Cleanup {
            checkout: Checkout {
                home: root.clone(),
                base_worktree: Some(root.clone()),
                root,
                base: branch.clone(),
                branch: Some(branch),
                is_task_branch: false,
                records: plan.record_folders(),
                is_plan_shared: true,
                must_return_to_base: false,
            },
            plan: plan.name,
            branches: Vec::new(),
            regressed: Vec::new(),
            is_archived: true,
            commits_archive: true,
        }))
    }

    /// Moves the plan's records to the archive. Only the blast reports are deleted, since they can be computed again.
    pub fn archive(&mut self, end: &PlanEnd) -> Result<Receipt> {
        let locked = self.lock_records()?;
        let view = self.view()?;
        view.require_over(end)?;
        let (plan, files) = (view.plan(), locked.files());
        let list = |dir: &str| files.list(dir);
        let taken = [list(&format!("{PLANS}/{ARCHIVE}"))?, list(&format!("{HANDOFFS}/{ARCHIVE}"))?].concat();
        let mut names = (1..).map(|number| {
            format!("{}-{}{}", today(), plan.name, if number > 1 { format!("-{number}") } else { String::new() })
        });
        let name = names.find(|name| !taken.contains(name)).unwrap_or_default();
        let (shared, local) = (format!("{PLANS}/{ARCHIVE}/{name}"), format!("{HANDOFFS}/{ARCHIVE}/{name}"));

        for file in
            list(HANDOFFS)?.iter().filter(|file| role_of(file).is_some() || file.ends_with("-cleanup-implementer.json"))
        {
            locked.move_file(&format!("{HANDOFFS}/{file}"), &format!("{local}/{file}"))?;
        }
        let is_of_a_task = |file: &&String| {
            plan.tasks.iter().any(|task| {
                file.to_lowercase().strip_prefix(&task.id).is_some_and(|rest| rest == ".md" || rest.starts_with('-'))
            })
        };
        for file in list(TASKS)?.iter().filter(is_of_a_task) {
            let folder = plan.folder.as_ref().unwrap_or(&shared);
            locked.archive(&format!("{TASKS}/{file}"), &format!("{folder}/tasks/{file}"))?;
        }
        for (task, extension) in plan.tasks.iter().flat_map(|task| [(task, "md"), (task, "json")]) {
            files.remove(&blast_file(task, extension))?;
        }
        let kept_in = if plan.folder.is_some() {
            let status = if view.tasks_that(TaskStatus::is_open).is_empty() { "completed" } else { "abandoned" };
            locked.edit(&plan.file, |source| with_phased_status(source, status, &today()))?;
            plan.file.clone()
        } else {
            for file in list(&plan.handover_folder())? {
                locked
                    .move_file(&format!("{}/{file}", plan.handover_folder()), &format!("{shared}/handovers/{file}"))?;
            }
            locked.move_file(&plan.file, &format!("{shared}/PLAN.md"))?;
            format!("{shared}/PLAN.md")
        };
        locked.move_file(&ledger_file(Some(&plan.name)), &format!("{local}/{ARCHIVED_LEDGER}"))?;
        if let Some(text) = files.read(CONTEXT_FILE)? {
            let is_ours = text.starts_with("# Nexus Context") || Context::parse(&text).without_plan().trim().is_empty();
            if is_ours {
                locked.move_file(CONTEXT_FILE, &format!("{local}/CONTEXT.md"))?
            } else {
                locked.edit(CONTEXT_FILE, |text| Context::parse(text).without_plan())?;
            }
        }
        locked.move_file(NOTES_FILE, &format!("{local}/NOTES.md"))?;
        Ok(Receipt { summary: format!("Ended the plan {}.", plan.name), files: vec![kept_in], ..Receipt::default() })
    }
}
