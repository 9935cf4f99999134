//! Hashes spans of a program in a way that reformatting cannot change.
//!
//! A hash of the tokens alone would depend on optional parentheses, commas and semicolons. So those tokens are left
//! out, and the structure of the syntax tree, which carries their meaning, is hashed instead.

use oxc_ast::ast::{JSXExpression, LogicalOperator, Program, TSInterfaceHeritage, TSTypeName, TSTypeReference};
use oxc_ast::{AstKind, AstType};
use oxc_ast_visit::Visit;
use oxc_parser::{Kind, Token};
use oxc_span::{GetSpan, Span};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Name;

/// The hash that stands for a space in rendered JSX text.
const SPACE: u64 = 0;

#[derive(Default)]
pub(super) struct CodeHasher {
    tokens: Vec<HashedSpan>,
    nodes: Vec<HashedSpan>,
    /// For each depth of the walk: the index of the nearest enclosing node that is hashed, and its operator if it is
    /// `&&`, `||` or `??`.
    open: Vec<Option<(usize, Option<LogicalOperator>)>>,
    /// The spans of each `{" "}` and `{/* comment */}` in JSX. Formatters insert the former to keep a space at a line's
    /// end.
    spacers: Vec<Span>,
    /// The offset and name of each type reference.
    types: Vec<(u32, Name)>,
}

struct HashedSpan {
    span: Span,
    hash: u64,
}

pub(super) fn combine(seed: u64, hash: u64) -> u64 {
    xxh3_64_with_seed(&hash.to_le_bytes(), seed)
}

impl CodeHasher {
    pub fn new(program: &Program, tokens: &[Token]) -> Self {
        let mut hasher = Self::default();
        hasher.visit_program(program);
        hasher.nodes.sort_by_key(|node| node.span.start);
        hasher.types.sort_by_key(|(start, _)| *start);
        for token in tokens {
            let span = token.span();
            let text = span.source_text(program.source_text);
            let is_spacer = is_within(&hasher.spacers, span);
            let mut add_token = |text: &str| hasher.tokens.push(HashedSpan { span, hash: xxh3_64(text.as_bytes()) });
            match token.kind() {
                Kind::Str if is_spacer => hasher.space(span),
                _ if is_spacer => {}
                Kind::LParen | Kind::RParen | Kind::Comma | Kind::Semicolon | Kind::Pipe | Kind::Eof => {}
                Kind::JSXText => hasher.jsx_text(span, text),
                Kind::Str if !text.contains('\\') => add_token(&text[1..text.len() - 1]),
                Kind::Str => add_token(&text[1..text.len() - 1].replace("\\'", "'").replace("\\\"", "\"")),
                kind if kind.is_number() => {
                    add_token(&text.parse::<f64>().map_or(text.to_lowercase(), |number| number.to_string()))
                }
                _ if text.contains('\r') => add_token(&text.replace('\r', "")),
                _ => add_token(text),
            }
        }
        hasher
    }

    /// Hashes JSX text as it is rendered: white space at either end is dropped if it contains a line break.
    fn jsx_text(&mut self, span: Span, text: &str) {
        let keeps = |edge: &str| !edge.is_empty() && !edge.contains('\n');
        if keeps(&text[..text.len() - text.trim_ascii_start().len()]) {
            self.space(span);
        }
        for (position, word) in text.split_ascii_whitespace().enumerate() {
            if position > 0 {
                self.space(span);
            }
            self.tokens.push(HashedSpan { span, hash: xxh3_64(word.as_bytes()) });
        }
        if keeps(&text[text.trim_ascii_end().len()..]) {
            self.space(span);
        }
    }

    fn space(&mut self, span: Span) {
        if self.tokens.last().is_none_or(|last| last.hash != SPACE) {
            self.tokens.push(HashedSpan { span, hash: SPACE });
        }
    }

