//! Checks the text and the paths that people give to be remembered or searched for.

use nexus_api::memory::SearchQuery;
use nexus_api::{Problem, secrets};
use nexus_graph::paths;

use crate::search::{Citation, Query, fixed_part, has_lost, is_glob};
use crate::search_index::{Found, Shelf};
use crate::text::tidy;
use crate::{Memory, Patience, ResolvedPath, Result};

pub(super) const MAX_TEXT_CHARS: usize = 10_000;
pub(super) const MAX_LINE_CHARS: usize = 1_000;
const MAX_FILES: usize = 200;

/// Text that is fit to be kept, tidied. `what` names it in an error, which never repeats the text.
pub(super) fn accepted(what: &str, text: &str, max_chars: usize) -> Result<String> {
    if text.chars().nth(max_chars).is_some() {
        let long = Problem::bad_input("too-long", format!("the {what} is longer than {max_chars} characters"));
        return Err(long.hint("keep the point, and leave out logs and code"));
    }
    let text = tidy(text);
    secrets::refuse(what, &text)?;
    Ok(text)
}

pub(super) fn required(what: &str, text: &str, max_chars: usize) -> Result<String> {
    Some(accepted(what, text, max_chars)?)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Problem::bad_input("empty-text", format!("the {what} is empty")).hint("say it in a sentence"))
}

pub(super) fn optional(what: &str, text: Option<&str>, max_chars: usize) -> Result<Option<String>> {
    Ok(text.map(|text| accepted(what, text, max_chars)).transpose()?.filter(|text| !text.is_empty()))
}

/// The entries of a list with commas, which a glob's braces may hold too.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let ends_entry = move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '\n' || c == ',' && depth <= 0
    };
    list.split(ends_entry).map(str::trim).filter(|entry| !entry.is_empty())
}

pub(super) struct TypedPath<'t> {
    /// From the root.
    pub path: String,
    /// Lines or a symbol, from the `:` or `#` on.
    pub detail: &'t str,
    pub is_present: bool,
}

/// What a search was asked.
pub(super) struct Asked {
    files: Vec<String>,
    text: String,
    absent: Vec<String>,
}

impl Memory<'_> {
    pub(super) fn typed_path<'t>(&self, typed: &'t str) -> Result<TypedPath<'t>> {
        let locate = |written: &str, detail| {
            let ResolvedPath { path, is_present } = self.repo.resolve(written)?;
            Ok(TypedPath { path, detail, is_present })
        };
        // A file's own name may hold `#`, `:` or `*`, so the whole text is tried first.
        match (locate(typed, ""), typed.find([':', '#'])) {
            (Ok(whole), _) if whole.is_present => Ok(whole),
            _ if is_glob(typed) && !typed.contains('/') => {
                Ok(TypedPath { path: typed.into(), detail: "", is_present: true })
            }
            _ if is_glob(typed) => {
                let (dir, folder) = (fixed_part(typed), locate(fixed_part(typed), "")?);
                Ok(TypedPath { path: paths::child(&folder.path, typed[dir.len()..].trim_start_matches('/')), ..folder })
            }
            (_, Some(at)) if at > 0 => locate(&typed[..at], &typed[at..]),
            (whole, _) => whole,
        }
    }

    /// Paths to be recorded, from the root. Each must be there, or have been.
    pub(super) fn cited_paths(&mut self, typed: &[String]) -> Result<Vec<String>> {
        let typed: Vec<_> = typed.iter().flat_map(|list| split_list(list)).collect();
        if typed.len() > MAX_FILES {
            let many = Problem::bad_input("too-many-files", format!("{} files are more than {MAX_FILES}", typed.len()));
            return Err(many.hint("name their folder or a glob"));
        }
        let mut cited = Vec::new();
        for typed in typed {
            accepted("path", typed, MAX_LINE_CHARS)?;
            let TypedPath { path, detail, is_present } = self.typed_path(typed)?;
            if !is_present && !self.once_had(&path) {
                return Err(self.repo.no_such_file(typed, &path));
            }
            let is_folder = self.repo.root().join(&path).is_dir();
            let written = if path.is_empty() {
                "**".into()
            } else {
                format!("{path}{}{detail}", if is_folder { "/" } else { "" })
            };
            self.check_symbol(&written)?;
            cited.extend((!cited.contains(&written)).then_some(written));
        }
        Ok(cited)
    }

    /// Refuses, in the words of `blast`, a symbol that would be stale from the start.
    fn check_symbol(&mut self, written: &str) -> Result<()> {
        if let Some(Citation { path, symbol: Some(symbol), .. }) = Citation::listed(written)
            && has_lost(&*self.repo, &path, &symbol)
        {
            let target = vec![format!("{}#{symbol}", self.repo.root().join(path).display())];
            self.repo.blast_summary(target)?;
        }
        Ok(())
    }

    fn once_had(&mut self, path: &str) -> bool {
        self.repo.follow_renames(&[path.into()], Patience::Full);
        let departures = self.repo.renames().departures;
        departures.contains_key(path) || paths::range_below(departures, fixed_part(path)).next().is_some()
    }

    pub(super) fn changed_files(&mut self) -> Result<Vec<String>> {
        let change = self.repo.change()?;
        Ok(change.files.iter().map(ToString::to_string).collect())
    }

    pub(super) fn asked(&mut self, query: &SearchQuery) -> Result<Asked> {
        let text = query.text.as_deref().unwrap_or_default().trim().to_owned();
        let typed = split_list(query.files.as_deref().unwrap_or_default()).map(|typed| self.typed_path(typed));
        let typed = typed.collect::<Result<Vec<_>>>()?;
        let absent = typed.iter().filter(|it| !it.is_present).map(|it| it.path.clone()).collect();
        let mut files: Vec<_> = typed.into_iter().map(|it| it.path).collect();
        if text.is_empty() && files.is_empty() {
            let hint = "give words to look for, or --files a,b";
            if query.text.is_some() || query.files.is_some() {
                return Err(Problem::bad_input("empty-search", "the search is empty").hint(hint));
            }
            files = self.changed_files().map_err(|problem| problem.hint(hint))?;
        }
        // A path among the words is a file to ask about as well.
        let named = text
            .split_whitespace()
            .filter(|word| word.contains(['/', '.']))
            .filter_map(|word| self.repo.graph().find(word));
        files.extend(named.map(|id| self.repo.graph()[id].path.to_string()));
        Ok(Asked { files, text, absent })
    }

    /// What matches, and what to tell the asker. Nothing but mistyped paths is an error, not "no match".
    pub(super) fn search(&self, shelf: &Shelf, asked: &Asked, limit: usize) -> Result<(Found, Vec<String>)> {
        let files: Vec<_> = asked.files.iter().map(String::as_str).collect();
        let found = shelf.search(&*self.repo, &Query { files: &files, text: &asked.text, is_unasked: false }, limit);
        let unknown: Vec<_> =
            asked.absent.iter().filter(|path| !self.repo.renames().departures.contains_key(path.as_str())).collect();
        if found.1 == 0
            && asked.text.is_empty()
            && unknown.len() == files.len()
            && let Some(path) = unknown.first()
        {
            return Err(self.repo.no_such_file(path, path));
        }
        let absent =
            (!unknown.is_empty()).then(|| format!("the repository has no {}", nexus_api::memory::few(&unknown)));
        Ok((found, absent.into_iter().chain(shelf.doubt(&*self.repo)).collect()))
    }
}
