//! Writes the plan's records, under a lock that admits one writer at a time.

use std::fs::File;
use std::path::{Path, PathBuf};

use nexus_api::workflow::{NextStep, Receipt, Step};
use nexus_files::{LOCAL_HEADER, TreeFiles};

use super::Planner;
use super::reader::Reader;
use super::view::PlanView;
use crate::Result;
use crate::context::{CONTEXT_FILE, Context};
use crate::handoff::Handoff;
use crate::ledger::{Entry, HANDOFFS, Ledger, ledger_file};
use crate::plan::{Edit, Mark};
use crate::records::read_ledger;

/// Holds the lock on the records. Take it before reading anything that is to be changed.
pub struct LockedRecords {
    home: PathBuf,
    _lock: File,
}

impl Planner<'_> {
    pub(super) fn lock_records(&mut self) -> Result<LockedRecords> {
        let home = self.records_root();
        Ok(LockedRecords { _lock: TreeFiles(&home).lock()?, home })
    }

    /// Finds the next step, of a task if one is given, and notes it in CONTEXT.md for readers without Nexus.
    pub(super) fn record_next(&mut self, locked: &LockedRecords, task: Option<&str>) -> Result<NextStep> {
        let next = self.next_step(task)?;
        if let Ok(view) = self.view_if_any()? {
            let phase = if next.step == Step::Checkpoint { "awaiting_checkpoint" } else { next.step.as_str() };
            let values = [
                ("current_phase", phase),
                ("current_task", next.task.as_deref().unwrap_or("none")),
                ("next_action", &next.command),
            ];
            locked.context(&view, |text| {
                values.iter().fold(text.into(), |text, (key, value)| Context::parse(&text).with(key, value))
            })?;
        }
        Ok(next)
    }

    pub(super) fn receipt(
        &mut self,
        locked: &LockedRecords,
        task: Option<&str>,
        summary: String,
        details: Vec<String>,
        files: Vec<String>,
    ) -> Result<Receipt> {
        // The index catches up first, because the records of a phased plan are indexed files.
        self.catch_up()?;
        Ok(Receipt { summary, refused: false, details, files, next: Some(self.record_next(locked, task)?) })
    }
}

impl LockedRecords {
    pub fn files(&self) -> TreeFiles<'_> {
        TreeFiles(&self.home)
    }

    pub fn edit(&self, path: &str, edit: impl FnOnce(&str) -> String) -> Result<bool> {
        self.files().rewrite(path, edit).map_err(Into::into)
    }

    /// Writes a file below the folder of handoffs, which keeps itself out of `git status`.
    pub fn write_local(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let rules = format!("{HANDOFFS}/.gitignore");
        if self.files().read_bytes(&rules)?.is_none() {
            self.files().write(&rules, format!("{LOCAL_HEADER}*\n").as_bytes())?;
        }
        self.files().write(path, bytes).map_err(Into::into)
    }

    pub fn write_json(&self, path: &str, value: &impl serde::Serialize) -> Result<()> {
        self.write_local(path, (serde_json::to_string_pretty(value).unwrap_or_default() + "\n").as_bytes())
    }

    /// Moves a file, if it is there.
    pub fn move_file(&self, from: &str, to: &str) -> Result<()> {
        let Some(bytes) = self.files().read_bytes(from)? else { return Ok(()) };
        if to.starts_with(HANDOFFS) {
            self.write_local(to, &bytes)
        } else {
            self.files().write(to, &bytes).map_err(Into::into)
        }?;
        self.files().remove(from).map_err(Into::into)
    }

    /// Moves a file, if it exists. Refuses if the destination has other content.
    pub fn archive(&self, from: &str, to: &str) -> Result<()> {
        let taken = self.files().read_bytes(to)?;
        if taken.is_some() && self.files().read_bytes(from)?.is_some_and(|own| Some(own) != taken) {
            return Err(super::refusal(
                "file-exists",
                format!("{to} exists, and is left alone"),
                format!("move it or {from}"),
            ));
        }
        self.move_file(from, to)
    }

    /// Moves a handoff to a folder where it no longer counts.
    pub fn set_handoff_aside(&self, handoff: &Handoff) -> Result<()> {
        self.move_file(&handoff.file, &handoff.file.replacen(HANDOFFS, &format!("{HANDOFFS}/earlier"), 1))
    }

    pub fn ledger<T>(&self, view: Option<&PlanView>, edit: impl FnOnce(&mut Ledger) -> T) -> Result<T> {
        let mut ledger = view.map_or_else(
            || read_ledger(&mut Reader::new(&self.home), None, &mut Vec::new()),
            |view| view.records.ledger.clone(),
        );
        let result = edit(&mut ledger);
        self.write_json(&ledger_file(view.map(|view| view.plan().name.as_str())), &ledger).map(|()| result)
    }

    pub fn context(&self, view: &PlanView, edit: impl FnOnce(&str) -> String) -> Result<()> {
        self.context_of(&view.plan().name, edit)
    }

    /// Edits CONTEXT.md for a plan. Anything that it says about another plan is removed first.
    pub fn context_of(&self, plan: &str, edit: impl FnOnce(&str) -> String) -> Result<()> {
        self.files().keep_local(CONTEXT_FILE)?;
        let named = |text: &str| {
            let context = Context::parse(text);
            let text = if context.is_about(plan) { text.into() } else { context.without_plan() };
            edit(&Context::parse(&text).with("plan", plan))
        };
        self.edit(CONTEXT_FILE, named).map(drop)
    }

    /// Sets a task's status in the plan as the work tree at `root` has it, and returns the files that changed.
    pub fn mark(&self, root: &Path, view: &PlanView, task: usize, mark: Mark) -> Result<Vec<String>> {
        apply(root, view.plan().mark_edits(view.task(task), mark, &super::today()))
    }

    /// Saves a task's entry, with the present time as that of its last progress.
    pub fn record_step(&self, view: &PlanView, at: usize, entry: Entry) -> Result<()> {
        self.record_entry(view, at, Entry { moved_at: Some(super::now_with_millis()), ..entry })
    }

    pub fn record_entry(&self, view: &PlanView, at: usize, entry: Entry) -> Result<()> {
        let task = view.task(at);
        self.context(view, |text| {
            let text = Context::parse(text).with("base_branch", &view.base.name);
            // A plan that names no commit is followed from the commit at which its first task starts.
            let origin = view.plan().commit.clone().or_else(|| entry.start.clone().filter(|_| !view.base.has_plan()));
            let text = origin.map_or(text.clone(), |commit| Context::parse(&text).with("plan_commit", &commit));
            Context::parse(&text).with_task_branch(task.number(), &entry.branch, entry.disposition)
        })?;
        self.ledger(Some(view), |ledger| _ = ledger.tasks.insert(task.id.clone(), entry))
    }
}

pub fn apply(root: &Path, edits: Vec<(String, Edit)>) -> Result<Vec<String>> {
    let mut changed = Vec::new();
    for (path, edit) in edits {
        if TreeFiles(root).rewrite(&path, edit)? {
            changed.push(path);
        }
    }
    Ok(changed)
}
