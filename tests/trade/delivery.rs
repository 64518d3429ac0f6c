//! How results reach their owners, and how offers are taken back.

use bevy_wonder::{prelude::*, testing::TestBed};

use crate::table::{Table, channel, main_with};

#[test]
fn a_result_waits_for_an_offline_owner_across_a_restart() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "pidgey");
    let ash = table.join("ash");
    table.leave(ash);
    table.offer("misty", "staryu");
    for _ in 0..2 {
        table.restart();
        assert_eq!(table.has("ash"), ["staryu"]);
    }
    assert_eq!(table.delivered.take().len(), 2);
}

#[test]
fn an_offer_made_just_before_leaving_is_still_submitted() {
    let mut table = Table::new(&main_with(""));
    let ash = table.join("ash");
    let pidgey = table.give(ash, "pidgey");
    table.world_mut().trigger(TradeRequest::submit(ash, pidgey));
    table.update();
    table.leave(ash);
    table.offer("misty", "staryu");
    assert_eq!(table.has("misty"), ["pidgey"]);
}

#[test]
fn a_result_goes_to_the_party_else_the_pc_else_it_waits() {
    let mut table = Table::on(&TestBed::default(), &main_with(""), |app| {
        app.add_plugins(PartyPlugin::default().with_pc_capacity(1));
    });
    let blocked = table.record::<TradeBlocked>();
    let ash = table.join("ash");
    table.offer("ash", "pidgey");
    let filler = [(); 7].map(|()| table.give(ash, "rattata"));
    table.offer("misty", "staryu");
    table.wait(5);
    let blocked = blocked.take();
    assert_eq!((blocked.len(), &blocked[0].reason), (1, &PutError::NoRoom));
    assert_eq!(table.read(|trading| trading.results(ash).count()), 1);

    table.trainer("ash").release(&filler[6]);
    table.wait(1);
    assert_eq!(table.trainer("ash").pc()[0].species, "staryu");
}

#[test]
fn a_hidden_result_is_shown_nowhere_until_it_is_claimed_once() {
    let mut table = Table::new(&main_with("delivery: OnClaim"));
    let (ready, matched) = (table.record::<TradeReady>(), table.record::<TradeMatched>());
    table.offer("ash", "pidgey");
    table.offer("misty", "staryu");
    let ash = table.join("ash");
    let results: Vec<_> = table.read(|trading| trading.results(ash).collect());
    assert_eq!((results.len(), &results[0].received), (1, &None));
    assert!(
        ready
            .take()
            .iter()
            .all(|ready| ready.result.received.is_none())
    );
    assert_eq!(matched.take().len(), 2);
    assert!(table.has("ash").is_empty());

    table.world_mut().write_message(TradeRequest::claim(ash));
    table.ask("ash", TradeRequest::claim);
    table.restart();
    table.ask("ash", TradeRequest::claim);
    assert_eq!(table.has("ash"), ["staryu"]);
    assert_eq!(table.refusals(), ["nothing_to_claim"; 2]);
}

#[test]
fn results_pile_up_and_are_claimed_oldest_first() {
    let mut table = Table::new(&main_with("delivery: OnClaim"));
    for species in ["bulbasaur", "ivysaur", "venusaur"] {
        table.offer("ash", "pidgey");
        table.offer("erika", species);
    }
    table.wait(365 * 86_400);
    table.ask("ash", TradeRequest::claim);
    assert_eq!(table.has("ash"), ["bulbasaur"]);
    table.ask("ash", TradeRequest::claim_all);
    assert_eq!(table.has("ash"), ["bulbasaur", "ivysaur", "venusaur"]);
}

#[test]
fn a_trade_evolution_happens_once_inside_the_delivery() {
    let mut table = Table::on(&TestBed::default(), &main_with(""), |app| {
        app.add_plugins(PartyPlugin::default().on_receive(|pokemon, outcome| {
            pokemon.level += u32::from(outcome.cause.is_trade());
        }));
    });
    table.offer("ash", "kadabra level=16");
    table.offer("misty", "staryu");
    table.restart();
    assert_eq!(table.trainer("misty").party()[0].level, 17);
}

#[test]
fn a_cancel_gives_one_copy_back_without_a_claim() {
    let mut table = Table::new(&main_with("delivery: OnClaim"));
    let cancelled = table.record::<TradeCancelled>();
    table.offer("ash", "pidgey");
    let ash = table.join("ash");
    table.world_mut().write_message(TradeRequest::cancel(ash));
    table.ask("ash", TradeRequest::cancel);
    table.restart();
    table.ask("ash", TradeRequest::cancel);
    assert_eq!(table.has("ash"), ["pidgey"]);
    assert_eq!(
        (cancelled.take().len(), table.refusals()),
        (1, vec!["nothing_queued"])
    );
}

#[test]
fn a_cancel_can_name_a_channel_or_a_pokemon() {
    let channels = r#"[(id: "main", cooldown_seconds: 0), (id: "other")]"#;
    let mut table = Table::new(&format!(
        "max_queued_per_player_per_channel: 2, channels: {channels}"
    ));
    table.offer("ash", "pidgey");
    let spearow = table.offer("ash", "spearow");
    table.offer_in("ash", "rattata", "other");
    table.ask("ash", |ash| TradeRequest::cancel(ash).only(spearow));
    table.ask("ash", |ash| {
        TradeRequest::cancel(ash).in_channel(channel("other"))
    });
    assert_eq!(table.has("ash"), ["spearow", "rattata"]);
}

#[test]
fn cancelling_can_be_forbidden_except_in_a_closed_channel() {
    let config = |keys| format!("allow_cancel_queued: false, {}", main_with(keys));
    let mut table = Table::new(&config(""));
    table.offer("ash", "pidgey");
    table.ask("ash", TradeRequest::cancel);
    assert_eq!(table.refusals(), ["cancel_disabled"]);
    table.reload(&config("enabled: false"));
    table.ask("ash", TradeRequest::cancel);
    assert_eq!(table.has("ash"), ["pidgey"]);
}

#[test]
fn a_cancel_against_a_match_has_one_winner() {
    let mut winners = Vec::new();
    for head_start in 0..4 {
        let mut table = Table::new(&main_with(""));
        table.offer("ash", "pidgey");
        let misty = table.join("misty");
        let staryu = table.give(misty, "staryu");
        table
            .world_mut()
            .write_message(TradeRequest::submit(misty, staryu));
        (0..head_start).for_each(|_| table.update());
        table.ask("ash", TradeRequest::cancel);
        let got = table.has("ash").concat();
        assert_eq!(table.refusals().len(), usize::from(got == "staryu"));
        assert_eq!(Vec::from_iter(table.census().into_values()), [1, 1]);
        winners.push(got);
    }
    winners.dedup();
    assert_eq!(winners, ["pidgey", "staryu"]);
}

#[test]
fn a_cancel_before_the_save_travels_with_the_submit() {
    let mut table = Table::new(&main_with(""));
    table.offer("misty", "staryu");
    let ash = table.join("ash");
    let pidgey = table.give(ash, "pidgey");
    table
        .world_mut()
        .write_message_batch([TradeRequest::submit(ash, pidgey), TradeRequest::cancel(ash)]);
    table.settle();
    assert_eq!(
        (table.has("ash"), table.queued()),
        (vec!["pidgey".into()], vec!["staryu".into()])
    );
}
