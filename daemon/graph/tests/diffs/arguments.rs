//! Tests that calls whose arguments no longer fit are reported.

use crate::{check_diff, edited};

const SHOP: &str = "
--- cart.ts
export class Cart {
  constructor(owner: string) {}
  add(item: string) {}
}
export function price(item: string) {}
export const tax = (amount: number) => amount
--- gift.ts
import { Cart } from './cart'
export class GiftCart extends Cart {}
--- buy.ts
import { Cart, price as cost, tax } from './cart'
const cart = new Cart('me')
cart.add('tea')
cost('tea')
tax(1)
--- give.ts
import { GiftCart } from './gift'
new GiftCart('you')
";

const PYTHON: &str = "
--- cart.py
class Cart:
    def __init__(self, owner): ...
    def add(self, item, count=1): ...

def price(item): ...
--- buy.py
from cart import Cart, price

cart = Cart('me')
cart.add('tea', count=2)
Cart.add(cart, 'tea')
price('tea')
price(*['tea'])
";

#[test]
fn a_method_wants_more_or_fewer() {
    let with = |parameters| edited(SHOP, "add(item: string)", parameters);
    check_diff(SHOP, &with("add(item: string, count: number)"), &["buy.ts:3 Cart.add needs count"]);
    check_diff(SHOP, &with("add()"), &["buy.ts:3 Cart.add takes 0"]);
    for fitting in [
        "add(item: string, count?: number)",
        "add(item: string, count = 1)",
        "add(...all: string[])",
        "add(thing: string)",
        "add(item: string, done: void)",
        "add(this: Cart, item: string)",
    ] {
        check_diff(SHOP, &with(fitting), &[]);
    }
}

#[test]
fn functions_and_constructors_count_under_any_name() {
    check_diff(
        SHOP,
        &edited(SHOP, "price(item: string", "price(item: string, day: Date"),
        &["buy.ts:4 price needs day"],
    );
    check_diff(SHOP, &edited(SHOP, "(amount: number", "(amount: number, rate: number"), &["buy.ts:5 tax needs rate"]);
    check_diff(
        SHOP,
        &edited(SHOP, "owner: string", "owner: string, id: number"),
        &["buy.ts:2 Cart.constructor needs id", "give.ts:2 Cart.constructor needs id"],
    );
}

#[test]
fn one_overload_that_fits_is_enough() {
    let overloaded =
        "add(item: string, count: number): void\n  add(item: string): void\n  add(item: string, count?: number) {}";
    check_diff(SHOP, &edited(SHOP, "add(item: string) {}", overloaded), &[]);
}

#[test]
fn javascript_takes_any_number() {
    let before = "--- a.js\nexport function f(a) {}\n--- b.js\nimport { f } from './a'\nf(1)\n--- c.ts\nimport { f } from './a'\nf(1)";
    check_diff(before, &edited(before, "f(a)", "f(a, b)"), &[]);
}

#[test]
fn python_has_keywords_and_receivers() {
    check_diff(PYTHON, &edited(PYTHON, "count=1", "amount=1"), &["buy.py:4 Cart.add takes no count"]);
    check_diff(PYTHON, &edited(PYTHON, "count=1", "count"), &["buy.py:5 Cart.add needs count"]);
    check_diff(PYTHON, &edited(PYTHON, "count=1", "**options"), &[]);
    check_diff(PYTHON, &edited(PYTHON, "price(item)", "price(item, day)"), &["buy.py:6 price needs day"]);
    check_diff(PYTHON, &edited(PYTHON, "self, owner", "self"), &["buy.py:3 Cart.__init__ takes 0"]);
}

#[test]
fn a_decorator_may_supply_an_argument() {
    let decorated = "from outside import inject\n@inject\ndef price(item, session)";
    check_diff(PYTHON, &edited(PYTHON, "def price(item)", decorated), &[]);
}

#[test]
fn calls_that_were_updated_or_never_fitted_are_no_news() {
    let after = edited(SHOP, "add(item: string", "add(item: string, count: number");
    check_diff(SHOP, &edited(&after, "add('tea')", "add('tea', 2)"), &[]);
    let [before, after] = [SHOP, &after].map(|side| edited(side, "add('tea')", "add()"));
    check_diff(&before, &after, &[]);
}

#[test]
fn a_new_test_may_call_it_wrongly_on_purpose() {
    let test = "--- test_price.py\nfrom cart import price\ndef test_price():\n    price('tea')";
    let after = edited(PYTHON, "price(item)", "price(item, day)").replace("price('tea')", "price('tea', 1)") + test;
    check_diff(PYTHON, &after, &[]);
    check_diff(&format!("{PYTHON}{test}"), &after, &["test_price.py:3 price needs day"]);
}

#[test]
fn a_new_override_hides_what_was_inherited() {
    let before = "--- a.py\nclass A:\n    def f(self): ...\nclass B(A):\n    x = 1\n--- b.py\nfrom a import A, B\nA().f()\nB().f()";
    check_diff(before, &edited(before, "x = 1", "def f(self, x): ..."), &["b.py:3 B.f needs x"]);
}

#[test]
fn an_error_that_is_suppressed_is_meant() {
    let after = edited(SHOP, "add(item: string", "add(item: string, count: number");
    check_diff(SHOP, &edited(&after, "cart.add", "// @ts-expect-error\ncart.add"), &[]);
    check_diff(SHOP, &edited(&after, "const cart", "// @ts-ignore\nconst cart"), &["buy.ts:4 Cart.add needs count"]);
    check_diff(SHOP, &edited(&after, "--- buy.ts\n", "--- buy.ts\n// @ts-nocheck\n"), &[]);
}
