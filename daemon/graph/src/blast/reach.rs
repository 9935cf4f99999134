//! Holds the files that a change affects. They are stored by path, so the result stays valid when the graph changes.

use nexus_syntax::Name;
use rustc_hash::FxHashSet;

use super::Tally;
use crate::members::UseKind;
use crate::testing::Role;
use crate::{FileId, Graph, Path};

/// An index into [`Reach::steps`]. It identifies the chain of files that ends in that step.
pub(super) type StepId = u32;

/// The number of files shown for one chain. Without a limit, every impact on a long chain would repeat all of it.
const MAX_VIA: usize = 50;

/// One file in a chain that leads from a change to an affected file.
#[derive(Clone)]
pub(super) struct Step {
    pub file: Path,
    pub previous: Option<StepId>,
    /// The first step of the chain, and the chain's length up to this step.
    pub origin: (StepId, u32),
}

/// The position at which a file uses a member.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub line: u32,
    pub column: u32,
    pub kind: UseKind,
}

/// A possible use of a member: the name matches, but the receiver's type is unknown.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Possible {
    pub role: Role,
    pub file: Path,
    pub line: u32,
    pub cause: u32,
}

/// One file that a change affects.
#[derive(Clone)]
pub struct Impact {
    pub file: Path,
    pub role: Role,
    pub depth: u32,
    /// The line that uses the change. It is `None` for a file that is affected through a config.
    pub line: Option<u32>,
    /// The name that the file imports from the previous file in the chain, or `None` if it imports the whole module.
    pub symbol: Option<Name>,
    /// The file's uses of affected members at this depth, sorted by position.
    pub uses: Vec<Site>,
    pub type_only: bool,
    /// The `cause` of the first seed that reached this file.
    pub cause: u32,
    pub(super) step_id: StepId,
}

#[derive(Default)]
pub struct Reach {
    /// The affected files, sorted by depth and then by path.
    pub impacts: Vec<Impact>,
    /// The possible uses of changed members, sorted. They do not count towards the risk and are not followed further.
    pub possible: Vec<Possible>,
    /// The files that only re-export a changed name, sorted by path.
    pub barrels: Vec<Path>,
    /// The direct users of each cause, sorted by cause.
    pub users: Vec<(u32, Path, Role)>,
    /// Whether there may be users beyond the depth that was asked for.
    pub is_cut_off: bool,
    /// Whether the search grew too large to keep causes apart. All users are found, but `users` may list one under only
    /// some of its causes.
    pub has_merged_causes: bool,
    pub(super) steps: Vec<Step>,
}

impl Reach {
    fn back_from(&self, impact: &Impact) -> impl Iterator<Item = (StepId, &Step)> {
        let step_id = std::iter::successors(Some(impact.step_id), |&at| self.steps[at as usize].previous);
        step_id.map(|at| (at, &self.steps[at as usize]))
    }

    /// Returns the chain of files from the change to `impact`, including both ends. A long chain is shortened after its
    /// first file, and the number says how many files were left out.
    pub fn via(&self, impact: &Impact) -> (Vec<&Path>, usize) {
        let (first, length) = self.steps[impact.step_id as usize].origin;
        let shown = MAX_VIA.min(length as usize);
        let mut via: Vec<_> = self.back_from(impact).take(shown - 1).map(|(_, step)| &step.file).collect();
        via.push(&self.steps[first as usize].file);
        via.reverse();
        (via, length as usize - shown)
    }

    /// Returns each edge in the chains of `impacts` once, with the depth of the first impact that it leads to.
    pub fn links<'r>(&'r self, impacts: impl Iterator<Item = &'r Impact>) -> Vec<(&'r Path, &'r Path, u32)> {
        let (mut links, mut walked, mut listed) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for impact in impacts {
            let unwalked = self.back_from(impact).take_while(|(at, _)| walked.insert(*at));
            let pairs = unwalked.filter_map(|(_, step)| Some((&self.steps[step.previous? as usize].file, &step.file)));
            let pairs: Vec<_> = pairs.collect();
            links.extend(
                pairs.into_iter().rev().filter(|pair| listed.insert(*pair)).map(|pair| (pair.0, pair.1, impact.depth)),
            );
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

    /// If a change has no user in the repository but is part of a published package, returns a message that says so.
    pub fn outside_users(&self, graph: &Graph, changed: impl Iterator<Item = FileId>) -> Option<String> {
        const MAX_CANDIDATES: usize = 20;
        let barrels = self.barrels.iter().filter_map(|barrel| graph.find(barrel));
        let mut candidates = barrels.chain(changed).take(if self.tally().files == 0 { MAX_CANDIDATES } else { 0 });
        candidates.find_map(|id| super::uncertainty::published_entry(graph, id)).map(|uncertainty| uncertainty.message)
    }

    /// Merges in the result from the old graph. `now` maps an old path to its current one.
    pub(super) fn merge(&mut self, former: Self, now: impl Fn(&Path) -> Option<Path>) {
        let offset = self.steps.len() as StepId;
        let rename = |Step { file, previous, origin }| Step {
            file: previous.and_then(|_| now(&file)).unwrap_or(file),
            previous: previous.map(|previous| previous + offset),
            origin: (origin.0 + offset, origin.1),
        };
        self.steps.extend(former.steps.into_iter().map(rename));
        let moved =
            |impact: Impact| Some(Impact { file: now(&impact.file)?, step_id: impact.step_id + offset, ..impact });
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
