//! `nexus blast` where a framework or a tool reaches a file that no import leads to.

use serde_json::json;

use crate::support::{Repo, World, assert_has, column};

#[track_caller]
fn assert_level(repo: &Repo, target: &[&str], level: &str, blind_spots: &[&str]) {
    let report = repo.json(&[&["blast"], target].concat());
    assert_eq!(report["level"], level, "{report}");
    assert_eq!(column(&report["uncertainties"], "kind"), blind_spots, "{report}");
}

#[test]
fn what_nuxt_imports_unasked_is_unknown_and_has_leads() {
    let world = World::new();
    let repo = world.repo(
        "--- nuxt.config.ts\n--- lib/tax.ts\nexport const tax = 1\n--- app/pages/a.vue\n<script setup>usePrice()</script>\n\
         --- app/composables/price.ts\nimport { tax } from '~~/lib/tax'\nexport const usePrice = () => tax\n\
         --- notes.ts\nexport const price = 1\n--- server/utils/db.ts\nexport const db = 1",
    );
    for target in ["app/composables/price.ts", "server/utils/db.ts", "lib/tax.ts"] {
        assert_level(&repo, &[target], "UNKNOWN", &["auto-import"]);
    }
    assert_eq!(repo.json(&["blast", "app/composables/price.ts"])["leads"], json!(["app/pages/a.vue"]));
    assert_level(&repo, &["notes.ts"], "LOW", &[]);
}

#[test]
fn a_layout_or_config_is_unknown_and_so_is_a_route_that_loses_something() {
    let world = World::new();
    let repo = world.repo(
        r#"
--- next/package.json
{"dependencies": {"next": "15"}}
--- next/app/layout.tsx
export default function Layout() {}
--- next/app/cart/page.tsx
export default function Page() { return 1 }
--- kit/svelte.config.js
export default {}
--- kit/src/hooks.server.ts
export const handle = 1
--- kit/src/routes/+layout.svelte
--- plain/app/layout.tsx
export default function Layout() {}"#,
    );
    for target in
        ["next/app/layout.tsx", "kit/svelte.config.js", "kit/src/hooks.server.ts", "kit/src/routes/+layout.svelte"]
    {
        assert_level(&repo, &[target], "UNKNOWN", &["entry"]);
    }
    assert_level(&repo, &["plain/app/layout.tsx"], "LOW", &[]);
    repo.replace("next/app/cart/page.tsx", "1", "2");
    assert_level(&repo, &[], "LOW", &["entry"]);
    repo.replace("next/app/cart/page.tsx", "default ", "");
    assert_level(&repo, &[], "UNKNOWN", &["entry"]);
    repo.git(&["checkout", "-q", "."]);
    repo.rename("next/app/cart/page.tsx", "next/app/cart/view.tsx");
    assert_level(&repo, &[], "UNKNOWN", &["entry"]);
}

#[test]
fn the_source_of_a_published_entry_is_missed_when_it_moves() {
    let world = World::new();
    let repo = world.repo(
        "--- package.json\n{\"name\": \"shop\", \"main\": \"dist/index.js\"}\n--- src/index.ts\nexport const a = 1",
    );
    repo.rename("src/index.ts", "src/main.ts");
    assert_level(&repo, &[], "UNKNOWN", &["entry"]);
    assert_has(&repo.nexus(&["blast"]).exits(0), "src/index.ts is an entry point of the package shop");
}

#[test]
fn a_user_that_is_kept_with_tests_is_named_and_a_file_name_is_the_best_lead() {
    let world = World::new();
    let repo = world.repo(
        "--- a.ts\nexport const a = 1\n--- e2e/seed.ts\nimport { a } from '../a'; a\n\
         --- header.part.html\n--- b.ts\nlet header\n--- c.ts\nrender('header.part.html')",
    );
    assert_has(&repo.nexus(&["blast", "a.ts"]).exits(0), "fixtures (1)\n  e2e/seed.ts:1");
    assert_eq!(repo.json(&["blast", "header.part.html"])["leads"], json!(["c.ts", "b.ts"]));
}

#[test]
fn a_symbol_with_no_known_user_is_unknown_where_not_every_use_is_seen() {
    let world = World::new();
    let repo = world.repo(
        "--- Money.kt\npackage shop\nclass Money { val cents = 1 }\nfun spare() = 2\n--- Cart.kt\npackage shop\nval total = Money()",
    );
    assert_level(&repo, &["Money.kt#spare"], "UNKNOWN", &["computed-import"]);
    repo.replace("Money.kt", "= 1", "= 3");
    assert_level(&repo, &[], "LOW", &["computed-import"]);
    repo.replace("Money.kt", "fun spare() = 2", "");
    assert_level(&repo, &[], "UNKNOWN", &["computed-import"]);
}

#[test]
fn a_test_that_patches_a_module_by_name_is_affected_by_it() {
    let world = World::new();
    let repo = world.repo(
        "--- p/__init__.py\n--- p/a.py\ndef f(): pass\n\
         --- tests/test_a.py\nfrom unittest import mock\n@mock.patch(\"p.a.f\")\ndef test_f(f): pass",
    );
    assert_eq!(column(&repo.json(&["tests", "p/a.py#f"])["tests"], "file"), ["tests/test_a.py"]);
}

#[test]
fn a_data_file_is_unknown_only_if_code_spells_its_name_or_folder() {
    let world = World::new();
    let repo = world.repo(
        "--- src/a.ts\nconst VERSION = 1\nexport const a = [read('limits.yml'), read(`locales/${it}`), '../src/b', 'https://a.example/b/VERSION']",
    );
    for file in [".github/workflows/ci.yml", "VERSION", "changes/12.bugfix", "src/other.json"] {
        repo.write(file, "{}");
    }
    assert_level(&repo, &[], "LOW", &[]);
    for (file, name) in [("src/limits.yml", "limits.yml"), ("locales/en/shop.json", "locales")] {
        repo.write(file, "{}");
        assert_level(&repo, &[], "UNKNOWN", &["not-analysed"]);
        assert_has(
            &repo.nexus(&["blast"]).exits(0),
            &format!("{file} may be read by src/a.ts:2, which mentions {name:?}"),
        );
        repo.remove(file);
    }
}
