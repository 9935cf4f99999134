//! Tests how JS/TS import specifiers are resolved to files.

use crate::project::check_edges;

#[test]
fn extensions_are_tried_in_the_compilers_order() {
    check_edges(
        "
--- app.ts
import './a'; import './b.js'; import './c.mjs'; import './d.service'; import './e'; import './e/'; import './f.jsx'
--- a.ts
--- a.tsx
--- a.js
--- b.ts
--- b.js
--- c.mts
--- d.service.ts
--- d.ts
--- e.js
--- e/index.tsx
--- f.tsx",
        &[
            "app.ts -> a.ts",
            "app.ts -> b.ts",
            "app.ts -> c.mts",
            "app.ts -> d.service.ts",
            "app.ts -> e.js",
            "app.ts -> e/index.tsx",
            "app.ts -> f.tsx",
        ],
    );
}

#[test]
fn node10_prefers_a_typescript_index_to_a_javascript_file() {
    let fixture = "--- tsconfig.json\n{\"compilerOptions\": {\"moduleResolution\": \"Node\"}}\n--- app.ts\nimport './e'\n--- e.js\n--- e/index.ts";
    check_edges(fixture, &["app.ts -> e/index.ts"]);
}

#[test]
fn a_declaration_file_comes_with_the_code_that_runs() {
    check_edges("--- app.ts\nimport './a.js'\n--- a.d.ts\n--- a.js", &["app.ts -> a.d.ts", "app.ts -> a.js (loads)"]);
}

#[test]
fn an_outside_package_is_never_a_local_namesake() {
    check_edges(
        r#"
--- package.json
{"dependencies": {"react": "^18.0.0"}}
--- app.ts
import 'react'; import 'lodash'; import 'node:path'; import 'path'
--- lodash.ts
--- path.ts
--- fixtures/react/package.json
{"name": "react", "version": "0.0.1"}
--- fixtures/react/index.js"#,
        &[],
    );
}

#[test]
fn aliases_come_from_the_config_that_governs_the_importer() {
    check_edges(
        r#"
--- base.json
// A comment, and a trailing comma.
{"compilerOptions": {"paths": {"@/*": ["missing/*", "shared/*"], "@/deep/*": ["deep/*"], "own/*": ["${configDir}/lib/*"],},}}
--- one/tsconfig.json
{"extends": ["./absent", "../base"]}
--- one/app.ts
import '@/x'; import '@/deep/x'; import 'own/y'; import '@/nothing'
--- one/lib/y.ts
--- two/tsconfig.json
{"extends": "../base.json", "compilerOptions": {"baseUrl": "src", "paths": {"@/*": ["./*"]}}}
--- two/src/app.ts
import '@/x'; import 'x'
--- two/src/x.ts
--- shared/x.ts
--- shared/deep/x.ts
--- deep/x.ts"#,
        &[
            "one/app.ts -> shared/x.ts",
            "one/app.ts -> deep/x.ts",
            "one/app.ts -> one/lib/y.ts",
            "one/app.ts -> ?@/nothing",
            "two/src/app.ts -> two/src/x.ts",
            "two/src/app.ts -> two/src/x.ts",
        ],
    );
}

#[test]
fn a_solution_config_hands_each_file_to_the_project_that_lists_it() {
    check_edges(
        r##"
--- tsconfig.json
{"files": [], "references": [{"path": "./tsconfig.web.json"}, {"path": "./tsconfig.node.json"}]}
--- tsconfig.web.json
{"include": ["src/**/*"], "exclude": ["src/server"], "compilerOptions": {"paths": {"env": ["./web.ts"]}}}
--- tsconfig.node.json
{"include": ["src/server"], "compilerOptions": {"paths": {"env": ["./node.ts"]}}}
--- src/page.ts
import 'env'
--- src/server/main.ts
import 'env'
--- web.ts
--- node.ts"##,
        &["src/page.ts -> web.ts", "src/server/main.ts -> node.ts"],
    );
}

#[test]
fn configs_that_extend_each_other_or_do_not_parse_stop_nothing() {
    check_edges(
        "--- tsconfig.json\n{\"extends\": \"./b.json\"}\n--- b.json\n{\"extends\": \"./tsconfig.json\", \"compilerOptions\": {\"baseUrl\": \".\"}}\n\
         --- a.ts\nimport 'x'\n--- x.ts\n--- sub/tsconfig.json\n{\"compilerOptions\": {\n--- sub/a.ts\nimport '../x'",
        &["a.ts -> x.ts", "sub/a.ts -> x.ts"],
    );
}

