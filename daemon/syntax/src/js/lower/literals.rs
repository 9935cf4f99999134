//! Object and array literals.

use oxc_ast::ast::*;

use super::functions::Frame;
use super::{ELEMENT, INDEX, Lowering, Named};
use crate::model::{Expr, ExprId, Flags, SymbolKind};

/// A longer array is a list, whose positions mean nothing.
const MAX_TUPLE: usize = 8;
/// A larger object is a table of data, whose plain values are not worth a symbol each.
const MAX_LISTED_CONSTANTS: usize = 64;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn object(&mut self, object: &ObjectExpression<'a>, expected: ExprId) -> ExprId {
        let symbol = self.declare(Named::anonymous(object.span), SymbolKind::Class);
        let (this, first_field) = (self.model.add(Expr::This(symbol)), self.assigned_fields.len());
        // The methods of a group of options, such as a component's, are often called on another object.
        let group = self.owner.and_then(|key| self.model[key].owner);
        let is_grouped = group.is_some_and(|it| {
            self.model[it].kind == SymbolKind::Class && self.model[it].name == self.model[symbol].name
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
                "" => self.part(expected, INDEX),
                name => self.keyed(expected, name, named.at),
            };
            keys.extend((!named.name.is_empty()).then_some(expected));
            let is_left_out = object.properties.len() > MAX_LISTED_CONSTANTS && property.value.is_literal();
            is_open |= is_left_out || named.name.is_empty();
            match (&property.value, property.kind) {
                _ if is_left_out => {}
                (Expression::FunctionExpression(function), PropertyKind::Get | PropertyKind::Set) => {
                    listed.push(self.accessor(function, named, Frame::new(this, None)));
                }
                (value, _) => listed.push(self.define(named, None, Some(value), expected, Some(this))),
            }
        }
        if keys.len() == object.properties.len() {
            self.list_keys(object.span.start, expected, keys);
        }
        self.declare_assigned_fields(symbol, first_field, &listed);
        self.owner = owner;
        self.model.symbol(symbol).flags = Flags::OPEN.when(is_open);
        self.model.union(&parts)
    }

    /// Notes the keys of a literal that spells all of them. A cast or a mapped type may let it do without required ones.
    pub(super) fn list_keys(&mut self, at: u32, expected: ExprId, mut keys: Vec<ExprId>) {
        if self.file.dialect.is_typescript() && !matches!(expected, ExprId::UNKNOWN | ExprId::FOREIGN) {
            keys.push(ExprId::UNKNOWN);
            self.model.list_members(at, expected, &keys);
        }
    }

    /// What is expected of the value under a key. The key itself names a member of the type that is expected.
    pub(super) fn keyed(&mut self, expected: ExprId, name: &str, at: u32) -> ExprId {
        if matches!(expected, ExprId::UNKNOWN | ExprId::FOREIGN) {
            return expected;
        }
        let spelled = self.model.name(name);
        let key = self.model.add(Expr::Key(expected, spelled));
        self.model.refer(name, at, key);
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
                    self.part(all, ELEMENT)
                }
                element => {
                    let expected = if is_tuple {
                        self.part(expected, &position.to_string())
                    } else {
                        self.part(expected, ELEMENT)
                    };
                    self.value(element.to_expression(), expected)
                }
            });
        }
        if is_tuple {
            return self.model.tuple(&parts);
        }
        // What an empty array will hold is not known.
        let element = if parts.is_empty() { ExprId::UNKNOWN } else { self.model.union(&parts) };
        self.model.builtin("Array", &[element])
    }
}
