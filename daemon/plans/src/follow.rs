//! Follows an anchor from one version of the code to a later one.
//!
//! An anchor is a file, some lines or a symbol that a plan cites. A declaration or member is followed by its name and
//! fingerprint, so comments and formatting do not change it. Any other text is followed by a diff of lines, which
//! ignores only indentation.

mod counterpart;
mod destinations;
mod header;
mod lines;
mod member;

use std::sync::Arc;

use nexus_api::workflow::AnchorState;
use nexus_syntax::{Dialect, Entry, Outline};

use self::lines::{Trace, is_blank_or_comment, similarity};
use super::citation::{Lines, Target};

const RENAMED: &str = "it is now called";
const SIGNATURE_CHANGED: &str = "its signature is not the same";
/// Text shorter than this is not searched for in other files, since it would match unrelated code.
const DISTINCTIVE_BYTES: usize = 60;

/// One version of one file.
pub struct Source {
    pub path: String,
    lines: Vec<String>,
    outline: Option<Outline>,
}

/// The later version of the repository, as seen from the earlier one.
pub trait LaterVersion {
    /// Returns the file that was at `path`, wherever it is now.
    fn successor(&self, path: &str) -> Option<Arc<Source>>;
    /// Returns the files that have this line now, and did not before.
    fn gaining(&self, line: &str) -> Vec<Arc<Source>>;
    /// Returns the files that declare `name` now, and did not before.
    fn declaring(&self, name: &str) -> Vec<Arc<Source>>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct AnchorOutcome {
    pub state: AnchorState,
    /// The anchor's present path and target. It is `None` if the anchor is gone.
    pub now: Option<(String, Target)>,
    pub line: Option<u32>,
    pub symbol: Option<String>,
    pub detail: Option<String>,
    /// Whether the name or signature changed, so that what the plan says about the code is probably wrong.
    pub is_breaking: bool,
    /// The files, other than that of `now`, to which some of the cited code has moved.
    pub moved_to: Vec<String>,
}

impl AnchorOutcome {
    pub fn gone(detail: impl Into<Option<String>>) -> Self {
        Self {
            state: AnchorState::Gone,
            now: None,
            line: None,
            symbol: None,
            detail: detail.into(),
            is_breaking: false,
            moved_to: Vec::new(),
        }
    }

    pub fn at(state: AnchorState, path: &str, target: Target) -> Self {
        Self { state, line: target.line(), now: Some((path.into(), target)), ..Self::gone(None) }
    }

    fn of_lines(is_intact: bool, old: (&Source, &Lines), path: &str, lines: Lines) -> Self {
        let state = match is_intact {
            true if path == old.0.path && lines == *old.1 => AnchorState::Same,
            true => AnchorState::Moved,
            false => AnchorState::Changed,
        };
        Self::at(state, path, Target::Lines(lines))
    }

    pub fn is_intact(&self) -> bool {
        self.state <= AnchorState::Moved
    }
}

impl Source {
    pub fn new(path: &str, bytes: &[u8]) -> Self {
        let lines = nexus_syntax::decode(bytes).lines().map(str::to_owned).collect();
        Self {
            path: path.into(),
            lines,
            outline: Dialect::of(path).and_then(|dialect| nexus_syntax::outline(bytes, dialect)),
        }
    }

