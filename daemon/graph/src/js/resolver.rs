//! Resolves the imports of one JS/TS file, choosing the strategy for each.

use nexus_syntax::{Dialect, Import, ImportKind};
use smallvec::smallvec;

use super::Specifier;
use super::lookup::Pass;
use super::package::Package;
use super::project::Project;
use crate::linking::Probe;
use crate::{File, FileId, Graph, Link, paths};

pub(super) struct Resolver<'g> {
    pub graph: &'g Graph,
    importer: &'g str,
    pub dir: &'g str,
    pub project: Option<&'g Project>,
    pub requires: bool,
    pub follows_symlinks: bool,
    probes: Vec<u64>,
}

/// Returns the link of each import, and the sorted keys of the paths that were tried and do not exist.
pub(crate) fn resolve_imports(graph: &Graph, file: &File) -> (Vec<Link>, Vec<u64>) {
    let imports = &file.facts().imports;
    if imports.is_empty() {
        return Default::default();
    }
    let mut resolver = Resolver::new(graph, file);
    let links = imports.iter().map(|import| resolver.import(import)).collect();
    resolver.probes.sort_unstable();
    resolver.probes.dedup();
    resolver.probes.shrink_to_fit();
    (links, resolver.probes)
}

const SVELTEKIT_MODULES: [&str; 3] = ["$app", "$env", "$service-worker"];

fn certain(file: FileId) -> Link {
    Link::Files { files: smallvec![file], inferred: false }
}

fn is_index(graph: &Graph, link: &Link) -> bool {
    link.files().iter().any(|&id| paths::name(&graph[id].path).starts_with("index."))
}

fn inferred(files: impl IntoIterator<Item = FileId>) -> Option<Link> {
    Link::to_files(files, true)
}

impl<'g> Resolver<'g> {
    pub fn new(graph: &'g Graph, importer: &'g File) -> Self {
        Self {
            graph,
            importer: &importer.path,
            dir: paths::parent(&importer.path),
            project: graph.layout.project_of(&importer.path),
            requires: false,
            follows_symlinks: false,
            probes: Vec::new(),
        }
    }

    pub fn probe(&mut self, probe: Probe) {
        let key = probe.key();
        if self.probes.last() != Some(&key) {
            self.probes.push(key);
        }
    }

    fn import(&mut self, import: &Import) -> Link {
        let specifier = import.specifier.as_str();
        self.requires = import.kind == ImportKind::Require || self.importer.ends_with(".cts");
        let is_runner_config = || crate::testing::is_runner_config(self.importer);
        let hinted = match import.kind {
            ImportKind::Static | ImportKind::Require | ImportKind::Dynamic => return self.resolve_statement(specifier),
            ImportKind::Augment => self.module(specifier),
            // A file path that names a folder does not refer to the folder's index file.
            ImportKind::Path => {
                self.module(specifier).filter(|link| !is_index(self.graph, link) || specifier.contains("index"))
            }
            ImportKind::Mock => self.mocked(specifier),
            ImportKind::Glob => self.glob(specifier),
            ImportKind::JsxRuntime => {
                let configured = self.project.and_then(|project| project.jsx_import_source.as_deref());
                Some(specifier)
                    .filter(|source| !source.is_empty())
                    .or(configured)
                    .and_then(|source| self.jsx_runtime(source))
            }
            ImportKind::TestJsxRuntime if is_runner_config() => self.jsx_runtime(specifier),
            ImportKind::TestSetup if is_runner_config() => self.test_setup(specifier),
            _ => None,
        };
        hinted.unwrap_or(Link::Nothing)
    }

    fn resolve_statement(&mut self, specifier: &str) -> Link {
        if let Some(link) = self.module(specifier) {
            return link;
        }
        let bare = Specifier::bare(specifier);
        let link = match Specifier::of(bare) {
            kind if kind.is_builtin() => return Link::Nothing,
            Specifier::Alias if SVELTEKIT_MODULES.contains(&bare.split('/').next().unwrap_or(bare)) => {
                return Link::External;
            }
            Specifier::Url => return Link::External,
            Specifier::Relative if bare.contains("/node_modules/") => return Link::External,
            Specifier::Alias if self.leads_to_package(bare) || self.is_generated_by_nuxt(bare) => {
                return Link::External;
            }
            Specifier::Package { name, subpath } if !self.is_local(name, bare) => match subpath {
                "" => return Link::External,
                _ => Link::External,
            },
            _ => Link::Unresolved,
        };
        self.probe(Probe::Name(bare));
        link
    }

    fn is_local(&self, package: &str, specifier: &str) -> bool {
        let is_aliased = self.project.is_some_and(|project| !project.alias_targets(specifier).is_empty());
        self.package_named(package).is_some() || is_aliased && !self.graph.layout.aliased_dependencies.contains(package)
    }

