//! The faults stop, and every ticket must finish.

use std::{collections::BTreeSet, mem, time::Duration};

use bevy_ecs::system::RunSystemOnce;

use super::{
    outcome::Problem,
    run::{Run, channels, config, main_pool},
};
use crate::{
    audit::{self, SavedHoldings},
    clock::Alarm,
    player::PlayerId,
    trade::{AdminAction, Tickets, TradeRequest, Trading, records::Live},
};

/// Longer than a lease, a held request's wait, and a pool's wait.
const LONG_ENOUGH: Duration = Duration::from_secs(25);

/// This many rounds without a write or unfinished work mean that nothing is under way.
const QUIET_ROUNDS: usize = 5;
const MAX_ROUNDS: usize = 500;

impl Run {
    pub(super) fn end(&mut self) -> Result<(), Problem> {
        // The remote game is likeliest to have offers at every stage now.
        if self.remote.is_some() {
            self.audit()?;
        }
        self.cluster.stop_faults();
        for node in 0..self.cluster.nodes.len() {
            self.world(node).insert_resource(config(0));
            for player in self.players.clone() {
                if self.homes.get(&player) != Some(&node) {
                    self.leave(node, &player);
                }
            }
        }
        self.run_until_quiet()?;
        for channel in channels() {
            self.send_admin(0, AdminAction::Resume(channel));
        }
        for player in self.players.clone() {
            self.send_admin(0, AdminAction::Unlink(player));
        }
        self.end_remote_offers()?;
        // A node cannot know that a stale copy has saved past it, so only then does a player log in anew.
        for player in self.players.clone() {
            if self.tickets_in_memory(&player) != Some(&self.game.read_save(&player).1) {
                self.join(self.homes.get(&player).copied().unwrap_or(0), &player);
            }
        }
        self.run_until_quiet()?;
        self.run_until_quiet()?;
        // Left alone, a ticket may wait only for a partner of its band or wish, for a pool that admins have
        // emptied while nobody else waits, or for its claim.
        let [main, _, gts] = channels();
        let emptied = !self.invariant.stocked.contains(&main_pool());
        let has_partner = |player: &PlayerId| {
            self.invariant.live.values().any(|live| {
                matches!(live, Live::Queued(other) if other.channel == main && other.player != *player)
            })
        };
        self.require(|live| match live {
            Live::Queued(offer) => {
                offer.channel != main || (emptied && !has_partner(&offer.player))
            }
            Live::Ready(outcome) => outcome.hidden,
        })?;

        let listed = self
            .invariant
            .live
            .values()
            .filter(|live| matches!(live, Live::Queued(offer) if offer.channel == gts));
        let listed = BTreeSet::from_iter(listed.map(Live::ticket));
        for node in 0..self.cluster.nodes.len() {
            let read = |trading: Trading| BTreeSet::from_iter(trading.listed().map(|it| it.ticket));
            if self.world(node).run_system_once(read).ok().as_ref() != Some(&listed) {
                return Err(Problem::Records(format!(
                    "node {node} lists other offers than those that wait"
                )));
            }
        }

        // A claim whose save loses the compare-and-set is undone with the reload, and is made again.
        let claim = TradeRequest::claim_all;
        for request in [TradeRequest::cancel, claim, claim] {
            for (player, home) in self.homes.clone() {
                let request = self.entity_of(home, &player).map(request);
                self.world(home).write_message_batch(request);
            }
            self.run_until_quiet()?;
        }
        self.require(|_| false)?;
        // No save goes backwards here, and the plugin can see that for the bundled game layer.
        if let Some(player) = self
            .invariant
            .rolled_back
            .first()
            .filter(|_| !self.has_own_game)
        {
            let problem = format!("an old copy of {player} was taken for a rollback");
            return Err(Problem::Records(problem));
        }
        self.audit()
    }

    /// An offer needs at most a cancel, a claim and a settle.
    fn end_remote_offers(&mut self) -> Result<(), Problem> {
        for _ in 0..4 {
            let Some(remote) = &mut self.remote else {
                return Ok(());
            };
            for request in remote.wind_up()? {
                self.send_remote(0, request);
            }
            self.run_until_quiet()?;
        }
        let mut saves = self.remote.iter().flat_map(|remote| &remote.saves);
        let stuck = saves.find(|(_, save)| !save.offers.is_empty());
        stuck.map_or(Ok(()), |(player, _)| Err(Problem::Stuck(player.clone())))
    }

    /// The audit must agree with the invariant, from whatever checkpoint pruning has left.
    fn audit(&self) -> Result<(), Problem> {
        let saves = self.players.iter().map(|player| {
            let (pokemon, tickets) = self.game.read_save(player);
            SavedHoldings::new(player.clone(), pokemon, tickets)
        });
        let database = self.cluster.bed.database();
        let report = if self.has_own_game {
            audit::check_with(database, saves)
        } else if let Some(remote) = &self.remote {
            let mut report = audit::check_with(database, remote.holdings())?;
            // Without the remote game's saves it knows less, and must not take that for a fault.
            report.findings.extend(audit::check(database)?.findings);
            Ok(report)
        } else {
            audit::check(database)
        }?;
        report
            .findings
            .first()
            .map_or(Ok(()), |finding| Err(Problem::Records(finding.to_string())))
    }

    fn tickets_in_memory(&self, player: &PlayerId) -> Option<&Tickets> {
        let home = *self.homes.get(player)?;
        (self.cluster.nodes[home].app.world()).get(self.entity_of(home, player)?)
    }

    /// Every saved ticket must be live, and every live one must have a reason to wait.
    fn require(&self, may_wait: impl Fn(&Live) -> bool) -> Result<(), Problem> {
        let live = &self.invariant.live;
        let unsubmitted = |player: &&PlayerId| {
            let (_, tickets) = self.game.read_save(player);
            tickets.iter().any(|ticket| !live.contains_key(&ticket.id))
        };
        let stuck = live.values().find(|live| !may_wait(live)).map(Live::player);
        let stuck = stuck.or(self.players.iter().find(unsubmitted));
        stuck.map_or(Ok(()), |player| Err(Problem::Stuck(player.clone())))
    }

    fn run_until_quiet(&mut self) -> Result<(), Problem> {
        self.cluster.pass_time(LONG_ENOUGH);
        let mut quiet = 0;
        for _ in 0..MAX_ROUNDS {
            let mut is_busy = self.cluster.run_once();
            // A node that is short of time can work for many ticks between two writes.
            for node in 0..self.cluster.nodes.len() {
                is_busy |= mem::take(&mut self.world(node).resource_mut::<Alarm>().unfinished);
            }
            quiet = if is_busy { 0 } else { quiet + 1 };
            if quiet == QUIET_ROUNDS {
                break;
            }
        }
        self.check()
    }
}