    pub fn declares(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    pub fn has_line(&self, line: &str) -> bool {
        self.lines.iter().any(|known| known.trim() == line)
    }

    /// Returns the ranges of code that this version has and `earlier` lacks.
    pub fn additions(&self, earlier: Option<&Self>) -> Vec<Lines> {
        let (before, after) =
            (earlier.map(|source| source.slice(&source.all())).unwrap_or_default(), self.slice(&self.all()));
        let added =
            nexus_files::text::diff(&before, &after).into_iter().filter(|op| op.tag() != similar::DiffTag::Equal);
        let code = |op: similar::DiffOp| {
            let mut filled = op.new_range().filter(|&at| !is_blank_or_comment(after[at])).map(|at| at as u32 + 1);
            let first = filled.next()?;
            Some(first..=filled.next_back().unwrap_or(first))
        };
        added.filter_map(code).collect()
    }

    fn entries(&self) -> &[Entry] {
        self.outline.as_ref().map_or(&[], |outline| &outline.entries)
    }

    /// Lists the name and lines of each declaration and member.
    fn declarations(&self) -> impl Iterator<Item = (&str, &Lines)> {
        self.entries().iter().flat_map(|entry| {
            let members = entry.members.iter().map(|member| (member.name.as_str(), &member.span));
            entry.spans.iter().map(|span| (entry.name.as_str(), span)).chain(members)
        })
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.entries().iter().position(|entry| entry.name == name)
    }

    fn text_of(&self, entry: &Entry) -> String {
        entry.spans.iter().flat_map(|span| self.slice(span)).collect::<Vec<_>>().join("\n")
    }

    /// Returns the lines that a target stands for, or the reason that the file does not have it.
    pub fn locate(&self, target: &Target) -> Result<Lines, String> {
        let count = self.lines.len() as u32;
        match target {
            Target::File => Ok(1..=count),
            Target::Lines(lines) if (1..=count).contains(lines.start()) => Ok(*lines.start()..=count.min(*lines.end())),
            Target::Lines(lines) => Err(format!("{} has no line {}; it has {count}", self.path, lines.start())),
            Target::Symbol(name) => {
                self.line_of(name).map(|line| line..=line).ok_or_else(|| format!("{} has no {name}", self.path))
            }
        }
    }

    fn line_of(&self, name: &str) -> Option<u32> {
        let (owner, last) =
            name.rsplit_once(['.', ':']).map_or(("", name), |(owner, last)| (owner.trim_end_matches(':'), last));
        let declared = |name: &str| self.position(name).map(|at| *self.entries()[at].spans[0].start());
        let owners = self.entries().iter().filter(|entry| owner.is_empty() || entry.name == owner);
        let member = owners.flat_map(|entry| &entry.members).find(|member| member.name == last);
        let mentions = |line: &&String| !is_blank_or_comment(line) && lines::words(line).any(|word| word == last);
        let mentioned = || self.lines.iter().position(|line| mentions(&line)).map(|at| at as u32 + 1);
        declared(name).or(member.map(|member| *member.span.start())).or_else(|| declared(last)).or_else(mentioned)
    }

    pub fn follow(&self, target: &Target, later: &impl LaterVersion) -> AnchorOutcome {
        let lines = match self.locate(target) {
            Ok(lines) => lines,
            Err(cause) => return AnchorOutcome::gone(format!("it was not there to begin with: {cause}")),
        };
        let mut outcome = match target {
            Target::File => match later.successor(&self.path) {
                Some(new) if new.lines != self.lines => {
                    AnchorOutcome::at(AnchorState::Changed, &new.path, Target::File)
                }
                Some(new) if new.path != self.path => AnchorOutcome::at(AnchorState::Moved, &new.path, Target::File),
                Some(new) => AnchorOutcome::at(AnchorState::Same, &new.path, Target::File),
                None => AnchorOutcome::gone(None),
            },
            Target::Lines(_) => self.follow_lines(&lines, None, later),
            Target::Symbol(name) => self.follow_symbol(name, &lines, later),
        };
        if !outcome.is_intact() {
            let is_other = |file: &String| outcome.now.as_ref().is_none_or(|(path, _)| path != file);
            outcome.moved_to = self.destinations(&lines, later).into_iter().filter(is_other).collect();
        }
        outcome
    }

    fn follow_symbol(&self, name: &str, lines: &Lines, later: &impl LaterVersion) -> AnchorOutcome {
        let mut outcome = self.follow_lines(lines, Some(name), later);
        let Some((path, target)) = &mut outcome.now else { return outcome };
        if outcome.detail.as_ref().is_some_and(|detail| detail.starts_with(RENAMED)) {
            return outcome;
        }
        *target = Target::Symbol(name.into());
        let is_lost = |new: Arc<Source>| new.path == *path && new.line_of(name).is_none();
        if later.successor(&self.path).is_some_and(is_lost) {
            return AnchorOutcome::gone(None);
        } else if outcome.state == AnchorState::Moved && *path == self.path {
            // A symbol that moves within its file counts as unchanged, since the citation is still right.
            outcome.state = AnchorState::Same;
        }
        outcome
    }

    fn follow_lines(&self, lines: &Lines, name: Option<&str>, later: &impl LaterVersion) -> AnchorOutcome {
        let successor = later.successor(&self.path);
        let spans = || {
            self.entries()
                .iter()
                .flat_map(|entry| entry.spans.iter().enumerate().map(move |(at, span)| (entry, at, span)))
        };
        let around = spans().filter(|(.., span)| span.contains(lines.start()) && span.contains(lines.end()));
        let around = around.min_by_key(|(entry, _, span)| {
            (Some(entry.name.as_str()) != name, span.start() != lines.start(), span.end() - span.start())
        });
        // A file with a syntax error has no declarations, though their lines may all still be there.
        let is_unparsable = successor.as_ref().is_some_and(|new| new.outline.is_none());
        let symbol = around.map(|(entry, ..)| entry.name.to_string());
        if let Some(new) = successor.as_ref().filter(|new| new.lines == self.lines) {
            return AnchorOutcome { symbol, ..AnchorOutcome::of_lines(true, (self, lines), &new.path, lines.clone()) };
        }
        if lines.start() == lines.end()
            && let Some(outcome) = self.follow_header_line(*lines.start(), name, later)
        {
            return AnchorOutcome { symbol, ..outcome };
        }
        let outcome = match around {
            Some((entry, part, _)) if !is_unparsable => self.follow_within(entry, part, lines, successor, later),
            _ => {
                let by_text =
                    self.follow_text(lines, successor.as_deref().map(|new| (self.all(), new, new.all())), later);
                let covered: Vec<_> =
                    spans().filter(|(.., span)| span.start() <= lines.end() && lines.start() <= span.end()).collect();
                if by_text.is_intact() || is_unparsable || covered.is_empty() {
                    by_text
                } else {
                    self.follow_several(&covered, lines, successor, later)
                }
            }
        };
        AnchorOutcome { symbol: outcome.symbol.clone().or(symbol), ..outcome }
    }

    /// Follows lines that lie within one declaration. The line with its name stands for the whole declaration.
    fn follow_within(
        &self,
        entry: &Entry,
        part: usize,
        lines: &Lines,
        successor: Option<Arc<Source>>,
        later: &impl LaterVersion,
    ) -> AnchorOutcome {
        let span = &entry.spans[part];
        let head = self.name_line(&entry.name, span);
        let (is_head, is_whole) = (*lines == (head..=head), lines == span);
        let Some(found) = self.counterpart(entry, successor, later) else {
            return if is_head || is_whole { AnchorOutcome::gone(None) } else { self.follow_text(lines, None, later) };
        };
        let (new, new_entry) = (&*found.source, found.entry());
        let new_span =
            self.closest_span(span, new, new_entry, (new_entry.spans.len() == entry.spans.len()).then_some(part));
        let is_intact = self.is_same(entry, &found);
        if !is_head && !is_whole {
            if let Some(outcome) = self.follow_member(entry, lines, &found) {
                return outcome;
            }
            let outcome = self.follow_text(lines, Some((span.clone(), new, new_span.clone())), later);
            return if is_intact && !outcome.is_intact() {
                AnchorOutcome::of_lines(true, (self, lines), &new.path, self.trace(lines, span, new, new_span).lines)
            } else {
                outcome
            };
        }
        let line = new.name_line(&new_entry.name, new_span);
        let outcome = AnchorOutcome::of_lines(
            is_intact,
            (self, lines),
            &new.path,
            if is_head { line..=line } else { new_span.clone() },
        );
        let detail = if new_entry.name != entry.name {
            Some(format!("{RENAMED} {}", new_entry.name))
        } else if is_intact || new_entry.fingerprint.only_extends(&entry.fingerprint) {
            None
        } else {
            Some(SIGNATURE_CHANGED.into())
        };
        AnchorOutcome { is_breaking: detail.is_some(), detail, ..outcome }
    }

    /// Follows a range that spans several declarations, and whose text has changed.
    fn follow_several(
        &self,
        covered: &[(&Entry, usize, &Lines)],
        lines: &Lines,
        successor: Option<Arc<Source>>,
        later: &impl LaterVersion,
    ) -> AnchorOutcome {
        let follow = |&(entry, part, span): &(&Entry, usize, &Lines)| {
            let shared = *span.start().max(lines.start())..=*span.end().min(lines.end());
            self.follow_within(entry, part, &shared, successor.clone(), later)
        };
        let outcomes: Vec<_> = covered.iter().map(follow).collect();
        let mut places = outcomes.iter().filter_map(|outcome| match &outcome.now {
            Some((path, Target::Lines(lines))) => Some((path, lines)),
            _ => None,
        });
        let Some((path, first)) = places.next() else { return AnchorOutcome::gone(None) };
        let (together, apart): (Vec<_>, Vec<_>) = places.partition(|(other, _)| *other == path);
        let now = together
            .iter()
            .fold(first.clone(), |all, (_, range)| *all.start().min(range.start())..=*all.end().max(range.end()));
        // The range may start with the doc comment of its first declaration.
        let top = self.follow_header_line(*lines.start(), None, later);
        let top = top.filter(|top| top.now.as_ref().is_some_and(|(other, _)| other == path)).and_then(|top| top.line);
        let now = top.map_or(*now.start(), |top| top.min(*now.start()))..=*now.end();
        let is_loose_code = |line: u32| {
            !covered.iter().any(|(.., span)| span.contains(&line))
                && !is_blank_or_comment(&self.lines[line as usize - 1])
        };
        let is_intact =
            apart.is_empty() && outcomes.iter().all(AnchorOutcome::is_intact) && !lines.clone().any(is_loose_code);
        let broken = outcomes.iter().find(|outcome| outcome.is_breaking);
        AnchorOutcome {
            is_breaking: broken.is_some(),
            detail: broken.and_then(|outcome| outcome.detail.clone()),
            ..AnchorOutcome::of_lines(is_intact, (self, lines), path, now)
        }
    }

    /// Follows lines as plain text. `within` holds a part of this file, the later file, and what the part became there.
    fn follow_text(
        &self,
        lines: &Lines,
        within: Option<(Lines, &Source, Lines)>,
        later: &impl LaterVersion,
    ) -> AnchorOutcome {
        let subject = if lines.start() == lines.end() { self.block_at(*lines.start()) } else { lines.clone() };
        let shaped = |now: Lines| if subject == *lines { now } else { *now.start()..=*now.start() };
        let traced = within.as_ref().map(|(part, new, new_part)| (*new, self.trace(&subject, part, new, new_part)));
        if let Some((new, Trace { lines: now, is_intact: true, .. })) = traced {
            return AnchorOutcome::of_lines(true, (self, lines), &new.path, shaped(now));
        }
        // A diff does not notice a block that has moved, so the text is searched for in this file and in others.
        let text = self.slice(&subject);
        let longest =
            text.iter().max_by_key(|line| line.len()).filter(|_| text.concat().len() >= DISTINCTIVE_BYTES / 2);
        let is_rewritten = traced.as_ref().is_some_and(|(_, trace)| trace.has_remains);
        if let Some(longest) = longest.filter(|_| self.find(&text).len() == 1) {
            let elsewhere = if is_rewritten || text.concat().len() < DISTINCTIVE_BYTES {
                Vec::new()
            } else {
                later.gaining(longest)
            };
            let mut homes = later.successor(&self.path).into_iter().chain(elsewhere);
            let sole = |home: Arc<Source>| <[Lines; 1]>::try_from(home.find(&text)).ok().map(|[found]| (home, found));
            if let Some((home, found)) = homes
                .find_map(sole)
                .filter(|(home, found)| subject == *lines || home.block_at(*found.start()) == *found)
            {
                return AnchorOutcome::of_lines(true, (self, lines), &home.path, shaped(found));
            }
        }
        match traced {
            Some((new, trace)) if is_rewritten => {
                AnchorOutcome::of_lines(false, (self, lines), &new.path, shaped(trace.lines))
            }
            _ => AnchorOutcome::gone(None),
        }
    }

    /// Finds which of the overloads or `impl` blocks of `entry` the code at `span` became.
    fn closest_span<'e>(&self, span: &Lines, new: &Source, entry: &'e Entry, same_place: Option<usize>) -> &'e Lines {
        let old = self.slice(span).join("\n");
        let score = |at: usize| {
            if entry.spans.len() == 1 { 1.0 } else { similarity(&old, &new.slice(&entry.spans[at]).join("\n")) }
        };
        let best = (0..entry.spans.len()).map(|at| (score(at), Some(at) == same_place, at));
        &entry.spans[best.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map_or(0, |best| best.2)]
    }
}
