// The repository by folder, down to files and their symbols.

import { Refusal, ask, orRefusal, root } from "../api.js";
import { find, h, svg } from "../dom.js";
import {
  aside,
  badge,
  card,
  counted,
  empty,
  folderOf,
  list,
  nameOf,
  note,
  path,
  searchBox,
  unlessRefused,
} from "../parts.js";
import { to } from "../route.js";
import { SHADES, drawTreemap, entriesOf } from "../treemap.js";

/** @typedef {import("../api.js").Schemas} Schemas */
/** @typedef {import("../treemap.js").Entry} Entry */

const MAX_SYMBOLS = 40;

/** @type {WeakMap<object, Map<string, Entry>>} */
const trees = new WeakMap();

/** @type {import("../main.js").View} */
export const map = {
  title: "Repository",
  async render(chosen) {
    const [{ files }, report, hubs, cycles] = await Promise.all([
      ask("/graph/map"),
      orRefusal(ask("/blast")),
      ask("/graph/hubs", { limit: 50 }),
      ask("/graph/cycles", { limit: 50 }),
    ]);
    if (files.length === 0) {
      return {
        content: [
          empty("No source files here", ["What git or ", h("code", {}, ".nexusignore"), " ignores is not read."]),
        ],
      };
    }
    const entries = trees.get(files) ?? entriesOf(files);
    trees.set(files, entries);
    const [asked, text] = [(chosen.get("path") ?? "").replace(/\/$/, ""), chosen.get("q")?.trim()];
    const folder = nearestFolder(entries, asked);

    /** @type {Map<string, string>} */
    const marks = new Map();
    if (!(report instanceof Refusal)) {
      report.impacts.forEach(({ file }) => marks.set(file, "affected"));
      report.files.forEach((file) => marks.set(file, "changed"));
    }
    const keys = [
      ...SHADES.map((least, at) => h("span.key", { class: `shade-${at}` }, least ? `${least}+` : "0")),
      h("span", {}, "importers"),
      ["test", ...(marks.size > 0 ? ["changed", "affected"] : [])].map((kind) => h("span.key", { class: kind }, kind)),
    ];
    const picture = svg("svg", { class: "treemap", "data-drawn": true, "aria-hidden": true });
    const side = text ? search(text, files) : asked === folder.path ? contents(folder) : fileDetails(asked);
    const content = [
      h("div.toolbar", {}, searchBox("Find a file or a symbol"), aside(counted(files.length, "file"))),
      h(
        "div.split",
        {},
        h("section.card", { "aria-label": "Map" }, crumbs(folder.path), picture, h("div.legend", {}, keys)),
        await side,
      ),
      h("div.cards", {}, hubsCard(hubs), cyclesCard(cycles)),
    ];
    return { content, draw: () => drawTreemap(find(".treemap"), folder, marks, asked) };
  },
};

/** @type {(entries: Map<string, Entry>, path: string) => Entry} */
function nearestFolder(entries, path) {
  const entry = entries.get(path);
  return entry && !entry.file ? entry : nearestFolder(entries, folderOf(path));
}

/** @param {string} folder */
function crumbs(folder) {
  const names = folder ? folder.split("/") : [];
  const links = names.map((name, at) => [
    "/",
    h("a", { href: to("map", { path: names.slice(0, at + 1).join("/") }) }, name),
  ]);
  return h("h2.crumbs", {}, h("a", { href: to("map") }, nameOf(root() ?? "")), links);
}

/** @param {Entry} folder */
function contents({ children, path: folder }) {
  const row = (/** @type {Entry} */ { name, path, file, files }) => [
    h("a.path", { href: to("map", { path }) }, h("b", {}, file ? name : `${name}/`)),
    aside(file ? counted(file.importers, "importer") : counted(files, "file")),
  ];
  const link =
    folder && h("p.links", {}, h("a", { href: to("change", { target: `${folder}/` }) }, "Blast radius of this folder"));
  return card("In this folder", children.length, list("entries", children, row, 17), link);
}

/** @param {Schemas["Declaration"]} declaration */
const symbolLink = ({ file, name, signature }) =>
  h("a.symbol", { href: to("change", { target: `${file}#${name}` }), title: signature }, name);

/** @param {string} file */
async function fileDetails(file) {
  const [outline, deps] = await Promise.all([
    orRefusal(ask("/graph/outline", { file })),
    orRefusal(ask("/graph/deps", { file })),
  ]);
  /** @type {(title: string, files: Schemas["Neighbour"][]) => import("../dom.js").Leaf[]} */
  const neighbours = (title, files) =>
    files.length > 0 ? [h("h3", {}, title, aside(files.length)), list(title, files, (it) => path(it.file), 5)] : [];
  return card(
    "Selected file",
    null,
    path(file),
    h("p.links", {}, h("a", { href: to("change", { target: file }) }, "Its blast radius")),
    unlessRefused(outline, ({ declarations, notes }) => [
      h("h3", {}, "Symbols", aside(declarations.length)),
      notes.map((it) => note(it)),
      list(
        "symbols",
        declarations,
        (it) => [symbolLink(it), badge(it.kind), aside(it.exported ? counted(it.users, "user") : "not exported")],
        8,
      ),
    ]),
    !(deps instanceof Refusal) && [neighbours("Imported by", deps.importers), neighbours("Imports", deps.imports)],
  );
}

/**
 * @param {string} text
 * @param {Schemas["MappedFile"][]} files
 */
async function search(text, files) {
  const { declarations, total } = await ask("/graph/find", { name: text, limit: MAX_SYMBOLS });
  const words = text.toLowerCase().split(/\s+/);
  const isIn = (/** @type {string} */ it) => words.every((word) => it.toLowerCase().includes(word));
  const found = files.filter(({ file }) => isIn(file));
  const { true: byName = [], false: byFolder = [] } = Object.groupBy(
    found.sort((a, b) => b.importers - a.importers),
    ({ file }) => `${isIn(nameOf(file))}`,
  );
  return card(
    "Found",
    null,
    found.length + total === 0 && note("No file or top-level symbol has that in its name."),
    found.length > 0 && [
      h("h3", {}, "Files", aside(found.length)),
      list("found", [...byName, ...byFolder], ({ file }) => path(file), 8),
    ],
    total > 0 && [
      h("h3", {}, "Symbols", aside(total)),
      list("declared", declarations, (it) => [symbolLink(it), path(it.file, { line: it.line })], 8),
    ],
  );
}

/** @param {Schemas["Hubs"]} hubs */
function hubsCard({ hubs }) {
  const row = (/** @type {Schemas["Hub"]} */ { file, importers }) => [
    path(file),
    aside(counted(importers, "importer")),
    h("meter", { value: importers, max: hubs[0].importers, "aria-hidden": true }),
  ];
  return card("Hubs", null, hubs.length > 0 ? list("hubs", hubs, row) : note("No file imports another."));
}

/** @param {Schemas["Cycles"]} cycles */
function cyclesCard({ cycles, total }) {
  const row = (/** @type {Schemas["Cycle"]} */ { size, example }) =>
    h(
      "details",
      {},
      h("summary", {}, h("span", {}, example[0]), aside(counted(size, "file"))),
      h(
        "ol.chain",
        {},
        example.map((file) => h("li", {}, path(file))),
      ),
    );
  return card(
    "Cycles",
    total,
    total > 0 ? list("cycles", cycles, row) : note("No files import one another at run time."),
  );
}
