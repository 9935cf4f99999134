//! What one file does with the taints of those it imports: it passes them on, uses them, or only loads them.

use nexus_syntax::{Access, ImportKind, Item, Name, Surface};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Mark, Spread, Taint, Wave};
use crate::{File, FileId, Link};

/// One round of taints, as one importer sees it.
struct Exposure<'e> {
    id: FileId,
    file: &'e File,
    round: &'e Wave,
    /// For each import.
    is_tainted: Vec<bool>,
    /// The imports whose taints it has passed on.
    passed_on: FxHashSet<u32>,
}

/// The first use of a tainted binding.
struct Usage {
    binding: u32,
    line: u32,
    type_only: bool,
    symbol: Option<Name>,
    mark: Mark,
}

impl<'e> Exposure<'e> {
    fn new(id: FileId, file: &'e File, round: &'e Wave) -> Self {
        let mut this = Self { id, file, round, is_tainted: Vec::new(), passed_on: FxHashSet::default() };
        this.is_tainted =
            (0..file.facts().imports.len() as u32).map(|it| this.taints_of(it).next().is_some()).collect();
        this
    }

    fn taints_at(&self) -> impl Fn(&Link, FileId) -> Option<&'e [Taint]> + use<'e> {
        let Self { id, round, .. } = *self;
        move |link, source| round.get(&source).filter(|_| source != id || leads_back(link, id)).map(Vec::as_slice)
    }

    fn taints_of(&self, import: u32) -> impl Iterator<Item = (FileId, &'e [Taint])> + use<'e> {
        let (link, taints_at) = (self.file.link(import), self.taints_at());
        link.files().iter().filter_map(move |&source| Some((source, taints_at(link, source)?)))
    }
}

impl Spread<'_> {
    pub(super) fn visit_importer(&mut self, importer: FileId, round: &Wave) {
        let mut exposure = Exposure::new(importer, &self.graph[importer], round);
        let mut usages = Vec::new();
        if !self.by_file {
            usages = self.visit_bindings(&mut exposure);
            self.visit_stars(&mut exposure);
        }
        if usages.is_empty() { self.affect_loader(&exposure) } else { self.affect_user(importer, usages) }
    }

    fn visit_bindings(&mut self, exposure: &mut Exposure) -> Vec<Usage> {
        let (importer, file, taints_at) = (exposure.id, exposure.file, exposure.taints_at());
        let (facts, mut usages) = (file.facts(), Vec::new());
        let bindings = facts.bindings.iter().zip(0..);
        for (binding, index) in bindings.filter(|(it, _)| exposure.is_tainted[it.import as usize]) {
            let (item, link) = (Item::Binding(index), file.link(binding.import));
            let sources = link.sources(&binding.access).filter_map(|it| Some((taints_at(link, it.0)?, it)));
            let touched = sources.flat_map(|(taints, it)| touching(taints, it.1).map(move |taint| (taint, it)));
            for ((access, mark), (source, taken)) in touched {
                if self.depth == 0 {
                    self.naming.insert(importer);
                }
                if facts.imports[binding.import as usize].kind == ImportKind::Submodule {
                    exposure.passed_on.insert(binding.import);
                } else if self.exported_as(importer, item).is_some_and(|it| self.graph.passes_on(importer, binding, it))
                {
                    let passed = self.passed_on(importer, *mark);
                    let members: Vec<_> = access.beyond(taken).collect();
                    self.taint_exports_of(0, importer, item, &members, passed);
                    exposure.passed_on.insert(binding.import);
                }
                let first_use = facts.uses_of(item).iter().min_by_key(|used| (used.type_only, used.line));
                let is_beside = || !access.contains(taken) && self.graph[source].is_namespace();
                usages.extend(first_use.filter(|_| !is_beside()).map(|used| Usage {
                    binding: index,
                    line: used.line,
                    type_only: mark.type_only || used.type_only,
                    symbol: symbol_taken(taken, access),
                    mark: *mark,
                }));
            }
        }
        usages
    }

    fn visit_stars(&mut self, exposure: &mut Exposure) {
        let file = exposure.file;
        for &import in file.facts().star_exports.iter().filter(|&&import| file.passes_all_of(import)) {
            for (source, taints) in exposure.taints_of(import) {
                taints.iter().for_each(|taint| self.pass_star(exposure.id, source, taint));
                exposure.passed_on.insert(import);
            }
        }
    }

    fn affect_user(&mut self, user: FileId, mut usages: Vec<Usage>) {
        usages.sort_by_key(|usage| (usage.type_only, usage.line));
        let mut trails = FxHashMap::default();
        for Usage { binding, line, type_only, symbol, mark } in usages {
            let trail = *trails.entry(mark.trail).or_insert_with(|| self.step(user, Some(mark.trail)));
            self.affect(user, self.depth + 1, Some(line), symbol, Mark { trail, type_only, ..mark });
            self.follow(1, user, Item::Binding(binding), Mark { trail, ..mark });
        }
    }

    /// It may load a module that changed as a whole, though it uses nothing of it.
    fn affect_loader(&mut self, exposure: &Exposure) {
        let imports = (0..).zip(&exposure.file.facts().imports);
        let mut loads = imports.filter(|(it, _)| exposure.is_tainted[*it as usize] && !exposure.passed_on.contains(it));
        let whole = |index| exposure.taints_of(index).find_map(|(_, all)| all.first().filter(|it| it.0.is_whole()));
        if let Some((import, (_, mark))) = loads.find_map(|(index, import)| Some((import, whole(index)?))) {
            let trail = self.step(exposure.id, Some(mark.trail));
            let mark = Mark { trail, type_only: mark.type_only || import.type_only, ..*mark };
            self.affect(exposure.id, self.depth + 1, Some(import.line), None, mark);
            if self.by_file {
                self.taint(1, exposure.id, Access::WHOLE, mark);
            }
        }
    }

    fn pass_star(&mut self, barrel: FileId, source: FileId, (access, mark): &Taint) {
        let (facts, is_js) = (self.graph[barrel].facts(), self.graph[barrel].language.is_none());
        let mark = self.passed_on(barrel, *mark);
        let given = self.graph[source].facts().extras();
        let is_passed = |name: &str| {
            facts.export(name).is_none()
                && given.stars(name)
                && (name != "default" || facts.surface != Surface::Declared || !is_js)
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
pub(super) fn leads_back(link: &Link, file: FileId) -> bool {
    matches!(link, Link::Parts(_)) && link.files().contains(&file)
}

fn symbol_taken(taken: &Access, tainted: &Access) -> Option<Name> {
    let name = if tainted.is_whole() { taken.first() } else { taken.names().take(tainted.names().count()).last() };
    name.filter(|_| *taken != Access::LOAD).map(Name::from)
}
