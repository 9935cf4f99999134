//! From the entries under a task's gates to commands and what is expected of them. No words are dropped but a name.

use nexus_api::workflow::Gate;
use rustc_hash::FxHashSet;

use super::fence;
use super::labels::field_of;
use super::position::{self, Sequel, is_a_name, is_launched};
use crate::workflow::citation::has_extension;
use crate::workflow::expectation::{add_expectation, add_remark, without_denied_faults};
use crate::workflow::markdown::{Block, Kind, Span, joined};
use crate::workflow::text::plain;

/// Further on, a code span is part of some prose.
const MAX_BYTES_BEFORE_A_COMMAND: usize = 512;
const MAX_SETUP_BYTES: usize = 4_096;

/// It does nothing but prepare the shell for the commands after it.
pub(super) fn is_setup(command: &str) -> bool {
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
    after_command(entry).is_some() || fence::is_shell(entry)
}

/// Whether an entry is a command that ends by itself, with no more than its result.
pub(super) fn is_a_bare_check(entry: &Block) -> bool {
    let goes_on = pattern!(r"(?-u)[ :-](?:watch(?:All)?|dev|start|serve|runserver|preview|open|ui)(?:[\s`]|$)");
    let is_bare = |rest: &str| {
        let rest = pattern!(r"^(?:(?:[ ,;+]|and|then|or)*`[^`]*`){0,8}").replace(rest, "");
        position::sequel(&rest) == Sequel::Result || is_a_name(&rest)
    };
    (fence::is_shell(entry) || after_command(entry).is_some_and(is_bare)) && !goes_on.is_match(&entry.text)
}

/// Whether a step of the work runs a check that is to pass by then, unlike the test that is first seen to fail.
pub(super) fn is_a_passing_step(step: &Block, result: &Block) -> bool {
    plain(&step.text).starts_with("Run:")
        && step.codes.first().is_some_and(|code| position::is_a_check(&code.text))
        && is_an_expectation(result)
        && !pattern!(r"(?i-u)fail|error").is_match(&without_denied_faults(&result.text))
}

pub(super) fn is_an_expectation(entry: &Block) -> bool {
    !entry.is_fence() && plain(&entry.text).to_lowercase().starts_with("expect")
}

/// The commands that an expectation names, other than as output. They are not run.
pub fn mentioned_commands(expected: &str) -> impl Iterator<Item = &str> {
    let spans = pattern!(r"(?i-u)(?:((?:print|output|contain|show|say|include)[a-z]*:? +)|(:[* ]+))?`((?u:[^`])+)`");
    spans.captures_iter(expected).filter(|it| it.get(1).is_none()).filter_map(|it| {
        let code = it.get(3)?.as_str();
        let is_one = is_launched(code) || it.get(2).is_some() && position::could_be_a_command(code);
        (is_one && code.contains(' ') && !is_setup(code)).then_some(code)
    })
}

/// Without the dash and the word that lead up to it. Empty for a name, as in `(unit tests)`.
pub(super) fn expectation(text: &str) -> String {
    let lead =
        pattern!(r"(?i-u)^(?:[ |:,(#>=-]|(?u:[–—→]))*(?:[*_]*expect(?:ed|s)?(?: result| output)?[*_]*:?[*_]* *)?");
    let rest = lead.replace(text, "");
    let is_unbalanced = rest.matches(')').count() > rest.matches('(').count();
    let rest = rest.strip_suffix(')').filter(|_| is_unbalanced).unwrap_or(&rest).trim_end_matches([' ', '|']);
    let is_aside = text.trim_start().starts_with(['(', '#']) && !text.to_lowercase().contains("expect");
    if is_aside && is_a_name(rest) { String::new() } else { rest.into() }
}

/// A line that is a command, then perhaps a remark or what is expected.
pub(super) fn split_bare(line: &str) -> (&str, String) {
    let end = pattern!(r"(?i-u) +(?:(?u:[–—→])|#|=>|->|-+ +expect|\(expect|expected:)").find(line);
    let (command, rest) = line.split_at(end.map_or(line.len(), |end| end.start()));
    let is_in_quotes = command.matches('"').count() % 2 == 1 || command.matches('\'').count() % 2 == 1;
    if is_in_quotes { (line.trim(), String::new()) } else { (command.trim(), expectation(rest)) }
}

