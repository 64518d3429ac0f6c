//! Tells a node or an operator why a ticket waits in this queue.

use uuid::Uuid;

use super::{decisions::Coordinator, passes::SearchChange};
use crate::{
    NodeId, RegionId,
    matchmaking::{
        Limit, Outlook, Ticket, TicketId, TicketStatus,
        event::Event,
        wait::{QueueWait, WaitReason},
    },
};

impl Coordinator<'_, '_> {
    pub(super) fn ask_outlook(&mut self, id: TicketId, by: NodeId) {
        let ticket = self.live(&id).filter(|it| it.is_in(&self.queue().id));
        let is_waiting = ticket.is_some_and(|it| *it.status() == TicketStatus::Waiting);
        if let Some(limit) = self.restriction_on(&id).filter(|_| is_waiting) {
            let estimate = None;
            self.tell_outlook(id, by, Outlook { estimate, limit });
        } else if let Some(key) = self.state.tickets.search_key(&id) {
            (self.state.search_changes).push(SearchChange::AskOutlook(key, by));
        }
    }

    pub(super) fn tell_outlook(&mut self, id: TicketId, to: NodeId, outlook: Outlook) {
        match to == self.state.conditions.node {
            true => self.state.own_outlooks.push((id, outlook)),
            false => self.decide(Event::Outlook(id, outlook)),
        }
    }

    /// Answers an operator's question. If that takes an outlook and there is none yet, it asks the search,
    /// whose finding leads here again.
    pub(super) fn explain(&mut self, question: Uuid, id: TicketId, outlook: Option<Outlook>) {
        let Some(ticket) = self.live(&id).filter(|it| it.is_in(&self.queue().id)) else {
            return self.decide(Event::Explained(question, None));
        };
        let key = self.state.tickets.search_key(&id);
        let (reason, estimate) = match (self.reason_outside_search(ticket), key, outlook) {
            (Some(reason), ..) => (reason, None),
            (None, None, _) => (WaitReason::NodeSilent, None),
            (None, Some(_), Some(outlook)) => (WaitReason::Limit(outlook.limit), outlook.estimate),
            (None, Some(key), None) => {
                let ask = SearchChange::Explain(key, question, id);
                return self.state.search_changes.push(ask);
            }
        };
        let (queue, replica) = (self.queue(), &self.records.replica);
        let waited = self.now() - ticket.since();
        let could_use = |region: &&RegionId| {
            let mut players = ticket.party().players.iter();
            queue.allows_region(region)
                && (queue.regions.len() == 1 || players.all(|it| it.rtts.get(region).is_some()))
        };
        let drained = replica.restrictions.drained.keys().filter(could_use);
        let wait = QueueWait {
            estimate_seconds: estimate.map(|wait| wait.as_millis() as f64 / 1000.0),
            times_out_at: Some(ticket.since() + queue.timeout()),
            players_waiting: Some(replica.queue(&queue.id).depth.players),
            skill_window: Some(queue.skill_window.after(waited)),
            max_rtt_millis: Some(queue.max_rtt.after(waited)),
            drained_regions: drained.cloned().collect(),
            ..QueueWait::new(queue.id.clone(), reason)
        };
        self.decide(Event::Explained(question, Some(wait.into())));
    }

    fn reason_outside_search(&self, ticket: &Ticket) -> Option<WaitReason> {
        let awaits_module = self.state.settings.awaits_module();
        WaitReason::of_status(ticket.status())
            .or(self.restriction_on(ticket.id()).map(WaitReason::Limit))
            .or(awaits_module.then_some(WaitReason::RuleLoading))
    }

    /// The pause or the drain that keeps a waiting ticket from any match.
    fn restriction_on(&self, id: &TicketId) -> Option<Limit> {
        let is_drained = self.state.without_region.contains(id);
        (self
            .is_paused(&self.queue().id)
            .then_some(Limit::QueuePaused))
        .or(is_drained.then_some(Limit::RegionsDrained))
    }
}
