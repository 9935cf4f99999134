//! Resolves Go imports: finds the package for an import path, and the files in it that declare a name.

use nexus_syntax::{Access, DeclarationKind, Import, ImportKind, Item};
use rustc_hash::FxHashMap;

use super::Resolve;
use super::manifests::Manifest;
use super::search::{Provided, Search, provided};
use crate::link::Parts;
use crate::{File, FileId, Link, paths};

/// The name under which every Go file of a folder is registered, so that a package's files can be listed.
const ANY_FILE: &str = "\0go";

const SYSTEMS: &str =
    "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows";
const ARCHITECTURES: &str = "386 amd64 arm arm64 loong64 mips mips64 ppc64 ppc64le riscv64 s390x wasm";
/// The build tags that the toolchain sets, and `ignore`, which by convention is never set.
const RESERVED_TAGS: &str = "asan cgo gc gccgo ignore msan race unix";

/// The contents of a go.mod or go.work file.
#[derive(Default, PartialEq)]
pub(super) struct Module {
    path: String,
    /// The module paths that a `replace` directive maps to a local folder, each with that folder.
    replaced: Vec<(String, String)>,
    /// The required modules whose paths lie below this module's path, such as its next major version.
    nested: Vec<String>,
    /// The module folders that a go.work lists.
    uses: Vec<String>,
}

/// Splits a go.mod or go.work into directives, each a list of words. Lines in a block get the block's keyword first.
pub(super) fn directives(text: &str) -> Result<Vec<Vec<&str>>, String> {
    let (mut directives, mut block) = (Vec::new(), None);
    for line in text.lines() {
        let words =
            line.split("//").next().unwrap_or_default().split_whitespace().map(|word| word.trim_matches(['"', '`']));
        let words: Vec<_> = block.into_iter().chain(words).collect();
        match words[..] {
            [directive, "("] => block = Some(directive),
            [_, ")"] => block = None,
            [_, _, ..] => directives.push(words),
            _ => {}
        }
    }
    block.map_or(Ok(directives), |directive| Err(format!("its `{directive} (` is not closed")))
}

impl Module {
    pub fn read(text: &str, needs_path: bool) -> Result<Self, String> {
        let mut module = Self::default();
        for words in directives(text)? {
            match words[..] {
                ["module", path] => module.path = path.to_owned(),
                ["require", path, _] => module.nested.push(path.to_owned()),
                ["use", dir] => module.uses.push(dir.to_owned()),
                ["replace", path, .., "=>", dir] if dir.starts_with('.') => {
                    module.replaced.push((path.into(), dir.into()))
                }
                _ => {}
            }
        }
        module.nested.retain(|path| paths::below(path, &module.path).is_some());
        if needs_path && module.path.is_empty() { Err("it has no `module` line".into()) } else { Ok(module) }
    }
}

fn is_test(file: &File) -> bool {
    file.path.ends_with("_test.go")
}

fn is_value(file: &File, item: Item) -> bool {
    matches!(item, Item::Declaration(at) if file.facts().declarations[at as usize].kind == DeclarationKind::Variable)
}

/// Returns the tags in a file's `//go:build` line that must be set with `-tags`.
pub(super) fn custom_tags(file: &File) -> Vec<&str> {
    let is_given = |tag: &str| {
        tag.starts_with("go1.")
            || tag.starts_with("goexperiment.")
            || [SYSTEMS, ARCHITECTURES, RESERVED_TAGS].iter().flat_map(|list| list.split(' ')).any(|known| known == tag)
    };
    let mut tags: Vec<_> = file
        .facts()
        .language_facts()
        .build_conditions_of(None)
        .map(|tag| tag.as_str())
        .filter(|tag| !is_given(tag))
        .collect();
    tags.sort_unstable();
    tags.dedup();
    tags
}

pub(super) fn provided_by(file: &File) -> Vec<Provided> {
    let (dir, facts) = (paths::parent(&file.path), file.facts());
    // The go command ignores files whose names start with `_` or `.`.
    if paths::name(&file.path).starts_with(['_', '.']) {
        return Vec::new();
    }
    let names = facts
        .exports
        .iter()
        .map(|export| provided(dir, &export.name, (facts.package(), is_value(file, export.target))));
    names.chain([provided(dir, ANY_FILE, (facts.package(), facts.flaw.is_some()))]).collect()
}