/// Whether `entry` stands under a heading, or under words that lead up to it.
fn is_under(entry: &Block, lead: &Block, is_next: bool) -> bool {
    match (&lead.kind, &entry.kind) {
        (Kind::Heading(outer), Kind::Heading(inner)) => inner > outer,
        (Kind::Heading(_), _) => true,
        (_, Kind::Heading(_)) => false,
        _ => is_next && entry.is_fence() || entry.depth > lead.depth || entry.depth == lead.depth && entry.is_fence(),
    }
}

/// Whether a paragraph only interrupts a list of gates, which goes on with `next`.
pub(super) fn is_an_interlude(block: &Block, next: &Block, source: &str) -> bool {
    let text = plain(&block.text);
    let is_lead = block.text.ends_with([':', '*']) && position::lets_run(text, false);
    let is_prose = !block.text.starts_with("**") && next.kind == Kind::Item && field_of(text).is_none();
    block.kind == Kind::Paragraph
        && (is_lead && field_of(text).is_none() || is_prose || text.to_lowercase().starts_with("note"))
        && (fence::is_shell(next) || next.kind == Kind::Item && !in_words(next, source, &Gate::default()).is_empty())
}

/// Adds the gates of one field, and returns the lines of the fences that may hold commands and are not run.
pub(super) fn read(entries: &[Block], file: &str, source: &str, gates: &mut Vec<Gate>) -> Vec<u32> {
    let (mut leads, mut unrun, mut depth) = (Vec::<(&Block, &str)>::new(), Vec::new(), usize::MAX);
    for (at, entry) in entries.iter().enumerate() {
        leads.retain(|(lead, _)| is_under(entry, lead, std::ptr::eq(*lead, &entries[at - 1])));
        let (text, blank) = (entry.text.as_str(), Gate { file: file.into(), line: entry.line, ..Gate::default() });
        let next = entries.get(at + 1).filter(|next| is_under(next, entry, text.ends_with(':')));
        if text.starts_with("~~") && text.ends_with("~~") {
            continue;
        } else if is_an_expectation(entry)
            && let Some(last) = gates.last_mut()
        {
            add_expectation(&mut last.expected, &expectation(text));
            leads.extend(next.filter(|_| text.trim_end_matches('*').ends_with(':')).map(|_| (entry, text)));
            continue;
        }
        let found = match entry.kind {
            Kind::Heading(_) => Vec::new(),
            Kind::Fence { .. } if fence::is_shell(entry) => {
                let gate = |(command, expected)| Gate { command: Some(command), expected, ..blank.clone() };
                fence::commands(text).into_iter().map(gate).collect()
            }
            Kind::Fence { .. } => Vec::new(),
            _ => in_words(entry, source, &blank),
        };
        let is_check =
            |gate: &Gate| !gate.expected.is_empty() || gate.command.as_deref().is_some_and(fence::only_checks);
        let are_checks = found.iter().all(is_check);
        let lets_run = |words: &str| words.len() < MAX_BYTES_BEFORE_A_COMMAND && position::lets_run(words, are_checks);
        if !found.is_empty() && leads.iter().all(|(_, words)| lets_run(words)) {
            gates.extend(found.into_iter().map(|mut gate| {
                if let Some(command) = gate.command.as_deref().filter(|it| !is_setup(it)) {
                    leads.iter().for_each(|(_, it)| add_remark(&mut gate.expected, position::remark_in(it, command)));
                }
                gate
            }));
            let tail =
                text.rsplit('`').next().filter(|tail| !entry.is_fence() && tail.len() > 1 && tail.ends_with(':'));
            leads.extend(tail.map(|tail| (entry, tail)));
            depth = entry.depth;
            continue;
        }
        let lead = leads.last().map_or("", |(_, words)| words);
        let is_output = pattern!(r"(?i-u)expect|output|print").is_match(lead);
        if let Kind::Fence { language, .. } = &entry.kind {
            unrun.extend((!is_output && !matches!(language.as_str(), "json" | "diff")).then_some(entry.line));
        } else if found.is_empty() && (next.is_some() || entry.heading_level().is_some()) {
            leads.push((entry, text));
            continue;
        } else if text.ends_with(':') || matches!(plain(text).to_lowercase().as_str(), "none" | "n/a") {
            continue;
        }
        let words = joined(&format!("{lead}\n{text}"));
        let is_beside = is_output || entry.depth > depth || !matches!(entry.kind, Kind::Item | Kind::Row { .. });
        match gates.last_mut().filter(|last| is_beside && last.command.is_some()) {
            Some(last) => add_remark(&mut last.expected, &words),
            None => gates.push(Gate { expected: words, ..blank }),
        }
    }
    unrun
}

