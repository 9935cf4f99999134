//! Parses one line of bash and classifies what it does.

use tree_sitter::Node;

use crate::query::parse;

/// The longest line that is parsed. The parser takes quadratic time on some bad input, and nobody writes a longer line.
const MAX_BYTES: usize = 8 << 10;

/// The builtins that change the shell's own state. `export`, `unset` and the like have their own node kinds instead.
const STATE_BUILTINS: [&str; 12] =
    ["cd", "pushd", "popd", "source", ".", "set", "shopt", "alias", "unalias", "umask", "ulimit", "trap"];

/// Words that the grammar accepts as command names although bash does not. `$` is a prompt copied from a transcript.
const NOT_PROGRAMS: [&str; 12] = ["then", "elif", "else", "fi", "do", "done", "esac", "in", "{", "}", "]]", "$"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShellLine {
    /// A whole command, pipeline or list, with no comment.
    Command,
    /// A whole command that only changes the state of its shell, such as `cd web` or `A=1`.
    ChangesShell,
    /// Any other line: a part of a longer command, a line with a comment, or text that is not bash.
    Other,
}

impl ShellLine {
    /// Classifies `line`, which may include backslash continuations.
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
            // A line break inside single quotes is part of the string, so a backslash before it continues nothing.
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
            // An `exit` is ignored, so that `cd web || exit 1` counts as changing the shell.
            "command" if program == "exit" => {}
            _ => return false,
        }
    }
    changes_state
}
