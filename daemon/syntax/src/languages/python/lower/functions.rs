//! Functions, methods, properties and lambdas.

use tree_sitter::Node;

use super::Python;
use super::annotations::application;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{Lowers, Nodes};

/// The body of a function whose signature has been lowered.
pub(super) struct Body<'s> {
    node: Node<'s>,
    symbol: SymbolId,
    class: Option<SymbolId>,
    /// Its type parameters and parameters.
    names: Vec<Local<'s>>,
    wrapper: Wrapper,
    /// Their text, if pytest calls the function.
    decorators: Option<&'s str>,
}

/// A name that the head of a function binds in its body.
#[derive(Clone, Copy)]
struct Local<'s> {
    name: &'s str,
    value: ExprId,
    /// The value is a declared type, which holds whatever is assigned later.
    is_stated: bool,
}

/// What a decorator makes of a function's result.
#[derive(Clone, Copy, PartialEq)]
enum Wrapper {
    None,
    ContextManager,
    /// A property's setter or deleter, which adds nothing to its type.
    Setter,
}

/// The decorators that leave a function's parameters as they are.
const TRANSPARENT: [&str; 10] = [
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
        decorator.first_part().map_or("", |it| self.standard_name(it.field("function").unwrap_or(it)))
    }

    pub(super) fn function_definition(&mut self, whole: Node<'s>, node: Node<'s>, decorators: &[Node<'s>]) {
        let marks: Vec<_> = decorators.iter().map(|decorator| self.decorator_name(*decorator)).collect();
        let has = |names: &[&str]| marks.iter().any(|mark| names.contains(mark));
        let name = node.field("name").map_or("", |name| self.text_of(name));
        let class = self.class.filter(|_| self.class == self.owner);
        let wrapper = match () {
            () if has(&["contextmanager", "asynccontextmanager"]) => Wrapper::ContextManager,
            () if has(&["setter", "deleter"]) => Wrapper::Setter,
            () => Wrapper::None,
        };
        let kind = match class {
            Some(_) if name == "__init__" => SymbolKind::Constructor,
            Some(_) if has(&["property", "cached_property", "abstractproperty", "setter", "deleter"]) => {
                SymbolKind::Variable
            }
            _ => SymbolKind::Function,
        };
        let is_of_the_class =
            has(&["classmethod"]) || matches!(name, "__new__" | "__init_subclass__" | "__class_getitem__");
        let is_abstract = has(&["abstractmethod", "abstractproperty"]);
        let flags = Flags::STATIC.when(class.is_some() && (is_of_the_class || has(&["staticmethod"])))
            // Unlike a class method, it is handed its class by the caller.
            | Flags::OPEN.when(name == "__new__")
            | Flags::ABSTRACT.when(is_abstract)
            | Flags::PRIVATE.when(class.is_some() && name.starts_with("__") && !name.ends_with("__"))
            | Flags::OPEN.when(kind != SymbolKind::Variable && marks.iter().any(|mark| !TRANSPARENT.contains(mark)));
        let symbol = self.define(whole, node.field("name"), kind, ExprId::UNKNOWN, flags);
        let mut names = Vec::new();
        if let Some(class) = class {
            self.model.symbol(class).flags |= Flags::ABSTRACT.when(is_abstract);
        }
        self.inside(symbol, |this| {
            names.extend(this.type_parameters(node).into_iter().map(|(name, value)| Local {
                name,
                value,
                is_stated: true,
            }));
            let mut parameters = node.field("parameters").parts();
            let receiver = parameters
                .first()
                .and_then(|first| Parameter::read(*first))
                .filter(|it| !it.flags.has(Flags::VARIADIC));
            if let (Some(class), Some(receiver), false) = (class, receiver, has(&["staticmethod"])) {
                parameters.remove(0);
                let value = this.receiver(class, receiver.ty, is_of_the_class);
                names.push(Local { name: this.text_of(receiver.name), value, is_stated: true });
            }
            names.extend(this.parameters(&parameters, None));
            if let Some(stated) = node.field("return_type") {
                let stated = this.annotation(stated);
                this.set_result(symbol, node, stated, wrapper, this.text_of(node).contains("yield") && yields(node));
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
        self.name_symbol(node.field("name"), symbol);
    }

    /// The value of `self` or `cls`. A type variable that annotates it is another name for `Self`.
    fn receiver(&mut self, class: SymbolId, annotation: Option<Node<'s>>, is_the_class: bool) -> ExprId {
        let this = self.model.add(Expr::This(class));
        let named = self.model.add(Expr::TypeOf(this));
        let inner = annotation.and_then(|it| {
            application(it).map_or(Some(it), |(_, arguments)| arguments.first().copied().filter(|_| is_the_class))
        });
        if let Some(inner) = inner
            && let Some(&id) = self.declared.get(&(None, self.text_of(inner)))
            && self.model.symbol(id).kind == SymbolKind::TypeParameter
        {
            self.bind(inner, named);
        }
        if is_the_class { named } else { this }
    }

    /// Declares them, and gives the value that each name has in the body. `context` is the type that a lambda is expected to have.
    fn parameters(&mut self, nodes: &[Node<'s>], context: Option<ExprId>) -> Vec<Local<'s>> {
        let (mut names, mut keyword_only) = (Vec::new(), Flags::NONE);
        for (&node, position) in nodes.iter().zip(0..) {
            let Some(Parameter { name, ty, flags }) = Parameter::read(node) else {
                keyword_only |= Flags::KEYWORD_ONLY.when(node.kind() == "keyword_separator");
                continue;
            };
            let default = node.field("value").map(|default| self.expression(default));
            let stated =
                ty.map(|ty| self.annotation(ty)).or(context.map(|it| self.model.add(Expr::Parameter(it, position))));
            let ty = stated.unwrap_or(ExprId::UNKNOWN);
            let symbol = self.define(node, Some(name), SymbolKind::Parameter, ty, flags | keyword_only);
            let value = match (flags.has(Flags::VARIADIC), flags.has(Flags::KEYWORD_ONLY)) {
                (true, true) => self.model.builtin("dict", &[ExprId::FOREIGN, ty]),
                (true, false) => self.model.builtin("tuple", &[ty]),
                _ => stated.unwrap_or_else(|| self.model.passed(symbol, default)),
            };
            keyword_only |= Flags::KEYWORD_ONLY.when(flags.has(Flags::VARIADIC));
            names.push(Local { name: self.text_of(name), value, is_stated: stated.is_some() });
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
            let outer = (std::mem::take(&mut self.annotations), std::mem::take(&mut self.yielded), self.bound.len());
            let mut ends_in_raise = false;
            let returned = self.inside(body.symbol, |this| {
                for &Local { name, value, is_stated } in &body.names {
                    if is_stated {
                        this.annotations.insert(name, value);
                    }
                    let value = this.fixture(name, value, &body).unwrap_or(value);
                    this.locals.bind(name, value);
                }
                ends_in_raise = !this.block(body.node.field("body"));
                this.lower_pending();
            });
            let yielded = std::mem::replace(&mut self.yielded, outer.1);
            (self.class, self.annotations) = (class, outer.0);
            self.bound.truncate(outer.2);
            if body.node.field("return_type").is_none() {
                let element = self.model.union(&yielded);
                let result = match returned {
                    _ if !yielded.is_empty() && self.text_of(body.node).starts_with("async") => {
                        self.model.builtin("AsyncIterator", &[element])
                    }
                    _ if !yielded.is_empty() => self.model.builtin("Iterator", &[element]),
                    // An override may return what this one does not.
                    ExprId::NOTHING if ends_in_raise || body.class.is_some() => ExprId::UNKNOWN,
                    _ => returned,
                };
                self.set_result(body.symbol, body.node, result, body.wrapper, !yielded.is_empty());
            }
        }
    }

    /// What pytest passes for a parameter without a type or a default, unless a decorator such as `parametrize` names it.
    fn fixture(&mut self, name: &'s str, value: ExprId, body: &Body<'s>) -> Option<ExprId> {
        let Expr::Passed(parameter) = self.model[value] else { return None };
        let decorators = body.decorators.filter(|_| !self.model[parameter].flags.has(Flags::OPTIONAL))?;
        if decorators
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .take(MAX_DECORATOR_WORDS)
            .any(|word| word == name)
        {
            return None;
        }
        let mut found = [body.class, None].into_iter().filter_map(|class| self.fixtures.get(&(class, name)).copied());
        let fixture = match found.find(|&fixture| fixture != body.symbol) {
            Some(fixture) => Expr::Symbol(fixture),
            None => Expr::Provided(self.model.name(name)),
        };
        let function = self.model.add(fixture);
        let result = self.model.call(function, &[]);
        Some(["__yielded", "__result"].into_iter().fold(result, |value, wrapper| {
            let wrapper = self.model.name(wrapper);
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

/// Whether there is a `yield` in a node, other than in a function inside it.
fn yields(node: Node) -> bool {
    let is_function = |it: &Node| matches!(it.kind(), "function_definition" | "lambda");
    node.parts().into_iter().any(|part| part.kind() == "yield" || !is_function(&part) && yields(part))
}

/// Each parameter of a test is looked for among this many words of its decorators.
const MAX_DECORATOR_WORDS: usize = 10_000;
