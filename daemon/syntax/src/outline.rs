//! The detail that only changed and named files need, and that is therefore made on demand.

use std::ops::RangeInclusive;

use crate::Name;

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
    /// The names whose signatures are a part of its own, as that of a parameter's type is.
    pub inputs: Vec<Name>,
}

#[derive(Debug)]
pub struct Member {
    pub name: Name,
    pub span: RangeInclusive<u32>,
}

/// Hashes of a declaration that comments and formatting do not move.
#[derive(Debug, Default, PartialEq)]
pub struct Fingerprint {
    /// Sorted: the head, and each parameter and member.
    pub signature: Vec<SignaturePart>,
    /// The members whose order among themselves users can depend on.
    pub order: Vec<u64>,
    pub whole: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SignaturePart {
    pub hash: u64,
    /// Adding it obliges existing users to change.
    pub required: bool,
}

impl Fingerprint {
    fn keeps_order_of(&self, old: &Self) -> bool {
        let mut order = self.order.iter();
        old.order.iter().all(|member| order.any(|it| it == member))
    }

    /// Whether every user of `old` still fits: nothing went, and nothing required came.
    pub fn only_extends(&self, old: &Self) -> bool {
        self.asks_no_more_than(old) && old.signature.iter().all(|part| self.has(part))
    }

    /// Whether what was written for `old` is still accepted: as [`Self::only_extends`], but a demand may have gone.
    pub fn asks_no_more_than(&self, old: &Self) -> bool {
        self.keeps_order_of(old)
            && old.signature.iter().all(|part| part.required || self.has(part))
            && self.signature.iter().all(|part| !part.required || old.has(part))
    }

    fn has(&self, part: &SignaturePart) -> bool {
        self.signature.binary_search(part).is_ok()
    }
}

impl Outline {
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    pub fn entry_at(&self, line: u32) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.spans.iter().any(|span| span.contains(&line)))
    }
}
