//! Parses the places in the code that a text cites: `path`, `path:12`, `path:3-9,20` and `path#symbol`.

use std::ops::{Range, RangeInclusive};

use nexus_api::render::markdown_code;
use nexus_graph::paths;

use super::markdown::{Block, Span};

pub type Lines = RangeInclusive<u32>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    File,
    Lines(Lines),
    Symbol(String),
}

#[derive(Clone, Debug)]
pub struct Citation {
    /// The path as it is written. It may lack its folder, or lead out of the repository.
    pub path: String,
    /// The cited parts of the file. A list of lines gives several.
    pub targets: Vec<Target>,
    pub pin: Option<Pin>,
    /// Whether the text can only be a path. `res.json` and `text/html` could be something else.
    pub is_certain: bool,
    pub file: String,
    pub line: u32,
    /// Where the citation is written, including its backticks and its pin.
    pub range: Range<usize>,
    /// For a link, the text before its path, such as `[total](../../`.
    pub link: Option<String>,
}

/// The version that a citation refers to, if that is not the plan's commit. It is written `` `a.ts:3` (at 4be91c2) ``.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub commit: String,
    /// The id of the file's content, if the commit has other content. It is written after a `+`.
    pub content: Option<String>,
}

impl std::fmt::Display for Pin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, " (at {}{})", self.commit, self.content.as_ref().map(|id| format!("+{id}")).unwrap_or_default())
    }
}

impl Target {
    pub fn line(&self) -> Option<u32> {
        if let Self::Lines(lines) = self { Some(*lines.start()) } else { None }
    }

    pub fn spelled(&self, path: &str) -> String {
        match self {
            Self::File => path.into(),
            Self::Lines(lines) if lines.start() == lines.end() => format!("{path}:{}", lines.start()),
            Self::Lines(lines) => format!("{path}:{}-{}", lines.start(), lines.end()),
            // A symbol such as `L2` is written with `::`, because `a.rs#L2` would mean a line.
            Self::Symbol(name) if pattern!("^L[0-9]").is_match(name) => format!("{path}::{name}"),
            Self::Symbol(name) => format!("{path}#{name}"),
        }
    }
}

/// Splits a text into its path and targets, if it has the form of a citation.
pub fn split(text: &str) -> Option<(String, Vec<Target>)> {
    let form =
        pattern!(r"^([^:#]+?)(?:(?::L?|#L)([0-9][-–L0-9, ]*?)(?::[0-9]+)?|(?:#|::?)([^ /:#()][^ /#()]*)(?:\(\))?)?$");
    let parts = form.captures(text.trim())?;
    let path = parts[1].replace('\\', "/");
    let lines = |range: &str| {
        let mut ends = range.split(['-', '–']).map(|end| end.trim_matches([' ', 'L']).parse::<u32>());
        let start = ends.next()?.ok()?;
        Some(Target::Lines(start..=ends.next().and_then(Result::ok).unwrap_or(start).max(start)))
    };
    let targets = match (parts.get(2), parts.get(3)) {
        (Some(list), _) => list.as_str().split(',').filter_map(lines).collect(),
        (_, Some(name)) if name.as_str().contains(char::is_whitespace) => return None,
        (_, Some(name)) => vec![Target::Symbol(name.as_str().into())],
        _ => vec![Target::File],
    };
    // A path can have a space only after a folder. So `npm test src/a.ts` is a command, not a path.
    let is_command = path.split_once(' ').is_some_and(|(first, _)| !first.contains('/') || path.contains(" -"));
    (!is_command && !targets.is_empty()).then(|| (path.strip_prefix("./").unwrap_or(&path).into(), targets))
}

pub fn has_extension(path: &str) -> bool {
    pattern!(r"\.[A-Za-z][A-Za-z0-9]{0,9}$|^(?:Makefile|Dockerfile|Gemfile|Justfile|LICENSE)$")
        .is_match(paths::name(path))
}

/// Parses the lines in "`a.ts` lines 2-4" or "line 3 of `a.ts`". Also returns the range of those words and the path.
fn lines_in_words(path: Range<usize>, source: &str) -> Option<(Vec<Target>, Range<usize>)> {
    const NEARBY: usize = 32;
    let after = pattern!(
        r"^ \((?:[Ll]ines? |L)([0-9]+(?:(?:[-–]L?| to |, ?| and )[0-9]+)*)\)|^,? (?:[Ll]ines? |L)([0-9]+(?:(?:[-–]L?| to |,)[0-9]+)*)(?-u:\b)"
    );
    let before = pattern!(r"(?-u:\b)[Ll]ines? ([0-9]+(?:(?:[-–]| to )[0-9]+)?) (?:of|in) $");
    let (words, range) = match after.captures(&source[path.end..]) {
        Some(words) => (words.get(1).or(words.get(2))?, path.start..path.end + words[0].len()),
        None => {
            let words =
                before.captures(&source[source.floor_char_boundary(path.start.saturating_sub(NEARBY))..path.start])?;
            (words.get(1)?, path.start - words[0].len()..path.end)
        }
    };
    Some((split(&format!("_:{}", words.as_str().replace(" to ", "-").replace(" and ", ",")))?.1, range))
}

