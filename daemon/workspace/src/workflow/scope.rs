//! Which files a task may change.

use nexus_graph::{Graph, paths};

use super::citation::{self, has_extension};
use super::markdown::{Block, Span};
use super::plan::Task;

const GLOB_MARKS: [char; 3] = ['*', '{', '?'];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScopePath {
    /// A file, a folder or a glob. A file may lack its first folders.
    pub pattern: String,
    pub is_new: bool,
    /// Where it is written.
    pub file: String,
    pub range: std::ops::Range<usize>,
}

impl ScopePath {
    /// The paths in an entry of a scope, which may be mixed with remarks and prose.
    pub fn all_in(block: &Block, file: &str, source: &str) -> Vec<Self> {
        Self::with_remarks(block, file, source).into_iter().filter(|it| !it.1).map(|it| it.0).collect()
    }

    /// The paths that an entry allows, and those that it forbids. `allows` is what its label says, which words such as
    /// `except` and `do not touch` turn round.
    pub fn sorted(block: &Block, file: &str, source: &str, allows: bool) -> (Vec<Self>, Vec<Self>) {
        let exception = pattern!(
            r"(?i-u)\b(?:(except(?: for)?|excluding|other than|apart from|but not)|not|never|leave|avoid|(?:not|never|without|don(?u:['’])t)[*_]*\s(?:touch|modify|chang|edit)[a-z]*|no (?:changes?|edits?) (?:to|in))[*_:]*(?:\s+(?:the|any|anything|files?|in|under))*\s*$"
        );
        let forbidden_after = pattern!(
            r"(?i-u)^(?:[ (:*_-]|(?u:[–—]))*(?:(?:do not|don(?u:['’])t|never) (?:touch|modify|change|edit)(?: it)?|read[ -]only|(?:(?:is|are|stays?|remains?) )?(?:unchanged|untouched|out of scope|off limits)|must (?:not change|not be (?:changed|touched|modified|edited)|(?:stay|remain) unchanged))[ *_]*(?:$|[).;,\n])"
        );
        let mut paths = Self::with_remarks(block, file, source);
        paths.sort_by_key(|(path, _)| path.range.start);
        let (mut allowed, mut forbidden, mut end, mut is_turned) = (Vec::new(), Vec::new(), block.range.start, false);
        let (mut paths, mut was_allowed, mut is_excepted) = (paths.into_iter().peekable(), true, false);
        while let Some((path, is_remark)) = paths.next() {
            let before = &source[end.min(path.range.start)..path.range.start];
            let goes_on = pattern!(r"^(?: *\([^()]*\))?[ \n,/]*(?:(?:and|or|nor)[ \n]+)?$").is_match(before);
            end = path.range.end;
            let next = paths.peek().map(|(next, _)| next.range.start);
            let after = &source[end..next.unwrap_or(block.range.end).max(end)];
            let excepts_a_path = next.is_some() && exception.captures(after).is_some_and(|it| it.get(1).is_some());
            // In `a/` except `a/b`, and `c/` except `c/d`, the third path starts afresh.
            if !(is_turned && goes_on) || is_excepted && excepts_a_path {
                let words = exception.captures(before);
                let except = words.as_ref().and_then(|it| it.get(1));
                is_excepted = except.is_some();
                is_turned = match except {
                    Some(word) => (was_allowed || !allows) && !denies(&before[..word.start()], allows),
                    None => allows && words.is_some(),
                };
            }
            let is_partly_open = allows && !excepts_a_path && is_about_a_part(after);
            was_allowed = is_partly_open
                || allows != is_turned && !forbidden_after.is_match(&source[end..block.range.end.max(end)]);
            match was_allowed {
                _ if is_remark && !(is_turned && has_extension(&path.pattern)) => {}
                true => allowed.push(path),
                false => forbidden.push(path),
            }
        }
        (allowed, forbidden)
    }

