// What is marked is the cited text, whatever has happened to its file.

import assert from "node:assert/strict";
import { renameSync, rmSync } from "node:fs";
import { after, before, test } from "node:test";
import {
  call,
  eventually,
  inspect,
  isInView,
  launch,
  PHONE,
  quickSandbox,
  ready,
  settled,
  shows,
  texts,
  visit,
} from "./browser.mjs";

const sandbox = quickSandbox();
let browser, url;

const filler = (count, word) =>
  Array.from({ length: count }, (_, at) => `## ${word} ${at}\n\nDay ${at} was ${word}.\n\n`).join("");
const quote = (animal) => `The ${animal} sleeps for nine hours a day in summer,\nand wakes when the light changes.`;
const guide = (animal) => `# Field guide\n\n${filler(40, "quiet")}## Sleep\n\n${quote(animal)}\n\n${filler(5, "wet")}`;

/** A PDF with these lines on its pages. */
function pdf(pages) {
  const font = "<< /Font << /F1 << /Subtype /Type1 /BaseFont /Helvetica >> >> >>";
  const kids = pages.map((_, at) => `${3 + 2 * at} 0 R`).join(" ");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} /MediaBox [0 0 612 792] /Resources ${font} >>`,
  ];
  for (const lines of pages) {
    const shown = lines.map((line, at) => `BT /F1 10 Tf 72 ${700 - 12 * at} Td (${line}) Tj ET`).join("\n");
    objects.push(
      `<< /Type /Page /Parent 2 0 R /Contents ${objects.length + 2} 0 R >>`,
      `<< /Length ${shown.length} >>\nstream\n${shown}\nendstream`,
    );
  }
  return `%PDF-1.4\n${objects.map((it, at) => `${at + 1} 0 obj\n${it}\nendobj\n`).join("")}trailer\n<< /Root 1 0 R >>\n%%EOF\n`;
}

/** What can happen to the file of each animal, and what must then be shown. */
const FATES = {
  wombat: {
    name: "edited above the text",
    change: (file) => sandbox.write(file, guide("wombat").replace("\n\n", `\n\n${filler(3, "new")}`)),
    says: "has moved here",
    at: "docs/wombat.md:177-178",
  },
  quoll: {
    name: "edited in the text",
    change: (file) => sandbox.write(file, guide("quoll").replace("nine", "ten")),
    says: "has changed or gone",
  },
  numbat: {
    name: "shortened",
    change: (file) => sandbox.write(file, `# Field guide\n\n${filler(10, "quiet")}`),
    says: "has changed or gone",
  },
  bilby: {
    name: "renamed",
    change: (file) => renameSync(sandbox.path(file), sandbox.path("docs/renamed.md")),
    says: "has moved here from docs/bilby.md",
    at: "docs/renamed.md:165-166",
  },
  dunnart: {
    name: "deleted",
    change: (file) => rmSync(sandbox.path(file)),
    says: "has not moved to another",
  },
};

before(async () => {
  for (const animal of Object.keys(FATES)) sandbox.write(`docs/${animal}.md`, guide(animal));
  const sentences = (from, count) => Array.from({ length: count }, (_, at) => `Stone ${from + at} is 🪨 grey.`);
  sandbox.write("docs/line.txt", [...sentences(0, 1500), "A cassowary crossed.", ...sentences(1500, 100)].join(" "));
  const prose = (count, name) =>
    Array.from({ length: count }, (_, at) => `the ${name} number ${at} lay still by the river in the morning sun and`);
  sandbox.write("docs/paper.pdf", pdf([prose(30, "pebble"), [...prose(45, "boulder"), "then a platypus dived."]]));
  sandbox.write("docs/log.csv", "day,bird,count\nMonday,heron,3\nTuesday,kookaburra,5\n");
  const cell = (source) => ({ cell_type: "markdown", metadata: {}, source });
  sandbox.write(
    "docs/book.ipynb",
    JSON.stringify({ nbformat: 4, metadata: {}, cells: [cell("Nothing yet."), cell("An echidna dug.")] }),
  );
  sandbox.ingest("docs");
  [browser, { url }] = await Promise.all([launch(), ready(sandbox.serve())]);
});

after(() => Promise.all([browser?.close(), sandbox.close()]));

const asking = (q, server = url) => `${server}/#/search?${new URLSearchParams({ q, threshold: 0 })}`;
const marked = async (page) => (await texts(page, ".lines mark")).join("\n");

