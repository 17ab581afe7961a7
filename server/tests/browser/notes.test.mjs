// Signing in, and the Notes view.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Sandbox } from "../support.mjs";
import { HOSTILE, inspect, launch, PHONE, SCRIPT, shows, tabTo, visit } from "./browser.mjs";

const sandbox = new Sandbox();
const tokens = {};
let browser, url;

async function write(agent, knowledge_type, title, body, rest = {}) {
  const response = await fetch(`${url}/v1/tools/create_knowledge`, {
    method: "POST",
    headers: { Authorization: `Bearer ${tokens[agent]}` },
    body: JSON.stringify({ task_code: "PLAN-7", knowledge_type, title, body, ...rest }),
  });
  const { data, error } = await response.json();
  assert.equal(error, undefined);
  return { parent_knowledge_id: data.id };
}

before(async () => {
  sandbox.write("docs/taper.md", "# Tapering\n\nCut volume by half over two weeks.\n");
  sandbox.ingest("docs");
  for (const agent of ["planner", "physio"]) tokens[agent] = sandbox.token(agent, "--write");
  tokens.viewer = sandbox.token("viewer");
  [browser, { url }] = await Promise.all([launch(), sandbox.serve("--tokens", "tokens.toml")]);

  const markup = { task_code: HOSTILE, tags: [HOSTILE], artifacts: { [HOSTILE]: SCRIPT } };
  await write("physio", "note", `Pasted ${SCRIPT}`, `# ${HOSTILE}\n\n${SCRIPT}`, markup);
  const question = await write("planner", "question", "How long should the taper be?", "The race is on 12 April.");
  const answer = await write("physio", "answer", "Two weeks, at half the volume", "Keep the intensity.", {
    ...question,
    tags: ["volume"],
    sources: ["docs/taper.md:3-3"],
    confidence_score: 0.8,
  });
  const plan =
    "Cut **volume**, and keep the pace:\n\n- Week 1: 45 km, with one tempo run\n- Week 2: 30 km, with strides";
  await write("planner", "decision", "Start the taper on 29 March", plan, { ...answer, tags: ["calendar"] });
  const blocker = await write("physio", "blocker", "Left calf is sore after hills", "It eases with walking.", question);
  await write("physio", "resolution", "Swap hill repeats for cycling", "Review on Friday.", {
    ...blocker,
    tags: ["volume"],
  });
  await write("planner", "handoff", "Race-week meals still to plan", "Start from Thursday.", { tags: ["calendar"] });
  await write("physio", "note", "Unshared worry", "Only for the physio.", { visibility: "private" });
  sandbox.write("docs/taper.md", "# Tapering\n\nCut volume by a third over ten days.\n");
  sandbox.ingest("docs");
});

after(() => Promise.all([browser?.close(), sandbox.close()]));

async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

const asViewer = (query, drive, options) =>
  visit(browser, `${url}/#/notes?${query}`, (page) => signIn(page, tokens.viewer).then(() => drive(page)), options);

test("the page asks for a token, and shows each agent only its own share", () =>
  visit(browser, `${url}/#/notes`, async (page) => {
    await shows(page, "h1", "Sign in");
    assert.equal(await page.getByRole("alert").count(), 0);
    await signIn(page, "pincite_wrong");
    await shows(page, "[role=alert]", "unknown or revoked");
    await inspect(page, "sign-in");
    await signIn(page, tokens.physio);
    await shows(page, ".note", "Unshared worry");
    await page.reload();
    await shows(page, ".summary", "8 notes");
    await page.getByRole("button", { name: "Sign out" }).click();
    assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);

    await signIn(page, sandbox.token("guest"));
    await shows(page, ".summary", "7 notes");
    assert.equal(await page.getByText("Unshared worry").count(), 0);
    sandbox.run("pincite", ["token", "revoke", "--tokens", "tokens.toml", "guest"]);
    await page.getByRole("link", { name: "Sources" }).click();
    await shows(page, ".sign-in [role=alert]", "unknown or revoked");
  }));

