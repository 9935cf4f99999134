//! Adds a task to the plan, for `nexus task add`.

use nexus_api::Problem;
use nexus_api::workflow::{NewTask, Receipt};

use super::{Planner, refusal, require_no_credential};
use crate::Result;
use crate::new_task::{RepositoryFacts, fields, phase_file, reads_back, with_phase_row};
use crate::plan::{PLAN_FILE, Plan};
use crate::scope::ScopePath;

const EFFORTS: [&str; 5] = ["XS", "S", "M", "L", "XL"];

impl Planner<'_> {
    pub fn add_task(&mut self, mut new: NewTask) -> Result<Receipt> {
        let lists = [&new.evidence, &new.scope, &new.criteria, &new.gates, &new.stop_conditions];
        require_no_credential("task", lists.into_iter().flatten().chain([&new.title]))?;
        if new.title.trim().is_empty() {
            return Err(
                Problem::bad_input("empty-text", "the task's title is empty").hint("say in a few words what it does")
            );
        }
        if let Some(effort) = new.effort.as_ref().filter(|effort| !EFFORTS.contains(&effort.to_uppercase().as_str())) {
            return Err(Problem::bad_input("bad-effort", format!("{effort:?} is no effort")).hint("use XS, S, M or L"));
        }
        let locked = self.lock_records()?;
        let view = self.view()?;
        let plan = view.plan();
        for dependency in &mut new.depends_on {
            *dependency = view.task(view.named(dependency)?).id.clone();
        }
        let head = view.head.map(|head| head.to_string());
        let pin = head.as_deref().filter(|head| plan.commit.as_ref().is_none_or(|commit| !head.starts_with(commit)));
        let exists = |pattern: &str| {
            !ScopePath { pattern: pattern.into(), ..ScopePath::default() }.select_in(self.repo.graph()).is_empty()
        };
        let fields = fields(
            &new,
            &RepositoryFacts { pin: pin.map(|commit| &commit[..super::reconcile::PIN_DIGITS]), exists: &exists },
        );

        let alone = Plan::parse(PLAN_FILE, &format!("### Task 1: {}\n{fields}", crate::text::one_line(&new.title)));
        if !alone.is_some_and(|plan| reads_back(&new, &plan.tasks[0])) {
            return Err(Problem::bad_input(
                "unreadable-task",
                "the task would not be read as it was given, so it was not added",
            )
            .hint("give each gate as one command on one line, each path on its own, and a title with no tick in it"));
        }
        let source = locked.files().read(&plan.file)?.unwrap_or_default();
        let number = plan.next_number(&source);
        let (id, file) = match &plan.folder {
            None => {
                locked.edit(&plan.file, |source| plan.with_task(source, &new.title, &fields))?;
                (format!("task-{number}"), plan.file.clone())
            }
            Some(folder) => {
                let file = format!("{folder}/phases/phase-{number}.md");
                if locked.files().read_bytes(&file)?.is_some() {
                    return Err(refusal("file-exists", format!("{file} exists, and is left alone"), "move it"));
                }
                locked.files().write(&file, phase_file(plan, number, &new.title, &fields).as_bytes())?;
                locked.edit(&plan.file, |source| with_phase_row(source, number, &new.title))?;
                (format!("phase-{number}"), file)
            }
        };
        self.catch_up()?;
        let faults =
            self.lint_plan()?.problems.into_iter().filter(|fault| fault.message.starts_with(&format!("{id} ")));
        let details = faults.map(|fault| format!("{}:{} {}", fault.file, fault.line, fault.message)).collect();
        self.receipt(&locked, None, format!("Added {id}."), details, vec![file])
    }
}
