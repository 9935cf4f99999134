//! Lessons, concepts, notes, context and instructions.

mod concepts;
mod lessons;
mod spill;

use std::ffi::OsStr;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use nexus_api::Problem;
use nexus_api::memory::{ContextQuery, InstructionsQuery, NewNote, NoteKind, NoteQuery, SearchQuery, Word};
use reqwest::Method;

use self::concepts::ConceptCommand;
use self::lessons::LessonCommand;
use self::spill::Spill;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

/// The most that is read from standard input. It is more than the daemon accepts, so the daemon reports the limit.
const MAX_STDIN_BYTES: u64 = 64 << 10;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum MemoryCommand {
    /// Record what was learnt, and find it again by file or by word
    #[command(subcommand)]
    Lessons(LessonCommand),
    /// Record and search the concepts of the project: its features, modules and decisions
    #[command(subcommand)]
    Memory(ConceptCommand),
    /// Show what an agent needs to continue after its conversation is compacted
    Context {
        /// Stay under this many characters [default: 6000]
        #[arg(long, value_name = "CHARS")]
        budget: Option<u32>,
        /// Show only what a subagent needs for this task
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
    /// Record an objective, decision or constraint for the current work; without text, list the notes
    Note {
        /// The note, or `-` to read it from standard input
        text: Vec<String>,
        /// The kind of note; a new objective replaces the old one [default: decision]
        #[arg(long, value_parser = word::<NoteKind>(), requires = "text")]
        kind: Option<NoteKind>,
        /// Remove one note
        #[arg(long, value_name = "ID", conflicts_with_all = ["text", "clear"])]
        remove: Option<String>,
        /// Remove all notes
        #[arg(long, conflicts_with = "text")]
        clear: bool,
    },
    /// List the AGENTS.md and CLAUDE.md files that apply to a folder, innermost last
    Instructions {
        /// The folder; by default this one
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
        /// Print the contents too
        #[arg(long)]
        text: bool,
    },
}

#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    spill: Spill,
    /// Words to look for; with no words and no files, search by the files of the current change
    text: Vec<String>,
    /// Files, folders or globs, separated by commas
    #[arg(long, value_name = "A,B")]
    files: Vec<String>,
}

impl Search {
    fn query(mut self, dir: &Path) -> SearchQuery {
        self.spill.mend(dir, &mut self.text, &mut self.files);
        let joined = |parts: &[String], gap| (!parts.is_empty()).then(|| parts.join(gap));
        SearchQuery { text: joined(&self.text, " "), files: joined(&self.files, ",") }
    }
}

/// Reads one of a few words, however it is capitalised or hyphenated, and lists them in the help.
#[derive(Clone)]
struct WordParser<W>(std::marker::PhantomData<W>);

fn word<W: Word>() -> WordParser<W> {
    WordParser(std::marker::PhantomData)
}

impl<W: Word> TypedValueParser for WordParser<W> {
    type Value = W;

    fn parse_ref(&self, command: &clap::Command, arg: Option<&clap::Arg>, value: &OsStr) -> Result<W, clap::Error> {
        let refusal = PossibleValuesParser::new(W::ALL.iter().map(|word| word.as_str())).map(|_| W::ALL[0]);
        W::parse(&value.to_string_lossy()).map_or_else(|| refusal.parse_ref(command, arg, value), Ok)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(W::ALL.iter().map(|word| PossibleValue::new(word.as_str()))))
    }
}

/// The words that were given, or standard input if there are none or they are `-`.
fn text_or_stdin(words: &[String]) -> Result<String> {
    let bad = |detail: String| Problem::bad_input("no-text", detail).hint("give the text in quotes, or pipe it in");
    if !words.is_empty() && words != ["-"] {
        return Ok(words.join(" "));
    } else if words.is_empty() && std::io::stdin().is_terminal() {
        return Err(bad("there is no text".into()));
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(MAX_STDIN_BYTES).read_to_end(&mut bytes);
    read.map_err(|error| bad(format!("cannot read standard input: {error}")))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Builds a note from the arguments. Words such as `list` are refused, since they are a guess at a subcommand.
fn new_note(words: &[String], kind: Option<NoteKind>) -> Result<NewNote> {
    let guess = match words {
        [word] => ["list", "show", "clear"].contains(&word.as_str()),
        [word, _] => ["add", "remove"].contains(&word.as_str()),
        _ => false,
    };
    if guess {
        let hint = "`nexus note 'TEXT'` adds one, `nexus note` lists them, and --remove ID or --clear removes";
        return Err(Problem::bad_input("no-such-command", format!("there is no `nexus note {}`", words[0])).hint(hint));
    }
    let (kind, words) = match NoteKind::parse(&words[0]).filter(|_| kind.is_none() && words.len() == 2) {
        Some(named) => (named, &words[1..]),
        None => (kind.unwrap_or_default(), words),
    };
    Ok(NewNote { text: text_or_stdin(words)?, kind })
}

impl MemoryCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let request = match self {
            Self::Lessons(command) => return command.run(session),
            Self::Memory(command) => command.request(&session.dir),
            Self::Context { budget, task } => {
                Request::get("/context").with(&ContextQuery { budget, task, session: None })
            }
            Self::Note { remove, clear, .. } if clear || remove.is_some() => {
                Request::new(Method::DELETE, "/notes").with(&NoteQuery { id: remove })
            }
            Self::Note { text, .. } if text.is_empty() => Request::get("/notes"),
            Self::Note { text, kind, .. } => Request::post("/notes").with_body(&new_note(&text, kind)?),
            Self::Instructions { folder, text } => {
                session.dir.extend(folder);
                Request::get("/instructions").with(&InstructionsQuery { text })
            }
        };
        session.show(request, None).map(|_| Ending::Answered)
    }
}
