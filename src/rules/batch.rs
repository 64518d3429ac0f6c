//! Encodes candidates into a module's memory, and decodes its verdicts.

use super::{
    ABI_VERSION, RuleError, RuleModule,
    input::Input,
    names::Names,
    shapes::{self, Place},
};
use crate::matchmaking::{Candidate, CandidateTicket, InputDevice, Platform, Verdict};

/// The sizes of the records in ABI 1. Those of ABI 2 start with the same fields.
const CANDIDATE_BYTES: usize = 40;
const PLAYER_BYTES: usize = 72;
const ROUND_TRIP_OFFSET: usize = 36;
const ROUND_TRIP_BYTES: usize = 12;

const VETO: f32 = -1.0;
/// Stands for an attribute that a player lacks. Its bits are the same on every processor.
const ABSENT: f64 = f64::from_bits(0x7ff8 << 48);

/// The size of a candidate's record, and that of a player's, for this module.
pub(super) fn record_bytes(module: &RuleModule) -> (usize, usize) {
    match module.abi_version() {
        ABI_VERSION => (CANDIDATE_BYTES, PLAYER_BYTES),
        _ => (
            CANDIDATE_BYTES + shapes::CANDIDATE_BYTES,
            PLAYER_BYTES + shapes::PLAYER_BYTES,
        ),
    }
}

pub(super) fn players_in(candidate: &Candidate) -> usize {
    let tickets = candidate.tickets().iter();
    tickets.map(|ticket| ticket.party().players.len()).sum()
}

/// Writes the candidates, then all their `players`, then the attributes, then all else.
pub(super) fn encode(
    module: &RuleModule,
    (candidates, players): (&[Candidate], usize),
    names: &mut Names,
    base: u32,
    bytes: &mut Vec<u8>,
) {
    let ((candidate_bytes, player_bytes), wanted) =
        (record_bytes(module), module.attributes().len());
    let players_at = candidates.len() * candidate_bytes;
    let attributes_at = players_at + players * player_bytes;
    let end = attributes_at + players * wanted * 8;
    let mut input = Input::new(base, bytes, end);
    names.clear();
    let mut count = 0;
    for (index, candidate) in candidates.iter().enumerate() {
        let (size, teams, team_size) = measure_teams(candidate);
        let first_player = players_at + count * player_bytes;
        let players = input.span(first_player, size);
        let region = names.span(candidate.region().as_str(), &mut input);
        (input.record::<CANDIDATE_BYTES>(index * candidate_bytes))
            .put(1_f32.to_le_bytes())
            .put(candidate.cost().to_le_bytes())
            .put(candidate.spread().to_le_bytes())
            .put(candidate.team_gap().to_le_bytes())
            .put(players.to_le_bytes())
            .put(region.to_le_bytes())
            .put(teams.to_le_bytes())
            .put(team_size.to_le_bytes());
        if candidate_bytes > CANDIDATE_BYTES {
            let place = Place {
                candidate_fields: index * candidate_bytes + CANDIDATE_BYTES,
                first_player,
                player_bytes,
            };
            shapes::encode(module, candidate, place, names, &mut input);
        }
        for (party, ticket) in candidate.tickets().iter().enumerate() {
            let members = &ticket.party().players;
            for (position, player) in members.iter().enumerate() {
                let mut name = |name: Option<&str>| name.map_or(0, |it| names.span(it, &mut input));
                let device = name(player.input.as_ref().map(InputDevice::as_str));
                let platform = name(player.platform.as_ref().map(Platform::as_str));
                let attributes = input.span(attributes_at + count * wanted * 8, wanted);
                (input.record::<PLAYER_BYTES>(players_at + count * player_bytes))
                    .put(player.mu_as(ticket.roles().get(position)).to_le_bytes())
                    .put(player.sigma.to_le_bytes())
                    .put(player.games.to_le_bytes())
                    .put((ticket.team() as u32).to_le_bytes())
                    .put((party as u32).to_le_bytes())
                    .put((members.len() as u32).to_le_bytes())
                    .put(ticket.waited_seconds().to_le_bytes())
                    .put([0; ROUND_TRIP_BYTES])
                    .put(device.to_le_bytes())
                    .put(platform.to_le_bytes())
                    .put(attributes.to_le_bytes());
                count += 1;
            }
        }
    }
    // Round trips and attributes lie behind further pointers. They are written in short loops of
    // their own, where the processor can overlap the cache misses.
    let tickets = || candidates.iter().flat_map(Candidate::tickets);
    let mut next = players_at + ROUND_TRIP_OFFSET;
    tickets()
        .flat_map(CandidateTicket::players)
        .for_each(|(_, round_trip)| {
            (input.record::<ROUND_TRIP_BYTES>(next))
                .put(round_trip.millis.to_le_bytes())
                .put(round_trip.jitter.to_le_bytes())
                .put(round_trip.loss.to_le_bytes());
            next += player_bytes;
        });
    for (column, name) in module.attributes().enumerate() {
        let mut next = attributes_at + column * 8;
        tickets()
            .flat_map(|ticket| &ticket.party().players)
            .for_each(|player| {
                let value = player.attributes.get(name).unwrap_or(ABSENT);
                input.record::<8>(next).put(value.to_le_bytes());
                next += wanted * 8;
            });
    }
}

/// A candidate's players, its teams up to the last that has any, and the players in each of those.
/// The last number is 0 if they differ in size.
fn measure_teams(candidate: &Candidate) -> (usize, u32, u32) {
    let teams = candidate.tickets().last().map_or(1, |last| last.team() + 1);
    let by_team = candidate.tickets().chunk_by(|a, b| a.team() == b.team());
    let (mut players, mut largest) = (0, 0);
    for team in by_team {
        let size: usize = team.iter().map(|it| it.party().players.len()).sum();
        (players, largest) = (players + size, largest.max(size));
    }
    let team_size = if largest * teams == players {
        largest
    } else {
        0
    };
    (players, teams as u32, team_size as u32)
}

/// Reads the quality that the module left at the start of each candidate's record.
pub(super) fn decode(records: &[u8], verdicts: &mut [Verdict]) -> Result<(), RuleError> {
    let records = records.chunks_exact(records.len() / verdicts.len());
    for (&quality, verdict) in records.filter_map(<[u8]>::first_chunk).zip(verdicts) {
        *verdict = match f32::from_le_bytes(quality) {
            VETO => Verdict::Veto,
            quality @ 0.0..=1.0 => Verdict::Quality(quality.abs()),
            other => {
                return Err(RuleError::Answer(format!(
                    "the quality {other:?} is neither from 0 to 1, nor -1 for a veto"
                )));
            }
        };
    }
    Ok(())
}
