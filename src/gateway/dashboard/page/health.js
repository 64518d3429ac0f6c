// What needs an operator's attention. It is shown above every view.

import { html } from "./dom.js";
import { counted, moment, quoted } from "./format.js";
import { link, notice } from "./widgets.js";

/** @import { Place } from "./place.js" */
/** @import { Polled } from "./polling.js" */
/** @import { Order, Status, ThisNode } from "./types.js" */
/** @typedef {{tone: "red" | "amber", text: string, place?: Place}} Alert */

const MOST_SHOWN = 6;

/**
 * Whether the page shows only what the server said before it went silent.
 * @param {Polled<ThisNode>} node
 */
export function isStale(node) {
  return node.problem !== null;
}

/**
 * The gravest comes first.
 * @param {Polled<ThisNode>} node
 * @param {Polled<Status>} status
 * @returns {Alert[]}
 */
export function alertsOf(node, status) {
  if (node.problem) {
    const text = `${node.problem.message} This is how things stood at ${moment(node.at ?? 0)}. Trying again…`;
    return [{ tone: "red", text }];
  }
  if (node.value && node.value.store !== "ready") {
    const { store, store_error } = node.value;
    const next =
      store === "halted" ? "It has stopped writing until it is restarted." : "It keeps trying.";
    const text = `This node cannot use its database: ${store_error ?? "it is still connecting"}. ${next}`;
    return [{ tone: "red", text, place: { view: "cluster" } }];
  }
  if (status.problem)
    return [{ tone: "red", text: `The status cannot be read: ${status.problem.message}` }];
  return status.value ? [...faults(status.value), ...orders(status.value)] : [];
}

/** @param {Alert[]} alerts */
export function drawAlerts(alerts) {
  const notices = alerts
    .slice(0, MOST_SHOWN)
    .map(({ tone, text, place }) => notice(tone, text, place && [" ", link("Show", place)]));
  if (alerts.length > MOST_SHOWN)
    notices.push(notice("grey", `And ${alerts.length - MOST_SHOWN} more.`));
  return (
    alerts.length > 0 &&
    html("div", { class: "alerts", role: "alert", "data-key": "alerts" }, notices)
  );
}

/**
 * @param {Status} status
 * @returns {Generator<Alert>}
 */
function* faults({ leases, queues, nodes, rolled_back }) {
  const unserved = queues.filter((queue) => queue.coordinator === null).map(({ id }) => quoted(id));
  if (leases.some((lease) => lease.name === "trade" && lease.coordinator === null))
    unserved.unshift("trading");
  if (unserved.length > 0) {
    yield {
      tone: "red",
      text: `No node coordinates ${unserved.join(", ")}, so requests wait.`,
      place: { view: "cluster" },
    };
  }
  for (const { id, config_errors } of nodes) {
    for (const error of config_errors)
      yield { tone: "red", text: `Node ${id} refused a config file: ${error}` };
  }
  if (rolled_back.length > 0) {
    const text = `${counted(rolled_back.length, "player")} cannot trade after a rolled-back save.`;
    yield { tone: "red", text, place: { view: "players" } };
  }
}

/**
 * What admins have switched off, which is easily forgotten.
 * @param {Status} status
 * @returns {Generator<Alert>}
 */
function* orders({ queues, drained_regions, channels }) {
  const given = (/** @type {Order} */ { by, since }) => `by ${quoted(by)} at ${moment(since)}`;
  for (const { id, paused } of queues) {
    if (paused)
      yield {
        tone: "amber",
        text: `The queue ${quoted(id)} was paused ${given(paused)}.`,
        place: { queue: id },
      };
  }
  for (const region of drained_regions) {
    yield {
      tone: "amber",
      text: `The region ${quoted(region.id)} was drained ${given(region)}.`,
      place: {},
    };
  }
  for (const { id } of channels.filter((channel) => channel.paused)) {
    yield {
      tone: "amber",
      text: `The channel ${quoted(id)} is paused.`,
      place: { view: "trading", channel: id },
    };
  }
}
