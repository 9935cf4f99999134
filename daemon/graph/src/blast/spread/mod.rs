//! Follows a change to its users, and then to their users, one depth at a time.
//!
//! The search tracks *affected exports*: the parts of a module that the change reaches. A re-export passes one on at
//! the same depth. A use makes its file an impact, and affects the exports that depend on that use, one depth further.
//! Names are matched and not resolved, so a removed export is followed like any other.
//!
//! Members are not imported, so their uses are looked up directly, and each affects the code around it.
//!
//! A `wave` argument is 0 for work at the current depth, and 1 for work at the next.

mod exports;
mod importer;
mod members;

use std::collections::VecDeque;

use nexus_syntax::model::SymbolId;
use nexus_syntax::{Access, Item, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use self::importer::leads_back;
use super::reach::{Impact, Possible, Reach, Step, StepId};
use crate::edges::name_bit;
use crate::members::{Member, Members};
use crate::symbols::Symbols;
use crate::testing::Role;
use crate::{FileId, Graph};

/// Limits the number of affected exports for which causes are kept apart. Thousands of changes behind thousands of
/// re-exports would otherwise cost their product.
const BASE_BUDGET: usize = 100_000;
const BUDGET_PER_SEED: usize = 30;

/// A starting point of the search. `cause` is a number that the caller chooses, to recognise it in the results.
#[derive(Clone)]
pub struct Seed {
    pub file: FileId,
    pub part: Part,
    pub cause: u32,
}

/// The part of a file that changed.
#[derive(Clone)]
pub enum Part {
    Everything,
    Declaration(u32),
    /// A method, field, constructor or variant. Only the code that names it is affected.
    Member(SymbolId),
    /// The behaviour of a method. If no code names the method, all users of its type are affected.
    Behaviour(SymbolId),
    /// The types that implement this interface member are affected, whether or not they name the interface.
    Implementers(SymbolId),
    Export(Name),
    /// The file is a config or manifest, and it applies to these files.
    Governs(Vec<FileId>),
    /// Code that no other file can name. Only the tests that load the file are affected.
    Insides,
    /// The given file is affected through its import on the given line.
    ImportedAt(FileId, u32),
}

impl Part {
    /// Returns the affected files if the seed lists them itself, so that they need not be searched for.
    pub(crate) fn listed_users(&self) -> Option<&[FileId]> {
        match self {
            Self::Governs(files) => Some(files),
            Self::ImportedAt(file, _) => Some(std::slice::from_ref(file)),
            _ => None,
        }
    }
}

/// How a change arrived at some place: by which chain of files, and from which seed.
#[derive(Clone, Copy)]
struct Provenance {
    step_id: StepId,
    cause: u32,
    /// Whether the chain passes through a use as a type, so that only the compiler can notice the change.
    type_only: bool,
}

type AffectedExport = (Access, Provenance);
type Wave = FxHashMap<FileId, Vec<AffectedExport>>;

/// What the search has recorded about one file.
#[derive(Default)]
struct Visit<'g> {
    /// The file's exports as target, name and whether it is private, sorted by target.
    exports: Vec<(Item, &'g str, bool)>,
    /// The items whose uses have been followed, each with whether that was for a type-only change.
    followed: FxHashMap<Item, bool>,
    impact: Option<usize>,
    is_on_a_chain: bool,
    has_affected_tests: bool,
}

/// The state of one search for the files that some changes affect.
pub struct Spread<'g> {
    graph: &'g Graph,
    symbols: Symbols<'g>,
    by_file: bool,
    /// The number of affected exports beyond which causes are no longer kept apart.
    budget: usize,
    has_merged_causes: bool,
    depth: u32,
    /// The affected exports to process at the current depth, and at the next.
    waves: [Wave; 2],
    marked: FxHashSet<(FileId, Access, bool, Option<u32>)>,
    visits: FxHashMap<FileId, Visit<'g>>,
    steps: Vec<(FileId, Option<StepId>)>,
    impacts: Vec<Impact>,
    users: FxHashSet<(u32, FileId)>,
    barrels: FxHashSet<FileId>,
    /// Every file that imports a changed export, even without using it.
    naming: FxHashSet<FileId>,
    tests_found: usize,
    /// For each wave, the types that have an affected method in an extension, and are yet to be marked as affected.
    extended: [Vec<(FileId, Option<u32>, Provenance)>; 2],
    extended_before: FxHashSet<(FileId, Option<u32>, bool, Option<u32>)>,
    members: Members<'g>,
    /// For each wave, the members whose uses are yet to be looked up.
    pending_members: [VecDeque<members::PendingMember>; 2],
    seen_members: FxHashSet<Member>,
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
            marked: FxHashSet::default(),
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
            seen_members: FxHashSet::default(),
            member_steps: 0,
            possible: Vec::new(),
        };
        seeds.iter().for_each(|seed| spread.start_from(seed));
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

    /// Whether there may be users beyond `depth`. This is an estimate, since one more depth can cost more than all
    /// before it.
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

    pub fn files_importing_changed_names(&self) -> impl Iterator<Item = FileId> {
        self.naming.iter().copied()
    }

    pub fn into_reach(mut self, depth: u32) -> Reach {
        let graph = self.graph;
        let is_cut_off = self.may_go_beyond(depth);
        let barrels =
            self.barrels.iter().copied().filter(|&id| self.impact_on(id).is_none_or(|impact| impact.depth > depth));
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

    fn start_from(&mut self, seed: &Seed) {
        let file = seed.file;
        let provenance = Provenance { step_id: self.step(file, None), cause: seed.cause, type_only: false };
        match &seed.part {
            Part::Governs(files) => {
                files.iter().for_each(|&configured| self.affect_all_of(configured, None, provenance))
            }
            Part::ImportedAt(user, line) => self.affect_all_of(*user, Some(*line), provenance),
            Part::Insides => {}
            Part::Export(name) if !self.by_file => {
                self.mark_export(0, file, name, &[], provenance);
                if let Some(export) = self.graph[file].facts().export(name) {
                    self.queue_extended_types(0, file, Some(export.target), provenance);
                }
            }
            Part::Declaration(index) if !self.by_file => {
                self.start_from_declaration(file, Item::Declaration(*index), provenance)
            }
            Part::Member(symbol) if !self.by_file => self.start_from_member(file, *symbol, false, provenance),
            Part::Behaviour(symbol) if !self.by_file => self.start_from_member(file, *symbol, true, provenance),
            Part::Implementers(symbol) => self.start_from_implementers(Member { file, symbol: *symbol }, provenance),
            _ => self.mark(0, file, Access::WHOLE, provenance),
        }
    }

    fn affect_all_of(&mut self, file: FileId, line: Option<u32>, provenance: Provenance) {
        let provenance = Provenance { step_id: self.step(file, Some(provenance.step_id)), ..provenance };
        self.affect(file, 1, line, None, provenance);
        self.mark(1, file, Access::WHOLE, provenance);
    }

    /// Starts from a changed declaration. Other files see a private one through the nearest exports that use it.
    /// Exports that use those in turn are one depth further, as if they were in another file.
    fn start_from_declaration(&mut self, file: FileId, changed: Item, provenance: Provenance) {
        let facts = self.graph[file].facts();
        let (mut pending, mut seen) = (vec![(changed, provenance)], FxHashSet::from_iter([changed]));
        while let Some((item, provenance)) = pending.pop() {
            if self.mark_exports_of(0, file, item, &[], provenance) {
                self.follow(1, file, item, provenance);
                continue;
            }
            for used in facts.uses_of(item) {
                let provenance = Provenance { type_only: provenance.type_only || used.type_only, ..provenance };
                match used.owner.map(Item::Declaration) {
                    Some(owner) => {
                        if seen.insert(owner) {
                            pending.push((owner, provenance));
                        }
                    }
                    None if provenance.type_only => {}
                    None => self.mark(0, file, Access::WHOLE, provenance),
                }
            }
        }
    }

    /// Advances the search by one depth, and records the files that are affected there.
    pub fn advance(&mut self) {
        self.follow_members();
        self.mark_extended_types();
        while !self.waves[0].is_empty() {
            let mut round = std::mem::take(&mut self.waves[0]);
            round
                .values_mut()
                .for_each(|affected| affected.sort_by(|a, b| (&a.0, a.1.type_only).cmp(&(&b.0, b.1.type_only))));
            let names =
                |affected: &[AffectedExport]| affected.iter().fold(0, |names, (access, _)| names | name_bit(access));
            let importers_of_names =
                round.iter().flat_map(|(&id, affected)| self.graph.importers_of_names(id, names(affected)));
            let names_itself = |id: &FileId| self.graph[*id].imports().any(|(_, link)| leads_back(link, *id));
            let reflexive = round.keys().copied().filter(|&id| self.graph[id].language.is_some()).filter(names_itself);
            for importer in self.graph.in_order(importers_of_names.chain(reflexive)) {
                self.visit_importer(importer, &round);
                self.mark_extended_types();
            }
        }
        self.waves.swap(0, 1);
        self.extended.swap(0, 1);
        self.pending_members.swap(0, 1);
        self.depth += 1;
    }

    fn affect(&mut self, file: FileId, depth: u32, line: Option<u32>, symbol: Option<Name>, provenance: Provenance) {
        // A chain that was cut back to its start means that the change only came round to its own file.
        if self.steps[provenance.step_id as usize].1.is_some() {
            self.note_impact(file, depth, line, symbol, provenance);
        }
    }

    fn note_impact(
        &mut self,
        file: FileId,
        depth: u32,
        line: Option<u32>,
        symbol: Option<Name>,
        provenance: Provenance,
    ) {
        if depth == 1 {
            self.users.insert((provenance.cause, file));
        }
        let (node, count) = (&self.graph[file], self.impacts.len());
        match *self.visit(file).impact.get_or_insert(count) {
            known if known < count => self.impacts[known].type_only &= provenance.type_only,
            _ => {
                let Provenance { step_id, cause, type_only } = provenance;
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
                    step_id,
                });
            }
        }
    }

    /// Adds `file` to a chain. If the chain already has the file, it is cut back to that point, so that no file
    /// repeats.
    fn step(&mut self, file: FileId, previous: Option<StepId>) -> StepId {
        if self.steps.last() == Some(&(file, previous)) {
            return self.steps.len() as StepId - 1;
        }
        if std::mem::replace(&mut self.visit(file).is_on_a_chain, true) {
            let mut step_id = std::iter::successors(previous, |&at| self.steps[at as usize].1);
            if let Some(earlier) = step_id.find(|&at| self.steps[at as usize].0 == file) {
                return earlier;
            }
        }
        self.steps.push((file, previous));
        self.steps.len() as StepId - 1
    }

    fn visit(&mut self, file: FileId) -> &mut Visit<'g> {
        self.visits.entry(file).or_insert_with(|| {
            let mut exports: Vec<_> = self.graph[file]
                .facts()
                .exports
                .iter()
                .map(|export| (export.target, export.name.as_str(), export.private))
                .collect();
            exports.sort_unstable();
            Visit { exports, ..Visit::default() }
        })
    }
}
