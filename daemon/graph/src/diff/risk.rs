//! Rates the risk of a diff, mainly by what it breaks and only then by how many files it affects.

use nexus_syntax::FileClass;
use nexus_syntax::model::{Flags, SymbolId, SymbolKind};
use rustc_hash::FxHashSet;

use super::{Cause, Change, ChangeKind};
use crate::Graph;
use crate::blast::{Level, Radius, Scope, Seed, Spread, Verdict};
use crate::check::{Lack, Problem, count_by_kind};
use crate::testing::{Role, Search};

/// After this many searches for a test, a change counts as tested if any test loads its file.
const MAX_TEST_SEARCHES: usize = 200;
const MAX_NAMED_REASONS: usize = 3;

pub(super) struct Evidence<'e> {
    pub graph: &'e Graph,
    pub seeds: &'e [Seed],
    pub radius: &'e Radius,
    pub problems: &'e [Problem],
    pub possible: &'e [Problem],
    pub is_empty: bool,
    /// Whether any file differs in more than comments and formatting, even if that produced no [`Change`].
    pub has_code_changes: bool,
    pub scope: Scope,
}

impl Evidence<'_> {
    /// Returns the risk level with its reasons. Also sets [`Change::untested`].
    pub fn judge(&self, changes: &mut [Change]) -> Verdict {
        if self.scope.listed_tests > 0 {
            self.find_untested(changes);
        }
        let (mut reasons, doubts) = (self.breaks(), self.doubts(changes));
        let tally = self.radius.reach.tally();
        let is_inert = changes.iter().all(|change| FileClass::of(&change.file) == FileClass::Inert);
        let level = if !reasons.is_empty() {
            Level::High
        } else if !doubts.is_empty() {
            Level::Unknown
        } else if is_inert {
            Level::Low
        } else {
            tally.level().min(Level::Medium)
        };
        reasons.extend(doubts);
        reasons.push(if self.is_empty {
            "nothing has changed".into()
        } else if changes.is_empty() && !self.has_code_changes {
            "only comments and formatting changed".into()
        } else if is_inert && self.has_code_changes {
            "only imports, pragmas or the order of the code changed".into()
        } else if is_inert {
            "only prose, images or settings for git and editors changed".into()
        } else {
            tally.describe()
        });
        let exported = changes.iter().filter(|change| change.exported && change.kind != ChangeKind::Added);
        let exported = exported.filter(|change| !crate::blast::is_manifest(self.graph, &change.file));
        let changed: Vec<_> = exported.map(|change| self.graph.find(&change.file)).collect();
        if !changed.is_empty() {
            reasons.extend(self.radius.reach.outside_users(self.graph, changed.into_iter().flatten()));
        }
        Verdict { level, reasons }
    }

    fn breaks(&self) -> Vec<String> {
        let counts = count_by_kind(self.problems).into_iter().filter(|(count, _)| *count > 0);
        let say = |(count, noun)| {
            if count == 1 { format!("1 {noun} is broken") } else { format!("{count} {noun}s are broken") }
        };
        counts.map(say).collect()
    }

    /// Describes what may be broken. Uses in tests are left out, since running the tests settles those.
    fn doubts(&self, changes: &[Change]) -> Vec<String> {
        let of_change = |change: &Change| {
            let (_, file, line) = change.followers.left_alone.first().filter(|(role, ..)| *role == Role::Code)?;
            let name = change.symbol.as_deref()?;
            let what_happened = match change.kind {
                ChangeKind::Added => format!("{name} is new and must be handled"),
                ChangeKind::Removed => format!("{name} is gone"),
                _ => format!("the signature of {name} changed"),
            };
            Some(format!("{what_happened}, and {file}:{line} was not updated"))
        };
        let of_possible = |problem: &Problem| match problem.lack {
            Lack::Conformance(_) => {
                format!("{}:{} may no longer implement {}", problem.file, problem.line, problem.specifier)
            }
            Lack::Mention(_) => {
                format!("{}:{} leaves out {}, which it may need", problem.file, problem.line, problem.specifier)
            }
            _ => format!("{} is gone, and may still be used at {}:{}", problem.specifier, problem.file, problem.line),
        };
        let mut doubts: Vec<_> =
            self.possible.first().map(of_possible).into_iter().chain(changes.iter().filter_map(of_change)).collect();
        if doubts.len() > MAX_NAMED_REASONS {
            let more = doubts.split_off(MAX_NAMED_REASONS - 1).len();
            doubts.push(format!("{more} more changes like these"));
        }
        doubts
    }

    fn find_untested(&self, changes: &mut [Change]) {
        let reach = &self.radius.reach;
        let by_user = reach.users.iter().filter(|(_, _, role)| *role == Role::Test).map(|(cause, ..)| *cause);
        let by_user =
            by_user.chain(reach.possible.iter().filter(|used| used.role == Role::Test).map(|used| used.cause));
        let tested: FxHashSet<_> = by_user
            .chain(reach.impacts.iter().filter(|impact| impact.role == Role::Test).map(|impact| impact.cause))
            .collect();
        let mut searches = 0;
        let mut loaders = Search::new(self.graph);
        for seed in self.seeds {
            let change = &mut changes[seed.cause as usize];
            if change.untested.is_some() || !self.is_runnable(seed, change) {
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

    /// Whether the change is to code that a test could run, unlike a type or a manifest.
    fn is_runnable(&self, seed: &Seed, change: &Change) -> bool {
        let file = &self.graph[seed.file];
        let is_code = nexus_syntax::Dialect::of(&file.path)
            .is_some_and(|dialect| dialect.is_script() && dialect != nexus_syntax::Dialect::TypeDeclarations);
        is_code
            && file.role == Role::Code
            && !crate::blast::is_manifest(self.graph, &file.path)
            && match change.origin {
                Cause::File => change.kind == ChangeKind::Module,
                Cause::Declaration(index) => !file.facts().declarations[index as usize].kind.is_type(),
                Cause::Member(ref symbols) => {
                    let model = &file.facts().model;
                    let is_only_declared = |id: SymbolId| {
                        !matches!(model[id].kind, SymbolKind::Function | SymbolKind::Constructor)
                            || model[id].flags.has(Flags::ABSTRACT)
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
