//! Builds the commands that run tests in Python, Go, Rust and the JVM languages.

use std::collections::BTreeSet;

use nexus_syntax::Runner;

use super::go::custom_tags;
use super::manifests::Manifest;
use super::python::{is_project, projects_at};
use super::rust::{PackageInDir, Tree};
use super::search::Search;
use crate::testing::{in_folder, quoted};
use crate::{File, FileId, Graph, Path, paths};

const CARGO: &str = "cargo test";

/// One test command. Invocations with the same folder and words are merged.
struct Invocation<'g> {
    dir: &'g str,
    words: Vec<String>,
    /// The Cargo features to enable. Merged invocations get all of them.
    features: BTreeSet<&'g str>,
    /// The tests to select, or `None` to run everything that the command covers.
    selection: Option<Vec<String>>,
    /// Formats `selection` as arguments.
    format_selection: fn(&[String]) -> String,
}

impl<'g> Invocation<'g> {
    fn new(
        dir: &'g str,
        words: Vec<String>,
        selection: Option<String>,
        format_selection: fn(&[String]) -> String,
    ) -> Self {
        Self { dir, words, features: BTreeSet::new(), selection: selection.map(|test| vec![test]), format_selection }
    }

    fn merge(&mut self, other: Self) {
        self.features.extend(other.features);
        self.selection = self.selection.take().zip(other.selection).map(|(mut ours, theirs)| {
            let new: Vec<_> = theirs.into_iter().filter(|test| !ours.contains(test)).collect();
            ours.extend(new);
            ours
        });
    }

    fn into_command(mut self) -> String {
        if !self.features.is_empty() {
            self.words.extend(["--features".into(), quoted(&Vec::from_iter(self.features).join(","))]);
        }
        self.words.extend(self.selection.as_deref().map(self.format_selection));
        in_folder(self.dir, &self.words.join(" "))
    }
}

