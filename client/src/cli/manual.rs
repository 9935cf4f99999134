//! The manual as Markdown and as man pages, made from the same declarations as `--help`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::builder::{Resettable, StyledStr};
use clap::{Arg, Command, Subcommand};
use clap_complete::Shell;
use clap_mangen::Man;
use nexus_api::render::counted;
use nexus_api::{Problem, VERSION};
use serde_json::json;

use super::examples::{closing_words, declared, examples_of, listing, manual, members, walk};
use crate::outcome::{Ending, Result};
use crate::session::{Session, print};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ManualCommand {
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

impl ManualCommand {
    pub fn run(self, session: &Session) -> Result<Ending> {
        match self {
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut manual(), "nexus", &mut script);
                print(&String::from_utf8_lossy(&script)).map(|()| Ending::Answered)
            }
            Self::Manual { man: Some(dir) } => write_man_pages(session, &dir),
            Self::Manual { man: None } => print(&markdown()).map(|()| Ending::Answered),
        }
    }
}

fn markdown() -> String {
    let root = declared();
    let mut out =
        String::from("# Commands\n\n`nexus manual` prints this page. Each command's `--help` says the same.\n\n");
    out += "| Command | What it does |\n|---|---|\n";
    for member in members(&root) {
        let _ = writeln!(out, "| [`{0}`](#nexus-{0}) | {1} |", member.get_name(), cell(member.get_about()));
    }
    for (path, command) in walk("nexus".into(), &root) {
        let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
        let level = if path.matches(' ').count() > 1 { "###" } else { "##" };
        let _ = writeln!(out, "\n{level} {path}\n\n{}.", about.trim_end_matches('.'));
        let is_own = |it: &&Arg| !it.is_hide_set() && it.get_id() != "help" && (path == "nexus" || !it.is_global_set());
        let rows: String = command.get_arguments().filter(is_own).map(row).collect();
        if !rows.is_empty() {
            let _ = write!(out, "\n| Argument | Meaning |\n|---|---|\n{rows}");
        }
        if members(command).next().is_none() {
            let _ = writeln!(out, "\n```sh\n{}\n```", listing(&examples_of(&path, command)).join("\n"));
        }
        closing_words(command).iter().for_each(|text| _ = writeln!(out, "\n{text}"));
    }
    out
}

fn cell(text: Option<&impl ToString>) -> String {
    text.map(ToString::to_string).unwrap_or_default().replace('|', "\\|").replace('\n', " ")
}

fn row(argument: &Arg) -> String {
    let mut meaning = vec![cell(argument.get_help()).trim_end_matches('.').to_owned()];
    if argument.get_action().takes_values() {
        let values: Vec<_> = argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
        meaning.extend((!values.is_empty()).then(|| format!("One of {}", values.join(", "))));
        meaning.extend(argument.get_default_values().iter().map(|it| format!("Default: `{}`", it.display())));
    }
    meaning.extend(argument.get_env().map(|name| format!("Also set by `{}`", name.display())));
    meaning.retain(|part| !part.is_empty());
    format!("| `{}` | {} |\n", cell(Some(argument)), meaning.join(". "))
}

fn write_man_pages(session: &Session, dir: &Path) -> Result<Ending> {
    let (root, dir) = (declared(), session.dir.join(dir));
    let write = |(path, command): (String, &Command)| {
        let man = Man::new(command.clone().after_help(Resettable::from(closing_words(command).map(StyledStr::from))))
            .source(format!("Nexus {VERSION}"))
            .manual("Nexus manual");
        let mut page = Vec::new();
        man.render(&mut page)?;
        let lines = listing(&examples_of(&path, command)).join("\n");
        let lines = lines.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
        page.extend(format!(".SH EXAMPLES\n.nf\n{lines}\n.fi\n").bytes());
        let file = dir.join(man.get_filename());
        std::fs::create_dir_all(&dir).and_then(|()| std::fs::write(&file, page)).map(|()| file)
    };
    let files: std::io::Result<Vec<_>> = walk("nexus".into(), &root).into_iter().map(write).collect();
    let files = files.map_err(|error| {
        Problem::failure("file-error", format!("cannot write in {}: {error}", dir.display()))
            .hint("name a folder that you can write in")
    })?;
    session.report(
        &json!({ "files": files }),
        &format!("Wrote {} to {}.", counted(files.len(), "man page"), dir.display()),
    )
}
