//! What a queue's rule sees and answers.

use crate::Span;

/// Full teams that pass the hard rules in one region.
#[repr(C)]
pub struct Candidate {
    quality: f32,
    /// The built-in cost for each player, without the waiting.
    pub cost: f32,
    /// The highest ticket rating less the lowest.
    pub spread: f32,
    /// The highest mean rating of a team less the lowest.
    pub team_gap: f32,
    players: Span<Player>,
    region: Span<u8>,
    team_count: u32,
    team_size: u32,
}

impl Candidate {
    /// Everyone, team by team and party by party.
    pub fn players(&self) -> &[Player] {
        self.players.items()
    }

    /// The players of each team.
    pub fn teams(&self) -> impl Iterator<Item = &[Player]> + Clone {
        let size = self.team_size as usize;
        (0..self.team_count as usize).map(move |team| &self.players()[team * size..][..size])
    }

    /// Where they would play.
    pub fn region(&self) -> &str {
        self.region.text()
    }

    #[doc(hidden)]
    pub fn answer(&mut self, verdict: Verdict) {
        self.quality = match verdict {
            Verdict::Quality(quality) => quality,
            Verdict::Veto => -1.0,
        };
    }
}

/// One player of a [`Candidate`].
#[repr(C)]
pub struct Player {
    /// The rating.
    pub mu: f64,
    /// The rating's uncertainty.
    pub sigma: f64,
    /// The games behind the rating.
    pub games: u32,
    /// Their team, counted from 0.
    pub team: u32,
    /// Their ticket, counted from 0 within the candidate.
    pub party: u32,
    /// The players on that ticket.
    pub party_size: u32,
    /// How long that ticket has waited, in seconds.
    pub waited: f32,
    /// The round trip to the region, in milliseconds.
    pub rtt: f32,
    /// How much it varies, in milliseconds.
    pub jitter: f32,
    /// The share of packets lost, from 0 to 1.
    pub loss: f32,
    input: Span<u8>,
    platform: Span<u8>,
    attributes: Span<f64>,
}

impl Player {
    /// What they play with, in lower case.
    pub fn input(&self) -> Option<&str> {
        self.input.text_if_any()
    }

    /// What they play on, in lower case.
    pub fn platform(&self) -> Option<&str> {
        self.platform.text_if_any()
    }

    /// The attribute at this place in the list given to [`score!`](crate::score), if they have it.
    pub fn attribute(&self, index: usize) -> Option<f64> {
        Some(self.attributes.items()[index]).filter(|value| !value.is_nan())
    }
}

/// The answer for one [`Candidate`].
pub enum Verdict {
    /// From 0, the worst, to 1.
    Quality(f32),
    /// These tickets may not play in these teams in this region.
    Veto,
}
