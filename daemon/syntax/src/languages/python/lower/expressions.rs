//! From an expression to its value, with a reference for each attribute and call in it.

use tree_sitter::Node;

use super::Python;
use crate::model::{Expr, ExprId, Flags, SymbolId};
use crate::query::{Lowers, Nodes};

impl<'s> Python<'_, 's> {
    pub(super) fn expression(&mut self, node: impl Into<Option<Node<'s>>>) -> ExprId {
        let Some(node) = node.into() else { return ExprId::UNKNOWN };
        match node.kind() {
            "identifier" => self.name(node),
            "attribute" => {
                let (member, name) = self.callee(node);
                name.into_iter().for_each(|name| self.refer(name, member));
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
                node.field("name").into_iter().for_each(|name| self.assign(name, value, None));
                value
            }
            "await" => {
                let awaitable = self.expression(node.first_part());
                self.model.member(awaitable, "__result")
            }
            "yield" => {
                let value = node.first_part().map_or(ExprId::NOTHING, |value| self.expression(value));
                let value = if node.part("from").is_some() { self.element(value, false) } else { value };
                self.yielded.push(value);
                ExprId::UNKNOWN
            }
            "subscript" => self.subscript(node),
            "lambda" => self.lambda(node, ExprId::UNKNOWN),
            "boolean_operator" => {
                let (left, is_and) = (node.field("left"), node.field("operator").is_some_and(|it| it.kind() == "and"));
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
            "tuple" | "expression_list" if node.part("list_splat").is_none() => {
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

    /// A collection that starts empty may be filled with anything.
    fn any_of(&mut self, values: &[ExprId]) -> ExprId {
        Some(self.model.union(values)).filter(|union| *union != ExprId::NOTHING).unwrap_or(ExprId::UNKNOWN)
    }

    fn name(&mut self, node: Node<'s>) -> ExprId {
        let value = self.use_path(&[node]);
        if self.is_own_member(value) {
            self.refer(node, value);
        } else if let (Some(class), Expr::Global(name)) = (self.class_of_this_body(), self.model[value]) {
            // The name is a builtin, or a member that the class no longer has.
            let this = self.model.add(Expr::This(class));
            let key = self.model.add(Expr::Key(this, name));
            self.refer(node, key);
        }
        value
    }

    /// The class in whose body, outside its methods, the present code stands.
    fn class_of_this_body(&self) -> Option<SymbolId> {
        self.class.filter(|_| self.owner == self.class)
    }

    /// The body of a class names its own members without a receiver.
    fn is_own_member(&self, value: ExprId) -> bool {
        let class = self.class_of_this_body();
        class.is_some()
            && matches!(self.model[value], Expr::Symbol(id) if self.model[id].owner == class && !self.model[id].kind.is_type())
    }

    /// The value of an expression and its last name, to which the caller adds the reference.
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
            return (self.use_path(&names), last.or(Some(head)));
        } else if head.kind() == "attribute" && last.is_none() {
            return (ExprId::UNKNOWN, None);
        }
        let receiver = self.expression(head);
        let receiver = names.iter().skip(1).rev().fold(receiver, |receiver, name| self.use_member(receiver, *name));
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
                    let context = self.model.expected(callee, &arguments, keyword, ExprId::UNKNOWN);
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
        // In the body of its class, a method is still a plain function, whose first parameter the model leaves out.
        if self.is_own_member(callee) {
            arguments = vec![ExprId::SPREAD];
        }
        self.use_call(callee, name, &arguments)
    }

    /// The code may be ready for the attribute to be missing, so this is no more than a possible use.
    fn reflection(&mut self, function: Node<'s>, arguments: &[Node<'s>]) -> ExprId {
        let values: Vec<_> = arguments.iter().map(|argument| self.expression(*argument)).collect();
        if let Some(name) = arguments.get(1).and_then(|it| it.part("string_content")) {
            self.use_member(ExprId::UNKNOWN, name);
        }
        if let ("setattr", Some(Expr::This(class))) = (self.text_of(function), values.first().map(|&it| self.model[it]))
        {
            self.model.symbol(class).flags |= Flags::OPEN;
        }
        ExprId::UNKNOWN
    }

    /// An operand that is evaluated only if a condition is true, or false.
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
        assigned.into_iter().for_each(|(name, value)| self.set(name, value));
        value
    }

    fn binary(&mut self, node: Node<'s>) -> ExprId {
        let [left, right] = ["left", "right"].map(|side| self.expression(node.field(side)));
        let method = match node.field("operator").map_or("", |operator| operator.kind()) {
            "%" if left == ExprId::FOREIGN => return left,
            _ if left == ExprId::FOREIGN && right == ExprId::FOREIGN => return left,
            // It joins types as well as sets and dictionaries.
            "|" => return self.model.union(&[left, right]),
            "+" => "__add__",
            "-" => "__sub__",
            "*" => "__mul__",
            "/" => "__truediv__",
            "&" => "__and__",
            _ => return ExprId::UNKNOWN,
        };
        self.invoke(left, method, &[right])
    }

    fn subscript(&mut self, node: Node<'s>) -> ExprId {
        if self.is_a_type(node) {
            let instance = self.annotation(node);
            return self.model.add(Expr::TypeOf(instance));
        }
        let (container, indexes) = (self.expression(node.field("value")), node.fields("subscript"));
        let values: Vec<_> = indexes.iter().map(|index| self.expression(*index)).collect();
        let item = self.invoke(container, "__getitem__", &values[..values.len().min(1)]);
        match indexes[..] {
            [index] if index.kind() == "slice" => container,
            [index] if index.kind() == "integer" && container != ExprId::UNKNOWN => {
                let part = self.member(container, index);
                self.model.first(&[part, item])
            }
            _ => item,
        }
    }

    /// What iterating over a value gives.
    pub(super) fn element(&mut self, iterable: ExprId, is_async: bool) -> ExprId {
        let iterator = self.invoke(iterable, if is_async { "__aiter__" } else { "__iter__" }, &[]);
        let next = self.invoke(iterator, if is_async { "__anext__" } else { "__next__" }, &[]);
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
        // Its variables are locals, also where it stands in a class or at the top.
        let was_comprehending = std::mem::replace(&mut self.is_comprehending, true);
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
        (self.annotations, self.is_comprehending) = (annotations, was_comprehending);
        self.model.builtin(container, &arguments)
    }
}
