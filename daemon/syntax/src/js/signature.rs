//! Splits functions and types into signature parts, each of which says which users break if it is added or removed.
//!
//! A narrower type breaks the code that creates values of it (writers), and a wider type breaks the code that receives
//! them (readers). In a parameter the two swap. A type that is not split is one part, so any edit of it breaks both.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::code_hash::{CodeHasher, combine};
use crate::{Input, SignaturePart, UserGroup};

/// Types that nest deeper than this are kept as one part.
const MAX_DEPTH: u8 = 24;

/// A position inside a signature, with the users that a change there breaks.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// The hash of the enclosing part.
    within: Option<u64>,
    depth: u8,
    /// The users that break if the type here gets narrower.
    narrowing_breaks: UserGroup,
    /// The users that break if the type here gets wider.
    widening_breaks: UserGroup,
    /// Whether the types named here are recorded as [`Input`]s of the declaration.
    tracks_inputs: bool,
}

impl Context {
    /// The context for a value, such as a function or constant. Users only read it and never create it.
    pub const VALUE: Self = Self {
        within: None,
        depth: 0,
        narrowing_breaks: UserGroup::Nobody,
        widening_breaks: UserGroup::Readers,
        tracks_inputs: false,
    };
    /// The context for a type, whose values users both read and create.
    pub const TYPE: Self = Self { narrowing_breaks: UserGroup::Writers, tracks_inputs: true, ..Self::VALUE };

    /// Returns the context for a function's parameters, where readers and writers swap.
    pub fn for_parameters(self) -> Self {
        Self {
            narrowing_breaks: self.widening_breaks,
            widening_breaks: self.narrowing_breaks,
            tracks_inputs: true,
            ..self
        }
    }

    /// Returns the context for a property that users can assign to as well as read.
    pub fn assignable(self) -> Self {
        Self { narrowing_breaks: UserGroup::Readers, ..self }
    }

    /// Returns a context nested under `name`, without adding a part for that name.
    pub fn nested_under(self, name: u64) -> Self {
        Self { within: Some(self.hash(name)), ..self }
    }

    fn hash(self, key: u64) -> u64 {
        combine(self.within.unwrap_or(0), key)
    }
}

/// Returns a hash that distinguishes a part from the others in the same context.
pub(super) fn key(name: &str) -> u64 {
    key_with(name, 0u64)
}

/// Returns a [`key`] that also depends on a detail, such as a position or whether a member is static.
pub(super) fn key_with(kind: &str, detail: impl Into<u64>) -> u64 {
    xxh3_64_with_seed(kind.as_bytes(), detail.into())
}

/// A function, arrow function or function type, in one common form.
pub(super) struct Callable<'c> {
    is_async: bool,
    is_generator: bool,
    generics: Option<&'c TSTypeParameterDeclaration<'c>>,
    this: Option<&'c TSThisParameter<'c>>,
    params: &'c FormalParameters<'c>,
    returned: Option<&'c TSTypeAnnotation<'c>>,
    may_be_overload: bool,
}

/// Builds a [`Callable`] from an AST node. This is a macro because the nodes share field names but no trait.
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
    pub fn function(node: &'c Function<'c>) -> Self {
        Self {
            is_async: node.r#async,
            is_generator: node.generator,
            may_be_overload: node.body.is_none(),
            ..callable!(node)
        }
    }

    pub fn of(value: &'c Expression<'c>) -> Option<Self> {
        match value {
            Expression::FunctionExpression(node) => Some(Self::function(node)),
            Expression::ArrowFunctionExpression(node) => {
                Some(Self { is_async: node.r#async, ..callable!(node, None, node.return_type.as_deref()) })
            }
            _ => None,
        }
    }
}

/// Collects the parts of one declaration's signature.
pub(super) struct Signature<'s> {
    hasher: &'s CodeHasher,
    pub parts: Vec<SignaturePart>,
    pub parameters: Vec<(u64, u64)>,
    pub inputs: Vec<Input>,
}

impl<'s> Signature<'s> {
    pub fn new(hasher: &'s CodeHasher) -> Self {
        Self { hasher, parts: Vec::new(), parameters: Vec::new(), inputs: Vec::new() }
    }

    pub fn hash_span(&self, span: Span) -> u64 {
        self.hasher.hash_span(span, &[])
    }

