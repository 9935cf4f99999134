//! Checks that a reference is valid: its member exists, is visible, and accepts the arguments.

use nexus_syntax::model::{Expr, Flags, NameKey, Reference, STRUCT_UPDATE, SymbolKind};

use super::calls::ArgumentMismatch;
use super::evaluate::Evaluator;
use super::types::{Def, Source, Type};
use super::{Member, Members};
use crate::FileId;
use crate::check::Mismatch;

/// The result of checking one reference.
pub(crate) enum Validity {
    /// The reference resolves, and nothing is known to be wrong with its arguments.
    Valid,
    /// The type of the receiver is unknown.
    Unknown,
    /// None of the `searched` types has the member.
    Absent { searched: Vec<Member>, doubt: Option<MayExistBecause> },
    /// The receiver is a union, and the alternatives in `searched` lack the member.
    PartlyAbsent { searched: Vec<Member> },
    /// The member exists, but is not visible from the reference.
    Hidden(Member),
    /// The arguments fit none of the overloads. `callee` is the first overload.
    ArgumentMismatch { callee: Member, mismatch: Mismatch },
}

/// A reason that a member which was not found may exist after all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MayExistBecause {
    /// The receiver's class implements an external interface, which may have a default method of that name.
    Interface,
    /// The receiver has an external base type, or creates members dynamically.
    Base,
    /// The receiver's type is only partly known.
    Receiver,
    /// The receiver is a union, and another alternative has the member.
    Alternative,
}

pub(super) fn member(def: Def) -> Option<Member> {
    if let Source::File(file) = def.source { Some(Member { file, symbol: def.symbol }) } else { None }
}

impl<'g> Members<'g> {
    pub(crate) fn check_reference(&self, file: FileId, reference: &Reference) -> Validity {
        let Some(evaluator) = self.evaluator(file) else { return Validity::Unknown };
        let model = evaluator.model(Source::File(file));
        if model.name(reference.name) == STRUCT_UPDATE {
            return evaluator.hidden_field(file, reference).map_or(Validity::Valid, Validity::Hidden);
        }
        let (mut resolution, call) = evaluator.resolve_reference(Source::File(file), reference);
        // An object literal may have extra keys. Record the searched type anyway, in case it used to have this key.
        if let Expr::Key(expected, name) = model[reference.expr] {
            let expected = evaluator.evaluate(Source::File(file), expected);
            resolution.searched = evaluator.look_up(&expected, model.name(name)).searched;
        }
        if resolution.found.is_empty() {
            let name = model.name(reference.name);
            if evaluator.is_on_root_type(name) {
                return Validity::Valid;
            }
            let doubt = match resolution.searched.first() {
                _ if resolution.is_uncertain => Some(MayExistBecause::Receiver),
                _ if resolution.is_absent() => None,
                Some(&class)
                    if call.is_some()
                        && resolution.value_type.is_none()
                        && evaluator.inherits_only_repo_code(class) =>
                {
                    Some(MayExistBecause::Interface)
                }
                _ => Some(MayExistBecause::Base),
            };
            let searched: Vec<_> = resolution.searched.into_iter().filter_map(member).collect();
            return if resolution.is_uncertain && searched.is_empty() {
                Validity::Unknown
            } else {
                Validity::Absent { searched, doubt }
            };
        }
        // A partial match is fine behind a Rust pointer, and for a literal, which need only fit one alternative.
        let is_optional = evaluator.rules.dereference.is_some() || matches!(model[reference.expr], Expr::Key(..));
        let searched: Vec<_> =
            resolution.searched.iter().copied().filter_map(member).filter(|_| !is_optional).collect();
        let unless_partial = || {
            if searched.is_empty() { Validity::Valid } else { Validity::PartlyAbsent { searched: searched.clone() } }
        };
        let is_certain = !resolution.is_uncertain && !resolution.may_inherit && resolution.value_type.is_none();
        let is_hidden = |def| evaluator.is_hidden(def, file, reference.line);
        if is_certain && resolution.found.iter().all(|found| is_hidden(found.def)) {
            return member(resolution.found[0].def).map_or(Validity::Valid, Validity::Hidden);
        }
        let Some(call) = call.filter(|_| is_certain) else { return unless_partial() };
        let mismatch =
            |def: Def| Some((member(def)?, evaluator.match_arguments(evaluator.function_of(def)?, &call).1?));
        let mismatches: Option<Vec<_>> = resolution.found.iter().map(|found| mismatch(found.def)).collect();
        let Some(&(callee, mismatch)) = mismatches.as_deref().and_then(<[_]>::first) else { return unless_partial() };
        let mismatch = match mismatch {
            ArgumentMismatch::TooFew { missing } => Mismatch::TooFew { missing: missing.into() },
            ArgumentMismatch::TooMany { most } => Mismatch::TooMany { most },
            ArgumentMismatch::UnknownKeyword(keyword) => Mismatch::UnknownKeyword(keyword.into()),
        };
        Validity::ArgumentMismatch { callee, mismatch }
    }

