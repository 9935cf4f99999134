//! Finds the files, folders, globs and symbols that prose names.

use nexus_files::OWN_FILES;
use nexus_graph::paths;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// The file, folder or glob as it was written, without `./`, line numbers or a final slash.
    pub path: String,
    pub symbol: Option<String>,
    /// Whether the text can only be a path. `Node.js` and `and/or` count as paths only if such a file exists or
    /// existed.
    pub is_certain: bool,
}

pub fn is_glob(path: &str) -> bool {
    path.contains('*') || path.contains('{') && path.contains(',')
}

fn has_extension(path: &str) -> bool {
    paths::name(path).rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= 10
            && extension.starts_with(char::is_alphabetic)
            && extension.chars().all(char::is_alphanumeric)
    })
}

impl Citation {
    /// Reads `path`, `path:10-20`, `path#L10`, `path#symbol`, `path#Type.member` or `path:symbol`.
    pub fn parse(written: &str) -> Option<Self> {
        let (path, detail) = written.trim().split_once([':', '#']).unwrap_or((written.trim(), ""));
        let path = path.replace('\\', "/");
        let path =
            path.strip_suffix(')').and_then(|path| path.rsplit_once(" (")).map_or(&*path, |(path, _remark)| path);
        let is_own = |own: &&str| format!("/{}", path.trim_start_matches("./")).starts_with(own);
        if detail.starts_with("//") || path.starts_with(['/', '~']) || OWN_FILES.iter().any(is_own) {
            return None;
        }
        let is_line = detail.trim_start_matches('L').starts_with(|c: char| c.is_ascii_digit());
        let name = detail.trim_end_matches("()").replace("::", ".");
        let is_a_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
        let is_symbol = !is_line && name.split('.').all(is_a_name);
        let is_domain = path.split_once('/').is_some_and(|(first, _)| !first.starts_with('.') && first.contains('.'));
        let is_elsewhere = is_domain || path.starts_with(['@', '$']) || path.starts_with("./");
        let is_shaped = has_extension(path) || path.ends_with(['/', '*']);
        let is_certain = is_shaped && (is_line || path.trim_end_matches('/').contains('/') && !is_elsewhere);
        let path = paths::join("", path).filter(|path| path.contains(char::is_alphanumeric))?;
        Some(Self { symbol: (is_symbol && has_extension(&path)).then_some(name), path, is_certain })
    }

    /// Parses an entry of a list that holds nothing but paths, and so is certainly a path.
    pub fn listed(written: &str) -> Option<Self> {
        Self::parse(written).map(|citation| Self { is_certain: true, ..citation })
    }
}

/// Strips the punctuation of a sentence from a word. Balanced brackets stay, since they may be part of a path.
fn bare(mut word: &str) -> &str {
    loop {
        let is_open = |open, close| word.matches(open).count() > word.matches(close).count();
        let unwrapped = ["()", "[]", "**", "__"].iter().find_map(|pair| {
            word.strip_prefix(&pair[..1])?
                .strip_suffix(&pair[1..])
                .filter(|inner| !inner.contains(&pair[1..]) || inner.starts_with(&pair[..1]))
        });
        let shorter = unwrapped
            .or_else(|| {
                word.strip_suffix(['.', ',', ':', '!', '?']).or(word.strip_suffix("'s")).or(word.strip_suffix("’s"))
            })
            .or_else(|| word.strip_prefix(['\'', '‘']).or(word.strip_suffix(['\'', '’'])))
            .or_else(|| word.strip_prefix('(').filter(|_| is_open('(', ')')))
            .or_else(|| word.strip_prefix('[').filter(|_| is_open('[', ']')))
            .or_else(|| word.strip_suffix(')').filter(|_| is_open(')', '(')))
            .or_else(|| word.strip_suffix(']').filter(|_| is_open(']', '[')));
        match shorter {
            Some(shorter) => word = shorter,
            None => return word,
        }
    }
}

/// Finds the citations in one line. With `lists_paths`, each code span counts as one path, whatever it looks like.
pub fn citations(line: &str, lists_paths: bool, found: &mut Vec<Citation>) {
    const MAX_PATH_BYTES: usize = 1_000;
    let is_gap = |c: char| c.is_whitespace() || "\"<>|;=“”、。，（）「」：".contains(c);
    for (at, span) in line.split('`').enumerate() {
        let is_code = at % 2 == 1;
        let is_path = |span: &str| span.contains('/') || has_extension(span.split([':', '#']).next().unwrap_or(span));
        if is_code && lists_paths {
            found.extend(
                Citation::parse(span)
                    .map(|citation| Citation { is_certain: citation.is_certain && !span.contains(' '), ..citation }),
            );
            continue;
        }
        let words = span.split(is_gap).filter(|word| word.len() <= MAX_PATH_BYTES && word.contains(['/', '.', '\\']));
        let words = words.flat_map(|word| word.split("](")).flat_map(|word| {
            let has_braces = word.contains('{');
            word.split(move |c| c == ',' && !has_braces)
        });
        found.extend(words.map(bare).filter(|word| is_path(word) || word.contains('\\')).filter_map(Citation::parse));
    }
}

#[cfg(test)]
mod tests {
    /// Lists the citations of a line, with `?` after each that is not certain to be a path.
    fn cited(line: &str, lists_paths: bool) -> String {
        let mut found = Vec::new();
        super::citations(line, lists_paths, &mut found);
        let show = |citation: &super::Citation| {
            let symbol = citation.symbol.as_ref().map(|symbol| format!("#{symbol}")).unwrap_or_default();
            format!("{}{symbol}{}", citation.path, if citation.is_certain { "" } else { "?" })
        };
        found.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn paths_are_found_however_they_are_written() {
        assert_eq!(cited("`src/a.ts:61` – see (src/b.ts), **src/c.ts**.", false), "src/a.ts src/b.ts src/c.ts");
        assert_eq!(cited("src/a.ts,src/b.ts and src\\c.ts's total", false), "src/a.ts src/b.ts src/c.ts");
        assert_eq!(
            cited("[the sum](src/a.ts#L3) a.ts:7 src/a.ts#Cart.total", false),
            "src/a.ts a.ts src/a.ts#Cart.total"
        );
        assert_eq!(
            cited("app/(shop)/[id]/page.tsx or src/*.{ts,tsx}", false),
            "app/(shop)/[id]/page.tsx src/*.{ts,tsx}?"
        );
        assert_eq!(cited("in src/billing/, or **/*.sql.", false), "src/billing **/*.sql");
        assert_eq!(cited("`my dir/a b.ts`, `src/a b.ts`, `Makefile`", true), "my dir/a b.ts? src/a b.ts? Makefile?");
    }

    #[test]
    fn what_only_looks_like_a_path_is_not_certain() {
        assert_eq!(cited("Node.js and/or github.com/a/b.js", false), "Node.js? and/or? github.com/a/b.js?");
        assert_eq!(cited("https://example.com/a.js /etc/hosts ../a.ts 1.5 .opencode/handoffs/a.json", false), "");
    }
}
