//! Makes a gate's script report the failures that the shell passes over: left of a `|`, or before the next command.
//!
//! The script does what it did before, and ends with the same code. `pipefail` would not do: not every `sh` has it,
//! and it does not say which command failed.

use std::ops::Range;

use nexus_api::workflow::HiddenFailure;

/// A command whose exit code nothing else would show.
struct Watch {
    command: Range<usize>,
    /// The rest of its pipeline, or the next command if that reads `$?`.
    reader: Range<usize>,
    is_piped: bool,
}

/// The script itself, or a group, loop or `if` in it.
#[derive(Default)]
struct Level {
    /// Where the open commands start, each with the number of watches before it.
    list: Option<(usize, usize)>,
    pipeline: Option<usize>,
    stage: Option<usize>,
    is_condition: bool,
    /// As in `grep -q TODO a.js && exit 1`, where a failure is the way on.
    jumps: bool,
}

pub struct Script<'s> {
    text: &'s str,
    watches: Vec<Watch>,
}

/// Where the word, operator or comment at `start` ends.
fn token_end(text: &[u8], start: usize) -> usize {
    match text[start..] {
        [b'&', b'&', ..] | [b'|', b'|', ..] => return start + 2,
        [b'#', ..] => return start + text[start..].iter().take_while(|&&byte| byte != b'\n').count(),
        _ => {}
    }
    let (mut closers, mut at) = (Vec::new(), start);
    while let Some(&byte) = text.get(at) {
        let before = text[start..at].last();
        match (closers.last(), byte) {
            (Some(&closer), _) if closer == byte => _ = closers.pop(),
            (Some(b'\''), _) => {}
            (_, b'\\') => at += 1,
            (Some(b'`'), _) => {}
            (_, b'`' | b'"') => closers.push(byte),
            (_, b'{') if before == Some(&b'$') => closers.push(b'}'),
            (closer, b'(') if before == Some(&b'$') || closer == Some(&b')') => closers.push(b')'),
            (Some(b'"'), _) => {}
            (_, b'\'') => closers.push(byte),
            (None, b'&' | b'|') if matches!(before, Some(b'<' | b'>')) => {}
            (None, b'&') if text.get(at + 1) == Some(&b'>') => {}
            (None, b';' | b'&' | b'|' | b'(' | b')' | b'\n' | b' ' | b'\t') => return at.max(start + 1),
            _ => {}
        }
        at += 1;
    }
    text.len()
}

/// Those from `start` on, without blanks and comments.
fn tokens(text: &str, mut start: usize) -> impl Iterator<Item = (&str, Range<usize>)> {
    let all = std::iter::from_fn(move || {
        let end = (start < text.len()).then(|| token_end(text.as_bytes(), start))?;
        let range = std::mem::replace(&mut start, end)..end;
        Some((&text[range.clone()], range))
    });
    all.filter(|(token, _)| !token.starts_with([' ', '\t', '#']))
}

/// The command after `end` if it reads `$?`, or an empty range. `None` if the exit code is passed on as it is.
fn next_reader(text: &str, end: usize) -> Option<Range<usize>> {
    let is_end = |(token, _): &(&str, _)| matches!(*token, ";" | "\n");
    let mut next = tokens(text, end).skip_while(is_end).take_while(|it| !is_end(it));
    let (_, first) = next.next().filter(|(token, _)| !matches!(*token, "}" | ")" | "fi" | "else" | "elif"))?;
    let whole = first.start..next.last().map_or(first.end, |(_, last)| last.end);
    Some(if text[whole.clone()].contains("$?") { whole } else { end..end })
}

/// Whether the command after a `||` lets the script go on, as `true` does and `exit 1` does not.
fn forgives(text: &str, start: usize) -> bool {
    let mut next = tokens(text, start).map(|(token, _)| token).skip_while(|token| *token == "\n");
    match next.next() {
        Some("exit" | "return") => next.next() == Some("0"),
        first => !matches!(first, Some("false" | "{" | "(")),
    }
}

