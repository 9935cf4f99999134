//! The routes of plans, gates and tasks. None of them runs a command or changes git.

use axum::extract::State;
use nexus_api::workflow::*;
use nexus_api::{Level, Question};
use serde_json::Value;

use crate::common::Result;
use crate::http::{Answer, App, Body, Params, RouteResult, Routes, routes_of};

pub fn routes() -> Routes {
    routes_of![
        plan_show,
        plan_new,
        plan_list,
        plan_lint,
        plan_waves,
        plan_choose,
        plan_handover,
        plan_resume,
        plan_cleanup,
        plan_final_check,
        plan_archive,
        plan_records,
        plan_merge,
        next,
        drift,
        reconcile,
        docs_status,
        gates_status,
        gates_record,
        gates_detect,
        gates_orders,
        task_add,
        task_review,
        task_start_orders,
        task_started,
        task_scope,
        task_handoff,
        task_done,
        task_finish_orders,
        task_finished
    ]
}

fn gates_answer(question: &Question, report: &GatesReport) -> Result<Answer> {
    Ok(Answer::to(question, report)?.with_findings((!report.holds).into()))
}

/// Gives the current plan, with the status of each task.
#[utoipa::path(get, path = "/plan", tag = "plans", params(Question, WhichTask), responses((status = OK, body = PlanReport)))]
async fn plan_show(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<WhichTask>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &project.planner().plan_report(query.task.as_deref())?)
    })
    .await
}

/// Writes the skeleton of a plan, stamped with the commit and the detected commands.
#[utoipa::path(post, path = "/plan", tag = "plans", params(Question), request_body = NewPlan, responses((status = OK, body = Receipt)))]
async fn plan_new(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(body): Body<NewPlan>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().new_plan(&body)?)).await
}

/// Lists the open and the archived plans.
#[utoipa::path(get, path = "/plans", tag = "plans", params(Question), responses((status = OK, body = PlanList)))]
async fn plan_list(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &project.planner().plan_list()?)).await
}

/// Lists the faults of the plan's open tasks.
#[utoipa::path(get, path = "/plan/lint", tag = "plans", params(Question), responses((status = OK, body = PlanLint)))]
async fn plan_lint(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| {
        let lint = project.planner().lint_plan()?;
        Ok(Answer::to(question, &lint)?.with_findings(lint.problems.len()))
    })
    .await
}

/// Says which open tasks can run side by side.
#[utoipa::path(get, path = "/plan/waves", tag = "plans", params(Question), responses((status = OK, body = Waves)))]
async fn plan_waves(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &project.planner().waves()?)).await
}

/// Records the branch policy, the execution mode, the base or the plan to work on.
#[utoipa::path(post, path = "/plan/choices", tag = "plans", params(Question), request_body = PlanChoices, responses((status = OK, body = Receipt)))]
async fn plan_choose(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(body): Body<PlanChoices>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().choose(&body)?)).await
}

/// Writes a note for the next session.
#[utoipa::path(post, path = "/plan/handovers", tag = "plans", params(Question), request_body = NewHandover, responses((status = OK, body = Receipt)))]
async fn plan_handover(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(body): Body<NewHandover>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().write_handover(&body)?)).await
}

/// Gives what a new session needs in order to go on.
#[utoipa::path(get, path = "/plan/resumption", tag = "plans", params(Question), responses((status = OK, body = Resumption)))]
async fn plan_resume(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &project.planner().resume()?)).await
}

/// Lists the plan's branches for the client to clean up, or refuses while tasks are open.
#[utoipa::path(get, path = "/plan/cleanup", tag = "plans", params(Question, PlanEnd), responses((status = OK, body = Cleanup)))]
async fn plan_cleanup(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<PlanEnd>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().cleanup(&query)?)).await
}

/// Reconciles the plan before it is archived, and refuses if that reopens a finished task.
#[utoipa::path(post, path = "/plan/final-check", tag = "plans", params(Question, PlanEnd), responses((status = OK, body = Receipt)))]
async fn plan_final_check(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<PlanEnd>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().final_check(&query)?)).await
}

/// Archives the plan and its local records.
#[utoipa::path(post, path = "/plan/archive", tag = "plans", params(Question, PlanEnd), responses((status = OK, body = Receipt)))]
async fn plan_archive(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<PlanEnd>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().archive(&query)?)).await
}

/// Says which of some uncommitted files are records that the client may commit. Nothing is written.
#[utoipa::path(post, path = "/plan/records", tag = "plans", params(Question), request_body = RecordFiles, responses((status = OK, body = RecordFiles)))]
async fn plan_records(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(body): Body<RecordFiles>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().records_among(body)?)).await
}

/// Says how the records of one commit are merged into another.
#[utoipa::path(get, path = "/plan/merge", tag = "plans", params(Question, MergeQuery), responses((status = OK, body = RecordMerge)))]
async fn plan_merge(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<MergeQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().merge_records(&query)?)).await
}

/// Gives the one next step and its command.
#[utoipa::path(get, path = "/next", tag = "plans", params(Question, WhichTask), responses((status = OK, body = NextStep)))]
async fn next(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<WhichTask>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &project.planner().next_step(query.task.as_deref())?)
    })
    .await
}

