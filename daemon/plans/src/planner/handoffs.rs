//! Records a handoff, which is an implementer's or reviewer's result. It is stored with digests of the task's criteria,
//! gates and diff, so that a review goes stale when one of them changes.

use nexus_api::render::counted;
use nexus_api::workflow::*;
use nexus_api::{Problem, secrets};
use serde_json::{Value, json};

use super::view::PlanView;
use super::{Planner, refusal, require_no_credential};
use crate::Result;
use crate::handoff::{Handoff, STAMP_FIELD, Stamp, handoff_file};
use crate::progress::{MAX_FAILED_REVIEWS, Review, sign_off};

/// Lists each text in a JSON value after its key, since a key such as `password` shows that the text is a credential.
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
        let locked = self.lock_records()?;
        let view = self.view()?;
        let stated = ["task_id", "task"]
            .iter()
            .find_map(|key| json.get(key))
            .map(|id| id.as_str().map_or(id.to_string(), str::to_owned));
        let at = view.named_or_current(query.task.as_deref().or(stated.as_deref()))?;
        let (task, records) = (view.task(at), &view.records);
        if let Some(other) = stated.filter(|stated| view.plan().position(stated) != Some(at)) {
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
        let evidence = self.evidence(&view, at)?;
        if role == HandoffRole::CodeReviewer
            && !matches!(records.review(at, HandoffRole::SpecReviewer, &evidence), Review::Holds)
        {
            let detail = format!("{} has no spec approval that holds, and code review comes after it", task.id);
            return Err(refusal("spec-review-first", detail, "`nexus next` gives the next step"));
        }
        // Repeating a rejection of the same diff does not count as another failed review.
        let is_repeated = roles.iter().any(|&role| matches!(records.review(at, role, &evidence), Review::Rejects(_)));
        let mut entry = view.entry_or_adopted(at);
        entry.failed_reviews += u32::from(handoff.result.is_rejection() && !is_repeated);
        entry.moved_at = Some(super::now_with_millis());
        let failures = entry.failed_reviews as usize;
        let clock = locked.ledger(Some(&view), |ledger| {
            ledger.tasks.insert(task.id.clone(), entry);
            ledger.tick()
        })?;

        let signs_off = handoff.result == HandoffResult::Approved && roles.contains(&HandoffRole::SpecReviewer);
        let signed: Vec<_> =
            evidence.gates.gates.iter().filter(|gate| signs_off && gate.state == GateState::NeedsReader).collect();
        let stamp = Stamp {
            plan: view.plan().name.clone(),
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
            ("plan_commit", json!(view.plan().commit)),
            ("commit", json!(view.tips[at].map(|tip| tip.to_string()))),
            ("branch", json!(evidence.scope.branch)),
            ("files_changed", json!(evidence.scope.files)),
            ("verification_gates", gates),
            (STAMP_FIELD, json!(stamp)),
        ];
        fields.extend(facts.map(|(key, value)| (key.to_owned(), value)));
        let files: Vec<_> = roles.iter().map(|&role| handoff_file(&task.id, role)).collect();
        files.iter().try_for_each(|file| locked.write_json(file, &fields))?;

        let mut details: Vec<_> = signed.iter().map(|report| format!("signed off: {}", report.gate)).collect();
        if handoff.result.is_rejection() {
            details.push(format!("{} of at most {MAX_FAILED_REVIEWS}", counted(failures, "failed review")));
        }
        let summary = format!("Recorded {} from the {role} of {}.", handoff.result, task.id);
        self.receipt(&locked, Some(&task.id), summary, details, files)
    }

    /// Summarises the latest result of each role, and says whether it still counts.
    pub(super) fn handoff_summaries(&mut self, view: &PlanView, at: usize) -> Vec<HandoffSummary> {
        let (handoffs, status) = (&view.records.handoffs[at], view.task_states[at].status);
        // A merged task has no diff to compare, since it no longer differs from the base.
        let has_a_diff = !handoffs.is_empty() && status != TaskStatus::Merged;
        let evidence = has_a_diff.then(|| self.evidence(view, at).ok()).flatten();
        let summary = |handoff: &Handoff| {
            let stale_because = match status {
                TaskStatus::Todo => Some("is about earlier work, since this task has not started"),
                TaskStatus::Discarded => Some("is about work that was discarded"),
                _ if handoff.role == HandoffRole::Implementer => None,
                _ => view.records.staleness(at, handoff, evidence.as_deref()),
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
        // A single reviewer's verdict is stored for both roles. The spec review's copy is kept, as it goes stale first.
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
