//! `.opencode-plugin/`: the saved model and the trace, which stay out of git.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nexus_state::write_atomically;
use serde_json::{Map, Value};

use crate::system::git;

const FOLDER: &str = ".opencode-plugin";

pub struct Local {
    root: PathBuf,
}

impl Local {
    pub fn of(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    fn config(&self) -> Option<Map<String, Value>> {
        let path = self.root.join(FOLDER).join("config.json");
        let text = path.is_file().then(|| fs::read_to_string(path).ok())??;
        serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
    }

    /// Returns the saved model. One that is committed or linked is ignored, since someone else chose that provider.
    pub fn saved_model(&self) -> Option<String> {
        let model = self.config()?.get("model")?.as_str()?.to_owned();
        (!self.is_tracked() && !self.root.join(FOLDER).is_symlink()).then_some(model)
    }

    fn is_tracked(&self) -> bool {
        git(&self.root, &["ls-files", "--", &format!("{FOLDER}/config.json")]).is_ok_and(|listed| !listed.is_empty())
    }

    pub fn save_model(&self, model: &str) -> io::Result<()> {
        if self.is_tracked() {
            return Err(io::Error::other(format!(
                "git tracks {FOLDER}/config.json, which must be your own (`git rm --cached` it)"
            )));
        }
        let mut config = self.config().unwrap_or_default();
        config.insert("model".into(), model.into());
        write_atomically(&self.file("config.json")?, format!("{:#}\n", Value::from(config)).as_bytes())
    }

    /// A path to write to, in a folder that exists and that git ignores.
    pub fn file(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.root.join(FOLDER);
        let (path, rules) = (folder.join(name), folder.join(".gitignore"));
        if let Some(link) = [&folder, &path].into_iter().find(|path| path.is_symlink()) {
            return Err(io::Error::other(format!("{} is a link, which is not followed", link.display())));
        }
        if rules.symlink_metadata().is_err() {
            write_atomically(&rules, b"*\n")?;
        }
        Ok(path)
    }
}

/// Appends an entry to the trace. A failure to write does not stop the job.
pub fn trace(path: &Path, entry: &Value) {
    let appended = File::options()
        .create(true)
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(format!("{entry}\n").as_bytes()));
    appended.unwrap_or_else(|error| eprintln!("warning: cannot write {}: {error}", path.display()));
}
