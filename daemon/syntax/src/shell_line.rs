//! Tells what one line of bash does, from its parse.

use tree_sitter::Node;

use crate::query::parse;

/// The parser is quadratic on some garbage, and no one writes a longer line by hand.
const MAX_BYTES: usize = 8 << 10;

/// The builtins that change the shell itself. `export`, `unset` and their like have nodes of their own.
const STATE_BUILTINS: [&str; 12] =
    ["cd", "pushd", "popd", "source", ".", "set", "shopt", "alias", "unalias", "umask", "ulimit", "trap"];

/// The grammar takes these for programs where bash does not. `$` is the prompt of a transcript.
const NOT_PROGRAMS: [&str; 12] = ["then", "elif", "else", "fi", "do", "done", "esac", "in", "{", "}", "]]", "$"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShellLine {
    /// A whole command, pipeline or list, with no comment.
    Command,
    /// A whole command whose effect ends with its shell, such as `cd web` or `A=1`.
    ChangesShell,
    /// Anything else: a part of a longer command, a line with a comment, or no bash at all.
    Other,
}

impl ShellLine {
    /// The line may be continued with backslashes.
    pub fn of(line: &str) -> Self {
        if line.len() > MAX_BYTES || line.ends_with('\\') && !line.ends_with(r"\\") {
            return Self::Other;
        }
        let text = format!("{line}\n");
        let Some(tree) = parse(&tree_sitter_bash::LANGUAGE.into(), &text) else { return Self::Other };
        let root = tree.root_node();
        if root.has_error() || root.named_child_count() == 0 || !is_whole(root, &text) {
            Self::Other
        } else if only_changes_state(root, &text) {
            Self::ChangesShell
        } else {
            Self::Command
        }
    }
}

fn is_whole(root: Node, text: &str) -> bool {
    let (mut cursor, mut pending) = (root.walk(), vec![root]);
    while let Some(node) = pending.pop() {
        let written = &text[node.byte_range()];
        match node.kind() {
            "comment" | "heredoc_redirect" => return false,
            // A backslash does not continue a line between single quotes.
            "raw_string" | "ansi_c_string" if written.contains('\n') => return false,
            "command_name" if NOT_PROGRAMS.contains(&written.split(' ').next().unwrap_or(written)) => return false,
            _ => pending.extend(node.named_children(&mut cursor)),
        }
    }
    true
}

fn only_changes_state(root: Node, text: &str) -> bool {
    let (mut cursor, mut pending, mut changes_state) = (root.walk(), vec![root], false);
    while let Some(node) = pending.pop() {
        let program = node.child_by_field_name("name").map_or("", |name| &text[name.byte_range()]);
        match node.kind() {
            "program" | "list" | "compound_statement" => pending.extend(node.named_children(&mut cursor)),
            "redirected_statement" => pending.extend(node.child_by_field_name("body")),
            "variable_assignment"
            | "variable_assignments"
            | "declaration_command"
            | "unset_command"
            | "function_definition" => changes_state = true,
            "command" if STATE_BUILTINS.contains(&program) => changes_state = true,
            // As in `cd web || exit 1`.
            "command" if program == "exit" => {}
            _ => return false,
        }
    }
    changes_state
}
