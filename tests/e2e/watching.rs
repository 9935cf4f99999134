//! What is indexed, and that the index follows the disk.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use crate::support::{Repo, World, assert_has, column, eventually};

const LIBRARY: &str = "--- lib.ts\nexport const lib = 1";
const USER: &str = "import { lib } from './lib'; lib";
const NESTED_USER: &str = "import { lib } from '../lib'; lib";

fn nodes(repo: &Repo) -> Vec<String> {
    column(&repo.json(&["graph", "export"])["nodes"], "id")
}

#[test]
fn a_folder_tree_that_is_made_moved_and_made_again_stays_watched() {
    let world = World::new();
    let repo = world.repo(LIBRARY);
    assert_eq!(repo.users("lib.ts"), [""; 0]);
    repo.write("a/b/user.ts", "import '../../lib'");
    assert_eq!(repo.users("lib.ts"), ["a/b/user.ts"]);
    repo.rename("a", "c");
    repo.write("a/b/other.ts", "");
    assert_eq!(repo.users("lib.ts"), ["c/b/user.ts"]);
    repo.write("a/b/other.ts", "import '../../lib'");
    repo.write("c/b/user.ts", "");
    assert_eq!(repo.users("lib.ts"), ["a/b/other.ts"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen_whether_or_not_anything_watches() {
    let world = World::new();
    let repo = world.repo(&format!("{LIBRARY}\n--- other.ts\n--- user.ts"));
    let disguise = |text: &str| {
        repo.write("user.ts", format!("{text:40}"));
        let file = fs::File::options().write(true).open(repo.path("user.ts")).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000)).unwrap();
    };
    for prepare in [
        |_: &Repo| {},
        |repo: &Repo| _ = repo.nexus(&["daemon", "stop"]),
        |repo: &Repo| repo.write(".opencode/nexus.toml", "watch = 'poll'"),
    ] {
        disguise("import './other'");
        repo.commit("Disguise");
        assert_eq!(repo.users("lib.ts"), [""; 0]);
        prepare(&repo);
        disguise(USER);
        assert_eq!(repo.users("lib.ts"), ["user.ts"]);
        assert_eq!(repo.json(&["blast"])["files"], serde_json::json!(["user.ts"]));
    }
    assert_has(&repo.nexus(&["status"]).exits(0), "by checking every file");
}

#[test]
fn refresh_finds_a_write_that_raises_no_event() {
    let world = World::new();
    let repo = world.repo(&format!("{LIBRARY}\n--- user.ts"));
    fs::hard_link(repo.path("user.ts"), world.path("elsewhere.ts")).unwrap();
    assert_eq!(repo.users("lib.ts"), [""; 0]);
    fs::write(world.path("elsewhere.ts"), USER).unwrap();
    repo.nexus(&["refresh"]).exits(0);
    assert_eq!(repo.users("lib.ts"), ["user.ts"]);
}

#[test]
#[cfg(target_os = "linux")]
fn ignored_folders_are_not_watched_and_a_deleted_root_leaves_no_watch() {
    let world = World::new();
    let repo = world.repo(&format!("{LIBRARY}\n--- .gitignore\nout/\n--- src/a.ts"));
    (0..20).for_each(|at| ["out", "node_modules"].iter().for_each(|dir| repo.write(&format!("{dir}/{at}/a.js"), "")));
    repo.nexus(&["status"]).exits(0);
    assert_eq!(world.watches().len(), 3, "the root, src and the barrier's folder");
    repo.write("src/node_modules/late/a.js", "");
    repo.nexus(&["status"]).exits(0);
    assert_eq!(world.watches().len(), 3);
    fs::remove_dir_all(&repo.root).unwrap();
    eventually("the watches are given up", || world.watches().is_empty());
    assert_has(&world.nexus(&["repos"]).exits(0), "missing");

    let repo = world.repo(&format!("{LIBRARY}\n--- user.ts\n{USER}"));
    assert_eq!(repo.users("lib.ts"), ["user.ts"]);
}

#[test]
fn tracked_files_and_nexusignore_override_gits_rules() {
    let world = World::new();
    let repo = world.repo(&format!("{LIBRARY}\n--- .gitignore\nbuild/\ngen/\n--- vendor/a.ts"));
    ["build/kept.ts", "build/output.ts", "gen/api.ts"].iter().for_each(|path| repo.write(path, NESTED_USER));
    assert_eq!(nodes(&repo), ["lib.ts", "vendor/a.ts"]);
    let ignored = repo.json(&["blast", "gen/api.ts"]);
    assert_eq!(ignored["level"], "UNKNOWN");
    assert_has(&ignored["reasons"].to_string(), "is ignored by git");

    repo.git(&["add", "-f", "build/kept.ts"]);
    assert_eq!(repo.users("lib.ts"), ["build/kept.ts"]);
    repo.write(".nexusignore", "\u{feff}vendor/\r\n!gen/\r\n");
    assert_eq!(nodes(&repo), ["build/kept.ts", "gen/api.ts", "lib.ts"]);
    assert_eq!(repo.json(&["blast"])["files"], serde_json::json!([".nexusignore", "build/kept.ts"]));
    repo.write("local.ts", USER);
    repo.write(".git/info/exclude", "local.ts\n");
    assert_eq!(repo.users("lib.ts"), ["build/kept.ts", "gen/api.ts"]);
}

#[test]
fn a_worktree_or_clone_inside_the_checkout_has_its_own_graph() {
    let world = World::new();
    let repo = world.repo(LIBRARY);
    repo.nexus(&["status"]).exits(0);
    repo.git(&["worktree", "add", "-q", "inside"]);
    let inside = Repo { world: &world, root: repo.path("inside") };
    inside.write("user.ts", USER);
    assert_eq!(inside.users("lib.ts"), ["user.ts"]);
    assert_eq!(nodes(&repo), ["lib.ts"]);
    assert_has(&repo.nexus(&["status"]).exits(0), "inside is a submodule, worktree or clone");
    assert_eq!(repo.json(&["blast", "inside/lib.ts"])["level"], "UNKNOWN");
    repo.write(".nexusignore", "!inside/");
    assert_eq!(nodes(&repo), ["inside/lib.ts", "inside/user.ts", "lib.ts"]);
}

#[test]
fn a_submodule_is_named_as_skipped_and_an_ignored_clone_is_read_only_on_request() {
    let world = World::new();
    let (repo, other) = (world.repo(&format!("{LIBRARY}\n--- .gitignore\nclone/")), world.folder("other", ""));
    other.write("user.ts", NESTED_USER);
    other.git(&["init", "-q"]);
    other.commit("Start");
    repo.nexus(&["status"]).exits(0);
    repo.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "../other", "module"]);
    repo.git(&["clone", "-q", "../other", "clone"]);
    assert_eq!(nodes(&repo), ["lib.ts"]);
    assert_eq!(column(&repo.json(&["status"])["index"]["unread"], "file"), ["module"]);
    repo.write(".nexusignore", "!module/\n!clone/");
    assert_eq!(repo.users("lib.ts"), ["clone/user.ts", "module/user.ts"]);
}

