//! Lowers Python functions, methods, properties and lambdas.

use tree_sitter::Node;

use super::Python;
use super::annotations::split_generic;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

/// A function body that is waiting to be lowered. Its signature is already done.
pub(super) struct Body<'s> {
    node: Node<'s>,
    symbol: SymbolId,
    class: Option<SymbolId>,
    /// The function's type parameters and parameters.
    names: Vec<Local<'s>>,
    wrapper: Wrapper,
    /// The text of the function's decorators, if it is a pytest test or fixture.
    decorators: Option<&'s str>,
}

/// A parameter or type parameter, as the function's body sees it.
#[derive(Clone, Copy)]
struct Local<'s> {
    name: &'s str,
    value: ExprId,
    /// Whether `value` is a declared type, which still applies after the name is reassigned.
    is_declared: bool,
}

/// How a decorator changes a function's return type.
#[derive(Clone, Copy, PartialEq)]
enum Wrapper {
    None,
    ContextManager,
    /// A property's setter or deleter, whose return type does not affect the property's type.
    Setter,
}

/// The decorators that leave a function's parameters as they are.
const SIGNATURE_PRESERVING_DECORATORS: [&str; 10] = [
    "staticmethod",
    "classmethod",
    "abstractmethod",
    "overload",
    "override",
    "final",
    "cache",
    "lru_cache",
    "contextmanager",
    "asynccontextmanager",
];

