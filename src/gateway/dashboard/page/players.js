// The view of one player or, until one is chosen, of those who are worth a look.

import * as actions from "./actions.js";
import { path } from "./api.js";
import { actionButton } from "./confirmation.js";
import { html } from "./dom.js";
import { longestWaitsCard } from "./longest-waits.js";
import { waitingOffersCard } from "./offers.js";
import { here } from "./place.js";
import { ticketsCard, waitCard } from "./player-matches.js";
import { offersCard, tradesCard, tradingStandingCard } from "./player-trades.js";
import { poll } from "./polling.js";
import { table } from "./table.js";
import { card, columns, heading, link, muted, playerLinks, stack, whenLoaded } from "./widgets.js";

/** @import { Action } from "./confirmation.js" */
/** @import { Polled } from "./polling.js" */
/** @import { Player, Status, Wait } from "./types.js" */

/** @param {Polled<Status>} status */
export function playersView(status) {
  const id = here().player;
  return id ? playerView(id, status.value?.now ?? Date.now()) : whenLoaded(status, suggestions);
}

/**
 * @param {string} id
 * @param {number} now
 */
function playerView(id, now) {
  /** @type {Polled<Player>} */
  const player = poll(path`v1/admin/players/${id}`, 4);
  /** @type {Polled<Wait>} */
  const wait = poll(path`v1/admin/players/${id}/wait`, 2);
  const body = whenLoaded(player, ({ matchmaking, trading }) =>
    columns(
      "two",
      stack(waitCard(id, matchmaking, wait, now), ticketsCard(matchmaking.tickets)),
      stack(offersCard(trading, now), tradesCard(trading), tradingStandingCard(id, trading, now)),
    ),
  );
  return [heading(html("bdi", {}, id), link("Other players", { view: "players" })), body];
}

/** @param {Status} status */
function suggestions({ now, banned, rolled_back }) {
  return [
    heading("Players", muted("Type an id in the field above, or choose one of these.")),
    columns(
      "two",
      longestWaitsCard(),
      waitingOffersCard(now),
      rolled_back.length > 0 &&
        card(
          { title: "Rolled-back saves", controls: actionButton(actions.acceptRollback(null)) },
          playerTable(rolled_back, actions.acceptRollback),
        ),
      banned.length > 0 &&
        card({ title: "Banned from trading" }, playerTable(banned, actions.unban)),
    ),
  ];
}

/**
 * @param {string[]} players
 * @param {(player: string) => Action} action
 */
function playerTable(players, action) {
  return table({ rows: players, key: (id) => id, empty: "Nobody" }, [
    { title: "Player", cell: (id) => playerLinks([id]) },
    { title: "Action", kind: "number", cell: (id) => actionButton(action(id)) },
  ]);
}
