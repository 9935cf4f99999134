//! Tests the imports of components, such as Vue and Svelte files.

use crate::project::{check_edges, check_impacts, check_links};

#[test]
fn a_template_uses_what_its_script_imports() {
    let project = r#"
--- src/lib.ts
export const money = 1, MyList = 2, vFocus = 3, unused = 4, count = 5, deep = 6
--- src/A.vue
<script setup lang="ts">
import { money, MyList, vFocus, unused } from '@/lib'
import * as all from './lib'
</script>
<template>
  <my-list v-focus title="unused" :unused="1">
    unused <!-- {{ unused }} --> {{ money({ a: row.unused }) }}
    <b v-if="all.deep" />
  </my-list>
</template>
--- src/B.svelte
<p>{$count}</p>
<script>import { count, unused } from './lib'</script>
--- src/main.ts
import A from './A.vue'
A"#;
    for (name, line) in [("MyList", 6), ("vFocus", 6), ("money", 7), ("deep", 8)] {
        let expected = [&format!("1 src/A.vue:{line}"), "2 src/A.vue > src/main.ts:2"];
        check_impacts(project, &format!("src/lib.ts#{name}"), &expected);
    }
    check_impacts(project, "src/lib.ts#count", &["1 src/B.svelte:1"]);
    check_impacts(project, "src/lib.ts#unused", &[]);
}

#[test]
fn sveltekit_needs_no_generated_config() {
    let project = r#"
--- site/package.json
{}
--- site/tsconfig.json
{"extends": "./.svelte-kit/tsconfig.json"}
--- site/src/lib/index.ts
--- site/src/lib/Nav.svelte
--- site/src/routes/+page.svelte
<script>import '$lib'; import Nav from '$lib/Nav.svelte'; import { page } from '$app/state'</script>"#;
    let page = "site/src/routes/+page.svelte";
    check_links(project, &[&format!("{page} -> site/src/lib/Nav.svelte"), &format!("{page} -> site/src/lib/index.ts")]);
}

#[test]
fn only_its_type_makes_a_script_data() {
    check_edges(
        "--- a.vue\n<script lang=\"ts\" src=\"./json-viewer.ts\"></script>\n\
         <script type=\"application/ld+json\">import './b'</script>\n--- json-viewer.ts\n--- b.ts",
        &["a.vue -> json-viewer.ts"],
    );
}
