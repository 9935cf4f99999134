//! The places in which a command is meant as a gate. Anywhere else it is only mentioned, and is not run.

use crate::workflow::citation::has_extension;
use crate::workflow::expectation::says_nothing;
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
pub(super) fn is_a_check(command: &str) -> bool {
    let command = pattern!(r"^(?:\$ |! |cd [^ ]+ && |[A-Z_]+=[^ ]* )*").replace(command, "");
    let words = command.split(' ').filter(|word| !matches!(*word, "run" | "exec" | "-m"));
    let writes = pattern!(r"[ :](?:-u|(?:--)?(?:fix|write|update[A-Za-z-]*))(?: |$)").is_match(&command);
    !writes && words.take(if is_launched(&command) { 2 } else { 1 }).any(is_a_word_for_a_check)
}

/// Whether words are about another case or another time, or say what not to do.
fn has_a_condition(words: &str) -> bool {
    pattern!(
        r"(?i-u)\b(?:if|unless|when|once|after(?:wards)?|later|otherwise|instead|never|avoid|(?:do|must|should)(?: not|n(?u:['’])t)|not run|will|manual(?:ly)?|optional(?:ly)?|on (?:a )?(?:failure|error)|like|e\.g)\b|(?:^|[.;] )to "
    )
    .is_match(&pattern!(r"(?i-u)\bto (verify|check|confirm|test)\b").replace_all(words, "$1"))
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
    says_nothing(&text.to_lowercase())
        || !makes_a_claim(text)
            && (is_an_order || words.last().is_some_and(names) || words.len() < 3 && words.iter().any(names))
}

/// Whether a label lets the command after it run, and if so what it says that a reader must judge.
pub(super) fn under_label(label: &str, is_check: bool) -> Option<&str> {
    let label = label.trim_matches([' ', ':', '*', '_', '|', '.', ',', '(', '-', '–', '—', '→']);
    let label = label.trim_start_matches(|c: char| c.is_ascii_digit() || " |.)".contains(c));
    let announces = pattern!(
        r"(?i-u)^(?:(?:then|also|first|next|finally|now|to),? )*(?:run|execute|commands?|verify|check|ensure|confirm|automated|prints)\b"
    );
    let is_announced = announces.is_match(label)
        || says_nothing(&label.to_lowercase())
        || label.rsplit(' ').next().is_some_and(is_a_word_for_a_check);
    let is_allowed = label.is_empty() || (is_check || is_announced) && !has_a_condition(label);
    let is_short = label.split(' ').count() < 3 && !makes_a_claim(label);
    let is_mute =
        is_short || is_a_name(pattern!(r"(?i-u)^(?:then|also|first|next|finally|now),? ").replace(label, "").as_ref());
    (is_allowed && !label.to_lowercase().starts_with("expect")).then_some(if is_mute { "" } else { label })
}

/// What comes after a command, or after the list of them that it starts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sequel {
    /// As in `passes` or `– expected: 2 passing`.
    Result,
    /// Nothing, or something that is set apart.
    Apart,
    Prose,
    /// As in `on failure` or `(manual)`.
    PutOff,
}

pub(super) fn sequel(after: &str) -> Sequel {
    let result = pattern!(
        r"(?i-u)^(?:[\s(:,|*=>-]|(?u:[–—]))*(?:expect|(?u:→)|(?:(?:also|still|both|all|should|must|tests) )*(?:(?:pass|succeed|exit|fail|print|output|return|show|report|find)(?:e?s)?|(?:is |are |be )?(?:clean|green)|[0-9]+ passing|no errors)\b)"
    );
    let clause = pattern!(r"^[ (:–—-]+([^.,;`\n]{0,80})").captures(after);
    let apart = pattern!(r"^[ *]*(?:$|[\n.,;:|()+&=–—-]|(?:and|or|then|followed by|to) )");
    match after {
        _ if result.is_match(after) => Sequel::Result,
        _ if clause.is_some_and(|it| has_a_condition(&it[1])) => Sequel::PutOff,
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
    let bare = pattern!(r"(?i-u) (?:with|via|using)$").find(label).map(|it| &label[..it.start()]);
    let is_label = plain(label).is_empty()
        || label.ends_with([':', '|', '(', '-', '–', '—', '→'])
        || verb.is_some() && label.ends_with([',', '.'])
        || bare.is_some();
    let is_ordered = verb.is_some_and(|it| it.as_str().to_lowercase().contains("run"));
    let (sequel, is_known) = (sequel(after), is_launched(code) || code.contains([' ', '/']));
    let fits = match sequel {
        // "`total` returns 3" is about a function.
        Sequel::Result => {
            is_known || is_ordered || !pattern!("^ (?:should |must )?(?:return|show|report|find)").is_match(after)
        }
        Sequel::Apart => true,
        Sequel::Prose => is_ordered || is_a_check(code) && is_known,
        Sequel::PutOff => is_a_check(code),
    };
    let is_check = is_a_check(code) || sequel == Sequel::Result;
    under_label(bare.unwrap_or(label), is_check)
        .filter(|_| is_label && fits && (is_ordered || could_be_a_command(code)))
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
        Sequel::Prose | Sequel::PutOff => is_listed && is_a_check(code) && is_launched(code),
    };
    let is_aside = words.matches('(').count() > words.matches(')').count() || has_a_condition(words);
    let is_named = connector.get(1).is_none_or(|label| under_label(label.as_str(), is_a_check(code)) == Some(""));
    (fits && is_named && !is_aside && could_be_a_command(code)).then_some(earlier)
}
