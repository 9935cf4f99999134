//! A user and mount namespace for one test, whose mounts and limits touch nothing else on the machine.

use std::fs;

use std::path::Path;
use std::process::Command;

use crate::support::{assert_has, run};

/// Holds the user namespace that the test was started from.
const OUTSIDE: &str = "NEXUS_TEST_OUTSIDE";

pub struct Namespace(());

/// Runs the calling test again, in a namespace. The test fails where the system allows none.
pub fn confined<Test: FnOnce(Namespace)>(test: Test) {
    let here = fs::read_link("/proc/self/ns/user").unwrap();
    if let Some(outside) = std::env::var_os(OUTSIDE) {
        assert_ne!(here, outside);
        assert!(!fs::read_to_string("/proc/self/uid_map").unwrap().contains("4294967295"), "this is no namespace");
        return test(Namespace(()));
    }
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--mount"]);
        command
    };
    let probe = unshare().arg("true").output().expect("this test needs the `unshare` program");
    assert!(probe.status.success(), "this test needs user namespaces: {}", String::from_utf8_lossy(&probe.stderr));
    let name = std::any::type_name::<Test>().trim_start_matches("e2e::").trim_end_matches("::{{closure}}");
    // Mount points can only be removed from outside.
    let scratch = tempfile::TempDir::new().unwrap();
    let mut again = unshare();
    again
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", name])
        .env(OUTSIDE, here)
        .env("TMPDIR", scratch.path());
    assert_has(&run(&mut again).exits(0), "1 passed");
}

impl Namespace {
    pub fn mount(&self, arguments: &[&str], at: &Path) {
        fs::create_dir_all(at).unwrap();
        run(Command::new("mount").arg("--no-mtab").args(arguments).arg(at)).exits(0);
    }

    pub fn mount_small_disk(&self, at: &Path) {
        self.mount(&["-t", "tmpfs", "-o", "size=8m,mode=700", "small"], at);
    }

    pub fn make_read_only(&self, dir: &Path) {
        self.mount(&["--bind", "-o", "ro", dir.to_str().unwrap()], dir);
        assert_eq!(fs::write(dir.join("probe"), "").unwrap_err().kind(), std::io::ErrorKind::ReadOnlyFilesystem);
    }

    pub fn unmount(&self, at: &Path) {
        run(Command::new("umount").args(["--no-mtab", "--lazy"]).arg(at)).exits(0);
    }

    /// The files of this folder belong to the user namespace, unlike those of /proc/sys/fs/inotify.
    pub fn limit(&self, name: &str, value: usize) {
        fs::write(Path::new("/proc/sys/user").join(name), value.to_string()).unwrap();
    }
}
