//! Finds, starts, replaces and stops the daemon.
//!
//! Only OS locks say whether a daemon lives. A pid is never trusted, and never signalled.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nexus_api::{DaemonInfo, Problem, VERSION};
use nexus_state::{Home, lock};

use super::http::Http;
use super::service_manager::Manager;
use crate::outcome::Result;
use crate::request::Request;

const PATIENCE: Duration = Duration::from_secs(10);
/// How long to wait for a killed daemon to release its locks, which can outlast its port.
const TIME_TO_DIE: Duration = Duration::from_secs(1);

fn wait_for<T>(patience: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match probe() {
            None if started.elapsed() < patience => {
                std::thread::sleep(Duration::from_micros(500).max(started.elapsed() / 16))
            }
            found => return found,
        }
    }
}

fn cannot_start(cause: impl std::fmt::Display) -> Problem {
    Problem::failure("cannot-start", format!("cannot start the daemon: {cause}"))
        .hint("questions still work without it, from a fresh index each time")
}

/// The daemon, if one lives and so still holds its port.
pub fn running(home: &Home) -> Option<DaemonInfo> {
    let file = File::open(home.daemon_info()).ok().filter(lock::is_held)?;
    serde_json::from_str(&std::io::read_to_string(file).ok()?).ok()
}

fn is_older(daemon: &DaemonInfo) -> bool {
    let numbers = |version: &str| {
        version.split(['.', '-', '+']).take(3).map(|part| part.parse().unwrap_or(0)).collect::<Vec<u64>>()
    };
    numbers(&daemon.version) < numbers(VERSION)
}

/// Returns a daemon that is no older than this client, starting or replacing one if need be.
pub fn ensure(home: &Home) -> Result<DaemonInfo> {
    let current = || running(home).filter(|daemon| !is_older(daemon));
    if let Some(daemon) = current() {
        return Ok(daemon);
    }
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .map_err(|error| cannot_start(format!("sockets are denied: {error}")))?;
    let turn = Home::open_private(&home.start_lock());
    let turn = turn.map_err(|error| cannot_start(format!("{} is not writable: {error}", home.state.display())))?;
    wait_for(PATIENCE, || turn.try_lock().ok())
        .ok_or_else(|| cannot_start("another client has been starting it for too long"))?;
    if let Some(daemon) = current() {
        return Ok(daemon);
    }

    // If the successor is no newer, nexusd itself is out of date, and replacing it again would loop.
    let attempt = home.replacement_record();
    let replacing = format!("{VERSION} {:?}", nexusd().metadata().and_then(|it| it.modified()).ok());
    let outdated = || cannot_start("the installed nexusd is older than this client; install both again");
    if running(home).is_some() {
        if std::fs::read_to_string(&attempt).is_ok_and(|tried| tried == replacing) {
            return Err(outdated());
        }
        stop(home)?;
    }
    let daemon = start(home)?;
    if is_older(&daemon) {
        std::fs::write(&attempt, replacing).map_err(cannot_start)?;
        return Err(outdated());
    }
    Ok(daemon)
}

fn start(home: &Home) -> Result<DaemonInfo> {
    let detached = || spawn(|nexusd| nexusd.arg("--detach").stderr(Stdio::piped()));
    let mut child = if Manager::NATIVE.start(home) { None } else { Some(detached()?) };
    let mut has_ended = || child.as_mut().is_some_and(|child| !matches!(child.try_wait(), Ok(None)));
    if let Some(Some(daemon)) =
        wait_for(PATIENCE, || running(home).map(Some).or_else(|| has_ended().then(|| running(home))))
    {
        return Ok(daemon);
    }
    // Whatever stopped the daemon may have stopped its log too, so it also reports the problem on stderr.
    let stderr = has_ended().then(|| std::io::read_to_string(child?.stderr?).ok()).flatten().unwrap_or_default();
    Err(match stderr.lines().find_map(|line| serde_json::from_str::<Problem>(line).ok()) {
        Some(problem) => cannot_start(problem.detail),
        None => cannot_start(format!("it did not come up; see {}", home.log().display())),
    })
}

/// Stops the daemon, and returns whether there was one.
pub fn stop(home: &Home) -> Result<bool> {
    let Some(daemon) = running(home) else { return Ok(false) };
    let pid = daemon.pid;
    let is_told = Http::new(daemon)?.send(&Request::post("/shutdown")).is_ok();
    let has_gone = || running(home).map_or_else(|| !lock::is_held_at(&home.daemon_lock()), |daemon| daemon.pid != pid);
    if wait_for(if is_told { PATIENCE } else { TIME_TO_DIE }, || has_gone().then_some(())).is_some() {
        return Ok(true);
    }
    Err(Problem::failure("cannot-stop", "the daemon does not answer the request to stop")
        .hint(format!("its pid is {pid}")))
}

/// The `nexusd` beside this program, or else the one on the PATH.
pub fn nexusd() -> PathBuf {
    // After an upgrade this program's own file is gone, and cannot be followed.
    let beside = std::env::current_exe().map(|nexus| nexus.canonicalize().unwrap_or(nexus).with_file_name("nexusd"));
    beside.ok().filter(|path| path.is_file()).unwrap_or_else(|| "nexusd".into())
}

/// Starts `nexusd` without the pipes, working folder or git variables that this client inherited, as from a hook.
pub(super) fn spawn(configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<Child> {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    let mut command = Command::new(nexusd());
    command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
        command.env_remove(name);
    }
    if let Some(Ok(home)) = Home::chosen() {
        command.env(Home::VARIABLE, home);
    }
    configure(&mut command).spawn().map_err(|error| {
        Problem::failure("no-nexusd", format!("cannot run nexusd: {error}"))
            .hint("install it beside nexus or on the PATH")
    })
}
