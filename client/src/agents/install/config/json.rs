//! JSON, with comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::{Step, Syntax};

pub(super) static SYNTAX: Syntax = Syntax { parse, add, remove };

/// Allows only comments and trailing commas, since no host reads the other extensions of JSON.
fn options() -> ParseOptions {
    ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

fn parse(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &options()).map_err(|error| error.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(table) => CstInputValue::Object(table.iter().map(|(key, it)| (key.clone(), input(it))).collect()),
    }
}

fn find(root: &CstRootNode, path: &[Step]) -> Option<CstNode> {
    path.iter().try_fold(root.value()?, |node, step| match step {
        Step::Key(key) => node.as_object()?.get(key)?.value(),
        Step::Index(index) => node.as_array()?.elements().get(*index).cloned(),
    })
}

fn add(text: &str, path: &[Step], key: Option<&str>, value: &Value) -> Option<String> {
    let root = CstRootNode::parse(text, &options()).ok()?;
    root.object_value_or_create()?;
    match key {
        Some(key) => _ = find(&root, path)?.as_object()?.append(key, input(value)),
        None => _ = find(&root, path)?.as_array()?.append(input(value)),
    }
    Some(root.to_string())
}

fn remove(text: &str, path: &[Step]) -> Option<String> {
    let root = CstRootNode::parse(text, &options()).ok()?;
    match path.split_last()? {
        (Step::Key(key), table) => find(&root, table)?.as_object()?.get(key)?.remove(),
        _ => find(&root, path)?.remove(),
    }
    Some(root.to_string())
}
