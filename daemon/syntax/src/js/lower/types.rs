//! Lowers each TypeScript type annotation to a value of that type.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::functions::head;
use super::{DeclaredName, ELEMENT, GUARD, INDEX, Lowering, NameKind};
use crate::model::{Expr, ExprId, SymbolKind};

/// How many parameters `Parameters<F>` is modelled with.
const LISTED_PARAMETERS: u32 = 6;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn annotation(&mut self, annotation: Option<&TSTypeAnnotation<'a>>) -> Option<ExprId> {
        annotation.map(|annotation| self.ty(&annotation.type_annotation))
    }

    pub(super) fn alias(&mut self, alias: &TSTypeAliasDeclaration<'a>) {
        let symbol = self.declare(DeclaredName::by(&alias.id, alias.span), SymbolKind::Alias);
        self.bind_symbol(Some(&alias.id), symbol, &[NameKind::Type]);
        self.model.symbol(symbol).ty = self.inside(symbol, |lowering| {
            lowering.type_parameters(alias.type_parameters.as_deref());
            lowering.ty(&alias.type_annotation)
        });
    }

    pub(super) fn ty(&mut self, ty: &TSType<'a>) -> ExprId {
        match ty {
            TSType::TSTypeReference(node) => self.named_type(&node.type_name, node.type_arguments.as_deref()),
            TSType::TSUnionType(node) => self.any_of(node.types.iter()),
            TSType::TSIntersectionType(node) => self.intersection(node),
            TSType::TSConditionalType(node) => self.conditional_type(node),
            TSType::TSArrayType(node) => {
                let element = self.ty(&node.element_type);
                self.model.builtin("Array", &[element])
            }
            TSType::TSTupleType(node) => self.tuple_type(node),
            TSType::TSNamedTupleMember(node) => self.tuple_element(&node.element_type),
            TSType::TSTypeLiteral(node) => self.type_literal(node),
            TSType::TSFunctionType(node) => self.function_type(head!(node, Some(&node.return_type)), node.span),
            TSType::TSConstructorType(node) => self.function_type(head!(node, Some(&node.return_type)), node.span),
            TSType::TSIndexedAccessType(node) => {
                let whole = self.ty(&node.object_type);
                self.indexed_type(whole, &node.index_type)
            }
            TSType::TSMappedType(node) => self.mapped_type(node),
            TSType::TSTypeQuery(node) => {
                let value = match &node.expr_name {
                    TSTypeQueryExprName::TSImportType(import) => self.imported_name(import),
                    name => self.type_name(name.to_ts_type_name(), NameKind::Value),
                };
                let arguments = self.type_arguments(node.type_arguments.as_deref());
                self.model.apply(value, &arguments)
            }
            TSType::TSImportType(node) => {
                let (named, arguments) =
                    (self.imported_name(node), self.type_arguments(node.type_arguments.as_deref()));
                self.model.instance(named, &arguments)
            }
            TSType::TSTypePredicate(node) => match self.annotation(node.type_annotation.as_deref()) {
                Some(narrowed) => self.model.builtin(GUARD, &[narrowed]),
                None => ExprId::FOREIGN,
            },
            TSType::TSTypeOperatorType(node) if node.operator == TSTypeOperatorOperator::Readonly => {
                self.ty(&node.type_annotation)
            }
            TSType::TSParenthesizedType(node) => self.ty(&node.type_annotation),
            TSType::JSDocNullableType(node) => self.ty(&node.type_annotation),
            TSType::JSDocNonNullableType(node) => self.ty(&node.type_annotation),
            TSType::TSThisType(_) => self.frame.this,
            TSType::TSLiteralType(node) if matches!(node.literal, TSLiteral::StringLiteral(_)) => self.string(),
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

    /// Lowers `A & B` as a union, because a member may come from either part. Each type literal in it also records the
    /// other parts.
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

    /// Lowers `T extends U ? A : B` to the union of `A` and `B`, without evaluating the condition.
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
        // These utility types are lowered directly. A built-in declaration either cannot express them, or would hide
        // the type literal that they wrap.
        if let (TSTypeName::IdentifierReference(id), &[operand]) = (name, &arguments[..])
            && self.variable_of(id).is_none()
        {
            match id.name.as_str() {
                "Readonly" => return operand,
                "Awaited" => return self.awaited(operand),
                "ReturnType" | "InstanceType" => {
                    let name = self.model.intern(crate::model::CALL_RESULT);
                    return self.model.add(Expr::Indexed(operand, name));
                }
                "Parameters" | "ConstructorParameters" => {
                    let each =
                        (0..LISTED_PARAMETERS).map(|position| self.model.add(Expr::Parameter(operand, position)));
                    let each: Vec<_> = each.collect();
                    return self.model.tuple(&each);
                }
                _ => {}
            }
        }
        let named = self.type_name(name, NameKind::Type);
        self.model.instance(named, &arguments)
    }

    pub(super) fn type_name(&mut self, name: &TSTypeName<'a>, name_kind: NameKind) -> ExprId {
        match name {
            TSTypeName::IdentifierReference(id) => self.name(id, name_kind),
            TSTypeName::ThisExpression(_) => self.frame.this,
            TSTypeName::QualifiedName(path) => {
                let outer = self.type_name(&path.left, name_kind);
                self.reference_member(outer, &path.right.name, path.right.span.start)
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
        names.iter().rev().fold(module, |outer, name| self.implicit_member(outer, name))
    }

    fn indexed_type(&mut self, whole: ExprId, index: &TSType<'a>) -> ExprId {
        let name = match index {
            TSType::TSLiteralType(node) => match &node.literal {
                TSLiteral::StringLiteral(name) => {
                    self.reference_member(whole, &name.value, name.span.start + 1);
                    name.value.as_str()
                }
                position => position.span().source_text(self.text),
            },
            TSType::TSUnionType(union) => {
                let parts: Vec<_> = union.types.iter().map(|index| self.indexed_type(whole, index)).collect();
                return self.model.union(&parts);
            }
            // In `Services[K]`, the member depends on `K`, which is not known here.
            TSType::TSTypeReference(_) => return ExprId::UNKNOWN,
            _ => INDEX,
        };
        let name = self.model.intern(name);
        self.model.add(Expr::Indexed(whole, name))
    }

    fn mapped_type(&mut self, mapped: &TSMappedType<'a>) -> ExprId {
        let value = mapped.type_annotation.as_ref().map_or(ExprId::UNKNOWN, |value| self.ty(value));
        match &mapped.constraint {
            // `{ [K in keyof T]: .. }` has the members of `T`, so renaming a member of `T` affects its users too.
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
            TSTupleElement::TSOptionalType(node) => self.ty(&node.type_annotation),
            TSTupleElement::TSRestType(node) => {
                let rest = self.ty(&node.type_annotation);
                self.implicit_member(rest, ELEMENT)
            }
            plain => self.ty(plain.to_ts_type()),
        }
    }
}
