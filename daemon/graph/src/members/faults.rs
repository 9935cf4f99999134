//! Whether a reference still fits what it names.

use nexus_syntax::model::{Expr, Flags, NameKey, Reference, SymbolKind};

use super::calls::Misfit;
use super::evaluate::Evaluator;
use super::types::{Def, Home};
use super::{Member, Members};
use crate::FileId;
use crate::check::Mismatch;

pub(crate) enum Fit {
    /// It names something, and any arguments may fit.
    Sound,
    /// Its receiver is not known.
    Unknown,
    /// None of these types has it.
    Absent { searched: Vec<Member>, doubt: Option<Doubt> },
    /// Its receiver is a union, of whose alternatives these types do not have it.
    Partial { searched: Vec<Member> },
    /// The code there cannot see it.
    Hidden(Member),
    /// The arguments fit none of the functions that it may mean, of which this is the first.
    Misfit { callee: Member, mismatch: Mismatch },
}

/// Why a member that was not found may be there all the same.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Doubt {
    /// The receiver's class implements an interface from outside, which may have a default for it.
    Interface,
    /// The receiver has a base from outside, or makes up members.
    Base,
    /// The receiver is known only in part.
    Receiver,
    /// The receiver may be of another type, which has the member.
    Alternative,
}

pub(super) fn member(def: Def) -> Option<Member> {
    if let Home::File(file) = def.home { Some(Member { file, symbol: def.symbol }) } else { None }
}

impl<'g> Members<'g> {
    pub(crate) fn fit(&self, file: FileId, reference: &Reference) -> Fit {
        let Some(evaluator) = self.evaluator(file) else { return Fit::Unknown };
        let (mut resolution, call) = evaluator.meaning_of(Home::File(file), reference);
        let model = evaluator.model(Home::File(file));
        // A literal may have more keys than are expected of it, but one that named a member was meant to.
        if let Expr::Key(expected, name) = model[reference.expr] {
            let expected = evaluator.evaluate(Home::File(file), expected);
            resolution.searched = evaluator.look_up(&expected, model.name(name)).searched;
        }
        if resolution.found.is_empty() {
            let name = model.name(reference.name);
            if evaluator.is_on_every_value(name) {
                return Fit::Sound;
            }
            let doubt = match resolution.searched.first() {
                _ if resolution.is_open => Some(Doubt::Receiver),
                _ if resolution.is_absent() => None,
                Some(&class)
                    if call.is_some() && resolution.deferred.is_none() && evaluator.inherits_only_our_code(class) =>
                {
                    Some(Doubt::Interface)
                }
                _ => Some(Doubt::Base),
            };
            let searched: Vec<_> = resolution.searched.into_iter().filter_map(member).collect();
            return if resolution.is_open && searched.is_empty() {
                Fit::Unknown
            } else {
                Fit::Absent { searched, doubt }
            };
        }
        // What a pointer lacks is found behind it, and a literal need only fit one alternative.
        let is_optional = evaluator.rules.dereference.is_some() || matches!(model[reference.expr], Expr::Key(..));
        let searched: Vec<_> =
            resolution.searched.iter().copied().filter_map(member).filter(|_| !is_optional).collect();
        let unless_partial =
            || if searched.is_empty() { Fit::Sound } else { Fit::Partial { searched: searched.clone() } };
        let is_certain = !resolution.is_open && !resolution.may_inherit && resolution.deferred.is_none();
        let is_hidden = |def| evaluator.is_hidden(def, file, reference.line);
        if is_certain && resolution.found.iter().all(|found| is_hidden(found.def)) {
            return member(resolution.found[0].def).map_or(Fit::Sound, Fit::Hidden);
        }
        let Some(call) = call.filter(|_| is_certain) else { return unless_partial() };
        let misfit = |def: Def| Some((member(def)?, evaluator.pair(evaluator.function_of(def)?, &call).1?));
        let misfits: Option<Vec<_>> = resolution.found.iter().map(|found| misfit(found.def)).collect();
        let Some(&(callee, misfit)) = misfits.as_deref().and_then(<[_]>::first) else { return unless_partial() };
        let mismatch = match misfit {
            Misfit::TooFew { missing } => Mismatch::TooFew { missing: missing.into() },
            Misfit::TooMany { most } => Mismatch::TooMany { most },
            Misfit::UnknownKeyword(keyword) => Mismatch::UnknownKeyword(keyword.into()),
        };
        Fit::Misfit { callee, mismatch }
    }

