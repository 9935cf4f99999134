//! Parses handoffs, which are the results that implementers and reviewers report.
//!
//! Existing files are read leniently, and a new handoff is checked strictly before Nexus stamps it.

use nexus_api::workflow::{BlockClass, HandoffResult, HandoffRole, ReviewFinding, Severity};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ledger::HANDOFFS;
use super::plan::Plan;
use super::text::slug;

pub const STAMP_FIELD: &str = "nexus";

#[derive(Clone)]
pub struct Handoff {
    pub role: HandoffRole,
    pub file: String,
    pub result: HandoffResult,
    pub findings: Vec<ReviewFinding>,
    pub notes: Vec<String>,
    pub class: Option<BlockClass>,
    /// The tip of the task's branch when the handoff was recorded.
    pub commit: Option<String>,
    /// The stamp, which is `None` unless `nexus task handoff` recorded the handoff.
    pub stamp: Option<Stamp>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stamp {
    pub plan: String,
    /// A digest of the task's criteria and gates. `diff` is a digest of the task's own change.
    pub criteria: String,
    pub diff: String,
    pub clock: u64,
    /// The gates that an approval signed off, each with its exit code.
    #[serde(default)]
    pub signed_off: Vec<String>,
}

pub fn handoff_file(task: &str, role: HandoffRole) -> String {
    format!("{HANDOFFS}/{task}-{role}.json")
}

pub fn role_of(file_name: &str) -> Option<HandoffRole> {
    let name = file_name.strip_suffix(".json")?.to_lowercase().replace(['_', ' ', '.'], "-");
    let words = [
        ("spec-review", HandoffRole::SpecReviewer),
        ("code-review", HandoffRole::CodeReviewer),
        ("implementer", HandoffRole::Implementer),
    ];
    words.into_iter().find(|(word, _)| name.contains(word) && !name.contains("cleanup")).map(|(_, role)| role)
}

/// Finds the task of a handoff by the name of its file, or else by its content.
pub fn task_of(plan: &Plan, file_name: &str, json: &Value) -> Option<usize> {
    let numbered = pattern!(r"(?i-u)(?:task|phase)-([0-9]+(?:\.[0-9]+)*[a-z]?)\b").captures(file_name);
    let stated = || first(json, &["task_id", "task"]).and_then(|id| plan.position(&words_of(id)));
    let by_slug = || {
        plan.tasks.iter().position(|task| !task.slug.is_empty() && file_name.starts_with(&format!("{}-", task.slug)))
    };
    numbered.map_or_else(|| stated().or_else(by_slug), |found| plan.position(&found[1]))
}

fn first<'j>(json: &'j Value, keys: &[&str]) -> Option<&'j Value> {
    let field =
        |key: &&str| json.as_object()?.iter().find(|(name, value)| name.eq_ignore_ascii_case(key) && !value.is_null());
    keys.iter().find_map(field).map(|(_, value)| value)
}

