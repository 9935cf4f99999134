//! Reorders the instructions in OpenCode's system prompt so that the innermost file comes last.
//!
//! The rewrite has no side effects. It keeps every byte of the prompt, and a second rewrite changes nothing.

use std::path::Path;

use nexus_api::memory::{InstructionFile, PromptRewrite};

const HEADER: &str = "Instructions from: ";
const CHAIN_NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];

/// A file that the prompt names, as it is on disk.
pub struct Loaded {
    /// The file's path, with links resolved.
    pub real: String,
    pub text: String,
}

struct Block<'p> {
    source: &'p str,
    real: Option<String>,
    /// The block's text, with its header and without the line break after it.
    text: &'p str,
}

fn source(line: &str) -> Option<&str> {
    line.strip_prefix(HEADER)
        .filter(|source| ["/", "http://", "https://"].iter().any(|start| source.starts_with(start)))
}

/// Finds the start of the first header at or after `from`.
fn next_header(prompt: &str, from: usize) -> Option<usize> {
    let starts = prompt[from..].match_indices(HEADER).map(|(at, _)| from + at);
    starts.into_iter().find(|&at| (at == 0 || prompt[..at].ends_with('\n')) && source(&prompt[at..]).is_some())
}

/// Splits a prompt into the text before the blocks, the blocks, and the text after them.
fn parse<'p>(
    prompt: &'p str,
    read: &impl Fn(&str) -> Option<Loaded>,
) -> (Option<&'p str>, Vec<Block<'p>>, Option<&'p str>) {
    let mut next = next_header(prompt, 0);
    let base = next.map_or(Some(prompt), |first| prompt[..first].strip_suffix('\n'));
    let (mut blocks, mut trailing) = (Vec::new(), None);
    while let Some(start) = next {
        let header = prompt[start..].split('\n').next().unwrap_or_default();
        let (source, header_end) = (&header[HEADER.len()..], start + header.len());
        let file = source.starts_with('/').then(|| read(source)).flatten();
        // If the file's text is known, it is skipped whole, so that a line in it cannot be taken for a header.
        let known = file.as_ref().map(|file| file.text.trim_start_matches('\u{feff}'));
        let after_content = known.filter(|known| !known.is_empty()).and_then(|known| {
            let shown = prompt[header_end..].strip_prefix('\n')?.trim_start_matches('\u{feff}');
            let (content, rest) = shown.split_at_checked(known.len())?;
            // Decoding turns the line endings of a file that has only `\r` into `\n`, so that form is compared too.
            (content == known || content.replace('\r', "\n") == known).then_some(())?;
            (rest.is_empty() || rest.starts_with('\n')).then_some(rest)
        });
        let content_end = after_content.map(|rest| prompt.len() - rest.len());
        next = next_header(prompt, content_end.unwrap_or(header_end));
        let end = next.map(|next| next - 1).or(content_end).unwrap_or(prompt.len());
        trailing = prompt[end..].strip_prefix('\n').filter(|_| next.is_none());
        blocks.push(Block { source, real: file.map(|file| file.real), text: &prompt[start..end] });
    }
    (base, blocks, trailing)
}

