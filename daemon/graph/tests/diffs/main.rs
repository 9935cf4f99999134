//! Tests what a diff changes and breaks, without git or a daemon.
//!
//! Each version is a project in one string, where a `--- path` line starts a file. The new version holds only the files
//! that differ, and an empty file stands for a deletion.

mod arguments;
mod compiled;
mod implementations;
mod imports;
mod members;
mod omissions;
mod removed;
mod verdicts;
mod visibility;

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use nexus_graph::blast::Scope;
use nexus_graph::check::{Lack, Mismatch, Problem};
use nexus_graph::diff::{Analysis, Diff, FileDiff, Version};
use nexus_graph::{Content, Files, Graph};
use nexus_syntax::Dialect;

struct Sources(BTreeMap<String, String>);

impl Files for Sources {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.0.get(path).map(|text| text.clone().into_bytes())
    }
}

impl Sources {
    fn of(fixture: &str) -> Self {
        let fixture = format!("\n{fixture}");
        let files = fixture.split("\n--- ").skip(1).map(|file| file.split_once('\n').unwrap_or((file, "")));
        Self(files.map(|(path, text)| (path.to_owned(), format!("{}\n", text.trim_end()))).collect())
    }

    fn version(&self, path: &str) -> Option<Version> {
        let (bytes, dialect) = (self.0.get(path)?.as_bytes(), Dialect::of(path));
        let parsed = |dialect| Content::Parsed {
            hash: rustc_hash::FxBuildHasher.hash_one(bytes).into(),
            facts: Arc::new(nexus_syntax::extract(bytes, dialect)),
        };
        let outline = dialect.and_then(|dialect| nexus_syntax::outline(bytes, dialect)).map(Arc::new);
        Some(Version { path: path.into(), content: dialect.map_or(Content::Opaque, parsed), outline })
    }
}

fn analyse(before: &str, after: &str) -> Analysis {
    let (before, edits) = (Sources::of(before), Sources::of(after));
    let mut after = Sources(before.0.clone().into_iter().chain(edits.0.clone()).collect());
    after.0.retain(|path, _| edits.0.get(path).is_none_or(|text| text != "\n"));
    let edited = edits.0.keys().filter(|path| before.0.get(*path) != after.0.get(*path));
    let diff = |path: &String| FileDiff { before: before.version(path), after: after.version(path), is_edited: true };
    let files: Vec<_> = edited.map(diff).collect();
    assert!(!files.is_empty(), "the sides differ");
    let (mut graph, versions) = (Graph::default(), after.0.keys().filter_map(|path| after.version(path)));
    graph.apply(versions.map(|version| (version.path, Some(version.content))).collect(), &after);
    let diff = Diff { files: &files, before: &before, after: &after, may_exist: &|_| false };
    diff.analyse(&mut graph, Scope { listed_tests: usize::MAX, finds_new_uses: true, ..Scope::without_tests(2) })
}

/// Checks the problems, each written as `path:line subject fault`. Possible problems come last and end in `?`.
#[track_caller]
fn check_diff(before: &str, after: &str, expected: &[&str]) {
    let Analysis { problems, possible, .. } = analyse(before, after);
    let describe = |Problem { file, line, specifier, lack, .. }: &Problem| {
        let fault = match lack {
            Lack::Member(_) => "gone".into(),
            Lack::Arguments(Mismatch::TooFew { missing }, _) => format!("needs {missing}"),
            Lack::Arguments(Mismatch::TooMany { most }, _) => format!("takes {most}"),
            Lack::Arguments(Mismatch::UnknownKeyword(keyword), _) => format!("takes no {keyword}"),
            Lack::Declaration => "undeclared".into(),
            Lack::Mention(_) => "omitted".into(),
            Lack::Visibility(_) => "hidden".into(),
            Lack::Conformance(it) => format!("{:?} in {}", it.breach, it.ty.0).to_lowercase(),
            _ => "import".into(),
        };
        format!("{file}:{line} {specifier} {fault}")
    };
    let found = problems.iter().map(describe).chain(possible.iter().map(|problem| describe(problem) + "?"));
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

/// Checks the changes, each as `kind symbol: direct users`, with a `+` after the kind if it is compatible.
#[track_caller]
fn check_changes(before: &str, after: &str, expected: &[&str]) {
    let Analysis { changes, radius, .. } = analyse(before, after);
    let describe = |(change, cause): (&nexus_graph::diff::Change, u32)| {
        let (kind, mark) = (format!("{:?}", change.kind).to_lowercase(), if change.compatible { "+" } else { "" });
        let users: String = radius.reach.users_of(cause).iter().map(|(_, user, _)| format!(" {user}")).collect();
        format!("{kind}{mark} {}:{users}", change.symbol.as_deref().unwrap_or(&change.file))
    };
    assert_eq!(changes.iter().zip(0..).map(describe).collect::<Vec<_>>(), expected);
}

/// Returns the project with one piece of text replaced, for use as the new version of a diff.
#[track_caller]
fn edited(project: &str, old: &str, new: &str) -> String {
    assert!(project.contains(old), "the project has {old:?}");
    project.replacen(old, new, 1)
}

/// Runs [`check_diff`] on a project with one piece of text replaced.
#[track_caller]
fn check_edit(project: &str, old: &str, new: &str, expected: &[&str]) {
    check_diff(project, &edited(project, old, new), expected);
}
