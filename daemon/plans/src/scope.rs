//! Decides which files a task may change.

use nexus_files::glob_matches;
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
    /// The file and the range in which the path is written.
    pub file: String,
    pub range: std::ops::Range<usize>,
}

/// An entry under `In` or `Out`: a list of paths, and then perhaps a remark.
pub(super) struct ScopeEntry {
    pub paths: Vec<ScopePath>,
    pub has_remark: bool,
    /// The paths that the remark names. They are not a part of the scope.
    pub unread: Vec<ScopePath>,
}

impl ScopeEntry {
    pub fn read(block: &Block, file: &str, source: &str) -> Self {
        let mut candidates = ScopePath::candidates(block, file, source).into_iter().peekable();
        let (mut paths, mut end) = (Vec::new(), block.range.start);
        loop {
            let separator =
                if paths.is_empty() { pattern!(r#"^[\s*_"\[]*$"#) } else { pattern!(r#"^\s*,[\s>*_"\[]*$"#) };
            let is_next =
                |path: &ScopePath| source.get(end..path.range.start).is_some_and(|gap| separator.is_match(gap));
            let Some(path) = candidates.next_if(is_next) else { break };
            end = path.range.end + path_suffix(&source[path.range.end..]).len();
            paths.push(path);
        }
        let rest = source.get(end..block.range.end).unwrap_or_default();
        Self {
            paths,
            has_remark: !rest.trim_matches([' ', '\t', '\n', '.', ',', ';']).is_empty(),
            unread: candidates.filter(ScopePath::has_folder_or_extension).collect(),
        }
    }
}

/// Returns the text after a path that still belongs to it: the end of its emphasis or link, and `(new)`.
fn path_suffix(after: &str) -> &str {
    let suffix = pattern!(r#"^(?:\]\([^()\s]*\))?[*_"]*(?:[ \t\n]*[*_]*\((?i-u:new)\)[*_]*)?"#).find(after);
    suffix.map_or("", |suffix| suffix.as_str())
}

impl ScopePath {
    /// Finds the paths in a block, wherever they stand in it.
    pub(super) fn all_in(block: &Block, file: &str, source: &str) -> Vec<Self> {
        Self::candidates(block, file, source).into_iter().filter(Self::has_folder_or_extension).collect()
    }

    /// Finds the code spans that could be paths and the words that look like paths, in the order of the text.
    fn candidates(block: &Block, file: &str, source: &str) -> Vec<Self> {
        let read = |span: &Span| {
            let (pattern, _) = citation::split(&span.text)?;
            let is_abbreviation = matches!(pattern.to_lowercase().as_str(), "e.g" | "i.e" | "n/a");
            let is_new = path_suffix(&source[span.range.end..]).to_lowercase().contains("(new)");
            (!is_abbreviation).then(|| Self { pattern, is_new, file: file.into(), range: span.range.clone() })
        };
        let mut paths: Vec<_> = block.words(source).iter().filter_map(read).collect();
        paths.retain(Self::has_folder_or_extension);
        paths.extend(block.codes.iter().filter_map(read));
        paths.sort_by_key(|path| path.range.start);
        paths
    }

    fn has_folder_or_extension(&self) -> bool {
        self.pattern.contains('/') || has_extension(&self.pattern)
    }

    pub fn matches(&self, path: &str) -> bool {
        let pattern = self.pattern.trim_end_matches('/');
        let is_glob = pattern.contains(GLOB_MARKS);
        pattern == "."
            || !pattern.is_empty() && paths::below(path, pattern).is_some()
            || is_glob && paths::ancestors(path).any(|ancestor| glob_matches(pattern, ancestor))
            || is_glob && !pattern.contains('/') && glob_matches(pattern, paths::name(path))
    }

    /// Lists the files that this entry stands for. If none matches from the root, it lists those whose path ends with
    /// it.
    pub fn select_in<'g>(&self, graph: &'g Graph) -> Vec<&'g str> {
        let path = |id| &*graph[id].path;
        let literal = self.pattern.trim_end_matches('/');
        let exact: Vec<_> = if literal.contains(GLOB_MARKS) || matches!(literal, "" | ".") {
            graph.files().map(path).filter(|path| self.matches(path)).collect()
        } else {
            graph.find(literal).into_iter().chain(graph.files_below(literal)).map(path).collect()
        };
        if exact.is_empty() && !self.is_new {
            graph.files().map(path).filter(|file| self.ends(file)).collect()
        } else {
            exact
        }
    }

    fn ends(&self, path: &str) -> bool {
        path.strip_suffix(&self.pattern).is_some_and(|folder| folder.ends_with('/'))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScopeMatch {
    Inside,
    Outside,
    Forbidden,
}

impl Task {
    /// Checks a path against the scope. The longest matching entry decides, so one file can be an exception to its
    /// folder.
    ///
    /// `exists` says whether there is a file at a path.
    pub fn scope_match(&self, path: &str, exists: impl Fn(&str) -> bool) -> ScopeMatch {
        let best = |entries: &[ScopePath]| {
            let matching =
                entries.iter().filter(|entry| entry.matches(path) || entry.ends(path) && !exists(&entry.pattern));
            matching.map(|entry| (entry.pattern == path || entry.ends(path), entry.pattern.len())).max()
        };
        match (best(&self.scope), best(&self.out_of_scope)) {
            (None, None) if self.scope.is_empty() && !self.has_unreadable_scope => ScopeMatch::Inside,
            (None, None) => ScopeMatch::Outside,
            (inside, out) if inside >= out => ScopeMatch::Inside,
            _ => ScopeMatch::Forbidden,
        }
    }
}

pub fn patterns(entries: &[ScopePath]) -> Vec<String> {
    entries.iter().map(|entry| entry.pattern.clone()).collect()
}
