//! Accepting and declining a match.

use bevy_wonder::matchmaking::*;
use uuid::Uuid;

use crate::rig::*;

const TEN: [&str; 10] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];

/// Ten players who have been offered a match.
fn offered() -> (Rig, Uuid) {
    let mut ranked = queue("5v5", 5);
    ranked.ready_check_seconds = Some(10.0);
    let mut rig = Rig::new([ranked, duel()]);
    TEN.iter()
        .for_each(|name| rig.send(solo("5v5", name, 1500.0)));
    rig.wait(1);
    let TicketStatus::ReadyCheck { match_id, .. } = rig.status("a") else {
        panic!("no ready check");
    };
    (rig, match_id)
}

fn accept(rig: &mut Rig, match_id: Uuid, names: &[&str]) {
    for name in names {
        rig.send(AnswerReadyCheck::accept(match_id, id(name)));
    }
}

#[track_caller]
fn assert_nine_wait(rig: &mut Rig) {
    for name in &TEN[..9] {
        let (first, last) = (rig.history(name).remove(0), rig.last(name));
        assert_eq!(
            (last.status(), last.since()),
            (&TicketStatus::Waiting, first.since())
        );
        assert!(!last.has_accepted(&id(name)));
    }
    assert!(rig.matches().is_empty());
}

fn is_cooling_down(rig: &mut Rig, player: &str) -> bool {
    let name = format!("{player} at {}", rig.now());
    rig.send(ticket("duel", &name, [member(player, 1500.0)]));
    match rig.status(&name) {
        TicketStatus::Refused(TicketRefusal::Cooldown(..)) => true,
        TicketStatus::Waiting => false,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_match_begins_when_all_have_accepted() {
    let (mut rig, match_id) = offered();
    accept(&mut rig, match_id, &TEN[..9]);
    accept(&mut rig, match_id, &["a", "stranger"]);
    accept(&mut rig, Uuid::nil(), &["j"]);
    assert!(rig.matches().is_empty());
    accept(&mut rig, match_id, &["j"]);
    assert_eq!(rig.one_match().id, match_id);
}

#[test]
fn nine_keep_their_wait_and_the_one_who_declines_cools_down() {
    let (mut rig, match_id) = offered();
    accept(&mut rig, match_id, &TEN[..9]);
    rig.send(AnswerReadyCheck::decline(match_id, id("j")));
    assert_nine_wait(&mut rig);
    assert_eq!(rig.status("j"), TicketStatus::Ended(Ending::Declined));
    assert_eq!(rig.call_offs(), [CallOff::Declined]);

    rig.restart();
    rig.wait(59);
    assert!(is_cooling_down(&mut rig, "j"));
    rig.wait(1);
    assert!(!is_cooling_down(&mut rig, "j"));
}

#[test]
fn silence_counts_as_declining() {
    let (mut rig, match_id) = offered();
    accept(&mut rig, match_id, &TEN[..9]);
    rig.wait(10);
    assert_nine_wait(&mut rig);
    assert_eq!(rig.status("j"), TicketStatus::Ended(Ending::Declined));
    assert!(is_cooling_down(&mut rig, "j"));

    rig.send(solo("5v5", "k", 1500.0));
    rig.wait(1);
    assert!(matches!(rig.status("a"), TicketStatus::ReadyCheck { .. }));
}

#[test]
fn cancelling_an_offered_match_is_declining_it() {
    let (mut rig, _) = offered();
    rig.world_mut().write_message(CancelTicket::new(id("j")));
    rig.send(ticket("5v5", "at once", [member("j", 1500.0)]));
    assert_nine_wait(&mut rig);
    assert_eq!(rig.status("j"), TicketStatus::Ended(Ending::Cancelled));
    let until = rig.now() + seconds(60);
    assert_eq!(
        rig.status("at once"),
        refused(TicketRefusal::Cooldown(id("j"), until))
    );
}

#[test]
fn answers_survive_a_crash() {
    let (mut rig, match_id) = offered();
    accept(&mut rig, match_id, &TEN[..9]);
    rig.restart();
    rig.join("j");
    accept(&mut rig, match_id, &["j"]);
    assert_eq!(rig.one_match().id, match_id);
}

#[test]
fn nobody_is_blamed_for_a_check_that_a_crash_spoiled() {
    let (mut rig, _) = offered();
    rig.restart();
    rig.join("j");
    rig.wait(10);
    assert_eq!(rig.call_offs(), [CallOff::Interrupted]);
    assert_eq!(rig.status("j"), TicketStatus::Waiting);
    rig.send(CancelTicket::new(id("j")));
    assert!(!is_cooling_down(&mut rig, "j"));
}
