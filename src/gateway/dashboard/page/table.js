// Tables that drop their lesser columns where there is no room.

import { html } from "./dom.js";
import { placeholder } from "./widgets.js";

/** @import { Content } from "./dom.js" */
/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Content} cell
 * @property {"number" | "short"} [kind] Neither wraps, and a number is set to the right.
 * @property {"only-wide" | "not-narrow"} [shown] In which cards it is shown, if not in all.
 */

/**
 * @template Row
 * @param {{rows: Row[], key: (row: Row) => string, empty: string}} content
 * @param {Column<Row>[]} columns
 */
export function table({ rows, key, empty }, columns) {
  if (rows.length === 0) return placeholder(empty);
  const classes = columns.map(({ kind, shown }) => `${kind ?? ""} ${shown ?? ""}`);
  const titles = columns.map(({ title }, at) =>
    html("th", { class: classes[at], scope: "col" }, title),
  );
  const lines = rows.map((row) => {
    const cells = columns.map(({ cell }, at) => html("td", { class: classes[at] }, cell(row)));
    return html("tr", { "data-key": key(row) }, cells);
  });
  const head = html("thead", {}, html("tr", {}, titles));
  return html("div", { class: "scroller" }, html("table", {}, head, html("tbody", {}, lines)));
}
