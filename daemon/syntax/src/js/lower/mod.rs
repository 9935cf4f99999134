//! Lowers a parsed JS/TS program into the [model](crate::model) of its symbols and references.

mod calls;
mod classes;
mod expressions;
mod functions;
mod jsdoc;
mod literals;
mod narrowing;
mod prototypes;
mod signatures;
mod statements;
mod types;
mod variables;

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_semantic::SymbolId as Variable;
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashMap;

use self::functions::FunctionState;
use self::jsdoc::JsDocs;
use self::narrowing::Narrowing;
use self::prototypes::Prototypes;
use super::collector::Collector;
use super::toplevel::{Declared, Node, TopLevel};
use crate::model::{Builder, Expr, ExprId, Model, SymbolId, SymbolKind};
use crate::{Item, WHOLE_EXPORT};

/// These reserved member names model operators: `f()`, `a[key]`, iteration and `await`. The graph's declarations of the
/// built-in types use the same names.
const CALL: &str = "__call";
const INDEX: &str = "__index";
const ELEMENT: &str = "__element";
const AWAITED: &str = "__awaited";
/// The built-in type that models the result of a type guard such as `x is Cart`.
const GUARD: &str = "__Guard";

/// Whether a name is used as a value or as a type. In TypeScript, one name can be both.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameKind {
    Value,
    Type,
}

/// The name and position of a declaration.
#[derive(Clone, Copy)]
struct DeclaredName<'n> {
    name: &'n str,
    at: u32,
    /// The span of the whole declaration.
    span: Span,
}

impl<'n> DeclaredName<'n> {
    fn by(id: &BindingIdentifier<'n>, span: Span) -> Self {
        Self { name: id.name.as_str(), at: id.span.start, span }
    }

    fn anonymous(span: Span) -> Self {
        Self { name: "", at: span.start, span }
    }

    fn by_optional(id: Option<&BindingIdentifier<'n>>, span: Span) -> Self {
        id.map_or(Self::anonymous(span), |id| Self::by(id, span))
    }
}

struct Lowering<'c, 'a> {
    file: &'c Collector<'a>,
    text: &'a str,
    model: Builder<'c>,
    /// The symbol that owns whatever is declared next.
    owner: Option<SymbolId>,
    frame: FunctionState,
    locals: FxHashMap<(Variable, NameKind), ExprId>,
    /// The reserved expression for each local that was used before its declaration was reached.
    used_early: FxHashMap<(Variable, NameKind), ExprId>,
    /// The reassigned variables, each with the expression reserved for the union of all its values.
    reassigned: Vec<(Variable, ExprId)>,
    assigned: FxHashMap<Variable, Vec<ExprId>>,
    /// The assignments to `this.name` seen so far, each with its class. In JavaScript they declare fields.
    assigned_fields: Vec<(SymbolId, DeclaredName<'a>, ExprId)>,
    narrowed: Vec<Narrowing<'a>>,
    prototypes: Prototypes<'a>,
    docs: JsDocs<'a>,
    /// The JSDoc comment of the most recently declared function.
    doc: Option<&'a str>,
    string: Option<ExprId>,
}

pub(super) fn lower<'a>(file: &Collector<'a>, program: &Program<'a>, parts: &[TopLevel<'a>]) -> Model {
    let text = program.source_text;
    let mut lowering = Lowering {
        file,
        text,
        model: Builder::new(text, &file.lines),
        owner: None,
        frame: FunctionState::default(),
        locals: FxHashMap::default(),
        used_early: FxHashMap::default(),
        reassigned: Vec::new(),
        assigned: FxHashMap::default(),
        assigned_fields: Vec::new(),
        narrowed: Vec::new(),
        prototypes: Prototypes::of(parts),
        docs: if file.dialect.is_typescript() { JsDocs::default() } else { JsDocs::read(program, &file.facts) },
        doc: None,
        string: None,
    };
    let mut previous = None;
    for part in parts {
        match part {
            // `const { a, b } = c` gives one part for each name, but the statement is lowered only once.
            TopLevel::Declaration(declared) if previous.replace(declared.span) == Some(declared.span) => {}
            TopLevel::Declaration(declared) => lowering.top_level(declared),
            TopLevel::Code(statement) => {
                lowering.in_block(statement.span(), |lowering| lowering.visit_statement(statement))
            }
            TopLevel::ImportOrExport(_) | TopLevel::Require(_) | TopLevel::Export { .. } | TopLevel::ExportAll(_) => {}
        }
    }
    lowering.declare_prototype_fields();
    lowering.resolve_reserved_variables();
    lowering.model.finish()
}

