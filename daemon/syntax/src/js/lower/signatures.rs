//! Lowers interfaces, type literals and function types.

use oxc_ast::ast::*;
use oxc_span::Span;

use super::functions::{Head, head};
use super::{CALL, DeclaredName, INDEX, Lowering, NameKind, key_of};
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn interface(&mut self, interface: &TSInterfaceDeclaration<'a>) {
        let symbol = self.declare(DeclaredName::by(&interface.id, interface.span), SymbolKind::Interface);
        self.model.symbol(symbol).flags = Flags::STRUCTURAL;
        self.bind_symbol(Some(&interface.id), symbol, &[NameKind::Type]);
        let this = self.model.add(Expr::This(symbol));
        let outer = std::mem::replace(&mut self.frame.this, this);
        self.inside(symbol, |lowering| {
            lowering.type_parameters(interface.type_parameters.as_deref());
            let bases = interface
                .extends
                .iter()
                .map(|base| lowering.named_type(&base.type_name, base.type_arguments.as_deref()));
            let bases: Vec<_> = bases.collect();
            lowering.model.symbol(symbol).supertypes = lowering.model.list(&bases);
            for member in interface.body.body.iter() {
                lowering.signature(member);
            }
        });
        self.frame.this = outer;
    }

    pub(super) fn type_literal(&mut self, literal: &TSTypeLiteral<'a>) -> ExprId {
        let symbol = self.declare(DeclaredName::anonymous(literal.span), SymbolKind::Interface);
        self.model.symbol(symbol).flags = Flags::STRUCTURAL;
        self.inside(symbol, |lowering| literal.members.iter().for_each(|member| lowering.signature(member)));
        self.instance_of_symbol(symbol)
    }

    pub(super) fn function_type(&mut self, head: Head<'_, 'a>, span: Span) -> ExprId {
        let symbol = self.function_signature(head, DeclaredName::anonymous(span));
        self.model.add(Expr::Symbol(symbol))
    }

    fn function_signature(&mut self, head: Head<'_, 'a>, named: DeclaredName) -> SymbolId {
        let symbol = self.declare(named, SymbolKind::Function);
        let (_, result) = self.inside(symbol, |lowering| lowering.head(head, ExprId::UNKNOWN));
        self.model.symbol(symbol).ty = result.unwrap_or(ExprId::UNKNOWN);
        symbol
    }

    fn signature(&mut self, signature: &TSSignature<'a>) {
        let call = |span: Span| DeclaredName { name: CALL, at: span.start, span };
        let required = |is_optional| if is_optional { Flags::OPTIONAL } else { Flags::ABSTRACT };
        let (symbol, flags) = match signature {
            TSSignature::TSIndexSignature(index) => (self.index_signature(index), Flags::NONE),
            TSSignature::TSCallSignatureDeclaration(node) => {
                (self.function_signature(head!(node), call(node.span)), Flags::GENERATED)
            }
            TSSignature::TSConstructSignatureDeclaration(node) => {
                (self.function_signature(head!(node), call(node.span)), Flags::GENERATED)
            }
            TSSignature::TSPropertySignature(node) => {
                let Some((name, at)) = key_of(&node.key, self.text) else { return };
                let named = DeclaredName { name, at, span: node.span };
                (
                    self.define(named, node.type_annotation.as_deref(), None, ExprId::UNKNOWN, None),
                    required(node.optional),
                )
            }
            TSSignature::TSMethodSignature(node) => {
                let Some((name, at)) = key_of(&node.key, self.text) else { return };
                let named = DeclaredName { name, at, span: node.span };
                let taken = node.params.items.first().and_then(|parameter| parameter.type_annotation.as_deref());
                let symbol = match node.kind {
                    TSMethodSignatureKind::Method => self.function_signature(head!(node), named),
                    _ => self.define(named, node.return_type.as_deref().or(taken), None, ExprId::UNKNOWN, None),
                };
                (symbol, required(node.optional))
            }
        };
        self.model.symbol(symbol).flags |= flags;
    }

    pub(super) fn index_signature(&mut self, index: &TSIndexSignature<'a>) -> SymbolId {
        let named = DeclaredName { name: INDEX, at: index.span.start, span: index.span };
        let symbol = self.define(named, Some(&index.type_annotation), None, ExprId::UNKNOWN, None);
        self.model.symbol(symbol).flags = Flags::GENERATED | Flags::OPTIONAL;
        symbol
    }
}
