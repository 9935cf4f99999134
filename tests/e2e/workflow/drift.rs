//! Drift, reconcile and the status of docs.

use serde_json::{Value, json};

use super::{PLAN, SHOP, planned, task, three_tasks};
use crate::support::{Repo, World, assert_has, column};

fn states(repo: &Repo) -> (Value, String) {
    let drift = repo.json(&["drift"]);
    (drift["level"].clone(), column(&drift["anchors"], "state").join(" "))
}

#[test]
fn anchors_are_followed_through_edits_renames_and_moves_then_rewritten() {
    let world = World::new();
    let repo = planned(&world);
    assert_eq!(states(&repo), (json!("NONE"), "same same same".into()));
    repo.ok("drift --fail-on low");
    repo.rename("src/export.ts", "src/out/csv.ts");
    let tax = repo.read("src/tax.ts");
    let (rate, function) = tax.split_at(tax.find("export function").unwrap());
    repo.write("src/tax.ts", rate);
    repo.write("src/due.ts", function);
    repo.commit("Rearrange");
    repo.replace("src/invoice.ts", "\nexport", "\n// Not committed.\nexport");
    let drift = repo.json(&["drift"]);
    let places = [("src/invoice.ts", 4), ("src/out/csv.ts", 3), ("src/due.ts", 1)]
        .map(|(path, line)| json!({"path": path, "line": line}).to_string());
    assert_eq!(
        (column(&drift["anchors"], "now"), &drift["level"], &drift["distance"]),
        (places.to_vec(), &json!("LOW"), &json!(1))
    );

    repo.write(PLAN, format!("\u{feff}{}", repo.read(PLAN).replace('\n', "\r\n")));
    let before = repo.read(PLAN);
    repo.ok("reconcile --fix");
    repo.replace("src/invoice.ts", "Not committed", "Edited again");
    assert_eq!(states(&repo), (json!("LOW"), "moved same same".into()), "a pin waits for the commit");
    repo.git(&["commit", "-qm", "Comment", "src"]);
    repo.ok("reconcile --fix");
    let after = repo.read(PLAN);
    assert_eq!(
        before.split_terminator("\r\n").zip(after.split("\r\n")).filter(|(old, new)| old != new).count(),
        4,
        "{after}"
    );
    assert_has(&after, "`src/out/csv.ts:3-5` (at ");
    assert_eq!(states(&repo), (json!("NONE"), "same same same".into()));
    assert_has(&repo.read(".opencode/CONTEXT.md"), "  drift_level: NONE");

    repo.commit("Plan");
    repo.replace("src/invoice.ts", "sum + tax(sum)", "sum");
    repo.remove("src/due.ts");
    assert_eq!(states(&repo), (json!("HIGH"), "changed same gone".into()));
    repo.try_line("drift --fail-on high").exits(1);
    repo.ok("drift 1 --fail-on high");
    assert_eq!(repo.json(&["reconcile"])["needs_judgement"].as_array().unwrap().len(), 2);
    repo.replace(PLAN, "`src/due.ts:1`", "`src/tax.ts:1`");
    repo.ok("reconcile --accept");
    assert_eq!(states(&repo), (json!("NONE"), "same same same".into()));
}

/// A repository with a committed plan whose one task cites `anchors`.
fn citing<'w>(world: &'w World, files: &str, anchors: &[&str]) -> Repo<'w> {
    let repo = world.repo(files);
    repo.plan(&task(1, "Round lines", "none", &anchors.join("`, `"), "README.md", "rounded"));
    repo.ok("plan set --branches isolated --mode checkpoint");
    repo.commit("Plan");
    repo
}

#[test]
fn a_cited_decorator_stays_in_an_untouched_file_and_is_followed_in_a_changed_one() {
    let world = World::new();
    let view = "# Needs a session.\n@route('/total')\n@login_required\ndef total(request):\n    return 1";
    let repo = citing(&world, &format!("--- app.py\n{view}"), &["app.py:1", "app.py:2", "app.py:3", "app.py:4"]);
    assert_eq!(repo.json(&["reconcile", "--fix"])["rewritten"], json!([]));
    assert_has(&repo.read(PLAN), "`app.py:1`, `app.py:2`, `app.py:3`, `app.py:4` –");

    repo.write("app.py", format!("{}\n{view}\n", view.replace("total", "count")));
    repo.commit("Count");
    let rewritten = [1, 2, 3, 4].map(|line| format!("{PLAN}:14: app.py:{line} → app.py:{}", line + 5));
    assert_eq!(repo.json(&["reconcile", "--fix"])["rewritten"], json!(rewritten));
}

