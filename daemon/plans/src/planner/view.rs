//! Combines the current plan with what git says about each of its tasks.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use nexus_api::Problem;
use nexus_api::workflow::{Disposition, TaskStatus};
use nexus_files::{Stamp, is_record};
use nexus_git::{Git, Oid, Sibling};

use super::Planner;
use super::own_work::{OwnWork, is_by};
use super::reader::{Committed, Reader};
use crate::Result;
use crate::context::{CONTEXT_FILE, Context};
use crate::next::{Situation, without_plan};
use crate::plan::{Mark, PLAN_FILE, Plan, Task, finding};
use crate::progress::TaskState;
use crate::records::{Files, NoPlan, Records};

pub struct PlanView {
    /// The work tree that holds the records.
    pub home: PathBuf,
    /// The work tree that the question was asked in, if that is not `home`.
    asking_worktree: Option<String>,
    pub records: Records,
    pub task_states: Vec<TaskState>,
    /// The tip of each task's branch.
    pub tips: Vec<Option<Oid>>,
    pub branch: Option<String>,
    pub head: Option<Oid>,
    pub base: Base,
    pub own_work: OnceLock<Result<OwnWork>>,
    siblings: Vec<Sibling>,
}

#[derive(Default)]
pub struct Base {
    pub name: String,
    /// The name and tip of the local base branch and of its copy on `origin`, listed once if the tips are the same. New
    /// task branches start from the first, which is the local one unless it is only behind the remote.
    pub versions: Vec<(String, Oid)>,
    /// The plan as it is committed at each of those tips that has it.
    plans: Vec<Plan>,
}

pub struct CachedView {
    key: Key,
    reader: Reader,
    view: Result<Arc<PlanView>, NoPlan>,
}

#[derive(Default, PartialEq)]
struct Key {
    branch: Option<String>,
    head: Option<Oid>,
    checkouts: Vec<Option<Stamp>>,
    configured_base: Option<String>,
}

impl Planner<'_> {
    fn cached_view(&mut self) -> Result<&CachedView> {
        let git = self.repo.git().ok();
        let mut key = Key { configured_base: self.repo.settings()?.base.clone(), ..Key::default() };
        if let Some(git) = git {
            let head = git.head()?;
            key = Key { branch: head.branch, head: head.commit, checkouts: git.checkouts(), ..key };
        }
        let are_all_there = |cached_view: &CachedView| {
            cached_view.view.iter().flat_map(|view| &view.siblings).all(|sibling| sibling.root.is_dir())
        };
        let mut known =
            self.state.cached_view.take().filter(|cached_view| cached_view.key == key && are_all_there(cached_view));
        if !known.as_mut().is_some_and(|cached_view| cached_view.reader.is_current(git)) {
            self.state.derived = Default::default();
            known = None;
        }
        let cached_view = known.map_or_else(|| CachedView::take(Reader::new(self.repo.root()), git, key), Ok)?;
        Ok(self.state.cached_view.insert(cached_view))
    }

    pub(super) fn view_if_any(&mut self) -> Result<Result<Arc<PlanView>, NoPlan>> {
        Ok(self.cached_view()?.view.clone())
    }

    pub(super) fn view(&mut self) -> Result<Arc<PlanView>> {
        self.view_if_any()?.map_err(|cause| {
            let next = without_plan(&cause);
            let detail = next.summary.split(". ").next().unwrap_or_default().trim_end_matches('.');
            Problem::not_found("no-plan", detail[..1].to_lowercase() + &detail[1..])
                .hint(format!("run `{}`", next.command))
        })
    }

    /// Returns the root that holds the plan's records. That is this root, unless this is a task's own work tree.
    pub fn records_root(&mut self) -> PathBuf {
        self.cached_view()
            .map(|cached_view| cached_view.reader.root.clone())
            .unwrap_or_else(|_| self.repo.root().to_path_buf())
    }
}

