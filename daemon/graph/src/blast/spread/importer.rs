//! Decides how one importer is affected by the affected exports that it imports: it re-exports, uses or only loads
//! them.

use nexus_syntax::{Access, ImportKind, Item, Name, Surface};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{AffectedExport, Provenance, Spread, Wave};
use crate::{File, FileId, Link};

/// One importer, together with the affected exports of the current round.
struct ImporterVisit<'e> {
    id: FileId,
    file: &'e File,
    round: &'e Wave,
    /// For each import, whether it leads to a file with affected exports.
    is_affected: Vec<bool>,
    /// The imports whose affected names the file re-exports.
    passed_on: FxHashSet<u32>,
}

/// The first use of an imported name that is affected.
struct Usage {
    binding: u32,
    line: u32,
    type_only: bool,
    symbol: Option<Name>,
    provenance: Provenance,
}

impl<'e> ImporterVisit<'e> {
    fn new(id: FileId, file: &'e File, round: &'e Wave) -> Self {
        let mut this = Self { id, file, round, is_affected: Vec::new(), passed_on: FxHashSet::default() };
        this.is_affected = (0..file.facts().imports.len() as u32)
            .map(|import| this.affected_behind(import).next().is_some())
            .collect();
        this
    }

    fn affected_in(&self) -> impl Fn(&Link, FileId) -> Option<&'e [AffectedExport]> + use<'e> {
        let Self { id, round, .. } = *self;
        move |link, source| round.get(&source).filter(|_| source != id || leads_back(link, id)).map(Vec::as_slice)
    }

    fn affected_behind(&self, import: u32) -> impl Iterator<Item = (FileId, &'e [AffectedExport])> + use<'e> {
        let (link, affected_in) = (self.file.link(import), self.affected_in());
        link.files().iter().filter_map(move |&source| Some((source, affected_in(link, source)?)))
    }
}

impl Spread<'_> {
    pub(super) fn visit_importer(&mut self, importer: FileId, round: &Wave) {
        let mut visit = ImporterVisit::new(importer, &self.graph[importer], round);
        let mut usages = Vec::new();
        if !self.by_file {
            usages = self.visit_bindings(&mut visit);
            self.visit_stars(&mut visit);
        }
        if usages.is_empty() { self.affect_loader(&visit) } else { self.affect_user(importer, usages) }
    }

    fn visit_bindings(&mut self, visit: &mut ImporterVisit) -> Vec<Usage> {
        let (importer, file, affected_in) = (visit.id, visit.file, visit.affected_in());
        let (facts, mut usages) = (file.facts(), Vec::new());
        let bindings = facts.bindings.iter().zip(0..);
        for (binding, index) in bindings.filter(|(binding, _)| visit.is_affected[binding.import as usize]) {
            let (item, link) = (Item::Binding(index), file.link(binding.import));
            let sources =
                link.sources(&binding.access).filter_map(|source| Some((affected_in(link, source.0)?, source)));
            let overlaps = sources
                .flat_map(|(affected, source)| overlapping(affected, source.1).map(move |export| (export, source)));
            for ((access, provenance), (source, taken)) in overlaps {
                if self.depth == 0 {
                    self.naming.insert(importer);
                }
                if facts.imports[binding.import as usize].kind == ImportKind::Submodule {
                    visit.passed_on.insert(binding.import);
                } else if self
                    .exported_as(importer, item)
                    .is_some_and(|name| self.graph.reexports(importer, binding, name))
                {
                    let passed = self.passed_on(importer, *provenance);
                    let members: Vec<_> = access.beyond(taken).collect();
                    self.mark_exports_of(0, importer, item, &members, passed);
                    visit.passed_on.insert(binding.import);
                }
                let first_use = facts.uses_of(item).iter().min_by_key(|used| (used.type_only, used.line));
                let is_beside = || !access.contains(taken) && self.graph[source].is_namespace();
                usages.extend(first_use.filter(|_| !is_beside()).map(|used| Usage {
                    binding: index,
                    line: used.line,
                    type_only: provenance.type_only || used.type_only,
                    symbol: symbol_taken(taken, access),
                    provenance: *provenance,
                }));
            }
        }
        usages
    }

