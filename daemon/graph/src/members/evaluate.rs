//! From an expression to its type.

use std::cell::OnceCell;
use std::rc::Rc;

use nexus_syntax::model::{Expr, ExprId, Flags, List, Model, NameId, NameKey, Symbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::javascript::Globals;
use super::languages::Rules;
use super::lookup::Resolution;
use super::memory::Memory;
use super::types::{Argument, Bound, Def, Env, Home, Step, Type};
use crate::symbols::Symbols;
use crate::{FileId, Graph};

/// Evaluates the files of one language. It lives for one question, and remembers what it has worked out.
pub(super) struct Evaluator<'g> {
    pub graph: &'g Graph,
    pub rules: &'static Rules,
    pub symbols: Symbols<'g>,
    pub memory: Memory<'g>,
    files: OnceCell<Vec<(FileId, &'g Model)>>,
    /// The extensions of all files, by the name of the type that they extend.
    pub extensions: OnceCell<FxHashMap<&'g str, Vec<Def>>>,
    /// What files declare for all others to use without an import, by name.
    pub globals: OnceCell<Globals<'g>>,
}

impl<'g> Evaluator<'g> {
    pub fn new(graph: &'g Graph, rules: &'static Rules) -> Self {
        let (memory, files, extensions, globals) = Default::default();
        Self { graph, rules, symbols: Symbols::new(graph), memory, files, extensions, globals }
    }

    /// The files of this language, by path.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &'g Model)> {
        let covered = || self.graph.files().filter(|&file| self.rules.covers(&self.graph[file]));
        self.files.get_or_init(|| covered().map(|file| (file, self.model(Home::File(file)))).collect()).iter().copied()
    }

    /// Those that have a name anywhere in their models.
    pub fn files_spelling(&self, name: &str) -> Vec<(FileId, NameId)> {
        let key = NameKey::new(name);
        self.files().filter_map(|(file, model)| Some((file, model.find_name(key)?))).collect()
    }

    /// Whether the prelude has a name.
    pub fn is_standard(&self, name: &str) -> bool {
        self.model(Home::Prelude).find_name(NameKey::new(name)).is_some()
    }

    pub fn model(&self, home: Home) -> &'g Model {
        match home {
            Home::File(file) => &self.graph[file].facts().model,
            Home::Prelude => &self.rules.prelude.model,
        }
    }

    pub fn symbol(&self, def: Def) -> &'g Symbol {
        &self.model(def.home)[def.symbol]
    }

    pub fn name_of(&self, def: Def) -> &'g str {
        self.model(def.home).name(self.symbol(def).name)
    }

    pub fn owner_of(&self, def: Def) -> Option<Def> {
        self.symbol(def).owner.map(|symbol| Def { symbol, ..def })
    }

    pub fn children(&self, def: Def) -> impl Iterator<Item = Def> + Clone + use<> {
        self.model(def.home).children(Some(def.symbol)).map(move |symbol| Def { symbol, ..def })
    }

    pub fn children_of_kind(&self, def: Def, kind: SymbolKind) -> impl Iterator<Item = Def> + Clone + use<'g> {
        let model = self.model(def.home);
        self.children(def).filter(move |child| model[child.symbol].kind == kind)
    }

    pub fn parameters(&self, function: Def) -> impl Iterator<Item = Def> + Clone + use<'g> {
        self.children_of_kind(function, SymbolKind::Parameter)
    }

    pub fn is_member(&self, def: Def) -> bool {
        self.model(def.home).is_member(def.symbol)
    }

    pub fn supertypes(&self, def: Def) -> impl Iterator<Item = Type<'g>> {
        self.evaluate_all(def.home, self.symbol(def).supertypes)
    }

    pub fn evaluate(&self, home: Home, id: ExprId) -> Type<'g> {
        self.remember_type((home, id), || self.work_out(home, id))
    }

    pub fn evaluate_all(&self, home: Home, list: List) -> impl Iterator<Item = Type<'g>> {
        self.model(home)[list].iter().map(move |&id| self.evaluate(home, id))
    }

    fn work_out(&self, home: Home, id: ExprId) -> Type<'g> {
        let model = self.model(home);
        match model[id] {
            Expr::Unknown | Expr::Spread => Type::Unknown,
            Expr::Foreign => Type::foreign(),
            Expr::Nothing => Type::Nothing,
            Expr::Item { .. } | Expr::ItemNamed { .. } | Expr::Global(_) | Expr::Member(..) | Expr::First(_) => {
                self.type_of(&self.resolve_value(home, id))
            }
            Expr::Provided(name) => self.type_of(&self.provided(home, model.name(name))),
            Expr::Module(import) => self.type_of(&self.loaded(home, import)),
            Expr::Key(expected, name) => match self.evaluate(home, expected) {
                Type::Absent => Type::Unknown,
                expected => self.type_of(&self.look_up(&expected, model.name(name))),
            },
            Expr::Indexed(whole, name) => self.project_later(&self.evaluate(home, whole), model.name(name)),
            Expr::Unwrapped(value, name) => self.unwrapped(&self.evaluate(home, value), model.name(name)),
            Expr::Guarded { value, test, holds } => match self.narrowed_by(home, test) {
                Some(sought) => self.narrow(self.evaluate(home, value), sought, holds),
                None => self.evaluate(home, value),
            },
            Expr::Symbol(symbol) => self.value_of(&Bound { def: Def { home, symbol }, env: Env::default() }),
            Expr::Passed(symbol) => Type::Passed(Def { home, symbol }, Rc::new([])),
            Expr::This(symbol) => self.this(Def { home, symbol }),
            Expr::Super(symbol) => Type::union(self.evaluate_all(home, model[symbol].supertypes)),
            Expr::Instance(named) => self.instance_of(self.evaluate_as_type(home, named)),
            Expr::TypeOf(value) => self.evaluate(home, value).named(),
            Expr::Apply(generic, arguments) => self.apply(self.evaluate(home, generic), home, arguments),
            Expr::Call(callee, arguments) => {
                self.result_of(&self.evaluate_callee(home, callee), &self.call_at(home, callee, arguments))
            }
            Expr::Keyword(_, value) | Expr::Assigned(value) => self.evaluate(home, value),
            Expr::Tuple(parts) => Type::Tuple(self.evaluate_all(home, parts).collect()),
            Expr::Union(alternatives) => Type::union(self.evaluate_all(home, alternatives).map(Type::or_unknown)),
            Expr::Expected { call, result } => self.expected_by(home, call, result),
            Expr::Parameter(function, position) => self.parameter_of(&self.evaluate(home, function), position as usize),
        }
    }

    /// Where functions are overloaded, a field may bear the name of a method, and a call means the method.
    pub fn evaluate_callee(&self, home: Home, id: ExprId) -> Type<'g> {
        match self.model(home)[id] {
            Expr::Member(..) | Expr::First(_) if self.rules.has_overloads => {
                self.type_of(&self.resolve_callee(home, id))
            }
            Expr::Apply(generic, arguments) => self.apply(self.evaluate_callee(home, generic), home, arguments),
            _ => self.evaluate(home, id),
        }
    }

    pub fn unwrapped(&self, value: &Type<'g>, name: &'g str) -> Type<'g> {
        let unwrap = |ty: &Type<'g>| match self.type_of(&Resolution::of(self.look_up(ty, name).found)) {
            Type::Absent if ty.may_be_anything() => ty.after(Step::Unwrap(name)),
            Type::Absent => ty.clone(),
            inner => self.bounded(|| self.unwrapped(&inner, name)).unwrap_or(Type::Unknown),
        };
        Type::union(value.alternatives().iter().map(unwrap))
    }

    /// One name may stand for a type and for a value, and in an annotation it is the type.
    fn evaluate_as_type(&self, home: Home, id: ExprId) -> Type<'g> {
        match self.model(home)[id] {
            Expr::Item { .. } | Expr::ItemNamed { .. } | Expr::Global(_) | Expr::Member(..) | Expr::First(_) => {
                self.bounded(|| self.type_of(&self.resolve(home, id, true))).unwrap_or(Type::Unknown)
            }
            Expr::Apply(generic, arguments) => self.apply(self.evaluate_as_type(home, generic), home, arguments),
            _ => self.evaluate(home, id),
        }
    }

    pub fn this(&self, owner: Def) -> Type<'g> {
        if self.symbol(owner).kind == SymbolKind::Extension { self.declared_type(owner) } else { Type::This(owner) }
    }

    /// A symbol's `ty`, in terms of the type parameters around it.
    pub fn declared_type(&self, def: Def) -> Type<'g> {
        self.evaluate(def.home, self.symbol(def).ty).or_unknown()
    }

    /// What naming a symbol gives.
    pub fn value_of(&self, bound: &Bound<'g>) -> Type<'g> {
        let Bound { def, env } = bound;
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
            && let Expr::Tuple(listed) = self.model(def.home)[self.symbol(def).ty]
        {
            let parameter = |ty| if let Type::Parameter(def) = ty { Some(def) } else { None };
            return self.evaluate_all(def.home, listed).filter_map(parameter).collect();
        }
        self.children_of_kind(def, SymbolKind::TypeParameter).collect()
    }

    fn apply(&self, generic: Type<'g>, home: Home, arguments: List) -> Type<'g> {
        let model = self.model(home);
        let given = |def: Def| {
            let mut parameters = self.type_parameters(def).into_iter();
            let argument = |&id: &ExprId| {
                let key = match model[id] {
                    Expr::Keyword(name, _) => self.associated_type(def, model.name(name))?,
                    _ => parameters.next()?,
                };
                Some((Some(key), self.evaluate(home, id)))
            };
            model[arguments].iter().filter_map(argument).collect::<Vec<Argument>>()
        };
        let outside = |name| Type::Outside(name, self.evaluate_all(home, arguments).collect());
        match &generic {
            Type::Named(inner) => match &**inner {
                Type::Instance(def, env) => Type::Instance(*def, env.with(given(*def))).named(),
                Type::Outside(name, _) => outside(name).named(),
                _ => generic.clone(),
            },
            Type::Function(overloads) => Type::Function(
                overloads.iter().map(|Bound { def, env }| Bound { def: *def, env: env.with(given(*def)) }).collect(),
            ),
            Type::Outside(name, _) => outside(name),
            Type::Union(merged) => Type::union(merged.iter().map(|each| self.apply(each.clone(), home, arguments))),
            _ => generic,
        }
    }

    /// A value of the type that is named. Parameters that were given no argument take their defaults.
    pub fn instance_of(&self, named: Type<'g>) -> Type<'g> {
        match named {
            Type::Named(inner) => match &*inner {
                Type::Instance(def, env) => self.expand(*def, self.with_defaults(*def, env)),
                other => other.clone(),
            },
            Type::Union(alternatives) => Type::union(alternatives.iter().map(|named| self.instance_of(named.clone()))),
            Type::Outside(..) | Type::Nothing | Type::Absent => named,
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

    fn expand(&self, def: Def, env: Env<'g>) -> Type<'g> {
        let symbol = self.symbol(def);
        match symbol.kind {
            // Of an associated type that no implementation has set, only the bounds are known.
            SymbolKind::Alias if symbol.flags.has(Flags::ABSTRACT) => Type::Parameter(def),
            SymbolKind::Alias => {
                // A parameter without an argument is left for a call to infer, as in `Rc::new(cart)`.
                let unset =
                    self.children_of_kind(def, SymbolKind::TypeParameter).filter(|&it| env.get(Some(it)).is_none());
                self.substitute(&self.declared_type(def), &env.with(unset.map(|it| (Some(it), Type::Unknown))))
            }
            _ => Type::Instance(def, env),
        }
    }

    pub fn substitute(&self, ty: &Type<'g>, env: &Env<'g>) -> Type<'g> {
        if env.is_empty() {
            return ty.clone();
        }
        let all = |types: &[Type<'g>]| types.iter().map(|ty| self.substitute(ty, env)).collect::<Rc<[_]>>();
        // A closure or a literal's type may mention any type parameter of the code around it.
        let inside = |def: Def, own: &Env<'g>| {
            let arguments = own.arguments().iter().map(|(key, ty)| (*key, self.substitute(ty, env)));
            let is_nested = self.name_of(def).is_empty()
                || self.owner_of(def).is_some_and(|owner| !self.symbol(owner).kind.has_members());
            let outer = env.arguments().iter().filter(|(key, _)| is_nested && own.get(*key).is_none());
            Env::default().with(arguments.chain(outer.filter(|(key, _)| self.is_in_scope(*key, def)).cloned()))
        };
        let substituted = || match ty {
            Type::Parameter(def) => env.get(Some(*def)).unwrap_or(ty).clone(),
            Type::Passed(parameter, steps) => match env.get(Some(*parameter)) {
                Some(given) => steps.iter().fold(given.clone(), |value, step| self.take_step(&value, step)),
                None => ty.clone(),
            },
            Type::This(_) => env.get(None).unwrap_or(ty).clone(),
            Type::Instance(def, own) => Type::Instance(*def, inside(*def, own)),
            Type::Named(inner) => self.substitute(inner, env).named(),
            Type::Function(overloads) => Type::Function(
                overloads.iter().map(|Bound { def, env }| Bound { def: *def, env: inside(*def, env) }).collect(),
            ),
            Type::Projection(base, name) => self.project_later(&self.substitute(base, env), name),
            Type::Outside(name, arguments) => Type::Outside(name, all(arguments)),
            Type::Tuple(parts) => Type::Tuple(all(parts)),
            Type::Union(alternatives) => Type::union(all(alternatives).iter().cloned()),
            Type::Unknown | Type::Absent | Type::Nothing | Type::Module(_) => ty.clone(),
        };
        self.bounded(substituted).unwrap_or(Type::Unknown)
    }

    /// The bound of a type parameter may have a field of this name, but its argument will say more about it.
    fn project_later(&self, base: &Type<'g>, name: &'g str) -> Type<'g> {
        let is_generic = matches!(base, Type::Parameter(_) | Type::Projection(..));
        if is_generic && self.rules.index_member.is_some() {
            return Type::Projection(Rc::new(base.clone()), name);
        }
        self.project(base, name)
    }

    /// Whether the type parameter `key` may be mentioned in the declaration of `def`. So may `this`, whose key is `None`.
    fn is_in_scope(&self, key: Option<Def>, def: Def) -> bool {
        let model = self.model(def.home);
        let mut around = model.lineage(def.symbol).skip(1);
        match key {
            None => around.any(|owner| model[owner].kind.has_members()),
            Some(key) if self.symbol(key).kind == SymbolKind::Alias => true,
            Some(key) => key.home == def.home && around.any(|owner| Some(owner) == self.symbol(key).owner),
        }
    }

    /// A value of a type's associated type, or of its field.
    pub fn project(&self, base: &Type<'g>, name: &'g str) -> Type<'g> {
        let resolution = self.look_up(base, name);
        let is_a_type = resolution.deferred.as_ref().is_some_and(|ty| matches!(ty, Type::Named(_)))
            || resolution.found.first().is_some_and(|found| self.symbol(found.def).kind == SymbolKind::Alias);
        match self.type_of(&resolution) {
            Type::Absent => Type::Unknown,
            ty if is_a_type => self.instance_of(ty),
            ty => ty,
        }
    }
}
