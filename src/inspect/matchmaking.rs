//! Matchmaking's tickets: one player's, those that wait longest, and a period's as a ticket file.

use std::ops::Range;

use super::Inspector;
use crate::{
    PlayerId, StoreError, Timestamp,
    matchmaking::{
        QueueId, Ticket,
        operator::{PlayerTickets, TicketExport, longest_waiting, player_tickets},
    },
};

impl Inspector {
    /// A player's cooldown at the time `now`, and their tickets from `since` on, as far as the
    /// queues' `history_seconds` reach. Their latest ticket is given even if it is older.
    ///
    /// It reads through the events of that period.
    pub fn player_tickets(
        &mut self,
        player: &PlayerId,
        since: Timestamp,
        now: Timestamp,
    ) -> Result<PlayerTickets, StoreError> {
        (self.session).read(|tx| player_tickets(tx, player, (since, now)))
    }

    /// Up to `count` of the live tickets of one queue or of all, the longest wait first. It reads
    /// as much as a node does when it starts.
    pub fn longest_waiting(
        &mut self,
        queue: Option<&QueueId>,
        count: usize,
    ) -> Result<Vec<Ticket>, StoreError> {
        self.session.read(|tx| longest_waiting(tx, queue, count))
    }

    /// The lines of a ticket file for `wonder match`, with what a queue took in during a period:
    /// its tickets with the ratings that they had then, their cancels, and the leavers.
    ///
    /// It reads a page at a time, and ends after an error.
    pub fn export_tickets(
        &mut self,
        queue: &QueueId,
        period: Range<Timestamp>,
    ) -> Result<impl Iterator<Item = Result<String, StoreError>>, StoreError> {
        let export = (self.session).read(|tx| TicketExport::new(tx, queue.clone(), period))?;
        let (mut export, mut page) = (Some(export), Vec::new().into_iter());
        Ok(std::iter::from_fn(move || {
            while page.len() == 0 {
                let mut reading = export.take()?;
                match self.session.read(|tx| reading.next_page(tx)).transpose()? {
                    Ok(lines) => (export, page) = (Some(reading), lines.into_iter()),
                    Err(error) => return Some(Err(error)),
                }
            }
            page.next().map(Ok)
        }))
    }
}
