mod lower;

use tree_sitter::Node;

use super::language::{has_word, up_to_a_type};
use super::{Language, Linking, Runner};
use crate::DeclarationKind::{Class, Enum, Interface};
use crate::query::{Form, Span, children, parameters};

pub(super) const JAVA: Language = Language {
    extensions: &["java"],
    is_exact: true,
    linking: Linking::Namespaces { family: "jvm", sees_outer: false, sees_root: false, folders: &[] },
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    runner: Runner::Jvm,
    // A test may inherit all of its cases.
    is_test: |signs| {
        signs.in_test_folder
            && (signs.declares_tests || ["Test", "Tests", "IT"].iter().any(|end| signs.stem.ends_with(end)))
    },
    unseen: "reflection, injection and service loaders can find it by name",
    is_confined: |head| !has_word(head, "public"),
    lists_members_of: &[Class, Enum, Interface],
    punctuated: &["for_statement"],
    read_form,
    lower: Some(lower::lower),
    kept_names: |path, is_imported| if is_imported { 1 } else { up_to_a_type(path).unwrap_or(0) },
    ..Language::new("java", || tree_sitter_java::LANGUAGE.into(), include_str!("query.scm"))
};

/// No caller sees the name of a parameter, or what is said of a method to the compiler or a framework.
fn read_form(node: Node, text: &str, form: &mut Form) {
    let is_advice = |it: &Node| {
        let name = it.child_by_field_name("name").map_or("", |name| Span::of(name).text(text));
        matches!(name, "SuppressWarnings" | "Deprecated" | "Nullable")
    };
    match node.kind() {
        "method_declaration" | "constructor_declaration" => {
            form.label(node, parameters(node).filter_map(|it| it.child_by_field_name("name")));
            let is_modifiers = |it: &Node| it.kind() == "modifiers";
            form.pass_over(parameters(node).flat_map(children).filter(is_modifiers));
            let modifiers = children(node).filter(is_modifiers).flat_map(children);
            form.pass_over(modifiers.filter(|it| it.kind().ends_with("annotation") || it.kind() == "synchronized"));
        }
        "super_interfaces" => {
            form.pass_over([node]);
            children(node).flat_map(children).filter(Node::is_named).for_each(|it| form.offer(it));
        }
        "annotation" | "marker_annotation" if is_advice(&node) => form.pass_over([node]),
        _ => {}
    }
}
