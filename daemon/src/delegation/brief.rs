//! The prompt for an executor that knows nothing else of the work.

use std::collections::BTreeSet;

use nexus_api::delegation::{Assignment, Brief, Scope};
use nexus_api::render::{Page, Render, code, text};
use nexus_api::{DiffQuery, Format, Problem, TargetQuery};
use nexus_workspace::memory::secrets;
use nexus_workspace::workflow::scope::ScopePath;

use crate::Result;
use crate::tree::WorkTree;

const TITLE_CHARS: usize = 60;
const MAX_CALLERS: usize = 25;
const MAX_LESSONS: usize = 3;

const RULES: &str = "Follow the conventions of the code around you. You cannot ask questions: if something is unclear or a \
                     STOP condition holds, stop and say why. Do not commit, and do not undo changes that you did not make. \
                     End with a short account of what you did.";

pub(super) fn entries(patterns: &[String]) -> Vec<ScopePath> {
    patterns.iter().map(|pattern| ScopePath { pattern: pattern.clone(), ..ScopePath::default() }).collect()
}

impl WorkTree {
    pub(super) fn delegation_brief(&mut self, assignment: &Assignment) -> Result<Brief> {
        let no_task =
            || Problem::not_found("no-plan", "there is no plan to take a task from").hint("give a prompt instead");
        let task = assignment
            .task
            .as_deref()
            .map(|id| self.briefing(Some(id))?.and_then(|it| it.task).ok_or_else(no_task))
            .transpose()?;
        if let Some(task) = task.as_ref().filter(|task| task.has_unreadable_scope) {
            return Err(Problem::bad_input(
                "unreadable-scope",
                format!("the scope of {} has no readable path", task.id),
            )
            .hint("`nexus plan lint` shows where"));
        }
        let request = assignment.prompt.as_deref().unwrap_or_default().trim();
        let files = assignment.files.iter().filter_map(|typed| {
            let inside = std::path::Path::new(typed).strip_prefix(&*self.root).ok().and_then(|it| it.to_str());
            inside.map(str::to_owned).or_else(|| nexus_graph::paths::join(&self.cwd, typed.trim()))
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
        let section = assignment.task.as_deref().map(|id| self.plan_report(Some(id))).transpose()?;
        let section = section.and_then(|task| task.render(Format::Text, false));

        let in_scope: BTreeSet<_> =
            entries(&scope.within).iter().flat_map(|entry| entry.select_in(&self.graph)).map(str::to_owned).collect();
        let targets = TargetQuery {
            target: in_scope.iter().map(|path| self.root.join(path).display().to_string()).collect(),
            depth: Some(1),
            ..TargetQuery::default()
        };
        let outcome = (!in_scope.is_empty()).then(|| self.outcome(&targets, &DiffQuery::default())).transpose()?;
        let callers: Vec<_> =
            outcome.iter().flat_map(|it| &it.radius.reach.impacts).filter(|it| !in_scope.contains(&*it.file)).collect();
        let lessons = self.relevant_lessons(&scope.within, &format!("{title} {request}"), MAX_LESSONS);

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
        Ok(Brief { root: self.root.display().to_string(), title, task: task.map(|task| task.id), prompt, scope })
    }
}
