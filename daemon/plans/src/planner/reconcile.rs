//! Updates the plan to match the code wherever that needs no judgement, and lists the rest.

use std::collections::BTreeMap;

use nexus_api::Format;
use nexus_api::render::{Render, markdown_code};
use nexus_api::workflow::*;
use nexus_files::KNOWLEDGE;

use super::anchors::{AnchorFollower, FollowedAnchor};
use super::drift::is_blocking;
use super::view::PlanView;
use super::writer::LockedRecords;
use super::{Planner, first_few};
use crate::Result;
use crate::citation::{Citation, Pin, Target};
use crate::context::Context;
use crate::ledger::Reconciled;
use crate::plan::{Mark, with_finding_retired};
use crate::text::{Splice, appended, spliced};

/// The length of the commit id in a pin, which ties a citation to one version of the code. It is more than git shows,
/// so that it stays unambiguous as the repository grows.
pub const PIN_DIGITS: usize = 10;

impl Planner<'_> {
    pub fn reconcile(&mut self, query: &ReconcileQuery) -> Result<Reconciliation> {
        let locked = self.lock_records()?;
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
        // Each of these steps may edit the plan, so each reads it again.
        self.classify_blocks(&mut report)?;
        self.grade_tasks(&locked, &mut report)?;
        self.retire_findings(&locked, &mut report)?;
        self.rewrite_anchors(&locked, query, &mut report)?;
        self.refresh_blasts(&mut report)?;

        let view = self.view()?;
        let drift = self.drift(&view)?;
        (report.level, report.distance) = (drift.level, drift.distance);
        let doubtful = drift.anchors.iter().filter(|anchor| is_blocking(anchor) || anchor.level == DriftLevel::Unknown);
        let advice = |anchor: &AnchorReport| match anchor.state {
            AnchorState::Gone => "cite what took its place, or set the task's status to retired",
            _ => "if the task still fits, `nexus reconcile --accept`",
        };
        let warnings = doubtful.map(|anchor| {
            format!(
                "{} ({}): {}; {}",
                anchor.task.as_deref().unwrap_or("the plan"),
                anchor.cited_in,
                anchor.story(),
                advice(anchor)
            )
        });
        report.needs_judgement.splice(0..0, warnings);
        self.record_reconcile(&locked, &view, &drift, &report)?;
        self.catch_up()?;
        Ok(Reconciliation { next: Some(self.record_next(&locked, None)?), ..report })
    }

    fn classify_blocks(&mut self, report: &mut Reconciliation) -> Result<()> {
        let view = self.view()?;
        for task in view.tasks_that(|status| status == TaskStatus::Blocked) {
            let blocked = self.classify_block(&view, task)?;
            if blocked.class.is_none() {
                report.needs_judgement.push(format!(
                    "{} is blocked, and the evidence does not say why: {}",
                    blocked.task, blocked.reason
                ));
            }
            report.blocked.push(blocked);
        }
        Ok(())
    }

    fn grade_tasks(&mut self, locked: &LockedRecords, report: &mut Reconciliation) -> Result<()> {
        let view = self.view()?;
        let mut regressed = Vec::new();
        for (task, graded) in self.grades(&view)? {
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
            locked.mark(&view.home, &view, task, Mark::Reopened)?;
            locked.context(&view, |text| Context::parse(text).without_task_branch(view.task(task).number()))?;
            view.records.handoffs[task].iter().try_for_each(|handoff| locked.set_handoff_aside(handoff))?;
        }
        locked.ledger(Some(&view), |ledger| {
            regressed.iter().for_each(|&task| _ = ledger.tasks.remove(&view.task(task).id))
        })
    }

    fn retire_findings(&mut self, locked: &LockedRecords, report: &mut Reconciliation) -> Result<()> {
        let (view, work) = (self.view()?, self.work_snapshot()?);
        let (follower, plan, mut retired) = (AnchorFollower::new(self, work)?, view.plan(), Vec::new());
        for (at, finding) in plan.findings.iter().enumerate().filter(|(_, finding)| !finding.is_retired) {
            match view.outcome_of_finding(&follower, finding)? {
                Ok(commit) => {
                    let commit = short(&commit.to_string()).to_owned();
                    report.retired.push(format!("{}: {} (fixed in {commit})", finding.id, finding.finding));
                    retired.push((at, commit));
                }
                Err(changes) if changes.is_empty() => {}
                Err(changes) => {
                    report.needs_judgement.push(format!("finding {} may be fixed: {}", finding.id, first_few(&changes)))
                }
            }
        }
        locked.edit(&plan.file, |source| with_finding_retired(plan, source, &retired)).map(drop)
    }

    fn rewrite_anchors(
        &mut self,
        locked: &LockedRecords,
        query: &ReconcileQuery,
        report: &mut Reconciliation,
    ) -> Result<()> {
        let (view, work) = (self.view()?, self.work_snapshot()?);
        let follower = AnchorFollower::new(self, work)?;
        // A pin names the commit at which this branch left the base, because a task's own commits may be squashed away.
        let Some(pin_commit) =
            view.head.map(|head| follower.git.fork(head, &Vec::from_iter(view.base.tips())).unwrap_or(head))
        else {
            return Ok(());
        };
        let digits = |id: nexus_git::Oid| id.to_string()[..PIN_DIGITS].to_owned();
        let pin_now = |path: &str| {
            let content = follower
                .git
                .blob_at(&follower.work, path)
                .filter(|blob| Some(*blob) != follower.git.blob_of_commit(pin_commit, path));
            Pin { commit: digits(pin_commit), content: content.map(|blob| digits(blob.id)) }
        };
        // A moved anchor is pinned only to a committed version. Any other version would be lost with the next edit.
        let is_committed = |followed: &FollowedAnchor| {
            let place = followed.outcome.now.as_ref().zip(view.head);
            place.is_some_and(|((path, _), head)| {
                follower.git.blob_at(&follower.work, path) == follower.git.blob_of_commit(head, path)
            })
        };
        let mut splices = BTreeMap::<&str, Vec<Splice>>::new();
        for (task, citation) in
            view.citations().filter(|(task, _)| task.is_none_or(|task| view.task_states[task].status.is_open()))
        {
            let written_at = view.written_at(citation).and_then(|commit| follower.git.commit(commit).ok());
            let old_pin =
                citation.pin.clone().or(written_at.map(|commit| Pin { commit: digits(commit), content: None }));
            // A citation that was written since the last reconcile is taken to refer to the present code.
            let followed_anchors = if query.accept && written_at.is_some() {
                follower.trace(citation, None, |_| false)
            } else {
                view.followed_anchors(&follower, task, citation)?
            };
            let is_taken = |followed: &FollowedAnchor| match followed.outcome.state {
                AnchorState::Moved => (query.fix || query.accept) && is_committed(followed),
                AnchorState::Changed if query.fix && !query.accept && followed.target == Target::File => {
                    followed.outcome.now.as_ref().is_some_and(|(path, _)| *path != followed.path)
                }
                AnchorState::Changed | AnchorState::Unknown => {
                    query.accept
                        && followed
                            .outcome
                            .now
                            .as_ref()
                            .is_some_and(|(path, _)| follower.git.blob_at(&follower.work, path).is_some())
                }
                AnchorState::Same | AnchorState::Gone => false,
            };
            if followed_anchors.is_empty() || written_at.is_none() && !followed_anchors.iter().any(is_taken) {
                continue;
            }
            let spell = |followed: &FollowedAnchor| match followed.outcome.now.as_ref().filter(|_| is_taken(followed)) {
                Some((path, target)) => {
                    let (before, after) = (followed.target.spelled(&citation.path), target.spelled(path));
                    // Code that was accepted where it stood only gets a new pin.
                    if before != after {
                        report.rewritten.push(format!("{}:{}: {before} → {after}", citation.file, citation.line));
                    }
                    format!("{}{}", citation.rewritten(path, target), pin_now(path))
                }
                None => {
                    citation.rewritten(&citation.path, &followed.target)
                        + &old_pin.as_ref().map(Pin::to_string).unwrap_or_default()
                }
            };
            splices
                .entry(&citation.file)
                .or_default()
                .push((citation.range.clone(), followed_anchors.iter().map(spell).collect::<Vec<_>>().join(", ")));
        }
        // Renamed files are updated in scopes too, or the task's own work would count as out of scope.
        let open = view
            .tasks_that(|status| status.is_open() && (query.fix || query.accept))
            .into_iter()
            .map(|task| view.task(task));
        let last = view
            .records
            .ledger
            .reconcile
            .as_ref()
            .and_then(|reconcile| follower.git.commit(reconcile.commit.as_ref()?).ok());
        let origins = [view.own_work(follower.git)?.origin, last];
        for entry in open.flat_map(|task| task.scope.iter().chain(&task.out_of_scope).chain(&task.callers)) {
            if let Some(path) = origins.iter().flatten().find_map(|origin| follower.renamed(&entry.pattern, *origin)) {
                report.rewritten.push(format!("{}: {} → {path} in a scope", entry.file, entry.pattern));
                splices.entry(&entry.file).or_default().push((entry.range.clone(), markdown_code(&path)));
            }
        }
        splices
            .into_iter()
            .try_for_each(|(file, splices)| locked.edit(file, |source| spliced(source, splices)).map(drop))
    }

    fn refresh_blasts(&mut self, report: &mut Reconciliation) -> Result<()> {
        let view = self.view()?;
        for task in view.tasks_that(TaskStatus::is_open) {
            report.refreshed.extend(self.write_blast(view.task(task))?.map(|blast| blast.file));
        }
        Ok(())
    }

    fn record_reconcile(
        &mut self,
        locked: &LockedRecords,
        view: &PlanView,
        drift: &DriftReport,
        report: &Reconciliation,
    ) -> Result<()> {
        let text = |value: Option<String>| value.unwrap_or_else(|| "unknown".into());
        let (head, distance) =
            (view.head.map(|head| head.to_string()), text(report.distance.map(|distance| distance.to_string())));
        let unpinned = view
            .citations()
            .map(|(_, citation)| citation)
            .chain(view.plan().findings.iter().flat_map(|finding| &finding.evidence))
            .filter(|citation| citation.pin.is_none());
        locked.ledger(Some(view), |ledger| {
            ledger.reconcile = Some(Reconciled {
                clock: ledger.tick(),
                stamp: view.plan().commit.clone(),
                commit: head.clone(),
                citations: unpinned.flat_map(Citation::spellings).collect(),
                drifted: drift.anchors.iter().filter(|anchor| is_blocking(anchor)).map(AnchorReport::story).collect(),
            });
        })?;
        let block = [
            ("at", report.at.clone()),
            ("plan_commit", text(drift.commit.clone())),
            ("current_head", text(head)),
            ("drift_commits", distance.clone()),
            ("drift_level", report.level.to_string()),
            ("base_branch", view.base.name.clone()),
        ];
        locked.context(view, |text| {
            Context::parse(&Context::parse(text).with("last_reconcile", &report.at)).with_block("reconcile", &block)
        })?;
        let verified = report.graded.iter().filter(|graded| graded.grade == Grade::Verified).count();
        let (blocked, retired) = (report.blocked.len(), report.retired.len());
        let line = format!(
            "> Reconciled {}: drift {distance} commits, DONE verified {verified}, BLOCKED investigated {blocked}, retired {retired}",
            report.at
        );
        locked.edit(&view.plan().file, |source| appended(source, &line))?;
        let page = |part: &dyn Render| part.render(Format::Markdown, false).unwrap_or_default();
        let markdown = format!("# Reconcile: {}\n\n{}\n# Drift\n\n{}", view.plan().name, page(report), page(drift));
        locked.files().write_report(&report.report, &markdown).map_err(Into::into)
    }
}
