//! Which pages cite code that has changed or gone, and which modules have no page.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use nexus_api::workflow::*;
use nexus_files::text::normalised;
use nexus_git::{Blob, Oid};
use nexus_graph::testing::Role;
use nexus_graph::{Graph, paths};
use nexus_syntax::FileClass;

use super::Planner;
use super::tracer::Tracer;
use crate::Result;
use crate::citation::{Citation, Target};
use crate::markdown::{blocks, front_value};
use crate::text::slug;

const INSTRUCTION_FILES: [&str; 6] =
    ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "copilot-instructions.md", "README.md", "CONTRIBUTING.md"];
/// Folders that hold modules, and are not one.
const CONTAINERS: [&str; 16] = [
    "src", "lib", "libs", "app", "apps", "packages", "crates", "internal", "pkg", "cmd", "modules", "services", "main",
    "java", "com", "org",
];
const NOT_MODULES: [&str; 8] = ["docs", "doc", "examples", "example", "benchmarks", "benches", "vendor", "third_party"];

fn is_page(path: &str) -> bool {
    let is_in_docs = paths::parent(path).split('/').any(|folder| matches!(folder, "docs" | "doc"));
    is_in_docs && (path.ends_with(".md") || path.ends_with(".mdx"))
        || INSTRUCTION_FILES.contains(&paths::name(path))
        || path.ends_with(".mdc")
}

fn is_code(path: &str) -> bool {
    matches!(FileClass::of(path), FileClass::Source | FileClass::ForeignCode) && !path.ends_with(".mdx")
}

/// Each citation with the text that it is written as. A path is tried from the page's folder too.
fn citations(page: &str, source: &str) -> Vec<(Citation, String)> {
    let mut found = Vec::new();
    for block in blocks(source, |_| false) {
        let linked = block.links.iter().filter_map(|link| Citation::parse(link, page, source));
        // `page.md#heading` is a link between pages.
        let linked: Vec<_> = linked.filter(|it| !matches!(it.targets[0], Target::Symbol(_))).collect();
        let is_apart = |it: &Citation| !linked.iter().any(|link| link.range.contains(&it.range.start));
        // In a page, a bare `index.ts` is as likely to be the reader's file as ours.
        let written = Citation::all_in(&block, page, source)
            .into_iter()
            .filter(|it| is_apart(it) && (it.path.contains('/') || it.is_precise()));
        found.extend(written.collect::<Vec<_>>().into_iter().chain(linked));
    }
    // After a page or an image, `#name` is a place in it and no symbol.
    found.retain(|it| is_code(&it.path) || !matches!(it.targets[0], Target::Symbol(_)));
    found.into_iter().map(|it| (it.clone(), source[it.range].to_owned())).collect()
}

impl Planner<'_> {
    pub fn docs_status(&mut self) -> Result<Arc<DocsStatus>> {
        // The survey notices a move of HEAD.
        self.records_root();
        if let Some(known) = &self.derived().docs {
            return Ok(Arc::clone(known));
        }
        let work = self.work_snapshot()?;
        let tracer = Tracer::new(self, work)?;
        let files = self.repo.graph().files().map(|file| &*self.repo.graph()[file].path);
        let read = |page: &str| Some(normalised(&self.repo.root().read_source(page).ok()?));
        let sources: BTreeMap<_, _> =
            files.filter(|path| is_page(path)).filter_map(|page| Some((page, read(page)?))).collect();
        let cited: Vec<_> = sources
            .iter()
            .map(|(page, source)| (*page, citations(page, source)))
            .filter(|(_, found)| !found.is_empty())
            .collect();
        let head = tracer.git.head()?.commit;
        let histories = head
            .map(|head| tracer.git.histories(head, &Vec::from_iter(cited.iter().map(|(page, _)| *page))))
            .transpose()?
            .unwrap_or_default();

        let (mut pages, mut documented, mut count) = (Vec::new(), BTreeSet::new(), 0);
        for (page, citations) in cited {
            let anchors = check_page(&tracer, page, citations, histories.get(page).map_or(&[], Vec::as_slice));
            count += anchors.len();
            documented.extend(anchors.iter().filter_map(|it| Some(it.now.as_ref()?.path.clone())));
            let stale: Vec<_> = anchors
                .into_iter()
                .filter(|it| !matches!(it.state, AnchorState::Same | AnchorState::Unknown))
                .collect();
            pages.extend((!stale.is_empty()).then(|| StalePage { path: page.into(), anchors: stale }));
        }
        pages.sort_by_key(|page| std::cmp::Reverse(page.anchors.iter().map(|it| it.level).max()));
        documented.extend(sources.keys().map(|page| page.to_string()));
        let subjects = sources.iter().map(|(page, source)| {
            slug(front_value(source, "module").map_or(paths::short_name(page), |(name, _)| name))
        });
        let status = Arc::new(DocsStatus {
            pages,
            pages_read: sources.len(),
            citations: count,
            undocumented: undocumented(self.repo.graph(), &documented, &subjects.collect()),
            notes: Vec::from_iter(
                tracer
                    .git
                    .is_shallow()
                    .then(|| "the clone is shallow, so what changed before its first commit is not seen".into()),
            ),
        });
        drop(tracer);
        Ok(Arc::clone(self.derived().docs.insert(status)))
    }
}

