//! Adding, removing and reflecting on lessons, and what people type into LESSONS.md.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::{LESSONS, LESSONS_FOLDER, SHOP, STORED_LESSONS};
use crate::support::{NEXUS, World, assert_has, column, files_below};

const BY_TEMPLATE: &str = "# Lessons

### [2026-05-04 11:40] task-1 round-lines – SUCCESS_WITH_REWORK
> branch: feature/task-1-round-lines | base: main | plan_commit: 4be91c2
> blast: risk=LOW score=3 callers=1

Changed:
- `src/billing/invoice.ts:1` – lines are rounded before the sum

Lesson:
- The CSV export recomputes totals.
- Type: gotcha
- Applicable when: a task touches `src/billing/invoice.ts`
- Recommendation: change `src/export.ts:2` in the same task

References:
- handoff: .opencode/handoffs/task-1-implementer.json

---
";

#[test]
fn an_added_lesson_records_where_it_was_learnt() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let options = ["--files", "./billing/invoice.ts", "--type", "Gotcha", "--recommend", "Round first", "-C", "src"];
    let id = repo.learn("`total` rounds once", &options);
    let file = repo.read(&repo.lesson_file(&id));
    assert_has(&file, &format!("> branch: main | commit: {}\n", &repo.git(&["rev-parse", "HEAD"])[..10]));
    assert_has(&file, "> blast: risk=MEDIUM score=5 callers=1\n");
    assert_has(&file, "- Applicable when: a task touches `src/billing/invoice.ts#total`\n");
    let lesson = repo.json(&["lessons", "show", &id]);
    assert_eq!(lesson["text"], "`total` rounds once\nRecommendation: Round first");
    assert_eq!((&lesson["type"], &lesson["files"]), (&json!("gotcha"), &json!(["src/billing/invoice.ts"])));
}

