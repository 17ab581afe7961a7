// A search hit as a card. Its passage is the document's own text, character for character.

import { go, href, link } from "./address.js";
import { el } from "./dom.js";
import { badge, ownership } from "./parts.js";
import { cite, fileOf } from "./words.js";

/** @import { Hit } from "./types.js" */

const COMMON_WORDS = new Set(
  `about after and are before can could does for from has have how into its many much not say should than that the
  their there this was what when where which who why will with would you your`.split(/\s+/),
);

/** The end of a long line of prose that goes on in the next. Showing it as a space spares a ragged card. */
const SOFT_BREAK = /(?<=[^\n]{60}[^\n|])(\n)(?![\s|>#*+-]|\d+[.)] |[^\n:]{1,40}: |`{3})/;

/**
 * Tells a hit from the other `hits` by its words, so that an address never opens another passage that took its lines.
 * Only its line tells it from one with the same words.
 * @param {Hit} hit
 * @param {Hit[]} hits
 */
export function hitId(hit, hits) {
  const id = wordsId(hit);
  return hits.filter((other) => wordsId(other) === id).length > 1 ? `${id}-${hit.start_line}` : id;
}

/** @param {Hit} hit */
function wordsId({ source, author, title, content }) {
  const letters = [...`${source}\n${author}\n${title}\n${content}`];
  const hash = letters.reduce((hash, letter) => Math.imul(hash ^ (letter.codePointAt(0) ?? 0), 16777619), 2166136261);
  return (hash >>> 0).toString(36);
}

/**
 * @param {Hit} hit
 * @param {string} id
 * @param {string} query
 * @param {boolean} isMiss
 */
export function hitCard(hit, id, query, isMiss) {
  const [trail, [file, place]] = [hit.title.split(" > ").map(fileOf), cite(hit)];
  const opening = { doc: hit.source, by: hit.author, hit: id };
  // Rounded down, so that a miss never shows the threshold's own figure.
  const shown = (Math.floor(Math.round(hit.similarity * 1000) / 10) / 100).toFixed(2);
  const score = el("span", { class: "score", title: `Similarity ${hit.similarity}` }, shown);
  score.style.setProperty("--share", String(hit.similarity));
  /** @param {Event} event */
  const click = ({ target }) => {
    // A click that ends a selection is the user copying text.
    if (target instanceof Element && !target.closest("a") && getSelection()?.isCollapsed !== false) go(href(opening));
  };
  const hasOwnContext = hit.context && !hit.content.startsWith(hit.context);
  return el(
    "article",
    { class: isMiss ? "hit card miss" : "hit card", "data-key": id, click },
    el(
      "header",
      {},
      el(
        "div",
        {},
        trail.length > 1 && el("p", { class: "trail" }, trail.slice(0, -1).join(" › ")),
        el("h2", {}, link(opening, { "data-item": id }, trail.at(-1))),
      ),
      score,
    ),
    hasOwnContext && el("p", { class: "trail clamp" }, hit.context),
    passage(hit, query),
    el("footer", {}, el("cite", {}, file, el("b", {}, place)), el("span", { class: "chips" }, labels(hit, isMiss))),
    hit.copies && el("p", { class: "trail" }, `Also in ${hit.copies.join(", ")}`),
    hit.near_copies && el("p", { class: "trail" }, `Differs in ${hit.near_copies.join(", ")}`),
  );
}

/**
 * @param {Hit} hit
 * @param {boolean} isMiss
 */
function labels(hit, isMiss) {
  const facts = [hit.date?.slice(0, 16).replace("T", " "), hit.symbol?.kind ?? hit.category];
  return [
    isMiss ? badge("near miss", "warn") : badge(hit.support, hit.support === "answers" ? "good" : "plain"),
    hit.ocr && badge("OCR", "warn"),
    hit.superseded && badge("superseded", "warn"),
    hit.stale && badge("stale", "warn"),
    ...ownership(hit),
    ...facts.map((fact) => fact && badge(fact)),
  ];
}

/**
 * Marks the words that begin like the query's own. That only guides the eye, and has no part in the ranking.
 * @param {Hit} hit
 * @param {string} query
 */
function passage({ content, symbol, row, source }, query) {
  const words = (query.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? []).filter((word) => !COMMON_WORDS.has(word));
  const stems = words.map((word) => word.replace(/(?<=.{4})(ing|ed|es|e|s|y)$/, "")).join("|") || "(?!)";
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])((?:${stems})\\p{L}{0,4})(?!\\p{L})`, "giu");
  const marked = (/** @type {string} */ text) =>
    text.split(pattern).map((part, index) => (index % 2 ? el("mark", {}, part) : part));
  const isFixed = Boolean(symbol) || /^(?:\||`{3})/m.test(content);
  const parts = isFixed || row || source.includes("#") ? [content] : content.split(SOFT_BREAK);
  const children = parts.flatMap((part, index) => (index % 2 ? el("span", { class: "soft" }, part) : marked(part)));
  return el("p", { class: isFixed ? "passage fixed" : "passage" }, children);
}
