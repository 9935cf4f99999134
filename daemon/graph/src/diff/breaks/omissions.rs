//! Finds the literals, patterns and `match` expressions (together, "listings") that omit a newly required member.

use nexus_syntax::Name;
use nexus_syntax::model::{LISTING, SymbolId};
use rustc_hash::FxHashSet;

use super::{Candidate, Defect, OldState, Search};
use crate::check::{Lack, Problem};
use crate::diff::FileDiff;
use crate::members::exhaustiveness::{is_required, listed_names};
use crate::members::{Member, Members};
use crate::{FileId, Graph};

impl Search<'_> {
    pub(super) fn omissions(&self, files: &[FileDiff]) -> Vec<Candidate> {
        let graph = self.graph;
        let new_members: FxHashSet<_> = files.iter().flat_map(|file| newly_required(graph, file)).collect();
        // To save time, evaluate only the listings that name an older required member of the same type. If the type had
        // none, evaluate all listings in its file and that file's importers.
        let (mut siblings, mut files_to_check_fully) = (FxHashSet::default(), FxHashSet::default());
        for &Member { file, symbol } in &new_members {
            let model = &graph[file].facts().model;
            let is_old = |&symbol: &SymbolId| {
                is_required(&graph[file], symbol) && !new_members.contains(&Member { file, symbol })
            };
            match model.children(model[symbol].owner).find(is_old) {
                Some(sibling) => _ = siblings.insert(model.name(model[sibling].name)),
                None => files_to_check_fully.extend(graph.importers(file).chain([file])),
            }
        }
        let files =
            siblings.iter().flat_map(|name| self.files_mentioning(name)).chain(files_to_check_fully.iter().copied());
        let mut candidates = Vec::new();
        for file in graph.in_order(files) {
            let model = &graph[file].facts().model;
            for listing in model.references_named(LISTING) {
                let (names, is_certain) = listed_names(model, listing);
                if !files_to_check_fully.contains(&file) && !names.iter().any(|name| siblings.contains(name)) {
                    continue;
                }
                // A listing that also omits older members is partial on purpose, or belongs to another type of a union.
                let lacks_only_new_ones =
                    |omitted: &Vec<Member>| omitted.iter().all(|member| new_members.contains(member));
                let omitted = self.members.omitted_by(file, listing).into_iter().filter(lacks_only_new_ones);
                let Some(member) = omitted.flatten().next() else { continue };
                let (declaring_file, subject) =
                    (&graph[member.file], graph[member.file].facts().model.full_name(member.symbol));
                candidates.push(Candidate {
                    problem: Problem::in_code(
                        &graph[file].path,
                        listing.line,
                        &subject,
                        Lack::Mention(declaring_file.path.clone()),
                    ),
                    is_certain,
                    defect: Defect::Incomplete(names.into_iter().map(Name::from).collect()),
                    must_have_worked: !is_certain,
                });
            }
        }
        candidates
    }
}

/// Returns the members that became required in a type that already existed. A new type has no users to break.
fn newly_required(graph: &Graph, diff: &FileDiff) -> Vec<Member> {
    let before = diff.before.as_ref().and_then(|version| version.facts()).filter(|facts| facts.flaw.is_none());
    let Some((before, file)) = before.map(|facts| &facts.model).zip(graph.find(diff.path())) else { return Vec::new() };
    let after = &graph[file].facts().model;
    let owners: FxHashSet<_> =
        before.symbols().filter(|&id| before[id].kind.has_members()).map(|id| before.full_name(id)).collect();
    let old: FxHashSet<_> = before
        .symbols()
        .filter(|&id| before.is_member(id))
        .map(|id| (before.full_name(id), before[id].flags.has(nexus_syntax::model::Flags::OPTIONAL)))
        .collect();
    let is_new = |&id: &SymbolId| {
        after[id].owner.is_some_and(|owner| owners.contains(&after.full_name(owner)))
            && !old.contains(&(after.full_name(id), false))
    };
    after
        .symbols()
        .filter(|&id| is_required(&graph[file], id))
        .filter(is_new)
        .map(|symbol| Member { file, symbol })
        .collect()
}

/// Checks whether the listings with exactly these `names` were complete in the old version of `file`.
pub(super) fn old_state(graph: &Graph, members: &Members, file: FileId, names: &[Name]) -> OldState {
    let model = &graph[file].facts().model;
    let mut matching =
        model.references_named(LISTING).iter().filter(|listing| listed_names(model, listing).0 == names).peekable();
    if matching.peek().is_none() {
        OldState::New
    } else if matching.any(|listing| members.omitted_by(file, listing).iter().any(Vec::is_empty)) {
        OldState::Worked
    } else {
        OldState::Failed
    }
}
