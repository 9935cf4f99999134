//! Follows an anchor from one version of the code to a later one.
//!
//! A declaration or member is followed by its name and fingerprint, so comments and formatting do not change
//! it. All else is followed by a diff of lines, in which only indentation is ignored.

mod counterpart;
mod destinations;
mod header;
mod lines;
mod member;

use std::sync::Arc;

use nexus_api::workflow::AnchorState;
use nexus_syntax::{Dialect, Entry, Outline};

use self::lines::{Trace, is_remark, similarity};
use super::citation::{Lines, Target};

const RENAMED: &str = "it is now called";
const RESIGNED: &str = "its signature is not the same";
/// Shorter text is found in unrelated places.
const DISTINCTIVE_BYTES: usize = 60;

/// One version of one file.
pub struct Source {
    pub path: String,
    lines: Vec<String>,
    outline: Option<Outline>,
}

/// The later version of the repository, as seen from the earlier one.
pub trait Later {
    /// The file that was at `path`, wherever it is now.
    fn successor(&self, path: &str) -> Option<Arc<Source>>;
    /// The files that have a line now, and did not before.
    fn gaining(&self, line: &str) -> Vec<Arc<Source>>;
    /// The files that declare `name` now, and did not before.
    fn declaring(&self, name: &str) -> Vec<Arc<Source>>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fate {
    pub state: AnchorState,
    /// The path, and the anchor as it would be written there.
    pub now: Option<(String, Target)>,
    pub line: Option<u32>,
    pub symbol: Option<String>,
    pub detail: Option<String>,
    /// Its name or signature changed, so what was written about it is likely to be wrong.
    pub is_breaking: bool,
    /// Files other than that of `now` to which some of the cited code has moved.
    pub moved_to: Vec<String>,
}

impl Fate {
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

    /// The stretches of code that this version has and `earlier` lacks.
    pub fn additions(&self, earlier: Option<&Self>) -> Vec<Lines> {
        let (before, after) = (earlier.map(|it| it.slice(&it.all())).unwrap_or_default(), self.slice(&self.all()));
        let added =
            nexus_files::text::diff(&before, &after).into_iter().filter(|op| op.tag() != similar::DiffTag::Equal);
        let code = |op: similar::DiffOp| {
            let mut filled = op.new_range().filter(|&at| !is_remark(after[at])).map(|at| at as u32 + 1);
            let first = filled.next()?;
            Some(first..=filled.next_back().unwrap_or(first))
        };
        added.filter_map(code).collect()
    }

    fn entries(&self) -> &[Entry] {
        self.outline.as_ref().map_or(&[], |outline| &outline.entries)
    }

    /// The name and lines of each declaration and member.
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

    /// The lines that a target stands for, or why there are none.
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
        let mentions = |line: &&String| !is_remark(line) && lines::words(line).any(|word| word == last);
        let mentioned = || self.lines.iter().position(|line| mentions(&line)).map(|at| at as u32 + 1);
        declared(name).or(member.map(|member| *member.span.start())).or_else(|| declared(last)).or_else(mentioned)
    }

    pub fn follow(&self, target: &Target, later: &impl Later) -> Fate {
        let lines = match self.locate(target) {
            Ok(lines) => lines,
            Err(cause) => return Fate::gone(format!("it was not there to begin with: {cause}")),
        };
        let mut fate = match target {
            Target::File => match later.successor(&self.path) {
                Some(new) if new.lines != self.lines => Fate::at(AnchorState::Changed, &new.path, Target::File),
                Some(new) if new.path != self.path => Fate::at(AnchorState::Moved, &new.path, Target::File),
                Some(new) => Fate::at(AnchorState::Same, &new.path, Target::File),
                None => Fate::gone(None),
            },
            Target::Lines(_) => self.follow_lines(&lines, None, later),
            Target::Symbol(name) => self.follow_symbol(name, &lines, later),
        };
        if !fate.is_intact() {
            let is_other = |file: &String| fate.now.as_ref().is_none_or(|(path, _)| path != file);
            fate.moved_to = self.destinations(&lines, later).into_iter().filter(is_other).collect();
        }
        fate
    }

