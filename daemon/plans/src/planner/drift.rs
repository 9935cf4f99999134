//! How far the code has left the plan behind.

use std::collections::BTreeSet;
use std::sync::Arc;

use nexus_api::memory::few;
use nexus_api::render::counted;
use nexus_api::workflow::{AnchorReport, AnchorState, DriftLevel, DriftReport, TaskDrift};

use super::Planner;
use super::tracer::{Tracer, Trail};
use super::view::Board;
use crate::Result;
use crate::citation::Citation;

/// Others' commits since the plan, from which distance alone is LOW and MEDIUM.
const FAR: [usize; 2] = [10, 51];

impl Board {
    /// Each citation, with the task that it belongs to.
    pub fn citations(&self) -> impl Iterator<Item = (Option<usize>, &Citation)> {
        let of_tasks = self
            .plan()
            .tasks
            .iter()
            .enumerate()
            .flat_map(|(at, task)| task.citations.iter().map(move |it| (Some(at), it)));
        of_tasks.chain(self.plan().evidence.iter().map(|it| (None, it)))
    }

    /// The commit of the last reconcile, if a citation has been written since, and so against that.
    pub fn written_at(&self, citation: &Citation) -> Option<&str> {
        let last = self
            .records
            .ledger
            .reconcile
            .as_ref()
            .filter(|it| it.stamp == self.plan().commit && citation.pin.is_none())?;
        last.commit.as_deref().filter(|_| citation.spellings().any(|it| !last.citations.contains(&it)))
    }

    pub fn trails(&self, tracer: &Tracer, task: Option<usize>, citation: &Citation) -> Result<Vec<Trail>> {
        let later = self.written_at(citation).and_then(|commit| tracer.git.commit(commit).ok());
        let is_in_scope = |path: &str| task.is_some_and(|task| self.task(task).scope.iter().any(|it| it.matches(path)));
        let mut trails = tracer.trace(citation, later.or(self.own_work(tracer.git)?.origin), is_in_scope);
        let is_to_come =
            |path: &str| self.plan().tasks.iter().flat_map(|task| &task.scope).any(|it| it.is_new && it.matches(path));
        trails.retain(|trail| trail.start.is_some() || !is_to_come(&trail.path));
        Ok(trails)
    }

    /// The report of an anchor, with what the plan's own tasks did to it set aside.
    pub fn judged(&self, tracer: &Tracer, trail: &Trail, citation: &Citation) -> Result<AnchorReport> {
        let work = self.own_work(tracer.git)?;
        let by_others = self.head.and_then(|head| tracer.by_others(trail, work, head, self.task_here().is_some()));
        let report = trail.report(citation);
        Ok(match by_others {
            Some(fate) => AnchorReport { own: fate.is_intact(), level: trail.level(&fate), ..report },
            None => report,
        })
    }
}

/// Whether an anchor needs judgement before its task goes on.
pub fn is_blocking(anchor: &AnchorReport) -> bool {
    matches!(anchor.level, DriftLevel::Medium | DriftLevel::High)
}

/// The end of a sentence that names the other files to which the code of some anchors has moved, if there are any.
fn destinations(anchors: &[&AnchorReport]) -> String {
    let mut files = BTreeSet::new();
    for anchor in anchors {
        files.extend(anchor.now.iter().map(|now| &now.path).filter(|path| **path != anchor.path));
        files.extend(&anchor.moved_to);
    }
    if files.is_empty() { String::new() } else { format!(", with code now in {}", few(&Vec::from_iter(files))) }
}

/// Such as `2 anchors are gone`, worst first.
fn summary<'a>(anchors: impl Iterator<Item = &'a AnchorReport> + Clone) -> Vec<(DriftLevel, String)> {
    let of_state = |&state: &AnchorState| {
        let alike: Vec<_> =
            anchors.clone().filter(|it| it.state == state && !it.own && it.level > DriftLevel::None).collect();
        let words = match (&alike[..], state) {
            ([only], _) => only.story(),
            (_, AnchorState::Gone) => format!("{} anchors are gone{}", alike.len(), destinations(&alike)),
            (_, AnchorState::Unknown) => format!("{} anchors could not be followed", alike.len()),
            _ => format!("{} anchors {state}{}", alike.len(), destinations(&alike)),
        };
        Some((alike.iter().map(|it| it.level).max()?, words))
    };
    AnchorState::ALL.iter().rev().filter_map(of_state).collect()
}