#[test]
fn code_that_is_accepted_where_it_stood_is_not_listed_as_rewritten() {
    let world = World::new();
    let repo = citing(&world, SHOP, &["src/tax.ts:3"]);
    repo.replace("src/tax.ts", "round", "floor");
    repo.commit("Round down");
    assert_eq!(states(&repo), (json!("MEDIUM"), "changed".into()));
    assert!(!repo.ok("reconcile --accept").contains('→'));
    assert_eq!(states(&repo), (json!("NONE"), "same".into()));
}

#[test]
fn every_answer_names_the_file_that_code_moved_to() {
    let wrapper = "import * as moved from './due'\nexport const tax = moved.tax\n";
    for (destination, left, (old, new), is_blocking) in [
        ("src/due.ts", "", ("", ""), false),
        ("src/export.ts", "", ("round", "floor"), true),
        ("src/due.ts", "", ("function tax", "function vat"), true),
        ("src/due.ts", wrapper, ("", ""), true),
    ] {
        let world = World::new();
        let anchors = ["src/tax.ts:3", "src/tax.ts#tax", "src/tax.ts:5", "src/tax.ts:3-6"];
        let repo = citing(&world, SHOP, &anchors);
        let source = repo.read("src/tax.ts");
        let (rate, function) = source.split_at(source.find("export function").unwrap());
        let present = std::fs::read_to_string(repo.path(destination)).unwrap_or_default();
        repo.write(destination, present + &function.replace(old, new));
        repo.write("src/tax.ts", format!("{rate}{left}"));
        for is_committed in [false, true] {
            if is_committed {
                repo.commit("Move the tax");
            }
            assert_has(repo.json(&["drift"])["tasks"][0]["reasons"][0].as_str().unwrap(), destination);
            let text = repo.ok("drift");
            let rows = text.lines().filter(|line| line.contains("task-1") && line.contains(destination));
            assert_eq!(rows.count(), anchors.len(), "{text}");
            assert_has(repo.ok("status").lines().find(|line| line.starts_with("Drift")).unwrap(), destination);
            assert_eq!(repo.ok("next").contains(destination), is_blocking);
        }
        assert_has(&repo.ok("reconcile --fix"), destination);
    }
}