    fn follow_symbol(&self, name: &str, lines: &Lines, later: &impl Later) -> Fate {
        let mut fate = self.follow_lines(lines, Some(name), later);
        let Some((path, target)) = &mut fate.now else { return fate };
        if fate.detail.as_ref().is_some_and(|detail| detail.starts_with(RENAMED)) {
            return fate;
        }
        *target = Target::Symbol(name.into());
        let is_lost = |new: Arc<Source>| new.path == *path && new.line_of(name).is_none();
        if later.successor(&self.path).is_some_and(is_lost) {
            return Fate::gone(None);
        } else if fate.state == AnchorState::Moved && *path == self.path {
            // A name stays right wherever in its file it goes.
            fate.state = AnchorState::Same;
        }
        fate
    }

    fn follow_lines(&self, lines: &Lines, name: Option<&str>, later: &impl Later) -> Fate {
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
        // A half-typed file has no declarations, though it may have all their lines.
        let is_half_typed = successor.as_ref().is_some_and(|new| new.outline.is_none());
        let symbol = around.map(|(entry, ..)| entry.name.to_string());
        if let Some(new) = successor.as_ref().filter(|new| new.lines == self.lines) {
            return Fate { symbol, ..Fate::of_lines(true, (self, lines), &new.path, lines.clone()) };
        }
        if lines.start() == lines.end()
            && let Some(fate) = self.follow_header_line(*lines.start(), name, later)
        {
            return Fate { symbol, ..fate };
        }
        let fate = match around {
            Some((entry, part, _)) if !is_half_typed => self.follow_within(entry, part, lines, successor, later),
            _ => {
                let by_text =
                    self.follow_text(lines, successor.as_deref().map(|new| (self.all(), new, new.all())), later);
                let covered: Vec<_> =
                    spans().filter(|(.., span)| span.start() <= lines.end() && lines.start() <= span.end()).collect();
                if by_text.is_intact() || is_half_typed || covered.is_empty() {
                    by_text
                } else {
                    self.follow_several(&covered, lines, successor, later)
                }
            }
        };
        Fate { symbol: fate.symbol.clone().or(symbol), ..fate }
    }

    /// Lines that lie in one declaration. The line with its name stands for all of it.
    fn follow_within(
        &self,
        entry: &Entry,
        part: usize,
        lines: &Lines,
        successor: Option<Arc<Source>>,
        later: &impl Later,
    ) -> Fate {
        let span = &entry.spans[part];
        let head = self.name_line(&entry.name, span);
        let (is_head, is_whole) = (*lines == (head..=head), lines == span);
        let Some(found) = self.counterpart(entry, successor, later) else {
            return if is_head || is_whole { Fate::gone(None) } else { self.follow_text(lines, None, later) };
        };
        let (new, new_entry) = (&*found.source, found.entry());
        let new_span =
            self.closest_span(span, new, new_entry, (new_entry.spans.len() == entry.spans.len()).then_some(part));
        let is_intact = self.is_same(entry, &found);
        if !is_head && !is_whole {
            if let Some(fate) = self.follow_member(entry, lines, &found) {
                return fate;
            }
            let fate = self.follow_text(lines, Some((span.clone(), new, new_span.clone())), later);
            return match is_intact && !fate.is_intact() {
                true => Fate::of_lines(true, (self, lines), &new.path, self.trace(lines, span, new, new_span).lines),
                false => fate,
            };
        }
        let line = new.name_line(&new_entry.name, new_span);
        let fate =
            Fate::of_lines(is_intact, (self, lines), &new.path, if is_head { line..=line } else { new_span.clone() });
        let detail = match () {
            () if new_entry.name != entry.name => Some(format!("{RENAMED} {}", new_entry.name)),
            () if is_intact || new_entry.fingerprint.only_extends(&entry.fingerprint) => None,
            () => Some(RESIGNED.into()),
        };
        Fate { is_breaking: detail.is_some(), detail, ..fate }
    }

