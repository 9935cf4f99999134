//! The routes of blast reports and affected tests.

use std::time::{Duration, Instant};

use axum::extract::State;
use nexus_api::render::task_report;
use nexus_api::{
    BlastReport, DiffQuery, Explanation, FileQuery, Format, Problem, Question, TargetQuery, TaskQuery, TestsReport,
    Written,
};
use nexus_graph::Path;
use nexus_graph::blast::{Reach, uncertainties};
use nexus_workspace::files::KNOWLEDGE;
use nexus_workspace::memory::secrets;
use xxhash_rust::xxh3::xxh3_128;

use super::uncertainty;
use crate::http::{Answer, Answered, App, Params, Routes, routes_of};
use crate::tree::WorkTree;
use crate::{Result, file_problem};

/// An answer that took less than this is not worth its place in the cache.
const WORTH_KEEPING: Duration = Duration::from_millis(1);
const KEPT_ANSWERS: u128 = 256;
/// Any edit outdates every kept answer, and a small repository's are quickly made again.
const FILES_PER_KEPT_ANSWER: u128 = 32;
const MAX_KEPT_ENTRIES: usize = 500;
const EXPLAINED_DEPENDENTS: usize = 100;

pub fn routes() -> Routes {
    routes_of![blast, explain, write_task_report, tests]
}

/// Says who is affected by some targets, or by the change.
///
/// The `nexus-level` header repeats the level, for callers that ask for text.
#[utoipa::path(get, path = "/blast", tag = "changes", params(Question, TargetQuery, DiffQuery), responses((status = OK, body = BlastReport)))]
async fn blast(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(targets): Params<TargetQuery>,
    Params(diff): Params<DiffQuery>,
) -> Answered {
    app.ask(question, move |tree, question| {
        let asked = xxh3_128(format!("{:?}", (tree.default_scope()?, &tree.cwd, question, &targets, &diff)).as_bytes());
        let slots = KEPT_ANSWERS.min(1 + tree.graph.file_count() as u128 / FILES_PER_KEPT_ANSWER);
        let (slot, key) = (format!("answer {}", asked % slots.next_power_of_two()), (asked, tree.graph.digest()));
        // Lessons change apart from the graph, so an answer is kept with its files and the lessons that it carried.
        let digest = |lessons: &[_], total: usize| xxh3_128(format!("{lessons:?} {total}").as_bytes());
        if let Some((kept_for, answer, files, carried)) =
            tree.cache.get::<((u128, u128), Answer, Vec<Path>, u128)>(&tree.root, &slot)
            && kept_for == key
            && let (lessons, total) = super::report::lessons(tree, &files, question)
            && digest(&lessons, total) == carried
        {
            return Ok(answer);
        }
        let started = Instant::now();
        let outcome = tree.outcome_listing(super::report::list_cap(question), &targets, &diff)?;
        let report = outcome.report(tree, question);
        let answer = Answer::to(question, &report)?.with_level(report.level);
        if outcome.depends_only_on_graph
            && started.elapsed() > WORTH_KEEPING
            && report.impacts.len() + report.possible.len() + report.tests.len() + outcome.files.len()
                <= MAX_KEPT_ENTRIES
        {
            let carried = digest(&report.lessons, report.totals.lessons);
            tree.cache.put(&tree.root, &slot, (key, answer.clone(), outcome.files.clone(), carried));
        }
        Ok(answer)
    })
    .await
}

/// Lists the files that import one file, whatever they use of it.
#[utoipa::path(get, path = "/blast/explain", tag = "changes", params(Question, FileQuery), responses((status = OK, body = Explanation)))]
async fn explain(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(FileQuery { file }): Params<FileQuery>,
) -> Answered {
    app.ask(question, move |tree, question| {
        let (id, graph) = (tree.locate_file(&file)?, &tree.graph);
        let importers = graph.in_order(graph.importers(id));
        let unseen = uncertainties(graph, &[id.into()], &Reach::default(), 1);
        let explanation = Explanation {
            file: graph[id].path.to_string(),
            dependents: importers
                .iter()
                .take(question.cap(EXPLAINED_DEPENDENTS))
                .map(|&id| graph[id].path.to_string())
                .collect(),
            total: importers.len(),
            uncertainties: unseen.iter().filter(|it| it.decisive).map(uncertainty).collect(),
        };
        Answer::to(question, &explanation)
    })
    .await
}

/// Writes a blast report to `.opencode/knowledge/blast/task-ID.md` and `.json`.
#[utoipa::path(post, path = "/blast/task", tag = "changes", params(Question, TaskQuery, TargetQuery, DiffQuery), responses((status = OK, body = Written)))]
async fn write_task_report(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(TaskQuery { task }): Params<TaskQuery>,
    Params(targets): Params<TargetQuery>,
    Params(diff): Params<DiffQuery>,
) -> Answered {
    app.ask(question, move |tree, question| Answer::to(question, &tree.write_task_report(&task, &targets, &diff)?.1))
        .await
}

impl WorkTree {
    pub fn write_task_report(
        &mut self,
        task: &str,
        targets: &TargetQuery,
        diff: &DiffQuery,
    ) -> Result<(BlastReport, Written)> {
        secrets::refuse("task's id", task)?;
        let id = task.strip_prefix("task-").unwrap_or(task);
        if id.is_empty() || id.len() > 100 || !id.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
            return Err(Problem::bad_input("bad-task", format!("{task:?} is not a task id"))
                .hint("use letters, digits, `.`, `_` and `-`"));
        }
        let complete = Question { format: Some(Format::Json), ..Question::default() };
        let report = self.outcome_listing(usize::MAX, targets, diff)?.report(self, &complete);
        let markdown = task_report(&report, &self.index_health(0), &crate::now());
        let mut files = Vec::new();
        for (extension, text) in [("md", markdown), ("json", Answer::to(&complete, &report)?.into_body())] {
            let path = format!("{KNOWLEDGE}/blast/task-{id}.{extension}");
            self.workspace().write_report(&path, &text).map_err(file_problem)?;
            files.push(path);
        }
        Ok((report, Written { files }))
    }
}

/// Lists the tests that some targets or the change can reach, likeliest to fail first, with commands.
#[utoipa::path(get, path = "/tests", tag = "changes", params(Question, TargetQuery, DiffQuery), responses((status = OK, body = TestsReport)))]
async fn tests(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(targets): Params<TargetQuery>,
    Params(diff): Params<DiffQuery>,
) -> Answered {
    app.ask(question, move |tree, question| {
        let outcome = tree.outcome_listing(question.cap(0), &targets, &diff)?;
        Answer::to(question, &outcome.tests_report(tree, question))
    })
    .await
}
