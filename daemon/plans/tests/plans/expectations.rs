use nexus_api::workflow::GateState::{Failed, NeedsReader, Passed};
use nexus_api::workflow::{Gate, GateRun, GateState};
use nexus_plans::expectation::{is_explicit, judge, only_changes_the_shell, readable, runnable};

fn run(expected: &str, code: i32) -> GateRun {
    let gate = Gate { command: Some("tool".into()), expected: expected.into(), ..Gate::default() };
    GateRun { gate, exit_code: Some(code), stopped: None, output: String::new(), truncated: false }
}

/// Each case is what is expected, the exit code, the output and the verdict.
#[track_caller]
fn check(cases: &[(&str, i32, &str, GateState)]) {
    for &(expected, code, output, state) in cases {
        assert_eq!(judge(&run(expected, code), &readable(output)).0, state, "{expected}: {code} {output}");
    }
}

#[test]
fn the_exit_code_must_be_zero_unless_it_is_given() {
    check(&[
        ("", 0, "", Passed),
        ("", 1, "", Failed),
        ("Passes", 0, "", Passed),
        ("passes", 1, "", Failed),
        ("exit 0", 1, "", Failed),
        ("exit 2", 2, "", NeedsReader),
        ("exit 2", 0, "", Failed),
        ("exit 2, prints \"usage\"", 2, "usage", Passed),
        ("\"usage\", exit 2", 1, "usage", Failed),
        ("exit 2, does not print \"panic\"", 2, "", NeedsReader),
        ("no output", 0, "\n", Passed),
        ("no output", 1, "", Passed),
        ("no output", 2, "", Failed),
        ("no output", 0, "a.ts:1", Failed),
        ("no output, exit 0", 1, "", Failed),
        ("no output, exit 1", 1, "", NeedsReader),
        ("exit 127, prints \"not found\"", 127, "not found", Failed),
        ("", 141, "", NeedsReader),
        ("exit 0, prints \"a\"", 141, "", NeedsReader),
        ("does not print \"a\"", 141, "a", Failed),
    ]);
}

#[test]
fn quoted_text_is_searched_for_as_it_is_written() {
    check(&[
        ("prints \"1.02\"", 0, "total 1.02", Passed),
        ("prints \"1.02\"", 0, "total 1.01", Failed),
        ("prints \"1.02\"", 1, "total 1.02", Failed),
        ("\"a, exit 1\"", 0, "a, exit 1", Passed),
        ("\"OK\"", 0, "ok", Failed),
        ("\"a\", \"b\"", 0, "a", Failed),
        ("does not print \"TODO\"", 0, "TODO", Failed),
        ("does not print \"TODO\"", 0, "", Passed),
    ]);
}

#[test]
fn a_count_of_passing_tests_is_a_minimum() {
    check(&[
        ("8 passing", 0, "  \x1b[32m8 passing\x1b[0m (3ms)", Passed),
        ("8 passing", 0, "18 passing", Passed),
        ("8 passing", 0, "7 passing", Failed),
        ("8 passing", 1, "8 passing\n1 failing", Failed),
        ("8 passing", 0, " Test Files  8 passed (8)\n      Tests  3 passed (3)", Failed),
        ("3 passed", 0, "test result: ok. 1 passed; 0 failed\ntest result: ok. 2 passed; 0 failed", Passed),
        ("2 passing", 0, "# tests 5\n# pass 5", Passed),
        ("1 passing", 0, "# pass 0", Failed),
        ("2 passing", 0, "--- PASS: TestA\n--- PASS: TestB\nPASS", Passed),
        ("2 passing", 0, "fine", NeedsReader),
        ("2 passing", 1, "fine", Failed),
    ]);
}

#[test]
fn other_words_need_a_reviewer_whatever_the_exit_code_unless_the_command_could_not_run() {
    for words in [
        "the new tests fail",
        "fails",
        "fails before the fix, and not after",
        "does not fail",
        "all tests pass, no errors",
        "PASS",
        "`exit 0`",
        "exits with code 2",
        "exit 999",
        "no matches",
        "0",
        "at least 2 passing",
        "prints ok",
        "prints `1.02`",
        "prints \"\"",
        "prints \"open",
        "prints \"a\" and \"b\"",
        "doesn't print \"old\"",
        "\"old\" does not appear",
        "the table looks right",
    ] {
        assert!(!is_explicit(words), "{words}");
        check(&[
            (words, 0, "", NeedsReader),
            (words, 1, "", NeedsReader),
            (words, 126, "", Failed),
            (words, 127, "", Failed),
        ]);
    }
    check(&[
        ("2 passing, including the negative case", 0, "2 passed", NeedsReader),
        ("2 passing, including the negative case", 0, "1 passed", Failed),
        ("exit 0, and it looks right", 1, "", Failed),
    ]);
    assert_eq!(["", "exit 1, \"a\"", "no output", "exit 1"].map(is_explicit), [true, true, true, false]);
}

#[test]
fn output_that_was_cut_proves_no_absence() {
    let state = |expected, output| judge(&GateRun { truncated: true, ..run(expected, 0) }, output).0;
    assert_eq!(
        [state("does not print \"a\"", "b"), state("\"a\"", "b"), state("2 passed", "1 passed")],
        [NeedsReader; 3]
    );
    assert_eq!([state("no output", "\n"), state("does not print \"a\"", "a")], [Failed; 2]);
    assert_eq!(state("\"a\"", "a"), Passed);
}

#[test]
fn a_reason_says_what_happened_and_what_was_expected() {
    assert_eq!(judge(&run("", 0), "").1, "exit 0");
    assert_eq!(judge(&run("\"ok\"", 1), "").1, "exited 1, expected 0; did not print \"ok\"");
    let stopped = GateRun { exit_code: None, stopped: Some("it took longer than 2 s".into()), ..run("hangs", 0) };
    assert_eq!(judge(&stopped, ""), (Failed, "it took longer than 2 s".into()));
}

#[test]
fn a_placeholder_is_filled_in_or_never_reaches_a_shell() {
    let fill =
        |command: &str| runnable(&Gate { command: Some(command.into()), ..Gate::default() }, "main", "a/b;c").command;
    assert_eq!(fill("git diff <base>...<branch>").unwrap(), "git diff main...'a/b;c'");
    assert_eq!(fill("grep '<div>' a.html").unwrap(), "grep '<div>' a.html");
    assert_eq!([fill("cat <input file> src/a.ts"), fill("git diff <base> |")], [None, None]);
}

#[test]
fn a_command_that_only_changes_its_shell_is_known_from_its_parse() {
    for command in [
        "cd web",
        "cd <folder> || exit 1",
        "export A=1",
        "source .venv/bin/activate",
        ". ./env.sh > /dev/null",
        "A=$(date) B=2",
        "unset A; set -eu",
        "cd web && export A=1",
        "check() { make; }",
    ] {
        assert!(only_changes_the_shell(command), "{command}");
    }
    for command in ["cd web && npm test", "A=1 make", "./cd", "echo cd", "source a; make", "set | grep A", "exit 1"] {
        assert!(!only_changes_the_shell(command), "{command}");
    }
}