/// Whether two files can be in one build, judging by suffixes such as `_linux.go`.
fn can_be_built_with(one: &str, other: &str) -> bool {
    [SYSTEMS, ARCHITECTURES].into_iter().all(|targets| {
        let target_of = |path| {
            let words = paths::name(path).trim_end_matches(".go").trim_end_matches("_test").split('_').skip(1);
            words
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .take(2)
                .find(|word| targets.split(' ').any(|target| target == *word))
        };
        target_of(one).zip(target_of(other)).is_none_or(|(one, other)| one == other)
    })
}

#[derive(Clone, Copy)]
struct Package<'g> {
    dir: &'g str,
    name: &'g str,
    is_guess: bool,
}

#[derive(Default)]
pub(super) struct Resolver<'g> {
    /// The package for each import path. For a path with no local package, it holds the link to use instead.
    packages: FxHashMap<&'g str, Result<Package<'g>, Link>>,
}

impl<'g> Resolver<'g> {
    fn package(&mut self, search: &mut Search<'g>, path: &'g str) -> Result<Package<'g>, Link> {
        let find = || {
            let (dir, is_guess) = folder_of(search, path).ok_or(Link::External)?;
            let graph = search.graph;
            let files = search.providers(&dir, ANY_FILE).iter().map(|&id| &graph[id]).filter(|file| !is_test(file));
            // Prefer any name to `main`, which is usually a generator that a build tag keeps out of the package.
            let file = files.min_by_key(|file| matches!(file.facts().package(), "main" | ""));
            if file.is_none() {
                search.expected.push(paths::child(&dir, "generated.go"));
            }
            let file = file.ok_or(if is_guess { Link::External } else { Link::Unresolved })?;
            Ok(Package { dir: paths::parent(&file.path), name: file.facts().package(), is_guess })
        };
        self.packages.entry(path).or_insert_with(find).clone()
    }

    fn declaring(&self, search: &mut Search<'g>, package: Package, name: &str) -> Vec<FileId> {
        let (graph, importer) = (search.graph, search.file);
        let sees_tests = is_test(importer) && package.dir == search.dir;
        let is_visible = |file: &File| {
            file.facts().package() == package.name
                && (sees_tests || !is_test(file))
                && can_be_built_with(&importer.path, &file.path)
        };
        search.providers(package.dir, name).iter().copied().filter(|&id| is_visible(&graph[id])).collect()
    }

    fn declared(&self, search: &mut Search<'g>, package: Package, name: &str) -> Option<Link> {
        let files = self.declaring(search, package, name);
        (!files.is_empty()).then(|| Link::from(Parts::declaring(files, &Access::named(name))).guessed(package.is_guess))
    }

    /// Returns `link` for a name that a package lacks, or `External` if we cannot be sure. For example, a file that
    /// does not parse may declare the name.
    fn link_for_missing(&self, search: &mut Search<'g>, package: Package, link: Link) -> Link {
        let graph = search.graph;
        let generated = ["x.pb.go", "x_gen.go", "x.gen.go", "zz_generated.go", "mock_x.go", "x_templ.go"];
        search
            .expected
            .extend(generated.iter().filter(|_| link == Link::Unresolved).map(|name| paths::child(package.dir, name)));
        let is_doubtful = search.providers(package.dir, ANY_FILE).iter().any(|&id| graph[id].facts().flaw.is_some());
        if is_doubtful || package.is_guess { Link::External } else { link }
    }

    fn mention(&mut self, search: &mut Search<'g>, own: Package<'g>, path: &'g str) -> Link {
        let (name, member) = path.split_once('.').map_or((path, None), |(name, member)| (name, Some(member)));
        if let Some(link) = self.declared(search, own, name) {
            return link;
        }
        for import in search
            .file
            .facts()
            .statements()
            .filter(|import| matches!(import.kind, ImportKind::Static | ImportKind::Star))
        {
            let Ok(package) = self.package(search, &import.specifier) else { continue };
            let wanted =
                if import.kind == ImportKind::Star { Some(name) } else { member.filter(|_| package.name == name) };
            if let Some(link) = wanted.and_then(|name| self.declared(search, package, name)) {
                return link;
            }
        }
        self.link_for_missing(search, own, Link::Nothing)
    }

    /// Resolves a key in a composite literal to a constant or variable, unless a struct in the package has such a
    /// field.
    fn key(&self, search: &mut Search<'g>, own: Package<'g>, name: &str) -> Link {
        let graph = search.graph;
        let mut files = self.declaring(search, own, name);
        files.retain(|&id| {
            graph[id].facts().exports_named(name).iter().any(|export| is_value(&graph[id], export.target))
        });
        let mut is_field =
            || search.providers(own.dir, ANY_FILE).iter().any(|&id| search.owners_of(id, name).next().is_some());
        if files.is_empty() {
            self.link_for_missing(search, own, Link::Nothing)
        } else if is_field() {
            Link::External
        } else {
            Parts::declaring(files, &Access::named(name)).into()
        }
    }
}

