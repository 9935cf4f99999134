//! The record of what `install` wrote, and of the user's choices about it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;

use clap::ValueEnum;
use nexus_api::Problem;
use nexus_state::{Home, write_atomically};
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};
use xxhash_rust::xxh3::xxh3_128;

use super::config;
use super::entries::Entry;
use crate::agents::hosts::{Host, SearchServer, Site};
use crate::outcome::Result;
use crate::system::cannot_write;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub off: BTreeSet<Host>,
    pub homes: BTreeMap<Host, PathBuf>,
    pub(super) files: BTreeMap<PathBuf, OwnFile>,
    pub(super) configs: BTreeMap<PathBuf, EditedConfig>,
    /// The folders that `install` created.
    pub(super) folders: BTreeSet<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OwnFile {
    /// The installations that use the file. It is kept for as long as one of them needs it.
    pub sites: BTreeSet<Site>,
    pub digest: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct EditedConfig {
    pub site: Site,
    pub entries: Vec<Entry>,
    pub is_new: bool,
    pub undo: Undo,
}

/// The edits that turn a config, as Nexus wrote it, back into the user's original bytes. A full copy is not kept,
/// because configs contain secrets.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Undo {
    written: String,
    splices: Vec<(Range<usize>, Vec<u8>)>,
}

pub(super) fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:032x}", xxh3_128(bytes.as_ref()))
}

impl Undo {
    pub fn between(written: &str, original: &str) -> Self {
        let steps = similar::capture_diff_slices(Algorithm::Myers, written.as_bytes(), original.as_bytes());
        let changes = steps.iter().map(|step| step.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
        let splices = changes.map(|(_, ours, theirs)| (ours, original.as_bytes()[theirs].to_vec())).collect();
        Self { written: digest(written), splices }
    }

    /// Returns the original text, or `None` if anyone else has changed the file since Nexus wrote it.
    pub fn applied_to(&self, text: &str) -> Option<String> {
        let mut bytes = (digest(text) == self.written).then(|| text.as_bytes().to_vec())?;
        for (range, original) in self.splices.iter().rev() {
            bytes.get(range.clone())?;
            bytes.splice(range.clone(), original.iter().copied());
        }
        String::from_utf8(bytes).ok()
    }
}

fn path() -> Result<PathBuf> {
    Ok(Home::find()?.install_manifest())
}

impl Manifest {
    pub fn load() -> Result<Self> {
        let path = path()?;
        config::read(&path)?.map_or(Ok(Self::default()), |text| {
            serde_json::from_str(&text).map_err(|error| {
                Problem::failure("bad-manifest", format!("cannot parse {}: {error}", path.display()))
                    .hint("delete it; Nexus recognises its own unedited files without it")
            })
        })
    }

    /// Takes the lock that keeps other installers out until the returned file is dropped.
    pub fn lock() -> Result<File> {
        let home = Home::find()?;
        let lock = Home::create_private(&home.state).and_then(|()| File::create(home.install_lock()));
        lock.and_then(|file| file.lock().map(|()| file)).map_err(cannot_write(&home.state))
    }

    pub fn save(&self) -> Result<()> {
        let path = path()?;
        let text = serde_json::to_string(self).map_err(std::io::Error::other).map_err(cannot_write(&path))?;
        if config::read(&path)?.as_ref() != Some(&text) {
            write_atomically(&path, text.as_bytes()).map_err(cannot_write(&path))?;
        }
        Ok(())
    }

    pub fn user_site(&self, host: Host) -> Result<Site> {
        Site::of_user(host, self.homes.get(&host))
    }

    /// Lists the search servers that Nexus has added to this host.
    pub(super) fn search_servers(&self, host: Host) -> Vec<SearchServer> {
        let entries = || self.configs.values().filter(|it| it.site.host == host).flat_map(|it| &it.entries);
        let is_added = |server: &SearchServer| {
            entries().any(|it| it.keys.last().is_some_and(|key| key == server.name_and_url().0))
        };
        SearchServer::value_variants().iter().copied().filter(is_added).collect()
    }

    pub fn sites(&self) -> BTreeSet<&Site> {
        self.files.values().flat_map(|file| &file.sites).chain(self.configs.values().map(|it| &it.site)).collect()
    }
}
