//! The page in the browser: its files, its way in, and the routes that only it needs.

mod access;
mod assets;
mod events;
mod reference;
mod source;

pub use self::access::{OWN_CREDENTIAL_ROUTES, Pages};
pub use self::assets::{is_public, pages};
pub use self::reference::illustrated;
use crate::http::Routes;

pub fn routes() -> Routes {
    access::routes().merge(events::routes()).merge(source::routes())
}
