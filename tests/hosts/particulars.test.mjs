// What only some hosts have: permissions, marketplaces, hook approval and the plugin.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { BROKEN, CHECKOUT, NEW_LINE, OLD_LINE, ROUTING, SKILLS, assertNames, assertSaid, breakingEdit } from "./checks.mjs";
import { claude, codex, gemini, opencode, patch } from "./hosts.mjs";
import { createWorld, write } from "./world.mjs";

async function addPlugin(world, host, add) {
  const market = join(world.root, "market");
  for (const part of [".claude-plugin", "plugins", "skills", "agents"]) cpSync(join(CHECKOUT, part), join(market, part), { recursive: true });
  await host.cli(world, "plugin", "marketplace", "add", market);
  await host.cli(world, "plugin", add, "nexus@nexus");
}

for (const [host, add] of [[claude, "install"], [codex, "add"]]) {
  test(`${host.title} takes Nexus from the marketplace, and beside an install no hook speaks twice`, async (t) => {
    const world = await createWorld(t, host);
    await addPlugin(world, host, add);

    for (const isInstalledToo of [false, true]) {
      await world.git("checkout", "-q", ".");
      if (isInstalledToo) await world.nexus("install", "--only", host.id);
      const turns = await world.converse(breakingEdit(host, world));
      assertNames(turns[0], [...SKILLS, "Facts about a repository"]);
      assertSaid(turns.at(-1), ROUTING);
      assertSaid(turns.at(-1), BROKEN);
    }
    assert.match((await world.attempt("nexus", ["doctor"])).output, /has the marketplace plugin as well/);
  });
}

for (const host of [opencode, claude, codex, gemini]) {
  test(`${host.title} works from a project's files, and speaks once beside the user's`, async (t) => {
    const world = await createWorld(t, host);
    for (const scope of [["--project"], []]) {
      await world.git("checkout", "-q", ".");
      await world.nexus("install", "--only", host.id, ...scope);
      const turns = await world.converse(breakingEdit(host, world));
      assertNames(turns[0], SKILLS);
      assertSaid(turns.at(-1), ROUTING);
      assertSaid(turns.at(-1), BROKEN);
    }
  });
}

test("a role from Claude Code's marketplace has the plugin's tools", async (t) => {
  const world = await createWorld(t, claude);
  await addPlugin(world, claude, "install");
  const isChild = (text) => text.includes("You answer questions about the code with evidence");
  const parent = [claude.delegate("nexus:nexus-explorer", "Who calls total?")];
  const child = [{ tool: "mcp__plugin_nexus_nexus__find", args: { name: "total" } }];
  const turns = await world.converse((text) => (isChild(text) ? child : parent).shift(), ["mcp__plugin_nexus_nexus"]);
  assertNames(turns.findLast((turn) => isChild(turn.text)), ["total(prices: number[])"]);
});

