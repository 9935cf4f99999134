//! Extracts facts and outlines from JavaScript and TypeScript. Valid code is parsed by oxc, and tree-sitter is the
//! fallback.

mod arena;
mod code_hash;
mod collector;
mod declaration_outliner;
mod directives;
mod embedded;
mod export_properties;
mod exports;
mod fallback;
mod loaders;
mod lower;
mod markup;
mod outliner;
mod signature;
mod stack;
mod toplevel;
mod visitor;

use oxc_parser::config::{NoTokensParserConfig, ParserConfig, TokensParserConfig};
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::{GetSpan, SourceType};

use self::fallback::recover_imports;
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
    facts.unwrap_or_else(|flaw| recover_imports(text, dialect, flaw))
}

fn with_parsed<T>(
    text: &str,
    dialect: Dialect,
    config: impl ParserConfig + Copy,
    read: impl for<'a> FnOnce(&'a ParserReturn<'a>) -> T,
) -> Result<T, Flaw> {
    stack::with_enough_stack(text, || {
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
                // A Flow file is parsed again as TypeScript, which accepts most of Flow's annotations.
                parsed = parse(SourceType::tsx());
            }
            match gave_up_at(&parsed) {
                Some(offset) => Err(Flaw::Syntax { line: Lines::new(text).at(offset) }),
                None => Ok(read(&parsed)),
            }
        })?
    })?
}

/// Returns the offset at which oxc stopped parsing, if it did. `panicked` alone is not enough: a bad token between
/// statements ends the program early without setting it.
fn gave_up_at(parsed: &ParserReturn) -> Option<u32> {
    let end = parsed.program.body.last().map_or(0, |statement| statement.span().end);
    let offsets = parsed.diagnostics.iter().map(|error| error.labels.first().map_or(end, |label| label.offset()));
    offsets.max().filter(|&offset| offset >= end).or(parsed.panicked.then_some(0))
}
