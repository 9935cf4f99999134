//! Adds a lesson as a file of its own, and removes one from wherever it is kept.

use std::collections::BTreeSet;

use nexus_api::memory::{Lesson, NewLesson};
use nexus_api::{Problem, secrets};
use nexus_files::text::{normalised, without_lines};
use nexus_files::{FileError, KNOWLEDGE, TreeFiles};
use nexus_graph::blast::places::named_members;

use super::files::{LessonFile, SharedFile, Source};
use super::{LESSONS_FILE, Origin, file_stem, is_interleaved, render, without};
use crate::folder::Content;
use crate::input::{MAX_LINE_CHARS, MAX_TEXT_CHARS, optional, required};
use crate::search::citations;
use crate::text::short_id;
use crate::{Memory, Result, Wait};

/// A lesson that names no file gets the files of the change, unless there are more than this.
const MAX_CHANGED_FILES: usize = 12;
const MAX_TITLE_CHARS: usize = 200;
/// The line that earlier releases added to `.gitattributes`. It makes git interleave lessons that should conflict.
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
        self.load_lessons(Wait::Brief)?;
        let id = self.create_lesson(&lesson, origin)?;
        self.load_lessons(Wait::Brief)?;
        Ok(self.whole_lesson(self.state.lessons.lesson_files.position(&id)?))
    }

    /// Returns the files that a lesson's text names, or else the files of the change.
    fn implied_files(&mut self, lesson: &NewLesson) -> Vec<String> {
        let mut cited = Vec::new();
        let texts = [&lesson.title, &lesson.when, &lesson.recommendation].into_iter().flatten().chain([&lesson.text]);
        for line in texts.flat_map(|text| text.lines()) {
            citations(line, false, &mut cited);
        }
        let input = cited.iter().filter_map(|citation| self.input_path(&citation.path).ok());
        let named: BTreeSet<_> = input.filter(|given| given.is_present).map(|given| given.path).collect();
        if !named.is_empty() || cited.iter().any(|citation| citation.is_certain) {
            return named.into_iter().collect();
        }
        let mut changed = self.changed_files().unwrap_or_default();
        changed.retain(|file| self.repo.graph().find(file).is_some());
        if changed.len() <= MAX_CHANGED_FILES { changed } else { Vec::new() }
    }

    /// Adds the symbols that the text quotes to the lesson's files, so that the lesson goes stale if one is removed.
    fn with_symbols(&self, lesson: &NewLesson) -> Vec<String> {
        let quoted: BTreeSet<_> =
            lesson.text.split('`').skip(1).step_by(2).map(|span| span.trim_end_matches("()")).collect();
        let cite = |file: &String| {
            let Some(facts) = self.repo.graph().find(file).map(|id| self.repo.graph()[id].facts()) else {
                return vec![file.clone()];
            };
            let members: Vec<_> = named_members(&facts.model).into_iter().map(|id| facts.model.full_name(id)).collect();
            let declares =
                |name: &&&str| facts.declaration(name).is_some() || members.iter().any(|member| member == **name);
            let symbols: Vec<_> = quoted.iter().filter(declares).map(|name| format!("{file}#{name}")).collect();
            if symbols.is_empty() { vec![file.clone()] } else { symbols }
        };
        lesson.files.iter().flat_map(cite).collect()
    }

    /// Summarises the blast radius of the lesson's files, or of the change if it has none.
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
        let (lesson_files, text) = (&self.state.lessons.lesson_files, render(lesson, &origin));
        let mut id = short_id(&format!("{now} {} {text}", std::process::id()));
        while lesson_files.position(&id).is_ok() {
            id = short_id(&id);
        }
        let tree_files = lesson_files.folder.tree_files();
        tree_files.create(&LessonFile::path(&file_stem(now, &id)), text.as_bytes())?;
        tidy_attributes(tree_files);
        Ok(id)
    }

    pub fn remove_lesson(&mut self, id: &str) -> Result<Lesson> {
        let _lock = TreeFiles(&self.root_of_record(LESSONS_FILE)).lock()?;
        self.load_lessons(Wait::Brief)?;
        let lesson_files = &self.state.lessons.lesson_files;
        let at = lesson_files.position(id)?;
        let lesson = self.whole_lesson(at);
        match lesson_files.lessons[at].source {
            Source::Entry(span) => remove_entry(&lesson_files.shared, span)?,
            Source::File(_) => {
                lesson_files.folder.tree_files().remove(&lesson.file)?;
                tidy_attributes(lesson_files.folder.tree_files());
            }
        }
        Ok(lesson)
    }
}

fn remove_entry(file: &SharedFile, at: usize) -> Result<()> {
    let (tree_files, span) = (TreeFiles(&file.home), &file.spans[at]);
    let bytes = tree_files.read_bytes(LESSONS_FILE)?.unwrap_or_default();
    if normalised(&bytes) != file.text {
        return Err(Problem::from(FileError::Changed(LESSONS_FILE.into())));
    }
    let entangled = |detail: String| {
        let hint = format!("remove it by hand, at {LESSONS_FILE}:{}", span.lines.start + 1);
        Problem::bad_input("entangled-lesson", detail).hint(hint)
    };
    if is_interleaved(&file.text, span) {
        return Err(entangled(format!("a merge has put lines of another lesson inside {}", span.id)));
    }
    let rest = without(&bytes, &file.spans, at)
        .ok_or_else(|| entangled(format!("without {}, an open fence or comment would hide other lessons", span.id)))?;
    tree_files.replace(LESSONS_FILE, &bytes, &rest)?;
    tidy_attributes(tree_files);
    Ok(())
}

/// Removes the obsolete merge rule. A failure is only logged, because the lesson has been added or removed by now.
fn tidy_attributes(tree_files: TreeFiles) {
    if let Err(error) = remove_union_rule(tree_files) {
        tracing::warn!("cannot remove `{UNION_RULE}`: {error}");
    }
}

/// Removes the rule and keeps every other line. The file is deleted only if nothing else is left in it.
fn remove_union_rule(tree_files: TreeFiles) -> Result<(), FileError> {
    let path = format!("{KNOWLEDGE}/.gitattributes");
    let rules = tree_files.read_bytes(&path)?.unwrap_or_default();
    let Some(at) = normalised(&rules).lines().position(|line| line == UNION_RULE) else { return Ok(()) };
    let rest = without_lines(&rules, |line| line == at);
    if rest.is_empty() { tree_files.remove(&path) } else { tree_files.replace(&path, &rules, &rest) }
}
