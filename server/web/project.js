// Project: a live dashboard of health, proposals, memories and personas.

import { call, latest, poll } from "./api.js";
import { el, fill } from "./dom.js";
import { markdown } from "./markdown.js";
import { ago, badge, counted, failure, heading, live, notice, sentence, stat } from "./parts.js";
import { open, sheet } from "./reader.js";

/** @import { Tone } from "./parts.js" */
/** @import { Proposal, ProjectState, Tools } from "./types.js" */
/** @import { Context } from "./page.js" */
/** @typedef {(read: (signal: AbortSignal) => Promise<HTMLElement>) => () => void} Opener */

const REFRESH_MS = 3000;
const STALE_AFTER_SECONDS = 3600;

/** @param {Context} context */
export async function projectView({ signal }) {
  const nextRead = latest(signal);
  /** @type {Opener} */
  const opener = (read) => () => {
    const signal = nextRead();
    open(read(signal), signal);
  };
  const card = (/** @type {string} */ label) => el("section", { class: "card", "aria-label": label });
  const [trouble, title, pulse] = [el("div"), el("h1", {}, "Project"), el("p", { class: "pulse" })];
  const stats = el("dl", { class: "stats" });
  const warnings = live(el("div", { class: "stack" }), (/** @type {string[]} */ texts) =>
    texts.map((text) => notice(text)),
  );
  const health = live(card("Health"), healthCard);
  const proposals = live(card("Proposals"), (/** @type {Tools["browse_openspec"]} */ data) =>
    proposalsCard(data, opener),
  );
  const memories = live(card("Memories"), (/** @type {Tools["load_memory_tier"]} */ data) =>
    memoriesCard(data, opener),
  );
  const personas = live(card("Personas"), (/** @type {string[]} */ names) => personasCard(names, opener));

  const refresh = async () => {
    try {
      const answers = await Promise.all([
        call("get_project_state", {}, signal),
        call("browse_openspec", { type: "proposals" }, signal),
        call("load_memory_tier", {}, signal),
        call("get_persona", {}, signal),
      ]);
      const [now, changes, tiers, { available = [] }] = answers;
      fill(title, now.state?.name ?? "Project");
      fill(stats, tiles(now, changes));
      // The state's age has a tile of its own.
      const remarks = answers
        .flatMap((answer) => answer.warnings ?? [])
        .filter((text) => !/^the project state is .* old/.test(text));
      warnings.update([...new Set(remarks)]);
      health.update(now.state && { ...now.state, age_seconds: null });
      proposals.update(changes);
      memories.update(tiers);
      personas.update(available ?? []);
      fill(trouble);
      fill(pulse, `Live, as of ${new Date().toLocaleTimeString()}`).classList.remove("stopped");
    } catch (error) {
      if (!trouble.hasChildNodes()) fill(trouble, failure(error));
      fill(pulse, "Not live").classList.add("stopped");
    }
  };
  await refresh();
  poll(refresh, REFRESH_MS, signal);
  const columns = el(
    "div",
    { class: "columns" },
    el("div", { class: "stack" }, proposals.element, health.element),
    el("div", { class: "stack" }, memories.element, personas.element),
  );
  return el(
    "div",
    { class: "stack" },
    el("header", { class: "title" }, title, pulse),
    trouble,
    stats,
    warnings.element,
    columns,
  );
}

/**
 * @param {Tools["get_project_state"]} now
 * @param {Tools["browse_openspec"]} changes
 */
function tiles({ state, index, editor }, { items = [], total = 0 }) {
  const age = state?.age_seconds ?? null;
  const isStale = age !== null && age > STALE_AFTER_SECONDS;
  const findings =
    state && `${counted(state.issues.length, "issue")}, ${counted(state.health_warnings.length, "warning")}`;
  const tasks = (/** @type {"done" | "total"} */ key) => items.reduce((sum, item) => sum + (item.tasks?.[key] ?? 0), 0);
  const chunks = `${counted(index.document_chunks ?? 0, "passage")}, ${(index.code_chunks ?? 0).toLocaleString("en")} of code`;
  return [
    stat("Health", sentence(state?.health ?? "unknown"), findings ?? "no state file", tone(state?.health)),
    stat(
      "State recorded",
      age === null ? "Never" : sentence(ago(age)),
      isStale && "it may be stale",
      isStale ? "warn" : "plain",
    ),
    stat("Open proposals", total, `${tasks("done")} of ${counted(tasks("total"), "task")} done`),
    stat("Index", sentence(index.status.replaceAll("_", " ")), index.error ?? chunks, tone(index.status)),
    editor &&
      stat(
        "Editor",
        editor.reachable ? "Running" : "Not running",
        `MCP port ${editor.mcp_port}`,
        editor.reachable ? "good" : "plain",
      ),
  ];
}

/**
 * @param {unknown} status
 * @returns {Tone}
 */
function tone(status) {
  const word = String(status).toLowerCase();
  if (/^(healthy|ok|ready|good|active|connected|success)$/.test(word)) return "good";
  if (/^(error|failed|failing|critical|unavailable)$/.test(word)) return "bad";
  return /^(warning|degraded|stale|indexing)$/.test(word) ? "warn" : "plain";
}

/**
 * Any JSON of a state file, in words.
 * @param {unknown} value
 * @returns {string}
 */
function words(value) {
  if (Array.isArray(value)) return value.map(words).join(", ");
  if (typeof value !== "object" || !value) return String(value);
  return Object.entries(value)
    .map(([key, inner]) => `${key}: ${words(inner)}`)
    .join(", ");
}

