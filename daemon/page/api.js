// The public API, asked with this page's read-only token. The types come from openapi.json.

import { query } from "./route.js";

/** @typedef {import("nexus-api").components["schemas"]} Schemas */
/** @typedef {import("nexus-api").paths} Paths */
/**
 * @template {keyof Paths} P
 * @typedef {Paths[P] extends {get: {responses: {200: {content: {"application/json": infer A}}}}} ? A : never} Answer
 */

/** The daemon answered, and said why it would not do more. */
export class Refusal extends Error {
  /** @param {Schemas["Problem"]} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** Nothing answered, or something other than the daemon did. */
export class Unreachable extends Error {}

/**
 * Never stored, since whoever has the port while the daemon is down could serve a page that reads the storage.
 * @type {Schemas["PageToken"] | null}
 */
let access = null;
/**
 * Settles once the port is known to be the daemon's. Any lost connection voids it.
 * @type {Promise<void> | null}
 */
let proven = null;
/** @type {Map<string, Promise<unknown>>} */
const answers = new Map();

export const root = () => access?.root;
export const forgetAnswers = () => answers.clear();
export const doubtDaemon = () => void (proven = null);

/**
 * @param {string} url
 * @param {string} secret
 * @param {RequestInit} [options]
 */
async function send(url, secret, options = {}) {
  // Nexus has no service worker, so this one is a stranger's, and sees every request.
  if (navigator.serviceWorker?.controller) lose();
  const headers = { ...options.headers, authorization: `Bearer ${secret}` };
  const response = await fetch(url, { ...options, headers, cache: "no-store" }).catch(lose);
  if (!response.ok) throw new Refusal(await response.json().catch(lose));
  return response;
}

/** @returns {never} */
function lose() {
  doubtDaemon();
  throw new Unreachable();
}

/** @param {string} secret A link's code, a reload code or the token. */
async function redeem(secret) {
  /** @type {Schemas["PageToken"]} */
  const granted = await (await send("/ui/tokens", secret, { method: "POST" })).json().catch(lose);
  sessionStorage.setItem("reload", granted.reload_code);
  access = granted;
}

/** @param {string} code */
export async function signIn(code) {
  await redeem(code);
  proven = Promise.resolve();
  forgetAnswers();
}

/** Takes up the access that this tab had before a reload. */
export async function resume() {
  const code = sessionStorage.getItem("reload");
  if (code && !access) await signIn(code);
}

/** @param {Schemas["PageToken"]} access */
async function challenge({ id, token }) {
  const [text, encoder] = [crypto.randomUUID(), new TextEncoder()];
  const { proof } = await (await send(`/ui/proof?challenge=${text}`, id)).json().catch(lose);
  const key = await crypto.subtle.importKey("raw", encoder.encode(token), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
  ]);
  const expected = new Uint8Array(await crypto.subtle.sign("HMAC", key, encoder.encode(text)));
  if (proof !== Array.from(expected, (byte) => byte.toString(16).padStart(2, "0")).join("")) lose();
  await redeem(token);
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function request(url, options) {
  if (!access) throw new Refusal({ type: "", title: "", status: 401, detail: "this page has no access" });
  await (proven ??= challenge(access));
  return send(url, access.token, options);
}

/**
 * Asks about this page's repository. An answer is kept until something changes.
 * @template {keyof Paths} P
 * @param {P} path
 * @param {import("./route.js").Values} [values]
 */
export function ask(path, values = {}) {
  const url = `${path}?${query({ repo: root(), ...values })}`;
  if (!answers.has(url))
    answers.set(
      url,
      request(url).then((response) => response.json().catch(lose)),
    );
  return /** @type {Promise<Answer<P>>} */ (answers.get(url));
}

/**
 * For a part of a view, whose refusal should not hide the other parts.
 * @template T
 * @param {Promise<T>} answer
 * @returns {Promise<T | Refusal>}
 */
export const orRefusal = (answer) =>
  answer.catch((error) => (error instanceof Refusal && error.problem.status !== 401 ? error : Promise.reject(error)));
