//! Finds the root of the work tree that a path is in.

use std::path::{Path, PathBuf};

use nexus_api::Problem;
use nexus_syntax::LanguageId;

use crate::common::Result;

/// Outside git, the root is the nearest folder that has one of these. They appear once in a project of many packages.
const ROOT_FILES: [&str; 12] = [
    ".opencode",
    ".nexusignore",
    "pnpm-workspace.yaml",
    "pnpm-lock.yaml",
    "package-lock.json",
    "yarn.lock",
    "bun.lock",
    "Cargo.lock",
    "go.work",
    "uv.lock",
    "settings.gradle",
    "settings.gradle.kts",
];
/// With no root file or workspace above, the nearest folder with one of these or another manifest is the root.
const JS_MANIFESTS: [&str; 3] = ["package.json", "tsconfig.json", "jsconfig.json"];

/// Returns the canonical root of the work tree that contains `path`, and the folder of `path` from that root.
pub(super) fn find(path: &str) -> Result<(PathBuf, String)> {
    let bad = |detail: String, hint: &str| Problem::bad_input("bad-repo", detail).hint(hint);
    if !Path::new(path).is_absolute() {
        return Err(bad(
            format!("repo must be an absolute path, and {path:?} is not"),
            "give any path inside the work tree",
        ));
    }
    let real = Path::new(path)
        .canonicalize()
        .map_err(|error| bad(format!("cannot open {path}: {error}"), "check the path"))?;
    let dir = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };

    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_too_wide = |dir: &Path| dir.parent().is_none() || home.as_ref().is_some_and(|home| home.starts_with(dir));
    if is_too_wide(dir) {
        let detail = format!("{} holds your home folder or everything, and is not indexed", dir.display());
        return Err(Problem::bad_input("bad-repo", detail).typed_hint(nexus_api::Hint::ChooseProject));
    }
    let above = || dir.ancestors().take_while(|dir| !is_too_wide(dir));
    let marked = |marks: &[&str]| above().find(|dir| marks.iter().any(|mark| dir.join(mark).exists()));
    let is_workspace = |dir: &&Path| {
        let manifest = nexus_files::Root::new(dir.into()).read_source("package.json");
        manifest.is_ok_and(|bytes| memchr::memmem::find(&bytes, b"\"workspaces\"").is_some())
    };
    let other_manifests = LanguageId::all().flat_map(|id| id.language().manifests).copied();
    let root = marked(&[".git"])
        .or_else(|| marked(&ROOT_FILES))
        .or_else(|| above().filter(|dir| dir.join("package.json").is_file()).find(is_workspace))
        .or_else(|| marked(&JS_MANIFESTS.into_iter().chain(other_manifests).collect::<Vec<_>>()))
        .unwrap_or(dir);
    match (root.to_str().filter(|root| !root.contains('\n')), dir.strip_prefix(root).ok().and_then(Path::to_str)) {
        (Some(_), Some(cwd)) => Ok((root.to_owned(), cwd.to_owned())),
        _ => Err(bad(format!("the path {dir:?} is not UTF-8 on one line"), "rename the folder")),
    }
}
