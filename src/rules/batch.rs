//! Encodes candidates into a module's memory, and decodes its verdicts.

use super::{RuleError, RuleModule, input::Input};
use crate::matchmaking::{Candidate, CandidateTicket, InputDevice, Platform, Verdict};

pub(super) const CANDIDATE_BYTES: usize = 40;
const PLAYER_BYTES: usize = 72;
const ROUND_TRIP_OFFSET: usize = 36;
const ROUND_TRIP_BYTES: usize = 12;

const VETO: f32 = -1.0;
/// Stands for an attribute that a player lacks. Its bits are the same on every processor.
const ABSENT: f64 = f64::from_bits(0x7ff8 << 48);

/// The number of players in a candidate, which is the same for all the candidates of a queue.
pub(super) fn players_in(candidate: &Candidate) -> usize {
    let tickets = candidate.tickets().iter();
    tickets.map(|ticket| ticket.party().players.len()).sum()
}

/// Writes the candidates, then all their players, then the attributes, then the names.
pub(super) fn encode(
    module: &RuleModule,
    candidates: &[Candidate],
    names: &mut Names,
    base: u32,
    bytes: &mut Vec<u8>,
) {
    let (wanted, size) = (
        module.attributes().len(),
        candidates.first().map_or(0, players_in),
    );
    let players_at = candidates.len() * CANDIDATE_BYTES;
    let attributes_at = players_at + candidates.len() * size * PLAYER_BYTES;
    let end = attributes_at + candidates.len() * size * wanted * 8;
    let mut input = Input::new(base, bytes, end);
    names.clear();
    let mut count = 0;
    for (index, candidate) in candidates.iter().enumerate() {
        let teams = candidate
            .tickets()
            .last()
            .map_or(1, |ticket| ticket.team() as u32 + 1);
        let players = input.span(players_at + count * PLAYER_BYTES, size);
        let region = names.span(candidate.region().as_str(), &mut input);
        (input.record::<CANDIDATE_BYTES>(index * CANDIDATE_BYTES))
            .put(1_f32.to_le_bytes())
            .put(candidate.cost().to_le_bytes())
            .put(candidate.spread().to_le_bytes())
            .put(candidate.team_gap().to_le_bytes())
            .put(players.to_le_bytes())
            .put(region.to_le_bytes())
            .put(teams.to_le_bytes())
            .put((size as u32 / teams).to_le_bytes());
        for (party, ticket) in candidate.tickets().iter().enumerate() {
            let members = &ticket.party().players;
            for player in members {
                let mut name = |name: Option<&str>| name.map_or(0, |it| names.span(it, &mut input));
                let device = name(player.input.as_ref().map(InputDevice::as_str));
                let platform = name(player.platform.as_ref().map(Platform::as_str));
                let attributes = input.span(attributes_at + count * wanted * 8, wanted);
                (input.record::<PLAYER_BYTES>(players_at + count * PLAYER_BYTES))
                    .put(player.mu.to_le_bytes())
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
            next += PLAYER_BYTES;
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
    /// The span of each name. A call has only a few, so a list is fast enough.
    written: Vec<u64>,
    /// A cache of spans by the name's address. Players share one copy of each name, so this saves
    /// most comparisons of text.
    recent: [(usize, u64); 32],
}

impl Names {
    fn clear(&mut self) {
        self.written.clear();
        self.recent = Default::default();
    }

    /// `name` must stay at its address until the next `clear`.
    #[inline(always)]
    fn span(&mut self, name: &str, input: &mut Input) -> u64 {
        let address = name.as_ptr().addr();
        let slot = ((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 59) as usize;
        if self.recent[slot].0 != address {
            self.recent[slot] = (address, self.find_or_write(name, input));
        }
        self.recent[slot].1
    }

    fn find_or_write(&mut self, name: &str, input: &mut Input) -> u64 {
        let found = self
            .written
            .iter()
            .find(|&&span| input.at(span) == name.as_bytes());
        found.copied().unwrap_or_else(|| {
            let span = input.text(name);
            self.written.push(span);
            span
        })
    }
}