#[test]
fn tracked_source_is_indexed_and_watched_whatever_its_folder_is_called() {
    let world = World::new();
    let paths = ["build/a.ts", "dist/a.ts", "node_modules/a.ts", "out/a.ts", "target/a.ts"];
    let repo = world.repo(&(LIBRARY.to_owned() + &paths.map(|path| format!("\n--- {path}")).concat()));
    assert_eq!(repo.users("lib.ts"), [""; 0]);
    paths.iter().for_each(|path| repo.write(path, NESTED_USER));
    assert_eq!(repo.users("lib.ts"), paths);
}

#[test]
fn a_revert_or_checkout_is_seen_though_git_status_is_clean() {
    let world = World::new();
    let repo = world.repo(&format!("{LIBRARY}\n--- user.ts"));
    repo.write("user.ts", USER);
    repo.commit("Use it");
    for is_stopped in [false, true] {
        for (command, users) in
            [(&["revert", "--no-edit", "HEAD"][..], &[][..]), (&["checkout", "-q", "HEAD~1"], &["user.ts"])]
        {
            if is_stopped {
                repo.nexus(&["daemon", "stop"]).exits(0);
            }
            repo.git(command);
            assert_eq!(repo.git(&["status", "--porcelain"]), "");
            assert_eq!(repo.users("lib.ts"), users);
        }
    }
}

