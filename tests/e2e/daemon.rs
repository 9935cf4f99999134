//! Starting, finding, replacing and doing without the daemon.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::{NEXUS, NEXUSD, Repo, World, assert_has, column, eventually, run};

const PROJECT: &str = "--- lib.ts\nexport const lib = 1\n--- user.ts\nimport { lib } from './lib'; lib";

#[track_caller]
fn answers(repo: &Repo) {
    assert_eq!(repo.users("lib.ts"), ["user.ts"]);
}

/// Rewrites daemon.json in place, which keeps the daemon's lock on it.
fn claim(world: &World, field: &str, value: &str) {
    let mut info = world.daemon_info();
    info[field] = value.into();
    fs::write(world.state().join("daemon.json"), info.to_string()).unwrap();
}

fn kill(world: &World) {
    world.signal_daemon(Signal::KILL);
    let lock = fs::File::open(world.state().join("daemon.lock")).unwrap();
    eventually("the daemon has died", || lock.try_lock_shared().is_ok());
}

#[test]
fn thirty_clients_at_once_start_one_daemon() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    std::thread::scope(|scope| (0..30).for_each(|_| _ = scope.spawn(|| answers(&repo))));
    assert_eq!(world.nexus(&["daemon", "logs"]).exits(0).matches("is listening").count(), 1);
    assert_eq!(world.nexus(&["daemon", "status", "--json"]).json(0)["pid"], world.daemon_pid());
    world.nexus(&["daemon", "stop"]).exits(0);
    assert_has(&world.nexus(&["daemon", "status"]).exits(1), "not running");
}

#[test]
fn a_stale_daemon_file_sends_no_token_and_no_signal_to_a_stranger() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = stranger.local_addr().unwrap().port();
    let stale = format!(
        r#"{{"pid": {}, "url": "http://127.0.0.1:{port}", "token": "t", "version": "0.0.1"}}"#,
        std::process::id()
    );
    fs::create_dir_all(world.state()).unwrap();
    for content in ["", &stale] {
        fs::write(world.state().join("daemon.json"), content).unwrap();
        world.nexus(&["daemon", "stop"]).exits(0);
        let proxy = format!("http://127.0.0.1:{port}");
        let mut status = world.command(NEXUS);
        status
            .args(["-C", "repo", "status"])
            .env("NEXUS_PORT", port.to_string())
            .env("http_proxy", &proxy)
            .env("ALL_PROXY", &proxy);
        assert_has(&run(&mut status).exits(0), "1 edge");
        answers(&repo);
        assert_ne!(world.daemon_info()["url"], proxy);
        world.nexus(&["daemon", "stop"]).exits(0);
    }
    stranger.set_nonblocking(true).unwrap();
    assert!(stranger.accept().is_err(), "nothing may connect to a port that is not ours");
}

#[test]
fn only_an_older_daemon_is_replaced() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    answers(&repo);
    let first = world.daemon_pid();
    claim(&world, "version", "999.0.0");
    answers(&repo);
    assert_eq!(world.daemon_pid(), first);
    claim(&world, "version", "0.0.9");
    answers(&repo);
    let second = world.daemon_pid();
    assert_ne!(second, first);
    answers(&repo);
    assert_eq!(world.daemon_pid(), second);
}

#[test]
fn a_second_daemon_for_one_state_folder_gives_way() {
    let world = World::new();
    world.nexus(&["daemon", "start"]).exits(0);
    run(&mut world.command(NEXUSD)).fails(3, &["another nexusd"]);
    world.nexus(&["daemon", "status"]).exits(0);
}

#[test]
fn after_a_kill_at_any_moment_the_next_answer_is_right() {
    let (world, mut rng) = (World::new(), fastrand::Rng::with_seed(7));
    let repo = world.repo(PROJECT);
    for round in 0..8 {
        (0..50).for_each(|at| repo.write(&format!("filler/{at}.ts"), format!("export const v = {round}{at}")));
        world.nexus(&["daemon", "start"]).exits(0);
        std::thread::scope(|scope| {
            scope.spawn(|| answers(&repo));
            std::thread::sleep(std::time::Duration::from_millis(if round % 4 == 3 {
                rng.u64(750..850)
            } else {
                rng.u64(..40)
            }));
            world.signal_daemon(Signal::KILL);
        });
        answers(&repo);
    }
}

