//! Measures drift, which is how much the code that a plan cites has changed since the plan was written.

use std::collections::BTreeSet;
use std::sync::Arc;

use nexus_api::memory::few;
use nexus_api::render::counted;
use nexus_api::workflow::{AnchorReport, AnchorState, DriftLevel, DriftReport, TaskDrift};

use super::Planner;
use super::anchors::{AnchorFollower, FollowedAnchor};
use super::view::PlanView;
use crate::Result;
use crate::citation::Citation;

/// The numbers of commits by others since the plan at which the drift becomes at least LOW, and at least MEDIUM.
const COMMITS_FOR_DRIFT: [usize; 2] = [10, 51];

impl PlanView {
    /// Lists each citation with the task that it belongs to.
    pub fn citations(&self) -> impl Iterator<Item = (Option<usize>, &Citation)> {
        let of_tasks = self
            .plan()
            .tasks
            .iter()
            .enumerate()
            .flat_map(|(at, task)| task.citations.iter().map(move |citation| (Some(at), citation)));
        of_tasks.chain(self.plan().evidence.iter().map(|citation| (None, citation)))
    }

    /// Returns the commit of the last reconcile, if the citation was written after it and so refers to that commit.
    pub fn written_at(&self, citation: &Citation) -> Option<&str> {
        let last = self
            .records
            .ledger
            .reconcile
            .as_ref()
            .filter(|reconcile| reconcile.stamp == self.plan().commit && citation.pin.is_none())?;
        last.commit.as_deref().filter(|_| citation.spellings().any(|spelling| !last.citations.contains(&spelling)))
    }

    pub fn followed_anchors(
        &self,
        follower: &AnchorFollower,
        task: Option<usize>,
        citation: &Citation,
    ) -> Result<Vec<FollowedAnchor>> {
        let later = self.written_at(citation).and_then(|commit| follower.git.commit(commit).ok());
        let is_in_scope =
            |path: &str| task.is_some_and(|task| self.task(task).scope.iter().any(|entry| entry.matches(path)));
        let mut followed_anchors = follower.trace(citation, later.or(self.own_work(follower.git)?.origin), is_in_scope);
        let is_to_come = |path: &str| {
            self.plan().tasks.iter().flat_map(|task| &task.scope).any(|entry| entry.is_new && entry.matches(path))
        };
        followed_anchors.retain(|followed| followed.start.is_some() || !is_to_come(&followed.path));
        Ok(followed_anchors)
    }

    /// Reports on an anchor. Changes that the plan's own tasks made do not count towards its level.
    pub fn judged(
        &self,
        follower: &AnchorFollower,
        followed: &FollowedAnchor,
        citation: &Citation,
    ) -> Result<AnchorReport> {
        let work = self.own_work(follower.git)?;
        let by_others = self.head.and_then(|head| follower.by_others(followed, work, head, self.task_here().is_some()));
        let report = followed.report(citation);
        Ok(match by_others {
            Some(outcome) => AnchorReport { own: outcome.is_intact(), level: followed.level(&outcome), ..report },
            None => report,
        })
    }
}

/// Whether someone must judge an anchor before its task goes on.
pub fn is_blocking(anchor: &AnchorReport) -> bool {
    matches!(anchor.level, DriftLevel::Medium | DriftLevel::High)
}

/// Returns the end of a sentence that names the other files to which the anchors' code has moved, if there are any.
fn destinations(anchors: &[&AnchorReport]) -> String {
    let mut files = BTreeSet::new();
    for anchor in anchors {
        files.extend(anchor.now.iter().map(|now| &now.path).filter(|path| **path != anchor.path));
        files.extend(&anchor.moved_to);
    }
    if files.is_empty() { String::new() } else { format!(", with code now in {}", few(&Vec::from_iter(files))) }
}

