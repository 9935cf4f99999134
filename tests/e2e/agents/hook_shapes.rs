//! Each host's own payloads in, and exactly its own shape out.

use serde_json::{Value, json};

use super::{SHOP, hook};
use crate::support::{Repo, World, assert_has};

const BROKEN: &str =
    "Nexus: this edit left 1 broken import.\n- src/checkout.ts:2 imports \"./tax\", which does not exist";

fn broken(world: &World) -> Repo<'_> {
    let repo = world.repo(SHOP);
    repo.rename("src/tax.ts", "src/vat rate.ts");
    repo
}

#[test]
fn codex_names_its_files_in_a_patch_from_a_subfolder() {
    let world = World::new();
    let repo = broken(&world);
    let patch = "*** Begin Patch\n*** Update File: tax.ts\n*** Move to: vat rate.ts\n@@\n*** End Patch";
    let payload = json!({
        "session_id": "s", "cwd": repo.path("src"), "hook_event_name": "PostToolUse", "transcript_path": null,
        "tool_name": "apply_patch", "tool_input": { "command": patch }, "tool_response": "Exit code: 0",
    });
    let expected = json!({ "hookSpecificOutput": { "hookEventName": "PostToolUse", "additionalContext": BROKEN } });
    assert_eq!(hook(&repo, &["codex", "post-edit"], payload), expected);
}

#[test]
fn a_failed_command_in_claude_code_is_answered_under_its_own_event() {
    let world = World::new();
    let repo = broken(&world);
    let payload = json!({ "cwd": repo.root, "hook_event_name": "PostToolUseFailure", "tool_input": { "command": "mv a b; false" } });
    let expected =
        json!({ "hookSpecificOutput": { "hookEventName": "PostToolUseFailure", "additionalContext": BROKEN } });
    assert_eq!(hook(&repo, &["claude", "post-edit"], payload), expected);
}

#[test]
fn gemini_gets_the_same_text_after_its_summary_in_every_request() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let ask = |first: &str| {
        let messages = json!([{ "role": "user", "content": first }, { "role": "model", "content": "Got it." }]);
        let payload =
            json!({ "cwd": repo.root, "hook_event_name": "BeforeModel", "llm_request": { "messages": messages } });
        hook(&repo, &["gemini", "compacted"], payload)
    };
    assert_eq!(ask("Rename total."), Value::Null);
    let answer = ask("<state_snapshot>Half done.</state_snapshot>");
    let messages = answer["hookSpecificOutput"]["llm_request"]["messages"].as_array().unwrap();
    assert_eq!(messages.len(), 1);
    assert_has(messages[0]["content"].as_str().unwrap(), "Half done.</state_snapshot>\n\nNexus keeps");
    repo.remove("src/tax.ts");
    assert_eq!(ask("<state_snapshot>Half done.</state_snapshot>"), answer);
}

#[test]
fn cursor_is_answered_by_its_own_hooks_only_and_after_a_compaction_at_its_next_tool() {
    let world = World::new();
    let repo = broken(&world);
    let payload = json!({
        "conversation_id": "c", "session_id": "c", "cursor_version": "3.1", "workspace_roots": [repo.root],
        "tool_name": "Delete", "tool_input": { "file_path": "src/tax.ts" },
    });
    assert_eq!(hook(&repo, &["claude", "post-edit"], payload.clone()), Value::Null);
    let ask = |event| hook(&repo, &["cursor", event], payload.clone());
    assert_eq!(ask("post-edit"), json!({ "additional_context": BROKEN }));
    assert_eq!([ask("post-edit"), ask("compacted")], [json!({}), json!({})]);
    assert_has(ask("post-edit")["additional_context"].as_str().unwrap(), "Pick a lane");
}

#[test]
fn antigravity_hears_of_an_edit_before_its_next_model_call() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let call = json!({ "name": "write_to_file", "args": { "TargetFile": repo.path("src/tax.ts") } });
    let turn =
        || hook(&repo, &["antigravity", "turn"], json!({ "conversationId": "c", "workspacePaths": [repo.root] }));
    assert_has(turn()["injectSteps"][0]["ephemeralMessage"].as_str().unwrap(), "Pick a lane");
    repo.remove("src/tax.ts");
    let payload = json!({ "conversationId": "c", "workspacePaths": [repo.root], "toolCall": call });
    assert_eq!(hook(&repo, &["antigravity", "post-edit"], payload), json!({}));
    assert_eq!([turn(), turn()], [json!({ "injectSteps": [{ "ephemeralMessage": BROKEN }] }), json!({})]);
}

#[test]
fn hermes_hears_at_its_next_turn_of_what_is_still_broken() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let payload = json!({ "hook_event_name": "pre_llm_call", "session_id": "s", "cwd": repo.root, "tool_name": null, "tool_input": null });
    let turn = || hook(&repo, &["hermes", "pre_llm_call"], payload.clone());
    assert_has(turn()["context"].as_str().unwrap(), "Pick a lane");
    repo.remove("src/tax.ts");
    assert_eq!([turn(), turn()], [json!({ "context": BROKEN.replace("this edit", "recent edits") }), json!({})]);
}
