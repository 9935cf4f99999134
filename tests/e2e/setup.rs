//! The git hook and the service units.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::{NEXUS, Repo, World, assert_has, eventually, run};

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
    let path = format!("{}:{}", Path::new(NEXUS).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let commit =
        run(repo.world.command("git").args(["commit", "-qm", "Add"]).current_dir(&repo.root).env("PATH", path));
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
fn the_hook_serves_worktrees_and_husky_and_leaves_a_global_folder_alone() {
    let world = World::new();
    let repo = world.repo("--- .husky/post-commit\nnpm test");
    let worktree = repo.worktree("second");
    worktree.nexus(&["init"]).exits(0);
    commit_and_see_refresh(&worktree);

    repo.git(&["config", "core.hooksPath", ".husky/_"]);
    repo.nexus(&["init"]).exits(0);
    assert!(
        repo.read(".husky/post-commit")
            .ends_with("(nexus refresh --no-wait </dev/null >/dev/null 2>&1 &) || :\n# <<< nexus\nnpm test\n")
    );

    let global = world.folder("global-hooks", "");
    repo.git(&["config", "core.hooksPath", global.root.to_str().unwrap()]);
    assert_has(&repo.nexus(&["init"]).exits(0), "was left alone");
    assert_eq!(fs::read_dir(&global.root).unwrap().count(), 0);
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
