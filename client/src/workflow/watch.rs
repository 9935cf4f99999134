//! Finds the failures that bash passes over in a gate: left of a `|`, or before the next command.
//!
//! The script runs as it is written, and a DEBUG trap reports each exit code. `pipefail` would change what it does:
//! `! tsc | grep error` would succeed whenever `tsc` fails. An ERR trap misses the left side of `&&` and any `!`.

use std::ffi::OsStr;

use nexus_api::workflow::HiddenFailure;

/// A loop can fail without end.
const MAX_RECORDS: usize = 10_000;
/// Stands for a loop or a group in a pipe, which bash does not name.
const COMPOUND: &str = "(…)";
const CONDITIONS: [&str; 7] = ["elif", "elif!", "if", "if!", "while", "while!", "until"];

/// Bash's arguments for a gate that reports to `file`. The script keeps its line numbers.
pub fn arguments(script: &str, file: &OsStr) -> Vec<std::ffi::OsString> {
    let script = format!("eval \"$3\"; {script}");
    let room = MAX_RECORDS.to_string();
    ["-c".as_ref(), script.as_ref(), "bash".as_ref(), file, room.as_ref(), include_str!("watch.bash").as_ref()]
        .map(OsStr::to_owned)
        .into()
}

/// Bash spells a command in its own way, and this is the same for both spellings.
fn squeezed(text: &str) -> String {
    let text = text.replace("\\\n", "").replace("|&", "2>&1|").replace([' ', '\t'], "").replace("1>", ">");
    text.replace("&&\n", "&&").replace("|\n", "|")
}

/// The text of a gate, to look up what stands beside a command that bash has named.
struct Script(String);

impl Script {
    /// For each place of a command, the keyword or operator before it and the rest of its line.
    fn places(&self, command: &str) -> Vec<(&'static str, &str)> {
        const LEADS: [&str; 11] = ["||", "|", "$(", "`", "!", "else", "do", "then", "&", ";", ")"];
        // A here-document starts only after the rest of its line.
        let command = squeezed(if command.contains("<<") { first_line(command) } else { command });
        let place = |(at, _)| {
            let (before, rest): (&str, &str) = (&self.0[..at], &self.0[at + command.len()..]);
            let opened = if before.ends_with("$(") { before } else { before.trim_end_matches(['\n', '(', '{']) };
            let starts_line = before[opened.len()..].contains('\n') || opened.is_empty();
            let piped = opened.strip_suffix("while").filter(|it| it.ends_with('|')).unwrap_or(opened);
            let lead =
                CONDITIONS.into_iter().chain(LEADS).find(|lead| piped.ends_with(lead)).or(starts_line.then_some(";"))?;
            let is_whole = rest.is_empty() || rest.starts_with(['\n', ';', '&', '|', ')', '`', '#']);
            is_whole.then(|| (lead, rest.split(['\n', '#']).next().unwrap_or_default()))
        };
        if command.is_empty() { Vec::new() } else { self.0.match_indices(&command).filter_map(place).collect() }
    }

    fn follows(&self, command: &str, leads: &[&str]) -> bool {
        self.places(command).iter().any(|(lead, _)| leads.contains(lead))
    }

    /// A command that stands in several places is excused only if it is in each.
    fn is_always(&self, command: &str, holds: impl Fn(&str, &str) -> bool) -> bool {
        let places = self.places(command);
        !places.is_empty() && places.iter().all(|(lead, rest)| holds(lead, rest))
    }

    fn repeats(&self, command: &str) -> bool {
        let command = squeezed(command);
        [';', '\n'].iter().any(|gap| self.0.contains(&format!("{command}{gap}{command}")))
    }

    fn is_piped(&self, command: &str) -> bool {
        self.is_followed_by(command, '|')
    }

    /// By a single `operator`.
    fn is_followed_by(&self, command: &str, operator: char) -> bool {
        let places = self.places(command);
        places.iter().any(|(_, rest)| rest.strip_prefix(operator).is_some_and(|it| !it.starts_with(operator)))
    }

