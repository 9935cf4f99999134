//! Works out every write before making one, so that a config that does not parse stops all of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nexus_api::Problem;
use nexus_state::write_atomically;
use rustix::fs::Access;
use serde::Serialize;

use super::config::{self, Config};
use super::entries::{self, Entry};
use super::manifest::{EditedConfig, Manifest, OwnFile, Undo, digest};
use crate::agents::hosts::{Host, SearchServer, Site, Wiring};
use crate::agents::models::Cast;
use crate::outcome::Result;
use crate::system::cannot_read;
use crate::system::cannot_write;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Remove,
    Keep,
}

#[derive(Serialize)]
pub struct Change {
    pub host: Host,
    pub path: PathBuf,
    pub action: Action,
    /// Whether this is the host's own config file, to which Nexus only adds entries.
    pub is_config: bool,
    /// Why something was kept.
    pub note: Option<String>,
    #[serde(skip)]
    text: String,
}

/// What the manifest says of a path once the changes before it are made.
enum Record {
    File(Option<OwnFile>),
    Config(Option<EditedConfig>),
}

pub struct Plan {
    pub changes: Vec<Change>,
    records: Vec<(usize, PathBuf, Record)>,
}

/// The part of a plan that concerns one path.
#[derive(Default)]
struct Need<T> {
    /// The sites of this run that use the path.
    sites: BTreeSet<Site>,
    content: T,
}

fn beside(path: &Path) -> PathBuf {
    path.with_added_extension("new")
}

/// Where a write to `path` lands, even if the link there leads to no file yet.
fn real_path(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 32;
    let followed =
        std::iter::successors(Some(path.to_owned()), |link| Some(link.parent()?.join(link.read_link().ok()?)));
    followed.take(MAX_LINKS).last().unwrap_or_default()
}

impl Plan {
    /// Plans the installation for `sites`. Without `search`, each host keeps the search servers that it has.
    pub fn install(manifest: &Manifest, sites: &[Site], search: Option<&[SearchServer]>) -> Result<Self> {
        Self::new(manifest, sites, search, true)
    }

    pub fn uninstall(manifest: &Manifest, sites: &[Site]) -> Result<Self> {
        Self::new(manifest, sites, None, false)
    }

    fn new(manifest: &Manifest, sites: &[Site], search: Option<&[SearchServer]>, is_wanted: bool) -> Result<Self> {
        let mut files = BTreeMap::<PathBuf, Need<Option<String>>>::new();
        let mut configs = BTreeMap::<PathBuf, (&Site, Vec<Entry>)>::new();
        for site in sites {
            let cast = if is_wanted { Cast::of(site)? } else { Cast::of(site).unwrap_or_else(|_| Cast::plain()) };
            let wiring = Wiring::of(site, search.unwrap_or(&manifest.search_servers(site.host)), &cast)?;
            for (path, text) in wiring.files {
                let need = files.entry(path).or_default();
                need.content = Some(text);
                need.sites.insert(site.clone());
            }
            wiring
                .entries
                .into_iter()
                .for_each(|(path, entry)| configs.entry(path).or_insert((site, vec![])).1.push(entry));
            for path in manifest.files.iter().filter(|(_, it)| it.sites.contains(site)).map(|(path, _)| path) {
                files.entry(path.clone()).or_default().sites.insert(site.clone());
            }
            for path in manifest.configs.iter().filter(|(_, it)| it.site == *site).map(|(path, _)| path) {
                configs.entry(path.clone()).or_insert((site, vec![]));
            }
        }
        let mut plan = Self { changes: Vec::new(), records: Vec::new() };
        // The files first, so that no config points at one that is not there yet.
        for (path, need) in files {
            let record = plan.file(&path, &need, manifest.files.get(&path), is_wanted)?;
            plan.records.push((plan.changes.len(), path, Record::File(record)));
        }
        for (path, (site, entries)) in configs {
            let record = plan.config(&path, site, entries, manifest.configs.get(&path), is_wanted)?;
            plan.records.push((plan.changes.len(), path, Record::Config(record)));
        }
        Ok(plan)
    }

