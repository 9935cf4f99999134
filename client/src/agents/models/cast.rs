//! Reads each role's model for one host from its `nexus.models.json`. Environment variables can override the file.

use std::path::PathBuf;

use nexus_api::Problem;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::agents::hosts::{Host, Site};
use crate::agents::install::Config;
use crate::agents::roles::{Member, ROLES, Role};
use crate::outcome::Result;

/// Roles that older model files name, and that are commands now.
const RETIRED: [&str; 2] = ["blast-analyzer", "knowledge-graph"];

pub(super) const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// The model and settings that are chosen for a role. With no model, the role uses the host's own.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Choice {
    pub model: Option<String>,
    #[serde(rename(deserialize = "reasoningEffort"), alias = "effort")]
    pub effort: Option<String>,
    #[serde(flatten)]
    pub options: Map<String, Value>,
}

pub struct Cast(pub Vec<Member>);

pub(super) fn file_of(site: &Site) -> PathBuf {
    site.folder.join("nexus.models.json")
}

/// Returns the role that a name refers to. The name may be a variant: a role with a suffix, as in `implementer-fast`.
pub(super) fn role_of(name: &str) -> Result<&'static Role> {
    let is_suffix =
        |suffix: &str| !suffix.is_empty() && suffix.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    let is_meant = |role: &&Role| {
        name.strip_prefix(role.name)
            .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_suffix))
    };
    ROLES.iter().find(is_meant).ok_or_else(|| {
        let names = ROLES.each_ref().map(|role| role.name).join(", ");
        Problem::bad_input("no-such-role", format!("there is no role {name:?}"))
            .hint(format!("the roles are {names}; a variant adds a word, as in implementer-fast"))
    })
}

pub(super) fn check_model(host: Host, model: &str) -> Result<()> {
    let has_provider = model.split_once('/').is_some_and(|(provider, id)| !provider.is_empty() && !id.is_empty());
    let fault = match () {
        () if model.is_empty() || model.contains(|c: char| c.is_whitespace() || c.is_control()) => {
            "is not a model's id"
        }
        () if host == Host::Opencode && !has_provider => "does not name its provider",
        () => return Ok(()),
    };
    Err(Problem::bad_input("bad-model", format!("{model:?} {fault}")).hint(match host {
        Host::Opencode => "write PROVIDER/MODEL, as `opencode models` lists them; --host chooses another host",
        _ => "write it as the host does",
    }))
}

fn effort_named(typed: &str) -> Result<String> {
    let known = EFFORTS.iter().find(|effort| effort.eq_ignore_ascii_case(typed.trim()));
    known.map(|effort| effort.to_string()).ok_or_else(|| {
        Problem::bad_input("bad-effort", format!("{typed:?} is not a reasoning effort"))
            .hint(format!("use {}", EFFORTS.join(", ")))
    })
}

fn in_source(source: impl std::fmt::Display) -> impl Fn(Problem) -> Problem {
    move |problem| Problem { detail: format!("{source}: {}", problem.detail), ..problem }
}

impl Cast {
    pub fn plain() -> Self {
        Self(ROLES.iter().map(|role| Member { name: role.name.into(), role, choice: Choice::default() }).collect())
    }

    pub fn of(site: &Site) -> Result<Self> {
        Self::from(site, &Config::open(&file_of(site))?)
    }

    pub(super) fn from(site: &Site, config: &Config) -> Result<Self> {
        let mut cast = Self::plain();
        for (key, value) in config.value.as_object().into_iter().flatten() {
            let name = key.trim().to_lowercase();
            let name = name.strip_prefix("nexus-").unwrap_or(&name);
            if !name.starts_with('_') && !RETIRED.contains(&name) {
                cast.assign(site.host, name, value).map_err(in_source(file_of(site).display()))?;
            }
        }
        // The variables apply only to a user's own OpenCode: they name its providers, and a project's files are shared.
        if site.host == Host::Opencode && site.project.is_none() {
            for Member { name, choice, .. } in &mut cast.0 {
                let variable = |what: &str| {
                    let name = format!("NEXUS_{}_{what}", name.to_uppercase().replace('-', "_"));
                    std::env::var(&name).ok().filter(|value| !value.is_empty()).map(|value| (name, value))
                };
                if let Some((name, model)) = variable("MODEL") {
                    check_model(site.host, &model).map_err(in_source(name))?;
                    choice.model = Some(model);
                }
                if let Some((name, effort)) = variable("REASONING_EFFORT") {
                    choice.effort = Some(effort_named(&effort).map_err(in_source(name))?);
                }
            }
        }
        Ok(cast)
    }

    fn assign(&mut self, host: Host, name: &str, value: &Value) -> Result<()> {
        let role = role_of(name)?;
        let mut choice = match value {
            Value::String(model) => Choice { model: Some(model.clone()), ..Choice::default() },
            _ => Choice::deserialize(value).map_err(|error| {
                Problem::bad_input("bad-model", format!("{name}: {error}"))
                    .hint(r#"write {"model": "...", "reasoningEffort": "..."}"#)
            })?,
        };
        choice.model = choice.model.map(|model| model.trim().to_owned()).filter(|model| model != "inherit");
        choice.model.iter().try_for_each(|model| check_model(host, model))?;
        choice.effort = choice.effort.filter(|it| !it.is_empty()).map(|it| effort_named(&it)).transpose()?;
        match self.0.iter_mut().find(|member| member.name == name) {
            Some(member) => member.choice = choice,
            None => self.0.push(Member { name: name.into(), role, choice }),
        }
        Ok(())
    }
}
