//! Helpers for finding and running other programs, and for working with files.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nexus_api::Problem;

/// Every file of this name in a folder of the PATH.
pub fn on_path(program: &str) -> Vec<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders)
        .map(|dir| dir.join(program))
        .filter(|path| path.is_absolute() && path.is_file())
        .collect()
}

/// Runs a program, and returns its output or the reason that it failed.
pub fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

pub fn git(dir: &Path, arguments: &[&str]) -> Result<String, String> {
    output_of(Command::new("git").arg("-C").arg(dir).args(arguments))
}

pub fn cannot_read(path: &Path) -> impl Fn(std::io::Error) -> Problem {
    move |error| {
        Problem::failure("file-error", format!("cannot read {}: {error}", path.display())).hint("check its permissions")
    }
}

pub fn cannot_write(path: &Path) -> impl Fn(std::io::Error) -> Problem {
    move |error| {
        Problem::failure("file-error", format!("cannot write {}: {error}", path.display()))
            .hint("check its permissions")
    }
}
