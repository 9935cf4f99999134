use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{NEXUS, Output, World, column, run};

pub struct Repo<'w> {
    pub world: &'w World,
    pub root: PathBuf,
}

impl Repo<'_> {
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn write_all(&self, fixture: &str) {
        for file in format!("\n{fixture}").split("\n--- ").skip(1) {
            let (path, content) = file.split_once('\n').unwrap_or((file, ""));
            self.write(path, format!("{}\n", content.trim_end()));
        }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let content = self.read(path);
        super::assert_has(&content, old);
        self.write(path, content.replace(old, new));
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path))).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn try_git(&self, arguments: &[&str]) -> Output {
        run(self.world.command("git").current_dir(&self.root).args(arguments))
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        self.try_git(arguments).exits(0).trim_end().to_owned()
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// A linked worktree on a new branch of the same name, beside this one.
    pub fn worktree(&self, name: &str) -> Self {
        let root = self.world.path(name);
        self.git(&["worktree", "add", "-q", "-b", name, root.to_str().unwrap()]);
        Self { world: self.world, root }
    }

    pub fn nexus(&self, arguments: &[&str]) -> Output {
        run(self.world.command(NEXUS).current_dir(&self.root).args(arguments))
    }

    /// The JSON answer of a command that must exit 0.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.nexus(&[arguments, &["--json"]].concat()).json(0)
    }

    /// The files that use a target directly, sorted.
    #[track_caller]
    pub fn users(&self, target: &str) -> Vec<String> {
        let mut users = column(&self.json(&["blast", target, "--depth", "1"])["impacts"], "file");
        users.sort();
        users
    }
}
