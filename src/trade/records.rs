//! What trading keeps in the store, and how each event changes it.

use std::sync::Arc;

use bevy_reflect::Reflect;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{
    admin::{AdminReport, Ban},
    channel::{ChannelId, PoolId},
    daily_use::DailyUse,
    event::{Cause, Offer, Outcome, TradeEvent},
    remote::id::{OfferDigest, OfferId, RemoteKey},
    rollback::{AcceptedRollback, SaveMark, WriteOff},
    stored::{self, Json},
    ticket::{ClaimTicket, ClaimTicketId},
};
use crate::{
    clock::{Countdown, Timestamp},
    player::PlayerId,
    pokemon::{Payload, Pokemon, PokemonId},
    store::{Changes, Table},
};

/// Tickets that are queued or ready, by ticket id. The version is the state.
pub(crate) const LIVE: Table<Live> = Table::owned("trade.live", |live| live.player().as_str());
/// The same records, read without their Pokemon.
pub(super) const LIVE_STUBS: Table<LiveStub> = Table::new("trade.live");
const QUEUED: u64 = 1;
const READY: u64 = 2;

/// Every decided ticket, without payloads. By these, the spent tickets of a rolled-back save are known.
/// A record's version is the time of its decision, which orders a player's history.
pub(crate) const HISTORY: Table<Json<Outcome>> =
    Table::owned("trade.history", |outcome| outcome.0.player.as_str());

/// By a remote game's offer id. Nothing deletes these: by them alone is a late repeat known.
pub(crate) const OFFER_IDS: Table<IdRecord> = Table::new("trade.offer_ids").small();
/// By ticket: a remote game's hidden results that have been claimed, and not yet settled.
pub(crate) const REVEALED: Table<()> = Table::new("trade.revealed").small();

/// By Pokemon id.
pub(crate) const POOLED: Table<Pooled> = Table::new("trade.pooled");
pub(crate) const SEEDED: Table<PoolId> = Table::new("trade.seeded");
pub(crate) const PAUSED: Table<ChannelId> = Table::new("trade.paused");
/// By player: their running cooldowns. The row is deleted when the last one ends.
pub(crate) const COOLDOWNS: Table<Vec<CooldownRecord>> = Table::new("trade.cooldowns").small();
/// By player: their daily counts and runs of bad luck. The row is deleted when all are zero.
pub(crate) const TALLIES: Table<Vec<TallyRecord>> = Table::new("trade.tallies").small();
/// By player.
pub(crate) const BANS: Table<Json<Ban>> = Table::new("trade.bans");
/// By player: all of one person's accounts, in order, if they have several.
pub(crate) const LINKS: Table<Vec<PlayerId>> = Table::new("trade.links");

/// By player. The version is the highest revision that a save of theirs has proved.
pub(crate) const REVISIONS: Table<()> = Table::new("trade.revisions").small();
/// By player: the rolled-back save that they were last seen with.
pub(crate) const ROLLBACKS: Table<Json<SaveMark>> = Table::new("trade.rollbacks");
/// By player: the rollback that an admin accepted, until it is written off.
pub(crate) const ACCEPTED: Table<Json<AcceptedRollback>> = Table::new("trade.accepted");
/// By player: a rollback that release 0.1 accepted and wrote off at once. These are only read.
pub(crate) const OLD_ACCEPTANCES: Table<OldAcceptance> = Table::new("trade.pardons");

