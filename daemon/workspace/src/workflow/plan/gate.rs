//! From an entry under a task's gates to commands and what is expected of them.

use nexus_api::workflow::Gate;

use crate::workflow::markdown::{Block, Kind, Span, joined};
use crate::workflow::text::plain;

/// Programs by which a command is known where its place does not show it to be one.
const LAUNCHERS: &str = "npm npx pnpm yarn bun bunx deno node tsc eslint vitest jest cargo go python python3 pytest \
                         uv poetry ruff mypy tox make just mvn gradle dotnet bundle composer git grep rg sh bash nexus";

/// Further on, a code span is part of some prose.
const MAX_SPANS_BEFORE_A_COMMAND: usize = 16;

fn is_launched(command: &str) -> bool {
    let program = command.split(' ').next().unwrap_or_default();
    LAUNCHERS.split(' ').any(|known| known == program) || program.starts_with("./") && command.contains(' ')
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

pub(super) fn read(entry: &Block, file: &str, source: &str, gates: &mut Vec<Gate>) {
    let gate = |command: Option<&str>, expected: String| Gate {
        command: command.map(|it| it.trim().trim_start_matches("$ ").into()),
        alternative: None,
        expected,
        file: file.into(),
        line: entry.line,
    };
    if let Kind::Fence { language, .. } = &entry.kind {
        let is_output = language.is_empty() && !is_launched(entry.text.trim_start_matches("$ "));
        if matches!(language.as_str(), "" | "sh" | "bash" | "shell" | "zsh" | "console") && !is_output {
            gates.extend(script(&entry.text).into_iter().map(|(command, expected)| gate(Some(&command), expected)));
        }
        return;
    }
    if let Some(last) = gates.last_mut().filter(|_| plain(&entry.text).to_lowercase().starts_with("expect")) {
        last.expected = expectation(&entry.text);
        return;
    }
    let between = |from: usize, to: usize| joined(&source[from..to]);
    let is_command = |code: &Span| {
        let before = between(entry.range.start, code.range.start).to_lowercase();
        let is_in_place =
            plain(&before).is_empty() || before.trim_end_matches('*').ends_with([':', '|']) || before.ends_with("run");
        is_launched(&code.text) || is_in_place && !before.contains("manual") && !before.contains("expect")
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
        return;
    };
    let (mut found, mut end) =
        (vec![gate(Some(&entry.codes[first].text), String::new())], entry.codes[first].range.end);
    for code in &entry.codes[first + 1..] {
        match (between(end, code.range.start).trim_matches([' ', ',', '(']), found.last_mut()) {
            ("or", Some(last)) => last.alternative = Some(code.text.clone()),
            ("" | "and" | "then" | "and then" | "&&" | ";" | "+", _) => {
                found.push(gate(Some(&code.text), String::new()))
            }
            _ => break,
        }
        end = code.range.end;
    }
    if let Some(last) = found.last_mut() {
        last.expected = expectation(between(end, entry.range.end).trim_start_matches([')', '*']));
    }
    gates.append(&mut found);
}

/// Each line is a gate, unless the lines only work together.
fn script(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\\\n", "");
    let has_prompts = text.lines().any(|line| line.starts_with("$ "));
    let lines = text
        .lines()
        .filter(|line| !has_prompts || line.starts_with("$ "))
        .map(|line| line.trim().trim_start_matches("$ "));
    let is_script =
        pattern!(r"(?m)^ *(?:(?:cd|export|source|set|for|if|while|case|\.) |[A-Za-z_]+=[^ ]*$)|<<|(?:&&|\|)$");
    if !has_prompts && is_script.is_match(&text) && text.trim().contains('\n') {
        return vec![(format!("set -e\n{}", text.trim()), String::new())];
    }
    let mut gates: Vec<(String, String)> = Vec::new();
    for line in lines.filter(|line| !line.is_empty()) {
        match (split_bare(line), gates.last_mut()) {
            (_, Some(last)) if line.starts_with('#') && line.to_lowercase().contains("expect") => {
                last.1 = expectation(line)
            }
            _ if line.starts_with('#') => {}
            ((command, expected), _) => gates.push((command.into(), expected)),
        }
    }
    gates
}