/// Returns one command for each runner and project, in the order of `tests`. Tests without a runner are added to
/// `unknown`.
pub(crate) fn commands<'t>(
    graph: &Graph,
    tests: &[(FileId, &'t str)],
    changed: &[Path],
    unknown: &mut Vec<&'t str>,
) -> Vec<String> {
    let mut groups = Vec::<Invocation>::new();
    for &(test, path) in tests {
        let invocations = match graph[test].language.map_or(Runner::Unknown, |language| language.runner) {
            Runner::Pytest => vec![pytest(graph, &graph[test].path)],
            Runner::Go => Vec::from_iter(go(graph, &graph[test])),
            Runner::Cargo => cargo(graph, test).unwrap_or_default(),
            Runner::Jvm => Vec::from_iter(jvm(graph, test)),
            Runner::Unknown => Vec::new(),
        };
        if invocations.is_empty() {
            unknown.push(path);
        }
        for invocation in invocations {
            match groups.iter_mut().find(|known| (known.dir, &known.words) == (invocation.dir, &invocation.words)) {
                Some(known) => known.merge(invocation),
                None => groups.push(invocation),
            }
        }
    }
    // Also enable the features that the changed modules need, or the tests would not compile them.
    let mut tree = Tree::default();
    let is_rust = |id: &FileId| graph[*id].language.is_some_and(|language| language.runner == Runner::Cargo);
    for mut search in changed.iter().filter_map(|path| Search::new(graph, graph.find(path).filter(is_rust)?)) {
        let (id, located) = (search.id, PackageInDir::around(graph, &search.file.path));
        let wanted = tree.features_of(&mut search, id);
        for group in groups.iter_mut().filter(|group| group.dir == located.dir && group.words[0] == CARGO) {
            group.features.extend(wanted.iter().filter(|feature| located.package.needs_enabling(feature)));
        }
    }
    groups.into_iter().map(Invocation::into_command).collect()
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

fn listed(selections: &[String]) -> String {
    selections.iter().map(|selection| quoted(selection)).collect::<Vec<_>>().join(" ")
}

fn pytest<'g>(graph: &'g Graph, path: &'g str) -> Invocation<'g> {
    let is_configured =
        |dir: &&str| projects_at(graph, dir).any(|project| project.configures_pytest) || graph.has(dir, "pytest.ini");
    let configured = paths::ancestors(paths::parent(path)).find(is_configured);
    // Start in the project's folder, as tests expect. pytest finds a config further down by itself.
    let mut outer = paths::ancestors(configured.unwrap_or(paths::parent(path)));
    let dir = outer.find(|dir| is_project(graph, dir)).or(configured).unwrap_or("");
    let launchers = [("uv.lock", "uv run pytest"), ("poetry.lock", "poetry run pytest")];
    let launcher = paths::ancestors(dir).find_map(|dir| launchers.iter().find(|(lock, _)| graph.has(dir, lock)));
    let words = words(launcher.map_or("python3 -m pytest", |(_, command)| command));
    Invocation::new(dir, words, paths::below(path, dir).map(str::to_owned), listed)
}

/// Builds the `go test` command. Tags are not merged across tests, because a tag can also exclude a file.
fn go<'g>(graph: &'g Graph, test: &'g File) -> Option<Invocation<'g>> {
    let dir = paths::ancestors(paths::parent(&test.path)).find(|dir| graph.has(dir, "go.mod")).unwrap_or("");
    let package = paths::below(paths::parent(&test.path), dir)?;
    let (mut words, tags) = (words("go test"), custom_tags(test));
    if !tags.is_empty() {
        words.extend(["-tags".into(), quoted(&tags.join(","))]);
    }
    Some(Invocation::new(
        dir,
        words,
        Some(if package.is_empty() { ".".into() } else { format!("./{package}") }),
        listed,
    ))
}

fn cargo(graph: &Graph, test: FileId) -> Option<Vec<Invocation<'_>>> {
    let (mut search, mut tree, facts) = (Search::new(graph, test)?, Tree::default(), graph[test].facts());
    let (root, true) = tree.root(&mut search, test) else { return None };
    let located = PackageInDir::around(graph, &graph[root].path);
    let (kind, name) = located.target_at(&graph[root].path).filter(|(kind, _)| *kind != "build")?;
    let wanted = tree.features_of(&mut search, test).into_iter().chain(located.package.required_features(kind, name));
    let features: BTreeSet<_> = wanted.filter(|feature| located.package.needs_enabling(feature)).collect();
    let invocation = |target: &str, selection| Invocation {
        features: features.clone(),
        ..Invocation::new(located.dir, vec![CARGO.into(), target.into()], selection, |filters| {
            format!("-- {}", listed(filters))
        })
    };
    // Select the tests by their module path. Tests in a crate's root file have none, so the whole target runs.
    let modules = tree.path_of(&mut search, test);
    let selection = (!modules.is_empty()).then(|| format!("{}::", modules.join("::")));
    let target = if kind == "lib" { "--lib".into() } else { format!("--{kind} {}", quoted(name)) };
    let tests = facts.declares_tests.then(|| invocation(&target, selection));
    // We do not know what a doctest uses, so all doctests of the crate run.
    let doctests = (kind == "lib" && facts.language_facts().has_doctests).then(|| invocation("--doc", None));
    Some(tests.into_iter().chain(doctests).collect())
}

fn jvm(graph: &Graph, test: FileId) -> Option<Invocation<'_>> {
    let file = &graph[test];
    let has_gradle = |dir: &str, stem: &str| {
        graph.has(dir, &format!("{stem}.gradle")) || graph.has(dir, &format!("{stem}.gradle.kts"))
    };
    let is_module = |dir: &&str| graph.has(dir, "pom.xml") || has_gradle(dir, "build") || has_gradle(dir, "settings");
    let nearest = paths::ancestors(paths::parent(&file.path)).find(is_module)?;
    let selection = Some(file.language?.join(file.facts().package(), paths::short_name(&file.path)).into());
    if graph.has(nearest, "pom.xml") {
        // Start from the outermost project that lists this module, so that the modules it needs are built too.
        let mut dir = nearest;
        for (outer, manifest) in graph.manifests.around(nearest, "pom.xml") {
            let Some(Manifest::Maven(modules)) = manifest else { continue };
            if modules.iter().any(|module| paths::join(outer, module).as_deref() == Some(dir)) {
                dir = outer;
            }
        }
        let mut words = words(if graph.has(dir, "mvnw") { "./mvnw test" } else { "mvn test" });
        if dir != nearest {
            let module = quoted(paths::below(nearest, dir)?);
            words.extend(["-pl".into(), module, "-am".into(), "-Dsurefire.failIfNoSpecifiedTests=false".into()]);
        }
        return Some(Invocation::new(dir, words, selection, |classes| {
            format!("-Dtest={}", quoted(&classes.join(",")))
        }));
    }
    // A Gradle subproject may have no build file, so take the folder that holds `src`.
    let dir = paths::ancestors(nearest).find(|dir| has_gradle(dir, "settings")).unwrap_or(nearest);
    let inside = format!("/{}", paths::below(&file.path, dir)?);
    let (project, sources) = inside.split_once("/src/").unwrap_or(("", "test"));
    let task = sources.split('/').next().filter(|set| set.ends_with("Test") && *set != "commonTest").unwrap_or("test");
    let launcher = if graph.has(dir, "gradlew") { "./gradlew" } else { "gradle" };
    let words = vec![launcher.into(), quoted(&format!("{}:{task}", project.replace('/', ":")))];
    let format_selection = |classes: &[String]| {
        classes.iter().map(|class| format!("--tests {}", quoted(class))).collect::<Vec<_>>().join(" ")
    };
    Some(Invocation::new(dir, words, selection, format_selection))
}
