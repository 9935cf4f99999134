//! Tests that literals, patterns and matches which omit a newly required member are reported.

use crate::{check_diff, check_edit, edited};

const SHOP: &str = "
--- Cargo.toml
[package]
name = \"shop\"
--- src/lib.rs
mod till;
#[derive(Default)]
pub struct Order { pub count: u8 }
pub enum Size { Small, Large(u8), Custom { width: u8 } }
--- src/till.rs
use crate::{Order, Size};
fn make() -> Order { Order { count: 1 } }
fn based() -> Order { Order { count: 1, ..Order::default() } }
fn read(order: Order) -> u8 { let Order { count, .. } = order; count }
fn take(Order { count }: Order) -> u8 { count }
fn price(size: Size) -> u8 { match size { Size::Small | Size::Large(_) => 1, Size::Custom { width } => width } }
fn rest(size: Size) -> u8 { match size { Size::Small => 1, Size::Large(_) => 2, Size::Custom { .. } => 3, _other => 4 } }
fn inner(size: Option<Size>) -> u8 { match size { Some(Size::Small | Size::Large(_) | Size::Custom { .. }) => 1, None => 0 } }
fn all() -> [Size; 3] { [Size::Small, Size::Large(1), Size::Custom { width: 1 }] }
";

#[test]
fn a_rust_field_breaks_the_literals_and_patterns_without_a_rest() {
    let expected = ["src/till.rs:2 Order.paid omitted", "src/till.rs:5 Order.paid omitted"];
    check_edit(SHOP, "count: u8 }", "count: u8, pub paid: bool }", &expected);
    check_edit(SHOP, "count: u8 }", "count: u8, #[cfg(unix)] pub paid: bool }", &[]);
    let expected = ["src/till.rs:6 Size.height omitted", "src/till.rs:9 Size.height omitted"];
    check_edit(SHOP, "width: u8", "width: u8, height: u8", &expected);
}

#[test]
fn a_literal_is_mended_only_by_naming_the_field() {
    let grown = edited(SHOP, "count: u8 }", "count: u8, pub paid: bool }").replace("count }:", "count, .. }:");
    check_diff(SHOP, &edited(&grown, "count: 1 }", "count: 2 }"), &["src/till.rs:2 Order.paid omitted"]);
    check_diff(SHOP, &edited(&grown, "count: 1 }", "count: 1, paid: true }"), &[]);
}

#[test]
fn a_rust_variant_breaks_the_matches_without_a_catch_all() {
    check_edit(
        SHOP,
        "Small, L",
        "Small, Huge, L",
        &["src/till.rs:6 Size.Huge omitted", "src/till.rs:8 Size.Huge omitted?"],
    );
}

#[test]
fn a_rust_variant_counts_its_arguments() {
    check_edit(SHOP, "Large(u8)", "Large(u8, u8)", &["src/till.rs:9 Size.Large needs "]);
}

#[test]
fn a_typescript_field_may_break_each_literal_that_was_complete() {
    let before = "
--- table.ts
export interface Table { name: string; note?: string }
export const freeze = <X>(value: X): Readonly<X> => value
--- use.tsx
import { freeze, type Table } from './table'
export const plain: Table = { name: 'a' }
export function many(names: string[]): Table[] { return names.map((name) => ({ name })) }
export function frozen(): Table { return freeze({ name: 'a' }) }
export const spread: Table = { ...plain, name: 'b' }
export const part: Partial<Table> = { name: 'c' }
export const cast = { note: '' } as Table
const View = (table: Table) => null
export const shown = <View name='d' />
";
    let omitted = |line| format!("use.tsx:{line} Table.owner omitted?");
    let expected = [2, 3, 4, 9].map(omitted);
    check_edit(before, "name: string;", "name: string; owner: string;", &expected.each_ref().map(String::as_str));
    check_edit(before, "name: string;", "name: string; owner?: string;", &[]);
}

#[test]
fn a_java_constant_may_break_the_switches_without_a_default() {
    let before = "
--- Size.java
enum Size { SMALL, LARGE }
--- Till.java
class Till {
  int price(Size size) { return switch (size) { case SMALL -> 1; case LARGE -> 2; }; }
  int rest(Size size) { return switch (size) { case SMALL, LARGE -> 1; default -> 2; }; }
  void some(Size size) { switch (size) { case SMALL: break; } }
}
";
    check_edit(before, "LARGE }", "LARGE, HUGE }", &["Till.java:2 Size.HUGE omitted?"]);
}
