//! An operator's pauses, drains, cancels and cleared cooldowns.

use bevy_wonder::{
    Role,
    inspect::{
        ActionRequest, Inspector, Operator, QueueAction,
        QueueAction::{ClearCooldown, DrainRegion, PauseQueue, RestoreRegion, ResumeQueue},
        SendError,
    },
    matchmaking::*,
    testing::TestBed,
};

use crate::{backfill, rig::*};

/// Sends an action, lets the nodes act on it, and gives its report.
pub fn act_on(nodes: &mut [&mut Rig], action: QueueAction) -> Result<String, String> {
    let mut operator = Operator::new(nodes[0].bed().database().clone());
    let request = ActionRequest::new("oak", action);
    operator.send(&request).unwrap();
    run(nodes, 0);
    let report = operator.inspector().action_report(request.id).unwrap();
    report.expect("a coordinator has answered").result
}

#[track_caller]
pub fn act(rig: &mut Rig, action: QueueAction) -> String {
    act_on(&mut [rig], action).unwrap()
}

pub fn in_regions(name: &str, regions: &[&str]) -> Queue {
    let mut queue = queue(name, 1);
    queue.regions = regions.iter().map(|region| id(region)).collect();
    queue
}

/// A ticket for `duel` whose player has these round trips.
pub fn reaching(name: &str, rtts: &[(&str, f32)]) -> SubmitTicket {
    let mut player = member(name, 1500.0);
    player.rtts = rtts.iter().map(|it| (id(it.0), it.1)).collect();
    ticket("duel", name, [player])
}

const BOTH: &[(&str, f32)] = &[("eu", 10.0), ("us", 30.0)];

#[test]
fn a_paused_queue_keeps_its_tickets_takes_no_more_and_matches_once_resumed() {
    let mut rig = Rig::new([duel(), queue("other", 1)]);
    rig.send(solo("duel", "ash", 1500.0));
    assert_eq!(act(&mut rig, PauseQueue(id("duel"))), "paused queue `duel`");
    assert!(rig.queue_status("duel").paused && !rig.queue_status("other").paused);
    rig.send(solo("duel", "gary", 1500.0));
    assert_eq!(rig.status("gary"), refused(TicketRefusal::QueuePaused));
    // A ticket that has an open queue too is taken.
    rig.send(solo("other", "misty", 1500.0).also_in([id("duel")]));
    rig.wait(20);
    assert!(rig.matches().is_empty());

    act(&mut rig, ResumeQueue(id("duel")));
    rig.wait(1);
    assert_eq!(names(&rig.one_match()), ["ash", "misty"]);
}

#[test]
fn an_action_that_changes_nothing_says_why() {
    let mut rig = Rig::new([duel()]);
    act(&mut rig, PauseQueue(id("duel")));
    act(&mut rig, DrainRegion(id("eu")));
    for (action, why) in [
        (PauseQueue(id("duel")), "queue `duel` is paused"),
        (PauseQueue(id("dual")), "there is no queue `dual`"),
        (ResumeQueue(id("dual")), "queue `dual` is not paused"),
        (DrainRegion(id("eu")), "region `eu` is drained"),
        (DrainRegion(id("ue")), "no queue plays in a region `ue`"),
        (RestoreRegion(id("us")), "region `us` is not drained"),
        (
            QueueAction::CancelTicket(id("t")),
            "no live ticket has the id `t`",
        ),
        (
            ClearCooldown(id("ash")),
            "ash has no matchmaking cooldown running",
        ),
    ] {
        assert_eq!(act_on(&mut [&mut rig], action), Err(why.into()));
    }
    let mut rig = Rig::new([in_regions("duel", &[])]);
    assert!(act(&mut rig, DrainRegion(id("ue"))).contains("no queue or waiting player names"));
}

#[test]
fn a_request_is_acted_on_once_and_is_sent_only_if_someone_will() {
    let mut rig = Rig::new([duel()]);
    let mut operator = Operator::new(rig.bed().database().clone());
    let pause = ActionRequest::new("oak", PauseQueue(id("duel")));
    operator.send(&pause).unwrap();
    operator.send(&pause).unwrap();
    act(&mut rig, ResumeQueue(id("duel")));
    operator.send(&pause).unwrap();
    rig.settle();
    assert!(!rig.queue_status("duel").paused);
    let report = operator.inspector().action_report(pause.id).unwrap();
    assert!(report.is_some_and(|it| it.request == pause && it.result.is_ok()));

    rig.bed().clock().advance(seconds(60));
    let pause = ActionRequest::new("oak", PauseQueue(id("duel")));
    assert!(matches!(
        operator.send(&pause),
        Err(SendError::NoCoordinator(_))
    ));
    operator.send_for_later(&pause).unwrap();
    rig.restart();
    assert!(rig.queue_status("duel").paused);
}

#[test]
fn restrictions_hold_on_every_node_after_a_takeover_and_once_their_events_are_deleted() {
    let mut queues = [in_regions("duel", &["eu", "us"]), queue("other", 1)];
    (queues.iter_mut()).for_each(|queue| queue.history_seconds = 600.0);
    let bed = TestBed::default();
    let [mut first, mut second] =
        [(); 2].map(|()| Rig::on(&bed, Role::Orchestrator, queues.clone()));
    run(&mut [&mut first, &mut second], 10);
    for action in [PauseQueue(id("other")), DrainRegion(id("eu"))] {
        act_on(&mut [&mut first, &mut second], action).unwrap();
    }
    assert!(first.queue_status("other").paused && second.queue_status("other").paused);
    drop(first);
    (0..6).for_each(|_| second.wait(300));
    second.restart();
    second.wait(10);

    second.send(solo("other", "gary", 1500.0));
    assert_eq!(second.status("gary"), refused(TicketRefusal::QueuePaused));
    second.send(reaching("ash", BOTH));
    second.send(reaching("misty", BOTH));
    second.wait(2);
    assert_eq!(second.one_match().region.as_str(), "us");
    let status = Inspector::new(bed.database().clone()).status().unwrap();
    assert_eq!(status.paused_queues[&id("other")].by, "oak");
    assert_eq!(status.drained_regions.len(), 1);
}