#[test]
fn a_damaged_cache_is_rebuilt_unasked() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let damages: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| bytes.iter().map(|byte| byte ^ 0x5a).collect(),
        |_| Vec::new(),
    ];
    for damage in damages {
        answers(&repo);
        world.nexus(&["daemon", "stop"]).exits(0);
        for name in ["db", "conf"] {
            let path = world.state().join("cache/sled").join(name);
            fs::write(&path, damage(fs::read(&path).unwrap())).unwrap();
        }
        answers(&repo);
        world.nexus(&["daemon", "status"]).exits(0);
    }
    kill(&world);
    answers(&repo);
}

#[test]
fn a_daemon_that_is_stuck_does_not_stop_the_answer() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    answers(&repo);
    world.signal_daemon(Signal::STOP);
    answers(&repo);
    world.signal_daemon(Signal::CONT);
}

#[test]
fn without_a_daemon_or_a_state_folder_questions_are_answered_and_nothing_is_left() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    assert_eq!(column(&repo.json(&["blast", "lib.ts", "--no-daemon"])["impacts"], "file"), ["user.ts"]);
    assert!(!world.state().exists());
    fs::write(world.state(), "not a folder").unwrap();
    answers(&repo);
    world.nexus(&["daemon", "start"]).fails(3, &["is not writable"]);
}

/// As in an agent's sandbox, `socket` and `socketpair` fail with EPERM.
#[test]
#[cfg(target_os = "linux")]
fn questions_are_answered_where_sockets_are_denied() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let world = World::new();
    let repo = world.repo(PROJECT);
    let sandboxed = || {
        let rules = [libc::SYS_socket, libc::SYS_socketpair].map(|call| (call, Vec::new())).into();
        let (denial, arch) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into().unwrap());
        let filter: BpfProgram =
            SeccompFilter::new(rules, SeccompAction::Allow, denial, arch).unwrap().try_into().unwrap();
        // The filter binds this thread and the children that it starts.
        seccompiler::apply_filter(&filter).unwrap();
        assert!(TcpListener::bind("127.0.0.1:0").is_err());
        answers(&repo);
    };
    std::thread::scope(|scope| _ = scope.spawn(sandboxed));
    world.nexus(&["daemon", "status"]).exits(1);
    answers(&repo);
    std::thread::scope(|scope| _ = scope.spawn(sandboxed));
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_started_by_a_hook_keeps_nothing_of_it() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let mut hook = world.command("sh");
    hook.args(["-c", "\"$0\" status 7>&1", NEXUS])
        .current_dir(&repo.root)
        .env("GIT_DIR", "/nowhere")
        .env("GIT_INDEX_FILE", "x");
    let mut hook = hook.stdout(Stdio::piped()).spawn().unwrap();
    // This only ends if the daemon holds no copy of the pipe.
    hook.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
    assert!(hook.wait().unwrap().success());
    let process = format!("/proc/{}", world.daemon_pid());
    assert_eq!(fs::read_link(format!("{process}/cwd")).unwrap().to_str(), Some("/"));
    assert!(!fs::read_to_string(format!("{process}/environ")).unwrap().contains("GIT_"));
}

#[test]
fn an_idle_repository_is_unloaded_and_comes_back_when_asked() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    run(world.command(NEXUS).args(["daemon", "start"]).env("NEXUS_IDLE_SECONDS", "1")).exits(0);
    answers(&repo);
    eventually("it is unloaded", || column(&repo.json(&["repos"])["repos"], "state") == ["idle"]);
    repo.write("second.ts", "import './lib'");
    assert_eq!(repo.users("lib.ts"), ["second.ts", "user.ts"]);
}

#[test]
fn repositories_are_registered_switched_off_and_removed() {
    let world = World::new();
    let (repo, namesake) = (world.repo(PROJECT), world.folder("other/repo", "--- lib.ts"));
    answers(&repo);
    assert_eq!(namesake.users("lib.ts"), [""; 0]);
    repo.nexus(&["repos", "off"]).exits(0);
    world.nexus(&["daemon", "stop"]).exits(0);
    assert_eq!(column(&repo.json(&["repos", "list"])["repos"], "state"), ["idle", "off"]);
    repo.nexus(&["status"]).fails(2, &["switched off", "nexus repos add"]);
    world.nexus(&["repos", "add", "repo"]).exits(0);
    answers(&repo);
    fs::remove_dir_all(&namesake.root).unwrap();
    world.nexus(&["repos", "remove", "other/repo"]).exits(0);
    assert_eq!(column(&repo.json(&["repos"])["repos"], "root"), [repo.root.to_str().unwrap()]);
}
