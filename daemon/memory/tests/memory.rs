//! Tests the rules of memory on a folder, without a daemon or git.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use nexus_api::Problem;
use nexus_api::memory::{Lesson, NewLesson, NewNote};
use nexus_files::Root;
use nexus_graph::{Content, Graph, Path};
use nexus_memory::lessons::LESSONS_FILE;
use nexus_memory::search::Index;
use nexus_memory::{Change, Head, Memory, Renames, Repository, ResolvedPath, State, Wait};

/// A repository whose files and history are given, not read.
struct Listed<'l> {
    root: Root,
    graph: Graph,
    removals: &'l BTreeMap<Path, Vec<Path>>,
}

impl Repository for Listed<'_> {
    fn root(&self) -> &Root {
        &self.root
    }

    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn generation(&self) -> u64 {
        1
    }

    fn head(&self) -> Head {
        Head::default()
    }

    fn resolve(&self, input: &str) -> Result<ResolvedPath, Problem> {
        Ok(ResolvedPath { path: input.into(), is_present: self.graph.find(input).is_some() })
    }

    fn no_such_file(&self, input: &str, _: &str) -> Problem {
        Problem::bad_input("no-such-file", input)
    }

    fn may_exist(&self, _: &str) -> bool {
        false
    }

    fn renames(&self) -> Renames<'_> {
        Renames { removals: self.removals, version: 1, is_reading: false }
    }

    fn follow_renames(&mut self, _: &[String], _: Wait) {}

    fn change(&mut self) -> Result<Change, Problem> {
        Err(Problem::bad_input("no-git", "there is no history"))
    }

    fn blast_summary(&mut self, _: Vec<String>) -> Result<Option<String>, Problem> {
        Ok(None)
    }

    fn load_index(&self, _: &str) -> Option<Arc<Index>> {
        None
    }

    fn save_index(&self, _: &str, _: Arc<Index>) {}
}

struct Project {
    folder: tempfile::TempDir,
    files: Vec<&'static str>,
    removals: BTreeMap<Path, Vec<Path>>,
}

impl Project {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), files: vec!["src/cart.ts", "src/tax.ts"], removals: [].into() }
    }

    fn ask<T>(&self, question: impl FnOnce(&mut Memory) -> T) -> T {
        let (root, mut graph) = (Root::new(self.folder.path().into()), Graph::default());
        graph.apply(self.files.iter().map(|&path| (path.into(), Some(Content::Opaque))).collect(), &root);
        let repository = Listed { root, graph, removals: &self.removals };
        question(&mut Memory::new(repository, &mut State::default(), self.folder.path().into()))
    }

    fn add_lesson(&self, text: &str, file: &str) -> Lesson {
        let lesson = NewLesson { text: text.into(), files: vec![file.into()], ..NewLesson::default() };
        self.ask(|memory| memory.add_lesson(&lesson)).unwrap()
    }

    fn lessons_about(&self, file: &str) -> Vec<String> {
        self.ask(|memory| memory.relevant_lessons(&[file], "", 1)).into_iter().map(|lesson| lesson.id).collect()
    }
}

#[test]
fn a_lesson_follows_its_file_and_goes_stale_with_it() {
    let mut project = Project::new();
    let cart = project.add_lesson("Totals are in cents.", "src/cart.ts");
    let tax = project.add_lesson("Rates differ by region.", "src/tax.ts");
    assert_eq!(project.lessons_about("src/cart.ts"), [cart.id.as_str()]);

    project.files = vec!["shop/basket.ts"];
    project.removals = [("src/cart.ts".into(), vec!["shop/basket.ts".into()]), ("src/tax.ts".into(), vec![])].into();
    assert_eq!(project.lessons_about("shop/basket.ts"), [cart.id.as_str()]);
    let is_stale = |id| project.ask(|memory| memory.show_lesson(id)).unwrap().stale;
    assert_eq!((is_stale(&cart.id), is_stale(&tax.id)), (false, true));
}

#[test]
fn removing_a_lesson_keeps_the_bytes_of_the_others() {
    let project = Project::new();
    let file = project.folder.path().join(LESSONS_FILE);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, "- Keep `src/cart.ts` pure.\r\n- Round in `src/tax.ts`.\r\n").unwrap();
    let id = project.lessons_about("src/tax.ts").remove(0);
    project.ask(|memory| memory.remove_lesson(&id)).unwrap();
    assert_eq!(fs::read_to_string(file).unwrap(), "- Keep `src/cart.ts` pure.\r\n");
}

#[test]
fn a_note_stays_until_it_is_removed() {
    let project = Project::new();
    for text in ["Keep the API.", "Use cents."] {
        project.ask(|memory| memory.add_note(&NewNote { text: text.into(), ..NewNote::default() })).unwrap();
    }
    let first = project.ask(|memory| memory.notes()).unwrap().remove(0);
    let left = project.ask(|memory| memory.remove_notes(Some(&first.id))).unwrap().notes;
    assert_eq!((&*first.text, left.len(), &*left[0].text), ("Keep the API.", 1, "Use cents."));
}
