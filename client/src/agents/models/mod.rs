//! `nexus models`. Until the user chooses otherwise, no code goes to any provider but the host's own.

mod cast;
mod picker;
mod presets;

use std::collections::BTreeSet;

use clap::{Args, Subcommand, ValueEnum};
use nexus_api::Problem;
use serde_json::{Value, json};

pub use self::cast::{Cast, Choice};
use self::presets::Preset;
pub use self::presets::Tier;
use super::hosts::{Host, Site};
use super::install::{Action, Config, Manifest, Plan, project_root, shown, steps, write_through_links};
use super::roles::{Member, ROLES};
use crate::outcome::{Ending, Result};
use crate::session::Session;

#[derive(Args)]
pub struct Models {
    #[command(subcommand)]
    command: Option<ModelsCommand>,
    /// The agent host whose roles to show or change
    #[arg(long, global = true, ignore_case = true, default_value = "opencode")]
    host: Host,
    /// Use the roles installed in this repository, not those in your home folder
    #[arg(long, global = true)]
    project: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum ModelsCommand {
    /// Show each role's tier, model and effort
    List,
    /// Choose from a menu
    Pick,
    /// Set the model of every role from a preset
    Preset { name: Preset },
    /// Set the model or the effort of a role, a tier or a new variant
    Set {
        /// A role, a tier of roles (reasoning, coding or execution), or a variant such as implementer-fast
        role: String,
        /// The model's id in that host; in OpenCode, PROVIDER/MODEL
        #[arg(required_unless_present = "effort")]
        model: Option<String>,
        /// The model's reasoning effort
        #[arg(long, value_parser = cast::EFFORTS)]
        effort: Option<String>,
    },
    /// Go back to the host's own model, or remove a variant [default: all]
    Reset { role: Option<String> },
}

/// One host's `nexus.models.json`, as it is being edited.
struct Choices {
    site: Site,
    config: Config,
}

impl Models {
    pub fn run(self, session: &Session) -> Result<Ending> {
        let Self { command, host, project } = self;
        let site = match project {
            true => Site::of_project(host, &project_root(&session.dir)?),
            false => Some(Manifest::load()?.user_site(host)?),
        };
        let site = site
            .filter(|_| !matches!(host, Host::Antigravity | Host::Hermes | Host::ClaudeDesktop))
            .ok_or_else(|| {
                Problem::bad_input("no-models", format!("{} cannot use a different model for each role", host.title()))
                    .hint("choose its one model in the host itself")
            })?;
        let mut choices = Choices { config: Config::open(&cast::file_of(&site))?, site };
        let before = choices.config.text();
        match command.unwrap_or(ModelsCommand::List) {
            ModelsCommand::List => {}
            ModelsCommand::Pick if picker::pick(&mut choices)? => {}
            ModelsCommand::Pick => return session.report(&json!({}), "Nothing was changed."),
            ModelsCommand::Preset { name } => choices.use_preset(name)?,
            ModelsCommand::Set { role, model, effort } => choices.set(&role, model.as_deref(), effort.as_deref())?,
            ModelsCommand::Reset { role } => choices.reset(role.as_deref())?,
        }
        let cast = choices.cast()?;
        let mut lines = vec![format!("Roles in {}", host.title()), table(&cast)];
        let models = cast.0.iter().filter_map(|member| member.choice.model.as_ref()?.split_once('/'));
        let providers: BTreeSet<_> = models.map(|(provider, _)| provider).filter(|_| host == Host::Opencode).collect();
        if !providers.is_empty() {
            lines.push(format!("These roles send code to: {}.", Vec::from_iter(providers).join(", ")));
        }
        if choices.config.text() != before {
            lines.extend(choices.save()?);
        }
        let describe = |Member { name, role, choice }: &Member| json!({ "role": name, "tier": role.tier, "model": choice.model, "effort": choice.effort });
        let roles: Vec<_> = cast.0.iter().map(describe).collect();
        session
            .report(&json!({ "host": host, "file": cast::file_of(&choices.site), "roles": roles }), &lines.join("\n"))
    }
}

fn table(cast: &Cast) -> String {
    let width = cast.0.iter().map(|member| member.name.len()).max().unwrap_or(0);
    let row = |Member { name, role, choice }: &Member| {
        let tier = role.tier.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        let model = choice.model.as_deref().unwrap_or("the host's own");
        let effort = choice.effort.as_ref().map(|effort| format!(", {} effort", effort)).unwrap_or_default();
        format!("{name:<width$}  {tier:<9}  {model}{effort}")
    };
    cast.0.iter().map(row).collect::<Vec<_>>().join("\n")
}

/// Returns the role names that the user's word stands for: all roles of a tier, or else the one that it names.
fn names_meant(typed: &str) -> Result<Vec<String>> {
    let name = typed.strip_prefix("nexus-").unwrap_or(typed).to_lowercase();
    match Tier::from_str(&name, true) {
        Ok(tier) => Ok(ROLES.iter().filter(|role| role.tier == tier).map(|role| role.name.into()).collect()),
        Err(_) => cast::role_of(&name).map(|_| vec![name]),
    }
}

impl Choices {
    fn cast(&self) -> Result<Cast> {
        Cast::from(&self.site, &self.config)
    }

