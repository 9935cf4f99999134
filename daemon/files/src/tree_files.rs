//! Reads and writes files inside a work tree without ever following a link out of it.
//!
//! A write is atomic: a reader, or a crash, sees the old file or the new one.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nexus_api::{Problem, secrets};
use nexus_state::{stage, write_atomically};

use crate::text;

pub const MAX_RECORD_BYTES: u64 = 16 << 20;

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// The first line of each .gitignore that Nexus creates.
pub const LOCAL_HEADER: &str = "# Local to this work tree.\n";

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{0} leads outside the repository")]
    Outside(String),
    #[error("{0} is larger than {limit} MiB", limit = MAX_RECORD_BYTES >> 20)]
    TooLarge(String),
    #[error("{0} would be larger than {limit} MiB, and was left as it is", limit = MAX_RECORD_BYTES >> 20)]
    Full(String),
    #[error("another program changed {0} while Nexus was editing it, and it was left as that program saved it")]
    Changed(String),
    #[error("{0} is not a regular file")]
    NotRegular(String),
    #[error("cannot use {0}: {1}")]
    Io(String, io::Error),
}

impl From<FileError> for Problem {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Io(..) => {
                Self::failure("file-error", error).hint("check its permissions and the free disk space")
            }
            FileError::Changed(_) => Self::new(409, "file-changed", error).hint("run the command again"),
            FileError::TooLarge(_) | FileError::Full(_) => {
                Self::bad_input("bad-file", error).hint("move some of it to another file")
            }
            _ => Self::bad_input("bad-file", error).hint("put a plain file inside the repository at that path"),
        }
    }
}

/// The files of the work tree that has this canonical root.
#[derive(Clone, Copy)]
pub struct TreeFiles<'w>(pub &'w Path);

