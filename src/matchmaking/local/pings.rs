//! Checks signed ping vectors off the tick, before their tickets are sent.

use std::{collections::VecDeque, sync::Arc};

use bevy_ecs::prelude::*;

use super::{
    follow,
    live_tickets::{LiveTickets, Progress},
};
use crate::{
    beacon::{PingRefusal, PingVerifier},
    matchmaking::{
        Ticket, TicketRefusal,
        protocol::{Request, Submission},
        queue_links::QueueLinks,
    },
    store::Store,
    stream::ThreadJob,
};

/// The most tickets in one job, which bounds what its end brings to a tick.
const BATCH: usize = 128;

/// With this many tickets waiting, which is a few seconds of work, further ones are refused.
const MAX_WAITING: usize = 20_000;

type Signed = Vec<(usize, Arc<[u8]>)>;

/// A ticket as it was submitted, and what came of its check.
type Checked = (Ticket, Result<Submission, TicketRefusal>);

#[derive(Resource)]
pub struct PingChecks {
    verifier: Arc<PingVerifier>,
    waiting: VecDeque<(Ticket, Signed)>,
    jobs: [ThreadJob<Vec<Checked>>; 4],
}

impl PingChecks {
    pub fn new(verifier: Arc<PingVerifier>) -> Self {
        Self {
            verifier,
            waiting: VecDeque::new(),
            jobs: Default::default(),
        }
    }
}

pub(super) fn enqueue(world: &mut World, ticket: Ticket, signed: Signed) {
    match world.get_resource_mut::<PingChecks>() {
        None => follow::refuse(world, ticket, TicketRefusal::NoPingVerifier),
        Some(checks) if checks.waiting.len() >= MAX_WAITING => {
            follow::refuse(world, ticket, TicketRefusal::Unavailable);
        }
        Some(mut checks) => {
            checks.waiting.push_back((ticket.clone(), signed));
            if let Some(followed) = world
                .resource_mut::<LiveTickets>()
                .by_id
                .get_mut(ticket.id())
            {
                followed.progress = Progress::Checking;
            }
        }
    }
}

/// Starts the checks that there is room for, and acts on those that have ended.
pub(super) fn run_checks(world: &mut World) {
    let checked = world.try_resource_scope(|world, checks: Mut<PingChecks>| {
        let (checks, mut checked) = (checks.into_inner(), Vec::new());
        for job in &mut checks.jobs {
            checked.extend(job.poll().into_iter().flatten());
            if job.is_idle() && !checks.waiting.is_empty() {
                let size = checks.waiting.len().min(BATCH);
                let batch: Vec<_> = checks.waiting.drain(..size).collect();
                let verifier = checks.verifier.clone();
                *job = ThreadJob::start(world.resource::<Store>().is_lockstep(), move || {
                    let check = |(ticket, signed)| check(&verifier, ticket, signed);
                    batch.into_iter().map(check).collect()
                });
            }
        }
        checked
    });
    for (ticket, outcome) in checked.into_iter().flatten() {
        let mut tickets = world.resource_mut::<LiveTickets>();
        // It may have been cancelled meanwhile, and even submitted again.
        let followed = tickets.by_id.get_mut(ticket.id());
        if let Some(followed) = followed.filter(|it| Arc::ptr_eq(&it.ticket.0, &ticket.0)) {
            followed.progress = Progress::Sent;
            match outcome {
                Ok(submission) => {
                    let mut links = world.resource_mut::<QueueLinks>();
                    links.send(ticket.queue(), Request::Submit(submission));
                }
                Err(why) => follow::refuse(world, ticket, why),
            }
        }
    }
}

fn check(verifier: &PingVerifier, ticket: Ticket, signed: Signed) -> Checked {
    let (mut data, mut vectors, mut refusal) = ((*ticket.0).clone(), Vec::new(), None);
    for (position, bytes) in signed {
        let player = data.party.players[position].id.clone();
        match verifier.verify(&bytes, &player) {
            Ok(verified) => {
                data.set_pings(position, &verified.pings);
                vectors.push((player, verified.stamp.id));
            }
            // So it would be if this submit was sent before, which only the coordinator can tell.
            Err(why @ (PingRefusal::Replayed | PingRefusal::Expired)) => {
                refusal.get_or_insert(Box::new(TicketRefusal::Pings(player, why)));
            }
            Err(why) => return (ticket, Err(TicketRefusal::Pings(player, why))),
        }
    }
    let submission = Submission {
        ticket: Ticket(Arc::new(data)),
        vectors,
        refusal,
    };
    (ticket, Ok(submission))
}
