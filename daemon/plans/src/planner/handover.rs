//! Writes a note for the next session, and gathers what that session reads first.

use nexus_api::workflow::*;

use super::reader::Reader;
use super::view::PlanView;
use super::{Planner, require_no_credential, today};
use crate::Result;
use crate::handover::{COMPLETED, COMPUTED_STEP, DECISIONS, NEXT_STEPS, SUMMARY, date_and_number};
use crate::markdown::front_matter;
use crate::records::Files;
use crate::templates::section;

const UPCOMING_TASKS: usize = 5;
const KEY_FILES: usize = 12;

impl PlanView {
    fn titles(&self, holds: impl Fn(TaskStatus) -> bool) -> Vec<String> {
        let title =
            |at: usize| format!("{}: {} ({})", self.task(at).id, self.task(at).title, self.task_states[at].status);
        self.tasks_that(holds).into_iter().map(title).collect()
    }
}

impl Planner<'_> {
    pub fn write_handover(&mut self, request: &NewHandover) -> Result<Receipt> {
        require_no_credential(
            "the handover",
            request.summary.iter().chain(&request.decisions).chain(&request.next_steps),
        )?;
        let locked = self.lock_records()?;
        let view = self.view()?;
        let mut decisions =
            view.records.handover.as_ref().map(|earlier| earlier.whole.decisions.clone()).unwrap_or_default();
        decisions.retain(|earlier| !request.decisions.contains(earlier));
        decisions.extend(request.decisions.iter().cloned());
        let (next, date) = (self.next_step(None)?, today());
        let evidence = view.task_here().map(|task| self.evidence(&view, task)).transpose()?;
        let changed = match &evidence {
            Some(evidence) => evidence.scope.files.clone(),
            None => self.since_head(&view).unwrap_or_default().iter().map(|change| change.path.to_string()).collect(),
        };
        let blocks = view
            .tasks_that(|status| status == TaskStatus::Blocked)
            .into_iter()
            .filter_map(|task| view.records.block(task));
        let state = [
            view.branch
                .as_ref()
                .zip(view.head)
                .map(|(branch, head)| format!("On {branch} at {}", short(&head.to_string()))),
            self.drift(&view).ok().map(|drift| format!("Drift {}", drift.headline())),
        ];
        let text = [
            format!(
                "---\ntype: planning\nentity: session-handover\nplan: \"{}\"\nsession_date: \"{date}\"\n---\n# Session Handover: {date}\n",
                view.plan().name
            ),
            section(SUMMARY, request.summary.clone()),
            section(COMPLETED, view.titles(TaskStatus::is_finished)),
            section("In Progress", view.titles(TaskStatus::is_under_way)),
            section("Not Started", view.titles(|status| status == TaskStatus::Todo)),
            section(DECISIONS, decisions),
            section("Modified Files", changed.iter().map(|file| nexus_api::render::markdown_code(file))),
            section("Pending Tests", evidence.iter().flat_map(|evidence| evidence.gate_faults(|state| !state.holds()))),
            section("Blockers & Issues", blocks.flat_map(|block| block.remarks()).chain(view.records.blockers.clone())),
            section(
                NEXT_STEPS,
                request
                    .next_steps
                    .iter()
                    .cloned()
                    .chain([format!("{COMPUTED_STEP}{} `{}`", next.summary, next.command)]),
            ),
            section("Context for Next Session", state.into_iter().flatten()),
        ];
        let names = locked.files().list(&view.plan().handover_folder())?;
        let last = names
            .iter()
            .filter_map(|name| date_and_number(name))
            .filter(|(day, _)| *day == date)
            .map(|(_, number)| number)
            .max();
        let file = format!(
            "{}/session-{date}{}.md",
            view.plan().handover_folder(),
            last.map(|last| format!("-{}", last + 1)).unwrap_or_default()
        );
        locked.files().write(&file, text.concat().as_bytes())?;
        Ok(Receipt {
            summary: "Wrote a handover. `nexus plan resume` reads it.".into(),
            files: vec![file],
            ..Receipt::default()
        })
    }

    pub fn resume(&mut self) -> Result<Resumption> {
        let view = self.view()?;
        let briefing = self.briefing_of(&view, None)?;
        let mut files = Reader::new(&view.home);
        let newest = view.records.handover.as_ref().map(|handover| handover.whole.file.clone());
        let mut key_files = vec![view.plan().file.clone()];
        if let Some(task) = view.situation().focus().map(|task| view.task(task)) {
            let brief = Some(task.brief_file()).filter(|file| files.read(file).is_some());
            let cited = task.citations.iter().flat_map(|citation| [&citation.file, &citation.path]).cloned();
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
            upcoming: view.titles(TaskStatus::is_open).into_iter().take(UPCOMING_TASKS).collect(),
            key_files,
        })
    }
}
