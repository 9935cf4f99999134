//! Classifies an import specifier by its text alone.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const NODE_BUILTINS: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process punycode \
    querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Specifier<'a> {
    Relative,
    /// A module of the runtime, such as `node:fs` or `bun:test`.
    Builtin,
    /// A specifier with a scheme, such as `https://..`, `jsr:..` or `virtual:..`.
    Url,
    /// A specifier that cannot be a package name, such as `@/a`, `~/a`, `#a` or `/a`.
    Alias,
    Package {
        name: &'a str,
        subpath: &'a str,
    },
}

impl<'a> Specifier<'a> {
    pub fn of(text: &'a str) -> Self {
        let head = text.split(['/']).next().unwrap_or(text);
        match head {
            "." | ".." => Self::Relative,
            _ if head.starts_with("node:") || head.starts_with("bun:") => Self::Builtin,
            _ if head.as_bytes().contains(&b':') => Self::Url,
            _ if head.is_empty() || head == "@" || head.starts_with(['~', '#', '$']) => Self::Alias,
            _ => {
                let end = text.match_indices(['/']).nth(usize::from(head.starts_with('@')));
                let (name, subpath) = end.map_or((text, ""), |(at, _)| (&text[..at], &text[at + 1..]));
                Self::Package { name, subpath }
            }
        }
    }

    pub fn is_builtin(self) -> bool {
        static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| NODE_BUILTINS.split(' ').collect());
        match self {
            Self::Package { name, .. } => NAMES.contains(name),
            other => other == Self::Builtin,
        }
    }

    /// Strips a bundler's loaders and query: `raw-loader!./a.txt?inline` gives `./a.txt`.
    pub fn bare(text: &str) -> &str {
        if !text.bytes().any(|byte| matches!(byte, b'!' | b'?' | b'#')) {
            return text;
        }
        let text = text.rsplit('!').next().unwrap_or(text);
        let end = text.match_indices(['?', '#']).map(|(at, _)| at).find(|&at| at > 0);
        &text[..end.unwrap_or(text.len())]
    }
}

/// Matches `text` against a pattern, and returns the part that `*` stands for. That is empty if the pattern has no `*`.
pub(crate) fn match_pattern<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    // Compare the prefix first, since nearly all patterns differ from the text within a few bytes.
    let same = pattern.bytes().zip(text.bytes()).take_while(|&(wanted, byte)| wanted == byte && byte != b'*').count();
    match pattern.get(same..)?.strip_prefix('*') {
        Some(suffix) => text[same..].strip_suffix(suffix),
        None => (pattern == text).then_some(""),
    }
}

/// Returns the entry whose key equals `text`, or else the matching pattern with the longest prefix, and what `*`
/// matched.
pub(super) fn best_match<T>(
    entries: impl DoubleEndedIterator<Item = (impl AsRef<str>, T)>,
    text: &str,
) -> Option<(T, &str)> {
    let matches = entries.rev().filter_map(|(key, value)| {
        let (key, star) = (key.as_ref(), match_pattern(key.as_ref(), text)?);
        Some(((key.find('*').unwrap_or(usize::MAX), key.len()), value, star))
    });
    matches.max_by_key(|(rank, ..)| *rank).map(|(_, value, star)| (value, star))
}
