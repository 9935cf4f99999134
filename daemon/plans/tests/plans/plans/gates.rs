//! What runs under a task's gates, and what is manual.

use nexus_plans::plan::Task;

use super::{has_error, parse, task, warned};

/// A task with this text under a list item that is the label of its gates.
fn with_gates(text: &str) -> String {
    let indented: String = text.lines().map(|line| format!("  {line}\n")).collect();
    format!("- Verification gates:\n{indented}- STOP conditions:\n  - STOP if it is gone\n")
}

/// The same text under each kind of label.
fn in_each_layout(text: &str) -> [String; 3] {
    [with_gates(text), format!("**Verification:**\n\n{text}\n"), format!("### Verification\n{text}\n### Rollback\nx")]
}

fn commands(task: &Task) -> Vec<&str> {
    task.gates.iter().filter_map(|gate| gate.command.as_deref()).collect()
}

fn shown(task: &Task) -> Vec<String> {
    task.gates.iter().map(ToString::to_string).collect()
}

#[test]
fn an_item_that_is_nothing_but_a_command_runs() {
    for (text, command, expected) in [
        ("1. `npm test`", "npm test", ""),
        ("- [ ] `npm test`", "npm test", ""),
        ("- [x] Run `npm test` – expected: 8 passing", "npm test", "8 passing"),
        ("- Run: `npm test` - Expected: passes", "npm test", "passes"),
        ("- `npm test` — **expected:** prints \"a  b\", exit 0", "npm test", "prints \"a  b\", exit 0"),
        ("- `npm test`\n  - Expected: 8 passing", "npm test", "8 passing"),
        ("- `npm test`\n  expected: 8 passing", "npm test", "8 passing"),
        ("- `npm test` –\n  expected: 8 passing", "npm test", "8 passing"),
        ("- `npm test`\n  – expected: 8 passing", "npm test", "8 passing"),
        ("- `npm test` – expected: the table\n  looks right", "npm test", "the table looks right"),
        ("- `a` – expected: as `npm run c` does", "a", "as `npm run c` does"),
        ("- ``echo `date` '#1' ``", "echo `date` '#1'", ""),
        ("- `git diff <base>...<branch>`", "git diff <base>...<branch>", ""),
        ("- `if a; then b; fi`\n\n---", "if a; then b; fi", ""),
        ("- `! grep -rn 'a\\|b' src/**/*.ts`", "! grep -rn 'a\\|b' src/**/*.ts", ""),
        (
            "- `[ \"$(wc -l < a)\" -gt 3 ] && CI=1 make 2>&1 | tee log`",
            "[ \"$(wc -l < a)\" -gt 3 ] && CI=1 make 2>&1 | tee log",
            "",
        ),
        ("```sh\nnpm test\n```\nExpected: 8 passing", "npm test", "8 passing"),
        ("```Bash\nnpm test \\\n--silent\n\n```", "npm test --silent", ""),
        ("1. ```sh\n   npm test\n   ```", "npm test", ""),
        ("- `npm test`\n\n> Reconciled 2026-05-04: drift 0 commits", "npm test", ""),
    ] {
        for body in in_each_layout(text) {
            let gates = task(&body).gates;
            let read: Vec<_> = gates.iter().map(|gate| (gate.command.as_deref(), gate.expected.as_str())).collect();
            assert_eq!(read, [(Some(command), expected)], "{body}");
        }
    }
}

#[test]
fn the_rest_of_a_labels_line_is_an_item() {
    for body in [
        "- Verification: `npm test`",
        "**Verify**: Run `npm test`\n**Effort:** S",
        "**Goal:** round\n**Verification:** `npm test`",
        "### Verification: `npm test`",
        "| Field | Value |\n|---|---|\n| Verification | `npm test` |\n| Effort | S |",
        "- Verification:\n```sh\nnpm test\n```\n- Notes: none",
        "Some words.\n\n- Verification: `npm test`\n\n**Notes:**\n- none",
    ] {
        assert_eq!(shown(&task(body)), ["`npm test`"], "{body}");
    }
    assert_eq!(commands(&task("- Verification commands:\n  - `a`\n- Verification steps:\n  - `b`")), ["a", "b"]);
}

