//! `nexus install` and `nexus uninstall`: one engine for every host.

mod config;
mod entries;
mod manifest;
mod plan;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use nexus_api::Problem;
use nexus_api::render::{counted, printable};
use serde_json::json;

pub use self::config::{Config, Step, steps};
pub use self::entries::{Entry, our_hooks};
pub use self::manifest::Manifest;
pub use self::plan::{Action, Change, Plan, write_through_links};
use super::hosts::{Host, SearchServer, Site, expanded, user_home};
use crate::outcome::{Ending, Result};
use crate::session::Session;

#[derive(Args)]
pub struct Selection {
    /// Act on only these hosts, even if they are not found on this machine
    #[arg(long, value_name = "A,B", value_delimiter = ',', ignore_case = true, conflicts_with = "all")]
    only: Vec<Host>,
    /// Act on every host that is not switched off, even if it is not found on this machine
    #[arg(long)]
    all: bool,
    /// Act on this repository, for everyone who clones it, instead of your home folder
    #[arg(long)]
    project: bool,
    /// List the changes without making them
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Install {
    #[command(flatten)]
    selection: Selection,
    /// Remove Nexus from these hosts, and skip them in future until --only names them
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        ignore_case = true,
        hide_possible_values = true,
        conflicts_with = "project"
    )]
    off: Vec<Host>,
    /// Use DIR as a host's folder from now on; `HOST=` goes back to the usual one
    #[arg(long, value_name = "HOST=DIR", value_parser = host_and_folder, conflicts_with = "project")]
    home: Vec<(Host, String)>,
    /// Also add these web search servers, which will see the agent's queries; with no value, remove them
    #[arg(long, value_name = "A,B", value_delimiter = ',', num_args = 0.., conflicts_with = "project")]
    search: Option<Vec<SearchServer>>,
}

fn host_and_folder(text: &str) -> Result<(Host, String), String> {
    let (host, folder) = text.split_once('=').ok_or("write HOST=DIR")?;
    Ok((Host::from_str(host, true)?, folder.into()))
}

/// The root of the work tree around `dir`, or else `dir`.
pub fn project_root(dir: &Path) -> Result<PathBuf> {
    let bad = |detail: String| Problem::bad_input("bad-repo", detail).hint("run this inside a project, or pass -C DIR");
    let dir = dir.canonicalize().map_err(|error| bad(format!("cannot open {}: {error}", dir.display())))?;
    let home = user_home()?;
    let home = home.canonicalize().unwrap_or(home);
    let mut above = dir.ancestors().take_while(|dir| !home.starts_with(dir)).peekable();
    let nearest = above.peek().copied();
    let root = above.find(|dir| dir.join(".git").exists()).or(nearest);
    root.map(PathBuf::from)
        .ok_or_else(|| bad(format!("{} contains your home folder, so it is not a project", dir.display())))
}

/// Formats a path for display, with `~` for the home folder.
pub fn shown(path: &Path) -> String {
    let from_home = user_home().ok().and_then(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
    printable(&from_home.as_deref().unwrap_or(path).to_string_lossy()).into()
}

impl Install {
    pub fn run(self, session: &Session) -> Result<Ending> {
        let Self { selection, off, home, search } = self;
        let _turn = (!selection.dry_run).then(Manifest::lock).transpose()?;
        let mut manifest = Manifest::load()?;
        manifest.off.retain(|host| selection.project || !selection.only.contains(host));
        manifest.off.extend(&off);
        for (host, folder) in &home {
            let folder = (!folder.is_empty()).then(|| session.dir.join(expanded(folder)));
            manifest.homes.remove(host);
            manifest.homes.extend(folder.map(|folder| (*host, folder.components().collect())));
        }

        let mut hosts = Vec::new();
        for host in Host::all()
            .filter(|host| !manifest.off.contains(host) || selection.project && selection.only.contains(host))
        {
            let is_found = || Ok(manifest.homes.contains_key(&host) || manifest.user_site(host)?.is_detected());
            if selection.only.contains(&host) || selection.only.is_empty() && (selection.all || is_found()?) {
                hosts.push(host);
            }
        }
        let sites = selection.sites(session, &manifest, &hosts)?;
        if sites.is_empty() && off.is_empty() {
            return Err(Problem::bad_input("no-hosts", "found no agent host to add Nexus to")
                .hint("install one first, or name it: `nexus install --only claude`"));
        }
        let leaving: Vec<_> =
            manifest.sites().into_iter().filter(|it| it.project.is_none() && off.contains(&it.host)).cloned().collect();
        // Both are planned before anything is written. The removal is planned again afterwards, since hosts share
        // files.
        let mut adding = Plan::install(&manifest, &sites, search.as_deref()).map_err(nothing_written)?;
        let mut removing = Plan::uninstall(&manifest, &leaving).map_err(nothing_written)?;
        if !selection.dry_run {
            adding.apply(&mut manifest)?;
            removing = Plan::uninstall(&manifest, &leaving)?;
            removing.apply(&mut manifest)?;
        }
        let is_new = |host| adding.changes.iter().any(|it| it.host == host && it.action != Action::Keep);
        let advice =
            sites.iter().filter(|site| is_new(site.host) && !selection.dry_run).filter_map(|it| next_step(it.host));
        let advice: Vec<_> = advice.collect();
        adding.changes.append(&mut removing.changes);
        hosts = sites.iter().chain(&leaving).map(|site| site.host).collect();
        selection.report(session, hosts, &adding.changes, &advice)
    }
}

/// Tells the user that a problem was found while planning, before any file was changed.
fn nothing_written(problem: Problem) -> Problem {
    let advice = problem.hint.as_ref().map(|hint| format!("{hint}; ")).unwrap_or_default();
    problem.hint(advice + "nothing was written")
}

/// Returns what the user must still do in a host after the installation.
fn next_step(host: Host) -> Option<&'static str> {
    match host {
        Host::Codex => Some("Codex runs the hooks once you approve them: start it and open /hooks."),
        Host::Hermes => Some("Hermes asks once whether it may run the hook."),
        Host::ClaudeDesktop => Some("Claude Desktop finds the server when it is restarted."),
        _ => None,
    }
}

