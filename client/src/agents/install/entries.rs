//! Adds, updates and removes Nexus's entries in one config, and leaves all others alone.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::config::{Config, Step, steps};
use crate::outcome::Result;

/// One setting that Nexus adds to a config: the value of a key, or one item of the list under that key.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub keys: Vec<String>,
    value: Value,
    is_listed: bool,
}

/// Whether a hook or a server calls `nexus SUBCOMMAND`, wherever that nexus is or was.
fn runs_nexus(entry: &Value, subcommand: &str) -> bool {
    let texts = |list: &Value| -> Vec<String> { serde_json::from_value(list.clone()).unwrap_or_default() };
    let words = match (&entry["command"], entry.get("args")) {
        (Value::String(program), Some(arguments)) => [vec![program.clone()], texts(arguments)].concat(),
        (Value::String(line), None) => shlex::split(line).unwrap_or_default(),
        (list, _) => texts(list),
    };
    matches!(&words[..], [program, second, ..] if Path::new(program).ends_with("nexus") && second == subcommand)
}

/// The path of each of our hooks at or below `path`, in the order of the file.
fn find_hooks(value: &Value, path: &mut Vec<Step>, found: &mut Vec<Vec<Step>>) {
    let parts: Vec<_> = match value {
        _ if runs_nexus(value, "hook") => return found.push(path.clone()),
        Value::Object(table) => table.iter().map(|(key, part)| (Step::Key(key.clone()), part)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, part)| (Step::Index(index), part)).collect(),
        _ => return,
    };
    for (step, part) in parts {
        path.push(step);
        find_hooks(part, path, found);
        path.pop();
    }
}

pub fn our_hooks(config: &Config) -> Vec<Vec<Step>> {
    let mut found = Vec::new();
    for table in ["hooks", "nexus"] {
        find_hooks(&config.value[table], &mut steps(&[table]), &mut found);
    }
    found
}

impl Entry {
    pub fn new(keys: &[&str], value: Value, is_listed: bool) -> Self {
        Self { keys: keys.iter().map(|key| key.to_string()).collect(), value, is_listed }
    }

    fn path(&self) -> Vec<Step> {
        steps(&self.keys)
    }

    /// The handler, if this is a hook or a group with one.
    fn hook(&self) -> Option<&Value> {
        [&self.value, &self.value["hooks"][0]].into_iter().find(|it| self.is_listed && it.get("command").is_some())
    }

    fn position(&self, config: &Config) -> Option<Vec<Step>> {
        let present = config.get(&self.path())?;
        if !self.is_listed {
            return (*present == self.value).then(|| self.path());
        }
        let index = present.as_array()?.iter().position(|item| *item == self.value)?;
        Some([self.path(), vec![Step::Index(index)]].concat())
    }

    /// Whether this is a top-level key such as `version`, which other tools' entries may need too.
    fn is_shared(&self) -> bool {
        self.keys.len() == 1
    }
}

/// Whether a config has no comments, and no keys but `$schema` and `version`.
pub fn is_blank(config: &Config) -> bool {
    let has_comments = config.text().lines().any(|line| line.trim_start().starts_with(['/', '#']));
    !has_comments && config.value.as_object().into_iter().flatten().all(|(key, _)| key == "$schema" || key == "version")
}

#[derive(Default)]
pub struct Synced {
    /// The entries that are ours from now on.
    pub owned: Vec<Entry>,
    /// The keys that Nexus would set, but that already have someone else's value.
    pub taken: Vec<String>,
}

/// Edits a config so that Nexus's entries in it are those in `wanted`. `recorded` is what was written last time.
pub fn sync(config: &mut Config, wanted: &[Entry], recorded: &[Entry]) -> Result<Synced> {
    let mut synced = Synced::default();
    let in_place = retire_hooks(config, wanted, recorded)?;
    for old in recorded.iter().filter(|old| old.hook().is_none() && !old.is_shared() && !wanted.contains(old)) {
        let is_replaced = !old.is_listed && wanted.iter().any(|new| new.keys == old.keys);
        let is_edited_server = !is_replaced && config.get(&old.path()).is_some_and(|it| runs_nexus(it, "mcp"));
        if let Some(path) = old.position(config).or(is_edited_server.then(|| old.path())) {
            config.remove(&path)?;
        }
    }
    for entry in wanted {
        let (path, is_recorded) = (entry.path(), recorded.contains(entry));
        let is_ours = match config.get(&path) {
            _ if in_place.contains(&entry) => true,
            _ if entry.position(config).is_some() => is_recorded || runs_nexus(&entry.value, "mcp"),
            // A permission that the user took away again is not given back.
            Some(_) if entry.is_listed && entry.hook().is_none() && is_recorded => true,
            _ if entry.is_listed => config.append(&path, entry.value.clone()).map(|()| true)?,
            None | Some(Value::Null) => config.set(&path, entry.value.clone()).map(|()| true)?,
            Some(present) if recorded.iter().any(|old| old.keys == entry.keys && old.value == *present) => {
                config.set(&path, entry.value.clone()).map(|()| true)?
            }
            // The user's own options stay. Only the path of the program is updated.
            Some(present) if runs_nexus(present, "mcp") => {
                if present["command"] != entry.value["command"] {
                    config.set(&[path, steps(&["command"])].concat(), entry.value["command"].clone())?;
                }
                true
            }
            Some(_) => {
                synced.taken.extend((!entry.is_shared()).then(|| entry.keys.join(".")));
                false
            }
        };
        synced.owned.extend(is_ours.then(|| entry.clone()));
    }
    Ok(synced)
}

/// Removes Nexus's hooks that are outdated or misplaced. Returns the wanted ones that are already in place.
fn retire_hooks<'w>(config: &mut Config, wanted: &'w [Entry], recorded: &[Entry]) -> Result<Vec<&'w Entry>> {
    let (mut in_place, mut stale) = (Vec::new(), Vec::new());
    for path in our_hooks(config) {
        let is_this = |entry: &&Entry| {
            let has_command = entry.hook().zip(config.get(&path)).is_some_and(|(a, b)| a["command"] == b["command"]);
            // If only the user has changed it, such as its timeout, it stays.
            let is_current = recorded.contains(entry) || entry.position(config).is_some_and(|at| path.starts_with(&at));
            has_command && path.starts_with(&entry.path()) && is_current && !in_place.contains(entry)
        };
        match wanted.iter().find(is_this) {
            Some(entry) => in_place.push(entry),
            None => stale.push(path),
        }
    }
    for mut path in stale.into_iter().rev() {
        let siblings = config.get(&path[..path.len() - 1]).and_then(Value::as_array).map(Vec::len);
        // A group's matcher means nothing without its last handler.
        if matches!(&path[..], [.., Step::Index(_), Step::Key(_), Step::Index(_)]) && siblings == Some(1) {
            path.truncate(path.len() - 2);
        }
        config.remove(&path)?;
    }
    Ok(in_place)
}

/// Infers which entries are Nexus's when the manifest has no record of them: the MCP server if it runs nexus, and the
/// allow rules if the config also has Nexus's hooks.
pub fn inferred(config: &Config, usual: &[Entry]) -> Vec<Entry> {
    let has_hooks = !our_hooks(config).is_empty();
    let is_ours = |entry: &&Entry| match config.get(&entry.path()) {
        Some(_) if entry.value.is_string() => has_hooks && entry.position(config).is_some(),
        present => present.is_some_and(|it| runs_nexus(it, "mcp")),
    };
    usual.iter().filter(is_ours).cloned().collect()
}
