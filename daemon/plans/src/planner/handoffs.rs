//! Records what a role hands back, bound to the task's criteria and diff.

use nexus_api::render::counted;
use nexus_api::workflow::*;
use nexus_api::{Problem, secrets};
use serde_json::{Value, json};

use super::view::Board;
use super::{Planner, refusal, require_no_credential};
use crate::Result;
use crate::handoff::{Handoff, STAMP_FIELD, Stamp, handoff_file};
use crate::progress::{MAX_FAILED_REVIEWS, Review, sign_off};

/// Each text in a JSON value, after its key if it has one, since a key such as `password` tells what the text is.
fn texts(key: &str, json: &Value) -> Vec<String> {
    match json {
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| texts(key, value)).collect(),
        Value::Array(values) => values.iter().flat_map(|value| texts(key, value)).collect(),
        Value::String(text) => vec![format!("{key}: {text}")],
        _ => vec![key.into()],
    }
}

impl Planner<'_> {
    pub fn record_handoff(&mut self, query: &HandoffQuery, json: &Value) -> Result<Receipt> {
        let role = query.role;
        require_no_credential("handoff", texts("", json))?;
        let (handoff, mut fields) = Handoff::validate(role, json).map_err(|fault| {
            Problem::bad_input("bad-handoff", format!("the handoff is not recorded: {fault}"))
                .hint(format!("`nexus task handoff --role {role} --schema` describes it"))
        })?;
        let desk = self.desk()?;
        let board = self.board()?;
        let stated = ["task_id", "task"]
            .iter()
            .find_map(|key| json.get(key))
            .map(|id| id.as_str().map_or(id.to_string(), str::to_owned));
        let at = board.meant(query.task.as_deref().or(stated.as_deref()))?;
        let (task, records) = (board.task(at), &board.records);
        if let Some(other) = stated.filter(|stated| board.plan().position(stated) != Some(at)) {
            return Err(Problem::bad_input("bad-handoff", format!("the handoff is about {other}, not {}", task.id))
                .hint("correct or remove its task_id"));
        }
        let roles = match role {
            HandoffRole::Reviewer if task.is_small() => HandoffRole::REVIEWERS.to_vec(),
            HandoffRole::Reviewer => {
                let detail =
                    format!("one reviewer is enough only for the effort XS or S, which {} does not have", task.id);
                return Err(refusal("two-reviews", detail, "use --role spec-reviewer, and then --role code-reviewer"));
            }
            _ => vec![role],
        };
        self.repo.compare_stats()?;
        let evidence = self.evidence(&board, at)?;
        if role == HandoffRole::CodeReviewer
            && !matches!(records.review(at, HandoffRole::SpecReviewer, &evidence), Review::Holds)
        {
            let detail = format!("{} has no spec approval that holds, and code review comes after it", task.id);
            return Err(refusal("spec-review-first", detail, "`nexus next` gives the next step"));
        }
        // A verdict that is only said again is no new round.
        let is_repeated = roles.iter().any(|&role| matches!(records.review(at, role, &evidence), Review::Rejects(_)));
        let mut entry = board.entry_or_adopted(at);
        entry.failed_reviews += u32::from(handoff.result.is_rejection() && !is_repeated);
        entry.moved_at = Some(super::instant());
        let failures = entry.failed_reviews as usize;
        let clock = desk.ledger(Some(&board), |ledger| {
            ledger.tasks.insert(task.id.clone(), entry);
            ledger.tick()
        })?;

        let signs_off = handoff.result == HandoffResult::Approved && roles.contains(&HandoffRole::SpecReviewer);
        let signed: Vec<_> =
            evidence.gates.gates.iter().filter(|gate| signs_off && gate.state == GateState::NeedsReader).collect();
        let stamp = Stamp {
            plan: board.plan().name.clone(),
            criteria: task.criteria_digest(),
            diff: evidence.diff.clone(),
            clock,
            signed_off: signed.iter().copied().map(sign_off).collect(),
        };
        let gate = |report: &GateReport| json!({ "cmd": report.gate.command, "expected": report.gate.expected, "actual": report.reason, "pass": report.state.holds() });
        let mut gates = evidence.gates.gates.iter().map(gate).collect();
        secrets::redact_json(&mut gates);
        let facts = [
            ("task_id", json!(task.id)),
            ("agent", json!(role)),
            ("created_at", json!(nexus_files::now())),
            ("plan_commit", json!(board.plan().commit)),
            ("commit", json!(board.tips[at].map(|tip| tip.to_string()))),
            ("branch", json!(evidence.scope.branch)),
            ("files_changed", json!(evidence.scope.files)),
            ("verification_gates", gates),
            (STAMP_FIELD, json!(stamp)),
        ];
        fields.extend(facts.map(|(key, value)| (key.to_owned(), value)));
        let files: Vec<_> = roles.iter().map(|&role| handoff_file(&task.id, role)).collect();
        files.iter().try_for_each(|file| desk.write_json(file, &fields))?;

        let mut details: Vec<_> = signed.iter().map(|report| format!("signed off: {}", report.gate)).collect();
        if handoff.result.is_rejection() {
            details.push(format!("{} of at most {MAX_FAILED_REVIEWS}", counted(failures, "failed review")));
        }
        let summary = format!("Recorded {} from the {role} of {}.", handoff.result, task.id);
        self.receipt(&desk, Some(&task.id), summary, details, files)
    }

    /// The latest result of each role, and whether it still counts.
    pub(super) fn handoff_summaries(&mut self, board: &Board, at: usize) -> Vec<HandoffSummary> {
        let (handoffs, status) = (&board.records.handoffs[at], board.standings[at].status);
        // The diff of a merged task is no longer the difference from the base.
        let has_a_diff = !handoffs.is_empty() && status != TaskStatus::Merged;
        let evidence = has_a_diff.then(|| self.evidence(board, at).ok()).flatten();
        let summary = |handoff: &Handoff| {
            let stale_because = match status {
                TaskStatus::Todo => Some("is about earlier work, since this task has not started"),
                TaskStatus::Discarded => Some("is about work that was discarded"),
                _ if handoff.role == HandoffRole::Implementer => None,
                _ => board.records.staleness(at, handoff, evidence.as_deref()),
            };
            HandoffSummary {
                role: handoff.role,
                file: handoff.file.clone(),
                result: handoff.result,
                remarks: handoff.remarks(),
                stale: stale_because.is_some(),
                stale_because: stale_because.map(str::to_owned),
            }
        };
        let mut summaries: Vec<_> = handoffs.iter().map(|handoff| (handoff.clock(), summary(handoff))).collect();
        // A single reviewer's verdict is stored for both roles. The spec review is the one that goes stale first.
        summaries.dedup_by(|(clock, _), (kept_clock, kept)| {
            let is_same = clock == kept_clock && *clock > 0;
            if is_same {
                kept.role = HandoffRole::Reviewer;
            }
            is_same
        });
        summaries.into_iter().map(|(_, summary)| summary).collect()
    }
}
