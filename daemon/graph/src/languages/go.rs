//! Finds the package behind an import path, and in it the files that declare a name.

use nexus_syntax::{Access, DeclarationKind, Import, ImportKind, Item};
use rustc_hash::FxHashMap;

use super::Resolve;
use super::manifests::Manifest;
use super::search::{Provided, Search, provided};
use crate::link::Parts;
use crate::{File, FileId, Link, paths};

/// The key of every file in a folder.
const ANY_FILE: &str = "\0go";

const SYSTEMS: &str =
    "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows";
const ARCHITECTURES: &str = "386 amd64 arm arm64 loong64 mips mips64 ppc64 ppc64le riscv64 s390x wasm";
/// Tags that the toolchain sets, and the one that by convention nobody does.
const RESERVED_TAGS: &str = "asan cgo gc gccgo ignore msan race unix";

/// A go.mod or a go.work.
#[derive(Default, PartialEq)]
pub(super) struct Module {
    path: String,
    /// Module paths, each with the folder that stands for it.
    replaced: Vec<(String, String)>,
    /// The modules that it requires below its own path, such as its next major version.
    nested: Vec<String>,
    /// The folders of a workspace.
    uses: Vec<String>,
}

/// The words of each directive in a go.mod or go.work. A line in a block starts with the block's word.
pub(super) fn directives(text: &str) -> Result<Vec<Vec<&str>>, String> {
    let (mut directives, mut block) = (Vec::new(), None);
    for line in text.lines() {
        let words =
            line.split("//").next().unwrap_or_default().split_whitespace().map(|it| it.trim_matches(['"', '`']));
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

/// The tags of a file's `//go:build` line that only `-tags` can set.
pub(super) fn custom_tags(file: &File) -> Vec<&str> {
    let is_given = |tag: &str| {
        tag.starts_with("go1.")
            || tag.starts_with("goexperiment.")
            || [SYSTEMS, ARCHITECTURES, RESERVED_TAGS].iter().flat_map(|it| it.split(' ')).any(|it| it == tag)
    };
    let mut tags: Vec<_> =
        file.facts().extras().switches_of(None).map(|it| it.as_str()).filter(|it| !is_given(it)).collect();
    tags.sort_unstable();
    tags.dedup();
    tags
}

pub(super) fn provided_by(file: &File) -> Vec<Provided> {
    let (dir, facts) = (paths::parent(&file.path), file.facts());
    // The go command passes over such names.
    if paths::name(&file.path).starts_with(['_', '.']) {
        return Vec::new();
    }
    let names = facts
        .exports
        .iter()
        .map(|export| provided(dir, &export.name, (facts.package(), is_value(file, export.target))));
    names.chain([provided(dir, ANY_FILE, (facts.package(), facts.flaw.is_some()))]).collect()
}

/// Whether the names of two files, such as `a_linux.go`, let them be built together.
fn can_be_built_with(one: &str, other: &str) -> bool {
    [SYSTEMS, ARCHITECTURES].into_iter().all(|targets| {
        let target_of = |path| {
            let words = paths::name(path).trim_end_matches(".go").trim_end_matches("_test").split('_').skip(1);
            words.collect::<Vec<_>>().into_iter().rev().take(2).find(|word| targets.split(' ').any(|it| it == *word))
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
    /// By import path; or the link of whatever goes through a path that is no package here.
    packages: FxHashMap<&'g str, Result<Package<'g>, Link>>,
}

impl<'g> Resolver<'g> {
    fn package(&mut self, search: &mut Search<'g>, path: &'g str) -> Result<Package<'g>, Link> {
        let find = || {
            let (dir, is_guess) = folder_of(search, path).ok_or(Link::External)?;
            let graph = search.graph;
            let files = search.providers(&dir, ANY_FILE).iter().map(|&id| &graph[id]).filter(|file| !is_test(file));
            // A generator beside the package is `package main`, and is kept out by a build tag.
            let file = files.min_by_key(|file| matches!(file.facts().package(), "main" | ""));
            search.expected.extend(file.is_none().then(|| paths::child(&dir, "generated.go")));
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

    /// The link for a name that a package lacks. A file that does not parse may yet declare it.
    fn lacking(&self, search: &mut Search<'g>, package: Package, link: Link) -> Link {
        let graph = search.graph;
        let generated = ["x.pb.go", "x_gen.go", "x.gen.go", "zz_generated.go", "mock_x.go", "x_templ.go"];
        search
            .expected
            .extend(generated.iter().filter(|_| link == Link::Unresolved).map(|it| paths::child(package.dir, it)));
        let is_doubtful = search.providers(package.dir, ANY_FILE).iter().any(|&id| graph[id].facts().flaw.is_some());
        if is_doubtful || package.is_guess { Link::External } else { link }
    }

    fn mention(&mut self, search: &mut Search<'g>, own: Package<'g>, path: &'g str) -> Link {
        let (name, member) = path.split_once('.').map_or((path, None), |(name, member)| (name, Some(member)));
        if let Some(link) = self.declared(search, own, name) {
            return link;
        }
        for import in
            search.file.facts().statements().filter(|it| matches!(it.kind, ImportKind::Static | ImportKind::Star))
        {
            let Ok(package) = self.package(search, &import.specifier) else { continue };
            let wanted =
                if import.kind == ImportKind::Star { Some(name) } else { member.filter(|_| package.name == name) };
            if let Some(link) = wanted.and_then(|name| self.declared(search, package, name)) {
                return link;
            }
        }
        self.lacking(search, own, Link::Nothing)
    }

    /// A key in a literal means a constant or variable of the package, unless one of its structs has such a field.
    fn key(&self, search: &mut Search<'g>, own: Package<'g>, name: &str) -> Link {
        let graph = search.graph;
        let mut files = self.declaring(search, own, name);
        files.retain(|&id| graph[id].facts().exports_named(name).iter().any(|it| is_value(&graph[id], it.target)));
        let mut is_field =
            || search.providers(own.dir, ANY_FILE).iter().any(|&id| search.owners_of(id, name).next().is_some());
        if files.is_empty() {
            self.lacking(search, own, Link::Nothing)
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
            // A package and its external tests are one program.
            ImportKind::Implied => {
                let files = search.providers(search.dir, specifier).iter().copied();
                Link::to_files(files.filter(|&id| id != search.id), false).unwrap_or(Link::Nothing)
            }
            ImportKind::Member => {
                let (path, name) = specifier.rsplit_once('.').unwrap_or_default();
                let Ok(package) = self.package(search, path) else { return Link::External };
                self.declared(search, package, name).unwrap_or_else(|| self.lacking(search, package, Link::Unresolved))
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

/// The folder that an import path means, and whether that is a guess.
fn folder_of(search: &mut Search, path: &str) -> Option<(String, bool)> {
    let manifests = &search.graph.manifests;
    let nearest = |name| match manifests.around(search.dir, name).next()? {
        (dir, Some(Manifest::Go(module))) => Some((dir, module)),
        _ => None,
    };
    let (own, work) = (nearest("go.mod"), nearest("go.work"));
    let used = |dir: &str| {
        work.is_some_and(|(top, it)| it.uses.iter().any(|used| paths::join(top, used).as_deref() == Some(dir)))
    };
    let modules = manifests.all().filter_map(|(dir, manifest)| match manifest {
        Manifest::Go(module) if !module.path.is_empty() => Some((dir, module)),
        _ => None,
    });
    let mut choices = Vec::new();
    for (dir, module) in modules.chain(work) {
        let is_built_with = own.is_some_and(|(own, _)| own == dir) || used(dir) || module.path.is_empty();
        // Without a workspace or a replacement, the go command takes a published version of a sibling.
        let is_guess = !is_built_with || module.nested.iter().any(|nested| paths::below(path, nested).is_some());
        choices.extend((!module.path.is_empty()).then(|| (&module.path, Some(dir.to_owned()), is_guess)));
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
