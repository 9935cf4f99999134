//! `nexus memory`.

use serde_json::json;

use super::SHOP;
use crate::support::{Repo, World, assert_has, column};

impl Repo<'_> {
    #[track_caller]
    fn record(&self, name: &str, summary: &str, options: &[&str]) -> String {
        let arguments = [&["memory", "add", name, "--kind", "feature", "--summary", summary], options].concat();
        self.json(&arguments)["id"].as_str().unwrap().into()
    }

    #[track_caller]
    fn concepts(&self, search: &[&str]) -> Vec<String> {
        column(&self.json(&[&["memory", "search"], search].concat())["concepts"], "id")
    }
}

#[test]
fn concepts_are_nested_linked_changed_and_removed() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.record("Billing", "Charges customers", &[]);
    repo.record("Mail", "Sends messages", &["--link", "connects_to:billing"]);
    let id = repo.record("Credit Notes (v2)", "Refunds", &["--parent", "billing"]);
    assert_eq!(id, "billing/credit-notes-v2");
    (0..2).for_each(|_| _ = repo.json(&["memory", "link", &id, "depends_on", "mail", "--description", "receipts"]));
    let changed = repo.json(&["memory", "update", &id, "--name", "Refunds", "--kind", "decision", "--why", "The law"]);
    assert_eq!(
        (&changed["id"], &changed["summary"], &changed["parent"]["id"]),
        (&json!(id), &json!("Refunds"), &json!("billing"))
    );
    assert_eq!(
        changed["edges"],
        json!([{"to": "mail", "to_name": "Mail", "relation": "depends_on", "description": "receipts"}])
    );
    assert_eq!(column(&repo.json(&["memory", "show", "mail"])["incoming_edges"], "from_name"), ["Refunds"]);
    assert_eq!(column(&repo.json(&["memory", "list"])["roots"], "id"), ["billing", "mail"]);

    repo.json(&["memory", "remove", "billing", "--reason", "Outsourced"]);
    repo.nexus(&["memory", "show", "billing"]).fails(2, &["was removed: Outsourced"]);
    let list = repo.json(&["memory", "list"]);
    assert_eq!(column(&list["roots"], "id"), ["mail", &id]);
    assert_eq!(list["stats"], json!({"nodes": 2, "edges": 1, "removed": 1, "stale": []}));
    assert_eq!(repo.record("billing", "Back again", &[]), "billing");
    assert_eq!(repo.json(&["memory", "show", "mail"])["edges"], json!([]));
    assert_eq!(repo.json(&["memory", "unlink", &id, "depends-on", "mail"])["edges"], json!([]));
}

#[test]
fn concepts_are_searched_and_go_stale_as_lessons_do() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.record(
        "Invoices",
        "Sums lines",
        &["--why", "Auditors compare totals", "--files", "src/billing/invoice.ts:1-3"],
    );
    let mail = repo.record("Почта 郵便", "Sends messages", &["--files", "src/mail.ts"]);
    assert_eq!(mail, "почта-郵便");
    assert_eq!(repo.concepts(&["auditor"]), ["invoices"]);
    assert_eq!(repo.concepts(&["--files", "src/export.ts"]), ["invoices"]);
    assert!(repo.concepts(&["kubernetes"]).is_empty());
    repo.rename("src/billing/invoice.ts", "src/bill.ts");
    repo.remove("src/mail.ts");
    assert_eq!(repo.concepts(&["--files", "src/bill.ts"]), ["invoices"]);
    assert_eq!(repo.json(&["memory", "list"])["stats"]["stale"], json!([mail]));
}

