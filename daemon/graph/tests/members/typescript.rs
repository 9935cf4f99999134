//! Tests finding the uses of members in TypeScript.

use super::check_uses;

pub const CART: &str = "
--- cart.ts
export class Cart {
  add(item: string) { return this } // target
  static empty() { return new Cart() }
}
export class Shelf { add(item: string) {} }
";

/// Checks the uses of `Cart.add` in a file that also imports another type with an `add` method.
#[track_caller]
fn check_code(code: &str) {
    check_uses(&format!("{CART}--- use.tsx\nimport {{ Cart, Shelf }} from './cart'{code}"));
}

#[test]
fn a_receiver_has_the_type_of_its_annotation_or_initialiser() {
    check_code(
        "
function f(cart: Cart, shelf: Shelf, set: Set<Cart>, either: Shelf | Cart | null, anything: any, bare) {
  cart.add('a') // bound
  shelf.add('a')
  set.add(cart)
  either?.add('a') // bound
  anything.add('a') // possible
  bare.add('a') // possible
  Cart.empty()
    .add('a') // bound
    .add('b') // bound
  ;(anything as Shelf).add('a')
  cart['add']('a') // bound
  const { add } = cart // bound
}
type Add = Cart['add'] // bound
",
    );
}

#[test]
fn fields_getters_and_parameter_properties_lead_on() {
    check_code(
        "
class Shop {
  #own = new Cart()
  constructor(private given: Cart, readonly shelf: Shelf) {}
  get current() { return this.given }
  run = () => {
    this.#own.add('a') // bound
    this.current.add('a') // bound
    this.shelf.add('a')
  }
}
",
    );
}

#[test]
fn a_name_may_be_used_before_it_is_declared_or_assigned() {
    check_code(
        "
let shared
function f() {
  const run = () => late.add('a') // bound
  make().add('a') // bound
  shared.add('a') // bound
  const late = new Cart()
  function make() { return late }
}
function setUp() { shared = new Cart() }
",
    );
}

#[test]
fn containers_and_promises_hand_their_elements_on() {
    check_code(
        "
async function f(list: Cart[], map: Map<Shelf, Cart>, table: Record<string, Cart>, load: () => Promise<Cart>) {
  list[0].add('a') // bound
  list.filter(it => it).map(it => ({ it })).forEach(({ it }) => it.add('a')) // bound
  for (const [shelf, cart] of map) {
    shelf.add('a')
    cart.add('a') // bound
  }
  table.any.add('a') // bound
  Object.values(table).forEach(it => it.add('a')) // bound
  load().then(it => it.add('a')) // bound
  const [shelf, cart] = await Promise.all([new Shelf(), load()])
  shelf.add('a')
  cart.add('a') // bound
  for (const each of await Promise.all(list.map(async it => it))) each.add('a') // bound
}
",
    );
}

#[test]
fn type_arguments_are_stated_inferred_or_bounded() {
    check_code(
        "
class Box<T> { constructor(public held: T) {} }
class CartBox extends Box<Cart> {}
declare function first<T>(all: T[]): T
interface Context<E extends { bindings?: object }> { env: E['bindings'] }
function f<C extends Cart>(bounded: C, mixed: Shelf[] | Cart[], context: Context<{ bindings: { cart: Cart } }>) {
  new Box(new Cart()).held.add('a') // bound
  new Box(new Shelf()).held.add('a')
  new CartBox(null).held.add('a') // bound
  bounded.add('a') // bound
  first(mixed).add('a') // bound
  context.env.cart.add('a') // bound
}
",
    );
}

#[test]
fn utility_types_keep_the_members() {
    check_code(
        "
async function load() { return new Cart() }
function f(a: Pick<Cart, 'add'>, b: Awaited<ReturnType<typeof load>>, c: InstanceType<typeof Cart>, d: import('./cart').Cart) {
  a.add('a') // bound
  b.add('a') // bound
  c.add('a') // bound
  d.add('a') // bound
}
",
    );
}

#[test]
fn a_closure_learns_its_parameters_from_where_it_stands() {
    check_code(
        "
type Visit = (cart: Cart) => void
interface On { (visit: Visit): void; (path: string, visit: Visit): void }
declare const on: On
declare function configure(options: { hooks: Visit[] }): void
function View(props: { onPick: Visit }) { return null }
const visit: Visit = it => it.add('a') // bound
on('/', it => it.add('a')) // bound
configure({ hooks: [it => it.add('a')] }) // bound
const make = (): Visit => it => it.add('a') // bound
const view = <View onPick={it => it.add('a')} /> // bound
",
    );
}

