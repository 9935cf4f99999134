//! Tests finding the uses of members in Rust.

use super::check_uses;

const CART: &str = r#"
--- Cargo.toml
[package]
name = "app"
--- src/shop.rs
#[derive(Clone, Default)]
pub struct Cart { pub size: usize }
pub struct Tally;
impl Tally { pub fn add(&self, item: u8) {} }
--- src/add.rs
impl crate::shop::Cart {
    pub fn open() -> Result<Self, String> { todo!() }
    pub fn add(&self, item: u8) {} // target
}
"#;

#[track_caller]
fn check_with_cart(source: &str) {
    check_uses(&format!("{CART}--- src/lib.rs\nmod add;\nmod shop;\nuse shop::{{Cart, Tally}};{source}"));
}

#[test]
fn a_method_is_found_in_another_file_than_its_type() {
    check_with_cart(
        "
fn run(boxed: std::sync::Arc<std::sync::Mutex<Cart>>) -> Result<(), String> {
    let cart = Cart::open()?;
    cart.clone().add(1); // bound
    Tally.add(1);
    shop::Cart::add(&cart, 1); // bound
    Cart::default().add(1); // bound
    Cart { size: 1 }.add(1); // bound
    boxed.lock().unwrap().add(1); // bound
    std::rc::Rc::new(cart).add(1); // bound
    Ok(())
}
async fn load() -> Cart { todo!() }
async fn later() {
    load().await.add(1); // bound
}
",
    );
}

#[test]
fn iterators_and_closures_hand_their_elements_on() {
    check_with_cart(
        "
use std::collections::HashMap;
fn each<F>(act: F) where F: FnMut(&Cart) {}
fn run(carts: Vec<Cart>, named: &HashMap<String, Option<Cart>>, tallies: &[Tally]) {
    carts[0].add(1); // bound
    for (_, (cart, tally)) in carts.iter().zip(tallies).enumerate() {
        cart.add(1); // bound
        tally.add(1);
    }
    named.values().flatten().for_each(|cart| cart.add(1)); // bound
    let mut kept = Vec::new();
    for cart in carts { kept.push(cart); }
    kept[0].add(1); // bound
    let all: Vec<_> = named.values().filter_map(|cart| cart.as_ref()).collect();
    all.first().map(|cart| cart.add(1)); // bound
    each(|cart| cart.add(1)); // bound
}
",
    );
}

#[test]
fn patterns_take_values_apart() {
    check_with_cart(
        "
enum Order<T> { Plain(Tally, T), Gift { cart: T } }
struct Pair(Tally, Cart);
fn run(order: Option<Order<Cart>>, pair: Pair) {
    match order {
        Some(Order::Plain(_, cart)) => cart.add(1), // bound
        Some(Order::Plain(tally, ..)) => tally.add(1),
        Some(Order::Gift { cart }) => cart.add(1), // bound
        None => pair.1.add(1), // bound
    }
    let Pair(_, cart) = pair;
    cart.add(1); // bound
}
",
    );
}

#[test]
fn the_arguments_of_macros_are_code() {
    check_with_cart(
        r#"
macro_rules! twice { ($it:expr) => { $it.add(1) }; } // possible
fn run(cart: Cart, tally: Tally) {
    assert_eq!(cart.add(1), (), "{}", 1); // bound
    assert!(vec![cart].iter().all(|it| it.add(1))); // bound
    println!("{:?}", tally.add(1));
    odd! { @ key => cart.add(1) } // bound
}
"#,
    );
}

#[test]
fn a_type_has_the_methods_of_what_it_dereferences_to() {
    check_with_cart(
        "
struct Gift(Cart);
impl std::ops::Deref for Gift {
    type Target = Cart;
    fn deref(&self) -> &Cart { &self.0 }
}
trait Sum { fn add(&self, item: u8); }
impl<S: Sum> Sum for Box<S> { fn add(&self, item: u8) {} }
fn run(gift: Gift, boxed: Box<Cart>) {
    boxed.add(1); // bound
    gift.add(1); // bound
}
",
    );
}

#[test]
fn a_call_through_a_trait_is_dispatched() {
    check_uses(
        r#"
--- Cargo.toml
[package]
name = "app"
--- src/lib.rs
trait Shape { fn area(&self) -> u8; }
trait Maker { type Made: Shape; fn make(&self) -> Self::Made; }
impl<S: Shape> Shape for &S { fn area(&self) -> u8 { 1 } }
struct Square;
struct Circle;
impl Shape for Square {
    fn area(&self) -> u8 { 1 } // target
}
impl Shape for Circle { fn area(&self) -> u8 { 1 } }
fn run<S: Shape, M: Maker>(shape: S, boxed: Box<dyn Shape + Send>, maker: M, circle: Circle, square: Square) {
    shape.area(); // dispatched
    boxed.area(); // dispatched
    maker.make().area(); // dispatched
    square.area(); // bound
    circle.area();
}
"#,
    );
}

#[test]
fn a_field_is_not_the_method_of_the_same_name() {
    check_uses(
        r#"
--- Cargo.toml
[package]
name = "app"
--- src/lib.rs
struct Cart {
    size: u8, // target
}
impl Cart {
    fn new(size: u8) -> Self { Self { size } } // bound
    fn size(&self) -> u8 { self.size } // bound
    fn twice(&self, other: &Cart) -> u8 { self.size() * other.size() }
    fn part(Cart { size }: Cart) {} // bound
    fn getter() -> fn(&Self) -> u8 { Self::size }
}
"#,
    );
}

