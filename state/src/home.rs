//! Where Nexus keeps its own state.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use nexus_api::Problem;

/// The two folders that belong to Nexus.
#[derive(Clone, Debug)]
pub struct Home {
    pub state: PathBuf,
    /// The cache holds only what can be rebuilt.
    pub cache: PathBuf,
}

impl Home {
    pub const VARIABLE: &str = "NEXUS_HOME";

    /// Uses the folder that [`Self::VARIABLE`] names, or else the usual folders of the platform.
    pub fn find() -> Result<Self, Problem> {
        let no_home = |cause: &dyn std::fmt::Display| {
            Problem::failure("no-home", format!("cannot tell where to keep Nexus's state: {cause}"))
                .hint(format!("set {} to a folder", Self::VARIABLE))
        };
        if let Some(home) = Self::chosen() {
            let state = home.map_err(|error| no_home(&error))?;
            return Ok(Self { cache: state.join("cache"), state });
        }
        let usual = etcetera::base_strategy::choose_native_strategy().map_err(|error| no_home(&error))?;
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

    /// The file that holds a [`nexus_api::DaemonInfo`]. It is locked for as long as that daemon lives.
    pub fn daemon_info(&self) -> PathBuf {
        self.state.join("daemon.json")
    }

    /// The lock that a daemon holds from before it starts until after it has stopped.
    pub fn daemon_lock(&self) -> PathBuf {
        self.state.join("daemon.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("nexusd.log")
    }

    /// The lock that a client holds while it starts or replaces the daemon.
    pub fn start_lock(&self) -> PathBuf {
        self.state.join("start.lock")
    }

    /// The record of the last failed attempt to replace an old daemon with a newer one.
    pub fn replacement_record(&self) -> PathBuf {
        self.state.join("replaced-by")
    }

    /// A file that exists while a service manager is set up to run the daemon.
    pub fn service_marker(&self) -> PathBuf {
        self.state.join("service")
    }

    /// The list of the work trees that the daemon knows.
    pub fn repo_registry(&self) -> PathBuf {
        self.state.join("repos")
    }

    /// The folder of the marker files with which the daemon waits for pending file events.
    pub fn watch_markers(&self) -> PathBuf {
        self.state.join("markers")
    }

    /// The record of the browser pages that may read from the daemon.
    pub fn page_tokens(&self) -> PathBuf {
        self.state.join("pages.json")
    }

    /// The folder of the short-lived pages that lead a browser to the daemon.
    pub fn browser_redirects(&self) -> PathBuf {
        self.state.join("open")
    }

    /// The record of what `nexus install` wrote, which `nexus uninstall` takes back.
    pub fn install_manifest(&self) -> PathBuf {
        self.state.join("installed.json")
    }

    /// The lock that is held while the install manifest is in use.
    pub fn install_lock(&self) -> PathBuf {
        self.state.join("install.lock")
    }

    /// The folder that holds one [`crate::JobFolder`] for each job.
    pub fn jobs(&self) -> PathBuf {
        self.state.join("jobs")
    }

    /// The lock that a client holds while it starts a job.
    pub fn jobs_lock(&self) -> PathBuf {
        self.state.join("jobs.lock")
    }
}