    /// Returns the member that a reference resolves to, or the first of its overloads.
    pub(crate) fn named_by(&self, file: FileId, reference: &Reference) -> Option<Member> {
        let evaluator = self.evaluator(file)?;
        let def = evaluator.resolve_reference(Source::File(file), reference).0.found.first()?.def;
        member(def).filter(|_| evaluator.model(def.source).is_member(def.symbol))
    }

    /// Whether the receiver cannot be an instance of a subtype, because it is a class, a constructor call or `super`.
    pub(crate) fn has_an_exact_receiver(&self, file: FileId, reference: &Reference) -> bool {
        let Some(evaluator) = self.evaluator(file) else { return false };
        let (source, model) = (Source::File(file), evaluator.model(Source::File(file)));
        let uncalled = |id| if let Expr::Call(callee, _) = model[id] { callee } else { id };
        let Expr::Member(receiver, _) = model[uncalled(reference.expr)] else { return false };
        match model[uncalled(receiver)] {
            // With multiple inheritance, `super` may lead to a sibling class.
            Expr::Super(symbol) => !self
                .has_a_subtype(Member { file, symbol }, |evaluator, subtype| evaluator.supertypes(subtype).count() > 1),
            _ => {
                let found = evaluator.resolve(source, uncalled(receiver), false).found;
                matches!(&found[..], [only] if evaluator.symbol(only.def).kind == SymbolKind::Class)
            }
        }
    }

    /// Whether some subtype of `base` has a member of this name.
    pub(crate) fn is_in_a_subtype(&self, base: Member, name: &str) -> bool {
        let Some(evaluator) = self.evaluator(base.file) else { return false };
        let declared = |(file, name)| {
            let model = evaluator.model(Source::File(file));
            model.symbols().any(|id| model[id].name == name && model.is_member(id)).then(|| model.name(name))
        };
        let Some(name) = evaluator.files_mentioning(name).into_iter().find_map(declared) else { return false };
        // The member may also come from another base of that subtype.
        self.has_a_subtype(base, |evaluator, subtype| {
            !evaluator.look_up(&evaluator.this(subtype), name).found.is_empty()
        })
    }

    fn has_a_subtype(&self, base: Member, is_sought: impl Fn(&Evaluator<'g>, Def) -> bool) -> bool {
        let Some(evaluator) = self.evaluator(base.file) else { return false };
        let base = Def { source: Source::File(base.file), symbol: base.symbol };
        evaluator.files().any(|(file, model)| {
            let derived =
                model.symbols().filter(|&id| model[id].kind.has_members() && !model[model[id].supertypes].is_empty());
            derived.map(|symbol| Def { source: Source::File(file), symbol }).any(|subtype| {
                evaluator.reset_step_budget();
                subtype != base
                    && evaluator.as_supertype(&evaluator.this(subtype), base).is_some()
                    && is_sought(evaluator, subtype)
            })
        })
    }

    /// Whether the language's standard types have a member of this name.
    pub(crate) fn is_in_prelude(&self, file: FileId, name: &str) -> bool {
        self.evaluator(file)
            .is_some_and(|evaluator| evaluator.model(Source::Prelude).find_name(NameKey::new(name)).is_some())
    }
}

impl Evaluator<'_> {
    /// Returns a field that `Type { ..base }` must copy but cannot see.
    fn hidden_field(&self, file: FileId, update: &Reference) -> Option<Member> {
        self.reset_step_budget();
        let Type::Instance(ty, _) = self.evaluate(Source::File(file), update.expr) else { return None };
        let is_always_there = |field: Def| !self.symbol(field).flags.has(Flags::OPTIONAL);
        let mut fields = self.children(ty).filter(|&field| self.is_prefixed_field(field) && is_always_there(field));
        member(fields.find(|&field| self.is_hidden(field, file, update.line))?)
    }

    /// Whether the root type, such as `Object`, has the member. Lookup misses it, since no type lists the root as a
    /// base.
    pub(super) fn is_on_root_type(&self, name: &str) -> bool {
        let top = self.in_prelude(self.rules.root_type, true).found;
        let mut members =
            top.iter().filter(|_| !self.rules.root_type.is_empty()).flat_map(|top| self.children(top.def));
        members.any(|def| self.name_of(def) == name && !self.symbol(def).flags.has(Flags::STATIC))
    }

    /// Returns the function that a call of `def` runs: `def` itself, or the function that the variable `def` holds.
    fn function_of(&self, def: Def) -> Option<Def> {
        let (model, symbol) = (self.model(def.source), self.symbol(def));
        match (symbol.kind, model[symbol.ty]) {
            (SymbolKind::Function | SymbolKind::Constructor | SymbolKind::Variant, _) => Some(def),
            // In Python, Go and Rust, we cannot tell whether a function in a field is passed a receiver.
            (SymbolKind::Variable, Expr::Symbol(symbol))
                if model[symbol].kind == SymbolKind::Function && !self.rules.passes_receivers =>
            {
                Some(Def { symbol, ..def })
            }
            _ => None,
        }
    }
}
