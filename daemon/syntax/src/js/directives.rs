//! Reads the comments that the compiler acts on: `/// <reference>`, JSDoc imports, JSX pragmas and `@ts-ignore`.

use std::sync::LazyLock;

use oxc_ast::ast::Program;
use regex::Regex;

use crate::lines::Lines;
use crate::pattern;
use crate::{Access, Dialect, Import, ImportKind, LanguageFacts};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^/[ \t]*<reference[ \t]+path[ \t]*=[ \t]*["']([^"']+)"#));
static JSDOC_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"@import[^@"']+from[ \t]*["']([^"']+)["']"#,
        r#"|@[a-z]+[ \t]*\{|import\(["']([^"']+)["']\)(?:\.([A-Za-z0-9_$]+))?"#
    ))
});

#[derive(Default)]
pub(super) struct Directives<'a> {
    pub type_imports: Vec<(Import, Access)>,
    /// The sorted lines on which compiler errors are suppressed.
    suppressed_lines: Vec<u32>,
    unchecked: bool,
    pub jsx_import_source: Option<&'a str>,
    pub jsx_factories: Vec<&'a str>,
}

impl<'a> Directives<'a> {
    pub fn read(program: &Program<'a>, lines: &Lines, dialect: Dialect) -> Self {
        let mut directives = Self::default();
        for comment in &program.comments {
            let span = comment.content_span();
            let text = span.source_text(program.source_text);
            if text.starts_with('/')
                && let Some(found) = REFERENCE.captures(text)
            {
                let prefix = if found[1].starts_with('.') { "" } else { "./" };
                directives.import_type(&format!("{prefix}{}", &found[1]), lines.at(span.start), Access::WHOLE);
            }
            if !text.contains('@') {
                continue;
            }
            directives.pragmas(text, lines.at(span.end));
            if comment.is_jsdoc() && dialect == Dialect::JavaScript && text.contains("import") {
                directives.jsdoc_imports(text, |at| lines.at(span.start + at as u32));
            }
        }
        directives
    }

    pub fn suppresses(&self, line: u32) -> bool {
        self.unchecked || self.suppressed_lines.binary_search(&line).is_ok()
    }

    /// Returns the error suppressions to store in the file's facts, or `None` if there are none.
    pub fn language_facts(&self) -> Option<Box<LanguageFacts>> {
        let language_facts = LanguageFacts {
            suppressed_lines: self.suppressed_lines.clone(),
            is_unchecked: self.unchecked,
            ..LanguageFacts::default()
        };
        (language_facts != LanguageFacts::default()).then(|| language_facts.into())
    }

    fn pragmas(&mut self, text: &'a str, last_line: u32) {
        for tag in text.split('@').skip(1) {
            let mut words = tag.split_whitespace();
            match words.next().unwrap_or_default().trim_end_matches(':') {
                "ts-ignore" | "ts-expect-error" => self.suppressed_lines.push(last_line + 1),
                "ts-nocheck" => self.unchecked = true,
                "jsxImportSource" => self.jsx_import_source = words.next(),
                "jsx" | "jsxFrag" => {
                    self.jsx_factories.extend(words.next().and_then(|factory| factory.split('.').next()))
                }
                _ => {}
            }
        }
    }

    fn jsdoc_imports(&mut self, text: &str, line_at: impl Fn(usize) -> u32) {
        // `import(..)` is a type only inside the braces of a tag; elsewhere it is prose or an example.
        let (mut depth, mut counted) = (None, 0);
        for found in JSDOC_IMPORT.captures_iter(text) {
            let start = found.get(0).map_or(counted, |all| all.start());
            let passed = &text[std::mem::replace(&mut counted, start)..start];
            depth =
                depth.map(|open| open + passed.matches('{').count() as isize - passed.matches('}').count() as isize);
            match (found.get(1), found.get(2)) {
                (Some(module), _) => self.import_type(module.as_str(), line_at(module.start()), Access::WHOLE),
                (_, Some(module)) if depth > Some(0) => {
                    let access = Access::WHOLE.then(found.get(3).map(|name| name.as_str()));
                    self.import_type(module.as_str(), line_at(module.start()), access);
                }
                (_, Some(_)) => {}
                _ => depth = Some(0isize),
            }
        }
    }

    fn import_type(&mut self, specifier: &str, line: u32, access: Access) {
        let import = Import { type_only: true, optional: true, ..Import::new(specifier, line, ImportKind::Static) };
        self.type_imports.push((import, access));
    }
}