impl TreeFiles<'_> {
    /// Reads the [normalised](text::normalised) text of a file, or returns `None` if the file does not exist.
    pub fn read(self, path: &str) -> Result<Option<String>, FileError> {
        Ok(self.read_bytes(path)?.as_deref().map(text::normalised))
    }

    pub fn read_bytes(self, path: &str) -> Result<Option<Vec<u8>>, FileError> {
        let real = self.locate(path)?;
        let io = |error| FileError::Io(path.into(), error);
        match fs::metadata(&real) {
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(io(error)),
            Ok(metadata) if !metadata.is_file() => Err(FileError::NotRegular(path.into())),
            Ok(metadata) if metadata.len() > MAX_RECORD_BYTES => Err(FileError::TooLarge(path.into())),
            Ok(_) => {
                let mut bytes = Vec::new();
                File::open(&real).and_then(|file| file.take(MAX_RECORD_BYTES).read_to_end(&mut bytes)).map_err(io)?;
                Ok(Some(bytes))
            }
        }
    }

    /// Lists the names in a folder, sorted. The list is empty if the folder does not exist.
    pub fn list(self, dir: &str) -> Result<Vec<String>, FileError> {
        let mut names: Vec<_> = self.entries(dir)?.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        Ok(names)
    }

    /// Lists the entries of a folder, unsorted.
    pub fn entries(self, dir: &str) -> Result<impl Iterator<Item = fs::DirEntry> + use<>, FileError> {
        match fs::read_dir(self.locate(dir)?) {
            Err(error) if !is_absent(&error) => Err(FileError::Io(dir.into(), error)),
            listing => Ok(listing.into_iter().flatten().flatten()),
        }
    }

    /// Keeps other Nexus processes from editing this work tree's files until the result is dropped.
    ///
    /// The lock is on the root folder, so it leaves no file and ends with its process. It is not re-entrant.
    pub fn lock(self) -> Result<File, FileError> {
        let io = |error| FileError::Io(self.0.display().to_string(), error);
        let (root, deadline) = (File::open(self.0).map_err(io)?, Instant::now() + LOCK_TIMEOUT);
        // Some network mounts cannot lock a folder. Edits there are only ordered by the daemon's one task for each
        // tree.
        while let Err(TryLockError::WouldBlock) = root.try_lock() {
            if Instant::now() > deadline {
                return Err(io(io::Error::new(ErrorKind::TimedOut, "another process keeps it locked")));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(root)
    }

    /// Removes a file if it exists. If the file is a link, its target stays.
    pub fn remove(self, path: &str) -> Result<(), FileError> {
        let (dir, name) = path.rsplit_once('/').unwrap_or((".", path));
        match fs::remove_file(self.locate(dir)?.join(name)) {
            Err(error) if !is_absent(&error) => Err(FileError::Io(path.into(), error)),
            _ => Ok(()),
        }
    }

    /// Replaces a file, keeping its mode and any link that leads to it.
    pub fn write(self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        write_atomically(&self.locate(path)?, bytes).map_err(|error| FileError::Io(path.into(), error))
    }

    /// Edits a file's normalised text, and returns whether the edit changed it. A missing file counts as empty.
    pub fn rewrite(self, path: &str, edit: impl FnOnce(&str) -> String) -> Result<bool, FileError> {
        let bytes = self.read_bytes(path)?.unwrap_or_default();
        let old = text::normalised(&bytes);
        let new = edit(&old);
        if new != old {
            self.replace(path, &bytes, &text::with_text(&bytes, &new))?;
        }
        Ok(new != old)
    }

    /// Writes a new file, and fails if its name is taken.
    pub fn create(self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        let (real, io) = (self.locate(path)?, |error| FileError::Io(path.into(), error));
        stage(&real, bytes).map_err(io)?.persist_noclobber(&real).map(drop).map_err(|failure| io(failure.error))
    }

    /// Replaces a file that still holds `old`. An absent file counts as empty.
    ///
    /// Editors do not take Nexus's lock, so the file is read again after the slow part, just before the rename.
    pub fn replace(self, path: &str, old: &[u8], new: &[u8]) -> Result<(), FileError> {
        if new.len() as u64 > MAX_RECORD_BYTES {
            return Err(FileError::Full(path.into()));
        }
        let (real, io) = (self.locate(path)?, |error| FileError::Io(path.into(), error));
        let staged = stage(&real, new).map_err(io)?;
        if self.read_bytes(path)?.unwrap_or_default() != old {
            return Err(FileError::Changed(path.into()));
        }
        staged.persist(&real).map(drop).map_err(|failure| io(failure.error))
    }

    /// Writes a file that stays out of `git status` unless the user tracks it.
    pub fn write_local(self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        self.keep_local(path)?;
        self.write(path, bytes)
    }

    /// Writes Markdown or JSON that quotes the repository, as [`Self::write_local`] does, with credentials redacted.
    pub fn write_report(self, path: &str, text: &str) -> Result<(), FileError> {
        let redacted = if let Ok(mut json) = serde_json::from_str(text) {
            secrets::redact_json(&mut json).then(|| format!("{json:#}\n"))
        } else {
            // Markdown escapes the underscore that many tokens contain, which would hide them from the search.
            let unescaped = text.replace(r"\_", "_");
            secrets::find(&unescaped).map(|_| secrets::redact(&unescaped).into())
        };
        self.write_local(path, redacted.as_deref().unwrap_or(text).as_bytes())
    }

    /// Adds a file to the .gitignore in its folder. A .gitignore that Nexus creates also ignores itself.
    pub fn keep_local(self, path: &str) -> Result<(), FileError> {
        let (dir, name) = path.rsplit_once('/').unwrap_or((".", path));
        let list = format!("{dir}/.gitignore");
        let mut rules =
            self.read_bytes(&list)?.unwrap_or_else(|| format!("{LOCAL_HEADER}/.gitignore\n/.nexus-*\n").into());
        let rule = format!("/{name}");
        if nexus_syntax::decode(&rules).lines().any(|line| line.trim_start_matches('!') == rule) {
            return Ok(());
        }
        let separator = if rules.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
        rules.extend(format!("{separator}{rule}\n").bytes());
        self.write(&list, &rules)
    }

    /// Resolves a path by following every link along it. The result must be inside the work tree.
    pub fn locate(self, path: &str) -> Result<PathBuf, FileError> {
        let full = self.0.join(path);
        for existing in full.ancestors() {
            let missing = full.strip_prefix(existing).unwrap_or(&full);
            match existing.canonicalize() {
                Ok(real) if real.starts_with(self.0) && !missing.components().any(|part| part.as_os_str() == "..") => {
                    return Ok(real.components().chain(missing.components()).collect());
                }
                Err(error) if !is_absent(&error) => return Err(FileError::Io(path.into(), error)),
                Err(_) if !existing.is_symlink() => {}
                _ => break,
            }
        }
        Err(FileError::Outside(path.into()))
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_loses_a_credential_that_its_format_has_escaped() {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        let body = "a1B2".repeat(9);
        for text in [format!("Kept\n- ghp\\_{body}\n"), format!(r#"{{"text": "Kept\nghp_{body}"}}"#)] {
            TreeFiles(&root).write_report("report", &text).unwrap();
            let stored = fs::read_to_string(root.join("report")).unwrap();
            assert!(stored.contains("Kept") && !stored.contains(&body), "{stored}");
        }
    }

    #[test]
    fn what_someone_else_wrote_is_never_overwritten() {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        let files = TreeFiles(&root);
        files.create("a.md", b"first").unwrap();
        assert!(files.create("a.md", b"second").is_err());
        assert_eq!(files.read("a.md").unwrap().unwrap(), "first");

        let edit_meanwhile = |_: &str| {
            fs::write(root.join("a.md"), "by hand").unwrap();
            "by Nexus".to_owned()
        };
        assert!(matches!(files.rewrite("a.md", edit_meanwhile), Err(FileError::Changed(_))));
        assert_eq!(files.read("a.md").unwrap().unwrap(), "by hand");
        assert_eq!(files.list(".").unwrap(), ["a.md"]);
    }
}
