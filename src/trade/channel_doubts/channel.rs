//! The doubts about one channel.

use std::collections::BTreeSet;

use super::review::{Doubts, MAX_TRIED, Review, keys_behind};
use crate::{
    config::place,
    pokemon::Name,
    trade::{
        channel::{Banding, Channel, PoolDraw},
        channel_rules::ChannelRules,
    },
};

/// Odds of this size are more likely meant as "one in so many".
const SUSPECT_ODDS: f64 = 500.0;

pub(super) fn doubts(review: &Review, rules: &ChannelRules) -> Doubts {
    let mut doubts = Doubts::default();
    check_names(review, &rules.config, &mut doubts);
    // A wrong name would explain why nothing passes, and says better what to do.
    if doubts.0.is_empty() {
        check_what_passes(review, rules, &mut doubts);
    }
    check_rarities(review, &rules.config, &mut doubts);
    check_texts(review, &rules.config, &mut doubts);
    check_limits(review, rules, &mut doubts);
    check_pool_keys(&rules.config, &mut doubts);
    doubts
}

fn check_names(review: &Review, channel: &Channel, doubts: &mut Doubts) {
    let vocabulary = &review.vocabulary;
    for (key, names) in [
        ("allowed_species", &channel.allowed_species),
        ("blocked_species", &channel.blocked_species),
    ] {
        doubts.add_for_each(place![key], names, |name| vocabulary.species_doubt(name));
    }
    for (key, names) in [
        ("required_aspects", &channel.required_aspects),
        ("blocked_aspects", &channel.blocked_aspects),
    ] {
        doubts.add_for_each(place![key], names, |name| vocabulary.aspect_doubt(name));
    }
    let pity = channel.pity.as_ref().map_or(&[][..], |pity| &pity.labels);
    let odds = Vec::from_iter(channel.pool_odds.keys().cloned());
    for (place, names) in [
        (place!["required_labels"], &*channel.required_labels),
        (place!["blocked_labels"], &channel.blocked_labels),
        (place!["confirm"], &channel.confirm),
        (place!["banding"], channel.banding.labels()),
        (place!["pity", "labels"], pity),
        (place!["pool_odds"], &odds),
    ] {
        let mut seen = BTreeSet::new();
        doubts.add_for_each(place, names, |name| match seen.insert(Name::new(name)) {
            true => vocabulary.label_doubt(name),
            false => Some(format!("{name:?} comes twice: keep one")),
        });
    }
}

/// Finds rules that contradict each other.
fn check_what_passes(review: &Review, rules: &ChannelRules, doubts: &mut Doubts) {
    let channel = &rules.config;
    let refusal = |species: &str| rules.check(&review.best_offer(rules, species)).err();
    if channel.max_level == 0 {
        doubts.add(
            "max_level",
            "`max_level: 0` takes nothing; for no limit, raise it",
        );
    }
    doubts.add_for_each(
        place!["allowed_species"],
        channel.allowed_species.iter().take(MAX_TRIED),
        |name| {
            let keys = keys_behind(&refusal(name)?);
            Some(format!(
                "{name:?} is allowed, but still refused: see {keys}"
            ))
        },
    );
    let key = match (&*channel.required_labels, &*channel.required_aspects) {
        _ if !channel.allowed_species.is_empty() => return,
        ([], []) => return,
        ([], _) => "required_aspects",
        _ => "required_labels",
    };
    let mut keys = BTreeSet::new();
    for species in review.species.spellings() {
        match refusal(species) {
            Some(refusal) => keys.insert(keys_behind(&refusal)),
            None => return,
        };
    }
    let keys = Vec::from_iter(keys).join("; ");
    let why = format!("no Pokemon can pass, since an offer needs all that is required: see {keys}");
    doubts.add(key, why);
}

/// A species list of the owner's replaces the built-in one, labels and all.
fn check_rarities(review: &Review, channel: &Channel, doubts: &mut Doubts) {
    for (key, label, is_used) in [
        ("allow_legendaries", "legendary", !channel.allow_legendaries),
        ("allow_mythicals", "mythical", !channel.allow_mythicals),
        ("banding", "legendary", channel.banding == Banding::Rarity),
    ] {
        if is_used && !review.vocabulary.is_label_or_aspect(label) {
            let fix = "add your species to a copy of the whole built-in species.ron";
            doubts.add(
                key,
                format!("`{key}` needs the label {label:?}, which no species has: {fix}"),
            );
        }
    }
}

