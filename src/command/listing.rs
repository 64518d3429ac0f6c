//! Lists that come from the database, a page at a time.

use super::{
    grammar::Lookup,
    overview::{self, open_ticket},
    page::{MAX_LINES, PAGE_LINES, Page, abridged},
    phrase::{Phrase, Wording, phrase},
};
use crate::{
    clock::Timestamp,
    inspect::{self, OpenTicket, PastTrade, PooledPokemon, ReportScan, Scan, TradeReport},
    store::{StoreError, Transaction},
    trade::{Cause, WriteOff, records::HISTORY},
};

const DAY_MILLIS: u64 = 86_400_000;

/// A lookup, and what it has found so far.
pub(super) struct Listing {
    lookup: Lookup,
    tickets: Scan<OpenTicket>,
    pooled: Scan<PooledPokemon>,
    report: Option<ReportScan>,
}

impl Listing {
    pub fn new(lookup: Lookup) -> Self {
        Self {
            lookup,
            tickets: Scan::default(),
            pooled: Scan::default(),
            report: None,
        }
    }

    /// Runs on the store's worker, and gives the lines once it has read all that it needs.
    pub fn read_next_step(
        &mut self,
        tx: &mut Transaction,
        now: Timestamp,
    ) -> Result<Option<Vec<Phrase>>, StoreError> {
        let ticket = |ticket: &OpenTicket| open_ticket(ticket, now);
        Ok(match &self.lookup {
            Lookup::History(player, page) => {
                let page = Page::new(*page, tx.count_owned(&HISTORY, player.as_str())?);
                let trades = inspect::history_page(tx, player, page.skipped(), PAGE_LINES)?;
                Some(page.titled("history", trades.iter().map(|trade| past_trade(trade, now))))
            }
            Lookup::Queue(channel, page) => {
                let queued = inspect::queue(tx, &mut self.tickets, Some(channel))?;
                queued.map(|queued| Page::of("admin", &queued, *page, ticket))
            }
            Lookup::Stuck(page) => {
                let stuck = inspect::stuck(tx, &mut self.tickets, now, OpenTicket::STUCK_AFTER)?;
                stuck.map(|stuck| Page::of("admin", &stuck, *page, ticket))
            }
            Lookup::Pool(pool, page) => {
                let pooled = inspect::pool(tx, &mut self.pooled, Some(pool))?;
                pooled.map(|pooled| Page::of("admin", &pooled, *page, pool_item))
            }
            Lookup::Player(player) => {
                let found = inspect::player(tx, player, now, PAGE_LINES)?;
                Some(overview::lines(player, &found, now))
            }
            Lookup::Report(days) => {
                let since = now
                    .as_millis()
                    .saturating_sub(u64::from(*days) * DAY_MILLIS);
                let start = || ReportScan::new(Timestamp::from_millis(since), PAGE_LINES);
                let found = self.report.get_or_insert_with(start).step(tx)?;
                found.map(|found| report(&found, *days))
            }
            Lookup::DryRun(action) => Some(dry_run(&inspect::dry_run(tx, action)?)),
        })
    }
}

fn report(report: &TradeReport, days: u32) -> Vec<Phrase> {
    let pairs = report.pairs.iter().map(|pair| {
        let [first, second] = &pair.players;
        phrase!(
            "admin.report.pair",
            first = first,
            second = second,
            direct = pair.direct,
            pooled = pair.through_pools
        )
    });
    let species = report.species.iter();
    let species = species.map(|it| {
        phrase!(
            "admin.report.species",
            species = it.species,
            count = it.offers
        )
    });
    let title = phrase!("admin.report.title", count = report.trades, days = days);
    [title].into_iter().chain(pairs).chain(species).collect()
}

fn dry_run(write_offs: &[WriteOff]) -> Vec<Phrase> {
    if write_offs.is_empty() {
        return vec![phrase!("admin.none")];
    }
    let mut lines = abridged(write_offs.iter().flat_map(write_off));
    if lines.len() > MAX_LINES {
        lines.push(phrase!("admin.full_list"));
    }
    lines.push(phrase!("admin.confirm"));
    lines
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
            partner = Phrase::Player(partner.clone()),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        command::Reply,
        prelude::*,
        store::{Access, Changes, Session, Table},
        testing::{TestApp, TestBed},
        trade::records::{POOLED, Pooled},
    };

    fn start() -> TestApp {
        TestBed::default().start(|app| {
            let channels = Channels::from_ron(r#"(channels: [(id: "main", cooldown_seconds: 0)])"#);
            let trading = TradePlugin::new(channels.unwrap());
            app.add_plugins((trading, PartyPlugin::default(), CommandPlugin::default()));
        })
    }

    fn session(app: &TestApp) -> Session {
        Session::new(app.bed().database().clone(), Access::Write)
    }

    #[test]
    fn a_page_of_history_reads_no_other_page() {
        let mut app = start();
        let ash = app.join("ash");
        let abra = app.give(ash, "abra");
        for _ in 0..PAGE_LINES {
            app.send(TradeRequest::submit(ash, abra.clone()));
            app.send(TradeRequest::cancel(ash));
        }
        // This oldest record cannot be decoded, which shows whether it is read.
        let mut changes = Changes::default();
        changes.put(&Table::owned("trade.history", |()| "ash"), 0, &());
        session(&app).write(|tx| tx.apply(changes)).unwrap();

        let replies = app.record::<Reply>();
        for (page, first_line) in [(1, "history.title"), (2, "error.unreadable")] {
            app.send(ChatLine::new(ash, format!("/wt history {page}")));
            assert_eq!(replies.take()[0].key(), first_line);
        }
    }

    #[test]
    fn a_long_list_is_read_in_several_transactions() {
        let app = start();
        let pool: crate::trade::PoolId = "box".parse().unwrap();
        let mut changes = Changes::default();
        for id in 0..3000 {
            let item = Pooled {
                pool: pool.clone(),
                pokemon: Pokemon::new(id.into(), "abra", 5).into(),
                depositor: None,
                joined_at: Timestamp::default(),
            };
            changes.put(&POOLED, id, &item);
        }
        let mut session = session(&app);
        session.write(|tx| tx.apply(changes)).unwrap();

        let mut listing = Listing::new(Lookup::Pool(pool, 1));
        let mut step = || session.read(|tx| listing.read_next_step(tx, Timestamp::default()));
        assert!(step().unwrap().is_none());
        let title = step().unwrap().unwrap().remove(0);
        let title = title.render(app.world().resource(), &|text| text);
        assert_eq!(title, "3000 in all (page 1 of 375):");
    }
}
