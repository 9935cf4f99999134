//! What Nexus leaves alone while it is only asked.

use serde_json::{Value, json};

use super::{SHOP, contents, nexus, told};
use crate::support::{Repo, World, assert_has, column};

#[test]
fn no_question_or_hook_and_no_personal_choice_writes_in_the_repository_or_in_git() {
    let world = World::new();
    let repo = world.repo(&format!("{SHOP}--- AGENTS.md\nSee `src/cart.ts:1`.\n--- CLAUDE.md\nMine."));
    repo.worktree("other").remove("src/tax.ts");
    repo.replace("src/cart.ts", "total", "sum");
    // Its stats no longer match the index, which tempts a reader to refresh that.
    repo.write("src/tax.ts", repo.read("src/tax.ts"));
    repo.write(".git/index.lock", "someone else's");
    let stamps = || {
        contents(&repo.root).into_iter().map(|(path, text)| (path.metadata().unwrap().modified().unwrap(), path, text))
    };
    let before: Vec<_> = stamps().collect();

    nexus(&world, "-C repo install --all").exits(0);
    let questions = "status, refresh, blast, blast --staged, blast --range HEAD, tests, check, overlap, graph export, next, context, \
        instructions, docs status, lessons search, lessons list, memory list, gates detect, gates status, checkpoint list, jobs list";
    for (question, mode) in questions.split(", ").flat_map(|it| [(it, "--json"), (it, "--no-daemon")]) {
        let output = nexus(&world, &format!("-C repo {question} {mode}"));
        assert!(output.code <= 1, "{question}: {}", output.stderr);
    }
    for event in ["session-start", "subagent-start", "turn", "post-edit", "compacted", "end"] {
        told(&repo, event, Value::Null);
    }
    repo.nexus(&["repos", "off"]).exits(0);
    world.nexus(&["daemon", "stop"]).exits(0);
    assert_eq!(stamps().collect::<Vec<_>>(), before);
}

#[test]
fn namesakes_keep_their_own_state_and_a_moved_repository_its_lessons() {
    let world = World::new();
    let repos = ["a/b-c/shop", "a-b/c/shop"].map(|path| world.folder(path, SHOP));
    for (repo, lesson) in repos.iter().zip(["First", "Second"]) {
        repo.git(&["init", "-q"]);
        repo.commit("Start");
        repo.nexus(&["lessons", "add", lesson, "--files", "src/cart.ts"]).exits(0);
    }
    repos[1].remove("src/checkout.ts");
    repos[1].nexus(&["repos", "off"]).exits(0);
    let lessons =
        |repo: &Repo| column(&repo.json(&["lessons", "search", "--files", "src/cart.ts"])["lessons"], "title");
    assert_eq!(
        (lessons(&repos[0]), repos[0].users("src/cart.ts")),
        (vec!["First".into()], vec!["src/checkout.ts".into()])
    );

    let moved = Repo { world: &world, root: world.path("moved") };
    std::fs::rename(&repos[0].root, &moved.root).unwrap();
    assert_eq!(lessons(&moved), ["First"]);
    assert_has(&told(&moved, "post-edit", json!({ "tool_input": { "file_path": "src/cart.ts" } })), "First");
}