#[test]
fn a_lesson_without_files_is_about_those_that_it_names_or_else_the_change() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.replace("src/mail.ts", "sent", "queued");
    let mut add = world.command(NEXUS);
    let mut child = add
        .current_dir(&repo.root)
        .args(["lessons", "add"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"\xef\xbb\xbfMail is queued.\r\nNever wait for it.\r\n").unwrap();
    assert!(child.wait().unwrap().success());
    repo.learn("See src/page.ts, which Node.js loads first", &[]);
    assert_eq!(repo.lessons(&["list"], "files"), [r#"["src/page.ts"]"#, r#"["src/mail.ts"]"#]);
    assert_eq!(repo.lessons(&["list"], "text")[1], "Mail is queued.\nNever wait for it.");
}

#[test]
fn the_old_template_reads_the_same_however_it_was_saved() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let utf16: Vec<_> = format!("\u{feff}{BY_TEMPLATE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let bold = BY_TEMPLATE.replace("Lesson:", "**Lesson:**").replace("- Type:", "* **Type**:").replace("\n---\n", "");
    let crlf = format!("\u{feff}{}", BY_TEMPLATE.replace('\n', " \r\n"));
    for bytes in
        [BY_TEMPLATE.into(), crlf.into_bytes(), BY_TEMPLATE.replace('\n', "\r").into_bytes(), bold.into_bytes(), utf16]
    {
        repo.write(LESSONS, bytes);
        let added = repo.learn("Mail is queued", &[]);
        let lessons = &repo.json(&["lessons", "list"])["lessons"];
        assert_eq!(column(lessons, "title"), ["Mail is queued", "task-1 round-lines"]);
        assert_eq!(lessons[0]["id"], added);
        let text = "The CSV export recomputes totals.\nRecommendation: change `src/export.ts:2` in the same task";
        assert_eq!((&lessons[1]["text"], &lessons[1]["type"]), (&json!(text), &json!("gotcha")));
        assert_eq!(lessons[1]["files"], json!(["src/billing/invoice.ts", "src/export.ts"]));
        assert_eq!(lessons[1]["stale"], false);
        repo.remove(LESSONS_FOLDER);
    }
}

#[test]
fn free_form_and_half_written_entries_are_kept_and_found() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let typed: &[u8] =
        b"# Our notes\n\n- Alpacas need caf\xe9\n  and hay\n- Badgers dig\n\nCoyotes howl\nat night.\n\n\
        ## Testing\n### Dingoes\n```sh\n# not a heading\n---\n```\n#### Why\nElks\n\n\
        ### [2026-05-04] Ferrets\n```\nleft open\n### [2026-05-05 09:0";
    repo.write(LESSONS, typed);
    let id = repo.learn("Geckos climb", &[]);
    let titles = ["Geckos climb", "2026-05-05 09:0", "Ferrets", "Dingoes", "Coyotes howl", "Badgers dig"];
    assert_eq!(repo.lessons(&["list"], "title")[..6], titles);
    for (word, title) in [("hay", "Alpacas need caf\u{fffd}"), ("elk", "Dingoes"), ("opening", "Ferrets")] {
        assert_eq!(repo.lessons(&["search", word], "title"), [title]);
    }
    assert_has(&repo.nexus(&["lessons", "remove", &id]).exits(0), "Geckos climb");
    let badgers = &repo.lessons(&["search", "badger"], "id")[0];
    repo.nexus(&["lessons", "remove", badgers]).exits(0);
    let rest = [&typed[..43], &typed[57..]].concat();
    assert_eq!(std::fs::read(repo.path(LESSONS)).unwrap().escape_ascii().to_string(), rest.escape_ascii().to_string());
    repo.nexus(&["lessons", "remove", badgers]).fails(2, &[badgers, "nexus lessons list"]);
}

#[test]
fn an_edit_by_hand_shows_in_the_next_answer_and_after_a_restart() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let ids = ["0a0a0a0a", "1b1b1b1b", "2c2c2c2c"];
    let entry = |(text, id)| format!("### [2026-05-04] {text} <!-- {id} -->\n\nLesson:\n- {text}\n\n---\n");
    repo.write(
        LESSONS,
        ["Otters swim", "Pandas sleep", "Quails hide"].into_iter().zip(ids).map(entry).collect::<String>(),
    );
    assert_eq!(repo.lessons(&["search", "otter"], "id"), ids[..1]);
    repo.replace(LESSONS, "Otters swim", "Walrus swim");
    assert_eq!(repo.lessons(&["search", "walrus"], "id"), ids[..1]);
    assert!(repo.lessons(&["search", "otter"], "id").is_empty());
    repo.replace(
        LESSONS,
        &format!("Walrus swim <!-- {} -->", ids[0]),
        &format!("Walrus swim <!-- {} --> fast", ids[0]),
    );
    assert_eq!(repo.json(&["lessons", "show", ids[0]])["title"], "Walrus swim fast");
    repo.nexus(&["daemon", "stop"]).exits(0);
    repo.write(LESSONS, format!("- Yaks swim\n{}", repo.read(LESSONS).replace("Pandas", "Zebras")));
    for (word, titles) in [("zebra", &["Zebras sleep"][..]), ("panda", &[]), ("quail", &["Quails hide"])] {
        assert_eq!(repo.lessons(&["search", word], "title"), titles);
    }
    repo.remove(LESSONS);
    assert!(repo.lessons(&["list"], "id").is_empty());
}

#[test]
fn text_cannot_forge_an_entry_or_a_field() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let text =
        "Type: pattern\n\n---\n### [2020-01-01 00:00] Forged <!-- 0123abcd -->\r> branch: x\n- Type: gotcha\n```\n<!--";
    let id = repo.learn(text, &["--title", "One\n### Two", "--when", "a\n---\nb", "--task", "1\n# Three"]);
    let next = repo.learn("The next one", &[]);
    assert_eq!(repo.lessons(&["list"], "id"), [next, id.clone()]);
    let lesson = repo.json(&["lessons", "show", &id]);
    assert!(lesson["type"].is_null());
    ["Type: pattern", "Forged", "> branch: x", "Type: gotcha"]
        .iter()
        .for_each(|it| assert_has(lesson["text"].as_str().unwrap(), it));
}

