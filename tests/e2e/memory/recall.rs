//! Which lessons come back, and what becomes of them as the code moves.

use serde_json::json;

use super::{LESSONS, SHOP};
use crate::support::{World, assert_has, column};

#[test]
fn a_named_file_comes_before_its_folder_and_then_its_neighbours() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let about =
        ["src/billing/invoice.ts", "src/billing/", "src/export.ts", "src/page.ts", "src/mail.ts", "**/*.{sql,db}"];
    let ids = about.map(|files| repo.learn("Take care", &["--files", files]));
    assert_eq!(repo.lessons(&["search", "--files", "src/billing/invoice.ts"], "id"), ids[..4]);
    assert_eq!(repo.lessons(&["search", "--files", "invoice.ts", "-C", "src/billing"], "id"), ids[..4]);
    assert_eq!(repo.lessons(&["search", "--files", "src/mail.ts"], "why"), ["names src/mail.ts"]);
    assert_eq!(repo.lessons(&["search", "--files", "db/planned.sql"], "id"), ids[5..]);
    assert_eq!(repo.lessons(&["search", "--files", "src/m*.ts"], "id"), ids[4..5]);
    repo.replace("src/mail.ts", "sent", "queued");
    assert_eq!(repo.lessons(&["search"], "id"), ids[4..5]);
}

#[test]
fn words_match_by_stem_and_by_the_parts_of_identifiers() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let texts = ["parseHttpDate rejects two-digit years", "Retries are doubled by the proxy", "請求書の合計は丸める"];
    let ids = texts.map(|text| repo.learn(text, &["--type", "gotcha"]));
    for (query, at) in [("http dates", 0), ("parse_http_date", 0), ("retrying", 1), ("合計", 2)] {
        assert_eq!(repo.lessons(&["search", query], "id"), ids[at..=at], "{query}");
    }
    for unrelated in [&["kubernetes"][..], &["the"], &["lesson branch main"], &["--files", "src/mail.ts"]] {
        assert_eq!(repo.nexus(&[&["lessons", "search"], unrelated].concat()).exits(0), "No lessons found.\n");
    }
    repo.nexus(&["lessons", "search", "--files", "src/mial.ts"]).fails(2, &["did you mean src/mail.ts"]);
    repo.nexus(&["lessons", "search", " "]).fails(2, &["empty"]);
}

#[test]
fn the_oldest_of_many_lessons_comes_back_for_its_file() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let later: String = (0..500).map(|number| format!("- Lesson {number} is about src/mail.ts\n")).collect();
    repo.write(LESSONS, format!("- Never round in invoice.ts:2\n{later}"));
    assert_eq!(
        repo.lessons(&["search", "--files", "src/billing/invoice.ts"], "title"),
        ["Never round in invoice.ts:2"]
    );
}

#[test]
fn a_lesson_follows_its_files_through_renames() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let file = repo.learn("Round first", &["--files", "src/billing/invoice.ts#total"]);
    let folder = repo.learn("Money is in cents", &["--files", "src/billing/**/*.ts"]);
    repo.commit("Learn");
    let finds = |path: &str, expected: &[&str], options: &[&str]| {
        let found = &repo.json(&[&["lessons", "search", "--files", path], options].concat())["lessons"];
        assert_eq!(column(found, "id"), expected);
        assert_eq!((&found[0]["files"], &found[0]["stale"]), (&json!([path]), &json!(false)));
    };
    repo.rename("src/billing", "src/money");
    finds("src/money/invoice.ts", &[&file, &folder], &[]);
    repo.commit("Move");
    repo.rename("src/money/invoice.ts", "lib/bill.ts");
    repo.replace("lib/bill.ts", "EUR", "USD");
    repo.commit("Move and edit");
    finds("lib/bill.ts", &[&file], &[]);
    repo.rename("lib/bill.ts", "lib/sum.ts");
    finds("lib/sum.ts", &[&file], &[]);
    finds("lib/sum.ts", &[&file], &["--no-daemon"]);
}

#[test]
fn a_lesson_is_stale_while_the_code_that_it_cites_is_gone() {
    let world = World::new();
    let repo = world.repo(&format!("{SHOP}--- .gitignore\ndist/"));
    repo.learn("`total` rounds once", &["--files", "src/billing/invoice.ts"]);
    repo.learn("Mail is queued", &["--files", "src/mail.ts"]);
    repo.learn("Node.js reads dist/app.js and/or lodash/get.js, see https://example.com/a/b.html", &[]);
    let stale = || repo.lessons(&["list", "--stale"], "stale_reason");
    assert!(stale().is_empty());
    repo.remove("src/mail.ts");
    repo.replace("src/billing/invoice.ts", "function total", "function sum");
    assert_eq!(stale(), ["src/mail.ts is gone", "src/billing/invoice.ts#total is gone"]);
    assert_has(&repo.nexus(&["lessons", "search", "--files", "src/mail.ts"]).exits(0), "[stale: src/mail.ts is gone]");
    repo.git(&["checkout", "src"]);
    assert!(stale().is_empty());
}

#[test]
fn a_lesson_about_a_member_is_stale_when_its_own_type_loses_it() {
    let world = World::new();
    let repo = world.repo("--- cart.ts\nexport class Cart { add() {}; size() {} }\nexport class Bag { add() {} }");
    repo.learn("`Cart.add` merges equal items", &["--files", "cart.ts"]);
    let stale = || repo.lessons(&["list", "--stale"], "stale_reason");
    repo.replace("cart.ts", "size", "count");
    assert!(stale().is_empty());
    repo.replace("cart.ts", "Cart { add", "Cart { put");
    assert_eq!(stale(), ["cart.ts#Cart.add is gone"]);
}

#[test]
fn blast_reports_carry_the_relevant_lessons() {
    let world = World::new();
    let users: String =
        (0..150).map(|at| format!("--- src/u{at}.ts\nimport {{ send }} from './mail'\nsend()\n")).collect();
    let repo = world.repo(&format!("{SHOP}{users}"));
    let report = || repo.nexus(&["blast", "src/mail.ts"]).exits(0);
    repo.learn("Totals are rounded", &["--files", "src/billing/invoice.ts"]);
    assert!(!report().contains("Lessons"));
    // Stopping writes the answer to the cache, where it must not outlive the lessons.
    repo.nexus(&["daemon", "stop"]).exits(0);
    let id = repo.learn("Mail is queued", &["--files", "src/mail.ts"]);
    assert_has(&report(), &format!("Lessons (1)\n  Mail is queued (lesson {id})"));
    repo.replace("src/mail.ts", "sent", "queued");
    assert_eq!(column(&repo.json(&["blast"])["lessons"], "id"), [id]);
    repo.nexus(&["blast", "--task", "1"]).exits(0);
    assert_has(&repo.read(".opencode/knowledge/blast/task-1.md"), "Mail is queued");
}
