import http from "node:http";
import { expect, test } from "./shop.js";

const MARKUP = "<img src=x onerror=alert(1)>";

test("names and texts that look like markup stay text", async ({ shop, page }) => {
  const file = `src/${MARKUP}/"'&${MARKUP}\u202e.ts`;
  shop.write({
    [file]: `import { total } from '../cart'\nexport const it = total([]) // </span>${MARKUP}\n`,
    "src/__proto__/constructor.ts": "import { total } from '../cart'\ntotal([])\n",
  });
  shop.commit();
  shop.git("checkout", "-b", "<img>");
  shop.edit("src/cart.ts", "prices.length", "1");
  shop.nexus("lessons", "add", `Mind ${MARKUP} [here](javascript:alert(1))`, "--files", "src/cart.ts");
  shop.nexus("memory", "add", MARKUP, "--kind", "module", "--summary", `<script>alert(1)</script>`);
  shop.nexus("checkpoint", "add", MARKUP, MARKUP, "--session", "s1", "--title", MARKUP);
  const staysText = async (where, text = MARKUP) => {
    await expect(where).toContainText(text);
    await expect(page.locator("main img, main script, header code img, a[href^=javascript]")).toHaveCount(0);
  };

  await shop.open();
  await staysText(page.getByRole("banner"), "<img>");
  await shop
    .card("Blast radius")
    .getByRole("link", { name: /onerror/ })
    .click();
  await staysText(shop.card("Selected file").locator(".chain"), `"'&${MARKUP}\\u{202e}.ts`);
  await staysText(shop.card("Selected file").locator(".excerpt"), `</span>${MARKUP}`);
  await page.getByRole("link", { name: "On the map" }).click();
  await staysText(page.locator(".treemap"));
  await staysText(shop.card("Selected file"), "itvariable");
  await shop.tab("Memory");
  await staysText(shop.card("Lessons"));
  await staysText(shop.card("Concepts"), "<script>alert(1)</script>");
  await shop.tab("Activity");
  await staysText(shop.card("Sessions"));

  const attempt = page.locator("main").evaluate((main) => (main.innerHTML = "<b>markup</b>"));
  await expect(attempt).rejects.toThrow(/TrustedHTML/);
  shop.faults.length = 0;
});

test("the code works once, leaves the address, and the daemon's token never reaches the browser", async ({
  shop,
  page,
  browser,
}) => {
  const sent = [];
  page.on("request", (request) => sent.push(request.url(), request.headers().authorization));
  const file = await shop.open();
  expect(page.url()).not.toContain("code");
  await page.reload();
  await expect(page.getByRole("main")).toContainText("Nothing has changed");
  expect(sent.join()).toContain("Bearer");
  expect(sent.join()).not.toContain(shop.daemon().token);

  const second = await browser.newPage();
  await second.goto(file);
  await expect(second.getByRole("main")).toContainText("This page needs a new link");
  await second.close();
});

test("when the daemon goes away the page says so, and recovers", async ({ shop, page }) => {
  await shop.open();
  for (const [end, count] of [
    [() => shop.nexus("daemon", "stop"), 1],
    [() => process.kill(shop.daemon().pid, "SIGKILL"), 2],
  ]) {
    end();
    await expect(page.getByRole("alert")).toContainText("The daemon is not answering");
    shop.write({ [`src/new${count}.ts`]: "export const fresh = 1\n" });
    shop.nexus("daemon", "start");
    await expect(shop.card("Risk")).toContainText(new RegExp(`${count} files? changed`));
    await expect(page.getByRole("alert")).toBeHidden();
  }
  await page.reload();
  await expect(shop.card("Risk")).toContainText("2 files changed");
});

test("a program that takes the daemon's port is not sent the page's token, and finds none stored", async ({
  shop,
  page,
}) => {
  const granted = page.waitForResponse("**/ui/tokens");
  await shop.open();
  const { token } = await (await granted).json();
  const { port } = new URL(shop.daemon().url);
  shop.nexus("daemon", "stop");
  await expect(page.getByRole("alert")).toContainText("not answering");

  const seen = [];
  const squatter = http.createServer((request, response) => {
    seen.push(request.url + request.headers.authorization);
    response.end('{ "proof": "00" }');
  });
  squatter.listen(port, "127.0.0.1");
  await shop.tab("Repository");
  await expect.poll(() => seen.length).toBeGreaterThan(2);
  squatter.close().closeAllConnections();
  expect(seen.join()).not.toContain(token);
  await expect(page.getByRole("alert")).toContainText("not answering");

  const stored = await page.evaluate(() => Object.values({ ...sessionStorage, ...localStorage }));
  expect(stored).toHaveLength(1);
  await page.goto("about:blank");
  shop.nexus("daemon", "start");
  const headers = { authorization: `Bearer ${stored[0]}` };
  expect((await page.request.post(`${shop.daemon().url}/ui/tokens`, { headers })).status()).toBe(401);
});
