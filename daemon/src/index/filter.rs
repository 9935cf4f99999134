//! The one filter that the scan and the watcher share: git's ignore rules, overridden by .nexusignore.

use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use nexus_files::OWN_FILES;
use nexus_graph::{Path, paths};

pub(super) const GIT_RULES: &str = ".gitignore";
pub(super) const OWN_RULES: &str = ".nexusignore";

/// These folders are ignored even if no .gitignore lists them, unless git tracks them.
const INSTALLED_FOLDERS: &str = "node_modules/\n.venv/\n__pycache__/\n";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Included,
    /// A `!` line of .nexusignore includes the path, whatever git's rules say.
    Forced,
    /// Git's rules ignore the path. It is still indexed if git tracks it.
    Ignored,
    Excluded,
}

/// The rules in force inside one folder.
pub(super) struct Rules {
    outer: Option<Arc<Rules>>,
    dir: Path,
    git: Gitignore,
    own: Gitignore,
    /// The paths in the `!` lines of .nexusignore, from the root. The scan enters the folders that lead to them.
    kept: Vec<String>,
    /// Whether the folder is ignored. The scan then enters it only for the paths that are tracked or kept.
    is_hidden: bool,
}

fn compile(text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    // An invalid line is skipped, as git skips it.
    for line in text.lines() {
        let _ = builder.add_line(None, line);
    }
    if text.is_empty() { Gitignore::empty() } else { builder.build().unwrap_or_else(|_| Gitignore::empty()) }
}

impl Rules {
    /// Returns the rules that apply before any file of the tree is read. `excludes` has git's rules from outside the
    /// tree.
    pub fn outermost(excludes: &str) -> Arc<Self> {
        let (git, own) = (compile(&format!("{INSTALLED_FOLDERS}{excludes}")), compile(&OWN_FILES.join("\n")));
        Arc::new(Self { outer: None, dir: "".into(), git, own, kept: Vec::new(), is_hidden: false })
    }

    pub fn inside(self: &Arc<Self>, dir: &Path, git: &str, own: &str, is_hidden: bool) -> Arc<Self> {
        if git.is_empty() && own.is_empty() && is_hidden == self.is_hidden {
            return Arc::clone(self);
        }
        let kept = own.lines().filter_map(|line| paths::join(dir, line.strip_prefix('!')?)).collect();
        Arc::new(Self {
            outer: Some(Arc::clone(self)),
            dir: dir.clone(),
            git: compile(git),
            own: compile(own),
            kept,
            is_hidden,
        })
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |rules| rules.outer.as_deref())
    }

    /// Whether the innermost rule that matches ignores the path.
    fn ignores(&self, list: impl Fn(&Self) -> &Gitignore, path: &str, is_dir: bool) -> Option<bool> {
        self.layers().find_map(|rules| match list(rules).matched(paths::below(path, &rules.dir)?, is_dir) {
            Match::None => None,
            matched => Some(matched.is_ignore()),
        })
    }

    /// Applies the rules to a path directly inside the folder.
    pub fn verdict(&self, path: &str, is_dir: bool) -> Verdict {
        match self.ignores(|rules| &rules.own, path, is_dir) {
            _ if paths::name(path) == ".git" => Verdict::Excluded,
            Some(true) => Verdict::Excluded,
            Some(false) => Verdict::Forced,
            None if self.git_ignores(path, is_dir) => Verdict::Ignored,
            None => Verdict::Included,
        }
    }

    pub fn git_ignores(&self, path: &str, is_dir: bool) -> bool {
        self.is_hidden || self.ignores(|rules| &rules.git, path, is_dir) == Some(true)
    }

    pub fn keeps_something_in(&self, dir: &str) -> bool {
        self.layers().flat_map(|rules| &rules.kept).any(|kept| paths::below(kept, dir).is_some())
    }
}
