//! Checks the imports of files in languages other than JS/TS.

use nexus_syntax::{Import, ImportKind, Linking, Surface};

use super::{ImportState, MayExist};
use crate::{File, FileId, Graph, Link, languages, paths};

/// Rust types that are always in scope. Their uses stay valid when a glob import stops providing a type of that name.
const RUST_PRELUDE: [&str; 5] = ["Box", "Option", "Result", "String", "Vec"];

/// Whether a file is Go code in a `testdata` folder, which the go command never builds.
pub(super) fn is_never_built(file: &File) -> bool {
    file.path.ends_with(".go") && file.path.split('/').any(|folder| folder == "testdata")
}

/// Judges an import that leads to no file. Returns `None` if the name may be external and no import statement names it.
pub(super) fn missing_name(
    graph: &Graph,
    id: FileId,
    import: &Import,
    link: &Link,
    may_exist: MayExist,
) -> Option<ImportState> {
    let is_certain = || {
        let may_be_generated = |path: &str| {
            let package = graph.find(&paths::child(paths::parent(path), "__init__.py"));
            package.is_some_and(|package| graph[package].facts().surface == Surface::Open)
        };
        let is_hidden =
            |path: &String| may_exist(path) || is_compiled_module(graph, path, may_exist) || may_be_generated(path);
        graph[id].language.is_some_and(|language| language.is_exact)
            && graph[id].facts().flaw.is_none()
            && !matches!(import.kind, ImportKind::Dynamic | ImportKind::Path)
            && !languages::expected_paths(graph, id, import).iter().any(is_hidden)
            && !has_generated_classes(graph, &graph[id].path)
    };
    let is_rust = graph[id].language.is_some_and(|language| language.linking == Linking::Rust);
    let is_in_prelude = || import.specifier.split("::").next().is_some_and(|first| RUST_PRELUDE.contains(&first));
    match link {
        Link::Unresolved if is_certain() => Some(ImportState::Broken),
        Link::External if !import.kind.is_stated() || is_rust => None,
        Link::Nothing if is_rust && import.kind == ImportKind::Mention && is_in_prelude() => None,
        _ => Some(ImportState::ProbablyMissing),
    }
}

/// Whether a Java file's module holds a schema or grammar from which the build generates classes.
fn has_generated_classes(graph: &Graph, path: &str) -> bool {
    let Some((module, _)) = path.rsplit_once("src/").filter(|_| path.ends_with(".java")) else { return false };
    paths::range_below(&graph.schemas, &format!("{module}src")).next().is_some()
}

pub(crate) fn is_schema(path: &str) -> bool {
    let kinds = ["proto", "g4", "avsc", "thrift", "xsd", "wsdl", "jj", "aidl", "graphqls", "groovy", "scala"];
    path.rsplit_once('.').is_some_and(|(_, extension)| kinds.contains(&extension))
}

/// Whether the Python module at `stem` is generated, or compiled from another language.
fn is_compiled_module(graph: &Graph, stem: &str, may_exist: MayExist) -> bool {
    let is_source = |extension: &&str| graph.find(&format!("{stem}.{extension}")).is_some();
    paths::without_extensions(stem) == stem
        && (["pyx", "c", "cc", "cpp", "rs", "proto", "py.in"].iter().any(is_source)
            || may_exist(&format!("{stem}.py"))
            || stem.ends_with("_pb2")
            || stem.ends_with("_pb2_grpc"))
}

const MODULE_ATTRIBUTES: [&str; 7] = ["doc", "file", "loader", "name", "package", "path", "spec"];

/// Whether a name that a Python package lacks may be a generated submodule, or an attribute such as `__file__`.
pub(super) fn may_be_built(graph: &Graph, package: FileId, name: &str, may_exist: MayExist) -> bool {
    let stem = paths::child(paths::parent(&graph[package].path), name);
    let is_given_to_every_module = graph[package].language.is_some()
        && name.starts_with("__")
        && MODULE_ATTRIBUTES.contains(&name.trim_matches('_'));
    is_given_to_every_module || graph[package].is_facade() && is_compiled_module(graph, &stem, may_exist)
}
