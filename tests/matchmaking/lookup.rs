//! What an operator can find out: why a player waits, their past tickets, and a period's tickets.

use std::thread;

use bevy_wonder::{
    Timestamp,
    inspect::{Inspector, Operator, PlayerTickets, PlayerWait, QueueAction, WaitReason},
    matchmaking::*,
};
use serde_json::{Value, json};

use crate::{
    backfill,
    operator::{act, in_regions, reaching},
    rig::*,
};

fn inspector(rig: &Rig) -> Inspector {
    Inspector::new(rig.bed().database().clone())
}

fn why(rig: &mut Rig, name: &str) -> PlayerWait {
    let (mut operator, now) = (Operator::new(rig.bed().database().clone()), rig.now());
    thread::scope(|scope| {
        let asking = scope.spawn(|| operator.explain_wait(&id(name), now, seconds(120)));
        while !asking.is_finished() {
            rig.settle();
            thread::sleep(seconds(1) / 200);
        }
        asking.join().unwrap().unwrap()
    })
}

fn reasons(rig: &mut Rig, name: &str) -> Vec<serde_json::Value> {
    Vec::from_iter(
        why(rig, name)
            .queues
            .iter()
            .map(|it| serde_json::json!(it.reason)),
    )
}

fn tickets_of(rig: &Rig, name: &str, since: Timestamp) -> PlayerTickets {
    (inspector(rig).player_tickets(&id(name), since, rig.now())).unwrap()
}

#[test]
fn each_queue_of_a_ticket_says_what_holds_it_back() {
    let mut rig = Rig::new([duel(), queue("squads", 4)]);
    rig.send(solo("duel", "ash", 1500.0).also_in([id("squads")]));
    rig.send(solo("duel", "gary", 2900.0));
    rig.wait(10);
    let wait = why(&mut rig, "ash");
    assert_eq!(
        wait.to_string(),
        "ash has waited 10s with ticket ash. \
         In duel, too few others are close enough in rating (the window is now 200). \
         In squads, too few players are waiting to fill a match (1 in all)."
    );
    assert_eq!(wait.queues[0].reason, WaitReason::Limit(Limit::SkillWindow));
    assert_eq!(wait.queues[0].times_out_at, Some(rig.now() + seconds(110)));

    act(&mut rig, QueueAction::PauseQueue(id("squads")));
    assert_eq!(reasons(&mut rig, "ash"), ["skill_window", "queue_paused"]);
    act(&mut rig, QueueAction::DrainRegion(id("eu")));
    assert_eq!(reasons(&mut rig, "gary"), ["regions_drained"]);
    assert!(why(&mut rig, "gary").to_string().ends_with("Drained: eu."));

    rig.bed().clock().advance(seconds(10));
    let mut operator = Operator::new(rig.bed().database().clone());
    let wait = operator.explain_wait(&id("gary"), rig.now(), seconds(120));
    assert_eq!(wait.unwrap().queues[0].reason, WaitReason::NoCoordinator);
}

#[test]
fn a_player_who_is_away_in_a_ready_check_or_cooling_down_is_told_so() {
    let mut rig = Rig::new([queue_with(
        "duel",
        "teams: 2, team_size: 1, ready_check_seconds: 30",
    )]);
    assert!(
        why(&mut rig, "ash")
            .to_string()
            .contains("no ticket of theirs")
    );
    let ash = rig.join("ash");
    rig.send(solo("duel", "ash", 1500.0));
    rig.leave(ash);
    assert_eq!(reasons(&mut rig, "ash"), ["player_away"]);
    rig.join("ash");
    rig.send(solo("duel", "misty", 1500.0));
    rig.wait(1);
    assert_eq!(reasons(&mut rig, "ash"), ["ready_check"]);

    let match_id = rig.status("ash").match_id().unwrap();
    rig.send(AnswerReadyCheck::decline(match_id, id("ash")));
    rig.wait(15);
    assert_eq!(
        why(&mut rig, "ash").to_string(),
        "ash is not waiting. Their last ticket, ash, closed 15s ago: a player did not accept the \
         match. They have spoiled a match, and cannot queue for another 45s."
    );
}