impl CachedView {
    fn take(mut reader: Reader, git: Option<&Git>, key: Key) -> Result<Self> {
        let siblings = git.and_then(|git| git.siblings().ok()).unwrap_or_default();
        let roots: Vec<_> =
            [reader.root.clone()].into_iter().chain(siblings.iter().map(|sibling| sibling.root.clone())).collect();
        let lists_this_branch = |root: &&PathBuf| {
            reader.root.clone_from(root);
            let text = reader.read(CONTEXT_FILE).unwrap_or_default();
            Context::parse(&text)
                .task_branches()
                .iter()
                .any(|listed| listed.branch.is_some() && listed.branch == key.branch)
        };
        let home = roots.iter().filter(|_| roots.len() > 1).find(lists_this_branch).unwrap_or(&roots[0]);
        reader.root.clone_from(home);
        reader.faults.clear();

        let records = Records::read(&mut reader);
        if let Some(at) = reader.faults.iter().position(|(path, _)| path == PLAN_FILE).filter(|_| records.is_err()) {
            return Err(Problem::from(reader.faults.swap_remove(at).1));
        }
        let view = records.map(|mut records| {
            records.plan.problems.extend(reader.faults.iter().map(|(path, fault)| finding(path, 1, fault)));
            let base = Base::find(&mut reader, git, &records, &key);
            let (task_states, tips, own_work) = Default::default();
            let asking_worktree = (*home != roots[0]).then(|| roots[0].display().to_string());
            let (home, branch, head) = (home.clone(), key.branch.clone(), key.head);
            let mut view =
                PlanView { home, asking_worktree, records, task_states, tips, branch, head, base, own_work, siblings };
            (view.task_states, view.tips) =
                (0..view.records.plan.tasks.len()).map(|task| view.task_state(task, &mut reader, git)).unzip();
            Arc::new(view)
        });
        Ok(Self { key, reader, view })
    }
}

impl Base {
    fn find(reader: &mut Reader, git: Option<&Git>, records: &Records, key: &Key) -> Self {
        let plan = &records.plan;
        let stated = records
            .base
            .as_ref()
            .or(key.configured_base.as_ref())
            .map(|name| name.trim_start_matches("origin/").to_owned());
        let unfound =
            Self { name: stated.clone().or(key.branch.clone()).unwrap_or_else(|| "main".into()), ..Self::default() };
        let Some(git) = git else { return unfound };
        let usual = git.usual_base_names();
        let is_stated = stated.is_some();
        let own = plan.branch.iter().chain(&key.branch).cloned();
        let names: Vec<_> = stated.map_or_else(|| usual.chain(own.clone()).collect(), |name| vec![name]);
        let Some(base) = names.into_iter().find_map(|name| Self::named(name, reader, git, plan)) else {
            return unfound;
        };
        // A plan that was written on a feature branch cites code that the usual base lacks, so that branch is its base.
        let origin =
            plan.commit.as_ref().filter(|_| !is_stated && !base.has_plan()).and_then(|commit| git.commit(commit).ok());
        let origin = origin
            .filter(|&commit| key.head.is_some_and(|head| git.contains(head, commit)) && !base.contains(git, commit));
        let Some(origin) = origin else { return base };
        let own = own.filter(|name| !plan.tasks.iter().any(|task| is_named_for(name, task)));
        own.filter_map(|name| Self::named(name, reader, git, plan))
            .find(|candidate| candidate.contains(git, origin))
            .unwrap_or(base)
    }

    fn named(name: String, reader: &mut Reader, git: &Git, plan: &Plan) -> Option<Self> {
        let places = [("heads", name.clone()), ("remotes", format!("origin/{name}"))];
        let found = places
            .into_iter()
            .filter_map(|(folder, name)| Some((reader.tip(git, format!("refs/{folder}/{name}"))?, name)));
        let mut versions: Vec<_> = found.map(|(tip, name)| (name, tip)).collect();
        versions.dedup_by_key(|(_, tip)| *tip);
        if matches!(versions[..], [(_, local), (_, remote)] if git.contains(remote, local)) {
            versions.reverse();
        }
        let plans = versions.iter().filter_map(|(_, tip)| plan_at(git, *tip, plan)).collect();
        (!versions.is_empty() && !name.starts_with('-')).then_some(Self { name, versions, plans })
    }

    pub fn tips(&self) -> impl Iterator<Item = Oid> {
        self.versions.iter().map(|(_, tip)| *tip)
    }

    pub fn has_plan(&self) -> bool {
        !self.plans.is_empty()
    }

