//! Saved text of any kind, the settings, CONTEXT.md and handoffs.

use nexus_api::workflow::{Disposition, HandoffRole};
use nexus_files::settings::Settings;
use nexus_files::text::{normalised, with_lines, with_text, without_lines};
use nexus_plans::context::{Context, TaskBranch};
use nexus_plans::handoff::Handoff;
use serde_json::Value;

use crate::{lost_lines, resaved};

/// However a text is saved it reads the same, and an edit gives the text that was asked for and keeps all other bytes.
pub fn saved(data: &[u8]) {
    let text = normalised(data);
    assert!(!text.contains('\r'));
    resaved(&text).iter().for_each(|bytes| assert_eq!(normalised(bytes), text));
    // At the start of a file, these would be a byte-order mark.
    if text.contains('\u{feff}') || data.iter().any(|&byte| byte >= 0xfe) {
        return;
    }
    assert_eq!(with_text(data, &text), data);
    assert_eq!(without_lines(data, |_| false), data);

    let longer = with_lines(data, "\nmore\n");
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    assert!(longer.starts_with(data) && normalised(&longer) == format!("{text}{gap}\nmore\n"));

    let is_removed = |at| at % 3 == data.len() % 3;
    let lines = text.split_inclusive('\n').enumerate();
    let shorter: String = lines.filter(|(at, _)| !is_removed(*at)).map(|(_, line)| line).collect();
    assert_eq!(normalised(&without_lines(data, is_removed)), shorter);
    for new in [shorter, text.replace('a', "\n")] {
        assert_eq!(normalised(&with_text(data, &new)), new);
    }
}

/// A fault is reported on a line that the file has.
pub fn settings(data: &[u8]) {
    let text = normalised(data);
    if let Err(fault) = Settings::parse(&text) {
        let line = fault.split(':').nth(1).and_then(|line| line.parse::<usize>().ok());
        assert!(line.is_some_and(|line| (1..=text.split('\n').count()).contains(&line)), "{fault}");
    }
}

/// What is set is read back, and other lines stay.
pub fn context(data: &[u8]) {
    let text = normalised(data);
    let context = Context::parse(&text);
    let set = context.with("current_task", "task-2");
    assert_eq!(Context::parse(&set).word("current_task"), Some("task-2"), "{set}");
    assert_eq!(lost_lines(&text, &set, |line| line.to_lowercase().contains("current")), 0, "{set}");

    let listed = context.with_task_branch("2", "feature/two", Some(Disposition::Merged));
    let is_it = |listed: &TaskBranch| listed.branch.as_deref() == Some("feature/two") && listed.disposition.is_some();
    assert!(Context::parse(&listed).task_branches().iter().any(is_it), "{listed}");

    let reconciled = context.with_block("reconcile", &[("drift", "NONE".into())]);
    for edited in [listed, reconciled, context.without_task_branch("2"), context.without_plan()] {
        let is_own = |line: &str| line.contains(':') || line.trim() == "# Nexus Context";
        assert_eq!(lost_lines(&text, &edited, is_own), 0, "{edited}");
    }
}

/// A handoff that is accepted says the same in the form in which it is stored.
pub fn handoff(data: &[u8]) {
    let Ok(json) = serde_json::from_str::<Value>(&normalised(data)) else { return };
    for role in [HandoffRole::Implementer, HandoffRole::SpecReviewer, HandoffRole::CodeReviewer] {
        if let Ok((given, fields)) = Handoff::validate(role, &json) {
            let stored = Handoff::read(role, "", &fields.into()).expect("it was accepted");
            assert_eq!((stored.result, stored.remarks()), (given.result, given.remarks()));
        }
    }
}
