//! TOML. Only keys are edited: nothing of ours is in a list there.

use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item};

use super::{Step, Syntax};

pub(super) static SYNTAX: Syntax = Syntax { parse, add, remove };

fn parse(text: &str) -> Result<Value, String> {
    // The error's own text quotes the line, which may hold a secret.
    toml_edit::de::from_str(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("{} on line {}", error.message(), before.matches('\n').count() + 1)
    })
}

fn find<'d>(document: &'d mut DocumentMut, path: &[Step]) -> Option<&'d mut Item> {
    path.iter().try_fold(document.as_item_mut(), |item, step| match step {
        Step::Key(key) => item.get_mut(key),
        Step::Index(index) => item.get_mut(index),
    })
}

/// Converts a value to TOML. A table gets its own `[header]`, as people write it.
fn item(value: &Value) -> Option<Item> {
    let Value::Object(fields) = value else { return Some(Item::Value(value.serialize(ValueSerializer::new()).ok()?)) };
    let mut table = toml_edit::Table::new();
    table.set_implicit(true);
    for (key, value) in fields {
        table.insert(key, item(value)?);
    }
    Some(Item::Table(table))
}

fn add(text: &str, path: &[Step], key: Option<&str>, value: &Value) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    // A table that was only implied by its last member has gone with it.
    let table = find(&mut document, path)?;
    if table.is_none() {
        *table = item(&Value::Object(Default::default()))?;
    }
    table.as_table_like_mut()?.insert(key?, item(value)?);
    Some(document.to_string())
}

fn remove(text: &str, path: &[Step]) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let (Step::Key(key), table) = path.split_last()? else { return None };
    let mut removed = find(&mut document, table)?.as_table_like_mut()?.remove(key)?;
    // toml_edit removes the comments above a header with it, but they are the user's and must stay.
    while let Some(inner) = removed.as_table().filter(|it| it.is_implicit()).and_then(|it| it.iter().next()) {
        removed = inner.1.clone();
    }
    let above = removed.as_table().and_then(|table| table.decor().prefix()?.as_str()).filter(|it| it.contains('#'));
    Some(format!("{document}{}", above.unwrap_or_default()))
}
