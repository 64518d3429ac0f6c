//! Several nodes on one database.

use std::time::Duration;

use bevy_app::AppExit;
use bevy_wonder::{Node, prelude::*, testing::TestBed, trade::QueueEntry};

use crate::table::{Table, channel, main_with, settle};

fn nodes<const N: usize>(keys: &str, roles: [Role; N]) -> [Table; N] {
    let bed = TestBed::default();
    roles.map(|role| Table::on(&bed.clone().with_role(role), &main_with(keys), |_| {}))
}

fn leads(table: &mut Table) -> bool {
    let id = table.world().resource::<Node>().id();
    table.read(|trading| trading.coordinator()) == id
}

#[test]
fn requests_wait_durably_for_a_coordinator() {
    let [mut worker] = nodes("", [Role::Worker]);
    worker.offer("ash", "pidgey");
    worker.offer("misty", "staryu");
    worker.wait(3600);
    worker.restart();
    assert!(worker.recorded.take().is_empty(), "a worker never matches");

    let mut orchestrator = Table::on(
        &worker.bed().clone().with_role(Role::Orchestrator),
        &main_with(""),
        |_| {},
    );
    assert_eq!(orchestrator.has("ash"), ["staryu"]);
    assert_eq!(worker.has("misty"), ["pidgey"]);
}

#[test]
fn a_worker_sees_depth_entries_and_cooldowns_and_holds_no_queue() {
    let [mut lead, mut a, mut b] = nodes(
        "cooldown_seconds: 60",
        [Role::Orchestrator, Role::Worker, Role::Worker],
    );
    a.offer("ash", "pidgey");
    let ash = a.join("ash");
    a.leave(ash);
    settle([&mut lead, &mut a, &mut b]);

    let (ash, main) = (b.join("ash"), channel("main"));
    let seen = b.read(|trading| {
        (
            trading.depth(&main),
            trading.entries(ash).count(),
            trading.cooldown_left(ash, &main),
        )
    });
    assert_eq!(seen, (1, 1, Duration::from_secs(60)));
    b.offer("ash", "spearow");
    assert_eq!(b.refusals(), ["too_many_queued"]);
    let world = b.world_mut();
    assert_eq!(world.query::<&QueueEntry>().iter(world).count(), 0);
}

#[test]
fn what_the_coordinator_refuses_comes_back_through_the_ticket() {
    let [mut lead, mut a, mut b] = nodes(
        "cooldown_seconds: 60",
        [Role::Orchestrator, Role::Worker, Role::Worker],
    );
    for (node, name) in [(&mut a, "ash"), (&mut b, "gary")] {
        node.trainer(name)
            .give(Pokemon::new(1.into(), "eevee", 5))
            .unwrap();
        node.ask(name, |player| TradeRequest::submit(player, 1.into()));
    }
    settle([&mut lead, &mut a, &mut b]);
    assert_eq!(
        (b.refusals(), b.has("gary")),
        (vec!["duplicate"], vec!["eevee".into()])
    );
    let gary = b.join("gary");
    assert!(
        b.read(|trading| trading.cooldown_left(gary, &channel("main")))
            .is_zero()
    );
}

#[test]
fn a_silent_coordinator_is_replaced_and_its_late_decisions_are_void() {
    for role in [Role::Orchestrator, Role::Local] {
        let [mut old, mut new] = nodes("max_wait_seconds: 4", [role, role]);
        old.offer("ash", "pidgey");
        new.wait(4);
        assert!(!leads(&mut new));
        new.reload(&main_with(""));
        new.wait(1);
        assert!(leads(&mut new));
        new.offer("misty", "staryu");

        // It wakes up, and would send the entry home.
        settle([&mut old, &mut new]);
        assert_eq!(
            (old.has("ash"), new.has("misty")),
            (vec!["staryu".into()], vec!["pidgey".into()])
        );
        assert!(!leads(&mut old));
    }
}

#[test]
fn a_clean_exit_hands_over_at_once() {
    let [mut old, mut new] = nodes("", [Role::Orchestrator; 2]);
    old.world_mut().write_message(AppExit::Success);
    old.update();
    new.settle();
    assert!(leads(&mut new));
}

#[test]
fn a_player_on_two_nodes_spends_a_pokemon_once() {
    let [mut a, mut b] = nodes("", [Role::Orchestrator, Role::Worker]);
    let ash = a.join("ash");
    let pidgey = a.give(ash, "pidgey");
    let ghost = b.join("ash");
    a.world_mut()
        .write_message(TradeRequest::submit(ash, pidgey.clone()));
    b.world_mut()
        .write_message(TradeRequest::submit(ghost, pidgey));
    settle([&mut a, &mut b]);
    a.offer("misty", "staryu");
    settle([&mut a, &mut b]);
    assert_eq!(Vec::from_iter(a.census().into_values()), [1, 1]);
    assert_eq!(
        (a.has("ash"), b.has("ash")),
        (vec!["staryu".into()], vec!["staryu".into()])
    );
}