impl Selection {
    pub fn uninstall(self, session: &Session) -> Result<Ending> {
        let _turn = (!self.dry_run).then(Manifest::lock).transpose()?;
        let mut manifest = Manifest::load()?;
        let hosts: Vec<_> = Host::all().filter(|host| self.only.is_empty() || self.only.contains(host)).collect();
        let mut sites = self.sites(session, &manifest, &hosts)?;
        // Also include the folders in which Nexus was installed before a host's folder was moved.
        let elsewhere = manifest.sites().into_iter().filter(|old| {
            !sites.contains(old) && sites.iter().any(|site| (site.host, &site.project) == (old.host, &old.project))
        });
        sites.extend(elsewhere.cloned().collect::<Vec<_>>());
        let mut plan = Plan::uninstall(&manifest, &sites).map_err(nothing_written)?;
        let was_there = |site: &Site| {
            manifest.sites().contains(site) || plan.changes.iter().any(|it| it.host == site.host && it.is_config)
        };
        let hosts = sites.iter().filter(|site| was_there(site)).map(|site| site.host).collect();
        if !self.dry_run {
            plan.apply(&mut manifest)?;
        }
        self.report(session, hosts, &plan.changes, &[])
    }

    fn sites(&self, session: &Session, manifest: &Manifest, hosts: &[Host]) -> Result<Vec<Site>> {
        if !self.project {
            return hosts.iter().map(|host| manifest.user_site(*host)).collect();
        }
        let root = project_root(&session.dir)?;
        if let Some(host) = self.only.iter().find(|host| Site::of_project(**host, &root).is_none()) {
            let detail = format!("{} reads nothing from a project", host.title());
            return Err(Problem::bad_input("no-project-scope", detail).hint("leave out --project for it"));
        }
        Ok(hosts.iter().filter_map(|host| Site::of_project(*host, &root)).collect())
    }

    fn report(&self, session: &Session, mut hosts: Vec<Host>, changes: &[Change], advice: &[&str]) -> Result<Ending> {
        hosts.extend(changes.iter().map(|change| change.host));
        hosts.sort();
        hosts.dedup();
        let mut text = String::new();
        for host in &hosts {
            let changes: Vec<_> = changes.iter().filter(|change| change.host == *host).collect();
            let _ = writeln!(text, "{}{}", host.title(), if changes.is_empty() { ": nothing to change" } else { "" });
            let (listed, own_files): (Vec<_>, Vec<_>) =
                changes.into_iter().partition(|it| self.dry_run || it.is_config || it.action == Action::Keep);
            for action in [Action::Create, Action::Update, Action::Remove] {
                let count = own_files.iter().filter(|change| change.action == action).count();
                if count > 0 {
                    let _ = writeln!(
                        text,
                        "  {:<8}{} (skills, roles and plugins)",
                        self.verb(action),
                        counted(count, "file")
                    );
                }
            }
            for Change { action, path, note, .. } in listed {
                let note = note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
                let _ = writeln!(text, "  {:<8}{}{note}", self.verb(*action), shown(path));
            }
        }
        let closing = match () {
            () if hosts.is_empty() => vec!["Nexus is not installed in any of these hosts."],
            () if self.dry_run => vec!["This was a dry run: nothing was written."],
            () => advice.to_vec(),
        };
        let json = json!({ "hosts": hosts, "changes": changes, "dry_run": self.dry_run, "next": advice });
        session.report(&json, (text + &closing.join("\n")).trim_end())
    }

    fn verb(&self, action: Action) -> &'static str {
        let (planned, done) = match action {
            Action::Create => ("create", "created"),
            Action::Update => ("update", "updated"),
            Action::Remove => ("remove", "removed"),
            Action::Keep => ("keep", "kept"),
        };
        if self.dry_run { planned } else { done }
    }
}
