//! Converts an outcome to the API's types, within the limits that the question sets.

use std::time::Duration;

use nexus_api::memory::Lesson;
use nexus_api::{self as api, BlastEdge, BlastReport, Format, Question, TestsReport, Totals};
use nexus_graph::Path;
use nexus_graph::blast::{Blind, Impact, Reach, Site};
use nexus_graph::diff::{Change, ChangeKind, Followers};
use nexus_graph::members::UseKind;
use nexus_graph::testing::{self, AffectedTest, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::features::analysis::{Outcome, defect, level, possible_use, uncertainty};
use crate::index::WorkTree;

/// The length of each list in a brief report. No brief rendering shows more entries.
const BRIEF_ENTRIES: usize = 16;
const BRIEF_TESTS: usize = 12;

/// How long a report waits for git's history. A daemon waits briefly, since it can finish before the next question. A
/// process that lives for one command waits longer.
const HISTORY_WAIT: Duration = Duration::from_millis(150);
const HISTORY_WAIT_WITHOUT_DAEMON: Duration = Duration::from_secs(10);

/// Returns how many entries each list of a report has. Markdown gets all, since its diagram groups every impact.
pub fn list_cap(question: &Question) -> usize {
    question.cap(if question.format() == Format::Markdown { usize::MAX } else { BRIEF_ENTRIES })
}

fn test(test: &AffectedTest) -> api::AffectedTest {
    api::AffectedTest { file: test.file.to_string(), depth: test.symbol_depth, distance: test.distance }
}

fn member_use(&Site { line, column, kind }: &Site) -> Option<api::MemberUse> {
    let kind = match kind {
        UseKind::Bound => api::UseKind::Bound,
        UseKind::Dispatched => api::UseKind::Dispatched,
        UseKind::Implements => api::UseKind::Implements,
        UseKind::Possible => return None,
    };
    Some(api::MemberUse { line, column, kind })
}

fn place(file: &Path, line: u32) -> api::PossibleUse {
    api::PossibleUse { file: file.to_string(), line, message: None }
}

/// Whether a change makes its users change too. A private symbol counts only if some of its uses still need work.
fn requires_updates(change: &Change) -> bool {
    let Followers { broken, left_alone, .. } = &change.followers;
    change.obliges() && (change.exported || !broken.is_empty() || !left_alone.is_empty())
}

fn first<'a, T: 'a, U>(cap: usize, items: impl IntoIterator<Item = &'a T>, convert: impl Fn(&'a T) -> U) -> Vec<U> {
    items.into_iter().take(cap).map(convert).collect()
}

impl Outcome {
    pub fn tests_report(&self, tree: &WorkTree, question: &Question) -> TestsReport {
        let all = &self.radius.tests;
        let listed = &all[..all.len().min(question.cap(BRIEF_TESTS))];
        let (commands, without_runner) =
            testing::commands(&tree.graph, listed.iter().map(|test| &*test.file), &self.files);
        TestsReport {
            tests: listed.iter().map(test).collect(),
            total: self.radius.test_count,
            commands,
            without_runner: without_runner.into_iter().map(str::to_owned).collect(),
            // A depth limit does not apply here, because tests are found file by file to any depth.
            uncertainties: self.uncertainties.iter().filter(|gap| gap.kind != Blind::Depth).map(uncertainty).collect(),
        }
    }

