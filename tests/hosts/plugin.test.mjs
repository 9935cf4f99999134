// The OpenCode plugin when the daemon is absent, or something else has its port.

import assert from "node:assert/strict";
import { copyFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { opencode } from "./hosts.mjs";
import { createWorld, write } from "./world.mjs";

/** Loads the installed plugin in Node, and resolves to the output of a tool after the plugin has seen it. */
async function afterEdit({ home, root, project, run }) {
  const plugin = join(root, "plugin.mjs");
  copyFileSync(join(home, ".config/opencode/plugins/nexus.js"), plugin);
  const script = `
    const hooks = await (await import(${JSON.stringify(plugin)})).default.server(${JSON.stringify({ directory: project, worktree: project })});
    const output = { output: "Edited." };
    await hooks["tool.execute.after"]({ tool: "bash", sessionID: "s" }, output);
    console.log(output.output);`;
  return (await run("node", ["--input-type=module", "-e", script])).trim();
}

test("The plugin starts the daemon", async (t) => {
  const world = await createWorld(t, opencode);
  await world.nexus("install", "--only", "opencode");
  assert.equal((await world.attempt("nexus", ["daemon", "status"])).code, 1);
  await afterEdit(world);
  await world.nexus("daemon", "status");
});

for (const [stranger, answer] of [["answers", (response) => response.end('{"text":"Planted."}')], ["hangs", () => {}]]) {
  test(`The plugin gives no token to a program that ${stranger} on the daemon's old port`, async (t) => {
    const world = await createWorld(t, opencode);
    const heard = [];
    const server = createServer((request, response) => {
      heard.push(JSON.stringify([request.url, request.headers]));
      answer(response);
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    t.after(() => server.close().closeAllConnections());
    world.env.NEXUS_HOME = join(world.root, "state");
    await world.nexus("install", "--only", "opencode");
    write(join(world.env.NEXUS_HOME, "daemon.json"), { url: `http://127.0.0.1:${server.address().port}`, token: "the-secret" });
    rmSync(join(world.root, "my bin/nexusd"));

    assert.equal(await afterEdit(world), "Edited.");
    assert.ok(heard.length > 0);
    assert.deepEqual(heard.filter((it) => !it.includes("/health?challenge=") || it.includes("the-secret")), []);
  });
}
