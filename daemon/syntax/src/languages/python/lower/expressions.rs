//! Lowers each Python expression to its value, and records a reference for each attribute and call in it.

use tree_sitter::Node;

use super::Python;
use crate::model::{Expr, ExprId, Flags, SymbolId};
use crate::query::{LoweringScopes, NodeExt};

impl<'s> Python<'_, 's> {
    pub(super) fn expression(&mut self, node: impl Into<Option<Node<'s>>>) -> ExprId {
        let Some(node) = node.into() else { return ExprId::UNKNOWN };
        match node.kind() {
            "identifier" => self.name(node),
            "attribute" => {
                let (member, name) = self.callee(node);
                if let Some(name) = name {
                    self.add_reference(name, member);
                }
                let narrowed = self.locals.get(self.text_of(node));
                narrowed.filter(|&narrowed| self.narrowed.contains(&(member, narrowed))).unwrap_or(member)
            }
            "call" => self.call(node),
            "none" => ExprId::NOTHING,
            "integer" | "float" | "true" | "false" | "string_content" | "string_start" | "string_end" => {
                ExprId::FOREIGN
            }
            "string" | "concatenated_string" | "comparison_operator" | "not_operator" => {
                self.expressions(node);
                ExprId::FOREIGN
            }
            "parenthesized_expression" | "expression_statement" => {
                self.expressions(node).pop().unwrap_or(ExprId::UNKNOWN)
            }
            "assignment" => self.assignment(node),
            "named_expression" => {
                let value = self.expression(node.field("value"));
                if let Some(name) = node.field("name") {
                    self.assign(name, value, None);
                }
                value
            }
            "await" => {
                let awaitable = self.expression(node.first_part());
                self.model.member(awaitable, "__result")
            }
            "yield" => {
                let value = node.first_part().map_or(ExprId::NOTHING, |value| self.expression(value));
                let value = if node.child_of_kind("from").is_some() { self.element(value, false) } else { value };
                self.yielded.push(value);
                ExprId::UNKNOWN
            }
            "subscript" => self.subscript(node),
            "lambda" => self.lambda(node, ExprId::UNKNOWN),
            "boolean_operator" => {
                let (left, is_and) =
                    (node.field("left"), node.field("operator").is_some_and(|operator| operator.kind() == "and"));
                let values = [self.expression(left), self.guarded(left, is_and, node.field("right"))];
                self.model.union(&values)
            }
            "conditional_expression" => {
                let parts = node.parts();
                let [then, condition, otherwise] = [0, 1, 2].map(|at| parts.get(at).copied());
                self.expression(condition);
                let values = [self.guarded(condition, true, then), self.guarded(condition, false, otherwise)];
                self.model.union(&values)
            }
            "binary_operator" => self.binary(node),
            "list" if node.named_child_count() == 0 => self.empty_collection("list", &[]),
            "dictionary" if node.named_child_count() == 0 => self.empty_collection("dict", &[ExprId::UNKNOWN]),
            "tuple" | "expression_list" if node.child_of_kind("list_splat").is_none() => {
                let parts = self.expressions(node);
                self.model.tuple(&parts)
            }
            "list" | "set" | "tuple" | "expression_list" => {
                let elements = self.expressions(node);
                let element = self.any_of(&elements);
                self.model.builtin(if node.kind() == "set" { "set" } else { "list" }, &[element])
            }
            "list_splat" => {
                let iterable = self.expression(node.first_part());
                self.element(iterable, false)
            }
            "dictionary" => {
                let (keys, values): (Vec<_>, Vec<_>) = node.parts().into_iter().map(|pair| self.pair(pair)).unzip();
                let arguments = [self.any_of(&keys), self.any_of(&values)];
                self.model.builtin("dict", &arguments)
            }
            "list_comprehension" => self.comprehension(node, "list"),
            "set_comprehension" => self.comprehension(node, "set"),
            "dictionary_comprehension" => self.comprehension(node, "dict"),
            "generator_expression" => self.comprehension(node, "Iterator"),
            _ => {
                self.expressions(node);
                ExprId::UNKNOWN
            }
        }
    }

    pub(super) fn expressions(&mut self, node: Node<'s>) -> Vec<ExprId> {
        node.parts().into_iter().map(|part| self.expression(part)).collect()
    }

    /// Returns the element type of a collection with these values. An empty collection may later hold anything.
    fn any_of(&mut self, values: &[ExprId]) -> ExprId {
        Some(self.model.union(values)).filter(|union| *union != ExprId::NOTHING).unwrap_or(ExprId::UNKNOWN)
    }

    fn name(&mut self, node: Node<'s>) -> ExprId {
        let value = self.reference_path(&[node]);
        if self.is_own_member(value) {
            self.add_reference(node, value);
        } else if let (Some(class), Expr::Global(name)) = (self.class_of_this_body(), self.model[value]) {
            // In a class body, an unresolved name is either a builtin or a member that was just removed from the class.
            let this = self.model.add(Expr::This(class));
            let key = self.model.add(Expr::Key(this, name));
            self.add_reference(node, key);
        }
        value
    }

    /// Returns the current class if the code is directly in its body, and not inside a method.
    fn class_of_this_body(&self) -> Option<SymbolId> {
        self.class.filter(|_| self.owner == self.class)
    }

    /// Whether `value` is a member of the current class, which the class body can name without `self`.
    fn is_own_member(&self, value: ExprId) -> bool {
        let class = self.class_of_this_body();
        class.is_some()
            && matches!(self.model[value], Expr::Symbol(id) if self.model[id].owner == class && !self.model[id].kind.is_type())
    }

    /// Returns the value of an expression such as `a.b.c`, and its last name. The caller records the reference to that
    /// name.
    pub(super) fn callee(&mut self, node: Node<'s>) -> (ExprId, Option<Node<'s>>) {
        let (mut names, mut head) = (Vec::new(), node);
        while let ("attribute", Some(object), Some(name)) = (head.kind(), head.field("object"), head.field("attribute"))
        {
            names.push(name);
            head = object;
            if self.locals.get(self.text_of(head)).is_some()
                || head.kind() == "attribute" && self.starts_with_a_local(head)
            {
                break;
            }
        }
        let last = names.first().copied();
        if head.kind() == "identifier" {
            names.push(head);
            names.reverse();
            return (self.reference_path(&names), last.or(Some(head)));
        } else if head.kind() == "attribute" && last.is_none() {
            return (ExprId::UNKNOWN, None);
        }
        let receiver = self.expression(head);
        let receiver =
            names.iter().skip(1).rev().fold(receiver, |receiver, name| self.reference_member(receiver, *name));
        (last.map_or(receiver, |name| self.member(receiver, name)), last)
    }

    fn starts_with_a_local(&self, path: Node<'s>) -> bool {
        self.text_of(path).split('.').next().is_some_and(|first| self.locals.get(first).is_some())
    }

    fn call(&mut self, node: Node<'s>) -> ExprId {
        let (Some(function), Some(list)) = (node.field("function"), node.field("arguments")) else {
            return ExprId::UNKNOWN;
        };
        let nodes = if list.kind() == "argument_list" { list.parts() } else { vec![list] };
        let is_builtin = function.kind() == "identifier" && self.locals.get(self.text_of(function)).is_none();
        match (self.standard_name(function), &nodes[..], self.class) {
            ("super", _, Some(class)) if is_builtin => return self.model.add(Expr::Super(class)),
            (name @ ("list" | "set"), [], _) if is_builtin => return self.empty_collection(name, &[]),
            ("type", &[value], _) if is_builtin => {
                let value = self.expression(value);
                return self.model.add(Expr::TypeOf(value));
            }
            ("cast", &[ty, value], _) if is_builtin || matches!(self.text_of(function), "typing.cast" | "t.cast") => {
                self.expression(value);
                return self.annotation(ty);
            }
            ("getattr" | "hasattr" | "setattr" | "delattr", _, _) if is_builtin => {
                return self.reflection(function, &nodes);
            }
            _ => {}
        }
        let (callee, name) = self.callee(function);
        let mut arguments = Vec::with_capacity(nodes.len());
        for node in nodes {
            let keyword =
                node.field("name").filter(|_| node.kind() == "keyword_argument").map(|name| self.text_of(name));
            let given = keyword.and_then(|_| node.field("value")).unwrap_or(node);
            let value = match given.kind() {
                "lambda" => {
                    let context = self.model.expected_argument(callee, &arguments, keyword, ExprId::UNKNOWN);
                    self.lambda(given, context)
                }
                "list_splat" | "dictionary_splat" => {
                    self.expressions(given);
                    ExprId::SPREAD
                }
                _ => self.expression(given),
            };
            arguments.push(keyword.map_or(value, |keyword| self.model.keyword(keyword, value)));
        }
        if let (Expr::Member(receiver, _), Some("append" | "add"), &[value]) =
            (self.model[callee], name.map(|name| self.text_of(name)), &arguments[..])
        {
            self.store(receiver, value);
        }
        // A call in the class body passes `self` explicitly, but the model omits `self`, so the arguments are not
        // checked.
        if self.is_own_member(callee) {
            arguments = vec![ExprId::SPREAD];
        }
        self.reference_call(callee, name, &arguments)
    }

    /// Lowers `getattr(x, "name")` and similar calls. The code may expect the attribute to be missing, so this counts
    /// only as a possible use.
    fn reflection(&mut self, function: Node<'s>, arguments: &[Node<'s>]) -> ExprId {
        let values: Vec<_> = arguments.iter().map(|argument| self.expression(*argument)).collect();
        if let Some(name) = arguments.get(1).and_then(|argument| argument.child_of_kind("string_content")) {
            self.reference_member(ExprId::UNKNOWN, name);
        }
        if let ("setattr", Some(Expr::This(class))) =
            (self.text_of(function), values.first().map(|&first| self.model[first]))
        {
            self.model.symbol(class).flags |= Flags::OPEN;
        }
        ExprId::UNKNOWN
    }

    /// Lowers an operand that is evaluated only if `condition` equals `holds`, such as `b` in `a and b`.
    fn guarded(&mut self, condition: Option<Node<'s>>, holds: bool, operand: Option<Node<'s>>) -> ExprId {
        let (start, mut assigned) = (self.bound.len(), Vec::new());
        let value = self.scoped(|this| {
            this.narrow(condition, holds);
            this.bound.truncate(start);
            let value = this.expression(operand);
            assigned.extend(
                this.bound.split_off(start).into_iter().filter_map(|name| Some((name, this.locals.get(name)?))),
            );
            value
        });
        for (name, value) in assigned {
            self.bind_local(name, value);
        }
        value
    }

    fn binary(&mut self, node: Node<'s>) -> ExprId {
        let [left, right] = ["left", "right"].map(|side| self.expression(node.field(side)));
        let method = match node.field("operator").map_or("", |operator| operator.kind()) {
            "%" if left == ExprId::FOREIGN => return left,
            _ if left == ExprId::FOREIGN && right == ExprId::FOREIGN => return left,
            // `|` combines types as well as sets and dictionaries, and a union covers all three.
            "|" => return self.model.union(&[left, right]),
            "+" => "__add__",
            "-" => "__sub__",
            "*" => "__mul__",
            "/" => "__truediv__",
            "&" => "__and__",
            _ => return ExprId::UNKNOWN,
        };
        self.implicit_call(left, method, &[right])
    }

    fn subscript(&mut self, node: Node<'s>) -> ExprId {
        if self.is_type_expression(node) {
            let instance = self.annotation(node);
            return self.model.add(Expr::TypeOf(instance));
        }
        let (container, indexes) = (self.expression(node.field("value")), node.fields("subscript"));
        let values: Vec<_> = indexes.iter().map(|index| self.expression(*index)).collect();
        let item = self.implicit_call(container, "__getitem__", &values[..values.len().min(1)]);
        match indexes[..] {
            [index] if index.kind() == "slice" => container,
            [index] if index.kind() == "integer" && container != ExprId::UNKNOWN => {
                let part = self.member(container, index);
                self.model.first_of(&[part, item])
            }
            _ => item,
        }
    }

    /// Returns the type of the elements that iterating over a value gives.
    pub(super) fn element(&mut self, iterable: ExprId, is_async: bool) -> ExprId {
        let iterator = self.implicit_call(iterable, if is_async { "__aiter__" } else { "__iter__" }, &[]);
        let next = self.implicit_call(iterator, if is_async { "__anext__" } else { "__next__" }, &[]);
        if is_async { self.model.member(next, "__result") } else { next }
    }

    fn pair(&mut self, node: Node<'s>) -> (ExprId, ExprId) {
        match self.expressions(node)[..] {
            [key, value] => (key, value),
            _ => (ExprId::UNKNOWN, ExprId::UNKNOWN),
        }
    }

    fn comprehension(&mut self, node: Node<'s>, container: &str) -> ExprId {
        let (mut arguments, annotations) = (Vec::new(), std::mem::take(&mut self.annotations));
        // A comprehension's variables are locals, even in a class body or at the top level.
        let was_in_comprehension = std::mem::replace(&mut self.in_comprehension, true);
        self.branch(|this| {
            for clause in node.parts().into_iter().skip(1) {
                let value = this.expression(clause.field("right").or(clause.first_part()));
                match clause.field("left") {
                    Some(target) => {
                        let element = this.element(value, this.text_of(clause).starts_with("async"));
                        this.assign(target, element, None);
                    }
                    None => this.narrow(clause.first_part(), true),
                }
            }
            arguments = match node.field("body") {
                Some(pair) if pair.kind() == "pair" => <[_; 2]>::from(this.pair(pair)).into(),
                body => vec![this.expression(body)],
            };
            false
        });
        (self.annotations, self.in_comprehension) = (annotations, was_in_comprehension);
        self.model.builtin(container, &arguments)
    }
}
