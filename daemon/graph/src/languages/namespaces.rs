//! Resolves imports by fully qualified name, for languages such as Java and C# whose imports do not name files.

use nexus_syntax::{Access, DeclarationKind, Export, Import, ImportKind, Item, Language, Linking, Name, Surface};

use super::Resolve;
use super::composer::autoloaded;
use super::jvm::may_be_generated;
use super::search::{Provided, Search, provided};
use crate::link::Parts;
use crate::testing::Role;
use crate::{File, FileId, Link, paths};

/// Scopes for provider keys. The leading NUL keeps them apart from real names.
const NAMESPACE: &str = "\0namespace";
const EVERYWHERE: &str = "\0everywhere";

/// The fields of [`Linking::Namespaces`].
#[derive(Default)]
struct Rules {
    family: &'static str,
    sees_outer: bool,
    sees_root: bool,
    folders: &'static [&'static str],
}

fn rules(language: &Language) -> Rules {
    match language.linking {
        Linking::Namespaces { family, sees_outer, sees_root, folders } => {
            Rules { family, sees_outer, sees_root, folders }
        }
        _ => Rules::default(),
    }
}

/// Returns the full name of the file's namespace with this number.
fn namespace_of<'f>(file: &'f File, language: &Language, number: u16) -> &'f str {
    let folders = rules(language).folders;
    if folders.is_empty() {
        return file.facts().namespace(number);
    }
    let mut path = paths::parent(&file.path).split('/');
    let top = path.clone().next().unwrap_or_default();
    path.find(|folder| folders.contains(folder)).and_then(|_| path.next()).unwrap_or(top)
}

fn full_name(file: &File, language: &Language, export: &Export) -> Name {
    let namespace = namespace_of(file, language, export.namespace);
    let own = export.name.strip_prefix(namespace).and_then(|rest| rest.strip_prefix(language.separator));
    language.join(namespace, own.unwrap_or(&export.name))
}

fn kind_of(file: &File, export: &Export) -> Option<DeclarationKind> {
    let Item::Declaration(index) = export.target else { return None };
    Some(file.facts().declarations[index as usize].kind)
}

pub(super) fn provided_by(file: &File, language: &Language) -> Vec<Provided> {
    let (facts, family) = (file.facts(), rules(language).family);
    let shared = facts.exports.iter().filter(|export| !export.private);
    let names = shared.map(|export| {
        provided(
            family,
            &full_name(file, language, export),
            (file.role as u8, export.package_private, &export.name, kind_of(file, export).map(|kind| kind as u8)),
        )
    });
    let numbers = u16::from(!facts.namespaces.is_empty())..=facts.namespaces.len() as u16;
    let namespaces = numbers.map(|number| {
        provided(NAMESPACE, namespace_of(file, language, number), (facts.surface as u8, file.role as u8))
    });
    let everywhere = facts.imports.iter().filter(|import| import.kind == ImportKind::Everywhere);
    names.chain(namespaces).chain(everywhere.map(|import| provided(EVERYWHERE, family, &import.specifier))).collect()
}

pub(super) struct Resolver<'g> {
    /// The namespaces whose names are all in scope, through a star import or a global import.
    opened: Vec<&'g str>,
}

impl<'g> Resolver<'g> {
    pub fn new(search: &mut Search<'g>) -> Self {
        let graph = search.graph;
        let of_kind = |file: &'g File, kind| {
            file.facts()
                .imports
                .iter()
                .filter(move |import| import.kind == kind)
                .map(|import| import.specifier.as_str())
        };
        let mut opened: Vec<_> = of_kind(search.file, ImportKind::Star).collect();
        // A global import applies below its file's folder, or below the parent of a `Properties` folder.
        for file in search.providers(EVERYWHERE, rules(search.language).family).iter().map(|&id| &graph[id]) {
            if paths::below(search.dir, paths::parent(&file.path).trim_end_matches("/Properties")).is_some() {
                opened.extend(of_kind(file, ImportKind::Everywhere));
            }
        }
        Self { opened }
    }

    fn mention(&self, search: &mut Search<'g>, import: &Import) -> Option<Link> {
        let (language, path) = (search.language, import.specifier.as_str());
        if let Some(absolute) = path.strip_prefix(language.separator) {
            return declared(search, "", absolute);
        }
        let own = namespace_of(search.file, language, import.namespace);
        let outer = |namespace: &&'g str| {
            Some(namespace.rsplit_once(language.separator)?.0).filter(|_| rules(language).sees_outer)
        };
        let enclosing = std::iter::successors(Some(own), outer);
        let sees_root = rules(language).sees_root || path.contains(language.separator);
        let mut scopes = enclosing.chain(self.opened.iter().copied()).chain(sees_root.then_some(""));
        scopes.find_map(|scope| declared(search, scope, path)).map(|link| link.guessed(!language.is_exact))
    }
}

