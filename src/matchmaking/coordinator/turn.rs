//! One queue's turn in a round: its requests, then the search's findings, then its deadlines.

use super::{decisions::Coordinator, passes::Finding};
use crate::{
    Timestamp,
    matchmaking::{Ending, protocol::Request},
};

/// A turn with this many requests is likely to have left more behind.
const RUSH: usize = 2048;

/// Indexing a ticket costs a fraction of deciding about one.
const INDEXED_PER_STEP: usize = 4;

impl Coordinator<'_, '_> {
    /// Handles all of the requests, which are all that were sent before `heard`. Each other stage
    /// takes up to `steps` steps, and leaves the rest for the next round.
    pub fn take_turn(&mut self, requests: Vec<Request>, heard: Timestamp, steps: usize) {
        self.index_tickets(steps * INDEXED_PER_STEP);
        self.leave_drained_regions();
        self.state.has_new_rule = false;
        self.state.in_rush = requests.len() >= RUSH;
        for request in requests {
            self.handle(request);
        }
        self.pause_stranded(steps);
        // A finding may name a ticket whose node is gone.
        if self.state.stranded.is_empty() {
            for _ in 0..steps.min(self.state.passes.findings.len()) {
                if let Some(finding) = self.state.passes.findings.pop_front() {
                    self.act_on(finding);
                }
            }
        }
        #[cfg(feature = "handoff")]
        self.finish_allocations();
        // A request that was sent in time must not lose to its deadline.
        self.expire_nodes(heard);
        self.expire_tickets(heard, steps);
    }

    fn handle(&mut self, request: Request) {
        match request {
            Request::Submit(submission) => self.admit(submission),
            Request::Cancel { ticket, offered } => self.cancel(&ticket, offered),
            Request::AnswerReadyCheck {
                match_id,
                player,
                accept,
            } => self.answer_ready_check(match_id, &player, accept),
            Request::Arrive {
                ticket,
                player,
                node,
                has_entity,
            } => self.arrive(&ticket, &player, node, has_entity),
            Request::Leave {
                ticket,
                player,
                node,
            } => self.leave(&ticket, &player, node),
            Request::Heartbeat {
                node,
                timeout,
                leases,
            } => self.take_heartbeat(node, timeout, leases),
            Request::Outlook { ticket, by } => self.ask_outlook(ticket, by),
            Request::Report {
                by,
                match_id,
                report,
            } => self.report(by, match_id, report),
            Request::Admin(request) => self.administer(*request),
            Request::Explain { question, ticket } => self.explain(question, ticket, None),
        }
    }

    fn act_on(&mut self, finding: Finding) {
        match finding {
            Finding::Match(proposal) => self.propose(proposal),
            Finding::Backfill(key, proposal) => self.propose_backfill(key, proposal),
            Finding::Unfit(key, why) => {
                if let Some(ticket) = self.state.tickets.take_from_search(key) {
                    self.leave_queue(ticket, Ending::QueueChanged(why));
                }
            }
            Finding::NoRegionLeft(key, searched) => self.wait_for_region(key, &searched),
            Finding::Explanation(question, id, outlook) => self.explain(question, id, outlook),
            Finding::Outlook(key, by, outlook) => {
                if let Some(ticket) = self.state.tickets.searched(key) {
                    self.tell_outlook(ticket.id().clone(), by, outlook);
                }
            }
        }
    }
}
