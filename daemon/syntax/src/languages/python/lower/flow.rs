//! Lowers Python statements, and tracks how branches and type tests change the type of a local.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::Python;
use crate::model::{Expr, ExprId};
use crate::query::{LoweringScopes, NodeExt};

/// The names that a branch has bound by its end, or `None` if it exits early, as with `return`.
type Outcome<'s> = Option<Vec<(&'s str, ExprId)>>;

impl<'s> Python<'_, 's> {
    /// Lowers a block, and returns whether the code after it is reachable.
    pub(super) fn block(&mut self, node: impl Into<Option<Node<'s>>>) -> bool {
        let mut falls_through = true;
        for statement in node.into().parts() {
            falls_through &= self.statement(statement);
        }
        falls_through
    }

    fn statement(&mut self, node: Node<'s>) -> bool {
        match node.kind() {
            "import_from_statement" => self.record_imports(node),
            "import_statement" | "future_import_statement" | "global_statement" | "nonlocal_statement" => {}
            "function_definition" => self.function_definition(node, node, &[]),
            "class_definition" => self.class_definition(node, node, &[]),
            "decorated_definition" => self.decorated(node),
            "type_alias_statement" => self.type_alias(node),
            "block" | "else_clause" | "finally_clause" | "ERROR" => return self.block(node),
            "if_statement" => return self.if_statement(node),
            "try_statement" => return self.try_statement(node),
            "with_statement" => self.with_statement(node),
            "match_statement" => self.match_statement(node),
            "for_statement" | "while_statement" => self.loop_statement(node),
            "assert_statement" => {
                self.expressions(node);
                self.narrow(node.first_part(), true);
            }
            "return_statement" => {
                let result = node.first_part().map_or(ExprId::NOTHING, |value| self.expression(value));
                self.results.push(result);
                return false;
            }
            "raise_statement" | "continue_statement" => {
                self.expressions(node);
                return false;
            }
            _ => _ = self.expression(node),
        }
        true
    }

    fn decorated(&mut self, node: Node<'s>) {
        let mut decorators = node.parts();
        let Some(definition) = decorators.pop() else { return };
        for decorator in decorators.iter() {
            self.expressions(*decorator);
        }
        match definition.kind() {
            "class_definition" => self.class_definition(node, definition, &decorators),
            _ => self.function_definition(node, definition, &decorators),
        }
    }

    /// Lowers code that may not run. Its bindings are undone and returned, for [`Self::join`] to merge.
    pub(super) fn branch(&mut self, lower: impl FnOnce(&mut Self) -> bool) -> Outcome<'s> {
        let start = self.bound.len();
        self.scoped(|this| {
            let falls_through = lower(this);
            let mut names = this.bound.split_off(start);
            names.sort_unstable();
            names.dedup();
            falls_through.then(|| names.into_iter().filter_map(|name| Some((name, this.locals.get(name)?))).collect())
        })
    }

    /// Binds each name to the union of its values after the branches, and returns whether any branch reaches its end.
    fn join(&mut self, outcomes: impl IntoIterator<Item = Outcome<'s>>) -> bool {
        let outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
        let mut values = FxHashMap::<_, Vec<_>>::default();
        for &(name, value) in outcomes.iter().flatten() {
            values.entry(name).or_default().push(value);
        }
        for (name, mut values) in values {
            if values.len() < outcomes.len() {
                match self.locals.get(name) {
                    Some(earlier) => values.push(earlier),
                    // In the other branches the name is still an attribute or a module variable, so no local is bound.
                    None if name.contains('.') || !self.is_in_function() => continue,
                    None => {}
                }
            }
            let value = self.model.union(&values);
            self.bind_local(name, value);
        }
        !outcomes.is_empty()
    }

    fn if_statement(&mut self, node: Node<'s>) -> bool {
        let (mut outcomes, start) = (Vec::new(), self.bound.len());
        let mut failed = Vec::new();
        let otherwise = self.branch(|this| {
            for clause in [node].into_iter().chain(node.fields("alternative")) {
                let Some(condition) = clause.field("condition") else { return this.block(clause) };
                this.expression(condition);
                // Names that the earlier conditions bound or narrowed apply in this branch too.
                failed = this.bound[start..].iter().rev().take(MAX_CARRIED_NAMES).copied().collect();
                outcomes.push(this.branch(|this| {
                    this.bound.extend(&failed);
                    this.narrow(Some(condition), true);
                    this.block(clause.field("consequence"))
                }));
                this.narrow(Some(condition), false);
            }
            true
        });
        self.join(outcomes.into_iter().chain([otherwise]))
    }

    fn loop_statement(&mut self, node: Node<'s>) {
        let iterable = self.expression(node.field("right").or(node.field("condition")));
        let body = self.branch(|this| {
            if let Some(target) = node.field("left") {
                let element = this.element(iterable, this.text_of(node).starts_with("async"));
                this.assign(target, element, None);
            }
            this.narrow(node.field("condition"), true);
            this.block(node.field("body"));
            true
        });
        let otherwise = self.branch(|this| this.block(node.field("alternative")));
        self.join([body, otherwise]);
    }

    fn try_statement(&mut self, node: Node<'s>) -> bool {
        let mut attempted = Vec::new();
        let start = self.bound.len();
        let mut outcomes = vec![self.branch(|this| {
            let falls_through = this.block(node.field("body"));
            attempted.extend(this.bound[start..].iter().filter_map(|&name| Some((name, this.locals.get(name)?))));
            this.block(node.child_of_kind("else_clause")) && falls_through
        })];
        // The `except` and `finally` clauses may or may not see what the body bound.
        self.join([Some(attempted), Some(Vec::new())]);
        for clause in node.parts().into_iter().filter(|child| child.kind() == "except_clause") {
            outcomes.push(self.branch(|this| {
                for value in clause.fields("value") {
                    let alias = value.field("alias").or(clause.field("alias"));
                    let caught =
                        this.annotation(if value.kind() == "as_pattern" { value.first_part() } else { Some(value) });
                    if let Some(alias) = alias {
                        this.assign(alias, caught, None);
                    }
                }
                this.block(clause.child_of_kind("block"))
            }));
        }
        let falls_through = self.join(outcomes);
        self.block(node.child_of_kind("finally_clause")) && falls_through
    }

    /// Lowers a `with`. The code after it always counts as reachable, because a context manager may swallow an
    /// exception.
    fn with_statement(&mut self, node: Node<'s>) {
        for item in node.child_of_kind("with_clause").parts().into_iter().filter_map(|item| item.field("value")) {
            let item = item.first_part().filter(|_| item.kind() == "parenthesized_expression").unwrap_or(item);
            let manager = self.expression(if item.kind() == "as_pattern" { item.first_part() } else { Some(item) });
            let Some(target) = item.field("alias") else { continue };
            let entered = if self.text_of(node).starts_with("async") {
                let entering = self.implicit_call(manager, "__aenter__", &[]);
                self.model.member(entering, "__result")
            } else {
                self.implicit_call(manager, "__enter__", &[])
            };
            self.assign(target, entered, None);
        }
        self.block(node.field("body"));
    }

    fn match_statement(&mut self, node: Node<'s>) {
        let subjects = node.fields("subject");
        let values: Vec<_> = subjects.iter().map(|subject| self.expression(*subject)).collect();
        let value = if let [only] = values[..] { only } else { self.model.tuple(&values) };
        let mut outcomes = vec![Some(Vec::new())];
        for clause in node.field("body").parts() {
            outcomes.push(self.branch(|this| {
                let patterns: Vec<_> =
                    clause.parts().into_iter().filter(|child| child.kind() == "case_pattern").collect();
                for &pattern in &patterns {
                    let narrowed = this.pattern(pattern, if patterns.len() == 1 { value } else { ExprId::UNKNOWN });
                    if let ([subject], [_]) = (&subjects[..], &patterns[..]) {
                        this.narrow_to(*subject, narrowed);
                    }
                }
                this.expression(clause.field("guard"));
                this.narrow(clause.field("guard").first_part(), true);
                this.block(clause.field("consequence"))
            }));
        }
        self.join(outcomes);
    }

    /// Binds the names in a `case` pattern, and returns the type that the value has if it matches.
    fn pattern(&mut self, node: Node<'s>, value: ExprId) -> ExprId {
        let parts = node.parts();
        match (node.kind(), &parts[..]) {
            ("case_pattern", &[only]) => return self.pattern(only, value),
            ("dotted_name" | "splat_pattern", &[name]) => {
                self.assign(name, if node.kind() == "dotted_name" { value } else { ExprId::UNKNOWN }, None);
            }
            ("dotted_name", [.., last]) => {
                let constant = self.reference_path(&parts);
                self.add_reference(*last, constant);
            }
            ("as_pattern", &[inner, name]) => {
                let narrowed = self.pattern(inner, value);
                self.assign(name, narrowed, None);
                return narrowed;
            }
            ("union_pattern", _) => {
                let alternatives: Vec<_> = parts.iter().map(|part| self.pattern(*part, value)).collect();
                return self.model.union(&alternatives);
            }
            ("class_pattern", [class, arguments @ ..]) => {
                let named = self.reference_path(&class.parts());
                let instance = self.model.instance(named, &[]);
                for argument in arguments {
                    match argument.child_of_kind("keyword_pattern").parts()[..] {
                        [name, ref inner @ ..] => {
                            let field = self.reference_member(instance, name);
                            for inner in inner.iter() {
                                self.pattern(*inner, field);
                            }
                        }
                        [] => _ = self.pattern(*argument, ExprId::UNKNOWN),
                    }
                }
                return instance;
            }
            _ => {
                for part in parts.iter() {
                    self.pattern(*part, ExprId::UNKNOWN);
                }
            }
        }
        value
    }

    /// Narrows types by the `isinstance` and `issubclass` tests in a condition whose result is known to be `holds`.
    pub(super) fn narrow(&mut self, condition: Option<Node<'s>>, holds: bool) {
        let Some(condition) = condition.filter(|node| node.byte_range().len() < MAX_CONDITION_BYTES) else { return };
        match condition.kind() {
            "parenthesized_expression" => self.narrow(condition.first_part(), holds),
            "not_operator" => self.narrow(condition.field("argument"), !holds),
            "boolean_operator"
                if condition.field("operator").is_some_and(|operator| (operator.kind() == "and") == holds) =>
            {
                for side in ["left", "right"] {
                    self.narrow(condition.field(side), holds);
                }
            }
            "call" if holds => {
                let test = condition.field("function").map_or("", |function| self.standard_name(function));
                let ("isinstance" | "issubclass", &[subject, class]) =
                    (test, &condition.field("arguments").parts()[..])
                else {
                    return;
                };
                let narrowed = self.annotation(class);
                let narrowed = if test == "isinstance" { narrowed } else { self.model.add(Expr::TypeOf(narrowed)) };
                self.narrow_to(subject.field("name").unwrap_or(subject), narrowed);
            }
            _ => {}
        }
    }

    fn narrow_to(&mut self, subject: Node<'s>, narrowed: ExprId) {
        if self.is_dotted_name(subject) {
            let plain = self.callee(subject).0;
            self.narrowed.insert((plain, narrowed));
            self.bind_local(self.text_of(subject), narrowed);
        }
    }
}

/// How many names bound by earlier conditions are carried into an `elif`. Without a limit the cost would be quadratic.
const MAX_CARRIED_NAMES: usize = 16;
/// The longest condition that is used for narrowing. Without a limit, a long chain of `and` would take quadratic time.
const MAX_CONDITION_BYTES: usize = 1_000;
