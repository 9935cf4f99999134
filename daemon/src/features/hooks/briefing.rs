//! The messages that an agent gets when it starts, and after its history has been compacted.

use nexus_api::Problem;
use nexus_api::agents::Moment;
use nexus_api::memory::{Context, ContextQuery};
use nexus_api::render::printable;
use nexus_api::workflow::Briefing;
use nexus_files::settings::Mode;

use super::conversations::Message;
use crate::common::Result;

const ROUTING: &str = "\
Nexus keeps a live import graph of this repository, and tells you when an edit breaks something.
Before you change shared code, run `nexus blast FILE`. Before you finish, run `nexus check` and what `nexus tests` lists.
Pick a lane for each change:
- Small, and no signature changes: make it yourself.
- One task with wider reach: load the skill nexus-choose-lane (one implementer, one review).
- Several tasks: load nexus-write-plan. `nexus next` continues a plan.
Give a failure of unknown cause to the agent nexus-debugger, a broad question about the code to nexus-explorer, and a deployment to nexus-devops.";

const SUBAGENT_ROUTING: &str = "\
Nexus keeps a live import graph of this repository. `nexus blast FILE` shows who uses a file, \
`nexus graph find NAME` finds a declaration, `nexus check` lists what you broke and `nexus tests` the affected tests.
Do the job that you were given, and hand no part of it on.";

const ASK_FIRST: &str = "This project is set to ask first: say what you mean to change, and wait for the user's word.";

/// The most context that fits in one answer beside the routing text. Codex counts bytes, up to three for a character.
const MAX_CONTEXT_BYTES: usize = 8_000;
const CONTEXT_BUDGETS: [Option<u32>; 4] = [None, Some(6_000), Some(4_000), Some(MAX_CONTEXT_BYTES as u32 / 3)];

/// Returns the text that tells an agent when to use Nexus. It needs no index, so it is never delayed.
pub fn routing(moment: Moment, is_subagent: bool) -> Option<&'static str> {
    match moment {
        Moment::Turn | Moment::PostEdit => None,
        _ if is_subagent => Some(SUBAGENT_ROUTING),
        _ => Some(ROUTING),
    }
}

pub fn bad_settings(fault: &Problem) -> Message {
    let text = format!(
        "Nexus: {}. Tell the user: most `nexus` commands fail until that is corrected.",
        printable(&fault.detail)
    );
    Message::once(text.clone(), text)
}

/// What the messages need to know about the current work.
pub trait Work {
    fn mode(&self) -> Result<Mode>;

    /// The task that is under way on this branch.
    fn current_task_id(&mut self) -> Option<String>;

    fn briefing(&mut self) -> Result<Option<Briefing>>;

    fn has_notes(&mut self) -> bool;

    fn has_checkpoint(&mut self, session: &str) -> bool;

    fn context(&mut self, query: &ContextQuery) -> Result<Context>;
}

pub fn messages_about_work(
    work: &mut impl Work,
    moment: Moment,
    session: &str,
    is_subagent: bool,
) -> Result<Vec<Message>> {
    let asks_first = !is_subagent && work.mode()? == Mode::AskFirst;
    let task = is_subagent.then(|| work.current_task_id()).flatten();
    let needs_context = match moment {
        Moment::Compacted => true,
        Moment::SubagentStart => task.is_some(),
        _ => is_work_under_way(work),
    };
    // Only a new session can be taking over from another one. It then gets the latest checkpoint of any session.
    let is_fresh = moment == Moment::SessionStart && !is_subagent;
    let takes_over = needs_context && is_fresh && !work.has_checkpoint(session);
    let session = (!takes_over).then(|| session.to_owned());
    let mut context = String::new();
    for budget in CONTEXT_BUDGETS.into_iter().filter(|_| needs_context) {
        context = work.context(&ContextQuery { task: task.clone(), budget, session: session.clone() })?.text;
        if context.len() <= MAX_CONTEXT_BYTES {
            break;
        }
    }
    let context = Some(context.trim_end().to_owned()).filter(|text| !text.is_empty());
    Ok(asks_first.then(|| ASK_FIRST.to_owned()).into_iter().chain(context).map(Message::always).collect())
}

/// Whether there is an open plan or a note. Changed files do not count, since most sessions start with unrelated ones.
fn is_work_under_way(work: &mut impl Work) -> bool {
    let is_open = |plan: Briefing| {
        plan.finished < plan.total || plan.handover.is_some_and(|handover| !handover.next_steps.is_empty())
    };
    work.briefing().is_ok_and(|plan| plan.is_some_and(is_open)) || work.has_notes()
}
