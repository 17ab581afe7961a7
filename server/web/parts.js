// Small pieces that several views share.

import { el, fill, svg } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @typedef {"good" | "warn" | "bad" | "plain"} Tone */

const ICONS = {
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 20 20",
  sources: "M12 4 3 8.5l9 4.5 9-4.5zM3 12.5l9 4.5 9-4.5M3 16.5 12 21l9-4.5",
  notes: "M5 4h14v10l-6 6H5zM13 20v-6h6M9 9h6",
  project: "M4 4h7v9H4zM4 17h7v3H4zM15 4h5v4h-5zM15 12h5v8h-5z",
  theme: "M20 14A8 8 0 1 1 10 4a6.5 6.5 0 0 0 10 10z",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  done: "m5 13 4 4L19 7",
  close: "M6 6l12 12M18 6 6 18",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {(event: Event) => unknown} click
 */
export function iconButton(name, label, click) {
  return el("button", { type: "button", class: "icon-button", "aria-label": label, title: label, click }, icon(name));
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function badge(text, tone = "plain") {
  return el("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function notice(text, tone = "warn") {
  const parts = sentence(text).split("`");
  const children = parts.map((part, index) => (index % 2 ? el("code", {}, part) : part));
  return el("p", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : null }, children);
}

/** @param {unknown} error */
export function failure(error) {
  return notice(error instanceof Error ? error.message : String(error), "bad");
}

/**
 * Fills `target` with what `render` gives, or with its failure. After the signal has aborted it changes nothing.
 * @param {Element} target
 * @param {AbortSignal} signal
 * @param {() => Promise<Child | Child[]>} render
 */
export async function load(target, signal, render) {
  target.setAttribute("aria-busy", "true");
  const children = await render().catch(failure);
  if (signal.aborted) return;
  fill(target, children).removeAttribute("aria-busy");
}

/**
 * What a view shows in place of a list that has nothing in it.
 * @param {string} title
 * @param {Child[]} advice
 */
export function empty(title, ...advice) {
  return el("div", { class: "empty" }, el("h2", {}, title), el("p", {}, advice));
}

/**
 * @param {string} label
 * @param {Child} value
 * @param {Child} [detail]
 * @param {Tone} tone
 */
export function stat(label, value, detail, tone = "plain") {
  const lines = [el("dt", {}, label), el("dd", { class: "value" }, value), el("dd", { class: "detail" }, detail)];
  return el("div", { class: `stat card ${tone}` }, lines);
}

/**
 * @param {string} label
 * @param {Child[]} controls
 */
export function field(label, ...controls) {
  return el("label", { class: "field" }, el("span", {}, label), controls);
}

/**
 * A drop-down list whose first entry means "no choice". A chosen value is kept even if it is not among the options.
 * @param {string} name
 * @param {string} none
 * @param {string[]} options
 * @param {string | null} chosen
 */
export function select(name, none, options, chosen) {
  const values = [...new Set([...options, chosen ?? ""])].filter(Boolean);
  const entries = values.map((value) => el("option", { value, selected: value === chosen }, value));
  return el("select", { name }, el("option", { value: "" }, none), entries);
}

/**
 * Radio buttons drawn as one control. The first is the default, and has the empty value.
 * @param {string} name
 * @param {string} label
 * @param {string[]} options
 * @param {string | null} chosen
 */
export function segments(name, label, options, chosen) {
  const buttons = options.map((option, index) => {
    const value = index ? option.toLowerCase() : "";
    return el("label", {}, el("input", { type: "radio", name, value, checked: !index || value === chosen }), option);
  });
  return el("div", { class: "segments", role: "radiogroup", "aria-label": label }, buttons);
}

/**
 * A form's fields that are not empty, as they go in the address.
 * @param {HTMLFormElement} form
 */
export function formParams(form) {
  const entries = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  return new URLSearchParams(entries.filter(([, value]) => value));
}

/**
 * Lets the arrow keys move between the container's elements that match the selector.
 * @template {HTMLElement} Container
 * @param {Container} container
 * @param {string} selector
 */
export function withArrowKeys(container, selector) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const items = [...container.querySelectorAll(selector)];
    const at = items.findIndex((item) => item === event.target);
    const next = items[at + step];
    if (at < 0 || !(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  });
  return container;
}

/**
 * Marks one element of a container as the one that is open, and no other.
 * @param {Element} container
 * @param {Element | null} chosen
 */
export function markCurrent(container, chosen) {
  for (const old of container.querySelectorAll("[aria-current]")) old.removeAttribute("aria-current");
  chosen?.setAttribute("aria-current", "true");
}

/**
 * Such as "1 note" or "1,200 notes".
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** @param {number} seconds */
export function ago(seconds) {
  if (seconds < 60) return "just now";
  if (seconds < 3600) return `${counted(Math.floor(seconds / 60), "minute")} ago`;
  if (seconds < 2 * 86400) return `${counted(Math.floor(seconds / 3600), "hour")} ago`;
  return `${counted(Math.floor(seconds / 86400), "day")} ago`;
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A part of a live view. It is drawn again only when its data has changed, so that it keeps the focus meanwhile.
 * @template Data
 * @param {HTMLElement} target
 * @param {(data: Data) => Child | Child[]} render
 */
export function live(target, render) {
  let drawn = "";
  /** @param {Data} data */
  const update = (data) => {
    const json = JSON.stringify([data]);
    if (json !== drawn) fill(target, render(data));
    drawn = json;
  };
  return { element: target, update };
}

/**
 * A card's heading, with a remark at its side.
 * @param {string} title
 * @param {Child} [remark]
 */
export function heading(title, remark) {
  return el("header", { class: "heading" }, el("h2", {}, title), el("span", {}, remark));
}

/**
 * A search box with its button, above a row of filters.
 * @param {Child} box
 * @param {Child[]} filters
 */
export function askForm(box, ...filters) {
  return el(
    "form",
    { role: "search" },
    el("div", { class: "ask" }, icon("search"), box, el("button", { class: "primary" }, "Search")),
    el("div", { class: "filters" }, ...filters),
  );
}
