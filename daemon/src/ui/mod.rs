//! The page in the browser.

use crate::http::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
