use nexus_api::workflow::{Disposition, HandoffResult, HandoffRole};
use nexus_plans::context::Context;
use nexus_plans::handoff::{Handoff, role_of};
use serde_json::json;

#[test]
fn a_key_is_found_and_set_in_any_spelling() {
    for line in [
        "base_branch: main",
        "- Base branch: `main` @ `4be91c2`",
        "**base_branch:** **main** (default)",
        "- `base_branch`: `main`",
    ] {
        let text = format!("# Notes\nreconcile:\n  base_branch: old\n\nProse.\n{line}\nMore.\n");
        assert_eq!(Context::parse(&text).word("base_branch"), Some("main"), "{line}");
        let changed = Context::parse(&text).with("base_branch", "dev");
        assert_eq!(Context::parse(&changed).word("base_branch"), Some("dev"));
        assert_eq!(changed.lines().zip(text.lines()).filter(|(new, old)| new != old).count(), 1);
    }
}

#[test]
fn a_task_has_one_entry_which_is_updated_in_place() {
    let text =
        "task_branches:\n  - task: 1\n    branch: a/b\n    note: mine\n    disposition: kept\nPending blockers: none\n";
    let merged = Context::parse(text).with_task_branch("1", "a/b", Some(Disposition::Merged));
    assert_eq!(merged, text.replace("kept", "merged"));
    let both = Context::parse(&merged).with_task_branch("2", "a/c", None);
    assert_eq!(
        Context::parse(&both).task_branches().iter().map(|listed| listed.disposition).collect::<Vec<_>>(),
        [Some(Disposition::Merged), None]
    );
    assert_eq!(Context::parse(&both).without_plan(), "Pending blockers: none\n");
}

#[test]
fn handoffs_of_earlier_tools_are_read() {
    assert_eq!(role_of("task-1-code-review-fix1.json"), Some(HandoffRole::CodeReviewer));
    assert_eq!(role_of("plan-cleanup-implementer.json"), None);
    let review = json!({"status": "APPROVED (after fix)", "issues": [{"severity": "nit", "file": "a.ts", "line": "3", "issue": "x"}], "notes": "y"});
    let read = Handoff::read(HandoffRole::CodeReviewer, "", &review).unwrap();
    assert_eq!(
        (read.result, read.remarks()),
        (HandoffResult::Approved, vec!["[LOW] a.ts:3: x".to_owned(), "y".into()])
    );
    assert_eq!(
        Handoff::read(HandoffRole::Implementer, "", &json!({"status": "completed"})).unwrap().result,
        HandoffResult::Done
    );
}

#[test]
fn a_line_of_prose_that_looks_like_a_key_is_neither_replaced_nor_removed() {
    let text = "# Billing\n- Plan: five seats for Pro\n- Current phase: private beta\n";
    let changed = Context::parse(&Context::parse(text).with("plan", "x")).with("current_phase", "start");
    assert_eq!(Context::parse(&changed).word("plan"), Some("x"));
    assert_eq!(Context::parse(&changed).without_plan(), text);
}

#[test]
fn a_handoff_may_have_a_long_name() {
    let name = "task-1.1-add-rate-limiting-to-the-public-api-endpoints-implementer.json";
    assert_eq!(role_of(name), Some(HandoffRole::Implementer));
}
