// Lessons and concepts, with those marked whose code is gone.

import { Refusal, ask, orRefusal } from "../api.js";
import { h } from "../dom.js";
import {
  badge,
  card,
  choices,
  command,
  empty,
  lesson,
  list,
  note,
  path,
  searchBox,
  sentence,
  unlessRefused,
} from "../parts.js";
import { amended, to } from "../route.js";

/** @typedef {import("../api.js").Schemas} Schemas */

/** @type {import("../main.js").View} */
export const memory = {
  title: "Memory",
  async render(chosen) {
    const [text, onlyStale] = [chosen.get("q")?.trim(), chosen.get("show") === "stale"];
    const [lessons, concepts] = await Promise.all([
      orRefusal(text ? ask("/lessons/search", { text }) : ask("/lessons")),
      orRefusal(conceptsFor(text, text ? null : chosen.get("concept"), onlyStale)),
    ]);
    const isShown = (/** @type {{stale: boolean}} */ it) => it.stale || !onlyStale;
    /** @type {(noun: string, advice: string, example: string) => HTMLElement} */
    const none = (noun, advice, example) =>
      text || onlyStale ? note(`No ${noun} match.`) : empty(`No ${noun} yet`, advice, command(example));
    const shownLessons = lessons instanceof Refusal ? [] : lessons.lessons.filter(isShown);
    const content = [
      h(
        "div.toolbar",
        {},
        searchBox("Search lessons and concepts"),
        choices(
          "show",
          [
            ["", "All"],
            ["stale", "Stale"],
          ],
          onlyStale ? "stale" : "",
        ),
      ),
      h(
        "div.cards",
        {},
        card(
          "Lessons",
          shownLessons.length,
          unlessRefused(lessons, ({ notes }) => [
            shownLessons.length > 0
              ? list("lessons", shownLessons, lesson, 20)
              : none(
                  "lessons",
                  "A lesson comes back when someone works on its files.",
                  "nexus lessons add 'Totals are in cents' --files src/cart.ts",
                ),
            notes.map((it) => note(it)),
          ]),
        ),
        card(
          "Concepts",
          null,
          chosen.has("concept") && h("p.links", {}, h("a", { href: amended({ concept: null }) }, "All concepts")),
          unlessRefused(concepts, (all) =>
            all.some(isShown)
              ? list("concepts", all.filter(isShown), concept, 20)
              : none(
                  "concepts",
                  "A concept says what a part of the project is, and why.",
                  "nexus memory add Cart --kind module --summary 'What is being bought'",
                ),
          ),
        ),
      ),
    ];
    return { content };
  },
};

/**
 * @param {string | undefined} text
 * @param {string | null} id
 * @param {boolean} onlyStale
 */
async function conceptsFor(text, id, onlyStale) {
  if (text) return (await ask("/concepts/search", { text })).concepts;
  if (id) return [await ask("/concepts/entry", { id })];
  const { roots, stats } = await ask("/concepts");
  return onlyStale ? Promise.all(stats.stale.map((id) => ask("/concepts/entry", { id }))) : roots;
}

/** @param {Schemas["Concept"]} concept */
function concept({
  name,
  kind,
  summary,
  why,
  stale,
  stale_reason,
  conflicted,
  files,
  parent,
  children,
  edges,
  incoming_edges,
}) {
  /** @type {(relation: string, id: string, name: string) => HTMLElement} */
  const link = (relation, id, name) =>
    h("a.relation", { href: to("memory", { concept: id }) }, h("span", {}, relation.replaceAll("_", " ")), " ", name);
  return h(
    "article.stack",
    {},
    h("h3", {}, name, badge(kind), stale && badge("stale"), conflicted && badge("conflicted")),
    h("p.text", {}, summary),
    why && note(`Why: ${why}`),
    stale_reason && note(sentence(stale_reason)),
    h(
      "div.paths",
      {},
      files.slice(0, 8).map((file) => path(file)),
    ),
    h(
      "div.paths",
      {},
      parent && link("part of", parent.id, parent.name),
      children.map((it) => link("holds", it.id, it.name)),
      edges.map((it) => link(it.relation, it.to, it.to_name)),
      incoming_edges.map((it) => link("linked from", it.from, it.from_name)),
    ),
  );
}
