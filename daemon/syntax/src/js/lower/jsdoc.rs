//! Reads the types in JSDoc comments. A type that cannot be parsed, or is not in scope, counts as unknown.

use std::sync::LazyLock;

use oxc_ast::ast::Program;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::model::{Expr, ExprId};
use crate::{Facts, pattern};

/// Matches the keywords that may come between a comment and the declaration that it describes.
static MODIFIERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?:export|default|const|let|var)[ \t]+|\()*$"));
static IMPORT_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r#"@import[ \t]*\{([^}@]*)\}[^@"']*["']([^"']+)"#));
const MAX_MODIFIER_BYTES: u32 = 32;
/// Longer comments are ignored, because a comment is scanned again for each parameter.
const MAX_COMMENT_BYTES: usize = 16 << 10;
/// The most types that are read for one annotation, including the types in the `@typedef`s that it names.
const MAX_TYPES: u32 = 64;

#[derive(Default)]
pub(super) struct JsDocs<'a> {
    /// Each comment that has a tag, with the offset of the code after it, sorted by that offset.
    comments: Vec<(u32, &'a str)>,
    definitions: FxHashMap<&'a str, Definition<'a>>,
    imports: FxHashMap<crate::Name, u32>,
}

#[derive(Clone, Copy)]
enum Definition<'a> {
    Typedef(&'a str),
    Import { specifier: &'a str, name: &'a str },
}

/// Returns the type and name of each `@tag {type} name` in a comment whose tag is one of `wanted`.
fn tags<'a>(comment: &'a str, wanted: &[&str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    comment.split('@').skip(1).filter_map(move |tag| {
        let (name, rest) = tag.split_once('{')?;
        let mut depth = 1;
        let closes = |byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            depth == 0
        };
        let end = wanted.contains(&name.trim_end()).then(|| rest.bytes().position(closes))??;
        let after = rest[end + 1..].trim_start_matches([' ', '\t', '[']);
        Some((&rest[..end], after.split(|c: char| !is_name_char(c) && c != '.').next()?))
    })
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

impl<'a> JsDocs<'a> {
    pub fn read(program: &Program<'a>, facts: &Facts) -> Self {
        let mut docs = Self::default();
        for comment in program.comments.iter().filter(|comment| comment.is_jsdoc()) {
            let text = comment.content_span().source_text(program.source_text);
            if text.len() > MAX_COMMENT_BYTES || !text.contains('@') {
                continue;
            }
            docs.comments.push((comment.attached_to, text));
            docs.definitions.extend(tags(text, &["typedef"]).map(|(ty, name)| (name, Definition::Typedef(ty))));
            for found in IMPORT_TAG.captures_iter(text) {
                let (_, [names, specifier]) = found.extract();
                for entry in names.split(',') {
                    let mut words = entry.split(|c| !is_name_char(c)).filter(|word| !word.is_empty());
                    let Some(name) = words.next() else { continue };
                    docs.definitions.insert(words.next_back().unwrap_or(name), Definition::Import { specifier, name });
                }
            }
        }
        if !docs.comments.is_empty() {
            docs.comments.sort_by_key(|(before, _)| *before);
            let stated = facts.imports.iter().zip(0..).filter(|(import, _)| import.kind.is_stated());
            docs.imports = stated.map(|(import, at)| (import.specifier.clone(), at)).collect();
        }
        docs
    }
}

/// A cursor over the text of one type annotation.
struct Reader<'a> {
    rest: &'a str,
    types_left: u32,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn name(&mut self) -> Option<&'a str> {
        let rest = self.rest.trim_start();
        let (name, rest) = rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
        self.rest = rest;
        (!name.is_empty()).then_some(name)
    }
}

