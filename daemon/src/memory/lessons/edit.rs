//! Adds to LESSONS.md and removes from it, under the work tree's lock.

use std::collections::BTreeSet;

use nexus_api::memory::{Lesson, NewLesson};
use nexus_api::{DiffQuery, Problem, TargetQuery};
use nexus_workspace::files::{FileError, KNOWLEDGE, Workspace};
use nexus_workspace::memory::lessons::{self, LESSONS_FILE, Origin};
use nexus_workspace::memory::search::citations;
use nexus_workspace::memory::short_id;
use nexus_workspace::saved::{normalised, with_lines};

use crate::git::lineage::Patience;
use crate::memory::typed::{MAX_LINE_CHARS, MAX_TEXT_CHARS, optional, required};
use crate::tree::WorkTree;
use crate::{Result, file_problem};

/// A lesson that names no file is about the change, unless that is wider than this.
const MAX_CHANGED_FILES: usize = 12;
const MAX_TITLE_CHARS: usize = 200;

impl WorkTree {
    pub(super) fn add_lesson(&mut self, new: &NewLesson) -> Result<Lesson> {
        let mut lesson = NewLesson {
            text: required("lesson", &new.text, MAX_TEXT_CHARS)?,
            title: optional("title", new.title.as_deref(), MAX_TITLE_CHARS)?,
            when: optional("condition", new.when.as_deref(), MAX_LINE_CHARS)?,
            recommendation: optional("recommendation", new.recommendation.as_deref(), MAX_LINE_CHARS)?,
            task: optional("task", new.task.as_deref(), MAX_TITLE_CHARS)?,
            files: self.cited_paths(&new.files)?,
            ..*new
        };
        if lesson.files.is_empty() {
            lesson.files = self.implied_files(&lesson);
        }
        let origin = Origin { blast: self.blast_summary(&lesson.files), ..self.origin(&lesson.text) };
        lesson.files = self.with_symbols(&lesson);
        self.append_lessons(&lessons::render(&lesson, &origin))?;
        self.load_lessons(Patience::Brief)?;
        Ok(self.whole_lesson(self.memory.lessons.position(&origin.id)?))
    }

    /// The files that a lesson's text names, or else those of the change.
    fn implied_files(&mut self, lesson: &NewLesson) -> Vec<String> {
        let mut cited = Vec::new();
        let texts = [&lesson.title, &lesson.when, &lesson.recommendation].into_iter().flatten().chain([&lesson.text]);
        texts.flat_map(|text| text.lines()).for_each(|line| citations(line, false, &mut cited));
        let typed = cited.iter().filter_map(|citation| self.typed_path(&citation.path).ok());
        let named: BTreeSet<_> = typed.filter(|it| it.is_present).map(|it| it.path).collect();
        if !named.is_empty() || cited.iter().any(|citation| citation.is_certain) {
            return named.into_iter().collect();
        }
        let mut changed = self.changed_files().unwrap_or_default();
        changed.retain(|file| self.graph.find(file).is_some());
        if changed.len() <= MAX_CHANGED_FILES { changed } else { Vec::new() }
    }

    /// Cites the declarations that the text quotes, so that the lesson goes stale with them.
    fn with_symbols(&self, lesson: &NewLesson) -> Vec<String> {
        let quoted: BTreeSet<_> =
            lesson.text.split('`').skip(1).step_by(2).map(|it| it.trim_end_matches("()")).collect();
        let cite = |file: &String| {
            let declares = |name: &&&str| {
                self.graph.find(file).is_some_and(|id| self.graph[id].facts().declaration(name).is_some())
            };
            let symbols: Vec<_> = quoted.iter().filter(declares).map(|name| format!("{file}#{name}")).collect();
            if symbols.is_empty() { vec![file.clone()] } else { symbols }
        };
        lesson.files.iter().flat_map(cite).collect()
    }

    /// Of the lesson's files, or else of the change.
    fn blast_summary(&mut self, files: &[String]) -> Option<String> {
        let paths = files.iter().map(|file| file.split([':', '#']).next().unwrap_or(file));
        let present = paths.map(|path| self.root.join(path)).filter(|path| path.exists());
        let targets =
            TargetQuery { target: present.map(|path| path.display().to_string()).collect(), ..Default::default() };
        let outcome = self.outcome(&targets, &DiffQuery::default()).ok().filter(|it| !it.files.is_empty())?;
        let (risk, reach) = (crate::blast::level(outcome.verdict.level).as_str(), &outcome.radius.reach);
        let callers = reach.impacts.iter().filter(|impact| impact.depth == 1).count();
        Some(format!("risk={risk} score={} callers={callers}", reach.tally().score))
    }

    pub(super) fn origin(&self, text: &str) -> Origin {
        let (now, head) = (jiff::Timestamp::now(), self.git.as_ref().ok().and_then(|git| git.head().ok()));
        Origin {
            id: short_id(&format!("{now} {} {text}", std::process::id())),
            date: now.strftime("%Y-%m-%d %H:%M").to_string(),
            commit: head.as_ref().and_then(|head| head.commit).map(|commit| format!("{:.10}", commit.to_string())),
            branch: head.and_then(|head| head.branch),
            ..Origin::default()
        }
    }

    pub(super) fn append_lessons(&mut self, entries: &str) -> Result<()> {
        let home = self.home_of(LESSONS_FILE);
        let workspace = Workspace(&home);
        let append = || {
            let _lock = workspace.lock()?;
            let old = workspace.read_bytes(LESSONS_FILE)?.unwrap_or_default();
            workspace.write_readable(LESSONS_FILE, &lessons::with(&old, entries))?;

            // With this, git keeps the entries that two branches both added at the end.
            let attributes = format!("{KNOWLEDGE}/.gitattributes");
            let rules = workspace.read_bytes(&attributes)?.unwrap_or_default();
            match normalised(&rules).lines().any(|it| it.contains("LESSONS.md") && it.contains("merge")) {
                true => Ok(()),
                false => workspace.write(&attributes, &with_lines(&rules, "/LESSONS.md merge=union\n")),
            }
        };
        append().map_err(|error| match error {
            FileError::Full(_) => {
                file_problem(error).hint("remove old lessons; `nexus lessons list --stale` finds some")
            }
            _ => file_problem(error),
        })
    }

    pub(super) fn remove_lesson(&mut self, id: &str) -> Result<Lesson> {
        let home = self.home_of(LESSONS_FILE);
        let workspace = Workspace(&home);
        let _lock = workspace.lock().map_err(file_problem)?;
        let bytes = workspace.read_bytes(LESSONS_FILE).map_err(file_problem)?.unwrap_or_default();
        self.take_in_lessons(normalised(&bytes));
        self.place(|memory| &mut memory.lessons.shelf, Patience::Brief);
        let at = self.memory.lessons.position(id)?;
        let rest = lessons::without(&bytes, &self.memory.lessons.spans, at).ok_or_else(|| {
            let line = self.memory.lessons.spans[at].lines.start + 1;
            Problem::bad_input(
                "entangled-lesson",
                format!("without {id}, an open fence or comment would hide other lessons"),
            )
            .hint(format!("remove it by hand, at {LESSONS_FILE}:{line}"))
        })?;
        workspace.write(LESSONS_FILE, &rest).map_err(file_problem)?;
        Ok(self.whole_lesson(at))
    }
}
