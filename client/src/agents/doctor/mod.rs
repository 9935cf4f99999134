//! `nexus doctor`: what keeps Nexus from working, each with its fix. It changes no host's files.

mod codex;

use std::path::Path;

use nexus_api::render::{counted, printable};
use nexus_api::{Format, Home, Problem, Status};
use serde::Serialize;
use serde_json::{Value, json};

use super::hosts::{Host, Site, on_path};
use super::install::{Action, Config, Manifest, Plan, project_root, shown};
use crate::connect::launch;
use crate::request::Request;
use crate::session::Session;
use crate::{Ending, Result};

/// OpenCode plugins whose work Nexus does, and what each would do a second time.
const OLD_PLUGINS: [(&str, &str); 2] = [
    ("opencode-nexus", "injects its own router"),
    ("opencode-agents-cascade", "rewrites the instructions a second time"),
];

/// Always-on files of older systems, from a host's folder.
const OLD_ROUTERS: [&str; 6] = [
    "skills/nexus-using-nexus",
    "rules/nexus-using-nexus.mdc",
    "rules/ops-orchestrator.mdc",
    "rules/nexus.md",
    "../.agents/skills/nexus-using-nexus",
    "agents/orchestrator.md",
];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// It works, though perhaps not as the user expects.
    Note,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    subject: String,
    message: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Report {
    findings: Vec<Finding>,
    subject: String,
}

pub(super) fn run(session: &mut Session) -> Result<Ending> {
    let mut report = Report::default();
    let root = project_root(&session.dir).ok().filter(|root| root.join(".git").exists());
    report.about("Daemon", |it| it.daemon());
    if root.is_some() {
        report.about("Repository", |it| it.repository(session));
    }
    report.about("Hosts", |it| it.hosts(root.as_deref()));

    let problems = report.findings.iter().filter(|finding| finding.level == Level::Problem).count();
    let lines = report.findings.iter().map(|Finding { level, subject, message, fix }| {
        let level = json!(level);
        let fix = fix.as_ref().map(|fix| format!("\n         fix: {}", printable(fix))).unwrap_or_default();
        format!("{:<9}{subject}: {}{fix}\n", level.as_str().unwrap_or_default(), printable(message))
    });
    let closing = if problems == 0 { "No problems.".into() } else { format!("{}.", counted(problems, "problem")) };
    session.report(
        &json!({ "findings": report.findings, "problems": problems }),
        &(lines.collect::<String>() + &closing),
    )?;
    Ok(if problems == 0 { Ending::Answered } else { Ending::Found })
}

impl Report {
    /// A check that cannot be made is itself a finding.
    fn about(&mut self, subject: &str, check: impl FnOnce(&mut Self) -> Result<()>) {
        self.subject = subject.into();
        if let Err(Problem { detail, hint, .. }) = check(self) {
            let fix = hint.as_deref().unwrap_or("see `nexus daemon logs`");
            self.add(Level::Problem, detail, fix.trim_end_matches("; nothing was written"));
        }
    }

    fn add(&mut self, level: Level, message: impl Into<String>, fix: &str) {
        let (subject, fix) = (self.subject.clone(), (!fix.is_empty()).then(|| fix.into()));
        self.findings.push(Finding { level, subject, message: message.into(), fix });
    }

    fn daemon(&mut self) -> Result<()> {
        let daemon = launch::ensure(&Home::find()?)?;
        self.add(Level::Ok, format!("nexusd {} is running at {}", daemon.version, daemon.url), "");
        Ok(())
    }

    fn repository(&mut self, session: &mut Session) -> Result<()> {
        let reply = match session.send(&Request::get("/status").with(&session.question(Some(Format::Json)))) {
            Err(off) if off.status == 409 => {
                self.add(Level::Note, off.detail, &off.hint.unwrap_or_default());
                return Ok(());
            }
            reply => reply?,
        };
        let Status { index, .. } =
            serde_json::from_str(&reply.body).map_err(|error| Problem::failure("bad-answer", error))?;
        let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok();
        let limit = limit.map(|limit| format!(" (the watch limit is {})", limit.trim())).unwrap_or_default();
        match index.polling {
            None => self.add(Level::Ok, format!("{} watched{limit}", counted(index.files, "file")), ""),
            Some(why) if why.contains("limit") || why.contains("inotify") => self.add(
                Level::Problem,
                format!("every answer compares all file stats: {why}{limit}"),
                "run `sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=512`, then `nexus daemon stop`",
            ),
            Some(why) => self.add(Level::Ok, format!("answers are fresh by comparing file stats: {why}"), ""),
        }
        Ok(())
    }

