//! Keeps the index of the lessons up to date with their files, and answers from it.

mod book;
mod edit;
mod reflect;
mod routes;

use nexus_api::memory::{Lesson, Lessons, Pattern, SearchQuery};
use nexus_workspace::memory::lessons::{Entry, LESSONS_FILE, LESSONS_FOLDER};
use nexus_workspace::memory::search::{Query, Standing};
use nexus_workspace::memory::secrets;

use self::book::Book;
pub use self::routes::routes;
use super::shelf::Shelf;
use crate::Result;
use crate::git::lineage::Patience;
use crate::tree::WorkTree;

#[derive(Default)]
pub(super) struct Store {
    book: Book,
    shelf: Shelf,
    /// With the state of the shelf for which they hold.
    patterns: (Option<(u64, u64)>, Vec<Pattern>),
}

impl WorkTree {
    pub(super) fn load_lessons(&mut self, patience: Patience) -> Result<()> {
        let (file_home, folder_home) = (self.home_of(LESSONS_FILE), self.home_of(LESSONS_FOLDER));
        if self.memory.lessons.book.refresh(file_home, folder_home)? {
            let Store { book, mut shelf, .. } = std::mem::take(&mut self.memory.lessons);
            let hashes: Vec<_> = book.lessons.iter().map(|lesson| lesson.hash).collect();
            shelf.stock(self, "lessons", &hashes, |at| book.entry(at).into_document());
            self.memory.lessons = Store { book, shelf, patterns: Default::default() };
        }
        self.place(|memory| &mut memory.lessons.shelf, patience);
        Ok(())
    }

    fn lesson(&self, at: usize, why: Option<String>) -> Lesson {
        let Store { book, shelf, .. } = &self.memory.lessons;
        let Entry { title, date, kind, text, labelled_lines, .. } = book.entry(at);
        let Standing { files, stale_reason } = shelf.standing(self, at);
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

    fn whole_lesson(&self, at: usize) -> Lesson {
        Lesson { entry: Some(self.memory.lessons.book.markdown(at)), ..self.lesson(at, None) }
    }

    /// The lessons worth mentioning to someone who works on `files`, best first.
    pub fn relevant_lessons(&mut self, files: &[impl AsRef<str>], text: &str, limit: usize) -> Vec<Lesson> {
        self.recall(files, text, limit).map(|(lessons, _)| lessons).unwrap_or_default()
    }

    /// As [`Self::relevant_lessons`], with how many there are in all.
    pub fn recall(&mut self, files: &[impl AsRef<str>], text: &str, limit: usize) -> Result<(Vec<Lesson>, usize)> {
        self.load_lessons(Patience::Brief)?;
        if self.memory.lessons.book.lessons.is_empty() {
            return Ok((Vec::new(), 0));
        }
        let files: Vec<_> = files.iter().map(|file| file.as_ref().trim_end_matches('/')).collect();
        let (hits, total) =
            self.memory.lessons.shelf.search(self, &Query { files: &files, text, is_unasked: true }, limit);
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

    fn search_lessons(&mut self, query: &SearchQuery, limit: usize) -> Result<Lessons> {
        let asked = self.asked(query)?;
        self.load_lessons(Patience::Full)?;
        let ((hits, total), mut notes) = self.search(&self.memory.lessons.shelf, &asked, limit)?;
        notes.extend(self.memory.lessons.book.folder.faults());
        Ok(Lessons { lessons: hits.into_iter().map(|(at, why)| self.lesson(at, Some(why))).collect(), total, notes })
    }

    fn list_lessons(&mut self, only_stale: bool, limit: usize) -> Result<Lessons> {
        self.load_lessons(Patience::Full)?;
        let Store { book, shelf, .. } = &self.memory.lessons;
        let stale = only_stale.then(|| shelf.stale(self));
        let total = stale.map_or(book.lessons.len(), <[_]>::len);
        let newest = (0..total).rev().take(limit).map(|at| stale.map_or(at, |stale| stale[at]));
        let lessons = newest.map(|at| self.lesson(at, None)).collect();
        Ok(Lessons { lessons, total, notes: book.folder.faults().chain(shelf.doubt(self)).collect() })
    }

    fn show_lesson(&mut self, id: &str) -> Result<Lesson> {
        self.load_lessons(Patience::Full)?;
        Ok(self.whole_lesson(self.memory.lessons.book.position(id)?))
    }
}
