//! Checks whether bash can run a gate's command by itself, and fills branch names into it.

use nexus_api::workflow::Gate;
use nexus_syntax::ShellLine;
use regex::{NoExpand, Regex};

use super::next::quoted;

fn placeholder() -> &'static Regex {
    pattern!(r"<[A-Za-z](?:[A-Za-z0-9_ -]*[A-Za-z0-9])?>")
}

/// Parses a line as if its placeholders were filled in.
fn parsed(line: &str) -> ShellLine {
    ShellLine::of(&placeholder().replace_all(line, "name"))
}

/// Whether a line is a whole command with no comment.
pub(super) fn is_whole_command(line: &str) -> bool {
    parsed(line) != ShellLine::Other
}

/// Whether a command is a lone `cd`, `export`, `source` or the like. Each gate has a shell of its own, so the gates
/// after it would not run where or how their author meant.
pub fn only_changes_the_shell(command: &str) -> bool {
    parsed(command) == ShellLine::ChangesShell
}

pub(super) fn without_quoted_text(command: &str) -> String {
    pattern!(r#"'[^']*'|"[^"]*""#).replace_all(command, "''").into_owned()
}

/// Whether a command is complete and has no placeholder left. Bash would read one as two redirections, and overwrite a
/// file.
pub(super) fn is_ready_to_run(command: &str) -> bool {
    !placeholder().is_match(&without_quoted_text(command)) && is_whole_command(command)
}

/// Fills the branch names into a gate. The gate becomes manual if its command still cannot be run.
pub fn runnable(gate: &Gate, base: &str, branch: &str) -> Gate {
    let Some(command) = &gate.command else { return gate.clone() };
    let command = pattern!(r"(?i-u)<base(?:[_ -]branch)?>").replace_all(command, NoExpand(&quoted(base)));
    let command = pattern!(r"(?i-u)<(?:(?:feature|task)[_ -])?branch(?:[_ -]name)?>")
        .replace_all(&command, NoExpand(&quoted(branch)));
    if is_ready_to_run(&command) {
        Gate { command: Some(command.into_owned()), ..gate.clone() }
    } else {
        Gate { command: None, expected: gate.to_string(), ..gate.clone() }
    }
}
