//! Mints the tokens of this node's players, off the tick. No token is ever stored.

use std::{mem, sync::Arc};

use bevy_ecs::prelude::*;
use tracing::error;

use crate::{
    PlayerId, Printable,
    handoff::{GameServer, MintError, Seat, Token, TokenMinter},
    matchmaking::{Match, Ticket, match_record::MatchRecord},
    notify::notify,
    store::Store,
    stream::ThreadJob,
};

/// One player's way into their match, told on the node where they are.
///
/// A [`FindTicket`](crate::matchmaking::FindTicket) gets them another while the match is played.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct Assigned {
    /// The player and their team.
    pub seat: Seat,
    /// The match.
    pub game: Arc<Match>,
    /// The server, which has acknowledged the roster.
    pub server: GameServer,
    /// The relay on the player's best path to the server's region, unless that path is direct.
    #[cfg(feature = "beacon")]
    pub relay: Option<crate::beacon::RelayId>,
    /// For this player's eyes alone.
    pub token: Token,
}

#[derive(Resource)]
pub(super) struct Assignments {
    minter: Arc<dyn TokenMinter>,
    /// Their tokens are still empty.
    waiting: Vec<Assigned>,
    job: ThreadJob<Vec<Result<Assigned, MintError>>>,
}

impl Assignments {
    pub fn new(minter: Arc<dyn TokenMinter>) -> Self {
        Self {
            minter,
            waiting: Vec::new(),
            job: ThreadJob::Idle,
        }
    }
}

/// Has a token made for one player of a match that has begun, if it has a server.
pub fn assign(world: &mut World, record: &MatchRecord, ticket: &Ticket, player: &PlayerId) {
    if let Some(mut assignments) = world.get_resource_mut::<Assignments>() {
        let assigned = without_token(record, ticket, player);
        assignments.waiting.extend(assigned);
    }
}

/// What makes the connect tokens, if there is a hand-off.
#[cfg(feature = "serve")]
pub fn minter(world: &World) -> Option<Arc<dyn TokenMinter>> {
    Some(world.get_resource::<Assignments>()?.minter.clone())
}

/// One player's way into a match that has a server, with the token still empty.
pub fn without_token(record: &MatchRecord, ticket: &Ticket, player: &PlayerId) -> Option<Assigned> {
    let server = record.placement.server.as_deref()?;
    let mut teams = (0..).zip(&record.game.teams);
    let (team, _) = teams.find(|it| it.1.tickets.iter().any(|it| it.id == *ticket.id()))?;
    Some(Assigned {
        seat: Seat {
            match_id: record.game.id,
            team,
            player: player.clone(),
        },
        game: record.game.clone(),
        server: server.clone(),
        #[cfg(feature = "beacon")]
        relay: ticket.position(player).and_then(|position| {
            let mut relays = ticket.0.player_states[position].relays.iter();
            relays.find(|it| it.0 == server.region)?.1.parse().ok()
        }),
        token: Token::new([]),
    })
}

pub(super) fn mint_tokens(world: &mut World) {
    let minted = world.resource_scope(|world, mut assignments: Mut<Assignments>| {
        let minted = assignments.job.poll();
        if assignments.job.is_idle() && !assignments.waiting.is_empty() {
            let (waiting, minter) = (
                mem::take(&mut assignments.waiting),
                assignments.minter.clone(),
            );
            let mint = move |assigned: Assigned| {
                let token = minter.mint(&assigned.seat, &assigned.server)?;
                Ok(Assigned { token, ..assigned })
            };
            let lockstep = world.resource::<Store>().is_lockstep();
            assignments.job =
                ThreadJob::start(lockstep, || waiting.into_iter().map(mint).collect());
        }
        minted.unwrap_or_default()
    });
    let mut failure = None;
    for outcome in minted {
        match outcome {
            Ok(assigned) => notify(world, assigned),
            Err(error) => failure = Some(error.to_string()),
        }
    }
    if let Some(cause) = failure {
        error!("could not mint a connect token: {}", Printable(&cause));
    }
}
