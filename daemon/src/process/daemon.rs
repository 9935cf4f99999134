//! Runs the daemon. There is one for each state folder, and clients find it through a file that it keeps locked.

use std::fs::{self, File};
use std::io::Write;
use std::net::Ipv4Addr;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::serve::ListenerExt;
use nexus_api::{DaemonInfo, Problem, VERSION};
use nexus_state::Home;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;

use super::{Options, cannot, log, runtime};
use crate::common::{Result, Token};
use crate::http::{App, Guard};
use crate::index::cache::Cache;
use crate::repos::Repos;
use crate::routes;

/// How long to wait for the lock. This gives an earlier daemon time to finish stopping.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3);
/// How long requests that are under way may take once the daemon is told to stop.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
const ORPHAN_CHECK: Duration = Duration::from_secs(60);
/// The limit on open files that the daemon asks for. It is the most that macOS grants.
const WANTED_DESCRIPTORS: u64 = 10_240;

pub(super) fn serve(options: &Options, home: Home) -> Result<()> {
    if options.detach {
        // This fails only if the process already leads its group, which is harmless.
        let _ = rustix::process::setsid();
    }
    allow_many_descriptors();
    // The lock is held until the process exits, as sled's lock on the cache is. A new daemon needs both.
    std::mem::forget(take_lock(&home)?);
    log::start(&home);

    let markers = home.watch_markers();
    let _ = fs::remove_dir_all(&markers);
    let cache = Cache::open(home.cache.clone());
    let app = App::new(Repos::new(Some(&home), Arc::clone(&cache), Some(markers)));
    let stopper = app.clone();
    ctrlc::set_handler(move || stopper.stop()).map_err(|error| Problem::failure("cannot-start", error))?;

    let runtime = runtime().enable_io().build().map_err(cannot("start"))?;
    let served = runtime.block_on(listen(options, &home, app, &cache));
    // Dropping the runtime would wait for any index that is still being built.
    std::mem::forget(runtime);
    cache.flush();
    tracing::info!("stopped");
    served
}

/// Raises the limit on open files. A shell may allow only 256, and each client, work tree and git pack takes some.
fn allow_many_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.map(|current| current.max(WANTED_DESCRIPTORS).min(limit.maximum.unwrap_or(u64::MAX)));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
}

fn take_lock(home: &Home) -> Result<File> {
    let file =
        Home::open_private(&home.daemon_lock()).map_err(cannot(&format!("write in {}", home.state.display())))?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    while file.try_lock().is_err() {
        if Instant::now() > deadline {
            let taken = format!("another nexusd is using {}", home.state.display());
            return Err(Problem::failure("already-running", taken).hint("`nexus daemon stop` stops it"));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(file)
}

async fn listen(options: &Options, home: &Home, app: App, cache: &Cache) -> Result<()> {
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await {
        Ok(listener) => listener,
        Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(cannot("listen on loopback"))?,
    };
    let port = listener.local_addr().map_err(cannot("listen on loopback"))?.port();
    let open_pages = app.pages.serve_at(port);
    let token = Token::new().map_err(|error| Problem::failure("cannot-start", error))?;
    let info = DaemonInfo {
        pid: std::process::id(),
        url: format!("http://127.0.0.1:{port}"),
        token: token.as_str().into(),
        version: VERSION.into(),
        service: options.service,
    };
    let published = publish(home, &info).map_err(cannot(&format!("write {}", home.daemon_info().display())))?;
    tracing::info!("nexusd {VERSION} is listening at {}", info.url);

    let routes = routes::router(app.clone()).layer(axum::Extension(token));
    let guarded = |port| Guard::new(port, &info.token, &app).protect(routes.clone());
    for former in open_pages {
        let former =
            former.set_nonblocking(true).and_then(|()| Ok((former.local_addr()?, TcpListener::from_std(former)?)));
        let (address, former) = former.map_err(cannot("listen for open pages"))?;
        tokio::spawn(axum::serve(former, guarded(address.port())).into_future());
    }
    let router = guarded(port);
    let (drain, draining) = tokio::sync::oneshot::channel::<()>();
    let server = axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), router);
    let server = tokio::spawn(server.with_graceful_shutdown(async { _ = draining.await }).into_future());

    let is_published = || {
        let inodes = [fs::metadata(home.daemon_info()), published.metadata()]
            .map(|metadata| metadata.ok().map(|metadata| metadata.ino()));
        inodes[0] == inodes[1]
    };
    // The daemon also stops if its daemon.json is gone, because no client could find it again.
    while tokio::time::timeout(ORPHAN_CHECK, app.stopped()).await.is_err() && is_published() {
        cache.expire();
    }
    // The file is removed before the port is closed, so that no client sends the token to the port's next owner.
    if is_published() {
        let _ = fs::remove_file(home.daemon_info());
    }
    drop((published, drain));
    let _ = tokio::time::timeout(DRAIN_TIMEOUT, server).await;
    Ok(())
}

/// Writes daemon.json. It is locked before it gets its name, so a locked daemon.json always belongs to a live daemon.
fn publish(home: &Home, info: &DaemonInfo) -> std::io::Result<File> {
    let unnamed = home.daemon_info().with_added_extension("new");
    let mut file = Home::open_private(&unnamed)?;
    file.set_len(0)?;
    file.write_all(&serde_json::to_vec_pretty(info)?)?;
    file.lock()?;
    fs::rename(unnamed, home.daemon_info()).map(|()| file)
}
