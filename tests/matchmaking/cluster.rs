//! Several nodes on one database.

use bevy_app::AppExit;
use bevy_time::TimeUpdateStrategy;
use bevy_wonder::{Node, Role, inspect::Inspector, matchmaking::*, testing::TestBed};

use crate::rig::*;

fn nodes<const N: usize>(roles: [Role; N]) -> [Rig; N] {
    let bed = TestBed::default();
    roles.map(|role| Rig::on(&bed, role, [duel(), queue("2v2", 2)]))
}

fn leads(rig: &mut Rig, queue: &str) -> bool {
    rig.queue_status(queue).coordinator == rig.world().resource::<Node>().id()
}

#[test]
fn each_node_is_told_of_its_own_players_alone() {
    let [mut boss, mut east, mut west] = nodes([Role::Orchestrator, Role::Worker, Role::Worker]);
    east.send(solo("duel", "ash", 1500.0));
    west.send(solo("duel", "misty", 1500.0));
    run(&mut [&mut boss, &mut east, &mut west], 1);
    assert_eq!(east.one_match(), west.one_match());
    assert!(boss.matches().is_empty() && east.history("misty").is_empty());
}

#[test]
fn a_player_on_two_nodes_gets_one_ticket_even_from_two_coordinators() {
    for second_queue in ["duel", "other"] {
        let bed = TestBed::default();
        let mut east = Rig::on(&bed, Role::Orchestrator, [duel()]);
        let mut west = Rig::on(&bed, Role::Orchestrator, [duel(), queue("other", 1)]);
        assert!(leads(&mut east, "duel") && leads(&mut west, "other"));
        let request = |queue, name| ticket(queue, name, [member("ash", 1500.0)]);
        east.world_mut().write_message(request("duel", "east"));
        west.world_mut()
            .write_message(request(second_queue, "west"));
        run(&mut [&mut east, &mut west], 10);
        assert_eq!(east.status("east"), TicketStatus::Waiting);
        assert_eq!(
            west.status("west"),
            refused(TicketRefusal::AlreadyQueued(id("ash")))
        );
        assert!(east.matches().is_empty());
        let leases = Inspector::new(bed.database().clone())
            .status()
            .unwrap()
            .leases;
        assert!(
            leases.values().all(|it| it.epoch == 1),
            "no queue was loaded again"
        );
    }
}

#[test]
fn orchestrators_share_the_queues_evenly_and_no_ticket_notices() {
    let (bed, names) = (TestBed::default(), ["a", "b", "c", "d", "e", "f"]);
    let start = || Rig::on(&bed, Role::Orchestrator, names.map(|name| queue(name, 1)));
    let mut first = start();
    names
        .iter()
        .for_each(|name| first.send(solo(name, name, 1500.0)));
    let (mut second, mut third) = (start(), start());
    for duration in [50, 50] {
        run(&mut [&mut first, &mut third, &mut second], duration);
        for rig in [&mut first, &mut second, &mut third] {
            assert_eq!(names.iter().filter(|name| leads(rig, name)).count(), 2);
        }
    }
    assert!(names.iter().all(|name| first.history(name).len() == 1));
    assert_eq!(first.live(), names);
}

#[test]
fn a_standby_takes_over_with_the_waits() {
    let [mut first, mut second, mut worker] =
        nodes([Role::Orchestrator, Role::Orchestrator, Role::Worker]);
    let since = worker.now();
    worker.send(solo("duel", "ash", 1500.0));
    worker.send(solo("duel", "red", 1700.0));
    run(&mut [&mut first, &mut second, &mut worker], 3);
    drop(first);
    run(&mut [&mut second, &mut worker], 9);
    assert!(leads(&mut second, "duel"));
    assert!(worker.one_match().tickets().all(|it| it.since == since));
    assert_eq!(worker.history("ash").len(), 2, "waiting, then matched");
}

#[test]
fn a_node_that_exits_makes_no_match() {
    let [mut first, mut second] = nodes([Role::Orchestrator, Role::Worker]);
    first.send(solo("duel", "ash", 1500.0));
    first.send(solo("duel", "misty", 1750.0));
    assert_eq!(first.status("ash"), TicketStatus::Waiting);
    // The skill window has widened enough, and the exit's round is the first since.
    first.bed().clock().set(first.now() + seconds(60));
    first.insert_resource(TimeUpdateStrategy::FixedTimesteps(0));
    first.world_mut().write_message(AppExit::Success);
    first.update();
    assert!(second.find("ash").ticket.unwrap().status().is_live());
}

