//! Tells whether the picks that are left can still fill a match, and how much they could save.

use super::{pick::Pick, seats::RoleNumber, settings::Settings, vacancies::Vacancies};

/// Parties of up to this many players are counted by size, since a team with few free seats can
/// take no larger ones.
const SMALL: usize = 3;

/// Holds a buffer that it reuses.
#[derive(Debug, Default)]
pub(super) struct Supply {
    /// The roles in which each ticket has been counted, by its number.
    counted: Vec<u16>,
}

impl Supply {
    /// Prepares for picks whose numbers are below `tickets`.
    pub fn reset(&mut self, tickets: usize) {
        self.counted.resize(tickets, 0);
    }

    /// How many of the `picks` can come first in a choice that gives the teams the players they
    /// lack. The later ones leave too few. There is no answer if all of them are too few.
    pub fn possible_starts<'a>(
        &mut self,
        picks: impl DoubleEndedIterator<Item = &'a Pick> + ExactSizeIterator,
        vacancies: &Vacancies,
    ) -> Option<usize> {
        if vacancies.lacking == 0 {
            return Some(picks.len());
        }
        // The players who must come in parties of up to 1, 2 and 3, and of any size.
        let mut by_size = [0_i16; SMALL + 1];
        for team in vacancies.teams.iter().filter(|team| team.free > 0) {
            let class = usize::from(team.free - 1).min(SMALL);
            by_size[class..]
                .iter_mut()
                .for_each(|players| *players += team.lacking() as i16);
        }
        let mut by_role = vacancies.free_by_role;
        let mut roles = if vacancies.lacking == vacancies.free {
            free_roles(vacancies)
        } else {
            0
        };
        self.counted.fill(0);
        for (index, pick) in picks.enumerate().rev() {
            let counted = &mut self.counted[usize::from(pick.number)];
            if *counted == 0 {
                let class = (pick.ticket.players() - 1).min(SMALL);
                for players in &mut by_size[class..] {
                    *players = (*players - i16::from(pick.ticket.size)).max(0);
                }
            }
            for role in each_role(pick.roles & !*counted & roles) {
                by_role[usize::from(role)] -= i16::from(pick.most.count(role));
                roles &= !(u16::from(by_role[usize::from(role)] <= 0) << role);
            }
            *counted |= pick.roles;
            if roles == 0 && by_size == [0; SMALL + 1] {
                return Some(index + 1);
            }
        }
        None
    }

    /// The most that the players in all the free seats could save, as if parties could be split.
    /// The `picks` start with the highest saving.
    pub fn highest_saving<'a>(
        &mut self,
        picks: impl Iterator<Item = &'a Pick>,
        vacancies: &Vacancies,
    ) -> f32 {
        let (mut by_role, mut roles, mut saving) =
            (vacancies.free_by_role, free_roles(vacancies), 0.0);
        self.counted.fill(0);
        for pick in picks {
            let counted = &mut self.counted[usize::from(pick.number)];
            for role in each_role(pick.roles & !*counted & roles) {
                let free = &mut by_role[usize::from(role)];
                let players = i16::from(pick.most.count(role)).min(*free);
                saving += f32::from(players) * pick.ticket.saving;
                *free -= players;
                roles &= !(u16::from(*free == 0) << role);
            }
            *counted |= pick.roles;
            if roles == 0 {
                break;
            }
        }
        saving
    }

    /// The same for a match that may be short and has so many `players` so far, less what its
    /// `spread` and empty seats would cost.
    pub fn highest_net_saving<'a>(
        &mut self,
        picks: impl Iterator<Item = &'a Pick>,
        vacancies: &Vacancies,
        (players, spread): (usize, f32),
        settings: &Settings,
    ) -> f32 {
        self.counted.fill(0);
        let tickets =
            picks.filter(|it| std::mem::replace(&mut self.counted[usize::from(it.number)], 1) == 0);
        let savings =
            tickets.flat_map(|it| std::iter::repeat_n(it.ticket.saving, it.ticket.players()));
        let (mut sum, mut highest) = (0.0, f32::NEG_INFINITY);
        for (added, saving) in std::iter::once(0.0)
            .chain(savings.take(vacancies.free))
            .enumerate()
        {
            sum += saving;
            if added >= vacancies.lacking {
                highest = highest.max(sum - settings.least_match_cost(players + added, spread));
            }
        }
        highest
    }
}

/// A bit for each role that has free seats.
fn free_roles(vacancies: &Vacancies) -> u16 {
    let roles = vacancies.free_by_role.iter().enumerate();
    roles.fold(0, |bits, (role, &free)| bits | u16::from(free > 0) << role)
}

fn each_role(mut bits: u16) -> impl Iterator<Item = RoleNumber> {
    std::iter::from_fn(move || {
        let role = (bits != 0).then(|| bits.trailing_zeros() as RoleNumber)?;
        bits &= bits - 1;
        Some(role)
    })
}
