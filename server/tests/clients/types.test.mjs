// The page's types against the real server.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { file, generate } from "../types.mjs";

test("the page's types are what the server's replies give", async () => {
  const isCurrent = readFileSync(file, "utf8").replaceAll("\r\n", "\n") === (await generate());
  assert.ok(isCurrent, "server/web/types.d.ts is out of date; run `npm run types`");
});
