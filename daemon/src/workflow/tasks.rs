//! Records the life of a task: started, handed off, done, finished.

use nexus_api::Problem;
use nexus_api::render::counted;
use nexus_api::workflow::*;
use nexus_workspace::workflow::context::Context;
use nexus_workspace::workflow::handoff::{Handoff, STAMP_FIELD, Stamp, handoff_file};
use nexus_workspace::workflow::ledger::{Done, Entry};
use nexus_workspace::workflow::plan::{Mark, phased_edits};
use nexus_workspace::workflow::progress::{MAX_FAILED_REVIEWS, Review};
use nexus_workspace::workflow::scope::{Placing, patterns};
use nexus_workspace::workflow::templates::Brief;
use serde_json::{Value, json};

use super::board::Board;
use super::desk::{Desk, apply};
use super::refusal;
use crate::Result;
use crate::tree::WorkTree;

const BRIEF_LESSONS: usize = 3;
const BRIEF_IMPORTERS: usize = 5;

impl WorkTree {
    pub(super) fn task_started(&mut self, started: &Started) -> Result<Receipt> {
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
                ..Entry::default()
            }
        });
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
            files = apply(&self.root, phased_edits(board.plan(), task, "in_progress", &super::today()))?;
        }
        let board = self.board()?;
        let details = self.write_brief(&desk, &board, at, &mut files)?;
        let summary = format!(
            "{} {} on {}, from {}.",
            if known.is_some() { "Resumed" } else { "Started" },
            task.id,
            started.branch,
            started.parent
        );
        self.receipt(&desk, summary, details, files)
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
            format!(
                "blast: {}",
                blast
                    .as_ref()
                    .map_or("no file of its scope exists yet".into(), |it| format!("{} ({})", it.file, it.line))
            ),
        ];
        let lessons = self.relevant_lessons(&patterns(&task.scope), &task.title, BRIEF_LESSONS);
        let brief = Brief {
            plan,
            task,
            header,
            gates: self.gates_of(Some(board), Some(at)).iter().map(ToString::to_string).collect(),
            moved: anchors.map(AnchorReport::story).collect(),
            importers: blast
                .iter()
                .flat_map(|it| it.users.iter().take(BRIEF_IMPORTERS))
                .map(|file| format!("`{file}` uses the scope"))
                .collect(),
            lessons: lessons.iter().map(|lesson| lesson.one_line()).collect(),
        };
        desk.edit(&task.brief_file(), |text| brief.written_into(text))?;
        files.push(task.brief_file());
        files.extend(blast.iter().map(|it| it.file.clone()));
        let advice = |level| {
            if level == nexus_api::Level::High { "; update or test each direct caller, or split the task" } else { "" }
        };
        Ok(blast
            .iter()
            .map(|it| format!("blast: {}{}", it.line, advice(it.level)))
            .chain(brief.lessons.iter().map(|it| format!("lesson: {it}")))
            .collect())
    }

    pub(super) fn record_handoff(&mut self, query: &HandoffQuery, json: &Value) -> Result<Receipt> {
        let role = query.role;
        let (handoff, mut fields) = Handoff::validate(role, json).map_err(|fault| {
            Problem::bad_input("bad-handoff", format!("the handoff is not recorded: {fault}"))
                .hint(format!("`nexus task handoff --role {role} --schema` describes it"))
        })?;
        let desk = self.desk()?;
        let board = self.board()?;
        let stated = ["task_id", "task"]
            .iter()
            .find_map(|key| json.get(key))
            .map(|id| id.as_str().map_or(id.to_string(), str::to_owned));
        let at = board.meant(query.task.as_deref().or(stated.as_deref()))?;
        let (task, records) = (board.task(at), &board.records);
        if let Some(other) = stated.filter(|stated| board.plan().position(stated) != Some(at)) {
            return Err(Problem::bad_input("bad-handoff", format!("the handoff is about {other}, not {}", task.id))
                .hint("correct or remove its task_id"));
        }
        let evidence = self.evidence(&board, at)?;
        if role == HandoffRole::CodeReviewer
            && !matches!(records.review(at, HandoffRole::SpecReviewer, &evidence), Review::Holds)
        {
            let detail = format!("{} has no spec approval that holds, and code review comes after it", task.id);
            return Err(refusal("spec-review-first", detail, "`nexus next` gives the next step"));
        }
        // A verdict that is only said again is no new round.
        let is_new_failure =
            handoff.result.is_rejection() && !matches!(records.review(at, role, &evidence), Review::Rejects(_));
        let (clock, failures) = desk.ledger(Some(&board), |ledger| {
            let entry = ledger.tasks.entry(task.id.clone()).or_insert_with(|| board.adopted(at));
            entry.failed_reviews += u32::from(is_new_failure);
            let failures = entry.failed_reviews;
            (ledger.tick(), failures)
        })?;
        let gates = evidence.gates.gates.iter().map(|it| json!({ "cmd": it.gate.command, "expected": it.gate.expected, "actual": it.reason, "pass": it.state.holds() }));
        let stamp = Stamp {
            plan: board.plan().name.clone(),
            criteria: task.criteria_digest(),
            diff: evidence.diff.clone(),
            clock,
        };
        let facts = [
            ("task_id", json!(task.id)),
            ("agent", json!(role)),
            ("created_at", json!(crate::now())),
            ("plan_commit", json!(board.plan().commit)),
            ("commit", json!(board.tips[at].map(|tip| tip.to_string()))),
            ("branch", json!(evidence.scope.branch)),
            ("files_changed", json!(evidence.scope.files)),
            ("verification_gates", gates.collect()),
            (STAMP_FIELD, json!(stamp)),
        ];
        fields.extend(facts.map(|(key, value)| (key.to_owned(), value)));
        let file = handoff_file(&task.id, role);
        desk.write_json(&file, &fields)?;
        let details = Vec::from_iter(
            handoff
                .result
                .is_rejection()
                .then(|| format!("{} of at most {MAX_FAILED_REVIEWS}", counted(failures as usize, "failed review"))),
        );
        self.receipt(&desk, format!("Recorded {} from the {role} of {}.", handoff.result, task.id), details, vec![file])
    }

    pub(super) fn task_done(&mut self, typed: Option<&str>) -> Result<Receipt> {
        self.compare_stats()?;
        let desk = self.desk()?;
        let board = self.board()?;
        let at = board.meant(typed)?;
        let (task, status) = (board.task(at), board.standings[at].status);
        let objections = match board.tips[at] {
            _ if status == TaskStatus::Merged => {
                return self.receipt(&desk, format!("{} is merged already.", task.id), Vec::new(), Vec::new());
            }
            Some(_) if status != TaskStatus::Discarded => {
                board.require_here(at, "task done")?;
                board.require_one_plan(self.repository()?, at)?;
                board.records.objections(at, &*self.evidence(&board, at)?)
            }
            _ => vec!["it has not been started, so there is no change, gate result or review to judge".into()],
        };
        let ends = board.fork(self.repository()?, at).zip(board.tips[at]);
        let Some((fork, tip)) = ends.filter(|_| objections.is_empty()) else {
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
        let done = Some(Done { fork: fork.to_string(), tip: tip.to_string(), mark_travels });
        desk.record_entry(
            &board,
            at,
            Entry { done, disposition: None, ..board.records.entry(at).cloned().unwrap_or_else(|| board.adopted(at)) },
        )?;
        // In a task's own work tree, the mark belongs on its branch.
        let files = desk.mark(if board.base.has_plan() { &self.root } else { &board.home }, &board, at, Mark::Done)?;
        self.receipt(&desk, format!("{} is done, at {}.", task.id, short(&tip.to_string())), Vec::new(), files)
    }

    /// Records what the client has done with a task's branch.
    pub(super) fn task_finished(&mut self, query: &FinishQuery) -> Result<Receipt> {
        let desk = self.desk()?;
        let board = self.board()?;
        let at = board.meant(query.task.as_deref())?;
        let (task, status, disposition) = (board.task(at), board.standings[at].status, query.disposition);
        let summary = match (disposition, status) {
            (Disposition::Merged, TaskStatus::Merged) => format!("Merged {} into {}.", task.id, board.base.name),
            (Disposition::PrPending, TaskStatus::Done) => format!("{} waits for its pull request.", task.id),
            (Disposition::Kept, TaskStatus::Done) => format!("Kept the branch of {}.", task.id),
            (Disposition::Discarded, _) if status != TaskStatus::Merged => format!("Discarded {}.", task.id),
            _ => {
                return Err(refusal(
                    "wrong-disposition",
                    format!("{} is {status}, so it cannot be recorded as {disposition}", task.id),
                    "use `nexus task finish`",
                ));
            }
        };
        let entry = board.records.entry(at).cloned().unwrap_or_else(|| board.adopted(at));
        desk.record_entry(&board, at, Entry { disposition: Some(disposition), ..entry })?;
        let details = if disposition == Disposition::Discarded { self.note_discarded(&desk, at)? } else { Vec::new() };
        let mark = match disposition {
            Disposition::Merged => Some(Mark::Done),
            Disposition::Discarded => Some(Mark::Open),
            _ => None,
        };
        let files =
            mark.filter(|mark| *mark != task.mark).map(|mark| desk.mark(&board.home, &board, at, mark)).transpose()?;
        self.receipt(&desk, summary, details, files.unwrap_or_default())
    }
}

impl Board {
    /// The entry of a task whose branch someone made by hand.
    fn adopted(&self, at: usize) -> Entry {
        let branch = self.standings[at].branch.clone().unwrap_or_else(|| self.task(at).usual_branch());
        Entry { branch, start: self.base.tips().next().map(|tip| tip.to_string()), ..Entry::default() }
    }
}

impl Desk {
    fn record_entry(&self, board: &Board, at: usize, entry: Entry) -> Result<()> {
        let task = board.task(at);
        self.context(board, |text| {
            let text = Context::parse(text).with("base_branch", &board.base.name);
            // A plan without a stamp is followed from where its first task starts.
            let origin = board.plan().commit.clone().or_else(|| entry.start.clone().filter(|_| !board.base.has_plan()));
            let text = origin.map_or(text.clone(), |commit| Context::parse(&text).with("plan_commit", &commit));
            Context::parse(&text).with_task_branch(task.number(), &entry.branch, entry.disposition)
        })?;
        self.ledger(Some(board), |ledger| _ = ledger.tasks.insert(task.id.clone(), entry))
    }
}
