// The Project view, on the sample project and on an empty folder.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Sandbox } from "../support.mjs";
import { HOSTILE, inspect, launch, PHONE, SCRIPT, shows, tabTo, visit } from "./browser.mjs";

const sandbox = new Sandbox();
let browser, url;

before(async () => {
  sandbox.copy("seeds/project", "project");
  [browser, { url }] = await Promise.all([launch(), sandbox.serve("--project", "project")]);
});

after(() => Promise.all([browser?.close(), sandbox.close()]));

test("the dashboard shows health, proposals, memories and personas, and opens each", () =>
  visit(browser, `${url}/#/project`, async (page) => {
    await shows(page, "h1", "Lanternfall");
    await shows(page, ".stat:has-text('Health')", "Warning");
    await shows(page, ".stat:has-text('Index')", "Ready");
    await shows(page, "[aria-label=Health]", "Two play mode tests");
    await inspect(page, "project");
    await tabTo(page, ".proposal");
    await page.keyboard.press("Enter");
    await shows(page, "dialog .task", "Plan fog banks");
    await inspect(page, "proposal");
    await page.keyboard.press("Escape");
    await page.locator(".proposal:focus").waitFor();
    await page.getByRole("button", { name: "001_server_authority" }).click();
    await shows(page, "dialog .prose", /server/i);
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "weather", exact: true }).click();
    await shows(page, "dialog pre", "Lanternfall.Weather");
  }));

test("the dashboard fits a phone", () =>
  visit(
    browser,
    `${url}/#/project`,
    async (page) => {
      await shows(page, ".proposal", /fog/i);
      await inspect(page, "project-phone");
    },
    { ...PHONE, colorScheme: "dark" },
  ));

test("the dashboard follows the project's files, and shows their markup as text", () =>
  visit(browser, `${url}/#/project`, async (page) => {
    await shows(page, ".proposal:has-text('fog')", "0 of 2");
    await page.getByRole("button", { name: "weather", exact: true }).focus();
    sandbox.write("project/openspec/changes/add-fog-banks/tasks.md", `- [x] 1.1 ${SCRIPT}\n- [ ] 1.2 Dim the lamp\n`);
    sandbox.write(
      `project/.serena/memories/CRITICAL/${HOSTILE}.md`,
      `${SCRIPT}\n\n${"Filler text.\n".repeat(4000)}End.`,
    );
    const health = { status: "error", issues: [{ text: HOSTILE }], lastCheck: new Date(Date.now() - 3.5 * 3600_000) };
    const state = { projectInfo: { name: SCRIPT }, health, systems: { [HOSTILE]: { status: SCRIPT }, mcp: null } };
    sandbox.write("project/.project-brain/core/state.json", JSON.stringify(state));
    await shows(page, ".proposal:has-text('fog')", "1 of 2");
    await shows(page, "h1", SCRIPT);
    await shows(page, ".stat.bad", "Error");
    await shows(page, ".stat.warn:has-text('3 hours ago')", "may be stale");
    await shows(page, "[aria-label=Health]", `text: ${HOSTILE}`);
    assert.equal(await page.locator(":focus").textContent(), "weather");
    await (await shows(page, "[aria-label=Memories] .row", HOSTILE)).click();
    await shows(page, "dialog .prose", /^<script>.*End\.$/);
  }));

test("every view explains itself when there is nothing to show, and the dashboard says when it is not live", async () => {
  sandbox.write("bare/.keep", "");
  const bare = await sandbox.serve("--project", "bare", "--collection", "bare");
  await visit(browser, bare.url, async (page) => {
    const views = {
      Search: "Nothing is indexed",
      Sources: "in 0 roots|0 documents",
      Notes: "No notes",
      Project: "no state",
    };
    for (const [name, text] of Object.entries(views)) {
      await page.getByRole("link", { name }).click();
      await shows(page, "main", new RegExp(text));
      await inspect(page, `empty-${name.toLowerCase()}`);
    }
    await bare.stop();
    await shows(page, ".pulse", "Not live");
  });
});
