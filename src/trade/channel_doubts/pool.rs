//! The doubts about one pool, and about what its channels draw from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::review::{Doubts, MAX_TRIED, Review, keys_behind};
use crate::{
    config::place,
    pokemon::{Name, Pokemon, Traits},
    trade::{
        channel::{Generate, Pool},
        channel_rules::ChannelRules,
        generator::Generator,
        refusal::Refusal,
    },
};

/// The highest level in the games.
const TOP_LEVEL: u32 = 100;

pub(super) fn doubts(review: &Review, pool: &Pool) -> Doubts {
    let mut doubts = Doubts::default();
    let seeds = pool.seeds.iter().map(|seed| review.config.seed(seed));
    let seeds = Vec::from_iter(seeds.flatten().map(|seed| seed.create(0.into())));
    let traits = Vec::from_iter(seeds.iter().map(|seed| review.species.traits(seed)));
    let generator = (pool.generate.as_ref()).map(|it| Generator::new(it, review.species));

    check_use(review, pool, &mut doubts);
    doubts.add_for_each(
        place!["seeds"],
        seeds.iter().enumerate(),
        |(index, seed)| {
            let misfit = || seed_misfit(review, pool, seed, &traits[index]);
            name_doubt(review, seed).or_else(|| (index < MAX_TRIED).then(misfit)?)
        },
    );
    check_limits(pool, &traits, &mut doubts);
    if let Some((settings, generator)) = pool.generate.as_ref().zip(generator.as_ref()) {
        check_generate(review, settings, &mut doubts);
        check_generated(review, pool, settings, generator, &mut doubts);
    }
    check_favoured_labels(review, pool, &traits, generator.as_ref(), &mut doubts);
    doubts
}

fn check_use(review: &Review, pool: &Pool, doubts: &mut Doubts) {
    let mut channels = review.config.channels.iter();
    let is_used = channels.any(|channel| channel.pool_id.as_ref() == Some(&pool.id));
    if pool.enabled && !is_used {
        let why = format!(
            "no channel draws from it: give one `pool_id: \"{}\"`",
            pool.id
        );
        doubts.add("id", why);
    }
    doubts.add_if(
        pool.enabled && is_used && pool.seeds.is_empty() && pool.generate.is_none(),
        "id",
        "it starts empty, and an offer only joins it in return for an item: add `seeds` or \
         `generate`",
    );
}

fn name_doubt(review: &Review, seed: &Pokemon) -> Option<String> {
    let vocabulary = &review.vocabulary;
    let mut tags = seed.aspects.iter().chain(&seed.labels);
    let species_doubt = vocabulary.species_doubt(&seed.species);
    species_doubt.or_else(|| tags.find_map(|tag| vocabulary.slip(tag)))
}

/// How a seed does not fit the channels that draw it.
fn seed_misfit(review: &Review, pool: &Pool, seed: &Pokemon, traits: &Traits) -> Option<String> {
    let channels = review.channels_on(&pool.id);
    let is_taken = channels.clone().any(|it| it.check(traits).is_ok());
    let refused = channels.filter_map(|channel| {
        let (id, keys) = (
            &channel.config.id,
            keys_behind(&channel.check(traits).err()?),
        );
        let fix = match channel.config.pool_draw.channel_rules {
            true if is_taken => return None,
            true => "so it is never drawn",
            false => "but hands it out: change the seed, or add `pool_draw: (channel_rules: true)`",
        };
        Some(format!(
            "channel `{id}` would refuse {seed} for its {keys}, {fix}"
        ))
    });
    let odd_level = (!is_taken && !(1..=TOP_LEVEL).contains(&seed.level))
        .then(|| format!("the level of {seed} is not from 1 to {TOP_LEVEL}"));
    refused.chain(odd_level).next()
}

fn check_limits(pool: &Pool, seeds: &[Traits], doubts: &mut Doubts) {
    let mut counts = BTreeMap::<&Name, usize>::new();
    for seed in seeds {
        *counts.entry(seed.base()).or_default() += 1;
    }
    let most = pool.max_per_species.unwrap_or(usize::MAX);
    if let Some((species, count)) = counts.iter().find(|(_, count)| **count > most) {
        let species = species.as_str();
        let why = format!("{count} seeds are {species}, and all but {most} are destroyed at once");
        doubts.add("max_per_species", why);
    }
    doubts.add_if(
        pool.max_age
            .is_some_and(|age| age < Duration::from_secs(60)),
        "max_age_seconds",
        "every item is destroyed within a minute: a day is 86400 seconds",
    );
}

