// A document's numbered lines, with a citation marked in them. The server says where the cited text is now, and only
// text of that same version is shown, so a mark is never on other words.

import { asker } from "./address.js";
import { call, ifMissing, Refusal } from "./api.js";
import { el, fill } from "./dom.js";
import { badge, icon, iconButton, notice, ownership } from "./parts.js";
import { noSheet, sheet } from "./sheet.js";
import { cite, fileOf } from "./words.js";

/** @import { Render } from "./panel.js" */
/** @import { Cited, Excerpt, NextExcerpt, PageStart, Position } from "./types.js" */
/** @typedef {{source: string, author?: string | null, quote?: string, title?: string, start_line?: number, page?: number | null, knowledge_id?: number}} Wanted */
/** @typedef {{from: Position, text: string, pages: PageStart[], next?: NextExcerpt | null}} Stretch */
/** @typedef {(range: object) => Promise<Excerpt>} Read */

const LINES_BEFORE = 60;

/** Within a very long line. So many fit into one answer, whatever their script. */
const CHARS_BEFORE = 3000;
const REFRESH_MS = 4000;

/**
 * Renders a document around a hit's `quote`, around the `source` that a note cites, or from its start.
 * @param {Wanted} wanted the arguments of `get_document`
 * @returns {Render}
 */
export function reader(wanted, isCode = false, remark = "") {
  const isCited = Boolean(wanted.quote ?? wanted.knowledge_id);
  /** @type {{found: Excerpt, stretch: Stretch} | undefined} */
  let held;
  /** @type {((stretch: Stretch, read: Read) => Promise<Stretch>) | undefined} */
  let extend;
  return async (drawing) => {
    drawing.pauseMs = REFRESH_MS;
    const get = (/** @type {object} */ args) => call("get_document", { ...asker(), ...args }, drawing.signal);
    const found = await get(wanted).catch(ifMissing);
    if (!found) {
      const what = isCited ? "has gone, and the cited text has not moved to another" : "is not in the index";
      return noSheet(fileOf(wanted.source), notice(`The document ${what}.`));
    }
    /** @type {Read} */
    const read = async (range) => {
      const piece = await get({ source: found.source, author: found.author, ...range }).catch((error) => {
        if (!(error instanceof Refusal && [400, 404].includes(error.status))) throw error;
      });
      if (piece?.version !== found.version) throw new Refusal("The document is changing. One moment…", 503);
      return piece;
    };
    const isSame = held?.found.version === found.version && held.found.source === found.source;
    const stretch = held && isSame ? held.stretch : await readAround(found, held, read);
    held = { found, stretch: extend ? await extend(stretch, read) : stretch };
    extend = undefined;

    const more = (/** @type {string} */ label, /** @type {typeof extend} */ how) => {
      const click = () => {
        extend = how;
        drawing.again();
      };
      return el("button", { type: "button", class: "more", "data-key": label, click }, label);
    };
    const [{ from, next }, top] = [held.stretch, found.first_line ?? 1];
    const { start, end } = found.cited ?? {};
    const place = start
      ? { ...found, start_line: start.line, end_line: end?.line }
      : { source: found.source, sheet: found.sheet, row: found.row };
    const citation = cite(place).join("");
    const anchor = isCited && !start ? found.start_line : 0;
    return sheet(
      fileOf(found.title || found.source),
      [el("code", {}, citation), copyButton(citation), ...ownership(found), found.stale && badge("stale", "warn")],
      [
        (from.line > top || from.offset > 0) &&
          more("Earlier lines", (stretch, read) => readEarlier(stretch, read, top)),
        el(
          "div",
          { class: isCode ? "lines code" : "lines", "data-key": "lines" },
          lines(held.stretch, found.cited, anchor),
        ),
        next && more("Read on", readOn),
      ],
      remark && notice(remark),
      fate(wanted, found),
      found.stale && notice("Its file has changed or gone since it was indexed. This is the text as it was then."),
    );
  };
}

/**
 * What has become of the cited text, unless it is where it was.
 * @param {Wanted} wanted
 * @param {Excerpt} found
 */
function fate({ source, start_line }, { cited, ...found }) {
  if (cited?.state === "gone" && found.row) return notice("The cited row has changed or gone, so nothing is marked.");
  if (cited?.state === "gone") return notice("The cited text has changed or gone, so nothing is marked.");
  if (cited?.state === "unknown") return notice("This file is read differently now, so the cited lines are not known.");
  if (cited?.state !== "moved") return null;
  const was = start_line && source === found.source ? `line ${start_line}` : `\`${source}\``;
  return notice(`The cited text has moved here from ${was}.`, "plain");
}

