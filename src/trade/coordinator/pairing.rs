//! Pairs entries within their bands, oldest first.
//!
//! Each newcomer, in order of age, takes the oldest unpaired entry that it may meet. That makes
//! the same pairs as letting the oldest choose first, without looking at anything twice.

use bevy_ecs::prelude::*;

use super::{
    components::{Age, QueueEntry},
    decisions::{Decisions, Entries},
    state::GameView,
    wish_index::Terms,
};
use crate::trade::{Cause, active_rules::ChannelRules, custom_rules::GameRules};

/// What comes of an entry's look for a partner.
enum Found<'a> {
    Partner(&'a QueueEntry),
    /// In a channel with wishes, the entry has terms that later ones find it by.
    Nobody(Option<Terms>),
}

pub(super) fn pair(mut state: ParamSet<(GameView, Decisions)>, entries: Entries) {
    let (rules, now) = (state.p0().coordinator.rules.clone(), state.p1().link.now());
    for (id, channel) in &rules.channels {
        if !state.p0().coordinator.is_open(id, now) {
            continue;
        }
        while let Some((newcomer, found)) = next_newcomer(&state.p0(), &entries, channel) {
            let mut decisions = state.p1();
            match found {
                Found::Partner(partner) => {
                    for (entry, other) in [(partner, newcomer), (newcomer, partner)] {
                        let (partner, received) =
                            (other.offer.player.clone(), &other.offer.pokemon);
                        decisions.resolve(entry, received.clone(), Cause::PlayerTrade { partner });
                    }
                }
                Found::Nobody(terms) => leave_unpaired(&mut decisions, newcomer, terms),
            }
        }
    }
}

fn leave_unpaired(decisions: &mut Decisions, entry: &QueueEntry, terms: Option<Terms>) {
    let Some(queue) = decisions
        .coordinator
        .index
        .queues
        .get_mut(&entry.offer.channel)
    else {
        return;
    };
    queue.newcomers.pop_first();
    if let Some(terms) = terms {
        queue.wishing.insert(entry.age(), terms);
    } else if let Some(band) = entry.band {
        let unpaired = queue.unpaired.entry(band).or_default();
        unpaired.insert(&entry.offer.player, entry.age());
    }
}

/// The oldest entry that has not looked for a partner yet, and what it finds.
fn next_newcomer<'a>(
    view: &GameView,
    entries: &'a Entries,
    channel: &ChannelRules,
) -> Option<(&'a QueueEntry, Found<'a>)> {
    let queue = view.coordinator.index.queues.get(&channel.config.id)?;
    let entry = |age: Age| entries.get(*queue.by_age.get(&age)?).ok();
    let newcomer = entry(*queue.newcomers.first()?)?;
    let (offer, band) = (&newcomer.offer, newcomer.band?);
    let accounts = view.coordinator.accounts(&offer.player);
    let may_meet = |other: &QueueEntry| {
        !accounts.contains(&other.offer.player) && passes_pair_rules(view.world, other, newcomer)
    };
    let fits = |age| entry(age).is_some_and(may_meet);
    let species = &view.coordinator.rules.species;
    let terms = channel
        .config
        .wishes
        .then(|| Terms::new(offer, band, species));
    let partner = match &terms {
        Some(terms) => queue.wishing.oldest(terms, fits),
        None => (queue.unpaired.get(&band)).and_then(|it| it.oldest(Some(&offer.player), fits)),
    };
    let found = partner
        .and_then(entry)
        .map_or(Found::Nobody(terms), Found::Partner);
    Some((newcomer, found))
}

fn passes_pair_rules(world: &World, a: &QueueEntry, b: &QueueEntry) -> bool {
    let (older, younger) = if a.age() < b.age() { (a, b) } else { (b, a) };
    let mut rules = world.resource::<GameRules>().pair.iter();
    rules.all(|rule| rule(world, older.offer.offered(), younger.offer.offered()))
}
