//! Follows the lines above a declaration's name: its doc comment and its decorators, attributes or annotations.
//!
//! Such lines often repeat throughout a file, so a diff cannot tell them apart. The declaration is followed first, and
//! the line is then looked for above it.

use nexus_api::workflow::AnchorState;

use super::lines::{is_blank_or_comment, words};
use super::{AnchorOutcome, LaterVersion, Source};
use crate::citation::Lines;

/// The top of a declaration or member, as line numbers.
struct Header {
    /// The first line of the doc comment, or else the same as `code`.
    first: u32,
    /// The first line of the decorators, or else the same as `name`.
    code: u32,
    name: u32,
}

impl Header {
    fn lines(&self) -> Lines {
        self.first..=self.name
    }
}

impl Source {
    /// Returns the line of `span` that declares `name`. That is the first line, unless decorators come before it.
    pub(super) fn name_line(&self, name: &str, span: &Lines) -> u32 {
        let (name, lines) = (words(name).last().unwrap_or_default(), self.slice(span));
        if !lines.first().is_some_and(|first| first.starts_with(['@', '#', '['])) {
            return *span.start();
        }
        // A decorator may hold the name too, as in `@total.setter` or `#[route("/total")]`.
        let mut depth = 0;
        let declares = |line: &&str| {
            let code = pattern!(r#""(?:[^"\\]|\\.)*"|'[^']*'|@[A-Za-z0-9_.]+"#).replace_all(line, " ");
            let outside_brackets = |character| {
                depth += i32::from(matches!(character, '(' | '[')) - i32::from(matches!(character, ')' | ']'));
                if depth == 0 { character } else { ' ' }
            };
            !is_blank_or_comment(line)
                && words(&code.chars().map(outside_brackets).collect::<String>()).any(|word| word == name)
        };
        span.start() + lines.iter().position(declares).unwrap_or(0) as u32
    }

    fn is_comment(&self, line: u32) -> bool {
        self.slice(&(line..=line)).first().is_some_and(|text| !text.is_empty() && is_blank_or_comment(text))
    }

    /// Returns the innermost header that contains a line.
    fn header_at(&self, line: u32) -> Option<Header> {
        let code = (line..).find(|&below| !self.is_comment(below))?;
        let around = self.declarations().filter(|(_, span)| span.contains(&code));
        let headers = around.map(|(name, span)| (*span.start(), self.name_line(name, span)));
        let (code, name) = headers.filter(|(_, name)| line <= *name).max()?;
        let first = (1..code).rev().take_while(|&above| self.is_comment(above)).last().unwrap_or(code);
        Some(Header { first, code, name })
    }

    fn decorator_words(&self, header: &Header) -> Vec<&str> {
        let lines = self.slice(&(header.code..=header.name - 1));
        lines.into_iter().filter(|line| !is_blank_or_comment(line)).flat_map(words).collect()
    }

    /// Follows a line of a header. A decorator stands for its whole declaration, and a comment only for itself.
    ///
    /// Returns `None` if the line is in no header, or if it has to be followed as plain text.
    pub(super) fn follow_header_line(
        &self,
        line: u32,
        symbol: Option<&str>,
        later: &impl LaterVersion,
    ) -> Option<AnchorOutcome> {
        let header = self.header_at(line).filter(|header| line < header.name)?;
        let (cited, is_comment) = (line..=line, self.is_comment(line));
        let owner = self.follow_lines(&(header.name..=header.name), symbol, later);
        if owner.state == AnchorState::Gone && !is_comment {
            return Some(owner);
        }
        let new = later.successor(&owner.now.as_ref()?.0)?;
        let new_header = new.header_at(owner.line?)?;

        let trace = self.trace(&cited, &header.lines(), &new, &new_header.lines());
        let mut copies = new.find(&self.slice(&cited));
        copies.retain(|copy| new_header.lines().contains(copy.start()));
        let (now, is_kept) = match &copies[..] {
            [only] => (Some(only.clone()), true),
            _ => (Some(trace.lines).filter(|_| trace.is_intact || trace.has_remains), trace.is_intact),
        };
        if is_comment {
            return Some(AnchorOutcome::of_lines(is_kept, (self, &cited), &new.path, now?));
        }
        let is_intact = owner.is_intact() && self.decorator_words(&header) == new.decorator_words(&new_header);
        let outcome = AnchorOutcome::of_lines(
            is_intact,
            (self, &cited),
            &new.path,
            now.unwrap_or(new_header.name..=new_header.name),
        );
        Some(AnchorOutcome { detail: owner.detail, is_breaking: owner.is_breaking, ..outcome })
    }
}
