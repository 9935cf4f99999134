//! Finds the uses, calls and implementations that a diff broke.
//!
//! The later graph gives the suspects. The earlier one then says which of them were no better before.

mod calls;
mod gone;
mod implementations;
mod omissions;
mod reshaped;

use nexus_syntax::model::{Expr, Model, NameKey, Reference};
use nexus_syntax::{Dialect, Linking, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use self::reshaped::Reshaped;
use super::{Diff, FileDiff};
use crate::check::{Lack, Problem};
use crate::members::Members;
use crate::members::faults::Fit;
use crate::testing::Role;
use crate::{File, FileId, Files, Graph, Path};

/// A place that is at fault in the later graph.
pub(super) struct Suspect {
    problem: Problem,
    is_certain: bool,
    charge: Charge,
    /// Only what used to work counts, as in a test, which may make a mistake on purpose.
    must_have_worked: bool,
}

/// What to look for in the earlier version of a suspect's file. Names are as that file spells them.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Charge {
    Absent(Name),
    Hidden(Name),
    /// A call, with the keyword of each argument that has one.
    Misfit(Name, Form),
    /// A literal, a pattern or a `match`, with the members that it names.
    Incomplete(Vec<Name>),
    /// With the functions that a value of the type may be handed to.
    Unfulfilled {
        ty: Name,
        member: Name,
        callees: Vec<Name>,
    },
}

type Form = Vec<Option<Name>>;

#[derive(Clone, Copy, PartialEq)]
enum Record {
    New,
    Worked,
    Failed,
}

#[derive(Default)]
pub(super) struct Breaks {
    pub certain: Vec<Problem>,
    pub possible: Vec<Problem>,
}

struct Search<'s> {
    graph: &'s Graph,
    later: &'s dyn Files,
    members: Members<'s>,
    reshaped: Reshaped<'s>,
    edited: FxHashSet<&'s Path>,
    gains_a_macro: bool,
}

/// The graph must be at the later side.
pub(super) fn suspects(graph: &Graph, &Diff { files, after, .. }: &Diff) -> Vec<Suspect> {
    let search = Search {
        graph,
        later: after,
        members: Members::new(graph),
        reshaped: Reshaped::by(files),
        edited: files.iter().map(FileDiff::path).collect(),
        gains_a_macro: super::moves::gains_a_macro(graph, files),
    };
    let all = [
        search.misfits(),
        search.uses_of_the_gone(),
        search.uses_of_the_hidden(),
        search.unfulfilled(),
        search.omissions(files),
    ];
    let is_meant = |it: &Problem| graph.find(&it.file).is_some_and(|id| graph[id].facts().extras().suppresses(it.line));
    all.into_iter().flatten().filter(|suspect| !is_meant(&suspect.problem)).collect()
}

/// The graph must be at the earlier side. `former` gives the path that a file had there.
pub(super) fn convict(graph: &Graph, suspects: Vec<Suspect>, former: &dyn Fn(&Path) -> Path) -> Breaks {
    let (members, mut known, mut breaks) = (Members::new(graph), FxHashMap::default(), Breaks::default());
    for Suspect { problem, is_certain, charge, must_have_worked } in suspects {
        let look_up = |(path, charge): &(Path, Charge)| {
            graph.find(&former(path)).map_or(Record::New, |file| record(graph, &members, file, charge))
        };
        match known.entry((problem.file.clone(), charge)).or_insert_with_key(look_up) {
            Record::Failed => {}
            Record::New if must_have_worked => {}
            _ if is_certain => breaks.certain.push(problem),
            _ => breaks.possible.push(problem),
        }
    }
    breaks.possible.sort();
    breaks.possible.dedup();
    breaks
}

fn record(graph: &Graph, members: &Members, file: FileId, charge: &Charge) -> Record {
    let model = &graph[file].facts().model;
    let (name, form) = match charge {
        Charge::Absent(name) | Charge::Hidden(name) => (name, None),
        Charge::Misfit(name, form) => (name, Some(form)),
        Charge::Incomplete(names) => return omissions::record(graph, members, file, names),
        Charge::Unfulfilled { ty, member, callees } => {
            return implementations::record(graph, members, file, [ty, member], callees);
        }
    };
    let alike = model.references_named(name).iter().filter(|it| form.is_none() || form_of(model, it).as_ref() == form);
    let fits: Vec<_> = alike.map(|reference| members.fit(file, reference)).collect();
    let is_the_same_fault = |fit: &Fit| {
        matches!((charge, fit), (Charge::Misfit(..), Fit::Misfit { .. }) | (Charge::Hidden(_), Fit::Hidden(_)))
    };
    match () {
        () if fits.iter().any(is_the_same_fault) => Record::Failed,
        () if fits.iter().any(|fit| !matches!(fit, Fit::Absent { .. })) => Record::Worked,
        () => Record::New,
    }
}

impl Search<'_> {
    fn spelling<'n>(&'n self, name: &'n str) -> impl Iterator<Item = FileId> {
        let key = NameKey::new(name);
        self.graph.files().filter(move |&file| self.graph[file].facts().model.find_name(key).is_some())
    }

    fn suspect(&self, file: FileId, reference: &Reference, subject: String, lack: Lack) -> Suspect {
        let (file, model) = (&self.graph[file], &self.graph[file].facts().model);
        let name = model.name(reference.name).into();
        let charge = match lack {
            Lack::Arguments(..) => Charge::Misfit(name, form_of(model, reference).unwrap_or_default()),
            Lack::Visibility(_) => Charge::Hidden(name),
            _ => Charge::Absent(name),
        };
        let problem = Problem::in_code(&file.path, reference.line, &subject, lack);
        Suspect { problem, is_certain: true, charge, must_have_worked: file.role != Role::Code }
    }
}

fn form_of(model: &Model, reference: &Reference) -> Option<Form> {
    let Expr::Call(_, arguments) = model[reference.expr] else { return None };
    let keyword = |&id| if let Expr::Keyword(name, _) = model[id] { Some(model.name(name).into()) } else { None };
    Some(model[arguments].iter().map(keyword).collect())
}

fn is_compiled(file: &File) -> bool {
    file.language.is_some_and(|language| language.linking != Linking::Python)
}

/// Whether a compiler rejects a member that the declared type lacks.
fn is_typed(file: &File) -> bool {
    is_compiled(file) || Dialect::of(&file.path).is_some_and(Dialect::is_typescript)
}
