//! Tests the breaks that are specific to Go, Rust and Java.

use crate::{analyse, check_changes, check_diff, edited};

const GO: &str = "
--- go.mod
module m
--- s/repo.go
package s
type Repo struct{ ID int }
func Open() *Repo { return nil }
func pair() (int, int) { return 1, 2 }
--- s/methods.go
package s
func (r *Repo) Put(key int) {}
func (r *Repo) Close() {}
--- put.go
package main
import \"m/s\"
func put() { s.Open().Put(s.Open().ID) }
--- end.go
package main
import \"m/s\"
func end(r *s.Repo) { r.Close() }
";

const RUST: &str = "
--- Cargo.toml
[package]
name = \"k\"
edition = \"2021\"
--- src/lib.rs
pub mod cart;
pub mod user;
--- src/cart.rs
pub struct Cart { pub count: u8 }
impl Cart {
    pub fn add(&self, item: u8) {}
    pub fn to_string(&self) -> String { String::new() }
    pub fn clone(&self) -> Self { Cart { count: 0 } }
}
impl Default for Cart { fn default() -> Self { Cart { count: 0 } } }
--- src/user.rs
use crate::cart::Cart;
fn f(cart: &Cart) {
    cart.add(cart.count);
    Cart::add(cart, 1);
    cart.to_string(); cart.clone(); Cart::default();
}
";

const JAVA: &str = "
--- a/Cart.java
package a;
public class Cart {
  public Cart() {}
  public void add(int item) {}
  public void add(int item, int count) {}
  public int size() { return 0; }
  public String toString() { return null; }
}
--- a/User.java
package a;
class User {
  void f(Cart cart) {
    cart.add(1);
    cart.add(1, 2);
    new Cart().size();
    cart.toString();
  }
}
";

#[test]
fn a_go_method_may_lie_apart_from_its_type() {
    check_diff(GO, &edited(GO, "Put(key", "Store(key"), &["put.go:3 Repo.Put gone"]);
    check_diff(GO, "--- s/methods.go", &["end.go:3 Repo.Close gone", "put.go:3 Repo.Put gone"]);
    check_diff(GO, &edited(GO, "s/methods.go", "s/methods.go\n--- s/moved.go"), &[]);
    check_diff(GO, &edited(GO, "ID int", "Key int"), &["put.go:3 Repo.ID gone"]);
    check_changes(GO, &edited(GO, "Close() {}", "Close() { panic(1) }"), &["body Repo.Close: end.go"]);
}

#[test]
fn one_go_call_may_give_several_arguments() {
    let after = edited(GO, "key int", "key, value int");
    check_diff(GO, &after, &["put.go:3 Repo.Put needs value"]);
    check_diff(
        GO,
        &edited(&after, "func Open", "func use(r *Repo) { r.Put(pair()) }\nfunc Open").replace("ID)", "ID, 1)"),
        &[],
    );
}

#[test]
fn a_rust_method_is_called_in_two_ways() {
    let after = edited(RUST, "item: u8", "item: u8, more: u8");
    check_diff(RUST, &after, &["src/user.rs:3 Cart.add needs more", "src/user.rs:4 Cart.add needs more"]);
    check_diff(
        RUST,
        &edited(RUST, "fn add", "fn put"),
        &["src/user.rs:3 Cart.add gone", "src/user.rs:4 Cart.add gone"],
    );
    check_diff(RUST, &RUST.replacen("count", "amount", 3), &["src/user.rs:3 Cart.count gone"]);
}

#[test]
fn a_rust_getter_is_apart_from_its_field() {
    let before =
        edited(&edited(RUST, "impl Cart {", "impl Cart { pub fn count(&self) {}"), "Cart::default()", "cart.count()");
    check_diff(&before, &edited(&before, "pub fn count(&self) {}", ""), &["src/user.rs:5 Cart.count gone"]);
}

