//! Narrows the type of a value in the code that `instanceof` or a type guard protects.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_semantic::SymbolId as Variable;
use oxc_span::GetSpan;

use super::{GUARD, Lowering};
use crate::js::loaders::{first_argument, member_chain};
use crate::js::stack::with_spare_stack;
use crate::model::{Expr, ExprId};

/// How many of the most recent narrowings are remembered.
const MAX_NARROWINGS: usize = 32;
const MAX_NARROWINGS_PER_SUBJECT: usize = 6;

/// The thing that is narrowed: its root variable (`None` for `this`) and the path as written, such as `a.b`.
type Subject<'a> = (Option<Variable>, &'a str);

#[derive(Clone, Copy)]
pub(super) struct Narrowing<'a> {
    /// The narrowed path, or `None` once its variable has been reassigned.
    subject: Option<Subject<'a>>,
    value: ExprId,
}

/// The value of a condition, and the narrowings that apply when it is true and when it is false.
struct Outcomes<'a> {
    value: ExprId,
    if_true: Vec<Narrowing<'a>>,
    if_false: Vec<Narrowing<'a>>,
}

impl Outcomes<'_> {
    fn of(value: ExprId) -> Self {
        Self { value, if_true: Vec::new(), if_false: Vec::new() }
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn narrowing_of_name(&self, id: &IdentifierReference<'a>) -> Option<ExprId> {
        if self.narrowed.is_empty() {
            return None;
        }
        self.narrowing((self.variable_of(id), id.name.as_str()))
    }

    pub(super) fn narrowing_of(&self, expression: &Expression<'a>) -> Option<ExprId> {
        if self.narrowed.is_empty() {
            return None;
        }
        self.narrowing(self.subject(expression)?)
    }

    fn narrowing(&self, subject: Subject) -> Option<ExprId> {
        self.narrowed
            .iter()
            .rev()
            .take(MAX_NARROWINGS)
            .find(|narrowing| narrowing.subject == Some(subject))
            .map(|narrowing| narrowing.value)
    }

    pub(super) fn forget_narrowing(&mut self, variable: Variable) {
        for narrowing in self.narrowed.iter_mut().rev().take(MAX_NARROWINGS) {
            narrowing.subject.take_if(|(root, _)| *root == Some(variable));
        }
    }

    fn subject(&self, expression: &Expression<'a>) -> Option<Subject<'a>> {
        let root = match member_chain(expression).0 {
            Expression::Identifier(id) => self.variable_of(id),
            Expression::ThisExpression(_) => None,
            Expression::PrivateFieldExpression(field) if matches!(field.object, Expression::ThisExpression(_)) => None,
            _ => return None,
        };
        Some((root, expression.span().source_text(self.text)))
    }

    fn condition(&mut self, test: &Expression<'a>, expected: ExprId) -> Outcomes<'a> {
        match test {
            Expression::UnaryExpression(not) if not.operator == UnaryOperator::LogicalNot => {
                let Outcomes { if_true, if_false, .. } =
                    with_spare_stack(|| self.condition(&not.argument, ExprId::UNKNOWN));
                Outcomes { value: ExprId::FOREIGN, if_true: if_false, if_false: if_true }
            }
            Expression::LogicalExpression(logical) => with_spare_stack(|| self.joined_conditions(logical, expected)),
            Expression::BinaryExpression(binary) if binary.operator == BinaryOperator::Instanceof => {
                let (value, class) =
                    (self.value(&binary.left, ExprId::UNKNOWN), self.value(&binary.right, ExprId::UNKNOWN));
                let instance = self.model.instance(class, &[]);
                let test = self.model.builtin(GUARD, &[instance]);
                self.outcomes(&binary.left, value, test)
            }
            Expression::CallExpression(call) => self.guard(call),
            _ => Outcomes::of(self.value(test, expected)),
        }
    }

    /// Lowers a call in a condition. Any call may narrow its first argument, because one file cannot tell which
    /// functions are type guards.
    fn guard(&mut self, call: &CallExpression<'a>) -> Outcomes<'a> {
        let result = self.call(call, ExprId::UNKNOWN);
        match (self.model[result], first_argument(&call.arguments)) {
            (Expr::Call(_, arguments), Some(tested)) => self.outcomes(tested, self.model[arguments][0], result),
            _ => Outcomes::of(result),
        }
    }

    fn outcomes(&mut self, tested: &Expression<'a>, value: ExprId, test: ExprId) -> Outcomes<'a> {
        let subject @ Some(_) = self.subject(tested) else { return Outcomes::of(test) };
        let mut narrowing = |holds| Narrowing { subject, value: self.model.add(Expr::Guarded { value, test, holds }) };
        let (if_true, if_false) = (vec![narrowing(true)], vec![narrowing(false)]);
        Outcomes { value: test, if_true, if_false: if self.is_often_tested(subject) { Vec::new() } else { if_false } }
    }

    /// Whether a subject has reached its limit of narrowings. Each narrowing makes every later use slower to evaluate.
    fn is_often_tested(&self, subject: Option<Subject>) -> bool {
        self.narrowed.iter().rev().take(MAX_NARROWINGS).filter(|narrowing| narrowing.subject == subject).count()
            >= MAX_NARROWINGS_PER_SUBJECT
    }

    /// Lowers a call statement such as `assertIsCart(x);`, which may narrow its argument for the code after it.
    pub(super) fn statement_call(&mut self, call: &CallExpression<'a>) {
        if !self.file.dialect.is_typescript() || !call.callee.is_identifier_reference() {
            self.call(call, ExprId::UNKNOWN);
        } else if let Some(asserted) =
            self.guard(call).if_true.pop().filter(|narrowing| !self.is_often_tested(narrowing.subject))
        {
            self.narrowed.push(asserted);
        }
    }

    fn joined_conditions(&mut self, logical: &LogicalExpression<'a>, expected: ExprId) -> Outcomes<'a> {
        let is_and = logical.operator == LogicalOperator::And;
        let left = self.condition(&logical.left, expected);
        // In `callback ?? (x => ..)`, the fallback closure takes its types from `callback`.
        let expected =
            if expected == ExprId::UNKNOWN && !is_and && logical.right.is_function() { left.value } else { expected };
        let right = self.with_narrowings(if is_and { &left.if_true } else { &left.if_false }, |lowering| {
            lowering.condition(&logical.right, expected)
        });
        if is_and {
            let if_false = self.merge_narrowings(&left.if_false, &right.if_false);
            return Outcomes { value: right.value, if_true: both(left.if_true, right.if_true), if_false };
        }
        let (value, if_true) =
            (self.model.union(&[left.value, right.value]), self.merge_narrowings(&left.if_true, &right.if_true));
        Outcomes { value, if_true, if_false: both(left.if_false, right.if_false) }
    }

    fn merge_narrowings(&mut self, one: &[Narrowing<'a>], other: &[Narrowing<'a>]) -> Vec<Narrowing<'a>> {
        let joined = |one: &Narrowing<'a>| {
            let other = other.iter().rfind(|other| other.subject == one.subject)?;
            Some(Narrowing { value: self.model.union(&[one.value, other.value]), ..*one })
        };
        one.iter().filter_map(joined).collect()
    }

    pub(super) fn with_narrowings<T>(&mut self, known: &[Narrowing<'a>], lower: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.narrowed.len();
        self.narrowed.extend(known);
        let result = lower(self);
        self.narrowed.truncate(count);
        result
    }

    /// Runs `lower`, and then drops any narrowings that it added.
    pub(super) fn in_narrowing_scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.with_narrowings(&[], lower)
    }

    pub(super) fn logical(&mut self, logical: &LogicalExpression<'a>, expected: ExprId) -> ExprId {
        self.joined_conditions(logical, expected).value
    }

    pub(super) fn conditional(&mut self, choice: &ConditionalExpression<'a>, expected: ExprId) -> ExprId {
        let test = self.condition(&choice.test, ExprId::UNKNOWN);
        let one = self.with_narrowings(&test.if_true, |lowering| lowering.value(&choice.consequent, expected));
        let other = self.with_narrowings(&test.if_false, |lowering| lowering.value(&choice.alternate, expected));
        self.model.union(&[one, other])
    }

    pub(super) fn if_statement(&mut self, branch: &IfStatement<'a>) {
        let test = self.condition(&branch.test, ExprId::UNKNOWN);
        self.with_narrowings(&test.if_true, |lowering| lowering.visit_statement(&branch.consequent));
        self.with_narrowings(&test.if_false, |lowering| {
            if let Some(otherwise) = &branch.alternate {
                lowering.visit_statement(otherwise);
            }
        });
        if always_exits(&branch.consequent) {
            self.narrowed.extend(test.if_false);
        } else if branch.alternate.as_ref().is_some_and(always_exits) {
            self.narrowed.extend(test.if_true);
        }
    }

    pub(super) fn while_statement(&mut self, repetition: &WhileStatement<'a>) {
        let test = self.condition(&repetition.test, ExprId::UNKNOWN);
        self.with_narrowings(&test.if_true, |lowering| lowering.visit_statement(&repetition.body));
    }
}

fn both<'a>(mut one: Vec<Narrowing<'a>>, other: Vec<Narrowing<'a>>) -> Vec<Narrowing<'a>> {
    one.extend(other);
    one.drain(..one.len().saturating_sub(MAX_NARROWINGS));
    one
}

/// Whether a statement always jumps away, so that control never reaches the code after it.
fn always_exits(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(always_exits),
        Statement::ReturnStatement(_)
        | Statement::ThrowStatement(_)
        | Statement::BreakStatement(_)
        | Statement::ContinueStatement(_) => true,
        _ => false,
    }
}
