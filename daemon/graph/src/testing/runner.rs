//! Finds the runner of each JS/TS test, and builds the commands that run a list of tests.

use rustc_hash::FxHashMap;

use super::{Role, suite};
use crate::{FileId, Graph, paths};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Runner {
    /// The module that this runner's tests import.
    module: &'static str,
    /// The dependency that shows that a package uses this runner. It is empty if no dependency shows that.
    package: &'static str,
    /// The names of the runner's config files, without the extension.
    configs: &'static [&'static str],
    command: &'static str,
    /// Whether the runner is part of the runtime, so that it needs no launcher such as `npx`.
    is_builtin: bool,
}

const fn installed(
    module: &'static str,
    package: &'static str,
    configs: &'static [&'static str],
    command: &'static str,
) -> Runner {
    Runner { module, package, configs, command, is_builtin: false }
}

const NODE: Runner =
    Runner { module: "node:test", package: "", configs: &[], command: "node --test", is_builtin: true };
const NODE_WITH_TSX: Runner = installed("", "", &[], "tsx --test");
const VITEST: Runner = installed("vitest", "vitest", &["vitest.config", "vitest.workspace"], "vitest run");
const VITEST_FOR_TYPES: Runner = Runner { command: "vitest run --typecheck", ..VITEST };
const JEST: Runner = installed("@jest/globals", "jest", &["jest.config", ".jestconfig"], "jest --runTestsByPath");
const PLAYWRIGHT: Runner = installed("@playwright/test", "", &["playwright.config"], "playwright test");
const RUNNERS: [Runner; 8] = [
    VITEST,
    JEST,
    installed("mocha", "mocha", &[".mocharc"], "mocha"),
    installed("ava", "ava", &["ava.config"], "ava"),
    NODE,
    Runner { module: "bun:test", command: "bun test", ..NODE },
    PLAYWRIGHT,
    installed("tstyche", "", &["tstyche.config"], "tstyche"),
];

const CONFIG_EXTENSIONS: [&str; 7] = ["ts", "mts", "cts", "js", "mjs", "cjs", "json"];

const LAUNCHERS: [(&str, &str); 4] =
    [("pnpm-lock.yaml", "pnpm exec"), ("yarn.lock", "yarn run"), ("bun.lock", "bunx"), ("bun.lockb", "bunx")];

/// Whether a file can configure the tests below it. Variants such as `vitest.e2e.config.ts` and `jest-e2e.json` count.
pub(crate) fn is_runner_config(path: &str) -> bool {
    let name = paths::name(path);
    let is_config = |tool| name.starts_with(tool) && (name.contains(".config.") || name.contains(".workspace."));
    matches!(name, "package.json" | ".jestconfig.json")
        || name.starts_with("jest-") && name.ends_with(".json")
        || ["vitest.", "vite.", "jest."].into_iter().any(is_config)
}

/// Returns the tests below a config, except those that have a nearer config of their own.
pub(crate) fn tests_run_by(graph: &Graph, config: FileId) -> Vec<FileId> {
    let path = &graph[config].path;
    let tests_below =
        |dir| graph.files_below(dir).filter(|&id| graph[id].role == Role::Test && graph[id].language.is_none());
    let package = graph.layout.manifests_of(path).next().map_or("", |(dir, _)| dir);
    let dir = if tests_below(paths::parent(path)).next().is_some() { paths::parent(path) } else { package };
    let mut finder = Finder::new(graph);
    let is_own = |&test: &FileId| {
        let home = finder.runner_of(test).map(|(_, home)| home);
        home.is_none_or(|home| home.len() <= dir.len() || !finder.has_any_config(home))
    };
    tests_below(dir).filter(is_own).collect()
}

/// Returns the shell commands that run `tests` from the root, one for each runner, package and config. The second list
/// holds the tests that have no known runner.
pub fn commands<'t>(
    graph: &Graph,
    tests: impl IntoIterator<Item = &'t str>,
    changed: &[crate::Path],
) -> (Vec<String>, Vec<&'t str>) {
    let mut finder = Finder::new(graph);
    let (mut groups, mut unknown) = (Vec::<(_, Vec<&str>)>::new(), Vec::new());
    let mut others = Vec::new();
    for test in tests {
        let id = graph.find(test);
        if let Some(id) = id.filter(|&id| graph[id].language.is_some()) {
            others.push((id, test));
            continue;
        }
        match id.and_then(|id| finder.runner_of(id)).and_then(|runner_in_dir| configured(graph, runner_in_dir, test)) {
            None => unknown.push(test),
            Some(key) => match groups.iter_mut().find(|(known, _)| *known == key) {
                Some((_, members)) => members.push(test),
                None => groups.push((key, vec![test])),
            },
        }
    }
    let command_lines =
        groups.into_iter().map(|((runner_in_dir, config), tests)| command_line(graph, runner_in_dir, config, &tests));
    let other_commands = crate::languages::commands(graph, &others, changed, &mut unknown);
    (command_lines.chain(other_commands).collect(), unknown)
}

/// Adds the config file that the runner needs for `test`, if any. Returns `None` if the runner would skip the test.
fn configured<'g>(
    graph: &'g Graph,
    runner_in_dir: RunnerInDir<'g>,
    test: &str,
) -> Option<(RunnerInDir<'g>, Option<&'g str>)> {
    let (runner, dir) = runner_in_dir;
    let takes_config = [JEST, VITEST, VITEST_FOR_TYPES].contains(&runner);
    let config = takes_config.then(|| suite::config_of(graph, runner.package, dir, test)).flatten();
    (config.is_some() || runner != JEST || !suite::is_outside_root(graph, dir, test)).then_some((runner_in_dir, config))
}

