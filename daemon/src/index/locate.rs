//! Resolves a path that a user gave to a file or folder of the work tree.

use nexus_api::Problem;
use nexus_files::{MAX_SUGGESTIONS, nearest};
use nexus_graph::{FileId, Path, paths};

use super::WorkTree;
use crate::common::Result;

pub enum Located {
    File(FileId),
    Folder(Path),
    /// The path exists, but is not in the graph for the given reason.
    Unindexed(Path, &'static str),
    /// The path does not exist. The list holds the paths that it could stand for, likeliest first.
    Absent(Vec<Path>),
}

impl WorkTree {
    /// Resolves a path. A relative one is tried from `dir`, then from the root, then from the caller's folder.
    pub fn locate(&self, dir: &str, input: &str) -> Result<Located> {
        let starts = [dir, "", &self.cwd];
        let mut meant: Vec<Path> = Vec::new();
        for start in starts {
            let lexical = if input.starts_with('/') { None } else { paths::join(start, input) };
            if let Some(id) = lexical.as_ref().and_then(|path| self.graph.find(path)) {
                return Ok(Located::File(id));
            }
            let real = self.root.files().locate(
                &lexical
                    .clone()
                    .unwrap_or_else(|| paths::child(if input.starts_with('/') { "" } else { start }, input)),
            );
            let inside = real.as_ref().ok().and_then(|real| real.strip_prefix(&*self.root).ok()?.to_str());
            let Some(path) = inside.map(Path::from) else {
                match lexical.filter(|path| self.disk.entries.contains_key(path.as_str())) {
                    Some(link) => {
                        return Ok(Located::Unindexed(
                            link.into(),
                            "is a link that leads nowhere inside the repository",
                        ));
                    }
                    None => continue,
                }
            };
            if let Some(id) = self.graph.find(&path) {
                return Ok(Located::File(id));
            } else if self.graph.files_below(&path).next().is_some() {
                return Ok(Located::Folder(path));
            } else if self.root.join(&*path).exists() {
                let reason = self.disk.why_hidden(&path).or(self.disk.why_hidden(&paths::child(&path, "a")));
                return Ok(Located::Unindexed(path, reason.unwrap_or("holds no files that are indexed")));
            } else if self.git.as_ref().is_ok_and(|git| git.is_sparse(&path)) {
                return Ok(Located::Unindexed(path, "is outside the sparse checkout"));
            }
            meant.push(path);
        }
        if meant.is_empty() {
            let detail = format!("{input} is outside {}", self.root.display());
            return Err(
                Problem::bad_input("outside-repository", detail).typed_hint(nexus_api::Hint::ChooseOtherRepository)
            );
        }
        Ok(Located::Absent(meant))
    }

    /// Resolves a path that must be one indexed file.
    pub fn locate_file(&self, input: &str) -> Result<FileId> {
        match self.locate(&self.cwd, input)? {
            Located::File(id) => Ok(id),
            Located::Folder(_) => {
                Err(Problem::bad_input("not-a-file", format!("{input} is a folder")).hint("name one of its files"))
            }
            Located::Unindexed(path, reason) => Err(Problem::bad_input("not-indexed", format!("{path} {reason}"))),
            Located::Absent(meant) => Err(self.no_such_file(input, &meant[0])),
        }
    }

    pub fn no_such_file(&self, input: &str, meant: &str) -> Problem {
        let paths = || self.graph.files().map(|id| &self.graph[id]);
        let declaring = paths()
            .filter(|file| file.facts().declaration(input).is_some())
            .map(|file| format!("{}#{input}", file.path));
        let (name, stem) = (paths::name(meant).to_lowercase(), paths::short_name(meant).to_lowercase());
        let is_close = |path: &&str| {
            let other = paths::name(path).to_lowercase();
            other.len().abs_diff(name.len()) <= 3 && strsim::osa_distance(&other, &name) <= 1 + name.len() / 5
                || paths::short_name(path).eq_ignore_ascii_case(&stem)
        };
        let close = nearest(meant, paths().map(|file| &*file.path).filter(is_close));
        let names: Vec<_> = declaring.chain(close.into_iter().map(str::to_owned)).take(MAX_SUGGESTIONS).collect();
        Problem::not_found("no-such-file", format!("there is no {input} in {}", self.root.display())).hint(
            if names.is_empty() {
                "give a path from here or from the root; `nexus graph find NAME` looks for a declaration".into()
            } else {
                format!("did you mean {}?", names.join(", "))
            },
        )
    }
}