    /// Whether nothing has ended since the last record, so that the exit codes are still the earlier ones.
    fn is_within(&self, last: &str, next: &str) -> bool {
        self.is_piped(last) && self.follows(next, &["|"])
            || ["for ", "case "].iter().any(|head| last.starts_with(head))
            || encloses(last, next)
            || self.is_followed_by(last, '&') && self.follows(next, &["&"])
    }

    /// What takes up the failure of `last`. `None` if the script has another way to go on.
    fn reader(&self, last: &str, next: &str) -> Option<String> {
        const OTHERWISE: [&str; 5] = ["||", "else", "elif", "elif!", "do"];
        let is_tested = self.is_always(last, |lead, rest| CONDITIONS.contains(&lead) || rest.contains("||"));
        if is_tested && self.follows(next, &OTHERWISE) || self.is_always(next, |lead, _| OTHERWISE.contains(&lead)) {
            let tells = ["echo ", "printf ", "cat ", "tail "].iter().any(|program| next.starts_with(program));
            return (tells && !self.follows(last, &["$("])).then(|| format!("|| {next}"));
        }
        let guarded = self.places(last).into_iter().find(|(_, rest)| rest.starts_with("&&"));
        Some(if reads_a_code(next) { next } else { guarded.map_or("", |(_, rest)| rest) }.into())
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn encloses(outer: &str, inner: &str) -> bool {
    outer.split_once(['(', '`']).is_some_and(|(_, rest)| squeezed(rest).contains(&squeezed(inner)))
}

fn reads_a_code(command: &str) -> bool {
    command.contains("$?") || command.contains("PIPESTATUS")
}

/// `report` is what watch.bash wrote.
pub fn failures(script: &str, report: &str) -> Vec<HiddenFailure> {
    let (script, mut found) = (Script(squeezed(script)), Vec::new());
    let mut add = |command: &str, exit_code, reader| {
        let failure = HiddenFailure { command: first_line(command).into(), exit_code, reader };
        found.extend(Some(failure).filter(|it| !found.contains(it)));
    };
    // The commands of the subshell that has just failed, of which its parent knows nothing.
    let mut subshell = Vec::new();
    for (number, record) in (1..).zip(report.split_terminator("\0\x1e\0")) {
        let fields: Vec<_> = record.split('\0').collect();
        let codes: Vec<i32> = fields[0].split(' ').filter_map(|code| code.parse().ok()).collect();
        let ([_, next, ran @ ..], [code, stages @ ..], ..MAX_RECORDS) = (&fields[..], &codes[..], number) else {
            add("", 0, String::new());
            break;
        };
        let Some(&newest) = ran.first() else { continue };
        let piped = ran.iter().skip((!script.is_piped(newest)).into()).take_while(|it| script.is_piped(it));
        let mut pipe: Vec<&str> = piped.take(stages.len().saturating_sub(1)).copied().collect();
        let before = ran.get(if stages.len() > 1 { pipe.len() + 1 } else { 0 });
        let inner = subshell
            .first()
            .copied()
            .filter(|inner: &&str| before.is_some_and(|it| subshell[1..].contains(it) && !encloses(it, inner)));
        let last = inner.filter(|_| stages.len() < 2).unwrap_or(newest);
        // In an EXIT trap, the next command is still the last one, or the one with the `$(…)` that has ended.
        let is_end =
            *code < 0 || *next == newest && !script.repeats(next) || ran.contains(next) && encloses(next, newest);
        if !is_end && script.is_within(last, next) {
            continue;
        }
        subshell = if is_end && *code != 0 { ran.to_vec() } else { Vec::new() };
        pipe.resize(stages.len().saturating_sub(1), inner.unwrap_or(COMPOUND));
        pipe.reverse();
        pipe.push(if stages.len() > 1 && script.is_piped(last) { COMPOUND } else { last });
        let forgives =
            |rest: &str| ["||true", "||:"].iter().any(|it| rest.split(';').take(1).any(|list| list.contains(it)));
        let is_excused = script.is_always(pipe[0], |lead, rest| CONDITIONS.contains(&lead) || forgives(rest));
        for (at, &code) in stages.iter().enumerate().take(pipe.len() - 1).filter(|it| *it.1 != 0 && !is_excused) {
            add(pipe[at], code, if next.contains("PIPESTATUS") { (*next).into() } else { pipe[at + 1..].join(" | ") });
        }
        if let Some(reader) = (*code != 0 && !is_end).then(|| script.reader(last, next)).flatten() {
            let negation = if script.follows(pipe[0], &["!"]) && stages.last() == Some(&0) { "! " } else { "" };
            add(&format!("{negation}{}", pipe.join(" | ")), *code, reader);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    #[test]
    fn a_watched_script_does_the_same_and_names_what_failed() {
        let cases = [
            ("false | tail -1 | cat", "false → tail -1 | cat"),
            ("set -e\nfalse && echo a # remark\n! true\ncd /\necho b", "false → &&echoa; ! true → "),
            ("(true; false) | cat\necho a", "false → cat"),
            ("true\n(cd / && false)\necho a", "false → "),
            ("for a in 1 2; do (false); done; echo a", "false → "),
            ("sh -c 'exit 3' 2>&1 |\n  cat; echo $?", "sh -c 'exit 3' 2>&1 → cat"),
            ("false; echo \"code $?\"", "false → echo \"code $?\""),
            ("(cd / && false | cat) && echo é", "false → cat"),
            ("false; true | cat | cat; echo $(echo a); for a in 1; do :; done", "false → "),
            ("false | cat; true | cat", "false → cat"),
            ("false | while read a; do :; done", "false → (…)"),
            ("for a in 1 2; do test $a = 2; done | cat", "test $a = 2 → "),
            ("if false; then echo a; elif ! true; then echo b; else :; fi; echo d", ""),
            ("false || true; { :; test; } || true; (false) || a=$(echo b); false || for a in 1; do :; done", ""),
            ("false || echo no; a=$(test a = b || echo 0)", "false → || echo no"),
            ("true || true; false; true", "false → "),
            ("false | cat || true; test | cat & wait", ""),
            ("IFS=,; true; (sh -c 'exit 3'); false | cat", "sh -c 'exit 3' → ; false → cat"),
            ("test a | cat || true; false | cat", "false → cat"),
            ("false | cat || exit 1", "false → cat"),
            ("if false | grep -q x; then exit 1; fi; while false | grep x; do :; done", ""),
            ("echo '<<'; cat <<E | cat\na | b; c\nE\n[[ -f /nope ]]\nfalse | cat", "[[ -f /nope ]] → ; false → cat"),
            ("f() { false; true; }; false || f; f; case a in a|b) false;; esac; echo a", "false → "),
            ("set -u; trap 'false; echo bye' EXIT; echo a b; echo $_ $# $LINENO; false | cat", "false → cat"),
            ("a=$(false | cat); b=$(false); echo c", "false → cat; b=$(false) → "),
            (
                "false &>/dev/null; echo a >&2 && false >&2 && echo b; :",
                "false &> /dev/null → ; false 1>&2 → &&echob;:",
            ),
        ];
        let run = |arguments: &[OsString]| std::process::Command::new("bash").args(arguments).output().unwrap();
        let verdict = |(text, failures): (&str, &str)| {
            let report = tempfile::NamedTempFile::new().unwrap();
            assert_eq!(run(&super::arguments(text, report.path().as_os_str())), run(&["-c".into(), text.into()]));
            let found = super::failures(text, &std::fs::read_to_string(report).unwrap());
            let found: Vec<_> = found.iter().map(|it| format!("{} → {}", it.command, it.reader)).collect();
            (found.join("; ").replace("&>/", "&> /") != failures).then(|| format!("{text}: {found:?}"))
        };
        assert_eq!(cases.into_iter().filter_map(verdict).collect::<Vec<_>>(), [""; 0]);
    }
}
