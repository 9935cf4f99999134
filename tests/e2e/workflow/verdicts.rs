//! From the words of a plan, through bash, to a verdict.

use crate::support::World;

/// Each case is the text under `Verification`, with `~` for a fence, and the state of each gate. `-` is not run.
fn check(cases: &[(&str, &str)]) {
    let world = World::new();
    let repo = world.repo(
        "--- Makefile\ntest build:\n\t@echo tested\nlint:\n\t@echo lint error; exit 1\nclean e2e:\n\t@touch ../cleaned\n--- a.js\n// TODO",
    );
    let task = |(number, (text, _)): (usize, &(&str, &str))| {
        format!(
            "### Task {number}: T\n**Verification:**\n\n{}\n\n",
            text.replace("~\n", "```bash\n").replace("\n~.", "\n```")
        )
    };
    repo.plan(&(1..).zip(cases).map(task).collect::<String>());
    let wrong = (1..).zip(cases).filter_map(|(number, (text, wanted)): (usize, _)| {
        let run = repo.try_line(&format!("gates run {number} --json"));
        let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        let stated = report["gates"].as_array().unwrap().iter().filter(|gate| gate["line"] != 0);
        let states: Vec<_> =
            stated.map(|gate| if gate["command"].is_null() { "-" } else { gate["state"].as_str().unwrap() }).collect();
        (states.join(" ") != *wanted).then(|| format!("{text:?}: {states:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
    assert!(!world.path("cleaned").exists());
}

#[test]
fn a_fence_is_one_bash_script_in_which_no_failure_is_hidden() {
    check(&[
        ("- `make lint &> /dev/null`", "failed"),
        ("- `! make lint | grep error`", "failed"),
        ("- `git log | head -1 && make lint`", "failed"),
        ("~\nset -euo pipefail\nsource /dev/null\nls {a,a}.js\nmake test | tail -1\n~.", "passed"),
        ("~\n[[ -f nope ]]\nmake test\n~.", "failed"),
        ("~\nOUT=$(grep -c NOPE a.js)\ntest -z \"$OUT\"\n~.", "failed"),
        ("~\nsh -c \"\necho a\n\"\n~.", "passed"),
        ("~\nmake lint\ntest $? -eq 2\n~.", "passed"),
        ("~\nmake lint && echo done\nmake test\n~.", "failed"),
        ("~\n! grep -q TODO a.js\nmake test\n~.", "failed"),
        ("~\ngrep -q NOPE a.js\nmake test\n~.", "failed"),
        ("~\ngrep -q NOPE a.js && exit 1\nmake test\n~.", "passed"),
        ("~\necho '<<' >/dev/null\nmake lint | tail -1\n~.", "failed"),
        ("~\nset -e\ntest -f nope && echo there\nmake test\n~.", "needs_reader"),
        ("~\nfor i in 1 2 3; do test $i = 2 && ok=1; done\ntest $ok = 1\n~.", "passed"),
        ("- `test -z \"$(no-such-formatter -l .)\"`\n- `! grep -r TODO nope`", "needs_reader needs_reader"),
        ("~\nread -r -d '' A <<'E'\na\nE\ntest $A = a\n~.", "passed"),
        ("~\ncd nope\nmake clean\n~.", "failed"),
        ("~\nmake test # expected: prints \"tested\"\ngrep NOPE a.js # no matches\n~.", "passed passed"),
    ]);
}

#[test]
fn a_command_runs_only_where_it_stands_as_a_gate() {
    check(&[
        ("- Never call `make clean`\n- Do not use `make clean` here\n- Avoid `make clean`", "- - -"),
        ("- After merging, run `make clean`\n- CI will run `make clean` on merge", "- -"),
        ("- The README no longer mentions `make clean`\n- Manual: open the app with `make clean`", "- -"),
        ("If it fails, roll back:\n~\nmake clean\n~.", "-"),
        ("- `make test`\n- If it fails:\n  - `make clean`", "needs_reader"),
        ("- `README.md` mentions the flag\n- `total()` returns 3\n- Check that the file exists: `a.js`", "- - -"),
        ("- `make e2e` – do not run\n- `make e2e` (optional, needs Docker)\n- `make e2e` passes (CI only)", "- - -"),
        ("- Skipped: `make e2e`\n- Not required: `make e2e`\n- Known issue: `make e2e` fails", "- - -"),
        ("- `make test`\n- ~~`make e2e`~~", "passed"),
        ("- After implementing, run `make test`\n- Optional fields test: `make lint`", "passed failed"),
        ("Run these after implementing:\n~\nmake lint\n~.", "failed"),
        ("- `make test`\n\nNote: run from the root.\n\n- `make lint`", "passed failed"),
        ("- `make test`\n\n**Unit tests:**\n- `make lint`", "passed failed"),
        ("Build:\n~\nmake build\n~.\n\nTests:\n~\nmake lint\n~.", "passed failed"),
        ("- `make test`\n\n**Commit:**\n~\nmake clean\n~.", "passed"),
        ("#### Step 2\nRun: `make e2e`\nExpected: FAIL\n\nRun: `make lint`\nExpected: PASS", "failed"),
        (
            "#### Automated Verification:\n- [ ] Unit tests pass: `make test`\n- [ ] No linting errors: `make lint`",
            "passed failed",
        ),
        ("- Run `make test` followed by `make lint`", "passed failed"),
        ("- `make test` (unit tests) and `make build` (style rules)", "passed passed"),
        ("- Unit tests: `make test`\n- Ensure `make build` passes\n- All tests pass (`true`)", "passed passed passed"),
        ("Run the following commands:\n~\n# Unit tests\nmake test\nmake build\n~.\n\nExpected: all pass", "passed"),
    ]);
}

#[test]
fn words_beside_a_gate_are_judged_or_left_to_a_reader() {
    check(&[
        ("~\ngrep TODO a.js\n~.\n\nExpected: no matches", "failed"),
        ("Run: `make lint`\nExpected: FAIL\n\nRun: `make test`\n**Expected:** FAIL", "passed failed"),
        ("~\nmake test\n~.\n\nExpected output:\n```\nhello\n```", "needs_reader"),
        ("~\nmake test\n~.\n\nThis should print nothing.", "needs_reader"),
        ("- No TODO is left: `grep TODO a.js`\n- No NOPE is left: `grep NOPE a.js`", "needs_reader needs_reader"),
        ("- Prints \"hello\": `echo bye`", "needs_reader"),
        ("~\n# should print nothing\ngrep TODO a.js\n~.", "needs_reader"),
        ("~\nmake test\ngrep NOPE a.js\n# should print nothing\n~.", "needs_reader"),
        ("~\n$ grep -c TODO a.js\n0\n~.", "needs_reader"),
        ("- `grep -q NOPE a.js && echo OK || echo MISSING` – expected: OK", "needs_reader"),
        ("- `echo MISMATCH` – expected: OK\n- `echo OK` – expected: OK", "needs_reader passed"),
        ("- `echo invalid` prints `valid`\n- `echo not ok` prints `ok`", "needs_reader needs_reader"),
        ("Run: `make test`\nExpected: FAIL\n\nRun: `make test`\nExpected: PASS", "passed"),
        ("- `make test` (~30s)\n- `echo exit=1` – expected: `exit=1`", "passed passed"),
        ("- Leftover TODOs: `grep TODO a.js`", "needs_reader"),
        ("- `grep NOPE a.js` should be empty\n- `grep TODO a.js` should return no results", "passed failed"),
        ("- `echo 2 passed` – expected: PASS (2 tests)\n- `make test` passes with no regressions", "passed passed"),
        ("~\nmake test\ngrep NOPE a.js\n~.\n\nExpected: tests pass, grep finds nothing", "needs_reader"),
        ("- `make lint; echo \"exit: $?\"` prints `exit: 2`", "needs_reader"),
        ("- `make lint || echo \"lint failed\"`", "needs_reader"),
        ("- `if make lint; then echo ok; else echo failed; fi`", "needs_reader"),
    ]);
}
