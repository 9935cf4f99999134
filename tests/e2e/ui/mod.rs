//! The page's way in and its routes, the terminal, and the manual. tests/page drives the page itself.

mod access;
mod manual;
mod recipe;
mod routes;
#[cfg(target_os = "linux")]
pub mod terminal;

use reqwest::blocking::RequestBuilder;
use serde_json::Value;

use crate::support::path_with_nexus;

const SHOP: &str = "--- src/cart.ts
export function total(prices: number[]) { return prices.length }
export default class Cart {}
--- src/checkout.ts
import Basket, { total as sum } from './cart'
export const pay = () => sum([])
// one
// two
// three
// four
// five, by default
export const basket = new Basket()
--- src/a.ts
import { total } from './cart'
total([])";

/// The status and the JSON of a response.
fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().unwrap();
    (response.status().as_u16(), serde_json::from_str(&response.text().unwrap()).unwrap_or_default())
}
