//! The list of repositories: one root a line, with `!` before one that is switched off.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use nexus_api::Problem;
use nexus_files::Stamp;
use nexus_state::{Home, write_atomically};

use crate::common::{Result, lock};

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    On,
    Off,
}

type Standings = BTreeMap<PathBuf, Standing>;

pub(super) struct Registry {
    file: Option<PathBuf>,
    /// Other processes write the file too, so it is `stat`ed at each use.
    known: Mutex<(Option<Stamp>, Arc<Standings>)>,
}

impl Registry {
    pub fn new(home: Option<&Home>) -> Self {
        Self { file: home.map(|home| home.repo_registry()), known: Mutex::default() }
    }

    pub fn read(&self) -> Arc<Standings> {
        let Some((file, stamp)) = self.file.as_ref().and_then(|file| Some((file, Stamp::at(file)?))) else {
            return Arc::default();
        };
        let mut known = lock(&self.known);
        if !known.0.is_some_and(|old| old.vouches_for(&stamp))
            && let Ok(standings) = read(file)
        {
            *known = (Some(stamp), Arc::new(standings));
        }
        Arc::clone(&known.1)
    }

    pub fn is_off(&self, root: &Path) -> bool {
        match self.read().get(root) {
            Some(standing) => *standing == Standing::Off,
            None => self.off_mark(root).is_some_and(|mark| mark.exists()),
        }
    }

    /// An empty file named after the folder's inode and birth, so that it stays off when it is moved.
    fn off_mark(&self, root: &Path) -> Option<PathBuf> {
        let folder = root.metadata().ok()?;
        let born = folder.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos();
        Some(self.file.as_ref()?.with_file_name("off").join(format!("{}-{born}", folder.ino())))
    }

    /// The list is a convenience: a question is answered even if it cannot be written.
    pub fn register(&self, root: &Path) {
        if !self.read().contains_key(root) {
            let _ = self.edit(|standings| _ = standings.entry(root.into()).or_insert(Standing::On));
        }
    }

    pub fn set(&self, root: &Path, standing: Option<Standing>) -> Result<()> {
        let set = |standings: &mut Standings| match standing {
            Some(standing) => _ = standings.insert(root.into(), standing),
            None => _ = standings.remove(root),
        };
        let mark = |()| match self.off_mark(root) {
            Some(mark) if standing == Some(Standing::Off) => Home::open_private(&mark).map(drop),
            Some(mark) if mark.exists() => fs::remove_file(mark),
            _ => Ok(()),
        };
        self.edit(set).and_then(mark).map_err(|error| {
            Problem::failure("no-registry", format!("cannot write the list of repositories: {error}"))
                .hint(format!("free some space, or set {} to a folder that you can write", Home::VARIABLE))
        })
    }

    fn edit(&self, edit: impl FnOnce(&mut Standings)) -> io::Result<()> {
        let file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let turn = Home::open_private(&file.with_extension("lock"))?;
        turn.lock()?;
        // The new file gets the mode of the old one.
        Home::open_private(file)?;
        let mut standings = read(file)?;
        edit(&mut standings);
        let line = |(root, standing): (PathBuf, _)| {
            format!("{}{}\n", if standing == Standing::Off { "!" } else { "" }, root.display())
        };
        write_atomically(file, standings.into_iter().map(line).collect::<String>().as_bytes())
    }
}

fn read(file: &Path) -> io::Result<Standings> {
    let entry =
        |line: &str| line.strip_prefix('!').map_or((line.into(), Standing::On), |root| (root.into(), Standing::Off));
    Ok(nexus_syntax::decode(&fs::read(file)?).lines().filter(|line| !line.is_empty()).map(entry).collect())
}