    fn hosts(&mut self, root: Option<&Path>) -> Result<()> {
        let manifest = Manifest::load()?;
        let mut is_used = false;
        for host in Host::all().filter(|host| !manifest.off.contains(host)) {
            let (user, project) = (manifest.user_site(host)?, root.and_then(|root| Site::of_project(host, root)));
            let sites: Vec<_> = [&user].into_iter().chain(&project).collect();
            let wired: Vec<_> =
                sites.iter().filter(|site| manifest.sites().contains(**site) || has_role(site)).collect();
            is_used |= !wired.is_empty();
            if wired.is_empty() && !user.is_detected() {
                continue;
            }
            self.about(host.title(), |report| {
                match (wired.is_empty(), has_plugin(&user)?) {
                    (true, true) => report.add(Level::Ok, "has Nexus as a marketplace plugin", ""),
                    (true, false) => report.add(
                        Level::Problem,
                        "is on this machine, and Nexus is not in it",
                        &format!(
                            "run `nexus install --only {0}`, or `nexus install --off {0}` to leave it alone",
                            host.id()
                        ),
                    ),
                    (false, true) => report.add(
                        Level::Note,
                        "has the marketplace plugin as well, so it lists each skill twice; hooks speak once",
                        &format!("remove the plugin, or run `nexus uninstall --only {}`", host.id()),
                    ),
                    (false, false) => {}
                }
                for site in &wired {
                    report.wiring(&manifest, site)?;
                    report.approval(site, &user, root)?;
                }
                sites.iter().try_for_each(|site| report.predecessors(site))
            });
        }
        if is_used && on_path("nexus").is_empty() {
            let folder = std::env::current_exe().ok().and_then(|path| Some(shown(path.parent()?))).unwrap_or_default();
            self.subject = "PATH".into();
            self.add(
                Level::Problem,
                "skills and roles call `nexus`, which is not on it",
                &format!("add {folder} to the PATH"),
            );
        }
        Ok(())
    }

    fn wiring(&mut self, manifest: &Manifest, site: &Site) -> Result<()> {
        let plan = Plan::install(manifest, std::slice::from_ref(site))?;
        let (kept, due): (Vec<_>, Vec<_>) = plan.changes.iter().partition(|change| change.action == Action::Keep);
        let due: Vec<_> =
            due.into_iter().filter(|change| change.path.extension().is_none_or(|it| it != "new")).collect();
        let install = format!(
            "nexus install --only {}{}",
            site.host.id(),
            if site.project.is_some() { " --project" } else { "" }
        );
        match due.iter().find(|change| change.is_config).or(due.first()) {
            None => self.add(Level::Ok, format!("wired in {}", shown(&site.folder)), ""),
            Some(first) => self.add(
                Level::Problem,
                format!("missing or out of date: {}, such as {}", counted(due.len(), "file"), shown(&first.path)),
                &format!("run `{install}`"),
            ),
        }
        for change in kept {
            let message = format!("{}: {}", shown(&change.path), change.note.as_deref().unwrap_or_default());
            self.add(Level::Note, message, &format!("to have Nexus's, remove yours and run `{install}`"));
        }
        Ok(())
    }

