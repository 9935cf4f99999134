// The blast radius as columns: what changed, then who uses it at each depth, grouped by folder.
// A short column names its files. A long one shows each as a square, so that its size can be seen.

import { find, h, patch, svg } from "./dom.js";
import { aside, badge, counted, folderOf } from "./parts.js";
import { amended } from "./route.js";

/** @typedef {import("./api.js").Schemas} Schemas */
/**
 * @typedef {object} Point
 * @property {string} file
 * @property {number} depth 0 for a changed file.
 * @property {"changed" | "broken" | "code" | "edited" | "types" | "test"} kind
 * @property {Schemas["Impact"]} [impact]
 * @property {Point} [parent] The point that the change reaches it from.
 */

/** Rows that a column can name its files in. */
const MAX_ROWS = 20;
const MAX_GROUPS = 7;
const MAX_SQUARES = 240;

const KINDS = {
  changed: "changed",
  broken: "broken",
  code: "uses it",
  edited: "edited too",
  types: "types only",
  test: "test",
};

/** @param {Schemas["BlastReport"]} report */
export function pointsOf({ files, impacts, problems }) {
  const broken = new Set(problems.map((it) => it.file));
  /** @type {Map<string, Point>} */
  const changed = new Map(files.map((file) => [file, { file, depth: 0, kind: "changed" }]));
  /** @type {Map<string, Point>} */
  const affected = new Map();
  for (const impact of impacts) {
    const { file, depth, test, type_only, touched } = impact;
    const kind = broken.has(file) ? "broken" : test ? "test" : type_only ? "types" : touched ? "edited" : "code";
    affected.set(file, { file, depth, kind, impact });
  }
  for (const point of affected.values()) {
    const via = point.impact?.via ?? [];
    const nearer = via.slice(1, -1).map((file) => affected.get(file));
    point.parent = nearer.findLast((it) => it && it.depth < point.depth) ?? changed.get(via[0]);
  }
  return [...affected.values(), ...changed.values()];
}

/** @param {Point} point */
export const keyOf = ({ depth, file }) => `${depth}:${file}`;

/**
 * Folders are merged into their parents, smallest first, until there are few enough.
 * @param {Point[]} points
 */
function grouped(points) {
  const groups = Map.groupBy(points, (point) => folderOf(point.file));
  const cost = (/** @type {string} */ folder) => (groups.get(folder)?.length ?? 0) / folder.split("/").length ** 3;
  while (groups.size > MAX_GROUPS) {
    const smallest = [...groups.keys()].filter(Boolean).sort((one, other) => cost(one) - cost(other));
    for (const folder of smallest.slice(0, Math.ceil((groups.size - MAX_GROUPS) / 2))) {
      groups.set(folderOf(folder), [...(groups.get(folderOf(folder)) ?? []), ...(groups.get(folder) ?? [])]);
      groups.delete(folder);
    }
  }
  return [...groups].sort(([one], [other]) => one.localeCompare(other));
}

/**
 * @param {Schemas["BlastReport"]} report
 * @param {Point[]} points
 * @param {Point | undefined} selected
 * @param {string[]} opened The groups that the reader has asked to see by name.
 */