#[test]
fn each_line_of_a_fence_is_a_gate_with_the_fences_expectation() {
    let gates = task("### Verify\n```sh\na \\\n-b\n\nc\n```\n\nExpected: no output\n- `d`").gates;
    let read: Vec<_> = gates.iter().map(|gate| format!("{}: {gate}", gate.line)).collect();
    assert_eq!(read, ["4: `a -b` – expected: no output", "7: `c` – expected: no output", "11: `d`"]);
    assert_manual(&format!("### Verify\n```sh\ndanger\n```\nExpected: {}", "long ".repeat(300)), "danger long");
}

/// `danger` must not run, and no word may be lost.
#[track_caller]
fn assert_manual(body: &str, text: &str) {
    let plan = parse(&format!("## Task 1: T\n{body}"));
    let task = &plan.tasks[0];
    assert!(commands(task).iter().all(|command| !command.contains("danger")), "{body}");
    let kept = shown(task).join(" ");
    let mut words = text.split(|character: char| !character.is_alphabetic());
    assert_eq!(words.find(|word| !kept.contains(word)), None, "{body}\n{kept}");
    let manual = task.gates.iter().filter(|gate| gate.command.is_none());
    assert_eq!(warned(&plan, "has a manual gate"), manual.map(|gate| gate.line).collect::<Vec<_>>(), "{body}");
    assert_eq!(warned(&plan, "`command` – expected:").len(), 1, "{body}");
}

#[test]
fn words_in_an_item_make_it_manual_and_leave_its_neighbours_alone() {
    for item in [
        "`danger` – deploys to production, so ask first",
        "`danger` – do not run",
        "`danger` (unit tests)",
        "`danger` passes",
        "`danger` → all green",
        "`danger` expected: exit 0",
        "`danger` on failure",
        "`danger` or `npx jest`",
        "`a` and `danger`",
        "`cd pkg` then `danger`",
        "`a`; if not, run `danger`",
        "In `web/`, run `danger`",
        "Never run `danger`",
        "If it fails, run `danger`",
        "Check that `danger` passes",
        "Cleanup: `danger`",
        "Unit tests: `danger`",
        "Verify: `danger`",
        "Note: `danger`",
        "Files: `danger`",
        "npm run danger – expected: exit 0",
        "make sure that it works",
        "none",
        "~~`danger`~~",
        "*`danger`*",
        "**`danger`**",
        "<del>`danger`</del>",
        "[`danger`](never.md)",
        "![never](a.png) `danger`",
        "⛔ `danger`",
        "不要运行 `danger`",
        "`danger` <!-- never -->",
        "`danger` – expected: exit 0 <!-- never -->",
        "`danger # never`",
        "`$ danger`",
        "`danger \"open`",
        "`danger &&`",
        "`danger`\n  never locally",
        "`danger`\n\n  Never locally.",
        "`danger`\n  Note: never locally",
        "`danger`\n  Risk: wipes the database",
        "`danger`\n  - optional, do not run locally",
        "`danger`\n  - STOP if this is production",
        "`danger`\n  - Expected: exit 0\n    - only in CI",
        "`danger`\n  - Expected: exit 0\n  - only in CI",
        "`danger` – expected: exit 0\n  - only in CI",
        "`danger`\n  - `danger too`",
        "If it fails:\n  - `danger`",
        "Rollback:\n  - `danger`",
        "Only in CI\n  ```sh\n  danger\n  ```",
    ] {
        for body in in_each_layout(&format!("- `first`\n- {item}\n- `last`")) {
            assert_manual(&body, item);
            assert_eq!(commands(&task(&body)), ["first", "last"], "{body}");
        }
    }
}

