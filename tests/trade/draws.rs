//! Which item an entry draws: odds, pity, resting deposits and the game's own rules.

use bevy_app::App;
use bevy_wonder::{prelude::*, testing::TestBed};

use crate::table::{Table, main_with};

fn config(keys: &str, pool: &str) -> String {
    let channel = main_with(&format!(
        r#"pool_id: "p", max_queued_per_player: 500, {keys}"#
    ));
    format!(r#"{channel} pools: [(id: "p", {pool})]"#)
}

/// How many of 300 draws from 3,000 Abra and Zubat give an Abra. Half of the pool is Abra.
fn abra_drawn(keys: &str, rules: fn(&mut App)) -> usize {
    let seeds = [["abra label=event"; 1500], ["zubat"; 1500]].concat();
    let config = config(
        &format!("pool_draw: (not_own: true), {keys}"),
        &format!("seeds: {seeds:?}"),
    );
    let mut table = Table::on(&TestBed::default(), &config, rules);
    let ash = table.join("ash");
    let requests = Vec::from_iter((0..300).map(|id| {
        table
            .trainer("ash")
            .give(Pokemon::new(id.into(), "pidgey", 5))
            .unwrap();
        TradeRequest::submit(ash, id.into())
    }));
    table.world_mut().write_message_batch(requests);
    table.settle();
    let drawn = table.has("ash");
    assert_eq!(drawn.len(), 300);
    drawn.iter().filter(|species| *species == "abra").count()
}

#[test]
fn odds_and_the_games_weights_make_an_item_that_many_times_as_likely() {
    // At four to one that is about 236, since the Abra run out a little faster.
    assert!((210..262).contains(&abra_drawn(r#"pool_odds: {"event": 4}"#, |_| {})));
    assert_eq!(abra_drawn(r#"pool_odds: {"event": 0}"#, |_| {}), 0);
    let favour_zubat = |app: &mut App| {
        app.add_draw_weight(4.0, |_, _, item| {
            if item.pokemon.species == "zubat" {
                4.0
            } else {
                1.0
            }
        });
    };
    assert!((120..180).contains(&abra_drawn(r#"pool_odds: {"event": 4}"#, favour_zubat)));
}

#[test]
fn pity_follows_a_run_of_bad_luck_across_a_restart() {
    let seeds = [&["zubat"; 200][..], &["abra shiny"; 2]].concat();
    let keys = r#"pity: (labels: ["shiny"], after: 2), pool_odds: {"shiny": 0.000001}, pool_draw: (not_own: true)"#;
    let mut table = Table::new(&config(keys, &format!("seeds: {seeds:?}")));
    for draw in 0..9 {
        table.offer("ash", "pidgey");
        if draw == 1 {
            table.restart();
        }
    }
    // The pool has none left for the third time.
    let lucky = Vec::from_iter(table.has("ash").iter().map(|it| usize::from(it == "abra")));
    assert_eq!(lucky, [0, 0, 1, 0, 0, 1, 0, 0, 0]);
}

#[test]
fn a_deposit_rests_before_it_can_be_drawn() {
    let mut table = Table::new(&config("", r#"seeds: ["ditto"], min_age_seconds: 600"#));
    table.offer("ash", "mewtwo");
    table.offer("alt", "magikarp");
    table.wait(300);
    table.restart();
    table.wait(299);
    assert_eq!(table.queued(), ["magikarp"]);
    table.wait(1);
    assert_eq!(table.has("alt"), ["mewtwo"]);
}

#[test]
fn a_deposit_from_a_clock_that_was_ahead_rests_no_longer_than_any_other() {
    let mut table = Table::new(&config("", r#"seeds: ["ditto"], min_age_seconds: 600"#));
    let start = table.bed().clock().now();
    table.wait(365 * 86_400);
    table.offer("ash", "mewtwo");
    table.bed().clock().set(start);
    table.offer("misty", "staryu");
    table.wait(600);
    assert_eq!(table.has("misty"), ["mewtwo"]);
}

#[test]
fn a_pair_rule_keeps_a_second_account_from_the_firsts_deposit() {
    let mut table = Table::on(
        &TestBed::default(),
        &config("", r#"seeds: ["ditto"]"#),
        |app| {
            let person = |player: &PlayerId| player.as_str().trim_end_matches("-alt").to_owned();
            app.add_pair_rule(move |_, older, younger| {
                person(older.player) != person(younger.player)
            });
        },
    );
    table.offer("ash-alt", "mewtwo");
    table.offer("ash", "magikarp");
    assert_eq!(
        (table.queued(), table.pooled()),
        (vec!["magikarp".into()], vec!["mewtwo".into()])
    );
}

#[test]
fn a_vetoed_entry_blocks_no_other_of_its_owners() {
    let mut table = Table::on(
        &TestBed::default(),
        &config("", r#"seeds: ["ditto level=20"]"#),
        |app| {
            app.add_draw_rule(|_, offer, item| item.pokemon.level <= offer.pokemon.level);
        },
    );
    table.offer("ash", "pidgey level=5");
    table.offer("ash", "spearow level=20");
    assert_eq!(
        (table.has("ash"), table.queued()),
        (vec!["ditto".into()], vec!["pidgey".into()])
    );
}

#[test]
fn two_channels_never_draw_one_item() {
    let config = r#"channels: [(id: "main", pool_id: "p"), (id: "other", pool_id: "p")], pools: [(id: "p", seeds: ["ditto"])]"#;
    let mut table = Table::new(config);
    let requests =
        [("ash", "pidgey", "main"), ("misty", "staryu", "other")].map(|(name, species, id)| {
            let player = table.join(name);
            TradeRequest::submit(player, table.give(player, species))
                .in_channel(id.parse().unwrap())
        });
    table.world_mut().write_message_batch(requests);
    table.settle();
    assert_eq!(
        [table.has("ash"), table.has("misty"), table.pooled()],
        [["ditto"], ["pidgey"], ["staryu"]]
    );
}
