//! Puts what an analysis found into the words and types of the API.

use nexus_api::render::counted;
use nexus_api::{self as api, Defect, DiffQuery, Finding, Findings, PossibleUse, Question};
use nexus_graph::blast::{Blind, Level, Scope, Uncertainty};
use nexus_graph::check::{Breach, Lack, Mismatch, Problem, Shortfall, count_by_kind};

use super::Analyzer;
use crate::common::Result;

/// Counts problems by kind, as in `2 broken imports and 1 broken use`.
pub fn count_broken(problems: &[Problem]) -> String {
    let kinds = count_by_kind(problems).into_iter().filter(|(count, _)| *count > 0);
    kinds.map(|(count, noun)| counted(count, &format!("broken {noun}"))).collect::<Vec<_>>().join(" and ")
}

pub fn defect(problem: &Problem) -> Defect {
    let kind = match problem.lack {
        Lack::Target | Lack::Export(..) | Lack::Dependency | Lack::WorkspacePackage => "import",
        Lack::Declaration => "missing-declaration",
        Lack::Member(_) => "missing-member",
        Lack::Visibility(_) => "hidden-member",
        Lack::Conformance(_) => "unimplemented",
        Lack::Mention(_) => "omitted-member",
        Lack::Arguments(Mismatch::TooFew { .. }, _) => "too-few-arguments",
        Lack::Arguments(Mismatch::TooMany { .. }, _) => "too-many-arguments",
        Lack::Arguments(Mismatch::UnknownKeyword(_), _) => "unknown-keyword",
    };
    let Finding { file, line, message } = finding(problem);
    Defect { file, line, kind: kind.into(), message, change: None }
}

pub fn possible_use(problem: &Problem) -> PossibleUse {
    let message = match &problem.lack {
        Lack::Conformance(shortfall) => format!("{} may not implement {}", shortfall.ty.0, problem.specifier),
        Lack::Mention(_) => format!("leaves out {}, which it may need", problem.specifier),
        _ => format!("may use {}, which is gone", problem.specifier),
    };
    PossibleUse { file: problem.file.to_string(), line: problem.line, message: Some(message) }
}

pub fn finding(problem: &Problem) -> Finding {
    let message = match &problem.lack {
        Lack::Member(file) => format!("uses {}, which is gone from {file}", problem.specifier),
        Lack::Declaration => format!("uses {}, which is gone from this file", problem.specifier),
        Lack::Visibility(file) => format!("uses {}, which {file} has made inaccessible from here", problem.specifier),
        Lack::Mention(file) => format!("leaves out {}, which is new in {file}", problem.specifier),
        Lack::Conformance(shortfall) => {
            let Shortfall { breach, ty: (name, file), .. } = &**shortfall;
            let ty = if name.is_empty() {
                "an anonymous class".into()
            } else if *file == problem.file {
                name.to_string()
            } else {
                format!("{name} of {file}")
            };
            match breach {
                Breach::Lacks => format!("{ty} does not implement {}", problem.specifier),
                Breach::Differs => format!("{ty} implements {} with another signature", problem.specifier),
                Breach::Stray => format!("{} overrides nothing", problem.specifier),
            }
        }
        Lack::Arguments(mismatch, _) => {
            let fault = match mismatch {
                Mismatch::TooFew { missing } if missing.is_empty() => "with too few arguments".into(),
                Mismatch::TooFew { missing } => format!("without an argument for {missing}"),
                Mismatch::TooMany { most: 0 } => "with too many arguments: it takes none by position".into(),
                Mismatch::TooMany { most } => format!("with too many arguments: it takes at most {most}"),
                Mismatch::UnknownKeyword(keyword) => format!("with the keyword {keyword}, which it does not take"),
            };
            format!("calls {} {fault}", problem.specifier)
        }
        Lack::Export(name, module) if !problem.is_stated => {
            format!("uses {}, but {module} has no {name}", problem.specifier)
        }
        Lack::Target if !problem.is_stated => format!("uses {}, which does not exist", problem.specifier),
        Lack::Export(name, module)
            if let Some(from) = problem.specifier.strip_suffix(&format!(".{name}"))
                && module.contains(".py") =>
        {
            format!(
                "imports {name} from {:?}, but {module} does not define it",
                if from.trim_matches('.').is_empty() { format!("{from}.") } else { from.into() }
            )
        }
        Lack::Export(name, module) if matches!(nexus_syntax::language_of(module), "java" | "rust") => {
            format!("imports {:?}, but {module} has no {name} that it can see", problem.specifier)
        }
        Lack::Export(name, module) => {
            format!("imports {name} from {:?}, but {module} does not export it", problem.specifier)
        }
        Lack::Target => format!("imports {:?}, which does not exist", problem.specifier),
        Lack::Dependency => {
            format!("imports {:?}, which is neither in the repository nor a dependency", problem.specifier)
        }
        Lack::WorkspacePackage => {
            format!("imports {:?}, whose package is no longer in the workspace", problem.specifier)
        }
    };
    Finding { file: problem.file.to_string(), line: problem.line, message }
}

