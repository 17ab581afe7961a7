// Lays Markdown out for reading. It knows blocks, emphasis and code, and builds them from text nodes: HTML stays the
// text that it is, no picture is fetched, and no link leads anywhere.

import { el } from "./dom.js";

const FENCE = /^\s*(`{3,}|~{3,})/;
const HEADING = /^(#{1,6}) +(.*)/;
const ITEM = /^\s*(?:[-*+]|(\d{1,9})[.)]) +(?:\[([ xX])\] +)?(.*)/;
const ROW = /^\s*\|/;
const QUOTE = /^\s*> ?/;
const INLINE = /`([^`]{1,500})`|\*\*([^*]{1,500})\*\*|(?<![\w*])\*([^\s*][^*]{0,300})\*(?![\w*])/g;

/** @param {string} text */
export function markdown(text) {
  const lines = text.split(/\r?\n/);
  const prose = el("div", { class: "prose" });
  let at = 0;
  /**
   * The current line, and those after it that pass the test.
   * @param {(line: string) => boolean} goesOn
   */
  const take = (goesOn) => {
    const start = at++;
    while (at < lines.length && goesOn(lines[at])) at++;
    return lines.slice(start, at);
  };
  while (at < lines.length) {
    const line = lines[at];
    const [fence, heading] = [FENCE.exec(line)?.[1], HEADING.exec(line)];
    if (fence) {
      const [, ...code] = take((line) => !line.trimStart().startsWith(fence));
      prose.append(el("pre", {}, code.join("\n")));
      at++;
    } else if (heading) {
      prose.append(el(heading[1].length < 3 ? "h3" : "h4", {}, inline(heading[2])));
      at++;
    } else if (ITEM.test(line)) prose.append(list(take((line) => ITEM.test(line) || isPlain(line))));
    else if (ROW.test(line)) prose.append(table(take((line) => ROW.test(line))));
    else if (QUOTE.test(line)) {
      const quoted = take((line) => QUOTE.test(line)).map((line) => line.replace(QUOTE, ""));
      prose.append(el("blockquote", {}, inline(quoted.join(" "))));
    } else if (line.trim()) prose.append(el("p", {}, inline(take(isPlain).join(" "))));
    else at++;
  }
  return prose;
}

/** @param {string} line */
function isPlain(line) {
  return line.trim() !== "" && ![FENCE, HEADING, ITEM, ROW, QUOTE].some((block) => block.test(line));
}

/** @param {string[]} lines */
function list(lines) {
  const start = ITEM.exec(lines[0])?.[1];
  const items = start ? el("ol", { start }) : el("ul");
  for (const line of lines) {
    const [item, , tick, text] = ITEM.exec(line) ?? [];
    const box = tick && el("input", { type: "checkbox", disabled: true, checked: tick !== " " });
    if (item) items.append(el("li", { class: tick && "task" }, box, inline(text)));
    else items.lastElementChild?.append(" ", ...inline(line.trim()));
  }
  return items;
}

/** @param {string[]} lines */
function table(lines) {
  const isRule = (/** @type {string} */ line) => /^[\s|:-]+$/.test(line);
  const hasHeader = isRule(lines[1] ?? "");
  const rows = lines.filter((line) => !isRule(line));
  const cells = rows.map((row, index) => {
    const texts = row
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/);
    return el(
      "tr",
      {},
      texts.map((text) => el(hasHeader && !index ? "th" : "td", {}, inline(text.trim()))),
    );
  });
  return el("div", { class: "scroll" }, el("table", {}, cells));
}

/** @param {string} text */
function inline(text) {
  /** @type {(Node | string)[]} */
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    const [whole, code, strong, emphasis] = match;
    parts.push(
      text.slice(end, match.index),
      el(code ? "code" : strong ? "strong" : "em", {}, code ?? strong ?? emphasis),
    );
    end = match.index + whole.length;
  }
  return [...parts, text.slice(end)];
}
