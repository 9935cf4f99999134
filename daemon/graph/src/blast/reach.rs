//! The result of a spread, by path, so that it outlives the state of the graph that it came from.

use nexus_syntax::Name;
use rustc_hash::FxHashSet;

use super::Tally;
use crate::Path;
use crate::testing::Role;

/// A position in [`Reach::steps`].
pub(super) type Trail = u32;

#[derive(Clone)]
pub struct Impact {
    pub file: Path,
    pub role: Role,
    pub depth: u32,
    /// Where it uses what changed. A file that a config governs has no such line.
    pub line: Option<u32>,
    /// The name that it takes from its neighbour in the chain, unless it takes everything.
    pub symbol: Option<Name>,
    pub type_only: bool,
    /// The first of the seeds' causes that reached it.
    pub cause: u32,
    pub(super) trail: Trail,
}

#[derive(Default)]
pub struct Reach {
    /// By depth and then by path.
    pub impacts: Vec<Impact>,
    /// Files that only pass a changed name on, by path.
    pub barrels: Vec<Path>,
    /// Each cause with each of its users at depth 1, sorted.
    pub users: Vec<(u32, Path, Role)>,
    /// Whether there are users beyond the depth that was asked for.
    pub is_cut_off: bool,
    /// Each step of a chain, and the step before it.
    pub(super) steps: Vec<(Path, Option<Trail>)>,
}

impl Reach {
    /// From the changed file to the affected one, both included.
    pub fn via(&self, impact: &Impact) -> Vec<&Path> {
        let trail = std::iter::successors(Some(impact.trail), |&at| self.steps[at as usize].1);
        let mut via: Vec<_> = trail.map(|at| &self.steps[at as usize].0).collect();
        via.reverse();
        via
    }

    pub fn users_of(&self, cause: u32) -> &[(u32, Path, Role)] {
        let rest = &self.users[self.users.partition_point(|user| user.0 < cause)..];
        &rest[..rest.partition_point(|user| user.0 == cause)]
    }

    pub fn tally(&self) -> Tally {
        self.impacts.iter().filter(|impact| impact.role == Role::Code).map(|impact| impact.depth).collect()
    }

    /// Adds what was found in another state of the graph. `now` gives a path's present name.
    pub fn absorb(&mut self, former: Self, now: impl Fn(&Path) -> Option<Path>) {
        let offset = self.steps.len() as Trail;
        let rename = |(path, previous): (Path, Option<Trail>)| match previous {
            Some(previous) => (now(&path).unwrap_or(path), Some(previous + offset)),
            None => (path, None),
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
        self.is_cut_off |= former.is_cut_off;
    }
}
