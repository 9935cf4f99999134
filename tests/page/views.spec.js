import fs from "node:fs";
import { expect, test } from "./shop.js";

test("an edit appears without a reload, with its chain, lines, tests and broken imports", async ({ shop, page }) => {
  await shop.open();
  await expect(page.getByRole("main")).toContainText("Nothing has changed");
  let loads = 0;
  page.on("load", () => loads++);

  shop.edit("src/cart.ts", "prices.length", "prices.length + 1");
  await expect(shop.card("Risk")).toContainText("1 file changed");
  const picture = shop.card("Blast radius");
  await expect(picture.locator(".point")).toHaveText(["cart.ts", "checkout.ts", "cart.test.ts", "main.ts"]);
  await expect(picture.locator("path")).toHaveCount(3);
  await expect(shop.card("Tests to run")).toContainText("vitest run src/cart.test.ts");

  await picture.getByRole("link", { name: "src/app/main.ts" }).click();
  const selected = shop.card("Selected file");
  await expect(selected.locator(".chain .path")).toHaveText([
    "src/cart.ts",
    "src/index.ts",
    "src/checkout.ts",
    "src/app/main.ts",
  ]);
  await expect(selected.locator(".marked span")).toHaveText(["import { pay } from '../checkout'", "pay()"]);
  await expect(picture.locator("path.on-chain")).toHaveCount(2);

  shop.edit("src/cart.ts", "function total", "function sum");
  await expect(shop.card("Risk")).toContainText("HIGH");
  await expect(shop.card("Broken")).toContainText("src/checkout.ts:1");

  shop.commit();
  await expect(page.getByRole("main")).toContainText("Nothing has changed");
  shop.git("checkout", "-b", "topic");
  await expect(page.getByRole("banner")).toContainText("topic");
  expect(loads).toBe(0);
});

test("a target can be asked about, and a mistyped one says what was meant", async ({ shop, page }) => {
  await shop.open("src/cart.ts#empty");
  await expect(shop.card("Blast radius").locator(".point")).toHaveText(["cart.ts", "bystander.ts"]);
  await page.getByRole("textbox").fill("src/carts.ts");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toContainText("Did you mean src/cart.ts");
});

test("the map opens down to symbols, and has search, hubs and cycles", async ({ shop, page }) => {
  await shop.open("--view", "map");
  await expect(shop.card("Hubs").getByRole("listitem").first()).toContainText("src/cart.ts2 importers");
  await shop.card("Cycles").getByText("2 files").click();
  await expect(shop.card("Cycles").getByRole("link", { name: "hen.ts" })).toBeVisible();

  await shop.card("In this folder").getByRole("link", { name: "src/" }).click();
  await page.locator(".treemap a.tile", { hasText: "src/cart.ts:" }).click();
  await expect(shop.card("Selected file")).toContainText("totalfunction2 users");

  await page.getByRole("searchbox").pressSequentially("pay");
  await shop.card("Found").getByRole("link", { name: "pay" }).click();
  await expect(shop.card("Risk")).toContainText("src/checkout.ts#pay");
});

test("ten thousand files make a map and a blast radius of bounded size", async ({ shop, page }) => {
  const file = (at) => [
    `packages/p${at % 20}/part${at % 23}/f${at}.ts`,
    "import { total } from '../../../src/cart'\ntotal([])\n",
  ];
  shop.write(Object.fromEntries(Array.from({ length: 10_000 }, (_, at) => file(at))));
  shop.commit();
  await shop.open("--view", "map");
  await expect(page.getByRole("main")).toContainText("10,008 files");
  expect(await page.locator("*").count()).toBeLessThan(8000);
  await page.getByRole("searchbox").fill("f9876");
  await shop.card("Found").getByRole("link", { name: "f9876.ts" }).click();
  await shop.card("Selected file").getByRole("link", { name: "cart.ts" }).click();
  await shop.card("Selected file").getByRole("link", { name: "total" }).click();
  await expect(shop.card("Risk")).toContainText("10,002users");
  expect(await page.locator("*").count()).toBeLessThan(8000);
});

test("the plan shows tasks by state, gates, drift and the next step", async ({ shop, page }) => {
  await shop.open("--view", "plan");
  await expect(page.getByRole("main")).toContainText("There is no plan");
  const plan = fs.readFileSync(new URL("plan.md", import.meta.url), "utf8");
  shop.write({ ".opencode/plans/PLAN.md": plan.replace("COMMIT", shop.git("rev-parse", "HEAD")) });
  await expect(shop.card("To do").locator("b")).toHaveText(["Take a code in <b>total</b>", "Ask for the code"]);

  shop.nexus("plan", "set", "--branches", "isolated", "--mode", "continuous");
  shop.commit();
  await expect(shop.card("Next step")).toContainText("nexus task start");
  shop.edit("src/checkout.ts", /^/, "// pushed down\n");
  shop.commit();
  await expect(shop.card("Drift")).toContainText("movedsrc/checkout.ts:1→src/checkout.ts:2");

  shop.nexus("task", "start", "1");
  await expect(shop.card("In progress")).toContainText("Take a code");
  await expect(shop.card("Gates")).toContainText("not run");
  shop.nexus("gates", "run", "--yes");
  await expect(shop.card("Gates")).toContainText("passed");
  await shop.card("To do").getByRole("link").click();
  await expect(shop.card("Selected task")).toContainText("Checkout passes the code on");
});