/// Summarises anchors by state, worst first, in phrases such as `2 anchors are gone`.
fn summary<'a>(anchors: impl Iterator<Item = &'a AnchorReport> + Clone) -> Vec<(DriftLevel, String)> {
    let of_state = |&state: &AnchorState| {
        let alike: Vec<_> = anchors
            .clone()
            .filter(|anchor| anchor.state == state && !anchor.own && anchor.level > DriftLevel::None)
            .collect();
        let words = match (&alike[..], state) {
            ([only], _) => only.story(),
            (_, AnchorState::Gone) => format!("{} anchors are gone{}", alike.len(), destinations(&alike)),
            (_, AnchorState::Unknown) => format!("{} anchors could not be followed", alike.len()),
            _ => format!("{} anchors {state}{}", alike.len(), destinations(&alike)),
        };
        Some((alike.iter().map(|anchor| anchor.level).max()?, words))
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
    pub(super) fn drift(&mut self, view: &PlanView) -> Result<Arc<DriftReport>> {
        if let Some(known) = &self.derived().drift {
            return Ok(Arc::clone(known));
        }
        let work = self.work_snapshot()?;
        let report = Arc::new(measure(view, &AnchorFollower::new(self, work)?)?);
        Ok(Arc::clone(self.derived().drift.insert(report)))
    }

    pub fn drift_report(&mut self, task: Option<&str>) -> Result<Arc<DriftReport>> {
        let view = self.view()?;
        let whole = self.drift(&view)?;
        let Some(task) = task.map(|input| view.named(input)).transpose()? else { return Ok(whole) };
        let own = whole.tasks[task].clone();
        Ok(Arc::new(DriftReport {
            level: own.level,
            reasons: own.reasons.clone(),
            anchors: whole.anchors.iter().filter(|anchor| anchor.task.as_ref() == Some(&own.id)).cloned().collect(),
            tasks: vec![own],
            commit: whole.commit.clone(),
            distance: whole.distance,
        }))
    }

    /// Describes what others have changed or removed of the code that a task cites.
    pub(super) fn drifted(&mut self, view: &PlanView, task: usize) -> Result<Vec<String>> {
        let drift = self.drift(view)?;
        let own = drift.anchors.iter().filter(|anchor| anchor.task.as_ref() == Some(&view.task(task).id));
        Ok(own.filter(|anchor| is_blocking(anchor)).map(AnchorReport::story).collect())
    }
}

fn measure(view: &PlanView, follower: &AnchorFollower) -> Result<DriftReport> {
    let work = view.own_work(follower.git)?;
    let is_open = |task: usize| view.task_states[task].status.is_open();
    let (mut anchors, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for (task, citation) in view.citations() {
        for followed in view.followed_anchors(follower, task, citation)? {
            if seen.insert((task, followed.path.clone(), followed.target.clone())) {
                let report = if task.is_none_or(is_open) {
                    view.judged(follower, &followed, citation)?
                } else {
                    AnchorReport { own: true, level: DriftLevel::None, ..followed.report(citation) }
                };
                anchors.push(AnchorReport { task: task.map(|task| view.task(task).id.clone()), ..report });
            }
        }
    }
    let others = work.commits.iter().filter(|commit| !work.own.contains(&commit.id)).count();
    let far =
        [DriftLevel::Low, DriftLevel::Medium].into_iter().zip(COMMITS_FOR_DRIFT).rfind(|(_, least)| others >= *least);
    let far = far.map(|(level, _)| (level, format!("others have made {} since the plan", counted(others, "commit"))));
    // An anchor that names its own commit (a pin) does not depend on the plan's commit.
    let is_needed = view.citations().any(|(task, citation)| citation.pin.is_none() && task.is_none_or(is_open))
        || anchors.is_empty();
    let general: Vec<_> = work.warning.iter().filter(|_| is_needed).cloned().chain(far).collect();
    let by_task: rustc_hash::FxHashMap<_, _> =
        anchors.chunk_by(|a, b| a.task == b.task).map(|own| (own[0].task.as_ref(), own)).collect();
    let of_task = |(at, task): (usize, &crate::plan::Task)| {
        let own = summary(by_task.get(&Some(&task.id)).copied().unwrap_or_default().iter());
        let (level, reasons) = verdict(if is_open(at) { [general.clone(), own].concat() } else { own });
        TaskDrift { id: task.id.clone(), level, reasons }
    };
    let tasks = view.plan().tasks.iter().enumerate().map(of_task).collect();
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
