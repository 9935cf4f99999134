// The risk of the current change or of a named target, and everything that it reaches.

import { Refusal, ask, orRefusal } from "../api.js";
import { h } from "../dom.js";
import {
  aside,
  badge,
  card,
  choices,
  command,
  counted,
  empty,
  excerpt,
  finding,
  lesson,
  list,
  note,
  path,
  refusal,
  sentence,
  toneOf,
} from "../parts.js";
import { keyOf, pointsOf, radius } from "../radius.js";
import { amended, to } from "../route.js";

/** @typedef {import("../api.js").Schemas} Schemas */
/** @typedef {Schemas["BlastReport"]} Report */

/** @type {import("../main.js").View} */
export const change = {
  title: "Change",
  async render(chosen) {
    const [target, depth] = [chosen.getAll("target"), chosen.get("depth")];
    const report = await orRefusal(ask("/blast", { target, depth }));
    const label = "Ask about PATH, DIR/ or PATH#symbol";
    const toolbar = h(
      "div.toolbar",
      {},
      h("input", {
        name: "target",
        value: target.length === 1 ? target[0] : "",
        placeholder: `${label}  ( / )`,
        "aria-label": label,
        spellcheck: "false",
      }),
      target.length > 0 && h("a", { href: to("change") }, "Back to the current change"),
      aside("Depth"),
      choices(
        "depth",
        ["1", "2", "3", "4"].map((it) => [it, it]),
        depth ?? String(report instanceof Refusal ? "" : report.depth),
      ),
    );
    if (report instanceof Refusal) return { content: [toolbar, refusal(report)] };
    if (report.files.length === 0 && report.level === "LOW")
      return { content: [toolbar, await nothingChanged(report)] };

    const points = pointsOf(report);
    const selected =
      points.find((it) => keyOf(it) === chosen.get("file")) ?? points.find((it) => it.kind === "broken") ?? points[0];
    const picture = radius(report, points, selected, chosen.getAll("open"));
    const [details, tests] = await Promise.all([selected && detailsOf(selected, report), ask("/tests", { target })]);
    const content = [
      toolbar,
      verdict(report),
      h("div.split", {}, card("Blast radius", null, picture.content), details),
      h(
        "div",
        {},
        report.problems.length > 0 && card("Broken", report.problems.length, list("broken", report.problems, finding)),
      ),
      h("div.columns", {}, lists(report, tests)),
    ];
    // A note can be about work that the daemon has yet to finish.
    return { content, draw: picture.draw, ages: report.notes.length > 0 };
  },
};

/** @param {Report} report */
async function nothingChanged({ base }) {
  const { hubs } = await ask("/graph/hubs", { limit: 6 });
  const rows = list("hubs", hubs, ({ file, importers }) => [
    path(file, { href: to("change", { target: file }) }),
    aside(counted(importers, "importer")),
  ]);
  const advice = "Edit a file, and what it affects appears here as you save.";
  return empty(
    `Nothing has changed since ${base?.name}`,
    advice,
    hubs.length > 0 && card("Or see what a change here would reach", null, rows),
  );
}

/** @param {Report} report */
function verdict({ level, score, reasons, notes, base, targets, totals }) {
  const subject = base ? `${counted(totals.files, "file")} changed since ${base.name}` : targets.join(", ");
  /** @type {(count: number, label: string, tone?: string) => HTMLElement} */
  const figure = (count, label, tone) =>
    h("div", { class: count > 0 && tone }, h("dd", {}, count.toLocaleString("en")), h("dt", {}, label));
  return h(
    "section.card.verdict",
    { class: toneOf(level), "aria-label": "Risk" },
    h("div.level", {}, h("strong", {}, level), `score ${score}`),
    h(
      "div",
      {},
      h("h1", {}, subject),
      h(
        "ul",
        {},
        [...reasons, ...notes].map((it) => h("li", {}, sentence(it))),
      ),
    ),
    h(
      "dl",
      {},
      figure(totals.users + totals.type_only, "users"),
      figure(totals.tests, "tests"),
      base && [figure(totals.untested, "untested", "wary"), figure(totals.problems, "broken", "bad")],
    ),
  );
}

/**
 * @param {import("../radius.js").Point} point
 * @param {Report} report
 */
async function detailsOf({ file, impact }, report) {
  const broken = report.problems.filter((it) => it.file === file);
  const links = h(
    "p.links",
    {},
    h("a", { href: to("change", { target: file }) }, "Its own blast radius"),
    h("a", { href: to("map", { path: file }) }, "On the map"),
  );
  if (!impact) {
    const changes = report.changes.filter((it) => it.file === file);
    const rows =
      changes.length > 0
        ? list("own", changes, changeRow)
        : note(report.base ? "Only comments or formatting changed." : "The report starts here.");
    return card("Selected file", null, path(file), rows, links);
  }
  const { via, line, symbol } = impact;
  const source = await orRefusal(
    ask("/graph/lines", { file, line: line ?? broken[0]?.line, symbol, from: via.at(-2) }),
  );
  const barrels = new Set(report.barrels);
  const step = (/** @type {string} */ it, /** @type {number} */ at) =>
    h("li", {}, path(it), aside(at === 0 ? report.base && "changed" : barrels.has(it) && "re-exports it"));
  return card(
    "Selected file",
    null,
    h("ol.chain", { "aria-label": "Chain" }, via.map(step)),
    broken.map((it) => h("p.fault", {}, sentence(it.message))),
    h(
      "h3",
      {},
      symbol === "default"
        ? "Uses the default export"
        : symbol
          ? ["Uses ", h("code", {}, symbol)]
          : "Uses the whole module",
      impact.type_only && badge("types only"),
      impact.touched && badge("edited too"),
    ),
    source instanceof Refusal
      ? note(source.message)
      : source.lines.length > 0 && excerpt(source, symbol === "default" ? null : symbol),
    links,
  );
}

/** @param {Schemas["Change"]} change */
function changeRow({ file, symbol, kind, line, users, untested, renamed_from }) {
  return [
    badge(renamed_from ? "moved" : kind),
    symbol && h("code", {}, symbol),
    path(file, { line, href: amended({ file: `0:${file}` }) }),
    aside([untested && "untested", users > 0 && counted(users, "user")].filter(Boolean).join(", ")),
  ];
}

/**
 * @param {Report} report
 * @param {Schemas["TestsReport"]} tests
 */
function lists({ changes, co_changes, leads, uncertainties, lessons }, { tests, commands }) {
  /** @type {<T>(title: string, items: T[], row: (item: T) => import("../dom.js").Child) => HTMLElement | false} */
  const ifAny = (title, items, row) => items.length > 0 && card(title, items.length, list(title, items, row));
  const testRow = (/** @type {Schemas["AffectedTest"]} */ { file, depth }) => [
    path(file),
    aside(["changed", "uses it"][depth ?? -1]),
  ];
  return [
    ifAny("Changes", changes, changeRow),
    card(
      "Tests to run",
      tests.length,
      tests.length > 0 ? list("tests", tests, testRow, 7) : note("No test reaches this."),
      commands.length > 0 && command(commands.join("\n")),
    ),
    ifAny("Lessons", lessons, lesson),
    ifAny("Files that usually change with these", co_changes, (it) => [
      path(it.file),
      aside(`${it.together} of ${it.commits} commits`),
    ]),
    ifAny("Files that mention it", leads, (file) => path(file)),
    ifAny("What Nexus could not see", uncertainties, (it) => [
      it.decisive && badge("unknown"),
      h("span", {}, sentence(it.message)),
    ]),
  ];
}