#[test]
fn a_test_of_a_type_narrows_the_code_that_it_guards() {
    check_code(
        "
declare function isCart(value: unknown): value is Cart
declare function assertCart(value: unknown): asserts value is Cart
function f(a: any, b: any, c: any, d: { held: Cart | Shelf }) {
  if (a instanceof Shelf) a.add('a')
  a.add('a') // possible
  isCart(a) && a.add('a') // bound
  if (d.held instanceof Shelf) d.held.add('a')
  if (!(b instanceof Cart)) return
  b.add('a') // bound
  assertCart(c)
  c.add('a') // bound
}
",
    );
}

#[test]
fn outside_code_gives_back_one_of_ours_only_if_it_was_given_one() {
    check_code(
        "
import { wrap, Map } from 'outside'
import { useRef, useState } from 'react'
function f() {
  wrap({ name: 'a' }).add('a')
  wrap({ cart: new Cart() }).add('a') // possible
  wrap<Cart>().add('a') // possible
  new Map<string, Cart>().get('a').add('a') // possible
  const [cart] = useState(() => new Cart())
  cart.add('a') // bound
  useRef<Shelf>(null).current.add('a')
}
",
    );
}

#[test]
fn a_call_through_an_interface_or_base_is_dispatched() {
    check_uses(
        "
--- store.ts
export interface Store { save(): void }
export interface Alike { save(): void }
export abstract class Base implements Store { abstract save(): void }
--- disk.ts
import { Base } from './store'
export class Disk extends Base {
  save() {} // target
}
export class Cached extends Disk {
  save() { // implements
    super.save() // bound
  }
}
--- use.ts
import type { Store, Base, Alike } from './store'
export const a = (store: Store) => store.save() // dispatched
export const b = (base: Base) => base.save() // dispatched
export const c = (alike: Alike) => alike.save() // possible
",
    );
}

#[test]
fn a_key_names_a_member_of_the_type_that_is_expected() {
    check_uses(
        "
--- options.tsx
export type Options = {
  depth: number // target
}
declare function run(options: Options): void
declare function View(options: Options): null
run({ depth: 1 }) // bound
const view = <View depth={1} /> // bound
const other = { depth: 1 }
unknown.run({ depth: 1 })
",
    );
}

#[test]
fn a_member_is_reached_through_barrels_namespaces_and_loaded_modules() {
    check_uses(&format!(
        "{CART}--- index.ts
export * as carts from './cart'
import {{ Cart }} from './cart'
export default new Cart()
export namespace Shop {{ export const cart = new Cart() }}
--- use.ts
import shared, {{ carts, Shop }} from './index'
shared.add('a') // bound
new carts.Cart().add('a') // bound
new carts.Shelf().add('a')
Shop.cart.add('a') // bound
import('./cart').then(loaded => new loaded.Cart().add('a')) // bound
"
    ));
}

#[test]
fn a_constructor_is_run_under_any_name() {
    check_uses(
        "
--- cart.ts
export default class Cart {
  constructor(owner: string) {} // target
}
export class Heir extends Cart {}
export class Own extends Cart {
  constructor() {
    super('a') // bound
  }
}
--- use.ts
import Basket, { Heir, Own } from './cart'
new Basket('a') // bound
new Heir('a') // bound
new Own()
",
    );
}

#[test]
fn what_is_declared_globally_needs_no_import() {
    check_uses(
        "
--- globals.d.ts
interface Bridge {
  send(): void // target
}
--- setup.ts
export {}
declare global { const bridge: Bridge }
--- use.ts
export const run = () => bridge.send() // bound
",
    );
}

#[test]
fn an_object_literal_has_members() {
    check_uses(
        "
--- api.js
export const api = {
  load() {}, // target
  reload() { this.load() }, // bound
}
api.twice = function () { this.load() } // bound
--- use.js
import { api } from './api'
const extended = { ...api, other: { load() {} } }
extended.load() // bound
extended.other.load()
",
    );
}

#[test]
fn types_that_are_defined_by_themselves_end() {
    check_code(
        "
type Loop = Loop
type Growing<T> = { next: Growing<Growing<T>>; held: T }
class Own extends Own {}
const one = other, other = one
function again() { return again() }
function f(loop: Loop, growing: Growing<Cart>) {
  loop.add('a') // possible
  growing.next.next.held.held.held.add('a') // bound
  new Own().add('a') // possible
  one.add('a') // possible
  again().add('a') // possible
}
",
    );
}

#[test]
fn a_chain_too_long_to_follow_is_a_possible_use() {
    let links = ".next".repeat(3_000);
    check_code(&format!(
        "\ninterface Link {{ next: Link; cart: Cart }}\n(link: Link) => link{links}.cart.add('a') // possible\n"
    ));
}

