//! What a caller sees of a Python declaration.

use tree_sitter::Node;

use crate::query::{Annotation, Form, Piece, Span, children, parameters};

/// Decorators that change how a function is called, or what it gives. Any other is taken to leave a call as it is.
const RESHAPING: &str = "property cached_property setter deleter staticmethod classmethod abstractmethod \
    abstractproperty overload contextmanager asynccontextmanager singledispatch fixture task shared_task command";

pub(super) fn read(node: Node, text: &str, form: &mut Form) {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "function_definition" if let Some(name) = field("name") => {
            let of = Span::of(name);
            read_parameters(node, of, text, form);
            form.pass_over(children(node).filter(|it| matches!(it.kind(), "parameters" | "->" | "type")));
            // A further type of result is one that callers must handle, so the types count as one.
            let allowed = field("return_type").map(|it| vec![alternatives(it, text).join("|")]);
            form.annotations.extend(allowed.map(|allowed| Annotation { name: of, of, allowed }));
        }
        "assignment" => {
            form.pass_over(children(node).filter(|it| matches!(it.kind(), ":" | "type" | "=")));
            children(node).filter(|it| it.kind() == "=").for_each(|it| form.offer(it));
            field("left").into_iter().for_each(|name| annotate(node, name, Span::default(), text, form));
        }
        "decorator" if let Some(mark) = node.named_child(0) => {
            let callee = Span::of(mark.child_by_field_name("function").unwrap_or(mark)).text(text);
            let is_transparent = !RESHAPING.split(' ').any(|name| callee.rsplit('.').next() == Some(name));
            form.pass_over(if is_transparent { Some(node) } else { mark.child_by_field_name("arguments") });
        }
        "class_definition" if let Some(list) = field("superclasses") => {
            form.pass_over([list]);
            let bases = children(list).filter(|it| it.is_named() && Span::of(*it).text(text) != "object");
            bases.for_each(|base| form.offer(base));
        }
        _ => {}
    }
}

/// A parameter is one piece for each way to pass it: by its name, in place 0, and by its position.
fn read_parameters(function: Node, of: Span, text: &str, form: &mut Form) {
    let (mut pieces, mut is_positional, mut place) = (Vec::<Piece>::new(), true, 0);
    for parameter in parameters(function).filter(Node::is_named) {
        let name = parameter.child(0).filter(Node::is_named).unwrap_or(parameter);
        let piece = Piece { span: Span::of(name), of, place: 0, is_demanded: false };
        let stars = Piece { span: Span::of(name.child(0).unwrap_or(name)), ..piece };
        place += u64::from(name.kind() != "positional_separator");
        match name.kind() {
            "positional_separator" => pieces.retain(|piece| piece.place != 0),
            "keyword_separator" => is_positional = false,
            "dictionary_splat_pattern" => pieces.push(stars),
            "list_splat_pattern" => {
                pieces.push(Piece { place, ..stars });
                is_positional = false;
            }
            _ => {
                let is_demanded = parameter.child_by_field_name("value").is_none();
                pieces.push(Piece { is_demanded: is_demanded && !is_positional, ..piece });
                pieces.extend(is_positional.then_some(Piece { place, is_demanded, ..piece }));
            }
        }
        annotate(parameter, name, of, text, form);
    }
    form.pieces.extend(pieces);
}

fn annotate(typed: Node, name: Node, of: Span, text: &str, form: &mut Form) {
    let Some(allowed) = typed.child_by_field_name("type").map(|it| alternatives(it, text)) else { return };
    if !allowed.iter().any(|it| matches!(it.rsplit('.').next(), Some("Any" | "object"))) {
        form.annotations.push(Annotation { name: Span::of(name), of, allowed });
    }
}

/// The members of a union, sorted.
fn alternatives(annotation: Node, text: &str) -> Vec<String> {
    let written = Span::of(annotation).text(text);
    let is_comment = |line: &str, at: usize| line[..at].matches(['"', '\'']).count().is_multiple_of(2);
    let end = |line: &str| line.match_indices('#').find(|(at, _)| is_comment(line, *at)).map_or(line.len(), |it| it.0);
    let code = written.lines().flat_map(|line| line[..end(line)].chars());
    let mut plain: String = code.filter(|it| !it.is_whitespace() && !"'\"()".contains(*it)).collect();
    if let Some((outer, inner)) = plain.strip_suffix(']').and_then(|it| it.split_once('['))
        && outer.rsplit('.').next() == Some("Optional")
    {
        plain = format!("{inner}|None");
    }
    let mut members: Vec<_> = plain.replace(",]", "]").split('|').map(str::to_owned).collect();
    members.sort_unstable();
    members
}
