//! Finds the config for a test in a package that has one config for each suite, such as unit and e2e.
//!
//! A config is code, so we cannot tell which tests it selects. A suite is recognised by its name instead.

use super::{Role, is_runner_config};
use crate::{Graph, paths};

const SUITES: [&str; 7] = ["e2e", "integration", "int", "unit", "functional", "acceptance", "smoke"];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric())
}

/// Returns the config that `tool`, started in `home`, needs to run `test`. Returns `None` if the default config will
/// do.
pub(super) fn config_of<'g>(graph: &'g Graph, tool: &str, home: &str, test: &str) -> Option<&'g str> {
    let inside = paths::below(test, home)?;
    let marks = &inside[paths::without_extensions(inside).len()..];
    let suites: Vec<_> =
        words(paths::parent(inside)).chain(words(marks)).filter(|word| SUITES.contains(word)).collect();
    let names_suite = |text| words(text).any(|word| suites.contains(&word));
    let mut folders =
        paths::ancestors(paths::parent(test)).take_while(|dir| !suites.is_empty() && dir.len() >= home.len());
    let above = folders.find_map(|dir| {
        let prefix = paths::child(dir, tool);
        let mut candidates = graph.files_starting(&prefix).map(|id| &*graph[id].path);
        candidates.find(|path| paths::parent(path) == dir && is_runner_config(path) && names_suite(paths::name(path)))
    });
    above.or_else(|| {
        let scripted = graph.layout.manifest_at(home)?.scripts().filter_map(|(name, command)| {
            let config = &*graph[graph.find(&paths::join(home, config_argument(command, tool)?)?)?].path;
            let is_meant = names_suite(name) || names_suite(paths::name(config));
            ((is_meant || name == "test") && can_run(graph, config, test)).then_some((!is_meant, config))
        });
        scripted.min().map(|(_, config)| config)
    })
}

/// Whether `config` may run `test`. A config in a folder with tests is taken to be for those tests only.
fn can_run(graph: &Graph, config: &str, test: &str) -> bool {
    let dir = paths::parent(config);
    paths::below(test, dir).is_some() || graph.files_below(dir).all(|id| graph[id].role != Role::Test)
}

fn config_argument<'c>(script: &'c str, tool: &str) -> Option<&'c str> {
    script.split(['&', '|', ';']).find_map(|command| {
        let words = command.split([' ', '=', '"', '\'']).filter(|word| !word.is_empty());
        let arguments = words.skip_while(|word| paths::short_name(word) != tool);
        arguments.skip_while(|word| !matches!(*word, "--config" | "-c")).nth(1)
    })
}

/// Whether Jest's `rootDir` in the package.json at `home` excludes the test.
pub(super) fn is_outside_root(graph: &Graph, home: &str, test: &str) -> bool {
    let root =
        graph.layout.manifest_at(home).map(|manifest| &manifest.0["jest"]).filter(|jest| jest["roots"].is_null());
    root.and_then(|jest| paths::join(home, jest["rootDir"].as_str()?))
        .is_some_and(|root| paths::below(test, &root).is_none())
}
