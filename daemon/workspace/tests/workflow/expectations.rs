use nexus_api::workflow::GateState::{Failed, NeedsReader, Passed};
use nexus_api::workflow::{Gate, GateRun};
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
        let gate = Gate { expected: expected.into(), ..Gate::default() };
        let run = GateRun { gate, exit_code: Some(code), stopped: None, output: String::new(), truncated: false };
        assert_eq!(judge(&run, &readable(output)).0, state, "{expected}: {code} {output}");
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
