// The frame around the views: signing in, the tabs, the keys, and drawing again when anything changes.

import { Refusal, Unreachable, ask, forgetAnswers, orRefusal, resume, root, signIn } from "./api.js";
import { find, h, patch } from "./dom.js";
import { follow } from "./live.js";
import { command, empty, nameOf, refusal } from "./parts.js";
import { amended, route, to } from "./route.js";
import { activity } from "./views/activity.js";
import { change } from "./views/change.js";
import { map } from "./views/map.js";
import { memory } from "./views/memory.js";
import { plan } from "./views/plan.js";
import { reference } from "./views/reference.js";

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(chosen: URLSearchParams) => Promise<Screen>} render
 */
/**
 * @typedef {object} Screen
 * @property {import("./dom.js").Child[]} content
 * @property {() => void} [draw] Whatever needs the content's size.
 * @property {boolean} [ages] It shows things that change with time, or in other worktrees.
 */

/** @type {Map<string, View>} */
const VIEWS = new Map(Object.entries({ change, map, plan, memory, activity, api: reference }));

const main = find("main");
const currentView = () => VIEWS.get(route().view) ?? change;
/** @type {Screen | undefined} */
let shown;
let [isRendering, isOutdated] = [false, false];

/** One at a time, so that a stream of edits neither queues work nor starves the screen. */
async function render() {
  isOutdated = true;
  if (isRendering) return;
  isRendering = true;
  main.ariaBusy = "true";
  while (isOutdated) {
    isOutdated = false;
    const [view, address] = [currentView(), location.hash];
    const tab = (/** @type {[string, View]} */ [name, it], /** @type {number} */ at) =>
      h("a", { href: to(name), "aria-current": it === view && "page", title: `Press ${at + 1}` }, it.title);
    patch(find("nav"), [...VIEWS].map(tab));
    const screen = await view.render(route().chosen).catch(explain);
    if (screen && address === location.hash) show(view, screen);
    showPlace(view).catch(() => {});
  }
  main.ariaBusy = "false";
  isRendering = false;
}

/**
 * @param {View} view
 * @param {Screen} screen
 */
function show(view, screen) {
  if (main.dataset.view !== view.title) {
    main.replaceChildren();
    main.dataset.view = view.title;
    scrollTo(0, 0);
  }
  patch(main, [...h("div", {}, ...screen.content).childNodes]);
  shown = screen;
  screen.draw?.();
}

/**
 * @param {unknown} error
 * @returns {Screen | null} Nothing if what is on the screen should stay.
 */
function explain(error) {
  if (error instanceof Unreachable) {
    return main.dataset.view === currentView().title
      ? null
      : { content: [empty("Waiting for the daemon")], ages: true };
  } else if (!(error instanceof Refusal)) {
    reportError(error);
    return { content: [empty("This view could not be drawn", String(error))] };
  } else if (error.problem.status !== 401) {
    return { content: [refusal(error)] };
  }
  const why = "A link from Nexus works once, and its access lasts twelve hours. Run this in the repository:";
  return { content: [empty("This page needs a new link", why, command("nexus ui"))] };
}

/** @param {View} view */
async function showPlace(view) {
  const name = nameOf(root() ?? "");
  document.title = [view.title, name, "Nexus"].filter(Boolean).join(" · ");
  const status = await orRefusal(ask("/status"));
  const branch = status instanceof Refusal ? null : (status.branch ?? status.commit?.slice(0, 7));
  patch(find("#place"), [h("span", { title: root() }, name), h("code", { hidden: !branch }, branch)]);
}

/** @type {import("./live.js").Connection | undefined} */
let connection;

/** @type {Parameters<typeof follow>[1]} */
function showConnection(now, detail) {
  if (now === connection) return;
  connection = document.body.dataset.connection = now;
  find("#connection").textContent = now === "live" ? "Live" : "Not live";
  const messages = {
    live: [],
    away: [
      "The daemon is not answering, so this may be out of date. The page carries on when it is back: ",
      h("code", {}, "nexus daemon start"),
    ],
    ended: ["This page's access has ended. Run ", h("code", {}, "nexus ui"), " again."],
    refused: [`Nexus cannot follow this repository: ${detail}.`],
  };
  patch(find("#banner"), now === "live" ? [] : [h("p", {}, messages[now])]);
}

async function arrive() {
  const code = route().chosen.get("code");
  if (code) {
    history.replaceState(null, "", amended({ code: null }));
    // A spent code is no loss to a tab that has access, and the view tells any other what to do.
    await signIn(code).then(
      () => connection && location.reload(),
      () => {},
    );
  }
  await resume().catch(() => {});
  render();
  if (!root() || document.body.dataset.connection) return;
  document.body.dataset.connection = "starting";
  follow((event) => {
    if (event !== "pulse" && !shown?.ages) return;
    forgetAnswers();
    render();
  }, showConnection);
}

function switchTheme() {
  const isDark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
  document.documentElement.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const view = [...VIEWS.keys()][Number(event.key) - 1];
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape") event.target.blur();
  } else if (view) {
    location.hash = to(view);
    main.focus({ preventScroll: true });
  } else if (event.key === "t") {
    switchTheme();
  } else if (event.key === "/") {
    event.preventDefault();
    main.querySelector("input")?.select();
  }
}

// A search box filters as one types; any other box takes its value on Enter.
main.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.type !== "search") return;
  history.replaceState(null, "", amended({ [target.name]: target.value }));
  render();
});
main.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.type === "search") return;
  location.hash = to(route().view, { [target.name]: target.value.trim() });
});
main.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLButtonElement) || !target.dataset.copy) return;
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 1500);
});
find("#theme").addEventListener("click", switchTheme);
addEventListener("keydown", onKey);
addEventListener("hashchange", arrive);
addEventListener("resize", () => shown?.draw?.());

document.documentElement.dataset.theme = localStorage.theme ?? "";
arrive();
