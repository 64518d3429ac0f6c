//! How long a cooldown is, and what it survives.

use std::time::Duration;

use bevy_wonder::{prelude::*, trade::Cooldown};

use crate::table::{Table, channel, main_with};

fn left(table: &mut Table) -> f64 {
    let ash = table.join("ash");
    table
        .read(|trading| trading.cooldown_left(ash, &channel("main")))
        .as_secs_f64()
}

fn entities(table: &mut Table) -> usize {
    let world = table.world_mut();
    world.query::<&Cooldown>().iter(world).count()
}

#[test]
fn the_first_usable_value_is_the_length() {
    for (for_channel, global, expected) in [
        (Some("5"), Some("20"), 5.0),
        (Some("0"), Some("20"), 0.0),
        (Some(" 1.5 "), None, 1.5),
        (None, Some("20"), 20.0),
        (Some("soon"), Some("20"), 20.0),
        (Some("-1"), Some("NaN"), 60.0),
        (Some("inf"), Some(""), 60.0),
        (Some("1e300"), None, 100.0 * 365.0 * 86_400.0),
        (None, None, 60.0),
    ] {
        let mut table = Table::new(&main_with("cooldown_seconds: 60"));
        let ash = table.join("ash");
        let mut meta = table.world_mut().get_mut::<PlayerMeta>(ash).unwrap();
        for (key, value) in [
            ("Wonder.Cooldown.MAIN", for_channel),
            ("wonder.cooldown", global),
        ] {
            value.into_iter().for_each(|value| meta.set(key, value));
        }
        table.offer("ash", "pidgey");
        assert_eq!(left(&mut table), expected, "{for_channel:?}, {global:?}");
    }
}

#[test]
fn it_survives_cancel_logout_and_restart() {
    let mut table = Table::new(&main_with("cooldown_seconds: 60"));
    table.offer("ash", "pidgey");
    table.ask("ash", TradeRequest::cancel);
    let ash = table.join("ash");
    table.leave(ash);
    table.wait(20);
    table.restart();
    table.offer("ash", "spearow");
    assert_eq!(
        table.refused.take()[0].reason,
        Refusal::Cooldown(Duration::from_secs(40))
    );
    assert_eq!(entities(&mut table), 1);

    table.wait(40);
    assert_eq!(entities(&mut table), 0);
    table.offer("ash", "spearow");
    assert_eq!(table.queued(), ["spearow"]);
}

#[test]
fn a_refusal_starts_none_and_channels_keep_their_own() {
    let mut table = Table::new(r#"channels: [(id: "main", allow_shinies: false), (id: "other")]"#);
    table.offer("ash", "pidgey shiny");
    table.offer_in("ash", "spearow", "other");
    assert_eq!(left(&mut table), 0.0);
    table.offer("ash", "rattata");
    assert_eq!(table.queued(), ["spearow", "rattata"]);
}

#[test]
fn two_submits_in_one_tick_do_not_slip_past_it() {
    let config = format!(
        "max_queued_per_player_per_channel: 2, {}",
        main_with("cooldown_seconds: 60")
    );
    let mut table = Table::new(&config);
    let ash = table.join("ash");
    let requests =
        ["pidgey", "spearow"].map(|species| TradeRequest::submit(ash, table.give(ash, species)));
    table.world_mut().write_message_batch(requests);
    table.settle();
    assert_eq!(table.refusals(), ["cooldown"]);
    assert!(table.delivered.take().is_empty());
}
