//! Decides the next step. It is a pure function of the records and of facts from git.

use nexus_api::workflow::*;

use super::plan::{PLAN_FILE, Task};
use super::progress::{Evidence, GivenUp, MAX_FAILED_REVIEWS, Review, TaskState};
use super::records::{NoPlan, Records};

pub struct Situation<'s> {
    pub records: &'s Records,
    pub task_states: &'s [TaskState],
    pub base: &'s str,
    /// Whether the base has the plan, in which case each task's branch edits it.
    pub is_plan_shared: bool,
}

/// What is known about the task in focus, and about the work tree.
#[derive(Default)]
pub struct Facts<'f> {
    pub evidence: Option<&'f Evidence>,
    /// The task's anchors that others have changed or removed.
    pub drifted: Vec<String>,
    /// The tracked files with changes that belong to no task.
    pub uncommitted: Vec<String>,
}

/// Quotes a word for the shell, if it needs that.
pub fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

pub fn step(step: Step, summary: impl Into<String>, command: impl Into<String>) -> NextStep {
    let (task, role, ask_user, reasons, options) = Default::default();
    NextStep { step, summary: summary.into(), command: command.into(), task, role, ask_user, reasons, options }
}

fn by(role: &str, kind: Step, summary: String, command: String, reasons: Vec<String>) -> NextStep {
    NextStep { role: Some(role.into()), reasons, ..step(kind, summary, command) }
}

fn ask<L: Into<String>>(
    kind: Step,
    summary: impl Into<String>,
    options: impl IntoIterator<Item = (L, String)>,
) -> NextStep {
    let options: Vec<_> = options.into_iter().map(|(label, command)| Choice { label: label.into(), command }).collect();
    let first = options.first().map(|choice| choice.command.clone()).unwrap_or_default();
    NextStep { ask_user: true, options, ..step(kind, summary, first) }
}

pub fn without_plan(cause: &NoPlan) -> NextStep {
    match cause {
        NoPlan::Absent => step(Step::Plan, "There is no plan. A small change needs none.", "nexus plan new NAME"),
        NoPlan::Foreign => {
            let summary = format!(
                "There is no plan: {PLAN_FILE} has no task headings such as `### Task 1: Title`, and is left alone."
            );
            step(Step::Plan, summary, "nexus plan new NAME --phased")
        }
        NoPlan::Several(names) => {
            let options = names.iter().map(|name| (name.clone(), format!("nexus plan set --use {}", quoted(name))));
            ask(Step::Choose, "Several plans are open. Choose one.", options)
        }
    }
}

