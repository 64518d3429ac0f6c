//! The full scene's matchmaking. Each ticket has the name of its one player.
//!
//! Its events name no field and no variant, so every detail that they can hold is looked at here.

use std::time::Duration;

use bevy_app::App;
use bevy_wonder::{
    Clock,
    inspect::{Inspector, Operator, QueueAction, TicketRecord},
    matchmaking::*,
    testing::{TestApp, TestBed},
};
use serde_json::json;

use super::{Cluster, act};
use crate::{
    embedded_gateway::call,
    mishaps::{self, Releases},
    scene::{find, id, ready_check, report},
};

/// Nobody is ever matched in `crowd` or in `mob`, and the one server of `far` is soon full.
const QUEUES: &str = r#"(queues: [
    (id: "duel", teams: 2, team_size: 1, regions: ["eu"], backfill_seconds: 3000, USUAL),
    (id: "far", teams: 2, team_size: 1, regions: ["us"], USUAL),
    (id: "crowd", teams: 2, team_size: 20, regions: ["eu", "us"], USUAL),
    (id: "mob", teams: 2, team_size: 20, regions: ["eu", "us"], USUAL),
    (id: "shut", teams: 2, team_size: 1, USUAL),
    (id: "raid", regions: ["eu"], ready_check_seconds: 100, backfill_seconds: 3000,
        sides: [
            (name: "hunters", team_size: 2, roles: {"tank": 1, "healer": 1}),
            (name: "prey", team_size: 1, roles: {"beast": 1}),
        ],
        require: [Shared(key: "maps")], ladder: "hunts", rating: (per_role: true, season: 2),
        skill_window: 2000, USUAL),
])"#;
const USUAL: &str =
    "weights: (wait: 100000), timeout_seconds: 3000, cooldown_seconds: 3000, grace_seconds: 100";

const PASS: Duration = Duration::from_secs(1);
const HEARTBEAT: Duration = Duration::from_secs(6);

struct Lukewarm;

impl Scorer for Lukewarm {
    fn score(&mut self, _: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        verdicts.fill(Verdict::Quality(0.75));
        Ok(())
    }
}

pub fn build(app: &mut App, clock: &Clock, releases: Releases) {
    let queues = Queues::from_ron(QUEUES.replace("USUAL", USUAL)).unwrap();
    app.add_plugins((
        MatchmakingPlugin::new(queues).with_verifier(mishaps::verifier(clock)),
        mishaps::handoff(clock, &[("eu", 99), ("us", 1)], releases).with_attempts(20, PASS),
    ));
    let mut scorers = app.world_mut().get_resource_or_init::<Scorers>();
    scorers.set(id("raid"), "lukewarm", Lukewarm);
}

/// A party with every optional field.
fn picky_party() -> Party {
    let mut party = mishaps::party("picky");
    (party.avoid_softly, party.avoid_as_teammates) = ([id("may")].into(), [id("max")].into());
    party.max_party_size = Some(3);
    let player = &mut party.players[0];
    (player.games, player.roles) = (9, vec![id("tank"), id("healer")].into());
    player.role_mus = [("healer", 1400.5)].into_iter().collect();
    player.tags = Tags::default().with("maps", ["docks", "dunes"]);
    party
}

fn ticket(name: &str, queue: &str) -> SubmitTicket {
    let mut player = Member::with_stored_rating(id(name));
    let region = if queue == "far" { "us" } else { "eu" };
    player.rtts = [(id(region), 20.0)].into_iter().collect();
    SubmitTicket::new(id(name), id(queue), Party::new([player]))
}

fn enter(app: &mut TestApp, queue: &str, names: &[&str]) {
    names.iter().for_each(|name| app.send(ticket(name, queue)));
}

fn enter_raid(app: &mut TestApp, ticket: &str, name: &str, role: &str) {
    let mut player = Member::with_stored_rating(id(name));
    player.roles = vec![id(role)].into();
    player.tags = Tags::default().with("maps", ["docks"]);
    let party = Party::new([player]);
    app.send(SubmitTicket::new(id(ticket), id("raid"), party));
}

fn answer(app: &mut TestApp, name: &str, accepts: bool) {
    let match_id = ready_check(app, name);
    app.send(match accepts {
        true => AnswerReadyCheck::accept(match_id, id(name)),
        false => AnswerReadyCheck::decline(match_id, id(name)),
    });
}

fn leave_match(app: &mut TestApp, name: &str) {
    let game = find(app, name).game.unwrap();
    app.send(ReportLeavers::new(game.queue.clone(), game.id, [id(name)]));
}

/// Lets the search make a pass.
fn wait(app: &mut TestApp) {
    app.advance(PASS);
}