/// Quotes one shell argument. A leading `-` gets `./` before it, so that it is not taken for a flag.
pub(crate) fn quoted(word: &str) -> String {
    let prefix = if word.starts_with('-') { "./" } else { "" };
    shlex::try_quote(&format!("{prefix}{word}")).unwrap_or_default().into_owned()
}

pub(crate) fn in_folder(dir: &str, command: &str) -> String {
    if dir.is_empty() { command.to_owned() } else { format!("(cd {} && {command})", quoted(dir)) }
}

fn command_line(graph: &Graph, (runner, dir): RunnerInDir, config: Option<&str>, tests: &[&str]) -> String {
    // Bun treats a path without `./` as a name filter.
    let argument = |path: &str| if runner.module == "bun:test" { quoted(&format!("./{path}")) } else { quoted(path) };
    let launcher = paths::ancestors(dir).find_map(|dir| LAUNCHERS.iter().find(|(lock, _)| graph.has(dir, lock)));
    let launcher = (!runner.is_builtin).then(|| launcher.map_or("npx", |(_, launcher)| launcher));
    let files = tests.iter().filter_map(|test| paths::below(test, dir)).map(argument);
    let config = config.and_then(|path| paths::below(path, dir)).map(|path| format!("--config {}", quoted(path)));
    let words: Vec<_> =
        launcher.into_iter().chain([runner.command]).map(str::to_owned).chain(config).chain(files).collect();
    in_folder(dir, &words.join(" "))
}

/// A runner, and the folder to start it in.
type RunnerInDir<'g> = (Runner, &'g str);

struct Finder<'g> {
    graph: &'g Graph,
    configured: FxHashMap<(Runner, &'g str), bool>,
    by_folder: FxHashMap<(Option<Runner>, &'g str), Option<RunnerInDir<'g>>>,
}

impl<'g> Finder<'g> {
    fn new(graph: &'g Graph) -> Self {
        Self { graph, configured: FxHashMap::default(), by_folder: FxHashMap::default() }
    }

    fn runner_of(&mut self, test: FileId) -> Option<RunnerInDir<'g>> {
        let (graph, file) = (self.graph, &self.graph[test]);
        let imports = |id: FileId, runner: Runner| {
            graph[id].facts().imports.iter().any(|import| import.specifier == runner.module)
        };
        // Playwright tests often import `test` from a fixtures file instead of from Playwright.
        let has_fixtures = || graph.imported(test).any(|id| graph[id].role != Role::Code && imports(id, PLAYWRIGHT));
        let imported =
            RUNNERS.into_iter().find(|&runner| imports(test, runner)).or_else(|| has_fixtures().then_some(PLAYWRIGHT));
        let is_marked = |marks: &[&str]| paths::name(&file.path).split('.').skip(1).any(|part| marks.contains(&part));
        let imported = match imported {
            Some(VITEST) if is_marked(&["test-d", "spec-d"]) => Some(VITEST_FOR_TYPES),
            // Type tests and Cypress tests are not run by the package's usual runner.
            None if is_marked(&["test-d", "spec-d", "tst", "cy"]) => return None,
            other => other,
        };
        let key = (imported, paths::parent(&file.path));
        if let Some(&known) = self.by_folder.get(&key) {
            return known;
        }
        let runner = key.0.or_else(|| self.declared_runner(&file.path));
        let found = runner.map(|runner| self.place(runner, &file.path));
        self.by_folder.insert(key, found);
        found
    }

    fn declared_runner(&self, test: &str) -> Option<Runner> {
        let usual = || RUNNERS.into_iter().filter(|runner| !runner.package.is_empty());
        self.graph.layout.manifests_of(test).find_map(|(_, manifest)| {
            let script = manifest.test_script();
            let builtin = RUNNERS.into_iter().find(|runner| runner.is_builtin && script.contains(runner.command));
            let scripted = usual().find(|runner| script.split([' ', '/']).any(|word| word == runner.package));
            scripted.or(builtin).or_else(|| usual().find(|runner| manifest.depends_on(runner.package)))
        })
    }

    fn place(&mut self, runner: Runner, test: &'g str) -> RunnerInDir<'g> {
        let manifests = || self.graph.layout.manifests_of(test);
        let package = manifests().next().map_or("", |(dir, _)| dir);
        if runner.is_builtin {
            let uses_tsx = runner == NODE && manifests().any(|(_, manifest)| manifest.test_script().contains("tsx"));
            return (if uses_tsx { NODE_WITH_TSX } else { runner }, package);
        }
        let scripted = manifests().find(|(_, manifest)| {
            manifest.0.get(runner.package).is_some() || manifest.test_script().contains(runner.package)
        });
        let scripted = scripted.filter(|_| !runner.package.is_empty()).map(|(dir, _)| dir);
        let declaring = manifests().find(|(_, manifest)| manifest.depends_on(runner.package)).map(|(dir, _)| dir);
        let home =
            paths::ancestors(paths::parent(test)).find(|&dir| Some(dir) == scripted || self.has_config(runner, dir));
        (runner, home.or(declaring).unwrap_or(package))
    }

    fn has_config(&mut self, runner: Runner, dir: &'g str) -> bool {
        let graph = self.graph;
        *self.configured.entry((runner, dir)).or_insert_with(|| {
            let stems = runner.configs.iter();
            let mut names = stems.flat_map(|stem| CONFIG_EXTENSIONS.map(|extension| format!("{stem}.{extension}")));
            names.any(|name| graph.has(dir, &name))
        })
    }

    fn has_any_config(&mut self, dir: &'g str) -> bool {
        RUNNERS.into_iter().any(|runner| self.has_config(runner, dir))
    }
}
