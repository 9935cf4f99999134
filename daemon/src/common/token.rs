//! The secret that a daemon shares with whoever can read its daemon.json.

use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Token(Arc<str>);

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Token {
    pub fn new() -> Result<Self, getrandom::Error> {
        let mut secret = [0u8; 32];
        getrandom::fill(&mut secret).map(|()| Self(hex(&secret).into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Signs a challenge, which proves that this process knows the token without revealing it.
    pub fn sign(&self, challenge: &str) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        hex(&mac.chain_update(challenge).finalize().into_bytes())
    }
}

pub fn is_same_secret(one: &str, other: &str) -> bool {
    constant_time_eq::constant_time_eq(one.as_bytes(), other.as_bytes())
}
