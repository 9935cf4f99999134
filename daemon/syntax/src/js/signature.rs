//! Takes functions and types apart into signature parts, each of which says whom it breaks by coming or going.
//!
//! A type that gets narrower breaks those who write it, one that gets wider those who read it, and in a
//! parameter the two change sides. What is not taken apart is one part, so that any edit of it breaks both.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::digest::{Digester, combine};
use crate::{Input, Party, SignaturePart};

/// Anything deeper is not taken apart.
const MAX_DEPTH: u8 = 24;

/// A point in a signature: the part that it lies in, and whom a change there breaks.
#[derive(Clone, Copy)]
pub(super) struct Place {
    within: Option<u64>,
    depth: u8,
    narrowing: Party,
    widening: Party,
    /// Whether the types that are named here are inputs.
    takes: bool,
}

impl Place {
    /// Users are handed a value, and never make it.
    pub const VALUE: Self =
        Self { within: None, depth: 0, narrowing: Party::Nobody, widening: Party::Readers, takes: false };
    pub const TYPE: Self = Self { narrowing: Party::Writers, takes: true, ..Self::VALUE };

    /// For a parameter of the function that is here.
    pub fn reversed(self) -> Self {
        Self { narrowing: self.widening, widening: self.narrowing, takes: true, ..self }
    }

    /// For a property of a value, which its users can assign to as well.
    pub fn assignable(self) -> Self {
        Self { narrowing: Party::Readers, ..self }
    }

    /// For what lies under a name that is no part itself.
    pub fn under(self, name: u64) -> Self {
        Self { within: Some(self.hash(name)), ..self }
    }

    fn hash(self, key: u64) -> u64 {
        combine(self.within.unwrap_or(0), key)
    }
}

/// Tells a part from the others in its place.
pub(super) fn key(kind: &str, detail: impl Into<u64>) -> u64 {
    xxh3_64_with_seed(kind.as_bytes(), detail.into())
}

/// A function or the type of one, whichever way it is written.
pub(super) struct Callable<'c> {
    is_async: bool,
    is_generator: bool,
    generics: Option<&'c TSTypeParameterDeclaration<'c>>,
    this: Option<&'c TSThisParameter<'c>>,
    params: &'c FormalParameters<'c>,
    returned: Option<&'c TSTypeAnnotation<'c>>,
    may_be_overload: bool,
}

/// The nodes have these fields in common, but no trait for them.
macro_rules! callable {
    ($node:expr, $this:expr, $returned:expr) => {
        Callable {
            is_async: false,
            is_generator: false,
            generics: $node.type_parameters.as_deref(),
            this: $this,
            params: &$node.params,
            returned: $returned,
            may_be_overload: false,
        }
    };
    ($node:expr) => {
        Callable {
            may_be_overload: true,
            ..callable!($node, $node.this_param.as_deref(), $node.return_type.as_deref())
        }
    };
}

