// Where matches are played, and which regions are drained.

import * as actions from "./actions.js";
import { actionButton } from "./confirmation.js";
import * as format from "./format.js";
import { table } from "./table.js";
import { badge, card, whenLoaded } from "./widgets.js";

/** @import { Series, Status } from "./types.js" */

/**
 * @param {import("./polling.js").Polled<Series>} series
 * @param {Status | null} status
 */
export function regionsCard(series, status) {
  const drained = new Set(status?.drained_regions.map(({ id }) => id));
  const body = whenLoaded(series, ({ regions }) => {
    const figures = new Map(regions.map((it) => [it.id, it]));
    const ids = [...new Set([...figures.keys(), ...drained])].sort();
    return table({ rows: ids, key: (id) => id, empty: "No matches in this span" }, [
      { title: "Region", cell: (id) => (drained.has(id) ? badge("amber", id) : id) },
      { title: "Players", kind: "number", cell: (id) => format.number(figures.get(id)?.players) },
      {
        title: "Round trip",
        kind: "number",
        cell: (id) => format.millis(figures.get(id)?.mean_round_trip_millis),
      },
      {
        title: "Action",
        kind: "number",
        cell: (id) =>
          actionButton((drained.has(id) ? actions.restoreRegion : actions.drainRegion)(id)),
      },
    ]);
  });
  return card({ title: "Regions", note: "matched in this span" }, body);
}
