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
fn a_gate_runs_in_bash_with_errexit_and_pipefail() {
    check(&[
        ("- `make lint &> /dev/null`", "failed"),
        ("- `make lint; true`", "failed"),
        ("- `make lint | tail -1`", "failed"),
        ("- `sh -c 'echo 5 passed; exit 1' | tail -5` – expected: 5 passing", "failed"),
        ("- `grep NOPE a.js | wc -l` – expected: \"0\"", "failed"),
        ("- `out=$(grep NOPE a.js); test -z \"$out\"`", "failed"),
        ("- `! grep -q TODO a.js`\n- `! grep -q NOPE a.js`", "failed passed"),
        ("- `false | cat || true`\n- `if cat nope | grep -q SECRET; then exit 1; fi`", "passed passed"),
        ("- `yes | head -1`", "needs_reader"),
        ("- `cd nope && make clean`", "failed"),
        ("- `cd .git && test -f HEAD`\n- `test -f a.js`", "passed passed"),
        ("~\n[[ -f nope ]]\nls {a,a}.js\n~.", "failed passed"),
        ("~\nmake lint && echo done\nmake \\\n  test\n~.", "failed passed"),
        ("~\necho '<<' '#' >/dev/null\n~.", "passed"),
    ]);
}

#[test]
fn what_bash_passes_over_does_not_fail_a_gate() {
    check(&[
        ("- `test -z \"$(no-such-formatter -l .)\"`", "passed"),
        ("- `! grep -r TODO nope`", "passed"),
        ("- `make lint && echo done; true`", "passed"),
        ("- `make lint || echo failed`", "passed"),
    ]);
}

#[test]
fn a_command_with_words_beside_it_is_never_run() {
    check(&[
        ("~\ntrue\n# Optional\nmake clean\n~.", "-"),
        ("~\ntrue\n# Do NOT run this locally: production only\nmake clean\n~.", "-"),
        ("~\ntrue\nmake clean   # optional, manual only\n~.", "-"),
        ("~\nmake clean\n~.\nDo not run this; it is for CI only.", "- -"),
        ("~\nif false; then\nmake clean\nfi\n~.", "-"),
        ("~\ncat <<'E'\nmake clean\nE\n~.", "-"),
        ("1. `true`\n2. `make clean`\n   - optional, do not run locally", "passed -"),
        ("1. `true`\n2. `make clean` – deploys to production, so ask first", "passed -"),
        ("1. `true`\n\nNever run these locally:\n1. `make clean`", "passed - -"),
        ("- Never call `make clean`\n- After merging, run `make clean`\n- `make test`", "- - passed"),
        ("If it fails, roll back:\n~\nmake clean\n~.", "- -"),
        ("- `make test`\n- If it fails:\n  - `make clean`", "passed -"),
        ("- `make e2e` (optional, needs Docker)\n- Skipped: `make e2e`\n- ~~`make e2e`~~", "- - -"),
        ("- `make test`\n\n**Commit:**\n~\nmake clean\n~.", "passed - -"),
        ("#### Step 2\nRun: `make e2e`\nExpected: FAIL", "- - -"),
        ("- Run `make test` followed by `make clean`", "-"),
        ("- `make clean <target> a.js`", "-"),
    ]);
}

#[test]
fn an_expectation_is_judged_or_left_to_a_reviewer() {
    check(&[
        ("- `no-such-runner` – expected: the new tests fail", "failed"),
        ("- `make lint` – expected: the new tests fail", "needs_reader"),
        ("- `make lint` – expected: exit 2", "needs_reader"),
        ("- `make lint` – expected: exit 2, prints \"lint error\"", "passed"),
        ("- `echo MISMATCH` – expected: OK\n- `echo MISMATCH` – expected: \"OK\"", "needs_reader failed"),
        ("- Run `echo 3 passed`\n  - Expected: 2 passing", "passed"),
        ("~\ngrep NOPE a.js\ngrep TODO a.js\n~.\n\nExpected: no output", "passed failed"),
        ("~\ngrep TODO a.js\n~.\n\nExpected: no matches", "needs_reader"),
    ]);
}
