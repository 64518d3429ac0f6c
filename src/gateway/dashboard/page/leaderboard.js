// A queue's best players, a page at a time.

import { path } from "./api.js";
import { html } from "./dom.js";
import * as format from "./format.js";
import { addressOf, here } from "./place.js";
import { poll } from "./polling.js";
import { table } from "./table.js";
import { card, choices, link, muted, playerLinks, whenLoaded } from "./widgets.js";

/** @import { Leaderboard, Queue, Series } from "./types.js" */

const PAGE_LENGTH = 10;

/** @type {string | undefined} */
let busiestQueue;

/**
 * The queue whose leaderboard is shown while none is chosen: the first that was seen to be the
 * busiest, so that the card does not change under the reader.
 * @param {Queue[]} queues
 * @param {Series | null} series
 */
export function usualQueue(queues, series) {
  const active = series?.queues.filter((it) => it.figures.matches_per_minute > 0) ?? [];
  active.sort((a, b) => b.figures.matches_per_minute - a.figures.matches_per_minute);
  busiestQueue ??= active.at(0)?.id;
  return queues.find(({ id }) => id === busiestQueue) ?? queues.at(0);
}

/** @param {Queue | undefined} queue */
export function leaderboardCard(queue) {
  if (!queue) return null;
  const roles = queue.leaderboard_roles;
  const role = roles.find((it) => it === here().role) ?? roles.at(0) ?? null;
  const skip = Math.max(parseInt(here().skip ?? "") || 0, 0);
  /** @type {import("./polling.js").Polled<Leaderboard>} */
  const page = poll(
    path`v1/queues/${queue.id}/leaderboard?${{ skip, limit: PAGE_LENGTH, role }}`,
    4,
  );
  const body = whenLoaded(page, ({ players, total }) => [
    table(
      {
        rows: players,
        key: (row) => row.player,
        empty: "Nobody is listed. Players are rated when a match’s result is reported.",
      },
      [
        { title: "Rank", kind: "short", cell: (row) => format.number(row.rank) },
        { title: "Player", cell: (row) => playerLinks([row.player]) },
        {
          title: "Rating",
          kind: "number",
          cell: (row) => [format.number(row.mu), muted(` ± ${format.number(row.sigma)}`)],
        },
        { title: "Games", kind: "number", cell: (row) => format.number(row.games) },
      ],
    ),
    total > 0 && pager(skip, total),
  ]);
  const roleLinks = roles.map((it) => ({
    label: it,
    address: addressOf({ ...here(), role: it, skip: "" }),
    isChosen: it === role,
  }));
  return card(
    { title: "Leaderboard", note: queue.id, controls: role && choices("Role", roleLinks) },
    body,
  );
}

/**
 * @param {number} skip
 * @param {number} total
 */
function pager(skip, total) {
  /** @type {(text: string, skip: number) => Element} */
  const turn = (text, skip) => link(text, { ...here(), skip: skip > 0 ? String(skip) : "" });
  const links = [
    skip > 0 ? turn("Previous", Math.min(skip, total) - PAGE_LENGTH) : muted("Previous"),
    skip + PAGE_LENGTH < total ? turn("Next", skip + PAGE_LENGTH) : muted("Next"),
  ];
  return html(
    "footer",
    { class: "row" },
    muted(format.counted(total, "rated player")),
    html("div", { class: "row end" }, links),
  );
}
