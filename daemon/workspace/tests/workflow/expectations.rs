use nexus_api::workflow::GateState::{Failed, NeedsReader, Passed};
use nexus_api::workflow::{Gate, GateRun, GateState, HiddenFailure};
use nexus_workspace::workflow::expectation::{judge, readable, runnable};

#[test]
fn a_program_judges_what_it_can_and_no_more() {
    let cases = [
        ("", 0, "", Passed),
        ("all tests pass, no errors", 0, "", Passed),
        ("exit 0", 1, "", Failed),
        ("`exit 0`", 0, "", Passed),
        ("exits with code 2", 2, "", Passed),
        ("fails", 1, "", Passed),
        ("fails", 127, "", Failed),
        ("no matches", 1, "", Passed),
        ("no output", 0, "a.ts:1", Failed),
        ("8 passing", 0, "  \x1b[32m8 passing\x1b[0m (3ms)", Passed),
        ("8 passing", 0, "18 passing", Failed),
        ("8 passing", 1, "8 passing\n1 failing", Failed),
        ("8 passing", 0, " Test Files  8 passed (8)\n      Tests  3 passed (3)", Failed),
        ("3 tests pass", 0, "test result: ok. 1 passed; 0 failed\ntest result: ok. 2 passed; 0 failed", Passed),
        ("at least 2 passing", 0, "# tests 5\n# pass 5", Passed),
        ("2 passing", 0, "--- PASS: TestA\n--- PASS: TestB\nPASS", Passed),
        ("2 passing", 0, "fine", NeedsReader),
        ("prints \"1.02\"", 0, "total 1.02", Passed),
        ("prints `1.02`", 0, "total 1.01", Failed),
        ("output does not contain \"TODO\"", 0, "TODO", Failed),
        ("`total` is covered", 0, "", NeedsReader),
        ("2 passing, including the negative case", 0, "2 passed", NeedsReader),
        ("the table looks right", 1, "", Failed),
    ];
    for (expected, code, output, state) in cases {
        assert_eq!(judged("tool", expected, code, output, Vec::new()), state, "{expected}: {code} {output}");
    }
}

fn judged(command: &str, expected: &str, code: i32, output: &str, hidden: Vec<HiddenFailure>) -> GateState {
    let gate = Gate { command: Some(command.into()), expected: expected.into(), ..Gate::default() };
    let run = GateRun { gate, exit_code: Some(code), stopped: None, output: String::new(), truncated: false, hidden };
    judge(&run, &readable(output)).0
}

