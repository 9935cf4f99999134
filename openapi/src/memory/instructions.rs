//! The AGENTS.md and CLAUDE.md files that govern a directory.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::render::{Page, Render, Span, code, text};

words!(
    /// Where an instruction file lies. `parent` is outside the directory's repository.
    InstructionSource { Parent = "parent", Repository = "repository", Directory = "directory" }
);

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InstructionsQuery {
    /// Include each file's content.
    #[serde(default)]
    #[param(required = false)]
    pub text: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct InstructionFile {
    /// The file's absolute path.
    pub path: String,
    pub source: InstructionSource,
    /// The file that was read, if `path` is a link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SkippedFile {
    pub path: String,
    pub reason: String,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Instructions {
    /// The instruction files, outermost first. A later one takes precedence.
    pub files: Vec<InstructionFile>,
    pub skipped: Vec<SkippedFile>,
}

/// A system prompt from OpenCode, whose instruction files are to be rewritten.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct PromptRewrite {
    pub system: String,
    /// The working directory.
    pub directory: String,
    /// The root of the directory's work tree, which is `/` outside git.
    pub worktree: String,
    /// Whether the prompt belongs to a session. False for the host's internal prompts.
    pub has_session: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RewrittenPrompt {
    pub system: String,
    pub changed: bool,
    /// Files above the work tree that were not added.
    pub skipped: Vec<SkippedFile>,
}

impl Render for Instructions {
    fn write(&self, page: &mut Page) {
        if self.files.is_empty() {
            page.line([text("No AGENTS.md or CLAUDE.md applies here.")]);
        } else {
            page.heading("Instructions, innermost last", self.files.len());
        }
        for file in &self.files {
            let link = file.target.as_ref().map(|target| format!(", a link to {target}")).unwrap_or_default();
            page.item([
                code(&file.path),
                Span::Column,
                text(format!("{}, {} bytes{link}", file.source.as_str(), file.bytes)),
            ]);
        }
        if !self.skipped.is_empty() {
            page.heading("Skipped", self.skipped.len());
        }
        self.skipped.iter().for_each(|file| page.item([code(&file.path), Span::Column, text(&file.reason)]));
        for (path, content) in self.files.iter().filter_map(|file| Some((&file.path, file.text.as_ref()?))) {
            page.blank_line();
            page.line([text("Instructions from: "), code(path)]);
            page.block("markdown", &content.replace('\t', "    "));
        }
    }
}
