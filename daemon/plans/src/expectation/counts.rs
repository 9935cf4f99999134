//! Reads the number of passing tests from the output of the common test runners.

/// Returns the total over all suites, if the output states any count.
pub(super) fn passing(output: &str) -> Option<u64> {
    let form = pattern!(
        r"(?im-u)^(?:#|(?u:ℹ)) pass ([0-9]+)|\b([0-9]+) (?:tests? |specs? )?(?:passed|passing|pass)\b|\bpassed: +([0-9]+)|^Ran ([0-9]+) tests? in|\bTests run: ([0-9]+),(?u:[^\n-])*$|^OK \(([0-9]+) tests?|^([0-9]+) examples?, 0 fail"
    );
    let lines =
        output.lines().filter(|line| !pattern!(r"(?i-u)^ *(?:test files|test suites|snapshots)\b").is_match(line));
    let count_in = |line| form.captures(line)?.iter().skip(1).flatten().next()?.as_str().parse::<u64>().ok();
    let total = lines.filter_map(count_in).reduce(u64::saturating_add);
    // `go test -v` prints no total, so its lines are counted.
    let listed = output.lines().filter(|line| line.starts_with("--- PASS: ")).count() as u64;
    total.or(Some(listed).filter(|&listed| listed > 0))
}
