//! Lists the types that a value inherits members from, in the order in which they are searched.

use nexus_syntax::model::{CALL_RESULT, SymbolKind};

use super::evaluate::Evaluator;
use super::languages::Order;
use super::types::{BoundDef, Def, Env, Source, Type};

/// A type or extension block that may declare a member of the receiver.
#[derive(Clone)]
pub(super) struct Ancestor<'g> {
    pub bound: BoundDef<'g>,
    /// How many levels of inheritance lie between the receiver and this type.
    pub distance: u32,
}

#[derive(Clone, Default)]
pub(super) struct Ancestry<'g> {
    /// The types and their extension blocks, in lookup order.
    pub ancestors: Vec<Ancestor<'g>>,
    pub has_external_base: bool,
    pub has_unknown_base: bool,
}

impl<'g> Evaluator<'g> {
    /// Returns the type of `instance` with all of its supertypes and extension blocks.
    pub fn ancestry(&self, instance: &Type<'g>) -> Ancestry<'g> {
        self.cached(&self.cache.ancestries, instance.clone(), || {
            let mut ancestry = Ancestry::default();
            self.collect_ancestors(instance, instance, 0, &mut ancestry);
            if self.rules.order == Order::NearestFirst {
                ancestry.ancestors.sort_by_key(|ancestor| ancestor.distance);
            }
            ancestry
        })
    }

    pub fn collect_ancestors(&self, this: &Type<'g>, ty: &Type<'g>, distance: u32, ancestry: &mut Ancestry<'g>) {
        let step = || match ty {
            Type::Instance(def, env) => {
                self.add_ancestor(this, BoundDef { def: *def, env: env.clone() }, ty, distance, ancestry);
            }
            Type::This(def) => {
                self.add_ancestor(this, BoundDef { def: *def, env: Env::default() }, ty, distance, ancestry)
            }
            Type::Parameter(def) => {
                for bound in self.supertypes(*def) {
                    self.collect_ancestors(this, &bound, distance, ancestry);
                }
                self.add_extensions(this, ty, "", distance, ancestry);
            }
            Type::Projection(base, CALL_RESULT) => {
                self.collect_ancestors(this, &self.project(base, CALL_RESULT), distance, ancestry);
            }
            Type::Projection(base, name) => {
                for found in self.look_up(base, name).found {
                    let declared = match self.symbol(found.def).kind {
                        SymbolKind::Alias => self.instance_of(self.value_of(&found)),
                        _ => self.value_of(&found),
                    };
                    self.collect_ancestors(this, &declared, distance, ancestry);
                }
            }
            Type::Union(alternatives) => {
                alternatives.iter().for_each(|ty| self.collect_ancestors(this, ty, distance, ancestry))
            }
            Type::External(name, _) => {
                ancestry.has_external_base |= distance > 0;
                self.add_extensions(this, ty, name, distance, ancestry);
            }
            Type::Unknown | Type::UntypedParameter(..) | Type::Absent => ancestry.has_unknown_base = true,
            _ => {}
        };
        if self.bounded(step).is_none() {
            ancestry.has_unknown_base = true;
        }
    }

    pub fn add_ancestor(
        &self,
        this: &Type<'g>,
        bound: BoundDef<'g>,
        ty: &Type<'g>,
        distance: u32,
        ancestry: &mut Ancestry<'g>,
    ) {
        const MAX_DISTANCE: u32 = 32;
        let def = bound.def;
        if let Some(at) = ancestry.ancestors.iter().position(|ancestor| ancestor.bound.def == def) {
            // A base that several supertypes share moves behind all of them. An inheritance cycle stops here.
            let is_shared =
                self.rules.order == Order::DepthFirst && ancestry.ancestors[at].distance > 0 && distance < MAX_DISTANCE;
            if !is_shared {
                return;
            }
            ancestry.ancestors.remove(at);
        }
        let env = bound.env.with([(None, this.clone())]);
        ancestry.ancestors.push(Ancestor { bound, distance });
        // The prelude omits most members, so a subtype of a prelude class may inherit members that we cannot see.
        ancestry.has_external_base |= distance > 0
            && def.source == Source::Prelude
            && self.symbol(def).kind == SymbolKind::Class
            && !self.name_of(def).starts_with("__")
            && !self.is_complete(def);
        if self.symbol(def).kind != SymbolKind::Extension && !self.name_of(def).is_empty() {
            self.add_extensions(this, ty, self.name_of(def), distance, ancestry);
        }
        for supertype in self.supertypes(def) {
            self.collect_ancestors(this, &self.substitute(&supertype, &env), distance + 1, ancestry);
        }
    }

    /// Whether the prelude lists all members of one of its classes.
    pub fn is_complete(&self, def: Def) -> bool {
        self.supertypes(def).any(|base| matches!(base, Type::Instance(base, _) if self.name_of(base) == "__Complete"))
    }
}
