//! Decides which declarations are the file's own top-level ones, and names them.

use compact_str::format_compact;

use super::captures::{Binder, Zone};
use super::marks::{Declared, Marks, Span};
use super::scopes::Nest;
use crate::facts::numbered;
use crate::{DeclarationKind, Language, Name};

/// Real code nests a few modules deep, and a name grows with each.
const MAX_NESTING: usize = 16;

/// A top-level declaration. Several can have one name, and one span.
pub(super) struct Part {
    /// With the modules and the type around it, where the language spells it so.
    pub name: Name,
    /// What the code beside it calls it; nothing for a method.
    pub local: Option<Span>,
    pub kind: DeclarationKind,
    pub span: Span,
    pub head: u32,
    pub name_at: u32,
    pub namespace: u16,
    pub private: bool,
    pub confined: bool,
    pub extends: [Option<Span>; 2],
    pub members: Vec<Member>,
    /// The parts inside it, if it is a module or an `impl`.
    pub holds: Vec<Span>,
}

pub(super) struct Member {
    pub name: Span,
    pub span: Span,
    pub private: bool,
    /// The types between the part and the member, each followed by a dot.
    pub nested_in: Name,
    /// The members inside it, if it is a type.
    pub holds: Vec<Span>,
}

#[derive(Default)]
pub(super) struct Structure {
    /// Outer ones first.
    pub parts: Vec<Part>,
    pub namespaces: Vec<Name>,
    /// Where each namespace is in force, with its number.
    pub regions: Vec<(Span, u16)>,
}

/// What is open around a declaration.
#[derive(Clone, Copy)]
enum Holder {
    Namespace,
    Part(usize),
    /// A type inside a part, by the position of the part and by its own among the members of that.
    Member(usize, usize),
    Nested,
}

impl Structure {
    /// Also adds to the binders each declaration that is not top-level.
    pub fn of(text: &str, marks: &mut Marks, language: &Language) -> Self {
        let mut structure = Self::default();
        let scopes = Nest::new(marks.scopes.clone());
        let mut open: Vec<(Span, Holder, u16)> = Vec::new();
        for declared in &marks.declared {
            // Names that one statement declares are siblings, and so are the packages of one file.
            let is_sibling = |span: Span, holder| {
                span == declared.span
                    || matches!(holder, Holder::Namespace)
                        && declared.kind.is_none()
                        && declared.head < declared.span.start
            };
            while open
                .last()
                .is_some_and(|&(span, holder, _)| !span.contains(declared.span) || is_sibling(span, holder))
            {
                open.pop();
            }
            let (around, holder, namespace) = open.last().copied().unwrap_or((Span::default(), Holder::Namespace, 0));
            let own = Span { start: declared.head, ..declared.span };
            let scope = scopes.around(own).find(|scope| *scope != own && scope.start > around.start);
            let is_nested_type = |scope: Span| matches!(holder, Holder::Member(..)) && scope.end == around.end;
            let is_local = scope.is_some_and(|scope| {
                !matches!(holder, Holder::Part(at) if structure.parts[at].head == scope.start) && !is_nested_type(scope)
            });
            let head = Span { start: declared.head, end: declared.name.start }.text(text);
            let private = (language.is_private)(declared.name.text(text), head);
            let outer = if let Holder::Part(at) = holder { Some(at) } else { None };
            let is_top = !is_local
                && open.len() < MAX_NESTING
                && !matches!(holder, Holder::Nested | Holder::Member(..))
                && outer.is_none_or(|at| language.lifts(structure.parts[at].kind, declared.kind));
            let opened = match declared.kind {
                None if is_top => (Holder::Namespace, structure.enter(declared, namespace, text, language)),
                Some(kind) if is_top => {
                    let part = structure.child_of_kind(declared, kind, outer, namespace, text, language);
                    let private = private && part.extends[1].is_none();
                    structure.parts.push(Part { private, confined: (language.is_confined)(head), ..part });
                    outer.into_iter().for_each(|at| structure.parts[at].holds.push(declared.span));
                    let inner =
                        language.is_namespace(kind).then(|| structure.enter(declared, namespace, text, language));
                    (Holder::Part(structure.parts.len() - 1), inner.unwrap_or(namespace))
                }
                _ => {
                    let is_member = !is_local && !marks[Zone::Body].holds(own) && open.len() < MAX_NESTING;
                    let added = if is_member { structure.add_member(holder, declared, private, text) } else { None };
                    let has_members = language.lower.is_some()
                        && matches!(
                            declared.kind,
                            Some(DeclarationKind::Class | DeclarationKind::Interface | DeclarationKind::Enum)
                        );
                    if declared.extends[0].is_none() && declared.kind != Some(DeclarationKind::Method) {
                        // It is visible in the scope around it, which is not the scope that it may be itself.
                        // Where a class is no scope, its members are not visible around it.
                        let from = scopes.around(own).find(|scope| *scope != own).filter(|it| it.start >= around.start);
                        marks.binders.extend(from.map(|scope| (declared.name, Binder::Nested(scope), scope.start)));
                    }
                    (added.filter(|_| has_members).unwrap_or(Holder::Nested), namespace)
                }
            };
            open.push((declared.span, opened.0, opened.1));
        }
        structure
    }