impl<'a> Lowering<'_, 'a> {
    /// Returns the JSDoc comment for the code at the offset `at`.
    pub(super) fn doc_at(&self, at: u32) -> Option<&'a str> {
        let comments = &self.docs.comments;
        let &(before, text) = comments[..comments.partition_point(|(before, _)| *before <= at)].last()?;
        let between = self.text.get(before as usize..at as usize).filter(|_| at - before <= MAX_MODIFIER_BYTES)?;
        MODIFIERS.is_match(between).then_some(text)
    }

    /// Returns the `@type` of the variable or assignment at the offset `at`.
    pub(super) fn documented_type(&mut self, at: u32) -> Option<ExprId> {
        self.read_type(tags(self.doc_at(at)?, &["type"]).next()?.0)
    }

    pub(super) fn documented_parameter(&mut self, doc: Option<&'a str>, name: &str) -> Option<ExprId> {
        self.read_type(tags(doc?, &["param", "arg", "argument"]).find(|(_, named)| *named == name)?.0)
    }

    pub(super) fn documented_result(&mut self, doc: Option<&'a str>) -> Option<ExprId> {
        self.read_type(tags(doc?, &["returns", "return"]).next()?.0)
    }

    fn read_type(&mut self, text: &'a str) -> Option<ExprId> {
        self.whole_annotation(&mut Reader { rest: text, types_left: MAX_TYPES }).filter(|&ty| ty != ExprId::UNKNOWN)
    }

    fn whole_annotation(&mut self, reader: &mut Reader<'a>) -> Option<ExprId> {
        let ty = self.alternatives(reader)?;
        matches!(reader.rest.trim(), "" | "=").then_some(ty)
    }

    fn alternatives(&mut self, reader: &mut Reader<'a>) -> Option<ExprId> {
        let mut all = Vec::new();
        while all.is_empty() || reader.eat("|") || reader.eat("&") {
            reader.types_left = reader.types_left.checked_sub(1)?;
            _ = reader.eat("?") || reader.eat("!");
            let mut ty = self.single_type(reader)?;
            while reader.eat("[]") {
                ty = self.model.builtin("Array", &[ty]);
            }
            all.push(ty);
        }
        Some(self.model.union(&all))
    }

    fn single_type(&mut self, reader: &mut Reader<'a>) -> Option<ExprId> {
        if reader.eat("(") {
            return self.alternatives(reader).filter(|_| reader.eat(")"));
        } else if reader.eat("*") {
            return Some(ExprId::UNKNOWN);
        }
        let first = reader.name()?;
        let mut named = match (first, self.docs.definitions.get(first).copied()) {
            ("string", _) => return Some(self.string()),
            ("number" | "boolean" | "bigint" | "symbol" | "void", _) => return Some(ExprId::FOREIGN),
            ("null" | "undefined", _) => return Some(ExprId::NOTHING),
            ("import", _) => {
                let (specifier, rest) = reader.rest.strip_prefix('(')?.split_once(')')?;
                reader.rest = rest;
                Some(self.module_named(specifier.trim_matches(['"', '\''])))
            }
            (_, Some(Definition::Typedef(text))) => {
                let rest = std::mem::replace(&mut reader.rest, text);
                let defined = self.whole_annotation(reader).unwrap_or(ExprId::UNKNOWN);
                reader.rest = rest;
                return Some(defined);
            }
            (_, Some(Definition::Import { specifier, name })) => {
                let module = self.module_named(specifier);
                Some(self.implicit_member(module, name))
            }
            (_, None) => self.file.item_named(first).map(|item| {
                let name = self.model.intern(first);
                self.model.add(Expr::Item { item, name, following: 0 })
            }),
        };
        while !reader.rest.starts_with(".<") && reader.eat(".") {
            named = Some(self.implicit_member(named.unwrap_or(ExprId::UNKNOWN), reader.name()?));
        }
        let mut arguments = Vec::new();
        if reader.eat("<") || reader.eat(".<") {
            while arguments.is_empty() || reader.eat(",") {
                arguments.push(self.alternatives(reader)?);
            }
            if !reader.eat(">") {
                return None;
            }
        }
        // An unresolved name is unknown rather than built-in: comments often name a repository type without importing
        // it.
        Some(match (named, first) {
            (Some(named), _) => self.model.instance(named, &arguments),
            (None, _) if arguments.is_empty() => ExprId::UNKNOWN,
            (None, "Object") => self.model.builtin("Record", &arguments),
            (None, "Array" | "Map" | "Set" | "Promise" | "Record" | "Iterable") => {
                self.model.builtin(first, &arguments)
            }
            (None, _) => ExprId::UNKNOWN,
        })
    }

    fn module_named(&mut self, specifier: &str) -> ExprId {
        self.docs.imports.get(specifier).map_or(ExprId::UNKNOWN, |&import| self.model.add(Expr::Module(import)))
    }
}
