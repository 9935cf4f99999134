//! Finds the uses that may have to follow a change, and sorts them into broken, updated and left alone.

use nexus_syntax::model::{Expr, Model};
use nexus_syntax::{DeclarationKind, Item, Linking};
use rustc_hash::FxHashSet;

use super::edits::Edits;
use super::{Cause, Change, ChangeKind, FileDiff};
use crate::blast::Reach;
use crate::blast::places::{last_name, method_of};
use crate::check::{Lack, Problem};
use crate::members::{Member, Members, UseKind};
use crate::symbols::{Origin, Symbols};
use crate::testing::Role;
use crate::{FileId, Graph, Path};

#[derive(Clone, Debug, Default)]
pub struct Followers {
    /// Positions among the diff's problems.
    pub broken: Vec<usize>,
    /// How many uses lie in a function, member or declaration that was edited too.
    pub updated: usize,
    /// The rest, of which Nexus cannot tell whether they still fit. Those outside tests come first.
    pub left_alone: Vec<(Role, Path, u32)>,
}

/// A file and a line.
type Place = (FileId, u32);

struct Search<'s> {
    graph: &'s Graph,
    symbols: Symbols<'s>,
    members: Members<'s>,
    reach: &'s Reach,
    files: &'s [FileDiff],
    /// The last names of all that the diff added.
    added: FxHashSet<String>,
}

/// Notes the calls of former overloads in files that were not edited. The graph must be at the earlier side.
pub(super) fn find_former(graph: &Graph, files: &[FileDiff], changes: &mut [Change]) {
    let (members, edited) = (Members::new(graph), FxHashSet::from_iter(files.iter().map(FileDiff::path)));
    for change in changes.iter_mut().filter(|change| change.obliges()) {
        let Some(file) = graph.find(&change.file) else { continue };
        let uses = change.former_overloads.iter().flat_map(|&symbol| members.uses(Member { file, symbol }));
        for used in uses.filter(|used| used.kind != UseKind::Possible && !edited.contains(&graph[used.file].path)) {
            change.followers.left_alone.push((graph[used.file].role, graph[used.file].path.clone(), used.line));
        }
    }
}

/// Fills in [`Change::followers`]. The graph must be at the later side.
pub(super) fn find(graph: &Graph, files: &[FileDiff], reach: &Reach, problems: &[Problem], changes: &mut [Change]) {
    let added = changes.iter().filter(|it| it.kind == ChangeKind::Added).map(|it| it.name().to_owned()).collect();
    let search = Search { graph, symbols: Symbols::new(graph), members: Members::new(graph), reach, files, added };
    let (edits, mut unclaimed) = (Edits::of(files), Vec::from_iter(0..problems.len()));
    let broken: FxHashSet<_> = problems.iter().map(|it| (&it.file, it.line)).collect();
    for (change, cause) in changes.iter_mut().zip(0..).filter(|(change, _)| change.obliges()) {
        let mut followers = Followers::default();
        followers.broken.extend(unclaimed.extract_if(.., |&mut at| is_caused_by(&problems[at], change)));
        let mut places = search.places(change, cause);
        places
            .extend(change.followers.left_alone.iter().filter_map(|(_, path, line)| Some((graph.find(path)?, *line))));
        places.sort_unstable();
        places.dedup();
        for (file, line) in places.into_iter().map(|(file, line)| (&graph[file], line)) {
            match () {
                () if broken.contains(&(&file.path, line)) => {}
                () if edits.cover(&file.path, line) => followers.updated += 1,
                () => followers.left_alone.push((file.role, file.path.clone(), line)),
            }
        }
        followers.left_alone.sort_unstable();
        change.followers = followers;
    }
}

fn is_caused_by(problem: &Problem, change: &Change) -> bool {
    // Rust and Go methods are declarations, whose names are spelled in their own way.
    let own_names =
        |symbol| -> Vec<&str> { str::rsplit(symbol, ['.', ':']).filter(|it| !it.is_empty()).take(2).collect() };
    let symbol = change.symbol.as_deref().unwrap_or_default();
    match &problem.lack {
        Lack::Export(name, _) => change.kind == ChangeKind::Removed && name == symbol,
        _ => problem.declared_in() == Some(&change.file) && own_names(&problem.specifier) == own_names(symbol),
    }
}

