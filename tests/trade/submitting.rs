//! Each submit check, and their order.

use bevy_wonder::{prelude::*, testing::TestBed, trade::TradeAction};

use crate::table::{Table, channel, main_with};

/// Why a lone offer is refused, if it is. A refused Pokemon must not have moved.
fn verdict(keys: &str, pokemon: &str) -> Option<&'static str> {
    let mut table = Table::new(&main_with(keys));
    table.offer("ash", pokemon);
    let refusal = table.refusals().pop();
    assert_eq!(table.has("ash").len(), usize::from(refusal.is_some()));
    assert_eq!(table.recorded.take().is_empty(), refusal.is_some());
    refusal
}

#[test]
fn each_channel_rule_refuses_what_it_should_and_no_more() {
    for (keys, refused, reason, accepted) in [
        ("", "pidgey tradeable=false", "untradeable", "pidgey"),
        ("min_level: 5", "pidgey level=4", "level", "pidgey level=5"),
        ("", "pidgey level=101", "level", "pidgey level=100"),
        (
            r#"allowed_species: ["Mr. Mime"]"#,
            "pidgey",
            "species",
            "cobblemon:mrmime",
        ),
        (
            r#"blocked_species: ["Magikarp"]"#,
            "magikarp",
            "species",
            "gyarados",
        ),
        (
            r#"blocked_species: ["vulpix"]"#,
            "vulpix-alola",
            "species",
            "mymod:vulpix",
        ),
        ("allow_shinies: false", "pidgey shiny", "shiny", "pidgey"),
        ("allow_legendaries: false", "mewtwo", "legendary", "mew"),
        (
            "allow_legendaries: false",
            "pidgey label=Legendary",
            "legendary",
            "pidgey label=rare",
        ),
        ("allow_mythicals: false", "mew", "mythical", "mewtwo"),
        (
            r#"required_aspects: ["shiny", "alolan"]"#,
            "vulpix shiny",
            "aspect",
            "vulpix shiny aspect=Alolan",
        ),
        (
            r#"blocked_aspects: ["egg"]"#,
            "togepi aspect=egg",
            "aspect",
            "togepi",
        ),
    ] {
        assert_eq!(verdict(keys, refused), Some(reason), "{keys}: {refused}");
        assert_eq!(verdict(keys, accepted), None, "{keys}: {accepted}");
    }
}

