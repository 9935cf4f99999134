//! Lowers Go into the model of symbols and references. A pointer `*T` is treated as `T`, because it has the same
//! members.

mod expressions;
mod statements;
mod types;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{Lowering, LoweringScopes, NodeExt, deref_to_lowering};

struct Go<'l, 's> {
    file: &'l mut Lowering<'s>,
    /// The extension symbol for each receiver type, keyed by the type's text. All methods of a type share it.
    extensions: FxHashMap<&'s str, SymbolId>,
}

deref_to_lowering!(Go);

pub(super) fn lower<'s>(file: &mut Lowering<'s>, root: Node<'s>) {
    let mut go = Go { file, extensions: FxHashMap::default() };
    for part in root.parts() {
        go.statement(part);
    }
}

impl<'s> Go<'_, 's> {
    fn function(&mut self, node: Node<'s>, flags: Flags) -> SymbolId {
        let id = self.define(node, node.field("name"), SymbolKind::Function, ExprId::NOTHING, flags);
        self.inside(id, |this| {
            this.type_parameters(node);
            let parameters = this.parameters(node.field("parameters"));
            let results = match node.field("result") {
                Some(only) if only.kind() != "parameter_list" => vec![Parameter::unnamed(only, this.ty(only))],
                list => this.parameters(list),
            };
            this.model.symbol(id).ty = match results[..] {
                [] => ExprId::NOTHING,
                [only] => only.ty,
                _ => this.model.tuple(&Vec::from_iter(results.iter().map(|result| result.ty))),
            };
            for parameter in &parameters {
                let flags = Flags::VARIADIC.when(parameter.is_variadic());
                this.define(parameter.node, parameter.name, SymbolKind::Parameter, parameter.ty, flags);
            }
            // Parameters are bound only after the whole signature is lowered, because one may shadow a package or type
            // that the signature uses, as in `func(url string) url.URL`.
            for parameter in parameters.iter().chain(&results) {
                let value =
                    if parameter.is_variadic() { this.model.builtin("__Slice", &[parameter.ty]) } else { parameter.ty };
                if let Some(name) = parameter.name {
                    this.bind(name, value);
                }
            }
            if let (Some(name), Some(extension)) =
                (node.field("receiver").first_part().field("name"), this.model[id].owner)
            {
                let receiver = this.model.add(Expr::This(extension));
                this.bind(name, receiver);
            }
            if let Some(body) = node.field("body") {
                this.statement(body);
            }
        });
        id
    }

    fn parameters(&mut self, list: Option<Node<'s>>) -> Vec<Parameter<'s>> {
        let mut parameters = Vec::new();
        for node in list.parts() {
            let (unnamed, names) = (Parameter::unnamed(node, self.ty(node.field("type"))), node.fields("name"));
            if names.is_empty() {
                parameters.push(unnamed);
            }
            parameters.extend(names.into_iter().map(|name| Parameter { name: Some(name), ..unnamed }));
        }
        parameters
    }

    fn method(&mut self, node: Node<'s>) {
        let mut receiver = node.field("receiver").first_part().field("type");
        while receiver.is_some_and(|ty| matches!(ty.kind(), "pointer_type" | "parenthesized_type")) {
            receiver = receiver.first_part();
        }
        let Some(receiver) = receiver else { return };
        let parameters = receiver.field("type_arguments").parts();
        let known = self.extensions.get(self.text_of(receiver)).copied().filter(|_| parameters.is_empty());
        let extension = known.unwrap_or_else(|| {
            let name = receiver.field("type").unwrap_or(receiver);
            self.define(node, Some(name), SymbolKind::Extension, ExprId::UNKNOWN, Flags::NONE)
        });
        self.extensions.insert(self.text_of(receiver), extension);
        self.inside(extension, |this| {
            for name in parameters {
                let id = this.define(name, Some(name), SymbolKind::TypeParameter, ExprId::UNKNOWN, Flags::NONE);
                // The bound of a receiver's type parameter is written on the type's declaration, so it is unknown here.
                this.set_supertypes(id, &[ExprId::UNKNOWN]);
                this.bind_symbol(name, id);
            }
            this.model.symbol(extension).ty = this.ty(receiver);
            this.function(node, Flags::NONE);
        });
    }
}

#[derive(Clone, Copy)]
struct Parameter<'s> {
    node: Node<'s>,
    name: Option<Node<'s>>,
    ty: ExprId,
}

impl<'s> Parameter<'s> {
    fn unnamed(node: Node<'s>, ty: ExprId) -> Self {
        Self { node, name: None, ty }
    }

    fn is_variadic(&self) -> bool {
        self.node.kind() == "variadic_parameter_declaration"
    }
}
