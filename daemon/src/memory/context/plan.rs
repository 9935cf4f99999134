//! The plan, as entries of the context.

use nexus_workspace::memory::context::Draft;

use super::Subject;
use crate::Result;
use crate::tree::WorkTree;

impl WorkTree {
    pub(super) fn add_plan(&mut self, _: Option<&str>, _: &mut Draft, _: &mut Subject) -> Result<bool> {
        Ok(true)
    }
}
