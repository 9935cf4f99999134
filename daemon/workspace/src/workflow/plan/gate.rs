//! From an entry under a task's gates to commands and what is expected of them.

use nexus_api::workflow::Gate;

use super::prose::{self, Sequel};
use crate::workflow::citation::has_extension;
use crate::workflow::markdown::{Block, Kind, Span, joined};
use crate::workflow::text::plain;

/// Programs by which a command is known where its place does not show it to be one.
const LAUNCHERS: &str = "npm npx pnpm yarn bun bunx deno node tsc eslint vitest jest cargo go python python3 pytest \
                         uv poetry ruff mypy tox make just mvn gradle dotnet bundle composer git grep rg sh bash nexus";

/// Further on, a code span is part of some prose.
const MAX_SPANS_BEFORE_A_COMMAND: usize = 16;
const MAX_BYTES_BETWEEN_COMMANDS: usize = 512;
const MAX_SETUP_BYTES: usize = 4_096;

pub(super) fn is_launched(command: &str) -> bool {
    let command = command.trim_start_matches("$ ");
    let program = command.split([' ', '\n']).find(|word| !pattern!("^[A-Z_]+=").is_match(word)).unwrap_or_default();
    LAUNCHERS.split(' ').any(|known| known == program)
        || (program.starts_with("./") || program == "cd") && command.contains(' ')
}

