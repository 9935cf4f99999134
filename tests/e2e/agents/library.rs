//! The skills and roles: all are installed, and all that they name exists.

use std::path::Path;

use serde_json::Value;

use super::{contents, home, json_at, nexus};
use crate::support::{Repo, World, assert_has};

#[test]
fn every_skill_and_role_is_installed_and_names_only_what_exists() {
    let world = World::new();
    nexus(&world, "install --only claude").exits(0);
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let sources: Vec<_> = ["skills", "agents"].iter().flat_map(|it| contents(&checkout.join(it))).collect();
    assert!(sources.len() > 30, "only {} skills and roles were found", sources.len());
    let name = |path: &Path| path.with_extension("").file_name().unwrap().to_str().unwrap().to_owned();
    let names: Vec<_> = sources.iter().map(|(path, _)| name(path)).collect();
    for (path, text) in sources.iter().filter(|(path, _)| path.is_file()) {
        let own = name(if path.ends_with("SKILL.md") { path.parent().unwrap() } else { path });
        assert!(text.starts_with(&format!("---\nname: {own}\ndescription: Use ")), "{path:?}");
        assert_eq!(&home(&world).read(&format!(".claude/{}", path.strip_prefix(checkout).unwrap().display())), text);
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        for word in words.filter(|word| word.starts_with("nexus-")) {
            assert!(names.iter().any(|name| name == word), "{path:?} names {word}");
        }
    }
}

#[test]
fn no_allow_rule_covers_a_command_that_runs_others() {
    let world = World::new();
    let home = home(&world);
    nexus(&world, "install --all").exits(0);
    let claude = json_at(&home, ".claude/settings.json")["permissions"]["allow"].take();
    let is_about_nexus = |rule: &Value| rule == "mcp__nexus" || rule.as_str().unwrap().starts_with("Bash(nexus ");
    assert!(claude.as_array().unwrap().iter().all(is_about_nexus), "{claude}");
    let claude =
        claude.as_array().unwrap().iter().filter_map(|it| it.as_str()?.strip_prefix("Bash(")?.strip_suffix(":*)"));
    let codex = home.read(".codex/rules/nexus.rules");
    let codex = codex.lines().map(|line| line.split(['[', ']']).nth(1).unwrap().replace('"', "").replace(',', " "));
    let roles = contents(&home.path(".config/opencode/agents")).into_values().collect::<String>();
    let opencode =
        roles.lines().filter_map(|line| line.strip_suffix(": allow")).map(|it| it.trim_matches([' ', '\'', '*']));
    let allowed: Vec<_> = claude.chain(opencode).map(String::from).chain(codex).collect();
    assert!(allowed.len() > 100);
    for command in [
        "nexus gates run",
        "nexus exec",
        "nexus task finish",
        "nexus task start",
        "nexus install",
        "git commit",
        "git -c",
        "bash",
        "node",
        "rg",
        "npm",
    ] {
        assert_eq!(allowed.iter().find(|prefix| command.starts_with(*prefix)), None, "{command}");
    }
    assert_has(&roles, "bash:\n");
    for rules in roles.split("bash:\n").skip(1).map(|rest| rest.split("  task:").next().unwrap()) {
        assert!(rules.find("'*':").is_none_or(|at| rules[..at].trim().is_empty()), "the last match wins:\n{rules}");
    }
}

#[test]
fn the_marketplace_plugin_has_the_version_and_the_events_of_an_install() {
    let world = World::new();
    nexus(&world, "install --only claude").exits(0);
    let checkout = Repo { world: &world, root: env!("CARGO_MANIFEST_DIR").into() };
    assert_eq!(json_at(&checkout, ".claude-plugin/plugin.json")["version"], env!("CARGO_PKG_VERSION"));
    let events = |config: Value| config["hooks"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(
        events(json_at(&checkout, "plugins/marketplace/hooks.json")),
        events(json_at(&home(&world), ".claude/settings.json"))
    );
}