#[test]
fn a_trait_may_add_a_method_to_a_type_from_outside() {
    check_uses(
        r#"
--- Cargo.toml
[package]
name = "app"
--- src/lib.rs
use std::io;
trait Loud { fn shout(&self); }
impl Loud for io::Error {
    fn shout(&self) {} // target
}
impl Loud for str { fn shout(&self) {} }
fn run(error: io::Error) {
    error.shout(); // bound
    "a".shout();
    io::Error::last_os_error().shout(); // possible
}
"#,
    );
}

#[test]
fn the_arguments_choose_among_implementations() {
    check_uses(
        r#"
--- Cargo.toml
[package]
name = "app"
--- src/lib.rs
struct Cart;
struct Gift;
struct Order;
impl From<Cart> for Order {
    fn from(cart: Cart) -> Self { Order } // target
}
impl From<Gift> for Order { fn from(gift: Gift) -> Self { Order } }
fn run() {
    Order::from(Cart); // bound
    Order::from(Gift);
}
"#,
    );
}

#[test]
fn an_implementation_for_many_types_applies_only_where_its_bounds_are_met() {
    check_uses(
        r#"
--- Cargo.toml
[package]
name = "app"
--- src/lib.rs
use std::fmt::Display;
trait Loud {
    fn iter(&self) {} // target
}
struct Cart;
struct Shown;
impl Display for Shown {}
impl<T: Display + ?Sized> Loud for T {}
impl<F> Loud for F where F: Fn() {}
impl Loud for Vec<Cart> {}
fn run(shown: Shown, cart: Vec<Cart>, pair: Vec<(u8, u8)>, text: String) {
    shown.iter(); // bound
    cart.iter(); // bound
    pair.iter();
    text.iter(); // possible
}
"#,
    );
}

#[test]
fn a_glob_in_a_block_hides_the_names_of_the_module_that_it_has() {
    check_uses(
        "
--- Cargo.toml
[package]
name = 'shop'
--- src/lib.rs
mod batch;
mod single;
mod uses;
--- src/batch.rs
pub struct Gate;
impl Gate {
    pub fn new() -> Self { Gate }
    pub fn pass(&self, count: usize) {} // target
}
pub fn open() -> Gate { Gate }
--- src/single.rs
pub struct Gate;
impl Gate {
    pub fn new() -> Self { Gate }
    pub fn pass(&self) {}
}
pub enum Side { Left }
--- src/uses.rs
use crate::batch::{Gate, open};
fn outside() {
    Gate::new().pass(1); // bound
}
fn hidden() {
    use crate::single::*;
    Gate::new().pass();
    open().pass(1); // bound
}
fn not_hidden(gate: Gate) {
    use crate::single::Side::*;
    use std::io::prelude::*;
    let other: Gate = Gate::new();
    other.pass(1); // bound
    open().pass(1); // bound
}
",
    );
}

#[test]
fn a_variant_is_found_through_a_glob_import_of_its_enum() {
    check_uses(
        "
--- Cargo.toml
[package]
name = \"app\"
--- src/lib.rs
mod pager;
mod other;
pub enum Mode {
    Quit, // target
    Never,
}
fn code(mode: Mode) -> u8 {
    use self::Mode::*;
    match mode { Quit => 0, _ => 1 } // bound
}
--- src/pager.rs
use crate::Mode::*;
fn usual() -> crate::Mode { Quit } // bound
--- src/other.rs
enum Key { Quit }
use Key::*;
fn key() -> Key { Quit }
",
    );
}

#[test]
fn a_derive_implements_the_trait_of_its_name() {
    check_uses(
        "
--- Cargo.toml
[package]
name = \"app\"
--- src/lib.rs
mod cli;
pub trait Parser {
    fn parse() -> Self { todo!() } // target
}
--- src/cli.rs
use crate::Parser;
#[derive(Debug, Parser)]
struct Cli;
#[derive(crate::Parser)]
struct Tool;
#[derive(other::Parser)]
struct Foreign;
fn run() {
    Cli::parse(); // bound
    Tool::parse(); // bound
    Foreign::parse();
}
",
    );
}

#[test]
fn a_derive_macro_does_not_hide_the_trait_of_its_name() {
    check_uses(
        "
--- Cargo.toml
[package]
name = \"app\"
[dependencies]
app_core = { path = \"core\" }
app_derive = { path = \"a_derive\" }
--- a_derive/Cargo.toml
[package]
name = \"app_derive\"
--- a_derive/src/lib.rs
#[proc_macro_derive(Parser)]
pub fn parser() {}
--- core/Cargo.toml
[package]
name = \"app_core\"
--- core/src/lib.rs
pub trait Parser {
    fn parse() -> Self { todo!() } // target
}
--- src/lib.rs
pub use app_core::*;
pub use app_derive::Parser;
--- src/main.rs
use app::Parser;
#[derive(Parser)]
struct Cli;
fn main() { Cli::parse(); } // bound
",
    );
}
