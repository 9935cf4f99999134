//! Tests JS/TS files that are loaded or run without an import statement.

use nexus_graph::testing::Role;

use crate::project::{build, check_commands, check_impacts, check_links, check_problems};

#[test]
fn nuxt_needs_no_generated_config() {
    let project = "
--- other/a.ts
import '~/utils/money'
--- site/nuxt.config.ts
--- site/app/utils/money.ts
--- site/app/Nav.vue
--- site/config/env.ts
--- site/shared/types/index.ts
--- site/app/a.ts
import '~/utils/money'; import '@/Nav.vue'; import '~~/config/env'; import '#shared/types'; import '#imports'";
    let targets = ["app/Nav.vue", "app/utils/money.ts", "config/env.ts", "shared/types/index.ts"];
    let links = targets.map(|target| format!("site/app/a.ts ~> site/{target}"));
    let expected: Vec<_> =
        ["other/a.ts -> ?~/utils/money"].into_iter().chain(links.iter().map(String::as_str)).collect();
    check_links(project, &expected);
}

#[test]
fn pages_and_angular_components_load_what_they_name() {
    let project = r#"
--- web/index.html
<!-- <script src="old.js"></script> --><script src="https://a.test/old.js"></script>
<script type="module" src="/main.ts"></script><script type="module">import './inline'</script>
--- web/old.js
--- web/inline.ts
--- web/main.ts
@Component({ templateUrl: 'a.html', styleUrls: ['./a.scss'], styleUrl: '../b.css' }) class A {}
--- web/a.html
--- web/a.scss
--- b.css"#;
    let expected = [
        "web/index.html -> web/inline.ts (loads)",
        "web/index.html ~> web/main.ts (loads)",
        "web/main.ts -> b.css (loads)",
        "web/main.ts -> web/a.html (loads)",
        "web/main.ts -> web/a.scss (loads)",
    ];
    check_links(project, &expected);
}

#[test]
fn a_constant_path_is_followed_however_it_is_spelled() {
    let users = [
        "require(path.join(__dirname, 'lib', 'a')).used()",
        "require(__dirname + '/lib/a').used()",
        "import(`${import.meta.dirname}/lib/a.js`)",
        "const load = createRequire(import.meta.url); load('./lib/a.js')",
        "proxyquire('./lib/a', {})",
        "require('proxyquire')('./lib/a', {})",
        "child.fork(path.resolve(__dirname, './lib/a.js'))",
    ];
    let bystanders = [
        "require(path.join(__dirname, 'lib', 'a')).other()",
        "require(path.join(root, 'lib/a'))",
        "const load = createRequire(elsewhere); load('./lib/a.js')",
    ];
    let project = |code| format!("--- lib/a.js\nexports.used = () => 1\nexports.other = 2\n--- b.js\n{code}");
    users.iter().for_each(|code| check_impacts(&project(code), "lib/a.js#used", &["1 b.js:1"]));
    bystanders.iter().for_each(|code| check_impacts(&project(code), "lib/a.js#used", &[]));
}

#[test]
fn a_namespace_that_is_the_module_passes_names_on() {
    let project = "
--- types.d.ts
export type Used = 1
--- index.d.ts
import { Used } from './types'
declare namespace lib { export type { Used as Renamed }; export type Own = 2 }
declare function lib(): void
export = lib
--- user.ts
import { Renamed } from './index'; let a: Renamed
--- bystander.ts
import lib from './index'; lib()
--- qualified.ts
import lib from './index'; let a: lib.Renamed";
    check_impacts(
        project,
        "types.d.ts#Used",
        &[
            "1 index.d.ts:2 type",
            "1 index.d.ts > qualified.ts:1 type",
            "1 index.d.ts > user.ts:1 type",
            "2 index.d.ts > bystander.ts:1 type",
        ],
    );
}

#[test]
fn a_bad_import_is_found_behind_a_known_alias_or_a_package_of_the_workspace() {
    let project = r#"
--- package.json
{"workspaces": ["*"]}
--- ui/package.json
{"name": "ui", "exports": {"./parts/*": "./src/*.tsx", "./built/*": "./dist/*.js"}}
--- ui/src/button.tsx
--- web/package.json
{"dependencies": {"ui": "*"}}
--- web/src/routes/a.ts
import 'ui/parts/button'; import 'ui/built/maybe'; import './$types'
import 'ui/parts/nope'
import 'ui/unlisted'
import '$lib/nope'
--- tool/testdata/bad.go
package bad
import "example.test/m/nope"
--- go.mod
module example.test/m"#;
    let at = |line, specifier| format!("web/src/routes/a.ts:{line} {specifier}");
    check_problems(project, &[&at(2, "ui/parts/nope"), &at(3, "ui/unlisted"), &at(4, "$lib/nope")]);
}

#[test]
fn a_route_is_code_whatever_its_address() {
    let cases = [
        ("app/api/test/route.ts", "export function GET() {}", Role::Code),
        ("src/routes/e2e/+page.svelte", "", Role::Code),
        ("pages/tests/[id].tsx", "export default 1", Role::Code),
        ("src/spec/parse.ts", "export const parse = 1", Role::Code),
        ("app/api/test/route.test.ts", "it('works')", Role::Test),
        ("test/app/api/route.ts", "export function GET() {}", Role::Support),
        ("apps/api/test/setup.ts", "export default 1", Role::Support),
        ("pages/__tests__/render.tsx", "export default 1", Role::Support),
        ("types/a.tst.ts", "", Role::Test),
    ];
    for (path, code, role) in cases {
        let graph = build(&format!("--- {path}\n{code}"));
        assert_eq!(graph[graph.find(path).unwrap()].role, role, "{path}");
    }
}

#[test]
fn a_command_runs_only_tests_that_its_config_selects() {
    let project = r#"
--- package.json
{"scripts": {"test": "jest", "test:smoke": "tsc && jest -c config/quick.js"}, "jest": {"rootDir": "src"}}
--- config/quick.js
--- test/jest-e2e.json
--- src/a.ts
--- src/a.spec.ts
import './a'
--- src/smoke/a.spec.ts
import '../a'
--- test/a.e2e-spec.ts
import '../src/a'
--- test/outside.spec.ts
import '../src/a'
--- src/a.cy.ts
import './a'
--- src/a.test-d.ts
import 'vitest'; import './a'
--- src/a.tst.ts
import 'tstyche'; import './a'
--- ui/a.spec.ts
import '../e2e/fixtures'
--- e2e/fixtures.ts
import '@playwright/test'; import '../src/a'"#;
    let expected = [
        "npx jest --runTestsByPath src/a.spec.ts",
        "npx vitest run --typecheck src/a.test-d.ts",
        "npx tstyche src/a.tst.ts",
        "npx jest --runTestsByPath --config config/quick.js src/smoke/a.spec.ts",
        "npx jest --runTestsByPath --config test/jest-e2e.json test/a.e2e-spec.ts",
        "npx playwright test ui/a.spec.ts",
        "src/a.cy.ts",
        "test/outside.spec.ts",
    ];
    check_commands(project, "src/a.ts", &expected);
}
