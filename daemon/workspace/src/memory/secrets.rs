//! Keeps credentials out of files that are shared through git and read into prompts.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// Formats that are credentials wherever they stand.
const FORMATS: [(&str, &str); 10] = [
    ("a private key", r"-----BEGIN [A-Z ]*PRIVATE KEY"),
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

/// Places where a value is a credential unless it is a placeholder or code.
const PLACES: [(&str, &str); 4] = [
    ("a password in a URL", r"://[^\s/:@]*:(?<value>[^\s/@]{3,})@"),
    ("an authorization header", r"(?i)\b(bearer|basic)\s+(?<generated>[\w.+/=~-]{16,})"),
    (
        "a password or key",
        r#"(?i)(pass(w(or)?d|phrase)|_(pass|pw)|(?-i:[a-z]Pass)|pwd|secret|token|(api|access|private|secret)[_ -]?key)["'`]?(\s*[:=]\s*|\s+is\s+)["'`]?(?<generated>[^\s"'`,;]{7,})"#,
    ),
    // Alone it is a common word, as in "the tests pass: 120/120".
    ("a password", r#"(?i)\bpass(=["']?|["']?\s*[:=]\s*["'])(?<generated>[^\s"'`,;]{7,})"#),
];

fn compile<const N: usize>(patterns: [(&'static str, &str); N]) -> [(&'static str, Regex); N] {
    patterns.map(|(name, pattern)| (name, RegexBuilder::new(pattern).unicode(false).build().expect("it is valid")))
}

/// What kind of credential some text seems to hold.
pub fn find(text: &str) -> Option<&'static str> {
    static KNOWN: LazyLock<[(&str, Regex); FORMATS.len()]> = LazyLock::new(|| compile(FORMATS));
    static ASSIGNED: LazyLock<[(&str, Regex); PLACES.len()]> = LazyLock::new(|| compile(PLACES));
    let holds_one = |place: &Regex| {
        place.captures_iter(text.as_bytes()).any(|found| {
            let group = |name| found.name(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
            group("value").is_some_and(|it| !is_placeholder(&it))
                || group("generated").is_some_and(|it| is_made_up(&it))
        })
    };
    let known = KNOWN.iter().find(|(_, format)| format.is_match(text.as_bytes()));
    known.or_else(|| ASSIGNED.iter().find(|(_, place)| holds_one(place))).map(|(name, _)| *name)
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_lowercase();
    value.starts_with(['$', '<', '{', '%', '*', '[', '…'])
        || ["pass", "password", "secret", "token", "pwd"].contains(&lower.as_str())
        || ["xxx", "your", "redacted", "..."].iter().any(|word| lower.contains(word))
}

/// Whether a value is neither a word, a path nor an expression, and so was made up to be secret.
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
    use super::find;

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
