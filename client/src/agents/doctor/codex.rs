//! Checks whether Codex will run a hook. Codex silently skips any hook that was not approved in its current form.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::agents::hosts::SESSION_END_SECONDS;
use crate::agents::install::{Config, Step, our_hooks};
use crate::outcome::Result;

/// How many of our hooks in `file` lack an approval in the user's `config`.
pub(super) fn unapproved_hooks(file: &Path, config: &Value) -> Result<usize> {
    let hooks = Config::open(file)?;
    let is_approved = |path: &&Vec<Step>| {
        let [_, Step::Key(event), Step::Index(group), _, Step::Index(handler)] = &path[..] else { return false };
        let (name, listed) = (snake_case(event), &hooks.value["hooks"][event][group]);
        let state = &config["hooks"]["state"][format!("{}:{name}:{group}:{handler}", file.display())];
        state["trusted_hash"] == fingerprint(&name, &listed["matcher"], &listed["hooks"][handler])
    };
    Ok(our_hooks(&hooks).iter().filter(|path| !is_approved(path)).count())
}

/// Computes the hash by which Codex records an approval. It covers the hook alone in its group, with its defaults
/// filled in and its keys sorted.
fn fingerprint(event: &str, matcher: &Value, handler: &Value) -> String {
    let mut filled = json!({ "async": false, "timeout": 600 });
    handler.as_object().into_iter().flatten().for_each(|(key, value)| filled[key] = value.clone());
    if event == "session_end" {
        filled["timeout"] = filled["timeout"].as_u64().map(|seconds| seconds.min(SESSION_END_SECONDS)).into();
    }
    let mut identity = json!({ "event_name": event, "hooks": [filled] });
    if !matcher.is_null() {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    Sha256::digest(identity.to_string()).iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

fn snake_case(name: &str) -> String {
    let parted = name.chars().flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]).flatten();
    parted.skip(1).collect()
}
