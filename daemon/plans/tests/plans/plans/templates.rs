//! What Nexus writes is read back as it was meant.

use nexus_api::workflow::BaselineCommand;
use nexus_plans::plan::{BRIEF_END, phased_edits};
use nexus_plans::templates::{Brief, Skeleton, section};

use super::{parse, task};

const FENCE: &str = "````md\n## Verification\n- `danger`\n\n<!-- nexus:end -->\n```\n````";

fn skeleton(is_phased: bool) -> Vec<(String, String)> {
    let baseline = [BaselineCommand { kind: "test".into(), command: "npm test".into() }];
    Skeleton { name: "a", goal: None, head: None, now: "2026-05-04", baseline: &baseline }.files(is_phased)
}

#[test]
fn a_new_plan_has_its_baseline_in_backticks_and_no_gate() {
    let (_, text) = skeleton(false).remove(0);
    assert!(text.contains("> - test: `npm test`\n> - lint: none detected\n"), "{text}");
    let plan = parse(&text);
    assert_eq!((plan.baseline.len(), plan.warnings.len(), plan.tasks[0].gates.len()), (1, 0, 0));
    assert!(!plan.tasks[0].has_unreadable_scope);
}

#[test]
fn a_templates_comment_does_not_make_the_gates_under_it_manual() {
    let (_, present) = skeleton(true).remove(2);
    let former = "## Testing Plan\n<!-- 1. `command` – expected: exit 0, or 8 passing, or \"text in the output\". -->\n\n## Rollback";
    for template in [present.as_str(), former] {
        let mut task = task("");
        task.read_file("impl.md", &template.replace("\n## Rollback", "1. `npm test`\n\n## Rollback"));
        assert_eq!(task.gates.iter().map(|gate| gate.command.as_deref()).collect::<Vec<_>>(), [Some("npm test")]);
    }
}

#[test]
fn a_sketch_keeps_its_paragraphs_and_fences() {
    for label in ["- Implementation sketch:\n  - First", "**Steps:**\n- First", "### Steps\n- First"] {
        let task = task(&format!("{label}\n\nThen this.\n\n{FENCE}\n\nNote: slow.\n\n- Last\n\n**Effort:** S"));
        assert_eq!(task.steps, ["First", "Then this.", FENCE, "Note: slow.", "Last"], "{label}");
        assert_eq!((task.effort.as_deref(), task.gates.len()), (Some("S"), 0));
    }
    assert_eq!(
        task("- Evidence:\n  - Now\n    ~~~ts\n    if (a)\n      b()\n    ~~~").evidence,
        ["Now", "```ts\nif (a)\n  b()\n```"]
    );
}

#[test]
fn a_fence_stays_whole_inside_the_task_files_markers_and_out_of_the_todo_list() {
    let mut plan = parse(&format!("## Task 1: A\n### Steps\n- First\n\n{FENCE}\n"));
    let (header, gates, moved, importers, lessons) = Default::default();
    let brief = Brief { plan: &plan, task: &plan.tasks[0], header, gates, moved, importers, lessons };
    let written = brief.written_into("## Verification\n- `own`\n");
    assert!(written.contains(&format!("- First\n{FENCE}\n")) && written.trim_end().ends_with(BRIEF_END), "{written}");
    assert_eq!(brief.written_into(&written), written);
    let mut task = plan.tasks[0].clone();
    task.read_file("task-1.md", &written);
    assert_eq!(task.gates.iter().map(ToString::to_string).collect::<Vec<_>>(), ["`own`"]);

    plan.folder = Some("plans/a".into());
    let (_, todo) = phased_edits(&plan, &task, "in_progress", "2026-05-04").pop().unwrap();
    assert!(todo("").contains("- [ ] First") && !todo("").contains("danger"));
}

#[test]
fn a_fence_that_is_not_closed_is_written_as_one_line() {
    assert_eq!(section("A", ["```sh\n## B".into()]), "\n## A\n- &#8203;```sh ## B\n");
}
