//! `install` and `uninstall`, on configs as people really keep them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{SHOP, bare, contents, home, json_at, nexus, with_input};
use crate::support::{NEXUS, NEXUSD, World, assert_has, run};

const CONFIGS: &str = r#"
--- .claude/settings.json
{
	// Mine.
	"env": {"API_KEY": "sk-very-secret"},
	"permissions": {"allow": []},
	"hooks": {
		"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier --write"}]}], // Format.
	},
}
--- .claude.json
{"numStartups":3,"mcpServers":{},"big":12345678901234567890123}
--- .config/opencode/opencode.jsonc
/* Mine. */ { "agent": { "build": { "model": "a/b" } }, "mcp": { "other": { "type": "local", "command": ["x"] } } }
--- .codex/config.toml
# Mine.
model   = 'o3' # Keep.

[mcp_servers.other]
command = "x"
# The end.
--- .gemini/settings.json
{}
--- .cursor/hooks.json
{"version": 1, "hooks": {"stop": [{"command": "./done.sh"}]}}
--- .hermes/config.yaml
# Mine.
model: x   # Keep.
mcp_servers: {}
hooks:
    pre_llm_call:
    -   command: ./greet.sh
        timeout: 3

# The end.
"#;

fn changes(world: &World, line: &str) -> usize {
    nexus(world, &format!("{line} --json")).json(0)["changes"].as_array().unwrap().len()
}

#[test]
fn a_second_run_changes_nothing_and_uninstall_gives_back_every_byte() {
    let as_saved: [fn(&str) -> String; 4] =
        [str::to_owned, |it| it.replace('\n', "\r\n"), |it| format!("\u{feff}{}", it.trim_end()), |_| String::new()];
    for save in as_saved {
        let world = World::new();
        let home = home(&world);
        home.write_all(CONFIGS);
        for (path, text) in
            contents(&home.root).iter().filter(|(path, _)| path.is_file() && !path.ends_with(".gitconfig"))
        {
            fs::write(path, save(text)).unwrap();
        }
        let before = contents(&home.root);
        assert!(changes(&world, "install --all --dry-run") > 100);
        assert!(contents(&home.root) == before && !world.state().exists());

        nexus(&world, "install --all --search exa,grep").exits(0);
        let installed = contents(&home.root);
        for (path, text) in &before {
            let kept =
                ["Mine.", "Format.", "Keep.", "The end.", "prettier --write", "./greet.sh", "12345678901234567890123"];
            kept.iter().filter(|it| text.contains(**it)).for_each(|it| assert_has(&installed[path], it));
            assert!(!text.contains('\r') || !installed[path].replace("\r\n", "").contains('\n'), "{path:?}");
        }
        assert!(!home.path(".config/opencode/opencode.json").exists(), "the .jsonc is the one that counts");
        assert!(!format!("{:?}", contents(&world.state())).contains("very-secret"));
        assert_eq!(changes(&world, "install --all"), 0);
        assert_eq!(contents(&home.root), installed);

        nexus(&world, "install --all --search").exits(0);
        nexus(&world, "uninstall").exits(0);
        assert_eq!(contents(&home.root), before);
    }
}

#[test]
fn what_the_user_changed_meanwhile_survives_an_uninstall() {
    let world = World::new();
    let home = home(&world);
    home.write_all(CONFIGS);
    nexus(&world, "install --all").exits(0);
    home.replace(".claude/settings.json", "Mine.", "Changed.");
    home.replace(".claude/settings.json", "\"timeout\": 5", "\"timeout\": 9");
    home.replace(".codex/config.toml", "[mcp_servers.nexus]", "# Changed.\n[mcp_servers.nexus]\nenabled = false");
    home.replace(".hermes/config.yaml", "Mine.", "Changed.");
    assert_eq!(changes(&world, "install --all"), 0);
    nexus(&world, "uninstall").exits(0);
    for (path, theirs) in
        [(".claude/settings.json", "prettier"), (".codex/config.toml", "other"), (".hermes/config.yaml", "greet")]
    {
        let text = home.read(path);
        assert!(text.contains("Changed.") && text.contains(theirs) && !text.contains("nexus"), "{text}");
    }
}

#[test]
fn a_config_that_does_not_parse_stops_everything() {
    let broken = [
        (".gemini/settings.json", "{\"a\": 1 \"b\": 2}"),
        (".codex/config.toml", "key = \"sk-secret"),
        (".hermes/config.yaml", "a: [\n"),
        (".claude/settings.json", "{\"hooks\": []}"),
        (".cursor/mcp.json", "[]"),
    ];
    for (path, text) in broken {
        let world = World::new();
        home(&world).write(path, text);
        let (before, output) = (contents(&world.home()), nexus(&world, "install --all"));
        assert!(!output.stderr.contains("sk-secret"));
        output.fails(2, &[path, "nothing was written"]);
        assert_eq!(contents(&world.home()), before);
    }
}