impl Situation<'_> {
    /// Returns the task that the next step is about.
    pub fn focus(&self) -> Option<usize> {
        let first = |holds: &dyn Fn(&TaskState) -> bool| self.task_states.iter().position(holds);
        first(&|state| state.is_here && (state.status.is_under_way() || state.awaits_choice()))
            .or_else(|| first(&TaskState::awaits_choice))
            .or_else(|| first(&|state| state.status.is_under_way()))
            .or_else(|| {
                (0..self.task_states.len())
                    .find(|&task| self.task_states[task].status == TaskStatus::Todo && self.awaited(task).is_empty())
            })
    }

    /// Returns the tasks that must be finished before this one starts.
    pub fn awaited(&self, task: usize) -> Vec<usize> {
        let is_awaited = |status: TaskStatus| status.is_open() || status == TaskStatus::Discarded;
        self.records.plan.dependencies(task).filter(|&other| is_awaited(self.task_states[other].status)).collect()
    }

    /// Returns the finished tasks whose work this one needs and the base lacks.
    pub fn unmerged(&self, task: usize) -> Vec<usize> {
        self.records.plan.dependencies(task).filter(|&other| self.task_states[other].is_unmerged()).collect()
    }

    pub fn next(&self, focus: Option<usize>, facts: &Facts) -> NextStep {
        let Some(at) = focus else { return self.at_the_end() };
        let (task, task_state) = (&self.records.plan.tasks[at], &self.task_states[at]);
        let next = match (task_state.status, facts.evidence) {
            (TaskStatus::Blocked, _) => self.blocked(at),
            (TaskStatus::InProgress, Some(evidence)) => self.under_way(at, evidence, facts),
            (TaskStatus::Done, Some(evidence)) if self.needs_more_work(at, evidence) => {
                self.under_way(at, evidence, facts)
            }
            (TaskStatus::Done, _) if task_state.is_unmerged() => self.finish(task),
            (TaskStatus::Todo | TaskStatus::InProgress | TaskStatus::Discarded, _) => self.start(at, facts),
            (status, _) => step(Step::Done, format!("{} is {status}; nothing is left of it.", task.id), "nexus next"),
        };
        NextStep { task: Some(task.id.clone()), ..next }
    }

    /// Whether something has turned up since the task was done that keeps it from being merged.
    fn needs_more_work(&self, at: usize, evidence: &Evidence) -> bool {
        let was_reviewed = self.records.entry(at).is_some_and(|entry| entry.done.is_some());
        !evidence.scope.uncommitted.is_empty()
            || evidence.given_up.is_some()
            || evidence.gates.gates.iter().any(|gate| gate.state == GateState::Failed)
            || was_reviewed && !self.records.missing_approvals(at, evidence).is_empty()
    }

    /// Returns the tasks whose open pull requests edit the plan. They would conflict with moving it to the archive.
    pub fn pending_pull_requests(&self) -> Vec<&str> {
        let tasks = self.records.plan.tasks.iter().zip(self.task_states);
        let pending = tasks.filter(|(_, task_state)| self.is_plan_shared && task_state.awaits_pull_request());
        pending.map(|(task, _)| task.id.as_str()).collect()
    }

    fn at_the_end(&self) -> NextStep {
        let tasks = &self.records.plan.tasks;
        let waiting: Vec<_> =
            (0..tasks.len()).filter(|&task| self.task_states[task].status == TaskStatus::Todo).collect();
        let discarded = waiting
            .iter()
            .flat_map(|&task| self.awaited(task))
            .find(|&other| self.task_states[other].status == TaskStatus::Discarded);
        if let Some(id) = discarded.map(|task| &tasks[task].id) {
            let options = [
                ("Do it again", format!("nexus task start {id}")),
                ("End the plan here", "nexus plan finish --abandon".into()),
            ];
            return NextStep {
                task: Some(id.clone()),
                ..ask(Step::Unblock, format!("{id} was discarded, and open tasks depend on it."), options)
            };
        }
        if !waiting.is_empty() || tasks.is_empty() {
            let summary = if tasks.is_empty() {
                "The plan has no phases yet."
            } else {
                "No task can start: their dependencies form a cycle."
            };
            return by("planner", Step::FixPlan, summary.into(), "nexus plan lint".into(), Vec::new());
        }
        let pending = self.pending_pull_requests();
        if !pending.is_empty() {
            let summary =
                format!("No task is open. End the plan once the pull requests of {} are merged.", pending.join(", "));
            let options = [
                ("They are merged", "git fetch".into()),
                ("End the plan now; they may then conflict", "nexus plan finish --abandon".into()),
            ];
            return ask(Step::FinishPlan, summary, options);
        }
        let unmerged = tasks.iter().zip(self.task_states).filter(|(_, task_state)| task_state.is_unmerged());
        let reasons = unmerged.map(|(task, _)| format!("{} is not merged; its branch will be kept", task.id)).collect();
        let options = [
            ("End the plan and delete merged branches", "nexus plan finish".into()),
            ("See what that does", "nexus plan finish --dry-run".into()),
        ];
        NextStep { reasons, ..ask(Step::FinishPlan, "No task is open. End the plan.", options) }
    }

    fn reconcile(&self, id: &str, drifted: &[String]) -> NextStep {
        let summary = format!(
            "The code that {id} cites has changed. Reconcile, correct the task, then `nexus reconcile --accept`."
        );
        let is_listed = self
            .records
            .ledger
            .reconcile
            .as_ref()
            .is_some_and(|reconcile| drifted.iter().all(|story| reconcile.drifted.contains(story)));
        if is_listed {
            let summary = format!(
                "Judge whether {id} still makes sense. Correct it and replace evidence that is gone, then accept."
            );
            by("reconciler", Step::Reconcile, summary, "nexus reconcile --accept".into(), drifted.to_vec())
        } else {
            by("reconciler", Step::Reconcile, summary, "nexus reconcile --fix".into(), drifted.to_vec())
        }
    }

    fn start(&self, at: usize, facts: &Facts) -> NextStep {
        let Self { records, task_states, base, .. } = self;
        let Task { id, title, .. } = &records.plan.tasks[at];
        if records.plan.tasks[at].is_placeholder() {
            let summary = format!("Write the tasks in {}, then check them.", records.plan.tasks[at].file);
            return by("planner", Step::FixPlan, summary, "nexus plan lint".into(), Vec::new());
        }
        if records.policy.is_none() || records.mode.is_none() {
            return self.choose();
        }
        if !facts.drifted.is_empty() {
            return self.reconcile(id, &facts.drifted);
        }
        if !facts.uncommitted.is_empty() {
            return set_aside(id, facts);
        }
        let start = format!("nexus task start {id}");
        let needed = self.unmerged(at);
        let is_stacked = records.policy == Some(BranchPolicy::Stacked);
        if let Some(&first) = needed.first().filter(|_| !is_stacked) {
            let other = &records.plan.tasks[first].id;
            let mut options =
                vec![(format!("Merge {other} into {base}"), format!("nexus task finish {other} --merge"))];
            if needed.len() == 1 {
                options.push((format!("Stack {id} on it"), format!("{start} --stack")));
            }
            if task_states[first].disposition == Some(Disposition::PrPending) {
                options.insert(0, ("Its pull request is merged".into(), "git fetch".into()));
            }
            return ask(
                Step::MergeOrStack,
                format!("{id} needs the work of {other}, which is not on {base}."),
                options,
            );
        }
        let follows_another =
            (0..task_states.len()).any(|task| !task_states[task].status.is_open() && records.entry(task).is_some());
        if follows_another && records.mode == Some(ExecutionMode::Checkpoint) {
            let options = [("Continue", start), ("Pause, with a note for later", "nexus plan handover".into())];
            return ask(Step::Checkpoint, format!("Checkpoint. Next is {id}: {title}"), options);
        }
        step(Step::Start, format!("Start {id}: {title}"), start)
    }

    fn choose(&self) -> NextStep {
        let policies = self.records.policy.map_or(BranchPolicy::ALL.to_vec(), |policy| vec![policy]);
        let modes = self.records.mode.map_or(ExecutionMode::ALL.to_vec(), |mode| vec![mode]);
        let option = |policy: BranchPolicy, mode: ExecutionMode| {
            let start = if policy == BranchPolicy::Isolated { self.base } else { "the one before" };
            let pace = if mode == ExecutionMode::Checkpoint { "pause after each task" } else { "do not pause" };
            (format!("Each branch from {start}; {pace}"), format!("nexus plan set --branches {policy} --mode {mode}"))
        };
        let options = policies.iter().flat_map(|&policy| modes.iter().map(move |&mode| option(policy, mode)));
        ask(Step::Choose, "Choose the branch policy and the execution mode, once for this plan.", options)
    }

    fn give_up(id: &str) -> [(&'static str, String); 2] {
        [
            ("Go on, once the cause or the task is corrected", format!("nexus task start {id} --retry")),
            ("Discard the task", format!("nexus task finish {id} --discard")),
        ]
    }

    fn blocked(&self, at: usize) -> NextStep {
        let id = &self.records.plan.tasks[at].id;
        let block = self.records.block(at);
        let reasons = block.map(|block| block.remarks()).unwrap_or_default();
        let summary = block
            .map(|block| format!("{id} is blocked: the {} says {}.", block.role, block.result))
            .unwrap_or_default();
        if self
            .records
            .ledger
            .reconcile
            .as_ref()
            .is_some_and(|reconcile| block.is_some_and(|block| reconcile.clock > block.clock()))
        {
            NextStep { reasons, ..ask(Step::Unblock, summary, Self::give_up(id)) }
        } else {
            by("reconciler", Step::Reconcile, summary + " Find out why.", "nexus reconcile --fix".into(), reasons)
        }
    }

    fn under_way(&self, at: usize, evidence: &Evidence, facts: &Facts) -> NextStep {
        let (records, task_state) = (self.records, &self.task_states[at]);
        let task @ Task { id, title, .. } = &records.plan.tasks[at];
        let place = task_state.place();
        let nexus = |command: &str| format!("nexus{place} {command} {id}");
        let implementer = |kind, summary: String, command, reasons| by("implementer", kind, summary, command, reasons);
        let reviews = HandoffRole::REVIEWERS.map(|role| (role, records.review(at, role, evidence)));
        let rejection = reviews
            .iter()
            .find_map(|(_, review)| if let Review::Rejects(handoff) = review { Some(*handoff) } else { None });
        let scope = &evidence.scope;

        let is_approved = reviews.iter().all(|(_, review)| matches!(review, Review::Holds));
        if records.entry(at).is_some_and(|entry| entry.failed_reviews >= MAX_FAILED_REVIEWS) && !is_approved {
            let reasons = rejection.map(|rejection| rejection.remarks()).unwrap_or_default();
            return NextStep {
                reasons,
                ..ask(Step::Escalate, format!("{id} has failed review {MAX_FAILED_REVIEWS} times."), Self::give_up(id))
            };
        }
        if !task_state.is_here && task_state.elsewhere.is_none() {
            let switch = step(Step::Switch, format!("Go back to the branch of {id}."), nexus("task start"));
            return if facts.uncommitted.is_empty() { switch } else { set_aside(id, facts) };
        }
        if let Some(GivenUp { story, fix_command }) = &evidence.given_up {
            let summary = format!("Take the work that was given up off the branch of {id}.");
            return implementer(Step::Sync, summary, fix_command.clone(), vec![story.clone()]);
        }
        if !facts.drifted.is_empty() {
            return self.reconcile(id, &facts.drifted);
        }
        if let Some(handoff) = rejection {
            let summary = format!("Fix what the review found in {id} and commit, or answer it in a handoff.");
            let behind = evidence
                .behind
                .iter()
                .map(|(branch, _)| format!("then rebase onto {branch}, which has changed its files"));
            let reasons = handoff.remarks().into_iter().chain(behind).collect();
            return implementer(Step::FixReview, summary, nexus("context --task"), reasons);
        }
        if !scope.breaches().is_empty() {
            let summary = format!("{id} has left its scope. Undo that, or have the scope widened in the plan.");
            return implementer(Step::FixScope, summary, nexus("task scope"), scope.breaches());
        }
        let failed = evidence.gate_faults(|state| state == GateState::Failed);
        if !failed.is_empty() {
            return implementer(
                Step::FixGates,
                format!("Make the gates of {id} pass, then run them again."),
                nexus("gates run"),
                failed,
            );
        }
        let is_handed_off = records.handoff(at, HandoffRole::Implementer).is_some();
        if !is_handed_off
            && (scope.files.is_empty()
                || scope.files == scope.uncommitted && !evidence.gates.holds && records.handoffs[at].is_empty())
        {
            return implementer(
                Step::Implement,
                format!("Implement {id}, and commit as `[{id}] …`: {title}"),
                nexus("context --task"),
                Vec::new(),
            );
        }
        if !scope.uncommitted.is_empty() {
            let message = quoted(&format!("[{id}] {title}"));
            let command = format!("git{place} add -A{} && git{place} commit -m {message}", self.git_add_exclusions(at));
            return implementer(Step::Commit, format!("Commit the work on {id}."), command, scope.uncommitted.clone());
        }
        if let Some((branch, files)) = &evidence.behind {
            let summary = format!(
                "{branch} has changed files of {id}. Rebase; reviews hold if the task's own diff stays the same."
            );
            return implementer(
                Step::Sync,
                summary,
                format!("git{place} rebase --autostash {}", quoted(branch)),
                files.clone(),
            );
        }
        if evidence.gates.gates.is_empty() {
            let summary = format!("{id} has no gate, and no command was detected. Add one to the plan.");
            return by("planner", Step::FixPlan, summary, "nexus plan lint".into(), Vec::new());
        }
        if !evidence.gates.holds {
            let reasons = evidence.gate_faults(|state| !state.holds());
            return NextStep { reasons, ..step(Step::RunGates, format!("Run the gates of {id}."), nexus("gates run")) };
        }
        for (role, review) in reviews {
            let Review::Wanted(reason) = review else { continue };
            let mut reasons = Vec::from_iter(records.handoff(at, role).map(|_| reason));
            let (kind, agent, role, subject) = match role {
                _ if task.is_small() => (
                    Step::Review,
                    HandoffRole::CodeReviewer,
                    HandoffRole::Reviewer,
                    "against its criteria and for correctness",
                ),
                HandoffRole::SpecReviewer => (Step::SpecReview, role, role, "against its criteria"),
                _ => (Step::CodeReview, role, role, "for correctness"),
            };
            reasons.extend(evidence.gate_faults(|state| state == GateState::NeedsReader && kind != Step::CodeReview));
            let summary = format!(
                "Review {id} {subject}; `{}` shows all of it. VERDICT is APPROVED, or REQUEST_CHANGES with each --finding.",
                nexus("task review")
            );
            let command = format!("{} --role {role} --verdict VERDICT", nexus("task handoff"));
            return by(agent.as_str(), kind, summary, command, reasons);
        }
        step(Step::Done, format!("The gates and the reviews of {id} hold. Mark it done."), nexus("task done"))
    }

    /// Returns the arguments that keep `git add` from adding generated files, and those that existed before the task
    /// began.
    fn git_add_exclusions(&self, at: usize) -> String {
        let strays = self.records.entry(at).into_iter().flat_map(|entry| entry.strays.union(&entry.generated));
        let spared: String =
            strays.map(|file| format!(" {}", quoted(&format!(":(top,exclude,literal){file}")))).collect();
        if spared.is_empty() { spared } else { format!(" -- :/{spared}") }
    }

    fn finish(&self, task: &Task) -> NextStep {
        let finish = |how: &str| format!("nexus task finish {} --{how}", task.id);
        if self.records.mode == Some(ExecutionMode::Continuous) {
            return step(Step::Finish, format!("{} is done. Keep its branch and go on.", task.id), finish("keep"));
        }
        let options = [
            (format!("Merge it into {}", self.base), finish("merge")),
            ("Push it for a pull request".into(), finish("pr")),
            ("Keep the branch".into(), finish("keep")),
            ("Discard it".into(), finish("discard")),
        ];
        ask(Step::Finish, format!("{} is done. What is to become of its branch?", task.id), options)
    }
}

fn set_aside(id: &str, facts: &Facts) -> NextStep {
    let options =
        [("Stash them", "git stash".into()), ("Make them part of the task", format!("nexus task start {id} --force"))];
    NextStep {
        reasons: facts.uncommitted.clone(),
        ..ask(Step::Commit, format!("Uncommitted changes are in the way of {id}."), options)
    }
}
