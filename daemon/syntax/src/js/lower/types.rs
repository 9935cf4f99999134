//! Annotations. Each is lowered to a value of the type that it states.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::functions::head;
use super::{ELEMENT, GUARD, INDEX, Lowering, Meaning, Named};
use crate::model::{Expr, ExprId, SymbolKind};

/// `Parameters<F>` tells this many of them apart.
const LISTED_PARAMETERS: u32 = 6;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn annotation(&mut self, annotation: Option<&TSTypeAnnotation<'a>>) -> Option<ExprId> {
        annotation.map(|annotation| self.ty(&annotation.type_annotation))
    }

    pub(super) fn alias(&mut self, alias: &TSTypeAliasDeclaration<'a>) {
        let symbol = self.declare(Named::by(&alias.id, alias.span), SymbolKind::Alias);
        self.bind_symbol(Some(&alias.id), symbol, &[Meaning::Type]);
        self.model.symbol(symbol).ty = self.inside(symbol, |it| {
            it.type_parameters(alias.type_parameters.as_deref());
            it.ty(&alias.type_annotation)
        });
    }

    pub(super) fn ty(&mut self, ty: &TSType<'a>) -> ExprId {
        match ty {
            TSType::TSTypeReference(it) => self.named_type(&it.type_name, it.type_arguments.as_deref()),
            TSType::TSUnionType(it) => self.any_of(it.types.iter()),
            TSType::TSIntersectionType(it) => self.intersection(it),
            TSType::TSConditionalType(it) => self.conditional_type(it),
            TSType::TSArrayType(it) => {
                let element = self.ty(&it.element_type);
                self.model.builtin("Array", &[element])
            }
            TSType::TSTupleType(it) => self.tuple_type(it),
            TSType::TSNamedTupleMember(it) => self.tuple_element(&it.element_type),
            TSType::TSTypeLiteral(it) => self.type_literal(it),
            TSType::TSFunctionType(it) => self.function_type(head!(it, Some(&it.return_type)), it.span),
            TSType::TSConstructorType(it) => self.function_type(head!(it, Some(&it.return_type)), it.span),
            TSType::TSIndexedAccessType(it) => {
                let whole = self.ty(&it.object_type);
                self.indexed_type(whole, &it.index_type)
            }
            TSType::TSMappedType(it) => self.mapped_type(it),
            TSType::TSTypeQuery(it) => {
                let value = match &it.expr_name {
                    TSTypeQueryExprName::TSImportType(import) => self.imported_name(import),
                    name => self.type_name(name.to_ts_type_name(), Meaning::Value),
                };
                let arguments = self.type_arguments(it.type_arguments.as_deref());
                self.model.apply(value, &arguments)
            }
            TSType::TSImportType(it) => {
                let (named, arguments) = (self.imported_name(it), self.type_arguments(it.type_arguments.as_deref()));
                self.model.instance(named, &arguments)
            }
            TSType::TSTypePredicate(it) => match self.annotation(it.type_annotation.as_deref()) {
                Some(narrowed) => self.model.builtin(GUARD, &[narrowed]),
                None => ExprId::FOREIGN,
            },
            TSType::TSTypeOperatorType(it) if it.operator == TSTypeOperatorOperator::Readonly => {
                self.ty(&it.type_annotation)
            }
            TSType::TSParenthesizedType(it) => self.ty(&it.type_annotation),
            TSType::JSDocNullableType(it) => self.ty(&it.type_annotation),
            TSType::JSDocNonNullableType(it) => self.ty(&it.type_annotation),
            TSType::TSThisType(_) => self.frame.this,
            TSType::TSLiteralType(it) if matches!(it.literal, TSLiteral::StringLiteral(_)) => self.string(),
            TSType::TSStringKeyword(_) | TSType::TSTemplateLiteralType(_) => self.string(),
            TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_) | TSType::TSNeverKeyword(_) => ExprId::NOTHING,
            TSType::TSAnyKeyword(_)
            | TSType::TSUnknownKeyword(_)
            | TSType::TSObjectKeyword(_)
            | TSType::TSInferType(_)
            | TSType::JSDocUnknownType(_) => ExprId::UNKNOWN,
            _ => ExprId::FOREIGN,
        }
    }

    fn any_of<'t>(&mut self, types: impl Iterator<Item = &'t TSType<'a>>) -> ExprId
    where
        'a: 't,
    {
        let alternatives: Vec<_> = types.map(|ty| self.ty(ty)).collect();
        self.model.union(&alternatives)
    }

    /// A member may be found in any part, as in a union. Each literal among them is told what else its values are.
    fn intersection(&mut self, intersection: &TSIntersectionType<'a>) -> ExprId {
        let parts: Vec<_> = intersection.types.iter().map(|ty| self.ty(ty)).collect();
        for part in &parts {
            if let Expr::Instance(named) = self.model[*part]
                && let Expr::Symbol(literal) = self.model[named]
                && self.model[literal].kind == SymbolKind::Interface
                && self.is_anonymous(literal)
            {
                let others: Vec<_> = parts.iter().copied().filter(|other| other != part).collect();
                self.model.symbol(literal).ty = self.model.union(&others);
            }
        }
        self.model.union(&parts)
    }

    /// The condition is not decided, so it is either of its branches.
    fn conditional_type(&mut self, conditional: &TSConditionalType<'a>) -> ExprId {
        self.ty(&conditional.check_type);
        self.any_of([&conditional.true_type, &conditional.false_type].into_iter())
    }

    pub(super) fn type_arguments(&mut self, list: Option<&TSTypeParameterInstantiation<'a>>) -> Vec<ExprId> {
        list.into_iter().flat_map(|list| &list.params).map(|ty| self.ty(ty)).collect()
    }

    pub(super) fn named_type(
        &mut self,
        name: &TSTypeName<'a>,
        arguments: Option<&TSTypeParameterInstantiation<'a>>,
    ) -> ExprId {
        let arguments = self.type_arguments(arguments);
        // These are operators on types, which the prelude has no way to say, or would hide a literal behind.
        if let (TSTypeName::IdentifierReference(id), &[operand]) = (name, &arguments[..])
            && self.variable_of(id).is_none()
        {
            match id.name.as_str() {
                "Readonly" => return operand,
                "Awaited" => return self.awaited(operand),
                "ReturnType" | "InstanceType" => return self.model.call(operand, &[ExprId::SPREAD]),
                "Parameters" | "ConstructorParameters" => {
                    let each =
                        (0..LISTED_PARAMETERS).map(|position| self.model.add(Expr::Parameter(operand, position)));
                    let each: Vec<_> = each.collect();
                    return self.model.tuple(&each);
                }
                _ => {}
            }
        }
        let named = self.type_name(name, Meaning::Type);
        self.model.instance(named, &arguments)
    }

    pub(super) fn type_name(&mut self, name: &TSTypeName<'a>, meaning: Meaning) -> ExprId {
        match name {
            TSTypeName::IdentifierReference(id) => self.name(id, meaning),
            TSTypeName::ThisExpression(_) => self.frame.this,
            TSTypeName::QualifiedName(path) => {
                let outer = self.type_name(&path.left, meaning);
                self.spelled_member(outer, &path.right.name, path.right.span.start)
            }
        }
    }

    fn imported_name(&mut self, import: &TSImportType<'a>) -> ExprId {
        let (mut names, mut qualifier) = (Vec::new(), import.qualifier.as_ref());
        while let Some(part) = qualifier {
            let (name, outer) = match part {
                TSImportTypeQualifier::Identifier(id) => (id.name, None),
                TSImportTypeQualifier::QualifiedName(path) => (path.right.name, Some(&path.left)),
            };
            names.push(name);
            qualifier = outer;
        }
        let module = self.module_at(import.source.span.start);
        names.iter().rev().fold(module, |outer, name| self.part(outer, name))
    }

    fn indexed_type(&mut self, whole: ExprId, index: &TSType<'a>) -> ExprId {
        let name = match index {
            TSType::TSLiteralType(it) => match &it.literal {
                TSLiteral::StringLiteral(name) => {
                    self.spelled_member(whole, &name.value, name.span.start + 1);
                    name.value.as_str()
                }
                position => position.span().source_text(self.text),
            },
            TSType::TSUnionType(union) => {
                let parts: Vec<_> = union.types.iter().map(|index| self.indexed_type(whole, index)).collect();
                return self.model.union(&parts);
            }
            // Which member `Services[K]` picks is up to each use.
            TSType::TSTypeReference(_) => return ExprId::UNKNOWN,
            _ => INDEX,
        };
        let name = self.model.name(name);
        self.model.add(Expr::Indexed(whole, name))
    }

    fn mapped_type(&mut self, mapped: &TSMappedType<'a>) -> ExprId {
        let value = mapped.type_annotation.as_ref().map_or(ExprId::UNKNOWN, |value| self.ty(value));
        match &mapped.constraint {
            // The members of `{ [K in keyof T]: .. }` are still those of `T`, and are renamed with them.
            TSType::TSTypeOperatorType(keys)
                if keys.operator == TSTypeOperatorOperator::Keyof && mapped.name_type.is_none() =>
            {
                let source = self.ty(&keys.type_annotation);
                let keeps_types = matches!(mapped.type_annotation, Some(TSType::TSIndexedAccessType(_)));
                let same = self.model.builtin("Partial", &[source]);
                if keeps_types { same } else { self.model.union(&[same, ExprId::UNKNOWN]) }
            }
            _ => self.model.builtin("Record", &[ExprId::FOREIGN, value]),
        }
    }

    fn tuple_type(&mut self, tuple: &TSTupleType<'a>) -> ExprId {
        let parts: Vec<_> = tuple.element_types.iter().map(|element| self.tuple_element(element)).collect();
        if !tuple.element_types.iter().any(|element| matches!(element, TSTupleElement::TSRestType(_))) {
            return self.model.tuple(&parts);
        }
        let element = self.model.union(&parts);
        self.model.builtin("Array", &[element])
    }

    fn tuple_element(&mut self, element: &TSTupleElement<'a>) -> ExprId {
        match element {
            TSTupleElement::TSOptionalType(it) => self.ty(&it.type_annotation),
            TSTupleElement::TSRestType(it) => {
                let rest = self.ty(&it.type_annotation);
                self.part(rest, ELEMENT)
            }
            plain => self.ty(plain.to_ts_type()),
        }
    }
}
