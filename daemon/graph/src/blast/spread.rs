//! Follows a change backwards through the declarations that use it, one depth at a time.
//!
//! What travels is a taint: a part of a module that is affected. A re-export passes a taint on at
//! the same depth. A use makes its file an impact, and taints the exports that the use feeds, one
//! depth further. Names are matched, not resolved, so a removed export spreads like any other.

use nexus_syntax::{Access, ImportKind, Item, Name, Surface, WHOLE_EXPORT};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::{Impact, Reach, Trail};
use crate::graph::name_bit;
use crate::symbols::Symbols;
use crate::testing::Role;
use crate::{FileId, Graph, Link};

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
    Export(Name),
    /// The file is a config or manifest, and these files work by it.
    Governs(Vec<FileId>),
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
}

impl<'g> Spread<'g> {
    pub fn new(graph: &'g Graph, seeds: &[Seed], by_file: bool) -> Self {
        let mut spread = Self {
            graph,
            symbols: Symbols::new(graph),
            by_file,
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
        };
        seeds.iter().for_each(|seed| spread.sow(seed));
        spread
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn is_spent(&self) -> bool {
        self.waves.iter().all(Wave::is_empty) && self.extended.iter().all(Vec::is_empty)
    }

    pub fn tests_found(&self) -> usize {
        self.tests_found
    }

    pub fn has_found_beyond(&self, depth: u32) -> bool {
        self.impacts.last().is_some_and(|impact| impact.depth > depth)
    }

    pub fn impact_on(&self, file: FileId) -> Option<&Impact> {
        Some(&self.impacts[self.visits.get(&file)?.impact?])
    }

    pub fn naming_files(&self) -> impl Iterator<Item = FileId> {
        self.naming.iter().copied()
    }

    pub fn into_reach(mut self, depth: u32) -> Reach {
        let graph = self.graph;
        let is_cut_off = self.has_found_beyond(depth);
        let barrels = self.barrels.iter().copied().filter(|&id| self.impact_on(id).is_none_or(|it| it.depth > depth));
        let barrels = graph.in_order(barrels).into_iter().map(|id| graph[id].path.clone()).collect();
        self.impacts.retain(|impact| impact.depth <= depth);
        self.impacts.sort_by(|a, b| (a.depth, &a.file).cmp(&(b.depth, &b.file)));
        let mut users: Vec<_> =
            self.users.iter().map(|&(cause, id)| (cause, graph[id].path.clone(), graph[id].role)).collect();
        users.sort_unstable();
        let steps = self.steps.iter().map(|&(id, previous)| (graph[id].path.clone(), previous)).collect();
        Reach { impacts: self.impacts, barrels, users, is_cut_off, steps }
    }

    fn sow(&mut self, seed: &Seed) {
        let file = seed.file;
        let mark = Mark { trail: self.step(file, None), cause: seed.cause, type_only: false };
        match &seed.part {
            Part::Governs(files) => {
                for &governed in files {
                    let mark = Mark { trail: self.step(governed, Some(mark.trail)), ..mark };
                    self.affect(governed, 1, None, None, mark);
                    self.taint(1, governed, Access::WHOLE, mark);
                }
            }
            Part::Export(name) if !self.by_file => {
                self.taint_export(0, file, name, &[], mark);
                if let Some(export) = self.graph[file].facts().export(name) {
                    self.extend(0, file, Some(export.target), mark);
                }
            }
            Part::Declaration(index) if !self.by_file => self.sow_declaration(file, Item::Declaration(*index), mark),
            _ => self.taint(0, file, Access::WHOLE, mark),
        }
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
        self.depth += 1;
    }

    fn visit_importer(&mut self, importer: FileId, round: &Wave) {
        let (file, depth) = (&self.graph[importer], self.depth + 1);
        let facts = file.facts();
        let taints_at =
            |link: &Link, source| round.get(&source).filter(|_| source != importer || leads_back(link, importer));
        let taints_of = |import: u32| {
            let link = file.link(import);
            link.files().iter().filter_map(move |&source| Some((source, taints_at(link, source)?.as_slice())))
        };
        let is_tainted: Vec<bool> = (0..facts.imports.len() as u32).map(|it| taints_of(it).next().is_some()).collect();
        let mut passes_on = FxHashSet::default();
        let mut uses = Vec::new();
        if !self.by_file {
            for (binding, index) in facts.bindings.iter().zip(0..).filter(|(it, _)| is_tainted[it.import as usize]) {
                let item = Item::Binding(index);
                let link = file.link(binding.import);
                let sources =
                    link.sources(&binding.access).filter_map(|(source, taken)| Some((taints_at(link, source)?, taken)));
                let touched =
                    sources.flat_map(|(taints, taken)| touching(taints, taken).map(move |taint| (taint, taken)));
                for ((access, mark), taken) in touched {
                    if self.depth == 0 {
                        self.naming.insert(importer);
                    }
                    if facts.imports[binding.import as usize].kind == ImportKind::Submodule {
                        passes_on.insert(binding.import);
                    } else if self
                        .exported_as(importer, item)
                        .is_some_and(|name| self.graph.passes_on(importer, binding, name))
                    {
                        let passed = self.passed_on(importer, *mark);
                        let members: Vec<_> = access.beyond(taken).collect();
                        self.taint_exports_of(0, importer, item, &members, passed);
                        passes_on.insert(binding.import);
                    }
                    let first_use = facts.uses_of(item).iter().min_by_key(|used| (used.type_only, used.line));
                    uses.extend(
                        first_use
                            .map(|used| (mark.type_only || used.type_only, used.line, index, (taken, access), *mark)),
                    );
                }
            }
            for &import in facts.star_exports.iter().filter(|&&import| file.passes_all_of(import)) {
                for (source, taints) in taints_of(import) {
                    taints.iter().for_each(|taint| self.pass_star(importer, source, taint));
                    passes_on.insert(import);
                }
            }
        }

        uses.sort_by_key(|&(type_only, line, ..)| (type_only, line));
        let mut trails = FxHashMap::default();
        for &(type_only, line, index, (taken, access), mark) in &uses {
            let trail = *trails.entry(mark.trail).or_insert_with(|| self.step(importer, Some(mark.trail)));
            let symbol = symbol_taken(taken, access);
            self.affect(importer, depth, Some(line), symbol, Mark { trail, type_only, ..mark });
            self.follow(1, importer, Item::Binding(index), Mark { trail, ..mark });
        }
        if uses.is_empty() {
            // It loads a module that changed as a whole, though it uses nothing of it.
            let mut loads = (0..)
                .zip(&facts.imports)
                .filter(|(index, _)| is_tainted[*index as usize] && !passes_on.contains(index));
            let whole = |index| taints_of(index).find_map(|(_, taints)| taints.first().filter(|it| it.0.is_whole()));
            if let Some((import, (_, mark))) = loads.find_map(|(index, import)| Some((import, whole(index)?))) {
                let mark = Mark { trail: self.step(importer, Some(mark.trail)), ..*mark };
                let type_only = mark.type_only || import.type_only;
                self.affect(importer, depth, Some(import.line), None, Mark { type_only, ..mark });
                if self.by_file {
                    self.taint(1, importer, Access::WHOLE, Mark { type_only, ..mark });
                }
            }
        }
    }

    fn pass_star(&mut self, barrel: FileId, source: FileId, (access, mark): &Taint) {
        let (facts, is_js) = (self.graph[barrel].facts(), self.graph[barrel].language.is_none());
        let mark = self.passed_on(barrel, *mark);
        let is_passed = |name: &str| {
            facts.export(name).is_none() && (name != "default" || facts.surface != Surface::Declared || !is_js)
        };
        match access.first() {
            Some(name) if is_passed(name) => self.taint(0, barrel, access.clone(), mark),
            Some(_) => {}
            None => match self.symbols.star_names(source) {
                Some(names) => {
                    names
                        .into_iter()
                        .filter(|name| is_passed(name))
                        .for_each(|name| self.taint_export(0, barrel, name, &[], mark));
                }
                None => self.taint(0, barrel, Access::WHOLE, mark),
            },
        }
    }

    fn passed_on(&mut self, barrel: FileId, mark: Mark) -> Mark {
        let trail = self.step(barrel, Some(mark.trail));
        if self.depth == 0 && self.steps[trail as usize].1.is_some() {
            self.barrels.insert(barrel);
        }
        Mark { trail, ..mark }
    }

    /// Taints whatever `start` feeds inside its own file.
    fn follow(&mut self, wave: usize, file: FileId, start: Item, mark: Mark) {
        let facts = self.graph[file].facts();
        let mut pending = vec![(start, mark)];
        while let Some((item, mark)) = pending.pop() {
            let followed = &mut self.visit(file).followed;
            if followed.get(&item).is_some_and(|&type_only| !type_only || mark.type_only) {
                continue;
            }
            followed.insert(item, mark.type_only);
            if item != start {
                self.taint_exports_of(wave, file, item, &[], mark);
            }
            for used in facts.uses_of(item) {
                let mark = Mark { type_only: mark.type_only || used.type_only, ..mark };
                match used.owner {
                    Some(owner) => pending.push((Item::Declaration(owner), mark)),
                    None if mark.type_only => {}
                    // Top-level code can change anything that the file gives out.
                    None => self.taint(wave, file, Access::WHOLE, mark),
                }
            }
        }
    }

    fn affect(&mut self, file: FileId, depth: u32, line: Option<u32>, symbol: Option<Name>, mark: Mark) {
        // The trail was cut back to where it began: the file is only reached from itself.
        if self.steps[mark.trail as usize].1.is_none() {
            return;
        }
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
                    type_only,
                    cause,
                    trail,
                });
            }
        }
    }

    /// Extends a trail, or cuts it back if `file` is on it already: a chain never repeats a file.
    fn step(&mut self, file: FileId, previous: Option<Trail>) -> Trail {
        if std::mem::replace(&mut self.visit(file).is_on_a_trail, true) {
            let mut trail = std::iter::successors(previous, |&at| self.steps[at as usize].1);
            if let Some(earlier) = trail.find(|&at| self.steps[at as usize].0 == file) {
                return earlier;
            }
        }
        if self.steps.last() != Some(&(file, previous)) {
            self.steps.push((file, previous));
        }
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

    fn exported_as(&mut self, file: FileId, item: Item) -> Option<&'g str> {
        let exports = &self.visit(file).exports;
        Some(exports[exports.binary_search_by_key(&item, |(target, ..)| *target).ok()?].1)
    }

    /// Returns whether `item` is exported for every file to use.
    fn taint_exports_of(&mut self, wave: usize, file: FileId, item: Item, members: &[&str], mark: Mark) -> bool {
        self.extend(wave, file, Some(item), mark);
        let (mut at, mut is_public) = (self.visit(file).exports.partition_point(|(target, ..)| *target < item), false);
        while let Some(&(_, name, private)) = self.visit(file).exports.get(at).filter(|(target, ..)| *target == item) {
            self.taint_export(wave, file, name, members, mark);
            (at, is_public) = (at + 1, is_public || !private);
        }
        is_public
    }

    /// A method is called without being named, so whatever affects it affects its type. `None` is all of the file.
    fn extend(&mut self, wave: usize, file: FileId, item: Option<Item>, mark: Mark) {
        let declaration = match item {
            Some(Item::Binding(_)) => return,
            Some(Item::Declaration(index)) => Some(index),
            None => None,
        };
        for (home, target) in self.graph.extended_by(file, declaration) {
            if self.extended_before.insert((home, target, mark.type_only, self.cause_apart(wave, mark))) {
                self.extended[wave].push((home, target, mark));
            }
        }
    }

    fn taint_extended(&mut self) {
        while let Some((home, target, mark)) = self.extended[0].pop() {
            let mark = Mark { trail: self.step(home, Some(mark.trail)), ..mark };
            let declaration = target.map(|index| &self.graph[home].facts().declarations[index as usize]);
            self.affect(
                home,
                self.depth + 1,
                declaration.map(|it| it.line),
                declaration.map(|it| it.name.clone()),
                mark,
            );
            match target.map(Item::Declaration) {
                Some(item) => {
                    self.taint_exports_of(0, home, item, &[], mark);
                    self.follow(1, home, item, mark);
                }
                None => self.taint(0, home, Access::WHOLE, mark),
            }
        }
    }

    /// At depth 1 each cause travels apart, so that each has its own list of users.
    fn cause_apart(&self, wave: usize, mark: Mark) -> Option<u32> {
        (self.depth == 0 && wave == 0).then_some(mark.cause)
    }

    fn taint_export(&mut self, wave: usize, file: FileId, name: &str, members: &[&str], mark: Mark) {
        let name = (name != WHOLE_EXPORT).then_some(name);
        let access = Access::WHOLE.then(name.into_iter().chain(members.iter().copied()));
        let (node, facts) = (&self.graph[file], self.graph[file].facts());
        if node.language.is_some() {
            let is_inline_test = name.is_some_and(|name| name.starts_with("tests::") || name.starts_with("test::"));
            let is_first = is_inline_test
                && node.holds_tests()
                && !std::mem::replace(&mut self.visit(file).has_tainted_tests, true);
            self.tests_found += usize::from(is_first);
        } else if facts.surface != Surface::Declared && !access.is_whole() && facts.export("default").is_none() {
            // To an ES module, all of `module.exports` is also the default export.
            self.taint(wave, file, Access::named("default").then(access.names()), mark);
        }
        self.taint(wave, file, access, mark);
    }

    fn taint(&mut self, wave: usize, file: FileId, access: Access, mark: Mark) {
        if self.tainted.insert((file, access.clone(), mark.type_only, self.cause_apart(wave, mark))) {
            if access.is_whole() {
                self.extend(wave, file, None, mark);
            }
            self.waves[wave].entry(file).or_default().push((access, mark));
        }
    }
}

/// The taints, out of a sorted list, that overlap what a binding takes.
fn touching<'t>(taints: &'t [Taint], taken: &'t Access) -> impl Iterator<Item = &'t Taint> {
    let (whole, parts) = taints.split_at(taints.partition_point(|(access, _)| access.is_whole()));
    let name = taken.first();
    let parts = &parts[parts.partition_point(|(access, _)| access.first() < name)..];
    let same_name = parts.iter().take_while(move |(access, _)| name.is_none() || access.first() == name);
    whole.iter().chain(same_name.filter(|(access, _)| access.contains(taken) || taken.contains(access)))
}

/// Whether a path comes back to its own file, as `super::a` does in an inline module.
fn leads_back(link: &Link, file: FileId) -> bool {
    matches!(link, Link::Parts(_)) && link.files().contains(&file)
}

fn symbol_taken(taken: &Access, tainted: &Access) -> Option<Name> {
    let name = if tainted.is_whole() { taken.first() } else { taken.names().take(tainted.names().count()).last() };
    name.filter(|_| *taken != Access::LOAD).map(Name::from)
}
