//! All that is on record about one player.

use std::collections::BTreeMap;

use super::{
    Inspector,
    tickets::{ClaimedTickets, OpenTicket},
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    store::{StoreError, Transaction},
    trade::{
        Ban, ChannelId, DailyUse, PastTrade,
        history::history_page,
        records::{BANS, COOLDOWNS, HISTORY, LINKS, LIVE, ROLLBACKS, TALLIES},
    },
};

/// One player's standing in trading, whether or not they are online.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayerOverview {
    /// Their waiting entries and undelivered results, oldest first.
    pub tickets: Vec<OpenTicket>,
    /// When each of their running cooldowns ends.
    pub cooldowns: BTreeMap<ChannelId, Timestamp>,
    /// How much of each daily limit they have used.
    pub daily: BTreeMap<ChannelId, DailyUse>,
    /// In each channel with `pity`, how many draws in a row had none of its labels.
    pub unlucky_draws: BTreeMap<ChannelId, u32>,
    /// Their ban.
    pub ban: Option<Ban>,
    /// The other accounts of the same person.
    pub linked: Vec<PlayerId>,
    /// Whether they were last seen with a rolled-back save.
    pub rolled_back: bool,
    /// Their newest decided deposits, newest first.
    pub history: Vec<PastTrade>,
    /// How many deposits their whole history has.
    pub history_length: usize,
}

impl Inspector {
    /// A player's standing at the time `now`, with the newest `history` of their deposits.
    pub fn player(
        &mut self,
        id: &PlayerId,
        now: Timestamp,
        history: u32,
    ) -> Result<PlayerOverview, StoreError> {
        self.session
            .read(|tx| player(tx, id, now, history as usize))
    }
}

pub(crate) fn player(
    tx: &mut Transaction,
    id: &PlayerId,
    now: Timestamp,
    history: usize,
) -> Result<PlayerOverview, StoreError> {
    let live = tx.owned_by(&LIVE, [id])?.into_iter();
    let claimed = ClaimedTickets::read(tx)?;
    let cooldowns = tx
        .get(&COOLDOWNS, [id])?
        .into_iter()
        .flat_map(|row| row.value);
    let cooldowns =
        cooldowns.map(|it| (it.channel.clone(), it.countdown().corrected(now).ends_at()));
    let accounts = tx.get(&LINKS, [id])?.into_iter().flat_map(|row| row.value);
    let mut overview = PlayerOverview {
        tickets: live
            .map(|row| OpenTicket::of(row.value, &claimed))
            .collect(),
        cooldowns: cooldowns.filter(|(_, end)| *end > now).collect(),
        ban: tx.get(&BANS, [id])?.pop().map(|row| row.value.0),
        linked: accounts.filter(|account| account != id).collect(),
        rolled_back: !tx.get(&ROLLBACKS, [id])?.is_empty(),
        history: history_page(tx, id, 0, history)?,
        history_length: tx.count_owned(&HISTORY, id.as_str())?,
        ..PlayerOverview::default()
    };
    for tally in tx
        .get(&TALLIES, [id])?
        .into_iter()
        .flat_map(|row| row.value)
    {
        if let Some(today) = tally.counts.today.filter(|it| it.is_current(now)) {
            overview.daily.insert(tally.channel.clone(), today);
        }
        if let draws @ 1.. = tally.counts.unlucky_draws {
            overview.unlucky_draws.insert(tally.channel, draws);
        }
    }
    Ok(overview)
}
