// What must hold in each of the four hosts after a plain `nexus install`.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { BROKEN, ROLES, ROUTING, SKILLS, assertNames, assertSaid, breakingEdit } from "./checks.mjs";
import { HOSTS, gemini, opencode } from "./hosts.mjs";
import { SUMMARY } from "./model.mjs";
import { createWorld, write } from "./world.mjs";

const TASK = "Round every line to whole cents";

async function startTask({ project, nexus, git }) {
  const commit = (await git("rev-parse", "HEAD")).trim();
  const plan = `# Plan: rounding

> Generated against commit ${commit} on branch main

### Task 1: ${TASK} (slug: round)

- Scope:
  - In: \`src/cart.ts\`
- Acceptance criteria:
  - [ ] No line has a fraction of a cent
- Verification gates:
  1. \`true\` – expected: exit 0
- STOP conditions:
  - total() has another caller
`;
  write(join(project, ".opencode/plans/PLAN.md"), plan);
  await nexus("plan", "set", "--branches", "isolated", "--mode", "continuous");
  await nexus("task", "start", "1");
}

for (const host of HOSTS) {
  async function installed(t) {
    const world = await createWorld(t, host);
    await world.nexus("install", "--only", host.id);
    return world;
  }

  test(`${host.title} loads the skills, roles and tools, and hears of each breaking edit once`, async (t) => {
    const world = await installed(t);
    const edit = breakingEdit(host, world);
    const turns = await world.converse([
      host.mcp("blast", { targets: ["src/cart.ts#total"] }),
      ...edit,
      host.shell("mv src/tax.ts src/vat.ts"),
      host.shell("echo nothing changes"),
    ]);
    assertSaid(turns[0], ROUTING);
    assertNames(turns[0], SKILLS);
    // OpenCode offers its primary agents to the user, not to the model.
    assertNames(turns[0], ROLES.filter((role) => host !== opencode || role !== "nexus-orchestrator"));
    assertNames(turns[1], ["src/checkout.ts", `Repository: ${world.project}`]);

    const [afterEdit, afterShell, last] = turns.slice(1 + edit.length);
    assertSaid(turns[edit.length], BROKEN, 0);
    assertSaid(afterEdit, BROKEN);
    assertSaid(afterShell, 'src/checkout.ts:2 imports "./tax", which does not exist');
    assertSaid(last, "Nexus: this edit", 2);
  });

  test(`${host.title} knows its task in the first request after a compaction`, async (t) => {
    const world = await installed(t);
    // The task begins out of the model's sight, so no leftover of the conversation can carry it.
    const filling = host.fillContext(world);
    filling.at(-1).before = () => startTask(world);
    const turns = await world.converse([...filling, host.shell("echo going on")]);

    const first = turns.findIndex((turn) => turn.summaries > 0);
    assert.equal(first, filling.length, "the host compacted where it was meant to");
    assertSaid(turns[first - 1], TASK, 0);
    assertNames(turns[first], [SUMMARY, TASK, "No line has a fraction of a cent"]);
    assertSaid(turns[first + 1], "No line has a fraction of a cent");
  });

  test(`${host.title} runs a role as a subagent`, async (t) => {
    const world = await installed(t);
    const prompt = "You answer questions about the code with evidence";
    const parent = [host.delegate("nexus-explorer", "Who calls total?"), host.wait];
    const child = [host.mcp("find", { name: "total" }), host.report?.("Only checkout.")];
    const turns = await world.converse((text) => (text.includes(prompt) ? child : parent).shift());

    const [first, second] = turns.filter((turn) => turn.text.includes(prompt));
    assertSaid(first, ROUTING, 0);
    // Gemini CLI has no event for a subagent's start.
    assertSaid(first, "Do the job that you were given", host === gemini ? 0 : 1);
    assertNames(second, ["total(prices: number[])"]);
  });
}
