// One player in matchmaking: why they wait, and their past tickets.

import * as actions from "./actions.js";
import { actionButton } from "./confirmation.js";
import { html } from "./dom.js";
import * as format from "./format.js";
import { table } from "./table.js";
import { card, facts, link, playerLinks, whenLoaded } from "./widgets.js";

/** @import { Match, Player, Ticket, Wait, WaitInQueue } from "./types.js" */

/**
 * @param {string} id
 * @param {Player["matchmaking"]} player
 * @param {import("./polling.js").Polled<Wait>} wait
 * @param {number} now
 */
export function waitCard(id, { tickets, cooldown_until }, wait, now) {
  const live = tickets.find((ticket) => ticket.live);
  const others = live?.players.filter((player) => player !== id) ?? [];
  const controls = [
    cooldown_until !== null && actionButton(actions.clearCooldown(id)),
    live && actionButton(actions.cancelTicket(live)),
  ];
  const body = whenLoaded(wait, ({ explanation, queues }) =>
    html(
      "div",
      { class: "card-text" },
      html("p", { class: "answer" }, explanation),
      others.length > 0 && html("p", {}, "In a party with ", playerLinks(others), "."),
      queues.map((it) => [queues.length > 1 && html("p", {}, it.explanation), limits(it, now)]),
    ),
  );
  return card({ title: "Why do I wait?", controls }, body);
}

/**
 * @param {WaitInQueue} wait
 * @param {number} now
 */
function limits(wait, now) {
  const { queue, players_waiting, skill_window, max_rtt_millis, times_out_at, drained_regions } =
    wait;
  return facts(
    ["Queue", link(queue, { queue })],
    players_waiting !== null && ["Players waiting", format.number(players_waiting)],
    skill_window !== null && ["Skill window", `${format.number(skill_window)} points`],
    max_rtt_millis !== null && ["Round trip limit", format.millis(max_rtt_millis)],
    times_out_at !== null && ["Times out in", format.between(now, times_out_at)],
    drained_regions.length > 0 && ["Drained", drained_regions.join(", ")],
  );
}

/** @param {Ticket[]} tickets */
export function ticketsCard(tickets) {
  const empty = "None in the last 24 hours. An id must be typed exactly, in the same case.";
  return card(
    { title: "Tickets and matches", note: tickets.length > 0 && "Newest first" },
    table({ rows: tickets, key: (row) => row.id, empty }, [
      { title: "Queued", kind: "short", cell: (row) => format.moment(row.since) },
      { title: "Queue", cell: (row) => row.match?.queue ?? row.queues.join(", ") },
      { title: "Outcome", cell: (row) => row.explanation },
      {
        title: "Spread",
        kind: "number",
        shown: "not-narrow",
        cell: (row) => format.number(row.match?.spread),
      },
      {
        title: "Round trip",
        kind: "number",
        shown: "not-narrow",
        cell: (row) => format.millis(row.match?.round_trip_millis),
      },
      { title: "Rating", kind: "number", cell: (row) => ratingChange(row.match) },
    ]),
  );
}

/** @param {Match | null} match */
function ratingChange(match) {
  if (!match || match.rating_before === null || match.rating_after === null) return format.NONE;
  const change = Math.round(match.rating_after - match.rating_before);
  const [tone, sign] = change < 0 ? ["red", "−"] : ["green", "+"];
  return [
    format.number(match.rating_after),
    html("span", { class: `toned ${tone}` }, ` ${sign}${Math.abs(change)}`),
  ];
}