#[test]
fn a_drain_never_sends_a_player_to_a_region_that_they_have_no_round_trip_to() {
    // With one region left, the first of these must not become a queue that needs no round trips.
    for regions in [&["eu", "us"][..], &[], &["eu"]] {
        let mut rig = Rig::new([in_regions("duel", regions)]);
        rig.send(reaching("ash", &[("eu", 10.0)]));
        act(&mut rig, DrainRegion(id("eu")));
        rig.send(reaching("misty", BOTH));
        rig.wait(100);
        assert!(rig.matches().is_empty(), "{regions:?}");
        assert_eq!(rig.status("ash"), TicketStatus::Waiting);

        act(&mut rig, RestoreRegion(id("eu")));
        rig.wait(1);
        assert_eq!(rig.one_match().region.as_str(), "eu");
    }
}

#[test]
fn a_ticket_whose_regions_are_drained_times_out_and_still_obeys_new_settings() {
    let mut rig = Rig::new([in_regions("duel", &["eu", "us", "asia"])]);
    act(&mut rig, DrainRegion(id("eu")));
    act(&mut rig, DrainRegion(id("asia")));
    rig.send(reaching("ash", &[("eu", 10.0)]));
    rig.send(reaching("misty", &[("asia", 10.0)]));
    rig.set_queues([in_regions("duel", &["eu", "us"])]);
    let unfit = Ending::QueueChanged(InvalidParty::NoUsableRegion);
    assert_eq!(rig.status("misty"), TicketStatus::Ended(unfit));
    rig.wait(120);
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::TimedOut));
}

#[test]
fn a_drain_calls_off_a_match_that_has_not_begun_and_its_players_meet_elsewhere() {
    let mut queue = in_regions("duel", &["eu", "us"]);
    queue.ready_check_seconds = Some(30.0);
    let mut rig = Rig::new([queue]);
    rig.send(reaching("ash", BOTH));
    rig.send(reaching("misty", BOTH));
    rig.wait(1);
    act(&mut rig, DrainRegion(id("eu")));
    assert_eq!(rig.call_offs(), [CallOff::Interrupted]);
    rig.wait(1);
    let match_id = rig.status("ash").match_id().unwrap();
    for name in ["ash", "misty"] {
        rig.send(AnswerReadyCheck::accept(match_id, id(name)));
    }
    assert_eq!(rig.one_match().region.as_str(), "us");
}

#[test]
fn a_match_that_is_being_played_gets_no_newcomers_during_a_drain_or_a_pause() {
    for (stop, start) in [
        (DrainRegion(id("eu")), RestoreRegion(id("eu"))),
        (PauseQueue(id("arena")), ResumeQueue(id("arena"))),
    ] {
        let mut rig = Rig::new([backfill::arena("")]);
        let game = backfill::start(&mut rig);
        backfill::queue_as(&mut rig, "may", "tank");
        act(&mut rig, stop);
        backfill::leave(&mut rig, &game, "ash");
        rig.wait(10);
        assert_eq!(rig.status("may"), TicketStatus::Waiting);
        act(&mut rig, start);
        rig.wait(10);
        assert_eq!(rig.status("may").match_id(), Some(game.id));
    }
}

#[test]
fn a_ticket_is_cancelled_in_whichever_queue_with_no_cooldown_and_a_cooldown_can_be_cleared() {
    let queues = ["a", "b", "c"]
        .map(|name| queue_with(name, "teams: 2, team_size: 1, ready_check_seconds: 30"));
    let mut rig = Rig::new(queues);
    rig.send(solo("b", "ash", 1500.0));
    rig.send(solo("b", "misty", 1500.0));
    rig.wait(1);
    assert_eq!(
        act(&mut rig, QueueAction::CancelTicket(id("ash"))),
        "cancelled ticket `ash` of ash"
    );
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::Cancelled));
    assert_eq!(rig.status("misty"), TicketStatus::Waiting);

    rig.send(ticket("b", "ash-2", [member("ash", 1500.0)]));
    rig.wait(1);
    let match_id = rig.status("ash-2").match_id().unwrap();
    rig.send(AnswerReadyCheck::decline(match_id, id("ash")));
    act(&mut rig, ClearCooldown(id("ash")));
    rig.restart();
    rig.send(ticket("a", "ash-3", [member("ash", 1500.0)]));
    assert_eq!(rig.status("ash-3"), TicketStatus::Waiting);
}

#[test]
fn a_player_is_told_of_a_pause_or_a_drain_and_is_promised_no_match() {
    let mut rig = Rig::new([duel()]);
    let outlooks = rig.record::<OutlookFound>();
    rig.send(solo("duel", "ash", 1500.0));
    for (action, limit) in [
        (DrainRegion(id("eu")), Limit::RegionsDrained),
        (PauseQueue(id("duel")), Limit::QueuePaused),
    ] {
        act(&mut rig, action);
        rig.send(AskOutlook::new(id("ash")));
        let outlook = outlooks.take()[0].outlook;
        assert_eq!((outlook.limit, outlook.estimate), (limit, None));
    }
}
