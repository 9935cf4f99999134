//! Which model each role gets.

use super::{bare, contents, home, nexus};
use crate::support::{World, assert_has, run};

const ROLES: &str = ".config/opencode/agents";

#[test]
fn no_role_names_a_model_until_the_user_does() {
    let world = World::new();
    let home = home(&world);
    nexus(&world, "install --all").exits(0);
    let installed = contents(&home.root);
    assert!(installed.contains_key(&home.path(".claude/agents/nexus-implementer.md")));
    assert!(installed.values().all(|text| !text.contains("\nmodel: ") && !text.contains("\nmodel = ")));

    assert_has(&nexus(&world, "models preset recommended").exits(0), "send code to: anthropic, openai.");
    nexus(&world, "models set implementer-fast acme/small --effort low").exits(0);
    assert_has(&home.read(&format!("{ROLES}/nexus-implementer.md")), "model: openai/gpt-5.3-codex\n");
    assert_has(&home.read(&format!("{ROLES}/nexus-implementer-fast.md")), "model: acme/small\nreasoningEffort: low\n");
    assert!(!home.read(".claude/agents/nexus-planner.md").contains("model:"), "each host has its own choices");

    nexus(&world, "models reset").exits(0);
    home.remove(".config/opencode/nexus.models.json");
    assert_eq!(contents(&home.root), installed);
}

#[test]
fn each_host_gets_its_own_spelling_and_no_foreign_provider() {
    let world = World::new();
    nexus(&world, "install --only claude,codex").exits(0);
    nexus(&world, "models --host claude preset claude").exits(0);
    nexus(&world, "models set coding gpt-5.5 --effort high --host codex").exits(0);
    assert_has(&home(&world).read(".claude/agents/nexus-planner.md"), "model: claude-opus-4-6\n");
    assert_has(
        &home(&world).read(".codex/agents/nexus-implementer.toml"),
        "model = \"gpt-5.5\"\nmodel_reasoning_effort = \"high\"\n",
    );
    nexus(&world, "models --host claude preset recommended").fails(2, &["Claude Code cannot reach"]);
}

#[test]
fn an_older_models_file_and_its_variables_still_work() {
    let world = World::new();
    let home = home(&world);
    let file = r#"{ "_note": "x", "knowledge-graph": { "model": "a/old" }, // Mine.
        "implementer": { "model": "a/file", "reasoningEffort": "max", "temperature": 0.1 }, "spec-reviewer": { "model": "a/file" } }"#;
    home.write(".config/opencode/nexus.models.json", file);
    let mut install = bare(&world);
    install.env("NEXUS_SPEC_REVIEWER_MODEL", "a/variable").env("NEXUS_IMPLEMENTER_REASONING_EFFORT", "Low");
    run(install.arg("install")).exits(0);
    assert_has(
        &home.read(&format!("{ROLES}/nexus-implementer.md")),
        "model: a/file\nreasoningEffort: low\ntemperature: 0.1\n",
    );
    assert_has(&home.read(&format!("{ROLES}/nexus-spec-reviewer.md")), "model: a/variable\n");
    nexus(&world, "models set implementer a/new").exits(0);
    assert_has(&home.read(".config/opencode/nexus.models.json"), "// Mine.");
}

#[test]
fn a_bad_choice_is_named_and_saves_nothing() {
    let world = World::new();
    let before = contents(&world.home());
    nexus(&world, "models set implementor a/b").fails(2, &["no role \"implementor\"", "implementer"]);
    nexus(&world, "models set implementer-../x a/b").fails(2, &["no role"]);
    nexus(&world, "models set planner opus").fails(2, &["does not name its provider"]);
    nexus(&world, "models pick").fails(2, &["needs a terminal", "models preset"]);
    assert_eq!(contents(&world.home()), before);
    home(&world).write(".config/opencode/nexus.models.json", r#"{ "planer": { "model": "a/b" } }"#);
    nexus(&world, "install").fails(2, &["nexus.models.json", "planer"]);
    home(&world).write(".config/opencode/nexus.models.json", r#"{ "planner": { "reasoningEffort": "hard" } }"#);
    nexus(&world, "install").fails(2, &["nexus.models.json", "is not a reasoning effort", "xhigh"]);
}
