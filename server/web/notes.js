// Notes: what agents have written, as a list, a tree or a graph, beside the note that is open.

import { call, latest } from "./api.js";
import { el, fill } from "./dom.js";
import { drawing, forest } from "./graph.js";
import { markdown } from "./markdown.js";
import { ago, badge, counted, empty, field, formParams, load, markCurrent } from "./parts.js";
import { askForm, notice, segments, select, withArrowKeys } from "./parts.js";
import { isWide, open, reader, sheet } from "./reader.js";

/** @import { Child } from "./dom.js" */
/** @import { Branch } from "./graph.js" */
/** @import { Brief, Note } from "./types.js" */
/** @import { Context } from "./page.js" */
/** @typedef {{count: string, first?: number, content: Child[]}} Shown */

const TYPES = "note decision question answer handoff step_output blocker resolution artifact".split(" ");
const PAGE = 50;

/** Deeper notes are indented no further, or a long chain would leave no room for its titles. */
const MAX_INDENT = 8;

/** @param {Context} context */
export async function notesView({ params, signal, status }) {
  const tasks = el("datalist", { id: "tasks" });
  const form = notesForm(params, !status.caller.agent);
  const summary = el("p", { class: "summary", role: "status" });
  const results = withArrowKeys(el("div", { class: "results" }), ".note");
  const pane = el("aside", { class: "pane card", "aria-label": "The note" });
  const [nextList, nextNote] = [latest(signal), latest(signal)];
  const input = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  const asker = () => ({ requesting_agent: formParams(form).get("agent") });

  /** @param {number} id */
  const show = (id) => {
    const signal = nextNote();
    markCurrent(results, results.querySelector(`[data-note="${id}"]`));
    const note = call("get_knowledge", { ...asker(), knowledge_id: id }, signal);
    open(
      note.then(({ knowledge_objects }) => noteSheet(knowledge_objects[0], show, signal)),
      signal,
      pane,
    );
  };

  /** Offers the tasks that have been seen, since no tool lists them all. */
  const offer = (/** @type {Brief[]} */ notes) => {
    const known = new Set([
      ...[...tasks.options].map(({ value }) => value),
      ...notes.map(({ task_code }) => task_code),
    ]);
    fill(
      tasks,
      [...known].map((value) => el("option", { value })),
    );
  };

  /**
   * @param {URLSearchParams} chosen
   * @param {AbortSignal} signal
   * @returns {Promise<Shown>}
   */
  const list = async (chosen, signal) => {
    const filters = {
      ...asker(),
      task_code: chosen.get("task"),
      knowledge_types: chosen.get("type"),
      tags: chosen.get("tag"),
      limit: PAGE,
    };
    if (chosen.has("q")) {
      const { results, message } = await call(
        "search_knowledge_objects",
        { ...filters, query: chosen.get("q") },
        signal,
      );
      const rows = results.map(({ knowledge, snippet }) => el("li", {}, noteRow(knowledge, snippet, show)));
      const content = [
        message && notice(message, "plain"),
        rows.length > 0 && el("ul", { class: "note-list card" }, rows),
      ];
      return { count: `${counted(rows.length, "note")}, best first`, first: results[0]?.knowledge.id, content };
    }
    const offset = Math.max(0, Number(chosen.get("offset")) || 0);
    const {
      knowledge_objects: notes,
      total_count,
      next_offset,
    } = await call("get_knowledge", { ...filters, offset }, signal);
    offer(notes);
    const rows = notes.map((note) =>
      el("li", {}, noteRow(note, markdown(note.body.slice(0, 400)).firstChild?.textContent, show)),
    );
    const turn = (/** @type {string} */ label, /** @type {number} */ to) =>
      el("button", { type: "button", click: () => refresh(to) }, label);
    const pages = el(
      "p",
      { class: "chips" },
      offset > 0 && turn("Newer", offset - PAGE),
      next_offset && turn("Older", next_offset),
    );
    const range = total_count > PAGE ? `${offset + 1} to ${offset + notes.length} of ` : "";
    const content = rows.length ? [el("ul", { class: "note-list card" }, rows), pages] : [];
    return { count: `${range}${counted(total_count, "note")}, newest first`, first: notes[0]?.id, content };
  };

  /**
   * A tree or a graph is of one task: the chosen one, or else the newest note's.
   * @param {URLSearchParams} chosen
   * @param {AbortSignal} signal
   * @returns {Promise<Shown>}
   */
  const linked = async (chosen, signal) => {
    const newest = async () =>
      (await call("get_knowledge", { ...asker(), limit: 1 }, signal)).knowledge_objects[0]?.task_code;
    const task_code = chosen.get("task") ?? (await newest());
    const graph = task_code ? await call("get_knowledge_graph", { ...asker(), task_code }, signal) : undefined;
    if (!graph?.nodes.length) return { count: "0 notes", content: [] };
    const branches = forest(graph);
    const tree = () =>
      el(
        "ul",
        { class: "note-list card" },
        branches.map((branch) => treeRow(branch, show)),
      );
    const some = graph.total_count > graph.nodes.length ? `The newest ${graph.nodes.length} of ` : "";
    const content = [chosen.get("as") === "tree" ? tree() : drawing(graph, show)];
    return {
      count: `${some}${counted(graph.total_count, "note")} of ${task_code}`,
      first: branches[0]?.note.id,
      content,
    };
  };

  const refresh = async (offset = 0) => {
    const isList = !input("as").value;
    for (const name of ["type", "tag"]) input(name).disabled = !isList;
    input("task").placeholder = isList ? "Any" : "The latest";
    const [chosen, signal] = [formParams(form), nextList()];
    history.replaceState(null, "", `#/notes?${chosen}`);
    chosen.set("offset", String(offset));
    nextNote();
    /** @type {Shown | undefined} */
    let shown;
    await load(results, signal, async () => {
      shown = await (isList ? list : linked)(chosen, signal);
      const advice = [
        "Agents write notes with ",
        el("code", {}, "create_knowledge"),
        ". You see those that match and that you may read.",
      ];
      return shown.content.some(Boolean) ? shown.content : empty("No notes here", ...advice);
    });
    if (signal.aborted) return;
    fill(summary, shown?.count);
    if (shown?.first && isWide()) show(shown.first);
    else fill(pane);
  };

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const toList = form.querySelector("[name=as]");
    if (input("q").value.trim() && toList instanceof HTMLInputElement) toList.checked = true;
    refresh();
  });
  form.querySelector(".filters")?.addEventListener("change", () => {
    if (input("as").value) input("q").value = "";
    refresh();
  });
  await refresh();
  return el(
    "div",
    { class: "notes" },
    el("h1", { class: "unseen" }, "Notes"),
    form,
    tasks,
    summary,
    el("div", { class: "split" }, results, pane),
  );
}