/// The gates of an entry that is no fence.
fn in_words(entry: &Block, source: &str, blank: &Gate) -> Vec<Gate> {
    let gate = |command: &str| Gate { command: Some(command.trim().trim_start_matches("$ ").into()), ..blank.clone() };
    if entry.codes.is_empty() {
        let (command, expected) = split_bare(&entry.text);
        // `make sure that` and `go to the page` are sentences.
        let sentence =
            pattern!(r"(?-u)^(?:make (?:sure|certain)|go (?:to|through)|just) |\b(?:should|must|passes|the)\b");
        let is_command = is_launched(command) && !sentence.is_match(command) && !command.ends_with(':');
        return Vec::from_iter(is_command.then(|| Gate { expected, ..gate(command) }));
    }
    let place = pattern!(
        r"^(?i-u:in|from|inside) (?:the )?(?:`([A-Za-z0-9_.@-]+/[A-Za-z0-9_.@/-]*)`(?: folder| directory| package)?|`([A-Za-z0-9_.@-]+)` (?:folder|directory|package)|(?:repo |repository |project )?root)[,:]?"
    );
    let place = place.captures(&source[entry.range.clone()]);
    let folder = place.as_ref().and_then(|it| it.get(1).or(it.get(2))).map(|it| it.as_str());
    let start = entry.range.start + place.filter(|_| !folder.is_some_and(has_extension)).map_or(0, |it| it[0].len());
    let between = |from: usize, to: usize| joined(&source[from..to]);
    let after = |code: &Span| &source[code.range.end..entry.range.end.max(code.range.end)];
    let mut codes = entry.codes.iter().skip_while(|code| code.range.start < start);
    let first =
        codes.by_ref().take_while(|code| code.range.start - start < MAX_BYTES_BEFORE_A_COMMAND).find_map(|code| {
            Some((code, position::as_first(&between(start, code.range.start), &code.text, after(code))?.to_owned()))
        });
    let Some((first, remark)) = first else { return Vec::new() };

    let mut found = Vec::from_iter(folder.filter(|it| !has_extension(it)).map(|it| gate(&format!("cd {it}"))));
    let (mut last, mut end) = (gate(&first.text), first.range.end);
    let mut close = |last: Gate, words: &str| {
        let mut expected = expectation(words.trim_start_matches([')', '*']));
        add_remark(&mut expected, &remark);
        found.push(Gate { expected, ..last });
    };
    for code in codes {
        if code.range.start - end > MAX_BYTES_BEFORE_A_COMMAND {
            break;
        }
        let words = between(end, code.range.start);
        let joint = words.trim_matches([' ', ',', '(']);
        if joint == "or" {
            last.alternative = Some(code.text.clone());
        } else if let Some(earlier) = position::as_further(&words, &code.text, after(code)) {
            let in_turn =
                last.command.as_deref().filter(|_| matches!(joint, "then" | "and then" | "&&" | "followed by"));
            let further = gate(&in_the_folder_of(in_turn.unwrap_or_default(), &code.text));
            close(std::mem::replace(&mut last, further), earlier);
        } else {
            continue;
        }
        end = code.range.end;
    }
    close(last, &between(end, entry.range.end));
    found
}

/// A test that is first to fail and then to pass cannot do both in the end.
pub(super) fn without_red_runs(mut gates: Vec<Gate>) -> Vec<Gate> {
    let is_red = |gate: &Gate| gate.command.is_some() && gate.expected.to_lowercase().starts_with("fail");
    let green: FxHashSet<_> = gates.iter().filter(|it| !is_red(it)).map(|it| it.command.clone()).collect();
    gates.retain(|gate| !is_red(gate) || !green.contains(&gate.command));
    gates
}

/// After `cd web && npm ci`, a shell is still in that folder.
pub(super) fn in_the_folder_of(earlier: &str, command: &str) -> String {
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
