//! Writes the prompt for a delegated job, whose agent knows nothing else about the work.

use std::collections::BTreeSet;

use nexus_api::delegation::{Assignment, Breaches, Brief, Scope, ScopeCheck};
use nexus_api::render::{Page, Render, code, text};
use nexus_api::workflow::TaskBrief;
use nexus_api::{DiffQuery, Format, Problem, TargetQuery, secrets};
use nexus_graph::Graph;
use nexus_plans::Planner;
use nexus_plans::plan::Task;
use nexus_plans::scope::{ScopeMatch, ScopePath};

use crate::common::Result;
use crate::features::blast::Reporter;

const TITLE_CHARS: usize = 60;
const MAX_CALLERS: usize = 25;
const MAX_LESSONS: usize = 3;

const RULES: &str = "Follow the conventions of the code around you. You cannot ask questions: if something is unclear or a \
                     STOP condition holds, stop and say why. Do not commit, and do not undo changes that you did not make. \
                     End with a short account of what you did.";

fn entries(patterns: &[String]) -> Vec<ScopePath> {
    patterns.iter().map(|pattern| ScopePath { pattern: pattern.clone(), ..ScopePath::default() }).collect()
}

/// The task of the plan that is being delegated.
pub struct AssignedTask {
    brief: TaskBrief,
    /// The task as `nexus plan show` prints it.
    text: String,
}

pub fn assigned_task(planner: &mut Planner, id: &str) -> Result<AssignedTask> {
    let Some(brief) = planner.briefing(Some(id))?.and_then(|briefing| briefing.task) else {
        return Err(Problem::not_found("no-plan", "there is no plan to take a task from").hint("give a prompt instead"));
    };
    if brief.has_unreadable_scope {
        let detail = format!("the scope of {} has no readable path", brief.id);
        return Err(Problem::bad_input("unreadable-scope", detail).hint("`nexus plan lint` shows where"));
    }
    let text = planner.plan_report(Some(id))?.render(Format::Text, false).unwrap_or_default();
    Ok(AssignedTask { brief, text })
}

/// Finds the changed files that a job was not allowed to change.
pub fn check_scope(graph: &Graph, ScopeCheck { scope, changed: mut outside }: ScopeCheck) -> Breaches {
    let mut task = Task::default();
    (task.scope, task.out_of_scope) = (entries(&scope.within), entries(&scope.forbidden));
    outside.retain(|path| task.scope_match(path, |path| graph.find(path).is_some()) != ScopeMatch::Inside);
    Breaches { outside }
}

pub fn brief(reporter: &mut Reporter, assignment: &Assignment, task: Option<AssignedTask>) -> Result<Brief> {
    let (task, section) = task.map(|task| (task.brief, task.text)).unzip();
    let (tree, root) = (&*reporter.analyzer.tree, reporter.analyzer.tree.root.clone());
    let request = assignment.prompt.as_deref().unwrap_or_default().trim();
    let files = assignment.files.iter().filter_map(|input| {
        let inside = std::path::Path::new(input).strip_prefix(&*root).ok().and_then(|path| path.to_str());
        inside.map(str::to_owned).or_else(|| nexus_graph::paths::join(&tree.cwd, input.trim()))
    });
    let scope = Scope {
        within: task.iter().flat_map(|task| task.scope.iter().cloned()).chain(files).collect(),
        forbidden: task.as_ref().map(|task| task.out_of_scope.clone()).unwrap_or_default(),
    };
    for path in scope.within.iter().chain(&scope.forbidden) {
        secrets::refuse("scope", path)?;
    }
    let title = match &task {
        Some(task) => format!("{}: {}", task.id, secrets::redact(&task.title)),
        None if secrets::find(request).is_some() => "A prompt that holds a credential".into(),
        None => {
            let line = request.lines().next().unwrap_or_default();
            line.char_indices().nth(TITLE_CHARS).map_or(line.into(), |(end, _)| format!("{}…", &line[..end]))
        }
    };

    let in_scope: BTreeSet<_> =
        entries(&scope.within).iter().flat_map(|entry| entry.select_in(&tree.graph)).map(str::to_owned).collect();
    let targets = TargetQuery {
        target: in_scope.iter().map(|path| root.join(path).display().to_string()).collect(),
        depth: Some(1),
        ..TargetQuery::default()
    };
    let outcome =
        (!in_scope.is_empty()).then(|| reporter.analyzer.outcome(&targets, &DiffQuery::default())).transpose()?;
    let callers: Vec<_> = outcome
        .iter()
        .flat_map(|outcome| &outcome.radius.reach.impacts)
        .filter(|impact| !in_scope.contains(&*impact.file))
        .collect();
    let lessons = reporter.memory().relevant_lessons(&scope.within, &format!("{title} {request}"), MAX_LESSONS);

    let facts = Page::markdown(false, |page| {
        for (heading, paths) in [("Change only these", &scope.within), ("Do not touch", &scope.forbidden)] {
            page.section(heading, paths.len(), 0, paths.iter().map(|path| vec![code(path)]));
        }
        let listed = callers.iter().take(MAX_CALLERS).map(|caller| {
            let used = caller.symbol.iter().flat_map(|symbol| [text(" uses "), code(symbol.as_str())]);
            std::iter::once(code(format!("{}:{}", caller.file, caller.line.unwrap_or(1)))).chain(used).collect()
        });
        page.section("Callers that must keep working", callers.len().min(MAX_CALLERS), 0, listed);
        page.section(
            "Lessons from earlier work",
            lessons.len(),
            0,
            lessons.iter().map(|lesson| vec![code(lesson.one_line())]),
        );
    });
    let parts = [request, section.as_deref().unwrap_or_default().trim(), facts.trim(), RULES];
    let prompt = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
    Ok(Brief { root: root.display().to_string(), title, task: task.map(|task| task.id), prompt, scope })
}
