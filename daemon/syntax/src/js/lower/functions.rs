//! Lowers functions, with their parameters and return types.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::{DeclaredName, ELEMENT, Lowering, NameKind};
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};

/// The state of the function that is being lowered.
pub(super) struct FunctionState {
    pub this: ExprId,
    /// The class whose supertypes `super` stands for.
    pub class: Option<SymbolId>,
    /// The type that the function's `return` values are expected to have.
    pub expected: ExprId,
    pub returned: Vec<ExprId>,
    pub yielded: Vec<ExprId>,
    pub reads_arguments: bool,
}

impl Default for FunctionState {
    fn default() -> Self {
        Self::new(ExprId::UNKNOWN, None)
    }
}

impl FunctionState {
    pub fn new(this: ExprId, class: Option<SymbolId>) -> Self {
        Self {
            this,
            class,
            expected: ExprId::UNKNOWN,
            returned: Vec::new(),
            yielded: Vec::new(),
            reads_arguments: false,
        }
    }

    pub fn called_on(&self, this: ExprId) -> Self {
        Self::new(this, self.class)
    }
}

/// The signature parts that functions, arrow functions and function types have in common.
pub(super) struct Head<'f, 'a> {
    pub type_parameters: Option<&'f TSTypeParameterDeclaration<'a>>,
    pub parameters: &'f FormalParameters<'a>,
    pub result: Option<&'f TSTypeAnnotation<'a>>,
}