/// Each case is a command, what is expected, the exit code, the output and the verdict.
fn check(cases: &[(&str, &str, i32, &str, GateState)]) {
    let verdict = |case: &(&str, &str, i32, &str, GateState)| judged(case.0, case.1, case.2, case.3, Vec::new());
    let wrong: Vec<_> = cases.iter().filter(|case| verdict(case) != case.4).map(|it| (it, verdict(it))).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_number_is_what_a_command_counted() {
    check(&[
        ("grep -c X f", "0", 0, "2\n", Failed),
        ("grep -c X f", "0", 1, "0\n", Passed),
        ("grep -c X f", "no matches", 1, "0\n", Passed),
        ("grep -c X f", "0", 2, "grep: f: No such file", Failed),
        ("grep -c X f", "at least 1", 1, "0", Failed),
        ("grep -c X f", "exit 0, prints 2", 0, "2", Passed),
        ("grep -c X f", "> 2", 0, "2", Failed),
        ("grep -rc X src", "0", 0, "src/a:0\nsrc/b:1", Failed),
        ("rg -c X", "0 matches", 1, "", Passed),
        ("grep X f | wc -l", "`0`", 0, "  3\n", Failed),
        ("grep X f | wc -l", "prints 0", 0, "3", Failed),
        ("grep X f | wc -l", "prints \"0\"", 0, "10", Failed),
        ("grep X f | wc -l", "prints `0`", 0, "0", Passed),
        ("grep X f", "0", 0, "a line", NeedsReader),
        ("jq length a.json", "3", 0, "13", Failed),
        ("npm test", "0", 1, "", Failed),
        ("npm test", "5 passing, 0 failing", 0, "5 passed", Passed),
        ("npm test || true", "all tests pass", 0, "3 failed, 5 passed", NeedsReader),
        ("npm test -- nothing", "the new test passes", 0, "# pass 0", NeedsReader),
    ]);
}

#[test]
fn failure_and_absence_are_not_read_as_their_opposites() {
    check(&[
        ("npm test", "new tests fail", 0, "ok", Failed),
        ("npm test", "test fails", 1, "", Passed),
        ("npm test", "FAIL", 0, "", Failed),
        ("npm test", "the login test fails", 1, "", NeedsReader),
        ("npm test", "the login test fails", 0, "", NeedsReader),
        ("npm test", "the failing test passes", 1, "", Failed),
        ("npm test", "error handling tests pass", 1, "", Failed),
        ("npm test", "fails before the fix, passes after", 1, "", Failed),
        ("npm test", "fails before the fix, passes after", 0, "", NeedsReader),
        ("npm test", "no tests fail", 1, "", Failed),
        ("npm test", "does not fail", 0, "", Passed),
        ("npm test", "no regressions", 1, "", Failed),
        ("tsc", "exit 0 with no new type errors", 0, "", Passed),
        ("tsc", "no warnings and errors", 0, "", NeedsReader),
        ("tsc", "no warnings and errors", 1, "", Failed),
        ("npm test", "no regressions, failures, or errors", 0, "", NeedsReader),
        ("npm test", "no regressions, failures, or errors", 1, "", Failed),
        ("npm test", "free of warnings and errors", 0, "", NeedsReader),
        ("npm test", "covers success and failure", 1, "", Failed),
        ("make test", "all pass, including the one asserting exit code 2", 0, "", NeedsReader),
        ("make test", "all pass, including the one asserting exit code 2", 2, "", Failed),
        ("tool", "prints \"usage\" and exits 2", 2, "usage", Passed),
        ("tool", "prints \"usage\" and exits 2", 0, "usage", Failed),
        ("tool", "exit code `1`", 0, "", Failed),
        ("tool", "prints ok", 0, "", NeedsReader),
        ("tool", "doesn't print \"old\"", 0, "clean", Passed),
        ("tool", "output must not have \"old\"", 0, "old", Failed),
        ("tool", "\"old\" does not appear", 0, "old", Failed),
        ("tool", "\"old\" is not what it says", 0, "new", NeedsReader),
        ("tool", "does not contain \"a\" or \"b\"", 0, "b", Failed),
        ("tool", "does not contain \"a\" or \"b\"", 0, "c", Passed),
        ("tool", "prints \"a\" and \"b\", with no errors", 0, "a b", Passed),
        ("tool", "prints `a` and `b`", 0, "a", Failed),
        ("tool", "no errors and prints \"a\"", 0, "b", Failed),
        ("grep -n X f", "nothing found", 1, "", Passed),
        ("grep -n X f", "returns nothing", 1, "", Passed),
        ("grep -n X f", "none", 0, "1:X", Failed),
        ("grep -n X f", "the name is gone", 1, "", NeedsReader),
        ("grep -n X f", "shows the export", 1, "", Failed),
        ("grep -q X f", "no errors", 1, "", Failed),
        ("grep -q X f", "no matches", 0, "", Failed),
        ("git diff --quiet", "no output", 1, "", Failed),
    ]);
}

#[test]
fn a_failure_that_the_shell_passed_over_counts_unless_it_is_an_answer() {
    for (command, exit_code, reader, expected, state) in [
        ("npm test", 1, "tail -5", "all tests pass", Failed),
        ("npm test", 1, "tee log | tail", "fails", Passed),
        ("npm run nope", 1, "&&echobuilt", "", Failed),
        ("grep X f", 1, "head", "", Passed),
        ("grep X f", 2, "wc -l", "", Failed),
        ("ls dist/*.map 2>/dev/null", 2, "wc -l", "", Passed),
        ("git log", 141, "head -1", "", Passed),
        ("npm test", 141, "head -1", "", NeedsReader),
        ("tool --bad", 2, "grep usage", "", NeedsReader),
        ("nope", 127, "grep -v x", "", Failed),
        ("tool", 2, "test $? = 2", "", Passed),
        ("npm test", 1, "echo \"exit $?\"", "exit 0", NeedsReader),
    ] {
        let hidden = vec![HiddenFailure { command: command.into(), exit_code, reader: reader.into() }];
        assert_eq!(judged(&format!("{command} | {reader}"), expected, 0, "", hidden), state, "{command} | {reader}");
    }
}

#[test]
fn a_placeholder_is_filled_in_or_never_reaches_a_shell() {
    let fill =
        |command: &str| runnable(&Gate { command: Some(command.into()), ..Gate::default() }, "main", "a/b;c").command;
    assert_eq!(fill("git diff <base>...<branch>").unwrap(), "git diff main...'a/b;c'");
    assert_eq!(fill("grep '<div>' a.html").unwrap(), "grep '<div>' a.html");
    assert_eq!(fill("cat <input file> src/a.ts"), None);
}
