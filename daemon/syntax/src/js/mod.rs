//! JavaScript and TypeScript: oxc for valid code, tree-sitter for what oxc gives up on.

mod arena;
mod collector;
mod comments;
mod digest;
mod embedded;
mod exports;
mod loaders;
mod lower;
mod markup;
mod members;
mod nesting;
mod outliner;
mod salvage;
mod shape;
mod signature;
mod toplevel;
mod visitor;

use oxc_parser::config::{NoTokensParserConfig, ParserConfig, TokensParserConfig};
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::{GetSpan, SourceType};

use self::salvage::salvage;
use crate::lines::Lines;
use crate::{Dialect, Facts, Flaw, Outline};

pub(crate) fn extract(text: &str, dialect: Dialect) -> Facts {
    match dialect {
        Dialect::Component | Dialect::Mdx => embedded::extract(text, dialect),
        Dialect::JsonConfig => embedded::extract_json(text),
        Dialect::Page => embedded::extract_page(text),
        _ => extract_script(text, dialect),
    }
}

pub(crate) fn outline(text: &str, dialect: Dialect) -> Option<Outline> {
    if !dialect.is_script() {
        return None;
    }
    with_parsed(text, dialect, TokensParserConfig, outliner::outline).ok()
}

fn extract_script(text: &str, dialect: Dialect) -> Facts {
    let facts = with_parsed(text, dialect, NoTokensParserConfig, |parsed| collector::collect(&parsed.program, dialect));
    facts.unwrap_or_else(|flaw| salvage(text, dialect, flaw))
}

fn with_parsed<T>(
    text: &str,
    dialect: Dialect,
    config: impl ParserConfig + Copy,
    read: impl for<'a> FnOnce(&'a ParserReturn<'a>) -> T,
) -> Result<T, Flaw> {
    nesting::with_enough_stack(text, || {
        arena::with_arena(text, |allocator| {
            let parse = |source_type: SourceType| {
                let options = ParseOptions {
                    preserve_parens: false,
                    allow_return_outside_function: true,
                    ..ParseOptions::default()
                };
                Parser::new(allocator, text, source_type.with_unambiguous(true))
                    .with_options(options)
                    .with_config(config)
                    .parse()
            };
            let mut parsed = parse(match dialect {
                Dialect::JavaScript => SourceType::jsx(),
                Dialect::Tsx => SourceType::tsx(),
                Dialect::TypeDeclarations => SourceType::d_ts(),
                _ => SourceType::ts(),
            });
            if parsed.is_flow_language {
                // Most Flow annotations are valid TypeScript too.
                parsed = parse(SourceType::tsx());
            }
            match gave_up_at(&parsed) {
                Some(offset) => Err(Flaw::Syntax { line: Lines::new(text).at(offset) }),
                None => Ok(read(&parsed)),
            }
        })?
    })?
}

/// A bad token between statements ends the program early without `panicked` being set.
fn gave_up_at(parsed: &ParserReturn) -> Option<u32> {
    let end = parsed.program.body.last().map_or(0, |statement| statement.span().end);
    let offsets = parsed.diagnostics.iter().map(|error| error.labels.first().map_or(end, |label| label.offset()));
    offsets.max().filter(|&offset| offset >= end).or(parsed.panicked.then_some(0))
}
