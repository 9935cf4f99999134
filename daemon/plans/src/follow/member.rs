//! Follows a method or field within its type, by its name and fingerprint.

use nexus_syntax::{Entry, Member};

use super::counterpart::{Counterpart, RENAMED_SIMILARITY};
use super::lines::similarity;
use super::{Fate, RENAMED, RESIGNED, Source};
use crate::citation::Lines;

impl Source {
    /// `None` unless `lines` are a member of `entry`, or the line with its name, and the type still has that member.
    pub(super) fn follow_member(&self, entry: &Entry, lines: &Lines, found: &Counterpart) -> Option<Fate> {
        let head = |source: &Self, member: &Member| source.name_line(&member.name, &member.span);
        let is_cited = |it: &&Member| it.span == *lines || *lines == (head(self, it)..=head(self, it));
        let old = entry.members.iter().filter(|it| it.span.contains(lines.start())).find(is_cited)?;
        let (source, new) = (&*found.source, self.successor_of(old, entry, found)?);
        let now = if old.span == *lines { new.span.clone() } else { head(source, new)..=head(source, new) };
        let is_intact = new.name == old.name && new.fingerprint.whole == old.fingerprint.whole;
        let detail = match () {
            () if new.name != old.name => Some(format!("{RENAMED} {}", new.name)),
            () if is_intact || new.still_fits(old, entry) => None,
            () => Some(RESIGNED.into()),
        };
        let (symbol, is_breaking) = (Some(format!("{}.{}", entry.name, old.name)), detail.is_some());
        Some(Fate { symbol, detail, is_breaking, ..Fate::of_lines(is_intact, (self, lines), &source.path, now) })
    }

    /// Of overloads, the one that is most like it. Failing those, a new member with nearly the same text.
    fn successor_of<'n>(&self, old: &Member, entry: &Entry, found: &'n Counterpart) -> Option<&'n Member> {
        let (members, text) = (&found.entry().members, self.slice(&old.span).join("\n"));
        let likeness = |it: &Member| match it.fingerprint.whole == old.fingerprint.whole {
            true => 2.0,
            false => similarity(&text, &found.source.slice(&it.span).join("\n")),
        };
        let best = |candidates: Vec<&'n Member>| {
            candidates.into_iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        };
        let is_another = |it: &Member| {
            entry
                .members
                .iter()
                .any(|other| !std::ptr::eq(other, old) && other.fingerprint.whole == it.fingerprint.whole)
        };
        let is_fresh = |it: &&Member| entry.members.iter().all(|other| other.name != it.name);
        best(members.iter().filter(|it| it.name == old.name && !is_another(it)).collect())
            .or_else(|| best(members.iter().filter(is_fresh).collect()).filter(|it| likeness(it) >= RENAMED_SIMILARITY))
    }
}