    pub(super) fn report(
        &self,
        tree: &mut WorkTree,
        lessons: (Vec<Lesson>, usize),
        question: &Question,
    ) -> BlastReport {
        let cap = list_cap(question);
        let reach = &self.radius.reach;
        let mut notes = self.notes.clone();
        let mut co_changes = self.co_changes(tree, &mut notes);
        let (lessons, relevant_lessons) = lessons;
        let is_code = |impact: &&Impact| impact.role == Role::Code;
        let of_targets = reach.possible.iter().map(|possible| place(&possible.file, possible.line));
        let mut possible: Vec<_> = self.possible.iter().map(possible_use).chain(of_targets).collect();
        let mut listed = FxHashSet::default();
        possible.retain(|place| listed.insert((place.file.clone(), place.line)));
        let totals = Totals {
            files: self.files.len(),
            changes: self.changes.len(),
            obliging: self.changes.iter().filter(|change| requires_updates(change)).count(),
            untested: self.changes.iter().filter(|change| change.untested == Some(true)).count(),
            impacts: reach.impacts.len(),
            users: reach.impacts.iter().filter(is_code).filter(|impact| !impact.type_only).count(),
            type_only: reach.impacts.iter().filter(is_code).filter(|impact| impact.type_only).count(),
            support: reach.impacts.iter().filter(|impact| impact.role == Role::Support).count(),
            possible: possible.len(),
            barrels: reach.barrels.len(),
            problems: self.problems.len(),
            tests: self.radius.test_count,
            co_changes: co_changes.len(),
            leads: self.mentions.len(),
            lessons: relevant_lessons,
            uncertainties: self.uncertainties.len(),
        };
        co_changes.truncate(cap);
        possible.truncate(cap);
        let is_text = matches!(question.format(), Format::Text | Format::Spans);
        let impacts = self.listed_impacts(cap, is_text);
        BlastReport {
            root: tree.root.display().to_string(),
            level: level(self.verdict.level),
            score: reach.tally().score,
            reasons: self.verdict.reasons.clone(),
            complete: self.uncertainties.is_empty(),
            files: first(cap, &self.files, ToString::to_string),
            targets: self.targets.clone(),
            base: self.base.clone(),
            depth: self.scope.depth,
            cut_off: reach.is_cut_off,
            changes: self.changes(cap, is_text),
            edges: if is_text { Vec::new() } else { edges(reach, &impacts) },
            impacts: impacts.into_iter().map(|impact| self.impact(impact)).collect(),
            possible,
            barrels: first(cap, &reach.barrels, ToString::to_string),
            problems: self.defects(cap, is_text),
            tests: first(cap, &self.radius.tests, test),
            co_changes,
            leads: first(cap, &self.mentions, ToString::to_string),
            lessons,
            uncertainties: first(cap, &self.uncertainties, uncertainty),
            notes,
            totals,
        }
    }

    fn co_changes(&self, tree: &mut WorkTree, notes: &mut Vec<String>) -> Vec<api::CoChange> {
        let wait = if tree.is_transient { HISTORY_WAIT_WITHOUT_DAEMON } else { HISTORY_WAIT };
        let Some(git) = tree.git.as_mut().ok().filter(|_| self.base.is_some() && !self.files.is_empty()) else {
            return Vec::new();
        };
        if git.head().ok().and_then(|head| head.commit).is_some_and(|head| !git.history.advance(head, wait)) {
            notes.push("git's history is still being read, so files that usually change too are not listed yet".into());
        }
        git.history.missing_partners(&self.files, |path| tree.graph.find(path).is_some())
    }

    /// Selects the impacts to list. Text shows each group under its own heading, so there `cap` applies to each group.
    fn listed_impacts(&self, cap: usize, is_grouped: bool) -> Vec<&Impact> {
        let impacts = self.radius.reach.impacts.iter();
        let group =
            |impact: &Impact| (impact.role != Role::Code, is_grouped && impact.role == Role::Support, impact.type_only);
        let mut ranked: Vec<_> = impacts.map(|impact| (group(impact), self.touches(impact), impact)).collect();
        ranked.sort_by_key(|(group, touched, _)| (*group, *touched));
        let groups = ranked.chunk_by(|a, b| !is_grouped || a.0 == b.0).flat_map(|group| group.iter().take(cap));
        groups.map(|(.., impact)| *impact).collect()
    }

    fn touches(&self, impact: &Impact) -> bool {
        self.base.is_some() && self.files.binary_search(&impact.file).is_ok()
    }

