//! What each file held before it was edited, for whoever wants to compare an edit with the moment before it.

use std::collections::BTreeMap;

use nexus_graph::{Content, Graph, Path, Update};

/// The log stops growing past this many files, which are a checkout or a generator's work and not an edit.
pub const MAX_EDITED: usize = 500;

/// The earlier content of each edited file, which is `None` for a new one. A file stays until someone removes it.
pub type EditLog = BTreeMap<Path, Option<Content>>;

/// Call this before `updates` are applied to the graph. A file that is put back as it was leaves the log.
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
