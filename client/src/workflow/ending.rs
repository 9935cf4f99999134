//! `nexus plan finish`. A dry run prints the same decisions that a real run carries out.

use std::fs;
use std::io::Write;
use std::path::Path;

use nexus_api::checkpoints::LOG_FOLDER;
use nexus_api::workflow::{BranchFate, Cleanup, PlanEnd, Receipt, short};

use super::git::Checkout;
use super::records::require_local_base;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;
use crate::system::cannot_write;

pub fn preview(session: &mut Session, end: &PlanEnd) -> Result<Ending> {
    let cleanup = decide(session, end)?;
    session.present(&cleanup)
}

pub fn finish(session: &mut Session, end: &PlanEnd) -> Result<Ending> {
    let state = session.consult::<Cleanup>(Request::get("/plan/cleanup").with(end))?.checkout;
    let here = Checkout(&state.root);
    session.dir = here.0.into();
    let _lock = here.lock_repository()?;
    here.require_idle()?;
    let cleanup = decide(session, end)?;
    let state = &cleanup.checkout;
    let mut receipt = Receipt { summary: format!("Ended the plan {}.", cleanup.plan), ..Receipt::default() };
    if !cleanup.is_archived {
        if state.must_return_to_base {
            require_local_base(state)?;
            session.switch(state, &state.base, None)?;
        }
        let check: Receipt = session.consult(Request::post("/plan/final-check").with(end))?;
        if check.refused {
            session.present(&check)?;
            return Ok(Ending::Found);
        }
        let outcomes: Vec<_> = cleanup.branches.iter().map(|fate| carry_out(here, fate)).collect();
        receipt = session.consult(Request::post("/plan/archive").with(end))?;
        receipt.details.extend(outcomes.into_iter().chain(check.details));
    }
    let message = format!("Archive the plan {}", cleanup.plan);
    if cleanup.commits_archive && session.commit_records(here, &state.records, &message, |_| true)? {
        receipt.details.push(format!("committed the archive on {}", state.base));
    }
    session.present(&receipt)
}

/// Asks the daemon which branches to delete. A branch is kept anyway if its work tree has files of the user's.
fn decide(session: &mut Session, end: &PlanEnd) -> Result<Cleanup> {
    let mut cleanup: Cleanup = session.consult(Request::get("/plan/cleanup").with(end))?;
    let here = Checkout(&cleanup.checkout.root);
    for fate in cleanup.branches.iter_mut().filter(|fate| fate.kept_because.is_none()) {
        fate.kept_because = match (&fate.worktree, here.worktree_of(&fate.branch)) {
            (_, Err(problem)) => Some(format!("{}; {}", problem.detail, problem.hint.unwrap_or_default())),
            (Some(dir), _) => obstacle_to_removing(here, dir, &fate.disposable)?,
            (None, _) => None,
        };
    }
    Ok(cleanup)
}

/// Returns why a work tree must not be removed, if there is a reason. Ignored files count, since `git worktree remove`
/// would silently delete them.
fn obstacle_to_removing(here: Checkout, dir: &str, disposable: &[String]) -> Result<Option<String>> {
    let worktree = Checkout(dir);
    let listed = here.git(&["worktree", "list", "--porcelain", "-z"])?;
    let entry = listed.split("\0\0").find(|entry| entry.starts_with(&format!("worktree {dir}\0")));
    if entry.is_some_and(|entry| entry.split('\0').any(|field| field.starts_with("locked"))) {
        return Ok(Some(format!("its work tree {dir} is locked")));
    }
    if Path::new(&worktree.git(&["rev-parse", "--path-format=absolute", "--git-path", "modules"])?).exists() {
        return Ok(Some(format!("its work tree {dir} has submodules, whose commits may be nowhere else")));
    }
    let mut changed = worktree.list(&["diff", "--name-only", "HEAD"], &[])?;
    // Git does not look at a file that is marked skip-worktree or assume-unchanged. Any other is tagged `H`.
    let tagged = worktree.list(&["ls-files", "-v"], &[])?;
    let unwatched = tagged.iter().filter_map(|entry| entry.split_once(' ')).filter(|(tag, _)| *tag != "H");
    changed.extend(unwatched.map(|(_, path)| path.to_owned()).filter(|path| Path::new(dir).join(path).exists()));
    let mut untracked = worktree.list(&["ls-files", "--others"], &[])?;
    untracked.retain(|path| !disposable.contains(path));
    Ok(changed.iter().chain(&untracked).next().map(|path| {
        format!("its work tree {dir} holds files that git does not have, such as {path}; look, then `git worktree remove` it")
    }))
}

/// Deletes or keeps a branch and its work tree, and returns a line that says which.
fn carry_out(here: Checkout, fate: &BranchFate) -> String {
    let BranchFate { branch, commit, worktree, kept_because, .. } = fate;
    if let Some(reason) = kept_because {
        return format!("kept {branch}: {reason}");
    }
    let delete = || {
        if here.tip_of(branch)? != *commit {
            return Ok(format!("kept {branch}: it has just gained a commit"));
        }
        if let Some(dir) = worktree {
            let logs = Path::new(here.0).join(LOG_FOLDER);
            move_logs(&Path::new(dir).join(LOG_FOLDER), &logs).map_err(cannot_write(&logs))?;
            here.git(&["worktree", "remove", dir])?;
        }
        // `-d` would ask whether HEAD or the upstream has the commits, and the question is whether the base does.
        here.git(&["branch", "--quiet", "-D", branch])?;
        Result::<_>::Ok(format!("deleted {branch}, which was at {}", short(commit)))
    };
    delete().unwrap_or_else(|problem| format!("kept {branch}: {}", problem.detail))
}

/// Moves checkpoint logs to another work tree. A log is appended if its session has one there too.
fn move_logs(from: &Path, to: &Path) -> std::io::Result<()> {
    if !from.try_exists()? {
        return Ok(());
    }
    for log in fs::read_dir(from)? {
        let (name, source) = log.map(|entry| (entry.file_name(), entry.path()))?;
        let target = to.join(name);
        fs::create_dir_all(to)?;
        if source.extension().is_some_and(|extension| extension == "jsonl") {
            fs::OpenOptions::new().create(true).append(true).open(target)?.write_all(&fs::read(&source)?)?;
            fs::remove_file(source)?;
        } else if source.is_file() && !target.exists() {
            fs::copy(source, target)?;
        }
    }
    Ok(())
}
