//! Where Nexus keeps its own state.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::Problem;

#[derive(Clone, Debug)]
pub struct Home {
    pub state: PathBuf,
    /// Holds only what can be rebuilt.
    pub cache: PathBuf,
}

impl Home {
    pub const VARIABLE: &str = "NEXUS_HOME";

    pub fn find() -> Result<Self, Problem> {
        let lost = |cause: &dyn std::fmt::Display| {
            Problem::failure("no-home", format!("cannot tell where to keep Nexus's state: {cause}"))
                .hint(format!("set {} to a folder", Self::VARIABLE))
        };
        if let Some(home) = Self::chosen() {
            let state = home.map_err(|error| lost(&error))?;
            return Ok(Self { cache: state.join("cache"), state });
        }
        let usual = etcetera::base_strategy::choose_native_strategy().map_err(|error| lost(&error))?;
        let state = usual.state_dir().unwrap_or_else(|| usual.data_dir());
        Ok(Self { state: state.join("nexus"), cache: usual.cache_dir().join("nexus") })
    }

    /// The folder that [`Self::VARIABLE`] names, made absolute.
    pub fn chosen() -> Option<io::Result<PathBuf>> {
        std::env::var_os(Self::VARIABLE).filter(|home| !home.is_empty()).map(std::path::absolute)
    }

    /// Creates a folder that only its owner can enter.
    pub fn create_private(dir: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(dir)
    }

    /// Opens a file to lock or append to. If it or its folder is new, only its owner can read it.
    pub fn open_private(file: &Path) -> io::Result<File> {
        file.parent().map_or(Ok(()), Self::create_private)?;
        File::options().create(true).append(true).mode(0o600).open(file)
    }

    /// Holds a [`crate::DaemonInfo`], and is locked for as long as that daemon lives.
    pub fn daemon_info(&self) -> PathBuf {
        self.state.join("daemon.json")
    }

    /// Held by a daemon from before it starts until after it has stopped.
    pub fn daemon_lock(&self) -> PathBuf {
        self.state.join("daemon.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("nexusd.log")
    }
}