    pub fn types_in(&self, span: Span) -> impl Iterator<Item = Name> {
        let rest = &self.types[self.types.partition_point(|(start, _)| *start < span.start)..];
        rest.iter().take_while(move |(start, _)| *start < span.end).map(|(_, name)| name.clone())
    }

    /// Hashes the code in `span`, leaving out the sorted spans in `holes`.
    pub fn hash_span(&self, span: Span, holes: &[Span]) -> u64 {
        let hashed_spans = [&self.tokens, &self.nodes].into_iter().flat_map(|hashed_spans| {
            let start = hashed_spans.partition_point(|hashed| hashed.span.start < span.start);
            hashed_spans[start..].iter().take_while(|hashed| hashed.span.start < span.end)
        });
        // A node that overlaps a hole is skipped, because its hash counts children that are in the hole.
        let inside = hashed_spans.filter(|hashed| hashed.span.end <= span.end && !touches(holes, hashed.span));
        inside.fold(0, |hash, hashed| combine(hash, hashed.hash))
    }
}

fn first_ending_after(sorted: &[Span], offset: u32) -> Option<&Span> {
    sorted.get(sorted.partition_point(|span| span.end <= offset))
}

fn is_within(sorted: &[Span], span: Span) -> bool {
    first_ending_after(sorted, span.start).is_some_and(|outer| outer.contains_inclusive(span))
}

fn touches(sorted: &[Span], span: Span) -> bool {
    first_ending_after(sorted, span.start).is_some_and(|hole| hole.start < span.end)
}

impl<'a> Visit<'a> for CodeHasher {
    fn enter_node(&mut self, node: AstKind<'a>) {
        if let AstKind::TSTypeReference(TSTypeReference { type_name, .. })
        | AstKind::TSInterfaceHeritage(TSInterfaceHeritage { type_name, .. }) = node
            && let TSTypeName::IdentifierReference(id) = type_name
        {
            self.types.push((id.span.start, id.name.as_str().into()));
        }
        let parent = self.open.last().copied().flatten();
        let is_formatting = match node {
            AstKind::JSXExpressionContainer(container)
                if matches!(&container.expression, JSXExpression::EmptyExpression(_))
                    || matches!(&container.expression, JSXExpression::StringLiteral(text) if text.value == " ") =>
            {
                self.spacers.push(container.span);
                true
            }
            // `a && (b && c)` hashes the same as `a && b && c`.
            AstKind::LogicalExpression(logical) => {
                parent.is_some_and(|(_, operator)| operator == Some(logical.operator))
            }
            AstKind::TSUnionType(union) => union.types.len() == 1,
            // These wrapper nodes are skipped, because their spans depend on optional tokens, as in `x => 1` and
            // `(x) => 1`.
            AstKind::FormalParameters(_) | AstKind::Program(_) | AstKind::ExportDeclaration(_) => true,
            // A statement is skipped, because without a semicolon it would fall inside its own expression's span.
            AstKind::ExpressionStatement(_) => true,
            AstKind::JSXText(_) | AstKind::EmptyStatement(_) => true,
            _ => self.spacers.last().is_some_and(|spacer| spacer.contains_inclusive(node.span())),
        };
        if is_formatting {
            return self.open.push(parent);
        }
        if let Some((parent, _)) = parent {
            const ONE_MORE_CHILD: u64 = 1 << 8;
            self.nodes[parent].hash += ONE_MORE_CHILD;
        }
        // A property key hashes the same with or without quotes.
        let tag = if node.ty() == AstType::IdentifierName { AstType::StringLiteral } else { node.ty() };
        // `for (a;;)` and `for (;a;)` differ only in semicolons, so the hash records which clauses are present.
        let clauses = node
            .as_for_statement()
            .map_or(0, |statement| u64::from(statement.init.is_some()) * 2 + u64::from(statement.test.is_some()));
        self.open.push(Some((self.nodes.len(), node.as_logical_expression().map(|logical| logical.operator))));
        self.nodes.push(HashedSpan { span: node.span(), hash: tag as u64 | clauses << 62 });
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.open.pop();
    }
}
