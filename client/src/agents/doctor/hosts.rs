//! Checks that each host has Nexus installed, will run it, and no longer has the older tools that Nexus replaces.

use std::path::Path;

use nexus_api::render::counted;
use serde_json::Value;

use super::{Level, Report, codex};
use crate::agents::hosts::{Host, Site};
use crate::agents::install::{Action, Config, Manifest, Plan, shown};
use crate::outcome::Result;
use crate::system::on_path;

/// OpenCode plugins whose work Nexus does, and what each would do a second time.
const OLD_PLUGINS: [(&str, &str); 2] = [
    ("opencode-nexus", "injects its own router"),
    ("opencode-agents-cascade", "rewrites the instructions a second time"),
];

/// The rules and skills that older tools load into every session, relative to a host's folder.
const OLD_ROUTERS: [&str; 6] = [
    "skills/nexus-using-nexus",
    "rules/nexus-using-nexus.mdc",
    "rules/ops-orchestrator.mdc",
    "rules/nexus.md",
    "../.agents/skills/nexus-using-nexus",
    "agents/orchestrator.md",
];

impl Report {
    pub(super) fn hosts(&mut self, root: Option<&Path>) -> Result<()> {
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
                        "is on this machine, but Nexus is not installed in it",
                        &format!(
                            "run `nexus install --only {0}`, or `nexus install --off {0}` to leave it alone",
                            host.id()
                        ),
                    ),
                    (false, true) => report.add(
                        Level::Note,
                        "has the marketplace plugin as well, so it lists each skill twice; each hook still reports only once",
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
                "skills and roles call `nexus`, which is not on the PATH",
                &format!("add {folder} to the PATH"),
            );
        }
        Ok(())
    }

    fn wiring(&mut self, manifest: &Manifest, site: &Site) -> Result<()> {
        let plan = Plan::install(manifest, std::slice::from_ref(site), None)?;
        let (kept, due): (Vec<_>, Vec<_>) = plan.changes.iter().partition(|change| change.action == Action::Keep);
        let due: Vec<_> =
            due.into_iter().filter(|change| change.path.extension().is_none_or(|it| it != "new")).collect();
        let install = format!(
            "nexus install --only {}{}",
            site.host.id(),
            if site.project.is_some() { " --project" } else { "" }
        );
        match due.iter().find(|change| change.is_config).or(due.first()) {
            None => self.add(Level::Ok, format!("installed in {}", shown(&site.folder)), ""),
            Some(first) => self.add(
                Level::Problem,
                format!("missing or out of date: {}, such as {}", counted(due.len(), "file"), shown(&first.path)),
                &format!("run `{install}`"),
            ),
        }
        for change in kept {
            let message = format!("{}: {}", shown(&change.path), change.note.as_deref().unwrap_or_default());
            self.add(Level::Note, message, &format!("to use Nexus's version, remove yours and run `{install}`"));
        }
        Ok(())
    }

    /// Reports the hooks that are installed but will not run, because they are disabled, unapproved or untrusted.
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
            Host::Hermes => self.add(
                Level::Note,
                "runs a hook only with your consent",
                "`hermes hooks doctor` shows whether you have given it",
            ),
            _ => {}
        }
        Ok(())
    }

    fn folder_trust(&mut self, root: Option<&Path>, is_trusted: impl Fn(&Path) -> bool) {
        if root.is_some_and(|root| !is_trusted(root)) {
            self.add(
                Level::Note,
                "runs no hook in this folder until you trust it",
                "start it here and accept its trust prompt",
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
            let message =
                format!("{} is left over from an older system, and competes with Nexus's skills", shown(&path));
            if self.findings.iter().all(|finding| finding.message != message) {
                self.add(Level::Problem, message, "remove it, or run that system's uninstaller");
            }
        }
        Ok(())
    }
}

/// Whether Gemini CLI trusts a folder. Of the rules that cover it, the one with the longest path decides.
fn gemini_trusts(rules: &Value, folder: &Path) -> bool {
    let covers = |(path, level): &(&String, &Value)| {
        let covered = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        covered.and_then(|it| it.canonicalize().ok()).is_some_and(|it| folder.starts_with(it))
    };
    let deciding = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    deciding.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

/// Whether a site has Nexus's role files. This detects a colleague's project install, which this machine's manifest
/// does not list.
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