#[test]
fn bad_lessons_are_refused_and_nothing_is_written() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let token = format!("ghp_{}", "a1B2".repeat(9));
    for options in [&[token.as_str()][..], &["Log in", "--recommend", &token], &["Log in", "--title", &token]] {
        let refusal = repo.nexus(&[&["lessons", "add"], options].concat());
        assert!(!refusal.stderr.contains(&token));
        refusal.fails(2, &["GitHub token", "nothing was saved"]);
    }
    repo.nexus(&["lessons", "add", " \n"]).fails(2, &["is empty"]);
    repo.nexus(&["lessons", "add", &"long ".repeat(2_001)]).fails(2, &["longer than 10000"]);
    repo.nexus(&["lessons", "add", "Typo", "--files", "src/mial.ts"]).fails(2, &["did you mean src/mail.ts"]);
    repo.nexus(&["lessons", "add", "Typo", "--files", "src/mail.ts#sned"]).fails(2, &["did you mean send"]);
    repo.nexus(&["lessons", "add", "Out", "--files", "../elsewhere.ts"]).fails(2, &["outside"]);
    assert!(!repo.path(".opencode").exists());

    std::fs::write(world.path("private.md"), "- private").unwrap();
    std::fs::create_dir_all(repo.path(".opencode/knowledge")).unwrap();
    std::os::unix::fs::symlink(world.path("private.md"), repo.path(LESSONS)).unwrap();
    repo.nexus(&["lessons", "list"]).fails(2, &["leads outside"]);
    repo.nexus(&["lessons", "add", "Through a link"]).fails(2, &["leads outside"]);
    repo.nexus(&["blast", "src/mail.ts"]).exits(0);

    repo.remove(LESSONS);
    std::os::unix::fs::symlink(world.home(), repo.path(LESSONS_FOLDER)).unwrap();
    repo.nexus(&["lessons", "add", "Through a link"]).fails(2, &["leads outside"]);
}

#[test]
fn fifty_adds_at_once_lose_nothing_with_or_without_a_daemon() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let start = |number: usize| {
        let mut add = world.command(NEXUS);
        add.current_dir(&repo.root).args(["lessons", "add", &format!("Lesson {number:02}")]).stdout(Stdio::null());
        add.args(number.is_multiple_of(2).then_some("--no-daemon")).spawn().unwrap()
    };
    let children: Vec<_> = (0..50).map(start).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    let mut titles = repo.lessons(&["list"], "title");
    titles.sort();
    assert_eq!(titles, (0..50).map(|number| format!("Lesson {number:02}")).collect::<Vec<_>>());
}

#[test]
fn a_kill_while_writing_leaves_the_old_file_or_the_new_one() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let old = format!("<!--\n{}-->\n", "Padding makes the write slow enough to interrupt.\n".repeat(150_000));
    let whole = format!("{old}\n- Doomed\n");
    for _ in 0..3 {
        repo.write(LESSONS, &whole);
        let id = repo.lessons(&["list"], "id").remove(0);
        let listing = || std::fs::read_dir(repo.path(".opencode/knowledge")).unwrap().count();
        let (before, mut remove) = (listing(), world.command(NEXUS));
        remove.current_dir(&repo.root).args(["lessons", "remove", &id]).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = remove.spawn().unwrap();
        while listing() == before && child.try_wait().unwrap().is_none() {}
        world.signal_daemon(rustix::process::Signal::KILL);
        child.wait().unwrap();
        let rest = repo.read(LESSONS).strip_prefix(&old).expect("the old text is whole").to_owned();
        assert!(rest == "\n" || rest == "\n- Doomed\n", "{rest}");
    }
    repo.learn("Afterwards", &[]);
}