/**
 * @param {URLSearchParams} params
 * @param {boolean} mayNameAgent whether no token or flag says who is asking
 */
function notesForm(params, mayNameAgent) {
  const text = (/** @type {string} */ name, extra = {}) =>
    el("input", { type: "text", name, value: params.get(name), placeholder: "Any", autocomplete: "off", ...extra });
  const box = text("q", {
    type: "search",
    placeholder: "Search what agents have written",
    "aria-label": "Search notes",
    maxlength: 2000,
  });
  return askForm(
    box,
    segments("as", "Show as", ["List", "Tree", "Graph"], params.get("as")),
    field("Task", text("task", { list: "tasks" })),
    field("Type", select("type", "Any", TYPES, params.get("type"))),
    field("Tag", text("tag")),
    mayNameAgent && field("Seen by", text("agent", { placeholder: "agent" })),
  );
}

/** @param {Brief & Partial<Note>} note */
function labels({ knowledge_type: kind, task_code, author_agent_name, created_at, visibility, needs_review }) {
  const age = ago((Date.now() - Date.parse(created_at)) / 1000);
  return [
    el("span", { class: "badge", "data-kind": kind }, kind.replace("_", " ")),
    visibility !== "public" && badge(visibility),
    needs_review && badge("needs review", "warn"),
    el(
      "span",
      {},
      `${task_code} · ${author_agent_name} · `,
      el("time", { datetime: created_at, title: created_at }, age),
    ),
  ];
}

/**
 * @param {Brief} note
 * @param {Child} excerpt
 * @param {(id: number) => void} show
 */
function noteRow(note, excerpt, show) {
  return el(
    "button",
    { type: "button", class: "row note", "data-note": note.id, click: () => show(note.id) },
    el("strong", {}, note.title),
    excerpt && el("span", { class: "muted clamp" }, excerpt),
    el("span", { class: "chips" }, labels(note)),
  );
}

/**
 * @param {Branch} branch
 * @param {(id: number) => void} show
 */
function treeRow(branch, show) {
  const lines = [];
  for (let step = branch; step.parent && lines.length < MAX_INDENT; step = step.parent) {
    const kinds = ["branch", step === branch && "turns", step !== step.parent.children.at(-1) && "passes"];
    lines.unshift(el("span", { class: kinds.filter(Boolean).join(" ") }));
  }
  return el("li", { "aria-level": branch.depth + 1 }, lines, noteRow(branch.note, null, show));
}

/**
 * @param {Note} note
 * @param {(id: number) => void} show
 * @param {AbortSignal} signal
 */
function noteSheet(note, show, signal) {
  const { id, tags, sources = [], artifacts, confidence_score: confidence, parent_knowledge_id: parent } = note;
  const link = (/** @type {Child} */ text, /** @type {() => void} */ click) =>
    el("button", { type: "button", class: "link", click }, text);
  /** @param {string} cited */
  const source = (cited) => {
    const [, source = cited, start = 0, end = 0] = /^(.*):(\d+)-(\d+)$/.exec(cited) ?? [];
    const citation = { source, start_line: Number(start), end_line: Number(end) };
    return el(
      "div",
      {},
      link(el("code", {}, cited), () => open(reader(citation, signal), signal)),
    );
  };
  /** @type {[string, Child | Child[]][]} */
  const facts = [
    ["Rests on", sources.length > 0 && sources.map(source)],
    ["Follows", parent && link("Its parent note", () => show(parent))],
    [
      "Tags",
      tags.length > 0 &&
        el(
          "span",
          { class: "chips" },
          tags.map((tag) => badge(tag)),
        ),
    ],
    ["Confidence", confidence?.toFixed(2)],
    ["Artifacts", artifacts && el("pre", {}, JSON.stringify(artifacts, null, 2))],
    ["Id", el("code", {}, id)],
  ];
  const rows = facts.filter(([, value]) => value).flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);
  const review = note.needs_review && notice("Text that this note rests on has changed or gone since it was written.");
  return sheet(
    note.title,
    labels(note),
    el("div", { class: "padded" }, review, markdown(note.body), el("dl", { class: "facts" }, rows)),
  );
}