/// Follows each anchor of the plan to the working tree.
///
/// The `nexus-level` header repeats the level, unless that is NONE.
#[utoipa::path(get, path = "/drift", tag = "plans", params(Question, WhichTask), responses((status = OK, body = DriftReport)))]
async fn drift(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<WhichTask>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        let report = project.planner().drift_report(query.task.as_deref())?;
        let answer = Answer::to(question, &*report)?;
        Ok(Level::parse(report.level.as_str()).into_iter().fold(answer, Answer::with_level))
    })
    .await
}

/// Brings the plan level with the code where the evidence decides, and lists the rest.
#[utoipa::path(post, path = "/reconcile", tag = "plans", params(Question, ReconcileQuery), responses((status = OK, body = Reconciliation)))]
async fn reconcile(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<ReconcileQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().reconcile(&query)?)).await
}

/// Lists the pages that cite changed code, and the modules with no page.
#[utoipa::path(get, path = "/docs/status", tag = "plans", params(Question), responses((status = OK, body = DocsStatus)))]
async fn docs_status(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &*project.planner().docs_status()?)).await
}

/// Says whether the recorded gate results still hold.
#[utoipa::path(get, path = "/gates", tag = "plans", params(Question, GatesQuery), responses((status = OK, body = GatesReport)))]
async fn gates_status(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<GatesQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| gates_answer(question, &project.planner().gates_status(&query)?)).await
}

/// Judges and records runs that the client has made. Nothing is run here.
#[utoipa::path(post, path = "/gates", tag = "plans", params(Question), request_body = GateRuns, responses((status = OK, body = GatesReport)))]
async fn gates_record(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(body): Body<GateRuns>,
) -> RouteResult {
    app.ask(question, move |project, question| gates_answer(question, &project.planner().record_gates(body)?)).await
}

/// Finds the build, test, lint and type-check commands.
#[utoipa::path(get, path = "/gates/detected", tag = "plans", params(Question), responses((status = OK, body = DetectedCommands)))]
async fn gates_detect(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| {
        Answer::to(question, &DetectedCommands { commands: project.planner().detected() })
    })
    .await
}

/// Lists the commands for the client to run, and whose commit each came in.
#[utoipa::path(get, path = "/gates/orders", tag = "plans", params(Question, GatesQuery), responses((status = OK, body = GateOrders)))]
async fn gates_orders(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<GatesQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().gate_orders(&query)?)).await
}

/// Appends a task to the plan.
#[utoipa::path(post, path = "/task", tag = "plans", params(Question), request_body = NewTask, responses((status = OK, body = Receipt)))]
async fn task_add(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(body): Body<NewTask>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().add_task(body)?)).await
}

/// Gives all that a reviewer of a task needs.
#[utoipa::path(get, path = "/task/review", tag = "plans", params(Question, ReviewQuery), responses((status = OK, body = ReviewReport)))]
async fn task_review(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<ReviewQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().review(&query)?)).await
}

/// Says which branch the client is to make for a task, or refuses.
#[utoipa::path(get, path = "/task/start", tag = "plans", params(Question, StartQuery), responses((status = OK, body = BranchOrders)))]
async fn task_start_orders(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<StartQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().start_orders(&query)?)).await
}

/// Records a task's branch, and writes its blast report and its file.
#[utoipa::path(post, path = "/task/start", tag = "plans", params(Question), request_body = Started, responses((status = OK, body = Receipt)))]
async fn task_started(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(body): Body<Started>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().task_started(&body)?)).await
}

/// Lists what a task changes, and what of that is not its to change.
#[utoipa::path(get, path = "/task/scope", tag = "plans", params(Question, WhichTask), responses((status = OK, body = ScopeReport)))]
async fn task_scope(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<WhichTask>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        let scope = project.planner().scope_report(query.task.as_deref())?;
        Ok(Answer::to(question, &scope)?.with_findings(scope.breaches().len()))
    })
    .await
}

/// Checks a role's result and binds it to the task's criteria and diff.
#[utoipa::path(post, path = "/task/handoffs", tag = "plans", params(Question, HandoffQuery), request_body = Object, responses((status = OK, body = Receipt)))]
async fn task_handoff(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<HandoffQuery>,
    Body(body): Body<Value>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().record_handoff(&query, &body)?))
        .await
}

/// Marks a task done if its gates and both reviews hold, and otherwise gives the reasons.
#[utoipa::path(post, path = "/task/done", tag = "plans", params(Question, WhichTask), responses((status = OK, body = Receipt)))]
async fn task_done(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<WhichTask>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        let receipt = project.planner().task_done(query.task.as_deref())?;
        Ok(Answer::to(question, &receipt)?.with_findings(receipt.refused.into()))
    })
    .await
}

/// Says what the client is to do with a task's branch, or refuses.
#[utoipa::path(get, path = "/task/finish", tag = "plans", params(Question, FinishQuery), responses((status = OK, body = BranchOrders)))]
async fn task_finish_orders(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<FinishQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().finish_orders(&query)?)).await
}

/// Records what became of a task's branch.
#[utoipa::path(post, path = "/task/finish", tag = "plans", params(Question, FinishQuery), responses((status = OK, body = Receipt)))]
async fn task_finished(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<FinishQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.planner().task_finished(&query)?)).await
}