fn words_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn list(value: Option<&Value>) -> &[Value] {
    value.map_or(&[], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
}

fn result_of(role: HandoffRole, text: &str) -> Option<HandoffResult> {
    let word = slug(text.split('(').next().unwrap_or_default());
    let result = word.parse().ok().or(match word.as_str() {
        "success" | "implemented" | "completed" | "complete" => Some(HandoffResult::Done),
        "approve" | "ready-to-merge" | "pass" => Some(HandoffResult::Approved),
        "changes-requested" | "revise" => Some(HandoffResult::RequestChanges),
        _ => None,
    });
    result.filter(|result| role.results().1.contains(result))
}

fn finding_of(json: &Value) -> ReviewFinding {
    let text = |keys: &[&str]| first(json, keys).map(words_of);
    let Some(issue) = text(&["issue", "description", "message", "finding", "summary", "title"]) else {
        let input = words_of(json);
        let placed = pattern!(r"^([^ :]+):([0-9]+):? +(?s:(.+))").captures(&input);
        let placed = placed.map(|found| ReviewFinding {
            file: Some(found[1].into()),
            line: found[2].parse().ok(),
            issue: found[3].into(),
            ..Default::default()
        });
        return placed.unwrap_or_else(|| ReviewFinding { issue: input.clone(), ..Default::default() });
    };
    let severity = text(&["severity"]).and_then(|word| match slug(&word).as_str() {
        "high" | "critical" | "blocker" | "blocking" | "major" | "p0" | "p1" => Some(Severity::High),
        "medium" | "moderate" | "important" | "warning" | "p2" => Some(Severity::Medium),
        "low" | "minor" | "nit" | "info" | "suggestion" | "p3" => Some(Severity::Low),
        _ => None,
    });
    ReviewFinding {
        severity,
        file: text(&["file", "path"]),
        line: text(&["line"]).and_then(|line| line.split(['.', '-']).next()?.parse().ok()),
        issue,
        fix: text(&["fix"]),
    }
}

impl Handoff {
    pub fn read(role: HandoffRole, file: &str, json: &Value) -> Result<Self, String> {
        let (field, allowed) = role.results();
        let allowed = allowed.map(HandoffResult::as_str).join(", ");
        let stated = first(json, &[field, "status"])
            .map(words_of)
            .ok_or_else(|| format!("it has no {field:?}; use one of {allowed}"))?;
        let result = result_of(role, &stated)
            .ok_or_else(|| format!("{stated:?} is no {field} of the {role}; use one of {allowed}"))?;
        let notes = ["notes", "notes_for_reviewer", "reason", "blocker", "concerns"]
            .iter()
            .flat_map(|key| list(first(json, &[key])));
        Ok(Self {
            role,
            file: file.into(),
            result,
            findings: list(first(json, &["findings", "issues"])).iter().map(finding_of).collect(),
            notes: notes.map(words_of).filter(|note| !note.trim().is_empty()).collect(),
            class: first(json, &["block_class"]).and_then(|class| words_of(class).parse().ok()),
            commit: first(json, &["commit"]).map(words_of),
            stamp: first(json, &[STAMP_FIELD]).and_then(|stamp| Stamp::deserialize(stamp).ok()),
        })
    }

    /// Checks a handoff that is about to be recorded, and puts its fields in their published form.
    pub fn validate(role: HandoffRole, json: &Value) -> Result<(Self, Map<String, Value>), String> {
        let mut fields = json.as_object().ok_or("it is not a JSON object")?.clone();
        let handoff = Self::read(role, "", json)?;
        let is_unmet = |entry: &&Value| entry.get("pass") == Some(&Value::Bool(false));
        let unmet = list(first(json, &["acceptance"])).iter().find(is_unmet);
        let serious = handoff.findings.iter().find(|finding| finding.severity == Some(Severity::High));
        if let Some(class) = first(json, &["block_class"]) {
            words_of(class).parse::<BlockClass>().map_err(|allowed| format!("{class} is no block_class; {allowed}"))?;
        }
        match (handoff.result, unmet, serious) {
            (HandoffResult::Approved, Some(unmet), _) => {
                return Err(format!("it approves, yet {} is not met", unmet.get("criterion").unwrap_or(unmet)));
            }
            (HandoffResult::Approved, _, Some(serious)) => {
                return Err(format!("it approves, yet has a HIGH finding: {}", serious.issue));
            }
            (result, None, _) if (result.is_block() || result.is_rejection()) && handoff.remarks().is_empty() => {
                return Err(format!("{result} needs a note or a finding that says why"));
            }
            _ => {}
        }
        fields.insert(role.results().0.into(), handoff.result.as_str().into());
        if !handoff.findings.is_empty() && list(json.get("findings")).iter().any(Value::is_string) {
            fields.insert("findings".into(), serde_json::to_value(&handoff.findings).unwrap_or_default());
        }
        Ok((handoff, fields))
    }

    /// Returns the findings and then the notes, as text.
    pub fn remarks(&self) -> Vec<String> {
        let finding = |finding: &ReviewFinding| {
            let severity = finding.severity.map(|severity| format!("[{severity}] "));
            let place = finding
                .file
                .as_ref()
                .map(|file| finding.line.map_or(format!("{file}: "), |line| format!("{file}:{line}: ")));
            let fix = finding.fix.as_ref().map(|fix| format!(" Fix: {fix}"));
            [severity, place, Some(finding.issue.clone()), fix].into_iter().flatten().collect()
        };
        self.findings.iter().map(finding).chain(self.notes.iter().cloned()).collect()
    }

    pub fn clock(&self) -> u64 {
        self.stamp.as_ref().map_or(0, |stamp| stamp.clock)
    }
}
