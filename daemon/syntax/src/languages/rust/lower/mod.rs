//! Lowers Rust into the model. A reference has the members of what it refers to, so it is lowered to that.

mod calls;
mod expressions;
mod functions;
mod items;
mod macros;
mod patterns;
mod types;

use tree_sitter::Node;

use crate::model::ExprId;
use crate::query::{Lowering, Reparser, lowers_into_file};

struct Rust<'l, 's> {
    file: &'l mut Lowering<'s>,
    /// For the arguments of macros.
    reparser: Reparser<'s>,
    /// How many such arguments the code is inside.
    macro_depth: usize,
    /// The value of `self`, which is an instance of `Self`.
    this: ExprId,
    /// What `_` stands for in the type that is being lowered.
    inferred: ExprId,
}

lowers_into_file!(Rust);

pub(super) fn lower<'s>(file: &mut Lowering<'s>, root: Node<'s>) {
    let reparser = Reparser::new(&tree_sitter_rust::LANGUAGE.into(), file.text);
    Rust { file, reparser, macro_depth: 0, this: ExprId::UNKNOWN, inferred: ExprId::UNKNOWN }.items(root);
}

/// The compiler warns of a type or variant that is not written so, and of a variable or module that is.
fn is_capitalized(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The member of an enum that has the fields of a variant with braces.
fn fields_of(variant: &str) -> String {
    format!("__{variant}")
}
