//! Spells the commands that run the tests of Python, Go, Rust and the JVM.

use std::collections::BTreeSet;

use nexus_syntax::Runner;

use super::go::custom_tags;
use super::manifests::Manifest;
use super::python::{is_project, projects_at};
use super::rust::{Placed, Tree};
use super::search::Search;
use crate::testing::{in_folder, quoted};
use crate::{File, FileId, Graph, Path, paths};

const CARGO: &str = "cargo test";

/// The words of a command, and what its tests add to them.
struct Invocation<'g> {
    dir: &'g str,
    words: Vec<String>,
    /// Cargo's, which add up.
    features: BTreeSet<&'g str>,
    /// `None` runs all that `words` can.
    selection: Option<Vec<String>>,
    spell: fn(&[String]) -> String,
}

impl<'g> Invocation<'g> {
    fn new(dir: &'g str, words: Vec<String>, selection: Option<String>, spell: fn(&[String]) -> String) -> Self {
        Self { dir, words, features: BTreeSet::new(), selection: selection.map(|it| vec![it]), spell }
    }

    fn absorb(&mut self, other: Self) {
        self.features.extend(other.features);
        self.selection = self.selection.take().zip(other.selection).map(|(mut ours, theirs)| {
            let new: Vec<_> = theirs.into_iter().filter(|it| !ours.contains(it)).collect();
            ours.extend(new);
            ours
        });
    }

    fn into_command(mut self) -> String {
        if !self.features.is_empty() {
            self.words.extend(["--features".into(), quoted(&Vec::from_iter(self.features).join(","))]);
        }
        self.words.extend(self.selection.as_deref().map(self.spell));
        in_folder(self.dir, &self.words.join(" "))
    }
}

/// One command for each runner and project, in the order of `tests`. Adds to `unknown` those that have none.
pub(crate) fn commands<'t>(
    graph: &Graph,
    tests: &[(FileId, &'t str)],
    changed: &[Path],
    unknown: &mut Vec<&'t str>,
) -> Vec<String> {
    let mut groups = Vec::<Invocation>::new();
    for &(test, path) in tests {
        let invocations = match graph[test].language.map_or(Runner::Unknown, |it| it.runner) {
            Runner::Pytest => vec![pytest(graph, &graph[test].path)],
            Runner::Go => Vec::from_iter(go(graph, &graph[test])),
            Runner::Cargo => cargo(graph, test).unwrap_or_default(),
            Runner::Jvm => Vec::from_iter(jvm(graph, test)),
            Runner::Unknown => Vec::new(),
        };
        unknown.extend(invocations.is_empty().then_some(path));
        for invocation in invocations {
            match groups.iter_mut().find(|known| (known.dir, &known.words) == (invocation.dir, &invocation.words)) {
                Some(known) => known.absorb(invocation),
                None => groups.push(invocation),
            }
        }
    }
    // A test says nothing about a changed module that is not compiled.
    let mut tree = Tree::default();
    let is_rust = |id: &FileId| graph[*id].language.is_some_and(|it| it.runner == Runner::Cargo);
    for mut search in changed.iter().filter_map(|it| Search::new(graph, graph.find(it).filter(is_rust)?)) {
        let (id, placed) = (search.id, Placed::around(graph, &search.file.path));
        let wanted = tree.features_of(&mut search, id);
        for group in groups.iter_mut().filter(|it| it.dir == placed.dir && it.words[0] == CARGO) {
            group.features.extend(wanted.iter().filter(|it| placed.package.must_ask_for(it)));
        }
    }
    groups.into_iter().map(Invocation::into_command).collect()
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

fn listed(selections: &[String]) -> String {
    selections.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(" ")
}

fn pytest<'g>(graph: &'g Graph, path: &'g str) -> Invocation<'g> {
    let is_configured =
        |dir: &&str| projects_at(graph, dir).any(|it| it.configures_pytest) || graph.has(dir, "pytest.ini");
    let configured = paths::ancestors(paths::parent(path)).find(is_configured);
    // pytest finds a config beside the tests by itself, and they expect to start in their project.
    let mut outer = paths::ancestors(configured.unwrap_or(paths::parent(path)));
    let dir = outer.find(|dir| is_project(graph, dir)).or(configured).unwrap_or("");
    let launchers = [("uv.lock", "uv run pytest"), ("poetry.lock", "poetry run pytest")];
    let launcher = paths::ancestors(dir).find_map(|dir| launchers.iter().find(|(lock, _)| graph.has(dir, lock)));
    let words = words(launcher.map_or("python3 -m pytest", |(_, command)| command));
    Invocation::new(dir, words, paths::below(path, dir).map(str::to_owned), listed)
}

/// Tags do not add up, since one can leave a file out.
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
    let placed = Placed::around(graph, &graph[root].path);
    let (kind, name) = placed.target_at(&graph[root].path).filter(|(kind, _)| *kind != "build")?;
    let wanted = tree.features_of(&mut search, test).into_iter().chain(placed.package.required_features(kind, name));
    let features: BTreeSet<_> = wanted.filter(|it| placed.package.must_ask_for(it)).collect();
    let invocation = |target: &str, selection| Invocation {
        features: features.clone(),
        ..Invocation::new(placed.dir, vec![CARGO.into(), target.into()], selection, |it| format!("-- {}", listed(it)))
    };
    // A filter matches any part of a test's path. Those at a crate's root may have no module to name.
    let modules = tree.path_of(&mut search, test);
    let selection = (!modules.is_empty()).then(|| format!("{}::", modules.join("::")));
    let target = if kind == "lib" { "--lib".into() } else { format!("--{kind} {}", quoted(name)) };
    let tests = facts.declares_tests.then(|| invocation(&target, selection));
    // What a doctest uses is not known, so all of the crate's are run.
    let doctests = (kind == "lib" && facts.extras().has_doctests).then(|| invocation("--doc", None));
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
        // The outermost project that builds this module builds the modules that it needs, too.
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
    // A project needs no build file of its own, so it is the folder that holds `src`.
    let dir = paths::ancestors(nearest).find(|dir| has_gradle(dir, "settings")).unwrap_or(nearest);
    let inside = format!("/{}", paths::below(&file.path, dir)?);
    let (project, sources) = inside.split_once("/src/").unwrap_or(("", "test"));
    let task = sources.split('/').next().filter(|set| set.ends_with("Test") && *set != "commonTest").unwrap_or("test");
    let launcher = if graph.has(dir, "gradlew") { "./gradlew" } else { "gradle" };
    let words = vec![launcher.into(), quoted(&format!("{}:{task}", project.replace('/', ":")))];
    let spell =
        |classes: &[String]| classes.iter().map(|it| format!("--tests {}", quoted(it))).collect::<Vec<_>>().join(" ");
    Some(Invocation::new(dir, words, selection, spell))
}