test("lessons and concepts can be searched, and stale ones are marked", async ({ shop, page }) => {
  await shop.open("--view", "memory");
  await expect(shop.card("Lessons")).toContainText("No lessons yet");
  shop.nexus("lessons", "add", "Totals are in cents", "--files", "src/cart.ts");
  shop.nexus("lessons", "add", "Bystanders log everything", "--files", "src/bystander.ts");
  shop.nexus(
    "memory",
    "add",
    "Logging",
    "--kind",
    "module",
    "--summary",
    "Prints things",
    "--files",
    "src/bystander.ts",
  );
  shop.nexus("memory", "add", "Cart", "--kind", "module", "--summary", "Adds up cents", "--parent", "logging");
  await expect(shop.card("Lessons").getByRole("article")).toHaveCount(2);
  await expect(page.locator(".badge", { hasText: "stale" })).toHaveCount(0);

  shop.git("rm", "src/bystander.ts");
  await expect(page.locator(".badge", { hasText: "stale" })).toHaveCount(2);
  await page.getByRole("link", { name: "Stale" }).click();
  await expect(page.getByRole("article")).toContainText(["Bystanders", "Logging"]);
  await page.getByRole("link", { name: "holds Cart" }).click();
  await expect(shop.card("Concepts")).toContainText("Adds up cents");

  await page.getByRole("searchbox").fill("cents");
  await expect(shop.card("Lessons").getByRole("article")).toHaveText([/Totals are in cents/]);
  await expect(shop.card("Concepts").getByRole("article").first()).toContainText("Adds up cents");
});

test("sessions, jobs and overlapping worktrees appear as they come", async ({ shop }) => {
  await shop.open("--view", "activity");
  await expect(shop.card("Sessions")).toContainText("No sessions");
  shop.nexus("checkpoint", "add", "Read cart code", "Write failing test", "--session", "s1", "--title", "Discounts");
  await expect(shop.card("Sessions")).toContainText("Next: Write failing test");

  const job = {
    ...{ id: "j1", root: shop.root, dir: shop.root, title: "Round the total", model: "acme/coder", agent: "build" },
    ...{ state: "completed", scope: { within: [], forbidden: [] }, started_at: new Date().toISOString() },
    ...{ revisions: 0, tokens_used: 12000, cost: 0.12 },
  };
  shop.write({ "../state/jobs/j1/job.json": JSON.stringify(job) });
  await expect(shop.card("Jobs")).toContainText("Round the totalcompleted");
  await expect(shop.card("Jobs")).toContainText("12,000 tokens · $0.12");
  shop.nexus("checkpoint", "add", "a", "b", "--session", "3f2b8c1e-5a4d-4e0b-9c77-0123456789ab--a8d7f6e5c4b3a2918");
  await expect(shop.card("Sessions")).toContainText("3f2b8c1e--a8d7f6e5open");

  shop.git("worktree", "add", "-b", "rival", "../rival");
  shop.edit("src/cart.ts", "prices.length", "1");
  await expect(shop.card("Other worktrees")).toContainText("No overlap with 1 other worktree");
  shop.edit("../rival/src/cart.ts", "prices.length", "2");
  await expect(shop.card("Other worktrees")).toContainText("src/cart.ts:1");
});

test("the API reference needs no token, and with one shows real answers", async ({ shop, page }) => {
  shop.nexus("daemon", "start");
  const { url } = shop.daemon();
  await page.goto(`${url}/docs`);
  const { paths } = await (await page.request.get(`${url}/openapi.json`)).json();
  const links = shop.card("Operations").getByRole("link");
  await expect(links).toHaveCount(Object.values(paths).flatMap(Object.keys).length);
  for (const [href, name] of await links.evaluateAll((all) => all.map((it) => [it.href, it.textContent]))) {
    await page.goto(href);
    await expect(shop.card("Operation").getByRole("heading", { level: 1 })).toHaveText(name);
    await expect(shop.card("Operation").locator(".command")).toContainText(`$URL${name.split(" ")[1]}`);
  }

  await shop.open("--view", "api");
  await page.getByRole("searchbox").fill("hubs");
  await expect(links).toHaveCount(1);
  await page.getByRole("link", { name: "Show the answer" }).click();
  await expect(page.locator(".answer")).toContainText('"file": "src/cart.ts"');
});

test("the keyboard reaches views, search, the picture and the theme", async ({ shop, page }) => {
  shop.edit("src/cart.ts", "prices.length", "1");
  await shop.open();
  const last = shop.card("Selected file").locator(".chain .path").last();
  await expect(last).toHaveText("src/checkout.ts");
  for (let presses = 0; !(await page.locator(".point:focus").count()); presses++) {
    expect(presses).toBeLessThan(20);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("ArrowRight");
  await expect(last).toHaveText("src/app/main.ts");

  await page.keyboard.press("2");
  await expect(shop.card("Map")).toBeVisible();
  await page.keyboard.press("/");
  await page.keyboard.type("t1");
  await expect(page.getByRole("searchbox")).toHaveValue("t1");
  await page.keyboard.press("Escape");

  const [html, light, dark] = [page.locator("html"), "rgb(245, 246, 249)", "rgb(14, 16, 22)"];
  await expect(html).toHaveCSS("background-color", light);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(html).toHaveCSS("background-color", dark);
  await page.keyboard.press("t");
  await page.reload();
  await expect(html).toHaveCSS("background-color", light);
});
