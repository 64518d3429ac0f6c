//! Puts all that is on record about one player into words, for an admin.

use super::{
    page::abridged,
    phrase::{Phrase, Wording, phrase},
};
use crate::{
    clock::Timestamp,
    inspect::{OpenTicket, PastTrade, PlayerOverview, TicketState},
    player::PlayerId,
    trade::Cause,
};

pub(super) fn lines(player: &PlayerId, found: &PlayerOverview, now: Timestamp) -> Vec<Phrase> {
    let mut lines = vec![phrase!(
        "admin.player.title",
        player = player,
        open = found.tickets.len(),
        ended = found.history_length
    )];
    lines.extend(found.ban.iter().map(|ban| {
        let reason = ban
            .reason
            .as_deref()
            .map_or(phrase!("admin.player.no_reason"), str::wording);
        phrase!(
            "admin.player.ban",
            by = ban.by,
            time = now - ban.since,
            reason = reason
        )
    }));
    if !found.linked.is_empty() {
        let accounts = Vec::from_iter(found.linked.iter().map(PlayerId::as_str));
        lines.push(phrase!(
            "admin.player.linked",
            accounts = accounts.join(", ")
        ));
    }
    lines.extend(
        found
            .rolled_back
            .then(|| phrase!("admin.player.rolled_back")),
    );
    lines.extend(abridged(
        found.tickets.iter().map(|it| open_ticket(it, now)),
    ));
    lines.extend(found.cooldowns.iter().map(|(channel, end)| {
        phrase!(
            "admin.player.cooldown",
            channel = channel,
            time = *end - now
        )
    }));
    lines.extend(found.daily.iter().map(|(channel, used)| {
        let limit = used.limit.map_or("-".wording(), |limit| limit.wording());
        phrase!(
            "admin.player.daily",
            channel = channel,
            count = used.offers,
            limit = limit
        )
    }));
    lines.extend(
        found.unlucky_draws.iter().map(|(channel, count)| {
            phrase!("admin.player.unlucky", channel = channel, count = count)
        }),
    );
    lines.extend(found.history.iter().map(|trade| past_trade(trade, now)));
    lines
}

pub(super) fn open_ticket(ticket: &OpenTicket, now: Timestamp) -> Phrase {
    let key = match ticket.state {
        TicketState::Queued => "admin.queued",
        TicketState::Ready | TicketState::Unclaimed => "admin.ready",
    };
    let line = phrase!(
        key,
        id = ticket.offered.id,
        pokemon = ticket.offered,
        player = ticket.player,
        channel = ticket.channel,
        time = now - ticket.since,
    );
    line.with_wish(ticket.wish.as_ref())
}

/// A hidden result stays hidden, since admins play too.
fn past_trade(trade: &PastTrade, now: Timestamp) -> Phrase {
    let outcome = &trade.outcome;
    let traded_to = |partner: Phrase| {
        let received = &outcome.received;
        phrase!(
            "admin.player.traded",
            partner = partner,
            received = received,
            id = received.id
        )
    };
    let fate = match &outcome.cause {
        _ if trade.is_secret() => phrase!("admin.player.hidden"),
        Cause::PlayerTrade { partner } => traded_to(partner.wording()),
        Cause::PoolTrade { pool, .. } => {
            traded_to(phrase!("admin.player.pool", pool = pool.as_str()))
        }
        Cause::Cancel => phrase!("admin.player.cancelled"),
        Cause::Refusal(_) | Cause::Return(_) => phrase!("admin.player.returned"),
    };
    phrase!(
        "admin.player.trade",
        time = now - outcome.decided_at,
        channel = outcome.channel,
        sent = outcome.sent,
        id = outcome.sent.id,
        fate = fate,
    )
}
