//! Carries out an operator's action, and reports what came of it.

use std::{collections::btree_map::Entry, sync::Arc};

use tracing::info;

use super::decisions::Coordinator;
use crate::{
    PlayerId, Printable, RegionId,
    matchmaking::{
        QueueId, TicketId,
        admin::{AdminReport, AdminRequest, QueueAction, Restriction, Restrictions},
        event::Event,
    },
};

/// The search tests every round trip against them all.
const MAX_DRAINED_REGIONS: usize = 256;

/// What was done, or why nothing was.
type Verdict = Result<String, String>;

impl Coordinator<'_, '_> {
    pub(super) fn administer(&mut self, request: AdminRequest) {
        if self.records.admin_reports.contains_key(&request.id) {
            return;
        }
        let restriction = Restriction {
            by: request.by.clone(),
            since: self.now(),
        };
        let result = match &request.action {
            QueueAction::PauseQueue(queue) => self.pause_queue(queue, restriction),
            QueueAction::ResumeQueue(queue) => self.restrict(|all| {
                let resumed = all.paused.remove(queue);
                resumed.ok_or_else(|| format!("queue `{queue}` is not paused"))?;
                Ok(format!("resumed queue `{queue}`"))
            }),
            QueueAction::DrainRegion(region) => self.drain_region(region, restriction),
            QueueAction::RestoreRegion(region) => self.restrict(|all| {
                let restored = all.drained.remove(region);
                restored.ok_or_else(|| format!("region `{region}` is not drained"))?;
                Ok(format!("restored region `{region}`"))
            }),
            QueueAction::CancelTicket(ticket) => self.cancel_for_operator(ticket),
            QueueAction::ClearCooldown(player) => self.clear_cooldown(player),
        };
        if let Ok(done) = &result {
            info!(by = %Printable(&request.by), "{done}");
        }
        let (id, report) = (request.id, AdminReport { request, result });
        self.records.admin_reports.insert(id, report);
    }

    fn pause_queue(&mut self, queue: &QueueId, restriction: Restriction) -> Verdict {
        if self.state.conditions.queues.get(queue).is_none() {
            return Err(format!("there is no queue `{queue}`"));
        }
        self.restrict(|all| match all.paused.entry(queue.clone()) {
            Entry::Occupied(_) => Err(format!("queue `{queue}` is paused")),
            Entry::Vacant(entry) => {
                entry.insert(restriction);
                Ok(format!("paused queue `{queue}`"))
            }
        })
    }

    fn drain_region(&mut self, region: &RegionId, restriction: Restriction) -> Verdict {
        let queues = || self.state.conditions.queues.iter();
        if !queues().any(|queue| queue.allows_region(region)) {
            return Err(format!("no queue plays in a region `{region}`"));
        }
        // A queue that lists no regions takes any name, so a misspelt one cannot be refused.
        let tickets = self.records.replica.live_tickets();
        let mut players = tickets.flat_map(|ticket| &ticket.party().players);
        let is_known = queues().any(|queue| queue.regions.contains(region))
            || players.any(|player| player.rtts.get(region).is_some());
        drop(players);
        self.restrict(|all| {
            if all.is_drained(region) {
                return Err(format!("region `{region}` is drained"));
            }
            if all.drained.len() >= MAX_DRAINED_REGIONS {
                return Err(format!(
                    "at most {MAX_DRAINED_REGIONS} regions can be drained"
                ));
            }
            all.drained.insert(region.clone(), restriction);
            Ok(match is_known {
                true => format!("drained region `{region}`"),
                false => {
                    format!("drained region `{region}`, which no queue or waiting player names")
                }
            })
        })
    }

    /// Puts a change to the restrictions in force, unless it fails.
    fn restrict(&mut self, change: impl FnOnce(&mut Restrictions) -> Verdict) -> Verdict {
        let mut all = Restrictions::clone(&self.records.replica.restrictions);
        let done = change(&mut all)?;
        self.decide(Event::Restricted(Arc::new(all)));
        self.state.follow_restrictions(self.records.replica);
        self.leave_drained_regions();
        Ok(done)
    }

    fn cancel_for_operator(&mut self, id: &TicketId) -> Verdict {
        let ticket = self.live(id);
        let ticket = ticket.ok_or_else(|| format!("no live ticket has the id `{id}`"))?;
        let players = Vec::from_iter(ticket.players().map(PlayerId::as_str)).join(", ");
        self.cancel(id, None);
        Ok(format!("cancelled ticket `{id}` of {players}"))
    }

    fn clear_cooldown(&mut self, player: &PlayerId) -> Verdict {
        if self.records.replica.cooldown(player, self.now()).is_none() {
            return Err(format!("{player} has no matchmaking cooldown running"));
        }
        self.decide(Event::CooldownCleared(player.clone()));
        Ok(format!("ended {player}'s matchmaking cooldown"))
    }
}
