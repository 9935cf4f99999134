//! How a browser gets in without ever seeing the daemon's token.
//!
//! The token buys a single-use code, and the code buys a page token, which expires and only reads
//! about one repository. Page tokens outlive the daemon, so that an open page can carry on after a restart.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use nexus_api::ui::{PageCode, PageProof, PageToken, ProofQuery, RepoQuery};
use nexus_api::{Home, Problem};
use serde::{Deserialize, Serialize};
use utoipa_axum::routes;

use crate::http::{App, Params, Refusal, Routes, bearer, is_same_secret};
use crate::process::Token;
use crate::{Result, lock};

/// The guard lets these pass, since they check a credential of their own.
pub const OWN_CREDENTIAL_ROUTES: [&str; 2] = ["/ui/tokens", "/ui/proof"];

const CODE_SECONDS: i64 = 2 * 60;
const TOKEN_SECONDS: i64 = 12 * 60 * 60;
/// Of codes, and of tokens. One more ends the oldest.
const MAX_GRANTS: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
struct Grant {
    id: Token,
    secret: Token,
    root: String,
    expires_at: i64,
}

#[derive(Default, Serialize, Deserialize)]
struct Grants {
    /// Where the pages that hold `tokens` look for the daemon.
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

fn issue(list: &mut Vec<Grant>, root: String, seconds: i64) -> Result<Grant> {
    let random = || Token::new().map_err(|error| Problem::failure("no-randomness", error));
    let grant = Grant { id: random()?, secret: random()?, root, expires_at: now() + seconds };
    list.drain(..(list.len() + 1).saturating_sub(MAX_GRANTS));
    list.push(grant.clone());
    Ok(grant)
}

fn refused(detail: &str) -> Problem {
    Problem::new(401, "no-token", detail).hint("run `nexus ui` again")
}

impl Pages {
    pub fn new(home: Option<&Home>) -> Self {
        let file = home.map(|home| home.state.join("pages.json"));
        let saved = file.as_ref().and_then(|file| serde_json::from_slice(&std::fs::read(file).ok()?).ok());
        Self { file, grants: Mutex::new(saved.unwrap_or_default()) }
    }

    fn live(&self) -> MutexGuard<'_, Grants> {
        let (mut grants, now) = (lock(&self.grants), now());
        grants.tokens.retain(|grant| grant.expires_at > now);
        grants.codes.retain(|grant| grant.expires_at > now);
        grants
    }

    /// The port that was asked for, or else the one where pages may still be waiting; 0 for any.
    pub fn preferred_port(&self, asked: u16) -> u16 {
        let grants = self.live();
        if asked == 0 && !grants.tokens.is_empty() { grants.port } else { asked }
    }

    /// Ends the tokens of pages at another port, since whatever took that port could have read them.
    pub fn serve_at(&self, port: u16) {
        let mut grants = self.live();
        if grants.port != port {
            *grants = Grants { port, ..Grants::default() };
            self.file.iter().for_each(|file| _ = std::fs::remove_file(file));
        }
    }

    /// The repository that a page token may read about.
    pub fn root_for(&self, token: &str) -> Option<String> {
        self.live().tokens.iter().find(|it| is_same_secret(it.secret.as_str(), token)).map(|it| it.root.clone())
    }

    fn redeem(&self, code: &str) -> Result<Grant> {
        let mut grants = self.live();
        let at = grants.codes.iter().position(|it| is_same_secret(it.secret.as_str(), code));
        let code = grants.codes.remove(at.ok_or_else(|| refused("the code was used already, or has expired"))?);
        let token = issue(&mut grants.tokens, code.root, TOKEN_SECONDS)?;
        if let Some(Err(error)) = self.file.as_ref().map(|file| save(file, &grants)) {
            tracing::warn!("open pages will not outlive this daemon: {error}");
        }
        Ok(token)
    }
}

/// A temporary file is its owner's alone.
fn save(path: &Path, grants: &Grants) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(&serde_json::to_vec(grants)?)?;
    Ok(file.persist(path).map(drop)?)
}

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(issue_page_code)).routes(routes!(issue_page_token)).routes(routes!(prove_to_page))
}

/// Gives a code that buys one page token, and starts to index the repository.
#[utoipa::path(post, path = "/ui/codes", tag = "page", params(RepoQuery), responses((status = OK, body = PageCode)))]
async fn issue_page_code(State(app): State<App>, Params(query): Params<RepoQuery>) -> Result<Json<PageCode>, Refusal> {
    let root = app.repos.root_of(&query.repo)?.display().to_string();
    app.repos.tell(&root, |_| ())?;
    let Grant { secret, root, .. } = issue(&mut app.pages.live().codes, root, CODE_SECONDS)?;
    Ok(Json(PageCode { code: secret.as_str().into(), root, valid_for_seconds: CODE_SECONDS.unsigned_abs() }))
}

/// Trades a code for a page token.
///
/// Send the code as the bearer token. The page token lasts 12 hours, and is good only for GET and for one repository.
#[utoipa::path(post, path = "/ui/tokens", tag = "page", responses((status = OK, body = PageToken)))]
async fn issue_page_token(State(app): State<App>, headers: HeaderMap) -> Result<Json<PageToken>, Refusal> {
    let Grant { id, secret, root, expires_at } = app.pages.redeem(bearer(&headers))?;
    Ok(Json(PageToken { token: secret.as_str().into(), id: id.as_str().into(), root, expires_at }))
}

/// Shows a page that the port is still this daemon's, before the page sends its token.
///
/// Send the page token's `id` as the bearer token.
#[utoipa::path(get, path = "/ui/proof", tag = "page", params(ProofQuery), responses((status = OK, body = PageProof)))]
async fn prove_to_page(
    State(app): State<App>,
    headers: HeaderMap,
    query: Result<Params<ProofQuery>, Refusal>,
) -> Result<Json<PageProof>, Refusal> {
    let grants = app.pages.live();
    let grant = grants.tokens.iter().find(|it| is_same_secret(it.id.as_str(), bearer(&headers)));
    let grant = grant.ok_or_else(|| refused("this page's access has ended"))?;
    Ok(Json(PageProof { proof: grant.secret.sign(&query?.0.challenge) }))
}