#[test]
fn a_players_tickets_are_found_on_both_sides_of_a_checkpoint() {
    let mut patient = duel();
    patient.timeout_seconds = 3000.0;
    let mut rig = Rig::new([patient]);
    let (start, ash) = (rig.now(), || [member("ash", 1500.0)]);
    rig.send(ticket("duel", "won", ash()));
    rig.send(solo("duel", "ash-ketchum", 1500.0));
    rig.wait(1);
    let game = rig.one_match();
    let ranks = game
        .teams
        .iter()
        .map(|it| if it.tickets[0].id == id("won") { 1 } else { 2 });
    rig.send(ReportResult::new(
        id("duel"),
        game.id,
        Vec::from_iter(ranks),
    ));
    rig.wait(10);
    let after_match = rig.now();
    rig.send(ticket("duel", "dropped", ash()));
    rig.send(CancelTicket::new(id("dropped")));
    rig.wait(10);
    rig.send(ticket("duel", "live", ash()));

    for _ in ["before a checkpoint", "after one"] {
        let ids = |name, since| {
            let found = tickets_of(&rig, name, since).tickets;
            Vec::from_iter(found.iter().map(|it| it.ticket.id().to_string()))
        };
        assert_eq!(ids("ash", start), ["live", "dropped", "won"]);
        assert_eq!(ids("ash", after_match), ["live", "dropped"]);
        assert_eq!(ids("ash", rig.now() + seconds(1)), ["live"]);
        assert!(ids("as", start).is_empty());

        let won = tickets_of(&rig, "ash", start).tickets.remove(2);
        assert_eq!(won.game, Some(game.clone()));
        assert!(won.rating.is_some_and(|it| it.after.mu > it.before.mu));
        // The latest ticket is found with its result, however old it is.
        let lost = tickets_of(&rig, "ash-ketchum", rig.now()).tickets.remove(0);
        assert!(lost.rating.is_some_and(|it| it.after.mu < it.before.mu));
        let waiting = inspector(&rig).longest_waiting(None, 5).unwrap();
        assert!(matches!(&waiting[..], [only] if *only.id() == id("live")));
        (0..2).for_each(|_| rig.wait(300));
    }
    act(&mut rig, QueueAction::CancelTicket(id("live")));
}

fn export(rig: &Rig, queue: &str, period: std::ops::Range<Timestamp>) -> Vec<Value> {
    let (mut inspector, queue) = (inspector(rig), id(queue));
    let lines = inspector.export_tickets(&queue, period).unwrap();
    lines.map(|line| line.unwrap().parse().unwrap()).collect()
}

#[test]
fn an_export_has_one_queues_tickets_of_the_period_with_the_ratings_that_they_had() {
    let mut rig = Rig::new([in_regions("duel", &[]), queue("other", 1)]);
    rig.send(reaching("early", &[("asia", 10.0)]));
    rig.wait(5);
    let start = rig.now();
    let mut ash = Member::with_stored_rating(id("ash"));
    ash.rtts = [(id("eu"), 20.0)].into_iter().collect();
    rig.send(ticket("duel", "t1", [ash]).also_in([id("other")]));
    rig.send(CancelTicket::new(id("early")));
    rig.wait(2);
    rig.send(solo("other", "gary", 1500.0));
    rig.wait(2);
    let (matched_at, end) = (rig.one_match().at, rig.now());
    rig.send(reaching("late", &[("eu", 10.0)]));

    let at = |time: Timestamp| time.as_millis() as f64 / 1000.0;
    let ash = json!({"id": "ash", "mu": 1500.0, "sigma": 500.0, "games": 0, "rtts": {"eu": 20.0}});
    let expected = [
        json!({"at": at(start), "id": "t1", "players": [ash]}),
        json!({"at": at(matched_at), "cancel": "t1"}),
    ];
    assert_eq!(export(&rig, "duel", start..end), expected);
}

#[test]
fn an_export_has_the_leavers_of_its_own_tickets() {
    let mut rig = Rig::new([backfill::arena("")]);
    let start = rig.now();
    let game = backfill::start(&mut rig);
    let begun = rig.now();
    backfill::leave(&mut rig, &game, "ash");
    assert_eq!(
        export(&rig, "arena", start..rig.now())[4]["leaves"],
        json!(["ash"])
    );
    assert!(export(&rig, "arena", begun..rig.now()).is_empty());
}

#[cfg(feature = "wasm")]
#[test]
fn a_module_that_no_plugin_will_load_is_a_config_error_and_the_reason_for_the_wait() {
    let mut scored = duel();
    scored.rules.module = Some("fair.wat".into());
    let mut rig = Rig::new([scored]);
    rig.send(solo("duel", "ash", 1500.0));
    assert_eq!(reasons(&mut rig, "ash"), ["rule_loading"]);
    let errors = |rig: &Rig| inspector(rig).nodes().unwrap().remove(0).config_errors;
    assert!(matches!(&errors(&rig)[..], [only] if only.ends_with("add RulesPlugin")));
    rig.set_queues([duel()]);
    assert_eq!(errors(&rig), [""; 0]);
}