#[test]
fn a_file_or_range_that_was_split_names_the_files_that_took_its_parts() {
    let world = World::new();
    let repo = citing(&world, SHOP, &["src/tax.ts", "src/tax.ts:1-6"]);
    let source = repo.read("src/tax.ts");
    let (rate, function) = source.split_at(source.find("export function").unwrap());
    repo.write("src/tax.ts", rate);
    repo.write("src/due.ts", function);
    assert_eq!(column(&repo.json(&["drift"])["anchors"], "moved_to"), [r#"["src/due.ts"]"#; 2]);
    assert_has(&repo.ok("drift"), "src/tax.ts:1-6 changed; code moved to src/due.ts");
    repo.remove("src/due.ts");
    assert_eq!(column(&repo.json(&["drift"])["anchors"], "moved_to"), ["[]"; 2]);
}

#[test]
fn the_plans_own_work_is_not_drift_and_a_strangers_in_the_same_place_is() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.plan(&three_tasks().replace("src/tax.ts:3", "src/invoice.ts:3"));
    repo.commit("Plan");
    repo.ok("task start 1");
    repo.replace("src/invoice.ts", "a + b", "a + Math.round(b)");
    assert_eq!(states(&repo), (json!("NONE"), "changed same changed".into()));
    repo.commit("No tag in this subject");
    repo.complete(1);
    repo.ok("task finish --merge");
    repo.publish();
    assert_eq!(states(&repo.clone_of_remote("second")).0, "NONE");
    repo.replace("src/invoice.ts", "sum + tax(sum)", "sum");
    repo.commit("Drop the tax");
    assert_eq!(column(&repo.json(&["drift"])["tasks"], "level"), ["NONE", "NONE", "MEDIUM"]);
    repo.try_line("task start 3").fails(2, &["src/invoice.ts:3", "nexus reconcile"]);
}

#[test]
fn a_lost_plan_commit_is_handled_or_named_and_distance_alone_is_medium() {
    let world = World::new();
    let repo = planned(&world);
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-q", "--amend", "-m", "Squashed"]);
    assert_has(&repo.ok("drift"), "not in this branch's history");
    repo.publish();
    repo.replace("src/tax.ts", "* 100) / 100", ")");
    repo.commit("Whole units");
    repo.publish();
    let clone = repo.clone_of_remote("second");
    assert_has(&clone.ok("drift"), "which added the plan, stands in");
    assert_eq!(states(&clone).1, "same same changed");
    repo.git(&["clone", "-q", "--depth=1", &format!("file://{}", world.path("remote.git").display()), "../shallow"]);
    let shallow = Repo { world: &world, root: world.path("shallow") };
    assert_has(&shallow.try_line("drift --fail-on unknown").exits(1), "git fetch --unshallow");
    shallow.git(&["fetch", "-q", "--unshallow"]);
    assert_eq!(shallow.json(&["drift"]), shallow.json(&["drift", "--no-daemon"]));

    repo.plan(&three_tasks());
    (0..51).for_each(|_| _ = repo.git(&["commit", "-q", "--allow-empty", "-m", "Elsewhere"]));
    assert_eq!(states(&repo), (json!("MEDIUM"), "same same same".into()));
}

#[test]
fn reconcile_grades_tasks_and_retires_findings() {
    let world = World::new();
    let repo = planned(&world);
    let triage = "## Findings triage\n| # | Finding | Evidence |\n|---|---|---|\n| F1 | Fixed rate | `src/tax.ts:1` |\n| F2 | Commas | `src/export.ts:4` |\n\n## Task breakdown";
    repo.replace(PLAN, "## Task breakdown", triage);
    repo.commit("Plan");
    for number in 1..=3 {
        repo.complete(number);
        repo.ok("task finish --merge");
    }
    repo.replace("src/export.ts", "cents = true", "cents = false");
    repo.replace("src/tax.ts", "export const reduced = true\n", "");
    repo.replace("src/tax.ts", "export const RATE = 0.2\n", "");
    repo.commit("Someone else's work");
    let report = repo.json(&["reconcile"]);
    assert_eq!(column(&report["graded"], "grade"), ["VERIFIED", "DRIFTED", "REGRESSED"]);
    assert_has(&repo.read(PLAN), &format!("| F1 | Fixed rate (fixed in {}) |", &repo.git(&["rev-parse", "HEAD"])[..7]));
    assert_has(&repo.read(PLAN), "| F2 | Commas |");
    assert_has(&repo.read(report["report"].as_str().unwrap()), "REGRESSED");
    assert_eq!(repo.statuses(), ["merged", "merged", "todo"]);
    repo.complete(3);
    assert_eq!(repo.statuses(), ["merged", "merged", "done"]);
}

#[test]
fn a_link_to_a_page_or_an_image_is_stale_only_once_that_is_gone() {
    let world = World::new();
    let repo = world.repo("--- docs/a.mdx\nSee [b](./b.mdx).\n\n![Logo](../img/logo.png#gh-light-mode-only)\n--- docs/b.mdx\nB\n--- img/logo.png");
    repo.write("docs/b.mdx", "Better");
    repo.commit("Reword");
    assert_eq!(repo.json(&["docs", "status"])["pages"], json!([]));
    repo.remove("docs/b.mdx");
    assert_eq!(column(&repo.json(&["docs", "status"])["pages"][0]["anchors"], "state"), ["gone"]);
}

#[test]
fn docs_status_names_stale_pages_and_modules_without_one() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.write_all(
        "--- docs/tax.md\nSee `src/tax.ts:3`, [the export](../src/export.ts#L3) and your own `app/index.ts`.\n\
         --- AGENTS.md\nTotals are in `src/invoice.ts#total`.\n--- src/mail/send.ts\nexport const send = 1",
    );
    repo.commit("Document");
    let status = repo.json(&["docs", "status"]);
    assert_eq!((&status["pages"], &status["citations"]), (&json!([]), &json!(3)));
    assert_eq!(column(&status["undocumented"], "path"), ["src/mail"]);
    repo.replace("src/tax.ts", "export const", "\nexport const");
    repo.replace("src/invoice.ts", "sum + tax(sum)", "sum");
    repo.remove("src/export.ts");
    repo.commit("Change the code");
    let stale = || {
        repo.json(&["docs", "status"])["pages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|page| column(&page["anchors"], "state").join(" "))
            .collect::<Vec<_>>()
    };
    assert_eq!(stale(), ["moved gone", "changed"]);
    ["docs/tax.md", "AGENTS.md"].iter().for_each(|page| repo.add_line(page, "Checked."));
    repo.commit("Touch the pages");
    assert_eq!(stale(), ["moved gone"]);
}