    pub fn marks_done(&self, task: &Task) -> bool {
        self.plans
            .iter()
            .flat_map(|plan| &plan.tasks)
            .any(|known| known.id == task.id && known.slug == task.slug && known.mark == Mark::Done)
    }

    pub fn contains(&self, git: &Git, commit: Oid) -> bool {
        self.tips().any(|tip| git.contains(tip, commit))
    }
}

fn is_named_for(branch: &str, task: &Task) -> bool {
    let name = format!("{}-", branch.rsplit('/').next().unwrap_or_default());
    branch == task.usual_branch()
        || name == format!("{}-", task.id)
        || name.starts_with(&format!("{}-{}-", task.id, task.slug))
}

/// Reads the same plan as a commit has it.
pub fn plan_at(git: &Git, commit: Oid, plan: &Plan) -> Option<Plan> {
    plan_in(&mut Committed(git, commit), plan)
}

pub fn plan_in(files: &mut impl Files, plan: &Plan) -> Option<Plan> {
    match plan.folder {
        Some(_) => Plan::read_phased(files, &plan.name),
        None => Plan::parse(&plan.file, &files.read(&plan.file)?).filter(|other| other.name == plan.name),
    }
}

impl PlanView {
    fn task_state(&self, at: usize, reader: &mut Reader, git: Option<&Git>) -> (TaskState, Option<Oid>) {
        let (task, entry) = (self.task(at), self.records.entry(at));
        let name =
            entry.map(|entry| &entry.branch).or(self.branch.as_ref().filter(|branch| is_named_for(branch, task)));
        let name = name.filter(|name| **name != self.base.name && !name.starts_with('-'));
        let tip = name.zip(git).and_then(|(name, git)| reader.tip(git, format!("refs/heads/{name}")));
        let branch = name.filter(|_| tip.is_some()).cloned();
        let is_here = branch.is_some() && branch == self.branch;
        let elsewhere = branch.as_deref().and_then(|branch| self.sibling_on(branch));
        let task_state = TaskState {
            status: self.status(at, tip, git),
            disposition: entry.and_then(|entry| entry.disposition),
            is_here,
            worktree: elsewhere.clone().or_else(|| self.asking_worktree.clone().filter(|_| is_here)),
            elsewhere,
            branch,
        };
        (task_state, tip)
    }

    /// Decides a task's status. For a task with a branch, the plan's done mark means merged only once the base has it.
    fn status(&self, at: usize, tip: Option<Oid>, git: Option<&Git>) -> TaskStatus {
        let (task, entry) = (self.task(at), self.records.entry(at));
        let (done, disposition) =
            (entry.and_then(|entry| entry.done.as_ref()), entry.and_then(|entry| entry.disposition));
        let done_tip = git.zip(done).and_then(|(git, done)| git.commit(&done.tip).ok());
        let is_still_done = match (git, done_tip, tip) {
            (Some(git), Some(done), Some(tip)) => self.has_same_code(git, done, tip).unwrap_or(false),
            _ => done.is_some() && tip.is_none(),
        };
        let is_marked_on_base = || {
            self.base.marks_done(task)
                && task.mark != Mark::Reopened
                && (tip.is_none() || done.is_none_or(|done| done.mark_travels))
        };
        let is_on_base = |git: &Git| {
            // Commits from before this task began are excluded, since an earlier plan had tasks with the same ids.
            let earlier = entry.and_then(|entry| entry.start.as_ref()).into_iter().chain(&self.plan().commit);
            let is_own = |tip: &Oid| {
                task.mark != Mark::Reopened
                    && git.describe(*tip).is_ok_and(|commit| is_by(&commit.subject, &task.id))
                    && !earlier.filter_map(|commit| git.commit(commit).ok()).any(|commit| git.contains(commit, *tip))
            };
            done_tip.filter(|_| is_still_done).or(tip.filter(is_own)).is_some_and(|work| self.base.contains(git, work))
        };
        match disposition {
            _ if task.mark == Mark::Retired => TaskStatus::Retired,
            Some(Disposition::Merged) => TaskStatus::Merged,
            Some(Disposition::Discarded) => TaskStatus::Discarded,
            _ if is_marked_on_base() || git.is_some_and(is_on_base) => TaskStatus::Merged,
            _ if is_still_done => TaskStatus::Done,
            Some(_) if done.is_none() => TaskStatus::Done,
            _ if task.mark == Mark::Done && (tip.is_none() || entry.is_some_and(|entry| entry.start.is_none())) => {
                TaskStatus::Done
            }
            _ if self.records.block(at).is_some() => TaskStatus::Blocked,
            _ if tip.is_some() => TaskStatus::InProgress,
            _ => TaskStatus::Todo,
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.records.plan
    }

    pub fn task(&self, at: usize) -> &Task {
        &self.records.plan.tasks[at]
    }

    /// Returns the positions of the tasks whose status satisfies `holds`.
    pub fn tasks_that(&self, holds: impl Fn(TaskStatus) -> bool) -> Vec<usize> {
        (0..self.task_states.len()).filter(|&task| holds(self.task_states[task].status)).collect()
    }

    pub fn situation(&self) -> Situation<'_> {
        Situation {
            records: &self.records,
            task_states: &self.task_states,
            base: &self.base.name,
            is_plan_shared: self.base.has_plan(),
        }
    }

