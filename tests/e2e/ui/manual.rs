use std::fs;

use super::SHOP;
use crate::support::{World, assert_has, run};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs");

#[test]
fn the_committed_manual_is_the_generated_one() {
    let (manual, path) = (World::new().nexus(&["manual"]).exits(0), format!("{DOCS}/commands.md"));
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        fs::write(&path, &manual).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == manual, "run `UPDATE_MANUAL=1 cargo test committed_manual`");
}

#[test]
fn every_command_has_examples_in_its_help_and_its_man_page() {
    let world = World::new();
    world.nexus(&["manual", "--man", "man"]).exits(0);
    let manual = world.nexus(&["manual"]).exits(0);
    let commands: Vec<Vec<_>> =
        manual.lines().filter(|line| line.starts_with("##")).map(|line| line.split(' ').skip(1).collect()).collect();
    assert!(commands.contains(&vec!["nexus", "graph", "why"]));
    for words in commands {
        let help = world.nexus(&[&words[1..], &["--help"]].concat()).exits(0);
        assert_eq!(help.matches("Examples:").count(), 1, "{help}");
        assert_has(help.split_once("Examples:").unwrap().1, &words.join(" "));
        let page = fs::read_to_string(world.path(&format!("man/{}.1", words.join("-")))).unwrap();
        assert_has(page.split_once(".SH EXAMPLES").unwrap().1, &words.join(" "));
    }
    world.nexus(&["blast", "--dpeth", "2"]).fails(2, &["--depth"]);
}

#[test]
fn bash_completes_commands_and_options() {
    let world = World::new();
    let script = world.nexus(&["completions", "bash"]).exits(0);
    fs::write(world.path("complete"), script).unwrap();
    let complete = |words: &str| {
        let line = format!(
            ". ./complete; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _nexus nexus ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[@]}}"
        );
        run(world.command("bash").args(["-c", &line])).exits(0)
    };
    assert_eq!(complete("nexus graph cy"), "cycles\n");
    assert_eq!(complete("nexus blast --fail"), "--fail-on\n");
    assert_has(&world.nexus(&["completions", "zsh"]).exits(0), "#compdef nexus");
    assert_has(&world.nexus(&["completions", "fish"]).exits(0), "complete -c nexus");
}

#[test]
fn the_curl_examples_of_the_api_page_work() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.replace("src/cart.ts", "function total", "function sum");
    let page = fs::read_to_string(format!("{DOCS}/api.md")).unwrap();
    let blocks = page.split("```bash\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let script = format!("set -euo pipefail\n{}", blocks.collect::<String>());
    let output =
        run(world.command("bash").env("PATH", super::path_with_nexus()).current_dir(&repo.root).args(["-c", &script]));
    let printed = output.exits(0);
    for expected in ["src/checkout.ts\n", "# Blast Radius", "nexus-findings: 2", "Totals are in cents", "did you mean"]
    {
        assert_has(&printed, expected);
    }
}
