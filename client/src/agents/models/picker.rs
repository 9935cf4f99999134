//! Choosing models at a terminal.

use clap::ValueEnum;
use dialoguer::console::Term;
use dialoguer::{Confirm, Input, Select};
use nexus_api::Problem;

use super::{Choices, Preset, Tier, cast, table};
use crate::agents::roles::ROLES;
use crate::children::Signals;
use crate::outcome::Result;

fn interrupted(error: dialoguer::Error) -> Problem {
    let _ = Term::stderr().show_cursor();
    Problem::failure("interrupted", format!("nothing was chosen: {error}"))
}

/// Returns whether the user confirmed what `choices` now holds.
pub(super) fn pick(choices: &mut Choices) -> Result<bool> {
    if !crate::terminal::is_attended() {
        return Err(Problem::bad_input("no-terminal", "the picker needs a terminal")
            .hint("use `nexus models preset NAME` or `nexus models set ROLE MODEL`"));
    }
    // A menu hides the cursor, and Ctrl-C must not leave it so.
    let _caught = Signals::catch()?;
    let host = choices.site.host;
    let presets: Vec<_> = Preset::value_variants().iter().filter(|preset| choices.can_use(**preset)).collect();
    let labels = presets.iter().filter_map(|preset| preset.to_possible_value());
    let labels = labels.map(|it| format!("{:<13}{}", it.get_name(), it.get_help().cloned().unwrap_or_default()));
    let own = ["by tier      Type a model for each of the three tiers", "by role      Type a model for each role"];
    let menu = Select::new().with_prompt(format!("Models in {}", host.title())).items(labels).items(own).default(0);
    let Some(chosen) = menu.interact_opt().map_err(interrupted)? else { return Ok(false) };

    let tiers = Tier::value_variants().iter().filter_map(|tier| Some(tier.to_possible_value()?.get_name().to_owned()));
    let names: Vec<_> = match presets.get(chosen) {
        Some(preset) => choices.use_preset(**preset).map(|()| Vec::new())?,
        None if chosen == presets.len() => tiers.collect(),
        None => ROLES.iter().map(|role| role.name.to_owned()).collect(),
    };
    for name in names {
        let is_valid = |model: &String| {
            if model.is_empty() { Ok(()) } else { cast::check_model(host, model).map_err(|it| it.detail) }
        };
        let question =
            Input::new().with_prompt(format!("{name} (empty keeps it)")).allow_empty(true).validate_with(is_valid);
        let model = question.interact_text().map_err(interrupted)?;
        choices.set(&name, Some(model.as_str()).filter(|model| !model.is_empty()), None)?;
    }
    eprintln!("{}", table(&choices.cast()?));
    Ok(Confirm::new().with_prompt("Use these?").default(true).interact_opt().map_err(interrupted)? == Some(true))
}
