//! Interfaces, type literals and the types of functions.

use oxc_ast::ast::*;
use oxc_span::Span;

use super::functions::{Head, head};
use super::{CALL, INDEX, Lowering, Meaning, Named, key_of};
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn interface(&mut self, interface: &TSInterfaceDeclaration<'a>) {
        let symbol = self.declare(Named::by(&interface.id, interface.span), SymbolKind::Interface);
        self.model.symbol(symbol).flags = Flags::STRUCTURAL;
        self.bind_symbol(Some(&interface.id), symbol, &[Meaning::Type]);
        let this = self.model.add(Expr::This(symbol));
        let outer = std::mem::replace(&mut self.frame.this, this);
        self.inside(symbol, |it| {
            it.type_parameters(interface.type_parameters.as_deref());
            let bases =
                interface.extends.iter().map(|base| it.named_type(&base.type_name, base.type_arguments.as_deref()));
            let bases: Vec<_> = bases.collect();
            it.model.symbol(symbol).supertypes = it.model.list(&bases);
            interface.body.body.iter().for_each(|member| it.signature(member));
        });
        self.frame.this = outer;
    }

    pub(super) fn type_literal(&mut self, literal: &TSTypeLiteral<'a>) -> ExprId {
        let symbol = self.declare(Named::anonymous(literal.span), SymbolKind::Interface);
        self.model.symbol(symbol).flags = Flags::STRUCTURAL;
        self.inside(symbol, |it| literal.members.iter().for_each(|member| it.signature(member)));
        self.instance_of_symbol(symbol)
    }

    pub(super) fn function_type(&mut self, head: Head<'_, 'a>, span: Span) -> ExprId {
        let symbol = self.bodiless(head, Named::anonymous(span));
        self.model.add(Expr::Symbol(symbol))
    }

    fn bodiless(&mut self, head: Head<'_, 'a>, named: Named) -> SymbolId {
        let symbol = self.declare(named, SymbolKind::Function);
        let (_, result) = self.inside(symbol, |it| it.head(head, ExprId::UNKNOWN));
        self.model.symbol(symbol).ty = result.unwrap_or(ExprId::UNKNOWN);
        symbol
    }

    fn signature(&mut self, signature: &TSSignature<'a>) {
        let call = |span: Span| Named { name: CALL, at: span.start, span };
        let required = |is_optional| if is_optional { Flags::OPTIONAL } else { Flags::ABSTRACT };
        let (symbol, flags) = match signature {
            TSSignature::TSIndexSignature(index) => (self.index_signature(index), Flags::NONE),
            TSSignature::TSCallSignatureDeclaration(it) => (self.bodiless(head!(it), call(it.span)), Flags::GENERATED),
            TSSignature::TSConstructSignatureDeclaration(it) => {
                (self.bodiless(head!(it), call(it.span)), Flags::GENERATED)
            }
            TSSignature::TSPropertySignature(it) => {
                let Some((name, at)) = key_of(&it.key, self.text) else { return };
                let named = Named { name, at, span: it.span };
                (self.define(named, it.type_annotation.as_deref(), None, ExprId::UNKNOWN, None), required(it.optional))
            }
            TSSignature::TSMethodSignature(it) => {
                let Some((name, at)) = key_of(&it.key, self.text) else { return };
                let named = Named { name, at, span: it.span };
                let taken = it.params.items.first().and_then(|it| it.type_annotation.as_deref());
                let symbol = match it.kind {
                    TSMethodSignatureKind::Method => self.bodiless(head!(it), named),
                    _ => self.define(named, it.return_type.as_deref().or(taken), None, ExprId::UNKNOWN, None),
                };
                (symbol, required(it.optional))
            }
        };
        self.model.symbol(symbol).flags |= flags;
    }

    pub(super) fn index_signature(&mut self, index: &TSIndexSignature<'a>) -> SymbolId {
        let named = Named { name: INDEX, at: index.span.start, span: index.span };
        let symbol = self.define(named, Some(&index.type_annotation), None, ExprId::UNKNOWN, None);
        self.model.symbol(symbol).flags = Flags::GENERATED | Flags::OPTIONAL;
        symbol
    }
}
