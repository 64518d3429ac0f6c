//! Sends an operator's actions and questions to the coordinators, and finds their answers.

use uuid::Uuid;

use super::tickets::live_ticket;
use crate::{
    Clock, StoreError,
    matchmaking::{
        Ticket,
        admin::{AdminReport, AdminRequest, QueueAction},
        event::Event,
        protocol::Request,
        stored::{ADMIN_REPORTS, STREAM, queue_lease, queue_of_lease},
        wait::{QueueWait, WaitReason},
    },
    store::{Changes, Mode, Session, Transaction},
};

/// Leaves a request for a queue's coordinator. It tells whether it could, which it cannot if no
/// queue has ever had one.
pub(crate) fn send_admin_request(
    session: &mut Session,
    request: AdminRequest,
) -> Result<bool, StoreError> {
    let lease = session.transact_on(Mode::Read, STREAM, |tx, stream| {
        if let QueueAction::CancelTicket(id) = &request.action
            && let Some(ticket) = live_ticket(tx, id)?
        {
            return Ok(Some(queue_lease(ticket.queue())));
        }
        let queues = stream.leases.values();
        let queues = queues.filter(|lease| queue_of_lease(&lease.name).is_some());
        // The lease with the most time left is the likeliest to have a coordinator that lives.
        let freshest = queues.max_by_key(|lease| lease.remaining);
        Ok(freshest.map(|lease| lease.name.to_string()))
    })?;
    let Some(lease) = lease else {
        return Ok(false);
    };
    let (mut changes, request) = (Changes::default(), Request::Admin(request.into()));
    changes.send(STREAM, &lease, Clock::default().now(), [request].iter());
    session.write(|tx| tx.apply(changes)).map(|()| true)
}

pub(crate) fn admin_report(
    tx: &mut Transaction,
    id: Uuid,
) -> Result<Option<AdminReport>, StoreError> {
    Ok(tx.get(&ADMIN_REPORTS, [id])?.pop().map(|it| it.value))
}

/// Asks each queue of a live ticket why it waits there.
pub(crate) struct Inquiry {
    id: Uuid,
    /// The last event that was read.
    cursor: u64,
    unanswered: usize,
    /// One for each queue, as far as is known.
    pub waits: Vec<QueueWait>,
    /// Whether the ticket has left a queue since it was read.
    pub is_outdated: bool,
}

impl Inquiry {
    /// A queue without a coordinator is not asked, so that no question is left waiting.
    pub fn send(session: &mut Session, id: Uuid, ticket: &Ticket) -> Result<Self, StoreError> {
        let reason = WaitReason::of_status(ticket.status()).unwrap_or(WaitReason::NoCoordinator);
        let request = [Request::Explain {
            question: id,
            ticket: ticket.id().clone(),
        }];
        session.transact_on(Mode::Send, STREAM, |tx, mut stream| {
            let (mut changes, mut unanswered) = (Changes::default(), 0);
            for lease in ticket.queues().map(queue_lease) {
                if stream.lease(&lease).running_holder().is_some() {
                    changes.send(STREAM, &lease, Clock::default().now(), request.iter());
                    unanswered += 1;
                }
            }
            tx.apply(changes)?;
            let waits = ticket.queues().map(|it| QueueWait::new(it.clone(), reason));
            Ok(Self {
                id,
                cursor: stream.head,
                unanswered,
                waits: waits.collect(),
                is_outdated: false,
            })
        })
    }

    /// Reads the answers that have come, and tells whether there are no more to wait for.
    pub fn poll(&mut self, tx: &mut Transaction) -> Result<bool, StoreError> {
        let (id, head) = (self.id, tx.stream(STREAM)?.head);
        tx.events_naming(STREAM, self.cursor + 1..=head, id.as_bytes(), |logged| {
            if let Event::Explained(question, answer) = logged.event
                && question == id
            {
                self.take(answer.map(|wait| *wait));
            }
        })?;
        self.cursor = head;
        Ok(self.unanswered == 0 || self.is_outdated)
    }

    fn take(&mut self, answer: Option<QueueWait>) {
        self.unanswered = self.unanswered.saturating_sub(1);
        let Some(answer) = answer else {
            self.is_outdated = true;
            return;
        };
        if let Some(wait) = self.waits.iter_mut().find(|it| it.queue == answer.queue) {
            *wait = answer;
        }
    }
}
