//! What people look at: the page in the browser, the terminal, and the manual.

mod browser;
mod examples;
mod reference;
mod terminal;

use std::path::PathBuf;

use clap::Subcommand;
use clap_complete::Shell;

pub use self::browser::needs_daemon;
pub use self::examples::manual;
pub use self::terminal::{complain, is_attended, styled};
use crate::session::{Session, print};
use crate::{Ending, Result};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum UiCommand {
    /// Open a live page of the change, the repository, the plan and the lessons
    Ui(browser::Open),
    /// Print the completion script for a shell
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
    /// Print the manual of every command as Markdown, or write it as man pages
    Manual {
        /// Write man pages into DIR
        #[arg(long, value_name = "DIR")]
        man: Option<PathBuf>,
    },
}

impl UiCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Ui(open) => open.run(session),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut manual(), "nexus", &mut script);
                print(&String::from_utf8_lossy(&script)).map(|()| Ending::Answered)
            }
            Self::Manual { man: Some(dir) } => reference::write_man_pages(session, &dir),
            Self::Manual { man: None } => print(&reference::markdown()).map(|()| Ending::Answered),
        }
    }
}
