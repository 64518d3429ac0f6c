// One player in trading: where their Pokemon are, their past trades, and what keeps them from more.

import * as actions from "./actions.js";
import { actionButton } from "./confirmation.js";
import { html } from "./dom.js";
import * as format from "./format.js";
import { quoted } from "./format.js";
import { sendBackButton } from "./offers.js";
import { table } from "./table.js";
import { card, muted, notice, playerLinks } from "./widgets.js";

/** @import { Content } from "./dom.js" */
/** @import { Trader } from "./types.js" */

/**
 * @param {Trader} trader
 * @param {number} now
 */
export function offersCard({ offers, trades }, now) {
  const answers = offers.map((offer) => [
    line(html("span", { class: "answer" }, `${offer.explanation}.`), sendBackButton(offer)),
    muted(`For ${format.between(offer.since, now)} · Pokemon ${quoted(offer.pokemon.id)}`),
  ]);
  const none =
    trades.length > 0
      ? "Trading holds none of theirs. Every result has been collected."
      : "They have offered none.";
  const body = offers.length > 0 ? answers : html("p", { class: "answer" }, none);
  return card({ title: "Where is my Pokemon?" }, html("div", { class: "card-text" }, body));
}

/** @param {Trader} trader */
export function tradesCard({ trades, trades_on_record }) {
  const note =
    trades_on_record > trades.length
      ? `The newest ${trades.length} of ${format.number(trades_on_record)}`
      : "Newest first";
  return card(
    { title: "Past offers", note: trades.length > 0 && note },
    table({ rows: trades, key: (row) => `${row.decided_at} ${row.pokemon.id}`, empty: "None is on record." }, [
      { title: "Ended", kind: "short", cell: (row) => format.moment(row.decided_at) },
      { title: "Channel", shown: "not-narrow", cell: (row) => row.channel },
      {
        title: "Offered",
        cell: (row) => html("span", { title: row.pokemon.id }, format.pokemon(row.pokemon)),
      },
      {
        title: "Outcome",
        cell: (row) => [row.explanation, !row.collected && muted(" (uncollected)")],
      },
    ]),
  );
}

/**
 * @param {string} id
 * @param {Trader} trader
 * @param {number} now
 */
export function tradingStandingCard(id, { ban, linked, rolled_back, cooldowns }, now) {
  const lines = [
    ban &&
      notice(
        "red",
        `Banned by ${quoted(ban.by)} at ${format.moment(ban.since)}`,
        ban.reason && `: ${quoted(ban.reason)}`,
      ),
    rolled_back &&
      line(
        "Locked out, since their save is older than their last trade.",
        actionButton(actions.acceptRollback(id)),
      ),
    cooldowns.map(({ channel, until }) =>
      line(
        `On cooldown in ${quoted(channel)} for ${format.between(now, until)}.`,
        actionButton(actions.resetCooldown(id, channel)),
      ),
    ),
    linked.length > 0 &&
      line(["Linked with ", playerLinks(linked), "."], actionButton(actions.unlink(id))),
    !ban &&
      !rolled_back &&
      cooldowns.length === 0 &&
      html("p", {}, "No ban or cooldown keeps them from trading."),
  ];
  const buttons = [ban ? actions.unban : actions.ban, actions.link, actions.removePlayer].map(
    (it) => actionButton(it(id)),
  );
  return card(
    { title: "Standing in trading" },
    html("div", { class: "card-text" }, lines),
    html("footer", { class: "row" }, html("div", { class: "row end" }, buttons)),
  );
}

/**
 * @param {Content} text
 * @param {Content} button
 */
function line(text, button) {
  return html("div", { class: "row" }, html("p", {}, text), html("div", { class: "end" }, button));
}
