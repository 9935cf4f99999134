//! Controls the daemon through systemd or launchd.

use std::process::Command;

use clap::ValueEnum;
use nexus_state::Home;

use crate::system::output_of;

pub const SYSTEMD_UNIT: &str = "nexusd.service";
pub const LAUNCHD_LABEL: &str = "dev.nexus.nexusd";

#[derive(Clone, Copy, ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
}

fn launchd_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn launchd_service() -> String {
    format!("{}/{LAUNCHD_LABEL}", launchd_domain())
}

impl Manager {
    pub const NATIVE: Self = if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd };

    /// Starts the service, and returns whether that worked. A service for another `NEXUS_HOME` is not started.
    pub fn start(self, home: &Home) -> bool {
        let arguments: &[&str] = match self {
            Self::Systemd => &["start", SYSTEMD_UNIT],
            Self::Launchd => &["kickstart", &launchd_service()],
        };
        home.service_marker().exists() && self.control(arguments).is_ok()
    }

    /// Starts the service now and at each login.
    pub fn activate(self, unit_path: &str) -> Result<(), String> {
        match self {
            Self::Systemd => {
                self.control(&["daemon-reload"])?;
                self.control(&["enable", "--now", SYSTEMD_UNIT])
            }
            Self::Launchd => {
                // launchd refuses to load a label that is already loaded.
                let _ = self.deactivate();
                self.control(&["bootstrap", &launchd_domain(), unit_path])
            }
        }
    }

    pub fn deactivate(self) -> Result<(), String> {
        match self {
            Self::Systemd => self.control(&["disable", "--now", SYSTEMD_UNIT]),
            Self::Launchd => self.control(&["bootout", &launchd_service()]),
        }
    }

    fn control(self, arguments: &[&str]) -> Result<(), String> {
        match self {
            Self::Systemd => output_of(Command::new("systemctl").arg("--user").args(arguments)),
            Self::Launchd => output_of(Command::new("launchctl").args(arguments)),
        }
        .map(drop)
    }
}
