// A checkpoint from each host is filed under that host's own session.

import assert from "node:assert/strict";
import { test } from "node:test";

import { HOSTS, codex, gemini, opencode } from "./hosts.mjs";
import { createWorld } from "./world.mjs";

const SESSION_ID = /^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|ses_\w+)$/;
const LIMITS = { opencode: /200k limit/, claude: /(200|1000)k limit/, codex: /\d{3}(\.\d+)?k limit/, gemini: /1048\.576k limit/ };

async function installed(t, host) {
  const world = await createWorld(t, host);
  await world.nexus("install", "--only", host.id);
  world.sessions = async () => JSON.parse(await world.nexus("checkpoint", "list", "--json")).sessions;
  return world;
}

for (const host of HOSTS) {
  const checkpoint = (done, next) => host.mcp("checkpoint", { done, next });

  test(`${host.title} checks in under its own session, and is told its room`, async (t) => {
    const world = await installed(t, host);
    // A host writes its transcript a moment late, and a scripted model answers at once.
    const turns = await world.converse([
      host.shell("sleep 1"),
      checkpoint("Read cart module", "Write rounding test"),
      checkpoint("Write rounding test", "Round each line"),
    ]);
    assert.match(turns.at(-1).text, LIMITS[host.id]);
    assert.match(turns.at(-1).text, /Input K-tokens \(previous completed step\): ~0\.1k/);
    const [session, ...others] = await world.sessions();
    assert.match(session.id, SESSION_ID);
    assert.deepEqual([session.chain, session.state, others], [{ hits: 1, of: 1 }, "CLOSED", []]);
    assert.equal(await world.git("status", "--porcelain"), "");
  });

  // Gemini CLI does not tell its subagents from their parent.
  test(`a subagent in ${host.title} has a log of its own`, { skip: host === gemini }, async (t) => {
    const world = await installed(t, host);
    const parent = [checkpoint("Plan the work", "Wait for helper"), host.delegate("nexus-implementer", "SUBTASK"), ...(host === codex ? [host.wait] : [])];
    const child = [host.mcp("find", { name: "total" }), host.shell("sleep 1"), checkpoint("Read the task", "Report to parent")];
    await world.converse((text) => (text.includes("Do the job that you were given") && !text.includes("Wait for helper") ? child : parent).shift());
    const sessions = await world.sessions();
    const [main, helper] = ["Plan the work", "Read the task"].map((done) => sessions.find((session) => session.done === done));
    assert.deepEqual([sessions.length, helper.agent, helper.state], [2, "nexus-implementer", "CLOSED"]);
    assert.match(helper.id, host === opencode ? SESSION_ID : new RegExp(`^${main.id}--`));
    assert.notEqual(helper.input_used, null);
  });
}

test("a checkpoint from OpenCode's shell is filed under its own session, even inside another host", async (t) => {
  const world = await installed(t, opencode);
  world.env.CLAUDE_CODE_SESSION_ID = "outer";
  await world.converse([opencode.shell("nexus checkpoint add 'Read cart module' 'Write rounding test'")]);
  const [session] = await world.sessions();
  assert.match(`${session.id} ${session.state}`, /^ses_\w+ CLOSED$/);
});