/// Builds a [`Head`] from any AST node that has parameters.
macro_rules! head {
    ($node:expr) => {
        head!($node, $node.return_type.as_deref())
    };
    ($node:expr, $result:expr) => {
        super::functions::Head {
            type_parameters: $node.type_parameters.as_deref(),
            parameters: &$node.params,
            result: $result,
        }
    };
}
pub(super) use head;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn function_declaration(&mut self, function: &Function<'a>, named: DeclaredName) -> SymbolId {
        let symbol = self.declare(named, SymbolKind::Function);
        self.bind_symbol(function.id.as_ref(), symbol, &[NameKind::Value]);
        self.function(function, symbol, ExprId::UNKNOWN, None);
        symbol
    }

    /// Lowers a function's parameters and body into `symbol`, and returns the types of the parameters.
    pub(super) fn function(
        &mut self,
        function: &Function<'a>,
        symbol: SymbolId,
        expected: ExprId,
        frame: Option<FunctionState>,
    ) -> Vec<ExprId> {
        let outer = std::mem::replace(&mut self.frame, frame.unwrap_or_default());
        let (owner, narrowed) = (self.owner.replace(symbol), self.narrowed.len());
        let (parameters, declared) = self.head(head!(function), expected);
        if let Some(this) =
            function.this_param.as_ref().and_then(|parameter| self.annotation(parameter.type_annotation.as_deref()))
        {
            self.frame.this = this;
        }
        self.expect_result(declared, expected, function.r#async);
        if let Some(body) = &function.body {
            self.visit_statements(&body.statements);
        }
        self.model.symbol(symbol).ty = match declared {
            Some(declared) => declared,
            None if function.body.is_none() => ExprId::UNKNOWN,
            None if function.generator => {
                let yielded = self.model.union(&self.frame.yielded);
                self.model.builtin("Generator", &[yielded])
            }
            None => self.inferred_result(function.r#async),
        };
        // A function that reads `arguments` can take more arguments than it lists.
        self.model.symbol(symbol).flags |= Flags::OPEN.when(self.frame.reads_arguments);
        self.narrowed.truncate(narrowed);
        (self.frame, self.owner) = (outer, owner);
        parameters
    }

    pub(super) fn arrow(
        &mut self,
        arrow: &ArrowFunctionExpression<'a>,
        named: DeclaredName,
        expected: ExprId,
    ) -> SymbolId {
        let (symbol, frame) = (self.declare(named, SymbolKind::Function), self.frame.called_on(self.frame.this));
        let mut outer = std::mem::replace(&mut self.frame, frame);
        let (owner, narrowed) = (self.owner.replace(symbol), self.narrowed.len());
        let (_, declared) = self.head(head!(arrow), expected);
        self.expect_result(declared, expected, arrow.r#async);
        match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => self.visit_statements(&body.statements),
            body => self.return_value(body.to_expression()),
        }
        self.model.symbol(symbol).ty = declared.unwrap_or_else(|| self.inferred_result(arrow.r#async));
        self.narrowed.truncate(narrowed);
        outer.reads_arguments |= self.frame.reads_arguments;
        (self.frame, self.owner) = (outer, owner);
        symbol
    }

    pub(super) fn return_value(&mut self, result: &Expression<'a>) {
        let value = self.value(result, self.frame.expected);
        self.frame.returned.push(value);
    }

    fn expect_result(&mut self, declared: Option<ExprId>, function: ExprId, is_async: bool) {
        let result = match declared {
            Some(declared) => declared,
            None if function == ExprId::UNKNOWN => return,
            None => self.model.call(function, &[ExprId::SPREAD]),
        };
        self.frame.expected = if is_async { self.awaited(result) } else { result };
    }

    fn inferred_result(&mut self, is_async: bool) -> ExprId {
        let returned =
            if self.frame.returned.is_empty() { ExprId::FOREIGN } else { self.model.union(&self.frame.returned) };
        if !is_async {
            return returned;
        }
        let awaited = self.awaited(returned);
        self.model.builtin("Promise", &[awaited])
    }

    /// Declares the type parameters and parameters. Returns the parameter types, and the return type if it is written.
    pub(super) fn head(&mut self, head: Head<'_, 'a>, expected: ExprId) -> (Vec<ExprId>, Option<ExprId>) {
        let doc = self.doc.take();
        self.type_parameters(head.type_parameters);
        let in_context = |lowering: &mut Self, position: usize| {
            (expected != ExprId::UNKNOWN).then(|| lowering.model.add(Expr::Parameter(expected, position as u32)))
        };
        let mut types = Vec::with_capacity(head.parameters.items.len());
        for (position, parameter) in head.parameters.items.iter().enumerate() {
            self.visit_decorators(&parameter.decorators);
            let symbol = self.declare_parameter(&parameter.pattern, parameter.span);
            let declared = self.inside(symbol, |lowering| lowering.annotation(parameter.type_annotation.as_deref()));
            let declared = declared
                .or_else(|| self.documented_parameter(doc, &parameter.pattern.get_binding_identifier()?.name))
                .or_else(|| in_context(self, position));
            let default =
                parameter.initializer.as_ref().map(|init| self.value(init, declared.unwrap_or(ExprId::UNKNOWN)));
            let ty = match (declared, default) {
                (Some(declared), _) => declared,
                (None, Some(default)) if self.file.dialect.is_typescript() => default,
                (None, default) => self.model.union(&[default.unwrap_or(ExprId::NOTHING), ExprId::UNKNOWN]),
            };
            let is_void =
                parameter.type_annotation.as_ref().is_some_and(|annotation| includes_void(&annotation.type_annotation));
            self.model.symbol(symbol).flags = Flags::OPTIONAL.when(parameter.optional || default.is_some() || is_void);
            self.model.symbol(symbol).ty = ty;
            // An untyped parameter takes its values from callers, and only a named function's callers can be found.
            let is_passed = declared.is_none()
                && !self.file.dialect.is_typescript()
                && self.owner.is_some_and(|function| !self.is_anonymous(function));
            let value = if is_passed { self.model.untyped_parameter(symbol, default) } else { ty };
            self.bind_pattern(&parameter.pattern, value);
            types.push(ty);
        }
        if let Some(rest) = &head.parameters.rest {
            let symbol = self.declare_parameter(&rest.rest.argument, rest.span);
            let (all, each) = match self.annotation(rest.type_annotation.as_deref()) {
                Some(all) => (all, self.implicit_member(all, ELEMENT)),
                None => {
                    let each = in_context(self, types.len()).unwrap_or(ExprId::UNKNOWN);
                    (self.model.builtin("Array", &[each]), each)
                }
            };
            self.model.symbol(symbol).flags = Flags::VARIADIC;
            self.model.symbol(symbol).ty = each;
            self.bind_pattern(&rest.rest.argument, all);
        }
        let result = match head.result.map(|result| &result.type_annotation) {
            // A type guard such as `x is Cart` is modelled only if `x` is the first parameter.
            Some(TSType::TSTypePredicate(guard)) if !guards_first_parameter(guard, head.parameters) => {
                Some(ExprId::FOREIGN)
            }
            _ => self.annotation(head.result).or_else(|| self.documented_result(doc)),
        };
        (types, result)
    }

    fn declare_parameter(&mut self, pattern: &BindingPattern<'a>, span: oxc_span::Span) -> SymbolId {
        self.declare(DeclaredName::by_optional(pattern.get_binding_identifier(), span), SymbolKind::Parameter)
    }

    pub(super) fn type_parameters(&mut self, list: Option<&TSTypeParameterDeclaration<'a>>) {
        for parameter in list.into_iter().flat_map(|list| &list.params) {
            let symbol = self.declare(DeclaredName::by(&parameter.name, parameter.span), SymbolKind::TypeParameter);
            self.bind_symbol(Some(&parameter.name), symbol, &[NameKind::Type]);
            if let Some(bound) = &parameter.constraint {
                let bound = self.ty(bound);
                self.model.symbol(symbol).supertypes = self.model.list(&[bound]);
            }
            if let Some(default) = &parameter.default {
                self.model.symbol(symbol).ty = self.ty(default);
            }
        }
    }
}

fn guards_first_parameter(guard: &TSTypePredicate, parameters: &FormalParameters) -> bool {
    let first = parameters.items.first().and_then(|first| first.pattern.get_binding_identifier());
    matches!((&guard.parameter_name, first), (TSTypePredicateName::Identifier(guarded), Some(first)) if guarded.name == first.name)
}

/// Whether a type includes `void`. TypeScript lets a call leave out a parameter of such a type.
fn includes_void(ty: &TSType) -> bool {
    match ty {
        TSType::TSUnionType(union) => union.types.iter().any(includes_void),
        other => matches!(other, TSType::TSVoidKeyword(_)),
    }
}
