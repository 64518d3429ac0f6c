// The view of the nodes, their leases and the database.

import * as actions from "./actions.js";
import { actionButton } from "./confirmation.js";
import { html } from "./dom.js";
import * as format from "./format.js";
import { plotCard } from "./plot.js";
import { pollSeries, spanChoices } from "./series.js";
import { table } from "./table.js";
import { badge, card, columns, facts, heading, muted, notice, whenLoaded } from "./widgets.js";

/** @import { Rule, Status, ThisNode } from "./types.js" */

/**
 * @param {import("./polling.js").Polled<Status>} status
 * @param {ThisNode} node
 */
export function clusterView(status, node) {
  const series = pollSeries();
  const controls = [
    actionButton(actions.drainAnyRegion),
    actionButton(actions.reload),
    spanChoices(),
  ];
  return [
    heading("Cluster", null, controls),
    columns(
      "three",
      storeCard(node),
      plotCard(
        series,
        {
          title: "Commit time",
          unit: "milliseconds, on this node",
          show: format.millis,
          empty: "No commits",
        },
        [["Mean", "blue", (point) => point.store.mean_commit_millis]],
      ),
      plotCard(series, { title: "Commits", unit: "a minute, on this node", isRate: true }, [
        ["Commits", "blue", (point) => point.store.commits_per_minute],
      ]),
    ),
    columns(
      "two",
      card(
        { title: "Nodes" },
        whenLoaded(status, (value) => nodeTable(value, node)),
      ),
      card({ title: "Leases" }, whenLoaded(status, leaseTable)),
    ),
  ];
}

/** @param {ThisNode} node */
function storeCard({ id, role, database, store, store_error }) {
  const body = html(
    "div",
    { class: "card-text" },
    facts(
      ["State", badge(store === "ready" ? "green" : "red", format.words(store))],
      ["Node", id ?? format.NONE],
      ["Role", format.words(role)],
    ),
    facts(["Database", html("code", {}, database)]),
    store_error && notice("red", store_error),
  );
  return card({ title: "Store", note: "as the answering node sees it" }, body);
}

/**
 * @param {Status} status
 * @param {ThisNode} answering
 */
function nodeTable({ nodes, leases }, answering) {
  return table({ rows: nodes, key: (row) => String(row.id), empty: "No node has reported yet." }, [
    {
      title: "Node",
      kind: "short",
      cell: (row) => [row.id, row.id === answering.id && muted(" (answering)")],
    },
    { title: "Role", kind: "short", cell: (row) => format.words(row.role) },
    {
      title: "Leases",
      kind: "number",
      cell: (row) => leases.filter((lease) => lease.coordinator === row.id).length,
    },
    {
      title: "Config",
      cell: ({ config_errors }) =>
        config_errors.length > 0
          ? badge("red", format.counted(config_errors.length, "error"))
          : badge("green", "Loaded"),
    },
    {
      title: "Rules",
      shown: "not-narrow",
      cell: (row) => row.rules.map(describeRule).join(", ") || format.NONE,
    },
  ]);
}

/** @param {Rule} rule */
function describeRule({ module, hash }) {
  return module === null ? hash : `${module} (${hash?.slice(0, 8) ?? "not in force"})`;
}

/** @param {Status} status */
function leaseTable({ leases }) {
  return table({ rows: leases, key: (row) => row.name, empty: "No lease has been taken yet." }, [
    { title: "Lease", cell: (row) => row.name },
    {
      title: "Coordinator",
      cell: (row) =>
        row.coordinator === null ? badge("red", "None") : badge("green", `Node ${row.coordinator}`),
    },
    {
      title: "Requests",
      shown: "not-narrow",
      cell: (row) => (row.requests_waiting ? "Some wait" : muted("None wait")),
    },
    { title: "Epoch", kind: "number", cell: (row) => format.number(row.epoch) },
    { title: "Events", kind: "number", cell: (row) => format.number(row.events) },
  ]);
}