#[test]
fn a_cancel_from_any_node_outlasts_a_long_wait_for_a_coordinator() {
    let [mut first, mut second, mut lobby] =
        nodes([Role::Orchestrator, Role::Worker, Role::Worker]);
    second.send(solo("duel", "ash", 9000.0));
    first.settle();
    for number in 0..1100 {
        second.send(solo("duel", &format!("player {number}"), 1500.0));
    }
    assert_eq!(
        second.status("player 1099"),
        refused(TicketRefusal::Unavailable)
    );
    lobby.settle();
    lobby.send(CancelTicket::new(id("ash")));
    run(&mut [&mut first, &mut second], 0);
    assert_eq!(second.status("ash"), TicketStatus::Ended(Ending::Cancelled));
}

#[test]
fn a_node_that_exits_hands_over_at_once() {
    let [mut first, mut second] = nodes([Role::Orchestrator, Role::Orchestrator]);
    first.world_mut().write_message(solo("duel", "ash", 1500.0));
    first.world_mut().write_message(AppExit::Success);
    first.update();
    second.settle();
    assert!(leads(&mut second, "duel"));
    let ticket = second.find("ash").ticket.unwrap();
    assert!(matches!(ticket.status(), TicketStatus::Paused { .. }));
    assert_eq!(second.status("ash"), TicketStatus::Waiting);
}

#[test]
fn the_tickets_of_a_dead_node_pause_and_then_end() {
    let [mut boss, mut worker] = nodes([Role::Orchestrator, Role::Worker]);
    worker.send(solo("duel", "ash", 1500.0));
    run(&mut [&mut boss, &mut worker], 1);
    drop(worker);
    boss.wait(6);
    boss.send(solo("duel", "misty", 1500.0));
    boss.wait(30);
    assert!(boss.matches().is_empty());
    let ticket = boss.find("ash").ticket.unwrap();
    assert_eq!(*ticket.status(), TicketStatus::Ended(Ending::Disconnected));
}

#[test]
fn a_node_that_was_only_slow_gets_its_tickets_back() {
    let [mut boss, mut worker] = nodes([Role::Orchestrator, Role::Worker]);
    worker.send(solo("duel", "ash", 1500.0));
    run(&mut [&mut boss, &mut worker], 1);
    boss.wait(10);
    run(&mut [&mut boss, &mut worker], 60);
    let history = worker.history("ash");
    assert!(matches!(history[1].status(), TicketStatus::Paused { .. }));
    assert_eq!(*history[2].status(), TicketStatus::Waiting);
    assert_eq!(history.len(), 3);
}

#[test]
fn a_party_spans_nodes_and_follows_a_player_who_moves() {
    let [mut east, mut west] = nodes([Role::Orchestrator, Role::Worker]);
    let brock = west.join("brock");
    east.send(ticket(
        "2v2",
        "heroes",
        [member("ash", 1500.0), member("brock", 1500.0)],
    ));
    run(&mut [&mut east, &mut west], 1);
    assert_eq!(west.live(), ["heroes"]);

    // The new node sees him before the old one has noticed that he is gone.
    let moved = east.join("brock");
    west.leave(brock);
    run(&mut [&mut east, &mut west], 1);
    assert_eq!(east.history("heroes").len(), 1);
    east.leave(moved);
    assert!(matches!(east.status("heroes"), TicketStatus::Paused { .. }));
}

#[test]
fn an_answer_in_time_counts_however_late_the_coordinator_reads_it() {
    let (bed, mut checked) = (TestBed::default(), duel());
    checked.ready_check_seconds = Some(3.0);
    let mut boss = Rig::on(&bed, Role::Orchestrator, [checked.clone()]);
    let mut worker = Rig::on(&bed, Role::Worker, [checked]);
    worker.send(solo("duel", "ash", 1500.0));
    worker.send(solo("duel", "misty", 1500.0));
    run(&mut [&mut boss, &mut worker], 1);
    let match_id = worker.status("ash").match_id().unwrap();
    // Each update writes a row, and it takes the coordinator several rounds to read this many.
    for name in ["ash"; 300].into_iter().chain(["misty"]) {
        worker
            .world_mut()
            .write_message(AnswerReadyCheck::accept(match_id, id(name)));
        worker.update();
    }
    bed.clock().advance(seconds(3));
    run(&mut [&mut boss, &mut worker], 0);
    assert_eq!(worker.one_match().id, match_id);
}
