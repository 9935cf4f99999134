//! Decides which open tasks can run side by side.

use std::collections::BTreeSet;

use nexus_api::workflow::Waves;

use super::plan::Plan;

/// The files that a task changes, and those that use them directly.
#[derive(Default)]
pub struct Footprint {
    pub files: BTreeSet<String>,
    pub users: BTreeSet<String>,
}

impl Plan {
    /// Puts each open task into the first wave that it fits. `footprints` has `Some` for each open task.
    pub fn waves(&self, footprints: &[Option<Footprint>]) -> Waves {
        let id = |task: usize| &self.tasks[task].id;
        let mut waiting: Vec<_> =
            footprints.iter().enumerate().filter_map(|(at, footprint)| Some((at, footprint.as_ref()?))).collect();
        let mut result = Waves { waves: Vec::new(), reasons: Vec::new() };
        let mut explained = BTreeSet::new();
        loop {
            let mut wave: Vec<(usize, &Footprint)> = Vec::new();
            let is_waiting: BTreeSet<_> = waiting.iter().map(|(task, _)| *task).collect();
            for &(task, ours) in
                waiting.iter().filter(|(task, _)| self.dependencies(*task).all(|other| !is_waiting.contains(&other)))
            {
                match wave.iter().find_map(|&(other, theirs)| Some((other, clash(ours, theirs)?))) {
                    Some((other, cause)) if explained.insert(task) => {
                        result.reasons.push(format!("{} and {}: {cause}", id(other), id(task)))
                    }
                    Some(_) => {}
                    None => wave.push((task, ours)),
                }
            }
            if wave.is_empty() {
                result
                    .reasons
                    .extend(waiting.iter().map(|(task, _)| format!("{} waits on a dependency cycle", id(*task))));
                return result;
            }
            waiting.retain(|(task, _)| wave.iter().all(|(placed, _)| placed != task));
            result.waves.push(wave.iter().map(|(task, _)| id(*task).clone()).collect());
        }
    }
}

fn clash(a: &Footprint, b: &Footprint) -> Option<String> {
    if a.files.is_empty() || b.files.is_empty() {
        return Some("one names no files, so it may touch any".into());
    }
    let shared = a.files.intersection(&b.files).next().map(|file| format!("both change {file}"));
    let used = || a.files.intersection(&b.users).chain(b.files.intersection(&a.users)).next();
    shared.or_else(|| used().map(|file| format!("one changes {file}, which uses what the other changes")))
}
