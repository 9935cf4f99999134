//! Finds where the work in one worktree collides with that in the others.

use std::sync::Arc;

use nexus_api::render::counted;
use nexus_api::{Defect, Findings, Question};
use nexus_git::{End, Ends, Git, Oid, Sibling};
use nexus_graph::blast::{Blind, Scope, Uncertainty};
use nexus_graph::diff::clashes;

use super::findings::findings;
use super::{Analyzer, Outcome};
use crate::common::Result;

/// Lists the other worktrees, each with the commit at which it diverged from this one.
pub fn siblings_with_forks(git: &mut Git) -> Result<Vec<(Sibling, Option<Oid>)>> {
    let (ours, siblings) = (git.head()?.commit, git.siblings()?);
    let with_fork = |sibling: Sibling| {
        let fork = ours.map(|ours| git.merge_base(ours, sibling.head.commit.as_slice())).transpose()?;
        Ok((sibling, fork.flatten()))
    };
    siblings.into_iter().map(with_fork).collect()
}

impl Analyzer<'_> {
    /// Analyses the work since `fork`. Both sides of an overlap are measured from there, as a merge would measure them.
    pub fn change_since_fork(&mut self, fork: Oid) -> Result<Arc<Outcome>> {
        let scope = Scope { finds_new_uses: true, ..Scope::without_tests(0) };
        self.change_between(Ends::new(Some(fork), "", End::WorkingTree), scope)
    }
}

#[derive(Default)]
pub struct Overlaps {
    worktrees: usize,
    problems: Vec<Defect>,
    uncertainties: Vec<Uncertainty>,
}

impl Overlaps {
    pub fn compare(&mut self, name: &str, ours: &Outcome, theirs: &Outcome) {
        self.worktrees += 1;
        self.problems.extend(clashes(&ours.footprint, &theirs.footprint, name).into_iter().map(|clash| Defect {
            file: clash.file.to_string(),
            line: clash.line.unwrap_or(1),
            kind: "overlap".into(),
            message: clash.message,
            change: None,
        }));
    }

    pub fn skip(&mut self, name: &str, cause: &str) {
        self.worktrees += 1;
        self.uncertainties.push(Uncertainty::general(Blind::Git, true, format!("{name} was not compared: {cause}")));
    }

    pub fn into_findings(self, question: &Question) -> Findings {
        let found =
            if self.problems.is_empty() { "No overlap".into() } else { counted(self.problems.len(), "overlap") };
        let summary = format!("{found} with {}.", counted(self.worktrees, "other worktree"));
        findings(question, summary, self.problems, &[], &self.uncertainties)
    }
}
