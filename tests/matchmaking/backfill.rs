//! Leavers, and the newcomers who take their seats.

use std::sync::Arc;

use bevy_wonder::{
    Role,
    matchmaking::*,
    testing::{Recorder, TestBed},
};

use crate::rig::*;

const STARTERS: [(&str, &str); 4] = [
    ("ash", "tank"),
    ("misty", "healer"),
    ("brock", "tank"),
    ("gary", "healer"),
];

pub fn arena(keys: &str) -> Queue {
    let shape = r#"teams: 2, team_size: 2, roles: {"tank": 1, "healer": 1}, backfill_seconds: 100"#;
    queue_with("arena", &format!("{shape}, {keys}"))
}

pub fn queue_as(rig: &mut Rig, name: &str, role: &str) {
    let player = with_roles(member(name, 1500.0), &[role]);
    rig.send(ticket("arena", name, [player]));
    rig.wait(2);
}

pub fn start(rig: &mut Rig) -> Arc<Match> {
    STARTERS.iter().for_each(|it| queue_as(rig, it.0, it.1));
    STARTERS.iter().for_each(|it| accept(rig, it.0));
    rig.one_match()
}

fn accept(rig: &mut Rig, name: &str) {
    if let TicketStatus::ReadyCheck { match_id, .. } = rig.status(name) {
        rig.send(AnswerReadyCheck::accept(match_id, id(name)));
    }
}

pub fn leave(rig: &mut Rig, game: &Match, name: &str) {
    rig.send(ReportLeavers::new(game.queue.clone(), game.id, [id(name)]));
    rig.wait(2);
}

fn playing(keys: &str) -> (Rig, Arc<Match>, Recorder<MatchChanged>) {
    let mut rig = Rig::new([arena(keys)]);
    let (game, changes) = (start(&mut rig), rig.record());
    (rig, game, changes)
}

pub fn kinds(changes: &Recorder<MatchChanged>) -> Vec<MatchChange> {
    changes.take().into_iter().map(|it| it.change).collect()
}

fn left(name: &str) -> MatchChange {
    MatchChange::Left(vec![id(name)])
}

fn joined(name: &str) -> MatchChange {
    MatchChange::Joined(vec![id(name)])
}

fn team_of(game: &Match, name: &str) -> Option<usize> {
    let has = |team: &Team| team.players().any(|player| player.id.as_str() == name);
    game.teams.iter().position(has)
}

#[test]
fn one_newcomer_of_the_missing_role_takes_a_leavers_seat() {
    let (mut rig, game, changes) = playing("");
    queue_as(&mut rig, "tracey", "tank");
    leave(&mut rig, &game, "misty");
    let after_leaving = changes.take().remove(0).game;
    let team = team_of(&game, "misty").unwrap();
    assert_eq!(after_leaving.teams[team].empty_seats, [Some(id("healer"))]);

    queue_as(&mut rig, "may", "healer");
    queue_as(&mut rig, "dawn", "healer");
    let [MatchChanged { game, change, .. }] = changes.take().try_into().unwrap();
    assert_eq!((change, team_of(&game, "may")), (joined("may"), Some(team)));
    assert_eq!(game.role_of(&id("may")), Some(&id("healer")));
    assert!(game.leavers[0].replaced && game.teams[team].empty_seats.is_empty());
    assert_eq!(rig.status("may").match_id(), Some(game.id));
    assert_eq!(rig.live(), ["dawn", "tracey"]);
    assert!(rig.matches().is_empty() && rig.call_offs().is_empty());
    assert_eq!(
        (rig.find("may").game, rig.find("misty").game),
        (Some(game), None)
    );
}

#[test]
fn a_short_match_names_its_empty_seats_and_fills_them() {
    let keys = r#"teams: 1, team_size: 3, min_team_size: 2, backfill_seconds: 60, require: [Shared(key: "maps")]"#;
    let mut rig = Rig::new([queue_with("co-op", keys)]);
    let changes = rig.record::<MatchChanged>();
    for (name, maps) in [
        ("ash", &["cave", "docks"][..]),
        ("misty", &["docks"]),
        ("brock", &["cave"]),
        ("gary", &["docks"]),
    ] {
        let mut player = member(name, 1500.0);
        player.tags = Tags::default().with("maps", maps);
        rig.send(ticket("co-op", name, [player]));
        rig.wait(3);
    }
    let game = rig.one_match();
    assert_eq!(
        (&*game.chosen["maps"], &game.teams[0].empty_seats[..]),
        ("docks", &[None][..])
    );
    assert_eq!(kinds(&changes), [joined("gary")]);
}

#[test]
fn nobody_is_seated_in_a_match_that_they_are_in_or_have_left() {
    let (mut rig, game, changes) = playing("");
    leave(&mut rig, &game, "misty");
    for name in ["misty", "gary"] {
        let player = with_roles(member(name, 1500.0), &["healer"]);
        rig.send(ticket("arena", &format!("{name} again"), [player]));
    }
    rig.wait(5);
    assert_eq!(kinds(&changes), [left("misty")]);
    assert_eq!(rig.live(), ["gary again", "misty again"]);
}

#[test]
fn a_match_closes_when_its_time_is_over_or_the_game_says_so() {
    for is_early in [false, true] {
        let (mut rig, game, changes) = playing("");
        leave(&mut rig, &game, "misty");
        match is_early {
            true => (0..2).for_each(|_| rig.send(StopBackfill::new(id("arena"), game.id))),
            false => rig.wait(100),
        }
        queue_as(&mut rig, "may", "healer");
        assert_eq!(rig.live(), ["may"]);
        assert_eq!(
            kinds(&changes)[1..],
            [MatchChange::Closed][..is_early.into()]
        );
    }
}

