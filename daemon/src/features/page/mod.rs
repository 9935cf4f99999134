//! The page in the browser: its files, its way in, and the answers that only it needs.

mod access;
mod assets;
mod pulse;
mod reference;
mod source;

pub use self::access::{OWN_CREDENTIAL_ROUTES, Pages};
pub use self::assets::{FILES, POLICY, SHORTCUTS, is_public};
pub use self::pulse::PulseTaker;
pub use self::reference::illustrated;
pub use self::source::{excerpt, map_of};
