//! Spells the commands that run the tests of Python, Go, Rust and the JVM.

use nexus_syntax::Runner;

use super::manifests::Manifest;
use super::python::projects_at;
use super::rust::{Placed, Tree};
use super::search::Search;
use crate::testing::{in_folder, quoted};
use crate::{FileId, Graph, paths};

/// The words of a command, and what one test adds to them.
struct Invocation<'g> {
    dir: &'g str,
    words: Vec<String>,
    /// `None` runs all that `words` can.
    selection: Option<String>,
    spell: fn(&[String]) -> String,
}

/// One command for each runner and project, in the order of `tests`. Adds to `unknown` those that have none.
pub(crate) fn commands<'t>(graph: &Graph, tests: &[(FileId, &'t str)], unknown: &mut Vec<&'t str>) -> Vec<String> {
    let mut groups = Vec::<(Invocation, Vec<Option<String>>)>::new();
    for &(test, path) in tests {
        let Some(mut invocation) = invocation(graph, test) else {
            unknown.push(path);
            continue;
        };
        let selection = invocation.selection.take();
        match groups.iter_mut().find(|(known, _)| (known.dir, &known.words) == (invocation.dir, &invocation.words)) {
            Some((_, selections)) if selections.contains(&selection) => {}
            Some((_, selections)) => selections.push(selection),
            None => groups.push((invocation, vec![selection])),
        }
    }
    let spell = |(Invocation { dir, words, spell, .. }, selections): (Invocation, Vec<_>)| {
        let selected = selections.into_iter().collect::<Option<Vec<_>>>().map(|all| spell(&all));
        in_folder(dir, &words.into_iter().chain(selected).collect::<Vec<_>>().join(" "))
    };
    groups.into_iter().map(spell).collect()
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

fn listed(selections: &[String]) -> String {
    selections.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(" ")
}

fn invocation(graph: &Graph, test: FileId) -> Option<Invocation<'_>> {
    let path = &*graph[test].path;
    let has = |dir: &str, name: &str| graph.find(&paths::child(dir, name)).is_some();
    let above = || paths::ancestors(paths::parent(path));
    match graph[test].language?.runner {
        Runner::Pytest => {
            let configured =
                above().find(|dir| projects_at(graph, dir).any(|it| it.configures_pytest) || has(dir, "pytest.ini"));
            // pytest finds a config beside the tests by itself, and they expect to start in their project.
            let mut outer = paths::ancestors(configured.unwrap_or(paths::parent(path)));
            let is_project = |dir: &&str| ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|it| has(dir, it));
            let dir = outer.find(is_project).or(configured).unwrap_or("");
            let launchers = [("uv.lock", "uv run pytest"), ("poetry.lock", "poetry run pytest")];
            let launcher = paths::ancestors(dir).find_map(|dir| launchers.iter().find(|(lock, _)| has(dir, lock)));
            let words = words(launcher.map_or("python3 -m pytest", |(_, command)| command));
            Some(Invocation { dir, words, selection: paths::below(path, dir).map(str::to_owned), spell: listed })
        }
        Runner::Go => {
            let dir = above().find(|dir| has(dir, "go.mod")).unwrap_or("");
            let package = paths::below(paths::parent(path), dir)?;
            let selection = Some(if package.is_empty() { ".".into() } else { format!("./{package}") });
            Some(Invocation { dir, words: words("go test"), selection, spell: listed })
        }
        Runner::Cargo => cargo(graph, test),
        Runner::Jvm => jvm(graph, test),
        Runner::Unknown => None,
    }
}

fn cargo(graph: &Graph, test: FileId) -> Option<Invocation<'_>> {
    let (mut search, mut tree) = (Search::new(graph, test)?, Tree::default());
    let (root, true) = tree.root(&mut search, test) else { return None };
    let placed = Placed::around(graph, &graph[root].path);
    let mut words = words("cargo test");
    match placed.target_at(&graph[root].path)? {
        ("build", _) => return None,
        ("lib", _) => words.push("--lib".into()),
        (kind, name) => words.extend([format!("--{kind}"), quoted(name)]),
    }
    // A filter matches any part of a test's path. Those at a crate's root may have no module to name.
    let modules = tree.path_of(&mut search, test);
    let selection = (!modules.is_empty()).then(|| format!("{}::", modules.join("::")));
    Some(Invocation { dir: placed.dir, words, selection, spell: |filters| format!("-- {}", listed(filters)) })
}

fn jvm(graph: &Graph, test: FileId) -> Option<Invocation<'_>> {
    let file = &graph[test];
    let has = |dir: &str, name: &str| graph.find(&paths::child(dir, name)).is_some();
    let has_gradle =
        |dir: &str, stem: &str| has(dir, &format!("{stem}.gradle")) || has(dir, &format!("{stem}.gradle.kts"));
    let is_module = |dir: &&str| has(dir, "pom.xml") || has_gradle(dir, "build") || has_gradle(dir, "settings");
    let nearest = paths::ancestors(paths::parent(&file.path)).find(is_module)?;
    let package = file.facts().namespaces.first().map_or("", |name| name);
    let selection = Some(file.language?.join(package, paths::short_name(&file.path)).into());
    if has(nearest, "pom.xml") {
        // The outermost project that builds this module builds the modules that it needs, too.
        let mut dir = nearest;
        for (outer, manifest) in graph.manifests.around(nearest, "pom.xml") {
            let Some(Manifest::Maven(modules)) = manifest else { continue };
            if modules.iter().any(|module| paths::join(outer, module).as_deref() == Some(dir)) {
                dir = outer;
            }
        }
        let mut words = words(if has(dir, "mvnw") { "./mvnw test" } else { "mvn test" });
        if dir != nearest {
            let module = quoted(paths::below(nearest, dir)?);
            words.extend(["-pl".into(), module, "-am".into(), "-Dsurefire.failIfNoSpecifiedTests=false".into()]);
        }
        return Some(Invocation {
            dir,
            words,
            selection,
            spell: |classes| format!("-Dtest={}", quoted(&classes.join(","))),
        });
    }
    // A project needs no build file of its own, so it is the folder that holds `src`.
    let dir = paths::ancestors(nearest).find(|dir| has_gradle(dir, "settings")).unwrap_or(nearest);
    let inside = format!("/{}", paths::below(&file.path, dir)?);
    let (project, sources) = inside.split_once("/src/").unwrap_or(("", "test"));
    let task = sources.split('/').next().filter(|set| set.ends_with("Test") && *set != "commonTest").unwrap_or("test");
    let launcher = if has(dir, "gradlew") { "./gradlew" } else { "gradle" };
    let words = vec![launcher.into(), quoted(&format!("{}:{task}", project.replace('/', ":")))];
    let spell =
        |classes: &[String]| classes.iter().map(|it| format!("--tests {}", quoted(it))).collect::<Vec<_>>().join(" ");
    Some(Invocation { dir, words, selection, spell })
}