pub(super) fn findings(
    question: &Question,
    summary: String,
    mut problems: Vec<Defect>,
    possible: &[Problem],
    unknown: &[Uncertainty],
) -> Findings {
    let total = problems.len();
    problems.truncate(question.cap(100));
    Findings {
        problems,
        total,
        possible: possible.iter().take(question.cap(100)).map(possible_use).collect(),
        possible_total: possible.len(),
        summary,
        uncertainties: unknown.iter().map(uncertainty).collect(),
    }
}

pub fn level(level: Level) -> api::Level {
    match level {
        Level::Low => api::Level::Low,
        Level::Medium => api::Level::Medium,
        Level::Unknown => api::Level::Unknown,
        Level::High => api::Level::High,
    }
}

pub fn uncertainty(uncertainty: &Uncertainty) -> api::Uncertainty {
    let kind = match uncertainty.kind {
        Blind::Git => "git",
        Blind::NotAnalysed => "not-analysed",
        Blind::BrokenFile => "broken-file",
        Blind::BrokenConfig => "broken-config",
        Blind::Globals => "globals",
        Blind::AutoImport => "auto-import",
        Blind::Entry => "entry",
        Blind::UnresolvedImport => "unresolved-import",
        Blind::ComputedImport => "computed-import",
        Blind::Depth => "depth",
    };
    let Uncertainty { file, message, decisive, .. } = uncertainty;
    api::Uncertainty {
        kind: kind.into(),
        file: file.as_deref().map(str::to_owned),
        message: message.clone(),
        decisive: *decisive,
    }
}

impl Analyzer<'_> {
    /// Lists what the change broke or, with `all`, every broken import of the work tree.
    pub fn check(&mut self, question: &Question, diff: &DiffQuery, all: bool) -> Result<Findings> {
        let count = |problems: &[Problem]| match problems.len() {
            0 if all => "No broken imports".to_owned(),
            0 => "No broken imports or uses".to_owned(),
            _ => count_broken(problems),
        };
        if all {
            let problems = self.all_problems();
            let summary = format!("{} in {}.", count(&problems), counted(self.tree.graph.health().sources, "file"));
            return Ok(findings(question, summary, problems.iter().map(defect).collect(), &[], &[]));
        }
        let outcome = self.change(diff, Scope::without_tests(0))?;
        let since = outcome.base.as_ref().map_or("", |base| &base.name);
        let summary = format!(
            "{} from {} changed since {since}.",
            count(&outcome.problems),
            counted(outcome.files.len(), "file")
        );
        let hides_problems = |uncertainty: &&Uncertainty| {
            uncertainty.decisive && matches!(uncertainty.kind, Blind::Git | Blind::BrokenFile | Blind::BrokenConfig)
        };
        let unknown: Vec<_> = outcome.uncertainties.iter().filter(hides_problems).cloned().collect();
        Ok(findings(question, summary, outcome.problems.iter().map(defect).collect(), &outcome.possible, &unknown))
    }
}