    pub fn is_record(&self, path: &str) -> bool {
        is_record(path, self.plan().folder.as_deref())
    }

    /// Returns the root of the other work tree that has a branch checked out.
    pub fn sibling_on(&self, branch: &str) -> Option<String> {
        self.siblings
            .iter()
            .find(|sibling| sibling.head.branch.as_deref() == Some(branch))
            .map(|sibling| sibling.root.display().to_string())
    }

    /// Returns the task whose branch is checked out here.
    pub fn task_here(&self) -> Option<usize> {
        self.task_states
            .iter()
            .position(|state| state.is_here && (state.status.is_under_way() || state.status == TaskStatus::Done))
    }

    pub fn named(&self, input: &str) -> Result<usize> {
        self.plan().position(input).ok_or_else(|| {
            let ids: Vec<_> = self.plan().tasks.iter().map(|task| task.id.clone()).collect();
            Problem::not_found("no-such-task", format!("the plan {} has no task {input:?}", self.plan().name))
                .hint(format!("it has {}; `nexus plan show` lists them", super::first_few(&ids).replace(';', ",")))
        })
    }

    /// Returns the named task, or else the current one.
    pub fn named_or_current(&self, input: Option<&str>) -> Result<usize> {
        let current = || self.task_here().or_else(|| self.situation().focus());
        let none = || Problem::bad_input("no-current-task", "no task is open").hint("name one, or see `nexus next`");
        input.map_or_else(|| current().ok_or_else(none), |input| self.named(input))
    }

    /// Returns the commit after which a task's own change begins.
    pub fn fork(&self, git: &Git, at: usize) -> Option<Oid> {
        let entry = self.records.entry(at);
        let start = entry.and_then(|entry| git.commit(entry.start.as_ref()?).ok());
        let others: Vec<_> = self.base.tips().chain(self.parent(at).map(|(_, tip)| tip)).collect();
        let (tip, fork) = (self.tips[at]?, git.fork(self.tips[at]?, &others));
        // The recorded start is used only until a rewritten parent has been merged in.
        let start = start.and_then(|start| git.fork(tip, &[start]));
        start.filter(|&start| fork.is_none_or(|fork| git.contains(start, fork))).or(fork)
    }

    /// Returns the unmerged branch that a task is stacked on, or else the base.
    pub fn parent(&self, at: usize) -> Option<(&str, Oid)> {
        let below = |&task: &usize| {
            let name = self.records.entry(task)?.parent.as_ref()?;
            (0..self.tips.len()).find(|&other| self.records.entry(other).is_some_and(|entry| entry.branch == *name))
        };
        let mut stack = std::iter::successors(below(&at), below).take(self.tips.len());
        let below = stack.find(|&task| !self.task_states[task].status.is_given_up());
        let below = below.filter(|&task| self.task_states[task].status != TaskStatus::Merged);
        let stacked = below.and_then(|below| self.task_states[below].branch.as_deref().zip(self.tips[below]));
        stacked.or_else(|| self.base.versions.first().map(|(name, tip)| (name.as_str(), *tip)))
    }
}
