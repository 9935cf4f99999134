// The plan: the next step, the tasks by state, and the gates and drift of each.

import { Refusal, ask, orRefusal } from "../api.js";
import { h } from "../dom.js";
import {
  aside,
  badge,
  card,
  command,
  empty,
  finding,
  list,
  note,
  path,
  prose,
  refusal,
  sentence,
  unlessRefused,
} from "../parts.js";
import { amended } from "../route.js";

/** @typedef {import("../api.js").Schemas} Schemas */

/** @type {Record<Schemas["TaskStatus"], string>} */
const LANES = {
  todo: "To do",
  in_progress: "In progress",
  blocked: "Blocked",
  done: "Done",
  merged: "Done",
  discarded: "Dropped",
  retired: "Dropped",
};
const USUAL_LANES = ["To do", "In progress", "Done"];

/** @type {import("../main.js").View} */
export const plan = {
  title: "Plan",
  async render(chosen) {
    const [report, next, drift] = await Promise.all([
      orRefusal(ask("/plan")),
      orRefusal(ask("/next")),
      orRefusal(ask("/drift")),
    ]);
    if (report instanceof Refusal) {
      const advice = "Small work needs none. For larger work, a plan's tasks, gates and drift appear here.";
      return {
        content: [
          report.problem.type === "urn:nexus:no-plan"
            ? empty("There is no plan", advice, command("nexus plan new NAME --goal '…'"))
            : refusal(report),
        ],
      };
    }
    const { tasks, problems } = report;
    const selected =
      tasks.find((it) => it.id === (chosen.get("task") ?? (next instanceof Refusal ? null : next.task))) ?? tasks[0];
    const drifts = drift instanceof Refusal ? [] : drift.tasks;
    const tile = (/** @type {Schemas["TaskReport"]} */ task) => {
      const level = drifts.find((it) => it.id === task.id)?.level ?? "NONE";
      const facts = [task.id, task.effort, task.depends_on.length > 0 && `after ${task.depends_on.join(", ")}`].filter(
        Boolean,
      );
      return h(
        "a.task",
        { href: amended({ task: task.id }), "aria-current": task === selected },
        h("b", {}, task.title),
        h(
          "span",
          {},
          facts.join(" · "),
          task.status === "merged" && badge("merged"),
          level !== "NONE" && badge(level, `drift ${level}`),
        ),
      );
    };
    const byLane = Map.groupBy(tasks, (task) => LANES[task.status]);
    const lanes = [...new Set(Object.values(LANES))].filter((lane) => byLane.has(lane) || USUAL_LANES.includes(lane));
    const content = [
      h(
        "div.toolbar",
        {},
        h("h1", {}, report.goal ?? report.name),
        aside(`${byLane.get("Done")?.length ?? 0} of ${tasks.length} done · `, h("code", {}, report.file)),
      ),
      card("Next step", null, unlessRefused(next, nextStep)),
      h(
        "div.board",
        {},
        lanes.map((lane) => card(lane, byLane.get(lane)?.length ?? 0, byLane.get(lane)?.map(tile))),
      ),
      h(
        "div.cards",
        {},
        selected && [
          taskCard(selected),
          card("Gates", null, unlessRefused(await orRefusal(ask("/gates", { task: selected.id })), gates)),
        ],
        card("Drift", null, unlessRefused(drift, driftOf)),
        problems.length > 0 && card("Could not be read", problems.length, list("problems", problems, finding)),
      ),
    ];
    return { content, ages: true };
  },
};

/** @param {Schemas["NextStep"]} next */
function nextStep({ summary, reasons, role, ask_user, options, command: text }) {
  return [
    h("h3", {}, h("span", {}, prose(summary)), role && badge(role), ask_user && badge("waiting", "you decide")),
    reasons.map((it) => note(prose(it))),
    options.length > 0 ? options.flatMap((it) => [note(it.label), command(it.command)]) : command(text),
  ];
}

/** @param {Schemas["TaskReport"]} task */
function taskCard({ id, title, status, branch, criteria, scope, handoffs }) {
  return card(
    "Selected task",
    null,
    h("h3", {}, `${id}: ${title}`, badge(status), branch && aside(h("code", {}, branch))),
    list("criteria", criteria, ({ text, checked }) => [
      h("span", { role: "img", "aria-label": checked ? "met" : "open" }, checked ? "☑" : "☐"),
      h("span", {}, prose(text)),
    ]),
    scope.length > 0 && [
      h("h3", {}, "Scope"),
      h(
        "div.paths",
        {},
        scope.map((it) => path(it)),
      ),
    ],
    handoffs.map(({ role, result, remarks, stale_because }) => [
      h("h3", {}, role, badge(stale_because ? "stale" : result)),
      ...(stale_because ? [`${result} ${stale_because}.`, ...remarks] : remarks).map((it) => note(it)),
    ]),
  );
}

/** @param {Schemas["GatesReport"]} report */
function gates({ gates }) {
  const row = (/** @type {Schemas["GateReport"]} */ { state, command, expected, reason, output }) =>
    h(
      "div.stack",
      {},
      h("h3", {}, badge(state), h("code", {}, command ?? expected)),
      note(reason),
      output && h("details", {}, h("summary", {}, "Output"), h("pre", {}, output)),
    );
  return gates.length > 0 ? list("gates", gates, row) : note("This task states no gates, and none were detected.");
}

/** @param {Schemas["DriftReport"]} drift */
function driftOf({ level, reasons, anchors }) {
  const drifted = anchors.filter((it) => it.state !== "same" && !it.own);
  const row = (/** @type {Schemas["AnchorReport"]} */ { state, text, path: cited, now, moved_to, task }) => [
    badge(state),
    h("code", {}, text),
    now && (state === "moved" || now.path !== cited) && ["→", path(now.path, { line: now.line })],
    moved_to.map((file) => ["→", path(file)]),
    aside(task),
  ];
  return [
    h("h3", {}, badge(level), `${anchors.length - drifted.length} of ${anchors.length} anchors hold`),
    reasons.map((it) => note(sentence(it))),
    list("anchors", drifted, row),
  ];
}