impl<'s> Python<'_, 's> {
    pub(super) fn decorator_name(&self, decorator: Node<'s>) -> &'s str {
        decorator.first_part().map_or("", |node| self.standard_name(node.field("function").unwrap_or(node)))
    }

    pub(super) fn function_definition(&mut self, whole: Node<'s>, node: Node<'s>, decorators: &[Node<'s>]) {
        let decorator_names: Vec<_> = decorators.iter().map(|decorator| self.decorator_name(*decorator)).collect();
        let has = |names: &[&str]| decorator_names.iter().any(|decorator| names.contains(decorator));
        let name = node.field("name").map_or("", |name| self.text_of(name));
        let class = self.class.filter(|_| self.class == self.owner);
        let wrapper = if has(&["contextmanager", "asynccontextmanager"]) {
            Wrapper::ContextManager
        } else if has(&["setter", "deleter"]) {
            Wrapper::Setter
        } else {
            Wrapper::None
        };
        let kind = match class {
            Some(_) if name == "__init__" => SymbolKind::Constructor,
            Some(_) if has(&["property", "cached_property", "abstractproperty", "setter", "deleter"]) => {
                SymbolKind::Variable
            }
            _ => SymbolKind::Function,
        };
        let is_class_method =
            has(&["classmethod"]) || matches!(name, "__new__" | "__init_subclass__" | "__class_getitem__");
        let is_abstract = has(&["abstractmethod", "abstractproperty"]);
        let flags = Flags::STATIC.when(class.is_some() && (is_class_method || has(&["staticmethod"])))
            // Callers pass the class to `__new__` explicitly, so its arguments are not checked.
            | Flags::OPEN.when(name == "__new__")
            | Flags::ABSTRACT.when(is_abstract)
            | Flags::PRIVATE.when(class.is_some() && name.starts_with("__") && !name.ends_with("__"))
            | Flags::OPEN.when(kind != SymbolKind::Variable && decorator_names.iter().any(|decorator| !SIGNATURE_PRESERVING_DECORATORS.contains(decorator)));
        let symbol = self.define(whole, node.field("name"), kind, ExprId::UNKNOWN, flags);
        let mut names = Vec::new();
        if let Some(class) = class {
            self.model.symbol(class).flags |= Flags::ABSTRACT.when(is_abstract);
        }
        self.inside(symbol, |this| {
            names.extend(this.type_parameters(node).into_iter().map(|(name, value)| Local {
                name,
                value,
                is_declared: true,
            }));
            let mut parameters = node.field("parameters").parts();
            let receiver = parameters
                .first()
                .and_then(|first| Parameter::read(*first))
                .filter(|first| !first.flags.has(Flags::VARIADIC));
            if let (Some(class), Some(receiver), false) = (class, receiver, has(&["staticmethod"])) {
                parameters.remove(0);
                let value = this.receiver(class, receiver.ty, is_class_method);
                names.push(Local { name: this.text_of(receiver.name), value, is_declared: true });
            }
            names.extend(this.parameters(&parameters, None));
            if let Some(declared_type) = node.field("return_type") {
                let declared_type = this.annotation(declared_type);
                this.set_result(
                    symbol,
                    node,
                    declared_type,
                    wrapper,
                    this.text_of(node).contains("yield") && yields(node),
                );
            }
        });
        if has(&["fixture"]) {
            self.fixtures.insert((class, name), symbol);
        }
        let decorators = self
            .text
            .get(whole.start_byte()..node.start_byte())
            .filter(|_| has(&["fixture"]) || name.starts_with("test"));
        self.pending.push(Body { node, symbol, class: self.class, names, wrapper, decorators });
        self.bind_declaration(node.field("name"), symbol);
    }

    /// Returns the value of `self` or `cls`. In `def f(self: T)`, the type variable `T` becomes another name for
    /// `Self`.
    fn receiver(&mut self, class: SymbolId, annotation: Option<Node<'s>>, is_class_method: bool) -> ExprId {
        let this = self.model.add(Expr::This(class));
        let named = self.model.add(Expr::TypeOf(this));
        let inner = annotation.and_then(|node| {
            split_generic(node)
                .map_or(Some(node), |(_, arguments)| arguments.first().copied().filter(|_| is_class_method))
        });
        if let Some(inner) = inner
            && let Some(&id) = self.declared.get(&(None, self.text_of(inner)))
            && self.model.symbol(id).kind == SymbolKind::TypeParameter
        {
            self.bind(inner, named);
        }
        if is_class_method { named } else { this }
    }

    /// Declares the parameters, and returns the value that each has in the body. `context` is the expected type of a
    /// lambda.
    fn parameters(&mut self, nodes: &[Node<'s>], context: Option<ExprId>) -> Vec<Local<'s>> {
        let (mut names, mut keyword_only) = (Vec::new(), Flags::NONE);
        for (&node, position) in nodes.iter().zip(0..) {
            let Some(Parameter { name, ty, flags }) = Parameter::read(node) else {
                keyword_only |= Flags::KEYWORD_ONLY.when(node.kind() == "keyword_separator");
                continue;
            };
            let default = node.field("value").map(|default| self.expression(default));
            let declared_type = ty
                .map(|ty| self.annotation(ty))
                .or(context.map(|expected| self.model.add(Expr::Parameter(expected, position))));
            let ty = declared_type.unwrap_or(ExprId::UNKNOWN);
            let symbol = self.define(node, Some(name), SymbolKind::Parameter, ty, flags | keyword_only);
            let value = match (flags.has(Flags::VARIADIC), flags.has(Flags::KEYWORD_ONLY)) {
                (true, true) => self.model.builtin("dict", &[ExprId::FOREIGN, ty]),
                (true, false) => self.model.builtin("tuple", &[ty]),
                _ => declared_type.unwrap_or_else(|| self.model.untyped_parameter(symbol, default)),
            };
            keyword_only |= Flags::KEYWORD_ONLY.when(flags.has(Flags::VARIADIC));
            names.push(Local { name: self.text_of(name), value, is_declared: declared_type.is_some() });
        }
        names
    }

    fn set_result(&mut self, symbol: SymbolId, node: Node<'s>, result: ExprId, wrapper: Wrapper, is_generator: bool) {
        let is_async = self.text_of(node).starts_with("async");
        self.model.symbol(symbol).ty = match wrapper {
            Wrapper::Setter => ExprId::NOTHING,
            Wrapper::ContextManager => {
                let element = self.element(result, is_async);
                self.model.builtin("AbstractContextManager", &[element])
            }
            Wrapper::None if is_async && !is_generator => self.model.builtin("Awaitable", &[result]),
            Wrapper::None => result,
        };
    }

    pub(super) fn lower_pending(&mut self) {
        for body in std::mem::take(&mut self.pending) {
            let class = std::mem::replace(&mut self.class, body.class);
            let outer_annotations = std::mem::take(&mut self.annotations);
            let outer_yielded = std::mem::take(&mut self.yielded);
            let outer_bound = self.bound.len();
            let mut ends_in_raise = false;
            let returned = self.inside(body.symbol, |this| {
                for &Local { name, value, is_declared } in &body.names {
                    if is_declared {
                        this.annotations.insert(name, value);
                    }
                    let value = this.fixture(name, value, &body).unwrap_or(value);
                    this.locals.bind(name, value);
                }
                ends_in_raise = !this.block(body.node.field("body"));
                this.lower_pending();
            });
            let yielded = std::mem::replace(&mut self.yielded, outer_yielded);
            (self.class, self.annotations) = (class, outer_annotations);
            self.bound.truncate(outer_bound);
            if body.node.field("return_type").is_none() {
                let element = self.model.union(&yielded);
                let result = match returned {
                    _ if !yielded.is_empty() && self.text_of(body.node).starts_with("async") => {
                        self.model.builtin("AsyncIterator", &[element])
                    }
                    _ if !yielded.is_empty() => self.model.builtin("Iterator", &[element]),
                    // This function returns nothing, but an override of it may return something.
                    ExprId::NOTHING if ends_in_raise || body.class.is_some() => ExprId::UNKNOWN,
                    _ => returned,
                };
                self.set_result(body.symbol, body.node, result, body.wrapper, !yielded.is_empty());
            }
        }
    }

    /// Returns the fixture value that pytest passes for a parameter without a type or default. There is none if a
    /// decorator such as `parametrize` names the parameter.
    fn fixture(&mut self, name: &'s str, value: ExprId, body: &Body<'s>) -> Option<ExprId> {
        let Expr::Passed(parameter) = self.model[value] else { return None };
        let decorators = body.decorators.filter(|_| !self.model[parameter].flags.has(Flags::OPTIONAL))?;
        if decorators
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .take(MAX_DECORATOR_WORDS)
            .any(|word| word == name)
        {
            return None;
        }
        let mut found = [body.class, None].into_iter().filter_map(|class| self.fixtures.get(&(class, name)).copied());
        let fixture = match found.find(|&fixture| fixture != body.symbol) {
            Some(fixture) => Expr::Symbol(fixture),
            None => Expr::Provided(self.model.intern(name)),
        };
        let function = self.model.add(fixture);
        let result = self.model.call(function, &[]);
        Some(["__yielded", "__result"].into_iter().fold(result, |value, wrapper| {
            let wrapper = self.model.intern(wrapper);
            self.model.add(Expr::Unwrapped(value, wrapper))
        }))
    }

    pub(super) fn lambda(&mut self, node: Node<'s>, context: ExprId) -> ExprId {
        let function = self.define(node, None, SymbolKind::Function, ExprId::UNKNOWN, Flags::NONE);
        let result = self.inside(function, |this| {
            for Local { name, value, .. } in this.parameters(&node.field("parameters").parts(), Some(context)) {
                this.locals.bind(name, value);
            }
            let result = this.expression(node.field("body"));
            this.results.push(result);
        });
        self.model.symbol(function).ty = result;
        self.model.add(Expr::Symbol(function))
    }
}

struct Parameter<'s> {
    name: Node<'s>,
    ty: Option<Node<'s>>,
    flags: Flags,
}

impl<'s> Parameter<'s> {
    fn read(node: Node<'s>) -> Option<Self> {
        let (name, flags) = match node.kind() {
            "identifier" => return Some(Self { name: node, ty: None, flags: Flags::NONE }),
            "typed_parameter" => return Some(Self { ty: node.field("type"), ..Self::read(node.first_part()?)? }),
            "default_parameter" | "typed_default_parameter" => (node.field("name")?, Flags::OPTIONAL),
            "list_splat_pattern" => (node.first_part()?, Flags::VARIADIC),
            "dictionary_splat_pattern" => (node.first_part()?, Flags::VARIADIC | Flags::KEYWORD_ONLY),
            _ => return None,
        };
        Some(Self { name, ty: node.field("type"), flags })
    }
}

/// Whether `node` contains a `yield`, not counting nested functions.
fn yields(node: Node) -> bool {
    let is_function = |child: &Node| matches!(child.kind(), "function_definition" | "lambda");
    node.parts().into_iter().any(|part| part.kind() == "yield" || !is_function(&part) && yields(part))
}

/// How many words of a test's decorators are searched for a parameter's name.
const MAX_DECORATOR_WORDS: usize = 10_000;
