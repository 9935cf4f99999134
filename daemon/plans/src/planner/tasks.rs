//! Records that a task has started, and that it is done.

use nexus_api::workflow::*;

use super::Planner;
use super::view::Board;
use super::writer::{Desk, apply};
use crate::Result;
use crate::context::Context;
use crate::ledger::{Done, Entry};
use crate::plan::{Mark, phased_edits};
use crate::scope::{Placing, patterns};
use crate::templates::Brief;

const BRIEF_LESSONS: usize = 3;
const BRIEF_IMPORTERS: usize = 5;

impl Planner<'_> {
    pub fn task_started(&mut self, started: &Started) -> Result<Receipt> {
        let desk = self.desk()?;
        let board = self.board()?;
        // Now that the task's branch is checked out, only this says which branch the plan was written on.
        if board.records.base.is_none() && board.standings.iter().all(|it| it.branch.as_ref() != Some(&started.parent))
        {
            desk.context(&board, |text| Context::parse(text).with("base_branch", &started.parent))?;
        }
        let board = self.board()?;
        let at = board.named(&started.task)?;
        let (task, standing) = (board.task(at), &board.standings[at]);
        let untracked =
            if board.branch.as_ref() == Some(&started.branch) { self.since_head(&board)? } else { Vec::new() };
        let git = self.repository()?;
        let tip = git.commit(&format!("refs/heads/{}", started.branch))?;
        let known = board
            .records
            .entry(at)
            .filter(|it| it.branch == started.branch && it.start.is_some() && standing.status != TaskStatus::Discarded);
        let mut entry = known.cloned().unwrap_or_else(|| {
            let others: Vec<_> = board.base.tips().chain(git.tip(&format!("refs/heads/{}", started.parent))).collect();
            let is_stray = |path: &str| {
                !git.tracks(path, false) && (task.scope.is_empty() || task.placing(path, |_| false) != Placing::Inside)
            };
            Entry {
                branch: started.branch.clone(),
                parent: Some(started.parent.clone()),
                start: git.fork(tip, &others).map(|commit| commit.to_string()),
                strays: untracked
                    .iter()
                    .filter(|it| it.before.is_none() && is_stray(&it.path))
                    .map(|it| it.path.to_string())
                    .collect(),
                demands: Some(self.demands_of(&board, at)),
                moved_at: Some(super::instant()),
                ..Entry::default()
            }
        });
        if started.new_worktree {
            entry.set_up_in = None;
        }
        if started.retry || known.is_none() && standing.status == TaskStatus::Discarded {
            entry.failed_reviews = 0;
            for handoff in board.records.handoffs[at].iter().filter(|it| it.result.is_block() || known.is_none()) {
                desk.put_away(handoff)?;
            }
        }
        desk.record_entry(&board, at, entry)?;
        let mut files = Vec::new();
        if board.plan().folder.is_some() && standing.status.is_open() && board.branch.as_ref() == Some(&started.branch)
        {
            files = apply(self.repo.root(), phased_edits(board.plan(), task, "in_progress", &super::today()))?;
        }
        let board = self.board()?;
        let mut details = self.write_brief(&desk, &board, at, &mut files)?;
        details.extend(self.note_on_setup(&board, at)?);
        let summary = format!(
            "{} {} on {}, from {}.",
            if known.is_some() { "Resumed" } else { "Started" },
            task.id,
            started.branch,
            started.parent
        );
        self.receipt(&desk, Some(&task.id), summary, details, files)
    }

    /// Writes the task's blast report and its file, and returns what the starter should know at once.
    fn write_brief(&mut self, desk: &Desk, board: &Board, at: usize, files: &mut Vec<String>) -> Result<Vec<String>> {
        let (plan, task) = (board.plan(), board.task(at));
        let blast = self.write_blast(task)?;
        let drift = self.drift(board)?;
        let anchors =
            drift.anchors.iter().filter(|it| it.task.as_ref() == Some(&task.id) && it.state != AnchorState::Same);
        let or_none = |value: Option<&str>| value.filter(|it| !it.is_empty()).unwrap_or("none").to_owned();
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
                board.base.name,
                or_none(board.standings[at].branch.as_deref())
            ),
            format!("blast: {}", blast.as_ref().map_or("no file of its scope exists yet", |blast| &blast.file)),
        ];
        let lessons = self.lessons(&patterns(&task.scope), &task.title, BRIEF_LESSONS);
        let brief = Brief {
            plan,
            task,
            header,
            gates: self.gates_of(Some(board), Some(at)).iter().map(|order| order.gate.described()).collect(),
            moved: anchors.map(AnchorReport::story).collect(),
            importers: blast
                .iter()
                .flat_map(|it| it.users.iter().take(BRIEF_IMPORTERS))
                .map(|file| format!("`{file}` uses the scope"))
                .collect(),
            lessons,
        };
        desk.edit(&task.brief_file(), |text| brief.written_into(text))?;
        files.push(task.brief_file());
        files.extend(blast.iter().map(|it| it.file.clone()));
        Ok(brief.lessons.iter().map(|lesson| format!("lesson: {lesson}")).collect())
    }

    pub fn task_done(&mut self, typed: Option<&str>) -> Result<Receipt> {
        self.repo.compare_stats()?;
        let desk = self.desk()?;
        let board = self.board()?;
        let at = board.meant(typed)?;
        let (task, status) = (board.task(at), board.standings[at].status);
        let objections = match board.tips[at] {
            _ if status == TaskStatus::Merged => {
                return self.receipt(&desk, None, format!("{} is merged already.", task.id), Vec::new(), Vec::new());
            }
            Some(_) if status != TaskStatus::Discarded => {
                board.require_here(at, "task done")?;
                board.require_one_plan(self.repository()?, at)?;
                board.records.objections(at, &*self.evidence(&board, at)?)
            }
            _ => vec!["it has not been started, so there is no change, gate result or review to judge".into()],
        };
        let Some(tip) = board.tips[at].filter(|_| objections.is_empty()) else {
            let next = Some(self.next_step(Some(&task.id))?);
            return Ok(Receipt {
                summary: format!("{} is not done:", task.id),
                refused: true,
                details: objections,
                files: Vec::new(),
                next,
            });
        };
        let mark_travels = board.base.has_plan() && !board.base.marks_done(task);
        self.record_done(&desk, &board, at, mark_travels, None)?;
        // In a task's own work tree, the mark belongs on its branch.
        let files =
            desk.mark(if board.base.has_plan() { self.repo.root() } else { &board.home }, &board, at, Mark::Done)?;
        self.receipt(
            &desk,
            Some(&task.id),
            format!("{} is done, at {}.", task.id, short(&tip.to_string())),
            Vec::new(),
            files,
        )
    }

    /// The baseline's results go on record too, since the next task may start from this very code.
    pub(super) fn record_done(
        &mut self,
        desk: &Desk,
        board: &Board,
        at: usize,
        mark_travels: bool,
        disposition: Option<Disposition>,
    ) -> Result<()> {
        let Some((fork, tip)) = board.fork(self.repository()?, at).zip(board.tips[at]) else { return Ok(()) };
        let done = Some(Done { fork: fork.to_string(), tip: tip.to_string(), mark_travels });
        let baseline: Vec<_> =
            self.gates_of(Some(board), Some(at)).into_iter().filter(|order| order.baseline).collect();
        desk.record_step(board, at, Entry { done, disposition, ..board.entry_or_adopted(at) })?;
        desk.ledger(Some(&*self.board()?), |ledger| {
            let mut runs = ledger.runs.get(&board.task(at).id).cloned().unwrap_or_default();
            runs.retain(|run| baseline.iter().any(|order| run.is_of(&order.gate)));
            if !runs.is_empty() {
                ledger.record_baseline(tip.to_string(), runs);
            }
        })
    }

    /// What a task is held to, in words that show an edit.
    pub(super) fn demands_of(&self, board: &Board, at: usize) -> Vec<String> {
        let task = board.task(at);
        let criteria = task.criteria.iter().map(|criterion| format!("criterion: {}", criterion.text));
        let gates = task.gates.iter().map(|gate| format!("gate: {gate}"));
        let baseline = self.baseline_of(Some(board), Some(at)).into_iter().map(|gate| format!("baseline: {gate}"));
        let paths = [("in scope", &task.scope), ("not to be touched", &task.out_of_scope)].into_iter();
        let scope = paths.flat_map(|(label, paths)| paths.iter().map(move |path| format!("{label}: {}", path.pattern)));
        let effort = task.effort.iter().map(|effort| format!("effort: {effort}"));
        let all = criteria.chain(gates).chain(baseline).chain(scope).chain(effort);
        all.map(|demand| nexus_api::secrets::redact(&demand).into()).collect()
    }

    /// When the task here, or else any task, last took a step.
    pub fn last_step(&mut self) -> Option<jiff::Timestamp> {
        let board = self.board().ok()?;
        let tasks = board.task_here().map_or_else(|| board.tasks_that(|_| true), |task| vec![task]);
        tasks.into_iter().filter_map(|task| board.records.entry(task)?.moved_at.as_ref()?.parse().ok()).max()
    }
}

impl Board {
    /// A task whose branch someone made by hand has no entry yet.
    pub fn entry_or_adopted(&self, at: usize) -> Entry {
        self.records.entry(at).cloned().unwrap_or_else(|| {
            let branch = self.standings[at].branch.clone().unwrap_or_else(|| self.task(at).usual_branch());
            Entry { branch, start: self.base.tips().next().map(|tip| tip.to_string()), ..Entry::default() }
        })
    }
}
