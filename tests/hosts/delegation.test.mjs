// `nexus exec` and `nexus jobs` against the real OpenCode.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { opencode } from "./hosts.mjs";
import { createWorld, readJson, write } from "./world.mjs";

const MODEL = ["--model", "mock/paid"];

async function worldWithOpenCode(t, config = {}) {
  const world = await createWorld(t, opencode);
  symlinkSync(opencode.program, join(world.root, "my bin/opencode"));
  const file = join(world.home, ".config/opencode/opencode.json");
  const settings = readJson(file);
  const limit = { context: 200000, output: 1000 };
  settings.provider.mock.models = { paid: { limit, cost: { input: 1, output: 2 } }, "Org/Free:1": { limit, cost: { input: 0, output: 0 } } };
  write(file, { ...settings, model: "mock/paid", ...config });
  /** Resolves to the exit code and the JSON line of `nexus exec`. */
  world.exec = async (steps, ...args) => {
    Object.assign(world.model, { steps, turns: [] });
    const { code, stdout, output } = await world.attempt("nexus", ["exec", ...args]);
    assert.match(stdout, /^\{.*\}\n$/, output);
    return { code, output, ...JSON.parse(stdout) };
  };
  world.job = async (...args) => JSON.parse(await world.nexus("jobs", ...args, "--json"));
  world.read = (path) => readFileSync(join(world.project, path), "utf8");
  world.trace = () => world.read(".opencode-plugin/trace.jsonl").trim().split("\n").map((line) => JSON.parse(line));
  return world;
}

/** A command that leaves a child in a session of its own, and writes both pids to a file. */
const lingering = (file) => opencode.shell(`setsid sleep 600 & echo $$ $! > '${file}'; sleep 600`);

async function pidsIn(file) {
  for (let waited = 0; !(existsSync(file) && readFileSync(file, "utf8").endsWith("\n")); waited += 50) {
    assert.ok(waited < 120_000, "the command never ran");
    await sleep(50);
  }
  return readFileSync(file, "utf8").trim().split(" ");
}

