//! Sorts a file's declarations into top-level declarations, members and locals, and gives them qualified names.

use compact_str::format_compact;

use super::capture_kind::{Binder, Zone};
use super::captured::{Captured, CapturedDeclaration};
use super::spans::{Span, SpanTree};
use crate::facts::namespace_name;
use crate::{DeclarationKind, Language, Name};

/// The deepest nesting that is followed. Real code nests only a few modules deep, and each level lengthens the names.
const MAX_NESTING: usize = 16;

/// A top-level declaration. Several can share a name (overloads) or a span (`var a, b int`).
pub(super) struct TopLevelDeclaration {
    /// The name, qualified by its modules and type if the language does that, as in `shop::Cart::add`.
    pub name: Name,
    /// The unqualified name that nearby code uses, or `None` for a method.
    pub local: Option<Span>,
    pub kind: DeclarationKind,
    pub span: Span,
    pub head: u32,
    pub name_at: u32,
    pub namespace: u16,
    pub private: bool,
    pub package_private: bool,
    pub extends: [Option<Span>; 2],
    pub members: Vec<Member>,
    /// The spans of the top-level declarations inside this one, if it is a module or an `impl`.
    pub nested_spans: Vec<Span>,
}

pub(super) struct Member {
    pub name: Span,
    pub span: Span,
    pub private: bool,
    /// The nested types between the top-level declaration and the member, each followed by a dot.
    pub nested_in: Name,
    /// The spans of the members inside this one, if it is a type.
    pub nested_spans: Vec<Span>,
}

/// The top-level declarations and namespaces of one file.
#[derive(Default)]
pub(super) struct Structure {
    /// The top-level declarations, each before the ones that it contains.
    pub top_level: Vec<TopLevelDeclaration>,
    pub namespaces: Vec<Name>,
    /// The span that each namespace covers, with the namespace's number.
    pub namespace_spans: Vec<(Span, u16)>,
}

/// The kind of thing that encloses a declaration.
#[derive(Clone, Copy)]
enum Enclosing {
    Namespace,
    TopLevel(usize),
    /// A type nested in a top-level declaration, given by that declaration's index and the type's index among its
    /// members.
    Member(usize, usize),
    /// Anything else, whose declarations are neither top-level nor members.
    Nested,
}

impl Structure {
    /// Classifies the captured declarations. Each one that is not top-level is also added to `captured.binders`.
    pub fn of(text: &str, captured: &mut Captured, language: &Language) -> Self {
        let mut structure = Self::default();
        let scopes = SpanTree::new(captured.scopes.clone());
        let mut open: Vec<(Span, Enclosing, u16)> = Vec::new();
        for declared in &captured.declared {
            // Names declared by one statement are siblings rather than nested, and so are the packages of one file.
            let is_sibling = |span: Span, enclosing| {
                span == declared.span
                    || matches!(enclosing, Enclosing::Namespace)
                        && declared.kind.is_none()
                        && declared.head < declared.span.start
            };
            while open
                .last()
                .is_some_and(|&(span, enclosing, _)| !span.contains(declared.span) || is_sibling(span, enclosing))
            {
                open.pop();
            }
            let (around, enclosing, namespace) =
                open.last().copied().unwrap_or((Span::default(), Enclosing::Namespace, 0));
            let own = Span { start: declared.head, ..declared.span };
            let scope = scopes.around(own).find(|scope| *scope != own && scope.start > around.start);
            let is_nested_type = |scope: Span| matches!(enclosing, Enclosing::Member(..)) && scope.end == around.end;
            let is_local = scope.is_some_and(|scope| {
                !matches!(enclosing, Enclosing::TopLevel(at) if structure.top_level[at].head == scope.start)
                    && !is_nested_type(scope)
            });
            let head = Span { start: declared.head, end: declared.name.start }.text(text);
            let private = (language.is_private)(declared.name.text(text), head);
            let outer = if let Enclosing::TopLevel(at) = enclosing { Some(at) } else { None };
            let is_top = !is_local
                && open.len() < MAX_NESTING
                && !matches!(enclosing, Enclosing::Nested | Enclosing::Member(..))
                && outer.is_none_or(|at| language.is_top_level_inside(structure.top_level[at].kind, declared.kind));
            let opened = match declared.kind {
                None if is_top => {
                    (Enclosing::Namespace, structure.enter_namespace(declared, namespace, text, language))
                }
                Some(kind) if is_top => {
                    let declaration = structure.new_top_level(declared, kind, outer, namespace, text, language);
                    let private = private && declaration.extends[1].is_none();
                    structure.top_level.push(TopLevelDeclaration {
                        private,
                        package_private: (language.is_package_private)(head),
                        ..declaration
                    });
                    if let Some(at) = outer {
                        structure.top_level[at].nested_spans.push(declared.span);
                    }
                    let inner = language
                        .is_namespace(kind)
                        .then(|| structure.enter_namespace(declared, namespace, text, language));
                    (Enclosing::TopLevel(structure.top_level.len() - 1), inner.unwrap_or(namespace))
                }
                _ => {
                    let is_member = !is_local && !captured[Zone::Body].covers(own) && open.len() < MAX_NESTING;
                    let added = if is_member { structure.add_member(enclosing, declared, private, text) } else { None };
                    let has_members = language.lower.is_some()
                        && matches!(
                            declared.kind,
                            Some(DeclarationKind::Class | DeclarationKind::Interface | DeclarationKind::Enum)
                        );
                    if declared.extends[0].is_none() && declared.kind != Some(DeclarationKind::Method) {
                        // A nested declaration is visible in the enclosing scope, not counting any scope that it opens
                        // itself. If its class is not a scope, as in Python, it is not visible outside the class
                        // either.
                        let from =
                            scopes.around(own).find(|scope| *scope != own).filter(|scope| scope.start >= around.start);
                        captured.binders.extend(from.map(|scope| (declared.name, Binder::Nested(scope), scope.start)));
                    }
                    (added.filter(|_| has_members).unwrap_or(Enclosing::Nested), namespace)
                }
            };
            open.push((declared.span, opened.0, opened.1));
        }
        structure
    }

