//! The daemon's log: two files of at most 1 MiB each.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Mutex;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use nexus_api::Home;
use tracing::Level;

const MAX_LOG_BYTES: usize = 1 << 20;

pub(super) fn start(home: &Home) {
    let mut private = OpenOptions::new();
    private.read(true).create(true).append(true).mode(0o600);
    let limit = ContentLimit::BytesSurpassed(MAX_LOG_BYTES);
    let file = FileRotate::new(home.log(), AppendCount::new(1), limit, Compression::None, Some(private));
    let level = std::env::var("NEXUS_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(Level::INFO);
    tracing_subscriber::fmt().with_max_level(level).with_target(false).with_writer(Mutex::new(file)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
