//! The lessons folder, which holds one lesson in each file.

use serde_json::json;

use super::{ATTRIBUTES, LESSONS, LESSONS_FOLDER, SHOP, UNION_RULE};
use crate::support::{World, assert_has, column};

#[test]
fn adding_a_lesson_writes_one_file_and_removing_it_leaves_none() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let status = || repo.git(&["status", "--porcelain", "--ignored", "-uall"]);
    let id = repo.learn("Mail is queued", &[]);
    let file = repo.lesson_file(&id);
    assert!(file.starts_with(&format!("{LESSONS_FOLDER}/")) && file.ends_with(&format!("-{id}.md")), "{file}");
    assert_eq!(status(), format!("?? {file}"));
    assert_has(&repo.nexus(&["lessons", "remove", &id]).exits(0), "Mail is queued");
    assert_eq!(status(), "");
}

#[test]
fn a_hand_written_file_is_one_lesson_however_it_was_saved() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let fields = "Type: gotcha\nFiles: `src/mail.ts`\n";
    let body = "# Mail is queued\n\nNever wait for it.\n\n---\n\n## Why\n- It leaves at night\n";
    let clean = format!("{body}{fields}");
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let crlf = format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n"));
    let front_matter = format!("---\n{}---\n\n{body}", fields.to_lowercase());
    let file = format!("{LESSONS_FOLDER}/mail.md");
    let mut answers = Vec::new();
    for bytes in [clean.into_bytes(), crlf.into_bytes(), utf16, front_matter.into_bytes()] {
        repo.write(&file, bytes);
        answers.push(repo.json(&["lessons", "search", "--files", "src/mail.ts"]));
    }
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:#?}");
    let lessons = &answers[0]["lessons"];
    assert_eq!(column(lessons, "text"), ["Never wait for it.\n## Why\nIt leaves at night"]);
    assert_eq!((&lessons[0]["title"], &lessons[0]["type"]), (&json!("Mail is queued"), &json!("gotcha")));

    repo.write(&file, "Poll the outbox of src/mail.ts");
    assert_eq!(repo.lessons(&["list"], "title"), ["Poll the outbox of src/mail.ts"]);
    assert_eq!(repo.lessons(&["search", "--files", "src/mail.ts"], "id"), column(lessons, "id"));
}

#[test]
fn an_edited_file_keeps_its_id_in_the_next_answer_and_after_a_restart() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let ids = ["Otters swim", "Pandas sleep", "Quails hide"].map(|text| repo.learn(text, &[]));
    let files = ids.each_ref().map(|id| repo.lesson_file(id));
    repo.replace(&files[0], "Otters", "Walrus");
    assert_eq!(repo.lessons(&["search", "walrus"], "id"), ids[..1]);
    assert!(repo.lessons(&["search", "otter"], "id").is_empty());
    repo.nexus(&["daemon", "stop"]).exits(0);
    repo.replace(&files[1], "Pandas", "Zebras");
    repo.remove(&files[2]);
    assert_eq!(repo.lessons(&["search", "zebra"], "id"), ids[1..2]);
    assert_eq!(repo.lessons(&["list"], "title"), ["Zebras sleep", "Walrus swim"]);
}

#[test]
fn a_copy_gets_an_id_of_its_own_and_an_unreadable_file_is_named() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.write(LESSONS, "### [2026-05-04] Otters swim <!-- 0a0a0a0a -->\n");
    repo.write(&format!("{LESSONS_FOLDER}/copy-0a0a0a0a.md"), "Pandas sleep");
    repo.write(&format!("{LESSONS_FOLDER}/empty.md"), "\n");
    std::fs::write(world.path("private.md"), "Private").unwrap();
    std::os::unix::fs::symlink(world.path("private.md"), repo.path(LESSONS_FOLDER).join("link.md")).unwrap();
    let list = repo.json(&["lessons", "list"]);
    assert_eq!(column(&list["lessons"], "title"), ["Pandas sleep", "Otters swim"]);
    assert_eq!(list["notes"], json!([format!("{LESSONS_FOLDER}/link.md leads outside the repository")]));
    repo.nexus(&["lessons", "remove", list["lessons"][0]["id"].as_str().unwrap()]).exits(0);
    assert_eq!(repo.lessons(&["list"], "id"), ["0a0a0a0a"]);
}

#[test]
fn the_union_rule_goes_at_the_next_write_and_the_user_s_own_rules_stay() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.write(ATTRIBUTES, UNION_RULE);
    repo.nexus(&["lessons", "list"]).exits(0);
    repo.nexus(&["lessons", "remove", "00000000"]).exits(2);
    assert_eq!(repo.read(ATTRIBUTES), UNION_RULE);
    let id = repo.learn("Mail is queued", &[]);
    assert!(!repo.path(ATTRIBUTES).exists());

    let own = "\u{feff}# /LESSONS.md merge=union\r\nLESSONS.md merge=union -diff\r\n";
    repo.write(ATTRIBUTES, format!("{own}/LESSONS.md merge=union\r\n*.json -diff"));
    repo.nexus(&["lessons", "remove", &id]).exits(0);
    assert_eq!(repo.read(ATTRIBUTES), format!("{own}*.json -diff"));
}
