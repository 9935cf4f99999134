//! The daemon as a user service of systemd or launchd.

use std::path::PathBuf;

use clap::Subcommand;
use etcetera::BaseStrategy;
use nexus_api::Problem;
use nexus_state::{Home, write_atomically};
use serde_json::json;

use crate::connect::launch;
use crate::connect::service_manager::{LAUNCHD_LABEL, Manager, SYSTEMD_UNIT};
use crate::outcome::{Ending, Result};
use crate::session::Session;
use crate::system::cannot_write;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ServiceCommand {
    /// Write the user unit, and start it now and at each login
    Install {
        /// The service manager [default: this system's]
        #[arg(long)]
        manager: Option<Manager>,
    },
    /// Stop the service and remove its unit
    Uninstall {
        /// The service manager [default: this system's]
        #[arg(long)]
        manager: Option<Manager>,
    },
}

impl ServiceCommand {
    pub fn run(self, session: &Session) -> Result<Ending> {
        let home = Home::find()?;
        let (Self::Install { manager } | Self::Uninstall { manager }) = self;
        let manager = manager.unwrap_or(Manager::NATIVE);
        let path = manager.unit_path()?;
        let shown = path.display().to_string();
        if matches!(self, Self::Uninstall { .. }) {
            let existed = path.exists();
            if existed {
                // A manager that is not running has nothing to stop.
                let _ = manager.deactivate();
                std::fs::remove_file(&path).map_err(cannot_write(&path))?;
            }
            let _ = std::fs::remove_file(home.service_marker());
            let text = if existed { format!("Removed {shown}.") } else { "No service is installed.".into() };
            return session.report(&json!({ "unit": path, "removed": existed }), &text);
        }

        write_atomically(&path, manager.unit()?.as_bytes()).map_err(cannot_write(&path))?;
        launch::stop(&home)?;
        let activated = manager.activate(&shown);
        let text = match &activated {
            Ok(()) => {
                let mark =
                    Home::create_private(&home.state).and_then(|()| std::fs::write(home.service_marker(), &shown));
                mark.map_err(cannot_write(&home.service_marker()))?;
                format!("Wrote {shown}, and started the service.")
            }
            Err(cause) => format!(
                "Wrote {shown}, but could not start it: {cause}\nUntil it runs, nexus starts the daemon when needed."
            ),
        };
        session.report(&json!({ "unit": path, "started": activated.is_ok() }), &text)
    }
}

impl Manager {
    fn unit_path(self) -> Result<PathBuf> {
        let folders =
            etcetera::base_strategy::Xdg::new().map_err(|error| Problem::failure("no-home", error).hint("set HOME"))?;
        Ok(match self {
            Self::Systemd => folders.config_dir().join("systemd/user").join(SYSTEMD_UNIT),
            Self::Launchd => folders.home_dir().join(format!("Library/LaunchAgents/{LAUNCHD_LABEL}.plist")),
        })
    }

    fn unit(self) -> Result<String> {
        let program = launch::nexusd();
        if !program.is_absolute() {
            return Err(
                Problem::failure("no-nexusd", "nexusd is not beside nexus").hint("install both into one folder")
            );
        }
        let program = program.to_string_lossy();
        // The manager starts the daemon with its own environment, which may name other folders.
        let chosen =
            Home::chosen().and_then(Result::ok).map(|home| (Home::VARIABLE, home.to_string_lossy().into_owned()));
        let inherited =
            ["XDG_STATE_HOME", "XDG_CACHE_HOME", "NEXUS_PORT"].map(|name| Some((name, std::env::var(name).ok()?)));
        let variables = chosen.into_iter().chain(inherited.into_iter().flatten());
        Ok(match self {
            Self::Systemd => {
                let quoted = |text: &str| {
                    format!(
                        "\"{}\"",
                        text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('%', "%%")
                    )
                };
                let settings: String = variables
                    .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
                    .collect();
                let start = format!("{settings}ExecStart={}", quoted(&program));
                include_str!("../../../systemd/nexusd.service").replace("ExecStart=%h/.cargo/bin/nexusd", &start)
            }
            Self::Launchd => {
                let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                let settings: String = variables
                    .map(|(name, value)| format!("<key>{name}</key><string>{}</string>", escaped(&value)))
                    .collect();
                include_str!("../../../launchd/dev.nexus.nexusd.plist")
                    .replace(
                        "  <key>RunAtLoad",
                        &format!("  <key>EnvironmentVariables</key>\n  <dict>{settings}</dict>\n  <key>RunAtLoad"),
                    )
                    .replace("<string>/usr/local/bin/nexusd<", &format!("<string>{}<", escaped(&program)))
            }
        })
    }
}
