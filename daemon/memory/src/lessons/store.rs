//! Keeps the index of the lessons up to date with their files, and answers from it.

use nexus_api::memory::{Lesson, Lessons, Pattern, SearchQuery};
use nexus_api::secrets;

use super::files::LessonFiles;
use super::{Entry, LESSONS_FILE, LESSONS_FOLDER};
use crate::search::{CitedFiles, Query};
use crate::search_index::SearchIndex;
use crate::{Memory, Result, Wait};

#[derive(Default)]
pub(crate) struct Store {
    pub(super) lesson_files: LessonFiles,
    pub(super) search_index: SearchIndex,
    /// The patterns, with the `located_at` of the search index for which they were found.
    pub(super) patterns: (Option<(u64, u64)>, Vec<Pattern>),
}

impl Memory<'_> {
    pub(super) fn load_lessons(&mut self, wait: Wait) -> Result<()> {
        let (file_home, folder_home) = (self.root_of_record(LESSONS_FILE), self.root_of_record(LESSONS_FOLDER));
        if self.state.lessons.lesson_files.refresh(file_home, folder_home)? {
            let Store { lesson_files, mut search_index, .. } = std::mem::take(&mut self.state.lessons);
            let hashes: Vec<_> = lesson_files.lessons.iter().map(|lesson| lesson.hash).collect();
            search_index.update(&*self.repo, "lessons", &hashes, |at| lesson_files.entry(at).into_document());
            self.state.lessons = Store { lesson_files, search_index, patterns: Default::default() };
        }
        self.locate_citations(|memory| &mut memory.lessons.search_index, wait);
        Ok(())
    }

    pub(super) fn lesson(&self, at: usize, why: Option<String>) -> Lesson {
        let Store { lesson_files, search_index, .. } = &self.state.lessons;
        let Entry { title, date, kind, text, labelled_lines, .. } = lesson_files.entry(at);
        let CitedFiles { files, stale_reason } = search_index.cited_files(&*self.repo, at);
        let (file, line) = lesson_files.location(at);
        Lesson {
            id: lesson_files.lessons[at].id.clone(),
            title,
            stale: stale_reason.is_some(),
            stale_reason,
            date,
            kind,
            text,
            labelled_lines,
            files,
            why,
            file,
            line,
            entry: None,
        }
    }

    pub(super) fn whole_lesson(&self, at: usize) -> Lesson {
        Lesson { entry: Some(self.state.lessons.lesson_files.markdown(at)), ..self.lesson(at, None) }
    }

    /// Returns the lessons that are worth mentioning to someone who works on `files`, best first.
    pub fn relevant_lessons(&mut self, files: &[impl AsRef<str>], text: &str, limit: usize) -> Vec<Lesson> {
        self.recall(files, text, limit).map(|(lessons, _)| lessons).unwrap_or_default()
    }

    /// Returns the lessons that are worth mentioning, as [`Self::relevant_lessons`] does, and their total number.
    pub fn recall(&mut self, files: &[impl AsRef<str>], text: &str, limit: usize) -> Result<(Vec<Lesson>, usize)> {
        self.load_lessons(Wait::Brief)?;
        if self.state.lessons.lesson_files.lessons.is_empty() {
            return Ok((Vec::new(), 0));
        }
        let files: Vec<_> = files.iter().map(|file| file.as_ref().trim_end_matches('/')).collect();
        let (hits, total) = self.state.lessons.search_index.search(
            &*self.repo,
            &Query { files: &files, text, is_unasked: true },
            limit,
        );
        // The lessons are redacted, because they are copied into reports and one written by hand has not been checked.
        let redacted = |(at, why)| {
            let lesson = self.lesson(at, Some(why));
            Lesson {
                title: secrets::redact(&lesson.title).into(),
                text: secrets::redact(&lesson.text).into(),
                ..lesson
            }
        };
        Ok((hits.into_iter().map(redacted).collect(), total))
    }

    pub fn search_lessons(&mut self, query: &SearchQuery, limit: usize) -> Result<Lessons> {
        let search_input = self.search_input(query)?;
        self.load_lessons(Wait::Full)?;
        let ((hits, total), mut notes) = self.search(&self.state.lessons.search_index, &search_input, limit)?;
        notes.extend(self.state.lessons.lesson_files.folder.faults());
        Ok(Lessons { lessons: hits.into_iter().map(|(at, why)| self.lesson(at, Some(why))).collect(), total, notes })
    }

    pub fn list_lessons(&mut self, only_stale: bool, limit: usize) -> Result<Lessons> {
        self.load_lessons(Wait::Full)?;
        let Store { lesson_files, search_index, .. } = &self.state.lessons;
        let stale = only_stale.then(|| search_index.stale(&*self.repo));
        let total = stale.map_or(lesson_files.lessons.len(), <[_]>::len);
        let newest = (0..total).rev().take(limit).map(|at| stale.map_or(at, |stale| stale[at]));
        let lessons = newest.map(|at| self.lesson(at, None)).collect();
        Ok(Lessons {
            lessons,
            total,
            notes: lesson_files.folder.faults().chain(search_index.history_warning(&*self.repo)).collect(),
        })
    }

    pub fn show_lesson(&mut self, id: &str) -> Result<Lesson> {
        self.load_lessons(Wait::Full)?;
        Ok(self.whole_lesson(self.state.lessons.lesson_files.position(id)?))
    }
}