    /// Whether the `imports` field maps a `#name` to an external package.
    fn leads_to_package(&self, specifier: &str) -> bool {
        let targets = self.subpath_import_targets(specifier, &self.conditions(Pass::Any));
        targets.is_some_and(|(_, targets)| targets.iter().any(|target| !target.starts_with('.')))
    }

    /// Whether a specifier names a package that cannot be in the repository. This is the fast path for external
    /// imports.
    fn is_external(&self, specifier: &str) -> bool {
        let Specifier::Package { name, .. } = Specifier::of(specifier) else { return false };
        self.package_named(name).is_none() && self.candidates(specifier).is_empty()
    }

    fn module(&mut self, specifier: &str) -> Option<Link> {
        let bare = Specifier::bare(specifier);
        if bare == specifier && self.is_external(bare) {
            return None;
        }
        let mut link = self.by_rules(specifier).or_else(|| (bare != specifier).then(|| self.by_rules(bare)).flatten());
        if link.is_none() && !self.graph.symlinks.is_empty() {
            self.follows_symlinks = true;
            link = self.by_rules(bare);
            self.follows_symlinks = false;
        }
        link.or_else(|| self.by_convention(bare))
    }

    fn by_rules(&mut self, specifier: &str) -> Option<Link> {
        let candidates = self.candidates(specifier);
        let is_node10 = self.project.is_some_and(|project| project.is_node10);
        let found = is_node10.then(|| self.attempt(specifier, &candidates, Pass::TypeScript)).flatten();
        let found = found.or_else(|| self.attempt(specifier, &candidates, Pass::Any));
        let bundled = |this: &mut Self| candidates.iter().find_map(|path| this.bundled(path));
        let Some(found) = found else { return bundled(self).map(certain) };
        let mut files = smallvec![found];
        if Dialect::of(&self.graph[found].path) == Some(Dialect::TypeDeclarations) {
            let runtime = self.attempt(specifier, &candidates, Pass::Runtime).or_else(|| bundled(self));
            files.extend(runtime.filter(|&runtime| runtime != found));
        }
        Some(Link::Files { files, inferred: false })
    }

    /// Returns the paths that a specifier may stand for, before extensions are tried.
    fn candidates(&self, specifier: &str) -> Vec<String> {
        if Specifier::of(specifier) == Specifier::Relative {
            let Some(path) = paths::join(self.dir, specifier) else { return Vec::new() };
            let root_dirs = self.project.map_or(&[][..], |project| &project.root_dirs);
            let inside = root_dirs.iter().filter_map(|dir| paths::below(&path, dir)).min_by_key(|rest| rest.len());
            let merged: Vec<_> =
                inside.iter().flat_map(|rest| root_dirs.iter().filter_map(|dir| paths::join(dir, rest))).collect();
            return std::iter::once(path).chain(merged).collect();
        }
        let mut candidates = self.project.map(|project| project.mapped(specifier)).unwrap_or_default();
        candidates.extend(self.sveltekit_alias(specifier));
        if candidates.is_empty() && !specifier.starts_with('/') {
            candidates.extend(self.project.and_then(|project| paths::join(project.base_url.as_ref()?, specifier)));
        }
        candidates
    }

    /// Resolves SvelteKit's `$lib`. It is built in here, because the config that defines it is generated and ignored.
    pub fn sveltekit_alias(&self, specifier: &str) -> Option<String> {
        let inside = paths::below(specifier, "$lib")?;
        paths::join(self.package_dir(), &format!("src/lib/{inside}"))
    }

    fn attempt(&mut self, specifier: &str, candidates: &[String], pass: Pass) -> Option<FileId> {
        let names_folder = matches!(paths::name(specifier), "" | "." | "..");
        let by_path = candidates.iter().find_map(|path| match names_folder || path.is_empty() {
            true => self.folder(path, pass),
            false => self.file_or_folder(path, pass),
        });
        by_path.or_else(|| match Specifier::of(specifier) {
            Specifier::Package { name, subpath } => self.enter_package(self.package_named(name)?, subpath, pass),
            Specifier::Alias => {
                let (package, targets) = self.subpath_import_targets(specifier, &self.conditions(pass))?;
                self.first_target(package, &targets, pass).or_else(|| {
                    targets.iter().find_map(|target| match Specifier::of(target) {
                        Specifier::Package { name, subpath } => {
                            self.enter_package(self.package_named(name)?, subpath, pass)
                        }
                        _ => None,
                    })
                })
            }
            _ => None,
        })
    }

