//! Reads the next events of both domains from the journal, and writes them as server-sent events.

use std::{io::Write, mem};

use serde::Serialize;

use super::cursor::Cursor;
use crate::{
    StoreError,
    gateway::{
        matchmaking::{MatchView, TicketView},
        offers,
    },
    matchmaking::remote::{self, Update},
    store::Transaction,
    trade::{self, TradeEvent},
};

/// The most events of each domain that a stream holds at once.
const PAGE: usize = 1024;

pub(super) struct Page {
    /// All of its events in one piece, since each piece of a body costs a write to the socket.
    pub text: Vec<u8>,
    /// The place after them, which is also past the events that callers are not shown.
    pub cursor: Cursor,
}

#[derive(Serialize)]
struct Gap {
    domain: &'static str,
}

impl Page {
    pub fn read(tx: &mut Transaction, cursor: Cursor) -> Result<Self, StoreError> {
        let (text, end) = (Vec::new(), Cursor::at_end(tx)?);
        let mut page = Self { text, cursor };
        if cursor.matchmaking != end.matchmaking {
            page.add_matchmaking(tx, end.matchmaking)?;
        }
        if cursor.trading != end.trading {
            page.add_trading(tx, end.trading)?;
        }
        Ok(page)
    }

    fn add_matchmaking(&mut self, tx: &mut Transaction, end: u64) -> Result<(), StoreError> {
        let events = remote::updates(tx, self.cursor.matchmaking, PAGE)?;
        // They have all been deleted, or the id is from a database that has since been restored.
        if events.is_empty() {
            self.skip_matchmaking_to(end);
        }
        for logged in events {
            self.skip_matchmaking_to(logged.number - 1);
            let updates = logged.event.iter().zip(1..);
            for (update, count) in updates.skip(mem::take(&mut self.cursor.updates)) {
                (self.cursor.matchmaking, self.cursor.updates) = match count == logged.event.len() {
                    true => (logged.number, 0),
                    false => (logged.number - 1, count),
                };
                match update {
                    Update::Match(state) => self.add("match", &MatchView::new(state, None)),
                    Update::Ticket(state) => self.add("ticket", &TicketView::from(&state.ticket)),
                }
            }
            self.cursor.matchmaking = logged.number;
        }
        Ok(())
    }

    fn add_trading(&mut self, tx: &mut Transaction, end: u64) -> Result<(), StoreError> {
        let events = tx.events::<TradeEvent>(trade::STREAM, self.cursor.trading, PAGE)?;
        if events.is_empty() {
            self.skip_trading_to(end);
        }
        for logged in events {
            self.skip_trading_to(logged.number - 1);
            self.cursor.trading = logged.number;
            if let Some(offer) = offers::event(&logged.event) {
                self.add("offer", &offer);
            }
        }
        Ok(())
    }

    fn skip_matchmaking_to(&mut self, number: u64) {
        if self.cursor.matchmaking != number {
            (self.cursor.matchmaking, self.cursor.updates) = (number, 0);
            self.add(
                "gap",
                &Gap {
                    domain: "matchmaking",
                },
            );
        }
    }

    fn skip_trading_to(&mut self, number: u64) {
        if self.cursor.trading != number {
            self.cursor.trading = number;
            self.add("gap", &Gap { domain: "trading" });
        }
    }

    /// Adds an event, whose id is the cursor as it now stands.
    fn add(&mut self, name: &'static str, data: &impl Serialize) {
        // JSON has no line break, so one `data` line holds it.
        write!(self.text, "event: {name}\nid: {}\ndata: ", self.cursor).ok();
        serde_json::to_writer(&mut self.text, data).expect("a view is plain data");
        self.text.extend(b"\n\n");
    }
}
