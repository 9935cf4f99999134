//! What a diff did to members, parameters and supertypes, as far as the two models of each file tell.

use nexus_syntax::Facts;
use nexus_syntax::model::{Expr, Flags, Model, SymbolId, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Path;
use crate::blast::places::named_members;
use crate::diff::{FileDiff, Version};

#[derive(Clone, Copy)]
pub(super) struct Gone<'d> {
    /// The name of its type.
    pub owner: &'d str,
    /// The file that had it, by its later path.
    pub file: &'d Path,
    /// Whether some supertype may well have it too.
    pub may_be_inherited: bool,
}

/// All by their own names, since that is how references are found.
#[derive(Default)]
pub(super) struct Reshaped<'d> {
    pub gone: FxHashMap<&'d str, Vec<Gone<'d>>>,
    /// Each supertype that a type no longer names.
    pub lost_bases: Vec<(&'d str, Gone<'d>)>,
    /// The members that fewer files can name now, and for a constructor its class.
    pub hidden: FxHashSet<&'d str>,
    /// The types whose members or supertypes differ in any way but their code.
    pub types: FxHashMap<&'d str, &'d Path>,
    /// The members and functions that some file gained.
    pub gained: FxHashSet<&'d str>,
    /// The types that gained the `impl` of a trait.
    pub with_new_traits: FxHashSet<&'d str>,
    /// Each with its file and full name.
    pub callables: FxHashMap<&'d str, Vec<(&'d Path, String)>>,
    /// The files with such a function or constructor, which their importers may know by any name.
    pub renameable: Vec<&'d Path>,
}

/// A function's own flags, and its parameters.
type Shape<'m> = (Flags, Vec<(&'m str, Flags)>);

impl<'d> Reshaped<'d> {
    pub fn by(files: &'d [FileDiff]) -> Self {
        let mut reshaped = Self::default();
        for file in files {
            let facts = |side: &'d Option<Version>| side.as_ref().and_then(Version::facts);
            let sides = [facts(&file.before), facts(&file.after)];
            // What does not parse has lost nothing yet.
            if sides.iter().flatten().all(|facts: &&Facts| facts.flaw.is_none()) {
                let [before, after] = sides.map(|facts| facts.map(|facts| &facts.model));
                reshaped.add_members(file.path(), before, after);
                if let Some((before, after)) = before.zip(after) {
                    reshaped.add_callables(file.path(), before, after);
                    reshaped.add_types(file.path(), before, after);
                    reshaped.add_hidden(before, after);
                }
            }
        }
        reshaped
    }

    fn add_members(&mut self, file: &'d Path, before: Option<&'d Model>, after: Option<&'d Model>) {
        // A field and a method may share a name.
        let key = |model: &Model, id: SymbolId| (model.full_name(id), model[id].kind == SymbolKind::Function);
        let names = |model: Option<&'d Model>| -> FxHashMap<_, _> {
            let named = |model: &'d Model| {
                let is_listed = |&id: &SymbolId| model.is_member(id) || model[id].owner.is_none();
                model.symbols().filter(is_listed).map(move |id| (key(model, id), model.name(model[id].name)))
            };
            model.into_iter().flat_map(named).collect()
        };
        let mut implementers = Vec::from_iter(after.into_iter().flat_map(implementers_of_traits));
        for name in before.into_iter().flat_map(implementers_of_traits) {
            implementers.iter().position(|it| *it == name).map(|at| implementers.swap_remove(at));
        }
        self.with_new_traits.extend(implementers);
        let (old, new) = (names(before), names(after));
        self.gained.extend(new.iter().filter(|(full, _)| !old.contains_key(*full)).map(|(_, name)| name));
        let Some(before) = before else { return };
        for id in named_members(before).into_iter().filter(|&id| before[id].kind != SymbolKind::Constructor) {
            let Some(owner) = before[id].owner.map(|owner| before.nearest_named(owner)) else { continue };
            // A type that went is a broken import. A block that added to one leaves that type behind.
            let stays = before[owner].kind == SymbolKind::Extension
                || before[owner].owner.is_some()
                || new.contains_key(&key(before, owner));
            // A trait may have a default for its method, or be derived now. The loss of a whole `impl` is judged apart.
            if stays && !implements_a_trait(before, owner) && !new.contains_key(&key(before, id)) {
                let gone = Gone {
                    owner: before.name(before[owner].name),
                    file,
                    may_be_inherited: before[id].flags.has(Flags::OVERRIDES),
                };
                self.gone.entry(before.name(before[id].name)).or_default().push(gone);
            }
        }
    }

    fn add_callables(&mut self, file: &'d Path, before: &'d Model, after: &'d Model) {
        let old = shapes(before);
        for (full_name, (id, shapes)) in shapes(after) {
            // A new member may hide one that its type inherited.
            if old.get(&full_name).map_or(!after.is_member(id), |(_, old)| *old == shapes) {
                continue;
            }
            let is_constructor = after[id].kind == SymbolKind::Constructor;
            if is_constructor || !after.is_member(id) {
                self.renameable.push(file);
            }
            for id in after.lineage(id).take(1 + usize::from(is_constructor)) {
                self.callables.entry(after.name(after[id].name)).or_default().push((file, full_name.clone()));
            }
        }
        self.renameable.dedup();
    }

    fn add_types(&mut self, file: &'d Path, before: &'d Model, after: &'d Model) {
        let (old, new) = (outlines(before), outlines(after));
        for (name, was) in &old {
            let Some(is) = new.get(name).filter(|is| *is != was) else { continue };
            self.types.insert(name, file);
            let lost = was.bases.iter().filter(|base| !is.bases.contains(base));
            self.lost_bases.extend(lost.map(|base| (*base, Gone { owner: name, file, may_be_inherited: true })));
        }
    }

    fn add_hidden(&mut self, before: &'d Model, after: &'d Model) {
        let reach = |model: &Model, id: SymbolId| {
            [Flags::PRIVATE, Flags::PROTECTED, Flags::CONFINED].iter().position(|&it| model[id].flags.has(it))
        };
        let old: FxHashSet<_> =
            named_members(before).into_iter().map(|id| (before.full_name(id), reach(before, id))).collect();
        for id in named_members(after) {
            if reach(after, id).is_some() && !old.contains(&(after.full_name(id), reach(after, id))) {
                let named = after.lineage(id).take(1 + usize::from(after[id].kind == SymbolKind::Constructor));
                self.hidden.extend(named.map(|id| after.name(after[id].name)));
            }
        }
    }

    pub fn has_callable(&self, file: &Path, model: &Model, id: SymbolId) -> bool {
        let (mut namesakes, full_name) =
            (self.callables.get(model.name(model[id].name)).into_iter().flatten(), model.full_name(id));
        namesakes.any(|(home, name)| *home == file && *name == full_name)
    }
}