async function codexHooks({ env, project }) {
  const server = spawn(codex.program, ["app-server"], { env, cwd: project, stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  send({ method: "initialized" });
  send({ id: 2, method: "hooks/list", params: { cwds: [project] } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    server.stdin.end();
    await new Promise((resolve) => server.on("exit", resolve));
    assert.deepEqual(result.data[0].warnings, []);
    return result.data[0].hooks;
  }
}

test("Codex skips the hooks until they are approved, as doctor says, and a second install keeps the approval", async (t) => {
  const world = Object.assign(await createWorld(t, codex), { hasApprovedHooks: true });
  await world.nexus("install", "--only", "codex");
  assertSaid((await world.converse([]))[0], ROUTING, 0);
  assert.match((await world.attempt("nexus", ["doctor"])).output, /Codex: it skips 6 hooks until you approve them/);

  for (const { key, currentHash } of await codexHooks(world)) {
    appendFileSync(join(world.home, ".codex/config.toml"), `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`);
  }
  await world.nexus("install", "--only", "codex");
  assert.doesNotMatch((await world.attempt("nexus", ["doctor"])).output, /approve/);
  assertSaid((await world.converse([]))[0], ROUTING);

  const hooks = join(world.home, ".codex/hooks.json");
  write(hooks, readFileSync(hooks, "utf8").replace('"timeout": 5', '"timeout": 6'));
  assertSaid((await world.converse([]))[0], ROUTING, 0);
  assert.match((await world.attempt("nexus", ["doctor"])).output, /Codex: it skips 1 hook until/);
});

test("OpenCode holds a reviewer to its permissions, on the model chosen for it", async (t) => {
  const world = await createWorld(t, opencode);
  await world.nexus("install", "--only", "opencode");
  await world.nexus("models", "set", "code-reviewer", "mock/other", "--effort", "high");
  const commands = ["nexus check", "git log --oneline", "touch made", "git diff --output=made", "nexus status > made", "nexus gates run"];
  const parent = [opencode.delegate("nexus-code-reviewer", "Review.")];
  const child = commands.map(opencode.shell);
  const isChild = (text) => text.includes("You review a change that you did not write");
  const turns = await world.converse((text) => (isChild(text) ? child : parent).shift(), ["--agent", "nexus-orchestrator"]);

  assertNames(turns[0], ["You lead the work and answer to the user"]);
  const { body } = turns.findLast((turn) => isChild(turn.text));
  assert.deepEqual([turns[0].body.model, body.model, body.reasoning_effort], ["m", "other", "high"]);
  const results = body.messages.filter((it) => it.role === "tool").map((it) => it.content);
  assert.deepEqual(results.map((it) => it.includes("prevents you")), [false, false, true, true, true, true], results.join("\n"));
  assert.match(results[0], /No broken imports/);
  assert.deepEqual(body.tools.map((it) => it.function.name).filter((it) => ["edit", "write", "task"].includes(it)), []);
  assert.ok(!existsSync(join(world.project, "made")));
  assert.match(await opencode.cli(world, "agent", "list"), /^build \(primary\)/m);
});

test("OpenCode gets the instruction cascade and a patch's warning, whatever proxy is set", async (t) => {
  const world = await createWorld(t, opencode);
  write(join(world.root, "work/AGENTS.md"), "The team's rule.\n");
  write(join(world.project, "AGENTS.md"), "The shop's rule.\n");
  await world.nexus("install", "--only", "opencode");
  // The scripted model stands in as the proxy, and only the host's own requests are let past it.
  Object.assign(world.env, { HTTP_PROXY: world.model.url, NO_PROXY: new URL(world.model.url).host });
  const edit = { tool: "apply_patch", args: { patchText: patch("src/cart.ts", OLD_LINE, NEW_LINE) } };
  const turns = await world.converse([edit], ["-m", "mock/gpt-5"]);
  assert.match(turns[0].text, /The team's rule[^]*The shop's rule/);
  assertSaid(turns[1], BROKEN);
});

test("OpenCode's own change to its config survives an uninstall", async (t) => {
  const world = await createWorld(t, opencode);
  await world.nexus("install", "--only", "opencode");
  assert.match(await opencode.cli(world, "mcp", "list"), /nexus.*connected/);
  await world.nexus("uninstall");
  const config = readFileSync(join(world.home, ".config/opencode/opencode.json"), "utf8");
  assert.deepEqual([config.includes("$schema"), config.includes("nexus")], [true, false]);
});

test("OpenCode's catalogue has every model of every preset", async (t) => {
  const world = await createWorld(t, opencode);
  write(join(world.home, ".config/opencode/opencode.json"), {});
  symlinkSync(opencode.program, join(world.root, "my bin/opencode"));
  // It lists a provider's models, from its own binary, once there is any key for it.
  for (const provider of ["ANTHROPIC", "OPENAI", "GOOGLE_GENERATIVE_AI", "OPENCODE"]) world.env[`${provider}_API_KEY`] = "dummy";
  const known = JSON.parse(await world.nexus("exec", "--list", "--all")).models.map(({ id }) => id);
  for (const preset of ["recommended", "claude", "budget", "openai", "google", "opencode-go"]) {
    const { roles } = JSON.parse(await world.nexus("models", "preset", preset, "--json"));
    assert.deepEqual(roles.filter(({ model }) => !known.includes(model)), []);
  }
});
