mod doctor;
mod hook_shapes;
mod hooks;
mod install;
mod library;
mod mcp;
mod models;
mod traces;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{NEXUS, Output, Repo, World, run};

const SHOP: &str = r#"
--- src/cart.ts
export function total(prices: number[]) { return prices.length; }
--- src/tax.ts
export const RATE = 0.2;
--- src/checkout.ts
import { total } from "./cart";
import { RATE } from "./tax";
export const due = total([1]) * RATE;
"#;

/// Starts a plan's one task, which may change src/cart.ts.
fn start_task(repo: &Repo) {
    let plan = format!(
        "# Plan: rounding\n\n> Generated against commit {} on branch main\n\n### Task 1: Round to cents (slug: round)\n\n\
         - Evidence: `src/cart.ts#total`\n- Scope:\n  - In: `src/cart.ts`\n- Acceptance criteria:\n  - [ ] No fractions\n\
         - Verification gates:\n  1. `true` – expected: exit 0\n- STOP conditions:\n  - total() has another caller\n",
        repo.git(&["rev-parse", "HEAD"])
    );
    repo.write(".opencode/plans/PLAN.md", plan);
    repo.nexus(&["plan", "set", "--branches", "isolated", "--mode", "continuous"]).exits(0);
    repo.nexus(&["task", "start", "1"]).exits(0);
}

fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// What a hook prints, or null if it prints nothing. The index is there first, since a hook does not wait for it.
#[track_caller]
fn hook(repo: &Repo, words: &[&str], payload: Value) -> Value {
    repo.nexus(&["graph", "hubs"]);
    let output = with_input(repo.world.command(NEXUS).arg("hook").args(words), payload.to_string()).exits(0);
    if output.is_empty() { Value::Null } else { serde_json::from_str(&output).unwrap() }
}

/// What the model is told at an event of Claude Code. `fields` join a payload for the session "s".
#[track_caller]
fn told(repo: &Repo, event: &str, fields: Value) -> String {
    let mut payload = json!({ "session_id": "s", "cwd": repo.root });
    payload.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
    hook(repo, &["claude", event], payload)["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or("").into()
}

/// `nexus` with nothing on the PATH, so that no host of this machine is found.
fn bare(world: &World) -> Command {
    let mut command = world.command(NEXUS);
    command.env("PATH", world.path("bin"));
    command
}

fn nexus(world: &World, line: &str) -> Output {
    run(bare(world).args(line.split(' ')))
}

fn home(world: &World) -> Repo<'_> {
    Repo { world, root: world.home() }
}

fn json_at(folder: &Repo, path: &str) -> Value {
    serde_json::from_str(&folder.read(path)).unwrap()
}

/// Every file and folder below `dir`, with its bytes.
fn contents(dir: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(contents(&path));
        }
        found.insert(path.clone(), String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into());
    }
    found
}
