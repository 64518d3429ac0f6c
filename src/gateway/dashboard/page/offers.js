// Lists of offers that have not been settled.

import * as actions from "./actions.js";
import { path } from "./api.js";
import { actionButton } from "./confirmation.js";
import * as format from "./format.js";
import { poll } from "./polling.js";
import { table } from "./table.js";
import { card, playerLinks, whenLoaded } from "./widgets.js";

/** @import { Polled } from "./polling.js" */
/** @import { Offer, Offers } from "./types.js" */

const MOST_LISTED = 50;

/**
 * @param {number} now
 * @param {string} [channel] Without one, all channels count.
 */
export function waitingOffersCard(now, channel) {
  /** @type {Polled<Offers>} */
  const list = poll(path`v1/admin/offers?${{ channel: channel ?? null, limit: MOST_LISTED }}`, 4);
  const body = whenLoaded(list, ({ offers }) =>
    table({ rows: offers, key: (row) => row.ticket, empty: "No offer is waiting." }, [
      { title: "Player", cell: (row) => playerLinks([row.player]) },
      { title: "Pokemon", cell: (row) => format.pokemon(row.pokemon) },
      { title: "Channel", shown: "not-narrow", cell: (row) => row.channel },
      { title: "Waiting for", kind: "number", cell: (row) => format.between(row.since, now) },
      { title: "Action", kind: "number", shown: "not-narrow", cell: sendBackButton },
    ]),
  );
  return card({ title: "Waiting offers", note: extent(list.value) }, body);
}

/**
 * @param {number} now
 * @param {string} [channel] Without one, all channels count.
 */
export function stuckOffersCard(now, channel) {
  /** @type {Polled<Offers>} */
  const list = poll(
    path`v1/admin/offers?${{ channel: channel ?? null, stuck: true, limit: MOST_LISTED }}`,
    10,
  );
  const empty =
    "None has waited an hour, waits in a paused channel or belongs to a rolled-back save.";
  const body = whenLoaded(list, ({ offers }) =>
    table({ rows: offers, key: (row) => row.ticket, empty }, [
      { title: "Player", cell: (row) => playerLinks([row.player]) },
      { title: "Where it is", cell: (row) => row.explanation },
      { title: "For", kind: "number", cell: (row) => format.between(row.since, now) },
      { title: "Action", kind: "number", shown: "not-narrow", cell: sendBackButton },
    ]),
  );
  return card({ title: "Stuck offers", note: extent(list.value) }, body);
}

/** @param {Offer} offer */
export function sendBackButton(offer) {
  return offer.status === "queued" && actionButton(actions.returnOffer(offer));
}

/** @param {Offers | null} list */
function extent(list) {
  if (!list?.total) return null;
  return list.total > list.offers.length
    ? `The oldest ${list.offers.length} of ${format.number(list.total)}`
    : "Oldest first";
}