#[test]
fn workspace_packages_are_entered_through_their_exports() {
    check_edges(
        r##"
--- pnpm-workspace.yaml
packages: ["packages/*"]
--- packages/config/package.json
{"name": "@x/config"}
--- packages/config/base.json
{"compilerOptions": {"moduleResolution": "bundler", "customConditions": ["own"]}}
--- packages/app/tsconfig.json
{"extends": "@x/config/base.json"}
--- packages/app/package.json
{"name": "app", "imports": {"#db/*": "./src/db/*.js", "#dep": "left-pad"}, "exports": "./src/db/user.ts"}
--- packages/app/src/main.ts
import '@x/lib'; require('@x/lib'); import '@x/lib/icons/a'; import '@x/lib/icons/hidden'; import '@x/lib/c'
import '#db/user'; import '#dep'; import 'app'
--- packages/app/src/db/user.ts
--- packages/lib/package.json
{"name": "@x/lib", "exports": {".": {"require": "./cjs.cjs", "default": "./esm.js"}, "./icons/*": "./svg/*.tsx",
 "./icons/hidden": null, "./c": {"own": "./c.ts", "default": "./esm.js"}}}
--- packages/lib/cjs.cjs
--- packages/lib/esm.js
--- packages/lib/c.ts
--- packages/lib/svg/a.tsx
--- packages/lib/svg/hidden.tsx"##,
        &[
            "packages/app/src/main.ts -> packages/lib/esm.js",
            "packages/app/src/main.ts -> packages/lib/svg/a.tsx",
            "packages/app/src/main.ts -> ?@x/lib/icons/hidden",
            "packages/app/src/main.ts -> packages/lib/c.ts",
            "packages/app/src/main.ts -> packages/app/src/db/user.ts",
            "packages/app/src/main.ts -> packages/app/src/db/user.ts",
            "packages/app/src/main.ts -> packages/lib/cjs.cjs",
        ],
    );
}

#[test]
fn an_unbuilt_package_leads_to_the_source_that_it_is_built_from() {
    check_edges(
        r#"
--- package.json
{"workspaces": ["libs/*"], "dependencies": {"renamed": "file:./vendor/thing"}}
--- app.ts
import 'a'; import 'b/extra'; import 'renamed'
--- libs/a/package.json
{"name": "a", "main": "dist/cjs/main.cjs.js", "types": "dist/main.d.ts"}
--- libs/a/src/main.ts
--- libs/a/bin.js
require('./dist/main.js')
--- libs/b/package.json
{"name": "b", "exports": {"./*": {"import": "./out/*.mjs"}}}
--- libs/b/tsconfig.json
{"compilerOptions": {"rootDir": "code", "outDir": "out"}}
--- libs/b/code/extra.ts
--- vendor/thing/package.json
{"name": "thing"}
--- vendor/thing/index.js"#,
        &[
            "app.ts ~> libs/a/src/main.ts",
            "app.ts ~> libs/b/code/extra.ts",
            "app.ts -> vendor/thing/index.js",
            "libs/a/bin.js ~> libs/a/src/main.ts",
        ],
    );
}

#[test]
fn a_dependency_that_an_alias_happens_to_match_is_external() {
    check_edges(
        "--- package.json\n{\"dependencies\": {\"@x/outside\": \"1\"}}\n--- tsconfig.json\n{\"compilerOptions\": {\"paths\": {\"@x/*\": [\"./*\"]}}}\n\
         --- a.ts\nimport '@x/outside'; import '@x/typo'",
        &["a.ts -> ?@x/typo"],
    );
}

#[test]
fn assets_patterns_and_implicit_imports_are_edges_of_their_own_kind() {
    check_edges(
        r#"
--- app.tsx
/** @jsxImportSource ./ui */
import './a.css'; import './logo.svg?url'; import './data'
new Worker(new URL('./worker.ts', import.meta.url)); new URL('./ui', import.meta.url)
import(`./lang/${name}.json`); vi.mock('./worker'); <p />
--- vitest.config.ts
export default { test: { setupFiles: ['setup.ts'] } }
--- __mocks__/worker.ts
--- a.css
--- data.json
--- lang/de.json
--- lang/notes.md
--- logo.svg
--- setup.ts
--- ui/index.ts
--- ui/jsx-runtime.ts
--- worker.ts"#,
        &[
            "app.tsx -> a.css",
            "app.tsx -> logo.svg",
            "app.tsx -> data.json",
            "app.tsx -> worker.ts (loads)",
            "app.tsx ~> lang/de.json (loads)",
            "app.tsx -> worker.ts (mocks)",
            "app.tsx -> __mocks__/worker.ts (mocks)",
            "app.tsx -> ui/jsx-runtime.ts (jsx-runtime)",
            "vitest.config.ts -> setup.ts (test-setup)",
        ],
    );
}

#[test]
fn root_dirs_and_module_suffixes_are_honoured() {
    check_edges(
        "--- tsconfig.json\n{\"compilerOptions\": {\"rootDirs\": [\"src\", \"gen\"], \"moduleSuffixes\": [\".ios\", \"\"]}}\n\
         --- src/a.ts\nimport './b'; import './c'\n--- gen/b.ts\n--- src/c.ts\n--- src/c.ios.ts",
        &["src/a.ts -> gen/b.ts", "src/a.ts -> src/c.ios.ts"],
    );
}
