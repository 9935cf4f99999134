//! What git's merges do to lessons.

use std::collections::BTreeMap;

use super::{ATTRIBUTES, LESSONS, SHOP, STORED_LESSONS, UNION_RULE};
use crate::support::{Repo, World, column};

/// Two lessons that share four lines of code, after a union merge.
const WOVEN: &str = include_str!("fixtures/woven.md");

/// The text of each lesson, by its id.
fn texts(repo: &Repo) -> BTreeMap<String, String> {
    let lessons = &repo.json(&["lessons", "list"])["lessons"];
    column(lessons, "id").into_iter().zip(column(lessons, "text")).collect()
}

#[test]
fn lessons_added_on_two_branches_merge_without_loss() {
    let shared = "Same line\n```\n}\n}\n\n}\n```\nSame again";
    for (has_earlier, how) in [(false, "merge"), (true, "merge"), (true, "rebase")] {
        let world = World::new();
        let repo = world.repo(SHOP);
        let options = ["--title", "Same", "--files", "src/mail.ts", "--type", "gotcha", "--recommend", "Same advice"];
        let mut added = Vec::new();
        let mut learn = |name: &str| {
            let id = repo.learn(&format!("{name} first\n{shared}\n{name} last\n{shared}"), &options);
            added.push(repo.json(&["lessons", "show", &id]));
            repo.commit(name);
        };
        if has_earlier {
            learn("Earlier");
        }
        repo.git(&["checkout", "-qb", "side"]);
        ["Side", "Other"].into_iter().for_each(&mut learn);
        repo.git(&["checkout", "-q", "main"]);
        ["Main", "Trunk", "Third"].into_iter().for_each(&mut learn);
        repo.git(&[how, "side"]);
        assert_eq!(repo.lessons(&["list"], "id").len(), added.len());
        for lesson in added {
            assert_eq!(repo.json(&["lessons", "show", lesson["id"].as_str().unwrap()])["entry"], lesson["entry"]);
        }
    }
}

#[test]
fn lessons_that_share_lines_of_code_are_not_woven_together() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.learn("Mail is queued", &[]);
    repo.commit("Learn");
    let on_main = texts(&repo);
    for round in 0..24 {
        let mut expected = on_main.clone();
        for side in ["left", "right"] {
            repo.git(&["checkout", "-qB", side, "main"]);
            let text =
                format!("Run {side} {round}\n```py\n{side}()\nopen()\nsend()\nwait()\nclose()\nend_{side}()\n```");
            expected.insert(repo.learn(&text, &["--files", "src/mail.ts"]), text);
            repo.commit(side);
        }
        repo.git(&["merge", "left"]);
        assert_eq!(texts(&repo), expected);
    }
}

#[test]
fn a_removed_lesson_does_not_return_with_a_merge() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let [_, wrong] = ["Old advice", "Wrong advice"].map(|text| repo.learn(text, &["--files", "src/mail.ts"]));
    repo.commit("Learn");
    repo.git(&["checkout", "-qb", "side"]);
    repo.learn("New advice", &["--files", "src/mail.ts"]);
    repo.commit("Learn more");
    repo.git(&["checkout", "-q", "main"]);
    repo.nexus(&["lessons", "remove", &wrong]).exits(0);
    repo.commit("Unlearn");
    repo.git(&["merge", "side"]);
    assert_eq!(repo.lessons(&["list"], "text"), ["New advice", "Old advice"]);
}