    pub fn package_named(&self, name: &str) -> Option<&'g Package> {
        let packages = &self.graph.layout.packages;
        let own = packages.around(self.dir).next();
        let own = own.filter(|package| package.name.as_deref() == Some(name) && !package.exports.0.is_null());
        own.or_else(|| packages.linked(self.dir, name))
    }

    fn by_convention(&mut self, specifier: &str) -> Option<Link> {
        for path in self.candidates(specifier) {
            if let Some(link) = inferred(self.platform_variants(&path)).or_else(|| inferred(self.unbuilt_path(&path))) {
                return Some(link);
            }
        }
        inferred(match Specifier::of(specifier) {
            Specifier::Package { name, subpath } => self.unbuilt_entry(self.package_named(name)?, subpath),
            Specifier::Alias if let Some(found) = self.nuxt_alias(specifier) => Some(found),
            // Vue's project templates map `@/` to `src/` in the bundler's config, which we do not read.
            Specifier::Alias
                if specifier.starts_with("@/")
                    && [self.importer, specifier].iter().any(|path| path.ends_with(".vue")) =>
            {
                let path = paths::join(self.package_dir(), &specifier.replacen('@', "src", 1))?;
                self.file_or_folder(&path, Pass::Any).or_else(|| self.bundled(&path))
            }
            Specifier::Alias if specifier.starts_with('/') => self.served_path(specifier),
            Specifier::Alias => {
                let (package, targets) = self.subpath_import_targets(specifier, &|_| true)?;
                self.unbuilt_target(package, &targets)
            }
            _ => None,
        })
    }

    pub fn package_dir(&self) -> &'g str {
        self.graph.layout.packages.around(self.dir).next().map_or("", |package| &package.dir)
    }

    /// Resolves a path such as `/a.svg` as a dev server would: from the page's folder, the package's folder or
    /// `public`.
    fn served_path(&mut self, specifier: &str) -> Option<FileId> {
        let (page, public) =
            (self.importer.ends_with(".html").then_some(self.dir), paths::child(self.package_dir(), "public"));
        let mut served =
            page.into_iter().chain([self.package_dir(), &public]).filter_map(|root| paths::join(root, specifier));
        served.find_map(|path| self.file(&path, Pass::Any).or_else(|| self.exact(&path)))
    }

    /// Links a mock to the real module, and to the file in `__mocks__` that the runner loads in its place.
    fn mocked(&mut self, specifier: &str) -> Option<Link> {
        let mut files = self.module(specifier).map(|link| link.files().to_vec()).unwrap_or_default();
        let manual_mock = match files.first() {
            Some(&real) => {
                let real = &self.graph[real].path;
                paths::join(paths::parent(real), &format!("__mocks__/{}", paths::name(real)))
            }
            None => paths::join(self.package_dir(), &format!("__mocks__/{specifier}")),
        };
        files.extend(manual_mock.and_then(|path| self.file(&path, Pass::Runtime)));
        Link::to_files(files, false)
    }

    fn glob(&mut self, pattern: &str) -> Option<Link> {
        let wildcard = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
        let (folder, rest) = pattern.split_at(pattern[..wildcard].rfind('/')? + 1);
        let dir = match folder.strip_prefix('/') {
            Some(served) => paths::join(self.package_dir(), served)?,
            None => self.candidates(folder).into_iter().next()?,
        };
        self.probe(Probe::Below(&dir));
        // A computed specifier may omit the extension or name the compiled file, like any other.
        let stem = rest.strip_suffix(".js").unwrap_or(rest);
        let patterns =
            [rest.to_owned(), format!("{stem}.{{ts,tsx,js,jsx}}"), format!("{rest}/index.{{ts,tsx,js,jsx}}")];
        let graph = self.graph;
        inferred(graph.files_below(&dir).filter(|&id| {
            paths::below(&graph[id].path, &dir)
                .is_some_and(|relative| patterns.iter().any(|glob| fast_glob::glob_match(glob, relative)))
        }))
    }

    fn jsx_runtime(&mut self, source: &str) -> Option<Link> {
        let mut files = Vec::new();
        for entry in ["jsx-runtime", "jsx-dev-runtime"] {
            files.extend(self.module(&format!("{source}/{entry}")).iter().flat_map(Link::files).copied());
        }
        Link::to_files(files, false)
    }

    /// Resolves a test runner's setup file. Runners take the path from the project's folder, with or without `./`.
    fn test_setup(&mut self, specifier: &str) -> Option<Link> {
        let relative = specifier.trim_start_matches("<rootDir>");
        let mut rooted = [self.dir, self.package_dir()].into_iter().filter_map(|root| paths::join(root, relative));
        let found = rooted.find_map(|path| self.file_or_folder(&path, Pass::Runtime).or_else(|| self.bundled(&path)));
        found.map(certain).or_else(|| self.module(specifier))
    }
}
