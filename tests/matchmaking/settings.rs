//! The queue file, and changes to it while tickets wait.

use std::fs;

use bevy_wonder::{ConfigLoaded, ReloadConfig, Role, matchmaking::*, testing::TestBed};

use crate::rig::*;

const FILE: &str = r#"(
    queues: [
        (
            id: "duel",
            teams: 2,
            team_size: 1,
            regions: ["eu"],
            skill_window: (start: 100, per_second: 0, max: 100),
            max_rtt: (start: 50, per_second: 2, max: 180),
            rtt_disparity: (start: 25, per_second: 1, max: 80),
            timeout_seconds: 600,
            weights: (wait: 99999),
        ),
    ],
)"#;

#[test]
fn a_file_has_the_same_defaults_as_code() {
    let written = Queues::from_ron(r#"(queues: [(id: "pairs", teams: 2, team_size: 2)])"#);
    assert_eq!(
        written.unwrap(),
        Queues::new([Queue::new(id("pairs"), 2, 2)]).unwrap()
    );
}

#[test]
fn without_a_file_no_queue_is_called_unknown() {
    let mut rig = Rig::with(&TestBed::default(), |app| {
        app.add_plugins(MatchmakingPlugin::from_asset("absent.ron"));
    });
    rig.send(solo("duel", "ash", 1500.0));
    assert_eq!(rig.status("ash"), refused(TicketRefusal::Unavailable));
}

#[test]
fn the_tournament_queue_holds_its_latency_limits_fixed() {
    let queues = Queues::built_in();
    let tournament = queues.get(&id("tournament")).unwrap();
    assert_eq!(tournament.max_rtt, Widening::fixed(35.0));
    assert_eq!(tournament.rtt_disparity, Widening::fixed(25.0));
}

#[test]
fn a_file_reads_the_same_as_people_save_it() {
    let saved = format!("\u{feff}\r\n{}\r\n\r\n", FILE.replace('\n', "\r\n"));
    let saved = saved.replace("duel", " Duel").replace("\"eu\"", "\"EU\"");
    assert_eq!(
        Queues::from_ron(saved).unwrap(),
        Queues::from_ron(FILE).unwrap()
    );
}

#[test]
fn an_error_names_its_line_and_its_fix() {
    for (old, new, line, words) in [
        (
            "teams: 2",
            "teams: 1",
            5,
            "queue `duel`: teams must be 2 or more",
        ),
        ("max: 180", "max: 10", 9, "max_rtt.max is below start"),
        ("600,", "NaN,", 11, "timeout_seconds is NaN"),
        ("600,", "600,\nrating: (beta: 0),", 12, "rating.beta is 0"),
        (
            "600,",
            "600,\nready_check_seconds: 0,",
            12,
            "must be 1 or more",
        ),
        (
            "600,",
            "600,\ngrace_seconds: -1,",
            12,
            "grace_seconds is -1",
        ),
        ("timeout_seconds", "timeout", 11, "timeout_seconds"),
    ] {
        let error = Queues::from_ron(FILE.replace(old, new)).unwrap_err();
        assert_eq!(error.position().unwrap().0, line, "{error}");
        assert!(error.message().contains(words), "{error}");
    }
    let twice = Queues::new([duel(), duel()]).unwrap_err();
    assert!(twice.message().contains("id is used twice"));
}

#[test]
fn a_reload_applies_to_waiting_tickets_and_a_broken_one_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("queues.ron");
    fs::write(&path, FILE).unwrap();
    let asset = path.clone();
    let mut rig = Rig::with(&TestBed::default(), move |app| {
        app.add_plugins(MatchmakingPlugin::from_asset(&asset));
    });
    let loads = rig.record::<ConfigLoaded>();
    let reload = |rig: &mut Rig, text: &str| {
        fs::write(&path, text).unwrap();
        rig.world_mut().trigger(ReloadConfig);
        rig.wait(100);
    };
    // A submit that comes before the file has loaded waits for it.
    rig.restart_cold();
    rig.send(solo("duel", "ash", 1500.0));
    rig.send(solo("duel", "red", 1700.0));

    reload(&mut rig, "(queues: [");
    assert!(loads.take().pop().unwrap().error.is_some());
    assert_eq!(rig.live(), ["ash", "red"]);
    reload(&mut rig, &FILE.replace("100", "300"));
    assert_eq!(rig.one_match().spread, 200.0);
}

#[test]
fn new_settings_end_the_tickets_that_they_rule_out() {
    let mut rig = Rig::new([queue("teams", 3)]);
    rig.send(ticket(
        "teams",
        "duo",
        [member("a", 1500.0), member("b", 1500.0)],
    ));
    rig.send(solo("teams", "ash", 1500.0));
    let mut changed = queue("teams", 1);
    changed.timeout_seconds = 10.0;
    rig.set_queues([changed]);
    let why = InvalidParty::LargerThanTeam {
        size: 2,
        team_size: 1,
    };
    assert_eq!(
        rig.status("duo"),
        TicketStatus::Ended(Ending::QueueChanged(why))
    );
    rig.wait(10);
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::TimedOut));
}

#[test]
fn a_removed_queue_frees_its_players_and_can_come_back() {
    let mut rig = Rig::new([duel()]);
    rig.send(solo("duel", "ash", 1500.0));
    rig.set_queues([]);
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::QueueRemoved));
    rig.send(solo("duel", "late", 1500.0));
    assert_eq!(rig.status("late"), refused(TicketRefusal::UnknownQueue));
    rig.set_queues([duel()]);
    rig.send(ticket("duel", "again", [member("ash", 1500.0)]));
    assert_eq!(rig.status("again"), TicketStatus::Waiting);
}

#[test]
fn a_queue_that_a_node_lacks_is_emptied_only_once_nobody_leads_it() {
    let bed = TestBed::default();
    let mut old = Rig::on(&bed, Role::Orchestrator, [duel()]);
    old.send(solo("duel", "ash", 1500.0));
    let mut new = Rig::on(&bed, Role::Orchestrator, [queue("other", 1)]);
    run(&mut [&mut old, &mut new], 20);
    assert_eq!(old.status("ash"), TicketStatus::Waiting);

    drop(old);
    run(&mut [&mut new], 11);
    new.send(ticket("other", "again", [member("ash", 1500.0)]));
    assert_eq!(new.status("again"), TicketStatus::Waiting);
}

#[test]
fn a_queue_that_is_abandoned_later_is_emptied_too() {
    let bed = TestBed::default();
    let mut new = Rig::on(&bed, Role::Orchestrator, [queue("other", 1)]);
    Rig::on(&bed, Role::Orchestrator, [duel()]).send(solo("duel", "ash", 1500.0));
    run(&mut [&mut new], 70);
    let ticket = new.find("ash").ticket.unwrap();
    assert_eq!(*ticket.status(), TicketStatus::Ended(Ending::QueueRemoved));
}

#[test]
fn a_late_submit_to_a_removed_queue_is_refused() {
    let bed = TestBed::default();
    let mut boss = Rig::on(&bed, Role::Orchestrator, [duel()]);
    let mut worker = Rig::on(&bed, Role::Worker, [duel()]);
    boss.set_queues([]);
    run(&mut [&mut boss, &mut worker], 20);
    worker.send(solo("duel", "ash", 1500.0));
    run(&mut [&mut boss, &mut worker], 50);
    assert_eq!(worker.status("ash"), refused(TicketRefusal::UnknownQueue));
}
