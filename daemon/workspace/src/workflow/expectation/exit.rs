//! The exit code of a gate, and of the commands in it whose failure the shell passed over.

use nexus_api::workflow::HiddenFailure;

use super::{Findings, STRUCK, Trial, no_matches, says_nothing, without_denied_faults};

const NOT_RUNNABLE: [i32; 2] = [126, 127];
const CLOSED_PIPE: i32 = 141;

pub(in crate::workflow) fn is_search(command: &str) -> bool {
    pattern!(r"(?:^|[ \n;&|(])(?:[efp]?grep|rg|ag|ack) ").is_match(command)
}

/// A search that finds nothing exits 1, which `xargs` turns into 123.
fn is_miss(command: &str, code: i32) -> bool {
    is_search(command) && !command.starts_with("! ") && (code == 1 || code == 123 && command.contains("xargs"))
}

enum Weight {
    /// It is how the command says that it found nothing, or the script deals with it.
    None,
    /// It may be what the script is looking for, as in `tool --bad-flag | grep usage`.
    Doubt,
    Failure,
}

/// Of a command whose exit code nothing reads.
fn weigh_step(command: &str, code: i32) -> Weight {
    let is_kept = pattern!(r#"^[A-Za-z_][A-Za-z0-9_]*="?(?:\$\(|`)"#).is_match(command);
    let tidies = pattern!(r"^(?:rm|rmdir|mkdir|kill|pkill|wait)(?: |$)").is_match(command);
    match () {
        () if is_kept && is_miss(command, code) || tidies && command.contains("/dev/null") => Weight::None,
        // It reads to the end of its input, and says so.
        () if code == 1 && pattern!(r"(?:^| )read (?:-r )?-r?d ").is_match(command) => Weight::None,
        () if is_kept || tidies || command.starts_with("((") => Weight::Doubt,
        () => Weight::Failure,
    }
}

/// Of the left side of `&&`. The `rest` of its line has no blanks.
fn weigh_guard(command: &str, code: i32, rest: &str) -> Weight {
    let asks = pattern!(r"^(?:\[\[?|test|command -v|which|type) ").is_match(command) || is_miss(command, code);
    match () {
        () if pattern!(r"^&&(?:[^;]*|\{[^}]*)(?:exit|return)[1-9]").is_match(rest) => Weight::None,
        () if !asks || pattern!(r"(?i-u)^&&echo(?u:.)?(?:ok|pass|success|good)").is_match(rest) => Weight::Failure,
        () if pattern!(r"^&&(?:break|continue|[A-Za-z_]+=[^;&]*(?:$|;))").is_match(rest) => Weight::None,
        () => Weight::Doubt,
    }
}

/// Whether an expectation is about some text in the output, and not about success.
fn asks_only_for_text(expected: &str) -> bool {
    let words = pattern!(r#""[^"]*"|`[^`]*`|“[^”]*”"#).replace_all(expected, "");
    pattern!(r"(?i-u)\b(?:print|show|say|contain|includ)").is_match(&words)
        && !pattern!(r"(?i-u)pass|succe|green|exit|fail|error").is_match(&words)
}

fn weigh(HiddenFailure { command, exit_code: code, reader }: &HiddenFailure, expected: &str, output: &str) -> Weight {
    let only_shows = |stage| {
        pattern!(r"^[ \n]*(?:head|tail|tee|cat|sort|uniq|cut|tr|sed|wc|nl|column|less|more)(?-u:\b)").is_match(stage)
    };
    let only_lists =
        pattern!(r"^(?:[ef]?grep|rg|ls|find|git|yes|seq|echo|printf|awk|jq|diff) |^yes$").is_match(command);
    let is_cut_off = *code == CLOSED_PIPE || reader.contains("head") && pattern!("EPIPE|Broken pipe").is_match(output);
    let may_lack_files = pattern!(r"^(?:[ef]?grep|rg|find|cat) .*2> ?/dev/null").is_match(command);
    let differs = *code == 1 && pattern!(r"^(?:git )?diff ").is_match(command);
    let lists_none = command.starts_with("ls ") && command.contains("/dev/null");
    let reads_the_code = reader.contains("$?") || reader.contains("PIPESTATUS");
    match reader.as_str() {
        // The script itself says how it went.
        _ if reader.starts_with("||") && asks_only_for_text(expected) => Weight::None,
        _ if reader.starts_with("||") => Weight::Doubt,
        _ if NOT_RUNNABLE.contains(code) => Weight::Failure,
        "" => weigh_step(command, *code),
        _ if reader.starts_with("&&") => weigh_guard(command, *code, reader),
        _ if reads_the_code && !reader.starts_with("echo") && !reader.starts_with("printf") => Weight::None,
        _ if reads_the_code => Weight::Doubt,
        _ if is_miss(command, *code) || differs || lists_none => Weight::None,
        _ if *code == CLOSED_PIPE && (only_lists || only_shows(command)) => Weight::None,
        _ if may_lack_files || asks_only_for_text(expected) => Weight::Doubt,
        _ if is_cut_off || !reader.split('|').all(only_shows) => Weight::Doubt,
        _ => Weight::Failure,
    }
}

impl Trial<'_> {
    /// Each exit code that must be the expected one, with its command if that is not the whole gate.
    fn endings(&self, code: i32, found: &mut Findings) -> Vec<(Option<&str>, i32)> {
        let mut endings = Vec::new();
        for hidden in &self.run.hidden {
            match weigh(hidden, self.expected, self.output) {
                _ if hidden.command.is_empty() => found.unjudged.push("bash did not report on each command".into()),
                Weight::None => {}
                Weight::Doubt => found.unjudged.push(format!("`{}` exited {}", hidden.command, hidden.exit_code)),
                Weight::Failure => endings.push((Some(&*hidden.command), hidden.exit_code)),
            }
        }
        let only_tells = pattern!(r"(?-u)\b(?:then|else)\s+(?:echo|printf) |&& echo (?u:.)*\|\| echo ")
            .is_match(self.command)
            && !pattern!(r"(?-u)\b(?:exit|false)\b").is_match(self.command);
        if only_tells && !asks_only_for_text(self.expected) {
            found.unjudged.push("it prints its verdict, and exits 0 either way".into());
        }
        // `|| true`, or a pipe inside quotes, leaves no trace but this.
        let reports_failures =
            pattern!(r"(?m-u)\b[1-9][0-9]* (?:tests? )?(?:failed|failing)\b|^(?:#|(?u:ℹ)) fail [1-9]");
        if endings.is_empty() && code == 0 && self.command.contains('|') && reports_failures.is_match(self.output) {
            found.unjudged.push("the output reports failing tests".into());
        }
        // Nor does a search after `!`, or a `$(…)` among a command's arguments.
        let missed = pattern!(r"(?m)^(?:bash: .*command not found|(?:[ef]?grep|rg): .*No such file or directory)");
        if endings.is_empty() && code == 0 && missed.is_match(self.output) {
            found.unjudged.push("a program or a file was not found".into());
        }
        endings.extend((code != 0 || endings.is_empty()).then_some((None, code)));
        endings
    }

    /// Also returns whether the words allow for a search that found nothing.
    pub(super) fn judge_silence(&self, expected: &str, code: i32, found: &mut Findings) -> (String, bool) {
        let no_output = pattern!(
            r"(?-u)\b(?:no|empty|zero) output\b|\b(?:prints?|outputs?|shows?) nothing\b|\bnothing (?:is )?printed\b|\boutput is empty\b|^ *(?:(?:should|must) be |is )?(?:empty|nothing)\.? *$"
        );
        let is_none = is_search(self.command) && pattern!(r"^ *(?:none|not found)\.? *$").is_match(expected);
        if !is_none && !no_output.is_match(expected) && !no_matches().is_match(expected) {
            return (expected.into(), false);
        }
        let is_quiet = pattern!(r"(?:^|[|&;] *)(?:git )?(?:[ef]?grep|rg)(?: [^|;&]*)? (?:-[a-zA-Z]*q|--quiet)[^|;&]*$");
        let rest = no_output.replace_all(&no_matches().replace_all(expected, STRUCK), STRUCK).into_owned();
        // As in "the tests pass, and grep finds nothing".
        let is_of_one_step =
            self.command.contains(['\n', ';']) || self.command.contains("&&") && !self.command.starts_with("cd ");
        if is_of_one_step && !is_none && rest.contains(char::is_alphanumeric) && !self.output.trim().is_empty() {
            found.leave_to_a_reader();
        } else if code == 0 && is_quiet.is_match(self.command) && !self.command.contains("! ") {
            found.unmet.push("it found a match".into());
        } else {
            found.note(self.output.trim().is_empty(), "no output".into(), "it printed something".into());
        }
        (if is_none { String::new() } else { rest }, true)
    }

    pub(super) fn judge_exit(&self, expected: &str, code: i32, wants_none: bool, found: &mut Findings) -> String {
        let stated = pattern!(
            r"(?-u)\b(?:exit(?:s|ed)?(?: with)?(?: (?:code|status))?(?: is| of)?|return code|rc)[ :=]*([0-9]+|zero)\b|\b(?:code|status) (0)\b"
        );
        let failing = pattern!(
            r"(?-u)^[ `*]*(?:(?:it|the|an?|this|new|all|tests?|suite|build|command|lint|type|check|typecheck|should|must|will|still|to|is|are|exits?|code|status|with) )*(?:non-? ?zero\b|fails?\b|(?:errors?|failures?|failing|failed)(?: tests?)? *(?:$|[,;.:(]|with\b|out\b|message\b))"
        );
        let whole = without_denied_faults(self.expected);
        let number = |it: &regex::Captures| it.get(1).or(it.get(2))?.as_str().replace("zero", "0").parse::<i32>().ok();
        // Further on, it may be about something else, as in "all pass, even the one for exit code 2".
        let leads = |before: &str| !before.contains("pass") && before.split([',', ';']).all(says_nothing);
        let named = stated.captures(expected).and_then(|it| Some((number(&it)?, it.get(0)?.start())));
        let wanted = named.filter(|&(code, at)| code == 0 || leads(&expected[..at])).map(|(code, _)| code);
        let also_passes = pattern!(r"(?-u)\b(?:pass(?:es|ed|ing)?|succeeds?|green)\b").is_match(&whole);
        // As in "fails before the fix, and passes after it".
        let is_history =
            also_passes && pattern!(r"(?-u)\b(?:before|after|now|until|without|if|when)\b").is_match(&whole);
        let must_fail = failing.is_match(expected) && !is_history && wanted != Some(0);
        // Words that are left to a reader may ask for either.
        let [hints, remarks] = [expected, self.remarks].map(without_denied_faults);
        let hints = format!("{hints}; {remarks}");
        let may_fail = !hints.contains("pass")
            && !is_history
            && (named.is_some_and(|(named, _)| named == code)
                || pattern!(
                    r"(?-u)(?:\b(?:tests?|specs?|suite|build|[1-9][0-9]*|and|it)|[;:]) (?:should |must |still )?fail(?:s|ed|ing)?\b|\bnon-? ?zero\b"
                )
                .is_match(&hints)
                || stated.captures(&remarks).and_then(|it| number(&it)) == Some(code))
            && !pattern!(r"(?-u)\b(?:no|not|none|never)\b").is_match(&hints);
        let absence =
            pattern!(r"(?-u)\b(?:no|not|none|nothing|never|gone|removed|absent|empty|zero)\b|n't\b|(?:^|: )`?0\b");
        let may_miss = absence.is_match(&whole) && self.output.trim().is_empty() || absence.is_match(&remarks);
        if must_fail && also_passes {
            found.leave_to_a_reader();
        }
        for (part, code) in self.endings(code, found) {
            let is_failure = code != 0 && !NOT_RUNNABLE.contains(&code);
            let is_miss = is_miss(part.unwrap_or(self.command), code);
            let (holds, should) = match wanted {
                Some(wanted) => (code == wanted, wanted.to_string()),
                None if must_fail => (is_failure, "a failure".into()),
                None if wants_none && (is_miss || code == 1 && part.is_none() && no_matches().is_match(&whole)) => {
                    (true, String::new())
                }
                None if is_failure && may_fail || is_miss && may_miss => {
                    found.leave_to_a_reader();
                    (true, String::new())
                }
                None => (code == 0, "0".into()),
            };
            let cause = match NOT_RUNNABLE.contains(&code) {
                true => "the shell could not run it".into(),
                false => format!("{should} was expected"),
            };
            let ending = format!("exit {code}{}", part.map(|part| format!(" from `{part}`")).unwrap_or_default());
            found.note(holds, ending.clone(), format!("{ending}: {cause}"));
        }
        let rest = if wanted.is_some() { stated.replace(expected, STRUCK) } else { expected.into() };
        if must_fail { failing.replace_all(&rest, STRUCK).into_owned() } else { rest.into_owned() }
    }
}
