//! Splits the change to a type into one change for each member, since each member has its own users.

use std::collections::BTreeMap;

use nexus_syntax::model::{Flags, Model, SymbolId};
use nexus_syntax::{Entry, Fingerprint, Member, Name};

use super::{Cause, Change, ChangeKind};
use crate::Path;
use crate::blast::places::members_in;

/// All declarations of one member name in one version of a type, such as the overloads of a method.
struct Overloads<'e> {
    symbols: Vec<SymbolId>,
    written: Vec<&'e Member>,
    fingerprint: Fingerprint,
}

impl Overloads<'_> {
    /// Returns the overloads that are new or edited since `old`, or all of them if none stands out.
    fn edited(&self, old: Option<&Self>, model: &Model) -> Vec<SymbolId> {
        let is_kept = |member: &Member| {
            old.iter().flat_map(|old| &old.written).any(|was| was.fingerprint.whole == member.fingerprint.whole)
        };
        let is_edited = |&id: &SymbolId| {
            self.written.iter().any(|member| member.span.contains(&model[id].line) && !is_kept(member))
        };
        let edited: Vec<_> = self.symbols.iter().copied().filter(is_edited).collect();
        if edited.is_empty() { self.symbols.clone() } else { edited }
    }

    /// Returns the overloads whose signatures `other` does not have.
    fn lacking_in(&self, other: &Self, model: &Model) -> Vec<SymbolId> {
        let is_kept =
            |own: &Member| other.written.iter().any(|other| other.fingerprint.signature == own.fingerprint.signature);
        let is_lacking =
            |&id: &SymbolId| self.written.iter().any(|own| own.span.contains(&model[id].line) && !is_kept(own));
        self.symbols.iter().copied().filter(is_lacking).collect()
    }

    /// Returns the signature of the first overload that `other` lacks, or else of the first overload.
    fn signature(&self, other: Option<&Self>) -> String {
        let is_new = |member: &&Member| {
            other.iter().flat_map(|other| &other.written).all(|old| old.signature != member.signature)
        };
        self.written.iter().copied().find(is_new).unwrap_or(self.written[0]).signature.clone()
    }
}

/// One version of a type, split into its members and the rest.
struct TypeParts<'e> {
    model: &'e Model,
    members: BTreeMap<Name, Overloads<'e>>,
    /// The fingerprint of the type without `members`.
    rest: Fingerprint,
}

impl<'e> TypeParts<'e> {
    fn of(entry: &'e Entry, model: &'e Model) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        entry.members.iter().for_each(|member| by_name.entry(member.path()).or_default().push(member));
        let (mut members, mut others) = (BTreeMap::new(), Vec::new());
        for (name, written) in by_name {
            let Member { name: own_name, nested_in, .. } = written[0];
            let class = nested_in.rsplit('.').nth(1).unwrap_or(&entry.name);
            // A Java constructor is written with its class's name, but the model calls it `constructor`.
            let known_as = if own_name == class { "constructor" } else { own_name };
            let mut symbols: Vec<_> =
                written.iter().flat_map(|member| members_in(model, known_as, &member.span)).collect();
            symbols.dedup();
            let fingerprint = Fingerprint::joined(written.iter().map(|member| &member.fingerprint));
            if symbols.is_empty() {
                others.push(fingerprint);
            } else {
                members.insert(name, Overloads { symbols, written, fingerprint });
            }
        }
        let mut rest =
            entry.fingerprint.without(&Fingerprint::joined(members.values().map(|member| &member.fingerprint)));
        rest.whole = entry.hash_without_members ^ Fingerprint::joined(&others).whole;
        Self { model, members, rest }
    }

    fn flags(&self, member: &Overloads) -> Flags {
        self.model[member.symbols[0]].flags
    }
}

pub(super) struct Split {
    pub members: Vec<Change>,
    /// How the type changed apart from its members, and whether that change is compatible.
    pub rest: Option<(ChangeKind, bool)>,
}

/// Compares two versions of a type member by member. Returns `None` if no member changed. `index` is the position of
/// the new declaration in its file.
pub(super) fn split(
    path: &Path,
    before: (&Entry, &Model),
    after: (&Entry, &Model),
    index: u32,
    is_exported: bool,
) -> Option<Split> {
    let (mut old, mut new) = (TypeParts::of(before.0, before.1), TypeParts::of(after.0, after.1));
    // Compare the order only of the members that both versions have.
    let order = old.rest.order.clone();
    old.rest.order.retain(|member| new.rest.order.contains(member));
    new.rest.order.retain(|member| order.contains(member));
    let change = |side: &TypeParts, member: &Overloads, kind, origin| {
        let (symbol, is_there) = (&side.model[member.symbols[0]], kind != ChangeKind::Removed);
        Change {
            line: is_there.then_some(symbol.line),
            exported: is_exported && !symbol.flags.has(Flags::PRIVATE),
            result: if is_there { member.fingerprint.whole } else { 0 },
            ..Change::new(
                path,
                Some(&format!("{}.{}{}", after.0.name, member.written[0].nested_in, side.model.name(symbol.name))),
                kind,
                origin,
            )
        }
    };
    // Whether a member's change is compatible depends on its type, so each member is compared inside the bare type.
    let bare = Fingerprint::joined([&old.rest]);
    let in_its_type = |member: &Overloads| Fingerprint::joined([&bare, &member.fingerprint]);
    let mut members = Vec::new();
    for (name, now) in &new.members {
        let was = old.members.get(name);
        let origin = Cause::Member(now.edited(was, new.model));
        let found = match was {
            None if !in_its_type(now).only_extends(&bare) => {
                let is_required = |member: &&Overloads| old.flags(member).has(Flags::ABSTRACT);
                let former_sibling = old.members.values().find(is_required).map(|member| member.symbols[0]);
                let origin = Cause::NewRequiredMember { declaration: index, former_sibling };
                change(&new, now, ChangeKind::Added, origin)
            }
            None => change(&new, now, ChangeKind::Added, origin),
            Some(was) if now.written.len() < was.written.len() && now.lacking_in(was, new.model).is_empty() => {
                let former_overloads = was.lacking_in(now, old.model);
                let removal = change(&new, now, ChangeKind::Signature, Cause::FormerMember(former_overloads.clone()));
                members
                    .push(Change { former_overloads, ..removal.with_signatures(Some(was.signature(Some(now))), None) });
                continue;
            }
            Some(was) if !now.fingerprint.has_signature_of(&was.fingerprint) => Change {
                compatible: in_its_type(now).only_extends(&in_its_type(was)),
                former_overloads: if now.written.len() > 1 { was.lacking_in(now, old.model) } else { Vec::new() },
                ..change(&new, now, ChangeKind::Signature, origin)
            },
            Some(was) if was.fingerprint.whole != now.fingerprint.whole => change(&new, now, ChangeKind::Body, origin),
            Some(_) => continue,
        };
        members.push(found.with_signatures(was.map(|was| was.signature(Some(now))), Some(now.signature(was))));
    }
    for (_, was) in old.members.iter().filter(|(name, _)| !new.members.contains_key(*name)) {
        let removal = change(&old, was, ChangeKind::Removed, Cause::FormerMember(was.symbols.clone()));
        members.push(removal.with_signatures(Some(was.signature(None)), None));
    }
    let rest = match new.rest.has_signature_of(&old.rest) {
        true => (new.rest.whole != old.rest.whole).then_some((ChangeKind::Body, false)),
        false => Some((ChangeKind::Signature, new.rest.only_extends(&old.rest))),
    };
    (!members.is_empty()).then_some(Split { members, rest })
}