impl<'c> Callable<'c> {
    pub fn function(it: &'c Function<'c>) -> Self {
        Self { is_async: it.r#async, is_generator: it.generator, may_be_overload: it.body.is_none(), ..callable!(it) }
    }

    pub fn of(value: &'c Expression<'c>) -> Option<Self> {
        match value {
            Expression::FunctionExpression(it) => Some(Self::function(it)),
            Expression::ArrowFunctionExpression(it) => {
                Some(Self { is_async: it.r#async, ..callable!(it, None, it.return_type.as_deref()) })
            }
            _ => None,
        }
    }
}

pub(super) struct Signature<'s> {
    digester: &'s Digester,
    pub parts: Vec<SignaturePart>,
    pub parameters: Vec<(u64, u64)>,
    pub inputs: Vec<Input>,
}

impl<'s> Signature<'s> {
    pub fn new(digester: &'s Digester) -> Self {
        Self { digester, parts: Vec::new(), parameters: Vec::new(), inputs: Vec::new() }
    }

    pub fn digest(&self, span: Span) -> u64 {
        self.digester.digest(span, &[])
    }

    /// Adds a part that must stay, and returns the place inside it.
    pub fn part(&mut self, place: Place, key: u64, coming_breaks: Party) -> Place {
        let hash = place.hash(key);
        self.parts.push(SignaturePart { hash, within: place.within, coming_breaks, going_breaks: Party::Both });
        Place { within: Some(hash), depth: place.depth.saturating_add(1), ..place }
    }

    /// A part that can come without harm.
    pub fn offer(&mut self, place: Place, key: u64) -> Place {
        self.part(place, key, Party::Nobody)
    }

    /// A member or parameter.
    fn slot(&mut self, place: Place, name: u64, is_required: bool) -> Place {
        if is_required {
            self.demand(place, name);
        }
        self.offer(place, name)
    }

    /// That `name` must be given is a part of its own, which can go while the member or parameter stays.
    pub fn demand(&mut self, place: Place, name: u64) {
        let (hash, within) = (place.hash(key("required", name)), place.within);
        self.parts.push(SignaturePart { hash, within, coming_breaks: place.narrowing, going_breaks: place.widening });
    }

    pub fn input(&mut self, place: Place, name: &str) {
        for (cause, effects) in [(Party::Writers, place.narrowing), (Party::Readers, place.widening)] {
            self.inputs.extend(effects.each().map(|effect| Input { name: name.into(), cause, effect }));
        }
    }

    /// Makes inputs of the types that are named in `span`.
    pub fn takes(&mut self, place: Place, span: Span) {
        self.digester.types_in(span).for_each(|name| self.input(place, &name));
    }

    /// A part that is not taken apart.
    pub fn whole(&mut self, place: Place, span: Span, coming_breaks: Party) {
        self.part(place, self.digest(span), coming_breaks);
        if place.takes {
            self.takes(place, span);
        }
    }

    /// Stating a type only says what was inferred before.
    pub fn stated(&mut self, place: Place, annotation: Option<&TSTypeAnnotation>) {
        if let Some(annotation) = annotation {
            let place = self.offer(place, key("stated", false));
            self.of_type(place, &annotation.type_annotation);
        }
    }

    pub fn generics(&mut self, place: Place, generics: Option<&TSTypeParameterDeclaration>) {
        for (parameter, position) in generics.iter().flat_map(|it| &it.params).zip(0u64..) {
            let coming_breaks = if parameter.default.is_some() { Party::Nobody } else { Party::Both };
            let place = self.part(place, key("generic", position), coming_breaks);
            self.whole(place, parameter.span, Party::Both);
        }
    }

    /// A function with no parameters, before anything is said of it.
    pub fn bare_function(&mut self, place: Place, kind: u64) -> Place {
        self.part(place, key("function", kind), place.narrowing)
    }

    pub fn callable(&mut self, place: Place, function: &Callable) {
        let mut kind = u64::from(function.is_async) | u64::from(function.is_generator) << 1;
        if function.may_be_overload {
            // The first overload hides the implementation. Each is known by what it must be given and what it returns.
            self.part(place, key("overloads", false), Party::Both);
            let required = function.params.items.iter().filter(|it| !it.optional);
            let types = required.map(|it| it.type_annotation.as_deref()).chain([function.returned]);
            kind = types.fold(kind, |kind, it| combine(kind, it.map_or(0, |it| self.digest(it.span))));
        }
        let place = self.bare_function(place, kind);
        self.generics(place, function.generics);
        function.this.inspect(|this| self.whole(place, this.span, Party::Both));
        self.stated(place, function.returned);
        let FormalParameters { items, rest, .. } = function.params;
        for (parameter, position) in items.iter().zip(0..) {
            self.parameter(place.reversed(), parameter, position);
        }
        if let Some(rest) = rest {
            let place = self.offer(place.reversed(), key("rest", items.len() as u64));
            self.given(place, rest.type_annotation.as_deref());
        }
    }

    /// Its name and default value are the callee's own business, unless the name moves to another position.
    fn parameter(&mut self, place: Place, parameter: &FormalParameter, position: u64) {
        let name = parameter.pattern.get_binding_identifier().filter(|id| !id.name.starts_with('_'));
        self.parameters.extend(name.map(|id| (place.hash(key(&id.name, false)), position)));
        let is_required = !parameter.optional && parameter.initializer.is_none();
        let place = self.slot(place, key("parameter", position), is_required);
        match (parameter.type_annotation.as_deref(), &parameter.pattern) {
            (None, BindingPattern::ObjectPattern(object)) => {
                object.properties.iter().for_each(|it| _ = self.offer(place, self.digest(it.key.span())));
            }
            (annotation, _) => self.given(place, annotation),
        }
    }

    /// Where no type is stated, any value will do.
    fn given(&mut self, place: Place, annotation: Option<&TSTypeAnnotation>) {
        match annotation {
            Some(annotation) => self.of_type(place, &annotation.type_annotation),
            None => _ = self.offer(place, key("anything", false)),
        }
    }

    pub fn of_type(&mut self, place: Place, written: &TSType) {
        match written {
            _ if place.depth > MAX_DEPTH => self.whole(place, written.span(), Party::Both),
            TSType::TSUnionType(union) if let [only] = &union.types[..] => self.of_type(place, only),
            TSType::TSUnionType(union) => self.alternatives(place, union, place.widening),
            TSType::TSTypeLiteral(object) => self.object(place, [], &object.members),
            TSType::TSIntersectionType(all) => {
                for part in &all.types {
                    match part {
                        TSType::TSTypeLiteral(object) => self.object(place, [], &object.members),
                        base => self.object(place, [base.span()], &[]),
                    }
                }
            }
            TSType::TSFunctionType(it) => {
                self.callable(place, &callable!(it, it.this_param.as_deref(), Some(&it.return_type)));
            }
            // An array of a plain name is left whole, as it would be in a union.
            TSType::TSArrayType(array)
                if !array.element_type.is_keyword() && !matches!(array.element_type, TSType::TSTypeReference(_)) =>
            {
                let place = self.part(place, key("array", false), Party::Both);
                self.of_type(place, &array.element_type);
            }
            // As a union of one, which it can become a part of.
            _ => self.whole(place, written.span(), place.widening),
        }
    }

    /// Nothing but its whole text tells one alternative from another.
    pub fn alternatives(&mut self, place: Place, union: &TSUnionType, coming_breaks: Party) {
        for alternative in &union.types {
            let inside = self.part(place, self.digest(alternative.span()), coming_breaks);
            // This only adds its inputs.
            let known = self.parts.len();
            self.of_type(inside, alternative);
            self.parts.truncate(known);
        }
    }

    /// An interface, a type literal and an intersection with the same members are alike to their users.
    pub fn object(&mut self, place: Place, bases: impl IntoIterator<Item = Span>, members: &[TSSignature]) {
        let place = self.object_head(place, bases);
        members.iter().for_each(|member| self.object_member(place, member));
    }

    /// Returns the place of its members.
    pub fn object_head(&mut self, place: Place, bases: impl IntoIterator<Item = Span>) -> Place {
        let place = self.part(place, key("object", false), Party::Both);
        bases.into_iter().for_each(|base| self.whole(place, base, place.narrowing));
        place
    }

    pub fn object_member(&mut self, place: Place, member: &TSSignature) {
        match member {
            TSSignature::TSPropertySignature(it) => {
                let name = combine(self.digest(it.key.span()), it.readonly.into());
                let place = self.slot(place, name, !it.optional);
                self.given(place, it.type_annotation.as_deref());
            }
            TSSignature::TSMethodSignature(it) => {
                let name = combine(self.digest(it.key.span()), key("method", it.kind as u64));
                let place = self.slot(place, name, !it.optional);
                self.callable(place, &callable!(it));
            }
            TSSignature::TSCallSignatureDeclaration(it) => self.callable(place, &callable!(it)),
            other => self.whole(place, other.span(), Party::Both),
        }
    }
}
