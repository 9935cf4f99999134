// Times the page in Chromium. Usage: node tests/page/measure.js REPO, with NEXUS_BIN and CHROMIUM set.
// It edits REPO's most imported source file and puts it back, so give it a scratch clone.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { chromium } from "@playwright/test";
import config from "./playwright.config.js";

const RUNS = 5;
const repo = path.resolve(process.argv[2]);
const state = fs.mkdtempSync(path.join(os.tmpdir(), "nexus-measure-"));
const options = { env: { ...process.env, NEXUS_HOME: state }, stdio: "pipe" };
const nexus = (...args) => JSON.parse(execFileSync(process.env.NEXUS_BIN, ["-C", repo, "--json", ...args], options));

const hub = nexus("graph", "hubs").hubs.find(({ file }) => /\.[jt]sx?$/.test(file)).file;
const original = fs.readFileSync(path.join(repo, hub), "utf8");
const edit = (text) => fs.writeFileSync(path.join(repo, hub), original + text);
const browser = await chromium.launch(config.use.launchOptions);

/** Until `text` is in something that matches `selector`, and a frame has been painted. */
async function time(page, selector, text, action) {
  const started = performance.now();
  await action();
  await page.evaluate(`(async () => {
    while (!document.querySelector("${selector}")?.textContent.includes("${text}")) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  })()`);
  return performance.now() - started;
}

const times = {};
try {
  for (let run = 0; run < RUNS; run++) {
    edit("\nconsole.log(0);\n");
    nexus("daemon", "stop");
    fs.rmSync(path.join(state, "cache"), { recursive: true, force: true });
    for (const [name, view, selector] of [
      ["cold", "change", ".radius path"],
      ["warm", "change", ".radius path"],
      ["map", "map", ".treemap a"],
    ]) {
      const page = await browser.newPage({ viewport: config.use.viewport });
      (times[name] ??= []).push(
        await time(page, selector, "", () =>
          page.goto(nexus("ui", "--print", "--view", view).link, { waitUntil: "commit" }),
        ),
      );
      if (name === "warm") {
        await page.waitForTimeout(300);
        (times.edit ??= []).push(
          await time(page, "main", "measured", () => edit("\nconsole.log(0);\nexport const measured = 1;\n")),
        );
      }
      await page.close();
    }
  }
  console.log(`${nexus("status").index.files} files; ${hub} reaches ${nexus("blast").totals.impacts}`);
} finally {
  edit("");
  await browser.close();
  nexus("daemon", "stop");
  fs.rmSync(state, { recursive: true });
}
for (const [name, all] of Object.entries(times)) {
  const sorted = all.map(Math.round).sort((a, b) => a - b);
  console.log(`${name}: median ${sorted[RUNS >> 1]} ms, slowest ${sorted.at(-1)} ms`);
}
