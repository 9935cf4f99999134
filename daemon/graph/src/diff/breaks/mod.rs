//! Finds the uses, calls and implementations that a diff broke.
//!
//! Candidates are first collected in the graph after the diff. Each is then checked in the graph before the diff, and
//! dropped if it was already broken there.

mod api_changes;
mod calls;
mod implementations;
mod omissions;
mod removed;

use nexus_syntax::model::{Expr, Model, NameKey, Reference};
use nexus_syntax::{Dialect, Linking, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use self::api_changes::ApiChanges;
use super::{Diff, FileDiff};
use crate::check::{Lack, Problem};
use crate::members::Members;
use crate::members::validity::Validity;
use crate::testing::Role;
use crate::{File, FileId, Files, Graph, Path};

/// A place that is broken after the diff. It is reported unless it was already broken before.
pub(super) struct Candidate {
    problem: Problem,
    is_certain: bool,
    defect: Defect,
    /// Whether to report the place only if it existed and worked before. A new test may make a mistake on purpose.
    must_have_worked: bool,
}

/// What is wrong with a candidate, in a form that can be looked up in the old version of its file.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Defect {
    Absent(Name),
    Hidden(Name),
    /// A call whose arguments do not fit, identified by the callee's name and the keywords of its arguments.
    ArgumentMismatch(Name, ArgumentKeywords),
    /// A literal, pattern or `match` that omits a member, identified by the members that it names.
    Incomplete(Vec<Name>),
    /// A type that does not conform. `callees` are the Go functions to which a value of the type may be passed.
    Violation {
        ty: Name,
        member: Name,
        callees: Vec<Name>,
    },
}

/// One entry for each argument of a call: its keyword, or `None` if it is positional.
type ArgumentKeywords = Vec<Option<Name>>;

/// The state of a candidate before the diff.
#[derive(Clone, Copy, PartialEq)]
enum OldState {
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
    after_files: &'s dyn Files,
    members: Members<'s>,
    api_changes: ApiChanges<'s>,
    edited: FxHashSet<&'s Path>,
    gains_a_macro: bool,
}

/// Collects the places that the diff may have broken. The graph must be in its state after the diff.
pub(super) fn candidates(graph: &Graph, &Diff { files, after, .. }: &Diff) -> Vec<Candidate> {
    let search = Search {
        graph,
        after_files: after,
        members: Members::new(graph),
        api_changes: ApiChanges::of(files),
        edited: files.iter().map(FileDiff::path).collect(),
        gains_a_macro: super::hidden_names::gains_a_macro(graph, files),
    };
    let all = [
        search.mismatched_calls(),
        search.uses_of_removed_members(),
        search.uses_of_hidden_members(),
        search.violations(),
        search.omissions(files),
    ];
    let is_suppressed = |problem: &Problem| {
        graph.find(&problem.file).is_some_and(|id| graph[id].facts().language_facts().suppresses(problem.line))
    };
    all.into_iter().flatten().filter(|candidate| !is_suppressed(&candidate.problem)).collect()
}

/// Keeps the candidates that were not already broken. The graph must be in its state before the diff, and `old_path`
/// gives the path that a file had then.
pub(super) fn keep_new_breaks(graph: &Graph, candidates: Vec<Candidate>, old_path: &dyn Fn(&Path) -> Path) -> Breaks {
    let (members, mut known, mut breaks) = (Members::new(graph), FxHashMap::default(), Breaks::default());
    for Candidate { problem, is_certain, defect, must_have_worked } in candidates {
        let look_up = |(path, defect): &(Path, Defect)| {
            graph.find(&old_path(path)).map_or(OldState::New, |file| old_state(graph, &members, file, defect))
        };
        match known.entry((problem.file.clone(), defect)).or_insert_with_key(look_up) {
            OldState::Failed => {}
            OldState::New if must_have_worked => {}
            _ if is_certain => breaks.certain.push(problem),
            _ => breaks.possible.push(problem),
        }
    }
    breaks.possible.sort();
    breaks.possible.dedup();
    breaks
}

fn old_state(graph: &Graph, members: &Members, file: FileId, defect: &Defect) -> OldState {
    let model = &graph[file].facts().model;
    let (name, keywords) = match defect {
        Defect::Absent(name) | Defect::Hidden(name) => (name, None),
        Defect::ArgumentMismatch(name, keywords) => (name, Some(keywords)),
        Defect::Incomplete(names) => return omissions::old_state(graph, members, file, names),
        Defect::Violation { ty, member, callees } => {
            return implementations::old_state(graph, members, file, [ty, member], callees);
        }
    };
    let matching = model
        .references_named(name)
        .iter()
        .filter(|reference| keywords.is_none() || argument_keywords(model, reference).as_ref() == keywords);
    let results: Vec<_> = matching.map(|reference| members.check_reference(file, reference)).collect();
    let is_the_same_defect = |validity: &Validity| {
        matches!(
            (defect, validity),
            (Defect::ArgumentMismatch(..), Validity::ArgumentMismatch { .. })
                | (Defect::Hidden(_), Validity::Hidden(_))
        )
    };
    if results.iter().any(is_the_same_defect) {
        OldState::Failed
    } else if results.iter().any(|validity| !matches!(validity, Validity::Absent { .. })) {
        OldState::Worked
    } else {
        OldState::New
    }
}

impl Search<'_> {
    fn files_mentioning<'n>(&'n self, name: &'n str) -> impl Iterator<Item = FileId> {
        let key = NameKey::new(name);
        self.graph.files().filter(move |&file| self.graph[file].facts().model.find_name(key).is_some())
    }

    fn candidate(&self, file: FileId, reference: &Reference, subject: String, lack: Lack) -> Candidate {
        let (file, model) = (&self.graph[file], &self.graph[file].facts().model);
        let name = model.name(reference.name).into();
        let defect = match lack {
            Lack::Arguments(..) => {
                Defect::ArgumentMismatch(name, argument_keywords(model, reference).unwrap_or_default())
            }
            Lack::Visibility(_) => Defect::Hidden(name),
            _ => Defect::Absent(name),
        };
        let problem = Problem::in_code(&file.path, reference.line, &subject, lack);
        Candidate { problem, is_certain: true, defect, must_have_worked: file.role != Role::Code }
    }
}

fn argument_keywords(model: &Model, reference: &Reference) -> Option<ArgumentKeywords> {
    let Expr::Call(_, arguments) = model[reference.expr] else { return None };
    let keyword = |&id| if let Expr::Keyword(name, _) = model[id] { Some(model.name(name).into()) } else { None };
    Some(model[arguments].iter().map(keyword).collect())
}

fn is_compiled(file: &File) -> bool {
    file.language.is_some_and(|language| language.linking != Linking::Python)
}

/// Whether the file has a compiler that rejects the use of a missing member.
fn is_type_checked(file: &File) -> bool {
    is_compiled(file) || Dialect::of(&file.path).is_some_and(Dialect::is_typescript)
}
