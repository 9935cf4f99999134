use crate::support::{NEXUS, Repo, World, assert_has, eventually, run};

fn fill(repo: &Repo) {
    let add = |arguments: &[&str]| repo.nexus(&[&["checkpoint", "add"], arguments].concat()).exits(0);
    add(&["Read invoice module", "Write rounding test", "--session", "done", "--close"]);
    add(&[
        "Map 請求書 module",
        "Fix \x1b[2Jthe fixture",
        "--session",
        "busy",
        "--agent",
        "nexus-implementer",
        "--title",
        "Invoice rounding",
        "--input-tokens",
        "50000",
    ]);
    repo.write(".agent-checkpoints/garbled.jsonl", "not a log\n");
    let ancient = r#"{"timestamp":"2020-01-01T00:00:00Z","session_id":"old","done":"Long ago work","next":"x","step_failed":true,"context_used":null}"#;
    repo.write(".agent-checkpoints/old.jsonl", ancient);
}

#[test]
fn one_frame_groups_its_rows_and_hides_old_ones() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    assert_eq!(repo.nexus(&["checkpoint", "watch", "--once"]).exits(0).lines().count(), 3);
    fill(&repo);
    let frame = repo.nexus(&["checkpoint", "watch", "--once"]).exits(0);
    let words = |line: &str| {
        line.split_whitespace().filter(|word| !word.ends_with('s') || word.len() > 3).collect::<Vec<_>>().join(" ")
    };
    let expected = [
        "nexus-implementer Invoice rounding OPEN 1 n/a/100/100% 25.0% Map 請求書 module Fix \\u{1b}[2Jthe fixture",
        "",
        "- - CLOSED 1 n/a/100/100% unknown Read invoice module —",
        "",
        "- - - ERROR 0 n/a/n/a/n/a unknown read failed garbled holds no checkpoin…",
    ];
    assert_eq!(frame.lines().skip(3).map(words).collect::<Vec<_>>(), expected, "{frame}");
    assert_has(&frame, "1 hidden as old");
    assert_has(&world.nexus(&["checkpoint", "watch", "--once", "--all-repos", "--old"]).exits(0), "repo: Invoice");
}

#[test]
fn a_frame_has_the_newest_rows_and_the_unreadable_ones_and_counts_the_rest() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    fill(&repo);
    let ancient = repo.read(".agent-checkpoints/old.jsonl");
    (0..120).for_each(|copy| repo.write(&format!(".agent-checkpoints/{copy}.jsonl"), &ancient));
    let frame = repo.nexus(&["checkpoint", "watch", "--once", "--old"]).exits(0);
    ["100 sessions; 24 more with --limit 0", "Invoice", "garbled"].iter().for_each(|part| assert_has(&frame, part));
    assert_has(&repo.nexus(&["checkpoint", "watch", "--once", "--old", "--limit=0"]).exits(0), "124 sessions; in");
    assert_eq!(repo.json(&["checkpoint", "watch"])["sessions"].as_array().unwrap().len(), 124);
}

/// A tmux server of this world's own, with the dashboard in its one window.
struct Terminal<'w>(&'w World);

impl Terminal<'_> {
    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = self.0.command("tmux");
        run(tmux.env("LANG", "C.UTF-8").args(["-u", "-S"]).arg(self.0.path("tmux")).args(arguments)).stdout
    }

    #[track_caller]
    fn shows(&self, text: &str) -> String {
        eventually(text, || self.tmux(&["capture-pane", "-p"]).contains(text));
        self.tmux(&["capture-pane", "-p"])
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn the_live_dashboard_fits_a_real_terminal_follows_the_log_and_gives_the_screen_back() {
    for (columns, whole_title) in [("80", false), ("160", true)] {
        let world = World::new();
        let repo = world.repo("--- a.ts");
        fill(&repo);
        let terminal = Terminal(&world);
        let script = format!("echo before; '{NEXUS}' -C repo checkpoint watch; echo \"exit $?\"; stty -a; read -r _");
        terminal.tmux(&["new-session", "-d", "-x", columns, "-y", "24", "sh", "-c", &script]);
        let screen = terminal.shows("ERROR");
        let header: Vec<_> = screen.lines().nth(1).unwrap().split_whitespace().take(8).collect();
        assert_eq!(header, ["AGENT", "NAME", "AGE", "STATE", "CP", "C/W/3", "%", "INPUT"]);
        assert!(screen.lines().nth(3).unwrap().starts_with("nexus-implementer Invoi"), "{screen}");
        assert_eq!((screen.contains("Invoice rounding"), screen.contains("Long")), (whole_title, false), "{screen}");

        terminal.tmux(&["send-keys", "v"]);
        terminal.shows("Long");
        repo.nexus(&["checkpoint", "add", "a", "b", "--session", "new", "--agent", "newcomer"]).exits(0);
        terminal.shows("newcomer");
        terminal.tmux(&["send-keys", "C-c"]);
        let after = terminal.shows("icanon");
        assert!(after.starts_with("before\nexit 0\n") && !after.contains("-icanon"), "{after}");
    }
}
