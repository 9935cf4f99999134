//! Work that is handed to OpenCode, in the foreground or as a job.

use crate::http::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
