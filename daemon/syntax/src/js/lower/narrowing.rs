//! What `instanceof` and type guards say about a value in the code that they guard.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_semantic::SymbolId as Variable;
use oxc_span::GetSpan;

use super::{GUARD, Lowering};
use crate::js::loaders::{first_argument, member_chain};
use crate::js::nesting::with_room;
use crate::model::{Expr, ExprId};

/// Only this many of the latest tests are remembered.
const MAX_NARROWINGS: usize = 32;
const MAX_TESTS_OF_ONE: usize = 6;

/// A variable or `this`, and the path from it as it is spelled.
type Subject<'a> = (Option<Variable>, &'a str);

#[derive(Clone, Copy)]
pub(super) struct Narrowing<'a> {
    /// Absent once the variable has been assigned to.
    subject: Option<Subject<'a>>,
    value: ExprId,
}

/// The value of a condition, and what follows if it holds and if it does not.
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
        self.narrowed.first()?;
        self.narrowing((self.variable_of(id), id.name.as_str()))
    }

    pub(super) fn narrowing_of(&self, expression: &Expression<'a>) -> Option<ExprId> {
        self.narrowed.first()?;
        self.narrowing(self.subject(expression)?)
    }

    fn narrowing(&self, subject: Subject) -> Option<ExprId> {
        self.narrowed.iter().rev().take(MAX_NARROWINGS).find(|it| it.subject == Some(subject)).map(|it| it.value)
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
                let Outcomes { if_true, if_false, .. } = with_room(|| self.condition(&not.argument, ExprId::UNKNOWN));
                Outcomes { value: ExprId::FOREIGN, if_true: if_false, if_false: if_true }
            }
            Expression::LogicalExpression(logical) => with_room(|| self.joined_conditions(logical, expected)),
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

    /// Whether the callee is a type guard is not known here, so any call may say something of its first argument.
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

    /// Each test adds a step to every later use of its subject.
    fn is_often_tested(&self, subject: Option<Subject>) -> bool {
        self.narrowed.iter().rev().take(MAX_NARROWINGS).filter(|it| it.subject == subject).count() >= MAX_TESTS_OF_ONE
    }

    /// Narrows the argument of a call that stands alone, if it asserts a type.
    pub(super) fn statement_call(&mut self, call: &CallExpression<'a>) {
        if !self.file.dialect.is_typescript() || !call.callee.is_identifier_reference() {
            self.call(call, ExprId::UNKNOWN);
        } else if let Some(asserted) = self.guard(call).if_true.pop().filter(|it| !self.is_often_tested(it.subject)) {
            self.narrowed.push(asserted);
        }
    }

    fn joined_conditions(&mut self, logical: &LogicalExpression<'a>, expected: ExprId) -> Outcomes<'a> {
        let is_and = logical.operator == LogicalOperator::And;
        let left = self.condition(&logical.left, expected);
        // In `given ?? fallback`, the fallback is expected to be like what is given.
        let expected =
            if expected == ExprId::UNKNOWN && !is_and && logical.right.is_function() { left.value } else { expected };
        let right = self
            .assuming(if is_and { &left.if_true } else { &left.if_false }, |it| it.condition(&logical.right, expected));
        if is_and {
            let if_false = self.either(&left.if_false, &right.if_false);
            return Outcomes { value: right.value, if_true: both(left.if_true, right.if_true), if_false };
        }
        let (value, if_true) =
            (self.model.union(&[left.value, right.value]), self.either(&left.if_true, &right.if_true));
        Outcomes { value, if_true, if_false: both(left.if_false, right.if_false) }
    }

    fn either(&mut self, one: &[Narrowing<'a>], other: &[Narrowing<'a>]) -> Vec<Narrowing<'a>> {
        let joined = |one: &Narrowing<'a>| {
            let other = other.iter().rfind(|other| other.subject == one.subject)?;
            Some(Narrowing { value: self.model.union(&[one.value, other.value]), ..*one })
        };
        one.iter().filter_map(joined).collect()
    }

    pub(super) fn assuming<T>(&mut self, known: &[Narrowing<'a>], lower: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.narrowed.len();
        self.narrowed.extend(known);
        let result = lower(self);
        self.narrowed.truncate(count);
        result
    }

    pub(super) fn logical(&mut self, logical: &LogicalExpression<'a>, expected: ExprId) -> ExprId {
        self.joined_conditions(logical, expected).value
    }

    pub(super) fn choice(&mut self, choice: &ConditionalExpression<'a>, expected: ExprId) -> ExprId {
        let test = self.condition(&choice.test, ExprId::UNKNOWN);
        let one = self.assuming(&test.if_true, |it| it.value(&choice.consequent, expected));
        let other = self.assuming(&test.if_false, |it| it.value(&choice.alternate, expected));
        self.model.union(&[one, other])
    }

    pub(super) fn branch(&mut self, branch: &IfStatement<'a>) {
        let test = self.condition(&branch.test, ExprId::UNKNOWN);
        self.assuming(&test.if_true, |it| it.visit_statement(&branch.consequent));
        self.assuming(&test.if_false, |it| branch.alternate.iter().for_each(|other| it.visit_statement(other)));
        if leaves(&branch.consequent) {
            self.narrowed.extend(test.if_false);
        } else if branch.alternate.as_ref().is_some_and(leaves) {
            self.narrowed.extend(test.if_true);
        }
    }

    pub(super) fn repetition(&mut self, repetition: &WhileStatement<'a>) {
        let test = self.condition(&repetition.test, ExprId::UNKNOWN);
        self.assuming(&test.if_true, |it| it.visit_statement(&repetition.body));
    }
}

fn both<'a>(mut one: Vec<Narrowing<'a>>, other: Vec<Narrowing<'a>>) -> Vec<Narrowing<'a>> {
    one.extend(other);
    one.drain(..one.len().saturating_sub(MAX_NARROWINGS));
    one
}

/// Whether the code after a statement is never reached from it.
fn leaves(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(leaves),
        Statement::ReturnStatement(_)
        | Statement::ThrowStatement(_)
        | Statement::BreakStatement(_)
        | Statement::ContinueStatement(_) => true,
        _ => false,
    }
}
