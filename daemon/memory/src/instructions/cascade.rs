//! Collects instruction files from the root of the file system down.
//!
//! The files go into every prompt, so one is used only if no other user could have written it.

use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nexus_api::memory::{InstructionFile, InstructionSource, Instructions, SkippedFile};
use rustix::fs::{Mode, OFlags};

use super::Loaded;

const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_TOTAL_BYTES: usize = 1 << 20;

fn repository_of(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| dir.join(".git").exists())
}

/// Accepts a file of this user or of root. Root can rewrite any file, so distrusting its own would gain nothing.
fn check_owner(metadata: &Metadata) -> Result<(), String> {
    match metadata.uid() {
        owner if owner == 0 || owner == rustix::process::geteuid().as_raw() => Ok(()),
        owner => Err(format!("belongs to another user (uid {owner})")),
    }
}

/// Reads a file. `check` sees the file that was opened, so nobody can swap it between the check and the read.
fn read(real: &Path, check: impl Fn(&Metadata) -> Result<(), String>) -> Result<String, String> {
    let unreadable = |error: std::io::Error| format!("cannot be read: {error}");
    if !fs::metadata(real).map_err(unreadable)?.is_file() {
        return Err("is not a regular file".into());
    }
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(real, flags, Mode::empty()).map_err(|error| unreadable(error.into()))?);
    check(&file.metadata().map_err(unreadable)?)?;
    let mut bytes = Vec::new();
    if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > MAX_FILE_BYTES {
        return Err(format!("is larger than {} KiB", MAX_FILE_BYTES >> 10));
    }
    Ok(nexus_syntax::decode(&bytes).into_owned())
}

/// Reads a file that a host has already put in a prompt, so that it can be compared with the prompt.
pub fn read_loaded(path: &str) -> Option<Loaded> {
    let real = Path::new(path).canonicalize().ok()?;
    Some(Loaded { text: read(&real, |_| Ok(())).ok()?, real: real.to_string_lossy().into() })
}

/// Returns the real path and the text of a file, or the reason that it is skipped.
fn trusted(dir: &Path, name: &str, entry: &Metadata) -> Result<(PathBuf, String), String> {
    check_owner(entry)?;
    let real = dir.join(name).canonicalize().map_err(|_| "is a link that leads nowhere")?;
    if let Some(root) = dir.canonicalize().ok().as_deref().and_then(repository_of)
        && (!real.starts_with(root) || real.starts_with(root.join(".git")))
    {
        return Err("is a link out of its repository's files".into());
    }
    let text = read(&real, |metadata| match metadata.mode() & 0o002 {
        0 => check_owner(metadata),
        _ => Err("can be written by anyone; `chmod o-w` it".into()),
    })?;
    if text.trim().is_empty() { Err("is empty".into()) } else { Ok((real, text)) }
}

/// Collects the instruction files for an absolute directory, outermost first, each with its text.
pub fn cascade(directory: &Path) -> Instructions {
    let repository = repository_of(directory);
    let (mut found, mut read, mut total) = (Instructions::default(), Vec::<(PathBuf, String)>::new(), 0);
    // Inner files matter most, so they are read first. The size limit and duplicates then drop outer ones.
    for dir in directory.ancestors() {
        let present = NAMES.iter().filter_map(|name| Some((name, dir.join(name).symlink_metadata().ok()?)));
        for (position, (name, entry)) in present.enumerate().collect::<Vec<_>>().into_iter().rev() {
            let path = dir.join(name).to_string_lossy().into_owned();
            let hidden = || Err(format!("is hidden by the {} beside it", NAMES[0]));
            let file = if position > 0 { hidden() } else { trusted(dir, name, &entry) };
            let file = file.and_then(|(real, text)| match read.iter().find(|(other, _)| *other == real) {
                Some((_, other)) => Err(format!("is the same file as {other}")),
                None if total + text.len() > MAX_TOTAL_BYTES => {
                    Err(format!("would take the files past {} MiB in all", MAX_TOTAL_BYTES >> 20))
                }
                None => Ok((real, text)),
            });
            let source = match repository {
                Some(root) if dir.starts_with(root) => InstructionSource::Repository,
                _ if dir == directory => InstructionSource::Directory,
                _ => InstructionSource::Parent,
            };
            match file {
                Ok((real, text)) => {
                    let target = (real != dir.join(name)).then(|| real.to_string_lossy().into_owned());
                    total += text.len();
                    read.push((real, path.clone()));
                    found.files.push(InstructionFile { path, source, target, bytes: text.len(), text: Some(text) });
                }
                Err(reason) => found.skipped.push(SkippedFile { path, reason }),
            }
        }
    }
    found.files.reverse();
    found.skipped.reverse();
    found
}
