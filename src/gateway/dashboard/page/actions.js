// Each admin action, with the words in which its confirmation describes it.

import * as format from "./format.js";
import { quoted } from "./format.js";

/** @import { Action } from "./confirmation.js" */
/** @import { Offer, Pokemon, Ticket } from "./types.js" */

/** @type {Action} */
export const reload = {
  label: "Reload config",
  title: "Reload the config",
  effect:
    "Every node reads its config files again. A node that refuses a file keeps its old settings.",
  body: { kind: "reload" },
};

/** @type {(queue: string) => Action} */
export const pauseQueue = (queue) => ({
  label: "Pause queue",
  title: `Pause the queue ${quoted(queue)}`,
  effect:
    "It refuses new tickets and makes no matches until it is resumed. Waiting tickets stay until they time out.",
  body: { kind: "pause_queue", queue },
});

/** @type {(queue: string) => Action} */
export const resumeQueue = (queue) => ({
  label: "Resume queue",
  title: `Resume the queue ${quoted(queue)}`,
  effect: "It takes tickets and makes matches again.",
  body: { kind: "resume_queue", queue },
});

/** @type {(region: string) => Action} */
export const drainRegion = (region) => ({
  label: "Drain",
  title: `Drain the region ${quoted(region)}`,
  effect:
    "No queue puts a new match there until it is restored. Matches that have begun go on. Players who reach no other region wait.",
  body: { kind: "drain_region", region },
});

/** @type {Action} */
export const drainAnyRegion = {
  ...drainRegion(""),
  label: "Drain a region",
  title: "Drain a region",
  fields: [{ name: "region", label: "Region" }],
};

/** @type {(region: string) => Action} */
export const restoreRegion = (region) => ({
  label: "Restore",
  title: `Restore the region ${quoted(region)}`,
  effect: "Every queue can put matches there again.",
  body: { kind: "restore_region", region },
});

/** @type {(ticket: Ticket) => Action} */
export const cancelTicket = ({ id, players }) => ({
  label: "Cancel ticket",
  title: `Cancel the ticket ${quoted(id)}`,
  effect: `This ends the wait of ${players.map(quoted).join(", ")}. They can queue again, but their wait so far is lost.`,
  body: { kind: "cancel_ticket", ticket: id },
  destroys: true,
});

/** @type {(player: string) => Action} */
export const clearCooldown = (player) => ({
  label: "Clear cooldown",
  title: `Clear the cooldown of ${quoted(player)}`,
  effect: "They can queue for a match again at once.",
  body: { kind: "clear_cooldown", player },
});

/** @type {(channel: string) => Action} */
export const pauseChannel = (channel) => ({
  label: "Pause channel",
  title: `Pause the channel ${quoted(channel)}`,
  effect:
    "It takes no offers and makes no trades until it is resumed. Waiting Pokemon stay, and their owners can take them back.",
  body: { kind: "pause_channel", channel },
});

/** @type {(channel: string) => Action} */
export const resumeChannel = (channel) => ({
  label: "Resume channel",
  title: `Resume the channel ${quoted(channel)}`,
  effect: "It takes offers and makes trades again.",
  body: { kind: "resume_channel", channel },
});

/** @type {(offer: Offer) => Action} */
export const returnOffer = ({ player, channel, pokemon }) => ({
  label: "Send back",
  title: `Send ${format.pokemon(pokemon)} back`,
  effect: `It leaves the channel ${quoted(channel)}, and goes back to ${quoted(player)}.`,
  body: { kind: "return_entry", pokemon: pokemon.id },
});

/** @type {(player: string, channel: string) => Action} */
export const resetCooldown = (player, channel) => ({
  label: "Reset",
  title: `Reset the cooldown of ${quoted(player)}`,
  effect: `They can offer in the channel ${quoted(channel)} again at once.`,
  body: { kind: "reset_cooldown", player, channel },
});

