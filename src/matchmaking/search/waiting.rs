//! Stores the waiting tickets, and keeps every index of them up to date.

use std::ops::{Index, IndexMut};

use super::{
    divisions::{DivisionKey, Divisions},
    profile::Profile,
    rating_order::{Entry, RatingOrder, TicketRegions},
    route::Route,
    settings::Settings,
    slot_lookup::{Slot, SlotLookup},
    ticket::WaitingTicket,
    timers::Timers,
};
use crate::{PlayerId, Timestamp};

/// The tickets of one queue, by slot, key, player, rating and time of their next look.
#[derive(Debug, Default)]
pub(super) struct WaitingTickets {
    slots: Vec<Option<WaitingTicket>>,
    /// One for each slot, if the queue keeps profiles.
    profiles: Vec<Profile>,
    free: Vec<Slot>,
    /// How many slots hold tickets that play in open matches. Those are in no index.
    playing: usize,
    by_key: SlotLookup,
    by_player: SlotLookup,
    /// A ticket leaves its order of ratings in the first pass after its time-out.
    divisions: Divisions,
    timers: Timers,
    players: usize,
    extremes: Extremes,
    /// How often `extremes` has been added to since it was worked out from all tickets.
    additions_to_extremes: usize,
}

/// Values that no waiting ticket exceeds, which tell a search how far it is worth walking. They
/// may still reflect tickets that have left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extremes {
    pub highest_wait_cost: f32,
    pub earliest_since: Timestamp,
    /// Bit `n` is set if a party of `n + 1` players waits.
    party_sizes: u128,
}

