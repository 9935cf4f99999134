//! Tests that uses of a member which is no longer visible are reported.

use crate::check_edit;

#[test]
fn typescript_keeps_private_members_to_their_class_and_protected_ones_to_subclasses() {
    let before = "
--- cart.ts
export class Cart {
  add() {}
  fill() { this.add() }
}
--- gift.ts
import { Cart } from './cart'
export class Gift extends Cart { wrap() { this.add() } }
new Cart().add()
new Cart()['add']()
--- script.js
import { Cart } from './cart'
new Cart().add()
";
    check_edit(before, "add() {}", "private add() {}", &["gift.ts:2 Cart.add hidden", "gift.ts:3 Cart.add hidden"]);
    check_edit(before, "add() {}", "protected add() {}", &["gift.ts:3 Cart.add hidden"]);
}

#[test]
fn java_has_packages_too() {
    let before = "
--- a/Cart.java
package a;
public class Cart { public void add() {} }
--- a/Near.java
package a;
class Near { void f(Cart cart) { cart.add(); } }
--- b/Gift.java
package b;
class Gift extends a.Cart { void f() { add(); } }
--- b/Till.java
package b;
class Till { void f(a.Cart cart) { cart.add(); } }
";
    let [near, gift, till] = ["a/Near", "b/Gift", "b/Till"].map(|file| format!("{file}.java:2 Cart.add hidden"));
    check_edit(before, "public void", "private void", &[&near, &gift, &till]);
    check_edit(before, "public void", "void", &[&gift, &till]);
    check_edit(before, "public void", "protected void", &[&till]);
}

#[test]
fn rust_has_modules_and_crates() {
    let before = "
--- Cargo.toml
[package]
name = \"shop\"
--- src/lib.rs
pub mod cart;
fn count(cart: &cart::Cart) -> u8 { cart.size }
--- src/cart.rs
pub struct Cart { pub size: u8 }
fn own(cart: &Cart) -> u8 { cart.size }
--- src/main.rs
fn show(cart: &shop::cart::Cart) -> u8 { cart.size }
";
    check_edit(before, "pub size", "size", &["src/lib.rs:2 Cart.size hidden", "src/main.rs:1 Cart.size hidden"]);
    check_edit(before, "pub size", "pub(crate) size", &["src/main.rs:1 Cart.size hidden"]);
}

#[test]
fn a_struct_update_needs_every_field() {
    let before = "
--- Cargo.toml
[package]
name = \"shop\"
--- src/lib.rs
mod cart;
fn one() -> cart::Cart { cart::Cart { size: 1, ..Default::default() } }
--- src/cart.rs
#[derive(Default)]
pub struct Cart { pub size: u8, pub tax: u8 }
fn own() -> Cart { Cart { size: 1, ..Default::default() } }
";
    check_edit(before, "pub tax", "tax", &["src/lib.rs:2 Cart.tax hidden"]);
    check_edit(before, "pub tax: u8", "pub tax: u8, note: u8", &["src/lib.rs:2 Cart.note hidden"]);
    check_edit(before, "pub tax: u8", "pub tax: u8, pub note: u8", &[]);
}

#[test]
fn a_method_is_hidden_beside_a_private_field_of_its_name() {
    let before = "
--- Cart.java
class Cart { private int size; public int size() { return size; } }
--- Till.java
class Till { int count(Cart cart) { return cart.size(); } }
";
    check_edit(before, "public int", "private int", &["Till.java:1 Cart.size hidden"]);
}
