//! From a match to a game server and tokens.

use std::{
    net::SocketAddr,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use bevy_app::FixedUpdate;
use bevy_ecs::schedule::IntoScheduleConfigs;
use bevy_wonder::{
    RegionId, Role, handoff::*, inspect::QueueAction, matchmaking::*, testing::TestBed,
};
use parking_lot::Mutex;
use uuid::Uuid;

use crate::{backfill, operator, rig::*};

/// An allocator that fails as it is told, and writes down its calls.
#[derive(Clone, Default)]
pub struct Scripted(Arc<Mutex<Script>>);

#[derive(Default)]
struct Script {
    full: Vec<&'static str>,
    silent: Vec<&'static str>,
    failing_releases: u32,
    calls: Vec<String>,
    confirmed: Vec<Roster>,
}

impl Scripted {
    fn calls(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().calls)
    }
}

impl Allocator for Scripted {
    fn allocate(
        &self,
        _: &Roster,
        region: &RegionId,
        failed: &[GameServer],
    ) -> Result<GameServer, AllocationError> {
        let mut script = self.0.lock();
        script.calls.push(format!("allocate {region}"));
        if script.full.contains(&region.as_str()) {
            return Err(AllocationError::NoCapacity);
        }
        let address = SocketAddr::from(([127, 0, 0, 1], 5000));
        let name = format!("{region}-{}", failed.len());
        Ok(GameServer::new(name, region.clone(), address, address))
    }

    fn confirm(&self, roster: &Roster, server: &GameServer) -> Result<(), AllocationError> {
        let mut script = self.0.lock();
        script.calls.push(format!("confirm {}", server.name));
        script.confirmed.push(roster.clone());
        match script.silent.contains(&server.name.as_str()) {
            true => Err(AllocationError::TimedOut),
            false => Ok(()),
        }
    }

    fn release(&self, _: Uuid, server: &GameServer) -> Result<(), AllocationError> {
        let mut script = self.0.lock();
        script.calls.push(format!("release {}", server.name));
        let Some(left) = script.failing_releases.checked_sub(1) else {
            return Ok(());
        };
        script.failing_releases = left;
        Err(AllocationError::TimedOut)
    }
}

pub fn plugin(allocator: Scripted) -> HandoffPlugin {
    let minter = NetcodeMinter::new(&SharedKey::generate(), 7);
    HandoffPlugin::new(allocator, minter).with_attempts(2, seconds(2))
}

fn node(bed: &TestBed, role: Role, allocator: &Scripted) -> Rig {
    let (allocator, mut anywhere) = (allocator.clone(), duel());
    anywhere.regions.clear();
    let queues = Queues::new([anywhere]).unwrap();
    Rig::with(&bed.clone().with_role(role), move |app| {
        app.add_plugins((
            MatchmakingPlugin::new(queues.clone()),
            plugin(allocator.clone()),
        ));
    })
}

/// The hard rules allow `eu` and then `us`, and never `asia`.
fn player(name: &str) -> SubmitTicket {
    let mut player = member(name, 1500.0);
    let rtts = [("eu", 10.0), ("us", 40.0), ("asia", 300.0)];
    player.rtts = rtts
        .map(|(region, millis)| (id(region), millis))
        .into_iter()
        .collect();
    ticket("duel", name, [player])
}

fn pair(full: &[&'static str], silent: &[&'static str]) -> (Rig, Scripted) {
    let allocator = Scripted::default();
    allocator.0.lock().full = full.into();
    allocator.0.lock().silent = silent.into();
    let mut rig = node(&TestBed::default(), Role::Local, &allocator);
    rig.send(player("ash"));
    rig.send(player("misty"));
    rig.wait(1);
    (rig, allocator)
}

#[test]
fn each_player_gets_their_own_token_on_their_own_node() {
    let (bed, allocator) = (TestBed::default(), Scripted::default());
    let mut east = node(&bed, Role::Orchestrator, &allocator);
    let mut west = node(&bed, Role::Worker, &allocator);
    let (in_east, in_west) = (east.record::<Assigned>(), west.record::<Assigned>());
    east.send(player("ash"));
    west.send(player("misty"));
    run(&mut [&mut east, &mut west], 1);
    assert_eq!(allocator.calls(), ["allocate eu", "confirm eu-0"]);
    let ([ash], [misty]) = (&in_east.take()[..], &in_west.take()[..]) else {
        panic!("one assignment on each node");
    };
    assert_eq!(
        (ash.seat.player.as_str(), misty.seat.player.as_str()),
        ("ash", "misty")
    );
    assert_eq!(
        (ash.seat.team + misty.seat.team, &ash.server),
        (1, &misty.server)
    );
    assert_ne!(ash.token, misty.token);

    // He reconnects to the other node, and asks again.
    west.find("ash");
    assert_eq!(in_west.take()[0].seat, ash.seat);
    west.send(ReportResult::new(id("duel"), ash.game.id, [1, 2]));
    run(&mut [&mut east, &mut west], 1);
    assert_eq!(allocator.calls(), ["release eu-0"]);
    west.find("ash");
    assert!(in_west.take().is_empty());
}