#[test]
fn files_may_be_edited_by_hand_and_bad_input_changes_nothing() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let tricky = "---\nname: forged\n## Why\n<<<<<<< ours\n=======\n\\## Why";
    repo.record("a: [b] #c", &format!("First\n{tricky}"), &[]);
    let shown = repo.json(&["memory", "show", "a-b-c"]);
    assert_eq!((&shown["summary"], &shown["why"]), (&json!(format!("First\n{tricky}")), &json!(null)));

    repo.write(".opencode/knowledge/concepts/plain.md", "Typed without front matter\r\n");
    repo.write(".opencode/knowledge/concepts/own.md", "---\nkind: Module\nowner: payments\n---\nKept");
    repo.write(".opencode/knowledge/concepts/broken.md", "---\nname: [\n---\n");
    assert_eq!(repo.concepts(&["typing"]), ["plain"]);
    repo.json(&["memory", "update", "own", "--summary", "Changed"]);
    assert_has(&repo.read(".opencode/knowledge/concepts/own.md"), "owner: payments");
    assert_has(&repo.nexus(&["memory", "list"]).exits(0), "broken.md cannot be read");

    repo.commit("Concepts");
    let add = |name, options: &[&str]| {
        repo.nexus(&[&["memory", "add", name, "--kind", "config", "--summary", "x"], options].concat())
    };
    add("Broken", &[]).fails(2, &["already"]);
    add("New", &["--parent", "plian"]).fails(2, &["no concept plian"]);
    add("New", &["--link", "calls:plains"]).fails(2, &["did you mean plain?"]);
    add("New", &["--why", "the password is hunter22"]).fails(2, &["nothing was saved"]);
    add(" ", &[]).fails(2, &["name is empty"]);
    repo.nexus(&["memory", "show", "../../../src/mail"]).fails(2, &["no concept"]);
    assert_eq!(repo.git(&["status", "--short"]), "");
}

#[test]
fn git_merges_concepts_and_a_conflict_is_settled_by_a_command() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.record("Billing", "Charges customers", &[]);
    repo.commit("Record");
    for (branch, summary) in [("side", "Charges monthly"), ("other", "Charges yearly")] {
        repo.git(&["checkout", "-qb", branch, "main"]);
        repo.record(branch, "Its own", &[]);
        repo.json(&["memory", "update", "billing", "--summary", summary]);
        repo.json(&["memory", "link", "billing", "calls", branch]);
        repo.commit(branch);
    }
    repo.try_git(&["-c", "merge.conflictStyle=diff3", "merge", "side"]).exits(1);
    let conflicts = &repo.json(&["memory", "conflicts"])["conflicts"];
    assert_eq!(column(conflicts, "id"), ["billing"]);
    assert_eq!(column(&conflicts[0]["versions"], "summary"), ["Charges yearly", "Charges monthly"]);
    repo.nexus(&["memory", "update", "billing", "--why", "x"]).fails(2, &["two versions", "nexus memory resolve"]);
    let settled = repo.json(&["memory", "resolve", "billing", "--summary", "Either", "--reason", "Both plans exist"]);
    assert_eq!(column(&settled["edges"], "to"), ["other", "side"]);
    assert_eq!(repo.nexus(&["memory", "conflicts"]).exits(0), "No conflicts.\n");
}

