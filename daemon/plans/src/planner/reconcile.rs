//! Brings the plan level with the code wherever the evidence decides, and lists the rest.

use std::collections::BTreeMap;

use nexus_api::Format;
use nexus_api::render::{Render, markdown_code};
use nexus_api::workflow::*;
use nexus_files::KNOWLEDGE;

use super::drift::is_blocking;
use super::tracer::{Tracer, Trail};
use super::view::Board;
use super::writer::Desk;
use super::{Planner, some_of};
use crate::Result;
use crate::citation::{Citation, Pin, Target};
use crate::context::Context;
use crate::ledger::Reconciled;
use crate::plan::{Mark, with_finding_retired};
use crate::text::{Splice, appended, spliced};

/// More digits than git shows, since a pin must stay unambiguous as the repository grows.
pub const PIN_DIGITS: usize = 10;

impl Planner<'_> {
    pub fn reconcile(&mut self, query: &ReconcileQuery) -> Result<Reconciliation> {
        let desk = self.desk()?;
        let at = nexus_files::now();
        let mut report = Reconciliation {
            report: format!("{KNOWLEDGE}/reconcile-{}.md", at.replace(['-', ':'], "")),
            at,
            level: DriftLevel::None,
            distance: None,
            graded: Vec::new(),
            blocked: Vec::new(),
            retired: Vec::new(),
            refreshed: Vec::new(),
            rewritten: Vec::new(),
            needs_judgement: Vec::new(),
            next: None,
        };
        // Each of these edits the plan, so the next one reads it afresh.
        self.classify_blocks(&mut report)?;
        self.grade_tasks(&desk, &mut report)?;
        self.retire_findings(&desk, &mut report)?;
        self.rewrite_anchors(&desk, query, &mut report)?;
        self.refresh_blasts(&mut report)?;

        let board = self.board()?;
        let drift = self.drift(&board)?;
        (report.level, report.distance) = (drift.level, drift.distance);
        let doubtful = drift.anchors.iter().filter(|it| is_blocking(it) || it.level == DriftLevel::Unknown);
        let advice = |it: &AnchorReport| match it.state {
            AnchorState::Gone => "cite what took its place, or set the task's status to retired",
            _ => "if the task still fits, `nexus reconcile --accept`",
        };
        let doubts = doubtful.map(|it| {
            format!("{} ({}): {}; {}", it.task.as_deref().unwrap_or("the plan"), it.cited_in, it.story(), advice(it))
        });
        report.needs_judgement.splice(0..0, doubts);
        self.record_reconcile(&desk, &board, &drift, &report)?;
        self.catch_up()?;
        Ok(Reconciliation { next: Some(self.record_next(&desk, None)?), ..report })
    }

    fn classify_blocks(&mut self, report: &mut Reconciliation) -> Result<()> {
        let board = self.board()?;
        for task in board.tasks_that(|status| status == TaskStatus::Blocked) {
            let blocked = self.classify_block(&board, task)?;
            report.needs_judgement.extend(blocked.class.is_none().then(|| {
                format!("{} is blocked, and the evidence does not say why: {}", blocked.task, blocked.reason)
            }));
            report.blocked.push(blocked);
        }
        Ok(())
    }

    fn grade_tasks(&mut self, desk: &Desk, report: &mut Reconciliation) -> Result<()> {
        let board = self.board()?;
        let mut regressed = Vec::new();
        for (task, graded) in self.grades(&board)? {
            match graded.grade {
                Grade::Regressed => regressed.push(task),
                Grade::Drifted => {
                    report.needs_judgement.push(format!("{} stays done, but {}", graded.task, graded.reason))
                }
                Grade::Verified => {}
            }
            report.graded.push(graded);
        }
        for &task in &regressed {
            desk.mark(&board.home, &board, task, Mark::Reopened)?;
            desk.context(&board, |text| Context::parse(text).without_task_branch(board.task(task).number()))?;
            board.records.handoffs[task].iter().try_for_each(|handoff| desk.put_away(handoff))?;
        }
        desk.ledger(Some(&board), |ledger| {
            regressed.iter().for_each(|&task| _ = ledger.tasks.remove(&board.task(task).id))
        })
    }

    fn retire_findings(&mut self, desk: &Desk, report: &mut Reconciliation) -> Result<()> {
        let (board, work) = (self.board()?, self.work_snapshot()?);
        let (tracer, plan, mut retired) = (Tracer::new(self, work)?, board.plan(), Vec::new());
        for (at, finding) in plan.findings.iter().enumerate().filter(|(_, finding)| !finding.is_retired) {
            match board.fate_of(&tracer, finding)? {
                Ok(commit) => {
                    let commit = short(&commit.to_string()).to_owned();
                    report.retired.push(format!("{}: {} (fixed in {commit})", finding.id, finding.finding));
                    retired.push((at, commit));
                }
                Err(changes) if changes.is_empty() => {}
                Err(changes) => {
                    report.needs_judgement.push(format!("finding {} may be fixed: {}", finding.id, some_of(&changes)))
                }
            }
        }
        desk.edit(&plan.file, |source| with_finding_retired(plan, source, &retired)).map(drop)
    }

    fn rewrite_anchors(&mut self, desk: &Desk, query: &ReconcileQuery, report: &mut Reconciliation) -> Result<()> {
        let (board, work) = (self.board()?, self.work_snapshot()?);
        let tracer = Tracer::new(self, work)?;
        // A task's branch may be squashed away, so a pin names the commit that it left the base at.
        let Some(landmark) =
            board.head.map(|head| tracer.git.fork(head, &Vec::from_iter(board.base.tips())).unwrap_or(head))
        else {
            return Ok(());
        };
        let digits = |id: nexus_git::Oid| id.to_string()[..PIN_DIGITS].to_owned();
        let pin_now = |path: &str| {
            let content = tracer
                .git
                .blob_at(&tracer.work, path)
                .filter(|blob| Some(*blob) != tracer.git.blob_of_commit(landmark, path));
            Pin { commit: digits(landmark), content: content.map(|blob| digits(blob.id)) }
        };
        // Git may never get any other version, and an anchor that is pinned to one would be lost with the next edit.
        let is_committed = |trail: &Trail| {
            let place = trail.fate.now.as_ref().zip(board.head);
            place.is_some_and(|((path, _), head)| {
                tracer.git.blob_at(&tracer.work, path) == tracer.git.blob_of_commit(head, path)
            })
        };
        let mut splices = BTreeMap::<&str, Vec<Splice>>::new();
        for (task, citation) in
            board.citations().filter(|(task, _)| task.is_none_or(|task| board.standings[task].status.is_open()))
        {
            let written_at = board.written_at(citation).and_then(|commit| tracer.git.commit(commit).ok());
            let old_pin =
                citation.pin.clone().or(written_at.map(|commit| Pin { commit: digits(commit), content: None }));
            // What was cited since the last reconcile is what its writer has just looked at.
            let trails = match query.accept && written_at.is_some() {
                true => tracer.trace(citation, None, |_| false),
                false => board.trails(&tracer, task, citation)?,
            };
            let is_taken = |trail: &Trail| match trail.fate.state {
                AnchorState::Moved => (query.fix || query.accept) && is_committed(trail),
                AnchorState::Changed if query.fix && !query.accept && trail.target == Target::File => {
                    trail.fate.now.as_ref().is_some_and(|(path, _)| *path != trail.path)
                }
                AnchorState::Changed | AnchorState::Unknown => {
                    query.accept
                        && trail
                            .fate
                            .now
                            .as_ref()
                            .is_some_and(|(path, _)| tracer.git.blob_at(&tracer.work, path).is_some())
                }
                AnchorState::Same | AnchorState::Gone => false,
            };
            if trails.is_empty() || written_at.is_none() && !trails.iter().any(is_taken) {
                continue;
            }
            let spell = |trail: &Trail| match trail.fate.now.as_ref().filter(|_| is_taken(trail)) {
                Some((path, target)) => {
                    let (before, after) = (trail.target.spelled(&citation.path), target.spelled(path));
                    // Code that was accepted where it stood only gets a new pin.
                    if before != after {
                        report.rewritten.push(format!("{}:{}: {before} → {after}", citation.file, citation.line));
                    }
                    format!("{}{}", citation.rewritten(path, target), pin_now(path))
                }
                None => {
                    citation.rewritten(&citation.path, &trail.target)
                        + &old_pin.as_ref().map(Pin::to_string).unwrap_or_default()
                }
            };
            splices
                .entry(&citation.file)
                .or_default()
                .push((citation.range.clone(), trails.iter().map(spell).collect::<Vec<_>>().join(", ")));
        }
        // A scope that still named a renamed file would make the task's own work a breach.
        let open = board
            .tasks_that(|status| status.is_open() && (query.fix || query.accept))
            .into_iter()
            .map(|task| board.task(task));
        let last = board.records.ledger.reconcile.as_ref().and_then(|it| tracer.git.commit(it.commit.as_ref()?).ok());
        let origins = [board.own_work(tracer.git)?.origin, last];
        for entry in open.flat_map(|task| task.scope.iter().chain(&task.out_of_scope).chain(&task.callers)) {
            if let Some(path) = origins.iter().flatten().find_map(|origin| tracer.renamed(&entry.pattern, *origin)) {
                report.rewritten.push(format!("{}: {} → {path} in a scope", entry.file, entry.pattern));
                splices.entry(&entry.file).or_default().push((entry.range.clone(), markdown_code(&path)));
            }
        }
        splices.into_iter().try_for_each(|(file, splices)| desk.edit(file, |source| spliced(source, splices)).map(drop))
    }

    fn refresh_blasts(&mut self, report: &mut Reconciliation) -> Result<()> {
        let board = self.board()?;
        for task in board.tasks_that(TaskStatus::is_open) {
            report.refreshed.extend(self.write_blast(board.task(task))?.map(|blast| blast.file));
        }
        Ok(())
    }

    fn record_reconcile(
        &mut self,
        desk: &Desk,
        board: &Board,
        drift: &DriftReport,
        report: &Reconciliation,
    ) -> Result<()> {
        let text = |value: Option<String>| value.unwrap_or_else(|| "unknown".into());
        let (head, distance) =
            (board.head.map(|head| head.to_string()), text(report.distance.map(|it| it.to_string())));
        let unpinned = board
            .citations()
            .map(|(_, it)| it)
            .chain(board.plan().findings.iter().flat_map(|it| &it.evidence))
            .filter(|it| it.pin.is_none());
        desk.ledger(Some(board), |ledger| {
            ledger.reconcile = Some(Reconciled {
                clock: ledger.tick(),
                stamp: board.plan().commit.clone(),
                commit: head.clone(),
                citations: unpinned.flat_map(Citation::spellings).collect(),
                drifted: drift.anchors.iter().filter(|it| is_blocking(it)).map(AnchorReport::story).collect(),
            });
        })?;
        let block = [
            ("at", report.at.clone()),
            ("plan_commit", text(drift.commit.clone())),
            ("current_head", text(head)),
            ("drift_commits", distance.clone()),
            ("drift_level", report.level.to_string()),
            ("base_branch", board.base.name.clone()),
        ];
        desk.context(board, |text| {
            Context::parse(&Context::parse(text).with("last_reconcile", &report.at)).with_block("reconcile", &block)
        })?;
        let verified = report.graded.iter().filter(|it| it.grade == Grade::Verified).count();
        let (blocked, retired) = (report.blocked.len(), report.retired.len());
        let line = format!(
            "> Reconciled {}: drift {distance} commits, DONE verified {verified}, BLOCKED investigated {blocked}, retired {retired}",
            report.at
        );
        desk.edit(&board.plan().file, |source| appended(source, &line))?;
        let page = |part: &dyn Render| part.render(Format::Markdown, false).unwrap_or_default();
        let markdown = format!("# Reconcile: {}\n\n{}\n# Drift\n\n{}", board.plan().name, page(report), page(drift));
        desk.files().write_report(&report.report, &markdown).map_err(Into::into)
    }
}