/// What the checkpoint stands for.
pub fn write_past(app: &mut TestApp) {
    app.send(mishaps::signed_ticket("signed"));
    let rival = mishaps::party("rival");
    app.send(SubmitTicket::new(id("rival"), id("duel"), rival));
    wait(app);
    let game = find(app, "rival").game.unwrap();
    // The second report is refused.
    (0..2).for_each(|_| app.send(ReportResult::new(id("duel"), game.id, [0, 1])));

    let raiders = [("brawn", "tank"), ("nurse", "healer"), ("wolf", "beast")];
    for round in ["first", "second"] {
        for (name, role) in raiders {
            enter_raid(app, &format!("{name}-{round}"), name, role);
        }
        wait(app);
        raiders.iter().for_each(|it| answer(app, it.0, true));
        if round == "first" {
            let game = find(app, "wolf").game.unwrap();
            app.send(ReportResult::new(id("raid"), game.id, [0, 1]));
        }
    }
    leave_match(app, "nurse");
    for (name, accepts) in [("sulky", false), ("pardoned", false), ("joy", true)] {
        enter_raid(app, name, name, "healer");
        wait(app);
        answer(app, name, accepts);
    }
    leave_match(app, "brawn");

    app.send(SubmitTicket::new(id("picky"), id("crowd"), picky_party()));
    app.send(ticket("torn", "crowd").also_in([id("mob")]));
    enter(app, "crowd", &["evicted"]);
    for action in [
        QueueAction::CancelTicket(id("evicted")),
        QueueAction::ClearCooldown(id("pardoned")),
        QueueAction::PauseQueue(id("mob")),
        QueueAction::ResumeQueue(id("mob")),
        QueueAction::PauseQueue(id("shut")),
        QueueAction::DrainRegion(id("us")),
        QueueAction::RestoreRegion(id("us")),
        QueueAction::DrainRegion(id("asia")),
    ] {
        act(app, action);
    }
    enter(app, "shut", &["shut-out"]);
    // The ticket exists, so this is a repeat.
    enter(app, "crowd", &["evicted"]);
}

/// What follows the checkpoint. It comes before the workers, who would be given up on as time passes.
pub fn write_recent_matches(app: &mut TestApp) {
    for pair in [
        ["winner", "loser"],
        ["present", "absent"],
        ["stayer", "leaver"],
        ["done", "finished"],
    ] {
        enter(app, "duel", &pair);
        wait(app);
    }
    enter_raid(app, "chuck", "chuck", "tank");
    for pair in [["hosted", "housed"], ["unhosted", "unhoused"]] {
        enter(app, "far", &pair);
        wait(app);
    }
}

pub fn write_present(cluster: &mut Cluster) {
    let app = &mut cluster.coordinator;
    report(app, "done");
    let body = json!({"queue": "crowd", "players": [{"id": "polled", "rtts": {"eu": 20}}]});
    call(app, |api| api.put("/v1/tickets/polled", body).ok());
    let away = app.join("away");
    enter(app, "crowd", &["away", "unwanted"]);
    app.leave(away);

    cluster.worker.join("parting");
    enter(&mut cluster.worker, "crowd", &["parting", "regretful"]);
    cluster.settle();
    ask_about_waits(&mut cluster.worker);
    cluster.settle();
}

fn ask_about_waits(worker: &mut TestApp) {
    worker.send(AskOutlook::new(id("parting")));
    let mut operator = Operator::new(worker.bed().database().clone());
    let now = worker.bed().clock().now();
    (operator.explain_wait(&id("picky"), now, Duration::ZERO)).unwrap();
}

pub fn leave_requests(Cluster { worker, .. }: &mut Cluster) {
    ask_about_waits(worker);
    enter(worker, "crowd", &["late"]);
    worker.send(CancelTicket::new(id("regretful")));
    answer(worker, "chuck", true);
    worker.join("away");
    let parting = worker.join("parting");
    worker.leave(parting);
    report(worker, "winner");
    let spoilt = find(worker, "absent").game.unwrap().id;
    worker.send(ReportNoShow::new(id("duel"), spoilt, [id("absent")]));
    let closed = find(worker, "leaver").game.unwrap().id;
    worker.send(StopBackfill::new(id("duel"), closed));
    leave_match(worker, "leaver");
    act(worker, QueueAction::CancelTicket(id("unwanted")));
    // A heartbeat falls due.
    worker.advance(HEARTBEAT);
}

/// A player's tickets, the latest first.
fn tickets(bed: &TestBed, name: &str) -> Vec<TicketRecord> {
    let mut inspector = Inspector::new(bed.database().clone());
    let found = inspector.player_tickets(&id(name), Default::default(), bed.clock().now());
    found.unwrap().tickets
}

fn latest(bed: &TestBed, name: &str) -> TicketRecord {
    tickets(bed, name).remove(0)
}

fn code(status: &TicketStatus) -> &'static str {
    match status {
        TicketStatus::Ended(ending) => ending.code(),
        TicketStatus::Refused(refusal) => refusal.code(),
        status => status.code(),
    }
}

#[track_caller]
fn assert_statuses(bed: &TestBed, expected: &[(&str, &str)]) {
    let status = |name| code(latest(bed, name).ticket.status());
    let found = expected.iter().map(|&(name, _)| (name, status(name)));
    assert_eq!(Vec::from_iter(found), expected);
}

