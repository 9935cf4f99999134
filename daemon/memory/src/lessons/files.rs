//! The lessons of LESSONS.md and of the lessons folder, as one list from the oldest to the newest.

use std::path::PathBuf;

use nexus_api::Problem;
use nexus_files::{Stamp, TreeFiles, nearest};
use rustc_hash::FxHashSet;

use super::{Entry, LESSONS_FILE, LESSONS_FOLDER, Span, id_of, split};
use crate::folder::{Content, Folder};
use crate::{Result, short_id};

pub(super) struct LessonFile {
    text: String,
    date: Option<String>,
}

impl Content for LessonFile {
    const FOLDER: &str = LESSONS_FOLDER;

    fn parse(_: &str, text: String) -> Result<Self, String> {
        Ok(Self { date: Entry::of_file(&text).date, text })
    }
}

/// Where a lesson is kept.
pub(super) enum Source {
    /// The lesson is the span of LESSONS.md with this index.
    Entry(usize),
    /// The lesson is the file with this name in the lessons folder.
    File(String),
}

pub(super) struct Listed {
    pub id: String,
    pub hash: u64,
    pub source: Source,
}

/// LESSONS.md as it was last read.
#[derive(Default)]
pub(super) struct SharedFile {
    /// The root of the work tree that holds the file.
    pub home: PathBuf,
    stamp: Option<Stamp>,
    pub text: String,
    pub spans: Vec<Span>,
}

impl SharedFile {
    /// Reads the file again if its stats have changed, and returns whether its text has changed.
    fn refresh(&mut self, home: PathBuf) -> Result<bool> {
        let stamp = Stamp::at(&home.join(LESSONS_FILE));
        self.home = home;
        let is_same = match (self.stamp, stamp) {
            (Some(known), Some(stamp)) => known.proves_unchanged(&stamp),
            (_, stamp) => stamp.is_none() && self.text.is_empty(),
        };
        if is_same {
            return Ok(false);
        }
        let text = TreeFiles(&self.home).read(LESSONS_FILE)?.unwrap_or_default();
        self.stamp = stamp;
        if text == self.text {
            return Ok(false);
        }
        (self.spans, self.text) = (split(&text), text);
        Ok(true)
    }
}

#[derive(Default)]
pub(super) struct LessonFiles {
    pub shared: SharedFile,
    pub folder: Folder<LessonFile>,
    pub lessons: Vec<Listed>,
    /// Whether the files have changed since `lessons` was built. It stays set if a refresh fails halfway.
    is_outdated: bool,
}

impl LessonFiles {
    /// Reloads LESSONS.md and the lessons folder from their roots, and returns whether any lesson has changed.
    pub fn refresh(&mut self, file_home: PathBuf, folder_home: PathBuf) -> Result<bool> {
        self.is_outdated |= self.shared.refresh(file_home)?;
        self.is_outdated |= self.folder.refresh(folder_home)?;
        if self.is_outdated {
            self.lessons = self.list();
        }
        Ok(std::mem::take(&mut self.is_outdated))
    }

    /// Lists the lessons. Those of LESSONS.md come first, so that a file cannot take the id of one of them.
    fn list(&self) -> Vec<Listed> {
        let entry =
            |(at, span): (usize, &Span)| Listed { id: span.id.clone(), hash: span.hash, source: Source::Entry(at) };
        let mut lessons: Vec<_> = self.shared.spans.iter().enumerate().map(entry).collect();
        let mut taken: FxHashSet<_> = lessons.iter().map(|lesson| lesson.id.clone()).collect();

        let files = self.folder.files.iter();
        let mut files: Vec<_> =
            files.filter_map(|(name, file)| Some((name, file.hash, file.content.as_ref().ok()?))).collect();
        files.retain(|(.., file)| !file.text.trim().is_empty());
        files.sort_by_key(|&(.., file)| &file.date);
        for (name, hash, _) in files {
            let mut id = id_of(name);
            while !taken.insert(id.clone()) {
                id = short_id(&format!("{id} {name}"));
            }
            lessons.push(Listed { id, hash, source: Source::File(name.clone()) });
        }
        lessons
    }

    fn file_text(&self, name: &str) -> &str {
        self.folder.get(name).map_or("", |file| &file.text)
    }

    pub fn entry(&self, at: usize) -> Entry {
        match &self.lessons[at].source {
            Source::Entry(span) => Entry::at(&self.shared.text, &self.shared.spans[*span]),
            Source::File(name) => Entry::of_file(self.file_text(name)),
        }
    }

    /// Returns the whole text of a lesson, as it is written.
    pub fn markdown(&self, at: usize) -> String {
        match &self.lessons[at].source {
            Source::Entry(span) => Entry::plain(&self.shared.text[self.shared.spans[*span].bytes.clone()]),
            Source::File(name) => self.file_text(name).trim().to_owned(),
        }
    }

    /// Returns the path of a lesson's file, and the line at which the lesson starts.
    pub fn location(&self, at: usize) -> (String, usize) {
        match &self.lessons[at].source {
            Source::Entry(span) => (LESSONS_FILE.into(), self.shared.spans[*span].lines.start + 1),
            Source::File(name) => (LessonFile::path(name), 1),
        }
    }

    /// Finds a lesson by its id, or by a prefix that fits only one id.
    pub fn position(&self, id: &str) -> Result<usize> {
        let (id, ids) = (id.trim().to_lowercase(), || self.lessons.iter().map(|lesson| lesson.id.as_str()));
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
