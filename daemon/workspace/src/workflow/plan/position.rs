//! The places in which a command is meant as a gate. Anywhere else it is only mentioned, and is not run.

use crate::workflow::citation::has_extension;
use crate::workflow::expectation::{is_search, says_nothing, without_denied_faults};
use crate::workflow::text::plain;

/// Programs by which a command is known where its place does not show it to be one.
const LAUNCHERS: &str = "npm npx pnpm yarn bun bunx deno node tsc eslint vitest jest cargo go python python3 pytest \
                         uv poetry ruff mypy tox make just mvn gradle dotnet bundle composer git grep rg sh bash nexus";

pub(super) fn is_launched(command: &str) -> bool {
    let command = command.trim_start_matches("$ ");
    let program = command.split([' ', '\n']).find(|word| !pattern!("^[A-Z_]+=").is_match(word)).unwrap_or_default();
    LAUNCHERS.split(' ').any(|known| known == program)
        || (program.starts_with("./") || program == "cd") && command.contains(' ')
}

/// Unlike `README.md`, `total()` or `GET /users`.
pub(super) fn could_be_a_command(code: &str) -> bool {
    let program = code.split(' ').next().unwrap_or_default();
    let is_script = pattern!(r"^\./|(?:^|/)(?:scripts?|bin)/|\.(?:ba)?sh$").is_match(program);
    !pattern!(r"^[A-Za-z0-9_.]+\([^ ]*(?:\)$|,)|^[A-Z]+ |^[^ ]*/$|^-").is_match(code)
        && (code.contains(' ') || is_script || !has_extension(code))
}

fn is_a_word_for_a_check(word: &str) -> bool {
    pattern!(
        r"(?i-u)^-*(?:(?:py|vi)?tests?|jest|specs?|suite|unit|integration|e2e|smoke|(?:es)?lint(?:er|ing)?|style|build|(?:type-?)?checks?|types|verify|clippy|vet|tsc|mypy|grep|rg|diff)(?:$|:)"
    )
    .is_match(word)
}

/// It only looks at the code, as `npm run lint` and `git diff` do.
pub(in crate::workflow) fn is_a_check(command: &str) -> bool {
    let command = pattern!(r"^(?:\$ |! |cd [^ ]+ && |[A-Z_]+=[^ ]* )*").replace(command, "");
    let words = command.split(' ').filter(|word| !matches!(*word, "run" | "exec" | "-m"));
    let writes = pattern!(r"[ :](?:-u|(?:--)?(?:fix|write|update[A-Za-z-]*))(?: |$)").is_match(&command);
    !writes && words.take(if is_launched(&command) { 2 } else { 1 }).any(is_a_word_for_a_check)
}

/// Whether words say that a command is not to be run now, or only in some other case.
fn holds_back(words: &str) -> bool {
    pattern!(
        r"(?i-u)\b(?:if|unless|later|otherwise|instead|never|avoid|(?:do|must|should)(?: not|n(?u:['’])t)|not (?:run|needed|required|necessary)|will|manual(?:ly)?|optionally|skip(?:ped)?|(?:ci|staging|production)[ -]only|only (?:in|on)|known|on (?:a )?(?:failure|error)|like|e\.g)\b|\boptional(?: (?:check|step|gate)s?)? *(?:$|[,:;.()-]|(?u:[–—]))|~~|\b(?:after|once|when|before)\b(?u:[^.;])*\b(?:merg|deploy|releas|publish|land|fails)"
    )
    .is_match(&pattern!(r"(?i-u)\b(verify|check|see) if\b").replace_all(words, "$1"))
}

fn has_a_purpose(words: &str) -> bool {
    pattern!(r"(?i-u)(?:^|[.;] )to ")
        .is_match(&pattern!(r"(?i-u)\bto (verify|check|confirm|test)\b").replace_all(words, "$1"))
}

/// A check can be run at any time, and another command cannot.
fn names_a_time(words: &str) -> bool {
    pattern!(r"(?i-u)\b(?:when|once|after(?:wards)?)\b").is_match(words)
}

pub(super) fn makes_a_claim(words: &str) -> bool {
    pattern!(
        r#"(?i-u)\b(?:no|not|none|nothing|zero|[0-9]+|should|must|is|are|has|have|only|without|that|empty|gone|removed|(?:expect|fail|print|show|return|output|exit|contain)[a-z]*)\b|["`]"#
    )
    .is_match(words)
}

/// Whether words only name a check, as `Run the unit tests` does, and so ask nothing of its output.
pub(super) fn is_a_name(text: &str) -> bool {
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let names = |it: &&str| is_a_word_for_a_check(it);
    let is_an_order = pattern!(r"(?i-u)^(?:run|build|lint) ").is_match(text);
    says_nothing(&without_denied_faults(text))
        || !makes_a_claim(text)
            && (is_an_order || words.last().is_some_and(names) || words.len() < 3 && words.iter().any(names))
}

fn bare(label: &str) -> &str {
    let label = label.trim_matches([' ', ':', '*', '_', '|', '.', ',', '(', '-', '–', '—', '→']);
    label.trim_start_matches(|c: char| c.is_ascii_digit() || " |.)".contains(c))
}

/// Whether a label lets the command after it run.
pub(super) fn lets_run(label: &str, is_check: bool) -> bool {
    let label = bare(label);
    let announces = pattern!(
        r"(?i-u)^(?:(?:then|also|first|next|finally|now|to),? )*(?:run|execute|commands?|verify|check|ensure|confirm|automated|prints)\b"
    );
    let is_announced = announces.is_match(label)
        || says_nothing(&without_denied_faults(label))
        || label.rsplit(' ').next().is_some_and(is_a_word_for_a_check);
    (is_check || is_announced && !names_a_time(label))
        && !holds_back(label)
        && !has_a_purpose(label)
        && !label.to_lowercase().starts_with("expect")
}

