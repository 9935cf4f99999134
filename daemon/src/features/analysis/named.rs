//! Analyses targets that the user named, as opposed to a change.

use std::collections::BTreeMap;
use std::sync::Arc;

use nexus_api::{DiffQuery, Problem, TargetQuery};
use nexus_git::Blob;
use nexus_graph::blast::{self, Blind, Level, Part, Radius, Scope, Seed, Subject, Uncertainty, Verdict};
use nexus_graph::{Content, Graph, Path};
use nexus_syntax::{DeclarationKind, FileClass, Name, Outline};

use super::selector::Selector;
use super::{Analyzer, Outcome, mentions};
use crate::common::Result;
use crate::index::Located;

/// The files and symbols that the user's targets resolve to.
#[derive(Default)]
struct Targets<'t> {
    files: Vec<(Path, Selector<'t>, Option<Arc<Outline>>)>,
    labels: Vec<String>,
    /// The last known content of the targets that have been deleted.
    deleted: BTreeMap<Path, Option<Content>>,
    unindexed: Vec<Uncertainty>,
}

impl Analyzer<'_> {
    pub(super) fn named_outcome(&mut self, query: &TargetQuery, diff: &DiffQuery, scope: Scope) -> Result<Outcome> {
        let cwd = self.tree.cwd.clone();
        let listed =
            query.files.iter().flat_map(|files| files.split(',')).map(str::trim).filter(|file| !file.is_empty());
        let input: Vec<_> = query
            .target
            .iter()
            .map(|target| (cwd.as_str(), target.as_str()))
            .chain(listed.map(|file| ("", file)))
            .collect();
        if input.is_empty() || input.iter().any(|(_, target)| target.is_empty()) {
            return Err(Problem::bad_input("empty-target", "a target is empty")
                .hint("name a file, or nothing at all for the change"));
        }
        let mut targets = Targets::default();
        for (dir, target) in input {
            self.add_target(dir, target, diff, &mut targets)?;
        }
        let Targets { files, labels, deleted, mut unindexed } = targets;
        let paths: Vec<_> = files.iter().map(|(path, ..)| path.clone()).collect();
        unindexed.extend(self.memo.spellings.uncertainties(&self.tree.graph, &paths, &self.tree.root));
        let notes: Vec<_> = deleted
            .keys()
            .map(|path| format!("{path} is deleted; these are the files that still refer to it"))
            .collect();
        let is_plain = deleted.is_empty() && unindexed.is_empty();

        let analyse = |graph: &mut Graph, _: &[Path]| radius_of(graph, &files, unindexed, notes, scope);
        let (mut outcome, symbols) =
            self.tree.graph.suppose(deleted.into_iter().collect(), &self.tree.root, analyse)?;
        self.order_by_words(&mut outcome.radius.tests, symbols.iter().map(|(file, name)| (&**file, name.as_str())));
        outcome.targets = labels;
        let unknown = outcome
            .uncertainties
            .iter()
            .filter(|uncertainty| matches!(uncertainty.kind, Blind::NotAnalysed | Blind::AutoImport));
        let unknown: Vec<_> = unknown.filter_map(|uncertainty| uncertainty.file.as_ref()).collect();
        outcome.depends_only_on_graph = is_plain && unknown.is_empty();
        outcome.mentions = mentions::mentioning(self.tree, &unknown, &symbols, &outcome.radius.reach);
        Ok(outcome)
    }

    fn add_target<'t>(&mut self, dir: &str, input: &'t str, diff: &DiffQuery, targets: &mut Targets<'t>) -> Result<()> {
        // A file's own name may hold `#` or `:`, so the whole text is tried first.
        let (written, selector, located) = match (self.tree.locate(dir, input), Selector::split(input)) {
            (Ok(Located::Absent(_)) | Err(_), Some((path, selector))) => (path, selector, self.tree.locate(dir, path)?),
            (located, _) => (input, Selector::Whole, located?),
        };
        let label = |path: &str| format!("{path}{}", &input[written.len()..]);
        match located {
            Located::File(id) => {
                let file = &self.tree.graph[id];
                let read = |path: &str| self.tree.root.read_source(path);
                let needs_outline = selector.needs_outline(file);
                let outline =
                    needs_outline.then(|| self.memo.versions.outline(&file.path, file.content(), read)).flatten();
                selector.check_line(&file.path, read)?;
                targets.labels.push(label(&file.path));
                targets.files.push((file.path.clone(), selector, outline));
            }
            Located::Folder(_) if selector != Selector::Whole => {
                return Err(
                    Problem::bad_input("not-a-file", format!("{written} is a folder")).hint("name one of its files")
                );
            }
            Located::Folder(path) => {
                targets.labels.push(format!("{}/", if path.is_empty() { "." } else { &path }));
                targets.files.extend(
                    self.tree
                        .graph
                        .files_below(&path)
                        .map(|id| (self.tree.graph[id].path.clone(), Selector::Whole, None)),
                );
            }
            Located::Unindexed(path, reason) => {
                targets.labels.push(label(&path));
                targets.unindexed.push(Uncertainty::about(&path, Blind::NotAnalysed, true, reason));
            }
            Located::Absent(meant) => {
                let found = meant
                    .iter()
                    .map(|path| (path, self.deleted_files_at(path, diff)))
                    .find(|(_, deleted)| !deleted.is_empty());
                let Some((path, deleted)) = found else { return Err(self.tree.no_such_file(written, &meant[0])) };
                targets.labels.push(label(path));
                for (path, content) in deleted {
                    targets.files.push((path.clone(), selector, None));
                    targets.deleted.insert(path, Some(content));
                }
            }
        }
        Ok(())
    }

    /// Returns the deleted files at a path, with the content that they had in HEAD or in the base.
    ///
    /// If git does not have the path but imports still refer to it, the result is one file without content.
    fn deleted_files_at(&mut self, path: &Path, diff: &DiffQuery) -> Vec<(Path, Content)> {
        let base = self.tree.ends(diff).ok().and_then(|ends| ends.from);
        if let Ok(git) = &self.tree.git {
            let commits = git.head().ok().and_then(|head| head.commit).into_iter().chain(base);
            if let Some(files) = commits.map(|commit| git.files_at(commit, path)).find(|files| !files.is_empty()) {
                let blobs: Vec<(&Path, Blob)> = files.iter().map(|(path, blob)| (path, *blob)).collect();
                let contents = self.memo.versions.loader(git, &self.tree.root, &self.tree.cache).contents(&blobs);
                return files
                    .iter()
                    .zip(contents)
                    .filter_map(|((path, _), content)| Some((path.clone(), content?)))
                    .collect();
            }
        }
        let unresolved = self.tree.graph.health().unresolved_imports;
        let supposed = vec![(path.clone(), Some(Content::Opaque))];
        let is_still_imported = self
            .tree
            .graph
            .suppose(supposed, &self.tree.root, |graph, _| graph.health().unresolved_imports < unresolved);
        is_still_imported.then(|| (path.clone(), Content::Opaque)).into_iter().collect()
    }
}

