//! Takes the changes of its members out of the change of a type, since each has its own users.

use std::collections::BTreeMap;

use nexus_syntax::model::{Flags, Model, SymbolId};
use nexus_syntax::{Entry, Fingerprint, Member, Name};

use super::{Cause, Change, ChangeKind};
use crate::Path;
use crate::blast::places::members_in;

/// All that one side has under a name, such as the overloads of a method.
struct Namesakes<'e> {
    symbols: Vec<SymbolId>,
    written: Vec<&'e Member>,
    fingerprint: Fingerprint,
}

impl Namesakes<'_> {
    /// The overloads that `old` did not have as they are, or all if there are none.
    fn edited(&self, old: Option<&Self>, model: &Model) -> Vec<SymbolId> {
        let is_kept = |it: &Member| {
            old.iter().flat_map(|old| &old.written).any(|was| was.fingerprint.whole == it.fingerprint.whole)
        };
        let is_edited =
            |&id: &SymbolId| self.written.iter().any(|it| it.span.contains(&model[id].line) && !is_kept(it));
        let edited: Vec<_> = self.symbols.iter().copied().filter(is_edited).collect();
        if edited.is_empty() { self.symbols.clone() } else { edited }
    }

    /// The overloads whose signature `other` does not have.
    fn lacking_in(&self, other: &Self, model: &Model) -> Vec<SymbolId> {
        let is_kept =
            |own: &Member| other.written.iter().any(|other| other.fingerprint.signature == own.fingerprint.signature);
        let is_lacking =
            |&id: &SymbolId| self.written.iter().any(|own| own.span.contains(&model[id].line) && !is_kept(own));
        self.symbols.iter().copied().filter(is_lacking).collect()
    }

    /// That of the first overload which `other` does not have.
    fn head(&self, other: Option<&Self>) -> String {
        let is_new =
            |it: &&Member| other.iter().flat_map(|other| &other.written).all(|old| old.signature != it.signature);
        self.written.iter().copied().find(is_new).unwrap_or(self.written[0]).signature.clone()
    }
}

/// One side of a type.
struct Parted<'e> {
    model: &'e Model,
    members: BTreeMap<Name, Namesakes<'e>>,
    /// Of all but these members.
    rest: Fingerprint,
}

impl<'e> Parted<'e> {
    fn of(entry: &'e Entry, model: &'e Model) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        entry.members.iter().for_each(|member| by_name.entry(member.path()).or_default().push(member));
        let (mut members, mut others) = (BTreeMap::new(), Vec::new());
        for (name, written) in by_name {
            let Member { name: own_name, nested_in, .. } = written[0];
            let class = nested_in.rsplit('.').nth(1).unwrap_or(&entry.name);
            // Java spells a constructor with the name of its class.
            let known_as = if own_name == class { "constructor" } else { own_name };
            let mut symbols: Vec<_> = written.iter().flat_map(|it| members_in(model, known_as, &it.span)).collect();
            symbols.dedup();
            let fingerprint = Fingerprint::joined(written.iter().map(|it| &it.fingerprint));
            if symbols.is_empty() {
                others.push(fingerprint);
            } else {
                members.insert(name, Namesakes { symbols, written, fingerprint });
            }
        }
        let mut rest = entry.fingerprint.without(&Fingerprint::joined(members.values().map(|it| &it.fingerprint)));
        rest.whole = entry.frame ^ Fingerprint::joined(&others).whole;
        Self { model, members, rest }
    }

    fn flags(&self, member: &Namesakes) -> Flags {
        self.model[member.symbols[0]].flags
    }
}

pub(super) struct Split {
    pub members: Vec<Change>,
    /// The kind of what else changed in the type, and whether that is compatible.
    pub rest: Option<(ChangeKind, bool)>,
}

/// `None` if no member changed. `index` is that of the later declaration.
pub(super) fn split(
    path: &Path,
    before: (&Entry, &Model),
    after: (&Entry, &Model),
    index: u32,
    is_exported: bool,
) -> Option<Split> {
    let (mut old, mut new) = (Parted::of(before.0, before.1), Parted::of(after.0, after.1));
    // A member that came or went does not reorder the others.
    let order = old.rest.order.clone();
    old.rest.order.retain(|member| new.rest.order.contains(member));
    new.rest.order.retain(|member| order.contains(member));
    let change = |side: &Parted, member: &Namesakes, kind, origin| {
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
    // What a part of a signature asks of users depends on the parts that it lies in.
    let bare = Fingerprint::joined([&old.rest]);
    let in_its_type = |member: &Namesakes| Fingerprint::joined([&bare, &member.fingerprint]);
    let mut members = Vec::new();
    for (name, is) in &new.members {
        let was = old.members.get(name);
        let origin = Cause::Member(is.edited(was, new.model));
        let found = match was {
            None if !in_its_type(is).only_extends(&bare) => {
                let is_required = |it: &&Namesakes| old.flags(it).has(Flags::ABSTRACT);
                let former_sibling = old.members.values().find(is_required).map(|it| it.symbols[0]);
                let origin = Cause::Demand { declaration: index, former_sibling };
                change(&new, is, ChangeKind::Added, origin)
            }
            None => change(&new, is, ChangeKind::Added, origin),
            Some(was) if is.written.len() < was.written.len() && is.lacking_in(was, new.model).is_empty() => {
                let former_overloads = was.lacking_in(is, old.model);
                let removal = change(&new, is, ChangeKind::Signature, Cause::FormerMember(former_overloads.clone()));
                members.push(Change { former_overloads, ..removal.headed(Some(was.head(Some(is))), None) });
                continue;
            }
            Some(was) if !is.fingerprint.has_signature_of(&was.fingerprint) => Change {
                compatible: in_its_type(is).only_extends(&in_its_type(was)),
                former_overloads: if is.written.len() > 1 { was.lacking_in(is, old.model) } else { Vec::new() },
                ..change(&new, is, ChangeKind::Signature, origin)
            },
            Some(was) if was.fingerprint.whole != is.fingerprint.whole => change(&new, is, ChangeKind::Body, origin),
            Some(_) => continue,
        };
        members.push(found.headed(was.map(|was| was.head(Some(is))), Some(is.head(was))));
    }
    for (_, was) in old.members.iter().filter(|(name, _)| !new.members.contains_key(*name)) {
        let removal = change(&old, was, ChangeKind::Removed, Cause::FormerMember(was.symbols.clone()));
        members.push(removal.headed(Some(was.head(None)), None));
    }
    let rest = match new.rest.has_signature_of(&old.rest) {
        true => (new.rest.whole != old.rest.whole).then_some((ChangeKind::Body, false)),
        false => Some((ChangeKind::Signature, new.rest.only_extends(&old.rest))),
    };
    (!members.is_empty()).then_some(Split { members, rest })
}
