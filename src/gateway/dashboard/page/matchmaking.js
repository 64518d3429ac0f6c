// The view of the queues: all of them side by side, and the plots of one or of their sum.

import * as actions from "./actions.js";
import { actionButton } from "./confirmation.js";
import { drawTrend } from "./drawing.js";
import * as format from "./format.js";
import { leaderboardCard, usualQueue } from "./leaderboard.js";
import { longestWaitsCard } from "./longest-waits.js";
import { here } from "./place.js";
import { plotCard } from "./plot.js";
import { regionsCard } from "./regions.js";
import { chosenSpan, pollSeries, spanChoices } from "./series.js";
import { table } from "./table.js";
import { badge, card, columns, heading, link, muted, whenLoaded } from "./widgets.js";

/** @import { Polled } from "./polling.js" */
/** @import { Queue, Series, Status } from "./types.js" */

const NO_MATCHES = "No matches in this span";

/** @param {Polled<Status>} status */
export function matchmakingView(status) {
  const id = here().queue;
  const queues = status.value?.queues ?? [];
  const queue = queues.find((it) => it.id === id);
  const series = pollSeries({ queue: id });
  const beside = id && [
    status.value && (queue ? describe(queue) : badge("red", "The config has no such queue")),
    link("All queues", {}),
  ];
  const pause =
    queue && actionButton((queue.paused ? actions.resumeQueue : actions.pauseQueue)(queue.id));
  return [
    card(
      {
        title: "Queues",
        note: `Rates, waits and quality are over ${chosenSpan().inWords}`,
        controls: spanChoices(),
      },
      whenLoaded(status, () => queueTable(queues, series.value)),
    ),
    heading(id ?? "All queues", beside, pause),
    columns("three", plots(series), regionsCard(series, status.value)),
    columns(
      "two",
      longestWaitsCard(id),
      leaderboardCard(id ? queue : usualQueue(queues, series.value)),
    ),
  ];
}

/** @param {Queue} queue */
function describe({ coordinator, rule }) {
  const ruleName = rule && (rule.module ?? rule.hash);
  const parts = [
    coordinator !== null && `Matched on node ${coordinator}`,
    ruleName && `rule ${ruleName}${rule.hash ? "" : ", which is not in force"}`,
  ];
  return muted(parts.filter(Boolean).join(" · "));
}

/** @param {Queue} queue */
function stateOf({ coordinator, paused }) {
  if (coordinator === null) return badge("red", "No coordinator");
  return paused ? badge("amber", "Paused") : badge("green", "Open");
}

/**
 * @param {Queue[]} queues
 * @param {Series | null} series
 */
function queueTable(queues, series) {
  const summaries = new Map(series?.queues.map((it) => [it.id, it]));
  const rows = queues.map((queue) => ({ ...summaries.get(queue.id), ...queue }));
  const isChosen = (/** @type {Queue} */ { id }) => id === here().queue;
  return table(
    { rows, key: (row) => row.id, empty: "No queue is configured. They are listed in queues.ron." },
    [
      {
        title: "Queue",
        cell: (row) => link(row.id, isChosen(row) ? {} : { queue: row.id }, isChosen(row)),
      },
      { title: "State", cell: stateOf },
      { title: "Players waiting", kind: "number", cell: (row) => format.number(row.players) },
      { title: "Trend", shown: "not-narrow", cell: (row) => drawTrend(row.trend ?? []) },
      {
        title: "Matches a minute",
        kind: "number",
        shown: "not-narrow",
        cell: (row) => format.number(row.figures?.matches_per_minute),
      },
      {
        title: "Time-outs a minute",
        kind: "number",
        shown: "only-wide",
        cell: (row) => format.number(row.figures?.timed_out_per_minute),
      },
      {
        title: "Median wait",
        kind: "number",
        shown: "not-narrow",
        cell: (row) => format.seconds(row.figures?.median_wait_seconds),
      },
      {
        title: "p95 wait",
        kind: "number",
        cell: (row) => format.seconds(row.figures?.p95_wait_seconds),
      },
      {
        title: "Rating spread",
        kind: "number",
        shown: "only-wide",
        cell: (row) => format.number(row.figures?.mean_spread),
      },
      {
        title: "Round trip",
        kind: "number",
        shown: "only-wide",
        cell: (row) => format.millis(row.figures?.mean_round_trip_millis),
      },
    ],
  );
}

/** @param {Polled<Series>} series */
function plots(series) {
  return [
    plotCard(series, { title: "Depth", unit: "players and tickets waiting" }, [
      ["Players", "blue", (point) => point.matchmaking.waiting_players],
      ["Tickets", "green", (point) => point.matchmaking.waiting_tickets],
    ]),
    plotCard(
      series,
      { title: "Wait for a match", unit: "seconds", show: format.seconds, empty: NO_MATCHES },
      [
        ["Median", "blue", (point) => point.matchmaking.median_wait_seconds],
        ["p95", "amber", (point) => point.matchmaking.p95_wait_seconds],
      ],
    ),
    plotCard(series, { title: "Flow", unit: "tickets a minute", isRate: true }, [
      ["New", "blue", (point) => point.matchmaking.tickets_per_minute],
      ["Matched", "green", (point) => point.matchmaking.matched_per_minute],
      ["Left", "grey", (point) => point.matchmaking.abandoned_per_minute],
      ["Timed out", "red", (point) => point.matchmaking.timed_out_per_minute],
    ]),
    plotCard(series, { title: "Skill within a match", unit: "rating points", empty: NO_MATCHES }, [
      ["Mean spread", "blue", (point) => point.matchmaking.mean_spread],
      ["Widest", "amber", (point) => point.matchmaking.highest_spread],
      ["Mean team gap", "green", (point) => point.matchmaking.mean_team_gap],
    ]),
    plotCard(
      series,
      { title: "Round trip", unit: "milliseconds", show: format.millis, empty: NO_MATCHES },
      [
        ["Mean", "blue", (point) => point.matchmaking.mean_round_trip_millis],
        ["Worst", "amber", (point) => point.matchmaking.highest_round_trip_millis],
      ],
    ),
  ];
}
