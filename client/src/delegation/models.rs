//! Which model gets the user's code. Nothing goes to a provider that the user did not choose.

use std::path::Path;
use std::time::Duration;

use nexus_api::render::printable;
use serde::Serialize;
use serde_json::{Value, json};

use super::failure::{Failure, Kind};
use super::local::Local;
use super::opencode::{OpenCode, Output};

const LIST_LIMIT: Duration = Duration::from_secs(30);
const SHOWN_UNASKED: usize = 30;

/// The free model to prefer. Other free models come and go, but this one stays and edits well.
const PREFERRED: &str = "opencode/big-pickle";

#[derive(Serialize)]
pub struct Model {
    pub id: String,
    /// The price of a million input tokens, in dollars.
    input: Option<f64>,
    output: Option<f64>,
    pub free: bool,
    context: Option<u64>,
    toolcall: bool,
}

impl Model {
    pub fn describe(&self) -> String {
        let price = match (self.input, self.output) {
            _ if self.free => "free".into(),
            (Some(input), Some(output)) => format!("${input} in, ${output} out per million tokens"),
            _ => "price unknown".into(),
        };
        let context = self.context.map_or(String::new(), |tokens| format!(", {}k context", tokens / 1000));
        printable(&format!("{} ({price}{context})", self.id)).into_owned()
    }
}

pub fn provider(model: &str) -> &str {
    model.split('/').next().unwrap_or(model)
}

pub fn unknown(model: &str) -> Failure {
    Failure::new(
        Kind::UnknownModel,
        format!("OpenCode has no model {model}; `nexus exec --list --all` shows those that it has"),
    )
}

/// Lists OpenCode's models: the free ones by preference, then the paid ones by price.
pub fn list(opencode: &OpenCode, dir: &Path) -> Result<Vec<Model>, Failure> {
    // OpenCode exits without waiting for a full pipe to drain, which cuts the list short.
    let (listing, mut complaint) = (tempfile::NamedTempFile::new()?, String::new());
    let stdout = listing.reopen()?.into();
    let status = opencode.run(dir, &["models", "--verbose"], String::new(), stdout, LIST_LIMIT, |output| {
        match output {
            Output::Complaint(line) if !line.trim().is_empty() => complaint = line,
            _ => {}
        }
        Ok(())
    })?;
    if !status.success() {
        return Err(Failure::new(
            Kind::Output,
            format!("`opencode models` failed: {}", anstream::adapter::strip_str(complaint.trim())),
        ));
    }
    let mut entries = Vec::<(String, String)>::new();
    for line in String::from_utf8_lossy(&std::fs::read(&listing)?).lines() {
        if line.starts_with(char::is_alphanumeric) {
            entries.push((line.trim().into(), String::new()));
        } else if let Some((_, details)) = entries.last_mut() {
            details.push_str(line);
        }
    }
    let read = |(id, details): (String, String)| {
        let details: Value = serde_json::from_str(&details).ok()?;
        let [input, output] = ["input", "output"].map(|side| details["cost"][side].as_f64());
        let (context, toolcall) = (details["limit"]["context"].as_u64(), details["capabilities"]["toolcall"] == true);
        Some(Model { id, input, output, free: (input, output) == (Some(0.0), Some(0.0)), context, toolcall })
    };
    let mut models: Vec<_> = entries.into_iter().filter_map(read).collect();
    let price = |model: &Model| model.input.zip(model.output).map_or(f64::INFINITY, |(input, output)| input + output);
    let preference = |model: &Model| model.id != PREFERRED;
    models.sort_by(|a, b| price(a).total_cmp(&price(b)).then(preference(a).cmp(&preference(b))).then(a.id.cmp(&b.id)));
    Ok(models)
}

/// The model, and where the choice came from.
pub fn choose(
    opencode: &OpenCode,
    dir: &Path,
    local: &Local,
    asked: Option<&str>,
) -> Result<(String, &'static str), Failure> {
    let saved = local.saved_model();
    match (asked.filter(|asked| !asked.is_empty()), saved) {
        (Some("free"), saved) | (Some("auto"), saved @ None) => {
            let free = list(opencode, dir)?.into_iter().filter(|model| model.free);
            let best = free.min_by_key(|model| (Some(&model.id) != saved.as_ref(), !model.toolcall));
            let none = || {
                Failure::new(
                    Kind::NoFreeModel,
                    "OpenCode has no free model; `nexus exec --list --all` shows the paid ones",
                )
            };
            Ok((best.ok_or_else(none)?.id, "auto"))
        }
        (None | Some("auto"), Some(saved)) => Ok((saved, "config")),
        (Some(model), _) if model.contains('/') => Ok((model.into(), "flag")),
        (Some(model), _) => Err(unknown(model)),
        (None, None) => {
            let picked = ask(&list(opencode, dir)?)?;
            local.save_model(&picked)?;
            Ok((picked, "config"))
        }
    }
}

fn ask(models: &[Model]) -> Result<String, Failure> {
    let shown = &models[..models.len().min(SHOWN_UNASKED)];
    for (model, number) in shown.iter().zip(1..) {
        eprintln!("{number:>3}  {}: your code goes to {}", model.describe(), printable(provider(&model.id)));
    }
    if crate::terminal::is_attended() && !models.is_empty() {
        eprint!("Which model should do the work in this repository? Its number or id: ");
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        let numbered = answer.trim().parse::<usize>().ok().and_then(|number| shown.get(number.checked_sub(1)?));
        if let Some(model) = numbered.or_else(|| models.iter().find(|model| model.id == answer.trim())) {
            return Ok(model.id.clone());
        }
    }
    let message = "no model is chosen, and its provider will receive your code; choose one with `nexus exec --save-model ID`, or pass --model";
    Err(Failure::new(Kind::NoModelChosen, message)
        .with("models", json!(shown))
        .with("models_total", json!(models.len())))
}
