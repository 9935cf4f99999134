//! What an agent is told when it starts, and when it wakes from a compaction.

use nexus_api::Problem;
use nexus_api::agents::Moment;
use nexus_api::memory::ContextQuery;
use nexus_api::render::printable;
use nexus_api::workflow::Briefing;
use nexus_workspace::agents::Mode;

use super::conversations::Remark;
use crate::Result;
use crate::tree::WorkTree;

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

/// With the routing, this fits in one answer. Codex measures that in bytes, of which a character can take three.
const MAX_CONTEXT_BYTES: usize = 8_000;
const CONTEXT_BUDGETS: [Option<u32>; 4] = [None, Some(6_000), Some(4_000), Some(MAX_CONTEXT_BYTES as u32 / 3)];

/// It needs no index, so it is never late.
pub(super) fn routing(moment: Moment, is_subagent: bool) -> Option<&'static str> {
    match moment {
        Moment::Turn | Moment::PostEdit => None,
        _ if is_subagent => Some(SUBAGENT_ROUTING),
        _ => Some(ROUTING),
    }
}

pub(super) fn bad_settings(fault: &Problem) -> Remark {
    let text = format!(
        "Nexus: {}. Tell the user: most `nexus` commands fail until that is corrected.",
        printable(&fault.detail)
    );
    Remark::once(text.clone(), text)
}

impl WorkTree {
    pub(super) fn remarks_on_work(&mut self, moment: Moment, session: &str, is_subagent: bool) -> Result<Vec<Remark>> {
        let asks_first = !is_subagent && self.settings()?.agents.mode == Mode::AskFirst;
        let task = is_subagent.then(|| self.current_task_id()).flatten();
        let needs_context = match moment {
            Moment::Compacted => true,
            Moment::SubagentStart => task.is_some(),
            _ => self.is_work_under_way(),
        };
        // Only a session that starts afresh may be taking over from another.
        let is_fresh = moment == Moment::SessionStart && !is_subagent;
        let takes_over = needs_context && is_fresh && self.last_checkpoint(Some(session)).is_none();
        let session = (!takes_over).then(|| session.to_owned());
        let mut context = String::new();
        for budget in CONTEXT_BUDGETS.into_iter().filter(|_| needs_context) {
            context = self.context(&ContextQuery { task: task.clone(), budget, session: session.clone() })?.text;
            if context.len() <= MAX_CONTEXT_BYTES {
                break;
            }
        }
        let context = Some(context.trim_end().to_owned()).filter(|text| !text.is_empty());
        Ok(asks_first.then(|| ASK_FIRST.to_owned()).into_iter().chain(context).map(Remark::news).collect())
    }

    /// A changed tree alone is not: most sessions start in one, and have nothing to do with it.
    fn is_work_under_way(&mut self) -> bool {
        let is_open = |plan: Briefing| {
            plan.finished < plan.total || plan.handover.is_some_and(|handover| !handover.next_steps.is_empty())
        };
        self.briefing(None).is_ok_and(|plan| plan.is_some_and(is_open))
            || self.notes().is_ok_and(|notes| !notes.is_empty())
    }
}
