//! Questions about the graph itself.

mod declarations;
mod export;
mod files;
mod imports;

pub use self::declarations::{find, outline};
pub use self::export::graph_document;
pub use self::files::{refresh_graph_files, write_graph_files};
pub use self::imports::{cycles, deps, hubs, unresolved, why};
