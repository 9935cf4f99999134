//! What the baseline did before a task began, which tells the task's failures from those that it found.

use nexus_git::{Git, Oid};

use super::view::Board;
use crate::ledger::BaselineRecord;

/// A record also stands for a commit with the same code, such as the merge of its task. This many are compared.
const RECENT_RECORDS: usize = 8;

impl Board {
    pub fn baseline_at(&self, git: &Git, commit: Oid) -> Option<&BaselineRecord> {
        let (records, id) = (&self.records.ledger.baselines, commit.to_string());
        let has_same_code = |record: &&BaselineRecord| {
            git.commit(&record.commit).and_then(|recorded| self.has_same_code(git, recorded, commit)).unwrap_or(false)
        };
        let exact = records.iter().find(|record| record.commit == id);
        exact.or_else(|| records.iter().rev().take(RECENT_RECORDS).find(has_same_code))
    }

    /// The record of the code that a task's change now rests on. An earlier one may show a failure that is mended by now.
    pub fn baseline_before(&self, git: &Git, at: usize) -> Option<&BaselineRecord> {
        self.baseline_at(git, self.fork(git, at)?)
    }
}
