// What one pool holds.

import * as actions from "./actions.js";
import { path } from "./api.js";
import { actionButton } from "./confirmation.js";
import { html } from "./dom.js";
import * as format from "./format.js";
import { addressOf, here } from "./place.js";
import { poll } from "./polling.js";
import { table } from "./table.js";
import { card, choices, muted, placeholder, playerLinks, whenLoaded } from "./widgets.js";

/** @import { PoolItems, Status } from "./types.js" */

/**
 * @param {Status["pools"]} pools
 * @param {string | null} [usual] The one to show unless the operator has chosen another.
 */
export function poolCard(pools, usual) {
  const pool = pools.find(({ id }) => id === (here().pool ?? usual)) ?? pools.at(0);
  if (!pool) return card({ title: "Pools" }, placeholder("No pool is configured."));
  // The server reads the whole pool for this, so it is asked seldom.
  /** @type {import("./polling.js").Polled<PoolItems>} */
  const list = poll(path`v1/admin/pools/${pool.id}?limit=200`, 15);
  const links = pools.map(({ id, size }) => ({
    label: `${id} (${format.number(size)})`,
    address: addressOf({ ...here(), pool: id }),
    isChosen: id === pool.id,
  }));
  const buttons = [actions.addToPool, actions.reseedPool, actions.clearPool].map((it) =>
    actionButton(it(pool.id)),
  );
  const body = whenLoaded(list, ({ items, total }) => [
    table({ rows: items, key: (row) => row.pokemon.id, empty: "This pool is empty." }, [
      { title: "Pokemon", cell: (row) => format.pokemon(row.pokemon) },
      {
        title: "Left by",
        cell: (row) => (row.depositor === null ? format.NONE : playerLinks([row.depositor])),
      },
      {
        title: "Action",
        kind: "number",
        cell: (row) => actionButton(actions.removeFromPool(pool.id, row.pokemon)),
      },
    ]),
    html(
      "footer",
      { class: "row" },
      total > items.length && muted(`${items.length} of ${format.number(total)} are listed`),
      html("div", { class: "row end" }, buttons),
    ),
  ]);
  return card({ title: "Pools", controls: choices("Pool", links) }, body);
}
