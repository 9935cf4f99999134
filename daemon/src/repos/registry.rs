//! The list of repositories: one root a line, with `!` before one that is switched off.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use nexus_api::{Home, Problem, write_atomically};

use crate::Result;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    On,
    Off,
}

pub(super) struct Registry {
    state: Option<PathBuf>,
}

impl Registry {
    pub fn new(home: Option<&Home>) -> Self {
        Self { state: home.map(|home| home.state.clone()) }
    }

    pub fn read(&self) -> BTreeMap<PathBuf, Standing> {
        self.state.as_ref().and_then(|state| read(state).ok()).unwrap_or_default()
    }

    pub fn set(&self, root: &Path, standing: Option<Standing>) -> Result<()> {
        let edit = |state: &Path| {
            Home::create_private(state)?;
            let turn = File::create(state.join("repos.lock"))?;
            turn.lock()?;
            let mut known = read(state)?;
            known.remove(root);
            known.extend(standing.map(|standing| (root.to_owned(), standing)));
            let line = |(root, standing): (PathBuf, _)| {
                format!("{}{}\n", if standing == Standing::Off { "!" } else { "" }, root.display())
            };
            write_atomically(&state.join("repos"), known.into_iter().map(line).collect::<String>().as_bytes())
        };
        self.state.as_deref().map_or(Err(io::ErrorKind::NotFound.into()), edit).map_err(|error| {
            Problem::failure("no-registry", format!("cannot write the list of repositories: {error}"))
                .hint(format!("set {} to a folder that you can write", Home::VARIABLE))
        })
    }
}

fn read(state: &Path) -> io::Result<BTreeMap<PathBuf, Standing>> {
    let bytes = match fs::read(state.join("repos")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let entry =
        |line: &str| line.strip_prefix('!').map_or((line.into(), Standing::On), |root| (root.into(), Standing::Off));
    Ok(nexus_syntax::decode(&bytes).lines().filter(|line| !line.is_empty()).map(entry).collect())
}