    fn impact(&self, impact: &Impact) -> api::Impact {
        let (via, via_omitted) = self.radius.reach.via(impact);
        api::Impact {
            file: impact.file.to_string(),
            depth: impact.depth,
            via: via.into_iter().map(ToString::to_string).collect(),
            via_omitted,
            direct: impact.depth == 1,
            test: impact.role != Role::Code,
            support: impact.role == Role::Support,
            type_only: impact.type_only,
            touched: self.touches(impact),
            line: impact.line,
            symbol: impact.symbol.as_ref().map(ToString::to_string),
            uses: impact.uses.iter().filter_map(member_use).collect(),
        }
    }

    /// Selects the problems to list. Text shows them under their changes, so there `cap` applies to each change.
    fn defects(&self, cap: usize, is_grouped: bool) -> Vec<api::Defect> {
        let caused =
            |change: &'_ Change| Vec::from_iter(change.followers.broken.iter().map(|&at| (at, subject(change))));
        let (causes, mut listed) = (FxHashMap::from_iter(self.changes.iter().flat_map(caused)), FxHashMap::default());
        let has_room = |(at, _): &(usize, _)| {
            let count = listed.entry(causes.get(at).filter(|_| is_grouped)).or_insert(0);
            *count += 1;
            *count <= cap
        };
        let problems = self.problems.iter().enumerate().filter(has_room);
        problems.map(|(at, problem)| api::Defect { change: causes.get(&at).cloned(), ..defect(problem) }).collect()
    }

    fn changes(&self, cap: usize, is_grouped: bool) -> Vec<api::Change> {
        let users = |cause| self.radius.reach.users_of(cause).len();
        let mut ranked: Vec<(&Change, usize)> =
            self.changes.iter().zip(0..).map(|(change, cause)| (change, users(cause))).collect();
        ranked.sort_by_key(|&(change, users)| {
            let work =
                (change.followers.broken.is_empty(), change.followers.left_alone.is_empty(), !requires_updates(change));
            (work, users == 0, !change.exported, change.kind, std::cmp::Reverse(users))
        });
        let obliging = ranked.iter().filter(|(change, _)| is_grouped && requires_updates(change)).count();
        let (head, rest) = ranked.split_at(ranked.len().min(cap.saturating_add(obliging)));
        let untested = rest.iter().filter(|(change, _)| is_grouped && change.untested == Some(true)).take(cap);
        let convert = |&(change, users): &(&Change, usize)| api::Change {
            file: change.file.to_string(),
            symbol: change.symbol.as_ref().map(ToString::to_string),
            kind: match change.kind {
                ChangeKind::Added => api::ChangeKind::Added,
                ChangeKind::Removed => api::ChangeKind::Removed,
                ChangeKind::Signature => api::ChangeKind::Signature,
                ChangeKind::Body => api::ChangeKind::Body,
                ChangeKind::Module => api::ChangeKind::Module,
            },
            line: change.line,
            exported: change.exported,
            compatible: change.compatible,
            before: change.before.clone(),
            after: change.after.clone(),
            renamed_to: change.renamed_to.as_ref().map(ToString::to_string),
            uses: requires_updates(change).then(|| api::Uses {
                broken: change.followers.broken.len(),
                updated: change.followers.updated,
                not_updated: change.followers.left_alone.len(),
                to_check: first(cap, &change.followers.left_alone, |(_, file, line)| place(file, *line)),
            }),
            renamed_from: self.former_paths.get(&change.file).filter(|_| change.is_move()).map(ToString::to_string),
            users,
            untested: change.untested == Some(true),
        };
        head.iter().chain(untested).map(convert).collect()
    }
}

fn subject(change: &Change) -> String {
    format!("{}#{}", change.file, change.symbol.as_deref().unwrap_or_default())
}

fn edges(reach: &Reach, impacts: &[&Impact]) -> Vec<BlastEdge> {
    let mut by_depth = impacts.to_vec();
    by_depth.sort_by_key(|impact| impact.depth);
    let links = reach.links(by_depth.into_iter()).into_iter();
    links.map(|(from, to, depth)| BlastEdge { from: from.to_string(), to: to.to_string(), depth }).collect()
}
