//! The daemon's log, which rotates between two files of about 1 MiB each.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use nexus_api::secrets;
use nexus_state::Home;
use tracing::Level;

const MAX_LOG_BYTES: u64 = 1 << 20;

/// Opens the log file anew for each line. Lines are few, and this way the file can be deleted at any time.
struct Log(PathBuf);

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0.metadata().is_ok_and(|log| log.len() >= MAX_LOG_BYTES) {
            fs::rename(&self.0, self.0.with_added_extension("1"))?;
        }
        let redacted = secrets::redact(&String::from_utf8_lossy(line)).into_owned();
        Home::open_private(&self.0)?.write_all(redacted.as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn start(home: &Home) {
    let level = std::env::var("NEXUS_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(Level::INFO);
    // Errors of the log itself, as on a full disk, are dropped, because nothing may be reading standard error.
    let format = tracing_subscriber::fmt().with_max_level(level).with_target(false).log_internal_errors(false);
    format.with_writer(Mutex::new(Log(home.log()))).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