/// A citation is followed from the commit that wrote it. Code that changed before the page's last
/// edit is taken to be known to its author; a wrong line or path never is.
fn check_page(
    tracer: &Tracer,
    page: &str,
    citations: Vec<(Citation, String)>,
    history: &[(Oid, Blob)],
) -> Vec<AnchorReport> {
    let git = tracer.git;
    let (mut births, mut is_older) = (vec![None; citations.len()], vec![true; citations.len()]);
    for (commit, blob) in history {
        let text = normalised(&git.read_blob(*blob).unwrap_or_default());
        for (at, (_, written)) in citations.iter().enumerate() {
            is_older[at] = is_older[at] && text.contains(written);
            births[at] = is_older[at].then_some(*commit).or(births[at]);
        }
        if !is_older.contains(&true) {
            break;
        }
    }
    let is_edited = history.first().map(|(_, blob)| blob.id) != git.blob_at(&tracer.work, page).map(|blob| blob.id);
    let mut anchors = Vec::new();
    for ((citation, _), birth) in citations.into_iter().zip(births) {
        let was_there =
            |path: &String| git.blob_at(&tracer.work, path).or_else(|| git.blob_of_commit(birth?, path)).is_some();
        let nearby =
            paths::ancestors(paths::parent(page)).filter_map(|dir| paths::join(dir, &citation.path)).find(was_there);
        let is_ours = nearby.is_some() || citation.is_precise() && citation.is_certain;
        let citation = Citation { path: nearby.unwrap_or(citation.path), ..citation };
        let is_folder = citation.path.ends_with('/') || !citation.is_certain;
        for trail in if is_ours || is_folder { tracer.trace(&citation, birth, |_| false) } else { Vec::new() } {
            let mut report = trail.report(&citation);
            let since_edit = || history.first().and_then(|(last, _)| tracer.step(&trail, *last, None));
            if report.state == AnchorState::Changed
                && (is_edited
                    || !is_code(&trail.path) && trail.target == Target::File
                    || since_edit().is_some_and(|it| it.is_intact()))
            {
                let is_in_place = trail.fate.now == Some((trail.path.clone(), trail.target.clone()));
                (report.state, report.level) = if is_in_place {
                    (AnchorState::Same, DriftLevel::None)
                } else {
                    (AnchorState::Moved, DriftLevel::Low)
                };
                report.detail = None;
            }
            anchors.push(report);
        }
    }
    anchors
}

/// `documented` has the cited paths and the pages; `subjects` what the pages are named after.
fn undocumented(graph: &Graph, documented: &BTreeSet<String>, subjects: &BTreeSet<String>) -> Vec<UndocumentedModule> {
    let mut sizes = BTreeMap::<&str, usize>::new();
    for file in graph.files().map(|file| &graph[file]) {
        let folders: Vec<_> = paths::ancestors(paths::parent(&file.path)).filter(|dir| !dir.is_empty()).collect();
        let module = folders.iter().rev().find(|dir| !CONTAINERS.contains(&paths::name(dir))).or(folders.first());
        let counts = file.role == Role::Code && is_code(&file.path);
        if let Some(module) =
            module.filter(|dir| counts && !dir.starts_with('.') && !NOT_MODULES.contains(&paths::name(dir)))
        {
            *sizes.entry(module).or_default() += 1;
        }
    }
    let has_page = |module: &str| {
        subjects.contains(&slug(paths::name(module)))
            || documented.iter().any(|path| paths::below(path, module).is_some())
    };
    let mut modules: Vec<_> = sizes
        .into_iter()
        .filter(|(module, _)| !has_page(module))
        .map(|(path, files)| UndocumentedModule { path: path.into(), files })
        .collect();
    modules.sort_by_key(|module| std::cmp::Reverse(module.files));
    modules
}
