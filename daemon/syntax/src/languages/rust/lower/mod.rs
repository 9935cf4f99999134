//! Lowers Rust into the model of symbols and references. `&T` is treated as `T`, because it has the same members.

mod calls;
mod expressions;
mod functions;
mod items;
mod macros;
mod patterns;
mod types;

use tree_sitter::Node;

use crate::model::ExprId;
use crate::query::{Lowering, Reparser, deref_to_lowering};

struct Rust<'l, 's> {
    file: &'l mut Lowering<'s>,
    /// The parser for the arguments of macros.
    reparser: Reparser<'s>,
    /// How many macro calls enclose the current code.
    macro_depth: usize,
    /// The value of `self`, which is an instance of `Self`.
    this: ExprId,
    /// What `_` stands for in the type that is being lowered.
    inferred: ExprId,
}

deref_to_lowering!(Rust);

pub(super) fn lower<'s>(file: &mut Lowering<'s>, root: Node<'s>) {
    let reparser = Reparser::new(&tree_sitter_rust::LANGUAGE.into(), file.text);
    Rust { file, reparser, macro_depth: 0, this: ExprId::UNKNOWN, inferred: ExprId::UNKNOWN }.items(root);
}

/// Whether a name starts with a capital. By Rust's conventions, types and variants do, and variables and modules do
/// not.
fn is_capitalized(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Returns the name of the hidden enum member that holds the fields of a variant such as `Move { x, y }`.
fn variant_fields_member(variant: &str) -> String {
    format!("__{variant}")
}
