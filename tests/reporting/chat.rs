use bevy_wonder::{
    ReloadConfig,
    announce::{AnnouncePlugin, Announcement, Topic},
    prelude::*,
    testing::{Recorder, TestBed},
};

use crate::{
    announcements, orchestrators, settle_both,
    table::{Table, main_with},
};

const RARE: &str = r#"on_result: [(
    labels: ["Legendary"], aspects: ["shiny"], species: ["Mr. Mime"], chat: "{player}: {species}",
)]"#;

struct Chat(Recorder<Announcement>);

impl Chat {
    fn lines(&self) -> Vec<String> {
        self.0.take().into_iter().map(|line| line.text).collect()
    }
}

fn server(channels: &str, rules: &str) -> (Table, Chat) {
    node(&TestBed::default(), channels, rules)
}

fn node(bed: &TestBed, channels: &str, rules: &str) -> (Table, Chat) {
    let rules = announcements(rules);
    let mut table = Table::on(bed, channels, move |app| {
        app.add_plugins(AnnouncePlugin::new(rules.clone()));
    });
    let chat = Chat(table.record());
    (table, chat)
}

#[test]
fn an_accepted_offer_is_announced_and_a_refused_one_is_not() {
    let rules = r#"on_submit: [(chat: "{{{Player}}} {pokemon}, {species} {level} in {channel}")]"#;
    let (mut table, chat) = server(&main_with(r#"name: "Harbour", max_level: 50"#), rules);
    table.offer("ash", "onix level=51");
    table.offer("ash", "vulpix level=9 shiny nickname={level}");

    let [line] = &chat.0.take()[..] else { panic!() };
    assert_eq!(
        line.text,
        "{ash} {level} (shiny vulpix, level 9), vulpix 9 in Harbour"
    );
    assert!(matches!(&line.topic, Topic::Submit { player, .. } if player.as_str() == "ash"));
}

#[test]
fn a_result_is_rare_by_label_aspect_or_species() {
    let (mut table, chat) = server(&main_with(""), RARE);
    for sent in ["mewtwo", "zubat shiny", "mr-mime-galar", "mew", "zubat"] {
        table.offer("ash", sent);
        table.offer("misty", "magikarp");
    }
    assert_eq!(
        chat.lines(),
        ["misty: mewtwo", "misty: zubat", "misty: mr-mime-galar"]
    );
}

#[test]
fn a_pokemon_that_comes_back_is_no_result() {
    let (mut table, chat) = server(&main_with(""), RARE);
    table.offer("ash", "mewtwo");
    table.ask("ash", TradeRequest::cancel);
    assert_eq!(table.has("ash"), ["mewtwo"]);
    assert_eq!(chat.lines(), [""; 0]);
}

#[test]
fn the_first_rule_that_fits_is_used_and_may_be_silent() {
    let channels = r#"channels: [(id: "main"), (id: "staff")]"#;
    let rules = r#"on_submit: [
        (channels: ["Staff"]), (aspects: ["shiny"], chat: "sparkles"), (chat: "plain"),
    ]"#;
    let (mut table, chat) = server(channels, rules);
    table.offer_in("oak", "zubat shiny", "staff");
    table.offer("ash", "zubat shiny");
    table.offer("misty", "zubat");
    assert_eq!(chat.lines(), ["sparkles", "plain"]);
}

#[test]
fn a_hidden_result_is_announced_when_it_is_claimed_even_after_a_restart() {
    let channels = r#"channels: [(id: "main", delivery: OnClaim), (id: "open")]"#;
    let (mut table, chat) = server(channels, RARE);
    table.offer("ash", "mewtwo");
    table.offer("misty", "magikarp");
    table.ask("ash", TradeRequest::claim);
    table.restart();
    table.join("misty");
    assert_eq!(chat.lines(), [""; 0]);

    table.ask("misty", TradeRequest::claim);
    assert_eq!(chat.lines(), ["misty: mewtwo"]);

    table.offer_in("ash", "lugia", "open");
    table.offer_in("misty", "magikarp", "open");
    assert_eq!(
        chat.lines(),
        ["misty: lugia"],
        "an open result is told only once"
    );
}

#[test]
fn an_offer_does_not_give_a_hidden_result_away() {
    let rules = r#"on_submit: [
        (labels: ["legendary"], chat: "a legend"), (chat: "{species}"), (chat: "{player} offered"),
    ]"#;
    let (mut table, chat) = server(&main_with("delivery: OnClaim"), rules);
    table.offer("ash", "mewtwo");
    assert_eq!(chat.lines(), ["ash offered"]);
}

#[test]
fn a_node_whose_channels_differ_from_the_coordinators_names_no_offer() {
    let rules = r#"on_submit: [(chat: "{species}"), (chat: "{player} offered")]"#;
    let (mut lead, _) = node(&orchestrators(), &main_with("delivery: OnClaim"), rules);
    let (mut other, chat) = node(lead.bed(), &main_with(""), rules);
    lead.offer("ash", "mewtwo");
    settle_both(&mut lead, &mut other);
    assert_eq!(chat.lines(), ["ash offered"]);
}

