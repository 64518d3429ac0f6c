//! What a queue's rule sees and answers.

use crate::Span;

/// The values of each tag that the rule reads.
type Tags = Span<Span<Span<u8>>>;

/// Teams that pass the hard rules in one region.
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
    /// The number of teams and their size, as ABI 1 gives them.
    equal_teams: [u32; 2],
    teams: Span<Team>,
    chosen: Tags,
    /// The seats that nobody would have.
    pub empty_seats: u32,
    is_backfill: u32,
}

impl Candidate {
    /// Everyone, team by team and party by party.
    pub fn players(&self) -> &[Player] {
        self.players.items()
    }

    /// The players of each team that has any.
    pub fn teams(&self) -> impl Iterator<Item = &[Player]> + Clone {
        let teams = self.all_teams().iter().map(Team::players);
        teams.filter(|players| !players.is_empty())
    }

    /// All of the queue's teams, even one that would be empty.
    pub fn all_teams(&self) -> &[Team] {
        self.teams.items()
    }

    /// The value that was chosen for the tag at this place in the list given to
    /// [`score!`](crate::score), if the queue requires it to be shared.
    pub fn chosen(&self, index: usize) -> Option<&str> {
        self.chosen.items()[index].items().first().map(Span::text)
    }

    /// Whether it adds newcomers to a match that is being played.
    pub fn is_backfill(&self) -> bool {
        self.is_backfill != 0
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

/// One team of a [`Candidate`].
#[repr(C)]
pub struct Team {
    players: Span<Player>,
    side: Span<u8>,
    /// Its seats.
    pub size: u32,
    /// Those that nobody would have.
    pub empty_seats: u32,
}

impl Team {
    /// Its players, party by party.
    pub fn players(&self) -> &[Player] {
        self.players.items()
    }

    /// The name of its side, if the queue has sides.
    pub fn side(&self) -> Option<&str> {
        self.side.text_if_any()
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
    role: Span<u8>,
    tags: Tags,
    /// Which of their roles they would get: 0 for their first.
    pub role_choice: u32,
    is_playing: u32,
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

    /// The role that they would get, if the queue has roles.
    pub fn role(&self) -> Option<&str> {
        self.role.text_if_any()
    }

    /// Whether they are in the match already, in a backfill.
    pub fn is_playing(&self) -> bool {
        self.is_playing != 0
    }

    /// Their values for the tag at this place in the list given to [`score!`](crate::score).
    pub fn tag(&self, index: usize) -> impl Iterator<Item = &str> {
        self.tags.items()[index].items().iter().map(Span::text)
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