#[test]
fn a_rust_trait_or_macro_may_take_over() {
    let without = |line: &str| RUST.lines().filter(|text| !text.contains(line)).collect::<Vec<_>>().join("\n");
    let derived = |line, name| edited(&without(line), "pub struct", &format!("#[derive({name})] pub struct"));
    check_diff(RUST, &derived("impl Default", "Default"), &[]);
    check_diff(RUST, &derived("fn clone", "Clone"), &[]);
    let shown = |project: &str| edited(project, "impl Default", "impl std::fmt::Display for Cart {}\nimpl Default");
    check_diff(&shown(RUST), &shown(&without("fn to_string")), &[]);
    let maybe = ["src/user.rs:3 Cart.add gone?", "src/user.rs:4 Cart.add gone?"];
    check_diff(
        RUST,
        &edited(&without("fn add"), "impl Default", "impl outside::Adds for Cart {}\nimpl Default"),
        &maybe,
    );
    check_diff(RUST, &derived("fn add", "outside::Methods"), &maybe);
    check_diff(RUST, &edited(&without("fn add"), "impl Default", "methods!(Cart);\nimpl Default"), &maybe);
    check_diff(RUST, &edited(&without("fn add"), "impl Cart {", "impl Cart { methods!();"), &maybe);
}

#[test]
fn java_has_overloads_and_a_top_type() {
    check_diff(JAVA, &edited(JAVA, "public void add(int item) {}", ""), &["a/User.java:4 Cart.add needs count"]);
    check_diff(JAVA, &edited(JAVA, "size() {", "length() {"), &["a/User.java:6 Cart.size gone"]);
    check_diff(JAVA, &edited(JAVA, "public String toString() { return null; }", ""), &[]);
    check_diff(JAVA, &edited(JAVA, "public Cart() {}", ""), &[]);
    check_diff(JAVA, &edited(JAVA, "Cart() {}", "Cart(int id) {}"), &["a/User.java:6 Cart.constructor needs id"]);
}

#[test]
fn a_finished_rename_obliges_nobody_who_spells_a_namesake() {
    let before = edited(GO, "r.Close() }", "r.Close(); r.Put(1); os.Stdin.Close() }");
    let changes = analyse(&before, &before.replacen("Close()", "End()", 1).replace("r.Close", "r.End")).changes;
    assert!(changes.iter().any(|change| change.symbol.as_deref() == Some("Repo.Close")));
    assert!(changes.iter().all(|change| change.followers.left_alone.is_empty()));
}

#[test]
fn an_interface_from_outside_supplies_only_what_overrode_it() {
    let before = "
--- Node.java
class Node implements Cloneable, Outside {
  void detach() {}
  @Override public void visit() {}
}
--- Walk.java
class Walk { void f(Node node) { node.detach(); node.visit(); } }
";
    crate::check_edit(before, "detach() {}", "remove() {}", &["Walk.java:1 Node.detach gone"]);
    crate::check_edit(before, "  @Override public void visit() {}\n", "", &[]);
}

#[test]
fn a_go_call_with_one_result_is_one_argument() {
    let before = "
--- go.mod
module m
--- a.go
package m
func name() string { return \"\" }
func pair() (string, int) { return \"\", 0 }
func greet(name string) {}
func f() { greet(name()) }
";
    let after = edited(
        &edited(before, "greet(name string)", "greet(name string, count int)"),
        "func f",
        "func g() { greet(pair()) }\nfunc f",
    );
    check_diff(before, &after, &["a.go:6 greet needs count"]);
}

#[test]
fn a_field_changes_the_constructors_that_lombok_writes() {
    let before = "
--- User.java
import lombok.*;
@AllArgsConstructor @RequiredArgsConstructor
class User {
  final String name;
  int age;
  int rank;
  final int version = 1;
}
--- Shop.java
class Shop {
  User full = new User(null, 1, 2);
  User bare = new User(null);
}
";
    crate::check_edit(before, "int age;", "int age, size;", &["Shop.java:2 User.constructor needs rank"]);
    crate::check_edit(before, "int age;", "final int age;", &["Shop.java:3 User.constructor needs age"]);
    crate::check_edit(before, "int age;", "int age; static int count; final int limit = 2;", &[]);
}
