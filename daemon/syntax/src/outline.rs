//! The detail that only changed and named files need, and that is therefore made on demand.

use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Name, Terms};

#[derive(Debug, Default)]
pub struct Outline {
    /// One for each of [`crate::Facts::declarations`] that a statement declares.
    pub entries: Vec<Entry>,
    /// A hash of the top-level code outside every declaration.
    pub module_code: u64,
    /// A hash of everything but comments, formatting and the order of imports.
    pub all_code: u64,
}

#[derive(Debug)]
pub struct Entry {
    pub name: Name,
    /// Several for overloads and merged declarations.
    pub spans: Vec<RangeInclusive<u32>>,
    /// The head of the declaration, on one line.
    pub signature: String,
    pub members: Vec<Member>,
    pub fingerprint: Fingerprint,
    /// A hash of its code outside its members.
    pub frame: u64,
    pub inputs: Vec<Input>,
}

#[derive(Debug)]
pub struct Member {
    pub name: Name,
    /// The types between the declaration and the member, each followed by a dot, as in `Builder.`.
    pub nested_in: Name,
    pub span: RangeInclusive<u32>,
    /// Its head, on one line.
    pub signature: String,
    /// Its share of its owner's, which [`Fingerprint::joined`] sorts.
    pub fingerprint: Fingerprint,
}

/// A name whose signature is a part of another's, as that of a parameter's type is.
#[derive(Debug)]
pub struct Input {
    pub name: Name,
    /// The users of the input whom a change must break to matter here.
    pub cause: Party,
    /// The users of the declaration whom that breaks in turn.
    pub effect: Party,
}

/// Those whom a change breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Party {
    Nobody,
    /// Those who are handed a value, and read or call it.
    Readers,
    /// Those who make a value of a type.
    Writers,
    Both,
}

/// Hashes of a declaration that comments and formatting do not move.
#[derive(Debug, Default, PartialEq)]
pub struct Fingerprint {
    /// Sorted: the head, and each parameter and member.
    pub signature: Vec<SignaturePart>,
    /// The members whose order among themselves users can depend on.
    pub order: Vec<u64>,
    /// Sorted: the name and position of each parameter that can be renamed, but not moved.
    pub parameters: Vec<(u64, u64)>,
    pub terms: Terms,
    pub whole: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SignaturePart {
    pub hash: u64,
    /// The hash of the part that it belongs to. What comes with a new part asks nothing of existing users.
    pub within: Option<u64>,
    pub coming_breaks: Party,
    pub going_breaks: Party,
}

impl Member {
    /// Its name within the top-level declaration, such as `add` or `Builder.add`.
    pub fn path(&self) -> Name {
        self.nested_in.clone() + self.name.as_str()
    }

    /// Whether every user of `old`, a member of `owner`, still fits. What a part asks of them depends on the parts around it.
    pub fn still_fits(&self, old: &Self, owner: &Entry) -> bool {
        let around = owner.fingerprint.without(&Fingerprint::joined([&old.fingerprint]));
        let [was, is] = [old, self].map(|member| Fingerprint::joined([&around, &member.fingerprint]));
        is.only_extends(&was)
    }
}

impl Party {
    pub(crate) fn each(self) -> impl Iterator<Item = Self> {
        [Self::Readers, Self::Writers].into_iter().filter(move |&party| self.includes(party))
    }

    fn includes(self, party: Self) -> bool {
        self == party || self == Self::Both
    }
}

impl SignaturePart {
    /// A part that must stay. If it is `required`, adding it obliges existing users to change.
    pub(crate) const fn new(hash: u64, required: bool) -> Self {
        let coming_breaks = if required { Party::Both } else { Party::Nobody };
        Self { hash, within: None, coming_breaks, going_breaks: Party::Both }
    }
}

impl Fingerprint {
    /// Of several members, or of a type with some of its members.
    pub fn joined<'f>(all: impl IntoIterator<Item = &'f Self>) -> Self {
        let mut joined = Self::default();
        for part in all {
            joined.absorb(part);
            joined.whole = xxh3_64_with_seed(&part.whole.to_le_bytes(), joined.whole);
        }
        joined.signature.sort_unstable();
        joined.parameters.sort_unstable();
        joined.terms.hints.sort_unstable();
        joined
    }