impl<'g> Resolve<'g> for Resolver<'g> {
    fn link(&mut self, search: &mut Search<'g>, import: &'g Import) -> Link {
        let own = Package { dir: search.dir, name: search.file.facts().package(), is_guess: false };
        let specifier = import.specifier.as_str();
        match import.kind {
            ImportKind::Mention => self.mention(search, own, specifier),
            ImportKind::Key => self.key(search, own, specifier),
            // A package and its external tests are built into one program.
            ImportKind::Implied => {
                let files = search.providers(search.dir, specifier).iter().copied();
                Link::to_files(files.filter(|&id| id != search.id), false).unwrap_or(Link::Nothing)
            }
            ImportKind::Member => {
                let (path, name) = specifier.rsplit_once('.').unwrap_or_default();
                let Ok(package) = self.package(search, path) else { return Link::External };
                self.declared(search, package, name)
                    .unwrap_or_else(|| self.link_for_missing(search, package, Link::Unresolved))
            }
            _ => match self.package(search, specifier) {
                Err(Link::External) if !specifier.split('/').next().is_some_and(|host| host.contains('.')) => {
                    Link::Nothing
                }
                Err(link) => link,
                Ok(package) if import.kind == ImportKind::Effect => {
                    let graph = search.graph;
                    let files =
                        search.providers(package.dir, ANY_FILE).iter().copied().filter(|&id| !is_test(&graph[id]));
                    Link::from(Parts::declaring(files, &Access::LOAD)).guessed(package.is_guess)
                }
                Ok(package) => self.declared(search, package, "init").unwrap_or_else(|| Parts::default().into()),
            },
        }
    }
}

/// Returns the folder for an import path, and whether that is a guess.
fn folder_of(search: &mut Search, path: &str) -> Option<(String, bool)> {
    let manifests = &search.graph.manifests;
    let nearest = |name| match manifests.around(search.dir, name).next()? {
        (dir, Some(Manifest::Go(module))) => Some((dir, module)),
        _ => None,
    };
    let (own, work) = (nearest("go.mod"), nearest("go.work"));
    let used = |dir: &str| {
        work.is_some_and(|(top, work)| work.uses.iter().any(|used| paths::join(top, used).as_deref() == Some(dir)))
    };
    let modules = manifests.all().filter_map(|(dir, manifest)| match manifest {
        Manifest::Go(module) if !module.path.is_empty() => Some((dir, module)),
        _ => None,
    });
    let mut choices = Vec::new();
    for (dir, module) in modules.chain(work) {
        let is_built_with = own.is_some_and(|(own, _)| own == dir) || used(dir) || module.path.is_empty();
        // Without a workspace or a `replace`, the go command uses a published version of a sibling module.
        let is_guess = !is_built_with || module.nested.iter().any(|nested| paths::below(path, nested).is_some());
        if !module.path.is_empty() {
            choices.push((&module.path, Some(dir.to_owned()), is_guess));
        }
        let replaced = module.replaced.iter().filter(|_| is_built_with);
        choices.extend(replaced.map(|(path, to)| (path, paths::join(dir, to), false)));
    }
    let fitting = choices.into_iter().filter_map(|(module, dir, is_guess)| {
        Some((module.len(), !is_guess, paths::join(&dir?, paths::below(path, module)?)?))
    });
    fitting.max().map(|(_, is_certain, dir)| (dir, !is_certain)).or_else(|| {
        let vendored = paths::join(own?.0, &format!("vendor/{path}"))?;
        (!search.providers(&vendored, ANY_FILE).is_empty()).then_some((vendored, false))
    })
}
