//! What a game's developer can ask and is told, beyond the trade itself.

use bevy_ecs::prelude::*;
use bevy_wonder::{
    prelude::*,
    testing::TestBed,
    trade::{FindHistory, HistoryFound},
};

use crate::table::{Table, channel, main_with, settle};

#[derive(Resource)]
struct Broke;

#[test]
fn a_rule_for_new_offers_leaves_waiting_entries_alone() {
    let mut table = Table::on(
        &TestBed::default(),
        &main_with("max_queued_per_player: 2"),
        |app| {
            app.add_offer_rule(|world, offer| {
                match offer.is_new && world.contains_resource::<Broke>() {
                    true => Err("You cannot pay the fee.".into()),
                    false => Ok(()),
                }
            });
        },
    );
    table.offer("ash", "pidgey");
    table.insert_resource(Broke);
    table.reload(&main_with("max_queued_per_player: 3"));
    table.offer("ash", "spearow");
    assert_eq!(
        (table.refusals(), table.queued()),
        (vec!["rule"], vec!["pidgey".into()])
    );
}

#[test]
fn each_answer_returns_the_requests_number() {
    let mut table = Table::new(&main_with("delivery: OnClaim"));
    let (queued, cancelled) = (
        table.record::<TradeQueued>(),
        table.record::<TradeCancelled>(),
    );
    let ash = table.join("ash");
    let [pidgey, spearow] = ["pidgey", "spearow"].map(|species| table.give(ash, species));
    table.send(TradeRequest::submit(ash, pidgey).with_id(1));
    assert_eq!(queued.take()[0].request_id, Some(1));

    table.send(TradeRequest::submit(ash, spearow.clone()).with_id(2));
    let refused = table.refused.take().remove(0);
    assert_eq!(
        (refused.request_id, refused.pokemon, refused.channel),
        (Some(2), Some(spearow), Some(channel("main")))
    );

    table
        .world_mut()
        .write_message_batch([3, 4].map(|id| TradeRequest::cancel(ash).with_id(id)));
    table.settle();
    assert_eq!(
        (
            cancelled.take()[0].request_id,
            table.refused.take()[0].request_id
        ),
        (Some(3), Some(4))
    );

    table.offer("ash", "zubat");
    table.offer("misty", "staryu");
    table.send(TradeRequest::claim(ash).with_id(5));
    assert_eq!(
        Vec::from_iter(table.delivered.take().iter().map(|it| it.request_id)),
        [None, Some(5)]
    );
}

#[test]
fn the_coordinators_refusal_returns_the_number_too() {
    let mut lead = Table::new(&main_with("max_level: 10"));
    let mut worker = lead.worker(&main_with(""));
    let ash = worker.join("ash");
    let onix = worker.give(ash, "onix level=50");
    worker.send(TradeRequest::submit(ash, onix.clone()).with_id(7));
    settle([&mut lead, &mut worker]);
    let refused = worker.refused.take().remove(0);
    assert_eq!(
        (refused.request_id, refused.pokemon, refused.channel),
        (Some(7), Some(onix), Some(channel("main")))
    );
}

#[test]
fn a_delivery_tells_what_put_made_of_the_pokemon() {
    let mut table = Table::on(&TestBed::default(), &main_with(""), |app| {
        app.add_plugins(PartyPlugin::default().on_receive(|pokemon, _| pokemon.level += 1));
    });
    table.offer("ash", "kadabra level=20");
    table.offer("misty", "staryu level=5");
    let levels = Vec::from_iter(
        table
            .delivered
            .take()
            .iter()
            .map(|it| (it.outcome.sent.level, it.outcome.received.level)),
    );
    assert_eq!(levels, [(20, 6), (5, 21)]);
    table.assert_audit_is_clean();
}

#[test]
fn any_node_reads_a_page_of_a_players_history() {
    let mut lead = Table::new(&main_with(""));
    for species in ["abra", "bagon", "cubone"] {
        lead.offer("ash", species);
        lead.offer("misty", "staryu");
        lead.wait(1);
    }
    let mut worker = lead.worker(&main_with(""));
    let (ash, found) = (worker.join("ash"), worker.record::<HistoryFound>());
    worker.send(FindHistory::page(ash, 1, 5));
    let page = found.take().remove(0).page.unwrap();
    let sent = Vec::from_iter(page.trades.iter().map(|it| &*it.outcome.sent.species));
    assert_eq!((sent, page.total), (vec!["bagon", "abra"], 3));

    let nobody = worker.world_mut().spawn_empty().id();
    worker.send(FindHistory::page(nobody, 0, 5));
    assert!(found.take()[0].page.is_err());
}

#[test]
#[cfg(feature = "matchmaking")]
fn a_game_can_send_events_in_a_format_that_names_no_fields() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "abra");
    table.offer("misty", "staryu");
    table.wait(1);
    let recorded = table.inspector().events(0, 100).unwrap();
    assert!(recorded.len() >= 6, "{recorded:?}");
    for event in recorded.into_iter().map(|it| it.event) {
        let bytes = postcard::to_stdvec(&event).unwrap();
        assert_eq!(postcard::from_bytes(&bytes), Ok(event));
    }
}
