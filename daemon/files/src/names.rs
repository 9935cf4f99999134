//! Matches the names that people type against real ones.

pub const MAX_SUGGESTIONS: usize = 5;

/// Returns the few candidates that are most like `input`.
pub fn nearest<'c>(input: &str, candidates: impl Iterator<Item = &'c str>) -> Vec<&'c str> {
    let input: String = input.to_lowercase().chars().take(256).collect();
    let mut ranked: Vec<_> =
        candidates.map(|name| (strsim::osa_distance(&input, &name.to_lowercase()), name)).collect();
    ranked.sort_unstable();
    ranked.dedup();
    ranked.into_iter().take(MAX_SUGGESTIONS).map(|(_, candidate)| candidate).collect()
}

/// Matches a glob. Brackets are also tried as plain characters, since a file name such as `[id]` can contain them.
pub fn glob_matches(glob: &str, path: &str) -> bool {
    fast_glob::glob_match(glob, path)
        || glob.contains('[') && fast_glob::glob_match(glob.replace('[', r"\[").replace(']', r"\]"), path)
}
