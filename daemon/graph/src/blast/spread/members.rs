//! Follows a member to the code that uses it, which need not import anything.

use nexus_syntax::model::{Flags, SymbolId};
use nexus_syntax::{Access, Item, Name};

use super::{Mark, Spread};
use crate::FileId;
use crate::blast::places::{Enclosure, declaration_around, enclosures};
use crate::blast::{Possible, Site};
use crate::members::{Member, MemberUse, UseKind};

/// Each step searches the repository. After this many, a member that is reached stands for its whole type.
const MAX_STEPS: usize = 200;

pub(super) struct Pending {
    member: Member,
    mark: Mark,
    is_seed: bool,
    /// If no code names it, it is taken to run unnamed, as an operator or a framework's callback does.
    may_run_unnamed: bool,
}

impl Spread<'_> {
    pub(super) fn sow_member(&mut self, file: FileId, symbol: SymbolId, may_run_unnamed: bool, mark: Mark) {
        let member = Member { file, symbol };
        self.stepped.insert(member);
        self.pending_members[0].push_back(Pending { member, mark, is_seed: true, may_run_unnamed });
    }

    pub(super) fn sow_implementers(&mut self, member: Member, mark: Mark) {
        for used in self.members.uses(member).into_iter().filter(|used| used.kind == UseKind::Implements) {
            let mark = Mark { trail: self.step(used.file, Some(mark.trail)), ..mark };
            self.affect(used.file, 1, Some(used.line), None, mark);
        }
    }

    pub(super) fn follow_members(&mut self) {
        while let Some(Pending { member, mark, is_seed, may_run_unnamed }) = self.pending_members[0].pop_front() {
            let (graph, file) = (self.graph, member.file);
            let facts = graph[file].facts();
            self.member_steps += usize::from(!is_seed);
            if !is_seed && self.member_steps > MAX_STEPS {
                self.taint_enclosure(0, file, declaration_around(facts, member.symbol), mark);
                continue;
            }
            let (possible, certain): (Vec<_>, Vec<_>) =
                self.members.uses(member).into_iter().partition(|used| used.kind == UseKind::Possible);
            self.possible.extend(possible.iter().filter(|_| is_seed).map(|used| Possible {
                file: graph[used.file].path.clone(),
                line: used.line,
                role: graph[used.file].role,
                cause: mark.cause,
            }));
            let name = Name::from(facts.model.full_name(member.symbol));
            for uses in certain.chunk_by(|a, b| a.file == b.file) {
                // Beyond the seed, whatever one use feeds within its file is at one depth.
                let wave = usize::from(is_seed || uses[0].file != file);
                self.affect_by_uses(wave, uses, &name, mark);
            }
            let is_named = certain.iter().any(|used| used.kind != UseKind::Implements);
            if may_run_unnamed && !is_named && !facts.model[member.symbol].flags.has(Flags::PRIVATE) {
                self.taint_enclosure(0, file, declaration_around(facts, member.symbol), mark);
            }
        }
    }

    /// `uses` are in one file.
    fn affect_by_uses(&mut self, wave: usize, uses: &[MemberUse], name: &Name, mark: Mark) {
        let (user, depth) = (uses[0].file, self.depth + 1);
        let mark = Mark { trail: self.step(user, Some(mark.trail)), ..mark };
        let (line, symbol) = (Some(uses[0].line), Some(name.clone()));
        match wave {
            0 => {}
            // The uses in a seed's own file count too.
            _ if depth == 1 => self.note_impact(user, depth, line, symbol, mark),
            _ => self.affect(user, depth, line, symbol, mark),
        }
        if let Some(at) = self.visit(user).impact.filter(|&at| wave == 1 && self.impacts[at].depth == depth) {
            let sites = uses.iter().map(|&MemberUse { line, column, kind, .. }| Site { line, column, kind });
            self.impacts[at].uses.extend(sites);
        }
        // An override must follow, but those who call it do not run the member that it overrides.
        for used in uses.iter().filter(|used| used.kind != UseKind::Implements) {
            for enclosure in enclosures(self.graph[user].facts(), used.line) {
                self.taint_enclosure(wave, user, enclosure, mark);
            }
        }
    }

    fn taint_enclosure(&mut self, wave: usize, file: FileId, enclosure: Enclosure, mark: Mark) {
        match enclosure {
            Enclosure::Member(symbol) => {
                let member = Member { file, symbol };
                if self.stepped.insert(member) {
                    let pending = Pending { member, mark, is_seed: false, may_run_unnamed: true };
                    self.pending_members[wave].push_back(pending);
                }
            }
            Enclosure::Declaration(index) if wave == 0 && self.depth == 0 => {
                self.sow_declaration(file, Item::Declaration(index), mark)
            }
            Enclosure::Declaration(index) => {
                self.taint_exports_of(wave, file, Item::Declaration(index), &[], mark);
                self.follow(wave, file, Item::Declaration(index), mark);
            }
            Enclosure::TopLevel => self.taint(wave, file, Access::WHOLE, mark),
        }
    }
}
