//! Recognises the expressions that load a module.

use std::borrow::Cow;

use oxc_ast::ast::*;
use oxc_span::Span;

use super::toplevel::{key_name, root_name};
use crate::{Access, ImportKind};

/// An expression whose value is a module, or a part of one.
pub(super) struct LoadedModule<'a> {
    pub specifier: Cow<'a, str>,
    pub span: Span,
    pub kind: ImportKind,
    pub access: Access,
}

/// Recognises `require("a")`, `await import("a")`, and member accesses on them.
pub(super) fn loaded_module<'a>(expression: &Expression<'a>) -> Option<LoadedModule<'a>> {
    let (root, members) = member_chain(expression.get_inner_expression());
    let (source, span, kind) = match root {
        Expression::CallExpression(call) if call.callee.is_specific_id("require") => {
            (first_argument(&call.arguments)?, call.span, ImportKind::Require)
        }
        Expression::AwaitExpression(awaited) => match &awaited.argument {
            Expression::ImportExpression(import) => (&import.source, import.span, ImportKind::Dynamic),
            _ => return None,
        },
        _ => return None,
    };
    Some(LoadedModule { specifier: constant_path(source)?, span, kind, access: Access::WHOLE.then(members) })
}

/// Splits `root.a.b` into `root` and `[a, b]`. In a very long chain, the root is itself a member access.
pub(super) fn member_chain<'e, 'a>(
    mut expression: &'e Expression<'a>,
) -> (&'e Expression<'a>, impl Iterator<Item = &'a str> + Clone + use<'a>) {
    let (mut names, mut count) = ([""; Access::MAX_NAMES], 0);
    while count < names.len() {
        let Some(member) = expression.as_member_expression() else { break };
        let Some(name) = member.static_property_name() else { break };
        (names[count], count, expression) = (name, count + 1, member.object());
    }
    (expression, (0..count).rev().map(move |at| names[at]))
}

pub(super) fn first_argument<'e, 'a>(arguments: &'e [Argument<'a>]) -> Option<&'e Expression<'a>> {
    arguments.first()?.as_expression()
}

pub(super) fn literal<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression {
        Expression::StringLiteral(text) => Some(text.value.as_str()),
        Expression::TemplateLiteral(template) => template.single_quasi().map(|text| text.as_str()),
        _ => None,
    }
}

/// Returns the path in a string literal, or in an expression that is built from `__dirname`.
pub(super) fn constant_path<'a>(expression: &Expression<'a>) -> Option<Cow<'a, str>> {
    literal(expression).map(Cow::from).or_else(|| path_from_dirname(expression).map(Cow::from))
}

/// Evaluates a path built from `__dirname`: `path.join(__dirname, "a")` and `__dirname + "/a"` both give `./a`.
pub(super) fn path_from_dirname(expression: &Expression) -> Option<String> {
    let (start, rest) = match expression {
        Expression::CallExpression(call) if matches!(call.callee_name(), Some("join" | "resolve")) => {
            let start = first_argument(&call.arguments).filter(|start| is_dirname(start))?;
            let names: Option<Vec<_>> =
                call.arguments[1..].iter().map(|argument| literal(argument.as_expression()?)).collect();
            (start, Cow::from(format!("/{}", names?.join("/"))))
        }
        Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
            (&sum.left, literal(&sum.right)?.into())
        }
        Expression::TemplateLiteral(template) => match (template.expressions.as_slice(), template.quasis.as_slice()) {
            ([start], [before, after]) if before.value.raw.is_empty() => (start, after.value.raw.as_str().into()),
            _ => return None,
        },
        _ => return None,
    };
    rest.strip_prefix('/').filter(|_| is_dirname(start)).map(as_relative)
}

/// Evaluates `new URL("a", import.meta.url)` to `./a`.
pub(super) fn path_from_url(new: &NewExpression) -> Option<String> {
    let [path, Argument::StaticMemberExpression(base)] = new.arguments.as_slice() else { return None };
    let is_own_url = new.callee.is_specific_id("URL") && matches!(base.object, Expression::ImportMeta(_));
    path.as_expression().filter(|_| is_own_url).and_then(literal).map(as_relative)
}

fn is_dirname(expression: &Expression) -> bool {
    expression.is_specific_id("__dirname") || is_import_meta(expression, "dirname")
}

fn is_import_meta(expression: &Expression, name: &str) -> bool {
    matches!(expression, Expression::StaticMemberExpression(member)
        if matches!(member.object, Expression::ImportMeta(_)) && member.property.name == name)
}

pub(super) fn as_relative(path: &str) -> String {
    if matches!(path.split('/').next(), Some("." | "..")) { path.to_owned() } else { format!("./{path}") }
}

