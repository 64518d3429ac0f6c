//! What the simulated parties do, round and round: rest, queue, play and report the result.

use std::{collections::HashMap, f64::consts::TAU, sync::Arc};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use bevy_wonder::{matchmaking::Team, prelude::*};
use rand::{random_bool, random_range};

use super::parties::SimulatedParty;

/// The crowd grows and shrinks over this many seconds, as a real one does over a day.
const BUSY_CYCLE_SECONDS: f64 = 150.0;
const LONGEST_MATCH_SECONDS: f64 = 12.0;

pub fn plugin(app: &mut App) {
    app.init_resource::<TicketOwners>()
        .register_required_components::<SimulatedParty, Doing>()
        .add_systems(
            Update,
            (follow_tickets, begin_matches, end_matches, act).chain(),
        );
}

/// What a party is doing. The times are seconds since the start.
#[derive(Component)]
enum Doing {
    Resting {
        until: f64,
    },
    Queueing {
        ticket: TicketId,
        gives_up_at: f64,
    },
    /// Its match ends it sooner, unless it came by a backfill that the match's result does not name.
    Playing {
        ticket: TicketId,
        until: f64,
    },
}

impl Default for Doing {
    /// They arrive at about the rate at which they will later queue again.
    fn default() -> Self {
        let until = random_range(0.0..24.0);
        Self::Resting { until }
    }
}

impl Doing {
    fn rest(time: &Time) -> Self {
        let now = time.elapsed_secs_f64();
        let longest = 26.0 - 14.0 * (TAU * now / BUSY_CYCLE_SECONDS).sin();
        let until = now + random_range(1.0..longest);
        Self::Resting { until }
    }
}

/// The party of each ticket that waits or is playing.
#[derive(Resource, Default)]
struct TicketOwners(HashMap<TicketId, Entity>);

#[derive(Component)]
struct MatchInPlay {
    game: Arc<Match>,
    ends_at: f64,
}

fn act(
    mut parties: Query<(Entity, &SimulatedParty, &mut Doing)>,
    (time, mut owners): (Res<Time>, ResMut<TicketOwners>),
    mut commands: Commands,
    mut submitted: Local<u64>,
) -> Result {
    let now = time.elapsed_secs_f64();
    for (entity, SimulatedParty { queue, party, .. }, mut doing) in &mut parties {
        match &mut *doing {
            Doing::Resting { until } if *until <= now => {
                *submitted += 1;
                let ticket = TicketId::new(format!("demo-{}", *submitted))?;
                owners.0.insert(ticket.clone(), entity);
                commands.trigger(SubmitTicket::new(
                    ticket.clone(),
                    queue.clone(),
                    party.clone(),
                ));
                let gives_up_at = now + random_range(15.0..400.0);
                *doing = Doing::Queueing {
                    ticket,
                    gives_up_at,
                };
            }
            Doing::Queueing {
                ticket,
                gives_up_at,
            } if *gives_up_at <= now => {
                commands.trigger(CancelTicket::new(ticket.clone()));
                *gives_up_at = f64::INFINITY;
            }
            Doing::Playing { ticket, until } if *until <= now => {
                owners.0.remove(ticket);
                *doing = Doing::rest(&time);
            }
            _ => {}
        }
    }
    Ok(())
}

fn follow_tickets(
    mut changes: MessageReader<TicketChanged>,
    (time, mut owners): (Res<Time>, ResMut<TicketOwners>),
    mut commands: Commands,
) {
    for TicketChanged { ticket, .. } in changes.read() {
        // Anyone who has the key can send tickets of their own.
        let Some(&party) = owners.0.get(ticket.id()) else {
            continue;
        };
        match *ticket.status() {
            TicketStatus::ReadyCheck { match_id, .. } => {
                for player in ticket.players().cloned() {
                    commands.trigger(match random_bool(0.997) {
                        true => AnswerReadyCheck::accept(match_id, player),
                        false => AnswerReadyCheck::decline(match_id, player),
                    });
                }
            }
            TicketStatus::Matched { .. } => {
                let (ticket, until) = (
                    ticket.id().clone(),
                    time.elapsed_secs_f64() + LONGEST_MATCH_SECONDS + 1.0,
                );
                commands
                    .entity(party)
                    .insert(Doing::Playing { ticket, until });
            }
            TicketStatus::Ended(_) | TicketStatus::Refused(_) => {
                owners.0.remove(ticket.id());
                commands.entity(party).insert(Doing::rest(&time));
            }
            _ => {}
        }
    }
}

fn begin_matches(mut found: MessageReader<MatchFound>, time: Res<Time>, mut commands: Commands) {
    for MatchFound { game, .. } in found.read() {
        commands.spawn(MatchInPlay {
            game: game.clone(),
            ends_at: time.elapsed_secs_f64() + random_range(2.0..LONGEST_MATCH_SECONDS),
        });
    }
}

fn end_matches(
    matches: Query<(Entity, &MatchInPlay)>,
    mut parties: Query<(&mut SimulatedParty, &mut Doing)>,
    (time, mut owners): (Res<Time>, ResMut<TicketOwners>),
    mut commands: Commands,
) {
    for (entity, MatchInPlay { game, ends_at }) in matches {
        if time.elapsed_secs_f64() < *ends_at {
            continue;
        }
        let performance = |team: &Team| {
            let own = team
                .tickets
                .iter()
                .filter_map(|it| parties.get(*owners.0.get(&it.id)?).ok());
            let skill = own.map(|(party, _)| party.skill).sum::<f64>();
            skill / team.tickets.len().max(1) as f64 + random_range(-400.0..400.0)
        };
        let performances = Vec::from_iter(game.teams.iter().map(performance));
        let rank = |own: &f64| performances.iter().filter(|other| *other >= own).count() as u32;
        let ranks = Vec::from_iter(performances.iter().map(rank));
        commands.trigger(ReportResult::new(game.queue.clone(), game.id, ranks));
        commands.entity(entity).despawn();

        for owner in game.tickets().filter_map(|it| owners.0.remove(&it.id)) {
            if let Ok((mut simulated, mut doing)) = parties.get_mut(owner) {
                (simulated.party.players.iter_mut()).for_each(|it| it.stored_rating = true);
                *doing = Doing::rest(&time);
            }
        }
    }
}