/// By request id.
pub(crate) const ADMIN_REPORTS: Table<Json<AdminReport>> = Table::new("trade.admin");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Live {
    Queued(#[serde(with = "stored")] Arc<Offer>),
    Ready(#[serde(with = "stored")] Arc<Outcome>),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LiveStub {
    Queued(Stub),
    Ready(Stub),
}

#[derive(Clone, Deserialize)]
pub(super) struct Stub {
    pub ticket: ClaimTicketId,
    pub player: PlayerId,
    pub revision: u64,
}

impl Live {
    pub fn ticket(&self) -> ClaimTicketId {
        match self {
            Self::Queued(offer) => offer.ticket,
            Self::Ready(outcome) => outcome.ticket,
        }
    }

    pub fn player(&self) -> &PlayerId {
        match self {
            Self::Queued(offer) => &offer.player,
            Self::Ready(outcome) => &outcome.player,
        }
    }

    /// Its id, if a remote game has offered it.
    pub fn offer_id(&self) -> Option<&OfferId> {
        match self {
            Self::Queued(offer) => offer.offer_id(),
            Self::Ready(outcome) => outcome.offer_id(),
        }
    }

    pub fn revision(&self) -> u64 {
        match self {
            Self::Queued(offer) => offer.revision,
            Self::Ready(outcome) => outcome.revision,
        }
    }

    /// The version that its record has.
    pub fn version(&self) -> u64 {
        match self {
            Self::Queued(_) => QUEUED,
            Self::Ready(_) => READY,
        }
    }

    /// What the ticket is worth: its offer until it is ready, then its result.
    pub fn value(&self) -> &Arc<Pokemon> {
        match self {
            Self::Queued(offer) => &offer.pokemon,
            Self::Ready(outcome) => &outcome.received,
        }
    }
}

impl From<&Live> for ClaimTicket {
    fn from(live: &Live) -> Self {
        let (channel, pokemon, wish) = match live {
            Live::Queued(offer) => (&offer.channel, &offer.pokemon, offer.wish.clone()),
            Live::Ready(outcome) => (&outcome.channel, &outcome.sent, None),
        };
        Self {
            id: live.ticket(),
            revision: live.revision(),
            channel: channel.clone(),
            cooldown_millis: 0,
            pokemon: pokemon.clone(),
            wish,
            daily_limit: None,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum IdRecord {
    Withdrawn,
    Offer(OfferRecord),
}

impl IdRecord {
    pub fn offer(&self) -> Option<&OfferRecord> {
        match self {
            Self::Withdrawn => None,
            Self::Offer(record) => Some(record),
        }
    }
}

/// What stays of a remote game's offer for ever.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OfferRecord {
    pub ticket: ClaimTicketId,
    pub player: PlayerId,
    pub pokemon: PokemonId,
    pub digest: OfferDigest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub(crate) struct Pooled {
    pub pool: PoolId,
    #[serde(with = "stored")]
    pub pokemon: Arc<Pokemon>,
    pub depositor: Option<PlayerId>,
    /// Release 0.1 kept none. Such an item reads as having joined in 1970.
    #[serde(default)]
    pub joined_at: Timestamp,
}

/// What is counted for one player in one channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub(crate) struct TallyRecord {
    pub player: PlayerId,
    pub channel: ChannelId,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Reflect)]
pub(crate) struct Counts {
    #[serde(with = "stored")]
    pub today: Option<DailyUse>,
    /// Draws in a row that had none of the labels of the channel's `pity`.
    pub unlucky_draws: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub(crate) struct CooldownRecord {
    pub player: PlayerId,
    pub channel: ChannelId,
    /// Release 0.1 kept none. Such a cooldown reads as begun in 1970, and just runs to its end.
    #[serde(default)]
    pub started_at: Timestamp,
    pub ends_at: Timestamp,
}

impl CooldownRecord {
    pub fn started_by(offer: &Offer) -> Option<Self> {
        (offer.cooldown_ends > offer.queued_at).then(|| Self {
            player: offer.player.clone(),
            channel: offer.channel.clone(),
            started_at: offer.queued_at,
            ends_at: offer.cooldown_ends,
        })
    }

    pub fn countdown(&self) -> Countdown {
        Countdown::new(self.started_at, self.ends_at - self.started_at)
    }
}

/// Lets a save of `revision` load although `highest` was proved. It lapses with the next trade.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OldAcceptance {
    pub revision: u64,
    pub highest: u64,
}

/// Adds the changes that one commit's events imply for [`REVISIONS`].
pub(crate) fn project_revisions(events: &[(Timestamp, TradeEvent)], changes: &mut Changes) {
    for (_, event) in events {
        let (player, revision) = match event {
            TradeEvent::Queued(offer) => (&offer.player, offer.revision),
            TradeEvent::Ready(outcome) if outcome.was_turned_away() => {
                (&outcome.player, outcome.revision)
            }
            TradeEvent::Claimed {
                player, revision, ..
            } => (player, *revision),
            // From here, a save that holds a voided ticket counts as rolled back.
            TradeEvent::WrittenOff(write_off) if write_off.accepted.is_some() => {
                (&write_off.player, write_off.new_revision())
            }
            // A new player of the same name starts from revision 0, which is no rollback.
            TradeEvent::WrittenOff(write_off) => {
                changes.clear(&REVISIONS, &write_off.player);
                continue;
            }
            _ => continue,
        };
        changes.raise(&REVISIONS, player, revision, &());
    }
}

/// Adds the changes that they imply for the other tables. Each move of a Pokemon is guarded on the
/// state that it leaves.
pub(crate) fn project(events: &[(Timestamp, TradeEvent)], changes: &mut Changes) {
    let ticket_decided = |(_, event): &(_, TradeEvent)| match event {
        TradeEvent::Ready(outcome) => Some(outcome.ticket),
        _ => None,
    };
    let mut decided: HashSet<_> = events.iter().filter_map(ticket_decided).collect();
    // An offer that is decided in the same commit is only ever written as its result.
    let mut unwritten = HashSet::default();
    for (at, event) in events {
        project_remote(event, changes);
        match event {
            TradeEvent::Queued(offer) => {
                if decided.remove(&offer.ticket) {
                    unwritten.insert(offer.ticket);
                } else {
                    changes.insert(&LIVE, offer.ticket, QUEUED, &Live::Queued(offer.clone()));
                }
            }
            TradeEvent::Ready(outcome) => {
                resolve(outcome, !unwritten.remove(&outcome.ticket), changes)
            }
            TradeEvent::Claimed { ticket, .. } => changes.delete(&LIVE, ticket, READY),
            // The coordinator writes cooldowns and tallies itself, since they also end without an event.
            TradeEvent::CancelRefused { .. }
            | TradeEvent::CooldownReset { .. }
            | TradeEvent::DailyCount { .. } => {}
            TradeEvent::Withdrawn(id) => changes.insert(&OFFER_IDS, id, 0, &IdRecord::Withdrawn),
            TradeEvent::Revealed { ticket, .. } => changes.insert(&REVEALED, ticket, 0, &()),
            TradeEvent::PoolFilled {
                pool,
                pokemon,
                seeds,
                ..
            } => {
                for pokemon in pokemon {
                    add_to_pool(pool, pokemon, None, *at, changes);
                }
                if *seeds {
                    changes.put(&SEEDED, pool, pool);
                }
            }
            TradeEvent::PoolItemRemoved { pokemon, .. } => changes.delete(&POOLED, pokemon, 0),

            TradeEvent::Paused { channel, paused } if *paused => {
                changes.put(&PAUSED, channel, channel)
            }
            TradeEvent::Paused { channel, .. } => changes.clear(&PAUSED, channel),
            TradeEvent::RolledBack(save) => {
                changes.put(&ROLLBACKS, &save.player, &Json(save.clone()))
            }
            TradeEvent::SaveRestored(player) => changes.clear(&ROLLBACKS, player),
            TradeEvent::RollbackAccepted(accepted) => {
                changes.clear(&ROLLBACKS, &accepted.save.player);
                changes.put(&ACCEPTED, &accepted.save.player, &Json(accepted.clone()));
            }
            TradeEvent::WrittenOff(write_off) => void(write_off, changes),
            TradeEvent::Banned(ban) => changes.put(&BANS, &ban.player, &Json(ban.clone())),
            TradeEvent::Unbanned(player) => changes.clear(&BANS, player),
            TradeEvent::Linked(accounts) => match &accounts[..] {
                [alone] => changes.clear(&LINKS, alone),
                _ => accounts
                    .iter()
                    .for_each(|it| changes.put(&LINKS, it, accounts)),
            },
            TradeEvent::Administered(report) => {
                changes.insert(
                    &ADMIN_REPORTS,
                    report.request.id,
                    0,
                    &Json(AdminReport::clone(report)),
                );
            }
        }
    }
}

/// Adds what the ticket of a remote game needs beyond any other. The guards let no id have two tickets.
fn project_remote(event: &TradeEvent, changes: &mut Changes) {
    let mut take_id = |key: &RemoteKey, ticket, player: &PlayerId, offered: &Pokemon| {
        let record = IdRecord::Offer(OfferRecord {
            ticket,
            player: player.clone(),
            pokemon: offered.id.clone(),
            digest: key.digest.clone(),
        });
        match key.withdrawn {
            true => changes.update(&OFFER_IDS, &key.id, 0, &record),
            false => changes.insert(&OFFER_IDS, &key.id, 1, &record),
        }
    };
    match event {
        TradeEvent::Queued(offer) if let Some(key) = &offer.remote => {
            take_id(key, offer.ticket, &offer.player, &offer.pokemon)
        }
        TradeEvent::Ready(outcome)
            if let Some(key) = &outcome.remote
                && outcome.was_turned_away() =>
        {
            take_id(key, outcome.ticket, &outcome.player, &outcome.sent)
        }
        TradeEvent::Claimed {
            ticket,
            offer: Some(_),
            ..
        } => changes.clear(&REVEALED, ticket),
        TradeEvent::WrittenOff(write_off) => {
            (write_off.voided.iter()).for_each(|ticket| changes.clear(&REVEALED, ticket))
        }
        _ => {}
    }
}

/// `has_row` says whether the ticket has a row among the live ones, as a queued ticket.
fn resolve(outcome: &Arc<Outcome>, has_row: bool, changes: &mut Changes) {
    let ready = Live::Ready(outcome.clone());
    if has_row && !outcome.was_turned_away() {
        changes.update(&LIVE, outcome.ticket, QUEUED, &ready);
    } else {
        changes.insert(&LIVE, outcome.ticket, READY, &ready);
    }
    if let Cause::PoolTrade { pool, .. } = &outcome.cause {
        changes.delete(&POOLED, &outcome.received.id, 0);
        add_to_pool(
            pool,
            &outcome.sent,
            Some(&outcome.player),
            outcome.decided_at,
            changes,
        );
    }
    let summary = Outcome {
        sent: without_payload(&outcome.sent),
        received: without_payload(&outcome.received),
        ..Outcome::clone(outcome)
    };
    let decided_at = outcome.decided_at.as_millis();
    changes.insert(&HISTORY, outcome.ticket, decided_at, &Json(summary));
}

fn add_to_pool(
    pool: &PoolId,
    pokemon: &Arc<Pokemon>,
    depositor: Option<&PlayerId>,
    joined_at: Timestamp,
    changes: &mut Changes,
) {
    let item = Pooled {
        pool: pool.clone(),
        pokemon: pokemon.clone(),
        depositor: depositor.cloned(),
        joined_at,
    };
    changes.insert(&POOLED, &pokemon.id, 0, &item);
}

fn void(write_off: &WriteOff, changes: &mut Changes) {
    for ticket in &write_off.voided {
        changes.delete(&LIVE, ticket, READY);
    }
    changes.clear(&ROLLBACKS, &write_off.player);
    changes.clear(&ACCEPTED, &write_off.player);
}

pub(super) fn without_payload(pokemon: &Arc<Pokemon>) -> Arc<Pokemon> {
    if pokemon.payload.bytes.is_empty() {
        return pokemon.clone();
    }
    Arc::new(Pokemon {
        payload: Payload::default(),
        ..Pokemon::clone(pokemon)
    })
}
