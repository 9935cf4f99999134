//! The page in the browser: its files, its access tokens, and the answers that only it needs.

mod access;
mod assets;
mod digests;
mod reference;
mod source;

pub use self::access::{OWN_CREDENTIAL_ROUTES, Pages};
pub use self::assets::{FILES, POLICY, SHORTCUTS, is_public};
pub use self::digests::DigestCache;
pub use self::reference::with_examples;
pub use self::source::{excerpt, map_of};
