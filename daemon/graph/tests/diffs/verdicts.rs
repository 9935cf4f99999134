//! Tests the risk level of a diff, and whether each use of a change counts as broken, updated or not updated.

use nexus_graph::blast::Level;
use nexus_graph::diff::Change;

use crate::{analyse, edited};

/// Checks each breaking change, written as its symbol, its broken and updated uses, and each use that was not updated.
#[track_caller]
fn check(project: &str, edits: &[(&str, &str)], level: Level, expected: &[&str]) {
    let after = edits.iter().fold(project.to_owned(), |project, (old, new)| edited(&project, old, new));
    let analysis = analyse(project, &after);
    let describe = |Change { symbol, followers, .. }: &Change| {
        let places: String = followers.left_alone.iter().map(|(_, file, line)| format!(" {file}:{line}")).collect();
        format!("{}: {}, {},{places}", symbol.as_deref().unwrap_or_default(), followers.broken.len(), followers.updated)
    };
    assert_eq!(Vec::from_iter(analysis.changes.iter().filter(|change| change.obliges()).map(describe)), expected);
    assert_eq!(analysis.verdict.level, level, "{:?}", analysis.verdict.reasons);
}

const SHOP: &str = "
--- cart.ts
export class Cart {
  add(item: string) {}
}
export interface Order { id: string; count: number; note?: string }
export function price(order: Order) { return order.count }
--- till.ts
import { Cart, price, type Order } from './cart'
export class Till {
  buy(cart: Cart) { cart.add('tea') }
  gift(cart: Cart) { cart.add('mug') }
}
export const sample = (): Order => ({ id: 'a', count: 1, note: '' })
export const show = (order: Order) => order.id + price(order)
";

#[test]
fn a_broken_call_is_high_until_it_is_mended() {
    let (count, tea, mug) = (("item: string", "item: string, n: number"), ("'tea'", "'tea', 1"), ("'mug'", "'mug', 2"));
    check(SHOP, &[count], Level::High, &["Cart.add: 2, 0,"]);
    check(SHOP, &[count, tea], Level::High, &["Cart.add: 1, 1,"]);
    check(SHOP, &[count, tea, mug], Level::Low, &["Cart.add: 0, 2,"]);
}

#[test]
fn a_use_of_another_type_is_unknown_until_the_code_around_it_is_edited() {
    let number = ("item: string", "item: number");
    check(SHOP, &[number, ("'tea'", "1")], Level::Unknown, &["Cart.add: 0, 1, till.ts:4"]);
    check(SHOP, &[number, ("'tea'", "1"), ("'mug'", "2")], Level::Low, &["Cart.add: 0, 2,"]);
    check(SHOP, &[("price(order: Order)", "price(order: Order[])")], Level::Unknown, &["price: 0, 0, till.ts:7"]);
    check(
        SHOP,
        &[("id: string", "id: number")],
        Level::Unknown,
        &["Order.id: 0, 0, till.ts:6 till.ts:7", "price: 0, 0,"],
    );
}

#[test]
fn a_required_field_obliges_only_those_who_make_a_value() {
    let paid = ("count: number;", "count: number; paid: boolean;");
    check(SHOP, &[paid], Level::Unknown, &["Order.paid: 0, 0,", "price: 0, 0,"]);
    check(SHOP, &[paid, ("count: 1", "count: 1, paid: true")], Level::Low, &["Order.paid: 0, 0,", "price: 0, 0,"]);
}

#[test]
fn a_key_for_a_field_that_is_gone_may_be_broken() {
    check(SHOP, &[("; note?: string", "")], Level::Unknown, &["Order.note: 0, 0,", "price: 0, 0,"]);
}

#[test]
fn a_new_variant_obliges_the_matches_that_name_all_others() {
    let before = "
--- Cargo.toml
[package]
name = \"shop\"
--- src/lib.rs
pub enum Size { Small, Large }
pub fn price(size: Size) -> u8 { match size { Size::Small => 1, Size::Large => 2 } }
pub fn usual() -> Size { Size::Small }
";
    check(before, &[("Large }", "Large, Huge }")], Level::High, &["Size.Huge: 1, 0,"]);
}

