//! The literals, patterns and `match` expressions that leave out a member which is newly required.

use nexus_syntax::Name;
use nexus_syntax::model::{LISTING, SymbolId};
use rustc_hash::FxHashSet;

use super::{Charge, Record, Search, Suspect};
use crate::check::{Lack, Problem};
use crate::diff::FileDiff;
use crate::members::listings::{is_required, listed_names};
use crate::members::{Member, Members};
use crate::{FileId, Graph};

impl Search<'_> {
    pub(super) fn omissions(&self, files: &[FileDiff]) -> Vec<Suspect> {
        let graph = self.graph;
        let demanded: FxHashSet<_> = files.iter().flat_map(|file| newly_required(graph, file)).collect();
        // Only the listings that name a sibling of a new member are evaluated.
        let (mut siblings, mut near_a_first_demand) = (FxHashSet::default(), FxHashSet::default());
        for &Member { file, symbol } in &demanded {
            let model = &graph[file].facts().model;
            let is_old =
                |&symbol: &SymbolId| is_required(&graph[file], symbol) && !demanded.contains(&Member { file, symbol });
            match model.children(model[symbol].owner).find(is_old) {
                Some(sibling) => _ = siblings.insert(model.name(model[sibling].name)),
                None => near_a_first_demand.extend(graph.importers(file).chain([file])),
            }
        }
        let files = siblings.iter().flat_map(|name| self.spelling(name)).chain(near_a_first_demand.iter().copied());
        let mut suspects = Vec::new();
        for file in graph.in_order(files) {
            let model = &graph[file].facts().model;
            for listing in model.references_named(LISTING) {
                let (names, is_certain) = listed_names(model, listing);
                if !near_a_first_demand.contains(&file) && !names.iter().any(|name| siblings.contains(name)) {
                    continue;
                }
                // A listing that lacks older members too is meant to be partial, or is of another alternative.
                let lacks_only_new_ones =
                    |omitted: &Vec<Member>| omitted.iter().all(|member| demanded.contains(member));
                let omitted = self.members.omitted_by(file, listing).into_iter().filter(lacks_only_new_ones);
                let Some(member) = omitted.flatten().next() else { continue };
                let (home, subject) = (&graph[member.file], graph[member.file].facts().model.full_name(member.symbol));
                suspects.push(Suspect {
                    problem: Problem::in_code(
                        &graph[file].path,
                        listing.line,
                        &subject,
                        Lack::Mention(home.path.clone()),
                    ),
                    is_certain,
                    charge: Charge::Incomplete(names.into_iter().map(Name::from).collect()),
                    must_have_worked: !is_certain,
                });
            }
        }
        suspects
    }
}

/// The required members that a type did not require before. Those of a new type oblige nobody.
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

/// How the listings of these names stood in the earlier version of a file.
pub(super) fn record(graph: &Graph, members: &Members, file: FileId, names: &[Name]) -> Record {
    let model = &graph[file].facts().model;
    let mut alike =
        model.references_named(LISTING).iter().filter(|listing| listed_names(model, listing).0 == names).peekable();
    if alike.peek().is_none() {
        Record::New
    } else if alike.any(|listing| members.omitted_by(file, listing).iter().any(Vec::is_empty)) {
        Record::Worked
    } else {
        Record::Failed
    }
}
