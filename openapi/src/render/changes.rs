//! Renders the changes in a blast report, each with the uses that may need updating.

use super::lists::{defect, place};
use super::{Page, Span, Style, code, counted, styled, text};
use crate::{BlastReport, Change, ChangeKind, Uses};

impl BlastReport {
    /// Writes what needs fixing: first the problems that no single change explains, then the uses of each change.
    pub(super) fn write_obliging(&self, page: &mut Page) {
        let obliging: Vec<_> = self.changes.iter().filter_map(|change| Some((change, change.uses.as_ref()?))).collect();
        let explained: usize = obliging.iter().map(|(_, uses)| uses.broken).sum();
        let loose = self.problems.iter().filter(|problem| problem.change.is_none()).map(defect);
        page.broken_section(self.totals.problems - explained, 5, loose);
        if self.totals.obliging == 0 {
            return;
        }
        page.heading("Breaking changes", self.totals.obliging);
        let shown = &obliging[..obliging.len().min(page.max_entries(6))];
        for &(change, uses) in shown {
            page.item(headline(change, uses));
            if let (Some(before), Some(after), None) = (&change.before, &change.after, &change.renamed_to)
                && before != after
            {
                page.subitems(1, 1, [vec![code(before), text(" -> "), code(after)]]);
            }
            let name = Some(subject(change));
            let broken = self.problems.iter().filter(|problem| problem.change == name).map(defect);
            let to_check =
                uses.to_check.iter().map(|it| vec![code(place(&it.file, Some(it.line))), text(": not updated")]);
            page.subitems(uses.broken + uses.not_updated, 5, broken.chain(to_check));
        }
        page.left_out(self.totals.obliging - shown.len());
    }
}

fn headline(change: &Change, uses: &Uses) -> Vec<Span> {
    let mut spans = vec![code(place(&change.file, change.line)), text("  ")];
    spans.extend(change.symbol.iter().map(code));
    spans.extend(match (change.kind, &change.renamed_to) {
        (_, Some(name)) => vec![text(" renamed to "), code(name)],
        (ChangeKind::Removed, _) => vec![text(" removed")],
        (ChangeKind::Added, _) => vec![text(" is new and must be handled")],
        _ => vec![text(" has a new signature")],
    });
    let counts = [(uses.updated, "updated"), (uses.not_updated, "not updated"), (uses.broken, "broken")];
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("{count} {state}")).collect();
    spans.push(text(match uses.updated + uses.not_updated + uses.broken {
        0 => "; no use is known to be broken".into(),
        total => format!("; {}: {}", counted(total, "use"), parts.join(", ")),
    }));
    spans
}

pub(super) fn subject(change: &Change) -> String {
    change.symbol.as_ref().map_or_else(|| change.file.clone(), |symbol| format!("{}#{symbol}", change.file))
}

pub(super) fn change(change: &Change) -> Vec<Span> {
    let (kind, style) = match change.kind {
        _ if change.renamed_from.is_some() => ("moved", Style::Plain),
        ChangeKind::Added => ("added", Style::Good),
        ChangeKind::Removed => ("removed", Style::Bad),
        ChangeKind::Signature => ("signature", Style::Warning),
        ChangeKind::Body => ("body", Style::Plain),
        ChangeKind::Module => ("module", Style::Plain),
    };
    let mut spans = vec![styled(style, format!("{kind:<10}")), code(subject(change))];
    if let Some(old) = &change.renamed_from {
        spans.extend([text(" from "), code(old)]);
    }
    if change.compatible {
        spans.push(text(", backward compatible"));
    }
    spans
}
