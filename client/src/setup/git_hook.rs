//! The post-commit hook, which shares its file with whatever is there already.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nexus_api::Problem;
use nexus_state::{Home, write_atomically};
use serde_json::json;

use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;
use crate::system::{cannot_write, git};

const BEGIN: &str = "# >>> nexus: refreshes the index in the background. `nexus init --remove` takes it out.\n";
const END: &str = "# <<< nexus\n";
const SECTION: &str = "hook.nexus";
const SHEBANG: &str = "#!/bin/sh\n";

/// The new name of an existing hook that is not a shell script. Nexus cannot add lines to it, so its own hook calls it.
const CHAINED: &str = "post-commit.before-nexus";

struct Hook {
    path: PathBuf,
    /// Whether the hook is in the work tree, where it may be committed. It must then contain no path of this machine.
    is_shared: bool,
    root: PathBuf,
    common_dir: PathBuf,
}

pub(super) fn run(session: &mut Session, remove: bool) -> Result<Ending> {
    if !remove {
        session.send(&Request::post("/repos").with(&session.question(None)))?;
    }
    let (hook, global_folder) = Hook::find(&session.dir)?;
    let was_configured = git(&hook.root, &["config", "--local", "--remove-section", SECTION]).is_ok();
    // Git ignores this file if a global hooks folder is set, and lefthook would overwrite it.
    let is_displaced = global_folder.is_some() || hook.read().is_some_and(|script| script.contains("LEFTHOOK"));
    if !remove && is_displaced && hook.configure() {
        hook.remove().map_err(cannot_write(&hook.path))?;
        let json = json!({ "hook": hook.common_dir.join("config"), "changed": !was_configured, "global_hooks": global_folder });
        return session.report(&json, "The hook is in this repository's git config, and runs beside the others.");
    }
    let shown = hook.path.strip_prefix(&hook.root).unwrap_or(&hook.path).display().to_string();
    let changed = if remove { hook.remove() } else { hook.add() }.map_err(cannot_write(&hook.path))? || was_configured;
    let mut text = match (remove, changed) {
        (false, true) => format!("Added the hook to {shown}."),
        (false, false) => format!("{shown} has the hook already."),
        (true, true) if was_configured => "Took the hook out of this repository's git config.".into(),
        (true, true) => format!("Took the hook out of {shown}."),
        (true, false) => format!("{shown} has no Nexus hook."),
    };
    if let Some(folder) = global_folder.as_ref().filter(|_| !remove) {
        text += &format!(
            "\nGit runs hooks from {} instead, which other repositories share and which was left alone.\n\
             Unless its post-commit calls this one, add `nexus refresh --no-wait` to it, or run this again with git 2.54.\n\
             Answers are fresh either way.",
            folder.display()
        );
    }
    session.report(&json!({ "hook": hook.path, "changed": changed, "global_hooks": global_folder }), &text)
}

impl Hook {
    /// Finds the repository's post-commit hook. Also returns the hooks folder that git uses instead, if that is outside
    /// the repository.
    fn find(dir: &Path) -> Result<(Self, Option<PathBuf>)> {
        let ask = |arguments: &[&str]| {
            git(dir, &[&["rev-parse", "--path-format=absolute"], arguments].concat()).map(PathBuf::from).map_err(
                |cause| {
                    Problem::bad_input("no-git", format!("a hook needs git: {cause}"))
                        .hint("every question about files works without one")
                },
            )
        };
        let (root, common_dir, used) =
            (ask(&["--show-toplevel"])?, ask(&["--git-common-dir"])?, ask(&["--git-path", "hooks"])?);
        let main_root = common_dir.parent().filter(|_| common_dir.ends_with(".git")).unwrap_or(&root);
        let is_shared = !used.starts_with(&common_dir) && (used.starts_with(&root) || used.starts_with(main_root));
        let (folder, global) = match used.parent() {
            // Husky generates this folder anew, and calls the user's hooks in the one above.
            Some(husky) if is_shared && used.ends_with(".husky/_") => (husky.to_owned(), None),
            _ if is_shared || used.starts_with(&common_dir) => (used, None),
            _ => (common_dir.join("hooks"), Some(used)),
        };
        Ok((Self { path: folder.join("post-commit"), is_shared, root, common_dir }, global))
    }

    fn command(is_shared: bool) -> String {
        let quoted = |path: PathBuf| shlex::try_quote(&path.to_string_lossy()).map(String::from).ok();
        let own = std::env::current_exe().ok().and_then(quoted).filter(|_| !is_shared);
        let home = Home::chosen().and_then(Result::ok).and_then(quoted).filter(|_| !is_shared);
        let (home, own) = (home.map(|home| format!("{}={home} ", Home::VARIABLE)), own.as_deref().unwrap_or("nexus"));
        format!("({}{own} refresh --no-wait </dev/null >/dev/null 2>&1 &) || :", home.unwrap_or_default())
    }

