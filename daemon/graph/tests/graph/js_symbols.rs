//! Tests how a change is followed through the names that JS/TS files import and export.

use crate::project::check_impacts;

const LIBRARY: &str = "
--- lib.ts
export function used() {}
export function other() {}
export default class Main {}
--- star.ts
export * from './lib'
--- renamed.ts
export { used as alias, default } from './lib'
export * as space from './star'
";

#[test]
fn users_are_found_behind_any_re_export_and_bystanders_are_not() {
    let fixture = format!(
        "{LIBRARY}
--- a.ts
import {{ used }} from './star'
used()
--- b.ts
import {{ alias as local }} from './renamed'
export const b = () => local()
--- c.ts
import * as all from './renamed'
all.space.used()
--- d.ts
import * as all from './star'
const {{ used }} = all
--- bystander.ts
import Main, {{ space }} from './renamed'
import {{ other, used }} from './star'
import './lib'
function f(used) {{ used(); space.other(); other(); new Main() }}"
    );
    check_impacts(
        &fixture,
        "lib.ts#used",
        &["1 star.ts > a.ts:2", "1 renamed.ts > b.ts:2", "1 star.ts > renamed.ts > c.ts:2", "1 star.ts > d.ts:2"],
    );
    check_impacts(&fixture, "lib.ts#Main", &["1 renamed.ts > bystander.ts:4"]);
}

#[test]
fn a_use_that_cannot_be_narrowed_is_a_use_of_everything() {
    let fixture = format!(
        "{LIBRARY}--- a.ts\nimport * as all from './star'\nall[name]()\n--- half.ts\nimport {{ other }} from './lib'\nif ("
    );
    check_impacts(&fixture, "lib.ts#used", &["1 star.ts > a.ts:2", "1 half.ts:1"]);
}

#[test]
fn dynamic_imports_are_narrowed() {
    let fixture = format!(
        "{LIBRARY}--- a.ts\nconst f = async () => (await import('./lib')).used\n--- b.ts\nimport('./lib').then(m => m.used)\n\
         --- c.ts\nasync function f() {{ const {{ other }} = await import('./lib'); other() }}\n--- d.ts\ntype T = typeof import('./lib').used"
    );
    check_impacts(&fixture, "lib.ts#used", &["1 a.ts:1", "1 b.ts:1", "1 d.ts:1 type"]);
}

#[test]
fn commonjs_is_followed_in_both_directions() {
    let fixture = "
--- lib.js
function used() {}
module.exports = { used, other() {} }
--- index.js
module.exports = { ...require('./lib'), again: require('./lib').used }
--- a.js
const { used } = require('./index')
exports.a = () => used()
exports.b = () => 1
--- b.mjs
import all from './index.js'
all.again()
--- bystander.js
const lib = require('./lib')
lib.other(); require('./a').b()
--- far.js
require('./a').a()";
    check_impacts(
        fixture,
        "lib.js#used",
        &["1 index.js > a.js:2", "1 index.js > b.mjs:2", "2 index.js > a.js > far.js:1"],
    );
}

#[test]
fn impact_spreads_only_through_the_declarations_that_use_the_change() {
    let fixture = "
--- lib.ts
function hidden() {}
export const changed = () => hidden()
export const sibling = () => changed()
--- mid.ts
import { changed } from './lib'
const helper = () => changed()
export const affected = () => helper()
export const spared = () => 1
--- x.ts
import { affected } from './mid'; affected()
--- y.ts
import { spared } from './mid'; spared()
--- z.ts
import { sibling } from './lib'; sibling()";
    for target in ["lib.ts#changed", "lib.ts#hidden"] {
        check_impacts(fixture, target, &["1 mid.ts:2", "2 mid.ts > x.ts:1", "2 z.ts:1"]);
    }
}

#[test]
fn a_barrels_own_export_hides_the_one_behind_its_star() {
    let fixture = format!(
        "{LIBRARY}--- own.ts\nexport * from './lib'\nexport const used = 1\n--- a.ts\nimport {{ used }} from './own'; used"
    );
    check_impacts(&fixture, "lib.ts#used", &[]);
}

#[test]
fn a_whole_file_reaches_its_consumers_and_whoever_loads_it() {
    let fixture = format!(
        "{LIBRARY}--- extra.ts\nexport const extra = 1\n--- index.ts\nexport * from './lib'; export * from './extra'\n\
         --- a.ts\nimport {{ other }} from './index'; other()\n--- b.ts\nimport {{ extra }} from './index'; extra\n--- c.ts\nimport './lib'"
    );
    check_impacts(&fixture, "lib.ts", &["1 index.ts > a.ts:1", "1 c.ts:1"]);
}

#[test]
fn a_type_is_found_where_a_local_value_shares_its_name() {
    let fixture = "--- t.ts\nexport type Page = {}\n--- a.ts\nimport type { Page } from './t'\nexport function Page() {}\nlet page: Page";
    check_impacts(fixture, "t.ts#Page", &["1 a.ts:3 type"]);
}

#[test]
fn cycles_end_and_no_chain_repeats_a_file() {
    let fixture = "
--- a.ts
import { g } from './b'
export * as self from './a'; export * from './b'
export const f = () => 1
export const h = () => g()
--- b.ts
import { f } from './a'
export * from './a'
export const g = () => f()
--- c.ts
import { h } from './a'; h()";
    check_impacts(fixture, "a.ts#f", &["1 b.ts:3", "3 c.ts:1"]);
}
