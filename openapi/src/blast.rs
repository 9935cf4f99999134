//! The blast radius of a target or of a change: the code that it can affect.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::memory::Lesson;
use crate::{AffectedTest, Defect};

/// The two versions to compare. By default, the merge base and the working tree.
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
    /// `PATH`, `DIR/`, `PATH:LINE`, `PATH#symbol` or `PATH#Type.member`; may be repeated. By default, the current
    /// change.
    #[serde(default)]
    #[param(required = false)]
    pub target: Vec<String>,
    /// More targets, separated by commas and relative to the repository's root.
    pub files: Option<String>,
    /// How many levels of users to follow, where 1 is direct users only; 2 unless given.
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
    /// Nexus cannot tell the risk, because something that it could not analyse may be broken or may use the change.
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
    /// The weighted number of affected files outside tests: each adds 3 at depth 1, 2 at depth 2, and 1 if deeper.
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
    /// Whether there may be more users beyond `depth`.
    #[serde(default)]
    pub cut_off: bool,
    /// The changed symbols and files: first those with broken uses, then those with uses that were not updated.
    pub changes: Vec<Change>,
    /// The affected files, most important first: code that the change has not touched, other code, types, tests.
    pub impacts: Vec<Impact>,
    /// Lines that may use a changed member: they name it on a receiver of unknown type. They do not affect `level`.
    #[serde(default)]
    pub possible: Vec<PossibleUse>,
    /// An edge from a dependency to its dependent for each step in the impacts' `via` chains.
    pub edges: Vec<BlastEdge>,
    /// Files that re-export a changed name without using it.
    pub barrels: Vec<String>,
    /// The imports, uses of members and calls that the change broke.
    pub problems: Vec<Defect>,
    /// The affected tests, likeliest to fail first.
    pub tests: Vec<AffectedTest>,
    /// Files that the git history shows nearly always changing with `files`, and that are unchanged.
    pub co_changes: Vec<CoChange>,
    /// Files whose text mentions a target whose users cannot be found through imports. They are worth checking.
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
    /// The revision's name, such as `main` or `HEAD`.
    pub name: String,
    pub commit: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub file: String,
    /// The changed declaration. Absent if the change is to the file as a whole.
    pub symbol: Option<String>,
    pub kind: ChangeKind,
    pub line: Option<u32>,
    pub exported: bool,
    /// The signature only gained optional parts.
    pub compatible: bool,
    /// The declaration's signature before the change, on one line, as `after` is the one after it. Both are absent if
    /// only the body changed.
    pub before: Option<String>,
    pub after: Option<String>,
    /// For a removed symbol, its likely new name: that of an added symbol with the same signature.
    pub renamed_to: Option<String>,
    /// The state of the symbol's uses. Absent unless the change may require its users to be updated.
    pub uses: Option<Uses>,
    /// The file's earlier path, on the change that records its move.
    pub renamed_from: Option<String>,
    /// The number of files that use the changed code directly, tests included.
    pub users: usize,
    /// The change is to code that no test reaches.
    pub untested: bool,
}

/// The uses of a changed symbol, counted by whether they were updated with it.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Uses {
    /// The number of broken uses. They are listed in the report's `problems`.
    pub broken: usize,
    /// The number of uses in a function, member or declaration that was edited too.
    pub updated: usize,
    /// The number of other uses. Nexus cannot tell whether they still work.
    pub not_updated: usize,
    /// The locations of the uses that were not updated.
    pub to_check: Vec<PossibleUse>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Signature,
    Body,
    /// A change to top-level code, or to a file that is not parsed.
    Module,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Impact {
    pub file: String,
    pub depth: u32,
    /// The chain of files from the changed one to this one, both included, with any that only re-export. At most 50.
    pub via: Vec<String>,
    /// How many files of a longer chain are left out of `via` after its first. `edges` has them all.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub via_omitted: usize,
    pub direct: bool,
    /// The file is a test, or a helper or fixture of tests.
    pub test: bool,
    /// The file is a helper or fixture of tests, and not a test itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub support: bool,
    /// The file depends on the change only through types, so it is not affected at run time.
    pub type_only: bool,
    /// The change edits this file too.
    pub touched: bool,
    /// The line on which the file uses what changed.
    pub line: Option<u32>,
    /// The name that the file uses. Absent if it uses a whole module.
    pub symbol: Option<String>,
    /// Each place where the file uses a member. Empty if it is affected through its imports alone.
    #[serde(default)]
    pub uses: Vec<MemberUse>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct MemberUse {
    pub line: u32,
    /// The column of the member's name, counted from 1; always 1 for `implements`.
    pub column: u32,
    pub kind: UseKind,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum UseKind {
    /// The use refers to this member directly.
    Bound,
    /// The use refers to a member of an interface or base type, which this member implements.
    Dispatched,
    /// The line declares a member that overrides or implements this one.
    Implements,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PossibleUse {
    pub file: String,
    pub line: u32,
    /// What the change may have broken on this line.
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
    /// The changed file that `file` usually changes with.
    pub with: String,
    /// The number of commits that changed both files, out of the `commits` that changed `with`.
    pub together: usize,
    pub commits: usize,
}

/// Something that Nexus could not analyse, and that may make the answer incomplete.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Uncertainty {
    /// `git`, `not-analysed`, `broken-file`, `broken-config`, `globals`, `auto-import`, `entry`,
    /// `unresolved-import`, `computed-import` or `depth`.
    pub kind: String,
    pub file: Option<String>,
    pub message: String,
    /// The uncertainty could hide a user of this change, so a level below HIGH becomes UNKNOWN.
    pub decisive: bool,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    pub files: usize,
    pub changes: usize,
    /// The number of changes that may require their users to be updated.
    #[serde(default)]
    pub obliging: usize,
    pub untested: usize,
    pub impacts: usize,
    /// The number of impacts that are neither tests nor type-only.
    pub users: usize,
    pub type_only: usize,
    /// The number of impacts that are helpers or fixtures of tests.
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
