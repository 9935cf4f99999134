//! Matches the names that people type against real ones.

pub const MAX_SUGGESTIONS: usize = 5;

/// The few candidates that are most like `typed`.
pub fn nearest<'c>(typed: &str, candidates: impl Iterator<Item = &'c str>) -> Vec<&'c str> {
    let typed: String = typed.to_lowercase().chars().take(256).collect();
    let mut ranked: Vec<_> = candidates.map(|it| (strsim::osa_distance(&typed, &it.to_lowercase()), it)).collect();
    ranked.sort_unstable();
    ranked.dedup();
    ranked.into_iter().take(MAX_SUGGESTIONS).map(|(_, candidate)| candidate).collect()
}

/// Brackets may also be part of a name, as in a route's `[id]`.
pub fn glob_matches(glob: &str, path: &str) -> bool {
    fast_glob::glob_match(glob, path)
        || glob.contains('[') && fast_glob::glob_match(glob.replace('[', r"\[").replace(']', r"\]"), path)
}
