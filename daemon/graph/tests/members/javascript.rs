//! Tests finding the uses of members in JavaScript, where assignments, calls and JSDoc give the types.

use super::check_uses;
use super::typescript::CART;

#[test]
fn javascript_declares_a_field_by_assigning_it() {
    check_uses(
        "
--- cart.js
module.exports = class Cart {
  constructor() {
    this.items = [] // target
  }
}
--- use.js
const Cart = require('./cart')
new Cart().items.length // bound
new (require('./cart'))().items = [] // bound
function count(cart) { return cart.items.length } // possible
",
    );
}

#[test]
fn a_function_with_a_prototype_is_a_class() {
    check_uses(
        "
--- cart.js
function Cart() { this.inner = new Cart() }
Cart.prototype.add = function () {} // target
Cart.prototype.fill = function () {
  this.inner.add() // bound
}
Cart.create = function () { return new this() }
function Gift() {}
Gift.prototype = Object.create(Cart.prototype)
module.exports = Cart
module.exports.Gift = Gift
--- use.js
const { create, Gift } = require('./cart')
create().add() // bound
new Gift().add() // bound
",
    );
}

#[test]
fn jsdoc_states_types() {
    check_uses(&format!(
        "{CART}--- use.js
import {{ Shelf }} from './cart'
/** @typedef {{import('./cart').Cart}} Basket */
/** @import {{ Cart as Trolley }} from './cart' */
/**
 * @param {{?Basket}} basket
 * @param {{Shelf[]}} [shelves]
 * @param {{Map.<string, Trolley>}} trolleys
 * @param {{Cart}} unimported
 * @returns {{Promise<Basket>}}
 */
export function f(basket, shelves, trolleys, unimported) {{
  basket.add('a') // bound
  shelves[0].add('a')
  trolleys.get('a').add('a') // bound
  unimported.add('a') // possible
  f().then(it => it.add('a')) // bound
  /** @type {{Shelf}} */
  const shelf = unimported
  shelf.add('a')
}}
/** @typedef {{Loop | Loop[]}} Loop */
/** @param {{Loop}} loop */
const g = loop => loop.add('a') // possible
"
    ));
}

#[test]
fn assigning_to_an_inherited_member_declares_nothing() {
    check_uses(
        "
--- cart.js
export class Cart {
  add() {} // target
}
export class Heir extends Cart {
  other
  constructor() {
    this.add = this.add.bind(this) // bound
    this.other = new Cart()
  }
}
new Heir().add() // bound
new Heir().other.add() // bound
",
    );
}

#[test]
fn commonjs_code_reads_its_own_exports() {
    check_uses(
        "
--- api.js
exports.client = {
  load() {}, // target
}
exports.run = () => exports.client.load() // bound
",
    );
}

#[test]
fn a_javascript_parameter_holds_what_its_callers_pass() {
    check_uses(
        "
--- cart.js
export class Cart {
  add() {} // target
}
export class Tally { add() {} }
--- use.js
import { Cart, Tally } from './cart.js'
class Shop {
  constructor({ cart }) { this.cart = cart }
  sell() { this.cart.add() } // bound
}
const later = async (promise) => (await promise).add() // bound
function count(tally) { tally.add() } // possible
const same = (value) => value
function replace(value) { value = new Cart(); return value }
new Shop({ cart: new Cart() })
later(Promise.resolve(new Cart()))
count(new Tally())
same(new Cart()).add() // bound
same(new Tally()).add()
replace(new Tally()).add() // bound
",
    );
}

#[test]
fn a_field_under_a_symbol_has_a_type() {
    check_uses(
        "
--- cart.js
export class Cart {
  add() {} // target
}
export const kCart = Symbol('cart')
--- use.js
import { Cart, kCart } from './cart.js'
const kNames = Symbol('names'), FIRST = 0
class Shop {
  constructor() {
    this[kCart] = new Cart()
    this[kNames] = new Set()
  }
  sell() {
    this[kCart].add() // bound
    this[kNames].add('me')
  }
}
[new Cart()][FIRST].add() // bound
",
    );
}