#[test]
fn removing_from_a_woven_or_duplicated_file_deletes_no_other_lesson_s_text() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.write(LESSONS, WOVEN);
    assert_eq!(repo.lessons(&["list"], "id"), ["9a0ee775", "5cb6a51a", "85a3ab8e"]);
    repo.nexus(&["lessons", "remove", "9a0ee775"]).fails(2, &["lines of another lesson", "LESSONS.md:21"]);
    assert_eq!(repo.read(LESSONS), WOVEN);
    repo.nexus(&["lessons", "remove", "85a3ab8e"]).exits(0);
    let woven_part = &WOVEN[WOVEN.find("---\n\n").unwrap() + 5..];
    assert_eq!(repo.read(LESSONS), format!("# Lessons\n\n{woven_part}"));

    let (before, after) = STORED_LESSONS.split_once("\n---\n").unwrap();
    let without_heading = format!("{before}{}", &after[after.find("Lesson:").unwrap()..]);
    repo.write(LESSONS, &without_heading);
    repo.nexus(&["lessons", "remove", "be857707"]).fails(2, &["lines of another lesson"]);
    assert_eq!(repo.read(LESSONS), without_heading);

    let entries = &STORED_LESSONS[STORED_LESSONS.find("\n###").unwrap()..];
    repo.write(LESSONS, format!("{STORED_LESSONS}{entries}"));
    let mut expected = repo.lessons(&["list"], "text");
    assert_eq!(expected.len(), 12);
    for at in [2, 7, 0, 5] {
        repo.nexus(&["lessons", "remove", &repo.lessons(&["list"], "id")[at]]).exits(0);
        expected.remove(at);
        assert_eq!(repo.lessons(&["list"], "text"), expected);
    }
}

struct Branch {
    name: String,
    lessons: BTreeMap<String, String>,
    has_removals: bool,
}

/// Makes a branch from main with one to three commits, each of which adds or removes a lesson.
fn random_branch(repo: &Repo, name: String, rng: &mut fastrand::Rng) -> Branch {
    repo.git(&["checkout", "-qb", &name, "main"]);
    let (mut lessons, mut has_removals) = (texts(repo), false);
    for step in 0..rng.usize(1..=3) {
        if rng.bool() {
            let text = format!("Step {step} of {name}\n```sh\nmake clean\nmake all\nmake test\nmake install\n```");
            lessons.insert(repo.learn(&text, &["--files", "src/mail.ts"]), text);
        } else {
            // Ids differ from run to run, so the choice is made by position.
            let id = rng.choice(repo.lessons(&["list"], "id")).unwrap();
            repo.nexus(&["lessons", "remove", &id]).exits(0);
            lessons.remove(&id);
            has_removals = true;
        }
        repo.commit("Change the lessons");
    }
    Branch { name, lessons, has_removals }
}

#[test]
fn two_hundred_merges_give_exactly_the_expected_lessons_or_a_conflict() {
    let world = World::new();
    let repo = world.repo(SHOP);
    for text in ["Otters swim", "Pandas sleep", "Quails hide", "Ravens talk"] {
        repo.learn(text, &["--files", "src/mail.ts"]);
    }
    repo.write(LESSONS, STORED_LESSONS);
    repo.write(ATTRIBUTES, UNION_RULE);
    repo.commit("Learn");
    let (on_main, mut rng) = (texts(&repo), fastrand::Rng::with_seed(1));
    let branches: Vec<_> = (0..21).map(|number| random_branch(&repo, format!("branch-{number}"), &mut rng)).collect();
    let pairs =
        branches.iter().enumerate().flat_map(|(at, ours)| branches[..at].iter().map(move |theirs| (ours, theirs)));

    let (mut exact, mut conflicts) = (0, Vec::new());
    for (ours, theirs) in pairs.take(200) {
        repo.git(&["checkout", "-qf", "--detach", &ours.name]);
        repo.try_git(&["merge", "--no-commit", &theirs.name]);
        let unmerged = repo.git(&["diff", "--name-only", "--diff-filter=U"]);
        if !unmerged.is_empty() {
            assert!(ours.has_removals && theirs.has_removals, "a branch that only adds is in conflict: {unmerged}");
            conflicts.push(unmerged);
            continue;
        }
        let mut expected: BTreeMap<_, _> = ours.lessons.clone().into_iter().chain(theirs.lessons.clone()).collect();
        expected.retain(|id, _| {
            !on_main.contains_key(id) || ours.lessons.contains_key(id) && theirs.lessons.contains_key(id)
        });
        assert_eq!(texts(&repo), expected, "{} with {}", ours.name, theirs.name);
        exact += 1;
    }
    let in_shared_file = conflicts.iter().filter(|paths| *paths == LESSONS).count();
    println!("{exact} exact, {} conflicts, of which {in_shared_file} only in LESSONS.md", conflicts.len());
    assert_eq!(exact + conflicts.len(), 200);
    assert!(exact >= 160, "only {exact} merges were clean");
}