impl<'a> Lowering<'_, 'a> {
    fn top_level(&mut self, declared: &Declared<'a>) {
        let at = declared.id.map_or(declared.span, |id| id.span).start;
        let named = DeclaredName { name: declared.name, at, span: declared.extent() };
        match declared.node {
            Node::Function(function) if self.prototypes.is_extended(named.name) => {
                self.constructor_function(function, named)
            }
            node if let Some(Expression::FunctionExpression(function)) = node.value()
                && self.prototypes.is_extended(named.name) =>
            {
                self.constructor_function(function, named);
            }
            Node::Function(function) => _ = self.function_declaration(function, named),
            Node::Class(class) => {
                let symbol = self.class(class, named);
                self.remember_holder(named.name, symbol);
            }
            Node::Variable(variable) => self.visit_variable_declarator(variable),
            Node::Interface(interface) => self.visit_ts_interface_declaration(interface),
            Node::Enum(variants) => self.visit_ts_enum_declaration(variants),
            Node::Other(declaration) => self.visit_declaration(declaration),
            // In `module.exports = class Cart {}`, the class keeps its own name.
            Node::Value(Expression::ClassExpression(class)) if named.name == WHOLE_EXPORT && class.id.is_some() => {
                let class = self.class(class, DeclaredName::by_optional(class.id.as_ref(), class.span));
                let export = self.declare(named, SymbolKind::Variable);
                self.model.symbol(export).ty = self.model.add(Expr::Symbol(class));
            }
            Node::Value(value) => _ = self.define(named, None, Some(value), ExprId::UNKNOWN, None),
            Node::Extension(code) => self.extension(code, declared.span),
        }
    }

    fn declare(&mut self, named: DeclaredName, kind: SymbolKind) -> SymbolId {
        if matches!(kind, SymbolKind::Function | SymbolKind::Constructor) {
            self.doc = self.doc_at(named.span.start);
        }
        self.model.declare(named.name, kind, self.owner, named.at, named.span.start..named.span.end)
    }

    fn inside<T>(&mut self, owner: SymbolId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.owner.replace(owner);
        let result = lower(self);
        self.owner = outer;
        result
    }

    /// Lowers code inside an anonymous owner, so that its declarations are neither top-level nor members.
    fn in_block(&mut self, span: Span, lower: impl FnOnce(&mut Self)) {
        let block = self.declare(DeclaredName::anonymous(span), SymbolKind::Function);
        self.inside(block, lower);
    }

    fn is_anonymous(&mut self, symbol: SymbolId) -> bool {
        let anonymous = self.model.intern("");
        self.model[symbol].name == anonymous
    }

    fn variable_of(&self, id: &IdentifierReference) -> Option<Variable> {
        self.file.scoping.get_reference(id.reference_id.get()?).symbol_id()
    }

    fn name(&mut self, id: &IdentifierReference, name_kind: NameKind) -> ExprId {
        let Some(variable) = self.variable_of(id) else {
            return if id.name == "undefined" { ExprId::NOTHING } else { self.model.global(&id.name) };
        };
        let imported = self.file.imported_types.get(&variable).filter(|_| name_kind == NameKind::Type);
        if let Some(&item) = imported.or_else(|| self.file.items.get(&variable)) {
            let name = self.model.intern(&id.name);
            return self.model.add(Expr::Item { item, name, following: 0 });
        }
        match self.locals.get(&(variable, name_kind)) {
            Some(&known) => known,
            None => *self.used_early.entry((variable, name_kind)).or_insert_with(|| self.model.reserve()),
        }
    }

    /// Binds a name to a symbol. A name with overloads or merged declarations is bound to their union.
    fn bind_symbol(&mut self, id: Option<&BindingIdentifier>, symbol: SymbolId, name_kinds: &[NameKind]) {
        let Some(variable) = id.and_then(|id| id.symbol_id.get()) else { return };
        let value = self.model.add(Expr::Symbol(symbol));
        for &name_kind in name_kinds {
            let earlier = self.locals.get(&(variable, name_kind)).copied().unwrap_or(ExprId::NOTHING);
            self.locals.insert((variable, name_kind), self.model.union(&[earlier, value]));
        }
    }

    fn item_declared_by(&self, id: &BindingIdentifier) -> Option<Item> {
        self.file.items.get(&id.symbol_id.get()?).copied()
    }

    /// Returns the module that is loaded by the `require`, `import()` or import type at the offset `at`.
    fn module_at(&mut self, at: u32) -> ExprId {
        self.file.imports_by_offset.get(&at).map_or(ExprId::UNKNOWN, |&import| self.model.add(Expr::Module(import)))
    }

    /// Returns a member whose name is written at the offset `at`, and records a reference to it.
    fn reference_member(&mut self, receiver: ExprId, name: &str, at: u32) -> ExprId {
        let member = self.model.member(receiver, name);
        self.model.add_reference(name, at, member);
        member
    }

    /// Returns a member that the code only implies, such as the element in `for (x of xs)`. It records no reference.
    fn implicit_member(&mut self, whole: ExprId, name: &str) -> ExprId {
        if whole == ExprId::UNKNOWN { whole } else { self.model.member(whole, name) }
    }

    fn awaited(&mut self, value: ExprId) -> ExprId {
        if matches!(value, ExprId::UNKNOWN | ExprId::FOREIGN | ExprId::NOTHING) {
            return value;
        }
        let name = self.model.intern(AWAITED);
        self.model.add(Expr::Unwrapped(value, name))
    }

    fn string(&mut self) -> ExprId {
        *self.string.get_or_insert_with(|| self.model.builtin("String", &[]))
    }

    fn instance_of_symbol(&mut self, symbol: SymbolId) -> ExprId {
        let named = self.model.add(Expr::Symbol(symbol));
        self.model.instance(named, &[])
    }
}

/// Returns the name and offset of a property key, or `None` if the key is computed. A private name keeps its `#`.
fn key_of<'a>(key: &PropertyKey<'a>, text: &'a str) -> Option<(&'a str, u32)> {
    let name = match key {
        PropertyKey::PrivateIdentifier(id) => id.span.source_text(text),
        _ => super::toplevel::key_name(key)?,
    };
    Some((name, key.span().start))
}
