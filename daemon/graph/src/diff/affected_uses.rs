//! Finds the uses of each breaking change, and sorts them into broken, updated and not updated.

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

/// The uses that a breaking change affects.
#[derive(Clone, Debug, Default)]
pub struct Followers {
    /// The uses that are known to be broken, as indices into the diff's problems.
    pub broken: Vec<usize>,
    /// The number of uses inside a function, member or declaration that the diff also edited.
    pub updated: usize,
    /// The uses that were not edited and may or may not still work. Those outside tests come first.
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
    /// The unqualified names of everything that the diff added.
    added: FxHashSet<String>,
}

/// Records the calls of removed or changed overloads in files that were not edited. The graph must be in its state
/// before the diff.
pub(super) fn find_calls_of_old_overloads(graph: &Graph, files: &[FileDiff], changes: &mut [Change]) {
    let (members, edited) = (Members::new(graph), FxHashSet::from_iter(files.iter().map(FileDiff::path)));
    for change in changes.iter_mut().filter(|change| change.obliges()) {
        let Some(file) = graph.find(&change.file) else { continue };
        let uses = change.former_overloads.iter().flat_map(|&symbol| members.uses(Member { file, symbol }));
        for used in uses.filter(|used| used.kind != UseKind::Possible && !edited.contains(&graph[used.file].path)) {
            change.followers.left_alone.push((graph[used.file].role, graph[used.file].path.clone(), used.line));
        }
    }
}

/// Fills in [`Change::followers`]. The graph must be in its state after the diff.
pub(super) fn find(graph: &Graph, files: &[FileDiff], reach: &Reach, problems: &[Problem], changes: &mut [Change]) {
    let added = changes
        .iter()
        .filter(|change| change.kind == ChangeKind::Added)
        .map(|change| change.name().to_owned())
        .collect();
    let search = Search { graph, symbols: Symbols::new(graph), members: Members::new(graph), reach, files, added };
    let (edits, mut unclaimed) = (Edits::of(files), Vec::from_iter(0..problems.len()));
    let broken: FxHashSet<_> = problems.iter().map(|problem| (&problem.file, problem.line)).collect();
    for (change, cause) in changes.iter_mut().zip(0..).filter(|(change, _)| change.obliges()) {
        let mut followers = Followers::default();
        followers.broken.extend(unclaimed.extract_if(.., |&mut at| is_caused_by(&problems[at], change)));
        let mut places = search.places(change, cause);
        places
            .extend(change.followers.left_alone.iter().filter_map(|(_, path, line)| Some((graph.find(path)?, *line))));
        places.sort_unstable();
        places.dedup();
        for (file, line) in places.into_iter().map(|(file, line)| (&graph[file], line)) {
            if broken.contains(&(&file.path, line)) {
                continue;
            }
            if edits.cover(&file.path, line) {
                followers.updated += 1;
            } else {
                followers.left_alone.push((file.role, file.path.clone(), line));
            }
        }
        followers.left_alone.sort_unstable();
        change.followers = followers;
    }
}

fn is_caused_by(problem: &Problem, change: &Change) -> bool {
    // Compare only the last two names, so that `Cart::add` matches `Cart.add`.
    let own_names =
        |symbol| -> Vec<&str> { str::rsplit(symbol, ['.', ':']).filter(|part| !part.is_empty()).take(2).collect() };
    let symbol = change.symbol.as_deref().unwrap_or_default();
    match &problem.lack {
        Lack::Export(name, _) => change.kind == ChangeKind::Removed && name == symbol,
        _ => problem.declared_in() == Some(&change.file) && own_names(&problem.specifier) == own_names(symbol),
    }
}