fn verdict(mut reasons: Vec<(DriftLevel, String)>) -> (DriftLevel, Vec<String>) {
    reasons.sort_by_key(|(level, _)| std::cmp::Reverse(*level));
    (
        reasons.first().map_or(DriftLevel::None, |(level, _)| *level),
        reasons.into_iter().map(|(_, reason)| reason).collect(),
    )
}

impl Planner<'_> {
    pub(super) fn drift(&mut self, board: &Board) -> Result<Arc<DriftReport>> {
        if let Some(known) = &self.derived().drift {
            return Ok(Arc::clone(known));
        }
        let work = self.work_snapshot()?;
        let report = Arc::new(measure(board, &Tracer::new(self, work)?)?);
        Ok(Arc::clone(self.derived().drift.insert(report)))
    }

    pub fn drift_report(&mut self, task: Option<&str>) -> Result<Arc<DriftReport>> {
        let board = self.board()?;
        let whole = self.drift(&board)?;
        let Some(task) = task.map(|typed| board.named(typed)).transpose()? else { return Ok(whole) };
        let own = whole.tasks[task].clone();
        Ok(Arc::new(DriftReport {
            level: own.level,
            reasons: own.reasons.clone(),
            anchors: whole.anchors.iter().filter(|it| it.task.as_ref() == Some(&own.id)).cloned().collect(),
            tasks: vec![own],
            commit: whole.commit.clone(),
            distance: whole.distance,
        }))
    }

    /// What others have changed or removed of the code that a task cites.
    pub(super) fn drifted(&mut self, board: &Board, task: usize) -> Result<Vec<String>> {
        let drift = self.drift(board)?;
        let own = drift.anchors.iter().filter(|it| it.task.as_ref() == Some(&board.task(task).id));
        Ok(own.filter(|it| is_blocking(it)).map(AnchorReport::story).collect())
    }
}

fn measure(board: &Board, tracer: &Tracer) -> Result<DriftReport> {
    let work = board.own_work(tracer.git)?;
    let is_open = |task: usize| board.standings[task].status.is_open();
    let (mut anchors, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for (task, citation) in board.citations() {
        for trail in board.trails(tracer, task, citation)? {
            if seen.insert((task, trail.path.clone(), trail.target.clone())) {
                let report = match task.is_none_or(is_open) {
                    true => board.judged(tracer, &trail, citation)?,
                    false => AnchorReport { own: true, level: DriftLevel::None, ..trail.report(citation) },
                };
                anchors.push(AnchorReport { task: task.map(|task| board.task(task).id.clone()), ..report });
            }
        }
    }
    let others = work.commits.iter().filter(|commit| !work.own.contains(&commit.id)).count();
    let far = [DriftLevel::Low, DriftLevel::Medium].into_iter().zip(FAR).rfind(|(_, least)| others >= *least);
    let far = far.map(|(level, _)| (level, format!("others have made {} since the plan", counted(others, "commit"))));
    // Anchors with pins of their own do not depend on the plan's commit.
    let is_needed =
        board.citations().any(|(task, it)| it.pin.is_none() && task.is_none_or(is_open)) || anchors.is_empty();
    let general: Vec<_> = work.doubt.iter().filter(|_| is_needed).cloned().chain(far).collect();
    let by_task: rustc_hash::FxHashMap<_, _> =
        anchors.chunk_by(|a, b| a.task == b.task).map(|own| (own[0].task.as_ref(), own)).collect();
    let of_task = |(at, task): (usize, &crate::plan::Task)| {
        let own = summary(by_task.get(&Some(&task.id)).copied().unwrap_or_default().iter());
        let (level, reasons) = verdict(if is_open(at) { [general.clone(), own].concat() } else { own });
        TaskDrift { id: task.id.clone(), level, reasons }
    };
    let tasks = board.plan().tasks.iter().enumerate().map(of_task).collect();
    let (level, reasons) = verdict([general.clone(), summary(anchors.iter())].concat());
    Ok(DriftReport {
        level,
        reasons,
        commit: work.origin.map(|commit| commit.to_string()),
        distance: work.origin.map(|_| work.commits.len()),
        tasks,
        anchors,
    })
}
