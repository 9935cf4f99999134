//! One ranking for lessons and concepts: by the code that a text cites, its neighbours, and its words.

mod citation;
mod cited_paths;
mod index;
mod rank;
mod words;

pub use self::citation::{Citation, citations, is_glob};
pub use self::cited_paths::{CitedFiles, CitedPaths, fixed_part, has_lost};
pub use self::index::{Document, Index};
pub use self::rank::{Hit, Query, Ranking};
pub use self::words::{is_stop_word, terms};
