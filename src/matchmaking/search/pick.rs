//! One way for a ticket to join a group.

use super::{participant::Participant, profile::Profile, seats::Seats, settings::Settings};

/// A ticket in one of its seatings.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pick {
    /// Its rating and saving are those in this seating.
    pub ticket: Participant,
    pub seats: Seats,
    /// The most seats of each role that any seating of the ticket takes.
    pub most: Seats,
    /// The ticket's values of the marked requirement.
    pub values: u64,
    /// A bit for each role in `seats`.
    pub roles: u16,
    /// The picks of one ticket have the same number, and those of a list count up from 0.
    pub number: u16,
}

impl Pick {
    /// The ticket's picks, starting with the fewest players off their first role.
    #[inline]
    pub fn all_of<'a>(
        ticket: Participant,
        number: u16,
        profile: &'a Profile,
        settings: &Settings,
    ) -> impl Iterator<Item = Self> + use<'a> {
        let off_role_weight = settings.off_role_weight;
        (0..profile.seating_count()).map(move |seating| {
            let seated = profile.seated(&ticket, seating);
            let off_role_cost = match seated.off_role {
                0 => 0.0,
                players => off_role_weight * f32::from(players) / f32::from(ticket.size),
            };
            Self {
                ticket: Participant {
                    rating: seated.rating,
                    saving: ticket.saving - off_role_cost,
                    ..ticket
                },
                seats: seated.seats,
                most: profile.seatings.as_ref().map_or(seated.seats, |it| it.most),
                values: profile.marks.values,
                roles: seated.seats.role_bits(),
                number,
            }
        })
    }
}
