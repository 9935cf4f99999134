//! Describes Java.

mod lower;

use tree_sitter::Node;

use super::language::{has_word, names_up_to_type};
use super::{Language, Linking, Runner};
use crate::DeclarationKind::{Class, Enum, Interface};
use crate::query::{SignatureRules, Span, children, parameters};

pub(super) const JAVA: Language = Language {
    extensions: &["java"],
    is_exact: true,
    linking: Linking::Namespaces { family: "jvm", sees_outer: false, sees_root: false, folders: &[] },
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    runner: Runner::Jvm,
    // The name is checked too, because a test class may inherit all of its cases.
    is_test: |evidence| {
        evidence.in_test_folder
            && (evidence.declares_tests || ["Test", "Tests", "IT"].iter().any(|end| evidence.stem.ends_with(end)))
    },
    hidden_uses: "reflection, injection and service loaders can find it by name",
    is_package_private: |head| !has_word(head, "public"),
    lists_members_of: &[Class, Enum, Interface],
    significant_punctuation: &["for_statement"],
    read_signature,
    lower: Some(lower::lower),
    significant_names: |path, is_imported| if is_imported { 1 } else { names_up_to_type(path).unwrap_or(0) },
    ..Language::new("java", || tree_sitter_java::LANGUAGE.into(), include_str!("query.scm"))
};

/// Leaves out of a signature what callers do not depend on: parameter names, and most annotations.
fn read_signature(node: Node, text: &str, rules: &mut SignatureRules) {
    let is_advisory = |annotation: &Node| {
        let name = annotation.child_by_field_name("name").map_or("", |name| Span::of(name).text(text));
        matches!(name, "SuppressWarnings" | "Deprecated" | "Nullable")
    };
    match node.kind() {
        "method_declaration" | "constructor_declaration" => {
            rules.add_positional_names(
                node,
                parameters(node).filter_map(|parameter| parameter.child_by_field_name("name")),
            );
            let is_modifiers = |child: &Node| child.kind() == "modifiers";
            rules.ignore(parameters(node).flat_map(children).filter(is_modifiers));
            let modifiers = children(node).filter(is_modifiers).flat_map(children);
            rules.ignore(
                modifiers
                    .filter(|modifier| modifier.kind().ends_with("annotation") || modifier.kind() == "synchronized"),
            );
        }
        "super_interfaces" => {
            rules.ignore([node]);
            for interface in children(node).flat_map(children).filter(Node::is_named) {
                rules.add_optional(interface);
            }
        }
        "annotation" | "marker_annotation" if is_advisory(&node) => rules.ignore([node]),
        _ => {}
    }
}
