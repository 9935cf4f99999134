//! Input far past each limit of docs/limits.md, given to binaries that have little memory and processor time.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use crate::support::{NEXUS, Output, Repo, World, assert_has, column};

const CODE: &str = "--- a.ts\nexport const a = 1\n--- b.ts\nimport { a } from './a'\nexport const b = a";
const PLAN: &str = ".opencode/plans/PLAN.md";
const LESSONS: &str = ".opencode/knowledge/LESSONS.md";
const ONE_TASK: &str = "## Task 1: One\n- Gates: `true`\n";

/// 1 GiB and 30 seconds for each process, a daemon that it starts included.
const CAPPED: &str = r#"ulimit -d 1048576 && ulimit -t 30 && exec "$0" "$@""#;

impl Repo<'_> {
    /// Ten gigabytes that take no room on the disk.
    fn write_huge(&self, path: &str) {
        self.write(path, "");
        File::options().write(true).open(self.path(path)).unwrap().set_len(10 << 30).unwrap();
    }

    fn capped(&self, line: &str) -> Output {
        self.capped_with(line, std::iter::empty())
    }

    /// The input is written until it ends or the command does.
    fn capped_with(&self, line: &str, mut input: impl Iterator<Item = &'static str> + Send) -> Output {
        let mut command = self.world.command("sh");
        // Each thread's stack counts against the cap.
        command.current_dir(&self.root).env("RAYON_NUM_THREADS", "2").args(["-c", CAPPED, NEXUS]).args(line.split(' '));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = std::io::BufWriter::new(child.stdin.take().unwrap());
        std::thread::scope(|scope| {
            scope.spawn(move || input.try_for_each(|piece| stdin.write_all(piece.as_bytes())));
            let output = child.wait_with_output().unwrap();
            let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            Output { code: output.status.code().unwrap_or(-1), stdout, stderr }
        })
    }
}

