//! Tests that the remaining uses of a removed member are reported.

use nexus_graph::blast::Level;

use crate::{analyse, check_diff, edited};

const SHOP: &str = "
--- cart.ts
export class Cart {
  count = 0
  total() { return 1 }
  describe() { return this.total() }
}
export function load() { return new Cart() }
--- pay.ts
import { load } from './cart'
export const pay = () => load().total()
export const size = () => load().count
--- other.ts
export class Bill { total() { return 2 } }
export const bill = () => new Bill().total()
";

const PYTHON: &str = "
--- cart.py
class Cart:
    def total(self):
        return 1

    def size(self):
        return 0
--- app.py
from cart import Cart

print(Cart().total())
";

#[test]
fn a_renamed_method_breaks_its_callers_and_no_namesake() {
    let after = edited(SHOP, "total() { return 1", "sum() { return 1");
    check_diff(SHOP, &after, &["cart.ts:4 Cart.total gone", "pay.ts:2 Cart.total gone"]);
    assert_eq!(analyse(SHOP, &after).verdict.level, Level::High);
    check_diff(PYTHON, &edited(PYTHON, "def total", "def sum"), &["app.py:3 Cart.total gone"]);
}

#[test]
fn a_finished_rename_breaks_nothing() {
    let after = SHOP.replacen("total()", "sum()", 3);
    check_diff(SHOP, &after, &[]);
    assert!(analyse(SHOP, &after).verdict.level < Level::Unknown);
}

#[test]
fn a_field_is_a_member_too() {
    let after = edited(SHOP, "count = 0", "amount = 0");
    check_diff(SHOP, &after, &["pay.ts:3 Cart.count gone"]);
    assert!(
        analyse(SHOP, &after).radius.reach.impacts.iter().any(|impact| &*impact.file == "pay.ts" && impact.depth == 1)
    );
}

#[test]
fn a_member_that_may_be_inherited_is_not_certainly_gone() {
    let moved = "--- cart.py\nfrom base import Base\nclass Cart(Base):\n    pass\n--- base.py\nclass Base:\n    def total(self): ...";
    check_diff(PYTHON, moved, &[]);
    check_diff(
        PYTHON,
        "--- cart.py\nfrom outside import Base\nclass Cart(Base):\n    pass",
        &["app.py:3 Cart.total gone?"],
    );
    check_diff(
        PYTHON,
        "--- cart.py\nclass Cart:\n    def __getattr__(self, name): ...",
        &["app.py:3 Cart.total gone?"],
    );
    check_diff(PYTHON, "--- cart.py\nclass Cart:\n    total = staticmethod(len)", &[]);
    let before = "--- a.py\nclass Table(dict):\n    x = 1\n    def get(self, key): ...\nTable().get(1)";
    check_diff(before, &edited(before, "def get(self, key): ...", ""), &[]);
}

#[test]
fn every_object_has_some_members() {
    let before = "--- a.ts\nexport class A {\n  toString() { return '' }\n}\nnew A().toString()";
    check_diff(before, &edited(before, "toString() { return '' }", ""), &[]);
    let before = "--- a.py\nclass A:\n    x = 1\n    def __repr__(self): ...\nA().__repr__()";
    check_diff(before, &edited(before, "def __repr__(self): ...", ""), &[]);
    let before = "--- a.py\nclass A:\n    x = 1\n    def __init__(self): ...\nclass B(A):\n    def __init__(self):\n        super().__init__()";
    check_diff(before, &edited(before, "def __init__(self): ...", ""), &[]);
}

#[test]
fn without_types_a_subclass_or_a_mixin_may_supply_it() {
    let base = "--- base.py\nclass Base:\n    def step(self): ...\n    def run(self):\n        self.step()\n";
    let heir = format!("{base}--- heir.py\nfrom base import Base\nclass Heir(Base):\n    def step(self): ...");
    let mixed = format!(
        "{base}--- heir.py\nfrom base import Base\nclass Steps:\n    def step(self): ...\nclass Heir(Base, Steps): ..."
    );
    let after = edited(base, "def step(self): ...", "");
    check_diff(base, &after, &["base.py:4 Base.step gone"]);
    check_diff(&heir, &after, &["base.py:4 Base.step gone?"]);
    check_diff(&mixed, &after, &["base.py:4 Base.step gone?"]);
}

#[test]
fn the_members_of_a_literal_go_by_the_name_of_its_alias_or_variable() {
    let before = "
--- cart.ts
export type Line = { price: number } & { count: number }
export const api = { load(id: string) {} }
--- till.ts
import { api, type Line } from './cart'
export const due = (line: Line) => line.price
api.load('a')
";
    check_diff(before, &edited(before, "price", "cost"), &["till.ts:2 Line.price gone"]);
    check_diff(before, &edited(before, "load", "fetch"), &["till.ts:3 api.load gone"]);
    check_diff(before, &edited(before, "id: string", "id: string, n: 1"), &["till.ts:3 api.load needs n"]);
}