    /// A range that reaches over declarations, and is no longer there as it was.
    fn follow_several(
        &self,
        covered: &[(&Entry, usize, &Lines)],
        lines: &Lines,
        successor: Option<Arc<Source>>,
        later: &impl Later,
    ) -> Fate {
        let follow = |&(entry, part, span): &(&Entry, usize, &Lines)| {
            let shared = *span.start().max(lines.start())..=*span.end().min(lines.end());
            self.follow_within(entry, part, &shared, successor.clone(), later)
        };
        let fates: Vec<_> = covered.iter().map(follow).collect();
        let mut places = fates.iter().filter_map(|fate| match &fate.now {
            Some((path, Target::Lines(lines))) => Some((path, lines)),
            _ => None,
        });
        let Some((path, first)) = places.next() else { return Fate::gone(None) };
        let (together, apart): (Vec<_>, Vec<_>) = places.partition(|(other, _)| *other == path);
        let now =
            together.iter().fold(first.clone(), |all, (_, it)| *all.start().min(it.start())..=*all.end().max(it.end()));
        // The range may start with the doc comment of its first declaration.
        let top = self.follow_header_line(*lines.start(), None, later);
        let top = top.filter(|top| top.now.as_ref().is_some_and(|(other, _)| other == path)).and_then(|top| top.line);
        let now = top.map_or(*now.start(), |top| top.min(*now.start()))..=*now.end();
        let is_loose_code = |line: u32| {
            !covered.iter().any(|(.., span)| span.contains(&line)) && !is_remark(&self.lines[line as usize - 1])
        };
        let is_intact = apart.is_empty() && fates.iter().all(Fate::is_intact) && !lines.clone().any(is_loose_code);
        let broken = fates.iter().find(|fate| fate.is_breaking);
        Fate {
            is_breaking: broken.is_some(),
            detail: broken.and_then(|it| it.detail.clone()),
            ..Fate::of_lines(is_intact, (self, lines), path, now)
        }
    }

    /// `within` is a part of this file and what that part became.
    fn follow_text(&self, lines: &Lines, within: Option<(Lines, &Source, Lines)>, later: &impl Later) -> Fate {
        let subject = if lines.start() == lines.end() { self.block_at(*lines.start()) } else { lines.clone() };
        let shaped = |now: Lines| if subject == *lines { now } else { *now.start()..=*now.start() };
        let traced = within.as_ref().map(|(part, new, new_part)| (*new, self.trace(&subject, part, new, new_part)));
        if let Some((new, Trace { lines: now, is_intact: true, .. })) = traced {
            return Fate::of_lines(true, (self, lines), &new.path, shaped(now));
        }
        // A diff does not see a block that changed places, within its file or to another.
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
                return Fate::of_lines(true, (self, lines), &home.path, shaped(found));
            }
        }
        match traced {
            Some((new, trace)) if is_rewritten => Fate::of_lines(false, (self, lines), &new.path, shaped(trace.lines)),
            _ => Fate::gone(None),
        }
    }

    /// Which of the overloads or `impl` blocks of `entry` one of ours became.
    fn closest_span<'e>(&self, span: &Lines, new: &Source, entry: &'e Entry, same_place: Option<usize>) -> &'e Lines {
        let old = self.slice(span).join("\n");
        let score = |at: usize| {
            if entry.spans.len() == 1 { 1.0 } else { similarity(&old, &new.slice(&entry.spans[at]).join("\n")) }
        };
        let best = (0..entry.spans.len()).map(|at| (score(at), Some(at) == same_place, at));
        &entry.spans[best.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map_or(0, |best| best.2)]
    }
}
