//! Defines the outline of a file: the spans, signatures and fingerprints of its declarations.
//!
//! An outline is built on demand, because only the files that changed or that a question names need one.

use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Name, SignatureAttributes};

#[derive(Debug, Default)]
pub struct Outline {
    /// One entry for each of [`crate::Facts::declarations`] that is declared by a statement.
    pub entries: Vec<Entry>,
    /// A hash of the top-level code outside every declaration.
    pub module_code: u64,
    /// A hash of everything but comments, formatting and the order of imports.
    pub all_code: u64,
}

/// The outline of one top-level declaration.
#[derive(Debug)]
pub struct Entry {
    pub name: Name,
    /// The lines of the declaration. Overloads and merged declarations have several spans.
    pub spans: Vec<RangeInclusive<u32>>,
    /// The head of the declaration, on one line.
    pub signature: String,
    pub members: Vec<Member>,
    pub fingerprint: Fingerprint,
    /// A hash of the declaration's code, leaving out its members.
    pub hash_without_members: u64,
    pub inputs: Vec<Input>,
}

/// The outline of one method, field or variant.
#[derive(Debug)]
pub struct Member {
    pub name: Name,
    /// The nested types between the top-level declaration and the member, each followed by a dot, as in `Builder.`.
    pub nested_in: Name,
    pub span: RangeInclusive<u32>,
    /// The head of the member, on one line.
    pub signature: String,
    /// The member's share of its owner's fingerprint. It is unsorted until it goes through [`Fingerprint::joined`].
    pub fingerprint: Fingerprint,
}

/// A name that a declaration's signature depends on, such as `Options` in `function run(options: Options)`.
#[derive(Debug)]
pub struct Input {
    pub name: Name,
    /// A change to the named type matters here only if it breaks this group of the type's users.
    pub cause: UserGroup,
    /// The group of the declaration's own users that such a change then breaks.
    pub effect: UserGroup,
}

/// The group of users that a change breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UserGroup {
    Nobody,
    /// Code that receives a value of the type, and reads or calls it.
    Readers,
    /// Code that creates a value of the type.
    Writers,
    Both,
}

/// The hashes of a declaration. Comments and formatting do not change them.
#[derive(Debug, Default, PartialEq)]
pub struct Fingerprint {
    /// One part for the head and one for each parameter and member, sorted.
    pub signature: Vec<SignaturePart>,
    /// The hashes of the members whose order matters to users, in source order.
    pub order: Vec<u64>,
    /// The hashed name and position of each parameter that is safe to rename but not to move, sorted.
    pub parameters: Vec<(u64, u64)>,
    pub attributes: SignatureAttributes,
    /// A hash of the whole declaration, including its body.
    pub whole: u64,
}

/// One piece of a signature: its head, a parameter or a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SignaturePart {
    pub hash: u64,
    /// The hash of the enclosing part. If that part is new as well, this one cannot break existing users.
    pub within: Option<u64>,
    /// The users that break when this part is added.
    pub adding_breaks: UserGroup,
    /// The users that break when this part is removed.
    pub removing_breaks: UserGroup,
}

impl Member {
    /// Returns the member's name within its top-level declaration, such as `add` or `Builder.add`.
    pub fn path(&self) -> Name {
        self.nested_in.clone() + self.name.as_str()
    }

    /// Whether every user of `old`, an earlier version of this member, still works. The rest of `owner` is compared
    /// too, because the effect of a part depends on the parts around it.
    pub fn still_fits(&self, old: &Self, owner: &Entry) -> bool {
        let around = owner.fingerprint.without(&Fingerprint::joined([&old.fingerprint]));
        let [was, is] = [old, self].map(|member| Fingerprint::joined([&around, &member.fingerprint]));
        is.only_extends(&was)
    }
}

impl UserGroup {
    pub(crate) fn each(self) -> impl Iterator<Item = Self> {
        [Self::Readers, Self::Writers].into_iter().filter(move |&group| self.includes(group))
    }

    fn includes(self, group: Self) -> bool {
        self == group || self == Self::Both
    }
}