#[test]
fn a_class_obliges_the_users_of_its_name_only_by_its_modifiers_and_type_parameters() {
    let based = ("export class Cart {", "class Old {}\nexport class Cart extends Old {");
    check(SHOP, &[based], Level::Low, &["Cart: 0, 0,"]);
    check(SHOP, &[("class Cart", "class Cart<T>")], Level::Unknown, &["Cart: 0, 0, till.ts:3"]);
}

#[test]
fn only_the_callers_of_an_overload_must_follow_it() {
    let before = "
--- Cart.java
class Cart {
  void add() {}
  void add(int count) {}
}
--- Till.java
class Till {
  void one(Cart cart) { cart.add(); }
  void two(Cart cart) { cart.add(2); }
}
";
    check(before, &[("int count", "long count")], Level::Unknown, &["Cart.add: 0, 0, Till.java:3"]);
}

#[test]
fn a_finished_rename_is_calm_and_is_named() {
    let after = SHOP.replace("add(", "put(");
    let analysis = analyse(SHOP, &after);
    let removal = analysis.changes.iter().find(|change| change.obliges()).unwrap();
    assert_eq!(removal.renamed_to.as_deref(), Some("Cart.put"));
    assert_eq!(
        [&removal.before, &removal.after].map(|signature| signature.as_deref().unwrap()),
        ["add(item: string)", "put(item: string)"]
    );
    assert_eq!(analysis.verdict.level, Level::Low);
}

#[test]
fn a_declaration_that_its_own_file_still_uses_is_a_break_with_a_line() {
    let before = "
--- cart.js
const round = (it) => it
export function total() {
  return round(1)
}
";
    crate::check_edit(before, "const round = (it) => it\n", "\n", &["cart.js:3 round undeclared"]);
}

#[test]
fn a_call_that_falls_to_another_overload_was_not_updated() {
    let before = "
--- Fault.java
class Fault {
  Fault(String text) {}
  Fault(Throwable cause) {}
  Fault(String text, int code) {}
}
--- Till.java
class Till {
  Fault one() { return new Fault(\"late\"); }
  Fault two() { return new Fault(\"late\", 1); }
}
";
    let expected = ["Fault.constructor: 0, 0, Till.java:2"];
    check(before, &[("String text) {}", "String text, int code, int rank) {}")], Level::Unknown, &expected);
    check(before, &[("  Fault(String text) {}\n", "")], Level::Unknown, &expected);
}

#[test]
fn the_members_of_a_nested_class_change_on_their_own() {
    let before = "
--- Option.java
class Option {
  void arg(int count) {}
  static class Builder {
    Builder(int count) {}
    void arg(int count) {}
  }
}
--- Till.java
class Till {
  void one(Option option) { option.arg(1); }
  void two(Option.Builder builder) { builder.arg(1); }
  Object three() { return new Option.Builder(1); }
}
";
    check(
        before,
        &[("    void arg(int", "    void arg(String")],
        Level::Unknown,
        &["Option.Builder.arg: 0, 0, Till.java:3"],
    );
    check(
        before,
        &[("Builder(int", "Builder(String")],
        Level::Unknown,
        &["Option.Builder.constructor: 0, 0, Till.java:4"],
    );
}

#[test]
fn an_impl_that_is_split_obliges_nobody() {
    let before = "
--- Cargo.toml
[package]
name = \"shop\"
--- src/lib.rs
pub struct Cart;
impl Cart {
    pub fn add(&self) {}
    pub fn clear(&self) {}
}
";
    check(before, &[("    pub fn clear", "}\nimpl Cart {\n    pub fn clear")], Level::Low, &[]);
}

#[test]
fn a_value_does_not_oblige_the_users_of_a_type_of_its_name() {
    let before = "
--- where.ts
export interface Where { kind: string }
type Factory = { make(): void }
export const Where: Factory = { make() {} }
--- use.ts
import type { Where } from './where'
export const kind = (node: Where) => node.kind
";
    let analysis = analyse(before, &before.replace("make", "create"));
    assert_eq!(analysis.verdict.level, Level::Medium, "{:?}", analysis.verdict.reasons);
}
