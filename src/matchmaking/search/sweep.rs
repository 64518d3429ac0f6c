//! Matches a run of tickets of any shape, in one sweep along the ratings.
//!
//! The lowest ticket that is left takes the nearest above it that make a match. If there are none
//! within a few matches' worth of tickets, it stays unmatched.

use super::{
    hard_rules::HardRules,
    participant::Participant,
    pick::Pick,
    plan::{Lineups, Plan},
    route::RegionNumber,
    team_filler::{Choice, TeamFiller},
};

/// How many tickets an anchor first chooses from, besides one for each player of a match.
const SPARE_TICKETS: usize = 6;
/// If they make no match, it chooses from this many times as many.
const WIDENING: usize = 3;

/// Holds buffers that it reuses.
#[derive(Debug, Default)]
pub(super) struct Sweep {
    filler: TeamFiller,
    /// The picks of the next tickets that are left, in order of rating.
    window: Vec<Pick>,
    others: Vec<Pick>,
    lineups: Lineups,
}

impl Sweep {
    /// Adds to `plan` the matches within `run`, which is in order of rating.
    pub fn add_matches(
        &mut self,
        region: RegionNumber,
        run: &[Participant],
        rules: &mut HardRules,
        plan: &mut Plan,
    ) {
        let (settings, waiting) = (rules.settings, rules.waiting);
        let longest_wait = run.iter().fold(0.0, |longest, it| it.waited.max(longest));
        let skill_window = settings.skill_window.after(longest_wait);
        let narrow = SPARE_TICKETS + settings.players;
        let (width, mut has_found) = (WIDENING * narrow, true);
        let picks_of =
            |ticket: &Participant| Pick::all_of(*ticket, 0, waiting.profile(ticket.slot), settings);
        let (mut ahead, mut tickets) = (run.iter().peekable(), 0);
        let teams = settings
            .shape
            .teams
            .iter()
            .filter(|_| settings.shape.min_players == settings.players);
        let needed_roles = teams.fold(0, |roles, team| roles | team.seats.role_bits());
        self.window.clear();
        for anchor in run {
            while tickets < width
                && let Some(next) =
                    ahead.next_if(|next| next.rating - anchor.rating <= skill_window)
            {
                // A seating whose cost is more than a match of such tickets could save is of no use.
                let least = -next.saving * settings.players as f32;
                let picks = picks_of(next).enumerate();
                let picks =
                    picks.filter(|(rank, pick)| *rank == 0 || pick.ticket.total_saving() > least);
                self.window.extend(picks.map(|pair| pair.1));
                tickets += 1;
            }
            if plan.taken[anchor.slot as usize] {
                continue;
            }
            let own = self
                .window
                .iter()
                .take_while(|it| it.ticket.slot == anchor.slot)
                .count();
            let has_every_role = self
                .window
                .iter()
                .fold(needed_roles, |lacking, it| lacking & !it.roles)
                == 0;
            let mut fill = |most| {
                has_every_role && (0..own).any(|seating| self.fill(seating, own, most, rules))
            };
            // After a failure the nearest tickets are likely to fail again.
            has_found = has_found && tickets > narrow && fill(narrow) || fill(width);
            if has_found && self.lineups.try_add(region, &self.filler.best, 0, rules) {
                plan.take(&self.lineups.list[0], &self.lineups);
                tickets -= self.filler.best.len();
                self.lineups.clear();
                self.window
                    .retain(|it| !plan.taken[it.ticket.slot as usize]);
            } else {
                self.window.drain(..own);
                tickets -= 1;
            }
        }
    }

    /// Looks for a match with one `seating` of the anchor, whose `own` picks begin the window, and
    /// some of the next `most` tickets.
    fn fill(&mut self, seating: usize, own: usize, most: usize, rules: &mut HardRules) -> bool {
        let (anchor, settings) = (self.window[seating], rules.settings);
        let tickets = self.window[own..].chunk_by(|a, b| a.ticket.slot == b.ticket.slot);
        let tickets = (0..most as u16)
            .zip(tickets)
            .filter(|(_, picks)| rules.players.compatible(&anchor.ticket, &picks[0].ticket));
        self.others.clear();
        // Every ticket is tried in its best seating before any is tried in another.
        self.others.extend(
            tickets
                .clone()
                .map(|(number, picks)| Pick { number, ..picks[0] }),
        );
        for (number, picks) in tickets {
            self.others
                .extend(picks[1..].iter().map(|&pick| Pick { number, ..pick }));
        }
        let choice = Choice {
            takes_first: true,
            tries: 2 * settings.players + 8,
            ..Choice::around(anchor, &self.others, f32::NEG_INFINITY, settings)
        };
        (self
            .filler
            .fill_new_match(&choice, rules, &mut |rules, group, _, _| {
                rules.gain_above(group, 0.0)
            }))
        .is_some()
    }
}