impl Search<'_> {
    /// Where check would report any break, there are none.
    fn places(&self, change: &Change, cause: u32) -> Vec<Place> {
        let Some(file) = self.graph.find(&change.file) else { return Vec::new() };
        match change.origin {
            _ if only_hides(change) => Vec::new(),
            _ if change.is_induced => Vec::new(),
            Cause::Member(ref symbols) => {
                symbols.iter().flat_map(|&symbol| self.uses(Member { file, symbol })).collect()
            }
            Cause::Declaration(index) if self.is_only_rebased(change, file, index) => Vec::new(),
            Cause::Declaration(index) => match method_of(self.graph[file].facts(), index) {
                Some(symbol) => self.uses(Member { file, symbol }).collect(),
                None => self.uses_of_declaration(file, index, cause),
            },
            Cause::Export if change.kind == ChangeKind::Signature => self.users(cause).collect(),
            Cause::FormerExport(_) if self.was_used_unnamed(change) => self.users(cause).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether a class differs only after its name and type parameters. What it lost with a base is found member by member.
    fn is_only_rebased(&self, change: &Change, file: FileId, index: u32) -> bool {
        let (file, name) = (&self.graph[file], change.name());
        let front = |head: &Option<String>| {
            let (modifiers, rest) = head.as_deref()?.split_once(name)?;
            let parameters = rest.split_once(['>', ']']).filter(|_| rest.starts_with(['<', '['])).map(|it| it.0);
            Some((modifiers.to_owned(), parameters.map(str::to_owned)))
        };
        // A struct of Go or Rust has no bases, and its fields' order and its derives count.
        let has_bases = file.language.is_none_or(|it| !matches!(it.linking, Linking::Go | Linking::Rust));
        let is_lowered = file.facts().model.symbols().next().is_some();
        let is_a_class = file.facts().declarations[index as usize].kind == DeclarationKind::Class;
        is_a_class && has_bases && is_lowered && front(&change.before) == front(&change.after)
    }

    fn uses(&self, member: Member) -> impl Iterator<Item = Place> + use<> {
        self.members.uses(member).into_iter().filter(|it| it.kind != UseKind::Possible).map(|it| (it.file, it.line))
    }

    /// The first line of each file that uses a change.
    fn users(&self, cause: u32) -> impl Iterator<Item = Place> {
        let impacts = &self.reach.impacts[..self.reach.impacts.partition_point(|it| it.depth <= 1)];
        self.reach.users_of(cause).iter().filter_map(move |(_, path, _)| {
            let line = impacts.binary_search_by(|it| it.file.cmp(path)).ok().and_then(|at| impacts[at].line);
            Some((self.graph.find(path)?, line.unwrap_or(1)))
        })
    }

    fn uses_of_declaration(&self, home: FileId, index: u32, cause: u32) -> Vec<Place> {
        let (graph, declaration) = (self.graph, &self.graph[home].facts().declarations[index as usize]);
        let mut places = Vec::new();
        let mut add = |file: FileId, item| {
            let facts = graph[file].facts();
            // The uses of an import give one line for each declaration that they are in, and the model every call.
            let calls = facts.model.references_named(last_name(&declaration.name)).iter().filter(|reference| {
                matches!(facts.model[reference.expr], Expr::Call(callee, _) if names_an_item(&facts.model, callee))
            });
            let others = facts.uses_of(item).iter().filter(|it| (file, it.owner) != (home, Some(index)));
            places.extend(others.map(|it| it.line).chain(calls.map(|it| it.line)).map(|line| (file, line)));
        };
        add(home, Item::Declaration(index));
        let mut unnarrowed = Vec::new();
        for (user, line) in self.users(cause) {
            for (binding, at) in graph[user].facts().bindings.iter().zip(0..) {
                if self.symbols.origin_of(user, binding) == Origin::Declaration(home, index) {
                    add(user, Item::Binding(at));
                }
            }
            // Where a language is not lowered, a name often cannot be followed further than its file.
            unnarrowed.extend(graph[user].facts().model.symbols().next().is_none().then_some((user, line)));
        }
        unnarrowed.retain(|(user, _)| places.iter().all(|(file, _)| file != user));
        [places, unnarrowed].concat()
    }

    /// An `impl`, or a method in a language that is not lowered, breaks no import when it goes.
    fn was_used_unnamed(&self, change: &Change) -> bool {
        let symbol = change.symbol.as_deref().unwrap_or_default();
        let sides = self.files.iter().find(|file| *file.path() == change.file);
        let Some(before) = sides.and_then(|file| file.before.as_ref()?.facts()) else { return false };
        let Some(index) = before.declaration(symbol).filter(|_| !self.added.contains(change.name())) else {
            return false;
        };
        match before.declarations[index as usize].kind {
            DeclarationKind::Method => method_of(before, index).is_none(),
            DeclarationKind::Extension => !sides.is_some_and(|file| may_derive(file, symbol)),
            _ => false,
        }
    }
}

/// Whether the type of `Trait for Type` is gone, or has another signature, which a new `derive` gives it.
fn may_derive(file: &FileDiff, block: &str) -> bool {
    let Some((_, ty)) = block.rsplit_once(" for ") else { return false };
    let [old, new] =
        [&file.before, &file.after].map(|side| Some(&side.as_ref()?.outline.as_ref()?.entry(ty)?.fingerprint));
    old.is_some_and(|old| new.is_none_or(|new| !new.has_signature_of(old)))
}

fn names_an_item(model: &Model, callee: nexus_syntax::model::ExprId) -> bool {
    matches!(model[model.head(callee)], Expr::Item { .. } | Expr::First(_))
}

/// Whether only the words before the name differ, and only in who may use it.
fn only_hides(change: &Change) -> bool {
    const VISIBILITIES: [&str; 4] = ["pub", "public", "protected", "private"];
    fn without_visibility(head: &str) -> impl Iterator<Item = &str> {
        head.split(' ').filter(|word| !VISIBILITIES.contains(word) && !word.starts_with("pub("))
    }
    let heads = change.before.as_deref().zip(change.after.as_deref());
    heads.is_some_and(|(before, after)| before != after && without_visibility(before).eq(without_visibility(after)))
}
