//! The commands in a shell fence, and what its comments expect of them.

use super::gate::{expectation, in_the_folder_of, is_setup, split_bare};
use super::position::{is_a_check, is_a_name, is_launched};
use crate::workflow::expectation::{add_expectation, add_remark};
use crate::workflow::markdown::{Block, Kind};

fn command_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// A fence without a language may hold output instead.
pub(super) fn is_shell(entry: &Block) -> bool {
    let Kind::Fence { language, .. } = &entry.kind else { return false };
    let first = command_lines(&entry.text).next();
    match language.split([' ', ',', '{']).next().unwrap_or_default() {
        "sh" | "bash" | "shell" | "zsh" | "console" | "shell-session" | "shellscript" | "terminal" => true,
        "" => first.is_some_and(|line| line.starts_with("$ ") || is_launched(line) || is_setup(line)),
        _ => false,
    }
}

pub(super) fn only_checks(text: &str) -> bool {
    command_lines(text).all(|line| is_a_check(line) || is_setup(line))
}

/// It needs no other line, and no other line needs more of it than a `cd` or an `export`.
fn stands_alone(command: &str) -> bool {
    let is_open = |quote| command.matches(quote).count() % 2 == 1;
    !is_open('"')
        && !is_open('\'')
        && !pattern!(r"\$[?!{(A-Za-z_]|<<|^(?:set|for|if|while|until|case|trap) |[&|{(]$").is_match(command)
}

/// Each command with what is expected of it. The fence is one script, unless it says what each line is to do.
pub(super) fn commands(text: &str) -> Vec<(String, String)> {
    let has_prompts = text.lines().any(|line| line.starts_with("$ "));
    let unwrapped = text.replace("\\\n", "");
    let mut lines: Vec<(String, String)> = Vec::new();
    let (mut remarks, mut is_judged_by_line) = (String::new(), has_prompts);
    for line in unwrapped.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("#!")) {
        let comment = line.trim().strip_prefix('#').map(|it| it.trim_start_matches(['#', ' ']));
        match (comment, lines.last_mut()) {
            (Some(comment), Some(last)) if comment.to_lowercase().starts_with("expect") => {
                add_expectation(&mut last.1, &expectation(comment));
                is_judged_by_line = true;
            }
            (Some(comment), _) if is_a_name(comment) => {}
            (Some(comment), _) => add_remark(&mut remarks, comment),
            (None, last) if has_prompts && !line.starts_with("$ ") => {
                add_remark(last.map_or(&mut remarks, |last| &mut last.1), line)
            }
            (None, _) => {
                let (command, expected) = split_bare(line.trim().trim_start_matches("$ "));
                is_judged_by_line |= !expected.is_empty();
                lines.push((command.into(), expected));
            }
        }
    }
    if lines.len() > 1 && !(is_judged_by_line && lines.iter().all(|(command, _)| stands_alone(command))) {
        lines.iter().for_each(|(_, expected)| add_remark(&mut remarks, expected));
        let typed = || lines.iter().map(|(command, _)| command.as_str()).collect::<Vec<_>>().join("\n");
        return vec![(if has_prompts { typed() } else { text.trim().into() }, remarks)];
    }
    let mut earlier = String::new();
    for (command, expected) in &mut lines {
        earlier = in_the_folder_of(&earlier, command);
        command.clone_from(&earlier);
        if !is_setup(command) {
            add_remark(expected, &remarks);
        }
    }
    lines
}