#[test]
fn a_linked_config_keeps_its_link_and_its_mode() {
    let world = World::new();
    let home = home(&world);
    home.write_all("--- dotfiles/claude.json\n{}\n--- .claude/keep");
    fs::set_permissions(home.path("dotfiles/claude.json"), Permissions::from_mode(0o640)).unwrap();
    symlink("../dotfiles/claude.json", home.path(".claude/settings.json")).unwrap();
    for (line, has_hooks) in [("install", true), ("uninstall", false)] {
        nexus(&world, line).exits(0);
        assert!(home.path(".claude/settings.json").is_symlink());
        assert_eq!(home.path("dotfiles/claude.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(json_at(&home, "dotfiles/claude.json")["hooks"]["PostToolUse"].is_array(), has_hooks);
    }
}

#[test]
fn an_edited_file_is_kept_with_the_new_one_beside_it() {
    let world = World::new();
    let (home, role) = (home(&world), ".config/opencode/agents/nexus-planner.md");
    nexus(&world, "install --only opencode").exits(0);
    home.replace(role, "You write plans", "You write short plans");
    let edited = home.read(role);
    assert_has(&nexus(&world, "models set reasoning a/b").exits(0), "Kept ~/.config/opencode/agents/nexus-planner.md");
    assert_has(&home.read(&format!("{role}.new")), "model: a/b");
    assert_has(&home.read(".config/opencode/agents/nexus-debugger.md"), "model: a/b");
    nexus(&world, "uninstall").exits(0);
    assert_eq!(contents(&home.path(".config/opencode/agents")).into_values().collect::<Vec<_>>(), [edited]);
}

#[test]
fn old_and_moved_entries_of_ours_go_and_namesakes_stay() {
    let world = World::new();
    let home = home(&world);
    let theirs = json!({ "type": "command", "command": "/bin/nexus-sync hook" });
    let old = json!({ "type": "command", "command": "'/old place/nexus' hook claude post-edit" });
    let settings = json!({ "hooks": { "Stop": [{ "hooks": [old] }], "PostToolUse": [{ "hooks": [old, theirs] }] } });
    let servers = json!({ "mcpServers": { "nexus": { "command": "npx", "args": ["sonatype"] } } });
    home.write(".claude/settings.json", settings.to_string());
    home.write(".claude.json", servers.to_string());
    home.write(".claude/skills/nexus-mine/SKILL.md", "Mine.");
    assert_has(&nexus(&world, "install").exits(0), "`mcpServers.nexus` is not Nexus's");
    assert!(!home.read(".claude/settings.json").contains("old place"));

    fs::remove_dir_all(world.state()).unwrap();
    home.write(".gemini/settings.json", "{ broken, and no business of ours");
    nexus(&world, "uninstall").exits(0);
    assert_eq!(json_at(&home, ".claude/settings.json"), json!({ "hooks": { "PostToolUse": [{ "hooks": [theirs] }] } }));
    assert_eq!(json_at(&home, ".claude.json"), servers);
    assert_eq!(fs::read_dir(home.path(".claude/skills")).unwrap().count(), 1);
}

#[test]
fn a_server_that_is_as_an_earlier_release_wrote_it_is_brought_up_to_date() {
    let world = World::new();
    let (home, state) = (home(&world), world.folder("state", ""));
    nexus(&world, "install --only cursor").exits(0);
    home.replace(".cursor/mcp.json", "NEXUS_WORKSPACE", "EARLIER");
    state.replace("installed.json", "NEXUS_WORKSPACE", "EARLIER");
    nexus(&world, "install --only cursor").exits(0);
    assert_has(&home.read(".cursor/mcp.json"), "NEXUS_WORKSPACE");
}

#[test]
fn the_hosts_own_agents_and_instructions_stay_as_they_were() {
    let world = World::new();
    let home = home(&world);
    home.write_all(
        "--- .config/opencode/agents/build.md\nMine.\n--- .config/opencode/agents/plan.md\nMine.\n--- .claude/agents/planner.md\nMine.\n\
         --- .claude/CLAUDE.md\nMine.\n--- .codex/AGENTS.md\nMine.\n--- .gemini/GEMINI.md\nMine.",
    );
    let before = contents(&home.root);
    let config = json!({ "default_agent": "plan", "agent": { "build": { "model": "a/b" } } });
    home.write(".config/opencode/opencode.json", config.to_string());
    nexus(&world, "install --all").exits(0);
    nexus(&world, "models preset claude").exits(0);
    let (after, mut written) = (contents(&home.root), json_at(&home, ".config/opencode/opencode.json"));
    assert!(before.iter().all(|(path, text)| after[path] == *text));
    written.as_object_mut().unwrap().remove("mcp");
    assert_eq!(written, config);
}

#[test]
fn hooks_run_from_a_path_with_spaces_and_follow_the_program_when_it_moves() {
    let world = World::new();
    let (home, repo, folder) = (home(&world), world.repo(SHOP), world.path("it's my bin"));
    nexus(&world, "install --only claude,gemini").exits(0);
    fs::create_dir(&folder).unwrap();
    for (program, name) in [(NEXUS, "nexus"), (NEXUSD, "nexusd")] {
        run(world.command("cp").arg(program).arg(folder.join(name))).exits(0);
    }
    run(world.command(folder.join("nexus")).args(["install", "--only", "claude,gemini"])).exits(0);
    assert_eq!(json_at(&home, ".claude.json")["mcpServers"]["nexus"]["command"], json!(folder.join("nexus")));

    let run_hook = |file, event| {
        let groups = json_at(&home, file)["hooks"][event].take();
        assert_eq!(groups.as_array().unwrap().len(), 1);
        let mut shell = world.command("/bin/sh");
        shell.env("PATH", "").args(["-c", groups[0]["hooks"][0]["command"].as_str().unwrap()]);
        with_input(&mut shell, json!({ "cwd": repo.root }).to_string()).exits(0)
    };
    repo.remove("src/tax.ts");
    repo.nexus(&["status"]);
    assert_has(&run_hook(".claude/settings.json", "PostToolUse"), "1 broken import");
    fs::remove_dir_all(&folder).unwrap();
    assert_eq!(run_hook(".gemini/settings.json", "AfterTool"), "", "any other exit would block the tool");
}

#[test]
fn hosts_are_found_switched_off_and_moved() {
    let world = World::new();
    let home = home(&world);
    nexus(&world, "install").fails(2, &["found no agent host", "--only"]);
    nexus(&world, "install --only emacs").fails(2, &["claude-desktop"]);
    world.folder("bin", "--- codex");
    home.write_all("--- .cursor/argv.json\n--- .gemini/antigravity-cli/state");
    let hosts = |line: &str| nexus(&world, &format!("{line} --json")).json(0)["hosts"].take();
    assert_eq!(hosts("install"), json!(["codex", "cursor", "antigravity"]));

    hosts("install --off cursor,AG");
    assert!(!home.path(".cursor/hooks.json").exists() && home.path(".agents/skills/nexus-debug/SKILL.md").exists());
    assert_eq!(hosts("install --home hermes=~/profiles/work"), json!(["codex", "hermes"]));
    assert_has(&home.read("profiles/work/config.yaml"), "hook hermes turn");
    assert_eq!(hosts("install --only cursor"), json!(["cursor"]));

    let mut moved = bare(&world);
    moved.env("CLAUDE_CONFIG_DIR", world.path("c")).env("CODEX_HOME", world.path("x"));
    moved.env("OPENCODE_CONFIG_DIR", world.path("o")).env("GEMINI_CLI_HOME", world.path("g"));
    run(moved.args(["install", "--only", "claude,codex,opencode,gemini"])).exits(0);
    for file in ["c/settings.json", "c/.claude.json", "x/hooks.json", "o/opencode.json", "g/.gemini/settings.json"] {
        assert_has(&fs::read_to_string(world.path(file)).unwrap(), NEXUS);
    }
    nexus(&world, "uninstall").exits(0);
    assert!(["c", "x", "o", "g", "home/.agents", "home/profiles"].iter().all(|it| !world.path(it).exists()));
}

#[test]
fn a_project_gets_no_path_of_this_machine_and_no_link_leads_out_of_it() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let before = contents(&world.home());
    nexus(&world, "-C repo/src install --project --all").exits(0);
    assert_eq!(contents(&world.home()), before);
    let written = contents(&repo.root).into_iter().filter(|(path, _)| !path.starts_with(repo.path(".git")));
    let written: Vec<_> = written.collect();
    assert!(written.len() > 50, "only {} files were written", written.len());
    assert!(
        written.into_iter().all(|(_, text)| !text.contains(NEXUS) && !text.contains(world.path("").to_str().unwrap()))
    );
    assert_eq!(
        json_at(&repo, ".mcp.json"),
        json!({ "mcpServers": { "nexus": { "command": "nexus", "args": ["mcp"] } } })
    );
    // As a colleague would, who has no record of the installation.
    fs::remove_dir_all(world.state()).unwrap();
    assert_eq!(changes(&world, "-C repo install --project --all"), 0);
    fs::remove_dir_all(world.state()).unwrap();
    nexus(&world, "-C repo uninstall --project").exits(0);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    let _ = fs::remove_dir_all(repo.path(".cursor"));
    symlink(world.home(), repo.path(".cursor")).unwrap();
    nexus(&world, "-C repo install --project --only cursor").fails(2, &["leads outside the project"]);
    nexus(&world, "-C repo install --project --only hermes").fails(2, &["reads nothing from a project"]);
    nexus(&world, "-C home install --project --all").fails(2, &["not a project"]);
}

#[test]
fn the_hosts_that_cannot_be_run_get_their_documented_shapes() {
    let world = World::new();
    let home = home(&world);
    nexus(&world, "install --all").exits(0);
    let command = |words: &str| format!("{NEXUS} hook {words}");
    let cursor = json_at(&home, ".cursor/hooks.json");
    assert_eq!(cursor["version"], 1);
    assert_eq!(
        cursor["hooks"]["postToolUse"],
        json!([{ "matcher": "Write|Delete|Shell", "command": command("cursor post-edit"), "timeout": 5 }])
    );
    let antigravity = json_at(&home, ".gemini/config/hooks.json")["nexus"].take();
    assert_eq!(
        antigravity["PreInvocation"],
        json!([{ "type": "command", "command": command("antigravity turn"), "timeout": 5 }])
    );
    assert_eq!(antigravity.as_object().unwrap().keys().collect::<Vec<_>>(), ["PreInvocation", "PostToolUse"]);
    assert_eq!(
        home.read(".hermes/config.yaml"),
        format!(
            "hooks:\n  pre_llm_call:\n  - command: {}\n    timeout: 5\nmcp_servers:\n  nexus:\n    command: {NEXUS}\n    args:\n    - mcp\n    env:\n      NEXUS_HOME: {}\n",
            command("hermes turn"),
            world.state().display()
        )
    );
    let desktop = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let workspace = json!({ "NEXUS_WORKSPACE": "${workspaceFolder}" });
    assert_eq!(json_at(&home, ".cursor/mcp.json")["mcpServers"]["nexus"]["env"], workspace);
    let server = |file: &str| json_at(&home, file)["mcpServers"]["nexus"].take();
    assert_eq!(server(".gemini/config/mcp_config.json"), json!({ "command": NEXUS, "args": ["mcp"] }));
    assert_eq!(
        server(&format!("{desktop}/Claude/claude_desktop_config.json")),
        json!({ "command": NEXUS, "args": ["mcp"], "env": { "NEXUS_HOME": world.state() } })
    );
    for role in [
        ".cursor/agents/nexus-devops.md",
        ".hermes/skills/nexus-devops/SKILL.md",
        ".gemini/config/skills/nexus-devops/SKILL.md",
    ] {
        assert!(home.read(role).starts_with("---\nname: nexus-devops\ndescription: "));
    }
    assert!(!format!("{:?}", contents(&home.root)).contains("exa.ai"), "search servers are opt-in");
}

#[test]
fn a_search_server_stays_with_the_hosts_that_it_was_chosen_for() {
    let world = World::new();
    let home = home(&world);
    let with_exa = || [".claude.json", ".codex/config.toml"].map(|config| home.read(config).contains("exa.ai"));
    nexus(&world, "install --only claude --search exa").exits(0);
    // Earlier versions stored one choice for all hosts.
    let manifest = world.state().join("installed.json");
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap().replacen('{', r#"{"search":["exa"],"#, 1)).unwrap();
    for line in ["install --all", "install --only codex --search grep", "install --only codex --search", "install"] {
        nexus(&world, line).exits(0);
        assert_eq!(with_exa(), [true, false], "{line}");
    }
    nexus(&world, "install --search").exits(0);
    assert_eq!(with_exa(), [false, false]);
}

#[test]
fn an_allow_rule_of_an_earlier_version_is_replaced() {
    let world = World::new();
    let home = home(&world);
    nexus(&world, "install --only claude").exits(0);
    for path in [home.path(".claude/settings.json"), world.state().join("installed.json")] {
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("nexus graph why:", "nexus graph:")).unwrap();
    }
    nexus(&world, "install --only claude").exits(0);
    let settings = home.read(".claude/settings.json");
    assert_eq!(["graph why:", "graph:", "graph build"].map(|rule| settings.contains(rule)), [true, false, false]);
}
