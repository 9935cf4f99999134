//! File events that are lost, refused or never raised.

use std::fs;
use std::io::Write;
use std::process::Command;

use rustix::process::Signal;

use super::namespace::confined;
use super::{NESTED_USER, PROJECT, USER, ask, assert_nothing_is_lost, assert_users, furnished};
use crate::support::{Repo, World, assert_has, column, eventually, run};

fn polling_reason(repo: &Repo) -> String {
    ask(repo, "/status", "")["index"]["polling"].as_str().unwrap_or_default().into()
}

#[test]
fn an_overflow_of_the_event_queue_loses_nothing_and_leaves_moved_folders_watched() {
    let world = World::new();
    let repo = furnished(&world);
    repo.write_all("--- .gitignore\n*.log\n--- one/a.ts\n--- two/b.ts\n--- gone/c.ts");
    assert_users(&repo, &["user.ts"]);
    let capacity: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let mut logs = ["a.log", "b.log"].map(|name| fs::File::create(repo.path(name)).unwrap());
    world.signal_daemon(Signal::STOP);
    let threads = format!("/proc/{}/task", world.daemon_pid());
    let is_stopped =
        |thread: fs::DirEntry| fs::read_to_string(thread.path().join("stat")).is_ok_and(|stat| stat.contains(") T "));
    eventually("the daemon has stopped", || fs::read_dir(&threads).unwrap().flatten().all(is_stopped));
    (0..capacity + 1000).for_each(|at| logs[at % 2].write_all(b".").unwrap());
    repo.write("new/user.ts", NESTED_USER);
    [("one", "aside"), ("two", "one"), ("aside", "two")].iter().for_each(|(from, to)| repo.rename(from, to));
    repo.remove("gone");
    repo.write("gone/c.ts", "");
    world.signal_daemon(Signal::CONT);
    assert_users(&repo, &["new/user.ts", "user.ts"]);
    assert_has(&world.nexus(&["daemon", "logs"]).exits(0), "file events were lost");

    ["gone/c.ts", "one/b.ts", "two/a.ts"].iter().for_each(|path| repo.write(path, NESTED_USER));
    assert_users(&repo, &["gone/c.ts", "new/user.ts", "one/b.ts", "two/a.ts", "user.ts"]);
    assert_eq!(polling_reason(&repo), "");
    assert_nothing_is_lost(&repo);
}

#[test]
fn past_the_limit_on_watches_stats_are_compared_and_that_is_said() {
    confined(|namespace| {
        namespace.limit("max_inotify_watches", 10);
        let world = World::new();
        let repo = furnished(&world);
        assert_eq!(polling_reason(&repo), "");
        (0..20).for_each(|at| repo.write(&format!("{at}/a.ts"), ""));
        for path in ["0/a.ts", "19/a.ts", "9/a.ts"] {
            repo.write(path, NESTED_USER);
            assert_users(&repo, &[path, "user.ts"]);
            repo.write(path, "");
        }
        assert_has(&repo.nexus(&["status"]).exits(0), "raise fs.inotify.max_user_watches");
        eventually("its watches are left to others", || world.watches().is_empty());
        assert_nothing_is_lost(&repo);
    });
}

#[test]
fn with_no_watch_or_watcher_to_be_had_stats_are_compared_and_that_is_said() {
    confined(|namespace| {
        for (limit, advice) in
            [("max_inotify_watches", "max_user_watches"), ("max_inotify_instances", "max_user_instances")]
        {
            namespace.limit(limit, 0);
            let world = World::new();
            let repo = furnished(&world);
            repo.write("second.ts", USER);
            assert_users(&repo, &["second.ts", "user.ts"]);
            assert_has(&polling_reason(&repo), advice);
        }
    });
}

#[test]
fn a_folder_that_is_mounted_or_unmounted_is_read_again() {
    confined(|namespace| {
        let world = World::new();
        let (repo, other) = (world.repo(PROJECT), world.folder("other", ""));
        repo.write("a disk/under.ts", NESTED_USER);
        assert_eq!(repo.users("lib.ts"), ["a disk/under.ts", "user.ts"]);
        // The end of a bind mount raises no event either.
        for source in [&["-t", "tmpfs", "disk"][..], &["--bind", other.root.to_str().unwrap()]] {
            namespace.mount(source, &repo.path("a disk"));
            assert_users(&repo, &["user.ts"]);
            repo.write("a disk/over.ts", NESTED_USER);
            assert_users(&repo, &["a disk/over.ts", "user.ts"]);
            namespace.unmount(&repo.path("a disk"));
            assert_users(&repo, &["a disk/under.ts", "user.ts"]);
        }
        assert_eq!(polling_reason(&repo), "");
    });
}

/// As on a network mount, a write behind a FUSE mount raises no event in front of it.
#[test]
fn on_a_shared_mount_at_or_inside_the_root_stats_are_compared_and_that_is_said() {
    fs::File::options().read(true).write(true).open("/dev/fuse").expect("this test needs FUSE");
    Command::new("bindfs").arg("--version").output().expect("this test needs the `bindfs` program");
    confined(|namespace| {
        let world = World::new();
        let (whole, holder) = (world.folder("whole", ""), world.folder("holder", PROJECT));
        for (repo, mount_point, user, expected) in
            [(&whole, "", USER, &["far.ts"][..]), (&holder, "sub", NESTED_USER, &["sub/far.ts", "user.ts"])]
        {
            let behind = world.folder(&format!("behind-{mount_point}"), "--- lib.ts\nexport const lib = 1\n--- far.ts");
            fs::create_dir_all(repo.path(mount_point)).unwrap();
            let mut server = Command::new("bindfs");
            server.args(["-f", "--no-allow-other", "-o", "attr_timeout=0,entry_timeout=0"]);
            let mut server = server.arg(&behind.root).arg(repo.path(mount_point)).spawn().unwrap();
            eventually("it is mounted", || repo.path(mount_point).join("far.ts").exists());
            let status = repo.nexus(&["status"]);
            behind.write("far.ts", user);
            let users = repo.nexus(&["blast", "lib.ts", "--json"]);
            namespace.unmount(&repo.path(mount_point));
            server.kill().and_then(|()| server.wait()).unwrap();
            assert_eq!(column(&users.json(0)["impacts"], "file"), expected);
            assert_has(&status.exits(0), "network or shared mount");
        }
    });
}

#[test]
fn a_write_through_a_memory_map_is_seen_once_the_file_is_closed() {
    let world = World::new();
    let repo = world.repo(&format!("{PROJECT}\n--- mapped.ts\n{:/<60}", ""));
    assert_eq!(repo.users("lib.ts"), ["user.ts"]);
    let write = format!("import mmap; f = open('repo/mapped.ts', 'r+b'); mmap.mmap(f.fileno(), 0).write(b\"{USER}\")");
    run(world.command("python3").args(["-c", &write])).exits(0);
    assert_users(&repo, &["mapped.ts", "user.ts"]);
}

#[test]
fn without_its_marker_files_the_barrier_lets_nothing_stale_through() {
    let world = World::new();
    let repo = furnished(&world);
    fs::remove_dir_all(world.state().join("markers")).unwrap();
    repo.write("second.ts", USER);
    assert_users(&repo, &["second.ts", "user.ts"]);
}
