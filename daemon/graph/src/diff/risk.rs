//! The level of a diff, where the kind of each change is known and counts alone prove little.

use nexus_syntax::FileClass;
use nexus_syntax::model::{Flags, SymbolId, SymbolKind};
use rustc_hash::FxHashSet;

use super::{Cause, Change, ChangeKind};
use crate::blast::{Level, Radius, Scope, Seed, Spread, Tally, Verdict};
use crate::check::{Problem, count_by_kind};
use crate::testing::{Role, Search};
use crate::{Graph, Path};

/// Past this many searches for a test, a change counts as tested if a test loads its file.
const MAX_TEST_SEARCHES: usize = 200;
const MAX_NAMED_REASONS: usize = 3;

pub(super) struct Evidence<'e> {
    pub graph: &'e Graph,
    pub seeds: &'e [Seed],
    pub radius: &'e Radius,
    pub problems: &'e [Problem],
    pub possible: &'e [Problem],
    pub touched: FxHashSet<&'e Path>,
    /// Whether any file differs in more than comments and formatting, even if that makes no change.
    pub has_other_code: bool,
    pub scope: Scope,
}

impl Evidence<'_> {
    /// Also fills in which changes are untested.
    pub fn judge(&self, changes: &mut [Change]) -> Verdict {
        if self.scope.listed_tests > 0 {
            self.find_untested(changes);
        }
        let mut reasons = self.dangers(changes);
        let tally = self.radius.reach.tally();
        let is_inert = changes.iter().all(|change| FileClass::of(&change.file) == FileClass::Inert);
        let level = match () {
            () if !reasons.is_empty() => Level::High,
            () if !self.possible.is_empty() => Level::Unknown,
            () if is_inert => Level::Low,
            () => tally.level().min(Level::Medium),
        };
        if let Some(Problem { specifier, file, line, .. }) = self.possible.first() {
            let more = if self.possible.len() > 1 { " and elsewhere" } else { "" };
            reasons.push(format!("{specifier} is gone, and may still be used at {file}:{line}{more}"));
        }
        reasons.push(match () {
            () if self.touched.is_empty() => "nothing has changed".into(),
            () if changes.is_empty() && !self.has_other_code => "only comments and formatting changed".into(),
            () if is_inert && self.has_other_code => "only imports, pragmas or the order of the code changed".into(),
            () if is_inert => "only prose, images or settings for git and editors changed".into(),
            () if level < tally.level() => format!("{}; reach alone is at most MEDIUM", tally.describe()),
            () => tally.describe(),
        });
        let obliging = changes.iter().filter(|change| change.exported && change.kind != ChangeKind::Added);
        let obliging = obliging.filter(|change| !crate::blast::is_manifest(self.graph, &change.file));
        let changed: Vec<_> = obliging.map(|change| self.graph.find(&change.file)).collect();
        if !changed.is_empty() {
            reasons.extend(self.radius.reach.outside_users(self.graph, changed.into_iter().flatten()));
        }
        Verdict { level, reasons }
    }

    fn dangers(&self, changes: &[Change]) -> Vec<String> {
        let reach = &self.radius.reach;
        let mut tallies = vec![Tally::default(); changes.len()];
        let direct = reach.users.iter().map(|(cause, _, role)| (*cause, *role, 1));
        let further = reach.impacts.iter().filter(|it| it.depth > 1).map(|it| (it.cause, it.role, it.depth));
        for (cause, _, depth) in direct.chain(further).filter(|(_, role, _)| *role == Role::Code) {
            tallies[cause as usize].add(depth);
        }
        let lacking = changes.iter().filter_map(|it| Some((it.lacks.as_ref()?, &it.file, it.symbol.as_deref())));
        let mut dangers = Vec::from_iter(lacking.map(|(gone, file, user)| {
            format!("{gone} is gone from {file}, where {} still uses it", user.unwrap_or("top-level code"))
        }));
        for (change, tally) in changes.iter().zip(tallies) {
            let name = change.symbol.as_deref().unwrap_or(&change.file);
            let users = change.obliged.iter().filter(|(_, role)| *role == Role::Code);
            let (obliged, left_alone) =
                (users.clone().count(), users.filter(|it| !self.touched.contains(&it.0)).count());
            // One that must follow is as good as a direct user, however it was reached.
            let is_wide = tally.level() == Level::High;
            if left_alone > 0 && (is_wide || std::iter::repeat_n(1, obliged).collect::<Tally>().level() == Level::High)
            {
                dangers.push(match change.kind {
                    ChangeKind::Signature => {
                        format!("the signature of {name} changed, and {left_alone} of its {obliged} users did not")
                    }
                    _ if change.origin == Cause::Export => {
                        format!("{name} is exported but no longer declared, and has {obliged} users")
                    }
                    _ => format!("{name} was removed, and {left_alone} of its {obliged} users did not change"),
                });
            } else if is_wide && change.untested == Some(true) && change.kind != ChangeKind::Added {
                dangers.push(format!("{name} reaches {} files and no test", tally.files));
            }
        }
        if dangers.len() > MAX_NAMED_REASONS {
            let more = dangers.split_off(MAX_NAMED_REASONS).len();
            dangers.push(format!("{more} more changes like these"));
        }
        for (count, noun) in count_by_kind(self.problems).into_iter().rev() {
            match count {
                0 => {}
                1 => dangers.insert(0, format!("1 {noun} is broken")),
                _ => dangers.insert(0, format!("{count} {noun}s are broken")),
            }
        }
        dangers
    }

    fn find_untested(&self, changes: &mut [Change]) {
        let reach = &self.radius.reach;
        let by_user = reach.users.iter().filter(|(_, _, role)| *role == Role::Test).map(|(cause, ..)| *cause);
        let by_user = by_user.chain(reach.possible.iter().filter(|it| it.role == Role::Test).map(|it| it.cause));
        let tested: FxHashSet<_> =
            by_user.chain(reach.impacts.iter().filter(|it| it.role == Role::Test).map(|it| it.cause)).collect();
        let mut searches = 0;
        let mut loaders = Search::new(self.graph);
        for seed in self.seeds {
            let change = &mut changes[seed.cause as usize];
            if change.untested.is_some() || !self.runs(seed, change) {
                continue;
            }
            let is_tested = tested.contains(&seed.cause)
                || self.radius.test_count > 0 && loaders.is_loaded(seed) && {
                    searches += 1;
                    searches > MAX_TEST_SEARCHES || change.origin == Cause::File || self.reaches_a_test(seed)
                };
            change.untested = Some(!is_tested);
        }
    }

    /// Whether a change is to code that a test could run.
    fn runs(&self, seed: &Seed, change: &Change) -> bool {
        let file = &self.graph[seed.file];
        let is_code = nexus_syntax::Dialect::of(&file.path)
            .is_some_and(|it| it.is_script() && it != nexus_syntax::Dialect::TypeDeclarations);
        is_code
            && file.role == Role::Code
            && !crate::blast::is_manifest(self.graph, &file.path)
            && match change.origin {
                Cause::File => change.kind == ChangeKind::Module,
                Cause::Declaration(index) => !file.facts().declarations[index as usize].kind.is_type(),
                Cause::Member(ref symbols) => {
                    let model = &file.facts().model;
                    let is_only_declared = |id: SymbolId| {
                        model[id].flags.has(Flags::ABSTRACT)
                            || model[id].owner.is_some_and(|owner| model[owner].kind == SymbolKind::Interface)
                    };
                    !symbols.iter().copied().all(is_only_declared)
                }
                _ => false,
            }
    }

    fn reaches_a_test(&self, seed: &Seed) -> bool {
        let mut spread = Spread::new(self.graph, std::slice::from_ref(seed), self.scope.by_file);
        while !spread.is_spent() && spread.tests_found() == 0 {
            spread.advance();
        }
        spread.tests_found() > 0
    }
}
