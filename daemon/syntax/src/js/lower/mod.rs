//! Lowers a parsed program into the [model](crate::model).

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

use self::functions::Frame;
use self::jsdoc::Docs;
use self::narrowing::Narrowing;
use self::prototypes::Prototypes;
use super::collector::Collector;
use super::toplevel::{Declared, Node, Part};
use crate::model::{Builder, Expr, ExprId, Model, SymbolId, SymbolKind};
use crate::{Item, WHOLE_EXPORT};

/// The members that stand for operators, here and in the prelude.
const CALL: &str = "__call";
const INDEX: &str = "__index";
const ELEMENT: &str = "__element";
const AWAITED: &str = "__awaited";
/// The prelude's type of the result of a type guard.
const GUARD: &str = "__Guard";

/// One name can stand for a value and for a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Meaning {
    Value,
    Type,
}

/// A name where it is declared.
#[derive(Clone, Copy)]
struct Named<'n> {
    name: &'n str,
    at: u32,
    /// All of the declaration.
    span: Span,
}

impl<'n> Named<'n> {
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
    /// What is declared next belongs to this.
    owner: Option<SymbolId>,
    frame: Frame,
    locals: FxHashMap<(Variable, Meaning), ExprId>,
    /// The locals that were named before their declarations were reached.
    early: FxHashMap<(Variable, Meaning), ExprId>,
    /// The variables whose type is that of all that is assigned to them.
    evolving: Vec<(Variable, ExprId)>,
    assigned: FxHashMap<Variable, Vec<ExprId>>,
    /// In JavaScript, assigning to `this.name` declares a field.
    assigned_fields: Vec<(SymbolId, Named<'a>, ExprId)>,
    narrowed: Vec<Narrowing<'a>>,
    prototypes: Prototypes<'a>,
    docs: Docs<'a>,
    /// The comment on the function that was declared last.
    doc: Option<&'a str>,
    string: Option<ExprId>,
}

pub(super) fn lower<'a>(file: &Collector<'a>, program: &Program<'a>, parts: &[Part<'a>]) -> Model {
    let text = program.source_text;
    let mut lowering = Lowering {
        file,
        text,
        model: Builder::new(text, &file.lines),
        owner: None,
        frame: Frame::default(),
        locals: FxHashMap::default(),
        early: FxHashMap::default(),
        evolving: Vec::new(),
        assigned: FxHashMap::default(),
        assigned_fields: Vec::new(),
        narrowed: Vec::new(),
        prototypes: Prototypes::of(parts),
        docs: if file.dialect.is_typescript() { Docs::default() } else { Docs::read(program, &file.facts) },
        doc: None,
        string: None,
    };
    let mut previous = None;
    for part in parts {
        match part {
            // A pattern makes a part for each of its names.
            Part::Declares(declared) if previous.replace(declared.span) == Some(declared.span) => {}
            Part::Declares(declared) => lowering.top_level(declared),
            Part::Code(statement) => lowering.in_block(statement.span(), |it| it.visit_statement(statement)),
            Part::Links(_) | Part::Loads(_) | Part::Exports { .. } | Part::ExportsAll(_) => {}
        }
    }
    lowering.settle_prototypes();
    lowering.settle_variables();
    lowering.model.finish()
}