    /// Each with whether it is a bare name in brackets, which is more likely a remark.
    fn with_remarks(block: &Block, file: &str, source: &str) -> Vec<(Self, bool)> {
        let [opening, closing] = ['(', ')'].map(|bracket| {
            source[block.range.clone()].match_indices(bracket).map(|(at, _)| block.range.start + at).collect::<Vec<_>>()
        });
        let read = |span: &Span, is_code: bool| {
            let count = |brackets: &[usize]| brackets.partition_point(|&at| at < span.range.start);
            let (pattern, _) = citation::split(&span.text)?;
            let before = source[block.range.start.min(span.range.start)..span.range.start].trim_end();
            let is_listed = is_code && (before.is_empty() || before.ends_with([',', ':']));
            let is_remark = count(&opening) > count(&closing) && !pattern.contains('/');
            let is_path = has_extension(&pattern)
                || pattern.contains('/') && (is_code || pattern.ends_with(['/', '*']) || before.is_empty());
            let is_new = pattern!(r"^[ –—-]*(?i-u)\(?(?:new|create|add)\b").is_match(&source[span.range.end..]);
            let is_prose = matches!(pattern.to_lowercase().as_str(), "e.g" | "i.e" | "n/a" | "none");
            let path = Self { pattern, is_new, file: file.into(), range: span.range.clone() };
            ((is_path || is_listed) && !is_prose).then_some((path, is_remark))
        };
        let words = block.words(source);
        let bare = words
            .iter()
            .filter_map(|word| read(word, false))
            .filter(|(it, _)| block.codes.is_empty() || it.pattern.contains('/'));
        block.codes.iter().filter_map(|code| read(code, true)).chain(bare).collect()
    }

    pub fn matches(&self, path: &str) -> bool {
        let pattern = self.pattern.trim_end_matches('/');
        let is_glob = pattern.contains(GLOB_MARKS);
        pattern == "."
            || !pattern.is_empty() && paths::below(path, pattern).is_some()
            || is_glob && paths::ancestors(path).any(|it| glob_matches(pattern, it))
            || is_glob && !pattern.contains('/') && glob_matches(pattern, paths::name(path))
    }

    /// The files that it stands for. A name that is not at the root stands for those that end with it.
    pub fn select_in<'g>(&self, graph: &'g Graph) -> Vec<&'g str> {
        let path = |id| &*graph[id].path;
        let literal = self.pattern.trim_end_matches('/');
        let exact: Vec<_> = match literal.contains(GLOB_MARKS) || matches!(literal, "" | ".") {
            true => graph.files().map(path).filter(|path| self.matches(path)).collect(),
            false => graph.find(literal).into_iter().chain(graph.files_below(literal)).map(path).collect(),
        };
        if exact.is_empty() && !self.is_new {
            graph.files().map(path).filter(|it| self.ends(it)).collect()
        } else {
            exact
        }
    }

    fn ends(&self, path: &str) -> bool {
        path.strip_suffix(&self.pattern).is_some_and(|folder| folder.ends_with('/'))
    }
}

/// Brackets may also be part of a name, as in a route's `[id]`.
pub(crate) fn glob_matches(glob: &str, path: &str) -> bool {
    fast_glob::glob_match(glob, path)
        || glob.contains('[') && fast_glob::glob_match(glob.replace('[', r"\[").replace(']', r"\]"), path)
}

/// Whether the words before an `except` have already turned the label round, as in `no files other than`.
fn denies(before: &str, allows: bool) -> bool {
    let clause = before.rsplit([';', '.']).next().unwrap_or_default();
    pattern!(r"(?i-u)\b(?:nothing|none)\b").is_match(clause)
        || allows && pattern!(r"(?i-u)\b(?:no|not|never|don(?u:['’])t)\b(?u:[^()])*\(?$").is_match(clause)
}

/// Whether the words after a path leave some of the file open to change.
fn is_about_a_part(after: &str) -> bool {
    pattern!(
        r"(?i-u)^(?u:['’])s\b|^ (?:exports?|exported|signatures?|api|public|interface|behaviou?r)\b|^(?u:[^;.])*\b(?:except|apart from|aside from|other than|besides|beyond|but for|unless)\b"
    )
    .is_match(after)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placing {
    Inside,
    Outside,
    Forbidden,
}

impl Task {
    /// The longest matching entry decides, so a file can be let out of a folder or into it.
    /// `exists` says whether there is a file at a path.
    pub fn placing(&self, path: &str, exists: impl Fn(&str) -> bool) -> Placing {
        let best = |entries: &[ScopePath]| {
            let matching = entries.iter().filter(|it| it.matches(path) || it.ends(path) && !exists(&it.pattern));
            matching.map(|it| (it.pattern == path || it.ends(path), it.pattern.len())).max()
        };
        match (best(&self.scope), best(&self.out_of_scope)) {
            (None, None) if self.scope.is_empty() => Placing::Inside,
            (None, None) => Placing::Outside,
            (inside, out) if inside >= out => Placing::Inside,
            _ => Placing::Forbidden,
        }
    }
}

pub fn patterns(entries: &[ScopePath]) -> Vec<String> {
    entries.iter().map(|entry| entry.pattern.clone()).collect()
}
