// The API reference, drawn from /openapi.json. It needs no token; with one, it shows real answers too.

import { Refusal, Unreachable, orRefusal, request, root } from "../api.js";
import { h } from "../dom.js";
import { aside, badge, command, empty, note, prose, searchBox } from "../parts.js";
import { amended, query } from "../route.js";

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {string[]} [enum]
 * @property {string[]} [required]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema} [items]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [allOf]
 */
/** @typedef {{description?: string, content?: Record<string, {schema?: Schema}>}} Message */
/**
 * @typedef {{
 *   tags: string[], summary: string, description: string, "x-codeSamples": {source: string}[],
 *   parameters?: {name: string, description?: string, required: boolean, schema: Schema, example?: unknown}[],
 *   requestBody?: Message, responses: Record<string, Message>,
 * }} Operation
 */
/** @typedef {{paths: Record<string, Record<string, Operation>>, components: {schemas: Record<string, Schema>}}} Description */
/** @typedef {Operation & {method: string, path: string, key: string}} Listed */

const SETUP = `daemon=\${NEXUS_HOME:-~/.local/state/nexus}/daemon.json
URL=$(jq -r .url "$daemon") TOKEN=$(jq -r .token "$daemon")`;

/** @type {Description} */
let description;

/** @type {import("../main.js").View} */
export const reference = {
  title: "API",
  async render(chosen) {
    description ??= await fetch("/openapi.json").then(
      (it) => it.json(),
      () => Promise.reject(new Unreachable()),
    );
    const all = Object.entries(description.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, it]) => ({
        ...it,
        method: method.toUpperCase(),
        path,
        key: `${method.toUpperCase()} ${path}`,
      })),
    );
    const text = chosen.get("q")?.toLowerCase() ?? "";
    const found = all.filter((it) => `${it.key} ${it.summary}`.toLowerCase().includes(text));
    const selected = found.find((it) => it.key === (chosen.get("operation") ?? "GET /blast")) ?? found[0];
    const entry = (/** @type {Listed} */ it) =>
      h(
        "a",
        { href: amended({ operation: it.key, try: null }), "aria-current": it === selected },
        h("i", {}, it.method),
        " ",
        it.path,
      );
    const index = [...Map.groupBy(found, (it) => it.tags[0])]
      .sort()
      .map(([tag, members]) => [h("h3", {}, tag), ...members.map(entry)]);
    const content = [
      h("div.toolbar", {}, searchBox("Find an operation"), aside(h("a", { href: "/openapi.json" }, "openapi.json"))),
      selected
        ? h(
            "div.reference",
            {},
            h("section.card.index", { "aria-label": "Operations" }, index),
            await operation(selected, chosen.has("try")),
          )
        : empty("No operation matches"),
    ];
    return { content };
  },
};

/**
 * @param {Listed} operation
 * @param {boolean} isTried
 */
async function operation(
  { method, path, summary, description, parameters = [], requestBody, responses, ...rest },
  isTried,
) {
  const canTry = method === "GET" && root() && parameters.every((it) => !it.required || it.name === "repo");
  const answer = isTried && canTry && (await orRefusal(request(`${path}?${query({ repo: root(), limit: 3 })}`)));
  /** @type {(message: Message) => import("../dom.js").Leaf[]} */
  const body = ({ description, content = {} }) => [
    description && note(description),
    fields(Object.values(content)[0]?.schema ?? {}, []),
  ];
  return h(
    "section.card.operation",
    { "aria-label": "Operation" },
    h("h1", {}, badge(method), " ", h("code", {}, path)),
    [...new Set([summary, description])].map((it) => h("p", {}, prose(it))),
    h("h2", {}, "Example"),
    command(`${SETUP}\n\n${rest["x-codeSamples"][0].source}`),
    canTry && h("p.links", {}, h("a", { href: amended({ try: 1 }) }, "Show the answer for this repository")),
    answer &&
      h(
        "pre.answer",
        { tabindex: 0 },
        JSON.stringify(answer instanceof Refusal ? answer.problem : await answer.json(), null, 2).slice(0, 20_000),
      ),
    parameters.length > 0 && [
      h("h2", {}, "Parameters"),
      h(
        "ul.rows",
        {},
        parameters.map((it) => field(it.name, it.schema, it.required, it.description, [])),
      ),
    ],
    requestBody && [h("h2", {}, "Body"), body(requestBody)],
    Object.entries(responses).map(([status, it]) => [
      h("h2", {}, status === "default" ? "Error" : `Answer ${status}`, aside(Object.keys(it.content ?? {}).join(", "))),
      ...body(it),
    ]),
  );
}

/** @param {Schema} schema */
const referenced = (schema) => description.components.schemas[schema.$ref?.split("/").pop() ?? ""];

/** @type {(schema: Schema) => string} */
function typeName(schema) {
  const words = (referenced(schema) ?? schema).enum;
  if (words) return words.join(" | ");
  if (schema.items) return `${typeName(schema.items)}[]`;
  return (
    schema.oneOf?.map(typeName).join(" | ") ??
    schema.$ref?.split("/").pop() ??
    [schema.type ?? "any"].flat().join(" | ")
  );
}

/**
 * The objects whose fields a value has, through lists, references and alternatives.
 * @type {(schema: Schema) => Schema[]}
 */
function objectsOf(schema) {
  const parts = [referenced(schema), schema.items, schema.oneOf, schema.allOf].flat();
  return schema.properties ? [schema] : parts.flatMap((part) => (part ? objectsOf(part) : []));
}

/** @type {(schema: Schema, above: Schema[]) => HTMLElement | false} */
function fields(schema, above) {
  const rows = objectsOf(schema)
    .filter((it) => !above.includes(it))
    .flatMap((object) =>
      Object.entries(object.properties ?? {}).map(([name, it]) =>
        field(
          name,
          it,
          object.required?.includes(name) ?? false,
          it.description ?? it.oneOf?.find((one) => one.description)?.description,
          [...above, object],
        ),
      ),
    );
  return rows.length > 0 && h("ul.rows", {}, rows);
}

/** @type {(name: string, schema: Schema, isRequired: boolean, text: string | undefined, above: Schema[]) => HTMLElement} */
function field(name, schema, isRequired, text, above) {
  const inner = fields(schema, above);
  const head = [
    h("code", {}, name),
    h("span.type", {}, typeName(schema), !isRequired && ", optional"),
    h("span.note", {}, prose(text ?? "")),
  ];
  return h("li", {}, inner ? h("details", {}, h("summary.field", {}, head), inner) : h("div.field", {}, head));
}
