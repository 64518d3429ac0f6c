//! Keeps a ticket out of the search while one of its players, or their node, is gone.

use std::time::Duration;

use super::{Context, Coordinator};
use crate::{
    NodeId, PlayerId, Timestamp,
    matchmaking::{
        TicketId, TicketStatus,
        ticket::{Ticket, TicketData},
    },
};

/// Another node, which has players.
pub(super) struct Host {
    /// When it is taken for dead.
    pub until: Timestamp,
    /// Until it first speaks it may be dead already, and these tickets wait outside the search.
    pub held: Option<Vec<TicketId>>,
}

impl Coordinator {
    pub(super) fn arrive(&mut self, id: &TicketId, player: &PlayerId, node: NodeId, entity: bool) {
        if let Some(ticket) = self.live(id)
            && let Some(position) = ticket.position(player)
            && let old = &ticket.0.standings[position]
            && (old.host, old.has_entity) != (Some(node), entity)
        {
            self.change(ticket.clone().revised(|data| {
                data.standings[position].host = Some(node);
                data.standings[position].has_entity = entity;
                self.context.pause_or_resume(data);
            }));
        }
    }

    /// A player who has moved on to another node is not affected.
    pub(super) fn leave(&mut self, id: &TicketId, player: &PlayerId, node: NodeId) {
        if let Some(ticket) = self.live(id)
            && let Some(position) = ticket.position(player)
            && ticket.0.standings[position].host == Some(node)
        {
            self.change(ticket.clone().revised(|data| {
                data.standings[position].host = None;
                self.context.pause_or_resume(data);
            }));
        }
    }

    pub(super) fn hear(&mut self, node: NodeId, patience: Duration, leases: Option<usize>) {
        if node == self.context.node {
            return;
        }
        self.idlest = self.idlest.into_iter().chain(leases).min();
        let until = self.context.now + patience;
        let old = self.hosts.insert(node, Host { until, held: None });
        if patience.is_zero() {
            return self.lose(node);
        }
        for id in old.and_then(|host| host.held).unwrap_or_default() {
            self.enlist(&id);
        }
    }

    /// Gives each node of the ticket that has not spoken yet its time to do so.
    pub(super) fn expect_hosts(&mut self, ticket: &Ticket) {
        let nodes = ticket.0.standings.iter().filter_map(|it| it.host);
        for node in nodes.filter(|&node| node != self.context.node) {
            self.hosts.entry(node).or_insert_with(|| Host {
                until: self.context.now + self.context.patience,
                held: Some(Vec::new()),
            });
        }
    }

    /// Counts the players of every node that was overdue at `heard` as away. All that was said
    /// before that time must have been handled.
    pub fn expire_hosts(&mut self, heard: Timestamp) {
        while let Some((&node, _)) = self.hosts.iter().find(|(_, host)| host.until <= heard) {
            self.lose(node);
        }
    }

    fn lose(&mut self, node: NodeId) {
        self.hosts.remove(&node);
        let tickets = self.tickets.values().map(|entry| &entry.ticket);
        let hosted = tickets.filter(|it| it.0.standings.iter().any(|it| it.host == Some(node)));
        let mut hosted: Vec<_> = hosted.cloned().collect();
        hosted.sort_unstable_by(|a, b| a.id().cmp(b.id()));
        for ticket in hosted {
            self.change(ticket.revised(|data| {
                for standing in &mut data.standings {
                    standing.host.take_if(|host| *host == node);
                }
                self.context.pause_or_resume(data);
            }));
        }
    }
}

impl Context {
    /// Has a ticket wait again after a match that came to nothing.
    pub(super) fn requeue(&self, data: &mut TicketData) {
        data.status = TicketStatus::Waiting;
        for standing in &mut data.standings {
            standing.accepted = false;
        }
        self.pause_or_resume(data);
    }

    /// A match that is under way goes on: the player may be back in time for it.
    fn pause_or_resume(&self, data: &mut TicketData) {
        let away = data.standings.iter().any(|it| it.host.is_none());
        match data.status {
            TicketStatus::Waiting if away => {
                let until = self.after(self.queue.grace_seconds);
                data.status = TicketStatus::Paused { until };
            }
            TicketStatus::Paused { .. } if !away => data.status = TicketStatus::Waiting,
            _ => {}
        }
    }
}