#[test]
fn an_interface_that_loses_a_method_breaks_the_calls_through_it() {
    let before = "
--- store.ts
export interface Store { put(): void }
export class Disk implements Store { put() {} }
--- save.ts
import type { Store } from './store'
export const save = (store: Store) => store.put()
";
    check_diff(
        before,
        &edited(before, "put(): void", "write(): void"),
        &["save.ts:2 Store.put gone", "store.ts:2 Store.write lacks in disk"],
    );
    check_diff(before, &edited(before, "put() {}", "put() {}; more() {}"), &[]);
}

#[test]
fn a_name_that_is_gone_everywhere_is_possible_on_an_unknown_receiver() {
    let before =
        format!("{PYTHON}def show(thing):\n    return thing.size()\n--- apart.py\ndef f(file):\n    file.size()");
    let after = edited(&before, "def size", "def length");
    check_diff(&before, &after, &["app.py:5 Cart.size gone?"]);
    assert_eq!(analyse(&before, &after).verdict.level, Level::Unknown);
    let namesake = "\n--- box.py\nclass Box:\n    def size(self): ...";
    check_diff(&(before + namesake), &(after + namesake), &[]);
}

#[test]
fn an_assignment_needs_no_member_but_may_be_meant_for_it() {
    let before = "--- a.py\nclass A:\n    x = 1\n    y = 2\n--- b.py\nfrom a import A\na = A()\na.x = 3";
    check_diff(before, &edited(before, "x = 1", ""), &["b.py:3 A.x gone?"]);
    let before = format!("{before}\nprint(a.x, a.y)");
    check_diff(&before, &edited(&before, "x = 1", ""), &["b.py:3 A.x gone?", "b.py:4 A.x gone?"]);
    check_diff(&before, &edited(&before, "y = 2", ""), &["b.py:4 A.y gone"]);
}

#[test]
fn a_new_test_may_show_that_it_is_gone() {
    let after = PYTHON.replace("total", "sum")
        + "--- test_cart.py\nfrom cart import Cart\ndef test_gone():\n    Cart().total()";
    check_diff(PYTHON, &after, &[]);
    check_diff(PYTHON, &after.replace("test_", "use_"), &["use_cart.py:3 Cart.total gone"]);
}

#[test]
fn a_file_that_is_half_typed_or_a_type_that_went_loses_no_members() {
    check_diff(SHOP, &edited(SHOP, "total() { return 1 }", "total( {"), &[]);
    check_diff(PYTHON, &edited(PYTHON, "class Cart", "class Basket"), &["app.py:1 cart.Cart import"]);
}

#[test]
fn a_python_subclass_that_keeps_the_name_excuses_only_its_own_instances() {
    let before = "
--- shop.py
class Base:
    def run(self): ...
class Sub(Base):
    def run(self): return super().run()
Base().run()
Sub().run()
def start(job: Base): job.run()
";
    let expected = ["shop.py:4 Base.run gone", "shop.py:5 Base.run gone", "shop.py:7 Base.run gone?"];
    crate::check_edit(before, "def run(self): ...", "def go(self): ...", &expected);
}

#[test]
fn python_may_use_a_member_in_a_class_body_in_a_union_or_by_assigning_to_it() {
    let before = "
--- shop.py
class Cart:
    def get(self): ...
    data = property(get)
    @property
    def size(self): ...
class Bag:
    def get(self): ...
def use(either: Cart | Bag): either.get()
Cart().size = 1
";
    crate::check_edit(before, "def get", "def fetch", &["shop.py:3 Cart.get gone?", "shop.py:8 Cart.get gone?"]);
    crate::check_edit(before, "def size", "def count", &["shop.py:9 Cart.size gone?"]);
}

#[test]
fn a_type_guard_on_an_unknown_value_leads_to_the_type_that_it_tests_for() {
    let before = "
--- shop.ts
export interface Source { read(): void }
interface Feed extends Source { read(): void }
declare function isSource(value: unknown): value is Source
export function use(value: unknown | Feed) { if (isSource(value)) value.read() }
";
    crate::check_edit(before, "Source { read", "Source { load", &["shop.ts:4 Source.read gone?"]);
}

#[test]
fn a_renamed_variant_may_still_be_used_through_a_glob_import() {
    let before = "
--- Cargo.toml
[package]
name = \"pager\"
--- src/lib.rs
pub enum Mode { Quit, Never }
fn code(mode: Mode) -> u8 {
    use self::Mode::*;
    match mode { Quit => 0, _ => 1 }
}
";
    super::check_edit(before, "{ Quit,", "{ Auto,", &["src/lib.rs:4 Mode.Quit gone?"]);
}

#[test]
fn a_renamed_member_of_an_integer_enum_is_certainly_gone() {
    let before =
        "--- a.py\nimport enum\nclass Level(enum.IntEnum):\n    LOW = 1\n--- b.py\nfrom a import Level\nLevel.LOW";
    super::check_edit(before, "LOW =", "LEAST =", &["b.py:2 Level.LOW gone"]);
}