/// Computes the outcome for resolved targets, and also returns the symbols that they select.
fn radius_of(
    graph: &Graph,
    targets: &[(Path, Selector, Option<Arc<Outline>>)],
    unindexed: Vec<Uncertainty>,
    mut notes: Vec<String>,
    scope: Scope,
) -> Result<(Outcome, Vec<(Path, Name)>)> {
    let mut seeds = Vec::new();
    for (path, selector, outline) in targets {
        let Some(file) = graph.find(path) else { continue };
        if let members @ [_, ..] = &selector.members(&graph[file], &mut notes)?[..] {
            seeds.extend(members.iter().map(|&member| Seed { file, part: Part::Member(member), cause: 0 }));
            continue;
        }
        match selector.select(graph, file, outline.as_deref(), &mut notes)? {
            Some((file, part)) => {
                if let Part::Declaration(index) = part
                    && let method = &graph[file].facts().declarations[index as usize]
                    && method.kind == DeclarationKind::Method
                {
                    notes.push(format!("{} is a method; these are the users of its type as a whole", method.name));
                }
                seeds.push(Seed { file, part, cause: 0 });
            }
            None => seeds.extend(Seed::whole_file(graph, file, 0)),
        }
    }
    let radius = Radius::of(graph, &seeds, scope);
    if radius.reach.impacts.is_empty() && seeds.iter().any(|seed| matches!(seed.part, Part::Member(_))) {
        notes.push(
            "no code names this member, but a macro or library may still use it; ask about its type to see where"
                .into(),
        );
    }
    let changed = graph.in_order(seeds.iter().map(|seed| seed.file));
    let mut files: Vec<_> = changed
        .iter()
        .map(|&id| graph[id].path.clone())
        .chain(unindexed.iter().filter_map(|uncertainty| uncertainty.file.clone()))
        .collect();
    files.sort();
    files.dedup();
    let is_unused = radius.reach.tally().files == 0;
    let narrowed =
        seeds.iter().filter(|seed| matches!(seed.part, Part::Declaration(_) | Part::Member(_) | Part::Export(_)));
    let unused: Vec<_> = narrowed.filter(|_| is_unused).map(|seed| seed.file).collect();
    let subjects: Vec<_> =
        changed.iter().map(|&file| Subject { has_unused_symbol: unused.contains(&file), ..file.into() }).collect();
    let uncertainties = [unindexed, blast::uncertainties(graph, &subjects, &radius.reach, scope.depth)].concat();
    let mut verdict = Verdict::by_reach(radius.reach.tally());
    verdict.reasons.extend(radius.reach.outside_users(graph, changed.iter().copied()));
    if files.iter().all(|path| FileClass::of(path) == FileClass::Inert) {
        verdict.level = Level::Low;
        verdict.reasons.insert(0, "prose, images and settings for git and editors do not change what code does".into());
    }
    let symbols = seeds.iter().filter_map(|seed| {
        let facts = graph[seed.file].facts();
        let name = match seed.part {
            Part::Declaration(index) => facts.declarations[index as usize].name.clone(),
            Part::Member(member) => facts.model.full_name(member).into(),
            _ => return None,
        };
        Some((graph[seed.file].path.clone(), name))
    });
    Ok((Outcome { files, notes, ..Outcome::new(radius, verdict, uncertainties, scope) }, symbols.collect()))
}