    fn add_member(
        &mut self,
        enclosing: Enclosing,
        declared: &CapturedDeclaration,
        private: bool,
        text: &str,
    ) -> Option<Enclosing> {
        let (at, private, nested_in) = match enclosing {
            Enclosing::TopLevel(at) => {
                (at, private && self.top_level[at].kind != DeclarationKind::Interface, Name::default())
            }
            Enclosing::Member(at, position) => {
                let outer = &mut self.top_level[at].members[position];
                outer.nested_spans.push(declared.span);
                (at, private || outer.private, format_compact!("{}{}.", outer.nested_in, outer.name.text(text)))
            }
            Enclosing::Namespace | Enclosing::Nested => return None,
        };
        let members = &mut self.top_level[at].members;
        members.push(Member { name: declared.name, span: declared.span, private, nested_in, nested_spans: Vec::new() });
        Some(Enclosing::Member(at, members.len() - 1))
    }

    fn enter_namespace(&mut self, declared: &CapturedDeclaration, outer: u16, text: &str, language: &Language) -> u16 {
        let name = language.join(namespace_name(&self.namespaces, outer), declared.name.text(text));
        let known = self.namespaces.iter().rev().take(MAX_NESTING).position(|known| *known == name);
        if known.is_none() && self.namespaces.len() < usize::from(u16::MAX) {
            self.namespaces.push(name);
        }
        let number = (self.namespaces.len() - known.unwrap_or(0)) as u16;
        self.namespace_spans.push((Span { start: declared.name.end, ..declared.span }, number));
        number
    }

    fn new_top_level(
        &self,
        declared: &CapturedDeclaration,
        kind: DeclarationKind,
        outer: Option<usize>,
        namespace: u16,
        text: &str,
        language: &Language,
    ) -> TopLevelDeclaration {
        let block =
            outer.map(|at| &self.top_level[at]).filter(|declaration| declaration.kind == DeclarationKind::Extension);
        let extends = block.map_or(declared.extends, |block| block.extends);
        let [receiver, implemented] = extends.map(|written| written.map(|span| base_name(span.text(text))));
        let name = match (receiver, implemented) {
            (Some(receiver), Some(implemented)) if kind == DeclarationKind::Extension => {
                format_compact!("{} {implemented} for {receiver}", language.extension_keyword)
            }
            (Some(receiver), _) if kind == DeclarationKind::Extension => {
                format_compact!("{} {receiver}", language.extension_keyword)
            }
            _ => language.join(receiver.unwrap_or_default(), declared.name.text(text)),
        };
        TopLevelDeclaration {
            name: if language.qualifies_names {
                language.join(namespace_name(&self.namespaces, namespace), &name)
            } else {
                name
            },
            local: receiver.is_none().then_some(declared.name),
            kind: if block.is_some() && kind == DeclarationKind::Function { DeclarationKind::Method } else { kind },
            span: declared.span,
            head: declared.head,
            name_at: declared.name.start,
            namespace,
            private: false,
            package_private: false,
            extends,
            members: Vec::new(),
            nested_spans: Vec::new(),
        }
    }
}

/// Returns the bare name of a written type: `&'a mut a::Stack<T>` and `*Stack[T]` both give `Stack`.
fn base_name(written: &str) -> &str {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let plain = written.trim_start_matches(|c| !is_word(c)).split(['<', '[', '(', ',', '+']).next().unwrap_or_default();
    plain.rsplit(|c| !is_word(c)).find(|word| !word.is_empty()).unwrap_or("_")
}
