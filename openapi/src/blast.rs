//! The blast radius of a target or of a change.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::memory::Lesson;
use crate::{AffectedTest, Defect};

/// Which two versions make the change. By default: from the merge base to the working tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// Start from the merge base with this revision.
    pub base: Option<String>,
    /// End at git's index, and start from HEAD unless `base` is given.
    #[serde(default)]
    #[param(required = false)]
    pub staged: bool,
    /// `A..B` for two commits, `A...B` to start from their merge base, or one commit.
    pub range: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TargetQuery {
    /// `PATH`, `DIR/`, `PATH:LINE`, `PATH#symbol` or `PATH#Type.member`; may be repeated. With none, the change.
    #[serde(default)]
    #[param(required = false)]
    pub target: Vec<String>,
    /// More targets: comma-separated, from the root.
    pub files: Option<String>,
    /// How many uses away to look; 2 unless set.
    pub depth: Option<u32>,
    /// Count every importer of a file, whatever it uses.
    #[serde(default)]
    #[param(required = false)]
    pub by_file: bool,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TaskQuery {
    /// The task's number or id.
    pub task: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    Low,
    Medium,
    /// Something may be broken, or could hide a user, and Nexus cannot tell.
    Unknown,
    High,
}

impl Level {
    pub const ALL: [Self; 4] = [Self::Low, Self::Medium, Self::Unknown, Self::High];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "LOW",
            Self::Medium => "MEDIUM",
            Self::Unknown => "UNKNOWN",
            Self::High => "HIGH",
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.as_str().eq_ignore_ascii_case(text))
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct BlastReport {
    pub root: String,
    pub level: Level,
    /// 3, 2 and 1 for each file outside tests at depth 1, 2 and deeper.
    pub score: u32,
    pub reasons: Vec<String>,
    /// False if there are uncertainties.
    pub complete: bool,
    /// The named or changed files.
    pub files: Vec<String>,
    /// The named targets, as they were understood.
    pub targets: Vec<String>,
    /// What the change is measured from; absent for named targets.
    pub base: Option<Base>,
    pub depth: u32,
    /// Whether there may be more users beyond that depth.
    #[serde(default)]
    pub cut_off: bool,
    /// Those with broken uses first, and then those with uses that were not updated.
    pub changes: Vec<Change>,
    /// Most important first: code that the change has not touched, other code, types, tests.
    pub impacts: Vec<Impact>,
    /// Lines that may use a member: they have its name, on a receiver whose type is not known. They count for no level.
    #[serde(default)]
    pub possible: Vec<PossibleUse>,
    /// From a dependency to its dependent, for each step of the impacts' chains.
    pub edges: Vec<BlastEdge>,
    /// Files that pass a changed name on without using it.
    pub barrels: Vec<String>,
    /// The imports, uses of members and calls that the change broke.
    pub problems: Vec<Defect>,
    /// The affected tests, likeliest to fail first.
    pub tests: Vec<AffectedTest>,
    /// Files that nearly always change with these, and have not.
    pub co_changes: Vec<CoChange>,
    /// Files that mention a target whose imports are not analysed.
    pub leads: Vec<String>,
    /// The lessons most relevant to these files: three, unless a limit is given.
    pub lessons: Vec<Lesson>,
    pub uncertainties: Vec<Uncertainty>,
    pub notes: Vec<String>,
    /// The lengths of the lists before any limit.
    pub totals: Totals,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Base {
    /// Such as `main` or `HEAD`.
    pub name: String,
    pub commit: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub file: String,
    /// Absent for the file as a whole.
    pub symbol: Option<String>,
    pub kind: ChangeKind,
    pub line: Option<u32>,
    pub exported: bool,
    /// The signature only gained optional parts.
    pub compatible: bool,
    /// The head of the declaration on each side that has it, on one line. Both are absent if only the body changed.
    pub before: Option<String>,
    pub after: Option<String>,
    /// For what was removed: the symbol that was added with the same head under another name.
    pub renamed_to: Option<String>,
    /// Absent unless code that worked may have to follow it.
    pub uses: Option<Uses>,
    /// The file's earlier path, on the change that records its move.
    pub renamed_from: Option<String>,
    /// Files that use it directly, tests included.
    pub users: usize,
    /// It is code, and no test reaches it.
    pub untested: bool,
}

/// How the uses of a change stand.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Uses {
    /// These are among the report's `problems`.
    pub broken: usize,
    /// In a function, member or declaration that was edited too.
    pub updated: usize,
    /// The rest. Nexus cannot tell whether they still fit.
    pub not_updated: usize,
    /// Where those are.
    pub to_check: Vec<PossibleUse>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Signature,
    Body,
    /// Top-level code, or a file that is not parsed.
    Module,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Impact {
    pub file: String,
    pub depth: u32,
    /// From the changed file to this one, both included, through any barrels. At most 50 files.
    pub via: Vec<String>,
    /// How many files of a longer chain are left out of `via` after its first. `edges` has them all.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub via_omitted: usize,
    pub direct: bool,
    /// A test, or a helper or fixture of tests.
    pub test: bool,
    /// It is kept with tests, but is no test itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub support: bool,
    /// Only the compiler can notice.
    pub type_only: bool,
    /// The change edits this file too.
    pub touched: bool,
    /// Where it uses what changed.
    pub line: Option<u32>,
    /// The name that it uses, unless it takes a whole module.
    pub symbol: Option<String>,
    /// Each place where it uses a member. Empty if it is affected through its imports alone.
    #[serde(default)]
    pub uses: Vec<MemberUse>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct MemberUse {
    pub line: u32,
    /// Of the member's name, counted from 1; always 1 for `implements`.
    pub column: u32,
    pub kind: UseKind,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum UseKind {
    /// The name means this very member.
    Bound,
    /// It means a member of an interface or base type, which this one implements.
    Dispatched,
    /// It declares a member that overrides or implements this one.
    Implements,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PossibleUse {
    pub file: String,
    pub line: u32,
    /// What a change may have broken there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct BlastEdge {
    pub from: String,
    pub to: String,
    pub depth: u32,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct CoChange {
    pub file: String,
    /// The changed file that it goes with.
    pub with: String,
    /// Commits that changed both, of the `commits` that changed `with`.
    pub together: usize,
    pub commits: usize,
}

/// Something that Nexus could not see.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Uncertainty {
    /// `git`, `not-analysed`, `broken-file`, `broken-config`, `globals`, `auto-import`, `entry`,
    /// `unresolved-import`, `computed-import` or `depth`.
    pub kind: String,
    pub file: Option<String>,
    pub message: String,
    /// It could hide a user of this very change, and so makes a level below HIGH into UNKNOWN.
    pub decisive: bool,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    pub files: usize,
    pub changes: usize,
    /// Changes that code may have to follow.
    #[serde(default)]
    pub obliging: usize,
    pub untested: usize,
    pub impacts: usize,
    /// Impacts that are neither tests nor type-only.
    pub users: usize,
    pub type_only: usize,
    /// Impacts that are kept with tests, but are no tests themselves.
    #[serde(default)]
    pub support: usize,
    #[serde(default)]
    pub possible: usize,
    pub barrels: usize,
    pub problems: usize,
    pub tests: usize,
    pub co_changes: usize,
    pub leads: usize,
    pub lessons: usize,
    pub uncertainties: usize,
}

/// The files that import one file.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    pub file: String,
    pub dependents: Vec<String>,
    pub total: usize,
    pub uncertainties: Vec<Uncertainty>,
}
