// A machine of its own for one test: a home folder, a repository, a daemon, and nothing of the user's.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { constants, copyFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { startModel } from "./model.mjs";

/** Only ends a test that has failed. */
const DEADLINE_MS = 240_000;

const PROJECT = {
  "package.json": '{ "name": "shop" }\n',
  "src/cart.ts": "export function total(prices: number[]) {\n  return prices.length;\n}\n",
  "src/tax.ts": "export const RATE = 0.2;\n",
  "src/checkout.ts": 'import { total } from "./cart";\nimport { RATE } from "./tax";\nexport const due = total([1]) * RATE;\n',
};

export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
}

export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** The world is taken down when test `t` ends. Its paths have a space in them on purpose. */
export async function createWorld(t, host) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "nexus-hosts-")));
  const [home, project, bin] = ["my home", "work/shop", "my bin"].map((name) => join(root, name));
  const model = await startModel(host.protocol);
  const env = { HOME: home, PATH: `${bin}:/usr/bin:/bin`, TMPDIR: join(root, "tmp"), LANG: "C.UTF-8", GIT_CONFIG_NOSYSTEM: "1" };

  /** Resolves to {code, output}. The program gets its own process group, which a timeout ends. */
  function attempt(program, args, input = "") {
    const child = spawn(program, args, { cwd: project, env, detached: true });
    const deadline = setTimeout(() => process.kill(-child.pid, "SIGKILL"), DEADLINE_MS);
    const result = { stdout: "", output: "" };
    child.stdout.on("data", (chunk) => (result.stdout += chunk));
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (result.output += chunk));
    child.stdin.on("error", () => {}).end(input);
    return new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code) => resolve({ code, ...result }));
    }).finally(() => clearTimeout(deadline));
  }

  /** Resolves to the standard output of a program that must succeed. */
  async function run(program, args, input) {
    const { code, stdout, output } = await attempt(program, args, input);
    assert.equal(code, 0, `${program} ${args.join(" ")}\n${output.slice(-4000)}`);
    return stdout;
  }

  const nexus = (...args) => run("nexus", args);
  const git = (...args) => run("git", args);
  t.after(async () => {
    model.stop();
    await nexus("daemon", "stop");
    if (process.env.KEEP_WORLD) write(join(root, "turns.json"), model.turns);
    else rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  [bin, env.TMPDIR].forEach((folder) => mkdirSync(folder));
  symlinkSync(process.execPath, join(bin, "node"));
  for (const suffix of ["", "d"]) copyFileSync(process.env.NEXUS_BIN + suffix, join(bin, `nexus${suffix}`), constants.COPYFILE_FICLONE);
  write(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
  Object.entries(PROJECT).forEach(([path, content]) => write(join(project, path), content));
  await git("init", "-q");
  await git("add", "-A");
  await git("commit", "-qm", "Start");

  const world = { root, home, project, env, model, attempt, run, nexus, git };
  host.configure(world);
  /** Runs one prompt in the host against `steps`, and resolves to the requests that the model got. */
  world.converse = async (steps, options = []) => {
    Object.assign(model, { steps, turns: [], summaries: 0 });
    // A hook does not wait for a daemon that is slow to start, and a test must not depend on the machine's load.
    await nexus("status");
    await host.prompt(world, options);
    return model.turns;
  };
  return world;
}
