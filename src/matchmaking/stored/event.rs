//! An event as it is stored.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use uuid::Uuid;

use super::{
    matches::StoredMatch,
    row::{self, Invalid, Json, RegionLists},
    ticket::{RatingNumbers, StoredProgress, StoredTicket},
};
use crate::{
    NodeId, PlayerId, Timestamp,
    matchmaking::{
        Limit, MatchChange, MatchedTicket, Outlook, QueueId, RatingChange, ReportRefusal, TicketId,
        admin::Restrictions,
        event::{Cooldown, Event, Release},
        match_record::GameServer,
        matches::Participant,
        wait::QueueWait,
    },
    store::Stored,
};

#[derive(Serialize, Deserialize)]
#[expect(
    clippy::large_enum_variant,
    reason = "there is one at a time, on the stack"
)]
enum StoredEvent {
    Opened(StoredTicket),
    Changed(StoredTicket),
    Repeated(TicketId),
    PingsUsed(Vec<Uuid>),
    /// With none of the match's tickets or with all of them, in its order.
    Match(StoredMatch, SmallVec<[StoredProgress; 2]>),
    Revised(StoredMatch, Json<MatchChange>, Vec<StoredTicket>),
    Rated {
        record: StoredMatch,
        by: NodeId,
        ranks: SmallVec<[u32; 4]>,
        /// Each participant's rating before and after, in the match's order.
        changes: SmallVec<[(RatingNumbers, RatingNumbers); 2]>,
        per_role: bool,
        /// `None` stands for the match's queue.
        ladder: Option<QueueId>,
        season: u32,
    },
    ReportRefused {
        by: NodeId,
        match_id: Uuid,
        reason: Json<ReportRefusal>,
        is_final: bool,
    },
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
    CooldownCleared(PlayerId),
    Restricted(Json<Arc<Restrictions>>),
    Explained(Uuid, Json<Option<Box<QueueWait>>>),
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
        match event {
            Event::Opened(ticket) => Self::Opened(StoredTicket::new(ticket, lists)),
            Event::Changed(ticket) => Self::Changed(StoredTicket::new(ticket, lists)),
            Event::Repeated(id) => Self::Repeated(id.clone()),
            Event::PingsUsed(vectors) => Self::PingsUsed(vectors.clone()),
            Event::Match { record, tickets } => Self::Match(
                StoredMatch::new(record, lists),
                tickets.iter().map(StoredProgress::new).collect(),
            ),
            Event::Revised {
                record,
                change,
                tickets,
            } => Self::Revised(
                StoredMatch::new(record, lists),
                Json(change.clone()),
                Vec::from_iter(tickets.iter().map(|it| StoredTicket::new(it, lists))),
            ),
            Event::Rated {
                record,
                by,
                ranks,
                changes,
                ladder,
                season,
            } => Self::Rated {
                record: StoredMatch::new(record, lists),
                by: *by,
                ranks: ranks[..].into(),
                changes: (changes.iter().map(|it| (it.before.into(), it.after.into()))).collect(),
                per_role: changes.iter().any(|change| change.role.is_some()),
                ladder: (*ladder != record.game.queue).then(|| ladder.clone()),
                season: *season,
            },
            Event::ReportRefused {
                by,
                match_id,
                reason,
                is_final,
            } => Self::ReportRefused {
                by: *by,
                match_id: *match_id,
                reason: Json(reason.clone()),
                is_final: *is_final,
            },
            Event::Cooldown(cooldown) => Self::Cooldown {
                player: cooldown.player.clone(),
                since: cooldown.since,
                until: cooldown.until,
            },
            Event::CooldownCleared(player) => Self::CooldownCleared(player.clone()),
            Event::Restricted(all) => Self::Restricted(Json(all.clone())),
            Event::Explained(question, wait) => Self::Explained(*question, Json(wait.clone())),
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
            Self::Revised(record, Json(change), tickets) => {
                let tickets = tickets.into_iter().map(|ticket| ticket.load(lists));
                Event::Revised {
                    record: record.load(lists)?,
                    change,
                    tickets: tickets.collect::<Result<_, _>>()?,
                }
            }
            Self::Rated {
                record,
                by,
                ranks,
                changes,
                per_role,
                ladder,
                season,
            } => {
                let record = record.load(lists)?;
                let change = |((before, after), it): ((_, _), Participant)| RatingChange {
                    player: it.player.id.clone(),
                    role: it.role.filter(|_| per_role).cloned(),
                    before: RatingNumbers::into(before),
                    after: RatingNumbers::into(after),
                };
                let changes = changes.into_iter().zip(record.game.participants());
                Event::Rated {
                    changes: changes.map(change).collect(),
                    ladder: ladder.unwrap_or_else(|| record.game.queue.clone()),
                    record,
                    by,
                    ranks: ranks.into_vec(),
                    season,
                }
            }
            Self::ReportRefused {
                by,
                match_id,
                reason: Json(reason),
                is_final,
            } => Event::ReportRefused {
                by,
                match_id,
                reason,
                is_final,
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
            Self::CooldownCleared(player) => Event::CooldownCleared(player),
            Self::Restricted(Json(all)) => Event::Restricted(all),
            Self::Explained(question, Json(wait)) => Event::Explained(question, wait),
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
