//! Writes records, one writer at a time.

use std::fs::File;
use std::path::{Path, PathBuf};

use nexus_api::workflow::{NextStep, Receipt, Step};
use nexus_files::{LOCAL_HEADER, TreeFiles};

use super::Planner;
use super::reader::Reader;
use super::view::Board;
use crate::Result;
use crate::context::{CONTEXT_FILE, Context};
use crate::handoff::Handoff;
use crate::ledger::{Entry, HANDOFFS, Ledger, ledger_file};
use crate::plan::{Edit, Mark};
use crate::records::read_ledger;

/// Holds the lock on the records. Take it before reading what is to be changed.
pub struct Desk {
    home: PathBuf,
    _lock: File,
}

impl Planner<'_> {
    pub(super) fn desk(&mut self) -> Result<Desk> {
        let home = self.records_root();
        Ok(Desk { _lock: TreeFiles(&home).lock()?, home })
    }

    /// Finds the next step, of a task if one is given, and notes it in CONTEXT.md for readers without Nexus.
    pub(super) fn record_next(&mut self, desk: &Desk, task: Option<&str>) -> Result<NextStep> {
        let next = self.next_step(task)?;
        if let Ok(board) = self.board_if_any()? {
            let phase = if next.step == Step::Checkpoint { "awaiting_checkpoint" } else { next.step.as_str() };
            let values = [
                ("current_phase", phase),
                ("current_task", next.task.as_deref().unwrap_or("none")),
                ("next_action", &next.command),
            ];
            desk.context(&board, |text| {
                values.iter().fold(text.into(), |text, (key, value)| Context::parse(&text).with(key, value))
            })?;
        }
        Ok(next)
    }

    pub(super) fn receipt(
        &mut self,
        desk: &Desk,
        task: Option<&str>,
        summary: String,
        details: Vec<String>,
        files: Vec<String>,
    ) -> Result<Receipt> {
        // The records of a phased plan are files of the tree.
        self.catch_up()?;
        Ok(Receipt { summary, refused: false, details, files, next: Some(self.record_next(desk, task)?) })
    }
}

impl Desk {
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
    pub fn shelve(&self, from: &str, to: &str) -> Result<()> {
        let Some(bytes) = self.files().read_bytes(from)? else { return Ok(()) };
        if to.starts_with(HANDOFFS) {
            self.write_local(to, &bytes)
        } else {
            self.files().write(to, &bytes).map_err(Into::into)
        }?;
        self.files().remove(from).map_err(Into::into)
    }

    /// Moves a file, if it is there, to a name that no other content has.
    pub fn archive(&self, from: &str, to: &str) -> Result<()> {
        let taken = self.files().read_bytes(to)?;
        if taken.is_some() && self.files().read_bytes(from)?.is_some_and(|own| Some(own) != taken) {
            return Err(super::refusal(
                "file-exists",
                format!("{to} exists, and is left alone"),
                format!("move it or {from}"),
            ));
        }
        self.shelve(from, to)
    }

    /// Keeps a handoff where it no longer counts.
    pub fn put_away(&self, handoff: &Handoff) -> Result<()> {
        self.shelve(&handoff.file, &handoff.file.replacen(HANDOFFS, &format!("{HANDOFFS}/earlier"), 1))
    }

    pub fn ledger<T>(&self, board: Option<&Board>, edit: impl FnOnce(&mut Ledger) -> T) -> Result<T> {
        let mut ledger = board.map_or_else(
            || read_ledger(&mut Reader::new(&self.home), None, &mut Vec::new()),
            |it| it.records.ledger.clone(),
        );
        let result = edit(&mut ledger);
        self.write_json(&ledger_file(board.map(|board| board.plan().name.as_str())), &ledger).map(|()| result)
    }

    pub fn context(&self, board: &Board, edit: impl FnOnce(&str) -> String) -> Result<()> {
        self.context_of(&board.plan().name, edit)
    }

    /// What CONTEXT.md says of another plan is dropped first.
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
    pub fn mark(&self, root: &Path, board: &Board, task: usize, mark: Mark) -> Result<Vec<String>> {
        apply(root, board.plan().mark_edits(board.task(task), mark, &super::today()))
    }

    /// Saves a task's entry after the task has taken a step.
    pub fn record_step(&self, board: &Board, at: usize, entry: Entry) -> Result<()> {
        self.record_entry(board, at, Entry { moved_at: Some(super::instant()), ..entry })
    }

    pub fn record_entry(&self, board: &Board, at: usize, entry: Entry) -> Result<()> {
        let task = board.task(at);
        self.context(board, |text| {
            let text = Context::parse(text).with("base_branch", &board.base.name);
            // A plan without a stamp is followed from where its first task starts.
            let origin = board.plan().commit.clone().or_else(|| entry.start.clone().filter(|_| !board.base.has_plan()));
            let text = origin.map_or(text.clone(), |commit| Context::parse(&text).with("plan_commit", &commit));
            Context::parse(&text).with_task_branch(task.number(), &entry.branch, entry.disposition)
        })?;
        self.ledger(Some(board), |ledger| _ = ledger.tasks.insert(task.id.clone(), entry))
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
