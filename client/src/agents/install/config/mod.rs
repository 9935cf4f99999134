//! Edits a config in JSON, TOML or YAML, keeping its comments, its order and its line endings.
//!
//! Each edit is parsed again and compared with what was meant, so a wrong one is never written.

mod json;
mod toml;
mod yaml;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use nexus_api::Problem;
use serde_json::{Value, json};

use crate::outcome::Result;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const MAX_BYTES: u64 = 64 << 20;

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(String),
    Index(usize),
}

pub fn steps(keys: &[impl AsRef<str>]) -> Vec<Step> {
    keys.iter().map(|key| Step::Key(key.as_ref().into())).collect()
}

/// Adds `value` to the table at `path` under `key`, or to the list there if there is no key. It returns the new text,
/// or `None` if the layout cannot be edited.
type Add = fn(text: &str, path: &[Step], key: Option<&str>, value: &Value) -> Option<String>;

struct Syntax {
    parse: fn(&str) -> Result<Value, String>,
    add: Add,
    remove: fn(&str, &[Step]) -> Option<String>,
}

pub struct Config {
    file: PathBuf,
    syntax: &'static Syntax,
    /// The file's text without a byte order mark, and with LF line endings if all of them were CRLF.
    text: String,
    has_mark: bool,
    has_crlf: bool,
    pub value: Value,
}

/// The text of a file, or `None` if it is not there.
pub fn read(file: &Path) -> Result<Option<String>> {
    let unusable = |cause: &dyn std::fmt::Display| {
        Problem::bad_input("bad-config", format!("cannot read {}: {cause}", file.display()))
            .hint("make it a readable UTF-8 file, or move it away")
    };
    match file.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(metadata) if !metadata.is_file() => Err(unusable(&"it is not a regular file")),
        Ok(metadata) if metadata.len() > MAX_BYTES => Err(unusable(&"it is larger than 64 MiB")),
        _ => std::fs::read_to_string(file).map(Some).map_err(|error| unusable(&error)),
    }
}

fn find_mut<'v>(value: &'v mut Value, path: &[Step]) -> Option<&'v mut Value> {
    path.iter().try_fold(value, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}

impl Config {
    /// Reads a config. A missing file gives an empty one.
    pub fn open(file: &Path) -> Result<Self> {
        Self::parse(file, &read(file)?.unwrap_or_default())
    }

    pub fn parse(file: &Path, whole: &str) -> Result<Self> {
        let syntax = match file.extension().and_then(|it| it.to_str()) {
            Some("toml") => &toml::SYNTAX,
            Some("yaml") => &yaml::SYNTAX,
            _ => &json::SYNTAX,
        };
        let text = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole);
        let has_crlf = text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count();
        let (has_mark, text) =
            (text.len() < whole.len(), if has_crlf { text.replace("\r\n", "\n") } else { text.into() });
        let value = (syntax.parse)(&text).and_then(|value| match value {
            Value::Null => Ok(json!({})),
            Value::Object(_) => Ok(value),
            _ => Err("it is not a table of settings".into()),
        });
        let value = value.map_err(|cause| {
            Problem::bad_input("bad-config", format!("cannot parse {}: {cause}", file.display()))
                .hint("correct it and run this again")
        })?;
        Ok(Self { file: file.into(), syntax, text, has_mark, has_crlf, value })
    }

    pub fn text(&self) -> String {
        let text = if self.has_crlf { self.text.replace('\n', "\r\n") } else { self.text.clone() };
        format!("{}{text}", if self.has_mark { BYTE_ORDER_MARK } else { "" })
    }

    pub fn get(&self, path: &[Step]) -> Option<&Value> {
        path.iter().try_fold(&self.value, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }

    /// Sets a key, making the tables above it.
    pub fn set(&mut self, path: &[Step], value: Value) -> Result<()> {
        if self.get(path).is_some() {
            self.cut(path)?;
        }
        let Some((Step::Key(key), table)) = path.split_last() else { return Err(self.awkward(path)) };
        match self.get(table) {
            Some(Value::Object(_)) => self.add(table, Some(key), value),
            None | Some(Value::Null) => self.set(table, json!({ key: value })),
            Some(_) => Err(self.awkward(table)),
        }
    }

    /// Adds a value at the end of a list. Existing hooks must keep their positions, or Codex drops their approval.
    pub fn append(&mut self, path: &[Step], value: Value) -> Result<()> {
        match self.get(path) {
            Some(Value::Array(items)) if !items.is_empty() => self.add(path, None, value),
            None | Some(Value::Null | Value::Array(_)) if !self.has_brackets(path) => self.set(path, json!([value])),
            Some(Value::Array(_)) => self.add(path, None, value),
            _ => Err(self.awkward(path)),
        }
    }

    /// Whether `path` is a list in a JSON file. Such a list is never replaced, since even an empty one may have
    /// comments.
    fn has_brackets(&self, path: &[Step]) -> bool {
        std::ptr::eq(self.syntax, &json::SYNTAX) && self.get(path).is_some_and(Value::is_array)
    }

    /// Removes a value, and the lists and tables that held nothing else.
    pub fn remove(&mut self, mut path: &[Step]) -> Result<()> {
        let size = |value: &Value| value.as_object().map(|it| it.len()).or(value.as_array().map(Vec::len));
        while path.len() > 1 && self.get(&path[..path.len() - 1]).and_then(size) == Some(1) {
            path = &path[..path.len() - 1];
        }
        self.cut(path)
    }

    fn add(&mut self, path: &[Step], key: Option<&str>, value: Value) -> Result<()> {
        let text = (self.syntax.add)(&self.text, path, key, &value);
        match (find_mut(&mut self.value, path), key) {
            (Some(Value::Object(table)), Some(key)) => _ = table.insert(key.into(), value),
            (Some(Value::Array(items)), None) => items.push(value),
            _ => {}
        }
        self.accept(text, path)
    }

    fn cut(&mut self, path: &[Step]) -> Result<()> {
        let text = (self.syntax.remove)(&self.text, path);
        let Some((last, outer)) = path.split_last() else { return Err(self.awkward(path)) };
        match (find_mut(&mut self.value, outer), last) {
            (Some(Value::Object(table)), Step::Key(key)) => _ = table.shift_remove(key),
            (Some(Value::Array(items)), Step::Index(index)) => _ = items.remove(*index),
            _ => {}
        }
        self.accept(text, path)
    }

    fn accept(&mut self, text: Option<String>, path: &[Step]) -> Result<()> {
        let is_meant =
            |text: &String| (self.syntax.parse)(text).is_ok_and(|it| hollowed(it) == hollowed(self.value.clone()));
        self.text = text.filter(is_meant).ok_or_else(|| self.awkward(path))?;
        Ok(())
    }

    fn awkward(&self, path: &[Step]) -> Problem {
        let keys = path.iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None });
        let place = keys.collect::<Vec<_>>().join(".");
        let detail = format!("cannot edit {}: `{place}` has a form that Nexus cannot edit", self.file.display());
        Problem::bad_input("bad-config", detail).hint("write it as the host's manual shows")
    }
}

/// Removes the keys with empty values, which each syntax spells or omits in its own way.
fn hollowed(value: Value) -> Value {
    match value {
        Value::Object(table) => {
            let filled =
                table.into_iter().map(|(key, value)| (key, hollowed(value))).filter(|(_, value)| !value.is_null());
            Some(filled.collect::<serde_json::Map<_, _>>())
                .filter(|it| !it.is_empty())
                .map_or(Value::Null, Value::Object)
        }
        Value::Array(items) if items.is_empty() => Value::Null,
        _ => value,
    }
}