    fn file(
        &mut self,
        path: &Path,
        need: &Need<Option<String>>,
        old: Option<&OwnFile>,
        is_wanted: bool,
    ) -> Result<Option<OwnFile>> {
        let Some(site) = need.sites.first() else { return Ok(None) };
        let mut sites = old.map(|old| old.sites.clone()).unwrap_or_default();
        let offered = need.content.as_ref().map(digest);
        let is_ours = |bytes: &Vec<u8>| [old.map(|old| &old.digest), offered.as_ref()].contains(&Some(&digest(bytes)));
        let read = |path: &Path| path.is_file().then(|| fs::read(path).map_err(cannot_read(path))).transpose();
        let (present, waiting) = (read(path)?, read(&beside(path))?);
        let is_edited = present.as_ref().is_some_and(|bytes| !is_ours(bytes));

        let wanted = need.content.as_ref().filter(|_| is_wanted);
        if wanted.is_none() {
            sites.retain(|site| !need.sites.contains(site));
            if !sites.is_empty() {
                return Ok(old.map(|old| OwnFile { sites, digest: old.digest.clone() }));
            }
        }
        if waiting.as_ref().is_some_and(is_ours) && !(is_edited && wanted.is_some()) {
            self.push(site, &beside(path), Action::Remove, false, String::new())?;
        }
        let Some(text) = wanted else {
            match present {
                Some(_) if is_edited && old.is_some() => {
                    self.keep(site, path, "it differs from Nexus's version".into())
                }
                Some(_) if !is_edited => self.push(site, path, Action::Remove, false, String::new())?,
                _ => {}
            }
            return Ok(None);
        };
        let (target, current) = if is_edited { (beside(path), waiting) } else { (path.into(), present) };
        if is_edited {
            self.keep(site, path, "it differs from Nexus's version, which is saved beside it as .new".into());
        }
        match current {
            None => self.push(site, &target, Action::Create, false, text.clone())?,
            Some(bytes) if bytes != text.as_bytes() && is_ours(&bytes) => {
                self.push(site, &target, Action::Update, false, text.clone())?
            }
            Some(_) => {}
        }
        sites.extend(need.sites.iter().cloned());
        Ok(Some(OwnFile { sites, digest: digest(text) }))
    }

    fn config(
        &mut self,
        path: &Path,
        site: &Site,
        entries: Vec<Entry>,
        old: Option<&EditedConfig>,
        is_wanted: bool,
    ) -> Result<Option<EditedConfig>> {
        let present = config::read(path)?;
        let (old, text) = (old.filter(|_| present.is_some()), present.clone().unwrap_or_default());
        // A config that Nexus was never in cannot stand in the way of an uninstall.
        if !is_wanted && old.is_none() && !text.contains("nexus") {
            return Ok(None);
        }
        let mut config = Config::parse(path, &text)?;
        let recorded = old.map_or_else(|| entries::inferred(&config, &entries), |old| old.entries.clone());
        let is_new = old.map_or(present.is_none(), |old| old.is_new);

        // The file as it would be without Nexus: to the byte if nobody else has changed it since.
        let undone = old.and_then(|old| old.undo.applied_to(&text));
        let mut original = Config::parse(path, undone.as_ref().unwrap_or(&text))?;
        entries::sync(&mut original, &[], if undone.is_some() { &[] } else { &recorded })?;

        if !is_wanted || entries.is_empty() {
            if original.text() != text {
                let is_litter = old.is_none_or(|old| old.is_new) && entries::is_blank(&original) && !path.is_symlink();
                self.push(site, path, if is_litter { Action::Remove } else { Action::Update }, true, original.text())?;
            }
            return Ok(None);
        }
        let synced = entries::sync(&mut config, &entries, &recorded)?;
        for keys in synced.taken {
            self.keep(site, path, format!("its `{keys}` is not Nexus's; rename that entry and install again"));
        }
        let undo = match old {
            Some(old) if config.text() == text => old.undo.clone(),
            _ => Undo::between(&config.text(), &original.text()),
        };
        if config.text() != text {
            self.push(
                site,
                path,
                if present.is_some() { Action::Update } else { Action::Create },
                true,
                config.text(),
            )?;
        }
        Ok(Some(EditedConfig { site: site.clone(), entries: synced.owned, is_new, undo }))
    }

