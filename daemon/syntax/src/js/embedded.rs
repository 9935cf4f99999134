//! Extracts the code that is embedded in other formats: components, MDX, HTML pages and JSON settings.
//!
//! Everything but the code is blanked out, which keeps line numbers correct. A component's markup is replaced by
//! statements that use the same names. The body of an MDX file is not read, so all of its imports count as used.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::extract_script;
use super::loaders::as_relative;
use super::markup::ScriptNames;
use crate::lines::Lines;
use crate::pattern;
use crate::{Dialect, Facts, Import, ImportKind, Item, Surface, Use};

// An unclosed comment, quote or tag matches up to the end of the text. If the match failed instead, every later search
// would scan the rest again, in quadratic time.
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?s)<!--.*?(?:-->|\z)|["'`]<script"#,
        r#"|<script((?:[ \t\r\n](?:"[^"]*(?:"|\z)|'[^']*(?:'|\z)|[^>"'])*?)?)(?:/>|>(.*?)(?:</script|\z)|\z)"#
    ))
});
static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\A[ \r\n]*---(.*?)\n---"));
static DATA_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[ \t\n](?:type|lang)=["']?[a-z/+]*json"#));
static SOURCE_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[ \t\n]src=["']([^"']+)"#));
static EXAMPLE_OR_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?ms)^[ \t]*(?:```.*?(?:^[ \t]*```|\z)|/\*.*?(?:\*/|\z))"));
static MODULE_STATEMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^(?:import|export)(?:[^;"'`()=<]*?[ \t\n}]from)?[ \t]*(?:"[^"\n]+"|'[^'\n]+')"#));

pub(super) fn extract(text: &str, dialect: Dialect) -> Facts {
    if dialect == Dialect::Component {
        return extract_component(text);
    }
    let facts = extract_script(&module_statements(text), Dialect::JavaScript);
    let uses = facts.bindings.iter().zip(0..).map(|(binding, index)| Use {
        target: Item::Binding(index),
        owner: None,
        line: binding.line,
        type_only: false,
    });
    Facts {
        uses: uses.collect(),
        imports: facts.imports,
        bindings: facts.bindings,
        flaw: facts.flaw,
        ..Facts::default()
    }
}

fn extract_component(text: &str) -> Facts {
    let front_matter = FRONT_MATTER.captures(text).and_then(|found| found.get(1));
    let mut code: Vec<_> = front_matter.iter().map(regex::Match::range).collect();
    let markup_start = front_matter.map_or(0, |found| found.end());
    let (mut dialect, mut external) = (Dialect::TypeScript, Vec::new());
    let (lines, mut names_a_language) = (Lines::new(text), front_matter.is_some());
    for script in SCRIPT.captures_iter(text) {
        let Some(attributes) = script.get(1).filter(|found| found.start() >= markup_start) else { continue };
        if DATA_TYPE.is_match(attributes.as_str()) {
            continue;
        }
        names_a_language |= attributes.as_str().contains("lang");
        if attributes.as_str().contains("tsx") || attributes.as_str().contains("jsx") {
            dialect = Dialect::Tsx;
        }
        if let Some(source) = SOURCE_ATTRIBUTE.captures(attributes.as_str()) {
            let line = lines.at(attributes.start() as u32);
            external.push(Import { optional: true, ..Import::new(&source[1], line, ImportKind::Static) });
        }
        code.extend(script.get(2).map(|body| body.range()));
    }
    let script_names = ScriptNames::of(code.iter().map(|range| &text[range.clone()]));
    let (mut program, mut end) = (String::new(), 0);
    for range in code {
        program.extend([&script_names.as_statements(&text[end..range.start]), &text[range.clone()], ";"]);
        end = range.end;
    }
    program.push_str(&script_names.as_statements(&text[end..]));
    // A script without `lang` is tried as JavaScript first, and then as TypeScript, which a build may make the default.
    let as_javascript = if names_a_language { None } else { Some(extract_script(&program, Dialect::JavaScript)) };
    let mut facts =
        as_javascript.filter(|facts| facts.flaw.is_none()).unwrap_or_else(|| extract_script(&program, dialect));
    for import in external {
        facts.push_opaque_import(import);
    }

    // Type imports are erased only if the script is marked as TypeScript.
    let is_typed = front_matter.is_some() || text.contains("lang=\"ts") || text.contains("lang='ts");
    for import in &mut facts.imports {
        import.type_only &= is_typed;
    }
    // The component as a whole depends on all of its code, so every use and declaration counts as top-level.
    for used in &mut facts.uses {
        used.owner = None;
    }
    let declared = facts.declarations.iter().zip(0..);
    facts.uses.extend(declared.map(|(declaration, at)| Use {
        target: Item::Declaration(at),
        owner: None,
        line: declaration.line,
        type_only: false,
    }));
    for export in &mut facts.exports {
        export.private = true;
    }
    // The framework adds a default export that the script does not list.
    let is_listed =
        facts.surface == Surface::Declared || facts.surface == Surface::Assigned && facts.exports.is_empty();
    facts.surface = if is_listed { Surface::Assigned } else { Surface::Open };
    (facts.declares_tests, facts.declares_globals) = (false, false);
    facts.sort_and_shrink();
    facts
}

pub(super) fn extract_json(text: &str) -> Facts {
    if !text.contains("\"setupFiles") && !text.contains("\"globalSetup") {
        return Facts::default();
    }
    Facts { imports: extract_script(&format!("({text})"), Dialect::JavaScript).imports, ..Facts::default() }
}

/// Returns the imports of an HTML page: each `<script src>`, and the imports of its inline modules.
pub(super) fn extract_page(text: &str) -> Facts {
    let (mut facts, lines) = (Facts::default(), Lines::new(text));
    let mut load = |path: &str, line| facts.push_opaque_import(Import::new(path, line, ImportKind::Path));
    for script in SCRIPT.captures_iter(text) {
        let Some(attributes) = script.get(1) else { continue };
        if let Some(source) = SOURCE_ATTRIBUTE.captures(attributes.as_str()) {
            let path = if source[1].starts_with('/') { source[1].to_owned() } else { as_relative(&source[1]) };
            load(&path, lines.at(attributes.start() as u32));
        } else if let Some(body) = script.get(2).filter(|_| attributes.as_str().contains("module")) {
            let imports = extract_script(body.as_str(), Dialect::JavaScript).imports;
            for import in imports.iter().filter(|import| import.kind.is_stated()) {
                load(&import.specifier, lines.at(body.start() as u32) + import.line - 1);
            }
        }
    }
    facts
}

/// Blanks out everything except the `import` and `export .. from` statements that start a line.
pub(super) fn module_statements(text: &str) -> String {
    let code = EXAMPLE_OR_COMMENT.replace_all(text, |found: &regex::Captures| found[0].replace(|c| c != '\n', ""));
    keep_only(&code, MODULE_STATEMENT.find_iter(&code).map(|found| found.range()))
}

fn keep_only(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let (mut kept, mut end) = (String::new(), 0);
    for range in ranges {
        kept.extend(text[end..range.start].matches('\n'));
        end = range.end;
        kept.push_str(&text[range]);
        kept.push(';');
    }
    kept
}
