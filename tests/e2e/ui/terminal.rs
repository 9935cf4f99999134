use super::SHOP;
use crate::support::{NEXUS, Repo, World, assert_has, run};

/// What a command shows on a real terminal, which `script` supplies.
#[cfg(target_os = "linux")]
fn on_terminal(repo: &Repo, variable: &str, arguments: &str) -> String {
    let line = format!("TERM=xterm {variable} '{NEXUS}' {arguments}");
    run(repo.world.command("script").current_dir(&repo.root).args(["-qc", &line, "/dev/null"])).stdout
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_colour_and_columns_and_a_pipe_gets_neither() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let piped = repo.nexus(&["blast", "src/cart.ts#total"]).exits(0);
    assert!(!piped.contains('\x1b'));
    assert_has(&piped, "  src/a.ts:2  total\n");

    let coloured = on_terminal(&repo, "", "blast src/cart.ts#total");
    assert_has(&coloured, "\x1b[1m\x1b[33mMEDIUM\x1b[0m");
    assert_has(&coloured, "\x1b[1mUsers (2)");
    assert_has(&on_terminal(&repo, "", "blast nothing.ts"), "\x1b[31merror:");

    let plain = on_terminal(&repo, "NO_COLOR=1", "blast src/cart.ts#total");
    assert_has(&plain, "  src/a.ts:2         total\r\n  src/checkout.ts:2  total");
    assert!(plain.split_whitespace().eq(piped.split_whitespace()));
    for form in ["--json", "--format markdown", "--mermaid"] {
        assert!(!on_terminal(&repo, "", &format!("blast src/cart.ts {form}")).contains('\x1b'));
    }
}