/**
 * The text from a little before the citation. After a change it is as much as was shown before, around its new place.
 * @param {Excerpt} found
 * @param {{found: Excerpt, stretch: Stretch} | undefined} before
 * @param {Read} read
 */
async function readAround(found, before, read) {
  const start = found.cited?.start ?? { line: found.start_line, offset: 0 };
  const above = before ? before.found.start_line - before.stretch.from.line : LINES_BEFORE;
  let stretch = await readFrom({ line: Math.max(found.first_line ?? 1, start.line - above), offset: 0 }, read);
  if (endsBefore(stretch, start)) {
    stretch = await readFrom({ line: start.line, offset: Math.max(0, start.offset - CHARS_BEFORE) }, read);
  }
  // A note may cite a whole book, so one more piece has to do.
  if (endsBefore(stretch, found.cited?.end ?? start)) stretch = await readOn(stretch, read);
  while (stretch.next && stretch.text.length < (before?.stretch.text.length ?? 0))
    stretch = await readOn(stretch, read);
  return stretch;
}

/**
 * @param {Stretch} stretch
 * @param {Position} position
 */
function endsBefore({ next }, { line, offset }) {
  return Boolean(next && (next.start_line - line || next.offset - offset) <= 0);
}

/**
 * @param {Position} from
 * @param {Read} read
 * @param {number} [end_line]
 * @returns {Promise<Stretch>}
 */
async function readFrom(from, read, end_line) {
  const { content, page_starts = [], next } = await read({ start_line: from.line, offset: from.offset, end_line });
  return { from, text: content, pages: page_starts, next };
}

/**
 * @param {Stretch} stretch
 * @param {Read} read
 * @returns {Promise<Stretch>}
 */
async function readOn(stretch, read) {
  if (!stretch.next) return stretch;
  const { start_line: line, offset, end_line } = stretch.next;
  return joined(stretch, await readFrom({ line, offset }, read, end_line));
}

/**
 * @param {Stretch} stretch
 * @param {Read} read
 * @param {number} top the document's first line
 */
async function readEarlier(stretch, read, top) {
  const { line, offset } = stretch.from;
  if (offset > 0) {
    const earlier = await readFrom({ line, offset: Math.max(0, offset - CHARS_BEFORE) }, read, line);
    return joined({ ...earlier, text: [...earlier.text].slice(0, offset - earlier.from.offset).join("") }, stretch);
  }
  if (line === top) return stretch;
  let earlier = await readFrom({ line: Math.max(top, line - LINES_BEFORE), offset: 0 }, read, line - 1);
  while (earlier.next) earlier = await readOn(earlier, read);
  return joined(earlier, stretch);
}

/**
 * @param {Stretch} first
 * @param {Stretch} second
 * @returns {Stretch}
 */
function joined(first, second) {
  return {
    from: first.from,
    text: first.text + second.text,
    pages: [...first.pages, ...second.pages],
    next: second.next,
  };
}

/**
 * @param {Stretch} stretch
 * @param {Cited | null | undefined} cited
 * @param {number} anchor the line to open at, if nothing is marked
 */
function lines({ from, text, pages }, cited, anchor) {
  const { start, end } = cited ?? {};
  const pageAt = new Map(pages.map(({ line, page }) => [line, page]));
  /**
   * @param {string} words
   * @param {number} index
   */
  const row = (words, index) => {
    const line = from.line + index;
    const page = pageAt.has(line) && el("p", { class: "page-start" }, `Page ${pageAt.get(line)}`);
    const attributes = { "data-line": line, "data-anchor": line === anchor, "data-heading": /^#{1,6} /.test(words) };
    if (!start || !end || line < start.line || line > end.line) return [page, el("div", attributes, words)];
    // The server counts characters, of which a string's own indexes split some in two.
    const [letters, skipped] = [[...words], index ? 0 : from.offset];
    const first = line === start.line ? start.offset - skipped : 0;
    const last = line === end.line ? end.offset - skipped : letters.length;
    const [before, quote, after] = [letters.slice(0, first), letters.slice(first, last), letters.slice(last)];
    const mark = el("mark", { "data-anchor": line === start.line }, quote.join(""));
    return [page, el("div", { ...attributes, class: "cited" }, before.join(""), mark, after.join(""))];
  };
  return text.replace(/\n$/, "").split("\n").flatMap(row);
}

/** @param {string} text */
function copyButton(text) {
  const button = iconButton("copy", "Copy the citation", async ({ currentTarget }) => {
    await navigator.clipboard.writeText(text);
    if (!(currentTarget instanceof Element)) return;
    fill(currentTarget, icon("done"));
    setTimeout(() => fill(currentTarget, icon("copy")), 1500);
  });
  // Browsers offer the clipboard only over HTTPS and on loopback.
  return isSecureContext && button;
}
