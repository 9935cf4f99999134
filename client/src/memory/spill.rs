//! `--files src/*.ts` reaches a command as one value and more words, which must not become its text.
//!
//! The option cannot simply take them all, since the text may follow it.

use std::path::Path;

use clap::{ArgMatches, Args, Command, Error, FromArgMatches};

/// Where on the command line each value of `text` and of `files` stood. As a field it goes before those two.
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

/// A word such as `test` is no path just because a folder has that name.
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
