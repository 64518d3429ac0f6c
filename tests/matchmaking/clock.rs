//! A wall clock that steps a year ahead, and back again.

use std::time::Duration;

use bevy_wonder::matchmaking::*;

use crate::rig::*;

const YEAR: Duration = Duration::from_secs(365 * 86_400);

/// Does something while the clock is wrong.
fn a_year_ahead(rig: &mut Rig, act: impl FnOnce(&mut Rig)) {
    let (clock, now) = (rig.bed().clock().clone(), rig.now());
    clock.advance(YEAR);
    rig.settle();
    act(rig);
    clock.set(now);
    rig.settle();
}

#[test]
fn a_ticket_still_matches_and_still_times_out() {
    let mut rig = Rig::new([duel()]);
    a_year_ahead(&mut rig, |rig| {
        rig.send(solo("duel", "ash", 1500.0));
        rig.send(solo("duel", "red", 9000.0));
    });
    rig.send(solo("duel", "misty", 1500.0));
    rig.wait(119);
    assert_eq!(names(&rig.one_match()), ["ash", "misty"]);
    assert_eq!(rig.status("red"), TicketStatus::Waiting);
    rig.wait(1);
    assert_eq!(rig.status("red"), TicketStatus::Ended(Ending::TimedOut));
}

#[test]
fn a_grace_period_and_a_ready_check_keep_their_lengths() {
    let mut checked = duel();
    checked.ready_check_seconds = Some(10.0);
    let mut rig = Rig::new([checked]);
    a_year_ahead(&mut rig, |rig| {
        let red = rig.join("red");
        for (name, mu) in [("red", 9000.0), ("ash", 1500.0), ("misty", 1500.0)] {
            rig.send(solo("duel", name, mu));
        }
        rig.leave(red);
        rig.wait(1);
        assert!(rig.status("ash").match_id().is_some());
    });
    rig.wait(10);
    assert_eq!(rig.call_offs(), [CallOff::Interrupted]);
    rig.wait(20);
    assert_eq!(rig.status("red"), TicketStatus::Ended(Ending::Disconnected));
}

#[test]
fn a_cooldown_does_not_last_the_year() {
    let mut rig = Rig::new([duel()]);
    a_year_ahead(&mut rig, |rig| {
        rig.send(solo("duel", "ash", 1500.0));
        rig.send(solo("duel", "gary", 1500.0));
        rig.wait(1);
        let match_id = rig.one_match().id;
        rig.send(ReportNoShow::new(id("duel"), match_id, [id("gary")]));
    });
    rig.wait(60);
    rig.send(ticket("duel", "again", [member("gary", 5000.0)]));
    assert_eq!(rig.status("again"), TicketStatus::Waiting);
}