export function radius({ base, changes }, points, selected, opened) {
  /** @type {Set<Point>} */
  const chain = new Set();
  for (let point = selected; point; point = point.parent) chain.add(point);
  /** @type {Map<Point, string>} Where each point's lines end: at its own row, or at its group. */
  const anchors = new Map();
  const order = Object.keys(KINDS);

  /** @type {(point: Point, label: string | null) => HTMLElement} */
  const mark = (point, label) => {
    const attributes = {
      href: amended({ file: keyOf(point) }),
      class: `${point.kind} ${label ? "named" : "square"} ${chain.has(point) ? "on-chain" : ""}`,
      title: `${point.file} (${KINDS[point.kind]})`,
      "aria-label": point.file,
      "aria-current": point === selected,
      "data-anchor": keyOf(point),
      tabindex: point === selected ? 0 : -1,
    };
    if (label) anchors.set(point, keyOf(point));
    return h("a.point", attributes, label && h("span", {}, label));
  };

  const hasRoomForSymbols = changes.length + 2 * points.filter((it) => it.depth === 0).length <= MAX_ROWS;
  const symbols = (/** @type {Point} */ { file, depth }) =>
    (depth === 0 && hasRoomForSymbols ? changes : []).map(
      (it) =>
        it.file === file &&
        it.symbol &&
        h("div.declared", {}, h("code", { title: it.symbol }, it.symbol), badge(it.kind)),
    );

  /** @type {(depth: number, members: Point[]) => HTMLElement} */
  const column = (depth, members) => {
    const groups = grouped(members);
    // The smallest groups are named first, for as long as there is room.
    let room = MAX_ROWS - 2 * groups.length;
    const bySize = groups.toSorted((one, other) => one[1].length - other[1].length);
    const named = new Set(bySize.filter(([, files]) => (room -= files.length - 1) >= 0).map(([folder]) => folder));
    const boxes = groups.map(([folder, files]) => {
      const key = `${depth}:${folder}/`;
      const isOpen = opened.includes(key);
      const sorted = files.toSorted(
        (a, b) => order.indexOf(a.kind) - order.indexOf(b.kind) || a.file.localeCompare(b.file),
      );
      sorted.forEach((point) => anchors.set(point, key));
      const label = (/** @type {Point} */ { file }) => file.slice(folder ? folder.length + 1 : 0);
      const title = [h("span", { title: folder }, h("bdi", {}, folder || "/")), aside(files.length)];
      if (named.has(folder))
        return h(
          "div.group",
          {},
          h("div.folder", {}, title),
          sorted.map((it) => [mark(it, label(it)), ...symbols(it)]),
        );
      const href = amended({ open: isOpen ? opened.filter((it) => it !== key) : [...opened, key] });
      const squares = isOpen ? [] : sorted.slice(0, MAX_SQUARES).map((it) => mark(it, null));
      const body = isOpen
        ? sorted.map((it) => mark(it, label(it)))
        : [h("div.squares", {}, squares, files.length > MAX_SQUARES && aside(`+${files.length - MAX_SQUARES}`))];
      return h(
        "div.group",
        { "data-anchor": key },
        h("a.folder", { href, "aria-expanded": String(isOpen) }, title),
        body,
      );
    });
    const title = [base ? "Changed" : "Asked about", "Use it directly"][depth] ?? `${depth} steps away`;
    return h("div.column", {}, h("h3", {}, title, aside(counted(members.length, "file"))), h("div.groups", {}, boxes));
  };

  const columns = [...Map.groupBy(points, (point) => point.depth)].sort(([one], [other]) => one - other);
  const kinds = Object.entries(KINDS).filter(([kind]) => points.some((point) => point.kind === kind));
  const content = [
    h(
      "div.scroller",
      {},
      h(
        "div.radius",
        {},
        svg("svg", { "data-drawn": true, "aria-hidden": true }),
        columns.map((it) => column(...it)),
      ),
    ),
    h(
      "div.legend",
      {},
      kinds.map(([kind, label]) => h("span.key", { class: kind }, kind === "changed" && !base ? "asked about" : label)),
      aside("Click a file, or use the arrow keys"),
    ),
  ];
  return { content, draw: () => drawLines(anchors, chain) };
}

/**
 * @param {Map<Point, string>} anchors
 * @param {Set<Point>} chain
 */
function drawLines(anchors, chain) {
  const picture = find(".radius");
  picture.onkeydown = move;
  const origin = picture.getBoundingClientRect();
  const elements = new Map(
    [...picture.querySelectorAll("[data-anchor]")].map((it) => [it.getAttribute("data-anchor"), it]),
  );
  /** @type {(point: Point, side: "left" | "right") => number[]} */
  const end = (point, side) => {
    const element =
      (chain.has(point) && elements.get(keyOf(point))) || elements.get(anchors.get(point) ?? "") || picture;
    const { top, height } = element.getBoundingClientRect();
    const edge = (element.closest(".group") ?? element).getBoundingClientRect()[side];
    return [Math.round(edge - origin.left), Math.round(top + height / 2 - origin.top)];
  };
  const bundles = Map.groupBy(anchors.keys(), (point) =>
    point.parent ? `${chain.has(point)} ${anchors.get(point.parent)} ${anchors.get(point)}` : "",
  );
  const lines = [...bundles].sort().flatMap(([, { 0: point, length }]) => {
    if (!point.parent) return [];
    const [[x1, y1], [x2, y2]] = [end(point.parent, "right"), end(point, "left")];
    const d = `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`;
    return [
      svg("path", { d, class: chain.has(point) && "on-chain", "stroke-width": Math.min(9, 0.4 + Math.sqrt(length)) }),
    ];
  });
  patch(find(".radius svg"), lines);
}

/**
 * Up and down go through a column. Left and right go to the nearest point in the next one.
 * @param {KeyboardEvent} event
 */
function move(event) {
  const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
  const from = event.target instanceof Element && event.target.closest(".point");
  if (!step || !from) return;
  event.preventDefault();
  const columns = [...document.querySelectorAll(".radius .column")].map((it) => [...it.querySelectorAll(".point")]);
  const at = columns.findIndex((column) => column.includes(from));
  const distance = (/** @type {Element} */ it) =>
    Math.abs(it.getBoundingClientRect().top - from.getBoundingClientRect().top);
  const next = /Up|Down/.test(event.key)
    ? columns[at][columns[at].indexOf(from) + step]
    : columns[at + step]?.reduce((best, it) => (distance(it) < distance(best) ? it : best));
  if (!(next instanceof HTMLAnchorElement)) return;
  next.focus();
  location.replace(next.href);
}
