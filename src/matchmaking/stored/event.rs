//! An event as it is stored.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    matches::StoredMatch,
    row::{self, Invalid, Json, RegionLists},
    ticket::{StoredProgress, StoredTicket},
};
use crate::{
    NodeId, PlayerId, Timestamp,
    matchmaking::{
        Limit, MatchedTicket, Member, Outlook, QueueId, Rating, RatingChange, ReportRefusal,
        TicketId,
        event::{Cooldown, Event, Release},
        matches::GameServer,
    },
    store::Stored,
};

/// `mu`, `sigma` and the number of games.
type StoredRating = (f64, f64, u32);

#[derive(Serialize, Deserialize)]
enum StoredEvent {
    Opened(StoredTicket),
    Changed(StoredTicket),
    Repeated(TicketId),
    PingsUsed(Vec<Uuid>),
    /// With none of the match's tickets or with all of them, in its order.
    Match(StoredMatch, Vec<StoredProgress>),
    Rated {
        record: StoredMatch,
        by: NodeId,
        ranks: Vec<u32>,
        /// Each player's rating before and after, in the match's order.
        changes: Vec<(StoredRating, StoredRating)>,
        season: u32,
    },
    ReportRefused(NodeId, Uuid, Json<ReportRefusal>),
    Cooldown {
        player: PlayerId,
        since: Timestamp,
        until: Timestamp,
    },
    Outlook(TicketId, Option<Duration>, Json<Limit>),
    Release(StoredRelease),
    Released(StoredRelease),
    RestoredTicket(StoredTicket),
    RestoredMatch(StoredMatch),
    RestoredLatest(PlayerId, StoredTicket),
}

#[derive(Serialize, Deserialize)]
struct StoredRelease(QueueId, Uuid, Json<GameServer>);

impl Stored for Event {
    fn encode<'a>(events: impl Iterator<Item = &'a Self>) -> Vec<u8> {
        row::encode(events, StoredEvent::new)
    }

    fn decode(row: &[u8], is_wanted: impl Fn(usize) -> bool) -> Result<Vec<Self>, Invalid> {
        row::decode(row, is_wanted, StoredEvent::load)
    }
}

impl StoredEvent {
    fn new(event: &Event, lists: &mut RegionLists) -> Self {
        let release =
            |it: &Release| StoredRelease(it.queue.clone(), it.match_id, Json(it.server.clone()));
        let rating = |it: Rating| (it.mu, it.sigma, it.games);
        match event {
            Event::Opened(ticket) => Self::Opened(StoredTicket::new(ticket, lists)),
            Event::Changed(ticket) => Self::Changed(StoredTicket::new(ticket, lists)),
            Event::Repeated(id) => Self::Repeated(id.clone()),
            Event::PingsUsed(vectors) => Self::PingsUsed(vectors.clone()),
            Event::Match { record, tickets } => Self::Match(
                StoredMatch::new(record, lists),
                tickets.iter().map(StoredProgress::new).collect(),
            ),
            Event::Rated {
                record,
                by,
                ranks,
                changes,
                season,
            } => Self::Rated {
                record: StoredMatch::new(record, lists),
                by: *by,
                ranks: ranks.clone(),
                changes: Vec::from_iter(
                    changes
                        .iter()
                        .map(|it| (rating(it.before), rating(it.after))),
                ),
                season: *season,
            },
            Event::ReportRefused {
                by,
                match_id,
                reason,
            } => Self::ReportRefused(*by, *match_id, Json(reason.clone())),
            Event::Cooldown(cooldown) => Self::Cooldown {
                player: cooldown.player.clone(),
                since: cooldown.since,
                until: cooldown.until,
            },
            Event::Outlook(id, it) => Self::Outlook(id.clone(), it.estimate, Json(it.limit)),
            Event::Release(it) => Self::Release(release(it)),
            Event::Released(it) => Self::Released(release(it)),
            Event::RestoredTicket(it) => Self::RestoredTicket(StoredTicket::new(it, lists)),
            Event::RestoredMatch(it) => Self::RestoredMatch(StoredMatch::new(it, lists)),
            Event::RestoredLatest(player, ticket) => {
                Self::RestoredLatest(player.clone(), StoredTicket::new(ticket, lists))
            }
        }
    }

    fn load(self, lists: &RegionLists) -> Result<Event, Invalid> {
        let release = |StoredRelease(queue, match_id, Json(server))| {
            Box::new(Release {
                queue,
                match_id,
                server,
            })
        };
        let rating = |(mu, sigma, games)| Rating { mu, sigma, games };
        Ok(match self {
            Self::Opened(ticket) => Event::Opened(ticket.load(lists)?),
            Self::Changed(ticket) => Event::Changed(ticket.load(lists)?),
            Self::Repeated(id) => Event::Repeated(id),
            Self::PingsUsed(vectors) => Event::PingsUsed(vectors),
            Self::Match(record, tickets) => {
                let record = record.load(lists)?;
                let ticket = |(progress, it): (StoredProgress, &MatchedTicket)| {
                    progress.load(it.id.clone(), record.game.queue.clone(), it.party.clone())
                };
                let tickets = tickets.into_iter().zip(record.game.tickets()).map(ticket);
                let tickets = tickets.collect::<Result<_, _>>()?;
                Event::Match { record, tickets }
            }
            Self::Rated {
                record,
                by,
                ranks,
                changes,
                season,
            } => {
                let record = record.load(lists)?;
                let change = |((before, after), player): (_, &Member)| RatingChange {
                    player: player.id.clone(),
                    before: rating(before),
                    after: rating(after),
                };
                let changes = changes.into_iter().zip(record.game.players());
                Event::Rated {
                    changes: changes.map(change).collect(),
                    record,
                    by,
                    ranks,
                    season,
                }
            }
            Self::ReportRefused(by, match_id, Json(reason)) => Event::ReportRefused {
                by,
                match_id,
                reason,
            },
            Self::Cooldown {
                player,
                since,
                until,
            } => Event::Cooldown(Cooldown {
                player,
                since,
                until,
            }),
            Self::Outlook(id, estimate, Json(limit)) => {
                Event::Outlook(id, Outlook { estimate, limit })
            }
            Self::Release(it) => Event::Release(release(it)),
            Self::Released(it) => Event::Released(release(it)),
            Self::RestoredTicket(ticket) => Event::RestoredTicket(ticket.load(lists)?),
            Self::RestoredMatch(record) => Event::RestoredMatch(record.load(lists)?),
            Self::RestoredLatest(player, it) => Event::RestoredLatest(player, it.load(lists)?),
        })
    }
}
