//! Encodes what ABI 2 adds to a candidate and its players: teams, sides, roles, tags and empty seats.

use smol_str::SmolStr;

use super::{RuleModule, input::Input, names::Names};
use crate::matchmaking::{Candidate, Tags};

/// What ABI 2 adds to the size of a candidate's record, and to that of a player's.
pub(super) const CANDIDATE_BYTES: usize = 24;
pub(super) const PLAYER_BYTES: usize = 24;
const TEAM_BYTES: usize = 24;
const SPAN_BYTES: usize = 8;

/// Where one candidate's records are in the input.
pub(super) struct Place {
    /// The offset of the fields that ABI 2 adds to the candidate.
    pub candidate_fields: usize,
    pub first_player: usize,
    pub player_bytes: usize,
}

pub(super) fn encode(
    module: &RuleModule,
    candidate: &Candidate,
    place: Place,
    names: &mut Names,
    input: &mut Input,
) {
    let teams_at = input.reserve(candidate.teams(), TEAM_BYTES);
    let (mut tickets, mut next_player) =
        (candidate.tickets().iter().peekable(), place.first_player);
    for team in 0..candidate.teams() {
        let (first_player, mut count) = (next_player, 0);
        while let Some(ticket) = tickets.next_if(|ticket| ticket.team() == team) {
            for (position, player) in ticket.party().players.iter().enumerate() {
                let role = ticket.roles().get(position);
                let choice = player.roles.iter().position(|it| Some(it) == role);
                let role = role.map_or(0, |role| names.span(role.as_str(), input));
                let tags = encode_tags(module, &player.tags, input);
                (count, next_player) = (count + 1, next_player + place.player_bytes);
                (input.record::<PLAYER_BYTES>(next_player - PLAYER_BYTES))
                    .put(role.to_le_bytes())
                    .put(tags.to_le_bytes())
                    .put((choice.unwrap_or(0) as u32).to_le_bytes())
                    .put(u32::from(ticket.is_playing()).to_le_bytes());
            }
        }
        let side = candidate
            .side(team)
            .map_or(0, |side| names.span(side.as_str(), input));
        let (players, seats) = (input.span(first_player, count), candidate.team_size(team));
        (input.record::<TEAM_BYTES>(teams_at + team * TEAM_BYTES))
            .put(players.to_le_bytes())
            .put(side.to_le_bytes())
            .put((seats as u32).to_le_bytes())
            .put((seats.saturating_sub(count) as u32).to_le_bytes());
    }
    let teams = input.span(teams_at, candidate.teams());
    let chosen = encode_tags(module, candidate.chosen(), input);
    (input.record::<CANDIDATE_BYTES>(place.candidate_fields))
        .put(teams.to_le_bytes())
        .put(chosen.to_le_bytes())
        .put((candidate.empty_seats() as u32).to_le_bytes())
        .put(u32::from(candidate.is_backfill()).to_le_bytes());
}

/// Writes a list of texts for each tag that the module reads, and returns the span of those lists.
fn encode_tags(module: &RuleModule, tags: &Tags, input: &mut Input) -> u64 {
    let lists_at = input.reserve(module.tags().len(), SPAN_BYTES);
    for (index, key) in module.tags().enumerate() {
        let list = encode_texts(tags.get(key).unwrap_or_default(), input);
        (input.record::<SPAN_BYTES>(lists_at + index * SPAN_BYTES)).put(list.to_le_bytes());
    }
    input.span(lists_at, module.tags().len())
}

fn encode_texts(texts: &[SmolStr], input: &mut Input) -> u64 {
    let spans_at = input.reserve(texts.len(), SPAN_BYTES);
    for (index, text) in texts.iter().enumerate() {
        let span = input.text(text);
        (input.record::<SPAN_BYTES>(spans_at + index * SPAN_BYTES)).put(span.to_le_bytes());
    }
    input.span(spans_at, texts.len())
}
