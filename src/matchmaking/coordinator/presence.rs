//! Keeps a ticket out of the search while one of its players, or their node, is gone.

use std::time::Duration;

use super::{decisions::Coordinator, state::OtherNode};
use crate::{
    NodeId, PlayerId, Timestamp,
    matchmaking::{TicketId, TicketStatus, event::Event, ticket::TicketData},
};

impl Coordinator<'_, '_> {
    pub(super) fn arrive(&mut self, id: &TicketId, player: &PlayerId, node: NodeId, entity: bool) {
        if let Some(ticket) = self.live(id)
            && let Some(position) = ticket.position(player)
            && let old = &ticket.0.player_states[position]
            && (old.node, old.has_entity) != (Some(node), entity)
        {
            self.decide(Event::Changed(ticket.clone().revised(|data| {
                data.player_states[position].node = Some(node);
                data.player_states[position].has_entity = entity;
                self.pause_or_resume(data);
            })));
        }
    }

    /// A player who has moved on to another node is not affected.
    pub(super) fn leave(&mut self, id: &TicketId, player: &PlayerId, node: NodeId) {
        if let Some(ticket) = self.live(id)
            && let Some(position) = ticket.position(player)
            && ticket.0.player_states[position].node == Some(node)
        {
            self.decide(Event::Changed(ticket.clone().revised(|data| {
                data.player_states[position].node = None;
                self.pause_or_resume(data);
            })));
        }
    }

    /// A heartbeat with no `timeout` says that the node is exiting.
    pub(super) fn take_heartbeat(
        &mut self,
        node: NodeId,
        timeout: Duration,
        leases: Option<usize>,
    ) {
        if node == self.state.conditions.node {
            return;
        }
        if timeout.is_zero() {
            return self.lose_node(node);
        }
        let fewest = &mut self.state.fewest_standby_leases;
        *fewest = fewest.iter().copied().chain(leases).min();
        let (until, held_back) = (self.now() + timeout, None);
        let old = self
            .state
            .nodes
            .insert(node, OtherNode { until, held_back });
        for id in old.and_then(|it| it.held_back).unwrap_or_default() {
            if let Some(ticket) = self.records.replica.live_ticket(&id) {
                self.state.index(ticket);
            }
        }
    }

    /// Gives up on every node whose heartbeat was overdue at `heard`.
    pub(super) fn expire_nodes(&mut self, heard: Timestamp) {
        while let Some((&node, _)) = self.state.nodes.iter().find(|it| it.1.until <= heard) {
            self.lose_node(node);
        }
    }

    /// Marks the players of lost nodes as away, in up to `limit` tickets.
    pub(super) fn pause_stranded(&mut self, limit: usize) {
        for _ in 0..limit {
            let Some((node, id)) = self.state.stranded.pop_front() else {
                return;
            };
            if let Some(ticket) = self.live(&id).filter(|it| it.nodes().any(|it| it == node)) {
                self.decide(Event::Changed(ticket.clone().revised(|data| {
                    for state in &mut data.player_states {
                        state.node.take_if(|it| *it == node);
                    }
                    self.pause_or_resume(data);
                })));
            }
        }
    }

    /// Has a ticket wait again after a match that came to nothing.
    pub(super) fn wait_again(&self, data: &mut TicketData) {
        data.status = TicketStatus::Waiting;
        for state in &mut data.player_states {
            state.accepted = false;
        }
        self.pause_or_resume(data);
    }

    /// A node can have a million tickets, so they are only listed here.
    fn lose_node(&mut self, node: NodeId) {
        self.state.nodes.remove(&node);
        let queue = &self.state.settings.queue.id;
        let tickets = self.records.replica.live_tickets();
        let stranded = tickets.filter(|it| it.is_in(queue) && it.nodes().any(|it| it == node));
        let stranded = stranded.map(|ticket| (node, ticket.id().clone()));
        self.state.stranded.extend(stranded);
    }

    /// A match that is under way goes on, since the player may be back in time for it.
    fn pause_or_resume(&self, data: &mut TicketData) {
        let away = data.player_states.iter().any(|it| it.node.is_none());
        match data.status {
            TicketStatus::Waiting if away => {
                let until = self
                    .state
                    .after(self.queue_named(data.first_queue()).grace_seconds);
                data.status = TicketStatus::Paused { until };
            }
            TicketStatus::Paused { .. } if !away => data.status = TicketStatus::Waiting,
            _ => {}
        }
    }
}