impl Citation {
    pub fn parse(span: &Span, file: &str, source: &str) -> Option<Self> {
        let (path, targets) = split(&span.text)?;
        let in_words = (targets == [Target::File]).then(|| lines_in_words(span.range.clone(), source)).flatten();
        let (targets, range) = in_words.unwrap_or((targets, span.range.clone()));
        let (has_folder, has_extension) = (path.contains('/'), has_extension(&path));
        let after = &source[range.end..];
        let is_yet_to_come = pattern!(r"(?i-u)^ *\((?:new|create|to be created)\b").is_match(after);
        if !has_folder && !has_extension || path.contains(['*', '{', '<', '=', '"', '\'', '…']) || is_yet_to_come {
            return None;
        }
        let pin = pattern!(r"^ \(at ([0-9a-f]{7,64})(?:\+([0-9a-f]{7,64}))?\)").captures(after);
        let has_line = targets[0].line().is_some();
        Some(Self {
            is_certain: has_extension && (has_folder || has_line) || has_folder && has_line,
            path,
            targets,
            range: range.start..range.end + pin.as_ref().map_or(0, |pin| pin[0].len()),
            pin: pin.map(|pin| Pin { commit: pin[1].into(), content: pin.get(2).map(|id| id.as_str().into()) }),
            file: file.into(),
            line: span.line,
            link: None,
        })
    }

    /// Finds the citations in a block's code spans and plain words.
    pub fn all_in(block: &Block, file: &str, source: &str) -> Vec<Self> {
        let words = if block.is_fence() { Vec::new() } else { block.words(source) };
        let mut found: Vec<_> =
            block.codes.iter().chain(&words).filter_map(|span| Self::parse(span, file, source)).collect();
        found.sort_by_key(|citation| citation.range.start);
        found
    }

    /// Finds the citations in a block, including its links. A link's path is from the root, unless it starts with
    /// `../`.
    pub fn with_links(block: &Block, file: &str, source: &str) -> Vec<Self> {
        let (mut found, mut linked) = (Self::all_in(block, file, source), Vec::new());
        for link in &block.links {
            let Some(cited) = Self::parse(link, file, source) else { continue };
            let Some((label, _)) = source[link.range.clone()].rsplit_once("](") else { continue };
            let [first, end] = [link.range.start, link.range.end]
                .map(|at| found.partition_point(|citation| citation.range.start < at));
            // A link to a Markdown file without a line is skipped, as it usually leads to another part of the plan.
            if found[first..end].iter().any(Self::is_precise)
                || cited.path.ends_with(".md") && cited.targets[0].line().is_none()
            {
                continue;
            }
            let from_file = paths::join(paths::parent(file), &cited.path).filter(|_| cited.path.starts_with("../"));
            let up = "../".repeat(if from_file.is_some() { file.matches('/').count() } else { 0 });
            let path = from_file.unwrap_or(cited.path).replace("%20", " ");
            linked.push(Self { path, link: Some(format!("{label}]({up}")), ..cited });
        }
        found.append(&mut linked);
        found.sort_by_key(|citation| citation.range.start);
        found.dedup_by(|label, link| link.link.is_some() && link.range.contains(&label.range.start));
        found
    }

    /// Formats another place in the same style as this citation.
    pub fn rewritten(&self, path: &str, target: &Target) -> String {
        let Some(link) = &self.link else { return markdown_code(&target.spelled(path)) };
        let path = path.replace(' ', "%20");
        match target {
            Target::Lines(lines) if lines.start() == lines.end() => format!("{link}{path}#L{})", lines.start()),
            Target::Lines(lines) => format!("{link}{path}#L{}-L{})", lines.start(), lines.end()),
            _ => format!("{link}{})", target.spelled(&path)),
        }
    }

    pub fn is_precise(&self) -> bool {
        self.targets[0] != Target::File
    }

    pub fn spellings(&self) -> impl Iterator<Item = String> {
        self.targets.iter().map(|target| target.spelled(&self.path))
    }
}

/// Returns the path from the root, or `None` if it leads out of the repository.
pub fn inside(root: &str, path: &str) -> Option<String> {
    let relative = paths::below(path, root).filter(|_| path.starts_with('/')).unwrap_or(path);
    paths::join("", relative).filter(|_| !relative.starts_with(['/', '~']))
}
