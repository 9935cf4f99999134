//! Commands on a real terminal, which `script` supplies.

use std::io::{Read, Write};
use std::process::Stdio;

use super::SHOP;
use crate::support::{NEXUS, Output, Repo, World, assert_has};

pub const CTRL_C: &str = "\x03";

/// Waits for each text to show, and then types its keys.
fn converse(repo: &Repo, variable: &str, arguments: &str, dialogue: &[(&str, &str)]) -> Output {
    let line = format!("exec env TERM=xterm {variable} '{NEXUS}' {arguments}");
    let mut script = repo.world.command("script");
    script.current_dir(&repo.root).args(["-qec", &line, "/dev/null"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = script.spawn().unwrap();
    let (mut keyboard, mut screen) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (mut shown, mut byte) = (Vec::new(), [0]);
    for (awaited, keys) in dialogue {
        while !shown.ends_with(awaited.as_bytes()) {
            assert!(screen.read_exact(&mut byte).is_ok(), "no {awaited:?} in:\n{}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
        keyboard.write_all(keys.as_bytes()).unwrap();
    }
    screen.read_to_end(&mut shown).unwrap();
    let code = child.wait().unwrap().code().unwrap();
    Output { code, stdout: String::from_utf8(shown).unwrap(), stderr: String::new() }
}

pub fn typing(repo: &Repo, arguments: &str, dialogue: &[(&str, &str)]) -> Output {
    converse(repo, "", arguments, dialogue)
}

fn on_terminal(repo: &Repo, variable: &str, arguments: &str) -> String {
    converse(repo, variable, arguments, &[]).stdout
}

#[test]
fn the_model_picker_saves_only_what_is_confirmed_and_gives_the_cursor_back() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let file = world.home().join(".config/opencode/nexus.models.json");
    let pick = |last_keys| typing(&repo, "models pick", &[("for each role", "j\r"), ("Use these?", last_keys)]);
    assert_has(&pick("n").exits(0), "Nothing was changed");
    // A Ctrl-C that comes before the prompt reads keys is only a signal, so Escape follows it.
    let interrupted = pick("\x03\x1b");
    assert!(interrupted.stdout.rfind("\x1b[?25h") > interrupted.stdout.rfind("\x1b[?25l") && !file.exists());
    pick("y").exits(0);
    assert_has(&std::fs::read_to_string(file).unwrap(), "anthropic/");
}

#[test]
fn a_terminal_gets_colour_and_columns_and_a_pipe_gets_neither() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let piped = repo.nexus(&["blast", "src/cart.ts#total"]).exits(0);
    assert!(!piped.contains('\x1b'));
    assert_has(&piped, "  src/a.ts:2  total\n");

    let coloured = on_terminal(&repo, "", "blast src/cart.ts#total");
    assert_has(&coloured, "\x1b[1m\x1b[33mMEDIUM\x1b[0m");
    assert_has(&coloured, "\x1b[1mUsed by (2)");
    assert_has(&on_terminal(&repo, "", "blast nothing.ts"), "\x1b[31merror:");

    let plain = on_terminal(&repo, "NO_COLOR=1", "blast src/cart.ts#total");
    assert_has(&plain, "  src/a.ts:2         total\r\n  src/checkout.ts:2  total");
    assert!(plain.split_whitespace().eq(piped.split_whitespace()));
    for form in ["--json", "--format markdown", "--mermaid"] {
        assert!(!on_terminal(&repo, "", &format!("blast src/cart.ts {form}")).contains('\x1b'));
    }
}
