//! Handles `--files src/*.ts`. The shell expands that to several words, and clap takes all but the first as the text.
//!
//! The option cannot simply take them all, since the text may follow it.

use std::path::Path;

use clap::{ArgMatches, Args, Command, Error, FromArgMatches};

/// The position on the command line of each value of `text` and of `files`. Declare this field before those two.
pub struct Spill {
    text: Vec<usize>,
    files: Vec<usize>,
}

impl Spill {
    /// Moves the paths that directly follow `--files` from the text to the files.
    pub fn mend(mut self, dir: &Path, text: &mut Vec<String>, files: &mut Vec<String>) {
        for (word, at) in std::mem::take(text).into_iter().zip(self.text) {
            if self.files.contains(&(at - 1)) && is_path(dir, &word) {
                self.files.push(at);
                files.push(word);
            } else {
                text.push(word);
            }
        }
    }
}

/// Whether a word is a path. A plain word such as `test` is not, even if a folder has that name.
fn is_path(dir: &Path, word: &str) -> bool {
    let path = dir.join(word);
    path.is_file() || word.contains('/') && (path.exists() || word.bytes().all(|byte| byte.is_ascii_graphic()))
}

impl FromArgMatches for Spill {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let [text, files] = ["text", "files"].map(|id| matches.indices_of(id).into_iter().flatten().collect());
        Ok(Self { text, files })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl Args for Spill {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