#[test]
fn a_server_that_never_acknowledges_is_released_and_another_tried() {
    let (mut rig, allocator) = pair(&[], &["eu-0"]);
    let assigned = rig.record::<Assigned>();
    assert_eq!(
        allocator.calls(),
        ["allocate eu", "confirm eu-0", "release eu-0"]
    );
    assert!(matches!(rig.status("ash"), TicketStatus::Allocating { .. }));
    rig.wait(2);
    assert_eq!(assigned.take()[0].server.name, "eu-1");
}

#[test]
fn a_full_region_gives_way_to_the_next_that_the_rules_allow() {
    let (mut rig, allocator) = pair(&["eu"], &[]);
    rig.wait(2);
    assert_eq!(
        allocator.calls(),
        ["allocate eu", "allocate eu", "allocate us", "confirm us-0"]
    );
    assert_eq!(rig.one_match().region.as_str(), "us");
}

#[test]
fn with_no_server_the_tickets_wait_again_with_their_waits() {
    let (mut rig, allocator) = pair(&["eu", "us"], &[]);
    let since = rig.last("ash").since();
    rig.wait(4);
    let tries = ["allocate eu", "allocate eu", "allocate us", "allocate us"];
    assert_eq!(allocator.calls()[..4], tries);
    assert_eq!(rig.call_offs(), [CallOff::NoServer]);
    allocator.0.lock().full.clear();
    rig.wait(3);
    assert!(rig.one_match().tickets().all(|it| it.since == since));
}

#[test]
fn an_endless_shortage_ends_in_a_time_out() {
    let (mut rig, _) = pair(&["eu", "us"], &[]);
    rig.wait(125);
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::TimedOut));
}

#[test]
fn a_cancel_during_allocation_calls_the_match_off() {
    let (mut rig, _) = pair(&["eu"], &[]);
    rig.send(CancelTicket::new(id("misty")));
    rig.wait(10);
    assert_eq!(rig.call_offs(), [CallOff::Cancelled]);
    assert_eq!(rig.live(), ["ash"]);
}

#[test]
fn a_failed_release_is_tried_again_but_not_for_ever() {
    let (mut rig, allocator) = pair(&[], &[]);
    allocator.0.lock().failing_releases = 100;
    let match_id = rig.one_match().id;
    rig.send(ReportResult::new(id("duel"), match_id, [1, 2]));
    rig.wait(20);
    assert_eq!(allocator.calls()[2..], ["release eu-0"; 2]);
}

#[test]
fn a_server_that_a_dead_coordinator_confirmed_is_released() {
    let allocator = Scripted::default();
    let mut rig = node(&TestBed::default(), Role::Local, &allocator);
    rig.world_mut()
        .write_message_batch([player("ash"), player("misty")]);
    // The crash comes between the acknowledgement and the commit that would follow it.
    let (seen, clock) = (allocator.clone(), rig.bed().clock().clone());
    let crash = move || assert!(seen.0.lock().calls.len() < 2, "the planned crash");
    let crash = crash
        .after(MatchmakingSystems::Handoff)
        .before(MatchmakingSystems::Persist);
    rig.add_systems(FixedUpdate, crash);
    assert!(catch_unwind(AssertUnwindSafe(|| rig.wait(1))).is_err());
    assert_eq!(allocator.calls(), ["allocate eu", "confirm eu-0"]);

    clock.advance(seconds(31));
    rig.restart();
    assert_eq!(rig.find("ash").ticket.unwrap().status().match_id(), None);
    assert_eq!(allocator.calls(), ["release eu-0"]);
}

/// A real fleet of one real desk, whose leases are in the database.
#[test]
fn a_crash_at_any_moment_neither_strands_players_nor_shares_a_server() {
    for updates in 0..10 {
        let key = SharedKey::generate();
        // The desk would take two matches, so only the lease keeps the second out.
        let desk = RosterDesk::open(&key, DeskConfig::default().with_capacity(2)).unwrap();
        let address = SocketAddr::from(([127, 0, 0, 1], 5000));
        let server = GameServer::new("eu-1", id("eu"), address, desk.address());
        let mut rig = Rig::with(&TestBed::default(), move |app| {
            let fleet = Fleet::new(&key, [(server.clone(), 1)]).unwrap();
            let handoff = HandoffPlugin::new(fleet, NetcodeMinter::new(&key, 7));
            app.add_plugins((
                MatchmakingPlugin::new(Queues::new([duel()]).unwrap()),
                handoff,
            ));
        });
        let requests = || ["a", "b", "c", "d"].map(|name| solo("duel", name, 1500.0));
        rig.world_mut().write_message_batch(requests());
        (0..updates).for_each(|_| rig.update());
        rig.restart();
        rig.world_mut().write_message_batch(requests());
        rig.wait(5);
        let [hosted] = &desk.rosters()[..] else {
            panic!("after {updates} updates: {:?}", desk.rosters());
        };
        assert_eq!(rig.live().len(), 2);
        let first = rig.find(hosted.teams[0][0].as_str()).game.unwrap();
        assert_eq!(first.id, hosted.match_id);

        rig.send(ReportResult::new(id("duel"), first.id, [1, 2]));
        rig.wait(5);
        assert!(rig.live().is_empty());
        assert_ne!(desk.rosters()[0].match_id, first.id);
    }
}