/** @type {(pool: string) => Action} */
export const addToPool = (pool) => ({
  label: "Add",
  title: `Add to the pool ${quoted(pool)}`,
  effect: "This makes a new Pokemon, which any player can then draw.",
  body: { kind: "add_to_pool", pool },
  fields: [
    { name: "properties", label: "Species and properties", example: "pikachu level=12 shiny" },
  ],
});

/** @type {(pool: string) => Action} */
export const reseedPool = (pool) => ({
  label: "Reseed",
  title: `Reseed the pool ${quoted(pool)}`,
  effect: "This adds the seeds of its config again. What it holds stays.",
  body: { kind: "reseed_pool", pool },
});

/** @type {(pool: string, pokemon: Pokemon) => Action} */
export const removeFromPool = (pool, pokemon) => ({
  label: "Destroy",
  title: `Destroy ${format.pokemon(pokemon)}`,
  effect: `This destroys the Pokemon with the id ${quoted(pokemon.id)} in the pool ${quoted(pool)}. It cannot be undone.`,
  body: { kind: "remove_from_pool", pokemon: pokemon.id },
  destroys: true,
});

/** @type {(pool: string) => Action} */
export const clearPool = (pool) => ({
  label: "Clear pool",
  title: `Clear the pool ${quoted(pool)}`,
  effect:
    "This destroys every Pokemon in it that fits all the fields. With none filled in, that is the whole pool.",
  body: { kind: "clear_pool", pool },
  fields: [
    { name: "species", label: "Species", isOptional: true },
    { name: "label", label: "Label or aspect", isOptional: true },
    { name: "depositor", label: "Left by the player", isOptional: true },
  ],
  destroys: true,
  hasDryRun: true,
});

/** @type {(player: string) => Action} */
export const ban = (player) => ({
  label: "Ban",
  title: `Ban ${quoted(player)} from trading`,
  effect:
    "Their waiting Pokemon go back, and their offers are refused. They still get their results. Linked accounts are banned too.",
  body: { kind: "ban", player },
  fields: [{ name: "reason", label: "Reason, which only admins see", isOptional: true }],
});

/** @type {(player: string) => Action} */
export const unban = (player) => ({
  label: "Lift ban",
  title: `Lift the ban of ${quoted(player)}`,
  effect: "They and their linked accounts can trade again.",
  body: { kind: "unban", player },
});

/** @type {(player: string) => Action} */
export const link = (player) => ({
  label: "Link account",
  title: `Link ${quoted(player)} with another account`,
  effect:
    "Linked accounts never trade with each other, and share their bans, cooldowns and limits.",
  body: { kind: "link", player },
  fields: [{ name: "other", label: "The other player" }],
});

/** @type {(player: string) => Action} */
export const unlink = (player) => ({
  label: "Unlink",
  title: `Unlink ${quoted(player)}`,
  effect: "This account becomes a person of its own again. Both sides keep any ban.",
  body: { kind: "unlink", player },
});

/** @type {(player: string) => Action} */
export const removePlayer = (player) => ({
  label: "Remove player",
  title: `Remove ${quoted(player)} from trading`,
  effect:
    "This destroys their waiting Pokemon and their uncollected results. Do it only if their save has been deleted.",
  body: { kind: "remove_player", player },
  destroys: true,
  hasDryRun: true,
});

/** @type {(player: string | null) => Action} */
export const acceptRollback = (player) => ({
  label: player === null ? "Accept all" : "Accept rollback",
  title:
    player === null
      ? "Accept every rolled-back save"
      : `Accept the rolled-back save of ${quoted(player)}`,
  effect:
    "Trading goes on from the old save. Once the game has written it again, later offers are voided, and Pokemon are recorded as lost or copied. If a current save exists, load that instead.",
  body: { kind: "accept_rollback", player: player ?? undefined },
  destroys: true,
  hasDryRun: true,
});