/// It does nothing but prepare the shell for the commands after it.
fn is_setup(command: &str) -> bool {
    pattern!(r#"^(?:(?:cd|pushd|export|unset|source|\.) [^;&|\n]+|[A-Za-z_]+=(?:[^ ;&|\n]*|"[^"]*"|'[^']*'))$"#)
        .is_match(command)
}

/// What follows the command that an entry starts with.
fn after_command(entry: &Block) -> Option<&str> {
    let start = pattern!(r"^(?:[Rr]un:? )?`([^`]+ [^`]+)`").captures(&entry.text);
    start.filter(|it| is_launched(&it[1])).map(|it| &entry.text[it[0].len()..])
}

/// Whether an entry is a command, whatever it stands under.
pub(super) fn is_plainly_one(entry: &Block) -> bool {
    after_command(entry).is_some() || is_shell(entry)
}

/// Whether an entry is a command that ends by itself, with no more than its result.
pub(super) fn is_a_bare_check(entry: &Block) -> bool {
    let goes_on = pattern!(r"(?-u)[ :-](?:watch(?:All)?|dev|start|serve|runserver|preview|open|ui)(?:[\s`]|$)");
    (is_shell(entry) || after_command(entry).is_some_and(|rest| prose::sequel(rest) != Sequel::Prose))
        && !goes_on.is_match(&entry.text)
}

/// A fence without a language may hold output instead.
fn is_shell(entry: &Block) -> bool {
    let Kind::Fence { language, .. } = &entry.kind else { return false };
    let first = entry.text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    match language.split([' ', ',', '{']).next().unwrap_or_default() {
        "sh" | "bash" | "shell" | "zsh" | "console" | "shell-session" | "shellscript" | "terminal" => true,
        "" => first.is_some_and(|line| line.starts_with("$ ") || is_launched(line) || is_setup(line)),
        _ => false,
    }
}

/// The commands that an expectation names, other than as output. They are not run.
pub fn mentioned_commands(expected: &str) -> impl Iterator<Item = &str> {
    let spans =
        pattern!(r"(?i-u)((?:print|output|contain|show|say|include)[a-z]*:? +)?`((?u:[^`])+)`").captures_iter(expected);
    let named = spans.filter(|it| it.get(1).is_none()).filter_map(|it| Some(it.get(2)?.as_str()));
    named.filter(|code| code.contains(' ') && is_launched(code) && !is_setup(code))
}

/// Without the dash and the word that lead up to it.
fn expectation(text: &str) -> String {
    let lead =
        pattern!(r"(?i-u)^(?:[ |:,(#>=-]|(?u:[–—→]))*(?:[*_]*expect(?:ed|s)?(?: result| output)?[*_]*:?[*_]* *)?");
    let rest = lead.replace(text, "");
    let is_unbalanced = rest.matches(')').count() > rest.matches('(').count();
    rest.strip_suffix(')').filter(|_| is_unbalanced).unwrap_or(&rest).trim_end_matches([' ', '|']).into()
}

/// A line that is a command, then perhaps a remark or what is expected.
pub(super) fn split_bare(line: &str) -> (&str, String) {
    let end = pattern!(r"(?i-u) +(?:(?u:[–—→])|#|=>|->|-+ +expect|\(expect|expected:)").find(line);
    let (command, rest) = line.split_at(end.map_or(line.len(), |end| end.start()));
    let is_in_quotes = command.matches('"').count() % 2 == 1 || command.matches('\'').count() % 2 == 1;
    if is_in_quotes { (line.trim(), String::new()) } else { (command.trim(), expectation(rest)) }
}

/// False for a fence that may hold commands, and is not run.
pub(super) fn read(entry: &Block, file: &str, source: &str, gates: &mut Vec<Gate>) -> bool {
    let gate = |command: Option<&str>, expected: String| Gate {
        command: command.map(|it| it.trim().trim_start_matches("$ ").into()),
        alternative: None,
        expected,
        file: file.into(),
        line: entry.line,
    };
    if let Kind::Fence { language, .. } = &entry.kind {
        if is_shell(entry) {
            gates.extend(script(&entry.text).into_iter().map(|(command, expected)| gate(Some(&command), expected)));
            return true;
        }
        let lead = source[..entry.range.start].trim_end().rsplit('\n').next().unwrap_or_default();
        return pattern!(r"(?i-u)(?:expect|output|prints)[a-z ]*[:*_]*$").is_match(lead)
            || matches!(language.as_str(), "json" | "diff");
    }
    if let Some(last) = gates.last_mut().filter(|_| plain(&entry.text).to_lowercase().starts_with("expect")) {
        last.expected = expectation(&entry.text);
        return true;
    }
    let between = |from: usize, to: usize| joined(&source[from..to]);
    let after = |code: &Span| &source[code.range.end..entry.range.end.max(code.range.end)];
    let is_command = |code: &Span| {
        let before = between(entry.range.start, code.range.start).to_lowercase();
        let is_in_place =
            plain(&before).is_empty() || before.trim_end_matches('*').ends_with([':', '|']) || before.ends_with("run");
        !prose::is_advice(&before)
            && !prose::is_put_off(after(code))
            && (is_launched(&code.text) || is_in_place && !before.contains("manual") && !before.contains("expect"))
    };
    let Some(first) = entry.codes.iter().take(MAX_SPANS_BEFORE_A_COMMAND).position(is_command) else {
        let (command, expected) = split_bare(&entry.text);
        // `make sure that` and `go to the page` are sentences.
        let is_sentence =
            pattern!(r"(?-u)^(?:make (?:sure|certain)|go (?:to|through)|just) |\b(?:should|must|passes|the)\b")
                .is_match(command);
        if entry.codes.is_empty() && is_launched(command) && !is_sentence {
            gates.push(gate(Some(command), expected));
        } else if !entry.text.ends_with(':') && !matches!(plain(&entry.text).to_lowercase().as_str(), "none" | "n/a") {
            gates.push(gate(None, entry.text.clone()));
        }
        return true;
    };
    let folder = pattern!(
        r"^(?i-u:in|from|inside) (?:the )?`(?:([A-Za-z0-9_.@-]+/[A-Za-z0-9_.@/-]*)`|([A-Za-z0-9_.@-]+)` (?:folder|directory|package))"
    );
    let folder = folder.captures(&entry.text).filter(|_| first > 0).and_then(|it| it.get(1).or(it.get(2)));
    let folder = folder.map(|it| it.as_str()).filter(|folder| !has_extension(folder));
    gates.extend(folder.map(|folder| gate(Some(&format!("cd {folder}")), String::new())));

    let (mut found, mut end) =
        (vec![gate(Some(&entry.codes[first].text), String::new())], entry.codes[first].range.end);
    let close = |found: &mut Vec<Gate>, words: &str| {
        found.last_mut().into_iter().for_each(|last| last.expected = expectation(words.trim_start_matches([')', '*'])))
    };
    for (earlier, code) in entry.codes[first..].iter().zip(&entry.codes[first + 1..]) {
        if code.range.start - end > MAX_BYTES_BETWEEN_COMMANDS || prose::is_put_off(after(code)) {
            break;
        }
        let words = between(end, code.range.start);
        let sequel = prose::sequel(after(code));
        let follows_a_command = end == earlier.range.end;
        let command = match (words.trim_matches([' ', ',', '(']), found.last_mut()) {
            ("or", Some(last)) if follows_a_command => {
                (last.alternative, end) = (Some(code.text.clone()), code.range.end);
                continue;
            }
            ("then" | "and then" | "&&", Some(last)) if follows_a_command => {
                in_the_folder_of(last.command.as_deref().unwrap_or_default(), &code.text)
            }
            ("" | "and" | "+", _) if follows_a_command => code.text.clone(),
            (";", _) if follows_a_command && sequel != Sequel::Prose => code.text.clone(),
            _ => {
                let is_labelled = words.starts_with('(') && after(code).starts_with(" (");
                let is_command = match sequel {
                    Sequel::Result => is_labelled || code.text.contains(' '),
                    _ => code.text.contains(' ') && is_launched(&code.text) && !prose::is_an_action(&code.text),
                };
                let Some(lead) = prose::connector(&words, &sequel).filter(|_| is_command) else { continue };
                close(&mut found, &words[..words.len() - lead.len()]);
                code.text.clone()
            }
        };
        found.push(gate(Some(&command), String::new()));
        end = code.range.end;
    }
    close(&mut found, &between(end, entry.range.end));
    gates.append(&mut found);
    true
}

/// After `cd web && npm ci`, a shell is still in that folder.
fn in_the_folder_of(earlier: &str, command: &str) -> String {
    let stays = !command.starts_with("cd ") || command.starts_with("cd ..");
    let moves = pattern!(r"^(?:cd [^;&|]+ && )+").find(earlier).filter(|it| stays && it.len() < MAX_SETUP_BYTES);
    format!("{}{command}", moves.map_or("", |moves| moves.as_str()))
}

/// Each gate has a shell of its own, so a `cd` or an `export` is put before the commands that it is for:
/// the rest of its entry, or all later ones if it has an entry to itself.
pub(super) fn with_setup(gates: &[Gate]) -> Vec<Gate> {
    let (mut standing, mut prepared) = (String::new(), Vec::new());
    for entry in gates.chunk_by(|a, b| a.line == b.line) {
        let (mut setup, mut is_used) = (standing.clone(), false);
        for gate in entry {
            let prepare = |command: &Option<String>| command.as_ref().map(|command| format!("{setup}{command}"));
            let step = gate.command.as_ref().filter(|it| is_setup(it) && setup.len() < MAX_SETUP_BYTES);
            // A script that is sourced may itself be the check.
            if step.is_none_or(|it| it.starts_with("source ") || it.starts_with(". ")) {
                prepared.push(Gate {
                    command: prepare(&gate.command),
                    alternative: prepare(&gate.alternative),
                    ..gate.clone()
                });
            } else if !gate.expected.is_empty() {
                prepared.push(Gate { command: None, alternative: None, expected: gate.to_string(), ..gate.clone() });
            }
            is_used |= step.is_none();
            setup.extend(step.into_iter().flat_map(|step| [step, " && "]));
        }
        if !is_used {
            standing = setup;
        }
    }
    prepared
}

/// Each line is a gate, unless the lines only work together.
fn script(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\\\n", "");
    let has_prompts = text.lines().any(|line| line.starts_with("$ "));
    let has_expectations = pattern!(r"(?i-u)# *expect").is_match(&text);
    let is_compound = pattern!(r"(?m)^ *(?:set|for|if|while|until|case|trap) |<<|(?:&&|[|{(])$").is_match(&text);
    let has_setup = pattern!(r"(?m)^ *(?:(?:cd|export|source|\.) |[A-Za-z_]+=[^ ]*$)").is_match(&text);
    if !has_prompts && (is_compound || has_setup && !has_expectations) && text.trim().contains('\n') {
        let expected = if has_expectations { "what its comments say" } else { "" };
        return vec![(format!("set -e\n{}", text.trim()), expected.into())];
    }
    let lines = text
        .lines()
        .filter(|line| !has_prompts || line.starts_with("$ "))
        .map(|line| line.trim().trim_start_matches("$ "));
    let mut gates: Vec<(String, String)> = Vec::new();
    for line in lines.filter(|line| !line.is_empty()) {
        match (split_bare(line), gates.last_mut()) {
            (_, Some(last)) if line.starts_with('#') && line.to_lowercase().contains("expect") => {
                last.1 = expectation(line)
            }
            _ if line.starts_with('#') => {}
            ((command, expected), last) => {
                let command = in_the_folder_of(last.map_or("", |last| &last.0), command);
                gates.push((command, expected))
            }
        }
    }
    gates
}
