// A task's notes as a forest, and the drawing of it.

import { el, svg } from "./dom.js";

/** @import { Brief, Graph } from "./types.js" */
/** @typedef {{note: Brief, parent?: Branch, children: Branch[], depth: number}} Branch */
/** @typedef {{x: number, y: number}} Point */

const NODE = { width: 204, height: 68, gapX: 44, gapY: 26 };
const MARGIN = 24;

/** With more of them, only the open note's are drawn, or they would hide the rest. */
const MAX_TAG_EDGES_SHOWN = 30;

/**
 * Every note once, each before its children, and the oldest first.
 * @param {Graph} graph
 */
export function forest({ nodes, edges }) {
  const branches = new Map(nodes.map((note) => [note.id, /** @type {Branch} */ ({ note, children: [], depth: 0 })]));
  for (const { source, target, type } of edges) {
    const [parent, child] = [branches.get(source), branches.get(target)];
    if (type !== "parent_child" || !parent || !child) continue;
    child.parent = parent;
    parent.children.push(child);
  }
  /** @type {(branch: Branch, depth: number) => Branch[]} */
  const walk = (branch, depth) => [
    Object.assign(branch, { depth }),
    ...branch.children.flatMap((child) => walk(child, depth + 1)),
  ];
  return [...branches.values()].filter((branch) => !branch.parent).flatMap((root) => walk(root, 0));
}

/**
 * Draws the forest from left to right, with dashes between notes that share a tag. The open note's stand out.
 * @param {Graph} graph
 * @param {(id: number) => void} show
 */
export function drawing(graph, show) {
  const branches = forest(graph);
  const places = layOut(branches);
  const at = (/** @type {number} */ id) => places.get(id) ?? { x: 0, y: 0 };
  const width = Math.max(...[...places.values()].map(({ x }) => x)) + NODE.width + MARGIN;
  const height = Math.max(...[...places.values()].map(({ y }) => y)) + NODE.height + MARGIN;
  const edges = graph.edges.map((edge) => {
    const route = edge.type === "shared_tag" ? detour : elbow;
    return { ...edge, path: svg("path", { class: `edge ${edge.type}`, d: route(at(edge.source), at(edge.target)) }) };
  });
  const tagEdges = edges.filter(({ type }) => type === "shared_tag");
  const isCrowded = tagEdges.length > MAX_TAG_EDGES_SHOWN;
  const reveal = (/** @type {number} */ id) => {
    for (const { source, target, path } of tagEdges) path.classList.toggle("other", id !== source && id !== target);
  };
  reveal(branches[0].note.id);
  const nodes = branches.map(({ note }) =>
    node(note, at(note.id), () => {
      reveal(note.id);
      show(note.id);
    }),
  );
  // The parents' edges come last, so that they lie on top.
  const picture = svg(
    "svg",
    { width, height, role: "group", "aria-label": "The graph" },
    edges.map(({ path }) => path).reverse(),
    nodes,
  );
  const key = (/** @type {string} */ type, /** @type {string} */ meaning) =>
    el("span", {}, svg("svg", { width: 26, height: 8 }, svg("path", { class: `edge ${type}`, d: "M0 4H26" })), meaning);
  const legend = [
    key("parent_child", "follows from"),
    key("shared_tag", isCrowded ? "shares a tag with the chosen note" : "shares a tag"),
  ];
  return el(
    "div",
    { class: isCrowded ? "graph card crowded" : "graph card" },
    el("div", { class: "scroll" }, picture),
    el("p", { class: "legend" }, legend),
  );
}

/**
 * A grid: each leaf ends a row, so a parent is level with its first child, and the gaps stay clear for the edges.
 * @param {Branch[]} branches
 */
function layOut(branches) {
  /** @type {Map<number, Point>} */
  const places = new Map();
  let y = MARGIN;
  for (const { note, depth, children } of branches) {
    places.set(note.id, { x: MARGIN + depth * (NODE.width + NODE.gapX), y });
    if (!children.length) y += NODE.height + NODE.gapY;
  }
  return places;
}

/**
 * From a parent's right side, down the gap, to its child's left.
 * @param {Point} parent
 * @param {Point} child
 */
function elbow(parent, child) {
  const [x, y, endY] = [parent.x + NODE.width, parent.y + NODE.height / 2, child.y + NODE.height / 2];
  const down = y === endY ? "" : `h4q10 0 10 10V${endY - 10}q0 10 10 10`;
  return `M${x} ${y}${down}H${child.x}`;
}

/**
 * From the foot of one note to the foot of another, along the gaps, so that it passes behind no third.
 * @param {Point} one
 * @param {Point} other
 */
function detour(one, other) {
  const [from, to] = one.x <= other.x ? [one, other] : [other, one];
  const [drop, inset] = [NODE.gapY / 2, 28];
  const across = from.y === to.y ? "" : `H${to.x - 12}V${to.y + NODE.height + drop}`;
  const startX = from.x === to.x ? from.x + inset : from.x + NODE.width - inset;
  return `M${startX} ${from.y + NODE.height}v${drop}${across}H${to.x + inset}v${-drop}`;
}

/**
 * @param {Brief} note
 * @param {Point} place
 * @param {() => void} click
 */
function node({ id, title, knowledge_type: kind, author_agent_name: author }, { x, y }, click) {
  /** @param {Event} event */
  const keydown = (event) => {
    if (!(event instanceof KeyboardEvent) || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    click();
  };
  const looks = { class: "node", "data-kind": kind, transform: `translate(${x} ${y})`, "data-note": id };
  const label = el("p", { class: "label" }, `${kind.replace("_", " ")} · ${author}`);
  const text = svg(
    "foreignObject",
    { x: 12, y: 7, width: NODE.width - 22, height: NODE.height - 10 },
    label,
    el("p", { class: "clamp" }, title),
  );
  return svg(
    "g",
    { ...looks, role: "button", tabindex: 0, "aria-label": `${kind}: ${title}`, click, keydown },
    svg("title", {}, title),
    svg("rect", { width: NODE.width, height: NODE.height, rx: 9 }),
    text,
  );
}
