//! Classifies each file as a test, test support, or ordinary code.

use nexus_syntax::{Dialect, Language, TestEvidence, language_of};

use crate::{File, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Code,
    /// A file that a test runner runs.
    Test,
    /// A helper, fixture, mock or snapshot.
    Support,
}

const TEST_FOLDERS: [&str; 8] = ["test", "tests", "__tests__", "__test__", "spec", "specs", "e2e", "runtime-tests"];
const SUPPORT_FOLDERS: [&str; 7] =
    ["__fixtures__", "__mocks__", "__snapshots__", "__utils__", "testdata", "test-utils", "test-helpers"];
const TEST_MARKS: [&str; 8] = ["test", "spec", "e2e-spec", "int-spec", "test-d", "spec-d", "tst", "cy"];
/// The file names that make a folder below `app` a Next.js route.
const ROUTE_FILES: [&str; 7] = ["page", "route", "layout", "template", "loading", "error", "not-found"];

impl Role {
    pub(crate) fn of(file: &File) -> Self {
        if let Some(language) = file.language {
            return Self::in_language(file, language);
        }
        let name = paths::name(&file.path);
        let folders = || paths::parent(&file.path).split('/');
        let in_tests = folders().any(|folder| TEST_FOLDERS.contains(&folder));
        let in_support =
            folders().any(|folder| SUPPORT_FOLDERS.contains(&folder) || matches!(folder, "fixture" | "fixtures"));
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_marked = stem.split('.').skip(1).any(|part| TEST_MARKS.contains(&part));
        let is_named_like_a_test = ["_test", "-test", "_spec", "-spec"].iter().any(|end| stem.ends_with(end))
            || stem.starts_with("test-")
            || TEST_MARKS.contains(&stem);

        let facts = file.facts();
        let is_runnable =
            Dialect::of(name).is_some_and(|dialect| dialect.is_script() && dialect != Dialect::TypeDeclarations);
        let is_test = (is_marked && (facts.declares_tests || facts.exports.is_empty()))
            || facts.declares_tests && (in_tests || is_named_like_a_test);
        let is_foreign_test = language_of(name) != "unknown" && (stem.ends_with("_test") || stem.starts_with("test_"));
        // `openapi.spec.json` is a specification, whereas `tsconfig.spec.json` is a config for tests.
        let is_a_specification =
            stem.ends_with(".spec") && matches!(language_of(name), "json" | "config") && !stem.contains("config");
        if is_runnable && is_test && !in_support {
            return Self::Test;
        }
        let is_support = in_tests && (in_support || !is_named_by_chance(file))
            || is_marked && !is_a_specification
            || is_foreign_test
            || folders().any(|folder| SUPPORT_FOLDERS.contains(&folder))
            || name.ends_with(".snap");
        if is_support { Self::Support } else { Self::Code }
    }

    fn in_language(file: &File, language: &Language) -> Self {
        // Folders below `main/java` or `main/kotlin` are packages, even if one is called `test`.
        let dir = paths::parent(&file.path);
        let dir =
            ["main/java", "main/kotlin"].iter().find_map(|set| dir.split_once(set)).map_or(dir, |(outer, _)| outer);
        let is_for_tests = |folder: &str| {
            // Only RSpec keeps tests in `spec`; elsewhere that is a common name for code.
            TEST_FOLDERS.contains(&folder) && (!folder.starts_with("spec") || language.name == "ruby")
                || ["Test", "Tests", "_tests", "-tests", "testFixtures"].iter().any(|end| folder.ends_with(end))
        };
        let (stem, _) = paths::name(&file.path).rsplit_once('.').unwrap_or_default();
        let in_test_folder = dir.split('/').any(is_for_tests);
        let evidence = TestEvidence { stem, in_test_folder, declares_tests: file.facts().declares_tests };
        if dir.split('/').any(|folder| SUPPORT_FOLDERS.contains(&folder)) {
            Self::Support
        } else if (language.is_test)(evidence) {
            Self::Test
        } else if in_test_folder || stem == "conftest" || stem.ends_with("_test") {
            Self::Support
        } else {
            Self::Code
        }
    }
}

/// Whether the test-like folders above a JS/TS file do not hold tests: they are part of a route's URL, or a `spec`
/// folder inside `src`.
fn is_named_by_chance(file: &File) -> bool {
    let name = paths::name(&file.path);
    let is_page = file.facts().export("default").is_some() || Dialect::of(name) == Some(Dialect::Component);
    let is_router = |folder| match folder {
        "app" => ROUTE_FILES.contains(&paths::without_extensions(name)),
        "pages" | "routes" => is_page || name.starts_with('+'),
        "api" => is_page && file.path.contains("server/api/"),
        _ => false,
    };
    let (mut in_router, mut in_sources) = (false, false);
    paths::parent(&file.path).split('/').all(|folder| {
        (in_router, in_sources) = (in_router || is_router(folder), in_sources || folder == "src");
        !TEST_FOLDERS.contains(&folder)
            || in_router && !folder.starts_with("__")
            || in_sources && folder.starts_with("spec")
    })
}