/// What tools read, before any node has run.
pub fn expect_stored(bed: &TestBed) {
    assert_statuses(
        bed,
        &[
            ("red", "matched"),
            ("picky", "waiting"),
            ("away", "paused"),
            ("chuck", "ready_check"),
            ("unhosted", "allocating"),
            ("hosted", "matched"),
            ("sulky", "declined"),
            ("evicted", "cancelled"),
        ],
    );
    assert_eq!(*latest(bed, "picky").ticket.party(), picky_party());
    let torn = latest(bed, "torn").ticket;
    assert!(torn.queues().map(QueueId::as_str).eq(["crowd", "mob"]));

    let status = Inspector::new(bed.database().clone()).status().unwrap();
    let paused = status.paused_queues.iter();
    let drained = status.drained_regions.iter();
    assert!((paused.map(|(queue, it)| (queue.as_str(), &*it.by))).eq([("shut", "oak")]));
    assert!((drained.map(|(region, it)| (region.as_str(), &*it.by))).eq([("asia", "oak")]));

    let [second, first] = &tickets(bed, "wolf")[..] else {
        panic!("it has played two raids")
    };
    let change = first.rating.as_ref().unwrap();
    assert_eq!(first.ranks, Some(vec![0, 1]));
    assert_eq!((&change.role, change.after.games), (&Some(id("beast")), 1));
    assert!(change.after.mu < change.before.mu);
    expect_open_raid(second.game.as_ref().unwrap());
}

fn expect_open_raid(raid: &Match) {
    assert_eq!(raid.quality, Some(0.75));
    assert_eq!(raid.scored_by.as_deref(), Some("lukewarm"));
    assert_eq!(raid.chosen["maps"], "docks");
    assert_eq!(
        raid.open_until,
        Some(raid.at + PASS + Duration::from_secs(3000))
    );
    let hunters = &raid.teams[0];
    assert_eq!(hunters.side, Some(id("hunters")));
    assert_eq!(hunters.empty_seats, [Some(id("tank"))]);
    assert_eq!(raid.role_of(&id("joy")), Some(&id("healer")));
    assert!(hunters.tickets[0].joined_at > Some(raid.at));
    let leavers = raid.leavers.iter();
    let leavers = leavers.map(|it| (it.member.id.as_str(), it.role.clone(), it.replaced));
    assert_eq!(
        Vec::from_iter(leavers),
        [
            ("nurse", Some(id("healer")), true),
            ("brawn", Some(id("tank")), false)
        ]
    );
}

pub fn expect_work_to_go_on(app: &mut TestApp, releases: &Releases) {
    let bed = &app.bed().clone();
    assert_statuses(
        bed,
        &[
            ("late", "waiting"),
            ("regretful", "cancelled"),
            ("chuck", "matched"),
            ("away", "waiting"),
            ("parting", "paused"),
            ("absent", "no_show"),
            ("present", "waiting"),
            ("unwanted", "cancelled"),
        ],
    );
    assert_eq!(latest(bed, "winner").ranks, Some(vec![0, 1]));
    let deserted = latest(bed, "stayer").game.unwrap();
    assert_eq!((deserted.leavers.len(), deserted.open_until), (1, None));
    assert_eq!(
        *releases.lock(),
        ["eu-1"; 3],
        "one release is taken up again, and two reports add theirs"
    );

    let ratings = app.record::<RatingFound>();
    app.send(FindRating::new(id("raid"), id("wolf")).in_role(id("beast")));
    let rated = tickets(bed, "wolf").remove(1).rating.unwrap().after;
    assert_eq!(ratings.take()[0].rating, Some(rated));

    let changes = app.record::<TicketChanged>();
    let last_status = || code(changes.take().pop().unwrap().ticket.status());
    for name in ["shut-out", "still-shut-out"] {
        enter(app, "shut", &[name]);
        assert_eq!(last_status(), "queue_paused");
    }
    for (name, expected) in [("sulky", "cooldown"), ("pardoned", "waiting")] {
        enter_raid(app, &format!("{name}-again"), name, "healer");
        assert_eq!(last_status(), expected);
    }

    // The old nodes are given up on, and asking over HTTP brings back only a ticket from there.
    let (assigned, called_off) = (app.record::<Assigned>(), app.record::<MatchCalledOff>());
    find(app, "hosted");
    assert_eq!(assigned.take().len(), 1, "its server is on record");
    find(app, "unhosted");
    app.advance(Duration::from_secs(40));
    let reason = called_off.take().first().map(|it| it.reason);
    assert_eq!(reason, Some(CallOff::NoServer), "the lease still runs");
    assert_statuses(bed, &[("polled", "paused"), ("picky", "paused")]);
    for name in ["polled", "picky"] {
        call(app, |api| api.get(&format!("/v1/tickets/{name}")).ok());
    }
    app.settle();
    assert_statuses(bed, &[("polled", "waiting"), ("picky", "paused")]);
}
