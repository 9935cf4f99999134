//! The routes of blast reports and affected tests.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use nexus_api::{
    BlastReport, DiffQuery, Explanation, FileQuery, Question, TargetQuery, TaskQuery, TestsReport, Written,
};
use nexus_graph::Path;
use xxhash_rust::xxh3::xxh3_128;

use crate::features::blast::{explain_file, list_cap};
use crate::http::{Answer, App, Params, RouteResult, Routes, routes_of};

/// An answer is cached only if it took longer than this.
const WORTH_KEEPING: Duration = Duration::from_millis(1);
const KEPT_ANSWERS: u128 = 256;
/// A repository gets one cache slot for this many files. A small one needs few, as its answers are quick to compute.
const FILES_PER_KEPT_ANSWER: u128 = 32;
const MAX_KEPT_ENTRIES: usize = 500;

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
) -> RouteResult {
    app.ask(question, move |project, question| {
        let mut reporter = project.reporter();
        let (scope, tree) = (reporter.analyzer.default_scope()?, &*reporter.analyzer.tree);
        let (cache, root) = (Arc::clone(&tree.cache), tree.root.clone());
        let asked = xxh3_128(format!("{:?}", (scope, &tree.cwd, question, &targets, &diff)).as_bytes());
        let slots = KEPT_ANSWERS.min(1 + tree.graph.file_count() as u128 / FILES_PER_KEPT_ANSWER);
        let (slot, key) = (format!("answer {}", asked % slots.next_power_of_two()), (asked, tree.graph.digest()));
        // Lessons can change while the graph does not, so a cached answer is used only if its lessons are still the
        // same.
        let digest = |lessons: &[_], total: usize| xxh3_128(format!("{lessons:?} {total}").as_bytes());
        if let Some((kept_for, answer, files, carried)) =
            cache.get::<((u128, u128), Answer, Vec<Path>, u128)>(&root, &slot)
            && kept_for == key
            && let (lessons, total) = reporter.lessons(&files, question)
            && digest(&lessons, total) == carried
        {
            return Ok(answer);
        }
        let started = Instant::now();
        let outcome = reporter.analyzer.outcome_listing(list_cap(question), &targets, &diff)?;
        let report = reporter.report(&outcome, question);
        let answer = Answer::to(question, &report)?.with_level(report.level);
        if outcome.depends_only_on_graph
            && started.elapsed() > WORTH_KEEPING
            && report.impacts.len() + report.possible.len() + report.tests.len() + outcome.files.len()
                <= MAX_KEPT_ENTRIES
        {
            let carried = digest(&report.lessons, report.totals.lessons);
            cache.put(&root, &slot, (key, answer.clone(), outcome.files.clone(), carried));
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
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &explain_file(&project.tree, question, &file)?))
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
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &project.reporter().write_task_report(&task, &targets, &diff)?)
    })
    .await
}

/// Lists the tests that some targets or the change can reach, likeliest to fail first, with commands.
#[utoipa::path(get, path = "/tests", tag = "changes", params(Question, TargetQuery, DiffQuery), responses((status = OK, body = TestsReport)))]
async fn tests(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(targets): Params<TargetQuery>,
    Params(diff): Params<DiffQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        let outcome = project.analyzer().outcome_listing(question.cap(0), &targets, &diff)?;
        Answer::to(question, &outcome.tests_report(&project.tree, question))
    })
    .await
}
