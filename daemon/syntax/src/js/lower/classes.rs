//! Lowers classes and enums.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

use super::functions::FunctionState;
use super::{DeclaredName, Lowering, NameKind, key_of};
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn class(&mut self, class: &Class<'a>, named: DeclaredName) -> SymbolId {
        self.visit_decorators(&class.decorators);
        let symbol = self.declare(named, SymbolKind::Class);
        self.model.symbol(symbol).flags =
            Flags::ABSTRACT.when(class.r#abstract) | Flags::NO_SUPERCLASS.when(class.heritage.is_none());
        self.bind_symbol(class.id.as_ref(), symbol, &[NameKind::Value, NameKind::Type]);
        let (owner, first_field) = (self.owner.replace(symbol), self.assigned_fields.len());
        self.type_parameters(class.type_parameters.as_deref());
        let mut supertypes = Vec::new();
        if let Some(base) = &class.heritage {
            let named = self.value(&base.expression, ExprId::UNKNOWN);
            let arguments = self.type_arguments(base.type_arguments.as_deref());
            supertypes.push(self.model.instance(named, &arguments));
        }
        supertypes.extend(
            class
                .implements
                .iter()
                .map(|interface| self.named_type(&interface.expression, interface.type_arguments.as_deref())),
        );
        self.model.symbol(symbol).supertypes = self.model.list(&supertypes);

        let outer = std::mem::take(&mut self.frame);
        let mut listed = Vec::new();
        for element in &class.body.body {
            let is_static = element.r#static() || matches!(element, ClassElement::StaticBlock(_));
            let this = self.model.add(if is_static { Expr::Symbol(symbol) } else { Expr::This(symbol) });
            self.frame = FunctionState::new(this, Some(symbol));
            if let Some(member) = self.class_element(element) {
                self.model.symbol(member).flags |= flags_of(element);
                listed.push(member);
            }
        }
        self.declare_assigned_fields(symbol, first_field, &listed);
        (self.frame, self.owner) = (outer, owner);
        symbol
    }

    /// Returns the name that a key gives to a member. A member with a computed key is anonymous.
    pub(super) fn named_by_key(&mut self, key: &PropertyKey<'a>, span: Span) -> DeclaredName<'a> {
        let Some((name, at)) = key_of(key, self.text) else {
            self.visit_property_key(key);
            return DeclaredName::anonymous(span);
        };
        DeclaredName { name, at, span }
    }

    fn class_element(&mut self, element: &ClassElement<'a>) -> Option<SymbolId> {
        let (decorators, key, annotation, init) = match element {
            ClassElement::MethodDefinition(method) => return Some(self.method(method)),
            ClassElement::TSIndexSignature(index) => return Some(self.index_signature(index)),
            ClassElement::StaticBlock(block) => {
                self.in_block(block.span, |lowering| lowering.visit_statements(&block.body));
                return None;
            }
            ClassElement::PropertyDefinition(node) => (&node.decorators, &node.key, &node.type_annotation, &node.value),
            ClassElement::AccessorProperty(node) => (&node.decorators, &node.key, &node.type_annotation, &node.value),
        };
        self.visit_decorators(decorators);
        let named = self.named_by_key(key, element.span());
        let field = self.define(named, annotation.as_deref(), init.as_ref(), ExprId::UNKNOWN, Some(self.frame.this));
        Some(field)
    }

    fn method(&mut self, method: &MethodDefinition<'a>) -> SymbolId {
        self.visit_decorators(&method.decorators);
        let (named, frame) = (self.named_by_key(&method.key, method.span), self.frame.called_on(self.frame.this));
        let kind = match method.kind {
            MethodDefinitionKind::Get | MethodDefinitionKind::Set => return self.accessor(&method.value, named, frame),
            MethodDefinitionKind::Constructor => SymbolKind::Constructor,
            MethodDefinitionKind::Method => SymbolKind::Function,
        };
        let symbol = self.declare(named, kind);
        let types = self.function(&method.value, symbol, ExprId::UNKNOWN, Some(frame));
        for (parameter, ty) in method.value.params.items.iter().zip(types) {
            if let Some(id) = parameter.pattern.get_binding_identifier().filter(|_| parameter.has_modifier()) {
                let field = self.declare(DeclaredName::by(id, parameter.span), SymbolKind::Variable);
                self.model.symbol(field).flags =
                    visibility(parameter.accessibility) | Flags::OPTIONAL.when(parameter.optional);
                self.model.symbol(field).ty = ty;
            }
        }
        symbol
    }

    /// Declares a getter or setter as a field, because that is how other code uses it.
    pub(super) fn accessor(&mut self, function: &Function<'a>, named: DeclaredName, frame: FunctionState) -> SymbolId {
        let field = self.declare(named, SymbolKind::Variable);
        self.model.symbol(field).ty = self.inside(field, |lowering| {
            let body = lowering.declare(DeclaredName::anonymous(named.span), SymbolKind::Function);
            match lowering.function(function, body, ExprId::UNKNOWN, Some(frame)).first() {
                // If a setter's parameter has no type, the getter alone decides the field's type.
                Some(&ExprId::UNKNOWN) => ExprId::NOTHING,
                Some(&taken) => taken,
                None => lowering.model[body].ty,
            }
        });
        field
    }

    pub(super) fn enum_declaration(&mut self, declaration: &TSEnumDeclaration<'a>) {
        let symbol = self.declare(DeclaredName::by(&declaration.id, declaration.span), SymbolKind::Class);
        self.bind_symbol(Some(&declaration.id), symbol, &[NameKind::Value, NameKind::Type]);
        let instance = self.instance_of_symbol(symbol);
        self.inside(symbol, |lowering| {
            for member in &declaration.body.members {
                let named =
                    DeclaredName { name: member.id.static_name().as_str(), at: member.span.start, span: member.span };
                let variant = lowering.declare(named, SymbolKind::Variant);
                lowering.model.symbol(variant).flags = Flags::STATIC;
                lowering.model.symbol(variant).ty = instance;
                if let Some(value) = &member.initializer {
                    lowering.visit_expression(value);
                }
            }
        });
    }
}

fn visibility(accessibility: Option<TSAccessibility>) -> Flags {
    match accessibility {
        Some(TSAccessibility::Private) => Flags::PRIVATE,
        Some(TSAccessibility::Protected) => Flags::PROTECTED,
        Some(TSAccessibility::Public) | None => Flags::NONE,
    }
}

fn flags_of(element: &ClassElement) -> Flags {
    let (is_abstract, is_optional, overrides) = match element {
        ClassElement::MethodDefinition(node) => (node.r#type.is_abstract(), node.optional, node.r#override),
        ClassElement::PropertyDefinition(node) => (node.r#type.is_abstract(), node.optional, node.r#override),
        ClassElement::AccessorProperty(node) => (node.r#type.is_abstract(), false, node.r#override),
        ClassElement::StaticBlock(_) | ClassElement::TSIndexSignature(_) => (false, false, false),
    };
    Flags::STATIC.when(element.r#static())
        | Flags::ABSTRACT.when(is_abstract)
        | Flags::OPTIONAL.when(is_optional)
        | Flags::OVERRIDES.when(overrides)
        | Flags::PRIVATE.when(element.property_key().is_some_and(PropertyKey::is_private_identifier))
        | visibility(element.accessibility())
}
