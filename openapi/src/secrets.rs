//! Keeps credentials out of the text that Nexus stores.
//!
//! Text that a user gives goes through [`refuse`], and text that Nexus captures through [`redact`].

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Match, Regex, RegexBuilder};
use serde_json::Value;

use crate::Problem;

const LEFT_OUT: &str = "(a line with a credential is left out)";

/// Patterns that are credentials wherever they appear, each with its name for messages.
const FORMATS: [(&str, &str); 10] = [
    ("a private key", r"-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*?-----END [A-Z ]*PRIVATE KEY|.*)"),
    ("an AWS access key", r"\b(AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("a GitHub token", r"\b(gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{22})"),
    ("a GitLab token", r"\bglpat-[\w-]{20}"),
    ("a Slack token", r"\bxox[abeprs]-[0-9][\w-]{9}|hooks\.slack\.com/services/T\w+/B\w+/\w{16}"),
    ("a Stripe key", r"\b([sr]k_(live|test)|whsec)_[A-Za-z0-9]{16}"),
    ("a Google API key", r"\bAIza[\w-]{35}"),
    ("a registry token", r"\b(npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{30}|hf_[A-Za-z0-9]{30})"),
    ("an API key", r"\bsk-((ant|proj)-[\w-]{20}|[A-Za-z0-9]{20})|\bSG\.[\w-]{20,}\.[\w-]{20}"),
    ("a JSON web token", r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8}"),
];

/// Patterns such as `password = VALUE`, in which the value is a credential unless it is a placeholder or code.
const PLACES: [(&str, &str); 4] = [
    ("a password in a URL", r"://[^\s/:@]*:(?<value>[^\s/@]{3,})@"),
    ("an authorization header", r"(?i)\b(bearer|basic)\s+(?<generated>[\w.+/=~-]{16,})"),
    (
        "a password or key",
        r#"(?i)(pass(w(or)?d|phrase)|_(pass|pw)|(?-i:[a-z]Pass)|pwd|secret|token|(api|access|private|secret)[_ -]?key)["'`]?(\s*[:=]\s*|\s+is\s+)["'`]?(?<generated>[^\s"'`,;]{7,})"#,
    ),
    // `pass` has a stricter pattern because it is a common word, as in "the tests pass: 120/120".
    ("a password", r#"(?i)\bpass(=["']?|["']?\s*[:=]\s*["'])(?<generated>[^\s"'`,;]{7,})"#),
];

fn compile<const N: usize>(patterns: [(&'static str, &str); N]) -> [(&'static str, Regex); N] {
    patterns.map(|(name, pattern)| (name, RegexBuilder::new(pattern).unicode(false).build().expect("it is valid")))
}

/// The kind and the bytes of each credential in a text, with the known formats first.
fn credentials(text: &str) -> impl Iterator<Item = (&'static str, Range<usize>)> {
    static KNOWN: LazyLock<[(&str, Regex); FORMATS.len()]> = LazyLock::new(|| compile(FORMATS));
    static ASSIGNED: LazyLock<[(&str, Regex); PLACES.len()]> = LazyLock::new(|| compile(PLACES));
    let bytes = text.as_bytes();
    let known = KNOWN.iter().flat_map(|(kind, format)| format.find_iter(bytes).map(|found| (*kind, found.range())));
    let assigned = ASSIGNED.iter().flat_map(|(kind, place)| {
        place.captures_iter(bytes).filter_map(secret_value).map(|value| (*kind, value.range()))
    });
    known.chain(assigned)
}

fn secret_value(found: Captures) -> Option<Match> {
    let text = |value: &Match| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let given = found.name("value").filter(|value| !is_placeholder(&text(value)));
    given.or_else(|| found.name("generated").filter(|value| is_made_up(&text(value))))
}

/// What kind of credential some text seems to hold.
pub fn find(text: &str) -> Option<&'static str> {
    credentials(text).next().map(|(kind, _)| kind)
}

/// Fails if the text holds a credential. The error calls the text `what`, and never repeats it.
pub fn refuse(what: &str, text: &str) -> Result<(), Problem> {
    let Some(kind) = find(text) else { return Ok(()) };
    let problem = Problem::bad_input("credential", format!("the {what} seems to hold {kind}, and nothing was saved"));
    Err(problem.hint("say where the credential is kept, such as $API_KEY, and not what it is"))
}

/// The text with a note in place of each line that holds a credential. One note stands for all lines of a private key.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut found: Vec<_> = credentials(text).map(|(_, bytes)| bytes).collect();
    if found.is_empty() {
        return text.into();
    }
    found.sort_by_key(|bytes| bytes.start);
    let is_newline = |byte: &u8| *byte == b'\n';
    let (mut redacted, mut done) = (String::new(), 0);
    for Range { start, end } in found {
        if start >= done {
            let line_start = text.as_bytes()[done..start].iter().rposition(is_newline).map_or(done, |at| done + at + 1);
            redacted.extend([&text[done..line_start], LEFT_OUT]);
        }
        if end > done {
            done = text.as_bytes()[end..].iter().position(is_newline).map_or(text.len(), |at| end + at);
        }
    }
    (redacted + &text[done..]).into()
}

/// Redacts each string in a JSON value, and returns whether that changed any.
pub fn redact_json(value: &mut Value) -> bool {
    let redact_each = |any, inner| any | redact_json(inner);
    match value {
        Value::Array(items) => items.iter_mut().fold(false, redact_each),
        Value::Object(fields) => fields.values_mut().fold(false, redact_each),
        Value::String(text) if find(text).is_some() => {
            *text = redact(text).into_owned();
            true
        }
        _ => false,
    }
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_lowercase();
    value.starts_with(['$', '<', '{', '%', '*', '[', '…'])
        || ["pass", "password", "secret", "token", "pwd"].contains(&lower.as_str())
        || ["xxx", "your", "redacted", "..."].iter().any(|word| lower.contains(word))
}

/// Whether a value looks like a generated secret: it mixes letters and digits, and is not a phrase, a path or code.
fn is_made_up(value: &str) -> bool {
    let value = value.trim_end_matches(['.', ')']);
    let is_name = |part: &str| part.starts_with(char::is_alphabetic) && part.matches(char::is_numeric).count() <= 3;
    let is_member = value.contains('.') && value.split(['.', '/', ':']).take(2).all(is_name);
    let is_variable = value.contains('_') && !value.contains(char::is_lowercase);
    let is_code = is_member || is_variable || value.contains(['(', '<', '[']) || value.contains("://");
    let is_phrase = value.matches('-').count() > 0 && value.len() < 16 && !value.contains(char::is_uppercase);
    let is_mixed = value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
    is_mixed && !is_code && !is_phrase && !is_placeholder(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_of_a_credential_are_left_out() {
        let key = concat!("-----BEGIN RSA ", "PRIVATE KEY-----\nMIIEow\nIBAAKC\n");
        let end = concat!("-----END RSA ", "PRIVATE KEY-----");
        for (text, expected) in [
            ("één\nPASS=Xk29fjw0qLm3 and token=Xk29fjw0qLm3 é\ntwo\n".to_owned(), "één\nX\ntwo\n"),
            ("PASS=Xk29fjw0qLm3\nPASS=Xk29fjw0qLm3".into(), "X\nX"),
            ("password:\n  Xk29fjw0qLm3\nuser: app".into(), "password:\nX\nuser: app"),
            (format!("one\n{key}{end}\ntwo"), "one\nX\ntwo"),
            (format!("one\n{key}"), "one\nX"),
            ("never log the password\n".into(), "never log the password\n"),
        ] {
            assert_eq!(redact(&text), expected.replace('X', LEFT_OUT));
        }
    }

    #[test]
    fn credentials_are_found() {
        let body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        let prefixes =
            ["ghp_", "sk-", "sk-ant-", "sk_live_", "AIza", "npm_", "glpat-", "xoxb-1", "Bearer ", "API_KEY="];
        let others = [
            concat!("AKIA", "ABCDEFGHIJKLMNOP"),
            concat!("-----BEGIN RSA ", "PRIVATE KEY-----"),
            "postgres://app:tulip@db/shop",
            "the password is hunter22",
            "DB_PASS=Xk29fjw0qLm3",
            "PASS=Xk29fjw0qLm3",
            "smtpPass: Xk29fjw0qLm3",
            "auth: { pass: 'Xk29fjw0qLm3' }",
            "ADMIN_PW=Xk29fjw0qLm3",
            "the passphrase is Xk29fjw0qLm3",
            "\"password\": \"Tr0ub4dor&3\"",
            "AWS_SECRET_ACCESS_KEY = abc/K7defgh/ijklmn0pq",
        ];
        for text in prefixes.map(|prefix| format!("use {prefix}{body} here")).iter().map(String::as_str).chain(others) {
            assert!(find(text).is_some(), "{text}");
        }
    }

    #[test]
    fn talk_about_credentials_is_not_one() {
        for text in [
            "The token is refreshed every hour; never log the password",
            "token = process.env.API_TOKEN2",
            "password: hash256(input)",
            "api_key=$OPENAI_KEY1 and secret: <your-secret-1>",
            "postgres://user:password@localhost/db or redis://:${PASS}@host",
            "the token is base64-encoded",
            "send Bearer authentication-headers",
            "secret: S3_SECRET_NAME",
            "DB_PASS=$DB_PASS2 and bypass=route53zone",
            "the tests pass: node18+, and the second pass is utf8only",
            "fixed in 4be91c2f0d6a47e38b15c9a2d7e04f61a3b8c5d9, see task-runner-configuration-for-everything",
            "token: src/auth/token.ts:12",
        ] {
            assert_eq!(find(text), None, "{text}");
        }
    }
}