impl<'s> Script<'s> {
    /// Nothing is watched from the first here-document, `case`, `[[` or function on.
    pub fn new(text: &'s str) -> Self {
        let (mut watches, mut outer, mut level, mut end) = (Vec::<Watch>::new(), Vec::new(), Level::default(), 0);
        for (token, range) in tokens(text, 0) {
            let is_first = level.stage.is_none();
            if matches!(token, ";" | "\n" | "&" | "&&" | "||" | ")") && !is_first {
                let piped = watches.iter_mut().skip(level.pipeline.take().unwrap_or(usize::MAX));
                piped.filter(|it| it.is_piped).for_each(|it| it.reader.end = end);
                level.stage = None;
            }
            let is_in_condition = outer.last().is_some_and(|it: &Level| it.is_condition);
            match token {
                _ if token.contains("<<") || token == "(" && !is_first => break,
                "case" | "[[" | "function" if is_first => break,
                "\n" if is_first => {}
                "||" if forgives(text, range.end) => {
                    watches.truncate(level.list.map_or(usize::MAX, |(_, first)| first))
                }
                "&&" | "||" => {}
                "&" => watches.truncate(level.list.take().map_or(usize::MAX, |(_, first)| first)),
                ";" | "\n" => {
                    let is_watched = !std::mem::take(&mut level.jumps) && !level.is_condition;
                    let watch = |(start, _)| {
                        Some(Watch { command: start..end, reader: next_reader(text, end)?, is_piped: false })
                    };
                    watches.extend(level.list.take().filter(|_| is_watched).and_then(watch));
                }
                "|" => {
                    let watch = |start| Watch { command: start..end, reader: range.end..text.len(), is_piped: true };
                    watches.extend(level.stage.take().filter(|_| !level.is_condition).map(watch));
                }
                "then" | "do" | "else" | "elif" if is_first => level.is_condition = is_in_condition || token == "elif",
                ")" | "}" | "fi" | "done" if level.stage.is_none() => {
                    let Some(around) = outer.pop() else { break };
                    (level, end) = (around, range.end);
                }
                _ => {
                    level.list.get_or_insert((range.start, watches.len()));
                    level.pipeline.get_or_insert(watches.len());
                    level.stage = level.stage.or((token != "!").then_some(range.start));
                    end = range.end;
                    match token {
                        "exit" | "return" | "break" | "continue" if is_first => {
                            outer.iter_mut().chain([&mut level]).for_each(|it| it.jumps = true)
                        }
                        "(" | "{" | "if" | "for" | "while" | "until" if is_first => {
                            let is_condition = level.is_condition || !matches!(token, "(" | "{");
                            outer.push(std::mem::replace(&mut level, Level { is_condition, ..Level::default() }));
                        }
                        _ => {}
                    }
                }
            }
        }
        Self { text, watches }
    }

    /// The script, which now also writes a line to `file` for each watched command that fails.
    pub fn reporting_to(&self, file: &str) -> String {
        let mut additions = Vec::new();
        for (number, Watch { command, is_piped, .. }) in self.watches.iter().enumerate() {
            if *is_piped {
                additions.push((command.start, format!(" (trap 'nexus_saw {number} $?' EXIT; ")));
                additions.push((command.end, " )".into()));
            } else {
                // Left of `&&`, it keeps `$?` without setting off `set -e`.
                additions.push((command.end, format!("; nexus_saw {number} $? && :")));
            }
        }
        additions.sort_by_key(|(at, _)| *at);
        let file = shlex::try_quote(file).unwrap_or_default();
        let (mut script, mut copied) =
            (format!("nexus_saw() {{ [ $2 = 0 ] || echo $1 $2 >>{file}; return $2; }}; "), 0);
        for (at, addition) in additions {
            script.extend([&self.text[std::mem::replace(&mut copied, at)..at], &addition]);
        }
        script + &self.text[copied..]
    }

    pub fn is_watched(&self) -> bool {
        !self.watches.is_empty()
    }

    /// `report` is what the script wrote.
    pub fn failures(&self, report: &str) -> Vec<HiddenFailure> {
        let pair = |line: &str| line.split_once(' ').and_then(|(at, code)| at.parse().ok().zip(code.parse().ok()));
        let distinct: std::collections::BTreeSet<(usize, i32)> = report.lines().filter_map(pair).collect();
        let failure = |(at, exit_code): (usize, i32)| {
            let watch = self.watches.get(at)?;
            let [command, reader] = [&watch.command, &watch.reader].map(|range| self.text[range.clone()].trim().into());
            Some(HiddenFailure { command, exit_code, reader })
        };
        distinct.into_iter().filter_map(failure).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Script;

    #[test]
    fn a_watched_script_does_the_same_and_names_what_failed() {
        let cases = [
            ("false | tail -1 | cat", "false → tail -1 | cat"),
            ("set -e\nfalse && echo a # remark\n! true\ncd /\necho b", "false && echo a → ; ! true → "),
            ("set -e\n(false; echo never) | cat\necho a", "(false; echo never) → cat"),
            ("sh -c 'exit 3' 2>&1 |\n  cat; echo $?", "sh -c 'exit 3' 2>&1 → cat"),
            ("false; echo \"code $?\"", "false → echo \"code $?\""),
            ("(cd / && false | cat) && echo é", "false → cat)"),
            ("for a in 1 2; do test $a = 2; done | cat", "test $a = 2 → "),
            ("if false; then echo a; elif ! true; then echo b; else echo c; fi; echo d", ""),
            ("false && exit 1; false && { echo a; exit 1; }; false || true; { true; false; } || true", ""),
            ("echo 'a | b;' \"$(echo \"c|d\"; false)\" `false | cat` \\; ${x:-;} $((1|2)) | cat", ""),
            ("false | cat & wait", ""),
            ("false | cat || true; false | grep x || echo none; { false; true; } || :", ""),
            ("false | cat || exit 1", "false → cat"),
            ("if false | grep -q x; then exit 1; fi; while false | grep x; do :; done", ""),
            ("false; cat <<E | cat\na | b; c\nE", "false → "),
            ("f() { false | cat; }; f; case a in a|b) echo c;; esac", ""),
        ];
        for (text, failures) in cases {
            let (script, report) = (Script::new(text), tempfile::NamedTempFile::new().unwrap());
            let run = |text: &str| std::process::Command::new("sh").args(["-c", text]).output().unwrap();
            assert_eq!(run(&script.reporting_to(report.path().to_str().unwrap())), run(text), "{text}");
            let found = script.failures(&std::fs::read_to_string(report).unwrap());
            let found: Vec<_> = found.iter().map(|it| format!("{} → {}", it.command, it.reader)).collect();
            assert_eq!(found.join("; "), failures, "{text}");
        }
    }
}
