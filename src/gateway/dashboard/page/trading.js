// The view of the trade channels and their pools.

import * as actions from "./actions.js";
import { actionButton } from "./confirmation.js";
import { drawTrend } from "./drawing.js";
import * as format from "./format.js";
import { stuckOffersCard, waitingOffersCard } from "./offers.js";
import { here } from "./place.js";
import { plotCard } from "./plot.js";
import { poolCard } from "./pool.js";
import { chosenSpan, pollSeries, spanChoices } from "./series.js";
import { table } from "./table.js";
import { badge, card, columns, heading, link, stack, whenLoaded } from "./widgets.js";

/** @import { Polled } from "./polling.js" */
/** @import { Channel, Series, Status } from "./types.js" */

/** @param {Polled<Status>} status */
export function tradingView(status) {
  const id = here().channel;
  const channel = status.value?.channels.find((it) => it.id === id);
  const series = pollSeries({ channel: id });
  const beside = id && [
    status.value && !channel && badge("red", "The config has no such channel"),
    link("All channels", { view: "trading" }),
  ];
  const pause =
    channel &&
    actionButton((channel.paused ? actions.resumeChannel : actions.pauseChannel)(channel.id));
  return [
    card(
      {
        title: "Channels",
        note: `Rates and waits are over ${chosenSpan().inWords}`,
        controls: spanChoices(),
      },
      whenLoaded(status, (value) => channelTable(value, series.value)),
    ),
    heading(id ?? "All channels", beside, pause),
    columns("three", plots(series)),
    status.value &&
      columns(
        "two",
        stack(waitingOffersCard(status.value.now, id), stuckOffersCard(status.value.now, id)),
        poolCard(status.value.pools, channel?.pool),
      ),
  ];
}

/**
 * @param {Status} status
 * @param {Series | null} series
 */
function channelTable({ channels, pools, now }, series) {
  const summaries = new Map(series?.channels.map((it) => [it.id, it]));
  const rows = channels.map((channel) => ({ ...summaries.get(channel.id), ...channel }));
  const isChosen = (/** @type {Channel} */ { id }) => id === here().channel;
  const poolOf = (/** @type {Channel} */ { pool }) =>
    pool === null
      ? format.NONE
      : `${pool} (${format.number(pools.find(({ id }) => id === pool)?.size ?? 0)})`;
  return table(
    {
      rows,
      key: (row) => row.id,
      empty: "No channel is configured. They are listed in channels.ron.",
    },
    [
      {
        title: "Channel",
        cell: (row) =>
          link(row.id, { view: "trading", channel: isChosen(row) ? "" : row.id }, isChosen(row)),
      },
      {
        title: "State",
        cell: (row) => (row.paused ? badge("amber", "Paused") : badge("green", "Open")),
      },
      { title: "Offers waiting", kind: "number", cell: (row) => format.number(row.queued) },
      { title: "Trend", shown: "not-narrow", cell: (row) => drawTrend(row.trend ?? []) },
      { title: "Oldest", kind: "number", cell: (row) => format.between(row.oldest, now) },
      {
        title: "Offers a minute",
        kind: "number",
        shown: "not-narrow",
        cell: (row) => format.number(row.figures?.offers_per_minute),
      },
      {
        title: "Median wait",
        kind: "number",
        shown: "only-wide",
        cell: (row) => format.seconds(row.figures?.median_wait_seconds),
      },
      {
        title: "p95 wait",
        kind: "number",
        shown: "only-wide",
        cell: (row) => format.seconds(row.figures?.p95_wait_seconds),
      },
      {
        title: "Uncollected",
        kind: "number",
        shown: "not-narrow",
        cell: (row) => format.number(row.ready),
      },
      { title: "Pool", kind: "number", shown: "only-wide", cell: poolOf },
    ],
  );
}

/** @param {Polled<Series>} series */
function plots(series) {
  return [
    plotCard(series, { title: "Depth", unit: "offers waiting" }, [
      ["Offers", "blue", (point) => point.trading.waiting_offers],
    ]),
    plotCard(
      series,
      {
        title: "Wait for a trade",
        unit: "seconds",
        show: format.seconds,
        empty: "No trades in this span",
      },
      [
        ["Median", "blue", (point) => point.trading.median_wait_seconds],
        ["p95", "amber", (point) => point.trading.p95_wait_seconds],
      ],
    ),
    plotCard(series, { title: "Flow", unit: "offers a minute", isRate: true }, [
      ["New", "blue", (point) => point.trading.offers_per_minute],
      ["To a player", "green", (point) => point.trading.traded_with_player_per_minute],
      ["To a pool", "amber", (point) => point.trading.traded_with_pool_per_minute],
      ["Back", "grey", (point) => point.trading.returned_per_minute],
    ]),
  ];
}