#[test]
fn text_that_is_no_item_makes_all_that_follows_manual() {
    for text in [
        "\nNever run these locally:",
        "\nNote: run from the root.",
        "\n**Unit tests:**",
        "\n**Tests:**",
        "\nGenerated files go first.",
        "\n#### Production only",
        "\n> Ask first",
        "\n| Where | Command |\n|---|---|\n| CI | `danger` |",
        "\n<!-- never -->",
        "<!-- never -->",
        "\n<details><summary>Never</summary>",
        "\n[//]: # (never)",
        "\n```text\nnever\n```",
        "Never run these locally",
        "Note: never run these locally",
        "- Never run the following:",
        "- <!-- never -->",
    ] {
        for after in ["- `danger`", "```sh\ndanger\n```"] {
            for body in in_each_layout(&format!("- `first`\n- `second`\n{text}\n\n{after}")) {
                assert_manual(&body, text);
                assert_eq!(commands(&task(&body))[0], "first", "{body}");
            }
        }
    }
}

#[test]
fn a_line_that_is_not_indented_under_its_item_still_makes_it_manual() {
    for text in [
        "- `danger`\nnever locally",
        "- `danger`\nNote: never locally",
        "- `danger` – expected: exit 0\nNever locally.",
        "- `danger`\n<!-- never -->",
        "> - `danger`",
        "`danger`",
        "Run: `danger`\nExpected: PASS",
    ] {
        for body in in_each_layout(text).iter() {
            assert_manual(body, text);
        }
    }
}

#[test]
fn a_fence_runs_only_if_it_is_bare_and_each_line_is_a_whole_command() {
    let scripts = [
        "true\n# Optional\ndanger",
        "true\n# Do NOT run this locally: production only\ndanger",
        "true\ndanger   # optional, manual only",
        "danger # expected: 2 passing",
        "#!/bin/bash\ndanger",
        "if false; then\ndanger\nfi",
        "if false\nthen danger\nfi",
        "for a in b\ndo danger\ndone",
        "while false; do\ndanger\ndone",
        "case a in\nb) danger ;;\nesac",
        "cat <<END\ndanger\nEND",
        "echo \"\ndanger\n\"",
        "echo 'a\\\ndanger'",
        "false &&\ndanger",
        "true ||\ndanger",
        "echo |\ndanger",
        "later() {\ndanger\n}",
        "later()\n{ danger; }",
        "{\ndanger\n}",
        "(\ndanger\n)",
        "a=(\ndanger\n)",
        "echo $(\ndanger\n)",
        "echo `\ndanger\n`",
        "danger \\",
        "$ echo danger\ndanger",
    ];
    let fences = [
        "```sh\ndanger\n```\nDo not run this; it is for CI only.",
        "```sh\ndanger\n```\n\n**Note:** CI only",
        "```sh\ndanger\n```\n\n**Notes:**\n- CI only",
        "```sh\ndanger\n```\n- CI only",
        "```sh\ndanger\n```\n\n<!-- CI only -->",
        "```sh\ndanger\n```\nExpected: exit 0\nCI only.",
        "```sh\ndanger\n```\nExpected: exit 0\n\nCI only.",
        "```sh\ndanger\n```\n```sh\ndanger\n```\nBoth are for CI.",
        "```sh\ndanger\n```\nExpected output:\n```\nhello\n```",
        "- If it fails, roll back\n```sh\ndanger\n```",
        "Run these:\n```sh\ndanger\n```",
        "```sh never\ndanger\n```",
        "```console\n$ danger\n```",
        "```\nnpm run danger\n```",
        "> ```sh\n> danger\n> ```",
    ];
    let scripts = scripts.map(|script| format!("```sh\n{script}\n```"));
    for text in scripts.iter().map(String::as_str).chain(fences) {
        for body in in_each_layout(text) {
            assert_manual(&body, text);
            assert_eq!(commands(&task(&body)), [""; 0], "{body}");
        }
    }
    assert_eq!(shown(&task(&with_gates(&scripts[5]))), [scripts[5].clone()]);
}