    fn can_use(&self, preset: Preset) -> bool {
        ROLES
            .iter()
            .filter_map(|role| preset.choice(role))
            .all(|(model, _)| presets::spelling(self.site.host, model).is_some())
    }

    fn use_preset(&mut self, preset: Preset) -> Result<()> {
        if !self.can_use(preset) {
            let detail = format!("that preset has models that {} cannot reach", self.site.host.title());
            return Err(Problem::bad_input("bad-preset", detail)
                .hint("take its own provider's preset, or use `nexus models set`"));
        }
        for role in &ROLES {
            self.reset(Some(role.name))?;
            if let Some((model, effort)) = preset.choice(role) {
                self.set(role.name, presets::spelling(self.site.host, model), effort)?;
            }
        }
        Ok(())
    }

    fn set(&mut self, typed: &str, model: Option<&str>, effort: Option<&str>) -> Result<()> {
        model.map(|model| cast::check_model(self.site.host, model)).transpose()?;
        for name in names_meant(typed)? {
            if let Some(alone @ Value::String(_)) = self.config.value.get(&name) {
                self.config.set(&steps(&[&name]), json!({ "model": alone }))?;
            }
            for (field, value) in [("model", model), ("reasoningEffort", effort)] {
                if let Some(value) = value.filter(|value| self.config.value[&name][field] != *value) {
                    self.config.set(&steps(&[&name, field]), value.into())?;
                }
            }
        }
        Ok(())
    }

    fn reset(&mut self, typed: Option<&str>) -> Result<()> {
        let names = typed.map(names_meant).transpose()?;
        let keys: Vec<_> = self.config.value.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect();
        let is_meant = |key: &&String| match &names {
            Some(names) => names_meant(key).is_ok_and(|meant| meant.iter().all(|name| names.contains(name))),
            None => !key.starts_with('_'),
        };
        keys.iter().filter(is_meant).try_for_each(|key| self.config.remove(&steps(&[key])))
    }

    /// Saves the file, and rewrites the roles if they are installed. Returns notes for the user.
    fn save(&self) -> Result<Vec<String>> {
        let _turn = Manifest::lock()?;
        let (mut manifest, file) = (Manifest::load()?, cast::file_of(&self.site));
        write_through_links(&file, &self.config.text())?;
        if !manifest.sites().contains(&self.site) {
            return Ok(vec![format!("Saved in {}. `nexus install` puts it to use.", shown(&file))]);
        }
        let mut plan = Plan::install(&manifest, std::slice::from_ref(&self.site), None)?;
        plan.apply(&mut manifest)?;
        let kept = plan.changes.iter().filter(|change| change.action == Action::Keep);
        let kept = kept.map(|it| format!("Kept {}: {}.", shown(&it.path), it.note.as_deref().unwrap_or_default()));
        Ok([format!("Saved in {}. New sessions use it.", shown(&file))].into_iter().chain(kept).collect())
    }
}
