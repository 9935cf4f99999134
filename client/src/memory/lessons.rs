//! `nexus lessons`.

use clap::Subcommand;
use nexus_api::memory::{IdQuery, Lesson, LessonKind, LessonOutcome, LessonsQuery, NewLesson, few};
use nexus_api::render::printable;
use reqwest::Method;

use super::{Search, Spill, text_or_stdin, word};
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum LessonCommand {
    /// Add a lesson as a new file, with the branch, the commit and the blast radius
    Add {
        #[command(flatten)]
        spill: Spill,
        /// What was learnt; read from standard input if it is left out or `-`
        text: Vec<String>,
        /// A short title [default: the start of the text]
        #[arg(long)]
        title: Option<String>,
        /// Files, folders, globs or PATH#symbol; by default those that the text names, or else the changed files
        #[arg(long, value_name = "A,B")]
        files: Vec<String>,
        /// What sort of lesson it is
        #[arg(long = "type", value_name = "TYPE", value_parser = word::<LessonKind>())]
        kind: Option<LessonKind>,
        /// When the lesson applies, apart from work on its files
        #[arg(long, value_name = "TEXT")]
        when: Option<String>,
        /// What to do next time
        #[arg(long, value_name = "TEXT")]
        recommend: Option<String>,
        /// The task that taught it
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// How that task ended
        #[arg(long, value_parser = word::<LessonOutcome>())]
        outcome: Option<LessonOutcome>,
    },
    /// Find the lessons for some files or words, best first
    Search(Search),
    /// List the lessons, newest first
    List {
        /// List only the lessons that cite code that is gone
        #[arg(long)]
        stale: bool,
    },
    /// Print one lesson in full
    Show { id: String },
    /// Remove a lesson, and print what it said
    Remove { id: String },
    /// Group similar lessons, and propose one general lesson, a pattern, for each group
    Reflect {
        /// Add the patterns as lessons
        #[arg(long)]
        write: bool,
    },
}

impl LessonCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let request = match self {
            Self::Add { spill, mut text, title, mut files, kind, when, recommend: recommendation, task, outcome } => {
                spill.mend(&session.dir, &mut text, &mut files);
                let lesson =
                    NewLesson { text: text_or_stdin(&text)?, title, files, kind, when, recommendation, task, outcome };
                let lesson: Lesson = session.consult(Request::post("/lessons").with_body(&lesson))?;
                let about = if lesson.files.is_empty() { "no file".into() } else { few(&lesson.files) };
                return session.report(&lesson, &printable(&format!("Added lesson {}, about {about}.", lesson.id)));
            }
            Self::Remove { id } => {
                let lesson: Lesson = session.consult(Request::new(Method::DELETE, "/lessons").with(&IdQuery { id }))?;
                return session.report(&lesson, &format!("Removed: {}", lesson.in_full()));
            }
            Self::Search(search) => Request::get("/lessons/search").with(&search.query(&session.dir)),
            Self::List { stale } => Request::get("/lessons").with(&LessonsQuery { stale }),
            Self::Show { id } => Request::get("/lessons/entry").with(&IdQuery { id }),
            Self::Reflect { write } => {
                Request::new(if write { Method::POST } else { Method::GET }, "/lessons/patterns")
            }
        };
        session.show(request, None).map(|_| Ending::Answered)
    }
}