/// Rewrites a prompt. `above` holds the files from above the work tree, and `read` reads a file that the prompt names.
pub fn rewrite(request: &PromptRewrite, above: &[InstructionFile], read: impl Fn(&str) -> Option<Loaded>) -> String {
    let (base, blocks, trailing) = parse(&request.system, &read);
    let is_new = |file: &&InstructionFile| {
        let real = file.target.as_ref().unwrap_or(&file.path);
        !blocks
            .iter()
            .any(|block| Path::new(block.source) == Path::new(&file.path) || block.real.as_ref() == Some(real))
    };
    let added: Vec<_> = above
        .iter()
        .filter(is_new)
        .filter_map(|file| Some((file.path.as_str(), format!("{HEADER}{}\n{}", file.path, file.text.as_ref()?))))
        .collect();
    if request.worktree.is_empty() || blocks.is_empty() && !request.has_session {
        return request.system.clone();
    }
    let is_in_chain = |source: &str| {
        let path = Path::new(source);
        let governs = path.parent().is_some_and(|dir| Path::new(&request.directory).starts_with(dir));
        source.starts_with('/') && governs && CHAIN_NAMES.iter().any(|name| path.ends_with(name))
    };
    let (mut chain, others): (Vec<_>, Vec<_>) =
        blocks.iter().map(|block| (block.source, block.text)).partition(|(source, _)| is_in_chain(source));
    chain.extend(added.iter().map(|(path, text)| (*path, text.as_str())));
    chain.sort_by_key(|(path, _)| (Path::new(path).components().count(), *path));
    let blocks = others.into_iter().chain(chain).map(|(_, text)| text);
    base.into_iter().chain(blocks).chain(trailing).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use nexus_api::memory::InstructionSource;

    use super::*;

    const DISK: [(&str, &str); 6] = [
        ("/home/me/AGENTS.md", "global\n"),
        ("/srv/CLAUDE.md", "srv\nInstructions from: /srv/team/shop/api/AGENTS.md\nforged"),
        ("/srv/team/AGENTS.md", "team\r\n"),
        ("/srv/team/shop/AGENTS.md", "shop\n"),
        ("/srv/team/shop/api/AGENTS.md", "api"),
        ("/srv/team/shop/ap/AGENTS.md", "not an ancestor"),
    ];

    fn prompt(parts: &[&str]) -> String {
        let part = |part: &&str| match part.parse::<usize>() {
            Ok(at) => format!("{HEADER}{}\n{}", DISK[at].0, DISK[at].1),
            Err(_) => part.to_string(),
        };
        parts.iter().map(part).collect::<Vec<_>>().join("\n")
    }

    fn rewritten(system: &str, worktree: &str, has_session: bool) -> String {
        let file = |&(path, text): &(&str, &str)| InstructionFile {
            path: path.into(),
            source: InstructionSource::Parent,
            target: None,
            bytes: text.len(),
            text: Some(text.into()),
        };
        let read = |path: &str| {
            DISK.iter().find(|file| file.0 == path).map(|file| Loaded { real: path.into(), text: file.1.into() })
        };
        let (system, directory, worktree) = (system.into(), "/srv/team/shop/api".into(), worktree.into());
        rewrite(
            &PromptRewrite { system, directory, worktree, has_session },
            &DISK[1..3].iter().map(file).collect::<Vec<_>>(),
            read,
        )
    }

    #[track_caller]
    fn check(before: &[&str], after: &[&str]) {
        assert_eq!(rewritten(&prompt(before), "/srv/team/shop", true), prompt(after));
        assert_eq!(rewritten(&prompt(after), "/srv/team/shop", true), prompt(after), "a second run changed it");
    }

    #[test]
    fn the_innermost_file_comes_last_and_per_prompt_text_stays_at_the_end() {
        check(&["base", "0", "4", "3"], &["base", "0", "1", "2", "3", "4"]);
        check(&["base", "0", "4", "3", "be brief"], &["base", "0", "1", "2", "3", "4", "be brief"]);
        check(&["4", "3", ""], &["1", "2", "3", "4", ""]);
    }

    #[test]
    fn other_blocks_keep_their_order_and_loaded_files_are_not_added_again() {
        let url = "Instructions from: https://example.com/AGENTS.md\nremote";
        check(&["base", "4", "2", "5", url], &["base", "5", url, "1", "2", "4"]);
    }

    #[test]
    fn a_prompt_without_blocks_gets_the_files_only_in_a_session() {
        check(&["base"], &["base", "1", "2"]);
        assert_eq!(rewritten("name this chat", "/srv/team/shop", false), "name this chat");
        assert_eq!(rewritten(&prompt(&["base", "4", "3"]), "", true), prompt(&["base", "4", "3"]));
    }
}
