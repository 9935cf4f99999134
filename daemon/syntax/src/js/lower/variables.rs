//! Lowers variables, destructuring patterns and assignments.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashMap;

use super::expressions::MemberName;
use super::{DeclaredName, ELEMENT, INDEX, Lowering, NameKind, Variable, key_of};
use crate::Item;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn variable(&mut self, variable: &VariableDeclarator<'a>) {
        let (annotation, init) = (variable.type_annotation.as_deref(), variable.init.as_ref());
        let id = match &variable.id {
            BindingPattern::BindingIdentifier(id) => id,
            pattern => {
                let value = self.initial_value(variable.span, annotation, init, ExprId::UNKNOWN);
                return self.bind_pattern(pattern, value);
            }
        };
        let Some(declared) = id.symbol_id.get() else { return };
        // TypeScript fixes a variable's type at its initialiser. In JavaScript, later assignments can change the type.
        let is_fixed = init.is_some_and(|init| !init.is_null_or_undefined()) && self.file.dialect.is_typescript();
        let is_fixed = is_fixed || self.documented_type(variable.span.start).is_some();
        if annotation.is_none() && !is_fixed && self.file.scoping.symbol_is_mutated(declared) {
            let first = init.map_or(ExprId::NOTHING, |init| self.value(init, ExprId::UNKNOWN));
            let all = self.track_assignments(declared, first);
            self.bind(id, variable.span, all);
        } else if self.needs_symbol(id) || annotation.is_none() && init.is_some_and(Expression::is_function) {
            let symbol = self.define(DeclaredName::by(id, variable.span), annotation, init, ExprId::UNKNOWN, None);
            self.bind_symbol(Some(id), symbol, &[NameKind::Value]);
            if self.owner.is_none() {
                self.remember_holder(id.name.as_str(), symbol);
            }
        } else {
            let value = self.initial_value(variable.span, annotation, init, ExprId::UNKNOWN);
            self.bind(id, variable.span, value);
        }
    }

    /// Reserves an expression for the union of all values assigned to a variable, starting with `first`.
    fn track_assignments(&mut self, variable: Variable, first: ExprId) -> ExprId {
        self.assigned.entry(variable).or_default().push(first);
        let all = self.model.reserve();
        self.reassigned.push((variable, all));
        all
    }

    /// Declares a variable, field or property. If its value is a function or class, it is declared as that instead.
    /// `this` is the receiver to use if the value is a `function` expression.
    pub(super) fn define(
        &mut self,
        named: DeclaredName,
        annotation: Option<&TSTypeAnnotation<'a>>,
        init: Option<&Expression<'a>>,
        expected: ExprId,
        this: Option<ExprId>,
    ) -> SymbolId {
        match init.filter(|_| annotation.is_none()) {
            Some(Expression::ArrowFunctionExpression(arrow)) => self.arrow(arrow, named, expected),
            Some(Expression::FunctionExpression(function)) => {
                let symbol = self.declare(named, SymbolKind::Function);
                self.bind_symbol(function.id.as_ref(), symbol, &[NameKind::Value]);
                self.function(function, symbol, expected, this.map(|this| self.frame.called_on(this)));
                symbol
            }
            Some(Expression::ClassExpression(class)) => self.class(class, named),
            _ => {
                let symbol = self.declare(named, SymbolKind::Variable);
                self.model.symbol(symbol).ty =
                    self.inside(symbol, |lowering| lowering.initial_value(named.span, annotation, init, expected));
                symbol
            }
        }
    }

    fn initial_value(
        &mut self,
        span: Span,
        annotation: Option<&TSTypeAnnotation<'a>>,
        init: Option<&Expression<'a>>,
        expected: ExprId,
    ) -> ExprId {
        let declared = self.annotation(annotation).or_else(|| self.documented_type(span.start));
        let declared = declared.or_else(|| self.documented_type(init?.span().start));
        let given = init.map(|init| self.value(init, declared.unwrap_or(expected)));
        declared.or(given).unwrap_or(if self.frame.class.is_some() { ExprId::NOTHING } else { ExprId::UNKNOWN })
    }

    /// Whether a variable needs a symbol, because it is top-level or in a namespace and so other code can name it.
    fn needs_symbol(&self, id: &BindingIdentifier) -> bool {
        matches!(self.item_declared_by(id), Some(Item::Declaration(_)))
            || self.owner.is_some_and(|owner| self.model[owner].kind == SymbolKind::Namespace)
    }

    fn bind(&mut self, id: &BindingIdentifier, span: Span, value: ExprId) {
        if self.needs_symbol(id) {
            let symbol = self.declare(DeclaredName::by(id, span), SymbolKind::Variable);
            self.model.symbol(symbol).ty = value;
        }
        if let Some(variable) = id.symbol_id.get() {
            self.locals.insert((variable, NameKind::Value), value);
        }
    }

    pub(super) fn bind_pattern(&mut self, pattern: &BindingPattern<'a>, value: ExprId) {
        match pattern {
            BindingPattern::BindingIdentifier(id) => {
                let is_reassigned = |&variable: &Variable| {
                    !self.file.dialect.is_typescript() && self.file.scoping.symbol_is_mutated(variable)
                };
                let value = id
                    .symbol_id
                    .get()
                    .filter(is_reassigned)
                    .map_or(value, |variable| self.track_assignments(variable, value));
                self.bind(id, id.span, value)
            }
            BindingPattern::AssignmentPattern(with_default) => {
                self.value(&with_default.right, value);
                self.bind_pattern(&with_default.left, value);
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let part = self.destructured_member(value, &property.key);
                    self.bind_pattern(&property.value, part);
                }
                if let Some(rest) = &object.rest {
                    self.bind_pattern(&rest.argument, value);
                }
            }
            BindingPattern::ArrayPattern(array) => {
                for (position, element) in array.elements.iter().enumerate() {
                    let part = self.implicit_member(value, &position.to_string());
                    if let Some(element) = &element {
                        self.bind_pattern(element, part);
                    }
                }
                if let Some(rest) = &array.rest {
                    let element = self.implicit_member(value, ELEMENT);
                    let others = self.model.builtin("Array", &[element]);
                    self.bind_pattern(&rest.argument, others);
                }
            }
        }
    }

    fn destructured_member(&mut self, whole: ExprId, key: &PropertyKey<'a>) -> ExprId {
        if let Some((name, at)) = key_of(key, self.text) {
            return self.reference_member(whole, name, at);
        }
        self.visit_property_key(key);
        self.implicit_member(whole, INDEX)
    }

    pub(super) fn assignment(&mut self, assignment: &AssignmentExpression<'a>) -> ExprId {
        let expected = match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(id) => self.name(id, NameKind::Value),
            target => target.as_member_expression().map_or(ExprId::UNKNOWN, |member| self.assigned_member(member)),
        };
        let value = self.value(&assignment.right, expected);
        let span = assignment.span;
        let value = self.documented_type(span.start).unwrap_or(value);
        match &assignment.left {
            _ if !assignment.operator.is_assign() && !assignment.operator.is_logical() => return ExprId::FOREIGN,
            AssignmentTarget::StaticMemberExpression(member) => {
                let named = DeclaredName { name: member.property.name.as_str(), at: member.property.span.start, span };
                self.record_assigned_field(&member.object, named, value)
            }
            AssignmentTarget::ComputedMemberExpression(member)
                if let Some(MemberName { name, at }) = self.constant_key(&member.expression) =>
            {
                self.record_assigned_field(&member.object, DeclaredName { name, at, span }, value)
            }
            target if target.is_member_expression() => {}
            target => self.assign(target, value),
        }
        if assignment.operator.is_logical() { self.model.union(&[expected, value]) } else { value }
    }

    fn assigned_member(&mut self, member: &MemberExpression<'a>) -> ExprId {
        if self.file.dialect.is_typescript() {
            return self.member(member);
        }
        let (value, spelled) = self.unreferenced_member(member);
        let assigned = self.model.add(Expr::Assigned(value));
        if let Some(spelled) = spelled {
            self.model.add_reference(spelled.name, spelled.at, assigned);
        }
        value
    }

    pub(super) fn assign(&mut self, target: &AssignmentTarget<'a>, value: ExprId) {
        match target {
            AssignmentTarget::AssignmentTargetIdentifier(id) => self.assign_to_name(id, value),
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                for property in &object.properties {
                    match property {
                        AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(short) => {
                            let part = self.reference_member(value, &short.binding.name, short.span.start);
                            if let Some(init) = &short.init {
                                self.visit_expression(init);
                            }
                            self.assign_to_name(&short.binding, part);
                        }
                        AssignmentTargetProperty::AssignmentTargetPropertyProperty(long) => {
                            let part = self.destructured_member(value, &long.name);
                            self.assign_with_default(&long.binding, part);
                        }
                    }
                }
                if let Some(rest) = &object.rest {
                    self.assign(&rest.target, value);
                }
            }
            AssignmentTarget::ArrayAssignmentTarget(array) => {
                for (position, element) in array.elements.iter().enumerate() {
                    let part = self.implicit_member(value, &position.to_string());
                    if let Some(element) = &element {
                        self.assign_with_default(element, part);
                    }
                }
                if let Some(rest) = &array.rest {
                    self.assign(&rest.target, value);
                }
            }
            other => self.visit_assignment_target(other),
        }
    }

    fn assign_with_default(&mut self, target: &AssignmentTargetMaybeDefault<'a>, value: ExprId) {
        match target {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(with_default) => {
                self.visit_expression(&with_default.init);
                self.assign(&with_default.binding, value);
            }
            plain => self.assign(plain.to_assignment_target(), value),
        }
    }

    fn assign_to_name(&mut self, id: &IdentifierReference, value: ExprId) {
        if let Some(variable) = self.variable_of(id) {
            self.assigned.entry(variable).or_default().push(value);
            self.forget_narrowing(variable);
        }
    }

    fn record_assigned_field(&mut self, receiver: &Expression<'a>, named: DeclaredName<'a>, value: ExprId) {
        if let (Expression::ThisExpression(_), Expr::This(class)) = (receiver, self.model[self.frame.this]) {
            self.assigned_fields.push((class, named, value));
        }
    }

    /// Declares a field for each `this.name = ..` in `assigned_fields[first..]` that is not among the `listed` members.
    /// A listed field without a type gets the type of the assigned values.
    pub(super) fn declare_assigned_fields(&mut self, class: SymbolId, first: usize, listed: &[SymbolId]) {
        let (mut order, mut values) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (owner, named, value) in self.assigned_fields.split_off(first) {
            if owner == class {
                if !values.contains_key(named.name) {
                    order.push(named);
                }
                values.entry(named.name).or_default().push(value);
            }
        }
        if order.is_empty() {
            return;
        }
        let listed: FxHashMap<_, _> = listed.iter().map(|&member| (self.model[member].name, member)).collect();
        for named in order {
            let field = match listed.get(&self.model.intern(named.name)) {
                Some(&field)
                    if self.model[field].kind == SymbolKind::Variable && self.model[field].ty == ExprId::NOTHING =>
                {
                    field
                }
                None if !self.file.dialect.is_typescript() => {
                    let field = self.declare(named, SymbolKind::Variable);
                    self.model.symbol(field).flags = Flags::ASSIGNED;
                    field
                }
                _ => continue,
            };
            self.model.symbol(field).ty = self.model.union(&values[named.name]);
        }
    }

    /// Fills in the expressions that were reserved for reassigned variables and for names used before their
    /// declaration.
    pub(super) fn resolve_reserved_variables(&mut self) {
        for (variable, reserved) in std::mem::take(&mut self.reassigned) {
            let all = self.model.union(&self.assigned[&variable]);
            self.model.fill(reserved, all);
        }
        let mut used_early = Vec::from_iter(self.used_early.drain());
        used_early.sort_unstable_by_key(|(_, reserved)| *reserved);
        for (key, reserved) in used_early {
            self.model.fill(reserved, self.locals.get(&key).copied().unwrap_or(ExprId::UNKNOWN));
        }
    }
}
