//! The git hook and the service units.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::{NEXUS, Repo, World, assert_has, eventually, path_with_nexus, run};

const GRAPH: &str = ".opencode/knowledge/graph.json";

fn write_hook(repo: &Repo, path: &str, script: &str) {
    repo.write(path, script);
    fs::set_permissions(repo.path(path), Permissions::from_mode(0o755)).unwrap();
}

/// Commits a new file with `nexus` on the PATH, and waits for the hook to bring it into graph.json.
fn commit_and_see_refresh(repo: &Repo) {
    repo.nexus(&["graph", "build"]).exits(0);
    repo.write("fresh.ts", "");
    repo.git(&["add", "fresh.ts"]);
    let commit = run(repo
        .world
        .command("git")
        .args(["commit", "-qm", "Add"])
        .current_dir(&repo.root)
        .env("PATH", path_with_nexus()));
    assert_eq!((commit.code, commit.stderr.as_str()), (0, ""));
    eventually("graph.json is rewritten", || repo.read(GRAPH).contains("fresh.ts"));
}

#[test]
fn the_hook_runs_beside_any_other_and_goes_without_a_trace() {
    let theirs = [
        (".git/hooks", None),
        (".git/hooks", Some("#!/usr/bin/env bash\nset -eu\ntouch .git/theirs-ran\nexit 0")),
        (".git/hooks", Some("#!/usr/bin/env perl\nopen(my $file, '>', '.git/theirs-ran');\n")),
        ("tools/hooks", None),
    ];
    for (folder, script) in theirs {
        let world = World::new();
        let repo = world.repo("--- a.ts");
        let hook = format!("{folder}/post-commit");
        repo.git(&["config", "core.hooksPath", folder]);
        script.iter().for_each(|script| write_hook(&repo, &hook, script));
        let exclude = repo.read(".git/info/exclude");
        assert_eq!(repo.json(&["init"])["changed"], true);
        assert_eq!(repo.json(&["init"])["changed"], false);
        assert_eq!(repo.read(&hook).contains(NEXUS), folder.starts_with(".git"), "no machine path in the work tree");
        commit_and_see_refresh(&repo);
        assert_eq!(repo.path(".git/theirs-ran").exists(), script.is_some());
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
        repo.nexus(&["init", "--remove"]).exits(0);
        assert_eq!(fs::read_to_string(repo.path(&hook)).ok().as_deref(), script);
        assert_eq!(repo.read(".git/info/exclude"), exclude);
    }
}

#[test]
fn the_hook_serves_worktrees_beside_husky_and_lefthook() {
    let husky = "#!/usr/bin/env sh\nsh -e \"$(dirname \"$(dirname \"$0\")\")/post-commit\"";
    let lefthook = "#!/bin/sh\nif [ \"$LEFTHOOK\" = 0 ]; then exit 0; fi\ntouch ../theirs-ran";
    for (folder, script) in [(".husky/_", husky), ("../repo/.git/hooks", lefthook)] {
        let world = World::new();
        let repo = world.repo("--- .husky/post-commit\ntouch ../theirs-ran").worktree("second");
        write_hook(&repo, &format!("{folder}/post-commit"), script);
        (script == husky).then(|| repo.git(&["config", "core.hooksPath", folder]));
        repo.nexus(&["init"]).exits(0);
        commit_and_see_refresh(&repo);
        assert!(world.path("theirs-ran").exists() && !repo.read(".husky/post-commit").contains(NEXUS));
        repo.nexus(&["init", "--remove"]).exits(0);
        assert_eq!((&*repo.read(&format!("{folder}/post-commit")), &*repo.git(&["diff"])), (script, ""));
    }
}

#[test]
fn a_global_folder_of_hooks_is_left_alone_and_both_run_where_git_can_do_that() {
    let world = World::new();
    let (repo, global) = (world.repo("--- a.ts"), world.folder("global-hooks", ""));
    let script = "#!/bin/sh\ntouch .git/theirs-ran";
    write_hook(&global, "post-commit", script);
    repo.git(&["config", "--global", "core.hooksPath", global.root.to_str().unwrap()]);
    let config = repo.read(".git/config");
    let said = repo.nexus(&["init"]).exits(0);
    if repo.try_git(&["hook", "list", "post-commit"]).code == 0 {
        assert_eq!(repo.json(&["init"])["changed"], false);
        commit_and_see_refresh(&repo);
        assert!(repo.path(".git/theirs-ran").exists());
    } else {
        assert_has(&said, "was left alone");
    }
    assert_eq!(repo.json(&["init", "--remove"])["changed"], true);
    assert_eq!((repo.read(".git/config"), &*global.read("post-commit")), (config, script));
    assert_eq!(fs::read_dir(&global.root).unwrap().count(), 1);
}

#[test]
fn a_refresh_leaves_tracked_and_absent_graph_files_alone() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    repo.nexus(&["refresh"]).exits(0);
    assert!(!repo.path(".opencode").exists());
    repo.nexus(&["graph", "build"]).exits(0);
    repo.git(&["add", "-f", GRAPH]);
    repo.write("b.ts", "");
    repo.nexus(&["refresh"]).exits(0);
    assert!(!repo.read(GRAPH).contains("b.ts"));
    assert_has(&repo.read(".opencode/knowledge/graph.md"), "Nodes: 2");
}

#[test]
fn the_service_units_are_valid_even_in_an_awkward_folder() {
    let world = World::new();
    let installed = world.folder("my 100% <tools> & more", "");
    for program in [NEXUS, crate::support::NEXUSD] {
        let copy = installed.root.join(Path::new(program).file_name().unwrap());
        run(world.command("cp").arg(program).arg(copy)).exits(0);
    }
    // With no PATH there is no manager to reach, so nothing outside this world is touched.
    let service = |action: &str, manager: &str| {
        run(world
            .command(installed.path("nexus"))
            .args(["service", action, "--manager", manager, "--json"])
            .env("PATH", ""))
        .json(0)
    };
    let [unit, agent] =
        ["systemd", "launchd"].map(|manager| service("install", manager)["unit"].as_str().unwrap().to_owned());
    assert!(unit.starts_with(world.home().to_str().unwrap()));
    if cfg!(target_os = "linux") {
        let verified = run(world.command("systemd-analyze").args(["verify", &unit]));
        assert!(verified.code == 0 && !verified.stderr.contains("nexusd.service"), "{}", verified.stderr);
    }
    let plist = plist::Value::from_file(&agent).unwrap().into_dictionary().unwrap();
    assert_eq!(plist["ProgramArguments"].as_array().unwrap()[0].as_string(), installed.path("nexusd").to_str());
    assert_eq!(
        plist["EnvironmentVariables"].as_dictionary().unwrap()["NEXUS_HOME"].as_string(),
        world.state().to_str()
    );
    for (manager, path) in [("systemd", unit), ("launchd", agent)] {
        assert_eq!(service("uninstall", manager)["removed"], true);
        assert!(!Path::new(&path).exists());
    }
}
