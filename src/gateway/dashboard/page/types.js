// The gateway's answers, as far as the page reads them. /openapi.json describes them in full.
// Only the type checker loads this file.

/**
 * @typedef {object} Status
 * @property {number} now
 * @property {RunningNode[]} nodes
 * @property {Lease[]} leases
 * @property {Queue[]} queues
 * @property {({id: string} & Order)[]} drained_regions
 * @property {Channel[]} channels
 * @property {{id: string, size: number}[]} pools
 * @property {string[]} banned
 * @property {string[]} rolled_back
 */
/** @typedef {{id: number, role: string, config_errors: string[], rules: Rule[]}} RunningNode */
/** @typedef {{name: string, coordinator: number | null, epoch: number, events: number, requests_waiting: boolean}} Lease */
/** @typedef {{by: string, since: number}} Order */
/** @typedef {{module: string | null, hash: string | null, version: number | null}} Rule */
/**
 * @typedef {object} Queue
 * @property {string} id
 * @property {number} tickets
 * @property {number} players
 * @property {number | null} coordinator
 * @property {string[]} regions
 * @property {string[]} leaderboard_roles
 * @property {Order | null} paused
 * @property {Rule | null} rule
 */
/**
 * @typedef {object} Channel
 * @property {string} id
 * @property {boolean} paused
 * @property {number} queued
 * @property {number | null} oldest
 * @property {number} ready
 * @property {string | null} pool
 */
/**
 * @typedef {object} ThisNode
 * @property {number | null} id
 * @property {string} role
 * @property {string} database
 * @property {"connecting" | "ready" | "unavailable" | "halted"} store
 * @property {string | null} store_error
 */

/**
 * @typedef {object} Series
 * @property {number} now
 * @property {number} span_millis
 * @property {number} step_millis
 * @property {SeriesPoint[]} points
 * @property {{id: string, figures: QueueFigures, trend: number[]}[]} queues
 * @property {{id: string, figures: ChannelFigures, trend: number[]}[]} channels
 * @property {RegionFigures[]} regions
 */
/** @typedef {{at: number, matchmaking: QueueFigures, trading: ChannelFigures, store: StoreFigures}} SeriesPoint */
/**
 * @typedef {object} QueueFigures
 * @property {number} waiting_tickets
 * @property {number} waiting_players
 * @property {number} tickets_per_minute
 * @property {number} matched_per_minute
 * @property {number} timed_out_per_minute
 * @property {number} abandoned_per_minute
 * @property {number} matches_per_minute
 * @property {number | null} median_wait_seconds
 * @property {number | null} p95_wait_seconds
 * @property {number | null} mean_spread
 * @property {number | null} highest_spread
 * @property {number | null} mean_team_gap
 * @property {number | null} mean_round_trip_millis
 * @property {number | null} highest_round_trip_millis
 */
/**
 * @typedef {object} ChannelFigures
 * @property {number} waiting_offers
 * @property {number} offers_per_minute
 * @property {number} traded_with_player_per_minute
 * @property {number} traded_with_pool_per_minute
 * @property {number} returned_per_minute
 * @property {number | null} median_wait_seconds
 * @property {number | null} p95_wait_seconds
 */
/**
 * @typedef {object} RegionFigures
 * @property {string} id
 * @property {number} players
 * @property {number | null} mean_round_trip_millis
 * @property {number | null} highest_round_trip_millis
 */
/** @typedef {{commits_per_minute: number, mean_commit_millis: number | null}} StoreFigures */

/** @typedef {{now: number, tickets: {id: string, queue: string, players: string[], since: number}[]}} LongestWaits */
/** @typedef {{rank: number, player: string, mu: number, sigma: number, games: number}} RankedPlayer */
/** @typedef {{players: RankedPlayer[], total: number}} Leaderboard */
/** @typedef {{offers: Offer[], total: number}} Offers */
/** @typedef {{items: {pokemon: Pokemon, depositor: string | null}[], total: number}} PoolItems */

/**
 * @typedef {object} Player
 * @property {{cooldown_until: number | null, tickets: Ticket[]}} matchmaking
 * @property {Trader} trading
 */
/**
 * @typedef {object} Ticket
 * @property {string} id
 * @property {string[]} queues
 * @property {string[]} players
 * @property {number} since
 * @property {boolean} live
 * @property {string} explanation
 * @property {Match | null} match
 */
/**
 * @typedef {object} Match
 * @property {string} queue
 * @property {number} spread
 * @property {number | null} round_trip_millis
 * @property {number | null} rating_before
 * @property {number | null} rating_after
 */
/**
 * @typedef {object} Wait
 * @property {string} explanation
 * @property {number | null} since
 * @property {WaitInQueue[]} queues
 */
/**
 * @typedef {object} WaitInQueue
 * @property {string} queue
 * @property {string} explanation
 * @property {number | null} times_out_at
 * @property {number | null} players_waiting
 * @property {number | null} skill_window
 * @property {number | null} max_rtt_millis
 * @property {string[]} drained_regions
 */
/**
 * @typedef {object} Trader
 * @property {({reason: string | null} & Order) | null} ban
 * @property {string[]} linked
 * @property {boolean} rolled_back
 * @property {{channel: string, until: number}[]} cooldowns
 * @property {Offer[]} offers
 * @property {Trade[]} trades
 * @property {number} trades_on_record
 */
/**
 * @typedef {object} Offer
 * @property {string} ticket
 * @property {string} player
 * @property {string} channel
 * @property {Pokemon} pokemon
 * @property {"queued" | "ready" | "unclaimed"} status
 * @property {number} since
 * @property {string} explanation
 */
/** @typedef {{decided_at: number, channel: string, pokemon: Pokemon, collected: boolean, explanation: string}} Trade */
/** @typedef {{id: string, species: string, level: number, shiny: boolean, nickname: string | null}} Pokemon */

/** @typedef {{message: string, write_offs: WriteOff[]}} ActionReport */
/** @typedef {{player: string, copied: string[], lost: string[], voided: string[]}} WriteOff */

export {};
