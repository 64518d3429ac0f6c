// The small parts that every view is made of.

import { html } from "./dom.js";
import { addressOf } from "./place.js";

/** @import { Content } from "./dom.js" */
/** @import { Place } from "./place.js" */
/** @import { Polled } from "./polling.js" */
/** @typedef {"blue" | "green" | "amber" | "red" | "grey"} Tone */

/**
 * @param {{title: string, note?: Content, controls?: Content}} head
 * @param {Content[]} body
 */
export function card({ title, note, controls }, ...body) {
  const header = html(
    "header",
    { class: "row" },
    html("h2", {}, title),
    html("span", { class: "muted" }, note),
    html("div", { class: "row end" }, controls),
  );
  return html("section", { class: "card", "aria-label": title, "data-key": title }, header, body);
}

/**
 * The title of a view, and beside it what can be done there.
 * @param {Content} title
 * @param {Content} [beside]
 * @param {Content} [atEnd]
 */
export function heading(title, beside, atEnd) {
  const end = html("div", { class: "row end" }, atEnd);
  return html("div", { class: "row", "data-key": "heading" }, html("h1", {}, title), beside, end);
}

/**
 * @param {"two" | "three"} count How many there are on a wide screen.
 * @param {Content[]} cards
 */
export function columns(count, ...cards) {
  return html("div", { class: `columns ${count}`, "data-key": count }, cards);
}

/**
 * Says why there is nothing else to show.
 * @param {Content} text
 * @param {Tone} [tone]
 */
export function placeholder(text, tone = "grey") {
  return html("p", { class: `placeholder ${tone}` }, text);
}

/**
 * Shows an answer, or that it is on its way, or why there is none.
 * @template T
 * @param {Polled<T>} polled
 * @param {(value: T) => Content} show
 */
export function whenLoaded({ value, problem }, show) {
  // That the server is gone is said once, at the top of the page.
  if (problem && (value === null || problem.status !== null)) {
    return [placeholder(problem.message, "red"), value !== null && show(value)];
  }
  return value === null ? placeholder("Loading…") : show(value);
}

/**
 * @param {Tone} tone
 * @param {Content} text
 */
export function badge(tone, text) {
  return html("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {Tone} tone
 * @param {Content[]} text
 */
export function notice(tone, ...text) {
  return html("p", { class: `notice ${tone}` }, text);
}

/** @param {Content} text */
export function muted(text) {
  return html("span", { class: "muted" }, text);
}

/**
 * Figures with their labels.
 * @param {([string, Content] | false)[]} pairs
 */
export function facts(...pairs) {
  const items = pairs.map(
    (it) => it && html("div", {}, html("dt", {}, it[0]), html("dd", {}, it[1])),
  );
  return html("dl", { class: "facts" }, items);
}

/**
 * @param {Content} text
 * @param {Place} place
 * @param {boolean} [isChosen]
 */
export function link(text, place, isChosen = false) {
  return html("a", { href: addressOf(place), "aria-current": isChosen }, html("bdi", {}, text));
}

/** @param {string[]} players */
export function playerLinks(players) {
  return players.map((player, index) => [
    index > 0 && ", ",
    link(player, { view: "players", player }),
  ]);
}

/**
 * Links of which one is chosen.
 * @param {string} label
 * @param {{label: string, address: string, isChosen: boolean}[]} links
 */
export function choices(label, links) {
  const items = links.map((it) =>
    html("a", { href: it.address, "aria-current": it.isChosen }, it.label),
  );
  return html("nav", { class: "choices", "aria-label": label }, items);
}

export function brand() {
  const icon = html("img", { src: "dashboard/icon.svg", alt: "", width: 22, height: 22 });
  return html("span", { class: "brand" }, icon, "Wonder");
}

/**
 * Cards above one another, in one column.
 * @param {Content[]} cards
 */
export function stack(...cards) {
  return html("div", { class: "stack" }, cards);
}