/// Whether an expression is `createRequire(import.meta.url)`, which returns a `require` function for this file.
pub(super) fn creates_require(expression: &Expression) -> bool {
    matches!(expression, Expression::CallExpression(call)
        if call.callee_name() == Some("createRequire")
            && first_argument(&call.arguments).is_some_and(|base| is_import_meta(base, "url") || base.is_specific_id("__filename")))
}

/// Whether a call takes the default export of what `argument` imports, as `lazy(() => import("./a"))` does.
pub(super) fn loads_component(call: &CallExpression, argument: &Expression) -> bool {
    matches!(argument, Expression::ArrowFunctionExpression(arrow)
        if matches!(arrow.get_expression(), Some(Expression::ImportExpression(_))))
        && matches!(call.callee_name(), Some("lazy" | "dynamic" | "loadable" | "defineAsyncComponent"))
}

/// Whether a function loads a module with stubs in place of its imports, as `proxyquire("./a", {})` does.
pub(super) fn loads_with_stubs(callee: &Expression) -> bool {
    let is_tool = |name: &str| matches!(name, "proxyquire" | "rewire" | "esmock");
    match root_name(callee) {
        Some("require") => loaded_module(callee).is_some_and(|tool| is_tool(&tool.specifier)),
        name => name.is_some_and(is_tool),
    }
}

/// Whether each name in a pattern stands for one known part of the value, as in `a` or `{ a, b: c }`.
pub(super) fn is_simple_pattern(pattern: &BindingPattern) -> bool {
    match pattern {
        BindingPattern::BindingIdentifier(_) => true,
        BindingPattern::ObjectPattern(object) => {
            object.rest.is_none()
                && object
                    .properties
                    .iter()
                    .all(|property| key_name(&property.key).is_some() && is_simple_pattern(&property.value))
        }
        _ => false,
    }
}

/// Turns a computed specifier into a glob pattern: `"./rules/" + name` gives `./rules/*`.
pub(super) fn computed_pattern(expression: &Expression) -> Option<String> {
    let pieces: Vec<&str> = match expression {
        Expression::TemplateLiteral(template) => template.quasis.iter().map(|quasi| quasi.value.raw.as_str()).collect(),
        Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => match &sum.left {
            Expression::BinaryExpression(start) => vec![literal(&start.left)?, literal(&sum.right).unwrap_or("")],
            start => vec![literal(start)?, ""],
        },
        _ => return None,
    };
    let pattern = pieces.join("*");
    (pattern.starts_with("./") || pattern.starts_with("../")).then_some(pattern)
}

/// Recognises a tool's call that names a module, such as `vi.mock("./a")`, and returns the kind of import and the part
/// used.
pub(super) fn tool_call(callee: &Expression) -> Option<(ImportKind, Access)> {
    let Expression::StaticMemberExpression(member) = callee else { return None };
    let object = match &member.object {
        Expression::Identifier(id) => id.name.as_str(),
        Expression::ImportMeta(_) => "import.meta",
        _ => return None,
    };
    Some(match (object, member.property.name.as_str()) {
        ("vi" | "jest", "mock" | "doMock" | "unstable_mockModule")
        | ("vi" | "jest", "importActual" | "requireActual" | "importMock" | "requireMock")
        | ("mock", "module") => (ImportKind::Mock, Access::LOAD),
        ("require" | "import.meta", "resolve") => (ImportKind::Path, Access::WHOLE),
        ("import.meta", "glob" | "globEager") | ("require", "context") => (ImportKind::Glob, Access::WHOLE),
        _ => return None,
    })
}

/// Whether a call is `jest.mock("./a", factory, { virtual: true })`, for which the file need not exist.
pub(super) fn is_virtual_mock(call: &CallExpression) -> bool {
    let Some(Argument::ObjectExpression(options)) = call.arguments.get(2) else { return false };
    options.properties.iter().filter_map(|option| key_name(&option.as_property()?.key)).any(|key| key == "virtual")
}

/// Collects the strings in a setting's value, such as `["./a.ts", path.resolve(__dirname, "b.ts")]`.
pub(super) fn listed_strings<'a>(value: &Expression<'a>, found: &mut Vec<&'a str>) {
    match value {
        Expression::ArrayExpression(list) => {
            for element in list.elements.iter().filter_map(ArrayExpressionElement::as_expression) {
                listed_strings(element, found);
            }
        }
        Expression::CallExpression(call) => {
            if let Some(last) = call.arguments.last().and_then(Argument::as_expression) {
                listed_strings(last, found);
            }
        }
        Expression::NewExpression(url) => found.extend(first_argument(&url.arguments).and_then(literal)),
        Expression::StaticMemberExpression(member) => listed_strings(&member.object, found),
        Expression::ConditionalExpression(choice) => {
            listed_strings(&choice.consequent, found);
            listed_strings(&choice.alternate, found);
        }
        other => found.extend(literal(other)),
    }
}