impl WaitingTickets {
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len() - self.playing
    }

    pub fn players(&self) -> usize {
        self.players
    }

    /// One more than the highest slot.
    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// The slots of the tickets that wait.
    pub fn occupied_slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.slots.len() as Slot).filter(|&slot| ticket_in(&self.slots, slot).is_some())
    }

    /// The order of ratings of the ticket's division.
    pub fn by_rating(&self, slot: Slot) -> &RatingOrder {
        self.divisions.order(self.profile(slot).division)
    }

    pub fn profile(&self, slot: Slot) -> &Profile {
        static NONE: Profile = Profile::NONE;
        self.profiles.get(slot as usize).unwrap_or(&NONE)
    }

    pub fn profile_mut(&mut self, slot: Slot) -> Option<&mut Profile> {
        self.profiles.get_mut(slot as usize)
    }

    pub fn extremes(&self) -> Extremes {
        self.extremes
    }

    /// No ticket is due for a look before this time.
    pub fn first_look(&self) -> Option<Timestamp> {
        self.timers.first()
    }

    pub fn into_tickets(self) -> impl Iterator<Item = WaitingTicket> {
        self.slots
            .into_iter()
            .flatten()
            .filter(|it| !it.is_playing())
    }

    pub fn slot_of(&self, key: u64) -> Option<Slot> {
        let has_key = |slot| ticket_in(&self.slots, slot).is_some_and(|it| it.key == key);
        self.by_key.find(key, has_key)
    }

    pub fn slot_of_player(&self, player: &PlayerId) -> Option<Slot> {
        let has_player = |slot| players_in(&self.slots, slot).any(|id| id == player);
        self.by_player.find(player, has_player)
    }

    /// Gives a ticket its slot. One that waits is due for a look at once.
    pub fn insert(
        &mut self,
        ticket: WaitingTicket,
        (mut profile, division): (Profile, DivisionKey),
        settings: &Settings,
    ) -> Slot {
        if self.slots.len() == self.free.len() {
            // A pass allocates a flag for each slot, so a past rush must not leave its slots behind.
            self.slots.clear();
            self.profiles.clear();
            self.free.clear();
        }
        // Outdated timers pile up while no pass runs.
        if self.timers.len() > 4 * self.len() + 1024 {
            self.rebuild_timers();
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            if self.slots.len() == self.slots.capacity() {
                self.slots.reserve_exact(self.slots.len() / 16 + 16);
            }
            self.slots.push(None);
            self.slots.len() as Slot - 1
        });
        if settings.keeps_profiles {
            profile.division = self.divisions.join(division);
            self.profiles
                .resize_with(self.slots.len(), || Profile::NONE);
            self.profiles[slot as usize] = profile;
        }
        if self.slots[slot as usize].insert(ticket).is_playing() {
            self.playing += 1;
        } else {
            self.add_to_indexes(slot, settings);
        }
        slot
    }

    fn add_to_indexes(&mut self, slot: Slot, settings: &Settings) {
        let (key, entry) = (self[slot].key, entry(slot, &self[slot], settings));
        self.players += usize::from(self[slot].size);
        self.order_mut(slot).insert(entry);
        self.timers.set(self[slot].next_look(), slot);
        self.add_to_extremes(slot);
        let (slots, tickets) = (&self.slots, self.len());
        self.by_key
            .record(key, slot, tickets, |slot, hash, hasher| {
                ticket_in(slots, slot).is_some_and(|ticket| hasher.hash(ticket.key) == hash)
            });
        for player in players_in(slots, slot) {
            self.by_player
                .record(player, slot, self.players, |slot, hash, hasher| {
                    players_in(slots, slot).any(|id| hasher.hash(id) == hash)
                });
        }
    }

    pub fn remove(&mut self, slot: Slot) -> WaitingTicket {
        self.remove_from_order(slot);
        self.vacate(slot)
    }

    /// Removes the tickets in `slots`, in that order, as the result is read. It must be read to its
    /// end. `is_leaving` marks the same slots.
    pub fn remove_many(
        &mut self,
        slots: impl ExactSizeIterator<Item = Slot> + Clone,
        is_leaving: &[bool],
    ) -> impl Iterator<Item = WaitingTicket> {
        if slots.len() > self.len() / 8 + self.divisions.orders().len() {
            for order in self.divisions.orders_mut() {
                order.retain(|slot| !is_leaving[slot as usize]);
            }
        } else {
            slots.clone().for_each(|slot| self.remove_from_order(slot));
        }
        slots.map(|slot| self.vacate(slot))
    }

    /// The tickets that are due for a look at `now`, and up to `early` that are due next. The
    /// caller must match each of them or [set its next look](Self::set_next_look).
    pub fn take_due(&mut self, now: Timestamp, early: usize, settings: &Settings) -> Vec<Slot> {
        let mut due = self.timers.take_due(now, early, is_current(&self.slots));
        due.retain(|&slot| {
            let has_timed_out = self[slot].waited(now) > settings.timeout;
            if has_timed_out {
                self.remove_from_order(slot);
            }
            !has_timed_out
        });
        due
    }

    /// Makes the ticket due for a look once it has waited `seconds`.
    pub fn set_next_look(&mut self, slot: Slot, seconds: f32, settings: &Settings) {
        let before = routes_by_next_look(&self[slot], settings).count();
        self[slot].set_next_look(seconds);
        if routes_by_next_look(&self[slot], settings).count() != before {
            let entry = entry(slot, &self[slot], settings);
            self.order_mut(slot).insert(entry);
        }
        self.timers.set(self[slot].next_look(), slot);
    }

    /// Drops outdated timers, so that [`Self::first_look`] is the time of a real look.
    pub fn drop_outdated_timers(&mut self) {
        self.timers.drop_outdated(is_current(&self.slots));
    }

    pub fn set_wait_cost(&mut self, slot: Slot, wait_cost: f32) {
        self[slot].wait_cost = wait_cost;
        self.add_to_extremes(slot);
    }

    fn order_mut(&mut self, slot: Slot) -> &mut RatingOrder {
        self.divisions.order_mut(self.profile(slot).division)
    }

    fn remove_from_order(&mut self, slot: Slot) {
        let rating = self[slot].rating;
        self.order_mut(slot).remove(rating, slot);
    }

    /// Frees the slot of a ticket that has left the rating order.
    fn vacate(&mut self, slot: Slot) -> WaitingTicket {
        let ticket = self.slots[slot as usize]
            .take()
            .expect("the slot holds a ticket");
        self.free.push(slot);
        self.divisions.leave(self.profile(slot).division);
        if ticket.is_playing() {
            self.playing -= 1;
        } else {
            self.players -= usize::from(ticket.size);
        }
        ticket
    }

    fn add_to_extremes(&mut self, slot: Slot) {
        self.extremes = self.extremes.with(&self[slot]);
        self.additions_to_extremes += 1;
        // Only a scan can lower the extremes. At this interval it costs one read for each addition.
        if self.additions_to_extremes > self.slots.len() {
            let tickets = self.slots.iter().flatten().filter(|it| !it.is_playing());
            self.extremes = tickets.fold(Extremes::default(), Extremes::with);
            self.additions_to_extremes = 0;
        }
    }

    fn rebuild_timers(&mut self) {
        let mut timers = Timers::default();
        for entry in self.divisions.orders().flat_map(RatingOrder::iter) {
            timers.set(self[entry.slot].next_look(), entry.slot);
        }
        self.timers = timers;
    }
}

