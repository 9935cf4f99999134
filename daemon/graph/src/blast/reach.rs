//! The result of a spread, by path, so that it outlives the state of the graph that it came from.

use nexus_syntax::Name;
use rustc_hash::FxHashSet;

use super::Tally;
use crate::members::UseKind;
use crate::testing::Role;
use crate::{FileId, Graph, Path};

/// A position in [`Reach::steps`].
pub(super) type Trail = u32;

/// Every impact of a deep chain would otherwise repeat all of it.
const MAX_VIA: usize = 50;

#[derive(Clone)]
pub(super) struct Step {
    pub file: Path,
    pub previous: Option<Trail>,
    /// The step that the chain starts with, and how many files it has up to this one.
    pub origin: (Trail, u32),
}

/// Where a file uses a member.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub line: u32,
    pub column: u32,
    pub kind: UseKind,
}

/// A line that has a member's name, on a receiver that is not known.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Possible {
    pub role: Role,
    pub file: Path,
    pub line: u32,
    pub cause: u32,
}

#[derive(Clone)]
pub struct Impact {
    pub file: Path,
    pub role: Role,
    pub depth: u32,
    /// Where it uses what changed. A file that a config governs has no such line.
    pub line: Option<u32>,
    /// The name that it takes from its neighbour in the chain, unless it takes everything.
    pub symbol: Option<Name>,
    /// Its uses of members at this depth, by position.
    pub uses: Vec<Site>,
    pub type_only: bool,
    /// The first of the seeds' causes that reached it.
    pub cause: u32,
    pub(super) trail: Trail,
}

#[derive(Default)]
pub struct Reach {
    /// By depth and then by path.
    pub impacts: Vec<Impact>,
    /// The possible uses of the seeds, sorted. They count for nothing, and spread nothing.
    pub possible: Vec<Possible>,
    /// Files that only pass a changed name on, by path.
    pub barrels: Vec<Path>,
    /// Each cause with each of its users at depth 1, sorted.
    pub users: Vec<(u32, Path, Role)>,
    /// Whether there may be users beyond the depth that was asked for.
    pub is_cut_off: bool,
    /// Every user is found, but `users` may give one to only some of its causes.
    pub has_merged_causes: bool,
    pub(super) steps: Vec<Step>,
}

impl Reach {
    fn back_from(&self, impact: &Impact) -> impl Iterator<Item = (Trail, &Step)> {
        let trail = std::iter::successors(Some(impact.trail), |&at| self.steps[at as usize].previous);
        trail.map(|at| (at, &self.steps[at as usize]))
    }

    /// From the changed file to the affected one, both included, and how many files after the first are left out.
    pub fn via(&self, impact: &Impact) -> (Vec<&Path>, usize) {
        let (first, length) = self.steps[impact.trail as usize].origin;
        let shown = MAX_VIA.min(length as usize);
        let mut via: Vec<_> = self.back_from(impact).take(shown - 1).map(|(_, step)| &step.file).collect();
        via.push(&self.steps[first as usize].file);
        via.reverse();
        (via, length as usize - shown)
    }

    /// Each pair of neighbours in the chains of `impacts` once, with the depth of the first that it leads to.
    pub fn links<'r>(&'r self, impacts: impl Iterator<Item = &'r Impact>) -> Vec<(&'r Path, &'r Path, u32)> {
        let (mut links, mut walked, mut listed) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for impact in impacts {
            let unwalked = self.back_from(impact).take_while(|(at, _)| walked.insert(*at));
            let pairs = unwalked.filter_map(|(_, step)| Some((&self.steps[step.previous? as usize].file, &step.file)));
            let pairs: Vec<_> = pairs.collect();
            links.extend(pairs.into_iter().rev().filter(|it| listed.insert(*it)).map(|it| (it.0, it.1, impact.depth)));
        }
        links
    }

    pub fn users_of(&self, cause: u32) -> &[(u32, Path, Role)] {
        let rest = &self.users[self.users.partition_point(|user| user.0 < cause)..];
        &rest[..rest.partition_point(|user| user.0 == cause)]
    }

    pub fn tally(&self) -> Tally {
        self.impacts.iter().filter(|impact| impact.role == Role::Code).map(|impact| impact.depth).collect()
    }

    /// Where nothing here uses a change, that must not read as if nobody did.
    pub fn outside_users(&self, graph: &Graph, changed: impl Iterator<Item = FileId>) -> Option<String> {
        const MAX_CANDIDATES: usize = 20;
        let barrels = self.barrels.iter().filter_map(|barrel| graph.find(barrel));
        let mut candidates = barrels.chain(changed).take(if self.tally().files == 0 { MAX_CANDIDATES } else { 0 });
        candidates.find_map(|id| super::blind::as_entry(graph, id)).map(|uncertainty| uncertainty.message)
    }

    /// Adds what was found in another state of the graph. `now` gives a path's present name.
    pub(super) fn absorb(&mut self, former: Self, now: impl Fn(&Path) -> Option<Path>) {
        let offset = self.steps.len() as Trail;
        let rename = |Step { file, previous, origin }| Step {
            file: previous.and_then(|_| now(&file)).unwrap_or(file),
            previous: previous.map(|previous| previous + offset),
            origin: (origin.0 + offset, origin.1),
        };
        self.steps.extend(former.steps.into_iter().map(rename));
        let moved = |impact: Impact| Some(Impact { file: now(&impact.file)?, trail: impact.trail + offset, ..impact });
        self.impacts.extend(former.impacts.into_iter().filter_map(moved));
        self.impacts.sort_by(|a, b| (a.depth, &a.file).cmp(&(b.depth, &b.file)));
        let mut seen = FxHashSet::default();
        self.impacts.retain(|impact| seen.insert(impact.file.clone()));
        self.barrels.extend(former.barrels.iter().filter_map(&now));
        self.barrels.retain(|barrel| seen.insert(barrel.clone()));
        self.barrels.sort();
        self.users.extend(former.users.into_iter().filter_map(|(cause, path, role)| Some((cause, now(&path)?, role))));
        self.users.sort();
        self.users.dedup();
        let moved = |possible: Possible| Some(Possible { file: now(&possible.file)?, ..possible });
        self.possible.extend(former.possible.into_iter().filter_map(moved));
        self.possible.sort();
        self.is_cut_off |= former.is_cut_off;
        self.has_merged_causes |= former.has_merged_causes;
    }
}