    fn keep(&mut self, site: &Site, path: &Path, note: String) {
        let (host, path, text) = (site.host, path.into(), String::new());
        self.changes.push(Change { host, path, action: Action::Keep, is_config: false, note: Some(note), text });
    }

    fn push(&mut self, site: &Site, path: &Path, action: Action, is_config: bool, text: String) -> Result<()> {
        let refuse = |cause: &str, hint: &str| {
            Problem::bad_input("cannot-install", format!("{} {cause}", path.display())).hint(hint)
        };
        let real = real_path(path);
        let existing = real.ancestors().find_map(|it| it.canonicalize().ok()).unwrap_or_default();
        if site.project.as_ref().is_some_and(|root| !existing.starts_with(root)) {
            return Err(refuse("leads outside the project", "replace the symbolic link in its path"));
        }
        if existing.is_dir() == real.exists() {
            return Err(refuse(
                "has a file where a folder must be, or a folder where a file must be",
                "move that away",
            ));
        }
        if rustix::fs::access(&existing, Access::WRITE_OK).is_err() {
            return Err(refuse("cannot be written", "change its permissions, or leave that host out with --only"));
        }
        self.changes.push(Change { host: site.host, path: path.into(), action, is_config, note: None, text });
        Ok(())
    }

    /// Makes the planned changes. The manifest records those that were made, even if a later write fails.
    pub fn apply(&mut self, manifest: &mut Manifest) -> Result<()> {
        let mut done = 0;
        let outcome = self.records.drain(..).try_for_each(|(until, path, record)| {
            for change in &self.changes[std::mem::replace(&mut done, until)..until] {
                change.make(&mut manifest.folders).map_err(cannot_write(&change.path))?;
            }
            match record {
                Record::File(Some(file)) => _ = manifest.files.insert(path, file),
                Record::File(None) => _ = manifest.files.remove(&path),
                Record::Config(Some(config)) => _ = manifest.configs.insert(path, config),
                Record::Config(None) => _ = manifest.configs.remove(&path),
            }
            Ok(())
        });
        // Remove the folders that Nexus created, innermost first. This fails harmlessly for one that is not empty.
        let folders = std::mem::take(&mut manifest.folders).into_iter().rev();
        manifest.folders = folders.filter(|folder| fs::remove_dir(folder).is_err() && folder.is_dir()).collect();
        manifest.save().and(outcome)
    }
}

impl Change {
    fn make(&self, new_folders: &mut BTreeSet<PathBuf>) -> std::io::Result<()> {
        match self.action {
            Action::Keep => Ok(()),
            Action::Remove => {
                let own_folder = self.path.parent().filter(|_| self.path.ends_with("SKILL.md"));
                new_folders.extend(own_folder.map(PathBuf::from));
                fs::remove_file(&self.path)
            }
            Action::Create | Action::Update => {
                let real = real_path(&self.path);
                new_folders.extend(real.ancestors().skip(1).take_while(|dir| !dir.exists()).map(PathBuf::from));
                write_atomically(&real, self.text.as_bytes())?;
                // A new config is private, since the host may later store API keys in it.
                let is_private = self.is_config && self.action == Action::Create;
                if is_private { fs::set_permissions(real, Permissions::from_mode(0o600)) } else { Ok(()) }
            }
        }
    }
}

/// Writes one of the user's files. If the path is a symbolic link, its target is written and the link stays.
pub fn write_through_links(path: &Path, text: &str) -> Result<()> {
    write_atomically(&real_path(path), text.as_bytes()).map_err(cannot_write(path))
}
