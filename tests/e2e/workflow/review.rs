//! What a reviewer is shown, and which verdicts count.

use serde_json::json;

use super::{PLAN, planned};
use crate::support::{World, assert_has, column};

#[test]
fn one_answer_holds_all_that_a_reviewer_needs() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "  1. `grep -c rounded", "  1. `echo always`\n  1. `grep -c rounded");
    repo.replace(PLAN, "In: `src/invoice.ts`", "In: `src/invoice.ts` (only the sum)");
    repo.commit("Plan");
    repo.ok("task start 1");
    repo.try_line("gates run").exits(1);
    repo.replace(PLAN, "mentions rounded", "is edited");
    repo.replace(PLAN, "grep -c rounded src/invoice.ts", "echo weakened");
    repo.replace("src/invoice.ts", "function total", "function sum");
    repo.commit("[task-1] Rename");
    repo.ok("gates run");
    let review = repo.ok("task review");
    for part in [
        "was: criterion: src/invoice.ts mentions rounded",
        "was: gate: `grep -c rounded src/invoice.ts`",
        "now: gate: `echo weakened`",
        "only the sum",
        "| always\n    It also passed before the task changed anything",
        "| weakened\n\n",
        "src/export.ts:1 imports total",
        "-export function total(lines: number[]) {\n+export function sum(",
        "--role reviewer --verdict VERDICT",
    ] {
        assert_has(&review, part);
    }
}

#[test]
fn after_a_rejection_it_shows_what_changed_since() {
    let world = World::new();
    let repo = planned(&world);
    repo.ok("task start 1");
    repo.implement(1);
    repo.ok("task handoff --role reviewer --verdict REQUEST_CHANGES --finding halves");
    assert_eq!(
        (&repo.next_step()["step"], &repo.json(&["plan", "show", "1"])["tasks"][0]["failed_reviews"]),
        (&json!("fix-review"), &json!(1))
    );
    repo.add_line("src/invoice.ts", "export const mended = true");
    repo.commit("[task-1] Mend");
    let review = repo.ok("task review");
    ["Since the rejection", "+export const mended", "halves"].iter().for_each(|part| assert_has(&review, part));
    assert!(!review.contains("+export const rounded"));
    assert_has(&repo.ok("task review --whole"), "+export const rounded");
}

#[test]
fn one_reviewer_is_enough_only_for_a_small_task() {
    for (effort, code) in [("XS", 0), ("S", 0), ("M", 2), ("", 2)] {
        let world = World::new();
        let repo = planned(&world);
        repo.replace(PLAN, "Effort: S", &format!("Effort: {effort}"));
        repo.ok("task start 1");
        repo.implement(1);
        repo.ok("gates run");
        assert_eq!(repo.next_step()["step"], if code == 0 { "review" } else { "spec-review" });
        repo.try_line("task handoff --role reviewer --verdict APPROVED").exits(code);
        repo.try_line("task done").exits(code.min(1));
    }
}

#[test]
fn a_manual_gate_is_never_run_and_its_sign_off_is_recorded() {
    for field in ["Verification gates:\n  1. Run `touch ../ran` if you can", "Tests: `touch ../ran`"] {
        let world = World::new();
        let repo = planned(&world);
        repo.replace(PLAN, "Verification gates:\n  1. `grep -c rounded src/invoice.ts` – expected: exit 0", field);
        assert_has(&repo.ok("plan lint"), "task-1 has a manual gate");
        repo.ok("task start 1");
        repo.implement(1);
        assert_has(&repo.ok("gates run"), "1 manual");
        repo.approve();
        assert_has(&repo.ok("gates status"), "1 signed off");
        assert_has(
            repo.read(".opencode/handoffs/task-1-spec-reviewer.json").split("signed_off").last().unwrap(),
            "touch ../ran",
        );
        repo.add_line("src/invoice.ts", "export const later = true");
        assert_has(&repo.ok("gates status"), "1 manual");
        repo.git(&["checkout", "src"]);
        repo.ok("task done");
        repo.ok("task finish --merge");
        assert!(!world.path("ran").exists());
    }
}

#[test]
fn a_lone_cd_stops_the_run() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "`grep -c rounded src/invoice.ts`", "`cd src`\n  2. `touch ../ran`");
    repo.ok("task start 1");
    repo.try_line("gates run").fails(2, &["`cd src`", "nothing was run"]);
    assert!(!world.path("ran").exists());
}

#[test]
fn a_verdict_that_no_longer_counts_is_marked_stale() {
    let world = World::new();
    let repo = planned(&world);
    let stale = || column(&repo.json(&["plan", "show", "1"])["tasks"][0]["handoffs"], "stale");
    repo.write(".opencode/handoffs/task-1-code-reviewer.json", r#"{"verdict": "APPROVED"}"#);
    assert_eq!(stale(), ["true"]);
    repo.complete(1);
    assert_eq!(stale(), ["false"; 2]);
    repo.add_line("src/invoice.ts", "export const later = true");
    for line in ["plan show 1", "task review"] {
        assert_eq!(repo.ok(line).matches("APPROVED (stale: it was given before the task's diff changed)").count(), 2);
    }
    repo.git(&["checkout", "src"]);
    repo.ok("task finish --merge");
    assert_eq!(stale(), ["false"; 2]);

    repo.plan(&super::task(1, "Something else", "none", "src/tax.ts:3", "src/tax.ts", "other"));
    assert_eq!(stale(), ["true"; 2]);
    repo.remove(PLAN);
    repo.ok("plan new rounding");
    assert_eq!((stale().len(), repo.statuses()), (0, vec!["todo".into()]));
}
