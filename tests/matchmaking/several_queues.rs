//! A ticket that waits in several queues at once.

use bevy_wonder::{Role, matchmaking::*, testing::TestBed};

use crate::rig::*;

fn in_both(name: &str) -> SubmitTicket {
    solo("duel", name, 1500.0).also_in([id("casual")])
}

fn queues_of(rig: &mut Rig, name: &str) -> Vec<String> {
    rig.last(name).queues().map(ToString::to_string).collect()
}

fn depths(rig: &mut Rig) -> [usize; 2] {
    ["duel", "casual"].map(|name| rig.queue_status(name).tickets)
}

#[test]
fn it_gets_one_match_and_leaves_the_other_queues() {
    let mut rig = Rig::new([duel(), queue("casual", 1)]);
    rig.send(in_both("ash"));
    assert_eq!(depths(&mut rig), [1, 1]);
    rig.send(solo("casual", "misty", 1500.0));
    rig.wait(1);
    assert_eq!(
        (rig.one_match().queue.as_str(), depths(&mut rig)),
        ("casual", [0, 0])
    );
    assert_eq!(rig.last("ash").queue().as_str(), "duel");
    assert_eq!(queues_of(&mut rig, "ash"), ["casual", "duel"]);

    rig.send(solo("duel", "brock", 1500.0));
    rig.wait(5);
    assert_eq!(rig.live(), ["brock"]);
}

#[test]
fn two_queues_that_find_it_a_match_at_once_make_only_one() {
    let mut rig = Rig::new([duel(), queue("casual", 1)]);
    let rivals = [
        solo("duel", "misty", 1500.0),
        solo("casual", "brock", 1500.0),
    ];
    rig.world_mut().write_message_batch(rivals);
    rig.send(in_both("ash"));
    rig.wait(5);
    let other = match rig.one_match().queue.as_str() {
        "duel" => "casual",
        _ => "duel",
    };
    // The loser of that race is still being searched for.
    rig.send(solo(other, "gary", 1500.0));
    rig.wait(1);
    assert_eq!(rig.one_match().queue.as_str(), other);
}

#[test]
fn a_cancel_calls_off_the_match_of_another_coordinator() {
    let (bed, mut casual) = (TestBed::default(), queue("casual", 1));
    casual.ready_check_seconds = Some(20.0);
    let mut east = Rig::on(&bed, Role::Orchestrator, [duel()]);
    let mut west = Rig::on(&bed, Role::Orchestrator, [duel(), casual.clone()]);
    east.set_queues([duel(), casual]);
    assert_ne!(
        east.queue_status("duel").coordinator,
        east.queue_status("casual").coordinator
    );
    east.send(in_both("ash"));
    west.send(solo("casual", "misty", 1500.0));
    run(&mut [&mut east, &mut west], 3);
    assert!(west.status("misty").match_id().is_some());

    east.send(CancelTicket::new(id("ash")));
    west.send(solo("casual", "brock", 1500.0));
    run(&mut [&mut east, &mut west], 3);
    assert_eq!(west.call_offs(), [CallOff::Cancelled]);
    assert!(west.status("brock").match_id().is_some());
}

#[test]
fn it_leaves_each_queue_at_that_queues_own_time_out() {
    let mut quick = duel();
    quick.timeout_seconds = 10.0;
    let mut rig = Rig::new([quick, queue("casual", 1)]);
    rig.send(in_both("ash"));
    rig.restart();
    rig.send(in_both("ash"));
    rig.wait(11);
    assert_eq!(
        (queues_of(&mut rig, "ash"), depths(&mut rig)),
        (vec!["casual".into()], [0, 1])
    );
    rig.wait(110);
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::TimedOut));
}

#[test]
fn it_can_be_cancelled_after_its_first_queue_is_removed() {
    let mut rig = Rig::new([duel(), queue("casual", 1)]);
    rig.send(in_both("ash"));
    rig.set_queues([queue("casual", 1)]);
    rig.wait(10);
    assert_eq!(queues_of(&mut rig, "ash"), ["casual"]);
    rig.send(CancelTicket::new(id("ash")));
    rig.wait(10);
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::Cancelled));
}

#[test]
fn it_is_refused_unless_every_queue_takes_it() {
    let mut rig = Rig::new([queue("2v2", 2), duel()]);
    let pair = |name| {
        ticket(
            "2v2",
            name,
            [member("ash", 1500.0), member("misty", 1500.0)],
        )
    };
    rig.send(pair("large").also_in([id("duel")]));
    rig.send(pair("lost").also_in([id("nowhere")]));
    rig.send(pair("greedy").also_in((0..1000).map(|it: u32| id(&it.to_string()))));
    assert!(matches!(
        rig.status("large"),
        TicketStatus::Refused(TicketRefusal::Party(_))
    ));
    assert_eq!(rig.status("lost"), refused(TicketRefusal::UnknownQueue));
    let TicketStatus::Refused(why) = rig.status("greedy") else {
        panic!("it should be refused");
    };
    assert!(why.to_string().contains("8 queues"), "{why}");
}

#[test]
fn each_queue_matches_it_by_its_own_rating() {
    let mut casual = queue("casual", 1);
    casual.rating.mu = 25.0;
    let mut rig = Rig::new([duel(), casual]);
    let player = Member::with_stored_rating(id("ash"));
    rig.send(ticket("duel", "ash", [player.clone()]).also_in([id("casual")]));
    rig.restart();
    rig.send(ticket("duel", "ash", [player]));
    rig.send(solo("casual", "misty", 30.0));
    rig.wait(1);
    assert_eq!(rig.one_match().spread, 5.0);
    assert_eq!(rig.last("ash").party().players[0].mu, 25.0);
}