impl SignaturePart {
    /// Creates a part whose removal breaks all users. If it is `required`, adding it breaks them too.
    pub(crate) const fn new(hash: u64, required: bool) -> Self {
        let adding_breaks = if required { UserGroup::Both } else { UserGroup::Nobody };
        Self { hash, within: None, adding_breaks, removing_breaks: UserGroup::Both }
    }
}

impl Fingerprint {
    /// Combines the fingerprints of several members, or of a type and some of its members.
    pub fn joined<'f>(all: impl IntoIterator<Item = &'f Self>) -> Self {
        let mut joined = Self::default();
        for part in all {
            joined.add_parts_of(part);
            joined.whole = xxh3_64_with_seed(&part.whole.to_le_bytes(), joined.whole);
        }
        joined.signature.sort_unstable();
        joined.parameters.sort_unstable();
        joined.attributes.type_hints.sort_unstable();
        joined
    }

    pub(crate) fn add_parts_of(&mut self, part: &Self) {
        self.signature.extend(&part.signature);
        self.parameters.extend(&part.parameters);
        self.attributes.type_hints.extend(&part.attributes.type_hints);
    }

    /// Returns this type's signature without the parts that belong to `members`.
    pub fn without(&self, members: &Self) -> Self {
        fn difference<T: Copy + Ord>(all: &[T], some: &[T]) -> Vec<T> {
            all.iter().copied().filter(|item| some.binary_search(item).is_err()).collect()
        }
        Self {
            signature: difference(&self.signature, &members.signature),
            order: self.order.clone(),
            parameters: difference(&self.parameters, &members.parameters),
            attributes: SignatureAttributes {
                type_hints: difference(&self.attributes.type_hints, &members.attributes.type_hints),
                visibility: self.attributes.visibility,
            },
            whole: 0,
        }
    }

    pub fn has_signature_of(&self, old: &Self) -> bool {
        self.signature == old.signature
            && self.order == old.order
            && !self.moves_a_parameter_of(old)
            && !self.attributes.differ_from(&old.attributes)
    }

    /// Whether the change from `old` breaks none of its users.
    pub fn only_extends(&self, old: &Self) -> bool {
        self.broken_users_of(old).next().is_none()
    }

    /// Returns the groups that the change from `old` breaks: readers, writers, both or neither.
    pub fn broken_users_of(&self, old: &Self) -> impl Iterator<Item = UserGroup> {
        let is_reordered = !self.keeps_order_of(old) || self.moves_a_parameter_of(old);
        let was_there = |hash| old.signature.binary_search_by_key(&hash, |part| part.hash).is_ok();
        UserGroup::Both.each().filter(move |&group| {
            let mut added = self.parts_missing_from(old).filter(|part| part.within.is_none_or(was_there));
            is_reordered
                || !self.attributes.are_compatible_with(&old.attributes)
                || added.any(|part| part.adding_breaks.includes(group))
                || old.parts_missing_from(self).any(|part| part.removing_breaks.includes(group))
        })
    }

    fn parts_missing_from(&self, other: &Self) -> impl Iterator<Item = &SignaturePart> {
        self.signature.iter().filter(|part| other.signature.binary_search(part).is_err())
    }

    fn keeps_order_of(&self, old: &Self) -> bool {
        let mut order = self.order.iter();
        old.order.iter().all(|member| order.any(|kept| kept == member))
    }

    fn moves_a_parameter_of(&self, old: &Self) -> bool {
        let mut changed = self.parameters.iter().filter(|parameter| old.parameters.binary_search(parameter).is_err());
        changed.any(|(name, _)| old.parameters.binary_search_by_key(name, |parameter| parameter.0).is_ok())
    }
}

impl Outline {
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// Returns the signature of a declaration, or of a member if `name` has the form `Type.member`.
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

/// Formats the head of a declaration as one short line, for [`Entry::signature`].
pub(crate) fn on_one_line(head: &str) -> String {
    const MAX_CHARS: usize = 140;
    let words: Vec<_> = head.split_whitespace().take(MAX_CHARS).collect();
    let line = words.join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let line = line.trim_end_matches([' ', '(', ';']).trim_end_matches("=>").trim_end_matches([' ', '{', ':', '=']);
    line.char_indices().nth(MAX_CHARS).map_or_else(|| line.to_owned(), |(cut, _)| format!("{}…", &line[..cut]))
}
