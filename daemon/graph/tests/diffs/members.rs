//! Tests that each changed member is reported separately, with its own users.

use crate::{analyse, check_changes, edited};

const SHOP: &str = "
--- cart.ts
export abstract class Cart {
  count = 0
  add(item: string) { return 1 }
  size() { return 0 }
  toJSON() { return {} }
}
--- buy.ts
import { Cart } from './cart'
export class Shop {
  buy(cart: Cart) { return cart.add('tea') }
  open() {}
}
--- badge.ts
import { Cart } from './cart'
export const badge = (cart: Cart) => cart.size()
--- till.ts
import { Shop } from './buy'
export const ring = (shop: Shop) => shop.buy(null!)
--- door.ts
import { Shop } from './buy'
export const open = (shop: Shop) => shop.open()
";

const PYTHON: &str = "
--- rule.py
class Rule:
    def price(self, n): ...
--- half.py
from rule import Rule

class Half(Rule):
    def price(self, n):
        return n / 2

    def name(self):
        return 'half'
--- till.py
from rule import Rule

def ring(rule: Rule):
    return rule.price(10)
--- label.py
from half import Half

print(Half().name())
";

#[track_caller]
fn check(project: &str, old: &str, new: &str, expected: &[&str]) {
    check_changes(project, &edited(project, old, new), expected);
}

#[test]
fn each_kind_of_change_is_the_methods_own() {
    check(SHOP, "return 1", "return 2", &["body Cart.add: buy.ts"]);
    check(SHOP, "item: string", "item: number", &["signature Cart.add: buy.ts"]);
    check(SHOP, "item: string", "item: string, count = 1", &["signature+ Cart.add: buy.ts"]);
    check(SHOP, "size() {", "clear() {}\n  size() {", &["added Cart.clear:"]);
    check(SHOP, "size() {", "length() {", &["added Cart.length:", "removed Cart.size: badge.ts"]);
    check(SHOP, "size() {", "private size() {", &["signature Cart.size: badge.ts"]);
}

#[test]
fn an_override_reaches_the_callers_of_its_base() {
    check(PYTHON, "n / 2", "n / 3", &["body Half.price: till.py"]);
    check(PYTHON, "n):\n", "n, currency):\n", &["signature Half.price: till.py"]);
    check(PYTHON, "n): ...", "n, currency): ...", &["signature Rule.price: half.py till.py"]);
    check(PYTHON, "    def name", "    def other(self): ...\n\n    def name", &["added Half.other:"]);
    check(PYTHON, "    def name", "    @cached\n    def name", &["body Half.name: label.py"]);
}

#[test]
fn a_field_is_a_change_of_its_own_and_so_is_the_rest_of_a_type() {
    let counted = edited(SHOP, "cart.size()", "cart.count");
    check(&counted, "count = 0", "count = 1", &["body Cart.count: badge.ts"]);
    check(&counted, "count = 0", "count = 0\n  total = 0", &["added Cart.total:"]);
    let both = edited(&edited(SHOP, "class Cart", "class Cart<T>"), "return 1", "return 2");
    check_changes(SHOP, &both, &["body Cart.add: buy.ts", "signature Cart: badge.ts buy.ts"]);
    let demanded = ["added Cart.clear: badge.ts buy.ts"];
    check(SHOP, "size() {", "abstract clear(): void\n  size() {", &demanded);
}

#[test]
fn a_method_that_nothing_names_reaches_the_users_of_its_type() {
    check(SHOP, "return {}", "return []", &["body Cart.toJSON: badge.ts buy.ts"]);
}

#[test]
fn a_method_of_an_interface_reaches_its_callers_and_implementers() {
    let before = "
--- store.ts
export interface Store {
  put(key: string): void
  close(): void
}
--- disk.ts
import type { Store } from './store'
export class Disk implements Store { put(key: string) {}; close() {} }
--- save.ts
import type { Store } from './store'
export const save = (store: Store) => store.put('a')
--- end.ts
import type { Store } from './store'
export const end = (store: Store) => store.close()
";
    check(before, "put(key: string): void", "put(key: number): void", &["signature Store.put: disk.ts save.ts"]);
}

#[test]
fn a_branch_that_begins_to_use_a_member_clashes_with_one_that_removes_it() {
    let footprint = |old, new| analyse(SHOP, &edited(SHOP, old, new)).footprint;
    let ours = footprint("cart.size()", "cart.add('mug')");
    let clashes = |theirs| {
        Vec::from_iter(nexus_graph::diff::clashes(&ours, &theirs, "main").into_iter().map(|clash| clash.message))
    };
    assert_eq!(clashes(footprint("add(", "put(")), ["main removed cart.ts#Cart.add, which this file has begun to use"]);
    assert!(clashes(footprint("toJSON", "toText")).is_empty());
}

#[test]
fn a_caller_passes_the_change_on_to_its_own_callers_only() {
    let impacts = analyse(SHOP, &edited(SHOP, "return 1", "return 2")).radius.reach.impacts;
    let found: Vec<_> = impacts.iter().map(|impact| (&*impact.file, impact.depth, impact.symbol.as_deref())).collect();
    assert_eq!(found, [("buy.ts", 1, Some("Cart.add")), ("till.ts", 2, Some("Shop.buy"))]);
}
