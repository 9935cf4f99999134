//! Records that a task has started, and that it is done.

use nexus_api::workflow::*;

use super::Planner;
use super::view::PlanView;
use super::writer::{LockedRecords, apply};
use crate::Result;
use crate::context::Context;
use crate::ledger::{Done, Entry};
use crate::plan::{Mark, phased_edits};
use crate::scope::{ScopeMatch, patterns};
use crate::templates::Brief;

const BRIEF_LESSONS: usize = 3;
const BRIEF_IMPORTERS: usize = 5;

impl Planner<'_> {
    pub fn task_started(&mut self, started: &Started) -> Result<Receipt> {
        let locked = self.lock_records()?;
        let view = self.view()?;
        // The base is recorded now, because with the task's branch checked out nothing else says where the plan was
        // written.
        if view.records.base.is_none()
            && view.task_states.iter().all(|state| state.branch.as_ref() != Some(&started.parent))
        {
            locked.context(&view, |text| Context::parse(text).with("base_branch", &started.parent))?;
        }
        let view = self.view()?;
        let at = view.named(&started.task)?;
        let (task, task_state) = (view.task(at), &view.task_states[at]);
        let untracked =
            if view.branch.as_ref() == Some(&started.branch) { self.since_head(&view)? } else { Vec::new() };
        let git = self.repository()?;
        let tip = git.commit(&format!("refs/heads/{}", started.branch))?;
        let known = view.records.entry(at).filter(|entry| {
            entry.branch == started.branch && entry.start.is_some() && task_state.status != TaskStatus::Discarded
        });
        let mut entry = known.cloned().unwrap_or_else(|| {
            let others: Vec<_> = view.base.tips().chain(git.tip(&format!("refs/heads/{}", started.parent))).collect();
            let is_stray = |path: &str| {
                !git.tracks(path, false)
                    && (task.scope.is_empty() || task.scope_match(path, |_| false) != ScopeMatch::Inside)
            };
            Entry {
                branch: started.branch.clone(),
                parent: Some(started.parent.clone()),
                start: git.fork(tip, &others).map(|commit| commit.to_string()),
                strays: untracked
                    .iter()
                    .filter(|file| file.before.is_none() && is_stray(&file.path))
                    .map(|file| file.path.to_string())
                    .collect(),
                demands: Some(self.demands_of(&view, at)),
                moved_at: Some(super::now_with_millis()),
                ..Entry::default()
            }
        });
        if started.new_worktree {
            entry.set_up_in = None;
        }
        if started.retry || known.is_none() && task_state.status == TaskStatus::Discarded {
            entry.failed_reviews = 0;
            for handoff in
                view.records.handoffs[at].iter().filter(|handoff| handoff.result.is_block() || known.is_none())
            {
                locked.set_handoff_aside(handoff)?;
            }
        }
        locked.record_entry(&view, at, entry)?;
        let mut files = Vec::new();
        if view.plan().folder.is_some() && task_state.status.is_open() && view.branch.as_ref() == Some(&started.branch)
        {
            files = apply(self.repo.root(), phased_edits(view.plan(), task, "in_progress", &super::today()))?;
        }
        let view = self.view()?;
        let mut details = self.write_brief(&locked, &view, at, &mut files)?;
        details.extend(self.note_on_setup(&view, at)?);
        let summary = format!(
            "{} {} on {}, from {}.",
            if known.is_some() { "Resumed" } else { "Started" },
            task.id,
            started.branch,
            started.parent
        );
        self.receipt(&locked, Some(&task.id), summary, details, files)
    }

    /// Writes the task's blast report and its task file, and returns the lessons to show at once.
    fn write_brief(
        &mut self,
        locked: &LockedRecords,
        view: &PlanView,
        at: usize,
        files: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let (plan, task) = (view.plan(), view.task(at));
        let blast = self.write_blast(task)?;
        let drift = self.drift(view)?;
        let anchors = drift
            .anchors
            .iter()
            .filter(|anchor| anchor.task.as_ref() == Some(&task.id) && anchor.state != AnchorState::Same);
        let or_none = |value: Option<&str>| value.filter(|text| !text.is_empty()).unwrap_or("none").to_owned();
        let header = vec![
            format!(
                "slug: {} | effort: {} | confidence: {} | depends: {}",
                task.slug,
                or_none(task.effort.as_deref()),
                or_none(task.confidence.as_deref()),
                or_none(Some(&task.depends_on.join(", ")))
            ),
            format!(
                "plan_commit: {} | base: {} | branch: {}",
                or_none(plan.commit.as_deref()),
                view.base.name,
                or_none(view.task_states[at].branch.as_deref())
            ),
            format!("blast: {}", blast.as_ref().map_or("no file of its scope exists yet", |blast| &blast.file)),
        ];
        let lessons = self.lessons(&patterns(&task.scope), &task.title, BRIEF_LESSONS);
        let brief = Brief {
            plan,
            task,
            header,
            gates: self.gates_of(Some(view), Some(at)).iter().map(|order| order.gate.described()).collect(),
            moved: anchors.map(AnchorReport::story).collect(),
            importers: blast
                .iter()
                .flat_map(|blast| blast.users.iter().take(BRIEF_IMPORTERS))
                .map(|file| format!("`{file}` uses the scope"))
                .collect(),
            lessons,
        };
        locked.edit(&task.brief_file(), |text| brief.written_into(text))?;
        files.push(task.brief_file());
        files.extend(blast.iter().map(|blast| blast.file.clone()));
        Ok(brief.lessons.iter().map(|lesson| format!("lesson: {lesson}")).collect())
    }

    pub fn task_done(&mut self, input: Option<&str>) -> Result<Receipt> {
        self.repo.compare_stats()?;
        let locked = self.lock_records()?;
        let view = self.view()?;
        let at = view.named_or_current(input)?;
        let (task, status) = (view.task(at), view.task_states[at].status);
        let objections = match view.tips[at] {
            _ if status == TaskStatus::Merged => {
                return self.receipt(&locked, None, format!("{} is merged already.", task.id), Vec::new(), Vec::new());
            }
            Some(_) if status != TaskStatus::Discarded => {
                view.require_here(at, "task done")?;
                view.require_one_plan(self.repository()?, at)?;
                view.records.objections(at, &*self.evidence(&view, at)?)
            }
            _ => vec!["it has not been started, so there is no change, gate result or review to judge".into()],
        };
        let Some(tip) = view.tips[at].filter(|_| objections.is_empty()) else {
            let next = Some(self.next_step(Some(&task.id))?);
            return Ok(Receipt {
                summary: format!("{} is not done:", task.id),
                refused: true,
                details: objections,
                files: Vec::new(),
                next,
            });
        };
        let mark_travels = view.base.has_plan() && !view.base.marks_done(task);
        self.record_done(&locked, &view, at, mark_travels, None)?;
        // If the base has the plan, the task is marked done in this work tree, so that the edit lands on its branch.
        let files =
            locked.mark(if view.base.has_plan() { self.repo.root() } else { &view.home }, &view, at, Mark::Done)?;
        self.receipt(
            &locked,
            Some(&task.id),
            format!("{} is done, at {}.", task.id, short(&tip.to_string())),
            Vec::new(),
            files,
        )
    }

    /// Records that a task is done. The results of the project's own build and test commands are saved under the task's
    /// last commit, so that a task that starts there need not run them again.
    pub(super) fn record_done(
        &mut self,
        locked: &LockedRecords,
        view: &PlanView,
        at: usize,
        mark_travels: bool,
        disposition: Option<Disposition>,
    ) -> Result<()> {
        let Some((fork, tip)) = view.fork(self.repository()?, at).zip(view.tips[at]) else { return Ok(()) };
        let done = Some(Done { fork: fork.to_string(), tip: tip.to_string(), mark_travels });
        let baseline: Vec<_> = self.gates_of(Some(view), Some(at)).into_iter().filter(|order| order.baseline).collect();
        locked.record_step(view, at, Entry { done, disposition, ..view.entry_or_adopted(at) })?;
        locked.ledger(Some(&*self.view()?), |ledger| {
            let mut runs = ledger.runs.get(&view.task(at).id).cloned().unwrap_or_default();
            runs.retain(|run| baseline.iter().any(|order| run.is_of(&order.gate)));
            if !runs.is_empty() {
                ledger.record_baseline(tip.to_string(), runs);
            }
        })
    }

    /// Lists a task's criteria, gates, scope and effort as text, so that a later edit of them can be shown.
    pub(super) fn demands_of(&self, view: &PlanView, at: usize) -> Vec<String> {
        let task = view.task(at);
        let criteria = task.criteria.iter().map(|criterion| format!("criterion: {}", criterion.text));
        let gates = task.gates.iter().map(|gate| format!("gate: {gate}"));
        let baseline = self.baseline_of(Some(view), Some(at)).into_iter().map(|gate| format!("baseline: {gate}"));
        let paths = [("in scope", &task.scope), ("not to be touched", &task.out_of_scope)].into_iter();
        let scope = paths.flat_map(|(label, paths)| paths.iter().map(move |path| format!("{label}: {}", path.pattern)));
        let effort = task.effort.iter().map(|effort| format!("effort: {effort}"));
        let all = criteria.chain(gates).chain(baseline).chain(scope).chain(effort);
        all.map(|demand| nexus_api::secrets::redact(&demand).into()).collect()
    }

    /// Returns when the task here, or else any task, last made progress.
    pub fn last_step(&mut self) -> Option<jiff::Timestamp> {
        let view = self.view().ok()?;
        let tasks = view.task_here().map_or_else(|| view.tasks_that(|_| true), |task| vec![task]);
        tasks.into_iter().filter_map(|task| view.records.entry(task)?.moved_at.as_ref()?.parse().ok()).max()
    }
}

impl PlanView {
    /// Returns a task's entry in the ledger. It makes up a new one for a task whose branch was created by hand.
    pub fn entry_or_adopted(&self, at: usize) -> Entry {
        self.records.entry(at).cloned().unwrap_or_else(|| {
            let branch = self.task_states[at].branch.clone().unwrap_or_else(|| self.task(at).usual_branch());
            Entry { branch, start: self.base.tips().next().map(|tip| tip.to_string()), ..Entry::default() }
        })
    }
}
