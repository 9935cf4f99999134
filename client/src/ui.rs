//! `nexus ui`. The browser gets the name of a file that only its owner can read, since any user can
//! read a program's arguments. That file leads on to the page, with a single-use code.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use nexus_api::ui::{PageCode, RepoQuery};
use nexus_api::{BlastReport, Problem, TargetQuery};
use nexus_state::Home;
use serde_json::json;

use crate::connect::launch;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;
use crate::system::cannot_write;

/// How long to wait for the program that opens the browser. If it has not failed by then, it is taken to have worked.
const OPENER_PATIENCE: Duration = Duration::from_millis(1500);

#[derive(Args)]
pub struct Open {
    /// Show the blast radius of PATH, DIR/, PATH:LINE or PATH#symbol [default: the current change]
    target: Vec<String>,
    /// The view to start in
    #[arg(long, default_value = "change", conflicts_with = "target")]
    view: View,
    /// Print a link that works once, instead of starting a browser
    #[arg(long)]
    print: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum View {
    Change,
    Map,
    Plan,
    Memory,
    Activity,
    Api,
}

pub fn needs_daemon() -> Problem {
    Problem::bad_input("needs-daemon", "the page is served by the daemon")
        .hint("leave out --no-daemon and NEXUS_NO_DAEMON")
}

impl Open {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let home = Home::find()?;
        let daemon = launch::ensure(&home)
            .map_err(|problem| problem.hint("the page needs the daemon; `nexus blast` does not"))?;
        let mut parameters = Vec::new();
        if !self.target.is_empty() {
            // The page resolves paths from the repository's root, so the targets are first resolved from this folder.
            let query = TargetQuery { target: self.target, depth: Some(1), ..TargetQuery::default() };
            let report: BlastReport = session.consult(Request::get("/blast").with(&query))?;
            parameters.extend(report.targets.into_iter().map(|target| ("target", target)));
        }
        let request = Request::post("/ui/codes").with(&RepoQuery { repo: session.question(None).repo });
        let PageCode { code, root, valid_for_seconds } = session.fetch(&request)?;
        parameters.push(("code", code));
        let page = format!("{}/ui/", daemon.url);
        let link =
            Request::get(&format!("{page}#/{}", format!("{:?}", self.view).to_lowercase())).with(&parameters).uri;

        if !self.print {
            let file = write_redirect(&home, &link, Duration::from_secs(valid_for_seconds))
                .map_err(|error| cannot_write(&home.state)(error).hint("`nexus ui --print` needs no file"))?;
            if start_browser(&file) {
                let text = format!("Opened the page for {root}. If nothing appeared, use `nexus ui --print`.");
                return session.report(&json!({ "url": page, "root": root, "opened": true, "file": file }), &text);
            }
            eprintln!("No browser could be started; set BROWSER to choose one.");
        }
        eprintln!("This link works once, within {} minutes:", valid_for_seconds / 60);
        session.report(&json!({ "url": page, "root": root, "opened": false, "link": link }), &link)
    }
}

/// Writes a private HTML file that redirects to `link`, and deletes those whose codes have expired.
fn write_redirect(home: &Home, link: &str, lifetime: Duration) -> io::Result<PathBuf> {
    let folder = home.browser_redirects();
    Home::create_private(&folder)?;
    for entry in folder.read_dir()?.flatten() {
        if entry.metadata().and_then(|it| it.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > lifetime)) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
    let mut file = tempfile::Builder::new().prefix("nexus-").suffix(".html").tempfile_in(&folder)?;
    // Only `&` needs escaping, since the other special characters of HTML are already percent-encoded.
    let link = link.replace('&', "&amp;");
    writeln!(file, "<!doctype html><title>Nexus</title><meta http-equiv=\"refresh\" content=\"0;url={link}\">")?;
    Ok(file.keep()?.1)
}

fn start_browser(file: &Path) -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let usual = match () {
        () if cfg!(target_os = "macos") => "open",
        () if is_set("WSL_DISTRO_NAME") => "wslview",
        () if is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") => "xdg-open",
        () => "",
    };
    let chosen = std::env::var("BROWSER").unwrap_or_default();
    chosen.split(':').chain([usual]).any(|opener| run_opener(opener, file).is_some())
}

fn run_opener(opener: &str, file: &Path) -> Option<()> {
    let words = if Path::new(opener).is_file() { vec![opener.to_owned()] } else { shlex::split(opener)? };
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments.iter().filter(|word| *word != "%s")).arg(file).process_group(0);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    let started = Instant::now();
    while started.elapsed() < OPENER_PATIENCE {
        if let Some(status) = child.try_wait().ok()? {
            return status.success().then_some(());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Some(())
}
