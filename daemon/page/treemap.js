// A folder as nested boxes. What is too small to point at is painted as one shape for each shade,
// so the number of elements is bound by the screen and not by the repository.

import { patch, svg } from "./dom.js";
import { counted } from "./parts.js";
import { to } from "./route.js";

/** @typedef {import("./api.js").Schemas["MappedFile"]} MappedFile */
/**
 * @typedef {object} Entry
 * @property {string} path
 * @property {string} name
 * @property {number} weight
 * @property {number} files
 * @property {Entry[]} children Heaviest first.
 * @property {MappedFile} [file]
 */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/** The fewest importers of each shade. */
export const SHADES = [0, 1, 3, 10, 30];
const HEADER = 18;
const CHARACTER = 6.3;
const MIN_LINK_AREA = 260;

/**
 * Every file and folder by its path; `""` is the root.
 * @param {MappedFile[]} files
 */
export function entriesOf(files) {
  /** @type {Map<string, Entry>} */
  const entries = new Map([["", { path: "", name: "", weight: 0, files: 0, children: [] }]]);
  for (const file of files) {
    // A root of the size, or one generated file would hide a whole package.
    const weight = Math.sqrt(file.bytes + 100);
    /** @type {Entry | undefined} */
    let entry;
    for (const name of ["", ...file.file.split("/")]) {
      const path = entry?.path ? `${entry.path}/${name}` : name;
      const known = entries.get(path);
      const next = known ?? { path, name, weight: 0, files: 0, children: [] };
      if (!known) {
        entries.set(path, next);
        entry?.children.push(next);
      }
      entry = next;
      entry.weight += weight;
      entry.files += 1;
    }
    if (entry) entry.file = file;
  }
  entries.forEach((entry) => entry.children.sort((one, other) => other.weight - one.weight));
  return entries;
}

/**
 * Fills a box row by row, ending each row when one more entry would make its boxes less square.
 * @param {Entry} folder
 * @param {Box} box
 * @param {(entry: Entry, box: Box) => void} place
 */
function squarify({ children, weight }, { x, y, width, height }, place) {
  const scale = (width * height) / weight;
  for (let start = 0, end = 0; start < children.length; start = end) {
    const [side, isColumn] = [Math.min(width, height), width >= height];
    let [sum, best] = [0, Infinity];
    for (; end < children.length; end++) {
      const squared = (((sum + children[end].weight) * scale) / side) ** 2;
      const worst = Math.max((children[start].weight * scale) / squared, squared / (children[end].weight * scale));
      if (worst > best) break;
      [sum, best] = [sum + children[end].weight, worst];
    }
    const thickness = (sum * scale) / side;
    let offset = 0;
    for (const child of children.slice(start, end)) {
      const length = (child.weight / sum) * side;
      place(
        child,
        isColumn
          ? { x, y: y + offset, width: thickness, height: length }
          : { x: x + offset, y, width: length, height: thickness },
      );
      offset += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
}

/** @type {(box: Box, by: number, top?: number) => Box} */
const inset = ({ x, y, width, height }, by, top = by) => ({
  x: x + by,
  y: y + top,
  width: Math.max(0.1, width - 2 * by),
  height: Math.max(0.1, height - by - top),
});

/** @type {(text: string, box: Box) => SVGElement | false} */
function label(text, { x, y, width, height }) {
  const room = Math.floor((width - 8) / CHARACTER);
  return (
    room >= Math.min(5, text.length) &&
    height >= HEADER &&
    svg("text", { x: x + 4, y: y + 13 }, text.length > room ? `${text.slice(0, room - 1)}…` : text)
  );
}

/**
 * @param {Element} picture
 * @param {Entry} folder
 * @param {Map<string, string>} marks A class for each file that should stand out.
 * @param {string} selected
 */
export function drawTreemap(picture, folder, marks, selected) {
  /** @type {Record<"folders" | "files", SVGElement[]>} */
  const { folders, files } = { folders: [], files: [] };
  /** @type {Map<string, string>} */
  const specks = new Map();
  /** @type {(entry: Entry, box: Box, kind: string, title: string, text: string) => SVGElement} */
  const link = ({ path }, box, kind, title, text) =>
    svg(
      "a",
      { href: to("map", { path }), class: kind, tabindex: -1 },
      svg("title", {}, `${path}: ${title}`),
      svg("rect", { ...box, rx: 2 }),
      label(text, box),
    );

  /** @type {(entry: Entry, outer: Box) => void} */
  function place(entry, outer) {
    const { file } = entry;
    if (file) {
      const box = inset(outer, outer.width * outer.height > 30 ? 0.5 : 0.15);
      const shade =
        marks.get(file.file) ??
        (file.test ? "test" : `shade-${SHADES.findLastIndex((least) => file.importers >= least)}`);
      const isSelected = entry.path === selected;
      if (isSelected || box.width * box.height >= MIN_LINK_AREA) {
        files.push(
          link(
            entry,
            box,
            `tile ${shade} ${isSelected ? "selected" : ""}`,
            counted(file.importers, "importer"),
            entry.name,
          ),
        );
      } else {
        const [x, y, width, height] = [box.x, box.y, box.width, box.height].map((it) => it.toFixed(1));
        specks.set(shade, `${specks.get(shade) ?? ""}M${x} ${y}h${width}v${height}h-${width}z`);
      }
      return;
    }
    let [inner, name] = [entry, entry.name];
    while (inner.children.length === 1 && !inner.children[0].file) {
      inner = inner.children[0];
      name += `/${inner.name}`;
    }
    const hasHeader = outer.width > 64 && outer.height > 56;
    const box = inset(outer, hasHeader ? 1.5 : Math.min(1, outer.width / 20, outer.height / 20));
    if (box.width * box.height >= MIN_LINK_AREA || folder.children.includes(entry)) {
      folders.push(
        link(inner, box, `folder ${hasHeader ? "titled" : ""}`, counted(entry.files, "file"), hasHeader ? name : ""),
      );
    }
    squarify(inner, hasHeader ? inset(box, 2.5, HEADER) : box, place);
  }

  squarify(folder, { x: 0, y: 0, width: picture.clientWidth, height: picture.clientHeight }, place);
  const painted = [...specks].map(([shade, d]) => svg("path", { d, class: `tile ${shade}` }));
  patch(picture, [svg("g", {}, folders), svg("g", {}, painted), svg("g", {}, files)]);
}