    /// Adds the hook to git's config, which git 2.54 and later support. Returns whether git will run it.
    fn configure(&self) -> bool {
        let is_supported = git(
            &self.root,
            &["-c", "hook.probe.event=post-commit", "-c", "hook.probe.command=:", "hook", "list", "post-commit"],
        )
        .is_ok();
        let set =
            |key, value: &str| git(&self.root, &["config", "--local", &format!("{SECTION}.{key}"), value]).is_ok();
        is_supported && set("command", &Self::command(false)) && set("event", "post-commit")
    }

    fn chaining_script() -> String {
        format!("{SHEBANG}exec \"$(dirname \"$0\")/{CHAINED}\" \"$@\"\n")
    }

    /// Returns the hook's script, or `None` if it is missing, is a link or is not text.
    fn read(&self) -> Option<String> {
        fs::read_to_string(&self.path).ok().filter(|_| !self.path.is_symlink())
    }

    fn add(&self) -> io::Result<bool> {
        let (existing, is_there) = (self.read(), self.path.symlink_metadata().is_ok());
        let is_enabled = self.path.metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0) || self.is_husky();
        let script = match existing.as_deref().filter(|script| is_shell(script) && is_enabled) {
            Some(script) => without_block(script),
            None if !is_there => SHEBANG.into(),
            None if is_enabled && !self.path.with_file_name(CHAINED).exists() => {
                fs::rename(&self.path, self.path.with_file_name(CHAINED))?;
                self.keep_local(CHAINED)?;
                Self::chaining_script()
            }
            None => {
                return Err(io::Error::other(
                    "a hook that is not executable, or was moved aside before, is in the way; move it first",
                ));
            }
        };
        // Nexus's lines go at the top, since the existing script may `exit` or `exec`.
        let (shebang, rest) = script.split_at(if script.starts_with("#!") {
            script.find('\n').map_or(script.len(), |at| at + 1)
        } else {
            0
        });
        let separator = if shebang.is_empty() || shebang.ends_with('\n') { "" } else { "\n" };
        let wanted = format!("{shebang}{separator}{BEGIN}{}\n{END}{rest}", Self::command(self.is_shared));
        if existing.as_ref() == Some(&wanted) {
            return Ok(false);
        }
        let is_new = !self.path.exists();
        write_atomically(&self.path, wanted.as_bytes())?;
        if is_new {
            fs::set_permissions(&self.path, Permissions::from_mode(0o755))?;
            self.keep_local("post-commit")?;
        }
        Ok(true)
    }

    fn remove(&self) -> io::Result<bool> {
        let Some(script) = self.read().filter(|script| script.contains(BEGIN)) else { return Ok(false) };
        match without_block(&script) {
            rest if rest == SHEBANG => fs::remove_file(&self.path)?,
            rest if rest == Self::chaining_script() => fs::rename(self.path.with_file_name(CHAINED), &self.path)?,
            rest => write_atomically(&self.path, rest.as_bytes())?,
        }
        let exclude = self.common_dir.join("info/exclude");
        if let Some(rules) = fs::read_to_string(&exclude).ok().filter(|rules| rules.contains(BEGIN)) {
            write_atomically(&exclude, without_block(&rules).as_bytes())?;
        }
        Ok(true)
    }

    /// Whether Husky manages the hook. Husky runs its hooks through `sh`, whatever their file mode.
    fn is_husky(&self) -> bool {
        self.path.parent().is_some_and(|folder| folder.ends_with(".husky"))
    }

    /// Keeps a file that we made in the work tree out of `git status`.
    fn keep_local(&self, name: &str) -> io::Result<()> {
        let path = self.path.with_file_name(name);
        let Some(inside) = path.strip_prefix(&self.root).ok().filter(|_| self.is_shared) else { return Ok(()) };
        fs::create_dir_all(self.common_dir.join("info"))?;
        let path = self.common_dir.join("info/exclude");
        let separator =
            if fs::read(&path).is_ok_and(|rules| rules.last().is_some_and(|last| *last != b'\n')) { "\n" } else { "" };
        write!(
            fs::File::options().create(true).append(true).open(path)?,
            "{separator}{BEGIN}/{}\n{END}",
            inside.display()
        )
    }
}

fn is_shell(script: &str) -> bool {
    let interpreter = script.strip_prefix("#!").map(|rest| rest.lines().next().unwrap_or_default());
    interpreter
        .is_none_or(|line| line.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh" | "ksh")))
}

fn without_block(text: &str) -> String {
    match text.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1))) {
        Some((before, after)) => before.to_owned() + &without_block(after),
        None => text.to_owned(),
    }
}
