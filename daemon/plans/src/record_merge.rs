//! Decides which records are committed, and how two versions of one are merged.
//!
//! A task's done mark says that its work is on the branch. So a mark never causes a conflict, and is never carried to
//! another branch without the work.

use nexus_files::KNOWLEDGE;
use nexus_files::text::{normalised, with_text};
use nexus_graph::paths;

use super::line_merge;
use super::plan::{BRIEF_BEGIN, BRIEF_END, Edit, Mark, Plan, TASKS, Task, phased_edits, with_mark};

/// The records that Nexus commits. Any other file in these folders belongs to the user, and Nexus never commits it.
const SHARED: [&str; 7] = [
    ".opencode/plans/{PLAN.md,handovers/session-*.md}",
    ".opencode/plans/archive/*/{PLAN.md,handovers/session-*.md,tasks/*.md}",
    ".opencode/tasks/{task,phase}-[0-9]*.md",
    ".opencode/knowledge/{LESSONS.md,.gitattributes}",
    ".opencode/knowledge/{lessons,concepts}/**/*.md",
    "plans/*/{plan.md,todo.md,handovers/session-*.md}",
    "plans/*/{phases,implementation,reviews,tasks}/*.md",
];

/// Whether a path is a plan, a task's file, a handover, a lesson or a concept.
pub fn is_shared_record(path: &str) -> bool {
    SHARED.iter().any(|glob| fast_glob::glob_match(glob, path))
}

impl Plan {
    /// Returns the edits that give a task a mark, each with its file.
    pub fn mark_edits(&self, task: &Task, mark: Mark, today: &str) -> Vec<(String, Edit)> {
        if self.folder.is_none() {
            let id = task.id.clone();
            return vec![(self.file.clone(), Box::new(move |source: &str| with_mark(source, &id, mark)))];
        }
        let status = match mark {
            Mark::Done => "completed",
            Mark::Retired => "skipped",
            Mark::Reopened => "reopened",
            Mark::Open => "pending",
        };
        phased_edits(self, task, status, today)
    }
}

/// A file's content at the merge base and on each side of a merge. A version is `None` where the file does not exist.
pub struct Versions {
    pub earlier: Option<Vec<u8>>,
    pub ours: Option<Vec<u8>>,
    pub theirs: Option<Vec<u8>>,
}

pub struct Conflict;

/// The tasks whose marks are to be set aside in a merge.
pub struct Marks<'m> {
    pub plan: &'m Plan,
    pub tasks: Vec<&'m Task>,
    pub today: String,
}

impl Marks<'_> {
    fn applied(&self, path: &str, bytes: &Option<Vec<u8>>, mark: Mark) -> Option<Vec<u8>> {
        let bytes = bytes.as_ref()?;
        let edits = self.tasks.iter().flat_map(|task| self.plan.mark_edits(task, mark, &self.today));
        let text = normalised(bytes);
        let marked = edits.filter(|(file, _)| file == path).fold(text.clone(), |text, (_, edit)| edit(&text));
        Some(if marked == text { bytes.clone() } else { with_text(bytes, &marked) })
    }

    /// Merges a record along with the code. Every version gets the marks first, so that only other edits can conflict.
    pub fn merge(&self, path: &str, versions: &Versions) -> Result<Option<Vec<u8>>, Conflict> {
        if is_only_generated(path, &versions.theirs) {
            return Ok(versions.ours.clone());
        } else if is_only_generated(path, &versions.ours) {
            return Ok(versions.theirs.clone());
        }
        let [earlier, ours, theirs] =
            [&versions.earlier, &versions.ours, &versions.theirs].map(|bytes| self.applied(path, bytes, Mark::Done));
        merge(path, Versions { earlier, ours, theirs })
    }

    /// Merges a record without the code, and so without the marks.
    pub fn carry(&self, path: &str, versions: Versions) -> Result<Option<Vec<u8>>, Conflict> {
        let is_only_marked = versions.theirs == self.applied(path, &versions.earlier, Mark::Done);
        if is_only_marked || is_only_generated(path, &versions.theirs) {
            return Ok(versions.ours);
        }
        merge(path, Versions { theirs: self.applied(path, &versions.theirs, Mark::Open), ..versions })
    }
}

fn merge(path: &str, Versions { earlier, ours, theirs }: Versions) -> Result<Option<Vec<u8>>, Conflict> {
    if theirs == earlier || theirs == ours {
        return Ok(ours);
    } else if ours == earlier {
        return Ok(theirs);
    }
    // Two edits of one lesson or concept may contradict each other on any lines, so someone has to read them.
    match (earlier, ours, theirs) {
        (Some(earlier), Some(ours), Some(theirs)) if paths::below(path, KNOWLEDGE).is_none() => {
            line_merge::merge(&earlier, &ours, &theirs).map(Some).ok_or(Conflict)
        }
        _ => Err(Conflict),
    }
}

/// Whether a task's file holds nothing but its title and the part that `task start` generates.
fn is_only_generated(path: &str, bytes: &Option<Vec<u8>>) -> bool {
    let Some(text) = bytes.as_deref().filter(|_| paths::parent(path) == TASKS).map(normalised) else { return false };
    let outside = text.split_once(BRIEF_BEGIN).zip(text.rsplit_once(BRIEF_END));
    outside.is_some_and(|((before, _), (_, after))| before.trim().lines().count() == 1 && after.trim().is_empty())
}
