//! Creates a plan, and records the user's choices for it.

use nexus_api::Problem;
use nexus_api::workflow::{BranchPolicy, ExecutionMode, NewPlan, PlanChoices, Receipt, TaskStatus};

use super::reader::Reader;
use super::writer::LockedRecords;
use super::{Planner, refusal, require_no_credential};
use crate::Result;
use crate::context::{CONTEXT_FILE, Context};
use crate::ledger::{HANDOFFS, ledger_file};
use crate::plan::{PLAN_FILE, Plan};
use crate::records::{Files, is_over, phased_plans};
use crate::templates::Skeleton;
use crate::text::slug;

impl Planner<'_> {
    pub fn new_plan(&mut self, request: &NewPlan) -> Result<Receipt> {
        let name = slug(&request.name);
        if name.is_empty() {
            return Err(Problem::bad_input("bad-name", "a plan's name needs a letter or a digit")
                .hint("use a few words, such as invoice-rounding"));
        }
        require_no_credential("plan's name or goal", request.goal.iter().chain([&request.name]))?;
        let locked = self.lock_records()?;
        let current = self.view_if_any()?.ok();
        if let Some(plan) =
            current.as_ref().map(|view| view.plan()).filter(|plan| plan.folder.is_none() && !request.phased)
        {
            return Err(refusal(
                "plan-exists",
                format!("the plan {} is open in {}", plan.name, plan.file),
                "end it with `nexus plan finish`, or add --phased to plan beside it",
            ));
        }
        let head = self.repo.git().ok().map(|git| git.head()).transpose()?;
        let head = head.and_then(|head| Some((head.commit?.to_string(), head.branch.unwrap_or_else(|| "HEAD".into()))));
        let skeleton = Skeleton {
            name: &name,
            goal: request.goal.as_deref(),
            head,
            now: &nexus_files::now(),
            baseline: &self.detected(),
        };
        let files = skeleton.files(request.phased);
        for (path, _) in &files {
            if locked.files().read(path)?.is_some_and(|text| !text.trim().is_empty()) {
                let hint = if path == PLAN_FILE {
                    "it has no task headings, so it is not a plan; move it, or add --phased"
                } else {
                    "choose another name"
                };
                return Err(refusal("file-exists", format!("{path} exists, and is left alone"), hint));
            }
        }
        for (path, text) in &files {
            locked.files().write(path, text.as_bytes())?;
        }
        // An earlier plan of this name may have been deleted by hand. The records that it left do not apply to this
        // one.
        let earlier = ledger_file(Some(&name));
        if locked.files().read_bytes(&earlier)?.is_some() {
            self.set_records_aside(&locked, &name)?;
        }
        let mut details = Vec::new();
        match current.filter(|view| !view.tasks_that(TaskStatus::is_under_way).is_empty()) {
            Some(view) => {
                locked.context(&view, str::to_owned)?;
                details.push(format!(
                    "{} is under way and stays current; `nexus plan set --use {name}` changes that",
                    view.plan().name
                ));
            }
            None => locked.context_of(&name, str::to_owned)?,
        }
        let view = self.view()?;
        if self.repo.git().is_ok() && !self.uncommitted_changes(&view)?.is_empty() {
            details.push("evidence is followed from HEAD, so commit your changes before you cite lines of them".into());
        }
        self.receipt(
            &locked,
            None,
            format!("Started the plan {name}."),
            details,
            files.into_iter().map(|(path, _)| path).collect(),
        )
    }

    fn set_records_aside(&mut self, locked: &LockedRecords, plan: &str) -> Result<()> {
        if let Ok(view) = self.view_if_any()?
            && view.plan().name == plan
        {
            view.records.handoffs.iter().flatten().try_for_each(|handoff| locked.set_handoff_aside(handoff))?;
            locked.edit(CONTEXT_FILE, |text| Context::parse(text).without_plan())?;
        }
        locked.move_file(&ledger_file(Some(plan)), &format!("{HANDOFFS}/earlier/{plan}.ledger"))
    }

    pub fn choose(&mut self, choices: &PlanChoices) -> Result<Receipt> {
        let locked = self.lock_records()?;
        if let Some(name) = &choices.plan {
            let mut files = Reader::new(locked.files().0);
            let single = files.read(PLAN_FILE).and_then(|source| Plan::parse(PLAN_FILE, &source));
            let phased = phased_plans(&mut files).into_iter().filter(|(_, status)| !is_over(status));
            if !phased.map(|(name, _)| name).chain(single.map(|plan| plan.name)).any(|open| open == *name) {
                return Err(Problem::not_found("no-such-plan", format!("no open plan is called {name:?}"))
                    .hint("`nexus plan list` shows the plans"));
            }
            locked.context_of(name, str::to_owned)?;
        }
        let view = self.view()?;
        if let Some(base) = &choices.base {
            let git = self.repository()?;
            git.commit(&format!("refs/heads/{base}"))
                .or_else(|problem| git.commit(&format!("refs/remotes/origin/{base}")).map_err(|_| problem))?;
        }
        let values = [
            ("base_branch", choices.base.as_deref().or((!view.base.versions.is_empty()).then_some(&view.base.name))),
            ("branch_policy", choices.branch_policy.map(BranchPolicy::as_str)),
            ("execution_mode", choices.execution_mode.map(ExecutionMode::as_str)),
        ];
        let values: Vec<_> = values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        locked.context(&view, |text| {
            values.iter().fold(text.into(), |text, (key, value)| Context::parse(&text).with(key, value))
        })?;
        let details = values.iter().map(|(key, value)| format!("{key}: {value}")).collect();
        self.receipt(&locked, None, format!("The plan is {}.", view.plan().name), details, vec![CONTEXT_FILE.into()])
    }
}