    fn add_member(&mut self, holder: Holder, declared: &Declared, private: bool, text: &str) -> Option<Holder> {
        let (at, private, nested_in) = match holder {
            Holder::Part(at) => (at, private && self.parts[at].kind != DeclarationKind::Interface, Name::default()),
            Holder::Member(at, position) => {
                let outer = &mut self.parts[at].members[position];
                outer.holds.push(declared.span);
                (at, private || outer.private, format_compact!("{}{}.", outer.nested_in, outer.name.text(text)))
            }
            Holder::Namespace | Holder::Nested => return None,
        };
        let members = &mut self.parts[at].members;
        members.push(Member { name: declared.name, span: declared.span, private, nested_in, holds: Vec::new() });
        Some(Holder::Member(at, members.len() - 1))
    }

    fn enter(&mut self, declared: &Declared, outer: u16, text: &str, language: &Language) -> u16 {
        let name = language.join(numbered(&self.namespaces, outer), declared.name.text(text));
        let known = self.namespaces.iter().rev().take(MAX_NESTING).position(|it| *it == name);
        if known.is_none() && self.namespaces.len() < usize::from(u16::MAX) {
            self.namespaces.push(name);
        }
        let number = (self.namespaces.len() - known.unwrap_or(0)) as u16;
        self.regions.push((Span { start: declared.name.end, ..declared.span }, number));
        number
    }

    fn child_of_kind(
        &self,
        declared: &Declared,
        kind: DeclarationKind,
        outer: Option<usize>,
        namespace: u16,
        text: &str,
        language: &Language,
    ) -> Part {
        let block = outer.map(|at| &self.parts[at]).filter(|it| it.kind == DeclarationKind::Extension);
        let extends = block.map_or(declared.extends, |block| block.extends);
        let [receiver, implemented] = extends.map(|it| it.map(|span| base_name(span.text(text))));
        let name = match (receiver, implemented) {
            (Some(receiver), Some(implemented)) if kind == DeclarationKind::Extension => {
                format_compact!("{} {implemented} for {receiver}", language.extension_keyword)
            }
            (Some(receiver), _) if kind == DeclarationKind::Extension => {
                format_compact!("{} {receiver}", language.extension_keyword)
            }
            _ => language.join(receiver.unwrap_or_default(), declared.name.text(text)),
        };
        Part {
            name: if language.qualifies { language.join(numbered(&self.namespaces, namespace), &name) } else { name },
            local: receiver.is_none().then_some(declared.name),
            kind: if block.is_some() && kind == DeclarationKind::Function { DeclarationKind::Method } else { kind },
            span: declared.span,
            head: declared.head,
            name_at: declared.name.start,
            namespace,
            private: false,
            confined: false,
            extends,
            members: Vec::new(),
            holds: Vec::new(),
        }
    }
}

/// `&'a mut a::Stack<T>` and `*Stack[T]` give `Stack`.
fn base_name(written: &str) -> &str {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let plain =
        written.trim_start_matches(|it| !is_word(it)).split(['<', '[', '(', ',', '+']).next().unwrap_or_default();
    plain.rsplit(|it| !is_word(it)).find(|word| !word.is_empty()).unwrap_or("_")
}