impl<'a> Lowering<'_, 'a> {
    fn top_level(&mut self, declared: &Declared<'a>) {
        let at = declared.id.map_or(declared.span, |id| id.span).start;
        let named = Named { name: declared.name, at, span: declared.extent() };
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
                self.note_holder(named.name, symbol);
            }
            Node::Variable(variable) => self.visit_variable_declarator(variable),
            Node::Interface(interface) => self.visit_ts_interface_declaration(interface),
            Node::Enum(variants) => self.visit_ts_enum_declaration(variants),
            Node::Other(declaration) => self.visit_declaration(declaration),
            // A class that replaces the module goes by its own name.
            Node::Value(Expression::ClassExpression(class)) if named.name == WHOLE_EXPORT && class.id.is_some() => {
                let class = self.class(class, Named::by_optional(class.id.as_ref(), class.span));
                let export = self.declare(named, SymbolKind::Variable);
                self.model.symbol(export).ty = self.model.add(Expr::Symbol(class));
            }
            Node::Value(value) => _ = self.define(named, None, Some(value), ExprId::UNKNOWN, None),
            Node::Extension(code) => self.extension(code, declared.span),
        }
    }

    fn declare(&mut self, named: Named, kind: SymbolKind) -> SymbolId {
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

    /// Lowers code whose declarations are neither top-level nor members.
    fn in_block(&mut self, span: Span, lower: impl FnOnce(&mut Self)) {
        let block = self.declare(Named::anonymous(span), SymbolKind::Function);
        self.inside(block, lower);
    }

    fn is_anonymous(&mut self, symbol: SymbolId) -> bool {
        let anonymous = self.model.name("");
        self.model[symbol].name == anonymous
    }

    fn variable_of(&self, id: &IdentifierReference) -> Option<Variable> {
        self.file.scoping.get_reference(id.reference_id.get()?).symbol_id()
    }

    fn name(&mut self, id: &IdentifierReference, meaning: Meaning) -> ExprId {
        let Some(variable) = self.variable_of(id) else {
            return if id.name == "undefined" { ExprId::NOTHING } else { self.model.global(&id.name) };
        };
        let imported = self.file.imported_types.get(&variable).filter(|_| meaning == Meaning::Type);
        if let Some(&item) = imported.or_else(|| self.file.items.get(&variable)) {
            let name = self.model.name(&id.name);
            return self.model.add(Expr::Item { item, name, following: 0 });
        }
        match self.locals.get(&(variable, meaning)) {
            Some(&known) => known,
            None => *self.early.entry((variable, meaning)).or_insert_with(|| self.model.reserve()),
        }
    }

    /// Lets a name stand for a symbol. Of several overloads or merged declarations, it stands for any.
    fn bind_symbol(&mut self, id: Option<&BindingIdentifier>, symbol: SymbolId, meanings: &[Meaning]) {
        let Some(variable) = id.and_then(|id| id.symbol_id.get()) else { return };
        let value = self.model.add(Expr::Symbol(symbol));
        for &meaning in meanings {
            let earlier = self.locals.get(&(variable, meaning)).copied().unwrap_or(ExprId::NOTHING);
            self.locals.insert((variable, meaning), self.model.union(&[earlier, value]));
        }
    }

    fn item_declared_by(&self, id: &BindingIdentifier) -> Option<Item> {
        self.file.items.get(&id.symbol_id.get()?).copied()
    }

    /// The module that the `require`, `import()` or import type at an offset loads.
    fn module_at(&mut self, at: u32) -> ExprId {
        self.file.imports_by_offset.get(&at).map_or(ExprId::UNKNOWN, |&import| self.model.add(Expr::Module(import)))
    }

    /// A member that the code spells at an offset.
    fn spelled_member(&mut self, receiver: ExprId, name: &str, at: u32) -> ExprId {
        let member = self.model.member(receiver, name);
        self.model.refer(name, at, member);
        member
    }

    /// A member that stands for an operator, or for a part of a pattern or literal.
    fn part(&mut self, whole: ExprId, name: &str) -> ExprId {
        if whole == ExprId::UNKNOWN { whole } else { self.model.member(whole, name) }
    }

    fn awaited(&mut self, value: ExprId) -> ExprId {
        if matches!(value, ExprId::UNKNOWN | ExprId::FOREIGN | ExprId::NOTHING) {
            return value;
        }
        let name = self.model.name(AWAITED);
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

/// The name of a member and its offset, unless it is computed. A private name keeps its `#`.
fn key_of<'a>(key: &PropertyKey<'a>, text: &'a str) -> Option<(&'a str, u32)> {
    let name = match key {
        PropertyKey::PrivateIdentifier(id) => id.span.source_text(text),
        _ => super::toplevel::key_name(key)?,
    };
    Some((name, key.span().start))
}
