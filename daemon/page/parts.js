// The pieces that several views are made of.

import { Refusal } from "./api.js";
import { h } from "./dom.js";
import { amended, route, to } from "./route.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./api.js").Schemas} Schemas */

/** @type {Record<string, string>} */
const TONES = Object.fromEntries(
  Object.entries({
    good: "low none added passed same done merged approved finished completed succeeded",
    wary: "medium signature stale moved changed needs_reader done_with_concerns waiting",
    bad: "high removed failed gone blocked request_changes isolation_violation conflicted error timeout lost",
    unsure: "unknown",
    busy: "in_progress running open",
  }).flatMap(([tone, words]) => words.split(" ").map((word) => [word, tone])),
);

/** @param {string} word */
export const toneOf = (word) => (Object.hasOwn(TONES, word.toLowerCase()) ? TONES[word.toLowerCase()] : "");

/**
 * @param {string} word
 * @param {string} [label]
 */
export const badge = (word, label) => h("span.badge", { class: toneOf(word) }, label ?? word.replaceAll("_", " "));

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} path */
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {string} path */
export const folderOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** @param {string} text */
export const sentence = (text) => text.replace(/^[a-z']+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));

/**
 * A path whose folder is dimmed, and is the first part to be cut short.
 * @param {string} file
 * @param {{line?: number | null, href?: string}} [options] It leads to the map unless `href` is given.
 */
export function path(file, { line, href = to("map", { path: file }) } = {}) {
  const [folder, name] = [folderOf(file), nameOf(file) + (line ? `:${line}` : "")];
  return h("a.path", { href, title: file }, folder && h("span", {}, `${folder}/`), h("b", {}, name));
}

/** @param {Child[]} children */
export const note = (...children) => h("p.note", {}, ...children);

/** @param {Child[]} children */
export const aside = (...children) => h("span.aside", {}, ...children);

/**
 * @param {string} title
 * @param {number | null} count
 * @param {Child[]} children
 */
export const card = (title, count, ...children) =>
  h(
    "section.card",
    { "aria-label": title },
    h("h2", {}, title, count != null && aside(count.toLocaleString("en"))),
    ...children,
  );

/**
 * The first rows of a list, and a link that shows more.
 * @template T
 * @param {string} name Keeps the chosen length in the address.
 * @param {T[]} items
 * @param {(item: T) => Child} row
 */
export function list(name, items, row, usual = 10) {
  const shown = Number(route().chosen.get(`more-${name}`)) || usual;
  const href = amended({ [`more-${name}`]: shown + 200 });
  return h(
    "ul.rows",
    {},
    items.slice(0, shown).map((item) => h("li", {}, row(item))),
    items.length > shown && h("li", {}, h("a.more", { href }, `${(items.length - shown).toLocaleString("en")} more`)),
  );
}

/** @param {string} text */
export const command = (text) =>
  h("div.command", {}, h("pre", { tabindex: 0 }, text), h("button", { type: "button", "data-copy": text }, "Copy"));

/**
 * @param {string} title
 * @param {Child} [advice]
 * @param {Child[]} children
 */
export const empty = (title, advice, ...children) =>
  h("div.empty", {}, h("h2", {}, title), h("p", {}, advice), ...children);

/**
 * Text of Nexus's own, where backticks mark a command.
 * @param {string} text
 */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));

/** @param {Refusal} refused */
export const refusal = ({ problem }) => empty(sentence(problem.detail), prose(sentence(problem.hint ?? "")));

/**
 * @template T
 * @param {T | Refusal} answer
 * @param {(answer: T) => Child} show
 */
export const unlessRefused = (answer, show) => (answer instanceof Refusal ? refusal(answer) : show(answer));

/** @param {string} label */
export const searchBox = (label) =>
  h("input", {
    type: "search",
    name: "q",
    value: route().chosen.get("q") ?? "",
    placeholder: `${label}  ( / )`,
    "aria-label": label,
    autocomplete: "off",
  });

/**
 * Links of which one is chosen.
 * @param {string} name
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
export const choices = (name, options, chosen) =>
  h(
    "div.choices",
    { role: "group", "aria-label": name },
    options.map(([value, label]) =>
      h("a", { href: amended({ [name]: value }), "aria-current": value === chosen }, label),
    ),
  );

/** @param {Schemas["Finding"]} finding */
export const finding = ({ file, line, message }) => h("div.stack", {}, path(file, { line }), note(message));

/** @param {Schemas["Lesson"]} lesson */
export const lesson = ({ title, text, stale, stale_reason, type, date, files }) =>
  h(
    "article.stack",
    {},
    h("h3", {}, title, type && badge(type), stale && badge("stale")),
    text !== title && h("p.text", {}, text),
    stale_reason && note(sentence(stale_reason)),
    h(
      "div.paths",
      {},
      files.slice(0, 8).map((file) => path(file)),
      aside(date),
    ),
  );

/**
 * @param {Schemas["Excerpt"]} excerpt
 * @param {string | null} [symbol]
 */
export function excerpt({ lines, left_out }, symbol) {
  const texts = lines.map((line) => line.text.replaceAll("\t", "  "));
  const starts = lines.flatMap((line, at) => (line.number === lines[at - 1]?.number + 1 ? [] : [at]));
  const run = (/** @type {number} */ start, /** @type {number} */ at) => {
    const part = texts.slice(start, starts[at + 1]);
    const indent = Math.min(...part.map((text) => text.search(/\S/)).filter((it) => it >= 0));
    const row = (/** @type {string} */ text, /** @type {number} */ offset) => {
      const { number, marked } = lines[start + offset];
      const pieces = symbol && marked ? text.slice(indent).split(symbol) : [text.slice(indent)];
      const code = pieces.flatMap((piece, at) => (at ? [h("mark", {}, symbol), piece] : [piece]));
      return h("div", { class: marked && "marked" }, h("i", {}, number), h("span", {}, code));
    };
    return h("div.run", {}, part.map(row));
  };
  return [h("div.excerpt", {}, starts.map(run)), left_out > 0 && note(`And ${counted(left_out, "more line")}.`)];
}
