//! Reads everything that the files say about the current plan, in one pass.

use nexus_api::Finding;
use nexus_api::workflow::{BranchPolicy, ExecutionMode, HandoffRole};
use serde_json::Value;

use super::context::{CONTEXT_FILE, Context};
use super::handoff::{self, Handoff, handoff_file};
use super::handover::WrittenHandover;
use super::ledger::{Entry, HANDOFFS, Ledger, ledger_file};
use super::plan::{PHASED, PLAN_FILE, PLANS, Plan, TASKS, finding, phased_status};
use super::text::slug;

/// Gives the normalised text of a file, and the sorted names in a folder.
///
/// An unreadable file is returned as absent, and the planner's implementation collects the errors to report them.
pub trait Files {
    fn read(&mut self, path: &str) -> Option<String>;
    fn list(&mut self, dir: &str) -> Vec<String>;
}

pub struct Records {
    pub plan: Plan,
    pub ledger: Ledger,
    pub policy: Option<BranchPolicy>,
    pub mode: Option<ExecutionMode>,
    pub base: Option<String>,
    pub objective: Option<String>,
    pub blockers: Option<String>,
    /// The handoffs of each task.
    pub handoffs: Vec<Vec<Handoff>>,
    pub handover: Option<WrittenHandover>,
}

/// Why there is no current plan.
#[derive(Clone, Debug, PartialEq)]
pub enum NoPlan {
    Absent,
    /// PLAN.md has no task headings.
    Foreign,
    Several(Vec<String>),
}

/// Lists the phased plans, each with its status.
pub fn phased_plans(files: &mut impl Files) -> Vec<(String, String)> {
    let names = files.list(PHASED).into_iter().filter(|name| !name.contains('.'));
    let status = |name: String| {
        let source = files.read(&format!("{PHASED}/{name}/plan.md"))?;
        let status = phased_status(&source, !files.list(&format!("{PHASED}/{name}/phases")).is_empty())?;
        Some((name, status))
    };
    names.filter_map(status).collect()
}

pub fn is_over(status: &str) -> bool {
    matches!(status, "completed" | "complete" | "done" | "abandoned")
}

fn current_plan(files: &mut impl Files, chosen: Option<&str>) -> Result<(Plan, String), NoPlan> {
    let source = files.read(PLAN_FILE);
    let single = source.as_ref().and_then(|source| Plan::parse(PLAN_FILE, source));
    let mut open = Vec::new();
    if single.as_ref().is_none_or(|plan| chosen.is_some_and(|name| name != plan.name)) {
        open.extend(phased_plans(files).into_iter().filter(|(_, status)| !is_over(status)).map(|(name, _)| name));
    }
    let name = match (open.iter().find(|name| Some(name.as_str()) == chosen), single, &open[..]) {
        (Some(name), ..) | (None, None, [name]) => name,
        (None, Some(plan), _) => return Ok((plan, source.unwrap_or_default())),
        (None, None, []) if source.is_some_and(|text| !text.trim().is_empty()) => return Err(NoPlan::Foreign),
        (None, None, []) => return Err(NoPlan::Absent),
        (None, None, _) => return Err(NoPlan::Several(open)),
    };
    Plan::read_phased(files, name).map(|plan| (plan, String::new())).ok_or(NoPlan::Absent)
}

/// Reads a ledger. An invalid one is reported and counts as empty, which can only make Nexus ask for more evidence.
pub fn read_ledger(files: &mut impl Files, plan: Option<&str>, problems: &mut Vec<Finding>) -> Ledger {
    let file = ledger_file(plan);
    files.read(&file).and_then(|text| parse_json(&file, &text, problems)).unwrap_or_default()
}

fn parse_json<T: serde::de::DeserializeOwned>(file: &str, text: &str, problems: &mut Vec<Finding>) -> Option<T> {
    let fault = |error: serde_json::Error| finding(file, error.line().max(1) as u32, format!("is not read: {error}"));
    serde_json::from_str(text).map_err(|error| problems.push(fault(error))).ok()
}

