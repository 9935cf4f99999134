//! Follows a change backwards through the declarations that use it, one depth at a time.
//!
//! What travels is a taint: a part of a module that is affected. A re-export passes a taint on at
//! the same depth. A use makes its file an impact, and taints the exports that the use feeds, one
//! depth further. Names are matched, not resolved, so a removed export spreads like any other.
//! A member has no taint: its uses are looked up, and each passes the change on to the code around it.

mod importer;
mod members;
mod taints;

use std::collections::VecDeque;

use nexus_syntax::model::SymbolId;
use nexus_syntax::{Access, Item, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use self::importer::leads_back;
use super::reach::{Impact, Possible, Reach, Step, Trail};
use crate::edges::name_bit;
use crate::members::{Member, Members};
use crate::symbols::Symbols;
use crate::testing::Role;
use crate::{FileId, Graph};

/// Thousands of changes behind thousands of re-exports would otherwise cost their product.
const BASE_BUDGET: usize = 100_000;
const BUDGET_PER_SEED: usize = 30;

/// Where a change starts. `cause` is the caller's own number for it.
#[derive(Clone)]
pub struct Seed {
    pub file: FileId,
    pub part: Part,
    pub cause: u32,
}

#[derive(Clone)]
pub enum Part {
    Everything,
    Declaration(u32),
    /// A method, field, constructor or variant, for those who name it.
    Member(SymbolId),
    /// What a method does. If no code names it, that reaches the users of its type.
    Behaviour(SymbolId),
    /// The types that implement this member of an interface, whether or not they name that.
    Implementers(SymbolId),
    Export(Name),
    /// The file is a config or manifest, and these files work by it.
    Governs(Vec<FileId>),
    /// Nothing that another file can name, so only the tests that load the file are affected.
    Insides,
    /// Whatever it is that this file imports at this line.
    ImportedAt(FileId, u32),
}

impl Part {
    /// The users that it lists itself, if they are not found through the seed's file.
    pub(crate) fn listed_users(&self) -> Option<&[FileId]> {
        match self {
            Self::Governs(files) => Some(files),
            Self::ImportedAt(file, _) => Some(std::slice::from_ref(file)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
struct Mark {
    trail: Trail,
    cause: u32,
    /// Only the compiler can notice.
    type_only: bool,
}

type Taint = (Access, Mark);
type Wave = FxHashMap<FileId, Vec<Taint>>;

/// What has been seen of one file.
#[derive(Default)]
struct Visit<'g> {
    /// Its exports, sorted by what they export, each with whether it is private.
    exports: Vec<(Item, &'g str, bool)>,
    /// Items whose users have been followed, and whether only for their types.
    followed: FxHashMap<Item, bool>,
    impact: Option<usize>,
    is_on_a_trail: bool,
    has_tainted_tests: bool,
}

pub struct Spread<'g> {
    graph: &'g Graph,
    symbols: Symbols<'g>,
    by_file: bool,
    /// How many taints there may be before the causes travel together.
    budget: usize,
    has_merged_causes: bool,
    depth: u32,
    /// The taints for the next depth, and for the one after.
    waves: [Wave; 2],
    tainted: FxHashSet<(FileId, Access, bool, Option<u32>)>,
    visits: FxHashMap<FileId, Visit<'g>>,
    steps: Vec<(FileId, Option<Trail>)>,
    impacts: Vec<Impact>,
    users: FxHashSet<(u32, FileId)>,
    barrels: FxHashSet<FileId>,
    /// Every file that names a changed export, even without using it.
    naming: FxHashSet<FileId>,
    tests_found: usize,
    /// The types whose methods are affected, by wave and each with its file, until they are tainted in turn.
    extended: [Vec<(FileId, Option<u32>, Mark)>; 2],
    extended_before: FxHashSet<(FileId, Option<u32>, bool, Option<u32>)>,
    members: Members<'g>,
    /// By wave, the members whose uses have yet to be looked up.
    pending_members: [VecDeque<members::Pending>; 2],
    stepped: FxHashSet<Member>,
    member_steps: usize,
    possible: Vec<Possible>,
}

impl<'g> Spread<'g> {
    pub fn new(graph: &'g Graph, seeds: &[Seed], by_file: bool) -> Self {
        let mut spread = Self {
            graph,
            symbols: Symbols::new(graph),
            by_file,
            budget: BASE_BUDGET + BUDGET_PER_SEED * seeds.len(),
            has_merged_causes: false,
            depth: 0,
            waves: Default::default(),
            tainted: FxHashSet::default(),
            visits: FxHashMap::default(),
            steps: Vec::new(),
            impacts: Vec::new(),
            users: FxHashSet::default(),
            barrels: FxHashSet::default(),
            naming: FxHashSet::default(),
            tests_found: 0,
            extended: Default::default(),
            extended_before: FxHashSet::default(),
            members: Members::new(graph),
            pending_members: Default::default(),
            stepped: FxHashSet::default(),
            member_steps: 0,
            possible: Vec::new(),
        };
        seeds.iter().for_each(|seed| spread.sow(seed));
        spread
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn is_spent(&self) -> bool {
        self.waves.iter().all(Wave::is_empty)
            && self.extended.iter().all(Vec::is_empty)
            && self.pending_members.iter().all(VecDeque::is_empty)
    }

    pub fn tests_found(&self) -> usize {
        self.tests_found
    }

    /// It does not look further than it has gone, since each depth can cost more than all before it.
    fn may_go_beyond(&self, depth: u32) -> bool {
        let has_importers = |file: &FileId| self.graph.importers(*file).len() > 0;
        self.impacts.last().is_some_and(|impact| impact.depth > depth)
            || self.waves.iter().flat_map(Wave::keys).any(has_importers)
            || self.pending_members.iter().any(|pending| !pending.is_empty())
            || self.extended.iter().any(|pending| !pending.is_empty())
    }

    pub fn impact_on(&self, file: FileId) -> Option<&Impact> {
        Some(&self.impacts[self.visits.get(&file)?.impact?])
    }

    pub fn naming_files(&self) -> impl Iterator<Item = FileId> {
        self.naming.iter().copied()
    }

    pub fn into_reach(mut self, depth: u32) -> Reach {
        let graph = self.graph;
        let is_cut_off = self.may_go_beyond(depth);
        let barrels = self.barrels.iter().copied().filter(|&id| self.impact_on(id).is_none_or(|it| it.depth > depth));
        let barrels = graph.in_order(barrels).into_iter().map(|id| graph[id].path.clone()).collect();
        self.impacts.retain(|impact| impact.depth <= depth);
        self.impacts.sort_by(|a, b| (a.depth, &a.file).cmp(&(b.depth, &b.file)));
        for Impact { uses, .. } in &mut self.impacts {
            uses.sort_unstable();
            uses.dedup_by_key(|site| (site.line, site.column));
        }
        self.possible.sort_unstable();
        self.possible.dedup();
        let mut users: Vec<_> =
            self.users.iter().map(|&(cause, id)| (cause, graph[id].path.clone(), graph[id].role)).collect();
        users.sort_unstable();
        let mut steps = Vec::<Step>::with_capacity(self.steps.len());
        for (&(id, previous), at) in self.steps.iter().zip(0..) {
            let (first, length) = previous.map_or((at, 0), |previous| steps[previous as usize].origin);
            steps.push(Step { file: graph[id].path.clone(), previous, origin: (first, length + 1) });
        }
        let Self { impacts, possible, has_merged_causes, .. } = self;
        Reach { impacts, possible, barrels, users, is_cut_off, has_merged_causes, steps }
    }

    fn sow(&mut self, seed: &Seed) {
        let file = seed.file;
        let mark = Mark { trail: self.step(file, None), cause: seed.cause, type_only: false };
        match &seed.part {
            Part::Governs(files) => files.iter().for_each(|&governed| self.affect_all_of(governed, None, mark)),
            Part::ImportedAt(user, line) => self.affect_all_of(*user, Some(*line), mark),
            Part::Insides => {}
            Part::Export(name) if !self.by_file => {
                self.taint_export(0, file, name, &[], mark);
                if let Some(export) = self.graph[file].facts().export(name) {
                    self.extend(0, file, Some(export.target), mark);
                }
            }
            Part::Declaration(index) if !self.by_file => self.sow_declaration(file, Item::Declaration(*index), mark),
            Part::Member(symbol) if !self.by_file => self.sow_member(file, *symbol, false, mark),
            Part::Behaviour(symbol) if !self.by_file => self.sow_member(file, *symbol, true, mark),
            Part::Implementers(symbol) => self.sow_implementers(Member { file, symbol: *symbol }, mark),
            _ => self.taint(0, file, Access::WHOLE, mark),
        }
    }

    fn affect_all_of(&mut self, file: FileId, line: Option<u32>, mark: Mark) {
        let mark = Mark { trail: self.step(file, Some(mark.trail)), ..mark };
        self.affect(file, 1, line, None, mark);
        self.taint(1, file, Access::WHOLE, mark);
    }

    /// A private declaration is known to other files by the nearest exports that use it. Exports
    /// that use those in turn are one depth further, as if they were in another file.
    fn sow_declaration(&mut self, file: FileId, changed: Item, mark: Mark) {
        let facts = self.graph[file].facts();
        let (mut pending, mut seen) = (vec![(changed, mark)], FxHashSet::from_iter([changed]));
        while let Some((item, mark)) = pending.pop() {
            if self.taint_exports_of(0, file, item, &[], mark) {
                self.follow(1, file, item, mark);
                continue;
            }
            for used in facts.uses_of(item) {
                let mark = Mark { type_only: mark.type_only || used.type_only, ..mark };
                match used.owner.map(Item::Declaration) {
                    Some(owner) => pending.extend(seen.insert(owner).then_some((owner, mark))),
                    None if mark.type_only => {}
                    None => self.taint(0, file, Access::WHOLE, mark),
                }
            }
        }
    }

    /// Finds the impacts of the next depth.
    pub fn advance(&mut self) {
        self.follow_members();
        self.taint_extended();
        while !self.waves[0].is_empty() {
            let mut round = std::mem::take(&mut self.waves[0]);
            round
                .values_mut()
                .for_each(|taints| taints.sort_by(|a, b| (&a.0, a.1.type_only).cmp(&(&b.0, b.1.type_only))));
            let names = |taints: &[Taint]| taints.iter().fold(0, |names, (access, _)| names | name_bit(access));
            let takers = round.iter().flat_map(|(&id, taints)| self.graph.takers(id, names(taints)));
            let names_itself = |id: &FileId| self.graph[*id].imports().any(|(_, link)| leads_back(link, *id));
            let reflexive = round.keys().copied().filter(|&id| self.graph[id].language.is_some()).filter(names_itself);
            for importer in self.graph.in_order(takers.chain(reflexive)) {
                self.visit_importer(importer, &round);
                self.taint_extended();
            }
        }
        self.waves.swap(0, 1);
        self.extended.swap(0, 1);
        self.pending_members.swap(0, 1);
        self.depth += 1;
    }

    fn affect(&mut self, file: FileId, depth: u32, line: Option<u32>, symbol: Option<Name>, mark: Mark) {
        // If the trail was cut back to where it began, the file is only reached from itself.
        if self.steps[mark.trail as usize].1.is_some() {
            self.note_impact(file, depth, line, symbol, mark);
        }
    }

    fn note_impact(&mut self, file: FileId, depth: u32, line: Option<u32>, symbol: Option<Name>, mark: Mark) {
        if depth == 1 {
            self.users.insert((mark.cause, file));
        }
        let (node, count) = (&self.graph[file], self.impacts.len());
        match *self.visit(file).impact.get_or_insert(count) {
            known if known < count => self.impacts[known].type_only &= mark.type_only,
            _ => {
                let Mark { trail, cause, type_only } = mark;
                self.tests_found += usize::from(node.role == Role::Test && !type_only);
                self.impacts.push(Impact {
                    file: node.path.clone(),
                    role: node.role,
                    depth,
                    line,
                    symbol,
                    uses: Vec::new(),
                    type_only,
                    cause,
                    trail,
                });
            }
        }
    }

    /// Extends a trail, or cuts it back if `file` is on it already: a chain never repeats a file.
    fn step(&mut self, file: FileId, previous: Option<Trail>) -> Trail {
        if self.steps.last() == Some(&(file, previous)) {
            return self.steps.len() as Trail - 1;
        }
        if std::mem::replace(&mut self.visit(file).is_on_a_trail, true) {
            let mut trail = std::iter::successors(previous, |&at| self.steps[at as usize].1);
            if let Some(earlier) = trail.find(|&at| self.steps[at as usize].0 == file) {
                return earlier;
            }
        }
        self.steps.push((file, previous));
        self.steps.len() as Trail - 1
    }

    fn visit(&mut self, file: FileId) -> &mut Visit<'g> {
        self.visits.entry(file).or_insert_with(|| {
            let mut exports: Vec<_> =
                self.graph[file].facts().exports.iter().map(|it| (it.target, it.name.as_str(), it.private)).collect();
            exports.sort_unstable();
            Visit { exports, ..Visit::default() }
        })
    }
}
