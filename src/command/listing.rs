//! Lists that come from the database, a page at a time.

use super::{
    lookup::Lookup,
    phrase::{Phrase, Wording, phrase},
};
use crate::{
    clock::Timestamp,
    inspect::{self, OpenTicket, PastTrade, PooledPokemon, TicketState},
    store::{StoreError, Transaction},
    trade::{Cause, WriteOff},
};

const PAGE_LINES: usize = 8;
/// A list that has no pages stops here.
const MAX_LINES: usize = 40;

impl Lookup {
    /// Runs on the store's worker.
    pub fn read(self, tx: &mut Transaction, now: Timestamp) -> Result<Vec<Phrase>, StoreError> {
        let ticket = |ticket: &OpenTicket| open_ticket(ticket, now);
        Ok(match self {
            Self::History(player, page) => {
                let trades = inspect::history(tx, &player)?;
                paged("history", &trades, page, |trade| past_trade(trade, now))
            }
            Self::Queue(channel, page) => {
                paged("admin", &inspect::queue(tx, Some(&channel))?, page, ticket)
            }
            Self::Stuck(page) => {
                let stuck = inspect::stuck(tx, now, OpenTicket::STUCK_AFTER)?;
                paged("admin", &stuck, page, ticket)
            }
            Self::Pool(pool, page) => {
                paged("admin", &inspect::pool(tx, Some(&pool))?, page, pool_item)
            }
            Self::DryRun(action) => match &*inspect::dry_run(tx, &action)? {
                [] => vec![phrase!("admin.none")],
                write_offs => {
                    let mut lines = abridged(write_offs.iter().flat_map(write_off));
                    if lines.len() > MAX_LINES {
                        lines.push(phrase!("admin.full_list"));
                    }
                    lines.push(phrase!("admin.confirm"));
                    lines
                }
            },
        })
    }
}

/// The first lines, and a count of the rest.
pub(super) fn abridged(mut all: impl Iterator<Item = Phrase>) -> Vec<Phrase> {
    let mut lines = Vec::from_iter(all.by_ref().take(MAX_LINES));
    let more = all.count();
    lines.extend((more > 0).then(|| phrase!("more", count = more)));
    lines
}

/// A title and one page. A page past the end is the last one.
fn paged<T>(kind: &str, items: &[T], page: usize, line: impl Fn(&T) -> Phrase) -> Vec<Phrase> {
    if items.is_empty() {
        return vec![phrase!(format!("{kind}.none"))];
    }
    let (count, pages) = (items.len(), items.len().div_ceil(PAGE_LINES));
    let (key, page) = (format!("{kind}.title"), page.clamp(1, pages));
    let title = phrase!(key, count = count, page = page, pages = pages);
    let shown = items.iter().skip((page - 1) * PAGE_LINES).take(PAGE_LINES);
    [title].into_iter().chain(shown.map(line)).collect()
}

fn past_trade(trade: &PastTrade, now: Timestamp) -> Phrase {
    let outcome = &trade.outcome;
    let (time, sent, received) = (now - outcome.decided_at, &outcome.sent, &outcome.received);
    match &outcome.cause {
        _ if trade.is_secret() => phrase!("history.hidden", time = time, sent = sent),
        Cause::PlayerTrade { partner } => phrase!(
            "history.player_trade",
            time = time,
            sent = sent,
            received = received,
            partner = partner,
        ),
        Cause::PoolTrade { .. } => phrase!(
            "history.pool_trade",
            time = time,
            sent = sent,
            received = received,
        ),
        Cause::Cancel => phrase!("history.cancel", time = time, sent = sent),
        Cause::Refusal(_) | Cause::Return(_) => phrase!("history.return", time = time, sent = sent),
    }
}

fn open_ticket(ticket: &OpenTicket, now: Timestamp) -> Phrase {
    let key = match ticket.state {
        TicketState::Queued => "admin.queued",
        TicketState::Ready | TicketState::Unclaimed => "admin.ready",
    };
    phrase!(
        key,
        id = ticket.offered.id,
        pokemon = ticket.offered,
        player = ticket.player,
        channel = ticket.channel,
        time = now - ticket.since,
    )
}

fn pool_item(item: &PooledPokemon) -> Phrase {
    let (id, pokemon) = (&item.pokemon.id, &item.pokemon);
    match &item.depositor {
        Some(player) => phrase!("admin.deposit", id = id, pokemon = pokemon, player = player),
        None => phrase!("admin.seed", id = id, pokemon = pokemon),
    }
}

fn write_off(write_off: &WriteOff) -> impl Iterator<Item = Phrase> {
    let WriteOff { copied, lost, .. } = write_off;
    let summary = phrase!(
        "admin.write_off",
        player = write_off.player,
        copied = copied.len(),
        lost = lost.len(),
    );
    let copied = copied.iter().map(|id| phrase!("admin.copied", id = id));
    let lost = lost.iter().map(|id| phrase!("admin.lost", id = id));
    let voided = write_off.assumed_in_save();
    let voided = voided.map(|id| phrase!("admin.voided", id = id));
    [summary]
        .into_iter()
        .chain(copied)
        .chain(lost)
        .chain(voided)
}
