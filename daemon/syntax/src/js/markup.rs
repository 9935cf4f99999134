//! Finds the names that a component's markup uses in its tags, directives and expressions.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::pattern;

/// Reserved words, which appear in most scripts but can never name a variable.
const RESERVED: &str = "arguments as async await break case catch class const continue debugger default delete do else \
    enum eval export extends false finally for function if implements import in instanceof interface let new null \
    package private protected public return static super switch this throw true try typeof var void while with yield";

static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_$][A-Za-z0-9_$]*(?:\.[A-Za-z_$][A-Za-z0-9_$]*)*"));
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?s)<!--.*?(?:-->|\z)|<(?<tag>[A-Za-z][A-Za-z0-9_.-]*)|(?<brace>\{)",
        r#"|[ \t\n](?<directive>(?:v-|[:@#]|[a-z]+:)[A-Za-z0-9_.:\[\]-]*)(?:=(?<value>"[^"]*"|'[^']*'))?"#,
    ))
});

/// The set of names that appear in a component's scripts.
pub(super) struct ScriptNames<'s>(FxHashSet<&'s str>);

impl<'s> ScriptNames<'s> {
    pub fn of(scripts: impl Iterator<Item = &'s str>) -> Self {
        let mut words: FxHashSet<_> =
            scripts.flat_map(|script| PATH.find_iter(script)).map(|path| first_name(path.as_str())).collect();
        for word in RESERVED.split(' ') {
            words.remove(word);
        }
        Self(words)
    }

    /// Rewrites `markup` as JavaScript with one statement, such as `cart.total;`, on the line of each use.
    pub fn as_statements(&self, markup: &str) -> String {
        let mut statements = Statements { markup, text: String::new(), read: 0, behind: 0 };
        let mut add = |at: usize, path: &str| {
            // Svelte reads the store `count` as `$count`.
            let known = [path, path.trim_start_matches('$')].into_iter().find(|name| self.0.contains(first_name(name)));
            // A member of a markup-only variable is written as `this.member`, because a top-level `this` has an unknown
            // type.
            match (known, path.split_once('.')) {
                _ if is_member(markup, at) => statements.write(at, "this.", path),
                (Some(known), _) => statements.write(at + path.len() - known.len(), "", known),
                (None, Some((first, members))) => statements.write(at + first.len() + 1, "this.", members),
                (None, None) => {}
            }
        };
        // Pug has no delimiters around code, so all of its text is searched for names.
        let is_indented = markup.contains("lang=\"pug\"");
        let mut at = if is_indented { markup.len() } else { 0 };
        let expressions = |add: &mut dyn FnMut(usize, &str), start: usize, end: usize| {
            for path in PATH.find_iter(&markup[start..end]) {
                add(start + path.start(), path.as_str());
            }
        };
        expressions(&mut add, 0, at);
        while let Some(found) = CODE.captures_at(markup, at) {
            at = found.get(0).map_or(markup.len(), |all| all.end());
            if let Some(name) = found.name("tag").or(found.name("directive")) {
                let word = name.as_str().rsplit(':').next().unwrap_or_default().trim_matches(['[', ']', '.']);
                let camel = camel_case(if name.as_str().starts_with("v-") {
                    name.as_str().split([':', '.']).next().unwrap_or(word)
                } else {
                    word
                });
                let (first, rest) = camel.split_at(camel.len().min(1));
                let is_tag = found.name("tag").is_some();
                // `<my-list>` refers to `MyList`, but `<button>` does not refer to `Button`.
                let pascal = (is_tag && word.contains('-')).then(|| first.to_uppercase() + rest);
                let is_element = is_tag && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
                let is_shorthand = is_tag
                    || name.as_str().starts_with("v-")
                    || !name.as_str().starts_with([':', '@', '#'])
                    || found.name("value").is_none();
                let camel = if !is_element && is_shorthand { Some(camel) } else { None };
                for path in pascal.iter().chain(&camel).filter_map(|spelling| PATH.find(spelling)) {
                    add(name.start(), path.as_str());
                }
            }
            if let Some(value) = found.name("value") {
                expressions(&mut add, value.start(), value.end());
            } else if let Some(brace) = found.name("brace") {
                at = closing_brace(markup, brace.start());
                expressions(&mut add, brace.start(), at);
            }
        }
        statements.move_to(markup.len(), 0);
        statements.text
    }
}

/// Writes the code that replaces markup. Each name keeps its line, and also its column if there is room.
struct Statements<'m> {
    markup: &'m str,
    text: String,
    /// The offset in the markup up to which code has been written.
    read: usize,
    /// How many characters shorter the code's last line is than the markup's.
    behind: isize,
}

impl Statements<'_> {
    /// Writes the statement `prefix + path`, with `path` at the position of the markup's offset `at`.
    fn write(&mut self, at: usize, prefix: &str, path: &str) {
        self.move_to(at, prefix.len());
        let start = self.text.len();
        self.text.extend([prefix, path]);
        if !path.is_empty() {
            self.text.push(';');
        }
        self.behind -= (self.text.len() - start) as isize;
    }

    /// Writes line breaks and spaces up to `margin` columns before the position of the markup's offset `at`.
    fn move_to(&mut self, at: usize, margin: usize) {
        if let Some(passed) = self.markup.get(self.read..at) {
            self.read = at;
            self.text.extend(passed.matches('\n'));
            self.behind = match passed.rsplit_once('\n') {
                Some((_, last)) => last.chars().count() as isize,
                None => self.behind + passed.chars().count() as isize,
            };
        }
        let padding = (self.behind - margin as isize).max(0);
        self.text.extend(std::iter::repeat_n(' ', padding as usize));
        self.behind -= padding;
    }
}

fn is_member(markup: &str, at: usize) -> bool {
    markup[..at].ends_with('.') && !markup[..at].ends_with("...")
}

fn first_name(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

fn camel_case(kebab: &str) -> String {
    let mut words = kebab.split('-');
    let first = words.next().unwrap_or_default().to_owned();
    words.filter(|word| !word.is_empty()).fold(first, |camel, word| camel + &word[..1].to_uppercase() + &word[1..])
}

fn closing_brace(markup: &str, open: usize) -> usize {
    let mut depth = 0;
    let closes = |byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    };
    markup[open..].bytes().position(closes).map_or(markup.len(), |at| open + at + 1)
}