/**
 * A list's items, or an object's members with their names.
 * @param {unknown} value
 */
function listed(value) {
  if (Array.isArray(value)) return value;
  if (typeof value === "object" && value) return Object.entries(value).map(([key, inner]) => ({ [key]: inner }));
  return value ? [value] : [];
}

/** @param {ProjectState | null} state */
function healthCard(state) {
  if (!state) return [heading("Health"), none(".project-brain/core/state.json")];
  const rows = (/** @type {unknown} */ items, /** @type {string} */ label, /** @type {Tone} */ tone = "plain") =>
    listed(items).map((item) => el("li", {}, badge(label, tone), el("div", {}, words(item))));
  const systems = listed(state.systems).map((system) => {
    const [name, about] = (typeof system === "object" && Object.entries(system ?? {})[0]) || [String(system), null];
    const { status, ...rest } = typeof about === "object" ? { status: undefined, ...about } : { status: about };
    const detail = words(rest);
    return el(
      "li",
      {},
      badge(words(status ?? "system"), tone(status)),
      el("div", {}, name, detail && el("span", { class: "muted" }, ` · ${detail}`)),
    );
  });
  const findings = [
    ...rows(state.current_task, "task"),
    ...rows(state.issues, "issue", "bad"),
    ...rows(state.health_warnings, "warning", "warn"),
    ...rows(state.constraints, "rule"),
    ...systems,
  ];
  return [
    heading("Health"),
    findings.length ? el("ul", { class: "findings" }, findings) : el("p", { class: "muted" }, "Nothing is reported."),
  ];
}

/**
 * @param {Tools["browse_openspec"]} changes
 * @param {Opener} opener
 */
function proposalsCard({ items = [], total = 0 }, opener) {
  /** @param {Proposal} proposal */
  const row = ({ id, title, summary, tasks, valid, errors = [] }) => {
    const click = opener(async (signal) => {
      const { item } = await call("browse_openspec", { type: "proposals", id }, signal);
      const files = Object.entries(item?.documents ?? {}).sort(
        ([a], [b]) => Number(b === "proposal.md") - Number(a === "proposal.md"),
      );
      const texts = files.flatMap(([name, text]) => [el("p", { class: "eyebrow file" }, name), markdown(text)]);
      return sheet(
        title,
        el("code", {}, id),
        el(
          "div",
          { class: "padded" },
          errors?.map((error) => notice(error, "bad")),
          texts,
        ),
      );
    });
    const { done, total } = tasks ?? { done: 0, total: 0 };
    const progress = el("progress", { value: done, max: total || 1, "aria-label": `Tasks of ${title}` });
    return el(
      "li",
      {},
      el(
        "button",
        { type: "button", class: "row proposal", click },
        el("strong", {}, title, !valid && badge("invalid", "bad")),
        el("span", { class: "progress" }, progress, total ? `${done} of ${total}` : "no tasks"),
        summary && el("span", { class: "muted clamp" }, summary),
      ),
    );
  };
  const remark = items.length < total ? `the first ${items.length} of ${total}` : `${total} open`;
  return [
    heading("Proposals", remark),
    items.length ? el("ul", { class: "rows" }, items.map(row)) : none("openspec/changes"),
  ];
}

/**
 * @param {Tools["load_memory_tier"]} memories
 * @param {Opener} opener
 */
function memoriesCard({ tiers = [], memory_count = 0, total_tokens = 0 }, opener) {
  /** @param {{name: string, tokens: number}} memory */
  const row = ({ name, tokens }) => {
    const click = opener(async (signal) =>
      sheet(name, counted(tokens, "token"), el("div", { class: "padded" }, markdown(await readMemory(name, signal)))),
    );
    return el(
      "li",
      {},
      el(
        "button",
        { type: "button", class: "row", click },
        el("span", {}, name.split("/").at(-1)),
        el("small", {}, tokens),
      ),
    );
  };
  const groups = tiers.map((tier, index) =>
    el(
      "details",
      { open: !index },
      el(
        "summary",
        {},
        tier.tier || "No tier",
        el("small", {}, `${tier.memory_count} · ${counted(tier.tokens, "token")}`),
      ),
      el("ul", { class: "rows" }, tier.memories.map(row)),
    ),
  );
  const remark = `${memory_count} · ${counted(total_tokens, "token")}`;
  return [heading("Memories", remark), ...(groups.length ? groups : [none(".serena/memories")])];
}

/**
 * A memory's whole text, which comes in pages.
 * @param {string} file
 * @param {AbortSignal} signal
 */
async function readMemory(file, signal) {
  let text = "";
  for (let offset = 0; offset >= 0;) {
    const { memories = [], next_offset } = await call("load_memory_tier", { file, offset }, signal);
    text += memories.map((memory) => memory.content).join("");
    offset = next_offset ?? -1;
  }
  return text;
}

/**
 * @param {string[]} names
 * @param {Opener} opener
 */
function personasCard(names, opener) {
  const chips = names.map((module) => {
    const click = opener(async (signal) => {
      const { persona } = await call("get_persona", { module }, signal);
      return sheet(persona?.title ?? module, el("code", {}, module), el("pre", { class: "padded" }, persona?.content));
    });
    return el("button", { type: "button", class: "chip", click }, module);
  });
  return [
    heading("Personas", names.length),
    chips.length ? el("p", { class: "chips" }, chips) : none(".serena/personas"),
  ];
}

/** @param {string} path */
function none(path) {
  return el("p", { class: "muted" }, "The project has nothing in ", el("code", {}, path), ".");
}