#[cfg(feature = "beacon")]
#[test]
fn an_assignment_names_the_relay_of_the_players_best_path() {
    use bevy_wonder::beacon::Ping;

    let mut rig = node(&TestBed::default(), Role::Local, &Scripted::default());
    let assigned = rig.record::<Assigned>();
    let direct = Ping::new(20.0, 1.0, 0.0);
    for (name, ping) in [("ash", direct.clone().via(id("lisbon"))), ("misty", direct)] {
        let pings = [(id("eu"), ping)].into_iter().collect();
        rig.send(solo("duel", name, 1500.0).with_pings(&id(name), &pings));
    }
    rig.wait(1);
    let mut relays: Vec<_> = assigned
        .take()
        .into_iter()
        .map(|it| (it.seat.player, it.relay))
        .collect();
    relays.sort();
    assert_eq!(
        relays,
        [(id("ash"), Some(id("lisbon"))), (id("misty"), None)]
    );
}

/// A match of roles on a server, which one of its healers has left.
fn with_a_leaver() -> (Rig, Scripted, Arc<Match>) {
    let allocator = Scripted::default();
    let (queues, own) = (
        Queues::new([backfill::arena("")]).unwrap(),
        allocator.clone(),
    );
    let mut rig = Rig::with(&TestBed::default(), move |app| {
        app.add_plugins((MatchmakingPlugin::new(queues.clone()), plugin(own.clone())));
    });
    let game = backfill::start(&mut rig);
    backfill::leave(&mut rig, &game, "misty");
    assert_eq!(allocator.calls(), ["allocate eu", "confirm eu-0"]);
    (rig, allocator, game)
}

#[test]
fn a_newcomer_gets_a_token_once_the_server_has_the_new_roster() {
    let (mut rig, allocator, _) = with_a_leaver();
    let assigned = rig.record::<Assigned>();
    backfill::queue_as(&mut rig, "may", "healer");
    assert_eq!(allocator.calls(), ["confirm eu-0"]);
    let [first, second] = allocator.0.lock().confirmed.clone().try_into().unwrap();
    let [token] = assigned.take().try_into().unwrap();
    assert_eq!((first.revision, &*second.roles[&id("may")]), (0, "healer"));
    assert!(second.revision > 0 && second.seat(&id("misty")).is_none());
    assert_eq!(second.seat(&id("may")), Some(token.seat));

    rig.find("misty");
    assert!(assigned.take().is_empty());
}

#[test]
fn a_server_that_takes_no_new_roster_keeps_its_match_and_gets_no_newcomers() {
    let (mut rig, allocator, game) = with_a_leaver();
    let (assigned, changes) = (rig.record::<Assigned>(), rig.record());
    allocator.0.lock().silent = vec!["eu-0"];
    backfill::queue_as(&mut rig, "may", "healer");
    rig.wait(20);
    assert_eq!(allocator.calls(), ["confirm eu-0"; 2]);
    assert_eq!(backfill::kinds(&changes), [MatchChange::Closed]);
    assert_eq!(rig.status("may"), TicketStatus::Waiting);
    assert!(assigned.take().is_empty() && rig.call_offs().is_empty());
    rig.send(ReportResult::new(game.queue.clone(), game.id, [1, 2]));
    assert_eq!(allocator.calls(), ["release eu-0"]);
}

#[test]
fn a_match_does_not_fall_back_to_a_region_that_was_drained_after_it_was_found() {
    let (mut rig, allocator) = pair(&["eu"], &[]);
    operator::act(&mut rig, QueueAction::DrainRegion(id("us")));
    rig.wait(10);
    assert!(allocator.calls().iter().all(|call| call == "allocate eu"));
    assert!(rig.call_offs().contains(&CallOff::NoServer) && rig.matches().is_empty());
}

#[test]
fn a_drain_frees_the_server_of_a_match_that_has_not_begun_there() {
    let (mut rig, allocator) = pair(&[], &["eu-0"]);
    operator::act(&mut rig, QueueAction::DrainRegion(id("eu")));
    rig.wait(10);
    assert_eq!(rig.one_match().region.as_str(), "us");
    let calls = [
        "allocate eu",
        "confirm eu-0",
        "release eu-0",
        "allocate us",
        "confirm us-0",
    ];
    assert_eq!(allocator.calls(), calls);
}
