//! Judges a gate's run by what follows its `expected:`.
//!
//! An expectation is a list of clauses in a few fixed forms. Any other words are left to a reviewer, so no wording
//! can make a gate pass.

mod counts;

use nexus_api::workflow::{GateRun, GateState};

pub use super::command::{only_changes_the_shell, runnable};

const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;
/// The exit code of a program that was ended because the next one in its pipeline stopped reading.
const PIPE_CUT: i32 = 141;

#[derive(Clone, Copy, PartialEq)]
enum Clause<'e> {
    Exit(i32),
    NoOutput,
    AtLeastPassing(u64),
    Prints(&'e str),
    DoesNotPrint(&'e str),
    OtherWords,
}

impl<'e> Clause<'e> {
    fn parse(text: &'e str) -> Option<Self> {
        if let Some((verb, quoted)) = text.strip_suffix('"').and_then(|open| open.split_once('"')) {
            return match verb.trim_end().to_lowercase().as_str() {
                _ if quoted.is_empty() || quoted.contains('"') => None,
                "" | "prints" => Some(Self::Prints(quoted)),
                "does not print" => Some(Self::DoesNotPrint(quoted)),
                _ => None,
            };
        }
        match text.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            ["passes"] => Some(Self::Exit(0)),
            ["exit", code] => code.parse::<u8>().ok().map(|code| Self::Exit(code.into())),
            ["no", "output"] => Some(Self::NoOutput),
            [count, "passing" | "passed"] => count.parse().ok().map(Self::AtLeastPassing),
            _ => None,
        }
    }
}

struct Expectation<'e> {
    clauses: Vec<Clause<'e>>,
}

impl<'e> Expectation<'e> {
    fn parse(expected: &'e str) -> Self {
        let mut is_in_quotes = false;
        let parts = expected.split(|character| {
            is_in_quotes ^= character == '"';
            character == ',' && !is_in_quotes
        });
        let parts = parts.map(str::trim).filter(|part| !part.is_empty());
        Self { clauses: parts.map(|part| Clause::parse(part).unwrap_or(Clause::OtherWords)).collect() }
    }

    /// Returns why this expectation needs a reviewer, whatever the command does.
    fn need_for_a_reviewer(&self) -> Option<&'static str> {
        let expects_failure = self.clauses.iter().any(|clause| matches!(clause, Clause::Exit(1..)));
        let expects_text = self.clauses.iter().any(|clause| matches!(clause, Clause::Prints(_)));
        if self.clauses.contains(&Clause::OtherWords) {
            Some("a reviewer must judge the output")
        } else if expects_failure && !expects_text {
            Some("a reviewer must confirm that it failed for the right reason")
        } else {
            None
        }
    }

    /// Whether the exit code must be 0. It must, unless a clause gives a code or has words that are not understood.
    fn implies_success(&self, code: i32) -> bool {
        let may_give_the_code = |clause: &Clause| match clause {
            Clause::Exit(_) | Clause::OtherWords => true,
            // A search that finds nothing exits 1.
            Clause::NoOutput => code == 1,
            _ => false,
        };
        !self.clauses.iter().any(may_give_the_code)
    }
}

/// The result of running a command.
struct Outcome<'o> {
    code: i32,
    output: &'o str,
    is_truncated: bool,
    passing: Option<u64>,
}

impl Outcome<'_> {
    /// Checks a clause. If it is not met, returns the gate's state and the reason.
    fn objection(&self, clause: Clause) -> Option<(GateState, String)> {
        let Self { code, output, .. } = *self;
        let failed = |reason: String| Some((GateState::Failed, reason));
        let unknown = |reason: &str| Some((GateState::NeedsReader, reason.into()));
        let is_partial = self.is_truncated || code == PIPE_CUT;
        let partial = || unknown("a part of the output is missing, so a reviewer must judge it");
        match clause {
            Clause::Exit(wanted) if code != wanted && code != PIPE_CUT => {
                failed(format!("exited {code}, expected {wanted}"))
            }
            Clause::NoOutput if self.is_truncated || !output.trim().is_empty() => {
                failed("printed output, expected none".into())
            }
            Clause::Prints(text) if output.contains(text) => None,
            Clause::DoesNotPrint(text) if output.contains(text) => failed(format!("printed \"{text}\"")),
            Clause::Prints(_) | Clause::DoesNotPrint(_) if is_partial => partial(),
            Clause::Prints(text) => failed(format!("did not print \"{text}\"")),
            Clause::AtLeastPassing(wanted) => match self.passing {
                None => unknown("the output has no count of passing tests that Nexus can read"),
                Some(count) if count >= wanted => None,
                Some(_) if is_partial => partial(),
                Some(count) => failed(format!("{count} passing, expected at least {wanted}")),
            },
            Clause::Exit(_) | Clause::NoOutput | Clause::DoesNotPrint(_) | Clause::OtherWords => None,
        }
    }
}

/// Whether a program can judge an expectation without a reviewer.
pub fn is_explicit(expected: &str) -> bool {
    Expectation::parse(expected).need_for_a_reviewer().is_none()
}

/// Removes colour escapes and carriage returns from a command's output.
pub fn readable(output: &str) -> String {
    pattern!(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\r").replace_all(output, "").into_owned()
}

/// Judges a run, and returns the gate's state with the reason for it.
pub fn judge(run: &GateRun, output: &str) -> (GateState, String) {
    let code = match run.exit_code {
        None => return (GateState::Failed, run.stopped.clone().unwrap_or_else(|| "it was stopped".into())),
        Some(NOT_EXECUTABLE) => return (GateState::Failed, "exited 126: a command could not be executed".into()),
        Some(NOT_FOUND) => return (GateState::Failed, "exited 127: a command was not found".into()),
        Some(code) => code,
    };
    let mut expectation = Expectation::parse(&run.gate.expected);
    if expectation.implies_success(code) {
        expectation.clauses.insert(0, Clause::Exit(0));
    }
    let outcome = Outcome { code, output, is_truncated: run.truncated, passing: counts::passing(output) };
    let (failures, warnings): (Vec<_>, Vec<_>) = (expectation.clauses.iter())
        .filter_map(|clause| outcome.objection(*clause))
        .partition(|(state, _)| *state == GateState::Failed);
    if !failures.is_empty() {
        let reasons: Vec<_> = failures.into_iter().map(|(_, reason)| reason).collect();
        return (GateState::Failed, reasons.join("; "));
    }
    let warning = if code == PIPE_CUT {
        Some("a pipe was cut, so a reviewer must judge the output")
    } else {
        expectation.need_for_a_reviewer().or(warnings.first().map(|(_, reason)| reason.as_str()))
    };
    match warning {
        Some(warning) => (GateState::NeedsReader, format!("exited {code}; {warning}")),
        None => (GateState::Passed, format!("exit {code}")),
    }
}