for (const [animal, { name, change, says, at }] of Object.entries(FATES)) {
  test(`a file is ${name} between a search and the click, and under a note`, async () => {
    const file = `docs/${animal}.md`;
    const { id } = await call(url, "create_knowledge", {
      task_code: animal,
      title: "Sleep",
      body: "Long.",
      sources: `${file}:165-166`,
    });
    const check = async (page, sheet) => {
      await shows(page, `${sheet} .notice`, says);
      assert.equal(await marked(page), at ? quote(animal) : "");
      if (at) await shows(page, `${sheet} .subtitle`, at);
      if (at) assert.equal(await isInView(page.locator(".lines mark").first()), true);
    };
    await visit(
      browser,
      `${asking(`${animal} sleeps`)}&source_prefix=${file}`,
      async (page) => {
        const hit = await shows(page, ".hit", `${file}:165-166`);
        await page.route("**/search_knowledge", () => {});
        change(file);
        sandbox.ingest("docs");
        await hit.tap();
        await check(page, "dialog");
        if (animal === "wombat" || animal === "numbat") await inspect(page, `source-${at ? "moved" : "gone"}-phone`);

        await page.goto(`${url}/#/notes?note=${id}`);
        const source = await shows(page, "dialog .facts a", at ?? `${file}:165-166`);
        assert.equal(await page.locator("dialog .badge", { hasText: "needs review" }).count(), at ? 0 : 1);
        await source.tap();
        await check(page, "dialog + dialog");
      },
      PHONE,
    );
  });
}

test("each of two hits with the same words opens its own page, and a changed row is said to have changed", async () => {
  const twin = ["the bandicoot forages at dusk along the creek and", "hides its nest under the thickest of the ferns."];
  sandbox.write("more/twins.pdf", pdf([["First of all."], twin, ["Nothing here."], twin]));
  sandbox.write("more/diary.csv", "day,bird,count\nMonday,heron,3\nTuesday,currawong,5\n");
  sandbox.ingest("more");
  await visit(browser, asking("bandicoot forages"), async (page) => {
    for (const place of ["page 4", "page 2"]) {
      await page.locator(".hit", { hasText: `twins.pdf, ${place}` }).click();
      await shows(page, ".pane .subtitle", place);
    }
    await page.goto(asking("currawong"));
    await page.locator(".hit", { hasText: "currawong" }).click();
    await shows(page, ".lines mark", "currawong");
    sandbox.write("more/diary.csv", "day,bird,count\nMonday,heron,3\nTuesday,currawong,6\n");
    sandbox.ingest("more");
    await shows(page, ".pane .notice", "row has changed");
    await shows(page, ".pane .lines", "count: 6");
  });
});

test("an open source follows its watched file, and keeps the quote where it is", async () => {
  sandbox.write("watched/potoroo.md", guide("potoroo"));
  const server = await ready(sandbox.serve("--collection", "watched", "--watch", "watched"));
  await visit(browser, asking("potoroo sleeps", server.url), async (page) => {
    await shows(page, ".pane .subtitle", "potoroo.md:165-166");
    await page.locator(".hit").first().click();
    await page.locator(".sheet-body").evaluate((body) => (body.scrollTop -= 100));
    const depth = () =>
      page
        .locator(".sheet-body")
        .evaluate((body) => body.querySelector("mark").getBoundingClientRect().top - body.getBoundingClientRect().top);
    const before = await depth();
    sandbox.write("watched/potoroo.md", guide("potoroo").replace("## quiet 39", `${filler(2, "new")}## quiet 39`));
    await shows(page, ".pane .subtitle", "potoroo.md:173-174");
    assert.equal(await marked(page), quote("potoroo"));
    assert.ok(Math.abs((await depth()) - before) < 2);

    sandbox.write("watched/potoroo.md", guide("potoroo").replace("nine", "two"));
    await shows(page, ".pane .notice", "has changed or gone");
    const address = page.url();
    await page.getByRole("searchbox").press("Enter");
    await shows(page, ".lines mark", "two hours");
    await page.goto(address);
    await page.reload();
    await shows(page, ".pane .notice", "no longer finds the passage");
    assert.equal(await marked(page), "");
  });
  await server.stop();
});

test("exactly the quote is marked and in view, in a long line, a PDF, a table's row and a notebook's cell", async () => {
  const places = {
    cassowary: "docs/line.txt:1",
    platypus: "docs/paper.pdf, page 2",
    kookaburra: "docs/log.csv, row 3",
    echidna: "docs/book.ipynb, cell 2",
  };
  await visit(browser, url, async (page) => {
    for (const [query, place] of Object.entries(places)) {
      const [{ content }] = (await call(url, "search_knowledge", { query, match_threshold: 0 })).results;
      await page.goto(asking(query));
      await shows(page, ".lines mark", query);
      assert.deepEqual([await marked(page), await page.locator(".hit cite").first().textContent()], [content, place]);
      assert.equal(await page.locator(".pane .subtitle code").textContent(), place);
      assert.equal(await isInView(page.locator(".lines mark").first()), true);
      if (query === "platypus") assert.deepEqual(await texts(page, ".page-start"), ["Page 1", "Page 2"]);
      if (query === "platypus") await inspect(page, "search-pdf");
      if (query === "kookaburra")
        assert.match(await page.locator(".passage").first().innerText(), /kookaburra\ncount: 5/);
    }
    await page.goto(asking("cassowary"));
    await shows(page, ".lines mark", "cassowary");
    const before = await marked(page);
    await eventually(async () => {
      await page.getByRole("button", { name: "Earlier lines" }).click();
      await settled(page);
      return (await texts(page, "[data-line]"))[0].startsWith("Stone 0 is");
    });
    const stones = (await texts(page, "[data-line]"))[0].match(/\d+/g).map(Number);
    assert.deepEqual([stones, await marked(page)], [[...Array(1600).keys()], before]);
  });
});
