//! Methods and fields as targets, as what an edit broke, and in outlines.

use serde_json::json;

use crate::support::{World, assert_has, column};

const SHOP: &str = "
--- basket.ts
export interface Basket {
  add(item: string): void
}
--- cart.ts
import type { Basket } from './basket'
export class Cart implements Basket {
  count = 0
  add(item: string) {
    this.count += 1
  }
  size() { return this.count }
  toJSON() { return {} }
}
export const load = () => new Cart()
--- buy.ts
import { load } from './cart'
export function buy() {
  load().add('tea'); load().add('jam')
}
export function idle() {}
--- reorder.ts
import type { Basket } from './basket'
export const reorder = (basket: Basket) => basket.add('tea')
--- badge.ts
import { Cart } from './cart'
export const badge = (cart: Cart) => cart.size()
export const guess = (thing: any) => thing.add('tea')
--- page.ts
import { buy } from './buy'
buy()
--- rest.ts
import { idle } from './buy'
idle()
";

#[test]
fn a_method_has_its_own_users_each_with_its_places() {
    let world = World::new();
    let repo = world.repo(SHOP);
    for target in ["cart.ts#Cart.add", "cart.ts#add", "cart.ts#Cart::add", "cart.ts:4", "cart.ts:5"] {
        assert_eq!(repo.users(target), ["buy.ts", "reorder.ts"], "{target}");
    }
    let report = repo.json(&["blast", "cart.ts#Cart.add"]);
    assert_eq!(column(&report["impacts"], "file"), ["buy.ts", "reorder.ts", "page.ts"]);
    let bound = |column| json!({ "line": 3, "column": column, "kind": "bound" });
    assert_eq!(report["impacts"][0]["uses"], json!([bound(10), bound(29)]));
    assert_eq!(report["impacts"][1]["uses"], json!([{ "line": 2, "column": 51, "kind": "dispatched" }]));
    assert_eq!(report["impacts"][2]["via"], json!(["cart.ts", "buy.ts", "page.ts"]));
    assert_eq!(report["possible"], json!([{ "file": "badge.ts", "line": 3 }]));

    let text = repo.nexus(&["blast", "cart.ts#Cart.add"]).exits(0);
    for part in
        ["buy.ts:3  Cart.add  2 uses", "reorder.ts:2  Cart.add  through a supertype", "Possible uses", "badge.ts:3"]
    {
        assert_has(&text, part);
    }
    assert_has(&repo.nexus(&["blast", "basket.ts#add"]).exits(0), "cart.ts:4  Basket.add  implements it");
    assert_has(&repo.nexus(&["blast", "cart.ts#toJSON"]).exits(0), "no code names this member");
    assert_eq!(repo.users("cart.ts:2"), repo.users("cart.ts#Cart"));
    repo.nexus(&["blast", "cart.ts#Cart.ad"]).fails(2, &["Cart.add"]);
}

#[test]
fn uses_in_the_declaring_file_are_listed_and_spread() {
    let world = World::new();
    let report = world.repo(SHOP).json(&["blast", "cart.ts#Cart.count"]);
    assert_eq!(column(&report["impacts"], "file"), ["cart.ts", "badge.ts", "buy.ts", "reorder.ts"]);
    assert_eq!(column(&report["impacts"][0]["uses"], "line"), ["5", "7"]);
    assert_eq!(column(&report["impacts"], "depth"), ["1", "2", "2", "2"]);
}

#[test]
fn without_a_model_a_member_stands_for_its_type() {
    let world = World::new();
    let repo = world
        .repo("--- Cart.kt\npackage a\nclass Cart {\n  fun add() {}\n}\n--- Buy.kt\npackage a\nfun buy(cart: Cart) {}");
    let report = repo.json(&["blast", "Cart.kt#Cart.add"]);
    assert_eq!(column(&report["impacts"], "file"), ["Buy.kt"]);
    assert_has(&report["notes"].to_string(), "as a whole");
}

#[test]
fn check_gives_the_line_and_the_reason() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.replace("cart.ts", "add(item: string)", "add(item: string, count: number)");
    repo.replace("cart.ts", "size()", "length()");
    assert_eq!(
        repo.nexus(&["check", "--json"]).json(1)["problems"],
        json!([
            { "file": "badge.ts", "line": 2, "kind": "missing-member", "message": "uses Cart.size, which is gone from cart.ts" },
            { "file": "buy.ts", "line": 3, "kind": "too-few-arguments", "message": "calls Cart.add without an argument for count" },
            { "file": "cart.ts", "line": 4, "kind": "unimplemented", "message": "Cart implements Basket.add with another signature" },
        ])
    );
    assert_has(&repo.nexus(&["check"]).exits(1), "3 broken uses from 1 file");
    assert_eq!(repo.json(&["blast"])["level"], "HIGH");
}

#[test]
fn a_possible_use_is_shown_and_fails_nothing() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.replace("badge.ts", "thing.add('tea')", "thing.toJSON2()");
    repo.replace("cart.ts", "toJSON", "toJSON2");
    repo.commit("Use it unseen");
    repo.replace("cart.ts", "toJSON2", "serialise");
    assert_eq!(
        repo.json(&["check"])["possible"],
        json!([{ "file": "badge.ts", "line": 3, "message": "may use Cart.toJSON2, which is gone" }])
    );
    assert_has(&repo.nexus(&["check"]).exits(0), "badge.ts:3");
    assert_eq!(repo.json(&["blast"])["level"], "UNKNOWN");
}

#[test]
fn outline_and_find_list_members() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let outline = &repo.json(&["graph", "outline", "cart.ts"])["declarations"];
    assert_eq!(column(outline, "name"), ["Cart", "Cart.count", "Cart.add", "Cart.size", "Cart.toJSON", "load"]);
    assert_eq!(column(outline, "kind"), ["class", "field", "method", "method", "method", "function"]);
    assert_eq!(column(outline, "users")[1..5], ["0", "2", "1", "0"]);
    assert_has(&repo.nexus(&["graph", "outline", "cart.ts"]).exits(0), "4    add(item: string)  (2 users)");
    let cut = &repo.json(&["graph", "outline", "cart.ts", "--limit", "3"])["declarations"];
    assert_eq!(column(cut, "name"), ["Cart", "Cart.count", "load"]);

    let find = |name| column(&repo.json(&["graph", "find", name])["declarations"], "name");
    assert_eq!(find("add"), ["Basket.add", "Cart.add"]);
    assert_eq!(find("Cart.add"), ["Cart.add"]);
    assert_eq!(find("Cart"), ["Cart"]);
    assert_has(&repo.nexus(&["graph", "find", "add"]).exits(0), "cart.ts:4  add(item: string)  in Cart  (2 users)");
}

#[test]
fn a_large_class_hides_no_declaration_of_a_brief_outline() {
    let world = World::new();
    let methods: String = (0..100).map(|at| format!("  method{at}() {{}}\n")).collect();
    let repo = world.repo(&format!("--- a.ts\nexport class Large {{\n{methods}}}\nexport function last() {{}}"));
    assert_has(&repo.nexus(&["graph", "outline", "a.ts"]).exits(0), "function last()");
}
