//! Bans players, and links the accounts of one person.
//!
//! Linked accounts each hold the person's whole ban, cooldowns and daily counts, so a check reads only
//! one.

use std::collections::{BTreeMap, BTreeSet};

use super::decisions::{Decisions, Entries};
use crate::{
    player::PlayerId,
    trade::{
        Ban, Cause, ChannelId, DailyUse, ReturnReason, TradeEvent, admin::Verdict,
        records::CooldownRecord,
    },
};

const MAX_REASON_BYTES: usize = 256;
const MAX_ACCOUNTS: usize = 64;

pub(super) fn ban(decisions: &mut Decisions, entries: &Entries, ban: Ban) -> Verdict {
    if ban
        .reason
        .as_ref()
        .is_some_and(|it| it.len() > MAX_REASON_BYTES)
    {
        return Err(format!(
            "a reason can have {MAX_REASON_BYTES} bytes: shorten it"
        ));
    }
    if decisions.coordinator.bans.contains_key(&ban.player) {
        return Err(format!("{} is banned already", ban.player));
    }
    let accounts = decisions.coordinator.accounts(&ban.player).to_vec();
    let returned = extend_ban(decisions, entries, &ban, &accounts);
    Ok(format!(
        "banned {}; entries sent back: {returned}",
        listed(&accounts)
    ))
}

pub(super) fn unban(decisions: &mut Decisions, player: &PlayerId) -> Verdict {
    let mut accounts = decisions.coordinator.accounts(player).to_vec();
    accounts.retain(|account| decisions.coordinator.bans.remove(account).is_some());
    if accounts.is_empty() {
        return Err(format!("{player} is not banned"));
    }
    for account in &accounts {
        decisions.link.stage(TradeEvent::Unbanned(account.clone()));
    }
    Ok(format!("lifted the ban of {}", listed(&accounts)))
}

pub(super) fn link(decisions: &mut Decisions, entries: &Entries, both: [&PlayerId; 2]) -> Verdict {
    let (coordinator, now) = (&mut *decisions.coordinator, decisions.link.now());
    let [first, second] = both;
    if first == second {
        return Err("name two different accounts".into());
    } else if coordinator.accounts(first).contains(second) {
        return Err(format!("{first} and {second} are linked already"));
    }
    let accounts = BTreeSet::from_iter(both.iter().flat_map(|it| coordinator.accounts(it)));
    let accounts = Vec::from_iter(accounts.into_iter().cloned());
    if accounts.len() > MAX_ACCOUNTS {
        return Err(format!("one person can have {MAX_ACCOUNTS} accounts"));
    }
    let mut sums = BTreeMap::<ChannelId, DailyUse>::new();
    for (channel, counts, _) in both.iter().flat_map(|it| coordinator.index.tallies.of(it)) {
        if let Some(today) = counts.today.filter(|today| today.is_current(now)) {
            let add = |sum: &mut DailyUse| sum.offers = sum.offers.saturating_add(today.offers);
            sums.entry(channel.clone()).and_modify(add).or_insert(today);
        }
    }
    let ban = both
        .iter()
        .find_map(|it| coordinator.bans.get(*it))
        .cloned();

    coordinator.link(&accounts);
    decisions.link.stage(TradeEvent::Linked(accounts.clone()));
    for (channel, today) in sums {
        decisions.set_daily_use(first, &channel, today);
    }
    share_cooldowns(decisions, &accounts);
    let mut done = format!("{} are now one person", listed(&accounts));
    if let Some(ban) = ban {
        extend_ban(decisions, entries, &ban, &accounts);
        done += ", and all banned";
    }
    Ok(done)
}

pub(super) fn unlink(decisions: &mut Decisions, player: &PlayerId) -> Verdict {
    let mut others = decisions.coordinator.accounts(player).to_vec();
    others.retain(|account| account != player);
    if others.is_empty() {
        return Err(format!("{player} is linked with no other account"));
    }
    let done = format!("{player} is no longer linked with {}", listed(&others));
    for accounts in [others, vec![player.clone()]] {
        decisions.coordinator.link(&accounts);
        decisions.link.stage(TradeEvent::Linked(accounts));
    }
    // Entries that were kept apart must look for a partner again.
    decisions.coordinator.recheck.has_begun = false;
    Ok(done)
}

/// Gives every account the longest cooldown that any of them has running in each channel.
fn share_cooldowns(decisions: &mut Decisions, accounts: &[PlayerId]) {
    let (cooldowns, now) = (&decisions.coordinator.index.cooldowns, decisions.link.now());
    let mut latest = BTreeMap::new();
    for (channel, end, _) in accounts.iter().flat_map(|account| cooldowns.of(account)) {
        let latest_end = latest.entry(channel.clone()).or_insert(now);
        *latest_end = *end.max(latest_end);
    }
    for (channel, ends_at) in latest {
        for player in accounts.iter().cloned() {
            let shared = CooldownRecord {
                player,
                channel: channel.clone(),
                started_at: now,
                ends_at,
            };
            (decisions.coordinator).start_cooldown(&mut decisions.commands, shared);
        }
    }
}

/// Bans those of the accounts that are not banned yet, and tells how many entries it sent back.
fn extend_ban(
    decisions: &mut Decisions,
    entries: &Entries,
    ban: &Ban,
    accounts: &[PlayerId],
) -> usize {
    for player in accounts {
        if !decisions.coordinator.bans.contains_key(player) {
            let ban = Ban {
                player: player.clone(),
                ..ban.clone()
            };
            decisions
                .coordinator
                .bans
                .insert(player.clone(), ban.clone());
            decisions.link.stage(TradeEvent::Banned(ban));
        }
    }
    let queues = decisions.coordinator.index.queues.values();
    let queues = queues.filter(|queue| accounts.iter().any(|it| queue.count_of(it) > 0));
    let waiting = queues
        .flat_map(|it| it.by_age.values())
        .flat_map(|it| entries.get(*it));
    let theirs = Vec::from_iter(waiting.filter(|entry| accounts.contains(&entry.offer.player)));
    for entry in &theirs {
        decisions.send_back(entry, Cause::Return(ReturnReason::Admin));
    }
    theirs.len()
}

fn listed(accounts: &[PlayerId]) -> String {
    Vec::from_iter(accounts.iter().map(PlayerId::as_str)).join(", ")
}
