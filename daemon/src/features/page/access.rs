//! Gives a browser access without showing it the daemon's token.
//!
//! The daemon's token is exchanged for a single-use code, and the code for a page token. A page token expires, and can
//! only read about one repository. It outlives the daemon, so that an open page still works after a restart.
//!
//! While no daemon runs, anyone could serve a page at the old address. So the code that a page stores for reloading is
//! valid for one daemon only, and each daemon issues links to its own address.

use std::collections::BTreeSet;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use nexus_api::Problem;
use nexus_api::ui::{PageCode, PageToken};
use nexus_state::Home;
use serde::{Deserialize, Serialize};

use crate::common::{Result, Token, is_same_secret, lock};

/// The guard lets requests for these routes through, because the routes check a credential of their own.
pub const OWN_CREDENTIAL_ROUTES: [&str; 2] = ["/ui/tokens", "/ui/proof"];

const CODE_SECONDS: i64 = 2 * 60;
const TOKEN_SECONDS: i64 = 12 * 60 * 60;
/// The most codes, and the most tokens, that are kept. Issuing another one revokes the oldest.
const MAX_GRANTS: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
struct Grant {
    id: Token,
    secret: Token,
    root: String,
    expires_at: i64,
    /// The port at which the page expects the daemon.
    port: u16,
    /// A code that can be exchanged for the same token again, with this daemon only.
    #[serde(skip)]
    reload_code: Option<Token>,
}

#[derive(Default, Serialize, Deserialize)]
struct Grants {
    /// The port in new links.
    #[serde(skip)]
    port: u16,
    tokens: Vec<Grant>,
    #[serde(skip)]
    codes: Vec<Grant>,
}

pub struct Pages {
    file: Option<PathBuf>,
    grants: Mutex<Grants>,
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn random() -> Result<Token> {
    Token::new().map_err(|error| Problem::failure("no-randomness", error))
}

fn issue(list: &mut Vec<Grant>, root: String, port: u16, seconds: i64) -> Result<&mut Grant> {
    let grant = Grant { id: random()?, secret: random()?, root, expires_at: now() + seconds, port, reload_code: None };
    list.drain(..(list.len() + 1).saturating_sub(MAX_GRANTS));
    Ok(list.push_mut(grant))
}

fn refused(detail: &str) -> Problem {
    Problem::new(401, "no-token", detail).hint("run `nexus ui` again")
}

impl Pages {
    pub fn new(home: Option<&Home>) -> Self {
        let file = home.map(|home| home.page_tokens());
        let saved = file.as_ref().and_then(|file| serde_json::from_slice(&std::fs::read(file).ok()?).ok());
        Self { file, grants: Mutex::new(saved.unwrap_or_default()) }
    }

    fn live(&self) -> MutexGuard<'_, Grants> {
        let (mut grants, now) = (lock(&self.grants), now());
        grants.tokens.retain(|grant| grant.expires_at > now);
        grants.codes.retain(|grant| grant.expires_at > now);
        grants
    }

    /// Uses `port` for new links, and binds the earlier ports that open pages still use.
    ///
    /// If such a port is taken, its tokens are revoked.
    pub fn serve_at(&self, port: u16) -> Vec<TcpListener> {
        let mut grants = self.live();
        let former: BTreeSet<_> = grants.tokens.iter().map(|grant| grant.port).filter(|other| *other != port).collect();
        let (mut listeners, count) = (Vec::new(), grants.tokens.len());
        for former in former {
            match TcpListener::bind((Ipv4Addr::LOCALHOST, former)) {
                Ok(listener) => listeners.push(listener),
                Err(_) => grants.tokens.retain(|grant| grant.port != former),
            }
        }
        grants.port = port;
        if grants.tokens.len() < count {
            self.save(&grants);
        }
        listeners
    }

    /// Returns the root of the repository that a page token gives access to.
    pub fn root_for(&self, token: &str) -> Option<String> {
        self.live()
            .tokens
            .iter()
            .find(|grant| is_same_secret(grant.secret.as_str(), token))
            .map(|grant| grant.root.clone())
    }

    pub fn issue_code(&self, root: String) -> Result<PageCode> {
        let Grants { codes, port, .. } = &mut *self.live();
        let code = issue(codes, root.clone(), *port, CODE_SECONDS)?.secret.as_str().into();
        Ok(PageCode { code, root, valid_for_seconds: CODE_SECONDS.unsigned_abs() })
    }

    pub fn token_with_id(&self, id: &str) -> Result<Token> {
        let grants = self.live();
        let grant = grants.tokens.iter().find(|grant| is_same_secret(grant.id.as_str(), id));
        grant.map(|grant| grant.secret.clone()).ok_or_else(|| refused("this page's access has ended"))
    }

    /// Exchanges a secret for a page token. The secret is a new code, a page's reload code, or the token itself.
    pub fn redeem(&self, secret: &str) -> Result<PageToken> {
        let mut grants = self.live();
        let is_it = |token: &Token| is_same_secret(token.as_str(), secret);
        if let Some(at) = grants.codes.iter().position(|code| is_it(&code.secret)) {
            let code = grants.codes.remove(at);
            let token = issue(&mut grants.tokens, code.root, code.port, TOKEN_SECONDS)?.for_page();
            self.save(&grants);
            return token;
        }
        let known = grants
            .tokens
            .iter_mut()
            .find(|grant| is_it(&grant.secret) || grant.reload_code.as_ref().is_some_and(is_it));
        known.ok_or_else(|| refused("the code was used already, or has expired"))?.for_page()
    }

    fn save(&self, grants: &Grants) {
        // A temporary file is created with a mode that lets only its owner read it.
        let write = |path: &PathBuf| -> std::io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            file.write_all(&serde_json::to_vec(grants)?)?;
            Ok(file.persist(path).map(drop)?)
        };
        if let Some(Err(error)) = self.file.as_ref().map(write) {
            tracing::warn!("open pages will not outlive this daemon: {error}");
        }
    }
}

impl Grant {
    fn for_page(&mut self) -> Result<PageToken> {
        let reload_code = self.reload_code.take().map_or_else(random, Ok)?;
        let [token, id, reload_code] =
            [&self.secret, &self.id, self.reload_code.insert(reload_code)].map(|token| token.as_str().to_owned());
        Ok(PageToken { token, id, reload_code, root: self.root.clone(), expires_at: self.expires_at })
    }
}
