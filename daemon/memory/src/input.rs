//! Checks the text and the paths that people give to be remembered or searched for.

use nexus_api::memory::SearchQuery;
use nexus_api::{Problem, secrets};
use nexus_graph::paths;

use crate::search::{Citation, Query, fixed_part, has_lost, is_glob};
use crate::search_index::{Found, SearchIndex};
use crate::text::tidy;
use crate::{Memory, ResolvedPath, Result, Wait};

pub(super) const MAX_TEXT_CHARS: usize = 10_000;
pub(super) const MAX_LINE_CHARS: usize = 1_000;
const MAX_FILES: usize = 200;

/// Checks and tidies a text that is to be stored. An error calls it `what`, and never quotes it.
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

/// Splits a list at its commas and line breaks. A comma between the braces of a glob does not split.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let ends_entry = move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '\n' || c == ',' && depth <= 0
    };
    list.split(ends_entry).map(str::trim).filter(|entry| !entry.is_empty())
}

pub(super) struct InputPath<'t> {
    /// The path from the root.
    pub path: String,
    /// The lines or the symbol after the path, including the `:` or `#`.
    pub detail: &'t str,
    pub is_present: bool,
}

/// The checked files and words of a search.
pub(super) struct SearchInput {
    files: Vec<String>,
    text: String,
    absent: Vec<String>,
}

impl Memory<'_> {
    pub(super) fn input_path<'t>(&self, input: &'t str) -> Result<InputPath<'t>> {
        let locate = |written: &str, detail| {
            let ResolvedPath { path, is_present } = self.repo.resolve(written)?;
            Ok(InputPath { path, detail, is_present })
        };
        // A file's own name may hold `#`, `:` or `*`, so the whole text is tried first.
        match (locate(input, ""), input.find([':', '#'])) {
            (Ok(whole), _) if whole.is_present => Ok(whole),
            _ if is_glob(input) && !input.contains('/') => {
                Ok(InputPath { path: input.into(), detail: "", is_present: true })
            }
            _ if is_glob(input) => {
                let (dir, folder) = (fixed_part(input), locate(fixed_part(input), "")?);
                Ok(InputPath { path: paths::child(&folder.path, input[dir.len()..].trim_start_matches('/')), ..folder })
            }
            (_, Some(at)) if at > 0 => locate(&input[..at], &input[at..]),
            (whole, _) => whole,
        }
    }

    /// Resolves the paths that are to be recorded. Each must exist now, or have existed in git's history.
    pub(super) fn cited_paths(&mut self, input: &[String]) -> Result<Vec<String>> {
        let input: Vec<_> = input.iter().flat_map(|list| split_list(list)).collect();
        if input.len() > MAX_FILES {
            let many = Problem::bad_input("too-many-files", format!("{} files are more than {MAX_FILES}", input.len()));
            return Err(many.hint("name their folder or a glob"));
        }
        let mut cited = Vec::new();
        for input in input {
            accepted("path", input, MAX_LINE_CHARS)?;
            let InputPath { path, detail, is_present } = self.input_path(input)?;
            if !is_present && !self.existed_earlier(&path) {
                return Err(self.repo.no_such_file(input, &path));
            }
            let is_folder = self.repo.root().join(&path).is_dir();
            let written = if path.is_empty() {
                "**".into()
            } else {
                format!("{path}{}{detail}", if is_folder { "/" } else { "" })
            };
            self.check_symbol(&written)?;
            if !cited.contains(&written) {
                cited.push(written);
            }
        }
        Ok(cited)
    }

    /// Refuses a symbol that the file does not have, with the error that `blast` gives for it.
    fn check_symbol(&mut self, written: &str) -> Result<()> {
        if let Some(Citation { path, symbol: Some(symbol), .. }) = Citation::listed(written)
            && has_lost(&*self.repo, &path, &symbol)
        {
            let target = vec![format!("{}#{symbol}", self.repo.root().join(path).display())];
            self.repo.blast_summary(target)?;
        }
        Ok(())
    }

    fn existed_earlier(&mut self, path: &str) -> bool {
        self.repo.follow_renames(&[path.into()], Wait::Full);
        let removals = self.repo.renames().removals;
        removals.contains_key(path) || paths::range_below(removals, fixed_part(path)).next().is_some()
    }

    pub(super) fn changed_files(&mut self) -> Result<Vec<String>> {
        let change = self.repo.change()?;
        Ok(change.files.iter().map(ToString::to_string).collect())
    }

    pub(super) fn search_input(&mut self, query: &SearchQuery) -> Result<SearchInput> {
        let text = query.text.as_deref().unwrap_or_default().trim().to_owned();
        let input = split_list(query.files.as_deref().unwrap_or_default()).map(|input| self.input_path(input));
        let input = input.collect::<Result<Vec<_>>>()?;
        let absent = input.iter().filter(|given| !given.is_present).map(|given| given.path.clone()).collect();
        let mut files: Vec<_> = input.into_iter().map(|given| given.path).collect();
        if text.is_empty() && files.is_empty() {
            let hint = "give words to look for, or --files a,b";
            if query.text.is_some() || query.files.is_some() {
                return Err(Problem::bad_input("empty-search", "the search is empty").hint(hint));
            }
            files = self.changed_files().map_err(|problem| problem.hint(hint))?;
        }
        // A word that is the path of a file also counts as one of the files of the search.
        let named = text
            .split_whitespace()
            .filter(|word| word.contains(['/', '.']))
            .filter_map(|word| self.repo.graph().find(word));
        files.extend(named.map(|id| self.repo.graph()[id].path.to_string()));
        Ok(SearchInput { files, text, absent })
    }

    /// Returns the matches, and notes for the user. A search for nothing but unknown paths is an error.
    pub(super) fn search(
        &self,
        search_index: &SearchIndex,
        search_input: &SearchInput,
        limit: usize,
    ) -> Result<(Found, Vec<String>)> {
        let files: Vec<_> = search_input.files.iter().map(String::as_str).collect();
        let found = search_index.search(
            &*self.repo,
            &Query { files: &files, text: &search_input.text, is_unasked: false },
            limit,
        );
        let unknown: Vec<_> = search_input
            .absent
            .iter()
            .filter(|path| !self.repo.renames().removals.contains_key(path.as_str()))
            .collect();
        if found.1 == 0
            && search_input.text.is_empty()
            && unknown.len() == files.len()
            && let Some(path) = unknown.first()
        {
            return Err(self.repo.no_such_file(path, path));
        }
        let absent =
            (!unknown.is_empty()).then(|| format!("the repository has no {}", nexus_api::memory::few(&unknown)));
        Ok((found, absent.into_iter().chain(search_index.history_warning(&*self.repo)).collect()))
    }
}
