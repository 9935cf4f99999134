//! Keeps the index of the lessons up to date with their files, and answers from it.

use nexus_api::memory::{Lesson, Lessons, Pattern, SearchQuery};
use nexus_api::secrets;

use super::files::Book;
use super::{Entry, LESSONS_FILE, LESSONS_FOLDER};
use crate::search::{Query, Standing};
use crate::search_index::Shelf;
use crate::{Memory, Patience, Result};

#[derive(Default)]
pub(crate) struct Store {
    pub(super) book: Book,
    pub(super) shelf: Shelf,
    /// With the state of the shelf for which they hold.
    pub(super) patterns: (Option<(u64, u64)>, Vec<Pattern>),
}

impl Memory<'_> {
    pub(super) fn load_lessons(&mut self, patience: Patience) -> Result<()> {
        let (file_home, folder_home) = (self.home_of(LESSONS_FILE), self.home_of(LESSONS_FOLDER));
        if self.state.lessons.book.refresh(file_home, folder_home)? {
            let Store { book, mut shelf, .. } = std::mem::take(&mut self.state.lessons);
            let hashes: Vec<_> = book.lessons.iter().map(|lesson| lesson.hash).collect();
            shelf.stock(&*self.repo, "lessons", &hashes, |at| book.entry(at).into_document());
            self.state.lessons = Store { book, shelf, patterns: Default::default() };
        }
        self.place(|memory| &mut memory.lessons.shelf, patience);
        Ok(())
    }

    pub(super) fn lesson(&self, at: usize, why: Option<String>) -> Lesson {
        let Store { book, shelf, .. } = &self.state.lessons;
        let Entry { title, date, kind, text, labelled_lines, .. } = book.entry(at);
        let Standing { files, stale_reason } = shelf.standing(&*self.repo, at);
        let (file, line) = book.location(at);
        Lesson {
            id: book.lessons[at].id.clone(),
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
        Lesson { entry: Some(self.state.lessons.book.markdown(at)), ..self.lesson(at, None) }
    }

    /// The lessons worth mentioning to someone who works on `files`, best first.
    pub fn relevant_lessons(&mut self, files: &[impl AsRef<str>], text: &str, limit: usize) -> Vec<Lesson> {
        self.recall(files, text, limit).map(|(lessons, _)| lessons).unwrap_or_default()
    }

    /// As [`Self::relevant_lessons`], with how many there are in all.
    pub fn recall(&mut self, files: &[impl AsRef<str>], text: &str, limit: usize) -> Result<(Vec<Lesson>, usize)> {
        self.load_lessons(Patience::Brief)?;
        if self.state.lessons.book.lessons.is_empty() {
            return Ok((Vec::new(), 0));
        }
        let files: Vec<_> = files.iter().map(|file| file.as_ref().trim_end_matches('/')).collect();
        let (hits, total) =
            self.state.lessons.shelf.search(&*self.repo, &Query { files: &files, text, is_unasked: true }, limit);
        // These are copied into task files and reports, and one that was written by hand has not been checked.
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
        let asked = self.asked(query)?;
        self.load_lessons(Patience::Full)?;
        let ((hits, total), mut notes) = self.search(&self.state.lessons.shelf, &asked, limit)?;
        notes.extend(self.state.lessons.book.folder.faults());
        Ok(Lessons { lessons: hits.into_iter().map(|(at, why)| self.lesson(at, Some(why))).collect(), total, notes })
    }

    pub fn list_lessons(&mut self, only_stale: bool, limit: usize) -> Result<Lessons> {
        self.load_lessons(Patience::Full)?;
        let Store { book, shelf, .. } = &self.state.lessons;
        let stale = only_stale.then(|| shelf.stale(&*self.repo));
        let total = stale.map_or(book.lessons.len(), <[_]>::len);
        let newest = (0..total).rev().take(limit).map(|at| stale.map_or(at, |stale| stale[at]));
        let lessons = newest.map(|at| self.lesson(at, None)).collect();
        Ok(Lessons { lessons, total, notes: book.folder.faults().chain(shelf.doubt(&*self.repo)).collect() })
    }

    pub fn show_lesson(&mut self, id: &str) -> Result<Lesson> {
        self.load_lessons(Patience::Full)?;
        Ok(self.whole_lesson(self.state.lessons.book.position(id)?))
    }
}
