// Draws the whole page again whenever an answer, the address or the session changes.

import { clusterView } from "./cluster.js";
import { closeConfirmation } from "./confirmation.js";
import { byId, html, patch } from "./dom.js";
import { alertsOf, drawAlerts, isStale } from "./health.js";
import { matchmakingView } from "./matchmaking.js";
import { here, takeKeyFromAddress } from "./place.js";
import { playersView } from "./players.js";
import { poll, stopUnusedPolls } from "./polling.js";
import { adminKey, signIn } from "./session.js";
import { signInPage } from "./sign-in.js";
import { topBar } from "./top-bar.js";
import { tradingView } from "./trading.js";

/** @import { Polled } from "./polling.js" */
/** @import { Status, ThisNode } from "./types.js" */

const VIEWS = [
  { id: "matchmaking", title: "Matchmaking", draw: matchmakingView },
  { id: "trading", title: "Trading", draw: tradingView },
  { id: "players", title: "Players", draw: playersView },
  { id: "cluster", title: "Cluster", draw: clusterView },
];

function dashboard() {
  /** @type {Polled<ThisNode>} */
  const node = poll("v1/admin/node", 2);
  if (!node.value) return signInPage(node);
  /** @type {Polled<Status>} */
  const status = poll("v1/admin/status", 2);
  const view = VIEWS.find(({ id }) => id === here().view) ?? VIEWS[0];
  const alerts = alertsOf(node, status);
  document.title = `${alerts.length > 0 ? `(${alerts.length}) ` : ""}${view.title} · Wonder`;
  const attributes = { class: isStale(node) && "stale", "data-key": view.id };
  return [
    topBar(VIEWS, view.id, alerts),
    html("main", attributes, drawAlerts(alerts), view.draw(status, node.value)),
  ];
}

function draw() {
  document.title = "Wonder";
  patch(byId("page"), adminKey() ? dashboard() : signInPage(null));
  stopUnusedPolls();
}

function followAddress() {
  const key = takeKeyFromAddress();
  if (key) signIn(key);
  closeConfirmation();
  draw();
}

addEventListener("polled", draw);
addEventListener("themechange", draw);
addEventListener("sessionchange", followAddress);
addEventListener("hashchange", followAddress);
followAddress();
