//! Tells an operator why a ticket waits in this queue.

use uuid::Uuid;

use super::{decisions::Coordinator, passes::SearchChange};
use crate::{
    RegionId,
    matchmaking::{
        Outlook, Ticket, TicketId,
        event::Event,
        wait::{QueueWait, WaitReason},
    },
};

impl Coordinator<'_, '_> {
    /// Answers the question. If that takes an outlook and there is none yet, it asks the search,
    /// whose finding leads here again.
    pub(super) fn explain(&mut self, question: Uuid, id: TicketId, outlook: Option<Outlook>) {
        let Some(ticket) = self.live(&id).filter(|it| it.is_in(&self.queue().id)) else {
            return self.decide(Event::Explained(question, None));
        };
        let key = self.state.tickets.search_key(&id);
        let (reason, estimate) = match (self.reason_outside_search(ticket), key, outlook) {
            (Some(reason), ..) => (reason, None),
            (None, None, _) => (WaitReason::NodeSilent, None),
            (None, Some(_), Some(outlook)) => (WaitReason::Search(outlook.limit), outlook.estimate),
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
            estimate_millis: estimate.map(|wait| wait.as_millis() as u64),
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
        let (state, queue) = (&self.state, self.queue());
        let causes = [
            (self.is_paused(&queue.id), WaitReason::QueuePaused),
            (
                state.without_region.contains(ticket.id()),
                WaitReason::RegionsDrained,
            ),
            (state.settings.awaits_module(), WaitReason::RuleLoading),
        ];
        let first = causes.into_iter().find(|cause| cause.0);
        WaitReason::of_status(ticket.status()).or(first.map(|cause| cause.1))
    }
}
