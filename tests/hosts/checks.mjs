// What the tests look for in the requests that reach the model.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
export const SKILLS = readdirSync(join(CHECKOUT, "skills"));
export const ROLES = readdirSync(join(CHECKOUT, "agents")).map((name) => name.replace(".md", ""));

export const ROUTING = "Pick a lane for each change";
export const BROKEN = 'src/checkout.ts:1 imports total from "./cart", but src/cart.ts does not export it';
export const [OLD_LINE, NEW_LINE] = ["total", "sum"].map((name) => `export function ${name}(prices: number[]) {`);

export function breakingEdit(host, { project }) {
  return host.edit(join(project, "src/cart.ts"), OLD_LINE, NEW_LINE);
}

export function assertSaid(turn, words, times = 1) {
  assert.ok(turn, `the host never made the request that should hold ${JSON.stringify(words)}`);
  assert.equal(turn.text.split(words).length - 1, times, `${JSON.stringify(words)} in a request ending:\n${turn.text.slice(-2500)}`);
}

export function assertNames(turn, names) {
  assert.deepEqual(names.filter((name) => !turn.text.includes(name)), [], "missing from the request");
}
