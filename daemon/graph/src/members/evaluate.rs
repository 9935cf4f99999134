//! Infers the type of an expression.

use std::cell::OnceCell;
use std::rc::Rc;

use nexus_syntax::model::{CALL_RESULT, Expr, ExprId, Flags, List, Model, NameId, NameKey, Symbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::cache::Cache;
use super::calls::Call;
use super::javascript::Globals;
use super::languages::Rules;
use super::lookup::Resolution;
use super::types::{BoundDef, Def, Env, Source, Step, Type, TypeArgument};
use crate::symbols::Symbols;
use crate::{FileId, Graph};

/// Infers types in the files of one language. It caches its results, so it is valid for one state of the graph.
pub(super) struct Evaluator<'g> {
    pub graph: &'g Graph,
    pub rules: &'static Rules,
    pub symbols: Symbols<'g>,
    pub cache: Cache<'g>,
    files: OnceCell<Vec<(FileId, &'g Model)>>,
    /// All extension blocks, such as Rust's `impl` blocks, by the name of the type that they extend.
    pub extensions: OnceCell<FxHashMap<&'g str, Vec<Def>>>,
    /// The JS/TS declarations that every file can use without an import.
    pub globals: OnceCell<Globals<'g>>,
}

impl<'g> Evaluator<'g> {
    pub fn new(graph: &'g Graph, rules: &'static Rules) -> Self {
        let (cache, files, extensions, globals) = Default::default();
        Self { graph, rules, symbols: Symbols::new(graph), cache, files, extensions, globals }
    }

    /// Returns the files of this language, sorted by path.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &'g Model)> {
        let covered = || self.graph.files().filter(|&file| self.rules.covers(&self.graph[file]));
        self.files
            .get_or_init(|| covered().map(|file| (file, self.model(Source::File(file)))).collect())
            .iter()
            .copied()
    }

    /// Returns the files that mention `name`, each with the id that its model has for the name.
    pub fn files_mentioning(&self, name: &str) -> Vec<(FileId, NameId)> {
        let key = NameKey::new(name);
        self.files().filter_map(|(file, model)| Some((file, model.find_name(key)?))).collect()
    }

    /// Whether the prelude mentions `name`.
    pub fn is_in_prelude(&self, name: &str) -> bool {
        self.model(Source::Prelude).find_name(NameKey::new(name)).is_some()
    }

    pub fn model(&self, source: Source) -> &'g Model {
        match source {
            Source::File(file) => &self.graph[file].facts().model,
            Source::Prelude => &self.rules.prelude.model,
        }
    }

    pub fn symbol(&self, def: Def) -> &'g Symbol {
        &self.model(def.source)[def.symbol]
    }

    pub fn name_of(&self, def: Def) -> &'g str {
        self.model(def.source).name(self.symbol(def).name)
    }

    pub fn owner_of(&self, def: Def) -> Option<Def> {
        self.symbol(def).owner.map(|symbol| Def { symbol, ..def })
    }

    pub fn children(&self, def: Def) -> impl Iterator<Item = Def> + Clone + use<> {
        self.model(def.source).children(Some(def.symbol)).map(move |symbol| Def { symbol, ..def })
    }

    pub fn children_of_kind(&self, def: Def, kind: SymbolKind) -> impl Iterator<Item = Def> + Clone + use<'g> {
        let model = self.model(def.source);
        self.children(def).filter(move |child| model[child.symbol].kind == kind)
    }

    pub fn parameters(&self, function: Def) -> impl Iterator<Item = Def> + Clone + use<'g> {
        self.children_of_kind(function, SymbolKind::Parameter)
    }

    pub fn is_member(&self, def: Def) -> bool {
        self.model(def.source).is_member(def.symbol)
    }

    pub fn supertypes(&self, def: Def) -> impl Iterator<Item = Type<'g>> {
        self.evaluate_all(def.source, self.symbol(def).supertypes)
    }

    pub fn evaluate(&self, source: Source, id: ExprId) -> Type<'g> {
        self.cached_type((source, id), || self.compute(source, id))
    }

    pub fn evaluate_all(&self, source: Source, list: List) -> impl Iterator<Item = Type<'g>> {
        self.model(source)[list].iter().map(move |&id| self.evaluate(source, id))
    }

    fn compute(&self, source: Source, id: ExprId) -> Type<'g> {
        let model = self.model(source);
        match model[id] {
            Expr::Unknown | Expr::Spread => Type::Unknown,
            Expr::Foreign => Type::external(),
            Expr::Nothing => Type::Nothing,
            Expr::Item { .. } | Expr::ItemNamed { .. } | Expr::Global(_) | Expr::Member(..) | Expr::First(_) => {
                self.type_of(&self.resolve_value(source, id))
            }
            Expr::Provided(name) => self.type_of(&self.implicitly_provided(source, model.name(name))),
            Expr::Module(import) => self.type_of(&self.loaded_module(source, import)),
            Expr::Key(expected, name) => match self.evaluate(source, expected) {
                Type::Absent => Type::Unknown,
                expected => self.type_of(&self.look_up(&expected, model.name(name))),
            },
            Expr::Indexed(whole, name) => self.project_or_defer(&self.evaluate(source, whole), model.name(name)),
            Expr::Unwrapped(value, name) => self.unwrapped(&self.evaluate(source, value), model.name(name)),
            Expr::Guarded { value, test, holds } => match self.narrowed_by(source, test) {
                Some(sought) => self.narrow(self.evaluate(source, value), sought, holds),
                None => self.evaluate(source, value),
            },
            Expr::Symbol(symbol) => self.value_of(&BoundDef { def: Def { source, symbol }, env: Env::default() }),
            Expr::Passed(symbol) => Type::UntypedParameter(Def { source, symbol }, Rc::new([])),
            Expr::This(symbol) => self.this(Def { source, symbol }),
            Expr::Super(symbol) => Type::union(self.evaluate_all(source, model[symbol].supertypes)),
            Expr::Instance(named) => self.instance_of(self.evaluate_as_type(source, named)),
            Expr::TypeOf(value) => self.evaluate(source, value).named(),
            Expr::Apply(generic, arguments) => self.apply(self.evaluate(source, generic), source, arguments),
            Expr::Call(callee, arguments) => {
                self.result_of(&self.evaluate_callee(source, callee), &self.call_at(source, callee, arguments))
            }
            Expr::Keyword(_, value) | Expr::Assigned(value) => self.evaluate(source, value),
            Expr::Tuple(parts) => Type::Tuple(self.evaluate_all(source, parts).collect()),
            Expr::Union(alternatives) => Type::union(self.evaluate_all(source, alternatives).map(Type::or_unknown)),
            Expr::Expected { call, result } => self.expected_by(source, call, result),
            Expr::Parameter(function, position) => {
                self.parameter_of(&self.evaluate(source, function), position as usize)
            }
        }
    }

    /// Infers the type of a callee. In Java a field may share its name with a method, and a call means the method.
    pub fn evaluate_callee(&self, source: Source, id: ExprId) -> Type<'g> {
        match self.model(source)[id] {
            Expr::Member(..) | Expr::First(_) if self.rules.has_overloads => {
                self.type_of(&self.resolve_callee(source, id))
            }
            Expr::Apply(generic, arguments) => self.apply(self.evaluate_callee(source, generic), source, arguments),
            _ => self.evaluate(source, id),
        }
    }

    /// Unwraps the member `name` for as long as the value has one, as `await` does with nested promises.
    pub fn unwrapped(&self, value: &Type<'g>, name: &'g str) -> Type<'g> {
        let unwrap = |ty: &Type<'g>| match self.type_of(&Resolution::of(self.look_up(ty, name).found)) {
            Type::Absent if ty.may_be_anything() => ty.after(Step::Unwrap(name)),
            Type::Absent => ty.clone(),
            inner => self.bounded(|| self.unwrapped(&inner, name)).unwrap_or(Type::Unknown),
        };
        Type::union(value.alternatives().iter().map(unwrap))
    }

    /// Evaluates a type annotation. If a name is both a type and a value, this picks the type.
    fn evaluate_as_type(&self, source: Source, id: ExprId) -> Type<'g> {
        match self.model(source)[id] {
            Expr::Item { .. } | Expr::ItemNamed { .. } | Expr::Global(_) | Expr::Member(..) | Expr::First(_) => {
                self.bounded(|| self.type_of(&self.resolve(source, id, true))).unwrap_or(Type::Unknown)
            }
            Expr::Apply(generic, arguments) => self.apply(self.evaluate_as_type(source, generic), source, arguments),
            _ => self.evaluate(source, id),
        }
    }

    pub fn this(&self, owner: Def) -> Type<'g> {
        if self.symbol(owner).kind == SymbolKind::Extension { self.declared_type(owner) } else { Type::This(owner) }
    }

    /// Returns a symbol's declared type, with its type parameters not yet substituted.
    pub fn declared_type(&self, def: Def) -> Type<'g> {
        self.evaluate(def.source, self.symbol(def).ty).or_unknown()
    }

    /// Returns the type of an expression that names this symbol.
    pub fn value_of(&self, bound: &BoundDef<'g>) -> Type<'g> {
        let BoundDef { def, env } = bound;
        let symbol = self.symbol(*def);
        match symbol.kind {
            SymbolKind::Alias if let Some(argument) = env.get(Some(*def)) => argument.clone().named(),
            SymbolKind::Class | SymbolKind::Interface | SymbolKind::Namespace | SymbolKind::Alias => {
                Type::Instance(*def, env.clone()).named()
            }
            SymbolKind::TypeParameter => self.substitute(&Type::Parameter(*def), env).named(),
            SymbolKind::Extension => self.declared_type(*def).named(),
            SymbolKind::Function | SymbolKind::Constructor => Type::Function(Rc::new([bound.clone()])),
            SymbolKind::Variant if self.children_of_kind(*def, SymbolKind::Parameter).next().is_some() => {
                Type::Function(Rc::new([bound.clone()]))
            }
            SymbolKind::Variable | SymbolKind::Variant | SymbolKind::Parameter => {
                self.substitute(&self.declared_type(*def), env)
            }
        }
    }

    pub fn type_parameters(&self, def: Def) -> Vec<Def> {
        if self.symbol(def).kind.has_members()
            && let Expr::Tuple(listed) = self.model(def.source)[self.symbol(def).ty]
        {
            let parameter = |ty| if let Type::Parameter(def) = ty { Some(def) } else { None };
            return self.evaluate_all(def.source, listed).filter_map(parameter).collect();
        }
        self.children_of_kind(def, SymbolKind::TypeParameter).collect()
    }

    /// Applies type arguments to a generic type or function.
    fn apply(&self, generic: Type<'g>, source: Source, arguments: List) -> Type<'g> {
        let model = self.model(source);
        let given = |def: Def| {
            let mut parameters = self.type_parameters(def).into_iter();
            let argument = |&id: &ExprId| {
                let key = match model[id] {
                    Expr::Keyword(name, _) => self.associated_type(def, model.name(name))?,
                    _ => parameters.next()?,
                };
                Some((Some(key), self.evaluate(source, id)))
            };
            model[arguments].iter().filter_map(argument).collect::<Vec<TypeArgument>>()
        };
        let outside = |name| Type::External(name, self.evaluate_all(source, arguments).collect());
        match &generic {
            Type::Named(inner) => match &**inner {
                Type::Instance(def, env) => Type::Instance(*def, env.with(given(*def))).named(),
                Type::External(name, _) => outside(name).named(),
                _ => generic.clone(),
            },
            Type::Function(overloads) => Type::Function(
                overloads
                    .iter()
                    .map(|BoundDef { def, env }| BoundDef { def: *def, env: env.with(given(*def)) })
                    .collect(),
            ),
            Type::External(name, _) => outside(name),
            Type::Union(merged) => Type::union(merged.iter().map(|each| self.apply(each.clone(), source, arguments))),
            _ => generic,
        }
    }

    /// Turns a type used as a value into the type of its instances. Missing type arguments take their defaults.
    pub fn instance_of(&self, named: Type<'g>) -> Type<'g> {
        match named {
            Type::Named(inner) => match &*inner {
                Type::Instance(def, env) => self.expand(*def, self.with_defaults(*def, env)),
                other => other.clone(),
            },
            Type::Union(alternatives) => Type::union(alternatives.iter().map(|named| self.instance_of(named.clone()))),
            Type::External(..) | Type::Nothing | Type::Absent => named,
            _ => Type::Unknown,
        }
    }

    pub fn with_defaults(&self, def: Def, env: &Env<'g>) -> Env<'g> {
        let mut env = env.clone();
        for parameter in self.children_of_kind(def, SymbolKind::TypeParameter) {
            if env.get(Some(parameter)).is_none() && self.symbol(parameter).ty != ExprId::UNKNOWN {
                env = env.with([(Some(parameter), self.substitute(&self.declared_type(parameter), &env))]);
            }
        }
        env
    }

    /// Replaces an alias by the type that it stands for.
    fn expand(&self, def: Def, env: Env<'g>) -> Type<'g> {
        let symbol = self.symbol(def);
        match symbol.kind {
            // An associated type that no implementation has set acts as a type parameter: only its bounds are known.
            SymbolKind::Alias if symbol.flags.has(Flags::ABSTRACT) => Type::Parameter(def),
            SymbolKind::Alias => {
                // A type parameter without an argument is left for a call to infer, as in `Rc::new(cart)`.
                let unset = self
                    .children_of_kind(def, SymbolKind::TypeParameter)
                    .filter(|&parameter| env.get(Some(parameter)).is_none());
                self.substitute(
                    &self.declared_type(def),
                    &env.with(unset.map(|parameter| (Some(parameter), Type::Unknown))),
                )
            }
            _ => Type::Instance(def, env),
        }
    }

    pub fn substitute(&self, ty: &Type<'g>, env: &Env<'g>) -> Type<'g> {
        if env.is_empty() {
            return ty.clone();
        }
        let all = |types: &[Type<'g>]| types.iter().map(|ty| self.substitute(ty, env)).collect::<Rc<[_]>>();
        // The type of a closure or a literal may mention the type parameters of the code around it.
        let inside = |def: Def, own: &Env<'g>| {
            let arguments = own.arguments().iter().map(|(key, ty)| (*key, self.substitute(ty, env)));
            let is_nested = self.name_of(def).is_empty()
                || self.owner_of(def).is_some_and(|owner| !self.symbol(owner).kind.has_members());
            let outer = env.arguments().iter().filter(|(key, _)| is_nested && own.get(*key).is_none());
            Env::default().with(arguments.chain(outer.filter(|(key, _)| self.is_in_scope(*key, def)).cloned()))
        };
        let substituted = || match ty {
            Type::Parameter(def) => env.get(Some(*def)).unwrap_or(ty).clone(),
            Type::UntypedParameter(parameter, steps) => match env.get(Some(*parameter)) {
                Some(given) => steps.iter().fold(given.clone(), |value, step| self.take_step(&value, step)),
                None => ty.clone(),
            },
            Type::This(_) => env.get(None).unwrap_or(ty).clone(),
            Type::Instance(def, own) => Type::Instance(*def, inside(*def, own)),
            Type::Named(inner) => self.substitute(inner, env).named(),
            Type::Function(overloads) => Type::Function(
                overloads.iter().map(|BoundDef { def, env }| BoundDef { def: *def, env: inside(*def, env) }).collect(),
            ),
            Type::Projection(base, name) => self.project_or_defer(&self.substitute(base, env), name),
            Type::External(name, arguments) => Type::External(name, all(arguments)),
            Type::Tuple(parts) => Type::Tuple(all(parts)),
            Type::Union(alternatives) => Type::union(all(alternatives).iter().cloned()),
            Type::Unknown | Type::Absent | Type::Nothing | Type::Module(_) => ty.clone(),
        };
        self.bounded(substituted).unwrap_or(Type::Unknown)
    }

    /// Evaluates `Base["name"]`. For a generic base this waits for the type argument, which says more than the bound.
    fn project_or_defer(&self, base: &Type<'g>, name: &'g str) -> Type<'g> {
        let is_generic = matches!(base, Type::Parameter(_) | Type::Projection(..));
        if is_generic && self.rules.index_member.is_some() {
            return Type::Projection(Rc::new(base.clone()), name);
        }
        self.project(base, name)
    }

    /// Whether the declaration of `def` may mention the type parameter `key`. The key `None` stands for `this`.
    fn is_in_scope(&self, key: Option<Def>, def: Def) -> bool {
        let model = self.model(def.source);
        let mut around = model.lineage(def.symbol).skip(1);
        match key {
            None => around.any(|owner| model[owner].kind.has_members()),
            Some(key) if self.symbol(key).kind == SymbolKind::Alias => true,
            Some(key) => key.source == def.source && around.any(|owner| Some(owner) == self.symbol(key).owner),
        }
    }

    /// Returns the type of the associated type or field `name` of `base`.
    pub fn project(&self, base: &Type<'g>, name: &'g str) -> Type<'g> {
        if name == CALL_RESULT {
            return self.result_of(base, &Call::with_any_arguments());
        }
        let resolution = self.look_up(base, name);
        let is_a_type = resolution.value_type.as_ref().is_some_and(|ty| matches!(ty, Type::Named(_)))
            || resolution.found.first().is_some_and(|found| self.symbol(found.def).kind == SymbolKind::Alias);
        match self.type_of(&resolution) {
            Type::Absent => Type::Unknown,
            ty if is_a_type => self.instance_of(ty),
            ty => ty,
        }
    }
}