    /// Adds a part whose removal breaks all users, and returns the context inside it.
    pub fn add_part(&mut self, context: Context, key: u64, adding_breaks: UserGroup) -> Context {
        let hash = context.hash(key);
        self.parts.push(SignaturePart {
            hash,
            within: context.within,
            adding_breaks,
            removing_breaks: UserGroup::Both,
        });
        Context { within: Some(hash), depth: context.depth.saturating_add(1), ..context }
    }

    /// Adds a part whose addition breaks nobody, such as a new method.
    pub fn add_optional(&mut self, context: Context, key: u64) -> Context {
        self.add_part(context, key, UserGroup::Nobody)
    }

    /// Adds a member or parameter, and returns the context inside it.
    fn add_slot(&mut self, context: Context, name: u64, is_required: bool) -> Context {
        if is_required {
            self.add_requirement(context, name);
        }
        self.add_optional(context, name)
    }

    /// Adds the requirement that `name` be supplied. It is a separate part, because a member can become optional and
    /// still exist.
    pub fn add_requirement(&mut self, context: Context, name: u64) {
        let (hash, within) = (context.hash(key_with("required", name)), context.within);
        self.parts.push(SignaturePart {
            hash,
            within,
            adding_breaks: context.narrowing_breaks,
            removing_breaks: context.widening_breaks,
        });
    }

    pub fn add_input(&mut self, context: Context, name: &str) {
        for (cause, effects) in
            [(UserGroup::Writers, context.narrowing_breaks), (UserGroup::Readers, context.widening_breaks)]
        {
            self.inputs.extend(effects.each().map(|effect| Input { name: name.into(), cause, effect }));
        }
    }

    /// Records each type that is named in `span` as an [`Input`].
    pub fn add_inputs_in(&mut self, context: Context, span: Span) {
        for name in self.hasher.types_in(span) {
            self.add_input(context, &name);
        }
    }

    /// Adds the code in `span` as one part, without splitting it.
    pub fn add_unsplit(&mut self, context: Context, span: Span, adding_breaks: UserGroup) {
        self.add_part(context, self.hash_span(span), adding_breaks);
        if context.tracks_inputs {
            self.add_inputs_in(context, span);
        }
    }

    /// Adds a type annotation, if there is one. Adding an annotation breaks nobody, because it only states the inferred
    /// type.
    pub fn add_annotation(&mut self, context: Context, annotation: Option<&TSTypeAnnotation>) {
        if let Some(annotation) = annotation {
            let context = self.add_optional(context, key("stated"));
            self.add_type(context, &annotation.type_annotation);
        }
    }

    pub fn generics(&mut self, context: Context, generics: Option<&TSTypeParameterDeclaration>) {
        for (parameter, position) in generics.iter().flat_map(|list| &list.params).zip(0u64..) {
            let adding_breaks = if parameter.default.is_some() { UserGroup::Nobody } else { UserGroup::Both };
            let context = self.add_part(context, key_with("generic", position), adding_breaks);
            self.add_unsplit(context, parameter.span, UserGroup::Both);
        }
    }

    /// Adds the part for a function itself, without its parameters or return type.
    pub fn bare_function(&mut self, context: Context, kind: u64) -> Context {
        self.add_part(context, key_with("function", kind), context.narrowing_breaks)
    }

    pub fn callable(&mut self, context: Context, function: &Callable) {
        let mut kind = u64::from(function.is_async) | u64::from(function.is_generator) << 1;
        if function.may_be_overload {
            // Adding the first overload hides the implementation's signature. Overloads are told apart by their
            // required parameters and return type.
            self.add_part(context, key("overloads"), UserGroup::Both);
            let required = function.params.items.iter().filter(|parameter| !parameter.optional);
            let types = required.map(|parameter| parameter.type_annotation.as_deref()).chain([function.returned]);
            kind =
                types.fold(kind, |kind, ty| combine(kind, ty.map_or(0, |annotation| self.hash_span(annotation.span))));
        }
        let context = self.bare_function(context, kind);
        self.generics(context, function.generics);
        if let Some(this) = function.this {
            self.add_unsplit(context, this.span, UserGroup::Both);
        }
        self.add_annotation(context, function.returned);
        let FormalParameters { items, rest, .. } = function.params;
        for (parameter, position) in items.iter().zip(0..) {
            self.parameter(context.for_parameters(), parameter, position);
        }
        if let Some(rest) = rest {
            let context = self.add_optional(context.for_parameters(), key_with("rest", items.len() as u64));
            self.add_type_or_any(context, rest.type_annotation.as_deref());
        }
    }

