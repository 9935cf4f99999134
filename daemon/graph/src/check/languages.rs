//! How an import stands in a language other than JS/TS.

use nexus_syntax::{Import, ImportKind, Linking, Surface};

use super::{MayExist, Standing};
use crate::{File, FileId, Graph, Link, languages, paths};

/// The types that are still there when a glob no longer hides them.
const RUST_PRELUDE: [&str; 5] = ["Box", "Option", "Result", "String", "Vec"];

/// The go command builds nothing in `testdata`.
pub(super) fn is_never_built(file: &File) -> bool {
    file.path.ends_with(".go") && file.path.split('/').any(|folder| folder == "testdata")
}

/// A name that is not stated and may come from outside is passed over.
pub(super) fn missing_name(
    graph: &Graph,
    id: FileId,
    import: &Import,
    link: &Link,
    may_exist: MayExist,
) -> Option<Standing> {
    let is_certain = || {
        let is_made_up = |path: &str| {
            let package = graph.find(&paths::child(paths::parent(path), "__init__.py"));
            package.is_some_and(|package| graph[package].facts().surface == Surface::Open)
        };
        let is_hidden =
            |path: &String| may_exist(path) || is_compiled_module(graph, path, may_exist) || is_made_up(path);
        graph[id].language.is_some_and(|language| language.is_exact)
            && graph[id].facts().flaw.is_none()
            && !matches!(import.kind, ImportKind::Dynamic | ImportKind::Path)
            && !languages::expected_paths(graph, id, import).iter().any(is_hidden)
            && !has_generated_classes(graph, &graph[id].path)
    };
    let is_rust = graph[id].language.is_some_and(|it| it.linking == Linking::Rust);
    let is_in_prelude = || import.specifier.split("::").next().is_some_and(|first| RUST_PRELUDE.contains(&first));
    match link {
        Link::Unresolved if is_certain() => Some(Standing::Broken),
        Link::External if !import.kind.is_stated() || is_rust => None,
        Link::Nothing if is_rust && import.kind == ImportKind::Mention && is_in_prelude() => None,
        _ => Some(Standing::Doubtful),
    }
}

/// Whether a Java file's module holds a schema or a grammar, from which its build makes classes.
fn has_generated_classes(graph: &Graph, path: &str) -> bool {
    let Some((module, _)) = path.rsplit_once("src/").filter(|_| path.ends_with(".java")) else { return false };
    paths::range_below(&graph.schemas, &format!("{module}src")).next().is_some()
}

pub(crate) fn is_a_schema(path: &str) -> bool {
    let kinds = ["proto", "g4", "avsc", "thrift", "xsd", "wsdl", "jj", "aidl", "graphqls", "groovy", "scala"];
    path.rsplit_once('.').is_some_and(|(_, extension)| kinds.contains(&extension))
}

/// Whether a Python module at `stem` is generated, or built from another language.
fn is_compiled_module(graph: &Graph, stem: &str, may_exist: MayExist) -> bool {
    let is_source = |extension: &&str| graph.find(&format!("{stem}.{extension}")).is_some();
    paths::without_extensions(stem) == stem
        && (["pyx", "c", "cc", "cpp", "rs", "proto", "py.in"].iter().any(is_source)
            || may_exist(&format!("{stem}.py"))
            || stem.ends_with("_pb2")
            || stem.ends_with("_pb2_grpc"))
}

const MODULE_ATTRIBUTES: [&str; 7] = ["doc", "file", "loader", "name", "package", "path", "spec"];

/// Whether a name that a Python module lacks may be such a submodule, or comes from the interpreter.
pub(super) fn may_be_built(graph: &Graph, package: FileId, name: &str, may_exist: MayExist) -> bool {
    let stem = paths::child(paths::parent(&graph[package].path), name);
    let is_given_to_every_module = graph[package].language.is_some()
        && name.starts_with("__")
        && MODULE_ATTRIBUTES.contains(&name.trim_matches('_'));
    is_given_to_every_module || graph[package].is_facade() && is_compiled_module(graph, &stem, may_exist)
}
