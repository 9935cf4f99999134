//! Creates and replaces files so that nobody ever reads half of one.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use tempfile::NamedTempFile;

const PARTIAL_PREFIX: &str = ".nexus-";
const PARTIAL_SUFFIX: &str = ".partial";
/// A writer creates its partial file before it can lock it, so an empty file younger than this may still be in use.
const UNLOCKED_GRACE: Duration = Duration::from_secs(60);

/// Writes beside the file and renames over it, so that a reader or a crash sees all of one version.
/// It keeps the old file's mode, and creates the folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes)?.persist(path)?;
    Ok(())
}

/// Writes the next version of a file beside it. The caller gives it the file's name, or drops it to delete it.
pub fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let dir = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(dir)?;
    sweep_once(dir);
    let mut partial = tempfile::Builder::new();
    partial.prefix(PARTIAL_PREFIX).suffix(PARTIAL_SUFFIX).permissions(Permissions::from_mode(0o666));
    let partial = partial.tempfile_in(dir)?;
    let mut file = partial.as_file();
    // A failure is harmless: on a file system without locks, the sweep cannot lock the file either, and so keeps it.
    let _ = file.lock();
    if let Ok(old) = fs::metadata(path) {
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_data()?;
    Ok(partial)
}

/// Removes the partial files of killed writers, the first time that this process writes in a folder.
fn sweep_once(dir: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if SWEPT.lock().is_ok_and(|mut swept| swept.insert(dir.into())) {
        let entries = fs::read_dir(dir).into_iter().flatten().flatten();
        for entry in entries.filter(is_abandoned) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(entry: &DirEntry) -> bool {
    let is_partial = |name: &str| name.starts_with(PARTIAL_PREFIX) && name.ends_with(PARTIAL_SUFFIX);
    let was_locked = |file: fs::Metadata| {
        let age = file.modified().ok().and_then(|modified| modified.elapsed().ok());
        file.is_file() && (file.len() > 0 || age > Some(UNLOCKED_GRACE))
    };
    entry.file_name().to_str().is_some_and(is_partial)
        && entry.metadata().is_ok_and(was_locked)
        && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
}