/// What a label says of a command that a reader must judge. Before a search, even `Leftovers` says something.
pub(super) fn remark_in<'l>(label: &'l str, command: &str) -> &'l str {
    let label = bare(label);
    let words =
        pattern!(r"(?i-u)^(?:then|also|first|next|finally|now),? |\bafter (?:the )?[a-z]+").replace_all(label, "");
    let is_short = label.split(' ').count() < 3 && !makes_a_claim(label) && !is_search(command);
    if is_short || is_a_name(&words) { "" } else { label }
}

/// What comes after a command, or after the list of them that it starts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sequel {
    /// As in `passes` or `– expected: 2 passing`.
    Result,
    /// Nothing, or something that is set apart.
    Apart,
    Prose,
    /// As in `after the change` or `to see it`.
    Occasion,
    /// As in `on failure` or `(manual)`.
    HeldBack,
}

pub(super) fn sequel(after: &str) -> Sequel {
    let result = pattern!(
        r"(?i-u)^(?:[\s(:,|*=>-]|(?u:[–—]))*(?:expect|(?u:→)|(?:(?:also|still|both|all|should|must|tests) )*(?:(?:pass|succeed|exit|fail|print|output|return|show|report|find)(?:e?s)?|(?:is |are |be )?(?:clean|green)|[0-9]+ passing|no errors)\b)"
    );
    let clause = pattern!(r"^[ (:–—-]+([^.,;`\n]{0,80})").captures(after);
    let clause = clause.and_then(|it| it.get(1)).map_or("", |it| it.as_str());
    let is_struck = pattern!(r"(?i-u)^(?u:[^`\n]){0,120}(?:\bdo not run\b|\((?:ci[ -]only|manual|optional|skip))");
    let apart = pattern!(r"^[ *]*(?:$|[\n.,;:|()+&=–—-]|(?:and|or|then|followed by|to) )");
    match after {
        _ if is_struck.is_match(after) => Sequel::HeldBack,
        _ if result.is_match(after) => Sequel::Result,
        _ if holds_back(clause) => Sequel::HeldBack,
        _ if names_a_time(clause) || has_a_purpose(clause) => Sequel::Occasion,
        _ if apart.is_match(after) => Sequel::Apart,
        _ => Sequel::Prose,
    }
}

/// Whether a code span is the first command of its entry, and if so what the words before it leave to a reader.
pub(super) fn as_first<'b>(before: &'b str, code: &str, after: &str) -> Option<&'b str> {
    let verb = pattern!(
        r"(?i-u)(?:\b(?:and|then|also|first|next|finally|now)\b,? *)*(?:\b((?:re-?)?run(?:ning)?|execute|ensure|verify|confirm|check|make sure)(?: that)?[*_]*:?)?[ *_]*$"
    )
    .captures(before)?;
    let (label, verb) = (before[..verb.get(0)?.start()].trim_end_matches([' ', '*', '_']), verb.get(1));
    let led = pattern!(r"(?i-u) (?:with|via|using)$").find(label).map(|it| &label[..it.start()]);
    let is_label = plain(label).is_empty()
        || label.ends_with([':', '|', '(', '-', '–', '—', '→'])
        || verb.is_some() && label.ends_with([',', '.'])
        || led.is_some();
    let is_ordered = verb.is_some_and(|it| it.as_str().to_lowercase().contains("run"));
    let (sequel, is_known) = (sequel(after), is_launched(code) || code.contains([' ', '/']));
    let fits = match sequel {
        // "`total` returns 3" is about a function.
        Sequel::Result => {
            is_known || is_ordered || !pattern!("^ (?:should |must )?(?:return|show|report|find)").is_match(after)
        }
        Sequel::Apart => true,
        Sequel::Prose => is_ordered || is_a_check(code) && is_known,
        Sequel::Occasion => is_a_check(code),
        Sequel::HeldBack => false,
    };
    let is_check = is_a_check(code) || sequel == Sequel::Result;
    let label = led.unwrap_or(label);
    (is_label && fits && (is_ordered || could_be_a_command(code)) && lets_run(label, is_check))
        .then(|| remark_in(label, code))
}

/// Whether a code span is a further command. If so, gives the start of `words`, which is about the command before it.
pub(super) fn as_further<'w>(words: &'w str, code: &str, after: &str) -> Option<&'w str> {
    let connector = pattern!(
        r"(?i-u)(?:^|[,;.+]|&&|\b(?:and|then|followed by|as well as))(?: *\b(?:and|then|also|finally|followed by|run)\b)*(?: *([a-z0-9 -]{1,24}):)? *$"
    )
    .captures(words)?;
    let (earlier, sequel) = (words[..connector.get(0)?.start()].trim_end(), sequel(after));
    let is_listed = pattern!(r"^(?:\([^()]*\))?$").is_match(earlier) && !connector[0].starts_with('.');
    let fits = match sequel {
        Sequel::Result => is_listed || code.contains([' ', '/']) || is_launched(code),
        Sequel::Apart => is_listed || is_a_check(code) && !earlier.ends_with('`'),
        Sequel::Prose | Sequel::Occasion => is_listed && is_a_check(code) && is_launched(code),
        Sequel::HeldBack => false,
    };
    let is_aside = words.matches('(').count() > words.matches(')').count()
        || holds_back(words)
        || has_a_purpose(words)
        || names_a_time(words);
    let is_named = connector
        .get(1)
        .map(|it| it.as_str())
        .is_none_or(|label| lets_run(label, is_a_check(code)) && remark_in(label, code).is_empty());
    (fits && is_named && !is_aside && could_be_a_command(code)).then_some(earlier)
}
