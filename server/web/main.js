// The page's frame: the tabs, the address, the theme and signing in.

import { latest, request, token, UNAUTHORIZED } from "./api.js";
import { el, fill } from "./dom.js";
import { notesView } from "./notes.js";
import { empty, failure, field, icon, iconButton, load, notice, sentence } from "./parts.js";
import { projectView } from "./project.js";
import { searchView } from "./search.js";
import { sourcesView } from "./sources.js";

/** @import { Context } from "./page.js" */

const THEME_KEY = "pincite-theme";

/** Each view needs a tool, and `flag` says how to start a server that has it. */
const VIEWS = /** @type {const} */ ([
  { name: "search", render: searchView, tool: "search_knowledge", flag: "--tools search" },
  { name: "sources", render: sourcesView, tool: "list_sources", flag: "--tools search" },
  { name: "notes", render: notesView, tool: "get_knowledge", flag: "--tools notes" },
  { name: "project", render: projectView, tool: "get_project_state", flag: "--project DIR" },
]);

const [main, tabs, session, skip] = ["view", "tabs", "session", "skip"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);
const nextSignal = latest();

/** @type {Pick<Context, "status" | "tools"> | undefined} */
let server;

async function connect() {
  const signal = nextSignal();
  try {
    /** @type {[Context["status"], {name: string}[]]} */
    const [status, tools] = await Promise.all(
      /** @type {const} */ ([request("v1/status", undefined, signal), request("v1/tools", undefined, signal)]),
    );
    server = { status, tools: new Set(tools.map((tool) => tool.name)) };
    showSession();
    await route();
  } catch (error) {
    if (!signal.aborted) fill(main, failure(error), el("button", { type: "button", click: connect }, "Try again"));
  }
}

async function route() {
  if (!server) return;
  const { tools } = server;
  const [, name, query] = /^#\/(\w*)\??(.*)$/.exec(location.hash) ?? [];
  const view = VIEWS.find((view) => view.name === name) ?? VIEWS.find((view) => tools.has(view.tool)) ?? VIEWS[0];
  const context = { ...server, params: new URLSearchParams(query), signal: nextSignal() };
  if (!tabs.hasChildNodes()) {
    fill(tabs, ...VIEWS.map(({ name }) => el("a", { href: `#/${name}` }, icon(name), sentence(name))));
  }
  for (const [index, tab] of [...tabs.children].entries()) tab.ariaCurrent = VIEWS[index] === view ? "page" : null;
  document.title = `${sentence(view.name)} · pincite`;
  const advice = ["Start the server with ", el("code", {}, view.flag), " to see this view."];
  await load(main, context.signal, async () =>
    tools.has(view.tool) ? view.render(context) : empty(`${sentence(view.name)} is switched off`, ...advice),
  );
  if (!context.signal.aborted) scrollTo(0, 0);
  if (!tabs.contains(document.activeElement)) main.querySelector("input[autofocus]")?.closest("input")?.focus();
}

function showSession() {
  const { agent, may_write } = server?.status.caller ?? {};
  const signOut = () => {
    token.clear();
    signIn();
  };
  fill(
    session,
    server && el("span", { class: "collection", title: "The collection" }, server.status.collection),
    agent && el("span", { class: "agent", title: may_write ? "May read and write" : "May only read" }, agent),
    token.get() && el("button", { type: "button", class: "quiet", click: signOut }, "Sign out"),
    iconButton("theme", "Switch between light and dark", switchTheme),
  );
}

function signIn() {
  const wasRefused = Boolean(token.get());
  nextSignal();
  token.clear();
  server = undefined;
  fill(tabs);
  showSession();
  const input = el("input", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    token.set(input.value.trim());
    connect();
  };
  const form = el(
    "form",
    { class: "card sign-in", submit },
    el("h1", {}, "Sign in"),
    el(
      "p",
      {},
      "This server needs a token. Whoever runs it makes one with ",
      el("code", {}, "pincite token create"),
      ".",
    ),
    wasRefused && notice("That token is unknown or revoked.", "bad"),
    field("Token", input),
    el("button", { class: "primary" }, "Sign in"),
  );
  fill(main, form).removeAttribute("aria-busy");
  input.focus();
}

/** Going back to the system's own theme forgets the choice, so the page follows the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (localStorage.getItem(THEME_KEY) ?? system) === "dark" ? "light" : "dark";
  if (chosen === system) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, chosen);
  applyTheme();
}

function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME_KEY) ?? "";
}

/** @param {KeyboardEvent} event */
function focusSearchOnSlash(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=radio], [type=range])");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || document.querySelector(":modal")) return;
  event.preventDefault();
  const box = main.querySelector("input[type=search]");
  if (box instanceof HTMLInputElement) {
    box.focus();
    box.select();
  } else {
    main.focus();
    location.hash = "#/search";
  }
}

addEventListener("hashchange", route);
addEventListener("keydown", focusSearchOnSlash);
addEventListener(UNAUTHORIZED, signIn);
skip.addEventListener("click", () => main.focus());
applyTheme();
connect();
