// Opens the web page in headless Chromium, and watches it for errors and for requests to anywhere else.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Long enough for a busy machine. Nothing here measures speed. */
const PATIENCE_MS = 120_000;

export const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };

/** Markup that would leave a trace if a page ever parsed it. It has no quotes or slashes, so it can name a file. */
export const HOSTILE = "<img src=x onerror=window.ran=1>";
export const SCRIPT = "<script>window.ran=1</script>";

export function launch() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = names.flatMap((name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name)));
  const executablePath = process.env.CHROMIUM ?? paths.find(existsSync);
  assert.ok(executablePath, "these tests need chromium on PATH, or its path in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: PATIENCE_MS });
}

/** Runs `drive` on a new page, which must then have run no document's markup, and have had no error. */
export async function visit(browser, url, drive, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, ...options });
  try {
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      // Chromium logs every refusal of the server, which some tests ask for.
      if (message.type() === "error" && !message.text().startsWith("Failed to load")) faults.push(message.text());
    });
    page.on("request", (request) => {
      const { origin, pathname } = new URL(request.url());
      if (origin !== new URL(url).origin || !/^\/($|web\/|v1\/)/.test(pathname)) faults.push(request.url());
    });
    await page.goto(url);
    await drive(page);
    await assertInert(page);
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
  }
}

export async function assertInert(page) {
  assert.equal(await page.evaluate(() => window.ran), undefined);
  assert.equal(await page.locator(":is(main, dialog) :is(script, img, iframe, a:not([href^='#/']))").count(), 0);
}

/** Waits until an element that matches the selector shows the text, and gives it. */
export async function shows(page, selector, text) {
  const element = page.locator(selector).filter({ hasText: text }).first();
  await element.waitFor();
  return element;
}

/** Checks what must hold of every view, and saves its picture if `SCREENSHOTS` names a folder. */
export async function inspect(page, name) {
  await page.waitForFunction(() => !document.querySelector("[aria-busy]"));
  await assertInert(page);
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.ok(width <= page.viewportSize().width, `${name} scrolls sideways: it is ${width} pixels wide`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/** Presses Tab until an element that matches the selector has the focus. */
export async function tabTo(page, selector) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((selector) => document.activeElement.matches(selector), selector)) return;
  }
  assert.fail(`Tab never reaches ${selector}`);
}
