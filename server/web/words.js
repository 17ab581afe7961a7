// Numbers, times, citations and the server's messages, as a person reads them.

/** @import { Citation } from "./page.js" */

/** The page's names for the arguments that its fields fill. */
const FIELDS = new Map([
  ["query", "the question"],
  ["requesting_agent", "“Seen by”"],
  ["filters", "the filters"],
  ["knowledge_types", "“Type”"],
  ["similarity", "similarity"],
]);

/** The name of a tool or of one of its arguments. A clause that has one is advice for an agent. */
const FOR_AGENTS = /\b(?:list_sources|get_knowledge|browse_openspec|load_memory_tier)\b|`(?:also|max_bytes)`/;

/** @param {number} count */
export function number(count) {
  return count.toLocaleString("en");
}

/**
 * Such as "1 note" or "1,200 notes".
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/**
 * A time that far in the past. Clocks differ a little, so the next minute is still now.
 * @param {number} seconds
 */
export function ago(seconds) {
  const span = Math.abs(seconds);
  if (span < 60) return "just now";
  const [unit, size] = span < 3600 ? ["minute", 60] : span < 2 * 86400 ? ["hour", 3600] : ["day", 86400];
  const length = counted(Math.floor(span / size), unit);
  return seconds > 0 ? `${length} ago` : `${length} in the future`;
}

/**
 * Starts a text with a capital, unless it starts with a path or a name.
 * @param {string} text
 */
export function sentence(text) {
  return text.replace(/^(?!pincite|openspec)[a-z](?=[a-z]*(?:,? |$))/, (letter) => letter.toUpperCase());
}

/**
 * A message of the server's, without its advice to agents. It may come to nothing.
 * @param {string} message
 */
export function forPeople(message) {
  const named = message.replace(/; leave `\w+` out/, "").replace(/`(\w+)`/g, (all, name) => FIELDS.get(name) ?? all);
  const clauses = named.split(/(?<=[.;]) /).filter((clause) => !FOR_AGENTS.test(clause));
  return clauses.join(" ").replace(/;$/, ".");
}

/**
 * A source or a title, without the id that tells a table's row from the others.
 * @param {string} source
 */
export function fileOf(source) {
  return /^.*?\.(?:csv|tsv|tab|xls[xm]?|ods)(?=#)/i.exec(source)?.[0] ?? source;
}

/**
 * A citation's document, and its place: such as `:31-38`, or a page, a sheet and row, a slide, a cell or a time.
 * @param {Citation} citation
 */
export function cite({ source, start_line, end_line, page, sheet, row, slide, cell, time }) {
  const parts = Object.entries({ page, sheet, row, slide, cell, time }).filter(([, value]) => value);
  const lines = [...new Set([start_line, end_line])].filter(Boolean).join("-");
  const place = parts.map(([name, value]) => `, ${name} ${value}`).join("") || (lines && `:${lines}`);
  return [row ? fileOf(source) : source, place];
}