/// What decides whether a type fulfils others, and others it.
#[derive(Default, PartialEq)]
struct TypeOutline<'m> {
    bases: Vec<&'m str>,
    /// The type itself and its members, each followed by its parameters: their flags, and their names and types as written.
    parts: Vec<(Flags, &'m str, Option<&'m str>)>,
}

/// By name, so that the blocks of one type are taken together.
fn outlines(model: &Model) -> FxHashMap<&str, TypeOutline<'_>> {
    let mut outlines = FxHashMap::<_, TypeOutline>::default();
    let part = |id: SymbolId| (model[id].flags, model.name(model[id].name), model.spelling(model[id].ty));
    for ty in model.symbols().filter(|&id| model[id].kind.has_members() && !model.name(model[id].name).is_empty()) {
        let outline = outlines.entry(model.name(model[ty].name)).or_default();
        outline.bases.extend(model.bases(ty));
        outline.parts.push(part(ty));
        for member in model.children(Some(ty)).filter(|&id| !model.name(model[id].name).is_empty()) {
            let parameters = model.children(Some(member)).filter(|&id| model[id].kind == SymbolKind::Parameter);
            outline.parts.extend([member].into_iter().chain(parameters).map(part));
        }
    }
    outlines
}

fn implements_a_trait(model: &Model, id: SymbolId) -> bool {
    model[id].kind == SymbolKind::Extension && !model[model[id].supertypes].is_empty()
}

fn implementers_of_traits(model: &Model) -> impl Iterator<Item = &str> {
    model.symbols().filter(|&id| implements_a_trait(model, id)).map(|id| model.name(model[id].name))
}

/// By full name: the first symbol, and the shape of each overload.
fn shapes(model: &Model) -> FxHashMap<String, (SymbolId, Vec<Shape<'_>>)> {
    let mut shapes = FxHashMap::<_, (_, Vec<_>)>::default();
    for id in model.symbols().filter(|&id| !model.name(model[id].name).is_empty()) {
        let function = match (model[id].kind, model[model[id].ty]) {
            (SymbolKind::Function | SymbolKind::Constructor | SymbolKind::Variant, _) => id,
            (SymbolKind::Variable, Expr::Symbol(value)) if model[value].kind == SymbolKind::Function => value,
            _ => continue,
        };
        let parameters = model.children(Some(function)).filter(|&id| model[id].kind == SymbolKind::Parameter);
        let parameters = parameters.map(|id| (model.name(model[id].name), model[id].flags)).collect();
        shapes.entry(model.full_name(id)).or_insert((id, Vec::new())).1.push((model[function].flags, parameters));
    }
    shapes
}