#[test]
fn a_new_file_or_config_moves_the_edges_of_an_untouched_importer() {
    let world = World::new();
    let repo = world.repo("--- lib/index.ts\n--- a.ts\nimport './lib'\n--- b.ts\nimport '@lib'");
    assert_eq!(repo.users("lib/index.ts"), ["a.ts"]);
    repo.write("tsconfig.json", r#"{"compilerOptions": {"paths": {"@lib": ["./lib"]}}}"#);
    assert_eq!(repo.users("lib/index.ts"), ["a.ts", "b.ts"]);
    repo.write("lib.ts", "");
    assert_eq!((repo.users("lib/index.ts"), repo.users("lib.ts")), (vec![], vec!["a.ts".into(), "b.ts".into()]));
}

#[test]
fn a_second_route_to_a_file_is_the_same_node() {
    let world = World::new();
    let repo =
        world.repo("--- real/lib.ts\nexport const lib = 1\n--- a.ts\nimport './alias/lib'\n--- b.ts\nimport './short'");
    repo.nexus(&["status"]).exits(0);
    symlink("real", repo.path("alias")).unwrap();
    symlink("alias/lib.ts", repo.path("short.ts")).unwrap();
    assert_eq!(nodes(&repo), ["a.ts", "b.ts", "real/lib.ts"]);
    assert_eq!(repo.users("alias/lib.ts"), ["a.ts", "b.ts"]);
}

#[test]
fn files_that_cannot_be_parsed_are_named_and_the_rest_is_answered() {
    let world = World::new();
    let repo = world.folder("project", &format!("{LIBRARY}\n--- package.json\n{{}}\n--- user.ts\n{USER}\n--- half.ts\n{USER}\nif (\n--- sub/tsconfig.json\n{{ broken"));
    repo.write("huge.ts", "//".repeat(3 << 20));
    repo.write("video.ts", [0x47, 0, 1, 0xff].repeat(100));
    repo.write("deep.ts", format!("{USER}\n{}", "[".repeat(100_000)));
    repo.write("chain.ts", format!("{USER}{}", "+1".repeat(30_000)));
    rustix::fs::mknodat(rustix::fs::CWD, repo.path("pipe.ts"), rustix::fs::FileType::Fifo, 0o600.into(), 0).unwrap();
    repo.write("latin.ts", [USER.as_bytes(), b" // caf\xe9"].concat());
    symlink(".", repo.path("loop")).unwrap();
    symlink("self.ts", repo.path("self.ts")).unwrap();

    assert_eq!(repo.users("lib.ts"), ["chain.ts", "deep.ts", "half.ts", "latin.ts", "user.ts"]);
    let unread = column(&repo.json(&["status"])["index"]["unread"], "file");
    assert_eq!(
        unread,
        ["sub/tsconfig.json", "deep.ts", "half.ts", "huge.ts", "pipe.ts", "video.ts", "loop", "self.ts"]
    );
    assert_eq!(repo.json(&["blast", "lib.ts"])["complete"], false);
    for target in ["huge.ts", "video.ts", "pipe.ts", "half.ts", "sub/tsconfig.json"] {
        assert_eq!(repo.json(&["blast", target])["level"], "UNKNOWN", "{target}");
    }
    assert_eq!(world.nexus(&["daemon", "logs"]).exits(0).matches("is listening").count(), 1);
}

#[test]
fn a_config_that_is_a_link_is_followed_and_one_too_large_to_read_is_named() {
    let world = World::new();
    let aliased = |folder| format!(r#"{{"compilerOptions": {{"paths": {{"@/*": ["./{folder}/*"]}}}}}}"#);
    let repo = world.repo("\n--- app/a/x.ts\n--- app/b/x.ts\n--- app/main.ts\nimport '@/x'");
    repo.write("shared.json", aliased("a"));
    std::os::unix::fs::symlink("../shared.json", repo.path("app/tsconfig.json")).unwrap();
    assert_eq!(repo.users("app/a/x.ts"), ["app/main.ts"]);
    repo.write("shared.json", aliased("b"));
    assert_eq!(repo.users("app/b/x.ts"), ["app/main.ts"]);
    repo.write("shared.json", aliased("b") + &" ".repeat(5 << 20));
    assert_has(&repo.nexus(&["blast", "app/b/x.ts"]).exits(0), "app/tsconfig.json cannot be parsed: it is too large");
}