    fn visit_stars(&mut self, visit: &mut ImporterVisit) {
        let file = visit.file;
        for &import in file.facts().star_exports.iter().filter(|&&import| file.reexports_all_of(import)) {
            for (source, affected) in visit.affected_behind(import) {
                affected.iter().for_each(|export| self.follow_star_export(visit.id, source, export));
                visit.passed_on.insert(import);
            }
        }
    }

    fn affect_user(&mut self, user: FileId, mut usages: Vec<Usage>) {
        usages.sort_by_key(|usage| (usage.type_only, usage.line));
        let mut step_ids = FxHashMap::default();
        for Usage { binding, line, type_only, symbol, provenance } in usages {
            let step_id =
                *step_ids.entry(provenance.step_id).or_insert_with(|| self.step(user, Some(provenance.step_id)));
            self.affect(user, self.depth + 1, Some(line), symbol, Provenance { step_id, type_only, ..provenance });
            self.follow(1, user, Item::Binding(binding), Provenance { step_id, ..provenance });
        }
    }

    /// Marks a file that uses no affected name, if it loads a module that changed as a whole.
    fn affect_loader(&mut self, visit: &ImporterVisit) {
        let imports = (0..).zip(&visit.file.facts().imports);
        let mut loads =
            imports.filter(|(index, _)| visit.is_affected[*index as usize] && !visit.passed_on.contains(index));
        let whole =
            |index| visit.affected_behind(index).find_map(|(_, all)| all.first().filter(|export| export.0.is_whole()));
        if let Some((import, (_, provenance))) = loads.find_map(|(index, import)| Some((import, whole(index)?))) {
            let step_id = self.step(visit.id, Some(provenance.step_id));
            let provenance = Provenance { step_id, type_only: provenance.type_only || import.type_only, ..*provenance };
            self.affect(visit.id, self.depth + 1, Some(import.line), None, provenance);
            if self.by_file {
                self.mark(1, visit.id, Access::WHOLE, provenance);
            }
        }
    }

    fn follow_star_export(&mut self, barrel: FileId, source: FileId, (access, provenance): &AffectedExport) {
        let (facts, is_js) = (self.graph[barrel].facts(), self.graph[barrel].language.is_none());
        let provenance = self.passed_on(barrel, *provenance);
        let given = self.graph[source].facts().language_facts();
        let is_passed = |name: &str| {
            facts.export(name).is_none()
                && given.star_import_takes(name)
                && (name != "default" || facts.surface != Surface::Declared || !is_js)
        };
        match access.first() {
            Some(name) if is_passed(name) => self.mark(0, barrel, access.clone(), provenance),
            Some(_) => {}
            None => match self.symbols.star_names(source) {
                Some(names) => {
                    names
                        .into_iter()
                        .filter(|name| is_passed(name))
                        .for_each(|name| self.mark_export(0, barrel, name, &[], provenance));
                }
                None => self.mark(0, barrel, Access::WHOLE, provenance),
            },
        }
    }

    fn passed_on(&mut self, barrel: FileId, provenance: Provenance) -> Provenance {
        let step_id = self.step(barrel, Some(provenance.step_id));
        if self.depth == 0 && self.steps[step_id as usize].1.is_some() {
            self.barrels.insert(barrel);
        }
        Provenance { step_id, ..provenance }
    }
}

/// Returns the entries of a sorted list of affected exports that overlap the imported part `taken`.
fn overlapping<'t>(affected: &'t [AffectedExport], taken: &'t Access) -> impl Iterator<Item = &'t AffectedExport> {
    let (whole, parts) = affected.split_at(affected.partition_point(|(access, _)| access.is_whole()));
    let name = taken.first();
    let parts = &parts[parts.partition_point(|(access, _)| access.first() < name)..];
    let same_name = parts.iter().take_while(move |(access, _)| name.is_none() || access.first() == name);
    whole.iter().chain(same_name.filter(|(access, _)| access.contains(taken) || taken.contains(access)))
}

/// Whether an import leads back to its own file, as `super::a` does in an inline Rust module.
pub(super) fn leads_back(link: &Link, file: FileId) -> bool {
    matches!(link, Link::Parts(_)) && link.files().contains(&file)
}

fn symbol_taken(taken: &Access, marked: &Access) -> Option<Name> {
    let name = if marked.is_whole() { taken.first() } else { taken.names().take(marked.names().count()).last() };
    name.filter(|_| *taken != Access::LOAD).map(Name::from)
}
