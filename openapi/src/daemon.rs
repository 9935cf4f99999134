//! How a client finds a daemon and talks to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Progress;

/// The content of daemon.json. Every release must be able to read every other's.
#[derive(Clone, Serialize, Deserialize)]
pub struct DaemonInfo {
    pub pid: u32,
    pub url: String,
    pub token: String,
    pub version: String,
    /// Whether systemd or launchd runs the daemon.
    #[serde(default)]
    pub service: bool,
}

/// The daemon's answer to `/health`.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub version: String,
    pub pid: u32,
}

/// A request to `nexusd --pipes`, sent as one line of JSON.
#[derive(Serialize, Deserialize)]
pub struct PipeRequest {
    pub method: String,
    pub uri: String,
    pub body: Option<String>,
}

/// One line of JSON that `nexusd --pipes` writes.
#[derive(Serialize, Deserialize)]
pub enum PipeFrame {
    Progress(Progress),
    Reply(Reply),
}

/// A response, received over HTTP or a pipe.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}
