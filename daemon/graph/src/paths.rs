//! Helpers for paths relative to the root of a work tree. They use forward slashes, and the root itself is `""`.

/// Finds the last slash with a plain loop, which is faster than `str::rfind` on short names.
#[inline]
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

#[inline]
pub fn parent(path: &str) -> &str {
    &path[..last_slash(path).unwrap_or(0)]
}

#[inline]
pub fn name(path: &str) -> &str {
    &path[last_slash(path).map_or(0, |at| at + 1)..]
}

/// Removes all extensions from `path`: `src/a.test.ts` gives `src/a`.
pub fn without_extensions(path: &str) -> &str {
    let name = name(path);
    let dot = name.bytes().skip(1).position(|byte| byte == b'.').map_or(name.len(), |at| at + 1);
    &path[..path.len() - name.len() + dot]
}

/// Returns the name that other files use for this one: its stem, or its folder's name if it is an index file.
pub fn short_name(path: &str) -> &str {
    match name(without_extensions(path)) {
        "index" | "mod" | "__init__" if path.contains('/') => name(parent(path)),
        stem => stem,
    }
}

/// Returns `dir`, then each folder above it up to the root.
pub fn ancestors(dir: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::successors(Some(dir), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

pub fn child(dir: &str, name: &str) -> String {
    if dir.is_empty() { name.to_owned() } else { [dir, "/", name].concat() }
}

/// Resolves `relative` against `dir`. Returns `None` if the result would leave the root.
pub fn join(dir: &str, relative: &str) -> Option<String> {
    let mut path = String::with_capacity(dir.len() + relative.len() + 12);
    path.push_str(dir);
    for part in relative.split(['/']) {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}

/// Returns `path` relative to `dir`, or `None` if it is neither `dir` nor inside it.
pub fn below<'p>(path: &'p str, dir: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(dir)?;
    if dir.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Returns the entries of a sorted map whose paths are inside `dir`.
pub fn range_below<'m, K, V>(
    map: &'m std::collections::BTreeMap<K, V>,
    dir: &str,
) -> impl Iterator<Item = (&'m K, &'m V)> + use<'m, K, V>
where
    K: std::borrow::Borrow<str> + Ord,
{
    use std::ops::Bound::{Included, Unbounded};
    let prefix = child(dir, "");
    let entries = map.range::<str, _>((Included(prefix.as_str()), Unbounded));
    entries.take_while(move |(path, _)| (*path).borrow().starts_with(&prefix))
}
