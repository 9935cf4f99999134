// Who else is at work in this repository: sessions, delegated jobs and other worktrees.

import { ask, orRefusal } from "../api.js";
import { h } from "../dom.js";
import { aside, badge, card, command, counted, empty, finding, list, note, prose, unlessRefused } from "../parts.js";

/** @type {import("../main.js").View} */
export const activity = {
  title: "Activity",
  async render() {
    const [sessions, jobs, overlap] = await Promise.all([
      orRefusal(ask("/sessions")),
      orRefusal(ask("/jobs")),
      orRefusal(ask("/overlap")),
    ]);
    const cards = [
      card(
        "Sessions",
        null,
        unlessRefused(sessions, ({ sessions }) =>
          sessions.length > 0
            ? list("sessions", sessions, session)
            : empty(
                "No sessions",
                "An agent's checkpoints appear here once its host is wired up.",
                command("nexus install"),
              ),
        ),
      ),
      card(
        "Jobs",
        null,
        unlessRefused(jobs, ({ jobs }) =>
          jobs.length > 0
            ? list("jobs", jobs, job)
            : empty("No jobs", "Work that is handed to another agent appears here.", command("nexus exec --help")),
        ),
      ),
      card(
        "Other worktrees",
        null,
        unlessRefused(overlap, ({ summary, problems, uncertainties }) => [
          h("h3", {}, summary),
          list("overlaps", problems, finding),
          uncertainties.map((it) => note(it.message)),
        ]),
      ),
    ];
    return { content: [h("div.cards", {}, cards)], ages: true };
  },
};

/** @param {string | null | undefined} time */
function ago(time) {
  const minutes = Math.round((Date.now() - Date.parse(time ?? "")) / 60_000);
  if (!(minutes >= 1)) return time && "just now";
  const [count, unit] =
    minutes < 90 ? [minutes, "minute"] : minutes < 2160 ? [minutes / 60, "hour"] : [minutes / 1440, "day"];
  return `${counted(Math.round(count), unit)} ago`;
}

/**
 * A host's ids fill two lines, and a subagent's starts with its parent's.
 * @param {string} id
 */
const shortened = (id) => id.replace(/\b([0-9a-f]{8})[0-9a-f]*(-[0-9a-f]+)*\b/g, "$1");

/** @param {import("../api.js").Answer<"/sessions">["sessions"][number]} session */
function session({ id, title, agent, state, last_event_at, checkpoints, done, next, step_failed, input_used, error }) {
  return h(
    "article.stack",
    {},
    h(
      "h3",
      {},
      h("span", { title: id }, title ?? shortened(id)),
      badge(state.toLowerCase()),
      step_failed && badge("failed", "step failed"),
      aside(ago(last_event_at)),
    ),
    done && h("p.text", {}, `Done: ${done}`),
    next && h("p.text", {}, `Next: ${next}`),
    note(
      [
        agent,
        counted(checkpoints, "checkpoint"),
        input_used && `${Math.round(input_used * 100)}% of its input used`,
        error,
      ]
        .filter(Boolean)
        .join(" · "),
    ),
  );
}

/** @param {import("../api.js").Answer<"/jobs">["jobs"][number]} job */
function job({ id, title, state, model, branch, started_at, ended_at, activity, tokens_used, cost }) {
  return h(
    "article.stack",
    {},
    h("h3", {}, title, badge(state), aside(ago(ended_at ?? started_at))),
    activity && h("p.text", {}, prose(activity)),
    note(
      [id, model, branch, tokens_used && counted(tokens_used, "token"), cost && `$${cost.toFixed(cost < 0.01 ? 4 : 2)}`]
        .filter(Boolean)
        .join(" · "),
    ),
  );
}
