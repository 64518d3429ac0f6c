//! Candidates and verdicts as they stand in a module's memory.

use foldhash::HashMap;
use smol_str::SmolStr;

use super::{RuleError, RuleModule, input::Input};
use crate::matchmaking::{Candidate, Verdict};

pub(super) const CANDIDATE_BYTES: usize = 40;
const PLAYER_BYTES: usize = 72;

const VETO: f32 = -1.0;
/// Stands for an attribute that a player lacks. Its bits are the same on every processor.
const ABSENT: f64 = f64::from_bits(0x7ff8 << 48);

pub(super) fn players_in(candidate: &Candidate) -> usize {
    let seats = candidate.seats().iter();
    seats.map(|seat| seat.party().players.len()).sum()
}

/// Writes the candidates, then their players each with their attributes, then the names.
pub(super) fn encode(
    module: &RuleModule,
    candidates: &[Candidate],
    names: &mut Names,
    base: u32,
    bytes: &mut Vec<u8>,
) {
    let wanted = module.attributes().len();
    let players: usize = candidates.iter().map(players_in).sum();
    let mut player_at = candidates.len() * CANDIDATE_BYTES;
    let mut attribute_at = player_at + players * PLAYER_BYTES;
    let mut input = Input::new(base, bytes, attribute_at + players * wanted * 8);
    names.clear();
    for (index, candidate) in candidates.iter().enumerate() {
        let (first, mut teams) = (player_at, 1);
        for (party, seat) in candidate.seats().iter().enumerate() {
            let (party_size, waited) = (seat.party().players.len(), seat.waited_seconds());
            teams = seat.team() + 1;
            for (player, round_trip) in seat.players() {
                let device = player.input.as_ref().map(|name| name.as_str());
                let device = device.map_or(0, |name| names.span(name, &mut input));
                let platform = player.platform.as_ref().map(|name| name.as_str());
                let platform = platform.map_or(0, |name| names.span(name, &mut input));
                let attributes = input.span(attribute_at, wanted);
                (input.record::<PLAYER_BYTES>(player_at))
                    .put(player.mu.to_le_bytes())
                    .put(player.sigma.to_le_bytes())
                    .put(player.games.to_le_bytes())
                    .put((seat.team() as u32).to_le_bytes())
                    .put((party as u32).to_le_bytes())
                    .put((party_size as u32).to_le_bytes())
                    .put(waited.to_le_bytes())
                    .put(round_trip.millis.to_le_bytes())
                    .put(round_trip.jitter.to_le_bytes())
                    .put(round_trip.loss.to_le_bytes())
                    .put(device.to_le_bytes())
                    .put(platform.to_le_bytes())
                    .put(attributes.to_le_bytes());
                player_at += PLAYER_BYTES;
                for name in module.attributes() {
                    let value = player.attributes.get(name).unwrap_or(ABSENT);
                    input.record::<8>(attribute_at).put(value.to_le_bytes());
                    attribute_at += 8;
                }
            }
        }
        let count = (player_at - first) / PLAYER_BYTES;
        let players = input.span(first, count);
        let region = names.span(candidate.region().as_str(), &mut input);
        (input.record::<CANDIDATE_BYTES>(index * CANDIDATE_BYTES))
            .put(1_f32.to_le_bytes())
            .put(candidate.cost().to_le_bytes())
            .put(candidate.spread().to_le_bytes())
            .put(candidate.team_gap().to_le_bytes())
            .put(players.to_le_bytes())
            .put(region.to_le_bytes())
            .put((teams as u32).to_le_bytes())
            .put((count as u32 / teams as u32).to_le_bytes());
    }
}

/// Reads the quality that the module left at the start of each candidate.
pub(super) fn decode(records: &[u8], verdicts: &mut [Verdict]) -> Result<(), RuleError> {
    let (records, _) = records.as_chunks::<CANDIDATE_BYTES>();
    for (&[a, b, c, d, ..], verdict) in records.iter().zip(verdicts) {
        *verdict = match f32::from_le_bytes([a, b, c, d]) {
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

/// Writes each name once a call, so that equal names have equal spans.
#[derive(Default)]
pub(super) struct Names {
    spans: HashMap<SmolStr, u64>,
    /// The same by the name's address, which spares the hashing: players share their names.
    recent: [(usize, u64); 32],
}

impl Names {
    fn clear(&mut self) {
        self.spans.clear();
        self.recent = Default::default();
    }

    /// `name` must stay where it is until the next `clear`.
    #[inline]
    fn span(&mut self, name: &str, input: &mut Input) -> u64 {
        let address = name.as_ptr().addr();
        let slot = ((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 59) as usize;
        if self.recent[slot].0 != address {
            let span = match self.spans.get(name) {
                Some(&span) => span,
                None => *self.spans.entry(name.into()).or_insert(input.text(name)),
            };
            self.recent[slot] = (address, span);
        }
        self.recent[slot].1
    }
}
