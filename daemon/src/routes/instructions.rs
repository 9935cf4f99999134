//! The routes of the instruction cascade. They read a few files, and load no work tree.

use std::path::Path;

use axum::Json;
use nexus_api::memory::{Instructions, InstructionsQuery, PromptRewrite, RewrittenPrompt};
use nexus_api::{Problem, Question};
use nexus_memory::instructions::{cascade, read_loaded, rewrite};

use crate::common::Result;
use crate::http::{Answer, Body, ErrorResponse, Params, RouteResult, Routes, on_disk, routes_of};

pub fn routes() -> Routes {
    routes_of![instructions, rewrite_prompt]
}

/// Lists the AGENTS.md and CLAUDE.md files for the directory `repo`, from the root of the file system down.
#[utoipa::path(get, path = "/instructions", tag = "memory", params(Question, InstructionsQuery), responses((status = OK, body = Instructions)))]
async fn instructions(Params(question): Params<Question>, Params(query): Params<InstructionsQuery>) -> RouteResult {
    on_disk(move || {
        let (input, bad) = (&question.repo, |detail| Problem::bad_input("bad-repo", detail).hint("check the path"));
        if !Path::new(input).is_absolute() {
            return Err(bad(format!("repo must be an absolute path, and {input:?} is not")));
        }
        let real = Path::new(input).canonicalize().map_err(|error| bad(format!("cannot open {input}: {error}")))?;
        let mut found = cascade(real.ancestors().find(|path| path.is_dir()).unwrap_or(&real));
        for file in found.files.iter_mut().filter(|_| !query.text) {
            file.text = None;
        }
        Answer::to(&question, &found)
    })
    .await
}

/// Adds the instruction files from above the work tree to OpenCode's system prompt, and puts the innermost last.
#[utoipa::path(post, path = "/instructions/rewrite", tag = "memory", request_body = PromptRewrite, responses((status = OK, body = RewrittenPrompt)))]
async fn rewrite_prompt(Body(request): Body<PromptRewrite>) -> Result<Json<RewrittenPrompt>, ErrorResponse> {
    on_disk(move || {
        let parent = Path::new(&request.worktree).parent().filter(|parent| parent.is_absolute());
        let Instructions { files, skipped } = parent.map(cascade).unwrap_or_default();
        let system = rewrite(&request, &files, read_loaded);
        Ok(Json(RewrittenPrompt { changed: system != request.system, system, skipped }))
    })
    .await
}