#[test]
fn a_seat_is_held_for_one_ready_check_at_a_time() {
    let (mut rig, game, changes) = playing("ready_check_seconds: 20");
    leave(&mut rig, &game, "misty");
    queue_as(&mut rig, "may", "healer");
    queue_as(&mut rig, "dawn", "healer");
    leave(&mut rig, &game, "ash");
    assert_eq!(rig.status("dawn"), TicketStatus::Waiting);

    rig.send(AnswerReadyCheck::decline(game.id, id("may")));
    rig.wait(2);
    accept(&mut rig, "dawn");
    assert_eq!(
        kinds(&changes),
        [left("misty"), left("ash"), joined("dawn")]
    );
    assert_eq!(rig.status("may"), TicketStatus::Ended(Ending::Declined));
    assert!(rig.call_offs().is_empty());
}

#[test]
fn a_result_sends_back_those_who_were_being_offered_a_seat() {
    let (mut rig, game, _) = playing("ready_check_seconds: 20");
    leave(&mut rig, &game, "misty");
    queue_as(&mut rig, "may", "healer");
    assert_eq!(rig.status("may").match_id(), Some(game.id));
    rig.send(ReportResult::new(id("arena"), game.id, [1, 2]));
    rig.wait(5);
    assert_eq!(rig.status("may"), TicketStatus::Waiting);
}

#[test]
fn an_open_seat_outlasts_a_checkpoint_and_a_restart() {
    let mut arena = arena("");
    arena.backfill_seconds = Some(1000.0);
    let mut rig = Rig::new([arena]);
    let (game, changes) = (start(&mut rig), rig.record());
    leave(&mut rig, &game, "misty");
    rig.wait(400);
    rig.restart();
    queue_as(&mut rig, "may", "healer");
    assert_eq!(kinds(&changes), [left("misty"), joined("may")]);
}

#[test]
fn every_node_is_told_of_a_change() {
    let bed = TestBed::default();
    let mut boss = Rig::on(&bed, Role::Orchestrator, [arena("")]);
    let game = start(&mut boss);
    let mut host = Rig::on(&bed, Role::Worker, [arena("")]);
    let changes = [boss.record(), host.record()];
    host.send(ReportLeavers::new(id("arena"), game.id, [id("ash")]));
    run(&mut [&mut boss, &mut host], 1);
    assert_eq!(
        changes.each_ref().map(kinds),
        [[left("ash")], [left("ash")]]
    );
}

#[test]
fn a_leaver_is_reported_once_and_a_stranger_is_refused() {
    let (mut rig, game, changes) = playing("");
    let refusals = rig.record::<ReportRefused>();
    ["ash", "ash", "may"]
        .iter()
        .for_each(|it| leave(&mut rig, &game, it));
    assert_eq!(kinds(&changes), [left("ash")]);
    let [refusal] = refusals.take().try_into().unwrap();
    assert_eq!(refusal.reason, ReportRefusal::Players);
}

#[test]
fn a_late_no_show_does_not_call_a_match_off() {
    for has_leaver in [false, true] {
        let (mut rig, game, _) = playing("");
        let refusals = rig.record::<ReportRefused>();
        match has_leaver {
            true => leave(&mut rig, &game, "misty"),
            false => rig.wait(20 * 60),
        }
        rig.send(ReportNoShow::new(id("arena"), game.id, [id("ash")]));
        assert_eq!(refusals.take()[0].reason, ReportRefusal::TooLate);
        assert!(rig.call_offs().is_empty() && rig.live().is_empty());
    }
}

#[test]
fn a_result_counts_against_a_leaver_only_with_a_penalty() {
    let outcome = |keys| {
        let (mut rig, game, _) = playing(keys);
        let rated = rig.record::<MatchRated>();
        leave(&mut rig, &game, "misty");
        queue_as(&mut rig, "may", "healer");
        let ranks = [0, 1].map(|team| u32::from(Some(team) != team_of(&game, "misty")));
        rig.send(ReportResult::new(id("arena"), game.id, ranks));
        let changes = rated.take().remove(0).changes;
        let gain = |name| {
            let change = changes
                .iter()
                .find(|it| it.player.as_str() == name)
                .unwrap();
            (change.after.mu - change.before.mu).round()
        };
        rig.send(ticket(
            "arena",
            "again",
            [with_roles(member("misty", 1500.0), &["tank"])],
        ));
        (gain("misty"), gain("may"), rig.status("again").is_live())
    };
    assert_eq!(outcome(""), (12.0, 12.0, true));
    assert_eq!(
        outcome("rating: (leaver_penalty: 20)"),
        (-32.0, 12.0, false)
    );
}

#[test]
fn nobody_joins_a_match_that_everyone_has_left() {
    let (mut rig, game, _) = playing("ready_check_seconds: 20");
    leave(&mut rig, &game, "misty");
    queue_as(&mut rig, "may", "healer");
    assert_eq!(rig.status("may").match_id(), Some(game.id));
    ["ash", "brock", "gary"]
        .iter()
        .for_each(|it| leave(&mut rig, &game, it));
    assert_eq!(rig.status("may"), TicketStatus::Waiting);
}

#[test]
fn a_timely_no_show_counts_however_long_it_waits_for_a_coordinator() {
    let bed = TestBed::default();
    let game = start(&mut Rig::on(&bed, Role::Orchestrator, [arena("")]));
    let mut host = Rig::on(&bed, Role::Worker, [arena("")]);
    host.send(ReportNoShow::new(id("arena"), game.id, [id("ash")]));
    host.wait(400);
    let mut boss = Rig::on(&bed, Role::Orchestrator, [arena("")]);
    run(&mut [&mut boss, &mut host], 10);
    assert_eq!(host.call_offs(), [CallOff::NoShow]);
}