    /// Adds a parameter. Callers do not depend on its name or default value, but a name that moves to another position
    /// counts as a change.
    fn parameter(&mut self, context: Context, parameter: &FormalParameter, position: u64) {
        let name = parameter.pattern.get_binding_identifier().filter(|id| !id.name.starts_with('_'));
        self.parameters.extend(name.map(|id| (context.hash(key(&id.name)), position)));
        let is_required = !parameter.optional && parameter.initializer.is_none();
        let context = self.add_slot(context, key_with("parameter", position), is_required);
        match (parameter.type_annotation.as_deref(), &parameter.pattern) {
            (None, BindingPattern::ObjectPattern(object)) => {
                for node in object.properties.iter() {
                    self.add_optional(context, self.hash_span(node.key.span()));
                }
            }
            (annotation, _) => self.add_type_or_any(context, annotation),
        }
    }

    /// Adds the type of a parameter or property. Without an annotation, it accepts any value.
    fn add_type_or_any(&mut self, context: Context, annotation: Option<&TSTypeAnnotation>) {
        match annotation {
            Some(annotation) => self.add_type(context, &annotation.type_annotation),
            None => _ = self.add_optional(context, key("anything")),
        }
    }

    pub fn add_type(&mut self, context: Context, written: &TSType) {
        match written {
            _ if context.depth > MAX_DEPTH => self.add_unsplit(context, written.span(), UserGroup::Both),
            TSType::TSUnionType(union) if let [only] = &union.types[..] => self.add_type(context, only),
            TSType::TSUnionType(union) => self.alternatives(context, union, context.widening_breaks),
            TSType::TSTypeLiteral(object) => self.object(context, [], &object.members),
            TSType::TSIntersectionType(all) => {
                for part in &all.types {
                    match part {
                        TSType::TSTypeLiteral(object) => self.object(context, [], &object.members),
                        base => self.object(context, [base.span()], &[]),
                    }
                }
            }
            TSType::TSFunctionType(node) => {
                self.callable(context, &callable!(node, node.this_param.as_deref(), Some(&node.return_type)));
            }
            // An array of a simple name, such as `Cart[]`, stays one part, so that it hashes the same inside a union.
            TSType::TSArrayType(array)
                if !array.element_type.is_keyword() && !matches!(array.element_type, TSType::TSTypeReference(_)) =>
            {
                let context = self.add_part(context, key("array"), UserGroup::Both);
                self.add_type(context, &array.element_type);
            }
            // Any other type is treated as a union of one, so that changing `A` to `A | B` counts as adding `B`.
            _ => self.add_unsplit(context, written.span(), context.widening_breaks),
        }
    }

    /// Adds each alternative of a union as one part, because alternatives have no names to match them by.
    pub fn alternatives(&mut self, context: Context, union: &TSUnionType, adding_breaks: UserGroup) {
        for alternative in &union.types {
            let inside = self.add_part(context, self.hash_span(alternative.span()), adding_breaks);
            // The alternative is walked only to record its inputs, and its inner parts are dropped.
            let known = self.parts.len();
            self.add_type(inside, alternative);
            self.parts.truncate(known);
        }
    }

    /// Adds an object type. An interface, a type literal and an intersection with the same members give the same parts.
    pub fn object(&mut self, context: Context, bases: impl IntoIterator<Item = Span>, members: &[TSSignature]) {
        let context = self.object_head(context, bases);
        for member in members.iter() {
            self.object_member(context, member);
        }
    }

    /// Adds the parts for an object type and its bases, and returns the context for its members.
    pub fn object_head(&mut self, context: Context, bases: impl IntoIterator<Item = Span>) -> Context {
        let context = self.add_part(context, key("object"), UserGroup::Both);
        for base in bases {
            self.add_unsplit(context, base, context.narrowing_breaks);
        }
        context
    }

    pub fn object_member(&mut self, context: Context, member: &TSSignature) {
        match member {
            TSSignature::TSPropertySignature(node) => {
                let name = combine(self.hash_span(node.key.span()), node.readonly.into());
                let context = self.add_slot(context, name, !node.optional);
                self.add_type_or_any(context, node.type_annotation.as_deref());
            }
            TSSignature::TSMethodSignature(node) => {
                let name = combine(self.hash_span(node.key.span()), key_with("method", node.kind as u64));
                let context = self.add_slot(context, name, !node.optional);
                self.callable(context, &callable!(node));
            }
            TSSignature::TSCallSignatureDeclaration(node) => self.callable(context, &callable!(node)),
            other => self.add_unsplit(context, other.span(), UserGroup::Both),
        }
    }
}
