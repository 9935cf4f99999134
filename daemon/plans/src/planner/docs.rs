//! Finds the pages that cite code that has changed or is gone, and the modules that have no page.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use nexus_api::workflow::*;
use nexus_files::text::normalised;
use nexus_git::{Blob, Oid};
use nexus_graph::testing::Role;
use nexus_graph::{Graph, paths};
use nexus_syntax::FileClass;

use super::Planner;
use super::anchors::AnchorFollower;
use crate::Result;
use crate::citation::{Citation, Target};
use crate::markdown::{blocks, front_value};
use crate::text::slug;

const INSTRUCTION_FILES: [&str; 6] =
    ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "copilot-instructions.md", "README.md", "CONTRIBUTING.md"];
/// The folders that contain modules, and are not modules themselves.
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

/// Returns the citations in a page, each with the text that it is written as.
fn citations(page: &str, source: &str) -> Vec<(Citation, String)> {
    let mut found = Vec::new();
    for block in blocks(source, |_| false) {
        let linked = block.links.iter().filter_map(|link| Citation::parse(link, page, source));
        // A link such as `page.md#heading` leads to another page, and cites no symbol.
        let linked: Vec<_> = linked.filter(|link| !matches!(link.targets[0], Target::Symbol(_))).collect();
        let is_apart = |citation: &Citation| !linked.iter().any(|link| link.range.contains(&citation.range.start));
        // A bare `index.ts` is skipped, since a page may well mean a file in the reader's own project.
        let written = Citation::all_in(&block, page, source)
            .into_iter()
            .filter(|citation| is_apart(citation) && (citation.path.contains('/') || citation.is_precise()));
        found.extend(written.collect::<Vec<_>>().into_iter().chain(linked));
    }
    // After a page or an image, `#name` is a place in it and not a symbol.
    found.retain(|citation| is_code(&citation.path) || !matches!(citation.targets[0], Target::Symbol(_)));
    found.into_iter().map(|citation| (citation.clone(), source[citation.range].to_owned())).collect()
}

impl Planner<'_> {
    pub fn docs_status(&mut self) -> Result<Arc<DocsStatus>> {
        // This reloads the plan's view, which drops the cached status if HEAD has moved.
        self.records_root();
        if let Some(known) = &self.derived().docs {
            return Ok(Arc::clone(known));
        }
        let work = self.work_snapshot()?;
        let follower = AnchorFollower::new(self, work)?;
        let files = self.repo.graph().files().map(|file| &*self.repo.graph()[file].path);
        let (mut sources, mut notes) = (BTreeMap::new(), Vec::new());
        for page in files.filter(|path| is_page(path)) {
            if let Ok(bytes) = self.repo.root().read_source(page) {
                sources.insert(page, normalised(&bytes));
            } else if !self.repo.root().join(page).is_symlink() {
                notes.push(format!("{page} cannot be read or is too large, so its citations were not checked"));
            }
        }
        notes.sort();
        if follower.git.is_shallow() {
            notes.push("the clone is shallow, so what changed before its first commit is not seen".into());
        }
        let cited: Vec<_> = sources
            .iter()
            .map(|(page, source)| (*page, citations(page, source)))
            .filter(|(_, found)| !found.is_empty())
            .collect();
        let head = follower.git.head()?.commit;
        let histories = head
            .map(|head| follower.git.histories(head, &Vec::from_iter(cited.iter().map(|(page, _)| *page))))
            .transpose()?
            .unwrap_or_default();

        let (mut pages, mut documented, mut count) = (Vec::new(), BTreeSet::new(), 0);
        for (page, citations) in cited {
            let anchors = check_page(&follower, page, citations, histories.get(page).map_or(&[], Vec::as_slice));
            count += anchors.len();
            documented.extend(anchors.iter().filter_map(|anchor| Some(anchor.now.as_ref()?.path.clone())));
            let stale: Vec<_> = anchors
                .into_iter()
                .filter(|anchor| !matches!(anchor.state, AnchorState::Same | AnchorState::Unknown))
                .collect();
            if !stale.is_empty() {
                pages.push(StalePage { path: page.into(), anchors: stale });
            }
        }
        pages.sort_by_key(|page| std::cmp::Reverse(page.anchors.iter().map(|anchor| anchor.level).max()));
        documented.extend(sources.keys().map(|page| page.to_string()));
        let subjects = sources.iter().map(|(page, source)| {
            slug(front_value(source, "module").map_or(paths::short_name(page), |(name, _)| name))
        });
        let status = Arc::new(DocsStatus {
            pages,
            pages_read: sources.len(),
            citations: count,
            undocumented: undocumented(self.repo.graph(), &documented, &subjects.collect()),
            notes,
        });
        drop(follower);
        Ok(Arc::clone(self.derived().docs.insert(status)))
    }
}

/// Follows each citation of a page from the commit that wrote it.
///
/// Code that changed before the page's last edit is assumed to be known to its author. A wrong line or path is always
/// reported.
fn check_page(
    follower: &AnchorFollower,
    page: &str,
    citations: Vec<(Citation, String)>,
    history: &[(Oid, Blob)],
) -> Vec<AnchorReport> {
    let git = follower.git;
    let (mut written_in, mut is_older) = (vec![None; citations.len()], vec![true; citations.len()]);
    for (commit, blob) in history {
        let text = normalised(&git.read_blob(*blob).unwrap_or_default());
        for (at, (_, written)) in citations.iter().enumerate() {
            is_older[at] = is_older[at] && text.contains(written);
            written_in[at] = is_older[at].then_some(*commit).or(written_in[at]);
        }
        if !is_older.contains(&true) {
            break;
        }
    }
    let is_edited = history.first().map(|(_, blob)| blob.id) != git.blob_at(&follower.work, page).map(|blob| blob.id);
    let mut anchors = Vec::new();
    for ((citation, _), origin) in citations.into_iter().zip(written_in) {
        let was_there =
            |path: &String| git.blob_at(&follower.work, path).or_else(|| git.blob_of_commit(origin?, path)).is_some();
        let nearby =
            paths::ancestors(paths::parent(page)).filter_map(|dir| paths::join(dir, &citation.path)).find(was_there);
        let is_ours = nearby.is_some() || citation.is_precise() && citation.is_certain;
        let citation = Citation { path: nearby.unwrap_or(citation.path), ..citation };
        let is_folder = citation.path.ends_with('/') || !citation.is_certain;
        for followed in if is_ours || is_folder { follower.trace(&citation, origin, |_| false) } else { Vec::new() } {
            let mut report = followed.report(&citation);
            let since_edit = || history.first().and_then(|(last, _)| follower.step(&followed, *last, None));
            if report.state == AnchorState::Changed
                && (is_edited
                    || !is_code(&followed.path) && followed.target == Target::File
                    || since_edit().is_some_and(|outcome| outcome.is_intact()))
            {
                let is_in_place = followed.outcome.now == Some((followed.path.clone(), followed.target.clone()));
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

/// Lists the modules without a page. `documented` has the cited paths and the pages, and `subjects` the pages' names.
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
