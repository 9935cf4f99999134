//! What a job changed, as git sees it: shell edits count, and what the user had changed before does not.
//!
//! The tree is recorded with an index and an object folder of the job's own, so the repository's
//! are only read.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nexus_api::secrets;

use super::events::shortened;
use super::failure::{Failure, Kind};
use crate::system::{git, output_of};

const MAX_DIFF_CHARS: usize = 200_000;

pub struct Recorder {
    root: PathBuf,
    store: PathBuf,
    environment: Vec<(&'static str, PathBuf)>,
}

pub struct Changes {
    pub files: Vec<String>,
    /// The job's diff, cut if it is long. The job's folder has all of it.
    pub diff: Option<String>,
}

fn failed(cause: String) -> Failure {
    Failure::new(Kind::Other, format!("git cannot record what changes: {cause}"))
}

impl Recorder {
    pub fn new(root: &Path, job_folder: &Path) -> Result<Self, Failure> {
        let store = job_folder.join("git");
        let (objects, index) = (store.join("objects"), store.join("index"));
        let theirs = |name| git(root, &["rev-parse", "--path-format=absolute", "--git-path", name]).map_err(failed);
        let mut environment = vec![("GIT_INDEX_FILE", index.clone())];
        if root.join(".git").exists() {
            fs::create_dir_all(objects.join("info"))?;
            fs::write(objects.join("info/alternates"), theirs("objects")? + "\n")?;
            environment.push(("GIT_OBJECT_DIRECTORY", objects));
            // A copy of the repository's index has its file stats, so git reads only the files that changed.
            if let (false, Ok(original)) = (index.exists(), fs::File::open(theirs("index")?)) {
                let mut copy = fs::File::create(&index)?;
                std::io::copy(&mut &original, &mut copy)?;
                copy.set_modified(original.metadata()?.modified()?)?;
            }
        } else {
            git(job_folder, &["init", "--quiet", "--bare", "git"]).map_err(failed)?;
            write_excludes(&store)?;
            environment.extend([("GIT_DIR", store.clone()), ("GIT_WORK_TREE", root.to_owned())]);
        }
        Ok(Self { root: root.into(), store, environment })
    }

    fn git(&self, arguments: &[&str]) -> Result<String, String> {
        let mut command = Command::new("git");
        command.current_dir(&self.root).envs(self.environment.iter().cloned()).args([
            "-c",
            "core.splitIndex=false",
            "-c",
            "core.safecrlf=false",
        ]);
        output_of(command.args(arguments))
    }

    fn record(&self) -> Result<String, Failure> {
        // A file that cannot be added, such as a clone without a commit, must not hide the others.
        let added = self.git(&["add", "--all", "--ignore-errors"]);
        self.git(&["write-tree"]).map_err(|cause| failed(added.err().unwrap_or(cause)))
    }

    /// Records the work tree before the job's first run. A continued job keeps that record, so its diff covers all
    /// runs.
    pub fn begin(&self) -> Result<(), Failure> {
        let path = self.store.join("before");
        if !path.exists() {
            fs::write(path, self.record()?)?;
        }
        Ok(())
    }

    pub fn changes(&self) -> Result<Changes, Failure> {
        let (before, after) = (fs::read_to_string(self.store.join("before"))?, self.record()?);
        let patch = self.store.with_file_name("changes.diff");
        let compare =
            |options: &[&str]| self.git(&[&["diff-tree", "-r"], options, &[&before, &after]].concat()).map_err(failed);
        let files = compare(&["--name-only", "-z"])?.split_terminator('\0').map(str::to_owned).collect();
        compare(&["--patch", "--find-renames", &format!("--output={}", patch.display())])?;
        let whole = String::from_utf8_lossy(&fs::read(&patch)?).into_owned();
        if secrets::find(&whole).is_some() {
            fs::write(&patch, secrets::redact(&whole).as_bytes())?;
        }
        let diff = shortened(&whole, MAX_DIFF_CHARS);
        Ok(Changes { files, diff: Some(diff).filter(|diff| !diff.is_empty()) })
    }
}

fn write_excludes(store: &Path) -> std::io::Result<()> {
    nexus_state::write_atomically(&store.join("info/exclude"), b"node_modules/\n.venv/\n__pycache__/\n")
}