    pub(crate) fn absorb(&mut self, part: &Self) {
        self.signature.extend(&part.signature);
        self.parameters.extend(&part.parameters);
        self.terms.hints.extend(&part.terms.hints);
    }

    /// The signature of a type less that of some of its members.
    pub fn without(&self, members: &Self) -> Self {
        fn less<T: Copy + Ord>(all: &[T], some: &[T]) -> Vec<T> {
            all.iter().copied().filter(|it| some.binary_search(it).is_err()).collect()
        }
        Self {
            signature: less(&self.signature, &members.signature),
            order: self.order.clone(),
            parameters: less(&self.parameters, &members.parameters),
            terms: Terms { hints: less(&self.terms.hints, &members.terms.hints), sight: self.terms.sight },
            whole: 0,
        }
    }

    pub fn has_signature_of(&self, old: &Self) -> bool {
        self.signature == old.signature
            && self.order == old.order
            && !self.moves_a_parameter_of(old)
            && !self.terms.differ_from(&old.terms)
    }

    /// Whether every user of `old` still fits.
    pub fn only_extends(&self, old: &Self) -> bool {
        self.broken_users_of(old).next().is_none()
    }

    /// The readers, the writers, both in turn or neither.
    pub fn broken_users_of(&self, old: &Self) -> impl Iterator<Item = Party> {
        let is_reordered = !self.keeps_order_of(old) || self.moves_a_parameter_of(old);
        let was_there = |hash| old.signature.binary_search_by_key(&hash, |part| part.hash).is_ok();
        Party::Both.each().filter(move |&party| {
            let mut come = self.parts_beyond(old).filter(|part| part.within.is_none_or(was_there));
            is_reordered
                || !self.terms.still_fit(&old.terms)
                || come.any(|part| part.coming_breaks.includes(party))
                || old.parts_beyond(self).any(|part| part.going_breaks.includes(party))
        })
    }

    fn parts_beyond(&self, other: &Self) -> impl Iterator<Item = &SignaturePart> {
        self.signature.iter().filter(|part| other.signature.binary_search(part).is_err())
    }

    fn keeps_order_of(&self, old: &Self) -> bool {
        let mut order = self.order.iter();
        old.order.iter().all(|member| order.any(|it| it == member))
    }

    fn moves_a_parameter_of(&self, old: &Self) -> bool {
        let mut placed_anew = self.parameters.iter().filter(|it| old.parameters.binary_search(it).is_err());
        placed_anew.any(|(name, _)| old.parameters.binary_search_by_key(name, |it| it.0).is_ok())
    }
}

impl Outline {
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// Of a declaration, or of a member that is given as `Type.member`.
    pub fn signature_of(&self, name: &str) -> Option<Fingerprint> {
        if let Some(entry) = self.entry(name) {
            return Some(entry.fingerprint.without(&Fingerprint::default()));
        }
        let (owner, name) = name.split_once('.')?;
        let members = self.entry(owner)?.members.iter().filter(|member| member.path() == name);
        Some(Fingerprint { whole: 0, ..Fingerprint::joined(members.map(|member| &member.fingerprint)) })
    }

    pub fn entry_at(&self, line: u32) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.spans.iter().any(|span| span.contains(&line)))
    }
}

/// The head of a declaration as an [`Entry`] shows it.
pub(crate) fn on_one_line(head: &str) -> String {
    const MAX_CHARS: usize = 140;
    let words: Vec<_> = head.split_whitespace().take(MAX_CHARS).collect();
    let line = words.join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let line = line.trim_end_matches([' ', '(', ';']).trim_end_matches("=>").trim_end_matches([' ', '{', ':', '=']);
    line.char_indices().nth(MAX_CHARS).map_or_else(|| line.to_owned(), |(cut, _)| format!("{}…", &line[..cut]))
}