#[test]
fn the_first_check_that_fails_is_the_reason() {
    let rules = [
        ("enabled: false", "channel_disabled"),
        (r#"permission: "wonder.use""#, "no_permission"),
        ("queue_capacity: 0", "queue_full"),
        ("min_level: 2", "level"),
        (r#"blocked_species: ["mew"]"#, "species"),
        ("allow_shinies: false", "shiny"),
        ("allow_legendaries: false", "legendary"),
        ("allow_mythicals: false", "mythical"),
        (r#"blocked_aspects: ["egg"]"#, "aspect"),
    ];
    for first in 0..rules.len() {
        let keys: Vec<_> = rules[first..].iter().map(|(keys, _)| *keys).collect();
        let reason = verdict(&keys.join(", "), "mew shiny label=legendary aspect=egg");
        assert_eq!(reason, Some(rules[first].1));
    }
}

#[test]
fn limits_come_before_the_cooldown_and_that_before_the_pokemon() {
    let mut table = Table::new(&main_with("queue_capacity: 1, cooldown_seconds: 60"));
    let nobodys = |ash| TradeRequest::submit(ash, 404.into());
    table.offer("ash", "pidgey");
    table.ask("ash", nobodys);
    table.ask("ash", TradeRequest::cancel);
    table.offer("misty", "staryu");
    table.ask("ash", nobodys);
    table.ask("misty", TradeRequest::cancel);
    table.ask("ash", nobodys);
    table.wait(60);
    table.ask("ash", nobodys);
    table.offer_in("ash", "pidgey", "nowhere");
    assert_eq!(
        table.refusals(),
        [
            "too_many_queued",
            "queue_full",
            "cooldown",
            "not_owned",
            "unknown_channel"
        ]
    );
}

#[test]
fn a_permission_opens_its_channel() {
    let mut table = Table::new(&main_with(r#"permission: "Wonder.Use""#));
    let ash = table.join("ash");
    table
        .world_mut()
        .get_mut::<Permissions>(ash)
        .unwrap()
        .grant("wonder.use");
    table.offer("ash", "pidgey");
    assert_eq!(table.queued(), ["pidgey"]);
}

#[test]
fn a_pokemon_in_a_battle_or_the_last_in_a_party_stays() {
    let mut table = Table::new(&format!("keep_one_in_party: true, {}", main_with("")));
    let pikachu = table.offer("ash", "pikachu");
    let ash = table.join("ash");
    table.give(ash, "pidgey");
    table.trainer("ash").set_busy(&pikachu, true);
    table.send(TradeRequest::submit(ash, pikachu.clone()));
    table.trainer("ash").set_busy(&pikachu, false);
    table.send(TradeRequest::submit(ash, pikachu));
    assert_eq!(table.refusals(), ["last_in_party", "busy"]);
    assert_eq!(table.queued(), ["pikachu"]);
}

#[test]
fn another_players_pokemon_cannot_be_offered() {
    let mut table = Table::new(&main_with(""));
    let misty = table.join("misty");
    let staryu = table.give(misty, "staryu");
    table.ask("ash", |ash| TradeRequest::submit(ash, staryu));
    assert_eq!(table.refusals(), ["not_owned"]);
}

#[test]
fn rearranged_slots_do_not_change_what_is_offered() {
    let mut table = Table::new(&main_with(""));
    let ash = table.join("ash");
    let party: Vec<_> = ["magikarp", "a", "b", "c", "d", "e", "mewtwo"]
        .map(|species| table.give(ash, species))
        .into();
    table
        .world_mut()
        .write_message(TradeRequest::submit(ash, party[0].clone()));
    assert!(table.trainer("ash").swap(&party[0], &party[6]));
    table.settle();
    assert_eq!(table.queued(), ["magikarp"]);
    assert_eq!(table.trainer("ash").party()[0].species, "mewtwo");
}

#[test]
fn an_id_that_is_queued_or_pooled_anywhere_is_a_duplicate() {
    let pool = r#"pools: [(id: "p", seeds: ["ditto"])]"#;
    let mut table = Table::new(&format!(
        r#"channels: [(id: "main"), (id: "other")], {pool}"#
    ));
    let queued = table.offer_in("ash", "pidgey", "other");
    let pooled = table
        .holdings()
        .pools
        .into_values()
        .flatten()
        .next()
        .unwrap()
        .id;
    for id in [queued, pooled] {
        table
            .trainer("gary")
            .give(Pokemon::new(id.clone(), "pidgey", 5))
            .unwrap();
        table.ask("gary", |gary| TradeRequest::submit(gary, id));
    }
    assert_eq!(table.refusals(), ["duplicate", "duplicate"]);
}

#[test]
fn many_submits_in_one_tick_overrun_no_limit() {
    let config = format!(
        "max_queued_per_player_per_channel: 2, {}",
        main_with("queue_capacity: 3")
    );
    let mut table = Table::on(&TestBed::default(), &config, |app| {
        app.add_pair_rule(|_, _, _| false);
    });
    let mut requests = Vec::new();
    for name in ["ash", "misty"] {
        let player = table.join(name);
        requests.extend([(); 3].map(|()| TradeRequest::submit(player, table.give(player, name))));
    }
    requests.insert(1, requests[0].clone());
    table.world_mut().write_message_batch(requests);
    table.settle();
    assert_eq!(table.queued(), ["ash", "ash", "misty"]);
    assert_eq!(
        table.refusals(),
        ["not_owned", "too_many_queued", "queue_full", "queue_full"]
    );
    assert!(
        table.delivered.take().is_empty(),
        "no refused Pokemon left its slot"
    );
}

#[test]
fn a_pokemon_past_the_limits_is_refused() {
    let mut table = Table::new(&main_with(""));
    for (id, bytes) in [
        (1, Pokemon::MAX_PAYLOAD_BYTES + 1),
        (2, Pokemon::MAX_PAYLOAD_BYTES),
    ] {
        table
            .trainer("ash")
            .give(Pokemon::new(id.into(), "snorlax", 5).with_payload(1, vec![7; bytes]))
            .unwrap();
        table.ask("ash", |ash| TradeRequest::submit(ash, id.into()));
    }
    assert_eq!(table.refusals(), ["too_large"]);
    assert_eq!(table.queued(), ["snorlax"]);
}

#[test]
fn a_games_own_rule_gives_its_own_reason() {
    let mut table = Table::on(&TestBed::default(), &main_with(""), |app| {
        app.add_offer_rule(|_, offer| match offer.pokemon.nickname {
            Some(_) => Err("No nicknames.".into()),
            None => Ok(()),
        });
    });
    table.offer("ash", "pikachu nickname=Sparky");
    let refused = table.refused.take().remove(0);
    assert_eq!(
        (refused.action, refused.reason.to_string()),
        (TradeAction::Submit, "No nicknames.".into())
    );
}

#[test]
fn a_dry_run_gives_the_verdict_and_moves_nothing() {
    let mut table = Table::new(&main_with("allow_shinies: false"));
    let ash = table.join("ash");
    let (plain, shiny) = (table.give(ash, "pidgey"), table.give(ash, "pidgey shiny"));
    assert_eq!(
        TradeRequest::submit(ash, plain).dry_run(table.world()),
        Ok(())
    );
    let request = TradeRequest::submit(ash, shiny).in_channel(channel("MAIN"));
    assert_eq!(request.dry_run(table.world()), Err(Refusal::Shiny));
    table.settle();
    assert_eq!(table.has("ash").len(), 2);
}