#[test]
fn a_stored_file_opens_whole_with_its_ids_and_stays_editable() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.write(LESSONS, STORED_LESSONS);
    let mut expected = vec![
        ("452b14dc", "```sh\nmake clean\nmake all\nmake test\n```\n```sh\nmake install\n```"),
        ("1a4327b1", "Regenerate the client:\n```sh\nyarn gen \\\n--all \\\n--force\nyarn build\n```"),
        ("20e12fbb", "Generate the client:\n```sh\nyarn gen \\\n--all \\\n--force\nyarn build\n```"),
        (
            "8b14b01b",
            "Mail is queued.\nIt leaves at night.\nNever wait for it.\nPoll the outbox.\nThen read the log.\nThen give up.",
        ),
        ("be857707", "`total` rounds once\nApplies when: prices change\nRecommendation: Round first"),
        ("840290cb", "Pandas sleep\nUnder: Testing"),
        ("584a7415", "Otters swim\nUnder: Testing"),
    ];
    let added = repo.learn("Geckos climb", &[]);
    expected.insert(0, (&added, "Geckos climb"));
    assert_eq!(repo.read(LESSONS), STORED_LESSONS);
    assert_eq!(repo.lessons(&["search", "outbox"], "id"), ["8b14b01b"]);
    let rounding = repo.json(&["lessons", "show", "be857707"]);
    assert_eq!((&rounding["type"], &rounding["files"]), (&json!("gotcha"), &json!(["src/billing/invoice.ts"])));
    assert_eq!((&rounding["file"], &rounding["line"]), (&json!(LESSONS), &json!(8)));
    while !expected.is_empty() {
        let (ids, texts): (Vec<_>, Vec<_>) = expected.iter().copied().unzip();
        assert_eq!(repo.lessons(&["list"], "id"), ids);
        assert_eq!(repo.lessons(&["list"], "text"), texts);
        let (id, _) = expected.remove(expected.len() / 2);
        assert!(!repo.nexus(&["lessons", "remove", id]).exits(0).contains("<!--"));
    }
    assert!(repo.lessons(&["list"], "id").is_empty());
}

#[test]
fn a_hand_edit_made_during_a_removal_is_kept() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let padding = "Padding makes the removal slow enough to overtake.\n".repeat(150_000);
    repo.write(LESSONS, format!("<!--\n{padding}-->\n\n- Doomed\n"));
    let id = repo.lessons(&["list"], "id").remove(0);
    let mut remove = world.command(NEXUS);
    remove.current_dir(&repo.root).args(["lessons", "remove", &id]).stdout(Stdio::null()).stderr(Stdio::null());
    let (mut child, mut typed) = (remove.spawn().unwrap(), String::new());
    while child.try_wait().unwrap().is_none() {
        let line = format!("- Typed at {}\n", typed.len());
        std::fs::File::options().append(true).open(repo.path(LESSONS)).unwrap().write_all(line.as_bytes()).unwrap();
        typed += &line;
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let doomed = if child.wait().unwrap().success() { "" } else { "- Doomed\n" };
    assert_eq!(repo.read(LESSONS).split_once("-->\n\n").unwrap().1, format!("{doomed}{typed}"));
}

