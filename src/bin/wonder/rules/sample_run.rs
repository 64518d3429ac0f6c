//! Runs a module on made-up input, which is the same every time.

use std::{collections::BTreeSet, fmt, sync::Arc, time::Duration};

use bevy_wonder::{
    Pokemon, RegionId, Species, Timestamp,
    matchmaking::{InputDevice, Member, Party, Platform, Queue, RoundTrip, Search},
    rules::{Judgement, RuleError, RuleModule},
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

const TICKETS: u64 = 600;
const WAITS: [u64; 4] = [0, 10, 40, 100];

/// What a module made of the input. `Display` sums it up.
pub struct SampleRun {
    summary: String,
    /// Whether it let no match be made, or no offer through.
    pub stops_everything: bool,
}

impl fmt::Display for SampleRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)
    }
}

/// Scores a queue of the same shape as `like`, and sums up the answers.
pub fn matches(module: &RuleModule, like: &Queue) -> Result<SampleRun, RuleError> {
    // With unlike sides, every team at the largest size can be more players than a match may have.
    let teams = like.teams.min(Queue::MAX_PLAYERS / like.team_size);
    let mut queue = Queue::new(like.id.clone(), teams, like.team_size);
    queue.rules.threshold = like.rules.threshold;
    let region = like.regions.first().cloned();
    let region = region.unwrap_or_else(|| "eu-west-1".parse().expect("it is an id"));
    let mut search = Search::new(queue).expect("the shape has been checked");
    let (mut rng, start) = (Xoshiro256PlusPlus::seed_from_u64(42), Timestamp::default());
    for key in 0..TICKETS {
        let size = if rng.random_bool(0.7) {
            1
        } else {
            rng.random_range(1..=like.team_size)
        };
        let ids = (0..size).map(|index| key * Queue::MAX_PLAYERS as u64 + index as u64);
        let party = Party::new(ids.map(|id| player(id, module, &region, &mut rng)));
        // A ticket that the queue refuses is left out of the sample.
        search.insert(key, Arc::new(party), start).ok();
    }
    let (mut scorer, mut qualities) = (module.scorer()?, Vec::new());
    for wait in WAITS {
        let pass = search.pass(start + Duration::from_secs(wait), Some(&mut scorer));
        scorer.failure().cloned().map_or(Ok(()), Err)?;
        qualities.extend(pass.matches.iter().filter_map(|found| found.quality));
    }
    let usage = scorer.usage();
    let fuel = usage.fuel / (usage.candidates * like.players() as u64).max(1);
    let quality = qualities.iter().fold(0.0, |sum, one| sum + one) / qualities.len().max(1) as f32;
    let summary = format!(
        "{} candidates, {} vetoed, {fuel} fuel a player; {} matches of mean quality {quality:.2}",
        usage.candidates,
        usage.vetoes,
        qualities.len(),
    );
    Ok(SampleRun {
        summary,
        stops_everything: usage.candidates > 0 && qualities.is_empty(),
    })
}

/// A random player. Each optional field is missing from some players, as it can be in a real game.
fn player(id: u64, module: &RuleModule, region: &RegionId, rng: &mut impl RngExt) -> Member {
    let (mu, sigma) = (
        rng.random_range(1200.0..1800.0),
        rng.random_range(30.0..350.0),
    );
    let mut player = Member::new(id.into(), mu, sigma);
    let most_games = if rng.random_bool(0.3) { 20 } else { 2000 };
    player.games = rng.random_range(0..most_games);
    let mut pick = |names: [&'static str; 3]| names.choose(rng).copied().unwrap_or_default();
    player.input = InputDevice::new(pick(["pad", "mouse", ""])).ok();
    player.platform = Platform::new(pick(["pc", "console", ""])).ok();
    let round_trip = RoundTrip::new(rng.random_range(20.0..45.0))
        .with_jitter(rng.random_range(0.0..8.0))
        .with_loss(rng.random_range(0.0..0.03));
    player.rtts = [(region.clone(), round_trip)].into_iter().collect();
    let attribute = |name| {
        let scale = (*[None, Some(0.0), Some(1.0), Some(1.0), Some(1000.0)].choose(rng)?)?;
        Some((name, scale * rng.random::<f64>()))
    };
    player.attributes = module.attributes().filter_map(attribute).collect();
    player
}

/// Judges Pokemon of every generation and kind, and sums up the answers.
pub fn offers(module: &RuleModule) -> Result<SampleRun, RuleError> {
    let names = [
        "pikachu",
        "Alolan Vulpix",
        "mewtwo",
        "celebi",
        "mudkip",
        "bidoof",
        "zorua",
        "Flabébé",
        "Type: Null",
        "wooloo",
        "sprigatito",
        "mymod:sparkit",
    ];
    let (species, mut bands) = (Species::default(), BTreeSet::new());
    let (mut offers, mut refused) = (0, 0);
    for name in names {
        for level in [1, 5, 16, 30, 50, 99, 100] {
            offers += 1;
            let mut pokemon = Pokemon::new(offers.into(), name, level);
            pokemon.shiny = offers % 5 == 0;
            pokemon.nickname = (offers % 3 == 0).then(|| "Zoë ★".into());
            pokemon.aspects.extend((level == 1).then(|| "egg".into()));
            match module.judge(&pokemon, &species)? {
                Judgement::Band(band) => drop(bands.insert(band)),
                Judgement::Refuse(_) => refused += 1,
                _ => {}
            }
        }
    }
    Ok(SampleRun {
        summary: format!("{offers} judged, {refused} refused, {} bands", bands.len()),
        stops_everything: refused == offers,
    })
}