    /// The member that a reference is bound to, or the first of its overloads.
    pub(crate) fn named_by(&self, file: FileId, reference: &Reference) -> Option<Member> {
        let evaluator = self.evaluator(file)?;
        let def = evaluator.meaning_of(Home::File(file), reference).0.found.first()?.def;
        member(def).filter(|_| evaluator.model(def.home).is_member(def.symbol))
    }

    /// Whether the receiver of a reference cannot be of a subtype: it is a class, a call of one, or `super`.
    pub(crate) fn has_an_exact_receiver(&self, file: FileId, reference: &Reference) -> bool {
        let Some(evaluator) = self.evaluator(file) else { return false };
        let (home, model) = (Home::File(file), evaluator.model(Home::File(file)));
        let uncalled = |id| if let Expr::Call(callee, _) = model[id] { callee } else { id };
        let Expr::Member(receiver, _) = model[uncalled(reference.expr)] else { return false };
        match model[uncalled(receiver)] {
            // Behind a class with several bases, `super` may lead to a sibling.
            Expr::Super(symbol) => !self
                .has_a_subtype(Member { file, symbol }, |evaluator, subtype| evaluator.supertypes(subtype).count() > 1),
            _ => {
                let found = evaluator.resolve(home, uncalled(receiver), false).found;
                matches!(&found[..], [only] if evaluator.symbol(only.def).kind == SymbolKind::Class)
            }
        }
    }

    /// Whether some subtype of `base` has a member of this name.
    pub(crate) fn is_in_a_subtype(&self, base: Member, name: &str) -> bool {
        let Some(evaluator) = self.evaluator(base.file) else { return false };
        let declared = |(file, name)| {
            let model = evaluator.model(Home::File(file));
            model.symbols().any(|id| model[id].name == name && model.is_member(id)).then(|| model.name(name))
        };
        let Some(name) = evaluator.files_spelling(name).into_iter().find_map(declared) else { return false };
        // The member may also come from another base of that subtype.
        self.has_a_subtype(base, |evaluator, subtype| {
            !evaluator.look_up(&evaluator.this(subtype), name).found.is_empty()
        })
    }

    fn has_a_subtype(&self, base: Member, is_sought: impl Fn(&Evaluator<'g>, Def) -> bool) -> bool {
        let Some(evaluator) = self.evaluator(base.file) else { return false };
        let base = Def { home: Home::File(base.file), symbol: base.symbol };
        evaluator.files().any(|(file, model)| {
            let derived =
                model.symbols().filter(|&id| model[id].kind.has_members() && !model[model[id].supertypes].is_empty());
            derived.map(|symbol| Def { home: Home::File(file), symbol }).any(|subtype| {
                evaluator.start_afresh();
                subtype != base
                    && evaluator.as_supertype(&evaluator.this(subtype), base).is_some()
                    && is_sought(evaluator, subtype)
            })
        })
    }

    /// Whether the language's standard types have a member of this name.
    pub(crate) fn is_standard(&self, file: FileId, name: &str) -> bool {
        self.evaluator(file).is_some_and(|it| it.model(Home::Prelude).find_name(NameKey::new(name)).is_some())
    }
}

impl Evaluator<'_> {
    /// No type lists the top type among its bases.
    pub(super) fn is_on_every_value(&self, name: &str) -> bool {
        let top = self.in_prelude(self.rules.top_type, true).found;
        let mut members = top.iter().filter(|_| !self.rules.top_type.is_empty()).flat_map(|top| self.children(top.def));
        members.any(|def| self.name_of(def) == name && !self.symbol(def).flags.has(Flags::STATIC))
    }

    /// The symbol whose parameters a call of `def` is for.
    fn function_of(&self, def: Def) -> Option<Def> {
        let (model, symbol) = (self.model(def.home), self.symbol(def));
        match (symbol.kind, model[symbol.ty]) {
            (SymbolKind::Function | SymbolKind::Constructor | SymbolKind::Variant, _) => Some(def),
            // Where receivers are passed, a function in a field may or may not be given one.
            (SymbolKind::Variable, Expr::Symbol(symbol))
                if model[symbol].kind == SymbolKind::Function && !self.rules.passes_receivers =>
            {
                Some(Def { symbol, ..def })
            }
            _ => None,
        }
    }
}