const isAlive = (pid) => existsSync(`/proc/${pid}/stat`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

test("a task is carried out with its facts in the prompt, and the result is what git saw", async (t) => {
  const world = await worldWithOpenCode(t);
  const plan = "# Plan: x\n\n### Task 1: Rename total (slug: r)\n- Scope:\n  - In: `src/cart.ts`\n- Acceptance criteria:\n  - [ ] It is called sum\n";
  write(join(world.project, ".opencode/plans/PLAN.md"), plan);
  write(join(world.project, ".claude/skills/house-style/SKILL.md"), "---\nname: house-style\ndescription: How we name things.\n---\nShort names.\n");
  await world.nexus("lessons", "add", "Totals are in whole cents.", "--files", "src/cart.ts");
  write(join(world.project, "src/tax.ts"), "export const RATE = 0.25;\n");
  const status = await world.git("status", "--porcelain");

  const steps = [...opencode.edit("src/cart.ts", "total", "sum"), opencode.shell("echo 'export {}' > src/extra.ts; seq 1000000"), { text: "Renamed." }];
  const { code, result, output } = await world.exec(steps, "--task", "1", ...MODEL);
  assert.equal(code, 0, output);
  for (const fact of ["Rename total", "It is called sum", "src/checkout.ts:3", "Totals are in whole cents.", "house-style"]) {
    assert.ok(world.model.turns[0].text.includes(fact), fact);
  }
  assert.deepEqual(result.result.files_changed, ["src/cart.ts", "src/extra.ts"]);
  assert.match(result.result.diff, /^\+export function sum/m);
  assert.deepEqual([result.status, result.result.message, result.result.tokens_used], ["completed", "Renamed.", 4 * 105]);
  assert.ok(Math.abs(result.cost - 4 * 110e-6) < 1e-9, String(result.cost));
  assert.deepEqual(result.check.problems.map(({ file }) => file), ["src/checkout.ts"]);
  assert.deepEqual(result.scope.outside, ["src/extra.ts"]);
  assert.ok(JSON.stringify(result).length < 6000);
  assert.equal(world.read("src/tax.ts"), "export const RATE = 0.25;\n");
  const added = (await world.git("status", "--porcelain")).split("\n").filter((line) => !status.includes(line));
  assert.deepEqual(added, [" M src/cart.ts", "?? src/extra.ts"]);

  const revise = (text) => world.exec(opencode.edit("src/checkout.ts", "due", text), "--continue", result.job_id, "-p", text);
  const revised = await revise("due1");
  assert.ok(["It is called sum", "A review rejected your work"].every((text) => world.model.turns[0].text.includes(text)));
  assert.deepEqual([revised.result.session_id, revised.result.result.files_changed.length], [result.session_id, 3]);
  assert.equal((await revise("due2")).result.revisions, 2);
  assert.match((await revise("due3")).error_message, /has been revised 2 times/);
});

test("a rate limit is tried again, and nothing else is", async (t) => {
  const world = await worldWithOpenCode(t);
  // OpenCode itself tries six times before it gives up.
  const limited = Array(6).fill({ status: 429 });
  const recovered = await world.exec([...limited, { text: "Done." }], "-p", "Work", ...MODEL);
  assert.equal(recovered.code, 0, recovered.output);
  assert.ok(world.model.turns.at(-1).text.includes("--- retry context ---"));
  assert.deepEqual(world.trace().map((line) => line.event ?? line.status), ["model_selected", "failed", "completed"]);

  const cases = [
    [limited, ["--max-retry", "0", ...MODEL], 1, "RetryExhaustedError", 6],
    [[{ status: 401 }], MODEL, 2, "OpencodeAuthError", 1],
    [[], ["--model", "mock/absent"], 2, "UnknownModelError", 0],
  ];
  for (const [steps, args, ...expected] of cases) {
    const { code, error_type } = await world.exec(steps, "-p", "Work", ...args);
    assert.deepEqual([code, error_type, world.model.turns.length], expected);
  }
  assert.equal((await world.exec([], "-p", "Work", "--agent", "absent", ...MODEL)).error_type, "UnknownAgentError");
});

test("a run that a refused permission cuts short is no success", async (t) => {
  const world = await worldWithOpenCode(t, { permission: { bash: "ask" } });
  const steps = [...opencode.edit("src/tax.ts", "0.2", "0.3"), opencode.shell("echo hello")];
  const { code, success, error_type, result } = await world.exec(steps, "-p", "Work", ...MODEL);
  assert.deepEqual([code, success, error_type, result.result.files_changed], [2, false, "OpencodePermissionError", ["src/tax.ts"]]);
});

test("a timeout and a cancel end every process of the job", async (t) => {
  const world = await worldWithOpenCode(t);
  const file = join(world.root, "cancelled");
  const started = await world.exec([lingering(file)], "-p", "Work", "--background", ...MODEL);
  const pids = await pidsIn(file);
  assert.ok(pids.every(isAlive));
  assert.match((await world.exec([], "-p", "More", ...MODEL)).error_message, /pass --worktree/);
  assert.match(await world.nexus("checkpoint", "watch", "--once"), new RegExp(`${started.result.job_id} +Work +\\S+ +RUNNING`));
  assert.equal((await world.job("cancel", started.result.job_id)).state, "cancelled");
  assert.deepEqual(pids.filter(isAlive), []);
  assert.equal(world.trace().at(-1).event, "cancel");

  // However slowly OpenCode starts, some limit is long enough for its command to be running.
  const timed = join(world.root, "timed");
  for (let limit = 5000; !existsSync(timed); limit *= 2) {
    const { code, error_type } = await world.exec([lingering(timed)], "-p", "Work", "--timeout", String(limit), ...MODEL);
    assert.deepEqual([code, error_type], [124, "OpencodeTimeoutError"]);
  }
  assert.deepEqual((await pidsIn(timed)).filter(isAlive), []);
});

test("two jobs run at once in their own worktrees, and outlive the daemon", async (t) => {
  const world = await worldWithOpenCode(t);
  const names = ["left", "right"];
  const meet = (name) => `echo > '${world.root}/${name}'; until [ -e '${world.root}/go' ]; do sleep 0.1; done; echo > ${name}.ts; echo MET`;
  const steps = (text) => (text.includes("echo MET") ? { text: "Done." } : opencode.shell(meet(names.find((name) => text.includes(`Make ${name}`)))));
  const jobs = [];
  for (const name of names) jobs.push((await world.exec(steps, "-p", `Make ${name}`, "--background", "--worktree", ...MODEL)).result);
  while (!names.every((name) => existsSync(join(world.root, name)))) {
    for (const job of (await world.job("list")).jobs) assert.equal(job.state, "running", job.activity);
    await sleep(200);
  }
  await world.nexus("daemon", "stop");
  write(join(world.root, "go"), "");
  for (const [at, { job_id, dir, branch }] of jobs.entries()) {
    const job = await world.job("show", job_id, "--wait");
    assert.deepEqual([job.state, job.result.result.files_changed], ["completed", [`${names[at]}.ts`]]);
    assert.equal((await world.git("-C", dir, "branch", "--show-current")).trim(), branch);
  }
  assert.equal(await world.git("status", "--porcelain"), "");
});

test("no code goes to a model that the user did not choose", async (t) => {
  const world = await worldWithOpenCode(t);
  const unchosen = await world.exec([], "-p", "Work");
  assert.deepEqual([unchosen.code, unchosen.error_type, world.model.turns.length], [2, "NoModelChosenError", 0]);
  assert.match(unchosen.output, /mock\/paid \(\$1 in, \$2 out per million tokens, 200k context\): your code goes to mock/);
  assert.deepEqual((await world.exec([], "--list")).models.map(({ id }) => id), ["mock/Org/Free:1"]);

  const used = async (...args) => (await world.exec([], "-p", "The key is in my head", ...args)).result?.result.model_used;
  assert.equal(await used(...MODEL), "mock/paid");
  assert.ok(!readdirSync(join(world.project, ".opencode-plugin")).includes("config.json"));
  await world.exec([], "--save-model", "mock/paid");
  assert.deepEqual([await used(), await used("--model", "free")], ["mock/paid", "mock/Org/Free:1"]);
  assert.ok(!world.read(".opencode-plugin/trace.jsonl").includes("my head"));
  await world.git("add", "-f", ".opencode-plugin/config.json");
  assert.equal(await used(), undefined);
});
