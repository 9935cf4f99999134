//! Builds the outline of a JS/TS file: the spans and fingerprint of each declaration, and hashes of the other code.

use std::sync::LazyLock;

use oxc_ast::ast::*;
use oxc_parser::ParserReturn;
use oxc_span::{GetSpan, Span};
use regex::Regex;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::code_hash::{CodeHasher, combine};
use super::declaration_outliner::DeclarationOutliner;
use super::toplevel::{self, TopLevel};
use crate::lines::Lines;
use crate::outline::on_one_line;
use crate::{Entry, Fingerprint, Outline, pattern};

pub(super) fn outline<'a>(parsed: &'a ParserReturn<'a>) -> Outline {
    let program = &parsed.program;
    let (hasher, lines) = (CodeHasher::new(program, &parsed.tokens), Lines::new(program.source_text));
    let mut outline = Outline::default();
    let mut module_code: Vec<Span> = program.directives.iter().map(GetSpan::span).collect();
    let mut positions = FxHashMap::default();
    for part in toplevel::split(program) {
        let declared = match part {
            TopLevel::Declaration(declared) => declared,
            TopLevel::Code(statement) => {
                module_code.push(statement.span());
                continue;
            }
            _ => continue,
        };
        let mut outliner = DeclarationOutliner::new(program, &hasher, &lines);
        let head_end = outliner.declared(&declared);
        let position = *positions.entry(declared.name).or_insert_with(|| {
            outline.entries.push(Entry {
                name: declared.name.into(),
                spans: Vec::new(),
                signature: one_line(Span::new(declared.span.start, head_end), program),
                members: Vec::new(),
                fingerprint: Fingerprint::default(),
                hash_without_members: 0,
                inputs: Vec::new(),
            });
            outline.entries.len() - 1
        });
        let entry = &mut outline.entries[position];
        entry.spans.push(outliner.line_range(declared.extent()));
        entry.hash_without_members =
            combine(entry.hash_without_members, hasher.hash_span(declared.extent(), &outliner.member_spans));
        entry.members.append(&mut outliner.members);
        entry.inputs.append(&mut outliner.signature.inputs);
        entry.fingerprint.signature.append(&mut outliner.signature.parts);
        entry.fingerprint.parameters.append(&mut outliner.signature.parameters);
        entry.fingerprint.whole = combine(entry.fingerprint.whole, hasher.hash_span(declared.extent(), &[]));
    }
    for (&position, keyword) in keywords(program).filter_map(|(name, keyword)| Some((positions.get(name)?, keyword))) {
        let whole = &mut outline.entries[position].fingerprint.whole;
        *whole = combine(*whole, keyword as u64);
    }
    for Entry { fingerprint, .. } in &mut outline.entries {
        fingerprint.signature.sort_unstable();
        fingerprint.parameters.sort_unstable();
    }
    let hashbang = program.hashbang.as_ref().map_or(0, |line| xxh3_64(line.value.trim_end().as_bytes()));
    outline.module_code =
        module_code.into_iter().fold(hashbang, |hash, span| combine(hash, hasher.hash_span(span, &[])));
    outline.all_code = all_code(program, &hasher);
    outline
}

/// Hashes an import or export statement, ignoring the order of its names. Other statements give `None`.
fn import_or_export_hash(statement: &Statement, hasher: &CodeHasher) -> Option<u64> {
    let names: Vec<Span> = match statement {
        Statement::ImportDeclaration(node) => node.specifiers.iter().flatten().map(GetSpan::span).collect(),
        Statement::ExportFromDeclaration(node) => node.specifiers.iter().map(GetSpan::span).collect(),
        Statement::ExportNamedDeclaration(node) => node.specifiers.iter().map(GetSpan::span).collect(),
        Statement::ExportAllDeclaration(_) => Vec::new(),
        Statement::EmptyStatement(_) => return Some(0),
        _ => return None,
    };
    let rest = hasher.hash_span(statement.span(), &names);
    let each = names.iter().map(|&name| combine(rest, hasher.hash_span(name, &[])));
    Some(each.reduce(u64::wrapping_add).unwrap_or(rest))
}

fn all_code(program: &Program, hasher: &CodeHasher) -> u64 {
    /// Matches the comments that a compiler, bundler or test runner acts on.
    static PRAGMA: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"@ts-(?:ignore|expect-error|nocheck|check)|@(?:jsx[A-Za-z]*|(?:jest|vitest)-environment)[ \t]+[^ \t\r\n*]+",
            r"|^/// *<reference[^>]*|[@#]__[A-Z_]+__|@vite-ignore|webpackIgnore"
        ))
    });
    let comments = program.comments.iter().map(|comment| comment.span.source_text(program.source_text));
    let pragmas = comments.flat_map(|text| PRAGMA.find_iter(text)).map(|found| xxh3_64(found.as_str().as_bytes()));
    let links =
        program.body.iter().filter_map(|statement| Some((statement.span(), import_or_export_hash(statement, hasher)?)));
    let (spans, hashes): (Vec<_>, Vec<_>) = links.unzip();
    // The remaining code is hashed as one span, not statement by statement, so that no token can be missed.
    combine(pragmas.chain(hashes).fold(0, u64::wrapping_add), hasher.hash_span(Span::new(0, u32::MAX), &spans))
}

/// Returns each top-level variable with its `const`, `let` or `var`, which is outside the variable's span.
fn keywords<'a>(program: &'a Program<'a>) -> impl Iterator<Item = (&'a str, VariableDeclarationKind)> {
    let lists = program.body.iter().filter_map(|statement| match statement {
        Statement::VariableDeclaration(list) => Some(list),
        Statement::ExportDeclaration(node) if let Declaration::VariableDeclaration(list) = &node.declaration => {
            Some(list)
        }
        _ => None,
    });
    lists.flat_map(|list| {
        let ids = list.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers());
        ids.map(|id| (id.name.as_str(), list.kind))
    })
}

/// Returns the source of `span` without comments or line breaks, cut to a readable length.
pub(super) fn one_line(span: Span, program: &Program) -> String {
    let (mut text, mut start) = (String::new(), span.start);
    let first_comment = program.comments.partition_point(|comment| comment.span.start < span.start);
    for comment in program.comments[first_comment..].iter().take_while(|comment| comment.span.end <= span.end) {
        text.push_str(Span::new(start, comment.span.start).source_text(program.source_text));
        start = comment.span.end;
    }
    text.push_str(Span::new(start, span.end).source_text(program.source_text));
    on_one_line(&text)
}