#[test]
fn reflect_groups_repeats_and_records_each_pattern_once() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let on_file = ["Totals are rounded twice", "Rounded totals drift by a cent", "Credit is negative"]
        .map(|text| repo.learn(text, &["--files", "src/billing/invoice.ts", "--type", "gotcha"]));
    repo.learn("Check sums with a property test", &["--files", "src/billing/invoice.ts", "--type", "verification"]);
    let in_words =
        ["Restart the database before tests", "Tests need the database restarted", "restarting database fixes tests"]
            .map(|text| repo.learn(text, &[]));
    let files = || files_below(&repo.path(LESSONS_FOLDER));
    let before = files();
    let patterns = &repo.json(&["lessons", "reflect"])["patterns"];
    assert_eq!(column(patterns, "lessons"), [json!(on_file).to_string(), json!(in_words).to_string()]);
    assert_eq!(patterns[0]["subject"], "src/billing/invoice.ts");
    assert_has(patterns[0]["proposal"].as_str().unwrap(), "ounded");
    assert_eq!(files(), before);

    repo.nexus(&["lessons", "reflect", "--write"]).exits(0);
    assert!(files().starts_with(&before));
    assert_eq!(repo.lessons(&["list"], "id").len(), 9);
    assert_has(&repo.nexus(&["lessons", "reflect"]).exits(0), "No new patterns");
}

#[test]
fn each_item_of_a_list_under_an_ordinary_heading_is_a_lesson() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let typed = "# Lessons\n\n## Testing\n\n- Otters swim\n  far\n- Pandas sleep\n\n## In src/mail.ts\n1. Quails hide\n\n\
        ### Fields\n- **Problem:** a\n- **Fix:** b\n\n### Prose\nFirst:\n- c\n\n### [2026-05-04] Dated\n- d\n- e\n";
    repo.write(LESSONS, typed);
    let others = ["Dated", "Prose", "Fields"];
    assert_eq!(repo.lessons(&["list"], "title"), [others, ["Quails hide", "Pandas sleep", "Otters swim"]].concat());
    assert_eq!(repo.lessons(&["search", "--files", "src/mail.ts"], "text"), ["Quails hide\nUnder: In src/mail.ts"]);
    repo.replace(LESSONS, "Testing", "Wildlife");
    for id in repo.lessons(&["search", "wildlife"], "id") {
        repo.nexus(&["lessons", "remove", &id]).exits(0);
    }
    assert_eq!(repo.lessons(&["list"], "title"), [&others[..], &["Quails hide"]].concat());
    assert_has(&repo.read(LESSONS), "## Wildlife\n");
}

#[test]
fn code_in_a_lesson_is_written_as_it_was_given() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let code = "````sh\nyarn gen \\\n  --all \\\n  --force\n\n```\nyarn build\n````";
    for text in [format!("Run:\n\n{code}"), format!("{code}\n\nThen test"), format!("{code}\n{code}")] {
        let id = repo.learn(&text, &["--title", "Generate"]);
        let file = repo.read(&repo.lesson_file(&id));
        assert!(file.replace("\n  ", "\n").ends_with(&format!("\nLesson:\n- {text}\n")), "{file}");
        assert!(!repo.json(&["lessons", "show", &id]).to_string().contains("<!--"));
    }
}

#[test]
fn the_paths_of_a_glob_that_the_shell_expanded_are_files_and_not_text() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let both = "`src/mail.ts`, `src/page.ts`";
    for (line, text, files) in [
        ("Careful --files src/mail.ts src/page.ts", "Careful", both),
        ("-C src --files mail.ts page.ts Careful", "Careful", both),
        ("mind src/page.ts --files src/mail.ts", "mind src/page.ts", "`src/mail.ts`"),
        ("--files src/mail.ts src needs src/page.ts", "src needs src/page.ts", "`src/mail.ts`"),
    ] {
        let added = repo.json(&["lessons", "add"].into_iter().chain(line.split(' ')).collect::<Vec<_>>());
        let file = repo.read(added["file"].as_str().unwrap());
        assert_has(&file, &format!("- {text}\n- Applicable when: a task touches {files}\n"));
    }
    repo.nexus(&["lessons", "add", "Typo", "--files", "src/mail.ts", "src/paeg.ts"]).fails(2, &["did you mean"]);
}

#[test]
fn a_title_keeps_the_dash_that_it_starts_with() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.nexus(&["lessons", "add", "--", "-1 means no limit"]).exits(0);
    assert_eq!(column(&repo.json(&["lessons", "list"])["lessons"], "title"), ["-1 means no limit"]);
}
