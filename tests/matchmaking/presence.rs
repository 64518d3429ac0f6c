//! Players who leave, come back, or never arrive.

use bevy_wonder::matchmaking::*;

use crate::rig::*;

#[test]
fn a_party_with_a_player_away_is_not_matched_and_ends_after_the_grace() {
    let mut rig = Rig::new([queue("2v2", 2)]);
    let brock = rig.join("brock");
    rig.send(ticket(
        "2v2",
        "heroes",
        [member("ash", 1500.0), member("brock", 1500.0)],
    ));
    rig.leave(brock);
    let until = rig.now() + seconds(30);
    rig.send(ticket(
        "2v2",
        "rocket",
        [member("jessie", 1500.0), member("james", 1500.0)],
    ));
    rig.wait(29);
    let status = rig.status("heroes");
    assert!(
        matches!(status, TicketStatus::Paused { until: end, .. } if end == until),
        "{status:?}"
    );
    rig.wait(1);
    assert_eq!(
        rig.status("heroes"),
        TicketStatus::Ended(Ending::Disconnected)
    );
    assert!(rig.matches().is_empty());
}

#[test]
fn a_player_who_is_back_in_time_keeps_their_wait() {
    let mut rig = Rig::new([duel()]);
    let (ash, since) = (rig.join("ash"), rig.now());
    rig.send(solo("duel", "ash", 1500.0));
    rig.leave(ash);
    rig.send(solo("duel", "misty", 1500.0));
    rig.wait(20);
    rig.join("ash");
    rig.wait(1);
    assert!(rig.one_match().tickets().all(|it| it.since == since));
}

#[test]
fn tickets_survive_a_restart_with_their_waits() {
    let mut rig = Rig::new([duel()]);
    let since = rig.now();
    rig.join("ash");
    rig.send(solo("duel", "ash", 1500.0));
    rig.send(solo("duel", "red", 2000.0));
    rig.wait(39);
    rig.restart();
    // They are within reach of each other from the 40th second, but neither is here.
    rig.wait(10);
    assert!(rig.matches().is_empty());

    rig.join("ash");
    // A player without an entity is spoken for by the game.
    rig.send(solo("duel", "red", 2000.0));
    rig.wait(1);
    assert!(rig.one_match().tickets().all(|it| it.since == since));
}

#[test]
fn a_client_that_reconnects_reads_its_tickets_true_state() {
    let mut rig = Rig::new([queue("first", 1), duel()]);
    assert_eq!(rig.find("ash").ticket, None);
    rig.send(solo("duel", "ash", 1500.0));
    rig.restart();
    assert_eq!(
        *rig.find("ash").ticket.unwrap().status(),
        TicketStatus::Waiting
    );
    assert_eq!(rig.live(), ["ash"]);

    rig.send(solo("duel", "misty", 1500.0));
    rig.wait(1);
    let game = rig.one_match();
    rig.restart();
    let found = rig.find("ash");
    assert_eq!(found.ticket.unwrap().status().match_id(), Some(game.id));
    assert_eq!(found.game, Some(game));
}

#[test]
fn a_ticket_is_cancelled_before_the_restarted_node_has_heard_of_it() {
    let mut rig = Rig::new([duel()]);
    rig.send(solo("duel", "ash", 1500.0));
    rig.restart_cold();
    rig.send(CancelTicket::new(id("ash")));
    let ticket = rig.find("ash").ticket.unwrap();
    assert_eq!(*ticket.status(), TicketStatus::Ended(Ending::Cancelled));
}

#[test]
fn after_a_no_show_the_others_wait_again_with_their_waits() {
    let mut rig = Rig::new([queue("2v2", 2), duel()]);
    let refusals = rig.record::<ReportRefused>();
    for name in ["ash", "brock", "misty"] {
        rig.send(solo("2v2", name, 1500.0));
    }
    rig.wait(100);
    rig.send(solo("2v2", "gary", 1500.0));
    rig.wait(60);
    let game = rig.one_match();
    let waited = game.at - rig.last("ash").since();
    rig.send(ticket("duel", "moved on", [member("misty", 1500.0)]));

    rig.send(ReportNoShow::new(id("2v2"), game.id, [id("stranger")]));
    assert_eq!(refusals.take()[0].reason, ReportRefusal::Players);
    rig.send(ReportNoShow::new(id("2v2"), game.id, [id("gary")]));
    assert_eq!(rig.call_offs(), [CallOff::NoShow]);
    assert_eq!(rig.live(), ["ash", "brock", "moved on"]);
    assert_eq!(rig.now() - rig.last("ash").since(), waited);
    assert_eq!(rig.status("gary"), TicketStatus::Ended(Ending::NoShow));
    assert_eq!(rig.status("misty"), TicketStatus::Ended(Ending::Cancelled));

    rig.send(ticket("duel", "again", [member("gary", 1500.0)]));
    assert!(matches!(
        rig.status("again"),
        TicketStatus::Refused(TicketRefusal::Cooldown(..))
    ));
    rig.send(ReportResult::new(id("2v2"), game.id, [1, 2]));
    assert_eq!(refusals.take()[0].reason, ReportRefusal::NotStarted);

    rig.send(ticket(
        "2v2",
        "duo",
        [member("jessie", 1500.0), member("james", 1500.0)],
    ));
    rig.wait(1);
    assert_eq!(names(&rig.one_match()), ["ash", "brock", "duo"]);
}
