//! Resolves a Python import to the file that the interpreter would load if each project were installed in place.

mod project;
mod stdlib;

use nexus_syntax::{Access, Import, ImportKind};
use rustc_hash::FxHashMap;

pub(super) use self::project::{Project, SETTINGS, import_name};
use super::Resolve;
use super::manifests::Manifest;
use super::search::Search;
use crate::link::Parts;
use crate::{FileId, Graph, Link, paths};

/// A folder that may be on `sys.path`.
struct Root {
    dir: String,
    is_guess: bool,
    /// Whether the folder is searched before the standard library, as a script's own folder is.
    hides_stdlib: bool,
}

/// What a name refers to inside a folder.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Package(FileId),
    Module(FileId),
    /// A namespace package, which is a folder without `__init__.py`.
    Namespace,
}

pub(super) struct Resolver {
    roots: Vec<Root>,
    entries: FxHashMap<String, Option<Entry>>,
}

pub(super) fn projects_at<'g>(graph: &'g Graph, dir: &str) -> impl Iterator<Item = &'g Project> {
    SETTINGS.iter().filter_map(move |settings| match graph.manifests.at(dir, settings.name)? {
        Some(Manifest::Python(project)) => Some(project),
        _ => None,
    })
}

/// Whether a folder is the root of an installable project.
pub(super) fn is_project(graph: &Graph, dir: &str) -> bool {
    SETTINGS.iter().any(|settings| settings.makes_project && graph.manifests.at(dir, settings.name).is_some())
}

fn roots_of<'p>(dir: &'p str, projects: impl Iterator<Item = &'p Project>) -> Vec<String> {
    let declared = projects.flat_map(|project| &project.roots).map(String::as_str);
    declared.chain(["src", ""]).filter_map(|root| paths::join(dir, root)).collect()
}

fn source_file(search: &mut Search, stem: &str) -> Option<FileId> {
    search.find(&format!("{stem}.py")).or_else(|| search.find(&format!("{stem}.pyi")))
}

fn init_of(search: &mut Search, dir: &str) -> Option<FileId> {
    source_file(search, &paths::child(dir, "__init__"))
}

impl Resolver {
    pub fn new(search: &mut Search) -> Self {
        let (graph, here) = (search.graph, search.dir);
        let above = || paths::ancestors(here);
        let has_settings = |dir: &&str| {
            dir.is_empty() || SETTINGS.iter().any(|settings| graph.manifests.at(dir, settings.name).is_some())
        };
        let declared: Vec<_> =
            above().filter(has_settings).flat_map(|dir| roots_of(dir, projects_at(graph, dir))).collect();
        let is_relative = |import: &Import| import.specifier.starts_with('.');
        let is_in_package = above().any(|dir| init_of(search, dir).is_some())
            || search.file.facts().imports.iter().any(is_relative)
            || declared
                .iter()
                .any(|root| paths::name(root) == "src" && root != here && paths::below(here, root).is_some());

        // The first root is the script's own folder, or the folder that holds the file's top-level package.
        let mut roots = Vec::new();
        let mut add = |dir: &str, is_guess, hides_stdlib| {
            if roots.iter().all(|root: &Root| root.dir != dir) {
                roots.push(Root { dir: dir.to_owned(), is_guess, hides_stdlib });
            }
        };
        let plain: Vec<_> = above().filter(|dir| init_of(search, dir).is_none()).collect();
        if let Some(&first) = plain.first().filter(|&&first| first != here || !is_in_package) {
            add(first, false, first == here);
        }
        declared
            .iter()
            .filter(|dir| dir.is_empty() || init_of(search, dir).is_none())
            .for_each(|dir| add(dir, false, false));
        for dir in plain {
            let is_started_from =
                ["conftest", "manage"].iter().any(|stem| source_file(search, &paths::child(dir, stem)).is_some());
            add(dir, !is_started_from, false);
        }
        // A `src` folder can be on the path even if it has an `__init__.py`.
        declared.iter().filter(|dir| paths::name(dir) == "src").for_each(|dir| add(dir, true, false));
        Self { roots, entries: FxHashMap::default() }
    }

    fn entry(&mut self, search: &mut Search, path: &str) -> Option<Entry> {
        if let Some(&known) = self.entries.get(path) {
            return known;
        }
        let entry = init_of(search, path).map(Entry::Package).or_else(|| source_file(search, path).map(Entry::Module));
        let entry = entry.or_else(|| search.files_below(path).next().map(|_| Entry::Namespace));
        self.entries.insert(path.to_owned(), entry);
        entry
    }

    /// Follows `names` down from `dir` for as long as they are packages or modules.
    fn walk(&mut self, search: &mut Search, dir: &str, names: &[&str]) -> Vec<Entry> {
        let (mut path, mut steps) = (dir.to_owned(), Vec::new());
        for name in names {
            path = paths::child(&path, name);
            let entry = self.entry(search, &path);
            steps.extend(entry);
            if matches!(entry, None | Some(Entry::Module(_))) {
                break;
            }
        }
        steps
    }

