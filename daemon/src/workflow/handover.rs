//! A note for the next session, and what that session reads first.

use nexus_api::workflow::*;
use nexus_workspace::workflow::markdown::front_matter;
use nexus_workspace::workflow::plan::PLANS;
use nexus_workspace::workflow::records::Files;
use nexus_workspace::workflow::templates::section;

use super::board::Board;
use super::reader::Reader;
use super::today;
use crate::tree::WorkTree;
use crate::{Result, file_problem};

const UPCOMING_TASKS: usize = 5;
const KEY_FILES: usize = 12;

impl Board {
    pub fn handovers(&self) -> String {
        format!("{}/handovers", self.plan().folder.as_deref().unwrap_or(PLANS))
    }

    fn titles(&self, holds: impl Fn(TaskStatus) -> bool) -> Vec<String> {
        let title =
            |at: usize| format!("{}: {} ({})", self.task(at).id, self.task(at).title, self.standings[at].status);
        self.tasks_that(holds).into_iter().map(title).collect()
    }
}

/// `session-DATE-2.md` comes after `session-DATE.md`, and `-10` after `-9`.
fn age(name: &str) -> Option<(&str, u32)> {
    let (date, rest) = name.strip_prefix("session-")?.strip_suffix(".md")?.split_at_checked(10)?;
    Some((date, rest.trim_start_matches('-').parse().unwrap_or(1)))
}

impl WorkTree {
    pub(super) fn write_handover(&mut self, request: &NewHandover) -> Result<Receipt> {
        let desk = self.desk()?;
        let board = self.board()?;
        let (next, date) = (self.next_step(None)?, today());
        let evidence = board.task_here().map(|task| self.evidence(&board, task)).transpose()?;
        let changed = match &evidence {
            Some(evidence) => evidence.scope.files.clone(),
            None => self.since_head(&board).unwrap_or_default().iter().map(|it| it.path.to_string()).collect(),
        };
        let blocks = board
            .tasks_that(|status| status == TaskStatus::Blocked)
            .into_iter()
            .filter_map(|task| board.records.block(task));
        let state = [
            board
                .branch
                .as_ref()
                .zip(board.head)
                .map(|(branch, head)| format!("On {branch} at {}", short(&head.to_string()))),
            self.drift(&board).ok().map(|drift| format!("Drift {}", drift.headline())),
        ];
        let text = [
            format!(
                "---\ntype: planning\nentity: session-handover\nplan: \"{}\"\nsession_date: \"{date}\"\n---\n# Session Handover: {date}\n",
                board.plan().name
            ),
            section("Session Summary", request.summary.clone()),
            section("Completed", board.titles(TaskStatus::is_finished)),
            section("In Progress", board.titles(TaskStatus::is_under_way)),
            section("Not Started", board.titles(|status| status == TaskStatus::Todo)),
            section("Key Decisions Made", request.decisions.clone()),
            section("Modified Files", changed.iter().map(|file| nexus_api::render::markdown_code(file))),
            section("Pending Tests", evidence.iter().flat_map(|it| it.gate_faults(|state| !state.holds()))),
            section(
                "Blockers & Issues",
                blocks.flat_map(|block| block.remarks()).chain(board.records.blockers.clone()),
            ),
            section(
                "Next Steps",
                request.next_steps.iter().cloned().chain([format!("{} `{}`", next.summary, next.command)]),
            ),
            section("Context for Next Session", state.into_iter().flatten()),
        ];
        let names = desk.files().list(&board.handovers()).map_err(file_problem)?;
        let last =
            names.iter().filter_map(|name| age(name)).filter(|(day, _)| *day == date).map(|(_, number)| number).max();
        let file = format!(
            "{}/session-{date}{}.md",
            board.handovers(),
            last.map(|last| format!("-{}", last + 1)).unwrap_or_default()
        );
        desk.files().write(&file, text.concat().as_bytes()).map_err(file_problem)?;
        Ok(Receipt {
            summary: "Wrote a handover. `nexus plan resume` reads it.".into(),
            files: vec![file],
            ..Receipt::default()
        })
    }

    pub(super) fn resume(&mut self) -> Result<Resumption> {
        let board = self.board()?;
        let briefing = self.briefing_of(&board, None)?;
        let mut files = Reader::new(&board.home);
        let names = files.list(&board.handovers());
        let newest = names
            .iter()
            .filter_map(|name| Some((age(name)?, name)))
            .max()
            .map(|(_, name)| format!("{}/{name}", board.handovers()));
        let mut key_files = vec![board.plan().file.clone()];
        if let Some(task) = board.situation().focus().map(|task| board.task(task)) {
            let brief = Some(task.brief_file()).filter(|file| files.read(file).is_some());
            let cited = task.citations.iter().flat_map(|it| [&it.file, &it.path]).cloned();
            for file in brief.into_iter().chain([task.file.clone()]).chain(cited).chain(self.scope_files(task)) {
                if !key_files.contains(&file) && key_files.len() < KEY_FILES {
                    key_files.push(file);
                }
            }
        }
        Ok(Resumption {
            briefing,
            handover: newest
                .as_ref()
                .and_then(|file| files.read(file))
                .map(|text| text[front_matter(&text)..].to_owned()),
            handover_file: newest,
            upcoming: board.titles(TaskStatus::is_open).into_iter().take(UPCOMING_TASKS).collect(),
            key_files,
        })
    }
}
