//! Lists the trade tickets that have not ended: those in the queues, and those that are stuck.

use std::{sync::Arc, time::Duration};

use serde::Serialize;

use super::{Inspector, Scan, scan::Step};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::Pokemon,
    store::{StoreError, Transaction},
    trade::{
        ChannelId, ClaimTicketId, OfferId, Wish,
        records::{LIVE, Live, PAUSED, REVEALED, ROLLBACKS},
    },
};

/// A ticket that has not ended. It never tells its result, which may be hidden.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OpenTicket {
    /// Its id.
    pub ticket: ClaimTicketId,
    /// The game's id for it, if it was offered over HTTP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offer: Option<OfferId>,
    /// Its owner.
    pub player: PlayerId,
    /// Where the offer was made.
    pub channel: ChannelId,
    /// What was offered.
    pub offered: Arc<Pokemon>,
    /// What its owner wants in return, while it is queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wish: Option<Wish>,
    /// What it waits for.
    pub state: TicketState,
    /// Since when it has been in that state.
    pub since: Timestamp,
}

/// What an [`OpenTicket`] waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TicketState {
    /// A partner.
    Queued,
    /// Its owner, who is offline, has no room or has not been saved.
    Ready,
    /// Its owner's claim.
    Unclaimed,
}

/// The tickets whose hidden result a remote game has claimed, and has yet to settle.
pub(super) struct ClaimedTickets(foldhash::HashSet<String>);

impl ClaimedTickets {
    pub fn read(tx: &mut Transaction) -> Result<Self, StoreError> {
        let mut tickets = foldhash::HashSet::default();
        tx.scan(&REVEALED, |row| _ = tickets.insert(row.key))?;
        Ok(Self(tickets))
    }
}

impl OpenTicket {
    /// How long a ticket waits before the admin commands list it as stuck.
    pub const STUCK_AFTER: Duration = Duration::from_secs(3600);

    pub(super) fn of(live: Live, claimed: &ClaimedTickets) -> Self {
        let (ticket, player) = (live.ticket(), live.player().clone());
        let (channel, offered, state, since) = match &live {
            Live::Queued(offer) => {
                let state = TicketState::Queued;
                (&offer.channel, &offer.pokemon, state, offer.queued_at)
            }
            Live::Ready(outcome) => {
                let state = if outcome.hidden && !claimed.0.contains(&ticket.to_string()) {
                    TicketState::Unclaimed
                } else {
                    TicketState::Ready
                };
                (&outcome.channel, &outcome.sent, state, outcome.decided_at)
            }
        };
        Self {
            ticket,
            offer: live.offer_id().cloned(),
            player,
            channel: channel.clone(),
            offered: offered.clone(),
            wish: match &live {
                Live::Queued(offer) => offer.wish.clone(),
                Live::Ready(_) => None,
            },
            state,
            since,
        }
    }
}

impl Inspector {
    /// The entries that wait in one channel, or in all, oldest first.
    pub fn queue(&mut self, only: Option<&ChannelId>) -> Result<Vec<OpenTicket>, StoreError> {
        self.session
            .read(|tx| Scan::run(|scan| queue(tx, scan, only)))
    }

    /// The tickets that have waited for `min_wait` or longer, that wait in a paused channel, or
    /// whose owner's save is rolled back. The oldest comes first.
    pub fn stuck(
        &mut self,
        now: Timestamp,
        min_wait: Duration,
    ) -> Result<Vec<OpenTicket>, StoreError> {
        self.session
            .read(|tx| Scan::run(|scan| stuck(tx, scan, now, min_wait)))
    }
}

pub(crate) fn queue(
    tx: &mut Transaction,
    scan: &mut Scan<OpenTicket>,
    only: Option<&ChannelId>,
) -> Step<OpenTicket> {
    open_tickets(tx, scan, |ticket| {
        ticket.state == TicketState::Queued && only.is_none_or(|only| *only == ticket.channel)
    })
}

pub(crate) fn stuck(
    tx: &mut Transaction,
    scan: &mut Scan<OpenTicket>,
    now: Timestamp,
    min_wait: Duration,
) -> Step<OpenTicket> {
    let paused = tx.all(&PAUSED)?;
    let locked_out = tx.all(&ROLLBACKS)?.into_iter().map(|save| save.0.player);
    let locked_out: foldhash::HashSet<_> = locked_out.collect();
    open_tickets(tx, scan, |ticket| {
        // A ticket from far in the future was stamped by a wrong clock, and its age is unknown.
        (now - ticket.since).max(ticket.since - now) >= min_wait
            || (ticket.state == TicketState::Queued && paused.contains(&ticket.channel))
            || locked_out.contains(&ticket.player)
    })
}

fn open_tickets(
    tx: &mut Transaction,
    scan: &mut Scan<OpenTicket>,
    wanted: impl Fn(&OpenTicket) -> bool,
) -> Step<OpenTicket> {
    let claimed = ClaimedTickets::read(tx)?;
    let select = |live| Some(OpenTicket::of(live, &claimed)).filter(&wanted);
    scan.step(tx, &LIVE, select, |ticket| ticket.since)
}
