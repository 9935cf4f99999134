//! A scratch home and repository for the real binaries.

#[cfg(target_os = "linux")]
mod process;
mod repo;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::repo::Repo;

pub const NEXUS: &str = env!("CARGO_BIN_EXE_nexus");
pub const NEXUSD: &str = env!("CARGO_BIN_EXE_nexusd");

/// A machine of its own: HOME, state folder and, once something asks, a daemon.
pub struct World {
    dir: TempDir,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        let world = Self { dir: TempDir::new().unwrap() };
        fs::create_dir(world.home()).unwrap();
        let config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n";
        fs::write(world.home().join(".gitconfig"), config).unwrap();
        world
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().canonicalize().unwrap().join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    pub fn state(&self) -> PathBuf {
        self.path("state")
    }

    /// A command that sees nothing of the real user's environment but the PATH.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(self.path(""));
        command.env("HOME", self.home()).env("NEXUS_HOME", self.state()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn nexus(&self, arguments: &[&str]) -> Output {
        run(self.command(NEXUS).args(arguments))
    }

    pub fn daemon_info(&self) -> Value {
        serde_json::from_slice(&fs::read(self.state().join("daemon.json")).unwrap()).unwrap()
    }

    pub fn daemon_pid(&self) -> i32 {
        self.daemon_info()["pid"].as_i64().unwrap() as i32
    }

    pub fn signal_daemon(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_raw(self.daemon_pid()).unwrap(), signal).unwrap();
    }

    /// A request to this world's daemon, with its token.
    pub fn request(&self, method: &str, route: &str) -> reqwest::blocking::RequestBuilder {
        self.anonymous_request(method, route).bearer_auth(self.daemon_info()["token"].as_str().unwrap())
    }

    pub fn anonymous_request(&self, method: &str, route: &str) -> reqwest::blocking::RequestBuilder {
        let url = format!("{}{route}", self.daemon_info()["url"].as_str().unwrap());
        reqwest::blocking::Client::builder().no_proxy().build().unwrap().request(method.parse().unwrap(), url)
    }

    /// A folder without git. In a fixture, each `--- path` line starts a file.
    pub fn folder(&self, name: &str, fixture: &str) -> Repo<'_> {
        let repo = Repo { world: self, root: self.path(name) };
        fs::create_dir_all(&repo.root).unwrap();
        repo.write_all(fixture);
        repo
    }

    /// A git repository with the fixture committed on main.
    pub fn repo(&self, fixture: &str) -> Repo<'_> {
        let repo = self.folder("repo", fixture);
        repo.git(&["init", "-q"]);
        repo.commit("Start");
        repo
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let _ = self.command(NEXUS).args(["daemon", "stop"]).output();
    }
}

/// For running commands as the docs and the hooks write them.
pub fn path_with_nexus() -> String {
    format!("{}:{}", NEXUS.trim_end_matches("/nexus"), std::env::var("PATH").unwrap())
}

pub fn run(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Output {
    /// Standard output, after checking the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self, code: i32) -> Value {
        serde_json::from_str(&self.exits(code)).unwrap()
    }

    /// Checks that the command failed with `code`, printed no result, and said each of `words`.
    #[track_caller]
    pub fn fails(self, code: i32, words: &[&str]) {
        words.iter().for_each(|word| assert_has(&self.stderr, word));
        assert_eq!(self.exits(code), "");
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// One field of each entry of a list, as text.
#[track_caller]
pub fn column(list: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list.as_array().unwrap().iter().map(|entry| text(&entry[field])).collect()
}

/// One line for `nexus mcp`.
pub fn tool_call(name: &str, arguments: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": name, "arguments": arguments } })
}

/// Every file below a folder, with its bytes, in order.
pub fn files_below(dir: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    let read =
        |path: PathBuf| fs::read(&path).map(|bytes| vec![(path.clone(), bytes)]).unwrap_or_else(|_| files_below(&path));
    let mut files: Vec<_> = paths.flat_map(read).collect();
    files.sort();
    files
}

/// For what happens in the background. The deadline only ends a test that has failed.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
