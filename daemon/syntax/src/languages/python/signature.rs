//! Reads the signature of a Python declaration: the parts that its callers depend on.

use tree_sitter::Node;

use crate::query::{Annotation, Element, SignatureRules, Span, children, parameters};

/// The decorators that change how a function is called or what it returns. All others are left out of the signature.
const SIGNATURE_CHANGING_DECORATORS: &str = "property cached_property setter deleter staticmethod classmethod abstractmethod \
    abstractproperty overload contextmanager asynccontextmanager singledispatch fixture task shared_task command";

pub(super) fn read(node: Node, text: &str, rules: &mut SignatureRules) {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "function_definition" if let Some(name) = field("name") => {
            let function_name = Span::of(name);
            read_parameters(node, function_name, text, rules);
            rules.ignore(children(node).filter(|child| matches!(child.kind(), "parameters" | "->" | "type")));
            // A return type is one hint even if it is a union, because callers must handle each added alternative.
            let allowed = field("return_type").map(|ty| vec![alternatives(ty, text).join("|")]);
            rules.annotations.extend(allowed.map(|allowed| Annotation { name: function_name, function_name, allowed }));
        }
        "assignment" => {
            rules.ignore(children(node).filter(|child| matches!(child.kind(), ":" | "type" | "=")));
            for equals in children(node).filter(|child| child.kind() == "=") {
                rules.add_optional(equals);
            }
            if let Some(name) = field("left") {
                annotate(node, name, Span::default(), text, rules);
            }
        }
        "decorator" if let Some(decorator) = node.named_child(0) => {
            let callee = Span::of(decorator.child_by_field_name("function").unwrap_or(decorator)).text(text);
            let is_transparent =
                !SIGNATURE_CHANGING_DECORATORS.split(' ').any(|name| callee.rsplit('.').next() == Some(name));
            rules.ignore(if is_transparent { Some(node) } else { decorator.child_by_field_name("arguments") });
        }
        "class_definition" if let Some(list) = field("superclasses") => {
            rules.ignore([list]);
            let bases = children(list).filter(|base| base.is_named() && Span::of(*base).text(text) != "object");
            for base in bases {
                rules.add_optional(base);
            }
        }
        _ => {}
    }
}

/// Adds one element for each way that a parameter can be passed: by name (position 0) and by position.
fn read_parameters(function: Node, function_name: Span, text: &str, rules: &mut SignatureRules) {
    let (mut elements, mut is_positional, mut position) = (Vec::<Element>::new(), true, 0);
    for parameter in parameters(function).filter(Node::is_named) {
        let name = parameter.child(0).filter(Node::is_named).unwrap_or(parameter);
        let element = Element { span: Span::of(name), function_name, position: 0, is_required: false };
        let stars = Element { span: Span::of(name.child(0).unwrap_or(name)), ..element };
        position += u64::from(name.kind() != "positional_separator");
        match name.kind() {
            "positional_separator" => elements.retain(|element| element.position != 0),
            "keyword_separator" => is_positional = false,
            "dictionary_splat_pattern" => elements.push(stars),
            "list_splat_pattern" => {
                elements.push(Element { position, ..stars });
                is_positional = false;
            }
            _ => {
                let is_required = parameter.child_by_field_name("value").is_none();
                elements.push(Element { is_required: is_required && !is_positional, ..element });
                if is_positional {
                    elements.push(Element { position, is_required, ..element });
                }
            }
        }
        annotate(parameter, name, function_name, text, rules);
    }
    rules.elements.extend(elements);
}

fn annotate(typed: Node, name: Node, function_name: Span, text: &str, rules: &mut SignatureRules) {
    let Some(allowed) = typed.child_by_field_name("type").map(|ty| alternatives(ty, text)) else { return };
    if !allowed.iter().any(|ty| matches!(ty.rsplit('.').next(), Some("Any" | "object"))) {
        rules.annotations.push(Annotation { name: Span::of(name), function_name, allowed });
    }
}

/// Returns the sorted alternatives of an annotation: `Optional[int]` gives `None` and `int`.
fn alternatives(annotation: Node, text: &str) -> Vec<String> {
    let written = Span::of(annotation).text(text);
    let is_comment = |line: &str, at: usize| line[..at].matches(['"', '\'']).count().is_multiple_of(2);
    let end =
        |line: &str| line.match_indices('#').find(|(at, _)| is_comment(line, *at)).map_or(line.len(), |(at, _)| at);
    let code = written.lines().flat_map(|line| line[..end(line)].chars());
    let mut plain: String = code.filter(|c| !c.is_whitespace() && !"'\"()".contains(*c)).collect();
    if let Some((outer, inner)) = plain.strip_suffix(']').and_then(|rest| rest.split_once('['))
        && outer.rsplit('.').next() == Some("Optional")
    {
        plain = format!("{inner}|None");
    }
    let mut members: Vec<_> = plain.replace(",]", "]").split('|').map(str::to_owned).collect();
    members.sort_unstable();
    members
}
