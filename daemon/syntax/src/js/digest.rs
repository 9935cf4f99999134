//! Hashes stretches of a program so that no formatter can move the result.
//!
//! Tokens alone would depend on optional parentheses, commas and semicolons. So those are left
//! out, and the shape of the tree, which says all that they meant, is hashed in their place.

use oxc_ast::ast::{JSXExpression, Program};
use oxc_ast::{AstKind, AstType};
use oxc_ast_visit::Visit;
use oxc_parser::{Kind, Token};
use oxc_span::{GetSpan, Span};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

#[derive(Default)]
pub(super) struct Digester {
    tokens: Vec<Mark>,
    nodes: Vec<Mark>,
    /// The nodes that the walk is inside of; `None` for those that are only formatting.
    open: Vec<Option<usize>>,
    /// Each `{" "}`, which is how formatters keep a space at the end of a line of JSX.
    spacers: Vec<Span>,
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
        for token in tokens.iter().filter(|token| !is_within(&digester.spacers, token.span())) {
            let span = token.span();
            let text = span.source_text(program.source_text);
            let mut mark = |text: &str| digester.tokens.push(Mark { span, hash: xxh3_64(text.as_bytes()) });
            match token.kind() {
                Kind::LParen | Kind::RParen | Kind::Comma | Kind::Semicolon | Kind::Pipe | Kind::Eof => {}
                Kind::JSXText => text.split_whitespace().for_each(mark),
                Kind::Str if !text.contains('\\') => mark(&text[1..text.len() - 1]),
                Kind::Str => mark(&text[1..text.len() - 1].replace("\\'", "'").replace("\\\"", "\"")),
                kind if kind.is_number() => mark(&text.parse::<f64>().map_or(text.to_lowercase(), |it| it.to_string())),
                _ if text.contains('\r') => mark(&text.replace('\r', "")),
                _ => mark(text),
            }
        }
        digester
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
        let is_formatting = match node {
            AstKind::JSXExpressionContainer(container)
                if matches!(&container.expression, JSXExpression::EmptyExpression(_))
                    || matches!(&container.expression, JSXExpression::StringLiteral(text) if text.value == " ") =>
            {
                self.spacers.push(container.span);
                true
            }
            AstKind::TSUnionType(union) => union.types.len() == 1,
            // Wrappers start where their content does, whether or not it is in parentheses.
            AstKind::FormalParameters(_) | AstKind::Program(_) | AstKind::ExportDeclaration(_) => true,
            AstKind::JSXText(_) | AstKind::EmptyStatement(_) => true,
            _ => self.spacers.last().is_some_and(|spacer| spacer.contains_inclusive(node.span())),
        };
        if is_formatting {
            return self.open.push(None);
        }
        if let Some(&parent) = self.open.iter().rev().flatten().next() {
            const ONE_MORE_CHILD: u64 = 1 << 8;
            self.nodes[parent].hash += ONE_MORE_CHILD;
        }
        // A key is the same with quotes or without.
        let tag = if node.ty() == AstType::IdentifierName { AstType::StringLiteral } else { node.ty() };
        self.open.push(Some(self.nodes.len()));
        self.nodes.push(Mark { span: node.span(), hash: tag as u64 });
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.open.pop();
    }
}