fn check_generate(review: &Review, settings: &Generate, doubts: &mut Doubts) {
    let vocabulary = &review.vocabulary;
    for (key, names) in [
        ("species", &settings.species),
        ("blocked_species", &settings.blocked_species),
    ] {
        let place = place!["generate", key];
        doubts.add_for_each(place, names, |name| vocabulary.species_doubt(name));
    }
    let is_shiny = |label: &String| Name::new(label).as_str() == "shiny";
    for (key, labels) in [
        ("labels", &settings.labels),
        ("blocked_labels", &settings.blocked_labels),
    ] {
        doubts.add_for_each(place!["generate", key], labels, |label| {
            let counts = is_shiny(label) || vocabulary.is_species_label(label);
            let why = || format!("no species has the label {label:?}, so it changes nothing");
            (!counts).then(|| vocabulary.slip(label).unwrap_or_else(why))
        });
    }
    let labels = settings.labels.iter().chain(&settings.blocked_labels);
    doubts.add_if(
        settings.shiny_odds > 0 && labels.clone().any(is_shiny),
        "generate",
        "`shiny_odds` does nothing beside the label \"shiny\": remove one",
    );
}

fn check_generated(
    review: &Review,
    pool: &Pool,
    settings: &Generate,
    generator: &Generator,
    doubts: &mut Doubts,
) {
    let candidates = generator.candidates();
    let species = BTreeSet::from_iter(candidates.iter().map(|it| it.traits.base())).len();
    let room = species.saturating_mul(pool.max_per_species.unwrap_or(usize::MAX));
    if species == 0 {
        return doubts.add("generate", "`generate` leaves no species to choose from");
    } else if room < settings.count {
        let why = format!(
            "{species} species fill it to {room} and not to {}: raise `max_per_species`, or add \
             species",
            settings.count
        );
        doubts.add("max_per_species", why);
    }
    doubts.add_if(
        settings.count <= pool.seeds.len()
            && pool.max_age.is_none()
            && pool.max_per_species.is_none(),
        "generate",
        "the seeds already fill it to `count`, so nothing is generated: raise `count`",
    );
    let (lowest, highest) = settings.levels;
    let mut channels = review.channels_on(&pool.id).map(|channel| &channel.config);
    doubts.add_if(
        (lowest == 0 || highest > TOP_LEVEL)
            && !channels.any(|it| it.min_level <= lowest && highest <= it.max_level),
        "generate",
        &format!("`levels` goes beyond 1 to {TOP_LEVEL}"),
    );
    for channel in review.channels_on(&pool.id) {
        if let Some(why) = mismatch(channel, settings, generator) {
            doubts.add("generate", format!("channel `{}` {why}", channel.config.id));
        }
    }
}

/// How what is generated does not fit a channel. Lists of species and labels are left aside unless
/// they bind the draw: they mostly keep junk out, and to hand that out does no harm.
fn mismatch(channel: &ChannelRules, settings: &Generate, generator: &Generator) -> Option<String> {
    let (config, (lowest, highest)) = (&channel.config, settings.levels);
    let mut candidates = generator.candidates().iter().map(|it| &it.traits);
    if config.pool_draw.channel_rules {
        let level = config.min_level.clamp(lowest, highest);
        let passes = |traits: &Traits| {
            let mut traits = traits.clone();
            traits.level = level;
            let is_plain_enough = channel.check(&traits).is_ok();
            (traits.aspects).extend(generator.makes_shinies().then(|| Name::new("shiny")));
            is_plain_enough || channel.check(&traits).is_ok()
        };
        return (!candidates.any(passes)).then(|| "can draw nothing that is generated".into());
    }
    let refusal = if lowest < config.min_level || highest > config.max_level {
        Refusal::Level
    } else if !config.allow_shinies && generator.makes_shinies() {
        Refusal::Shiny
    } else if !config.allow_legendaries && candidates.clone().any(Traits::is_legendary) {
        Refusal::Legendary
    } else if !config.allow_mythicals && candidates.any(Traits::is_mythical) {
        Refusal::Mythical
    } else {
        return None;
    };
    Some(format!(
        "hands out generated Pokemon that it would refuse for its {}: narrow `generate`, or add \
         `pool_draw: (channel_rules: true)`",
        keys_behind(&refusal)
    ))
}

/// Finds odds and pity for a label that can never be in the pool.
fn check_favoured_labels(
    review: &Review,
    pool: &Pool,
    seeds: &[Traits],
    generator: Option<&Generator>,
    doubts: &mut Doubts,
) {
    let can_hold = |label: &Name| {
        let generated = generator.iter().flat_map(|it| it.candidates());
        let mut own = seeds.iter().chain(generated.map(|it| &it.traits));
        own.any(|traits| traits.has(label))
            || (label.as_str() == "shiny" && generator.is_some_and(Generator::makes_shinies))
            || review.channels_on(&pool.id).any(|it| !it.bans(label))
    };
    for channel in review.channels_on(&pool.id).map(|it| &it.config) {
        let pity = channel.pity.iter().flat_map(|pity| &pity.labels);
        let mut favoured = channel.pool_odds.keys().chain(pity);
        if let Some(label) = favoured.find(|label| !can_hold(&Name::new(label))) {
            let why = format!(
                "channel `{}` has odds or pity for {label:?}, but no seed, generated Pokemon or \
                 offer can have that",
                channel.id
            );
            doubts.add("id", why);
        }
    }
}