impl Search<'_> {
    /// Returns the uses of a change that someone should look at. There are none for a kind of change whose breaks are
    /// all found and reported as problems.
    fn places(&self, change: &Change, cause: u32) -> Vec<Place> {
        let Some(file) = self.graph.find(&change.file) else { return Vec::new() };
        match change.origin {
            _ if only_visibility_changed(change) => Vec::new(),
            _ if change.is_indirect => Vec::new(),
            Cause::Member(ref symbols) => {
                symbols.iter().flat_map(|&symbol| self.uses(Member { file, symbol })).collect()
            }
            Cause::Declaration(index) if self.only_bases_changed(change, file, index) => Vec::new(),
            Cause::Declaration(index) => match method_of(self.graph[file].facts(), index) {
                Some(symbol) => self.uses(Member { file, symbol }).collect(),
                None => self.uses_of_declaration(file, index, cause),
            },
            Cause::Export if change.kind == ChangeKind::Signature => self.users(cause).collect(),
            Cause::FormerExport(_) if self.was_used_without_import(change) => self.users(cause).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether only the base types in a class's signature changed. Members lost with a base are checked one by one.
    fn only_bases_changed(&self, change: &Change, file: FileId, index: u32) -> bool {
        let (file, name) = (&self.graph[file], change.name());
        let front = |signature: &Option<String>| {
            let (modifiers, rest) = signature.as_deref()?.split_once(name)?;
            let parameters =
                rest.split_once(['>', ']']).filter(|_| rest.starts_with(['<', '['])).map(|halves| halves.0);
            Some((modifiers.to_owned(), parameters.map(str::to_owned)))
        };
        // Go and Rust structs have no bases. Their signatures also cover field order and derives, which do matter.
        let has_bases = file.language.is_none_or(|language| !matches!(language.linking, Linking::Go | Linking::Rust));
        let has_model = file.facts().model.symbols().next().is_some();
        let is_a_class = file.facts().declarations[index as usize].kind == DeclarationKind::Class;
        is_a_class && has_bases && has_model && front(&change.before) == front(&change.after)
    }

    fn uses(&self, member: Member) -> impl Iterator<Item = Place> + use<> {
        self.members
            .uses(member)
            .into_iter()
            .filter(|used| used.kind != UseKind::Possible)
            .map(|used| (used.file, used.line))
    }

    /// Returns the direct users of a change, each with the line of its first use.
    fn users(&self, cause: u32) -> impl Iterator<Item = Place> {
        let impacts = &self.reach.impacts[..self.reach.impacts.partition_point(|impact| impact.depth <= 1)];
        self.reach.users_of(cause).iter().filter_map(move |(_, path, _)| {
            let line = impacts.binary_search_by(|impact| impact.file.cmp(path)).ok().and_then(|at| impacts[at].line);
            Some((self.graph.find(path)?, line.unwrap_or(1)))
        })
    }

    fn uses_of_declaration(&self, home: FileId, index: u32, cause: u32) -> Vec<Place> {
        let (graph, declaration) = (self.graph, &self.graph[home].facts().declarations[index as usize]);
        let mut places = Vec::new();
        let mut add = |file: FileId, item| {
            let facts = graph[file].facts();
            // `uses_of` gives only one line for each enclosing declaration, so the model supplies the other calls.
            let calls = facts.model.references_named(last_name(&declaration.name)).iter().filter(|reference| {
                matches!(facts.model[reference.expr], Expr::Call(callee, _) if names_an_item(&facts.model, callee))
            });
            let others = facts.uses_of(item).iter().filter(|used| (file, used.owner) != (home, Some(index)));
            places.extend(others.map(|used| used.line).chain(calls.map(|call| call.line)).map(|line| (file, line)));
        };
        add(home, Item::Declaration(index));
        let mut fallbacks = Vec::new();
        for (user, line) in self.users(cause) {
            for (binding, at) in graph[user].facts().bindings.iter().zip(0..) {
                if self.symbols.origin_of(user, binding) == Origin::Declaration(home, index) {
                    add(user, Item::Binding(at));
                }
            }
            // Without a model of the file, its single uses may not be found. Fall back to the user's first line.
            if graph[user].facts().model.symbols().next().is_none() {
                fallbacks.push((user, line));
            }
        }
        fallbacks.retain(|(user, _)| places.iter().all(|(file, _)| file != user));
        [places, fallbacks].concat()
    }

    /// Whether a removed declaration was used without being imported, so that no broken import reveals its users. This
    /// holds for an `impl`, and for a method in a language that has no model.
    fn was_used_without_import(&self, change: &Change) -> bool {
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

/// Whether the removed block `Trait for Type` is explained: `Type` is gone, or its signature changed, as it does with a
/// new `derive`.
fn may_derive(file: &FileDiff, block: &str) -> bool {
    let Some((_, ty)) = block.rsplit_once(" for ") else { return false };
    let [old, new] =
        [&file.before, &file.after].map(|side| Some(&side.as_ref()?.outline.as_ref()?.entry(ty)?.fingerprint));
    old.is_some_and(|old| new.is_none_or(|new| !new.has_signature_of(old)))
}

fn names_an_item(model: &Model, callee: nexus_syntax::model::ExprId) -> bool {
    matches!(model[model.head(callee)], Expr::Item { .. } | Expr::First(_))
}

/// Whether two signatures differ only in their visibility keywords.
fn only_visibility_changed(change: &Change) -> bool {
    const VISIBILITIES: [&str; 4] = ["pub", "public", "protected", "private"];
    fn without_visibility(signature: &str) -> impl Iterator<Item = &str> {
        signature.split(' ').filter(|word| !VISIBILITIES.contains(word) && !word.starts_with("pub("))
    }
    let heads = change.before.as_deref().zip(change.after.as_deref());
    heads.is_some_and(|(before, after)| before != after && without_visibility(before).eq(without_visibility(after)))
}
