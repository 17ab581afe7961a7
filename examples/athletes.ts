// One server for many athletes: each token sees the shared science and its own log alone. See README.md here.

import { argv, env } from "node:process";
import { pathToFileURL } from "node:url";

import { request, type Outcome, type Pincite } from "./grounded-answer.ts";

/** A passage of a log. */
export interface Entry {
  content: string;
  source: string;
  metadata: { date: string[] };
}

async function call<Data>(athlete: Pincite, tool: string, args: unknown): Promise<Data> {
  const outcome = (await (await request(athlete, `/v1/tools/${tool}`, args)).json()) as Outcome<Data>;
  if (!outcome.success) throw new Error(`${tool}: ${outcome.error}`);
  return outcome.data;
}

/** Writes a day's entry, in place of the one that this athlete had for it. The token makes it private. */
export async function log(athlete: Pincite, date: string, content: string): Promise<void> {
  await call(athlete, "put_document", { source: `log/${date}`, content, metadata: { date } });
}

/** The athlete's entries on a subject from a date on, newest first. */
export async function recall(athlete: Pincite, query: string, since: string): Promise<Entry[]> {
  const args = { query, source_prefix: "log", filters: [`date>=${since}`], sort: "newest", match_count: 10 };
  return (await call<{ results: Entry[] }>(athlete, "search_knowledge", args)).results;
}

if (import.meta.url === pathToFileURL(argv[1] ?? "").href) {
  const [, , action, date, text] = argv;
  const athlete = { url: env.PINCITE_URL ?? "http://127.0.0.1:7462", token: env.PINCITE_TOKEN };
  if (!date || !text || !["log", "recall"].includes(action ?? "")) throw new Error("usage: log|recall DATE TEXT");
  if (action === "log") await log(athlete, date, text);
  else for (const { source, content } of await recall(athlete, text, date)) console.log(`${source}: ${content}`);
}
