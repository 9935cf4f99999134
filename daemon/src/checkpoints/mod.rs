//! The progress log of long work, and its dashboard.

use crate::http::Routes;

pub fn routes() -> Routes {
    Routes::new()
}

#[derive(Default)]
pub struct Logs {}