#[test]
fn a_megamemory_database_is_imported_once_and_left_alone() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.nexus(&["memory", "import"]).fails(2, &["no file .megamemory/knowledge.db"]);
    repo.nexus(&["memory", "import", "src/mail.ts"]).fails(2, &["not a database"]);
    repo.write(".megamemory/.keep", "");
    // The connection stays open, so the rows are still in the write-ahead log.
    let database = rusqlite::Connection::open(repo.path(".megamemory/knowledge.db")).unwrap();
    let rows = r#"
        PRAGMA journal_mode = WAL;
        CREATE TABLE nodes (id TEXT PRIMARY KEY, name, kind, summary, why, file_refs, parent_id, created_by_task,
            created_at, updated_at, removed_at, removed_reason, embedding BLOB);
        CREATE TABLE edges (id INTEGER PRIMARY KEY, from_id, to_id, relation, description, created_at);
        INSERT INTO nodes (id, name, kind, summary, why, file_refs, parent_id, removed_at, removed_reason) VALUES
            ('billing', 'Billing', 'module', 'Charges', 'Revenue', '["src/billing/invoice.ts:1-3"]', NULL, NULL, NULL),
            ('billing/', '請求', 'feature', 'Had no id', NULL, NULL, 'billing', NULL, NULL),
            ('fax', 'Fax', 'feature', 'Old', NULL, NULL, NULL, '2026-01-01 00:00:00', 'Nobody faxes'),
            ('mail::left', 'Mail', 'feature', 'Queued', NULL, NULL, NULL, NULL, NULL),
            ('mail::right', 'Mail', 'feature', 'Direct', NULL, NULL, NULL, NULL, NULL),
            ('login', 'Login', 'config', 'The password is hunter22', NULL, NULL, NULL, NULL, NULL);
        INSERT INTO edges (from_id, to_id, relation) VALUES ('billing', 'mail::left', 'calls'), ('billing', 'mail::left', 'calls');"#;
    database.execute_batch(rows).unwrap();
    let skipped = ["login seems to hold a password or key"];
    assert_eq!(
        repo.json(&["memory", "import"]),
        json!({"concepts": 4, "edges": 1, "unchanged": 0, "skipped": skipped})
    );
    let billing = repo.json(&["memory", "show", "billing"]);
    assert_eq!((&billing["why"], &billing["files"]), (&json!("Revenue"), &json!(["src/billing/invoice.ts"])));
    assert_eq!(
        (column(&billing["children"], "id"), column(&billing["edges"], "to")),
        (vec!["billing/請求".into()], vec!["mail".into()])
    );
    assert_eq!(column(&repo.json(&["memory", "conflicts"])["conflicts"], "id"), ["mail"]);
    repo.nexus(&["memory", "show", "fax"]).fails(2, &["Nobody faxes"]);

    drop(database);
    repo.json(&["memory", "update", "billing", "--summary", "Newer"]);
    let again = repo.json(&["memory", "import"]);
    assert_eq!((&again["concepts"], &again["unchanged"]), (&json!(0), &json!(3)));
    assert_eq!(repo.json(&["memory", "show", "billing"])["summary"], "Newer");
    assert_eq!(std::fs::read_dir(repo.path(".megamemory")).unwrap().count(), 2);
}

#[test]
fn no_command_loses_what_someone_wrote_in_a_concept() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let (file, aside) = (".opencode/knowledge/concepts/store.md", ".opencode/knowledge/concepts/store.removed-1.md");
    repo.record("Mail", "Sends", &[]);
    let side = |name: &str| {
        format!(
            "---\n{name}: 1\nlinks:\n- to: mail\n  relation: calls\n  since: 1.10\n---\nOld\n\n## Notes\nBy {name}\n\n## Why\n{name} says so\n"
        )
    };
    repo.write(file, format!("<<<<<<< ours\n{}=======\n{}>>>>>>> theirs\n", side("ann"), side("bob")));
    let settled = repo.json(&["memory", "resolve", "store", "--summary", "New", "--reason", "Both"]);
    assert_eq!(settled["why"], "ann says so\n\nbob says so");
    assert_eq!(settled["summary"], "New\n\n## Notes\nBy ann\n\n## Notes\nBy bob");
    ["ann: 1", "bob: 1", "since: 1.1"].iter().for_each(|key| assert_has(&repo.read(file), key));

    let recipe = "Built by:  \n```make\nall:\n\tcc a.c\n\n\n```\n";
    repo.write(file, recipe);
    repo.json(&["memory", "link", "store", "calls", "mail"]);
    assert_has(&repo.read(file), recipe);

    repo.write(file, side("ann"));
    repo.json(&["memory", "update", "store", "--summary", "Newer"]);
    assert_has(&repo.read(file), "  since: 1.10\n");
    repo.json(&["memory", "remove", "store", "--reason", "Gone"]);
    let removed = repo.read(file);
    repo.record("Store", "Another", &[]);
    assert_eq!((repo.read(aside), repo.read(file).contains("ann")), (removed, false));
}