#[test]
fn a_label_with_a_remark_or_inside_other_text_has_only_manual_gates() {
    for body in [
        "- Verification (CI only):\n  - `danger`",
        "- Verification (CI only): `danger`",
        "- Verification: not locally\n  - `danger`",
        "- Verification: `danger`\n  - not locally",
        "- Verification:\n  ```sh\n  danger\n  ```\n  Context: CI only",
        "**Verification:** never these\n\n```sh\ndanger\n```",
        "### Verification after the release\n- `danger`",
        "### ⛔ Verification\n- `danger`",
        "- ~~Verification:~~ `danger`",
        "> Verification: `danger`",
        "- Never do this:\n  - Verify: `danger`",
        "Never do this:\n- Verify: `danger`",
        "Never do this:\nVerify: `danger`",
        "**Rollback:** if it breaks\n- Verify: `danger`",
        "### Rollback\n**Verify:** `danger`",
        "### In production\n#### Verification\n- `danger`",
        "### Verification\nNever run these.\n#### Test commands\n- `danger`",
        "### Verification\nSTOP if this is a laptop\n\n- `danger`",
        "### Verification\n**Rollback:** revert\n\n```sh\ndanger\n```",
        "### Verification\n```sh\ndanger\n```\nContext: CI only",
        "- Risk: high, so never; verify: `danger`",
    ] {
        assert_manual(body, "danger");
    }
    assert_eq!(shown(&task("- Verification (CI only):\n  - `a`")), ["Verification (CI only):", "`a`"]);
}

#[test]
fn a_command_under_any_other_label_is_not_run_and_lint_names_it() {
    for body in [
        "- Tests: `npm test`",
        "- Smoke: `npm run a`",
        "- Validation: `npm start`, then click Save",
        "### Testing\n- `npm test`",
        "**Scope:** `a.ts`\n**Validation:**\n```sh\nnpm run a\n```",
        "Run: `pytest -q`\nExpected: PASS",
    ] {
        let plan = parse(&format!("## Task 1: T\n{body}"));
        let commands: Vec<_> = plan.tasks[0].gates.iter().map(|gate| gate.command.as_deref()).collect();
        assert_eq!(commands, [None], "{body}");
        for warning in ["has a command here that is not run", "has only manual gates"] {
            assert_eq!(warned(&plan, warning).len(), 1, "{body}");
        }
    }
    assert!(task("- Rollback:\n  - Verify: `a`\n- Steps:\n  - `npm install`").gates.is_empty());
}

#[test]
fn lint_warns_of_what_a_reviewer_must_judge_and_refuses_a_lone_cd() {
    let lint = |gates: &str| parse(&format!("## Task 1: T\n{}", with_gates(gates)));
    let plan = lint("- Look at it\n- `cat <input file> a.ts`");
    assert_eq!((warned(&plan, "has a manual gate"), warned(&plan, "only manual gates")), (vec![3, 4], vec![1]));
    assert!(!has_error(&plan, "gate"));

    let plan = lint("- `a` – expected: looks right\n- `b` – expected: exit 2\n- `c` – expected: 2 passing");
    assert_eq!((warned(&plan, "a reviewer must judge"), warned(&plan, "manual")), (vec![3, 4], vec![]));

    for gates in ["- `cd web`\n- `npm test`", "```sh\nexport A=1\nnpm test\n```"] {
        assert!(has_error(&lint(gates), "only changes its own shell"), "{gates}");
    }
}

#[test]
fn a_task_file_adds_its_manual_gates_to_those_of_the_plan() {
    let mut task = task(&with_gates("- `a`\n- Look at it"));
    assert!(task.read_file("task-1.md", "# Task 1: T\n## Verification\n- `a`\n- `b`\n- Look at it\n- Ask Ann\n"));
    assert_eq!(shown(&task), ["`a`", "Look at it", "`b`", "Ask Ann"]);
}