#[test]
fn statistics_cover_one_period_and_a_quiet_one_is_skipped() {
    let channels = main_with(r#"pool_id: "p", pool_wait_seconds: 50"#);
    let channels = channels + r#"pools: [(id: "p", seeds: ["ditto"])]"#;
    let rules = r#"statistics: (every_seconds: 60, chat:
        "{period}: {offers} in, {trades} = {player_trades} + {pool_trades}, {waiting} left")"#;
    let (mut table, chat) = server(&channels, rules);
    for name in ["ash", "misty", "brock"] {
        table.offer(name, "zubat");
    }
    table.wait(59);
    table.offer("ash", "zubat");
    assert_eq!(chat.lines(), [""; 0]);

    table.wait(600);
    assert_eq!(
        chat.lines(),
        ["1m: 4 in, 2 = 1 + 1, 1 left", "1m: 0 in, 1 = 0 + 1, 0 left"]
    );
}

#[test]
fn every_node_tells_its_own_chat() {
    let bed = orchestrators();
    let (mut first, first_chat) = node(&bed, &main_with(""), RARE);
    let (mut second, second_chat) = node(&bed.with_role(Role::Worker), &main_with(""), RARE);
    first.offer("ash", "mewtwo");
    second.offer("misty", "magikarp");
    settle_both(&mut first, &mut second);
    assert_eq!(
        [first_chat.lines(), second_chat.lines()],
        [["misty: mewtwo"]; 2]
    );
}

#[test]
fn the_game_names_its_players_and_a_name_cannot_forge_a_line() {
    let mut table = Table::on(&TestBed::default(), &main_with(""), |app| {
        let plugin = AnnouncePlugin::new(announcements(r#"on_submit: [(chat: "{player}")]"#));
        app.add_plugins(plugin.with_names(|_, id| (id.as_str() == "7").then(|| "Red\nOak".into())));
    });
    let chat = Chat(table.record());
    table.offer("7", "zubat");
    table.offer("8", "zubat");
    assert_eq!(chat.lines(), [r"Red\nOak", "8"]);
}

#[test]
fn the_asset_reloads_and_a_broken_one_changes_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("announcements.ron");
    let write = |text: &str| std::fs::write(&path, format!("(on_submit: [(chat: {text:?})])"));
    write("first").unwrap();
    let asset = path.clone();
    let mut table = Table::on(&TestBed::default(), &main_with(""), move |app| {
        app.add_plugins(AnnouncePlugin::from_asset(&asset));
    });
    let chat = Chat(table.record());
    for (name, next) in [("ash", "second"), ("misty", "{third}"), ("brock", "fourth")] {
        table.offer(name, "zubat");
        write(next).unwrap();
        table.world_mut().trigger(ReloadConfig);
        table.settle();
    }
    assert_eq!(chat.lines(), ["first", "second", "second"]);
}

fn evolving(bed: &TestBed, channels: &str) -> (Table, Chat) {
    let rules =
        announcements(r#"on_result: [(species: ["alakazam", "kadabra"], chat: "{species}")]"#);
    let mut table = Table::on(bed, channels, move |app| {
        let evolve = PartyPlugin::default().on_receive(|pokemon, _| {
            pokemon.species = pokemon.species.replace("kadabra", "alakazam");
        });
        app.add_plugins((evolve, AnnouncePlugin::new(rules.clone())));
    });
    let chat = Chat(table.record());
    (table, chat)
}

#[test]
fn every_node_announces_what_a_result_evolved_into() {
    for keys in ["", "delivery: OnClaim"] {
        let (mut first, first_chat) = evolving(&orchestrators(), &main_with(keys));
        let (mut second, second_chat) = evolving(
            &first.bed().clone().with_role(Role::Worker),
            &main_with(keys),
        );
        first.offer("ash", "kadabra");
        second.offer("misty", "magikarp");
        settle_both(&mut first, &mut second);
        second.ask("misty", TradeRequest::claim);
        settle_both(&mut first, &mut second);
        first.wait(60);
        assert_eq!([first_chat.lines(), second_chat.lines()], [["alakazam"]; 2]);
    }
}

#[test]
fn an_offline_players_result_is_announced_once_as_it_was_traded() {
    for (role, delay) in [(Role::Local, 0), (Role::Orchestrator, 5)] {
        let (mut table, chat) = evolving(&TestBed::default().with_role(role), &main_with(""));
        table.offer("misty", "magikarp");
        let misty = table.join("misty");
        table.leave(misty);
        table.offer("ash", "kadabra");
        table.wait(delay);
        assert_eq!(chat.lines(), ["kadabra"]);
        assert_eq!(
            (table.has("misty"), chat.lines()),
            (vec!["alakazam".into()], vec![])
        );
    }
}

#[test]
fn an_exit_announces_the_results_that_were_held_back() {
    let (mut table, chat) = evolving(&orchestrators(), &main_with(""));
    table.offer("misty", "magikarp");
    let misty = table.join("misty");
    table.leave(misty);
    table.offer("ash", "kadabra");
    assert_eq!(chat.lines(), [""; 0]);
    table.world_mut().write_message(bevy_app::AppExit::Success);
    table.update();
    assert_eq!(chat.lines(), ["kadabra"]);
}
