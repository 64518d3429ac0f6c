// The parties that have waited longest for a match.

import { path } from "./api.js";
import * as format from "./format.js";
import { poll } from "./polling.js";
import { table } from "./table.js";
import { card, link, playerLinks, whenLoaded } from "./widgets.js";

/** @param {string} [queue] Without one, all queues count. */
export function longestWaitsCard(queue) {
  /** @type {import("./polling.js").Polled<import("./types.js").LongestWaits>} */
  const waits = poll(path`v1/admin/longest-waits?${{ queue: queue ?? null }}`, 4);
  const body = whenLoaded(waits, ({ now, tickets }) =>
    table({ rows: tickets, key: (row) => row.id, empty: "Nobody is waiting." }, [
      { title: "Party", cell: (row) => playerLinks(row.players) },
      { title: "Queue", cell: (row) => link(row.queue, { queue: row.queue }) },
      { title: "Waiting for", kind: "number", cell: (row) => format.between(row.since, now) },
    ]),
  );
  return card({ title: "Longest waits", note: "Choose a player to see why" }, body);
}
