//! Judges a gate's run by what its plan expects.
//!
//! Each clause that a program can judge is judged and struck out. If words with meaning are left,
//! the gate needs a reader.

mod counts;
mod exit;
mod quotes;

use nexus_api::workflow::{Gate, GateRun, GateState};

pub(super) use self::exit::is_search;
use super::next::quoted;

/// Words that say no more than that the command works.
const FILLER: &str = "a all an and are as be both build builds check checking checks clean cleanly code command \
    commands compile compiles complete completes confirm e2e ensure everything existing exit exits from green in \
    integration is it lint linting message must new ok output pass passed passes passing project repo repository root \
    run runs should status stdout still succeed succeeds success successful successfully suite test tests that the \
    then these to type typecheck types unit verify with";

/// Stands where a clause was, and keeps its neighbours apart.
const STRUCK: &str = " , ";

/// In an expectation, this comes before the words that stood beside the gate. They are for a reader alone.
const REMARKS: &str = "to be read: ";
const MAX_REMARK_CHARS: usize = 300;

/// The part that is judged, and the remarks.
fn parts(expected: &str) -> (&str, &str) {
    expected
        .split_once(REMARKS)
        .map_or((expected, ""), |(judged, remarks)| (judged.trim_end_matches([';', ' ']), remarks))
}

pub(super) fn add_expectation(expected: &mut String, words: &str) {
    let (judged, remarks) = parts(expected);
    let mut both = [judged, words].into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("; ");
    add_remark(&mut both, remarks);
    *expected = both;
}

pub(super) fn add_remark(expected: &mut String, words: &str) {
    let words: String = words.trim().replace(REMARKS, "").chars().take(MAX_REMARK_CHARS).collect();
    if !says_nothing(&without_denied_faults(&words)) {
        let gap = if expected.is_empty() { "" } else { "; " };
        expected.extend([gap, if expected.contains(REMARKS) { "" } else { REMARKS }, &words]);
    }
}

/// The gate with the names of its branches filled in. With any other placeholder it is left to a
/// reader, since a shell would take `<name>` for two redirections.
pub fn runnable(gate: &Gate, base: &str, branch: &str) -> Gate {
    let fill = |command: &String| {
        let command =
            pattern!(r"(?i-u)<base(?:[_ -]branch)?>").replace_all(command, regex::NoExpand(&quoted(base))).into_owned();
        let command = pattern!(r"(?i-u)<(?:(?:feature|task)[_ -])?branch(?:[_ -]name)?>")
            .replace_all(&command, regex::NoExpand(&quoted(branch)))
            .into_owned();
        let unquoted = pattern!(r#"'[^']*'|"[^"]*""#).replace_all(&command, "");
        (!pattern!(r"<[A-Za-z](?:[A-Za-z0-9_ -]*[A-Za-z0-9])?>").is_match(&unquoted)).then_some(command)
    };
    match gate.command.as_ref().and_then(fill) {
        None => Gate { command: None, alternative: None, expected: gate.to_string(), ..gate.clone() },
        command => Gate { command, alternative: gate.alternative.as_ref().and_then(fill), ..gate.clone() },
    }
}

/// The output without the escapes that colour it.
pub fn readable(output: &str) -> String {
    pattern!(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\r").replace_all(output, "").into_owned()
}

struct Trial<'t> {
    run: &'t GateRun,
    command: &'t str,
    expected: &'t str,
    remarks: &'t str,
    output: &'t str,
}

#[derive(Default)]
struct Findings {
    met: Vec<String>,
    unmet: Vec<String>,
    unjudged: Vec<String>,
}

impl Findings {
    fn note(&mut self, holds: bool, met: String, unmet: String) {
        if holds { self.met.push(met) } else { self.unmet.push(unmet) }
    }

    fn leave_to_a_reader(&mut self) {
        self.unjudged.push("a reader must judge the output".into());
    }
}

/// The state, and the reason for it.
pub fn judge(run: &GateRun, output: &str) -> (GateState, String) {
    let Some(code) = run.exit_code else {
        return (GateState::Failed, run.stopped.clone().unwrap_or_else(|| "it was stopped".into()));
    };
    let (expected, remarks) = parts(&run.gate.expected);
    let trial = Trial { run, command: run.gate.command.as_deref().unwrap_or_default(), expected, remarks, output };
    let mut found = Findings::default();
    let rest = without_denied_faults(&trial.judge_quotes(&mut found));
    let rest = trial.judge_passing(&rest, &mut found);
    let (rest, wants_zero) = trial.judge_number(&rest, &mut found);
    let (rest, wants_silence) = trial.judge_silence(&rest, code, &mut found);
    let rest = trial.judge_exit(&rest, code, wants_zero || wants_silence, &mut found);
    if !remarks.is_empty() || trial.lacks_its_verdict() || !rest.split([',', ';']).all(says_nothing) {
        found.leave_to_a_reader();
    }
    match (&found.unmet[..], &found.unjudged[..]) {
        ([], []) => (GateState::Passed, found.met.join(", ")),
        ([], [unjudged, ..]) => (GateState::NeedsReader, format!("{}; {unjudged}", found.met.join(", "))),
        (unmet, _) => (GateState::Failed, unmet.join(", ")),
    }
}

/// In lower case. `no errors`, `0 failing` and `(~30s)` ask only for exit code 0.
pub(super) fn without_denied_faults(expected: &str) -> String {
    let denied = pattern!(
        r"(?-u)\b(?:no|zero|0|without)(?: (?:any|new|type(?:script)?|lint(?:ing|er)?|tests?|build|compiler?|or|errors?|failures?))* (?:errors?|regressions|fail(?:s|ed|ing|ures?)?)\b|\b(?:(?:does|must|should) ?n[o']t|no longer) fails?\b|\b(?:fail(?:ed|ures)?|errors):? 0\b|~[0-9]+ ?(?:s|sec|seconds|min|minutes)\b"
    );
    let listed = pattern!(r"(?-u)\b((?:no|zero|without)(?: [a-z]+){1,2}?),? (?:and|or|nor) (errors|failures)\b");
    denied.replace_all(&listed.replace_all(&expected.to_lowercase(), "$1, no $2"), STRUCK).into_owned()
}

fn no_matches() -> &'static regex::Regex {
    pattern!(
        r"(?-u)\b(?:(?:returns?|finds?) )?(?:no|zero|0|empty) (?:match(?:es)?|results?|hits|occurrences|(?:matching )?lines)(?: (?:are )?(?:found|left|remain|returned|printed))?\b|\bnothing (?:is )?(?:found|matches)\b|\b(?:finds?|matches|returns?) nothing\b"
    )
}

/// `prints` says nothing once its quote is struck out. In `prints ok` it does.
pub(super) fn says_nothing(clause: &str) -> bool {
    let is_verb =
        |word: &&str| pattern!(r"^(?:print|show|report|say|contain|includ|output)(?:e|e?s|ed|ing)?$").is_match(word);
    let words = clause.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut objects = words.clone().skip_while(|word| !is_verb(word)).filter(|word| !is_verb(word));
    objects.all(|word| matches!(word, "a" | "the" | "both" | "message" | "and" | "should" | "must" | "is" | "with"))
        && words.filter(|word| !is_verb(word)).all(|word| FILLER.split_whitespace().any(|filler| filler == word))
}
