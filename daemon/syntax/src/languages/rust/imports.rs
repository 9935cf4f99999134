//! Reads Rust's import statements: `use` trees, `extern crate` and `mod a;`.

use std::rc::Rc;

use tree_sitter::Node;

use super::RUST;
use crate::query::{ImportStatement, Span};
use crate::{ImportKind, Name};

/// The longest path that is read. No real path is this long, and each level of a `use` tree copies its prefix.
const MAX_PATH_BYTES: usize = 512;

/// Attributes that have no effect on the compiled code.
pub(super) const INERT_ATTRIBUTES: [&str; 6] = ["#[allow(", "#[expect(", "#[warn(", "#[deny(", "#[doc", "#[rustfmt::"];

pub(super) fn read(node: Node, text: &str, found: &mut Vec<ImportStatement>) {
    let written = |node: Node| -> Name { Span::of(node).text(text).split_whitespace().collect() };
    let field = |node: Node, name| node.child_by_field_name(name).map(written);
    let visibility = node.child(0).filter(|first| first.kind() == "visibility_modifier").map(written);
    let (private, package_private) = (visibility.is_none(), visibility.is_some_and(|modifier| modifier != "pub"));
    let is_inert = |attribute: &Name| INERT_ATTRIBUTES.iter().any(|start| attribute.starts_with(start));
    let attributes = RUST.attributes(node).map(written).filter(|attribute| !is_inert(attribute)).collect::<String>();
    let attributes = Rc::<str>::from(attributes.replace(",)", ")"));
    let mut add = |path: Name, kind, local: Option<Name>, at: Node| {
        let local = local.filter(|local| local != "_");
        let attributes = (!attributes.is_empty()).then(|| Rc::clone(&attributes));
        found.push(ImportStatement { path, kind, local, at: Span::of(at), private, package_private, attributes });
    };
    let name = field(node, "name").unwrap_or_default();
    match node.kind() {
        "mod_item" => {
            let path = path_attribute(node, text).unwrap_or_else(|| name.trim_start_matches("r#").into());
            if RUST.attributes(node).any(|attribute| written(attribute) == "#[macro_use]") {
                add(path.clone(), ImportKind::Everywhere, None, node);
            }
            add(path, ImportKind::Submodule, Some(name), node);
        }
        "extern_crate_declaration" => {
            let path = if name == "self" { "crate".into() } else { Name::from(format!("::{name}")) };
            add(path, ImportKind::Named, field(node, "alias").or(Some(name)), node);
        }
        _ => {
            let mut pending: Vec<_> =
                node.child_by_field_name("argument").map(|tree| (Name::default(), tree)).into_iter().collect();
            while let Some((above, tree)) = pending.pop().filter(|(above, _)| above.len() < MAX_PATH_BYTES) {
                let below = |name: Option<Name>| match name {
                    Some(name) if name != "self" || above.is_empty() => RUST.join(&above, &name),
                    _ => above.clone(),
                };
                match tree.kind() {
                    "use_list" => {
                        pending.extend(tree.named_children(&mut tree.walk()).map(|child| (above.clone(), child)))
                    }
                    "scoped_use_list" => {
                        pending.extend(tree.child_by_field_name("list").map(|list| (below(field(tree, "path")), list)))
                    }
                    "use_wildcard" => add(below(tree.named_child(0).map(written)), ImportKind::Star, None, tree),
                    "use_as_clause" => add(below(field(tree, "path")), ImportKind::Named, field(tree, "alias"), tree),
                    _ if tree.is_extra() => {}
                    _ => {
                        let path = below(Some(written(tree)));
                        add(path.clone(), ImportKind::Named, Some(RUST.last_name(&path).into()), tree);
                    }
                }
            }
        }
    }
}

/// Returns the file in `#[path = "a.rs"]`. It gets a `./` prefix so that it is not mistaken for a module name.
fn path_attribute(module: Node, text: &str) -> Option<Name> {
    RUST.attributes(module).find_map(|attribute| {
        let written = Span::of(attribute).text(text);
        written.match_indices("path").find_map(|(at, key)| {
            let path = written[at + key.len()..].trim_start().strip_prefix('=')?.split('"').nth(1)?;
            written[..at].ends_with(['[', ' ', ',']).then(|| format!("./{path}").into())
        })
    })
}