#[test]
fn a_class_and_its_instances_have_members_of_their_own() {
    check_uses(
        "
--- cart.ts
class Base {
  static make() {} // target
}
class Heir extends Base {
  make() {}
  static again() { super.make() } // bound
  own() { this.constructor.make() } // bound
}
Heir.make() // bound
new Heir().make()
",
    );
}

#[test]
fn an_augmentation_adds_members_to_types_of_other_modules() {
    check_uses(&format!(
        "{CART}--- context.ts
export interface Context {{}}
--- plugin.ts
import type {{ Cart }} from './cart'
declare module './context' {{ interface Context {{ cart: Cart }} }}
declare global {{
  interface Window {{ cart: Cart }}
  namespace Server {{ interface Base {{ cart: Cart }} }}
}}
--- use.ts
import type {{ Context }} from './context'
import './plugin'
import type {{ Incoming }} from 'server'
const a = (context: Context) => context.cart.add('a') // bound
const b = () => window.cart.add('a') // bound
const c = (request: Incoming) => request.cart.add('a') // possible
"
    ));
}

#[test]
fn overloads_that_cannot_be_told_apart_give_an_unknown_result() {
    check_code(
        "
declare function get(kind: 'shelf'): Shelf
declare function get(kind: 'cart'): Cart
declare function get(kind: 'cart', owner: string): Cart
get('cart').add('a') // possible
get('cart', 'me').add('a') // bound
",
    );
}

#[test]
fn a_guard_filters_a_list_and_a_class_stands_for_its_instances() {
    check_code(
        "
interface Maker<T> { new (): T }
declare function resolve<T>(maker: Maker<T>): T
declare function isShelf(value: unknown): value is Shelf
declare function holdsShelf(list: unknown, value: unknown): value is Shelf
function f(mixed: (Cart | Shelf)[], cart: Cart) {
  mixed.filter(isShelf)[0].add('a')
  mixed.filter(Boolean)[0].add('a') // bound
  holdsShelf(cart, 1) && cart.add('a') // bound
  resolve(Cart).add('a') // bound
}
",
    );
}

#[test]
fn a_record_of_anything_and_the_this_of_options_may_be_any_object() {
    check_code(
        "
const loose = (it: Record<string, any>) => it.add('a') // possible
const strict = (it: Record<string, () => void>) => it.add()
const component = { methods: { add() {}, run() { this.add() } } } // possible
const plain = { add() {}, run() { this.add() } }
",
    );
}

#[test]
fn a_test_keeps_type_arguments_and_its_failure_leaves_the_other_alternatives() {
    check_code(
        "
interface Services { cart: Cart; shelf: Shelf }
declare function service<K extends keyof Services>(key: K): Services[K]
function f(either: Cart | Shelf, soon: Cart | Promise<Cart>) {
  if (soon instanceof Promise) soon.then(it => it.add('a')) // bound
  service('shelf').add('a') // possible
  if (either instanceof Cart) return
  either.add('a')
}
",
    );
}

#[test]
fn a_shape_needs_all_parts_of_an_intersection_and_no_standard_base_fills_it() {
    check_uses(
        "
--- app.ts
import { Component } from 'react'
export class App extends Component<{}, {}> {
  id = 'app' // target
  title = ''
}
type Placed = { x: number }
type Titled = { title: string }
export function use(
  alone: { id: string },
  placed: Placed & Readonly<{ id: string }>,
  either: (Placed | Titled) & { id: string },
  wide: { id: string; width: number },
  stateful: { id: string; state: {} },
) {
  alone.id // possible
  placed.id
  either.id // possible
  wide.id
  stateful.id // possible
}
",
    );
}

#[test]
fn a_private_member_fulfils_no_shape() {
    check_uses(
        "
--- store.ts
export class Store {
  private value = 1 // target
}
export const read = (zoom: { value: number }) => zoom.value
",
    );
}

#[test]
fn the_result_of_a_type_parameter_waits_for_its_argument() {
    check_uses(
        "
--- orm.ts
export class Schema { drop() {} }
export class SqlSchema extends Schema { drop() {} }
export class MongoSchema extends Schema {
  drop() {} // target
}
export interface Driver { schema(): Schema }
export declare class Orm<D extends Driver> { get schema(): ReturnType<D['schema']> }
export declare function make<C extends new () => Schema>(type: C): InstanceType<C>;
export function clear<D extends Driver>(orm: Orm<D>) { orm.schema.drop(); } // dispatched
declare const sql: Orm<{ schema(): SqlSchema }>, mongo: Orm<{ schema(): MongoSchema }>;
sql.schema.drop();
mongo.schema.drop(); // bound
make(SqlSchema).drop();
make(MongoSchema).drop(); // bound
",
    );
}
