//! Judges a gate's run by what its plan expects.
//!
//! Each clause that a program can judge is judged and struck out. If words with meaning are left,
//! the gate needs a reader.

use nexus_api::workflow::{Gate, GateRun, GateState};

use super::next::quoted;

/// Words that say no more than that the command works.
const FILLER: &str = "a all an and are as be both build builds check checks clean cleanly code command compile compiles \
    complete completes contain containing contains error errors exit exits existing fail failed failing failure failures \
    green in include includes including is it least at lint message must new no ok output outputs pass passed passes passing print printed \
    printing prints report reports run runs say says should show shows status stdout still succeed succeeds success successful \
    successfully suite test tests the then to type typecheck types with without zero 0";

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

/// The numbers of passing tests that the runners in `output` report; there may be several suites.
fn passing_counts(output: &str) -> Vec<u64> {
    let form = pattern!(
        r"(?im-u)^(?:#|(?u:ℹ)) pass ([0-9]+)|\b([0-9]+) (?:tests? |specs? )?(?:passed|passing|pass)\b|\bpassed: +([0-9]+)|^Ran ([0-9]+) tests? in|\bTests run: ([0-9]+),(?u:[^\n-])*$|^OK \(([0-9]+) tests?|^([0-9]+) examples?, 0 fail"
    );
    let lines =
        output.lines().filter(|line| !pattern!(r"(?i-u)^ *(?:test files|test suites|snapshots)\b").is_match(line));
    let counts = lines.filter_map(|line| form.captures(line)?.iter().skip(1).flatten().next()?.as_str().parse().ok());
    let counts: Vec<_> = counts.collect();
    let one_by_one = output.lines().filter(|line| line.starts_with("--- PASS: ")).count() as u64;
    if counts.is_empty() && one_by_one > 0 { vec![one_by_one] } else { counts }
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
}

/// The state, and the reason for it.
pub fn judge(run: &GateRun, output: &str) -> (GateState, String) {
    let Some(code) = run.exit_code else {
        return (GateState::Failed, run.stopped.clone().unwrap_or_else(|| "it was stopped".into()));
    };
    let mut found = Findings::default();
    let rest = judge_quotes(run, output, &mut found);
    let rest = judge_count(&rest, output, &mut found);
    let rest = judge_exit(&rest, code, output, &mut found);
    let rest = rest.to_lowercase();
    let is_filler = |word: &str| word.is_empty() || FILLER.split_whitespace().any(|filler| filler == word);
    let counts_something =
        pattern!(r"(?-u)\b(?:with|prints?|shows?|reports?) (?:an? |the )?(?:error|failure)").is_match(&rest);
    if counts_something || !rest.split(|c: char| !c.is_alphanumeric()).all(is_filler) {
        found.unjudged.push("a reader must judge the output".into());
    }
    match (&found.unmet[..], &found.unjudged[..]) {
        ([], []) => (GateState::Passed, found.met.join(", ")),
        ([], [unjudged, ..]) => (GateState::NeedsReader, format!("{}; {unjudged}", found.met.join(", "))),
        (unmet, _) => (GateState::Failed, unmet.join(", ")),
    }
}

fn judge_quotes(run: &GateRun, output: &str, found: &mut Findings) -> String {
    let form = pattern!(
        r#"(?i-u)(\b(?:no|not|never|without)\b(?: (?:contain|print|show|include|mention|longer)[a-z]*)* )?(?:"((?u:[^"])+)"|(?u:“([^”]+)”)|`((?u:[^`])+)`|(?:^| )'((?u:[^'])+)')"#
    );
    let expected = &run.gate.expected;
    let rest = form.replace_all(expected, |it: &regex::Captures| {
        let quoted = it.iter().skip(2).flatten().next().map_or("", |quoted| quoted.as_str());
        let (is_there, is_denied) = (output.contains(quoted), it.get(1).is_some());
        // Backticks also name things, as in "`total` is covered", and hold clauses, as in `exit 0`.
        let before = &expected[..it.get(0).map_or(0, |all| all.start())];
        let is_output = pattern!(r"(?i-u)(?:^|(?:print|output|contain|show|say|include)[a-z]*:? +)$").is_match(before)
            && (!before.is_empty() || expected.trim_end_matches('.') == &it[0]);
        let is_clause = pattern!(r"(?i-u)^(?:exit|[0-9]+ pass|0$)").is_match(quoted);
        if it.get(4).is_some() && (is_clause || !is_output && !is_denied) {
            return format!(" {quoted} ");
        }
        if !is_there && run.truncated {
            found.unjudged.push("the output was too long to search".into());
        } else {
            let [has, lacks] = ["has", "lacks"].map(|verb| format!("the output {verb} {quoted:?}"));
            let (met, unmet) = if is_denied { (lacks, has) } else { (has, lacks) };
            found.note(is_there != is_denied, met, unmet);
        }
        " ".into()
    });
    rest.into_owned()
}

fn judge_count(expected: &str, output: &str, found: &mut Findings) -> String {
    let form = pattern!(
        r"(?i-u)(at least |>= ?|(?u:≥) ?)?\b([0-9]+)(?:/[0-9]+)?(\+| or more)? (?:(?:tests?|specs?|cases?) )?(?:passing|passed|pass(?:es)?)\b"
    );
    let rest = form.replace(expected, |it: &regex::Captures| {
        let (wanted, counts) = (it[2].parse().unwrap_or(u64::MAX), passing_counts(output));
        let total = counts.iter().fold(0u64, |sum, count| sum.saturating_add(*count));
        let is_floor = it.get(1).or(it.get(3)).is_some();
        if counts.is_empty() {
            found.unjudged.push("the output has no count of passing tests that Nexus can read".into());
        } else {
            let holds = total == wanted || counts.contains(&wanted) || is_floor && total > wanted;
            found.note(holds, it[0].into(), format!("{total} passing, where {wanted} should be"));
        }
        " "
    });
    rest.into_owned()
}

fn judge_exit(expected: &str, code: i32, output: &str, found: &mut Findings) -> String {
    const NOT_RUNNABLE: [i32; 2] = [126, 127];
    let stated = pattern!(r"(?i-u)\b(?:exit(?:s|ed)?(?: with)?(?: (?:code|status))?|return code|rc)[ :=]*([0-9]+)\b");
    let failing = pattern!(r"(?i-u)\bnon-? ?zero\b|^ *(?:(?:it|should|must|still) )*(?:fails?|errors?|failure)\b");
    let silent = pattern!(
        r"(?i-u)\b(?:no|empty|zero|0) (?:output|match(?:es)?|results?|hits)\b|\bprints nothing\b|^ *(?:empty|nothing) *$"
    );
    let wanted = stated.captures(expected).and_then(|it| it[1].parse::<i32>().ok());
    let is_silent = silent.is_match(expected);
    if is_silent {
        found.note(output.trim().is_empty(), "no output".into(), "it printed something".into());
    }
    let (holds, should) = match wanted {
        Some(wanted) => (code == wanted, wanted.to_string()),
        None if failing.is_match(expected) => (code != 0 && !NOT_RUNNABLE.contains(&code), "a failure".into()),
        // A search that finds nothing exits 1.
        None => (code == 0 || is_silent && code == 1 && output.trim().is_empty(), "0".into()),
    };
    let cause = if NOT_RUNNABLE.contains(&code) {
        "the shell could not run it".into()
    } else {
        format!("{should} was expected")
    };
    found.note(holds, format!("exit {code}"), format!("exit {code}: {cause}"));
    [stated, failing, silent].iter().fold(expected.to_owned(), |rest, form| form.replace_all(&rest, " ").into_owned())
}
