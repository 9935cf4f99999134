//! Which of a plan's words are its baseline commands.

use super::{parse, warned};

/// The commands, and how many items lint names as not run.
fn read(header: &str) -> (Vec<String>, usize) {
    let plan = parse(&format!("# Plan: a\n{header}\n\n## Task 1: A\n"));
    let commands = plan.baseline.iter().map(|(baseline, _)| baseline.command.clone()).collect();
    (commands, warned(&plan, "command is not run").len())
}

#[test]
fn a_value_that_is_only_a_command_is_one_with_or_without_backticks() {
    for command in [
        "npm test",
        "cargo clippy -- -D warnings",
        "pnpm test && go test ./...",
        "./mvnw -B test",
        "deno check .",
        "CI=1 jest -t 'a, b'",
    ] {
        for label in ["> Verification baseline (detected from repo):\n>", "## Baseline\n", "- **Baseline:**\n "] {
            for value in [command.to_owned(), format!("`{command}`")] {
                let header = format!("{label} - test: {value}");
                assert_eq!(read(&header), (vec![command.into()], 0), "{header}");
            }
        }
    }
}

#[test]
fn a_value_with_a_remark_is_not_run_and_lint_names_it() {
    for item in [
        "test: `cargo test` (slow)",
        "test: cargo test (slow)",
        "test: cargo test — two failures",
        "test: cargo test - CI only",
        "test: cargo test, in CI",
        "test: cargo test -> passes",
        "test: cargo test # never",
        "test: Open the page",
        "test: open the page.",
        "test: ~~`cargo test`~~",
        "test: `a` or `b`",
        "test: `cd web`",
        "test: `pytest <file>`",
        "test (CI only): `cargo test`",
        "test: `cargo test` <!-- never -->",
        "test: `cargo test`\n>   - CI only",
        "test: `cargo test`\n>   Note: CI only",
        "test: cargo test\n> only in CI",
        "build: `make again`",
    ] {
        let header = format!("> Baseline:\n> - build: make\n> - {item}\n> - lint: none detected (no script)");
        assert_eq!(read(&header), (vec!["make".into()], 1), "{header}");
    }
}

#[test]
fn an_item_that_is_not_directly_under_the_label_is_no_baseline_command() {
    for lead in [
        "## Approach",
        "## Verification",
        "Baseline (never run):",
        "## Baseline\nNever run these.",
        "## Baseline\n<!-- never -->",
        "## Baseline\n- Only in CI:",
    ] {
        assert_eq!(
            read(&format!("{lead}\n- Build: touch up the queue\n- Lint: `npm run lint`")),
            (vec![], 1),
            "{lead}"
        );
    }
    let plan = parse("## Goal\n&#8203;*.log goes\n## Non-goals\n- Tests: rewriting them\n## Task 1: A\n");
    assert_eq!((plan.goal.as_deref(), &*plan.non_goals[0]), (Some("*.log goes"), "Tests: rewriting them"));
}