fn endless(start: &'static str) -> impl Iterator<Item = &'static str> + Send {
    std::iter::once(start).chain(std::iter::repeat(&*"more words ".repeat(1_000).leak()))
}

#[test]
fn a_huge_source_file_is_a_node_and_an_uncertainty() {
    let world = World::new();
    let repo = world.repo(CODE);
    ["b.ts", "new.py", "video.mp4"].iter().for_each(|path| repo.write_huge(path));
    for line in ["blast a.ts --json", "blast --json", "blast b.ts:3 --json"] {
        let answer = repo.capped(line).json(0);
        assert_eq!(answer["level"], "UNKNOWN", "{line}: {answer}");
        assert_has(&answer["uncertainties"].to_string(), "larger than 4 MiB");
    }
    repo.write(PLAN, ONE_TASK);
    ["context", "next", "drift", "tests", "check"].iter().for_each(|line| _ = repo.capped(line).exits(0));
}

#[test]
fn a_huge_manifest_or_ignore_file_is_named() {
    let world = World::new();
    let repo = world.folder("repo", CODE);
    ["package.json", "tsconfig.json", "lib/.nexusignore"].iter().for_each(|path| repo.write_huge(path));
    assert_eq!(column(&repo.capped("blast a.ts --json").json(0)["impacts"], "file"), ["b.ts"]);
    let status = repo.capped("status").exits(0);
    ["it is too large", "has an ignore file larger than 4 MiB"].iter().for_each(|said| assert_has(&status, said));
}

#[test]
fn deep_nesting_costs_only_that_file() {
    let world = World::new();
    let repo = world.repo(CODE);
    for (path, depth) in [("b.ts", 4_000), ("c.ts", 100_000)] {
        repo.write(path, format!("import {{ a }} from './a'\n{}", "[".repeat(depth)));
    }
    repo.write("tsconfig.json", "[".repeat(1 << 20));
    let answer = repo.capped("blast a.ts --json").json(0);
    assert_eq!(column(&answer["impacts"], "file"), ["b.ts", "c.ts"]);
    assert_has(&answer["uncertainties"].to_string(), "tsconfig.json cannot be parsed: it is nested too deeply");
    assert_has(&repo.capped("blast b.ts").exits(0), "b.ts is nested too deeply");
    repo.write(".opencode/knowledge/concepts/a.md", format!("---\nfiles: {}\n---\n", "[".repeat(1 << 20)));
    repo.capped("memory show a").fails(2, &["concepts/a.md", "more than 5000 brackets"]);
}

#[test]
fn a_huge_record_is_refused_by_name_and_left_alone() {
    let world = World::new();
    let repo = world.repo(CODE);
    let refused = [
        (".opencode/nexus.toml", "blast a.ts"),
        (PLAN, "plan show"),
        (LESSONS, "lessons list"),
        (LESSONS, "lessons add Short"),
        (".opencode/knowledge/NOTES.md", "note Short"),
        (".opencode/knowledge/concepts/a.md", "memory show a"),
        (".agent-checkpoints/s.jsonl", "checkpoint inspect s"),
        (".agent-checkpoints/s.jsonl", "checkpoint add a b --session s"),
    ];
    for (path, line) in refused {
        repo.write_huge(path);
        repo.capped(line).fails(2, &[path, "larger than 16 MiB"]);
        assert_eq!(repo.path(path).metadata().unwrap().len(), 10 << 30);
        repo.remove(path);
    }
    repo.write(PLAN, ONE_TASK);
    for path in [".opencode/CONTEXT.md", ".opencode/tasks/task-1.md", ".opencode/handoffs/task-1-implementer.json"] {
        repo.write_huge(path);
        assert_has(&repo.capped("plan show").exits(0), &format!("{path} is larger than 16 MiB"));
    }
    repo.write_huge("AGENTS.md");
    assert_has(&repo.capped("instructions").exits(0), "is larger than 256 KiB");
    repo.write_huge("old.db");
    repo.capped("memory import old.db").fails(2, &["old.db", "larger than 1 GiB"]);
}

#[test]
fn no_edit_makes_a_record_too_large_to_read() {
    let world = World::new();
    let repo = world.repo(CODE);
    let concept = ".opencode/knowledge/concepts/a.md";
    let full = format!("# A\n\n{}\n", "a".repeat((16 << 20) - 20));
    repo.write(concept, &full);
    repo.capped("memory update a --why Overflowing").fails(2, &["would be larger than 16 MiB"]);
    assert!(repo.read(concept) == full);

    let full = format!("<!--{}-->\n", " ".repeat((16 << 20) - 20));
    repo.write(LESSONS, &full);
    repo.capped("lessons add Short").exits(0);
    assert!(repo.read(LESSONS) == full);
}

#[test]
fn endless_input_is_refused() {
    let world = World::new();
    let repo = world.repo(CODE);
    repo.write(PLAN, ONE_TASK);
    repo.capped_with("lessons add", endless("")).fails(2, &["longer than 10000 characters"]);
    repo.capped_with("note -", endless("")).fails(2, &["longer than 1000 characters"]);
    repo.capped_with("task handoff 1 --role implementer", endless("{")).fails(2, &["larger than 1 MiB"]);
    assert_has(&repo.capped_with("exec -p -", endless("")).stderr, "the prompt is larger than 16 MiB");
    // It ends by its limit or by its deadline, whichever comes first.
    assert_eq!(repo.capped_with("hook claude turn", endless(r#"{"prompt": ""#)).exits(0), "");

    let ping = "\n{\"jsonrpc\": \"2.0\", \"id\": 7, \"method\": \"ping\"}\n";
    let answers = repo.capped_with("mcp", endless("\"").take(110_000).chain([ping])).exits(0);
    let [refusal, pong] = answers.lines().collect::<Vec<_>>()[..] else { panic!("{answers}") };
    assert!(refusal.contains("larger than 16 MiB") && pong.contains(r#""id":7"#), "{answers}");
}

#[test]
fn a_huge_request_is_refused_and_the_daemon_goes_on() {
    let world = World::new();
    let repo = world.repo(CODE);
    repo.capped("status").exits(0);
    let pid = world.daemon_pid();
    let post = |body: reqwest::blocking::Body| {
        let request = world.request("POST", &format!("/notes?repo={}", repo.root.display()));
        request.header("content-type", "application/json").body(body).send()
    };
    let refusal = post(vec![b' '; (16 << 20) + 1].into()).unwrap();
    assert_eq!(refusal.status(), 413);
    assert_has(&refusal.text().unwrap(), "16 MiB");
    // The daemon may hang up before its answer is read.
    let endless = post(reqwest::blocking::Body::new(std::io::repeat(b' ')));
    assert!(endless.map_or_else(|error| !error.is_timeout(), |refusal| refusal.status() == 413));
    repo.capped("status").exits(0);
    assert_eq!(world.daemon_pid(), pid);
}

#[test]
fn too_much_typed_text_is_refused() {
    let world = World::new();
    let repo = world.repo(CODE);
    let long = "x".repeat(100_000);
    repo.capped(&format!("checkpoint add {long} b --session s")).fails(2, &["longer than 1000 bytes"]);
    repo.capped(&format!("checkpoint add a b --session {}", &long[..999])).fails(2, &["too long for a file name"]);
    repo.capped(&format!("lessons add Short --title {long}")).fails(2, &["longer than 200 characters"]);
    repo.capped(&format!("lessons add Short --files {}", "a.ts,".repeat(9_000))).fails(2, &["more than 200"]);
    repo.capped(&format!("memory add {long} --kind module --summary s")).fails(2, &["longer than 200 characters"]);
}

#[test]
fn a_plan_of_either_layout_is_read_up_to_its_thousandth_task() {
    let world = World::new();
    let repo = world.repo(CODE);
    let check = || {
        let plan = repo.capped("plan show --json").json(0);
        assert_eq!(plan["tasks"].as_array().unwrap().len(), 1_000);
        assert_has(&plan["problems"].to_string(), "a plan has at most 1000 tasks");
        assert_eq!(repo.capped("plan waves --json").json(0)["waves"].as_array().unwrap().len(), 1_000);
    };
    repo.write(PLAN, (1..20_000).map(|at| format!("## Task {at}\n- Depends on: {}\n", at - 1)).collect::<String>());
    check();
    repo.remove(PLAN);
    let rows: String = (1..20_000).map(|at| format!("| {at} | Title |\n")).collect();
    repo.write("plans/big/plan.md", format!("---\nentity: plan\n---\n| Phase | Title |\n|---|---|\n{rows}"));
    check();
}

/// At the square of their length, these would not be read within the cap.
#[test]
fn long_or_unclosed_text_costs_no_more_than_its_length() {
    let world = World::new();
    let repo = world.repo(CODE);
    let many = |form: &str| (0..30_000).map(|at| form.replace('N', &at.to_string())).collect::<String>();
    let fields =
        [("Evidence", "`a.ts:N` b.ts\n"), ("In", "(`N.ts`) "), ("Gates", "x `N` "), ("Depends on", "N00-N99, ")];
    for (label, form) in fields {
        repo.write(PLAN, format!("## Task 1\n- {label}: {}", many(form)));
        assert_has(&repo.capped("plan list --no-daemon").exits(0), "PLAN.md");
    }
    let left_open =
        [("a.vue", "<!--<a>"), ("b.vue", "<script><!---->"), ("a.mdx", "/*\n```\n"), ("b.mdx", "import a\n/**/\n")];
    for (path, form) in left_open {
        repo.write(path, many(form));
        repo.capped(&format!("blast {path} --no-daemon")).exits(0);
        repo.remove(path);
    }
    repo.write(LESSONS, format!("- Many\n{}", many("  lib/aN.ts:1 lib/bN.ts:1\n")));
    assert_eq!(repo.capped("lessons list --json --no-daemon").json(0)["total"], 1);
}

#[test]
fn instruction_files_past_their_total_are_skipped_from_the_outside() {
    let world = World::new();
    let repo = world.folder("repo", CODE);
    let files = ["", "a/", "a/b/", "a/b/c/", "a/b/c/d/"].map(|dir| format!("{dir}AGENTS.md"));
    files.iter().for_each(|file| repo.write(file, "rule\n".repeat(50_000)));
    let answer = repo.capped("instructions a/b/c/d --json").json(0);
    assert_eq!(column(&answer["files"], "path").len(), 4);
    assert_eq!(column(&answer["skipped"], "path"), [repo.path("AGENTS.md").to_str().unwrap()]);
    assert_has(&answer["skipped"].to_string(), "past 1 MiB in all");
}
