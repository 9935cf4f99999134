//! Blast reports: the outcome of an analysis, with the lessons about its files.

mod report;

use std::path::PathBuf;

use nexus_api::memory::Lesson;
use nexus_api::render::task_report;
use nexus_api::{BlastReport, DiffQuery, Explanation, Format, Problem, Question, TargetQuery, Written, secrets};
use nexus_files::KNOWLEDGE;
use nexus_graph::Path;
use nexus_graph::blast::{Reach, uncertainties};
use nexus_memory::Memory;

pub use self::report::list_cap;
use crate::common::{Result, pretty_json};
use crate::features::analysis::{Analyzer, Outcome, uncertainty};
use crate::features::memory::MemoryState;
use crate::features::status::index_health;
use crate::index::WorkTree;

const LISTED_LESSONS: usize = 3;
const EXPLAINED_DEPENDENTS: usize = 100;

/// Writes reports about one work tree, for the length of one question.
pub struct Reporter<'r> {
    pub analyzer: Analyzer<'r>,
    pub memory: &'r mut MemoryState,
    /// The root of the work tree that holds the plan. A task's own work tree reads its lessons from there.
    pub records_root: PathBuf,
}

impl Reporter<'_> {
    pub fn memory(&mut self) -> Memory<'_> {
        self.memory.open(self.analyzer.reborrow(), self.records_root.clone())
    }

    /// Returns the lessons to show in a report on `files`, and the total number of relevant ones.
    pub fn lessons(&mut self, files: &[Path], question: &Question) -> (Vec<Lesson>, usize) {
        let limit = question.limit.map_or(LISTED_LESSONS, |_| question.cap(0));
        self.memory().recall(files, "", limit).unwrap_or_default()
    }

    pub fn report(&mut self, outcome: &Outcome, question: &Question) -> BlastReport {
        let lessons = self.lessons(&outcome.files, question);
        outcome.report(self.analyzer.tree, lessons, question)
    }

    pub fn write_task_report(&mut self, task: &str, targets: &TargetQuery, diff: &DiffQuery) -> Result<Written> {
        secrets::refuse("task's id", task)?;
        let id = task.strip_prefix("task-").unwrap_or(task);
        if id.is_empty() || id.len() > 100 || !id.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
            return Err(Problem::bad_input("bad-task", format!("{task:?} is not a task id"))
                .hint("use letters, digits, `.`, `_` and `-`"));
        }
        let complete = Question { format: Some(Format::Json), ..Question::default() };
        let outcome = self.analyzer.outcome_listing(usize::MAX, targets, diff)?;
        let report = self.report(&outcome, &complete);
        let markdown = task_report(&report, &index_health(self.analyzer.tree, 0), &nexus_files::now());
        let mut files = Vec::new();
        for (extension, text) in [("md", markdown), ("json", pretty_json(&report)?)] {
            let path = format!("{KNOWLEDGE}/blast/task-{id}.{extension}");
            self.analyzer.tree.root.files().write_report(&path, &text)?;
            files.push(path);
        }
        Ok(Written { files })
    }
}

/// Lists the files that import one file, whichever of its symbols they use.
pub fn explain_file(tree: &WorkTree, question: &Question, file: &str) -> Result<Explanation> {
    let (id, graph) = (tree.locate_file(file)?, &tree.graph);
    let importers = graph.in_order(graph.importers(id));
    let unseen = uncertainties(graph, &[id.into()], &Reach::default(), 1);
    Ok(Explanation {
        file: graph[id].path.to_string(),
        dependents: importers
            .iter()
            .take(question.cap(EXPLAINED_DEPENDENTS))
            .map(|&id| graph[id].path.to_string())
            .collect(),
        total: importers.len(),
        uncertainties: unseen.iter().filter(|gap| gap.decisive).map(uncertainty).collect(),
    })
}
