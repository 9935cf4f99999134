//! Updates the graph in place, at a cost in proportion to what the update touches.
//!
//! An import is resolved again only when its file changes, when its target is removed, when a path or name that it
//! looked up appears or disappears, or when a symbolic link or a config changes.

use std::cmp::Reverse;
use std::sync::Arc;

use nexus_syntax::{Access, Dialect, Facts, FileClass, ImportKind};
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128, xxh3_128_with_seed};

use crate::edges::{Importer, Loading, name_bit};
use crate::js::{self, Layout};
use crate::languages::{self, Manifests, Provided};
use crate::testing::{Role, TestSearchFlags};
use crate::{Content, File, FileId, Files, Graph, Link, Path, Update, map_batch, paths};

/// Something that an import looked up. Different probes may share a key, which only causes a needless relink.
#[derive(Clone, Copy)]
pub(crate) enum Probe<'a> {
    /// A file at this path, with any extension.
    File(&'a str),
    /// Any file inside this folder.
    Below(&'a str),
    /// An unresolved import that ends in this name. It never causes a relink, and only serves to find such imports.
    Name(&'a str),
}

impl Probe<'_> {
    pub fn key(self) -> u64 {
        let (text, seed) = match self {
            Self::File(path) => (paths::without_extensions(path), 0),
            Self::Below(dir) => (dir, 1),
            Self::Name(path) => (paths::short_name(path), 2),
        };
        xxh3_64_with_seed(text.as_bytes(), seed)
    }
}

/// Where the imports of one file lead.
#[derive(Default)]
struct Resolved {
    links: Vec<Link>,
    probes: Vec<u64>,
    edges: Vec<(FileId, Importer)>,
}

struct Edit {
    undo: Vec<Update>,
    /// The files whose imports now resolve differently.
    redirected: Vec<Path>,
}

/// The JS/TS layout and the other languages' manifests after an update. Each is `None` if the update did not touch it.
type Settings = (Option<Arc<Layout>>, Option<Arc<Manifests>>);

impl Graph {
    fn settings_after(&self, changed: &[Update], files: &dyn Files) -> Settings {
        (self.layout.updated(self, changed, files), self.manifests.updated(self, changed, files))
    }

    /// Applies `updates` to the graph. No path may appear in them twice.
    pub fn apply(&mut self, updates: Vec<Update>, files: &dyn Files) {
        self.edit(updates, |graph, changed| graph.settings_after(changed, files));
    }

    /// Applies `updates`, calls `look`, and then restores the graph. `look` is also given the files whose imports
    /// resolve differently after the updates.
    pub fn suppose<T>(
        &mut self,
        updates: Vec<Update>,
        files: &dyn Files,
        look: impl FnOnce(&mut Self, &[Path]) -> T,
    ) -> T {
        let settings = (Some(Arc::clone(&self.layout)), Some(Arc::clone(&self.manifests)));
        let edit = self.edit(updates, |graph, changed| graph.settings_after(changed, files));
        let seen = look(self, &edit.redirected);
        self.edit(edit.undo, |_, _| settings);
        seen
    }

    fn edit(&mut self, updates: Vec<Update>, new_settings: impl FnOnce(&Self, &[Update]) -> Settings) -> Edit {
        let mut relink_all = self.ids.is_empty();
        if relink_all {
            self.nodes.reserve(updates.len());
            self.ids.reserve(updates.len());
        }
        let (mut stale, mut undo) = (Vec::new(), Vec::with_capacity(updates.len()));
        for (path, content) in updates {
            let old = self.content_at(&path);
            if digest(&path, old.as_ref()) != digest(&path, content.as_ref()) {
                relink_all |= [&old, &content].into_iter().any(|version| matches!(version, Some(Content::Symlink(_))));
                self.content_digest ^= digest(&path, old.as_ref()) ^ digest(&path, content.as_ref());
                self.put(&path, content, &mut stale);
            }
            undo.push((path, old));
        }
        let (layout, manifests) = new_settings(self, &undo);
        let has_new_settings = layout.is_some() || manifests.is_some();
        if let Some(layout) = layout.filter(|layout| !Arc::ptr_eq(layout, &self.layout)) {
            relink_all |= !layout.resolves_like(&self.layout);
            self.layout = layout;
        }
        if let Some(manifests) = manifests.filter(|manifests| !Arc::ptr_eq(manifests, &self.manifests)) {
            relink_all |= !manifests.resolves_like(&self.manifests);
            self.manifests = manifests;
        }
        if has_new_settings {
            let broken = self.layout.broken.iter().chain(self.manifests.broken());
            self.broken_configs = broken.map(|(path, error)| (path.clone(), error.clone())).collect();
        }
        if relink_all {
            stale = self.nodes.iter().map(|(index, _)| FileId::new(index)).collect();
        }
        stale.sort_unstable();
        stale.dedup();
        stale.retain(|&id| self.nodes.contains(id.index()));
        Edit { undo, redirected: self.relink(&stale) }
    }

    pub fn content_at(&self, path: &str) -> Option<Content> {
        let file = self.find(path).map(|id| self[id].content.clone());
        file.or_else(|| self.symlinks.get(path).cloned().map(Content::Symlink))
    }

    fn put(&mut self, path: &Path, content: Option<Content>, stale: &mut Vec<FileId>) {
        self.symlinks.remove(path);
        match (self.find(path), content) {
            (Some(id), Some(content @ (Content::Opaque | Content::Parsed { .. }))) => self.replace(id, content, stale),
            (None, Some(content @ (Content::Opaque | Content::Parsed { .. }))) => self.add(path, content, stale),
            (id, content) => {
                if let Some(id) = id {
                    self.remove(id, stale);
                }
                if let Some(Content::Symlink(target)) = content {
                    self.symlinks.insert(path.clone(), target);
                }
            }
        }
    }

    /// Marks as stale the files that looked up `path`, because it was just added or removed.
    fn invalidate_lookups_of(&self, path: &str, stale: &mut Vec<FileId>) {
        if !self.waiting.is_empty() {
            let folders = paths::ancestors(paths::parent(path)).map(Probe::Below);
            stale.extend(folders.chain([Probe::File(path)]).flat_map(|probe| self.waiting_for(probe.key())));
        }
    }

    /// Registers the names that a file declares, and marks as stale the files that looked up one that changed.
    fn set_provided(&mut self, id: FileId, provides: Vec<Provided>, stale: &mut Vec<FileId>) {
        let former = std::mem::take(&mut self.nodes[id.index()].provides);
        let gone = former.iter().filter(|entry| provides.binary_search(entry).is_err());
        for &(key, _) in gone.chain(provides.iter().filter(|entry| former.binary_search(entry).is_err())) {
            stale.extend(self.waiting_for(key));
            let (nodes, files) = (&self.nodes, self.providers.entry(key).or_default());
            let is_provided = provides.binary_search_by_key(&key, |entry| entry.0).is_ok();
            match files.binary_search_by_key(&&nodes[id.index()].path, |other| &nodes[other.index()].path) {
                Err(at) if is_provided => files.insert(at, id),
                Ok(at) if !is_provided => _ = files.remove(at),
                _ => {}
            }
            if files.is_empty() {
                self.providers.remove(&key);
            }
        }
        self.nodes[id.index()].provides = provides;
    }

    fn add(&mut self, path: &Path, content: Content, stale: &mut Vec<FileId>) {
        self.invalidate_lookups_of(path, stale);
        let (language, (links, probes, provides)) = (Dialect::of(path).and_then(Dialect::language), Default::default());
        let file = File { path: path.clone(), role: Role::Code, language, content, links, probes, provides };
        let id = FileId::new(self.nodes.insert(file));
        self.edges.add_file(id);
        self.test_search_flags.resize(self.test_search_flags.len().max(id.index() + 1), TestSearchFlags::default());
        self.ids.insert(path.clone(), id);
        self.sorted.insert(path.clone(), id);
        self.index_content(id, stale);
    }

    fn replace(&mut self, id: FileId, content: Content, stale: &mut Vec<FileId>) {
        self.count(id, false);
        self.nodes[id.index()].content = content;
        self.index_content(id, stale);
    }

    /// Updates the indexes for a file's new content, and marks the file as stale.
    fn index_content(&mut self, id: FileId, stale: &mut Vec<FileId>) {
        let file = &mut self.nodes[id.index()];
        file.role = Role::of(file);
        self.test_search_flags[id.index()] = TestSearchFlags::of(file);
        self.count(id, true);
        self.set_provided(id, languages::provided_by(&self[id]), stale);
        stale.push(id);
    }

    fn remove(&mut self, id: FileId, stale: &mut Vec<FileId>) {
        stale.extend(self.importers(id));
        self.invalidate_lookups_of(&self[id].path, stale);
        self.set_provided(id, Vec::new(), stale);
        self.set_links(id, Resolved::default());
        self.count(id, false);
        self.edges.remove_file(id);
        let file = self.nodes.remove(id.index());
        self.ids.remove(&file.path);
        self.sorted.remove(&file.path);
    }

    fn count(&mut self, id: FileId, present: bool) {
        let (file, health) = (&self.nodes[id.index()], &mut self.health);
        let adjust = |total: &mut usize, by: usize| *total = if present { *total + by } else { *total - by };
        adjust(&mut health.sources, usize::from(FileClass::of(&file.path) == FileClass::Source));
        adjust(&mut health.files_with_tests, usize::from(file.holds_tests()));
        adjust(&mut health.computed_imports, file.facts().computed_imports.len());
        if !file.facts().ambient_modules.is_empty() {
            _ = if present { self.ambient.insert(id) } else { self.ambient.remove(&id) };
        }
        if crate::check::is_schema(&file.path) {
            _ = if present { self.schemas.insert(file.path.clone(), ()) } else { self.schemas.remove(&file.path) };
        }
        match file.facts().flaw {
            Some(_) if present => health.flawed.insert(file.path.clone()),
            Some(_) => health.flawed.remove(&file.path),
            None => false,
        };
    }

    fn relink(&mut self, stale: &[FileId]) -> Vec<Path> {
        let resolved = map_batch(stale.to_vec(), |id| self.resolve(id));
        let mut redirected = Vec::new();
        for (&id, resolved) in stale.iter().zip(resolved) {
            if self.set_links(id, resolved) {
                redirected.push(self[id].path.clone());
            }
        }
        redirected
    }

    fn resolve(&self, id: FileId) -> Resolved {
        let (links, probes) =
            languages::resolve_imports(self, id).unwrap_or_else(|| js::resolve_imports(self, &self[id]));
        Resolved { edges: edges_of(id, self[id].facts(), &links), links, probes }
    }

    /// Returns whether the links or edges of the file changed.
    fn set_links(&mut self, id: FileId, Resolved { links, probes, edges }: Resolved) -> bool {
        let file = &mut self.nodes[id.index()];
        if file.probes != probes {
            file.probes.iter().for_each(|&key| _ = self.waiting.remove(&(key, id)));
            self.waiting.extend(probes.iter().map(|&key| (key, id)));
            file.probes = probes;
        }
        let unresolved = |links: &[Link]| links.iter().filter(|link| **link == Link::Unresolved).count();
        self.health.unresolved_imports = self.health.unresolved_imports + unresolved(&links) - unresolved(&file.links);
        let have_links_changed = file.links != links;
        file.links = links;
        self.edges.set(id, &edges) || have_links_changed
    }
}

/// Returns the outgoing edges of a file, sorted by the imported file's id.
fn edges_of(id: FileId, facts: &Facts, links: &[Link]) -> Vec<(FileId, Importer)> {
    let mut edges = Vec::with_capacity(links.len());
    for (import, link) in facts.imports.iter().zip(links) {
        for (position, &target) in link.files().iter().enumerate().filter(|(_, target)| **target != id) {
            let loading = match import.kind {
                _ if import.type_only || link.only_reexports(position) => Loading::Never,
                ImportKind::TestJsxRuntime => Loading::ForJsx,
                ImportKind::Implied => Loading::Implied,
                _ => Loading::Always,
            };
            edges.push((target, Importer { file: id, loading, names: 0 }));
        }
    }
    edges.sort_unstable_by_key(|(target, edge)| (*target, Reverse(edge.loading)));
    edges.dedup_by_key(|(target, _)| *target);
    let whole = Access::WHOLE;
    let bound = facts.bindings.iter().map(|binding| (binding.import, &binding.access));
    for (import, access) in bound.chain(facts.star_exports.iter().map(|&import| (import, &whole))) {
        for (target, taken) in links[import as usize].sources(access) {
            if let Ok(at) = edges.binary_search_by_key(&target, |(target, _)| *target) {
                edges[at].1.names |= name_bit(taken);
            }
        }
    }
    edges
}

fn digest(path: &str, content: Option<&Content>) -> u128 {
    let body = match content {
        None => return 0,
        Some(Content::Opaque) => 0,
        Some(Content::Parsed { hash, .. }) => *hash,
        Some(Content::Symlink(target)) => !xxh3_128(target.as_bytes()),
    };
    xxh3_128_with_seed(&body.to_le_bytes(), xxh3_64_with_seed(path.as_bytes(), 0))
}
