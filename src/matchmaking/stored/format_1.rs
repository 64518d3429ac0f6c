//! Turns the keyed JSON records of storage format 1 into events.
//!
//! The store's migration leaves those records in place and marks the checkpoint as upgrading. Each
//! call here takes a page of them, and deletes it in the transaction that appends its events. So
//! the upgrade can be killed at any moment, and any node carries on with it.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, de::DeserializeOwned};
use uuid::Uuid;

use crate::{
    NodeId, PlayerId, RegionId, StoreError, Timestamp,
    matchmaking::{
        CallOff, Match, QueueId, Ticket, TicketId, TicketRefusal,
        event::{Cooldown, Event, Release},
        match_record::{GameServer, MatchRecord, Phase, Placement},
        protocol::{Report, Request, Submission},
    },
    store::{Changes, Record, Table, Transaction},
};

const REQUESTS: Table<OldRequestRow> = Table::new("match_request");
const LATEST: Table<TicketId> = Table::new("match_latest");
const TICKETS: Table<Ticket> = Table::new("match_ticket");
const MATCHES: Table<OldMatch> = Table::new("match");
const COOLDOWNS: Table<OldCooldown> = Table::new("match_cooldown");
const VECTORS: Table<Uuid> = Table::new("match_ping_vector");
const RELEASES: Table<OldRelease> = Table::new("match_release");

/// What one page of records has become.
#[derive(Default)]
pub struct Page {
    pub events: Vec<Event>,
    /// Each with the name of its lease.
    pub requests: Vec<(String, Vec<Request>)>,
}

/// Takes up to `limit` records, or gives `None` when none is left.
pub fn take_page(
    tx: &mut Transaction,
    changes: &mut Changes,
    now: Timestamp,
    limit: usize,
) -> Result<Option<Page>, StoreError> {
    let mut source = Source {
        tx,
        changes,
        room: limit,
    };
    let mut page = Page::default();
    for Record { value, .. } in source.take(&REQUESTS)? {
        let requests = value.requests.into_iter().filter_map(OldRequest::upgrade);
        page.requests.push((value.lease, requests.collect()));
    }
    // These come before the tickets, which they name.
    let latest = source.take(&LATEST)?;
    let tickets = source.tx.get(&TICKETS, latest.iter().map(|it| &it.value))?;
    let tickets: HashMap<_, _> = tickets.into_iter().map(|it| (it.key, it.value)).collect();
    page.events.extend(latest.into_iter().filter_map(|latest| {
        let ticket = tickets.get(latest.value.as_str())?;
        let player = ticket.players().find(|it| it.as_str() == latest.key)?;
        let closed = !ticket.status().is_live();
        closed.then(|| Event::RestoredLatest(player.clone(), ticket.clone()))
    }));
    source.convert(&TICKETS, &mut page, Event::RestoredTicket)?;
    source.convert(&MATCHES, &mut page, OldMatch::upgrade)?;
    source.convert(&COOLDOWNS, &mut page, |OldCooldown { player, until }| {
        Event::Cooldown(Cooldown {
            player,
            since: now,
            until,
        })
    })?;
    source.convert(&VECTORS, &mut page, |id| Event::PingsUsed(vec![id]))?;
    source.convert(&RELEASES, &mut page, |old| {
        Event::Release(Box::new(Release {
            queue: old.queue,
            match_id: old.match_id,
            server: old.server,
        }))
    })?;
    Ok((source.room < limit).then_some(page))
}

struct Source<'a, 't> {
    tx: &'a mut Transaction<'t>,
    changes: &'a mut Changes,
    /// How many more records this page may take.
    room: usize,
}

impl Source<'_, '_> {
    fn take<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
    ) -> Result<Vec<Record<T>>, StoreError> {
        let records = self.tx.first(table, self.room)?;
        self.room -= records.len();
        (records.iter()).for_each(|record| self.changes.clear(table, &record.key));
        Ok(records)
    }

    fn convert<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        page: &mut Page,
        upgrade: impl Fn(T) -> Event,
    ) -> Result<(), StoreError> {
        let records = self.take(table)?.into_iter();
        page.events.extend(records.map(|it| upgrade(it.value)));
        Ok(())
    }
}

#[derive(Deserialize)]
struct OldCooldown {
    player: PlayerId,
    until: Timestamp,
}

#[derive(Deserialize)]
struct OldRelease {
    queue: QueueId,
    match_id: Uuid,
    server: GameServer,
}

#[derive(Deserialize)]
struct OldMatch {
    game: Arc<Match>,
    revision: u32,
    phase: OldPhase,
    #[serde(default)]
    placement: OldPlacement,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldPhase {
    ReadyCheck,
    Allocating,
    Started,
    Finished,
    CalledOff(CallOff),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldPlacement {
    other_regions: Vec<RegionId>,
    attempts: u32,
    failed: Vec<GameServer>,
    server: Option<Box<GameServer>>,
}

impl OldMatch {
    fn upgrade(self) -> Event {
        Event::RestoredMatch(Box::new(MatchRecord {
            started_at: self.game.at,
            backfill: None,
            longest_wait: None,
            game: self.game,
            revision: self.revision,
            phase: match self.phase {
                OldPhase::ReadyCheck => Phase::ReadyCheck,
                OldPhase::Allocating => Phase::Allocating,
                OldPhase::Started => Phase::Started,
                OldPhase::Finished => Phase::Finished,
                OldPhase::CalledOff(why) => Phase::CalledOff(why),
            },
            placement: Placement {
                other_regions: self.placement.other_regions,
                attempts: self.placement.attempts,
                failed: self.placement.failed,
                server: self.placement.server,
            },
        }))
    }
}

/// A row of requests that were waiting, as the migration wraps it.
#[derive(Deserialize)]
struct OldRequestRow {
    lease: String,
    requests: Vec<OldRequest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldRequest {
    Submit {
        ticket: Ticket,
        #[serde(default)]
        vectors: Vec<(PlayerId, Uuid)>,
        refusal: Option<Box<TicketRefusal>>,
    },
    Cancel {
        ticket: TicketId,
        offered: Option<Uuid>,
    },
    Answer {
        match_id: Uuid,
        player: PlayerId,
        accept: bool,
    },
    Report {
        by: NodeId,
        match_id: Uuid,
        report: OldReport,
    },
    Arrive {},
    Leave {},
    Alive {},
    Outlook(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldReport {
    Ranks(Vec<u32>),
    NoShow(Vec<PlayerId>),
}

impl OldRequest {
    /// Requests about presence and outlooks are dropped, since their nodes have all stopped.
    fn upgrade(self) -> Option<Request> {
        Some(match self {
            Self::Submit {
                ticket,
                vectors,
                refusal,
            } => Request::Submit(Submission {
                ticket,
                vectors,
                refusal,
            }),
            Self::Cancel { ticket, offered } => Request::Cancel { ticket, offered },
            Self::Answer {
                match_id,
                player,
                accept,
            } => Request::AnswerReadyCheck {
                match_id,
                player,
                accept,
            },
            Self::Report {
                by,
                match_id,
                report,
            } => Request::Report {
                by,
                match_id,
                report: match report {
                    OldReport::Ranks(ranks) => Report::Ranks(ranks),
                    OldReport::NoShow(players) => Report::NoShow(players, Timestamp::default()),
                },
            },
            Self::Arrive {} | Self::Leave {} | Self::Alive {} | Self::Outlook(_) => return None,
        })
    }
}
