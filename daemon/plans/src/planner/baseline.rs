//! Finds the baseline's results from before a task began. They tell the task's own failures from earlier ones.

use nexus_git::{Git, Oid};

use super::view::PlanView;
use crate::ledger::BaselineRecord;

/// How many recent records are compared. A record also applies to another commit with the same code, such as a merge.
const RECENT_RECORDS: usize = 8;

impl PlanView {
    pub fn baseline_at(&self, git: &Git, commit: Oid) -> Option<&BaselineRecord> {
        let (records, id) = (&self.records.ledger.baselines, commit.to_string());
        let has_same_code = |record: &&BaselineRecord| {
            git.commit(&record.commit).and_then(|recorded| self.has_same_code(git, recorded, commit)).unwrap_or(false)
        };
        let exact = records.iter().find(|record| record.commit == id);
        exact.or_else(|| records.iter().rev().take(RECENT_RECORDS).find(has_same_code))
    }

    /// Returns the record for the commit that a task's change is now based on. An older one may show a failure that is
    /// fixed.
    pub fn baseline_before(&self, git: &Git, at: usize) -> Option<&BaselineRecord> {
        self.baseline_at(git, self.fork(git, at)?)
    }
}
