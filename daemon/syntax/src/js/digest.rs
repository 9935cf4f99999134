//! Hashes stretches of a program so that no formatter can move the result.
//!
//! Tokens alone would depend on optional parentheses, commas and semicolons. So those are left
//! out, and the shape of the tree, which says all that they meant, is hashed in their place.

use oxc_ast::ast::{JSXExpression, LogicalOperator, Program, TSInterfaceHeritage, TSTypeName, TSTypeReference};
use oxc_ast::{AstKind, AstType};
use oxc_ast_visit::Visit;
use oxc_parser::{Kind, Token};
use oxc_span::{GetSpan, Span};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Name;

/// The hash of a space that JSX renders.
const SPACE: u64 = 0;

#[derive(Default)]
pub(super) struct Digester {
    tokens: Vec<Mark>,
    nodes: Vec<Mark>,
    /// At each depth of the walk: the nearest node that is more than formatting, and its operator if it is logical.
    open: Vec<Option<(usize, Option<LogicalOperator>)>>,
    /// Each `{" "}`, which is how formatters keep a space at the end of a line of JSX, and each `{/* comment */}`.
    spacers: Vec<Span>,
    /// Where each type is named.
    types: Vec<(u32, Name)>,
}

struct Mark {
    span: Span,
    hash: u64,
}

pub(super) fn combine(seed: u64, hash: u64) -> u64 {
    xxh3_64_with_seed(&hash.to_le_bytes(), seed)
}

impl Digester {
    pub fn new(program: &Program, tokens: &[Token]) -> Self {
        let mut digester = Self::default();
        digester.visit_program(program);
        digester.nodes.sort_by_key(|node| node.span.start);
        digester.types.sort_by_key(|(start, _)| *start);
        for token in tokens {
            let span = token.span();
            let text = span.source_text(program.source_text);
            let is_spacer = is_within(&digester.spacers, span);
            let mut mark = |text: &str| digester.tokens.push(Mark { span, hash: xxh3_64(text.as_bytes()) });
            match token.kind() {
                Kind::Str if is_spacer => digester.space(span),
                _ if is_spacer => {}
                Kind::LParen | Kind::RParen | Kind::Comma | Kind::Semicolon | Kind::Pipe | Kind::Eof => {}
                Kind::JSXText => digester.jsx_text(span, text),
                Kind::Str if !text.contains('\\') => mark(&text[1..text.len() - 1]),
                Kind::Str => mark(&text[1..text.len() - 1].replace("\\'", "'").replace("\\\"", "\"")),
                kind if kind.is_number() => mark(&text.parse::<f64>().map_or(text.to_lowercase(), |it| it.to_string())),
                _ if text.contains('\r') => mark(&text.replace('\r', "")),
                _ => mark(text),
            }
        }
        digester
    }

    /// JSX drops the white space at either end of a text if it holds a line break.
    fn jsx_text(&mut self, span: Span, text: &str) {
        let keeps = |edge: &str| !edge.is_empty() && !edge.contains('\n');
        if keeps(&text[..text.len() - text.trim_ascii_start().len()]) {
            self.space(span);
        }
        for (position, word) in text.split_ascii_whitespace().enumerate() {
            if position > 0 {
                self.space(span);
            }
            self.tokens.push(Mark { span, hash: xxh3_64(word.as_bytes()) });
        }
        if keeps(&text[text.trim_ascii_end().len()..]) {
            self.space(span);
        }
    }

    fn space(&mut self, span: Span) {
        if self.tokens.last().is_none_or(|last| last.hash != SPACE) {
            self.tokens.push(Mark { span, hash: SPACE });
        }
    }

    pub fn types_in(&self, span: Span) -> impl Iterator<Item = Name> {
        let rest = &self.types[self.types.partition_point(|(start, _)| *start < span.start)..];
        rest.iter().take_while(move |(start, _)| *start < span.end).map(|(_, name)| name.clone())
    }

    /// A hash of what lies in `span` and in none of `holes`, which are sorted.
    pub fn digest(&self, span: Span, holes: &[Span]) -> u64 {
        let marks = [&self.tokens, &self.nodes].into_iter().flat_map(|marks| {
            let start = marks.partition_point(|mark| mark.span.start < span.start);
            marks[start..].iter().take_while(|mark| mark.span.start < span.end)
        });
        // A node that holds a hole would count the hole's contents among its children.
        let inside = marks.filter(|mark| mark.span.end <= span.end && !touches(holes, mark.span));
        inside.fold(0, |hash, mark| combine(hash, mark.hash))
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

impl<'a> Visit<'a> for Digester {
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
            // `a && (b && c)` is `a && b && c`.
            AstKind::LogicalExpression(it) => parent.is_some_and(|(_, operator)| operator == Some(it.operator)),
            AstKind::TSUnionType(union) => union.types.len() == 1,
            // Wrappers start where their content does, whether or not it is in parentheses.
            AstKind::FormalParameters(_) | AstKind::Program(_) | AstKind::ExportDeclaration(_) => true,
            // Without its semicolon it would lie inside the span of its expression.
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
        // A key is the same with quotes or without.
        let tag = if node.ty() == AstType::IdentifierName { AstType::StringLiteral } else { node.ty() };
        // Only semicolons tell the clauses of a `for` apart.
        let clauses =
            node.as_for_statement().map_or(0, |it| u64::from(it.init.is_some()) * 2 + u64::from(it.test.is_some()));
        self.open.push(Some((self.nodes.len(), node.as_logical_expression().map(|it| it.operator))));
        self.nodes.push(Mark { span: node.span(), hash: tag as u64 | clauses << 62 });
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.open.pop();
    }
}
