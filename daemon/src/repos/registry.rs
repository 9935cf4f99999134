//! The list of known repositories. Its file has one root on each line, with `!` before one that is switched off.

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
pub enum Switch {
    On,
    Off,
}

type Switches = BTreeMap<PathBuf, Switch>;

pub(super) struct Registry {
    file: Option<PathBuf>,
    /// The list as it was last read. Other processes write the file too, so its stats are compared at each use.
    known: Mutex<(Option<Stamp>, Arc<Switches>)>,
}

impl Registry {
    pub fn new(home: Option<&Home>) -> Self {
        Self { file: home.map(|home| home.repo_registry()), known: Mutex::default() }
    }

    pub fn read(&self) -> Arc<Switches> {
        let Some((file, stamp)) = self.file.as_ref().and_then(|file| Some((file, Stamp::at(file)?))) else {
            return Arc::default();
        };
        let mut known = lock(&self.known);
        if !known.0.is_some_and(|old| old.proves_unchanged(&stamp))
            && let Ok(switches) = read(file)
        {
            *known = (Some(stamp), Arc::new(switches));
        }
        Arc::clone(&known.1)
    }

    pub fn is_off(&self, root: &Path) -> bool {
        match self.read().get(root) {
            Some(switch) => *switch == Switch::Off,
            None => self.off_mark(root).is_some_and(|mark| mark.exists()),
        }
    }

    /// Returns the file that marks a repository as off. It is named after the folder's inode and creation time, so the
    /// repository stays off when it is moved.
    fn off_mark(&self, root: &Path) -> Option<PathBuf> {
        let folder = root.metadata().ok()?;
        let born = folder.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos();
        Some(self.file.as_ref()?.with_file_name("off").join(format!("{}-{born}", folder.ino())))
    }

    /// Adds a root to the list. A failure is ignored, since questions can be answered without the list.
    pub fn register(&self, root: &Path) {
        if !self.read().contains_key(root) {
            let _ = self.edit(|switches| _ = switches.entry(root.into()).or_insert(Switch::On));
        }
    }

    pub fn set(&self, root: &Path, switch: Option<Switch>) -> Result<()> {
        let set = |switches: &mut Switches| match switch {
            Some(switch) => _ = switches.insert(root.into(), switch),
            None => _ = switches.remove(root),
        };
        let mark = |()| match self.off_mark(root) {
            Some(mark) if switch == Some(Switch::Off) => Home::open_private(&mark).map(drop),
            Some(mark) if mark.exists() => fs::remove_file(mark),
            _ => Ok(()),
        };
        self.edit(set).and_then(mark).map_err(|error| {
            Problem::failure("no-registry", format!("cannot write the list of repositories: {error}"))
                .hint(format!("free some space, or set {} to a folder that you can write", Home::VARIABLE))
        })
    }

    fn edit(&self, edit: impl FnOnce(&mut Switches)) -> io::Result<()> {
        let file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let turn = Home::open_private(&file.with_extension("lock"))?;
        turn.lock()?;
        // This creates a missing file as private. The rewritten file keeps that mode.
        Home::open_private(file)?;
        let mut switches = read(file)?;
        edit(&mut switches);
        let line = |(root, switch): (PathBuf, _)| {
            format!("{}{}\n", if switch == Switch::Off { "!" } else { "" }, root.display())
        };
        write_atomically(file, switches.into_iter().map(line).collect::<String>().as_bytes())
    }
}

fn read(file: &Path) -> io::Result<Switches> {
    let entry =
        |line: &str| line.strip_prefix('!').map_or((line.into(), Switch::On), |root| (root.into(), Switch::Off));
    Ok(nexus_syntax::decode(&fs::read(file)?).lines().filter(|line| !line.is_empty()).map(entry).collect())
}
