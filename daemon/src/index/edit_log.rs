//! Records what each file held before it was edited, so that hooks can compare an edit with the file before it.

use std::collections::BTreeMap;

use nexus_graph::{Content, Graph, Path, Update};

/// The log stops growing at this many files. So many changes come from a checkout or a generator, not from an edit.
pub const MAX_EDITED: usize = 500;

/// The earlier content of each edited file, which is `None` for a new file. An entry stays until a hook takes it.
pub type EditLog = BTreeMap<Path, Option<Content>>;

/// Logs the content that `updates` are about to replace. A file that is put back as it was leaves the log.
pub(super) fn record(log: &mut EditLog, graph: &Graph, updates: &[Update]) {
    for (path, content) in updates {
        if log.len() > MAX_EDITED {
            return;
        }
        let old = log.entry(path.clone()).or_insert_with(|| graph.content_at(path));
        let is_as_it_was = match (old, content) {
            (Some(Content::Parsed { hash: old, .. }), Some(Content::Parsed { hash, .. })) => old == hash,
            (old, new) => old.is_none() && new.is_none(),
        };
        if is_as_it_was {
            log.remove(path);
        }
    }
}
