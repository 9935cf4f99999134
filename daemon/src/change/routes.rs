//! What a change broke, and where it collides with the work in other worktrees.

use axum::extract::State;
use nexus_api::render::counted;
use nexus_api::{CheckQuery, Defect, DiffQuery, Finding, Findings, PossibleUse, Question};
use nexus_graph::blast::{Blind, Scope, Uncertainty};
use nexus_graph::check::{Breach, Lack, Mismatch, Problem, Shortfall, count_by_kind};
use nexus_graph::diff::clashes;

use crate::Result;
use crate::blast::uncertainty;
use crate::git::{End, Ends, Sibling};
use crate::http::{Answer, Answered, App, Params, Routes, routes_of};
use crate::tree::WorkTree;

pub fn routes() -> Routes {
    routes_of![check, overlap]
}

/// Such as `2 broken imports and 1 broken use`.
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
        Lack::Visibility(file) => format!("uses {}, which {file} no longer lets it see", problem.specifier),
        Lack::Mention(file) => format!("leaves out {}, which is new in {file}", problem.specifier),
        Lack::Conformance(shortfall) => {
            let Shortfall { breach, ty: (name, file), .. } = &**shortfall;
            let ty = match () {
                () if name.is_empty() => "an anonymous class".into(),
                () if *file == problem.file => name.to_string(),
                () => format!("{name} of {file}"),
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

fn findings(
    question: &Question,
    summary: String,
    mut problems: Vec<Defect>,
    possible: &[Problem],
    unseen: &[Uncertainty],
) -> Result<Answer> {
    let total = problems.len();
    problems.truncate(question.cap(100));
    let findings = Findings {
        problems,
        total,
        possible: possible.iter().take(question.cap(100)).map(possible_use).collect(),
        possible_total: possible.len(),
        summary,
        uncertainties: unseen.iter().map(uncertainty).collect(),
    };
    Ok(Answer::to(question, &findings)?.with_findings(total))
}

/// Lists the imports, uses of members and calls that the change broke, or all broken imports.
#[utoipa::path(get, path = "/check", tag = "changes", params(Question, DiffQuery, CheckQuery), responses((status = OK, body = Findings)))]
async fn check(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(diff): Params<DiffQuery>,
    Params(CheckQuery { all }): Params<CheckQuery>,
) -> Answered {
    app.ask(question, move |tree, question| {
        let count = |problems: &[Problem]| match problems.len() {
            0 if all => "No broken imports".to_owned(),
            0 => "No broken imports or uses".to_owned(),
            _ => count_broken(problems),
        };
        if all {
            let problems = tree.all_problems();
            let summary = format!("{} in {}.", count(&problems), counted(tree.graph.health().sources, "file"));
            return findings(question, summary, problems.iter().map(defect).collect(), &[], &[]);
        }
        let outcome = tree.change(&diff, Scope::without_tests(0))?;
        let since = outcome.base.as_ref().map_or("", |base| &base.name);
        let summary = format!(
            "{} from {} changed since {since}.",
            count(&outcome.problems),
            counted(outcome.files.len(), "file")
        );
        let hides_problems =
            |it: &&Uncertainty| it.decisive && matches!(it.kind, Blind::Git | Blind::BrokenFile | Blind::BrokenConfig);
        let unseen: Vec<_> = outcome.uncertainties.iter().filter(hides_problems).cloned().collect();
        findings(question, summary, outcome.problems.iter().map(defect).collect(), &outcome.possible, &unseen)
    })
    .await
}

/// Lists where this worktree's work collides with that of the repository's other worktrees.
#[utoipa::path(get, path = "/overlap", tag = "changes", params(Question), responses((status = OK, body = Findings)))]
async fn overlap(State(app): State<App>, Params(question): Params<Question>) -> Answered {
    let siblings = app.repos.ask(&question.repo, siblings_with_forks).await?;
    let (mut problems, mut unseen) = (Vec::new(), Vec::new());
    for &(ref sibling, fork) in &siblings {
        let root = sibling.root.display().to_string();
        let name = sibling.head.branch.as_ref().unwrap_or(&root);
        // Both are measured from where the two parted, which is what a merge of them would do.
        let since_fork = move |tree: &mut WorkTree| {
            tree.change_between(
                Ends::new(fork, "", End::WorkingTree),
                Scope { finds_new_uses: true, ..Scope::without_tests(0) },
            )
        };
        let theirs = match fork {
            Some(_) => app.repos.ask(&root, since_fork).await.map_err(|problem| problem.detail),
            None => Err("it shares no history with this one".into()),
        };
        match theirs {
            Ok(theirs) => {
                let ours = app.repos.ask(&question.repo, since_fork).await?;
                let found = clashes(&ours.footprint, &theirs.footprint, name).into_iter();
                problems.extend(found.map(|it| Defect {
                    file: it.file.to_string(),
                    line: it.line.unwrap_or(1),
                    kind: "overlap".into(),
                    message: it.message,
                    change: None,
                }));
            }
            Err(cause) => {
                unseen.push(Uncertainty::general(Blind::Git, true, format!("{name} was not compared: {cause}")))
            }
        }
    }
    let found = if problems.is_empty() { "No overlap".into() } else { counted(problems.len(), "overlap") };
    Ok(findings(
        &question,
        format!("{found} with {}.", counted(siblings.len(), "other worktree")),
        problems,
        &[],
        &unseen,
    )?)
}

fn siblings_with_forks(tree: &mut WorkTree) -> Result<Vec<(Sibling, Option<git2::Oid>)>> {
    let git = tree.git()?;
    let (ours, siblings) = (git.head()?.commit, git.siblings()?);
    let with_fork = |sibling: Sibling| {
        let fork = ours.map(|ours| git.merge_base(ours, sibling.head.commit.as_slice())).transpose()?;
        Ok((sibling, fork.flatten()))
    };
    siblings.into_iter().map(with_fork).collect()
}
