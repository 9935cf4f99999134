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
fn a_second_daemon_for_one_state_folder_gives_way() {
    let world = World::new();
    world.nexus(&["daemon", "start"]).exits(0);
    run(&mut world.command(NEXUSD)).fails(3, &["another nexusd"]);
    world.nexus(&["daemon", "status"]).exits(0);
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
    assert_eq!(fs::read_link(world.daemon_proc("cwd")).unwrap().to_str(), Some("/"));
    assert!(!fs::read_to_string(world.daemon_proc("environ")).unwrap().contains("GIT_"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_outlives_its_child_and_a_killed_one_leaves_no_child() {
    use std::io::{BufRead, BufReader, Write};
    let world = World::new();
    let repo = world.repo(PROJECT);
    let mut server = world.command(NEXUS);
    server.args(["mcp", "--no-daemon"]).current_dir(&repo.root).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = server.spawn().unwrap();
    let (mut calls, mut replies) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut call = || {
        writeln!(calls, "{}", crate::support::tool_call("blast", serde_json::json!({ "targets": ["lib.ts"] })))
            .unwrap();
        assert_has(&replies.next().unwrap().unwrap(), "user.ts");
    };
    let is_alive = |pid: &i32| fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty());
    let parent = format!("PPid:\t{}\n", server.id());
    let child = || {
        let pids = fs::read_dir("/proc").unwrap().filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
        let is_child =
            |pid: &i32| fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|it| it.contains(&parent));
        pids.filter(is_child).find(is_alive).unwrap()
    };
    call();
    let first = child();
    rustix::process::kill_process(rustix::process::Pid::from_raw(first).unwrap(), Signal::KILL).unwrap();
    call();
    let second = child();
    server.kill().and_then(|()| server.wait()).unwrap();
    eventually("the child has ended", || !is_alive(&second));
}

#[test]
fn the_log_is_kept_to_two_files_and_may_be_deleted() {
    let world = World::new();
    let (log, older) = (world.state().join("nexusd.log"), world.state().join("nexusd.log.1"));
    let size = |path: &std::path::Path| path.metadata().unwrap().len();
    fs::create_dir(world.state()).unwrap();
    for (round, is_deleted) in [false, false, true].into_iter().enumerate() {
        // There is room for the line that says that the daemon has started, and little more.
        fs::write(&log, "\n".repeat((1 << 20) - 200)).unwrap();
        world.nexus(&["daemon", "start"]).exits(0);
        if is_deleted {
            fs::remove_file(&older).unwrap();
        }
        for at in 0..4 {
            let repo = world.folder(&format!("repo-{round}-{at}"), PROJECT);
            let asked = world.request("GET", &format!("/status?repo={}", repo.root.display())).send().unwrap();
            assert_eq!(asked.status(), 200);
        }
        world.nexus(&["daemon", "stop"]).exits(0);
        assert_has(&world.nexus(&["daemon", "logs"]).exits(0), "stopped");
        assert!(size(&log) < 10_000 && size(&older) < 1_100_000 && !world.state().join("nexusd.log.2").exists());
    }
    world.nexus(&["daemon", "start"]).exits(0);
    fs::remove_file(&log).unwrap();
    answers(&world.repo(PROJECT));
    assert_has(&world.nexus(&["daemon", "logs"]).exits(0), "loaded");
}

#[test]
fn an_idle_repository_is_unloaded_and_comes_back_when_asked() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    run(world.command(NEXUS).args(["daemon", "start"]).env("NEXUS_IDLE_SECONDS", "1")).exits(0);
    answers(&repo);
    eventually("it is unloaded", || column(&repo.json(&["repos"])["repos"], "state") == ["idle"]);
    #[cfg(target_os = "linux")]
    eventually("its watches are given up", || world.watches().is_empty());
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
    repo.nexus(&["repos", "off", "--no-daemon"]).exits(0);
    repo.nexus(&["status"]).fails(2, &["switched off"]);
    repo.nexus(&["repos", "add", "--no-daemon"]).exits(0);
    answers(&repo);
    fs::remove_dir_all(&namesake.root).unwrap();
    world.nexus(&["repos", "remove", "other/repo"]).exits(0);
    assert_eq!(column(&repo.json(&["repos"])["repos"], "root"), [repo.root.to_str().unwrap()]);
}
