//! Which files a task's scope lets in.

use nexus_plans::scope::{ScopeMatch, patterns};

use super::{has_error, parse, task, warned};

#[test]
fn the_longest_entry_of_a_scope_decides() {
    let task = task("- Scope: In: `src/`, `src/db/seed.ts`, `tests/**/*.test.ts`, `util.ts`. Out: `src/db`");
    let places = ["src/a.ts", "src/db/a.ts", "src/db/seed.ts", "tests/x/a.test.ts", "lib/util.ts", "srcs/a.ts"]
        .map(|path| task.scope_match(path, |_| false));
    assert_eq!(
        places,
        [
            ScopeMatch::Inside,
            ScopeMatch::Forbidden,
            ScopeMatch::Inside,
            ScopeMatch::Inside,
            ScopeMatch::Inside,
            ScopeMatch::Outside
        ]
    );
}

#[test]
fn an_entry_is_its_leading_paths_and_the_rest_is_a_remark() {
    // The text, then the paths of In and of Out, the number of remarks, and how many of them name further paths.
    for (body, paths, remarks, warnings) in [
        ("- In: `a.js` (new), b/c.js,\n  **`d`**, [`e.js`](e.js).", "a.js b/c.js d e.js / ", 0, 0),
        ("- Scope:\n  - In: `src/`\n  - Do not modify: `b.js`", "src/ / b.js", 0, 0),
        ("**Files:**\n- Modify: `a.js`\n- Don't touch: `b.js`\n- Create: `c.js`", "a.js c.js / b.js", 0, 0),
        ("### Files\n| File | Change |\n|---|---|\n| `a.js` | round |", "a.js / ", 1, 0),
        ("- In: `src/a.js` (read-only, except the `total` function)", "src/a.js / ", 1, 0),
        ("- In: `src/a.js` – unchanged, apart from the import", "src/a.js / ", 1, 0),
        ("- Scope: `a.js` only; do not touch `b.js` or `c.js`. Also `d.js`", "a.js / ", 1, 1),
        ("- Scope: `src/` (but not `b.js`), `lib/`", "src/ / ", 1, 1),
        ("- In: `a.js` and `b.js`", "a.js / ", 1, 1),
        ("- In: `a/` except `a/b.js`, and `c/` except `c/d.js`", "a/ / ", 1, 1),
        ("- In: `gen/` (read-only, except `gen/a.js`)", "gen/ / ", 1, 1),
        ("- In:\n  - `a.js`\n  - never `b.js`", "a.js / ", 1, 1),
        ("- Scope: `src/`\n- Do not touch `src/b.js`", "src/ / ", 1, 1),
        ("- In: `lib/`\n- Out: `src/` except `src/a.js`; never edit `b.js`", "lib/ / src/", 1, 1),
    ] {
        let plan = parse(&format!("## Task 1: T\n{body}"));
        let task = &plan.tasks[0];
        let read = [&task.scope, &task.out_of_scope].map(|entries| patterns(entries).join(" ")).join(" / ");
        let counts = (task.scope_remarks.len(), warned(&plan, "in a remark").len());
        assert_eq!((read.as_str(), counts, task.has_unreadable_scope), (paths, (remarks, warnings), false), "{body}");
    }
    let mut task = task("- In: `a.js` (new), `src/` except `src/tax.ts`");
    assert_eq!(task.scope.iter().map(|path| path.is_new).collect::<Vec<_>>(), [true, false]);
    task.read_file("task-1.md", "## Out of scope\nThe user interface");
    assert_eq!(task.scope_remarks, ["In: `a.js` (new), `src/` except `src/tax.ts`", "Out: The user interface"]);
}

#[test]
fn an_in_with_no_readable_path_is_an_error_and_allows_nothing() {
    for body in
        ["- In: nothing except `src/a.js`", "- Scope: the parser", "- In: ~~`a.js`~~", "### Files\n```\na.js\n```"]
    {
        let mut plan = parse(&format!("## Task 1: T\n{body}"));
        assert!(plan.tasks[0].has_unreadable_scope && has_error(&plan, "no readable path"), "{body}");
        assert_eq!(plan.tasks[0].scope_match("src/a.js", |_| true), ScopeMatch::Outside);
        plan.tasks[0].read_file("task-1.md", "- In: `src/`");
        assert!(!plan.tasks[0].has_unreadable_scope);
    }
    assert_eq!(task("- Scope:\n  - In:\n  - Out: `b.js`").scope_match("a.js", |_| true), ScopeMatch::Inside);
}