impl Records {
    pub fn read(files: &mut impl Files) -> Result<Self, NoPlan> {
        let text = files.read(CONTEXT_FILE).unwrap_or_default();
        let context = Context::parse(&text);
        let (mut plan, source) = current_plan(files, context.word("plan"))?;
        read_task_files(files, &mut plan);
        let mut ledger = read_ledger(files, Some(&plan.name), &mut plan.problems);
        // What an earlier plan left in CONTEXT.md does not apply to this one.
        let context = if context.is_about(&plan.name) { context } else { Context::parse("") };
        let in_plan = Context::parse(&source);
        let word = |key: &str| context.word(key).or_else(|| in_plan.word(key));
        for listed in context.task_branches() {
            let Some(task) = plan.position(&listed.task).map(|at| &plan.tasks[at]) else { continue };
            let entry = ledger
                .tasks
                .entry(task.id.clone())
                .or_insert_with(|| Entry { branch: task.usual_branch(), ..Entry::default() });
            entry.branch = listed.branch.unwrap_or_else(|| entry.branch.clone());
            entry.disposition = listed.disposition.or(entry.disposition);
        }
        plan.commit = plan.commit.or_else(|| {
            word("plan_commit")
                .filter(|commit| commit.len() >= 7 && commit.chars().all(|c| c.is_ascii_hexdigit()))
                .map(str::to_owned)
        });
        Ok(Self {
            policy: word("branch_policy").and_then(|word| match slug(word).as_str() {
                "per-feature" | "per-task" => Some(BranchPolicy::Isolated),
                word => word.parse().ok(),
            }),
            mode: word("execution_mode").and_then(|word| match slug(word).as_str() {
                "direct" | "auto" | "auto-continue" => Some(ExecutionMode::Continuous),
                word => word.parse().ok(),
            }),
            base: word("base_branch").map(str::to_owned),
            objective: context.text("active_objective").or(context.text("objective")).map(str::to_owned),
            blockers: context.text("pending_blockers").or(context.text("blockers")).map(str::to_owned),
            handoffs: read_handoffs(files, &mut plan),
            handover: WrittenHandover::read_newest(files, &plan),
            plan,
            ledger,
        })
    }

    pub fn handoff(&self, task: usize, role: HandoffRole) -> Option<&Handoff> {
        self.handoffs[task].iter().find(|handoff| handoff.role == role)
    }

    pub fn entry(&self, task: usize) -> Option<&Entry> {
        self.ledger.tasks.get(&self.plan.tasks[task].id)
    }

    /// Returns the newest handoff, if it says that the work cannot go on.
    pub fn block(&self, task: usize) -> Option<&Handoff> {
        let newest = self.handoffs[task]
            .iter()
            .max_by_key(|handoff| (handoff.stamp.as_ref().map_or(0, |stamp| stamp.clock), handoff.result.is_block()));
        let unstamped = self.handoffs[task].iter().find(|handoff| {
            handoff.stamp.is_none() && handoff.result.is_block() && handoff.role == HandoffRole::Implementer
        });
        unstamped.or(newest.filter(|handoff| handoff.result.is_block()))
    }
}

impl Plan {
    /// Lists the folders whose records are committed: those of the plan, its tasks, and their lessons.
    pub fn record_folders(&self) -> Vec<String> {
        [self.folder.as_deref().unwrap_or(PLANS), TASKS, nexus_files::KNOWLEDGE].map(str::to_owned).into()
    }
}

pub fn read_task_files(files: &mut impl Files, plan: &mut Plan) {
    if plan.folder.is_some() {
        return;
    }
    for name in files.list(TASKS) {
        let numbered = pattern!(r"(?i-u)^task-([0-9]+(?:\.[0-9]+)*[a-z]?)(?:-(?u:.)*)?\.md$").captures(&name);
        let Some(task) = numbered.and_then(|found| plan.position(&found[1])) else { continue };
        let file = format!("{TASKS}/{name}");
        if files.read(&file).is_some_and(|source| !plan.tasks[task].read_file(&file, &source)) {
            let message = format!("has another title than {} in the plan, and is not read", plan.tasks[task].id);
            plan.problems.push(finding(&file, 1, message));
        }
    }
    plan.settle_dependencies();
}

fn read_handoffs(files: &mut impl Files, plan: &mut Plan) -> Vec<Vec<Handoff>> {
    let mut found = vec![Vec::<Handoff>::new(); plan.tasks.len()];
    for name in files.list(HANDOFFS) {
        let (Some(role), file) = (handoff::role_of(&name), format!("{HANDOFFS}/{name}")) else { continue };
        let Some(json) = files.read(&file).and_then(|text| parse_json::<Value>(&file, &text, &mut plan.problems))
        else {
            continue;
        };
        let Some(task) = handoff::task_of(plan, &name, &json) else { continue };
        match Handoff::read(role, &file, &json) {
            Ok(handoff) if handoff.stamp.as_ref().is_some_and(|stamp| stamp.plan != plan.name) => {}
            Ok(handoff) => found[task].push(handoff),
            Err(fault) => plan.problems.push(finding(&file, 1, format!("is not read: {fault}"))),
        }
    }
    for (handoffs, task) in found.iter_mut().zip(&plan.tasks) {
        // Of several handoffs for one role, a stamped one counts, or else the one whose file name sorts last.
        let rank = |handoff: &Handoff| {
            (
                handoff.stamp.is_some(),
                handoff.file != handoff_file(&task.id, handoff.role),
                handoff.file.len(),
                handoff.file.clone(),
            )
        };
        handoffs.sort_by_cached_key(|handoff| (handoff.role, std::cmp::Reverse(rank(handoff))));
        handoffs.dedup_by_key(|handoff| handoff.role);
    }
    found
}