impl Index<Slot> for WaitingTickets {
    type Output = WaitingTicket;

    fn index(&self, slot: Slot) -> &WaitingTicket {
        self.slots[slot as usize]
            .as_ref()
            .expect("the slot holds a ticket")
    }
}

impl IndexMut<Slot> for WaitingTickets {
    fn index_mut(&mut self, slot: Slot) -> &mut WaitingTicket {
        self.slots[slot as usize]
            .as_mut()
            .expect("the slot holds a ticket")
    }
}

impl Default for Extremes {
    fn default() -> Self {
        Self {
            highest_wait_cost: 0.0,
            earliest_since: Timestamp::from_millis(u64::MAX),
            party_sizes: 0,
        }
    }
}

impl Extremes {
    pub fn largest_party(self) -> usize {
        (u128::BITS - self.party_sizes.leading_zeros()) as usize
    }

    pub fn has_party_of(self, players: usize) -> bool {
        self.party_sizes >> (players - 1) & 1 == 1
    }

    fn with(self, ticket: &WaitingTicket) -> Self {
        Self {
            highest_wait_cost: self.highest_wait_cost.max(ticket.wait_cost),
            earliest_since: self.earliest_since.min(ticket.since),
            party_sizes: self.party_sizes | 1 << (ticket.size - 1),
        }
    }
}

/// The ticket's entry in the rating order.
fn entry(slot: Slot, ticket: &WaitingTicket, settings: &Settings) -> Entry {
    let soon = routes_by_next_look(ticket, settings);
    Entry {
        rating: ticket.rating,
        slot,
        regions: TicketRegions {
            soon: soon.map(|route| route.region).collect(),
            ever: ticket.routes.iter().map(|route| route.region).collect(),
        },
    }
}

/// The routes that `max_rtt` allows by the ticket's next look.
fn routes_by_next_look<'a>(
    ticket: &'a WaitingTicket,
    settings: &Settings,
) -> impl Iterator<Item = &'a Route> + use<'a> {
    // A new ticket may have waited for any time when its first look comes.
    let wait = match ticket.is_new() {
        true => settings.timeout,
        false => ticket.waited(ticket.next_look()),
    };
    let max_rtt = settings.max_rtt.after(wait);
    let routes = ticket.routes.iter();
    routes.filter(move |route| route.rtts.highest() <= max_rtt)
}

/// The ticket that waits in the slot, if one does.
fn ticket_in(slots: &[Option<WaitingTicket>], slot: Slot) -> Option<&WaitingTicket> {
    slots
        .get(slot as usize)?
        .as_ref()
        .filter(|it| !it.is_playing())
}

fn players_in(slots: &[Option<WaitingTicket>], slot: Slot) -> impl Iterator<Item = &PlayerId> {
    let ticket = ticket_in(slots, slot).into_iter();
    ticket.flat_map(|ticket| ticket.party.players.iter().map(|player| &player.id))
}

/// Tells whether a timer is for the next look of the ticket that is in its slot now.
fn is_current(slots: &[Option<WaitingTicket>]) -> impl Fn(Timestamp, Slot) -> bool {
    |at, slot| ticket_in(slots, slot).is_some_and(|ticket| ticket.next_look() == at)
}
