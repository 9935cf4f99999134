//! Keeps the index of LESSONS.md level with the file, and answers from it.

mod edit;
mod reflect;
mod routes;

use nexus_api::Problem;
use nexus_api::memory::{Lesson, Lessons, Pattern, SearchQuery};
use nexus_workspace::files::Workspace;
use nexus_workspace::memory::lessons::{Entry, LESSONS_FILE, Span, split};
use nexus_workspace::memory::search::{Query, Standing};

pub use self::routes::routes;
use super::shelf::Shelf;
use crate::git::lineage::Patience;
use crate::tree::{Stamp, WorkTree, nearest};
use crate::{Result, file_problem};

#[derive(Default)]
pub(super) struct Book {
    stamp: Option<Stamp>,
    text: String,
    spans: Vec<Span>,
    shelf: Shelf,
    /// With the state of the shelf for which they hold.
    patterns: (Option<(u64, u64)>, Vec<Pattern>),
}

impl Book {
    fn raw(&self, at: usize) -> &str {
        &self.text[self.spans[at].bytes.clone()]
    }

    /// An id, or enough of its start to tell it from the others.
    fn position(&self, id: &str) -> Result<usize> {
        let (id, ids) = (id.trim().to_lowercase(), || self.spans.iter().map(|span| span.id.as_str()));
        let starts: Vec<_> = ids().enumerate().filter(|(_, known)| id.len() >= 4 && known.starts_with(&id)).collect();
        if let [(at, _)] = starts[..] {
            return Ok(at);
        }
        let close =
            nearest(&id, ids().filter(|known| strsim::osa_distance(known, &id[..id.floor_char_boundary(16)]) <= 2));
        Err(Problem::not_found("no-such-lesson", format!("no one lesson has the id {id}")).hint(match close.first() {
            Some(close) => format!("did you mean {close}?"),
            None => "`nexus lessons list` shows the ids".into(),
        }))
    }
}

impl WorkTree {
    /// Takes in what LESSONS.md holds now.
    fn take_in_lessons(&mut self, text: String) {
        if text != self.memory.lessons.text {
            let (spans, mut shelf) = (split(&text), std::mem::take(&mut self.memory.lessons.shelf));
            let hashes: Vec<_> = spans.iter().map(|span| span.hash).collect();
            shelf.stock(self, "lessons", &hashes, |at| Entry::at(&text, &spans[at]).into_document());
            self.memory.lessons = Book { stamp: None, text, spans, shelf, patterns: Default::default() };
        }
    }

    pub(super) fn load_lessons(&mut self, patience: Patience) -> Result<()> {
        let home = self.home_of(LESSONS_FILE);
        let stamp = Stamp::at(&home.join(LESSONS_FILE));
        let is_same = match (self.memory.lessons.stamp, stamp) {
            (Some(known), Some(stamp)) => known.vouches_for(&stamp),
            (_, stamp) => stamp.is_none() && self.memory.lessons.text.is_empty(),
        };
        if !is_same {
            self.take_in_lessons(Workspace(&home).read(LESSONS_FILE).map_err(file_problem)?.unwrap_or_default());
            self.memory.lessons.stamp = stamp;
        }
        self.place(|memory| &mut memory.lessons.shelf, patience);
        Ok(())
    }

    fn lesson(&self, at: usize, why: Option<String>) -> Lesson {
        let book = &self.memory.lessons;
        let Entry { title, date, kind, text, .. } = Entry::at(&book.text, &book.spans[at]);
        let Standing { files, stale_reason } = book.shelf.standing(self, at);
        let (id, line) = (book.spans[at].id.clone(), book.spans[at].lines.start + 1);
        Lesson {
            id,
            title,
            stale: stale_reason.is_some(),
            stale_reason,
            date,
            kind,
            text,
            files,
            why,
            line,
            entry: None,
        }
    }

    fn whole_lesson(&self, at: usize) -> Lesson {
        Lesson { entry: Some(Entry::plain(self.memory.lessons.raw(at))), ..self.lesson(at, None) }
    }

    /// The lessons worth mentioning to someone who works on `files`, best first.
    pub fn relevant_lessons(&mut self, files: &[impl AsRef<str>], text: &str, limit: usize) -> Vec<Lesson> {
        self.recall(files, text, limit).map(|(lessons, _)| lessons).unwrap_or_default()
    }

    /// As [`Self::relevant_lessons`], with how many there are in all.
    pub fn recall(&mut self, files: &[impl AsRef<str>], text: &str, limit: usize) -> Result<(Vec<Lesson>, usize)> {
        self.load_lessons(Patience::Brief)?;
        if self.memory.lessons.spans.is_empty() {
            return Ok((Vec::new(), 0));
        }
        let files: Vec<_> = files.iter().map(|file| file.as_ref().trim_end_matches('/')).collect();
        let (hits, total) =
            self.memory.lessons.shelf.search(self, &Query { files: &files, text, is_unasked: true }, limit);
        Ok((hits.into_iter().map(|(at, why)| self.lesson(at, Some(why))).collect(), total))
    }

    fn search_lessons(&mut self, query: &SearchQuery, limit: usize) -> Result<Lessons> {
        let asked = self.asked(query)?;
        self.load_lessons(Patience::Full)?;
        let ((hits, total), notes) = self.search(&self.memory.lessons.shelf, &asked, limit)?;
        Ok(Lessons { lessons: hits.into_iter().map(|(at, why)| self.lesson(at, Some(why))).collect(), total, notes })
    }

    fn list_lessons(&mut self, only_stale: bool, limit: usize) -> Result<Lessons> {
        self.load_lessons(Patience::Full)?;
        let book = &self.memory.lessons;
        let stale = only_stale.then(|| book.shelf.stale(self));
        let total = stale.map_or(book.spans.len(), <[_]>::len);
        let newest = (0..total).rev().take(limit).map(|at| stale.map_or(at, |stale| stale[at]));
        let lessons = newest.map(|at| self.lesson(at, None)).collect();
        Ok(Lessons { lessons, total, notes: book.shelf.doubt(self).into_iter().collect() })
    }

    fn show_lesson(&mut self, id: &str) -> Result<Lesson> {
        self.load_lessons(Patience::Full)?;
        Ok(self.whole_lesson(self.memory.lessons.position(id)?))
    }
}
