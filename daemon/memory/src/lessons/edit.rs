//! Adds a lesson as a file of its own, and removes one from wherever it is kept.

use std::collections::BTreeSet;

use nexus_api::memory::{Lesson, NewLesson};
use nexus_api::{Problem, secrets};
use nexus_files::text::{normalised, without_lines};
use nexus_files::{FileError, KNOWLEDGE, TreeFiles};
use nexus_graph::blast::places::named_members;

use super::files::{LessonFile, SharedFile, Source};
use super::{LESSONS_FILE, Origin, file_stem, is_woven, render, without};
use crate::folder::Content;
use crate::input::{MAX_LINE_CHARS, MAX_TEXT_CHARS, optional, required};
use crate::search::citations;
use crate::text::short_id;
use crate::{Memory, Patience, Result};

/// A lesson that names no file is about the change, unless that is wider than this.
const MAX_CHANGED_FILES: usize = 12;
const MAX_TITLE_CHARS: usize = 200;
/// The line that earlier releases added to `.gitattributes`. With it, git mixes lessons up instead of showing a conflict.
const UNION_RULE: &str = "/LESSONS.md merge=union";

impl Memory<'_> {
    pub fn add_lesson(&mut self, new: &NewLesson) -> Result<Lesson> {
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
        let origin = Origin { blast: self.blast_summary(&lesson.files), ..Origin::default() };
        lesson.files = self.with_symbols(&lesson);
        self.load_lessons(Patience::Brief)?;
        let id = self.create_lesson(&lesson, origin)?;
        self.load_lessons(Patience::Brief)?;
        Ok(self.whole_lesson(self.state.lessons.book.position(&id)?))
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
        changed.retain(|file| self.repo.graph().find(file).is_some());
        if changed.len() <= MAX_CHANGED_FILES { changed } else { Vec::new() }
    }

    /// Cites the declarations and members that the text quotes, so that the lesson goes stale with them.
    fn with_symbols(&self, lesson: &NewLesson) -> Vec<String> {
        let quoted: BTreeSet<_> =
            lesson.text.split('`').skip(1).step_by(2).map(|it| it.trim_end_matches("()")).collect();
        let cite = |file: &String| {
            let Some(facts) = self.repo.graph().find(file).map(|id| self.repo.graph()[id].facts()) else {
                return vec![file.clone()];
            };
            let members: Vec<_> = named_members(&facts.model).into_iter().map(|id| facts.model.full_name(id)).collect();
            let declares = |name: &&&str| facts.declaration(name).is_some() || members.iter().any(|it| it == **name);
            let symbols: Vec<_> = quoted.iter().filter(declares).map(|name| format!("{file}#{name}")).collect();
            if symbols.is_empty() { vec![file.clone()] } else { symbols }
        };
        lesson.files.iter().flat_map(cite).collect()
    }

    /// Of the lesson's files, or else of the change.
    fn blast_summary(&mut self, files: &[String]) -> Option<String> {
        let paths = files.iter().map(|file| file.split([':', '#']).next().unwrap_or(file));
        let present = paths.map(|path| self.repo.root().join(path)).filter(|path| path.exists());
        self.repo.blast_summary(present.map(|path| path.display().to_string()).collect()).ok()?
    }

    /// Writes a lesson's file, with the present time, branch and commit, and returns its id. The lessons must be loaded.
    pub(super) fn create_lesson(&self, lesson: &NewLesson, origin: Origin) -> Result<String> {
        let (now, head) = (jiff::Timestamp::now(), self.repo.head());
        let origin = Origin {
            date: now.strftime("%Y-%m-%d %H:%M").to_string(),
            commit: head.commit.map(|commit| format!("{commit:.10}")),
            branch: head.branch.map(|branch| secrets::redact(&branch).into()),
            ..origin
        };
        let (book, text) = (&self.state.lessons.book, render(lesson, &origin));
        let mut id = short_id(&format!("{now} {} {text}", std::process::id()));
        while book.position(&id).is_ok() {
            id = short_id(&id);
        }
        let workspace = book.folder.workspace();
        workspace.create(&LessonFile::path(&file_stem(now, &id)), text.as_bytes())?;
        tidy_attributes(workspace);
        Ok(id)
    }

    pub fn remove_lesson(&mut self, id: &str) -> Result<Lesson> {
        let _lock = TreeFiles(&self.home_of(LESSONS_FILE)).lock()?;
        self.load_lessons(Patience::Brief)?;
        let book = &self.state.lessons.book;
        let at = book.position(id)?;
        let lesson = self.whole_lesson(at);
        match book.lessons[at].source {
            Source::Entry(span) => remove_entry(&book.shared, span)?,
            Source::File(_) => {
                book.folder.workspace().remove(&lesson.file)?;
                tidy_attributes(book.folder.workspace());
            }
        }
        Ok(lesson)
    }
}

fn remove_entry(file: &SharedFile, at: usize) -> Result<()> {
    let (workspace, span) = (TreeFiles(&file.home), &file.spans[at]);
    let bytes = workspace.read_bytes(LESSONS_FILE)?.unwrap_or_default();
    if normalised(&bytes) != file.text {
        return Err(Problem::from(FileError::Changed(LESSONS_FILE.into())));
    }
    let entangled = |detail: String| {
        let hint = format!("remove it by hand, at {LESSONS_FILE}:{}", span.lines.start + 1);
        Problem::bad_input("entangled-lesson", detail).hint(hint)
    };
    if is_woven(&file.text, span) {
        return Err(entangled(format!("a merge has put lines of another lesson inside {}", span.id)));
    }
    let rest = without(&bytes, &file.spans, at)
        .ok_or_else(|| entangled(format!("without {}, an open fence or comment would hide other lessons", span.id)))?;
    workspace.replace(LESSONS_FILE, &bytes, &rest)?;
    tidy_attributes(workspace);
    Ok(())
}

/// The lesson has been added or removed by now, so a failure here must not fail the command.
fn tidy_attributes(workspace: TreeFiles) {
    if let Err(error) = remove_union_rule(workspace) {
        tracing::warn!("cannot remove `{UNION_RULE}`: {error}");
    }
}

/// Every other line stays as it is, and the file goes only if it held nothing else.
fn remove_union_rule(workspace: TreeFiles) -> Result<(), FileError> {
    let path = format!("{KNOWLEDGE}/.gitattributes");
    let rules = workspace.read_bytes(&path)?.unwrap_or_default();
    let Some(at) = normalised(&rules).lines().position(|line| line == UNION_RULE) else { return Ok(()) };
    let rest = without_lines(&rules, |line| line == at);
    if rest.is_empty() { workspace.remove(&path) } else { workspace.replace(&path, &rules, &rest) }
}
