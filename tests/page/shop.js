// A scratch repository with a daemon of its own, for each test.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { test as base, expect } from "@playwright/test";

const FILES = {
  "package.json": '{ "scripts": { "test": "vitest" }, "devDependencies": { "vitest": "1" } }',
  "src/cart.ts": "export function total(prices: number[]) {\n  return prices.length\n}\nexport const empty = []\n",
  "src/index.ts": "export * from './cart'\n",
  "src/checkout.ts": "import { total } from './index'\n\nexport const pay = () => total([1, 2])\n",
  "src/app/main.ts": "import { pay } from '../checkout'\npay()\n",
  "src/bystander.ts": "import { empty } from './index'\nconsole.log(empty)\n",
  "src/loop/hen.ts": "import './egg'\n",
  "src/loop/egg.ts": "import './hen'\n",
  "src/cart.test.ts": "import { total } from './cart'\ntest('total', () => total([]))\n",
};

class Shop {
  constructor(page) {
    this.page = page;
    this.scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "nexus-page-")));
    this.root = path.join(this.scratch, "shop");
    this.state = path.join(this.scratch, "state");
    this.env = { PATH: process.env.PATH, HOME: path.join(this.scratch, "home"), NEXUS_HOME: this.state };
    this.write({ ...FILES, "../home/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n" });
    this.git("init", "--initial-branch", "main");
    this.commit();
  }

  run(program, args, env) {
    return execFileSync(program, args, {
      cwd: this.root,
      env: { ...this.env, ...env },
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  git = (...args) => this.run("git", args).trim();
  nexus = (...args) => this.run(process.env.NEXUS_BIN, args);
  daemon = () => JSON.parse(fs.readFileSync(path.join(this.state, "daemon.json"), "utf8"));
  card = (name) => this.page.getByRole("region", { name, exact: true });
  tab = (name) => this.page.getByRole("navigation").getByRole("link", { name }).click();

  commit() {
    this.git("add", "--all");
    this.git("commit", "--message", "Save");
  }

  write(files) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(this.root, file)), { recursive: true });
      fs.writeFileSync(path.join(this.root, file), content);
    }
  }

  edit(file, old, replacement) {
    this.write({ [file]: fs.readFileSync(path.join(this.root, file), "utf8").replace(old, replacement) });
  }

  /** Goes the way that a user's browser does: through the file that `nexus ui` hands it. */
  async open(...args) {
    const { file } = JSON.parse(this.run(process.env.NEXUS_BIN, ["ui", "--json", ...args], { BROWSER: "true" }));
    await this.page.goto(pathToFileURL(file).href);
    await expect(this.page.getByRole("status")).toHaveText("Live");
    return pathToFileURL(file).href;
  }
}

/** Any test fails if the page throws, breaks its security policy, or asks anyone but the daemon. */
export const test = base.extend({
  shop: async ({ page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on(
      "request",
      (request) => /^(file:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()),
    );
    const shop = Object.assign(new Shop(page), { faults });
    await use(shop);
    await page.close();
    shop.nexus("daemon", "stop");
    fs.rmSync(shop.scratch, { recursive: true });
    expect(faults).toEqual([]);
  },
});

export { expect };