    /// Resolves an import from one root folder. Returns `None` if the root has no such module.
    fn link_from(
        &mut self,
        search: &mut Search,
        import: &Import,
        dir: &str,
        start: Option<Entry>,
        names: &[&str],
    ) -> Option<Link> {
        let walked = self.walk(search, dir, names);
        let (found, rest) = (walked.len(), &names[walked.len()..]);
        let steps: Vec<_> = start.into_iter().chain(walked).collect();
        let fits = match import.kind {
            ImportKind::Named => rest.len() <= 1,
            ImportKind::Member => true,
            ImportKind::Quoted => found > 1 && rest.len() <= 2,
            _ => rest.is_empty(),
        };
        if !rest.is_empty() {
            search.expected.push(paths::child(dir, &names[..=found].join("/")));
        }
        let is_local = start.is_some() || steps.iter().any(|step| *step != Entry::Namespace);
        let (Entry::Package(module) | Entry::Module(module)) = *steps.last()? else {
            return is_local.then(|| if rest.is_empty() { Parts::default().into() } else { Link::Unresolved });
        };
        // A plain module may create submodules at run time, so a longer path into it is not unresolved yet.
        if !fits && (import.kind == ImportKind::Quoted || steps.last() != Some(&Entry::Module(module))) {
            return Some(Link::Unresolved);
        }
        let (mut parts, access) = (Parts::default(), Access::WHOLE.then(rest.iter().copied()));
        // An attribute access such as `a.b` loads nothing itself, even if `b` is a submodule.
        parts.add(module, access.clone(), import.kind != ImportKind::Member);
        if let Some(stub) = search.find(&format!("{}i", search.graph[module].path)) {
            parts.add(stub, access, false);
        }
        // A package's `__init__.py` can rebind the name of a submodule, so link to the package too.
        if let [.., Entry::Package(package), _] = steps[..]
            && found > 0
            && (import.kind == ImportKind::Member || import.kind == ImportKind::Named && rest.is_empty())
        {
            parts.add(package, Access::WHOLE.then(names[found - 1..].iter().copied()), false);
        }
        Some(parts.into())
    }

    fn absolute(&mut self, search: &mut Search, import: &Import, names: &[&str]) -> Link {
        let is_standard = stdlib::is_standard(names[0]);
        let mut failure = None;
        for at in 0..self.roots.len() {
            let Root { dir, is_guess, hides_stdlib } = &self.roots[at];
            let (dir, is_guess) = (dir.clone(), *is_guess);
            if is_standard && !hides_stdlib {
                continue;
            }
            match self.link_from(search, import, &dir, None, names) {
                // A script that has the name of the package it imports does not mean to import itself.
                Some(link) if link.files() == [search.id] && dir == search.dir => {}
                Some(Link::Unresolved) if !is_guess => failure = Some(Link::Unresolved),
                Some(Link::Unresolved) | None => {}
                Some(link) => return link.guessed(is_guess),
            }
        }
        if is_standard {
            return Link::Nothing;
        }
        self.in_other_project(search, import, names).or(failure).unwrap_or(Link::External)
    }

    /// Looks for the package in the repository's other projects. The link is a guess unless this project depends on
    /// that one.
    fn in_other_project(&mut self, search: &mut Search, import: &Import, names: &[&str]) -> Option<Link> {
        let graph = search.graph;
        let own = || paths::ancestors(search.dir).flat_map(|dir| projects_at(graph, dir));
        let wanted: Vec<_> = own().flat_map(|project| &project.dependencies).collect();
        for (dir, manifest) in graph.manifests.all() {
            let Manifest::Python(project) = manifest else { continue };
            let is_wanted = wanted.contains(&&project.name);
            if !is_wanted
                && !project.name.split('_').next().is_some_and(|first| names[0].starts_with(first) && !first.is_empty())
            {
                continue;
            }
            for root in roots_of(dir, std::iter::once(project)) {
                match self.link_from(search, import, &root, None, names) {
                    Some(link) if !link.files().is_empty() => return Some(link.guessed(!is_wanted)),
                    _ => {}
                }
            }
        }
        None
    }
}

impl<'g> Resolve<'g> for Resolver {
    fn link(&mut self, search: &mut Search<'g>, import: &'g Import) -> Link {
        if import.kind == ImportKind::Implied {
            return implied(search, &import.specifier);
        }
        let path = import.specifier.trim_start_matches('.');
        let names: Vec<_> = path.split(['.', ':']).filter(|name| !name.is_empty()).collect();
        let Some(levels_up) = (import.specifier.len() - path.len()).checked_sub(1) else {
            return if names.is_empty() { Link::Nothing } else { self.absolute(search, import, &names) };
        };
        let Some(dir) = paths::ancestors(search.dir).nth(levels_up) else { return Link::Unresolved };
        let start = init_of(search, dir).map_or(Entry::Namespace, Entry::Package);
        self.link_from(search, import, dir, Some(start), &names).unwrap_or(Link::Unresolved)
    }
}

/// Links a file to the nearest `__init__.py` that runs before it, or to each `conftest.py` that pytest loads before it.
fn implied(search: &mut Search, stem: &str) -> Link {
    let (graph, own, here) = (search.graph, search.id, search.dir);
    let is_conftest = stem == "conftest";
    // The search for `__init__.py` passes folders that have none, but stops at the project's root.
    let outer = |dir: &&str| !dir.is_empty() && (is_conftest || !is_project(graph, dir));
    let folders = std::iter::successors(Some(here), |dir| outer(dir).then(|| paths::parent(dir)));
    let files = folders.filter_map(|dir| search.find(&paths::child(dir, &format!("{stem}.py"))));
    let loaded = files.filter(|&id| id != own).take(if is_conftest { usize::MAX } else { 1 });
    Link::to_files(loaded, false).unwrap_or(Link::Nothing)
}