fn check_texts(review: &Review, channel: &Channel, doubts: &mut Doubts) {
    let mut earlier = (review.config.channels.iter()).take_while(|it| it.id != channel.id);
    if let Some(other) = earlier.find(|it| it.title() == channel.title()) {
        let why = format!(
            "players see the same name as for `{}`: rename one",
            other.id
        );
        doubts.add("name", why);
    }
    doubts.add_if(
        channel.title().trim().is_empty(),
        "name",
        "`name` is empty: give one, or remove the key to show the id",
    );
    let is_odd = |it: char| it.is_whitespace() || matches!(it, '*' | ',');
    doubts.add_if(
        channel.permission.iter().any(|name| name.contains(is_odd)),
        "permission",
        "`permission` is one exact name, with no wildcard, comma or space",
    );
    let placeholder = ['{', '%', '<', '$'];
    let format = &channel.cooldown_meta_channel_key_format;
    doubts.add_if(
        format.replace("{channel}", "").contains(placeholder),
        "cooldown_meta_channel_key_format",
        "only `{channel}` is filled in to `cooldown_meta_channel_key_format`",
    );
    doubts.add_if(
        channel.cooldown_meta_global_key.contains(placeholder),
        "cooldown_meta_global_key",
        "nothing is filled in to `cooldown_meta_global_key`: use \
         `cooldown_meta_channel_key_format`",
    );
}

fn check_limits(review: &Review, rules: &ChannelRules, doubts: &mut Doubts) {
    let channel = &rules.config;
    let (capacity, for_one) = (channel.queue_capacity, review.config.max_queued_in(channel));
    let has_pool = channel.pool_id.is_some();
    match capacity {
        0 => doubts.add(
            "queue_capacity",
            "`queue_capacity: 0` takes nothing; for no limit, raise it",
        ),
        1 if !has_pool => doubts.add(
            "queue_capacity",
            "with `queue_capacity: 1` a partner is refused as `queue_full`: raise it",
        ),
        _ => doubts.add_if(
            for_one >= capacity && !has_pool,
            "queue_capacity",
            "one player can fill the queue and keep every partner out: raise `queue_capacity`",
        ),
    }
    if let Some(limit) = channel.daily_limit {
        let possible = (86_400.0 / channel.cooldown_seconds).ceil();
        if limit == 0 {
            let why = "`daily_limit: 0` admits only players whose meta raises it; for no limit, \
                remove the key";
            doubts.add("daily_limit", why);
        } else if f64::from(limit) > possible {
            let why =
                format!("`cooldown_seconds` allows only {possible} offers a day, not {limit}");
            doubts.add("daily_limit", why);
        }
    }
    doubts.add_if(
        channel.max_wait_seconds == Some(0.0),
        "max_wait_seconds",
        "`max_wait_seconds: 0` returns an offer at once; for no limit, remove the key",
    );
    doubts.add_if(
        !review.config.allow_cancel_queued && !has_pool && channel.max_wait_seconds.is_none(),
        "id",
        "an offer that finds no partner is held for ever, since `allow_cancel_queued` is false: \
         add `max_wait_seconds` or a pool",
    );
    doubts.add_if(
        channel.wishes && channel.banding != Banding::None,
        "banding",
        "a wish for a Pokemon of another band is never met: remove `banding`",
    );
    doubts.add_if(
        !channel.open.is_empty() && !channel.enabled,
        "enabled",
        "`open` does not open a disabled channel: remove `enabled: false`",
    );
    if !channel.open.is_empty() && rules.hours.next_change(review.now).is_none() {
        let why = match rules.hours.is_open(review.now) {
            true => "the periods of `open` leave no time out, so it never closes",
            false => "every period of `open` is past, so it never opens again: check the year",
        };
        doubts.add("open", why);
    }
}

fn check_pool_keys(channel: &Channel, doubts: &mut Doubts) {
    if channel.pool_id.is_none() {
        for (key, is_set) in [
            ("pool_wait_seconds", channel.pool_wait_seconds > 0.0),
            ("pool_draw", channel.pool_draw != PoolDraw::default()),
            ("pool_odds", !channel.pool_odds.is_empty()),
            ("pity", channel.pity.is_some()),
        ] {
            doubts.add_if(
                is_set,
                key,
                &format!("`{key}` does nothing without `pool_id`"),
            );
        }
        return;
    }
    let pool_wait = channel.pool_wait_seconds;
    doubts.add_if(
        (channel.max_wait_seconds).is_some_and(|wait| wait > 0.0 && wait < pool_wait),
        "max_wait_seconds",
        "an offer goes home before it reaches the pool: raise `max_wait_seconds` above \
         `pool_wait_seconds`",
    );
    doubts.add_if(
        channel.banding != Banding::None && !channel.pool_draw.same_band,
        "banding",
        "`banding` does not bind the pool, so a rare offer can draw a common Pokemon: add \
         `pool_draw: (same_band: true)`",
    );
    doubts.add_if(
        channel.pool_draw.same_band && channel.banding == Banding::None && channel.rule.is_none(),
        "pool_draw",
        "`same_band` does nothing without `banding`",
    );
    doubts.add_if(
        channel.wishes && pool_wait == 0.0,
        "pool_id",
        "an offer without a wish goes to the pool at once, so no later wish can find it, and one \
         with a wish never does: set `pool_wait_seconds`, or remove `pool_id`",
    );
    for (label, times) in &channel.pool_odds {
        if *times == 1.0 {
            doubts.add(
                "pool_odds",
                format!("odds of 1 for {label:?} change nothing"),
            );
        } else if *times >= SUSPECT_ODDS {
            let why = format!("{label:?} is drawn {times} times as often, and not one in {times}");
            doubts.add("pool_odds", why);
        }
    }
}