    /// Hooks that are in place, and that the host will not run yet.
    fn approval(&mut self, site: &Site, user: &Site, root: Option<&Path>) -> Result<()> {
        match site.host {
            Host::Codex => {
                let config = Config::open(&user.folder.join("config.toml"))?.value;
                let waiting = codex::unapproved_hooks(&site.folder.join("hooks.json"), &config)?;
                if waiting > 0 {
                    let message = format!("it skips {} until you approve them", counted(waiting, "hook"));
                    self.add(Level::Problem, message, "start codex, open /hooks and trust those of nexus");
                }
            }
            Host::Claude => {
                let settings = site.folder.join("settings.json");
                if Config::open(&settings)?.value["disableAllHooks"] == true {
                    self.add(
                        Level::Problem,
                        "all hooks are disabled",
                        &format!("remove disableAllHooks from {}", shown(&settings)),
                    );
                }
                let projects = Config::open(&user.claude_json())?.value["projects"].take();
                let is_trusted = |dir: &str| projects[dir]["hasTrustDialogAccepted"] == true;
                self.folder_trust(root, |root| root.ancestors().filter_map(Path::to_str).any(is_trusted));
            }
            Host::Gemini => {
                let settings = Config::open(&user.folder.join("settings.json"))?.value;
                if settings["hooksConfig"]["enabled"] == false {
                    self.add(
                        Level::Problem,
                        "all hooks are disabled",
                        "remove hooksConfig.enabled from its settings.json",
                    );
                }
                let folders = Config::open(&user.folder.join("trustedFolders.json"))?.value;
                let trusts_all = settings["security"]["folderTrust"]["enabled"] == false;
                self.folder_trust(root, |root| trusts_all || gemini_trusts(&folders, root));
            }
            Host::Hermes => {
                self.add(Level::Note, "runs a hook only with your consent", "`hermes hooks doctor` says if it has it")
            }
            _ => {}
        }
        Ok(())
    }

    fn folder_trust(&mut self, root: Option<&Path>, is_trusted: impl Fn(&Path) -> bool) {
        if root.is_some_and(|root| !is_trusted(root)) {
            self.add(
                Level::Note,
                "runs no hook in this folder until you trust it",
                "start it here and accept its question",
            );
        }
    }

    fn predecessors(&mut self, site: &Site) -> Result<()> {
        let configs = if site.host == Host::Opencode { site.opencode_configs() } else { Vec::new() };
        for file in configs {
            let config = Config::open(&file)?.value;
            for plugin in config["plugin"].as_array().into_iter().flatten().map(Value::to_string) {
                if let Some((_, harm)) = OLD_PLUGINS.iter().find(|(name, _)| plugin.contains(name)) {
                    let fix = format!("remove it from `plugin` in {}", shown(&file));
                    self.add(Level::Problem, format!("the plugin {plugin} still {harm}"), &fix);
                }
            }
            if let Some(agent @ ("orchestrator" | "maintainer" | "maintainer-direct")) =
                config["default_agent"].as_str()
            {
                let fix = format!("remove `default_agent` from {}, or set it to nexus-orchestrator", shown(&file));
                self.add(Level::Problem, format!("the default agent is {agent}, which routes by its own rules"), &fix);
            }
        }
        let found = OLD_ROUTERS.iter().filter_map(|name| site.folder.join(name).canonicalize().ok());
        for path in found.filter(|path| {
            path.is_dir()
                || std::fs::read_to_string(path)
                    .is_ok_and(|it| it.contains("using-nexus") || it.contains("ops-orchestrator"))
        }) {
            let message = format!("{} is an older system's router", shown(&path));
            if self.findings.iter().all(|finding| finding.message != message) {
                self.add(Level::Problem, message, "remove it, or run that system's uninstaller");
            }
        }
        Ok(())
    }
}

/// Of the rules that cover a folder, the one with the longest path decides.
fn gemini_trusts(rules: &Value, folder: &Path) -> bool {
    let covers = |(path, level): &(&String, &Value)| {
        let covered = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        covered.and_then(|it| it.canonicalize().ok()).is_some_and(|it| folder.starts_with(it))
    };
    let deciding = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    deciding.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

/// A project that a colleague wired has the files, and no record on this machine.
fn has_role(site: &Site) -> bool {
    ["md", "toml"].iter().any(|extension| site.folder.join("agents/nexus-devops").with_extension(extension).exists())
}

fn has_plugin(user: &Site) -> Result<bool> {
    let (file, table) = match user.host {
        Host::Claude => ("settings.json", "enabledPlugins"),
        Host::Codex => ("config.toml", "plugins"),
        _ => return Ok(false),
    };
    let config = Config::open(&user.folder.join(file))?.value;
    let mut plugins = config[table].as_object().into_iter().flatten();
    Ok(plugins.any(|(name, state)| name.starts_with("nexus@") && *state != false && state["enabled"] != false))
}
