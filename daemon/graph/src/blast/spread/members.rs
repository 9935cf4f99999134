//! Follows an affected member to the code that uses it. That code need not import the member's file.

use nexus_syntax::model::{Flags, SymbolId};
use nexus_syntax::{Access, Item, Name};

use super::{Provenance, Spread};
use crate::FileId;
use crate::blast::places::{Enclosure, declaration_around, enclosures};
use crate::blast::{Possible, Site};
use crate::members::{Member, MemberUse, UseKind};

/// The number of members whose uses are looked up, since each lookup searches the repository. Any further member
/// affects its whole type instead.
const MAX_STEPS: usize = 200;

/// An affected member whose uses have not been looked up yet.
pub(super) struct PendingMember {
    member: Member,
    provenance: Provenance,
    is_seed: bool,
    /// Whether to assume that the member is called implicitly if no code names it, like an operator or a callback.
    may_run_implicitly: bool,
}

impl Spread<'_> {
    pub(super) fn start_from_member(
        &mut self,
        file: FileId,
        symbol: SymbolId,
        may_run_implicitly: bool,
        provenance: Provenance,
    ) {
        let member = Member { file, symbol };
        self.seen_members.insert(member);
        self.pending_members[0].push_back(PendingMember { member, provenance, is_seed: true, may_run_implicitly });
    }

    pub(super) fn start_from_implementers(&mut self, member: Member, provenance: Provenance) {
        for used in self.members.uses(member).into_iter().filter(|used| used.kind == UseKind::Implements) {
            let provenance = Provenance { step_id: self.step(used.file, Some(provenance.step_id)), ..provenance };
            self.affect(used.file, 1, Some(used.line), None, provenance);
        }
    }

    pub(super) fn follow_members(&mut self) {
        while let Some(PendingMember { member, provenance, is_seed, may_run_implicitly }) =
            self.pending_members[0].pop_front()
        {
            let (graph, file) = (self.graph, member.file);
            let facts = graph[file].facts();
            self.member_steps += usize::from(!is_seed);
            if !is_seed && self.member_steps > MAX_STEPS {
                self.mark_enclosure(0, file, declaration_around(facts, member.symbol), provenance);
                continue;
            }
            let (possible, certain): (Vec<_>, Vec<_>) =
                self.members.uses(member).into_iter().partition(|used| used.kind == UseKind::Possible);
            self.possible.extend(possible.iter().filter(|_| is_seed).map(|used| Possible {
                file: graph[used.file].path.clone(),
                line: used.line,
                role: graph[used.file].role,
                cause: provenance.cause,
            }));
            let name = Name::from(facts.model.full_name(member.symbol));
            for uses in certain.chunk_by(|a, b| a.file == b.file) {
                // Except for the changed member itself, uses within one file do not increase the depth.
                let wave = usize::from(is_seed || uses[0].file != file);
                self.affect_by_uses(wave, uses, &name, provenance);
            }
            let is_named = certain.iter().any(|used| used.kind != UseKind::Implements);
            if may_run_implicitly && !is_named && !facts.model[member.symbol].flags.has(Flags::PRIVATE) {
                self.mark_enclosure(0, file, declaration_around(facts, member.symbol), provenance);
            }
        }
    }

    /// Records the `uses` of a member, which are all in one file, and marks the code around them as affected.
    fn affect_by_uses(&mut self, wave: usize, uses: &[MemberUse], name: &Name, provenance: Provenance) {
        let (user, depth) = (uses[0].file, self.depth + 1);
        let provenance = Provenance { step_id: self.step(user, Some(provenance.step_id)), ..provenance };
        let (line, symbol) = (Some(uses[0].line), Some(name.clone()));
        match wave {
            0 => {}
            // Direct uses count even in the changed member's own file.
            _ if depth == 1 => self.note_impact(user, depth, line, symbol, provenance),
            _ => self.affect(user, depth, line, symbol, provenance),
        }
        if let Some(at) = self.visit(user).impact.filter(|&at| wave == 1 && self.impacts[at].depth == depth) {
            let sites = uses.iter().map(|&MemberUse { line, column, kind, .. }| Site { line, column, kind });
            self.impacts[at].uses.extend(sites);
        }
        // An override is affected, but its callers are not, because they do not run the overridden member.
        for used in uses.iter().filter(|used| used.kind != UseKind::Implements) {
            for enclosure in enclosures(self.graph[user].facts(), used.line) {
                self.mark_enclosure(wave, user, enclosure, provenance);
            }
        }
    }

    fn mark_enclosure(&mut self, wave: usize, file: FileId, enclosure: Enclosure, provenance: Provenance) {
        match enclosure {
            Enclosure::Member(symbol) => {
                let member = Member { file, symbol };
                if self.seen_members.insert(member) {
                    let pending = PendingMember { member, provenance, is_seed: false, may_run_implicitly: true };
                    self.pending_members[wave].push_back(pending);
                }
            }
            Enclosure::Declaration(index) if wave == 0 && self.depth == 0 => {
                self.start_from_declaration(file, Item::Declaration(index), provenance)
            }
            Enclosure::Declaration(index) => {
                self.mark_exports_of(wave, file, Item::Declaration(index), &[], provenance);
                self.follow(wave, file, Item::Declaration(index), provenance);
            }
            Enclosure::TopLevel => self.mark(wave, file, Access::WHOLE, provenance),
        }
    }
}
