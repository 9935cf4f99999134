//! Ends every process that a command started, and catches the signals that ask this process to end.
//!
//! A process group is not enough: shells and agents put their children in groups and sessions of
//! their own. Only descendants of this process are ever signalled.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use nexus_api::Problem;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

use crate::outcome::Result;

/// How long a process gets to exit before it is killed, and how long Nexus keeps trying to kill it.
const GRACE: Duration = Duration::from_secs(1);
const GIVE_UP: Duration = Duration::from_secs(5);

/// Catches SIGHUP, SIGINT and SIGTERM. While this value lives they are only recorded, and afterwards they end the
/// process again.
pub struct Signals {
    caught: Arc<AtomicUsize>,
}

/// Whether a signal has its default effect. A handler cannot be taken away again, so this flag stands in for that.
static IS_DEFAULT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

impl Drop for Signals {
    fn drop(&mut self) {
        IS_DEFAULT.store(true, Ordering::SeqCst);
    }
}

impl Signals {
    pub fn catch() -> Result<Self> {
        let caught = Arc::new(AtomicUsize::new(0));
        IS_DEFAULT.store(false, Ordering::SeqCst);
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize)
                .and_then(|_| signal_hook::flag::register_conditional_default(signal, Arc::clone(&IS_DEFAULT)))
                .map_err(|error| Problem::failure("no-signals", format!("cannot catch signals: {error}")))?;
        }
        Ok(Self { caught })
    }

    /// The exit code that a shell gives for the signal, if one came.
    pub fn caught(&self) -> Option<u8> {
        Some(self.caught.load(Ordering::Relaxed) as u8).filter(|&signal| signal > 0).map(|signal| 128 + signal)
    }
}

/// Keeps a grandchild whose parent has ended among this process's descendants. Only Linux can.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Ends every descendant except `nexusd`, which serves other clients too. Each is asked to exit, and then killed.
pub fn end_all() {
    let (mut system, started) = (System::new(), Instant::now());
    // Each process is identified by its pid and its start time, since a pid can be reused.
    let mut family = HashSet::<(Pid, u64)>::new();
    while started.elapsed() < GIVE_UP {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
        let is_ours = |process: &&sysinfo::Process| {
            let mut line = std::iter::successors(Some(*process), |it| system.process(it.parent()?)).take(1_000);
            line.any(|it| {
                it.parent() == Some(Pid::from_u32(std::process::id())) || family.contains(&(it.pid(), it.start_time()))
            })
        };
        let living =
            system.processes().values().filter(|it| it.status() != ProcessStatus::Zombie && it.name() != "nexusd");
        let living: Vec<_> = living.filter(is_ours).collect();
        if living.is_empty() {
            return;
        }
        for process in living {
            if started.elapsed() > GRACE {
                process.kill();
            } else if family.insert((process.pid(), process.start_time())) {
                process.kill_with(Signal::Term);
            }
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