/// Links to the files that declare `path` in `scope`. If none does, the longest declared prefix is used, and the rest
/// is taken to be a member.
fn declared(search: &mut Search, scope: &str, path: &str) -> Option<Link> {
    let (graph, language) = (search.graph, search.language);
    let mut starts = std::iter::successors(Some(path), |path| Some(path.rsplit_once(language.separator)?.0));
    starts.find_map(|start| {
        let name = language.join(scope, start);
        let export_in = |id: FileId| {
            let (file, language) = (&graph[id], graph[id].language?);
            let mut named =
                [language.last_name(&name), &name].into_iter().flat_map(|name| file.facts().exports_named(name));
            named
                .next()
                .or_else(|| file.facts().exports.iter().find(|export| full_name(file, language, export) == name))
        };
        let (family, is_code, dir) = (rules(language).family, search.file.role == Role::Code, search.dir);
        // In Java the unnamed package is visible only within its folder. Ordinary code cannot see tests.
        let is_visible = |id: &FileId| {
            let file = &graph[*id];
            (rules(language).sees_root || name.contains('.') || paths::parent(&file.path) == dir)
                && (!is_code || file.role == Role::Code || !file.path.contains("src/test/") && language.is_exact)
        };
        let mut files: Vec<_> = search.providers(family, &name).iter().copied().filter(is_visible).collect();
        if files.len() > 1 {
            // If many files reopen a class or module, prefer the file that is named after it.
            let has_same_name = |id: &FileId| {
                paths::short_name(&graph[*id].path).replace('_', "").eq_ignore_ascii_case(language.last_name(&name))
            };
            let is_module = |id: &FileId| {
                export_in(*id).and_then(|export| kind_of(&graph[*id], export)) == Some(DeclarationKind::Namespace)
            };
            if files.iter().any(has_same_name) {
                files.retain(has_same_name);
            } else if files.iter().all(is_module) {
                return Some(Parts::default().into());
            }
            files = autoloaded(search, &name)
                .filter(|id| files.contains(id))
                .map_or_else(|| search.nearest(files.iter().copied()), |id| vec![id]);
        }
        let mut parts = Parts::default();
        for (id, export) in files.iter().filter_map(|&id| Some((id, export_in(id)?))) {
            parts.add(id, Access::named(&export.name), true);
            let member = path[start.len()..].split(language.separator).nth(1);
            parts.inaccessible = inaccessible(search, id, export, member).map(|name| Box::new((name.into(), id)));
        }
        (!files.is_empty()).then(|| parts.into())
    })
}

/// Returns the name that the importer cannot use: a package-private type, or a member that the type lacks.
fn inaccessible<'n>(search: &mut Search, id: FileId, export: &'n Export, member: Option<&'n str>) -> Option<&'n str> {
    let facts = search.graph[id].facts();
    if facts.surface != Surface::Declared || !search.language.is_exact {
        return None;
    }
    if export.package_private && facts.package() != search.file.facts().package() {
        return Some(&export.name);
    }
    let member = member?;
    // A nested type must be declared in this very class, unless Lombok generates it. Other members can be inherited.
    let is_type = member.starts_with(char::is_uppercase) && member.contains(char::is_lowercase);
    let may_be_unlisted = !is_type || member.ends_with("Builder") || member == "Fields";
    let is_implied = matches!(member, "values" | "valueOf")
        || may_be_unlisted && search.unlisted(id).any(|declaration| declaration.name == export.name);
    (!is_implied && search.owners_of(id, member).all(|owner| owner.name != export.name)).then_some(member)
}

/// Returns the link for an import statement that matches nothing in the repository.
fn missing(search: &mut Search, path: &str) -> Link {
    let (graph, language) = (search.graph, search.language);
    let (package, name) = path.rsplit_once(language.separator).unwrap_or_default();
    let files = search.providers(NAMESPACE, package);
    // A package with only tests may be external: tests often join a library's package to reach its internals.
    let is_in_repo = files.iter().any(|&id| graph[id].role == Role::Code)
        && files.iter().all(|&id| graph[id].facts().surface == Surface::Declared);
    search.expected.extend(
        files
            .first()
            .map(|&id| paths::child(paths::parent(&graph[id].path), &format!("{name}.{}", language.extensions[0]))),
    );
    if language.is_exact && is_in_repo && !may_be_generated(name) { Link::Unresolved } else { Link::External }
}

impl<'g> Resolve<'g> for Resolver<'g> {
    fn link(&mut self, search: &mut Search<'g>, import: &'g Import) -> Link {
        let path = import.specifier.as_str();
        match import.kind {
            ImportKind::Mention => self.mention(search, import).unwrap_or(Link::Nothing),
            ImportKind::Everywhere => Link::Nothing,
            _ => declared(search, "", path)
                .or_else(|| (!search.providers(NAMESPACE, path).is_empty()).then(|| Parts::default().into()))
                .or_else(|| Link::to_files(autoloaded(search, path), false))
                .unwrap_or_else(
                    || if import.kind == ImportKind::Named { missing(search, path) } else { Link::External },
                ),
        }
    }
}
