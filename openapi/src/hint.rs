//! Advice that names an option, and so is worded differently for the command line and for MCP.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::render::{Span, StyledText, code, text};

/// How the reader calls Nexus.
#[derive(Clone, Copy, PartialEq)]
pub enum Interface {
    CommandLine,
    Mcp,
}

/// Advice that each client words for its own options.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Hint {
    /// Ask again without a limit on lists.
    ShowEverything,
    /// Name the project, since the current folder is not in one.
    ChooseProject,
    /// Name the repository that holds the path.
    ChooseOtherRepository,
}

impl Hint {
    pub fn spans(self, interface: Interface) -> Vec<Span> {
        let (no_limit, folder) = match interface {
            Interface::CommandLine => (code("--limit 0"), code("-C DIR")),
            Interface::Mcp => (code("limit: 0"), code("`repo`")),
        };
        match self {
            Self::ShowEverything => vec![no_limit, text(" shows everything")],
            Self::ChooseProject => vec![text("run nexus inside a project, or pass "), folder],
            Self::ChooseOtherRepository => vec![text("pass "), folder, text(" to ask about another repository")],
        }
    }

    pub fn text(self, interface: Interface) -> String {
        StyledText(self.spans(interface)).to_plain(interface)
    }
}
