//! Takes the changes of its methods out of the change of a type, since each has its own users.

use std::collections::BTreeMap;

use nexus_syntax::model::{Flags, Model, SymbolId, SymbolKind};
use nexus_syntax::{Entry, Fingerprint};

use super::{Cause, Change, ChangeKind};
use crate::Path;
use crate::blast::places::members_in;

/// All that one side has under a name, such as the overloads of a method.
struct Method {
    symbols: Vec<SymbolId>,
    fingerprint: Fingerprint,
}

/// One side of a type.
struct Parted<'e> {
    methods: BTreeMap<&'e str, Method>,
    /// Of all but the methods.
    rest: Fingerprint,
}

impl<'e> Parted<'e> {
    fn of(entry: &'e Entry, model: &Model) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        entry.members.iter().for_each(|member| by_name.entry(member.name.as_str()).or_default().push(member));
        let (mut methods, mut others) = (BTreeMap::new(), Vec::new());
        for (name, members) in by_name {
            let mut symbols: Vec<_> = members.iter().flat_map(|it| members_in(model, name, &it.span)).collect();
            symbols.dedup();
            let fingerprint = Fingerprint::joined(members.iter().map(|it| &it.fingerprint));
            // Fields and constructors decide how a value is made, which any user of the type may do.
            if !symbols.is_empty() && symbols.iter().all(|&id| model[id].kind == SymbolKind::Function) {
                methods.insert(name, Method { symbols, fingerprint });
            } else {
                others.push(fingerprint);
            }
        }
        let mut rest = entry.fingerprint.without(&Fingerprint::joined(methods.values().map(|it| &it.fingerprint)));
        rest.whole = entry.frame ^ Fingerprint::joined(&others).whole;
        Self { methods, rest }
    }
}

pub(super) struct Split {
    pub methods: Vec<Change>,
    /// The kind of what else changed in the type, and whether that is compatible.
    pub rest: Option<(ChangeKind, bool)>,
}

/// `None` if no method changed.
pub(super) fn split(
    path: &Path,
    before: (&Entry, &Model),
    after: (&Entry, &Model),
    is_exported: bool,
) -> Option<Split> {
    let (old, new) = (Parted::of(before.0, before.1), Parted::of(after.0, after.1));
    let change = |model: &Model, method: &Method, kind, origin| {
        let symbol = &model[method.symbols[0]];
        let is_there = kind != ChangeKind::Removed;
        Change {
            line: is_there.then_some(symbol.line),
            exported: is_exported && !symbol.flags.has(Flags::PRIVATE),
            result: if is_there { method.fingerprint.whole } else { 0 },
            ..Change::new(path, Some(&format!("{}.{}", after.0.name, model.name(symbol.name))), kind, origin)
        }
    };
    // What a part of a signature asks of users depends on the parts that it lies in.
    let in_its_type = |method: &Method| Fingerprint::joined([&old.rest, &method.fingerprint]);
    let (mut methods, mut asks_for_more) = (Vec::new(), false);
    for (name, is) in &new.methods {
        let (kind, compatible) = match old.methods.get(name) {
            None => {
                asks_for_more |= !in_its_type(is).only_extends(&Fingerprint::joined([&old.rest]));
                (ChangeKind::Added, false)
            }
            Some(was) if !is.fingerprint.has_signature_of(&was.fingerprint) => {
                (ChangeKind::Signature, in_its_type(is).only_extends(&in_its_type(was)))
            }
            Some(was) if was.fingerprint.whole != is.fingerprint.whole => (ChangeKind::Body, false),
            Some(_) => continue,
        };
        methods.push(Change { compatible, ..change(after.1, is, kind, Cause::Member(is.symbols.clone())) });
    }
    // One that became a field is a change of the rest.
    let is_gone = |name: &str| after.0.members.iter().all(|member| member.name != name);
    for (name, was) in old.methods.iter().filter(|(name, _)| !new.methods.contains_key(*name)) {
        let kind = if is_gone(name) { ChangeKind::Removed } else { ChangeKind::Signature };
        methods.push(change(before.1, was, kind, Cause::FormerMember(was.symbols.clone())));
    }
    let rest = match () {
        // Whoever implements the type must supply a new abstract method.
        () if asks_for_more => Some((ChangeKind::Signature, false)),
        () if !new.rest.has_signature_of(&old.rest) => Some((ChangeKind::Signature, new.rest.only_extends(&old.rest))),
        () => (new.rest.whole != old.rest.whole).then_some((ChangeKind::Body, false)),
    };
    (!methods.is_empty()).then_some(Split { methods, rest })
}
