//! Numbers in the output: of passing tests, or what a command such as `grep -c` has counted.

use super::{Findings, STRUCK, Trial, no_matches};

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

impl Trial<'_> {
    pub(super) fn judge_passing(&self, expected: &str, found: &mut Findings) -> String {
        let form = pattern!(
            r"(?-u)(at least |>= ?|(?u:≥) ?)?\b([0-9]+)(?:/[0-9]+)?(\+| or more)? (?:(?:tests?|specs?|cases?) )?(?:passing|passed|pass(?:es)?)\b"
        );
        if !expected.contains("pass") {
            return expected.into();
        }
        let expected = &pattern!(r"pass(?:es|ed)? \(([0-9]+) tests?\)").replace(expected, "$1 passing");
        let counts = passing_counts(self.output);
        let total = counts.iter().fold(0u64, |sum, count| sum.saturating_add(*count));
        let rest = form.replace_all(expected, |it: &regex::Captures| {
            let (wanted, is_floor) = (it[2].parse().unwrap_or(u64::MAX), it.get(1).or(it.get(3)).is_some());
            if counts.is_empty() {
                found.unjudged.push("the output has no count of passing tests that Nexus can read".into());
            } else {
                let holds = total == wanted || counts.contains(&wanted) || is_floor && total > wanted;
                found.note(holds, it[0].into(), format!("{total} passing, where {wanted} should be"));
            }
            STRUCK
        });
        found
            .unjudged
            .extend((rest.contains("pass") && !counts.is_empty() && total == 0).then(|| "no test ran".into()));
        rest.into_owned()
    }

    fn is_counter(&self) -> bool {
        pattern!(
            r"(?-u)\b(?:wc\b|(?:[ef]?grep|rg)\b(?u:[^|;&\n])* (?:-[a-zA-Z]*c[a-zA-Z]*|--count[a-z-]*)\b)(?u:[^|\n])*$"
        )
        .is_match(self.command)
    }

    /// The output, if it is one number, or a count for each of some files.
    pub(super) fn numbers(&self) -> Option<Vec<u64>> {
        let number = |line: &str| {
            let found = pattern!(r"^(?:.*:)?([0-9]+)$|^ *([0-9]+)(?: [^ ]+)?$").captures(line)?;
            found.get(1).or(found.get(2))?.as_str().parse().ok()
        };
        match self.output.trim() {
            output if !self.is_counter() => output.parse().ok().map(|only| vec![only]),
            // `rg -c` prints no zeros.
            "" => Some(vec![0]),
            output => output.lines().map(number).collect(),
        }
    }

    /// Also returns whether the number was to be 0, for which a search exits 1.
    pub(super) fn judge_number(&self, expected: &str, found: &mut Findings) -> (String, bool) {
        let form = pattern!(
            r"(?-u)(?:^|[,;] |\band ) *(?:(?:it|should|must|the|prints?|outputs?|returns?|shows?|count|result|is|be|of|exactly):? +|= ?)*(?:(at least |>= ?|(?u:≥) ?)|(more than |> ?))?([0-9]+)(\+| or more)?(?: (?:match(?:es)?|lines?|hits?|occurrences?|results?|files?))? *(?:\.?$|[,;] |\(|\band )"
        );
        let Some(numbers) = self.numbers() else { return (expected.into(), false) };
        let expected = if self.is_counter() { no_matches().replace_all(expected, "0") } else { expected.into() };
        let mut wants_none = false;
        let rest = form.replace(&expected, |it: &regex::Captures| {
            let wanted = it[3].parse().unwrap_or(u64::MAX).saturating_add(it.get(2).is_some().into());
            let is_floor = it.get(1).or(it.get(2)).or(it.get(4)).is_some();
            let wrong = numbers.iter().find(|&&number| number < wanted || number > wanted && !is_floor);
            let should = format!("{}{wanted}", if is_floor { "at least " } else { "" });
            wants_none = wanted == 0;
            match wrong {
                None => found.met.push(format!("it printed {should}")),
                // It may be meant of their sum.
                Some(_) if numbers.len() > 1 && wanted > 0 => found.leave_to_a_reader(),
                Some(wrong) => found.unmet.push(format!("it printed {wrong}, where {should} should be")),
            }
            STRUCK
        });
        (rest.into_owned(), wants_none)
    }
}
