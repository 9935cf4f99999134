//! Follows a method or field within its type, by its name and fingerprint.

use nexus_syntax::{Entry, Member};

use super::counterpart::{Counterpart, RENAMED_SIMILARITY};
use super::lines::similarity;
use super::{AnchorOutcome, RENAMED, SIGNATURE_CHANGED, Source};
use crate::citation::Lines;

impl Source {
    /// Follows a member. Returns `None` unless `lines` are a whole member of `entry` or its name line, and it still
    /// exists.
    pub(super) fn follow_member(&self, entry: &Entry, lines: &Lines, found: &Counterpart) -> Option<AnchorOutcome> {
        let head = |source: &Self, member: &Member| source.name_line(&member.name, &member.span);
        let is_cited = |member: &&Member| member.span == *lines || *lines == (head(self, member)..=head(self, member));
        let old = entry.members.iter().filter(|member| member.span.contains(lines.start())).find(is_cited)?;
        let (source, new) = (&*found.source, self.successor_of(old, entry, found)?);
        let now = if old.span == *lines { new.span.clone() } else { head(source, new)..=head(source, new) };
        let is_intact = new.name == old.name && new.fingerprint.whole == old.fingerprint.whole;
        let detail = if new.name != old.name {
            Some(format!("{RENAMED} {}", new.name))
        } else if is_intact || new.still_fits(old, entry) {
            None
        } else {
            Some(SIGNATURE_CHANGED.into())
        };
        let (symbol, is_breaking) = (Some(format!("{}.{}", entry.name, old.name)), detail.is_some());
        Some(AnchorOutcome {
            symbol,
            detail,
            is_breaking,
            ..AnchorOutcome::of_lines(is_intact, (self, lines), &source.path, now)
        })
    }

    /// Finds what a member became: the most similar overload, or else a new member with nearly the same text.
    fn successor_of<'n>(&self, old: &Member, entry: &Entry, found: &'n Counterpart) -> Option<&'n Member> {
        let (members, text) = (&found.entry().members, self.slice(&old.span).join("\n"));
        let likeness = |member: &Member| {
            if member.fingerprint.whole == old.fingerprint.whole {
                2.0
            } else {
                similarity(&text, &found.source.slice(&member.span).join("\n"))
            }
        };
        let best = |candidates: Vec<&'n Member>| {
            candidates.into_iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        };
        let is_another = |member: &Member| {
            entry
                .members
                .iter()
                .any(|other| !std::ptr::eq(other, old) && other.fingerprint.whole == member.fingerprint.whole)
        };
        let is_fresh = |member: &&Member| entry.members.iter().all(|other| other.name != member.name);
        best(members.iter().filter(|member| member.name == old.name && !is_another(member)).collect()).or_else(|| {
            best(members.iter().filter(is_fresh).collect()).filter(|member| likeness(member) >= RENAMED_SIMILARITY)
        })
    }
}