test("the list filters and searches, and a note opens with its source", () =>
  asViewer("", async (page) => {
    await (await shows(page, ".note", "Two weeks")).click();
    await shows(page, ".pane .notice", "has changed or gone");
    await inspect(page, "notes");
    await page.getByRole("button", { name: "docs/taper.md:3-3" }).click();
    await shows(page, "dialog .cited", "Cut volume by a third");
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Its parent note" }).click();
    await shows(page, ".pane h2", "How long should the taper be?");

    await page.getByLabel("Type").selectOption("decision");
    await shows(page, ".summary", "1 note,");
    await shows(page, ".pane li", "Week 2: 30 km");
    await page.getByLabel("Type").selectOption("");
    await page.getByRole("searchbox").fill("sore calf");
    await page.keyboard.press("Enter");
    await shows(page, ".summary", "best first");
    assert.match(await page.locator(".note").first().textContent(), /Left calf/);
  }));

test("the tree and the graph show what follows from what, by keyboard too", () =>
  asViewer("as=tree", async (page) => {
    await shows(page, ".summary", "6 notes of PLAN-7");
    const rows = await page
      .locator(".note-list li")
      .evaluateAll((rows) => rows.map((row) => `${row.ariaLevel} ${row.querySelector("[data-kind]").textContent}`));
    assert.deepEqual(rows, ["1 question", "2 answer", "3 decision", "2 blocker", "3 resolution", "1 handoff"]);
    await shows(page, ".pane h2", "How long");
    await inspect(page, "notes-tree");

    await tabTo(page, "[name=as]");
    await page.keyboard.press("ArrowRight");
    await shows(page, ".node", "Race-week");
    const count = (selector) => page.locator(`.graph .scroll ${selector}`).count();
    assert.deepEqual([await count(".node"), await count(".parent_child"), await count(".shared_tag")], [6, 4, 2]);
    const places = await page.locator(".node").evaluateAll((nodes) => nodes.map((n) => n.getAttribute("transform")));
    assert.equal(new Set(places).size, 6);
    await tabTo(page, ".node[data-kind=decision]");
    await page.keyboard.press("Enter");
    await shows(page, ".pane h2", "Start the taper");
    await inspect(page, "notes-graph");
  }));

test("a note's markup is shown as text in each form", () =>
  asViewer(new URLSearchParams({ task: HOSTILE }), async (page) => {
    for (const [form, selector] of Object.entries({
      Graph: ".node",
      Tree: "[aria-level]",
      List: ".note:has(.clamp)",
    })) {
      await page.getByRole("radio", { name: form }).check();
      await shows(page, selector, SCRIPT);
      await shows(page, ".pane .prose", SCRIPT);
      await shows(page, ".pane .facts pre", SCRIPT);
      await inspect(page, "notes-markup");
    }
  }));

test("the notes fit a phone, in the dark", () =>
  asViewer(
    "as=tree",
    async (page) => {
      await shows(page, "[aria-level]", "Race-week");
      await inspect(page, "notes-phone");
      await page.getByRole("radio", { name: "Graph" }).tap();
      const node = await shows(page, ".node", "How long");
      await inspect(page, "notes-graph-phone");
      await node.tap();
      await shows(page, "dialog", "12 April");
    },
    { ...PHONE, colorScheme: "dark" },
  ));

test("a long list turns its pages", async () => {
  for (let number = 1; number <= 52; number++) {
    await write("planner", "step_output", `Step ${number}`, "Done.", { task_code: "LONG", visibility: "private" });
  }
  await visit(browser, `${url}/#/notes?task=LONG`, async (page) => {
    await signIn(page, tokens.planner);
    await shows(page, ".summary", "1 to 50 of 52");
    await page.getByRole("button", { name: "Older" }).click();
    await shows(page, ".summary", "51 to 52 of 52");
    assert.deepEqual(await page.locator(".note strong").allTextContents(), ["Step 2", "Step 1"]);
  });
});
