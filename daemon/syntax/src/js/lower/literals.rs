//! Lowers object and array literals.

use oxc_ast::ast::*;

use super::functions::FunctionState;
use super::{DeclaredName, ELEMENT, INDEX, Lowering};
use crate::model::{Expr, ExprId, Flags, SymbolKind};

/// The longest array literal that is treated as a tuple. In a longer one, positions are not tracked.
const MAX_TUPLE: usize = 8;
/// An object with more properties than this is treated as data, and its literal values get no symbols.
const MAX_LISTED_CONSTANTS: usize = 64;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn object(&mut self, object: &ObjectExpression<'a>, expected: ExprId) -> ExprId {
        let symbol = self.declare(DeclaredName::anonymous(object.span), SymbolKind::Class);
        let (this, first_field) = (self.model.add(Expr::This(symbol)), self.assigned_fields.len());
        // In a nested object such as Vue's `{ methods: { .. } }`, `this` is often some other object.
        let group = self.owner.and_then(|key| self.model[key].owner);
        let is_grouped = group.is_some_and(|outer| {
            self.model[outer].kind == SymbolKind::Class && self.model[outer].name == self.model[symbol].name
        });
        let this =
            if is_grouped || expected != ExprId::UNKNOWN { self.model.union(&[this, ExprId::UNKNOWN]) } else { this };
        let (mut parts, mut is_open) = (vec![self.instance_of_symbol(symbol)], false);
        let owner = self.owner.replace(symbol);
        let (mut listed, mut keys) = (Vec::new(), Vec::new());
        for property in &object.properties {
            let property = match property {
                ObjectPropertyKind::ObjectProperty(property) => property,
                ObjectPropertyKind::SpreadProperty(spread) => {
                    parts.push(self.value(&spread.argument, expected));
                    continue;
                }
            };
            let named = self.named_by_key(&property.key, property.span);
            let expected = match named.name {
                "" => self.implicit_member(expected, INDEX),
                name => self.literal_key(expected, name, named.at),
            };
            if !named.name.is_empty() {
                keys.push(expected);
            }
            let is_left_out = object.properties.len() > MAX_LISTED_CONSTANTS && property.value.is_literal();
            is_open |= is_left_out || named.name.is_empty();
            match (&property.value, property.kind) {
                _ if is_left_out => {}
                (Expression::FunctionExpression(function), PropertyKind::Get | PropertyKind::Set) => {
                    listed.push(self.accessor(function, named, FunctionState::new(this, None)));
                }
                (value, _) => listed.push(self.define(named, None, Some(value), expected, Some(this))),
            }
        }
        if keys.len() == object.properties.len() {
            self.add_key_listing(object.span.start, expected, keys);
        }
        self.declare_assigned_fields(symbol, first_field, &listed);
        self.owner = owner;
        self.model.symbol(symbol).flags = Flags::OPEN.when(is_open);
        self.model.union(&parts)
    }

    /// Records the complete list of a literal's keys, so that a missing required member can be found. The list is
    /// marked as uncertain, because a cast or a mapped type may make members optional.
    pub(super) fn add_key_listing(&mut self, at: u32, expected: ExprId, mut keys: Vec<ExprId>) {
        if self.file.dialect.is_typescript() && !matches!(expected, ExprId::UNKNOWN | ExprId::FOREIGN) {
            keys.push(ExprId::UNKNOWN);
            self.model.add_listing(at, expected, &keys);
        }
    }

    /// Records a literal's key as a reference to a member of the `expected` type, and returns that member's type.
    pub(super) fn literal_key(&mut self, expected: ExprId, name: &str, at: u32) -> ExprId {
        if matches!(expected, ExprId::UNKNOWN | ExprId::FOREIGN) {
            return expected;
        }
        let spelled = self.model.intern(name);
        let key = self.model.add(Expr::Key(expected, spelled));
        self.model.add_reference(name, at, key);
        key
    }

    pub(super) fn array(&mut self, array: &ArrayExpression<'a>, expected: ExprId) -> ExprId {
        let is_spread = array.elements.iter().any(ArrayExpressionElement::is_spread);
        let is_tuple = !is_spread && (1..=MAX_TUPLE).contains(&array.elements.len());
        let mut parts = Vec::with_capacity(array.elements.len());
        for (position, element) in array.elements.iter().enumerate() {
            parts.push(match element {
                ArrayExpressionElement::Elision(_) => ExprId::NOTHING,
                ArrayExpressionElement::SpreadElement(spread) => {
                    let all = self.value(&spread.argument, expected);
                    self.implicit_member(all, ELEMENT)
                }
                element => {
                    let expected = if is_tuple {
                        self.implicit_member(expected, &position.to_string())
                    } else {
                        self.implicit_member(expected, ELEMENT)
                    };
                    self.value(element.to_expression(), expected)
                }
            });
        }
        if is_tuple {
            return self.model.tuple(&parts);
        }
        // The element type of an empty array is unknown.
        let element = if parts.is_empty() { ExprId::UNKNOWN } else { self.model.union(&parts) };
        self.model.builtin("Array", &[element])
    }
}
