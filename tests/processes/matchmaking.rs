//! Three matchmaking servers on PostgreSQL, which are killed while players queue and play.

use std::collections::{BTreeMap, BTreeSet};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    Clock, Timestamp, Uuid,
    matchmaking::{LiveTickets, Ticket},
    prelude::*,
    testing::TestBed,
};
use rand::{random, random_bool, random_range};
use serde::{Deserialize, Serialize};

use crate::{
    fleet::{Fleet, eventually, kills, sleep_up_to},
    schema::new_schema,
    server::{LEASE, PLAYERS},
};

const ROLES: [Role; 3] = [Role::Orchestrator, Role::Orchestrator, Role::Worker];
const QUEUES: [&str; 2] = ["east", "west"];

/// Something that a server has told its game, and which must therefore hold for good.
#[derive(Serialize, Deserialize)]
enum Told {
    Ticket(TicketId, QueueId, PlayerId, Timestamp, Option<Uuid>),
    /// The result of this match gave the player this many games in the queue.
    Rated(Uuid, QueueId, PlayerId, u32),
}

fn tell(told: &Told) {
    println!("@told {}", serde_json::to_string(told).unwrap());
}

fn plugin() -> MatchmakingPlugin {
    let queue = |name: &str| {
        let mut queue = Queue::new(name.parse().unwrap(), 2, 1);
        queue.regions = vec!["eu".parse().unwrap()];
        (queue.weights.wait, queue.grace_seconds) = (100_000.0, 1.0);
        queue.timeout_seconds = 5.0;
        queue
    };
    MatchmakingPlugin::new(Queues::new(QUEUES.map(queue)).unwrap())
}

fn ticket(id: TicketId, queue: QueueId, player: PlayerId) -> SubmitTicket {
    SubmitTicket::new(id, queue, Party::new([Member::with_stored_rating(player)]))
}

fn build(database: Database, role: Role) -> App {
    let mut app = App::new();
    app.add_plugins((
        NodePlugin::new(role).with_lease(LEASE),
        StorePlugin::new(database),
    ))
    .add_plugins(plugin())
    .add_systems(FixedPreUpdate, queue_or_cancel)
    .add_observer(|change: On<TicketChanged>| {
        let (it, status) = (&change.ticket, change.ticket.status());
        if !matches!(status, TicketStatus::Refused(_)) {
            let (id, queue) = (it.id().clone(), it.queue().clone());
            let player = it.players().next().unwrap().clone();
            tell(&Told::Ticket(
                id,
                queue,
                player,
                it.since(),
                status.match_id(),
            ));
        }
    })
    // Each node of a match reports it, so many results come twice.
    .add_observer(|found: On<MatchFound>, mut commands: Commands| {
        let (game, ranks) = (&found.game, [1, 1]);
        commands.trigger(ReportResult::new(game.queue.clone(), game.id, ranks));
        println!("@delivered");
    })
    .add_observer(|rated: On<MatchRated>| {
        for change in &rated.changes {
            let (queue, player) = (rated.game.queue.clone(), change.player.clone());
            tell(&Told::Rated(
                rated.game.id,
                queue,
                player,
                change.after.games,
            ));
        }
    });
    app.finish();
    app
}

/// Every server draws from the same players, so some are submitted on two at once.
fn queue_or_cancel(live: Res<LiveTickets>, tickets: Query<&Ticket>, mut commands: Commands) {
    let player = PlayerId::from(random_range(0..PLAYERS));
    match live.of_player(&player).and_then(|it| tickets.get(it).ok()) {
        Some(own) if random_bool(0.2) => commands.trigger(CancelTicket::new(own.id().clone())),
        Some(_) => {}
        None => {
            let queue = QUEUES[random_range(..QUEUES.len())].parse().unwrap();
            commands.trigger(ticket(random::<u64>().into(), queue, player));
        }
    }
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn kills_lose_no_ticket_and_count_no_result_twice() {
    let fleet = Fleet::of(build, new_schema);
    let mut servers = Vec::from(ROLES.map(|role| fleet.start(role)));
    for kill in 0..kills() {
        let victim = random_range(0..3);
        // The others fall while the cluster is still recovering from the last.
        if kill % 2 == 0 {
            servers[victim].see_it_deliver();
        }
        sleep_up_to(300);
        drop(servers.remove(victim));
        servers.insert(victim, fleet.start(ROLES[victim]));
    }
    drop(servers);
    // A kill can cut a server's last line short.
    let told = Vec::from_iter(fleet.told().iter().flat_map(|it| serde_json::from_str(it)));
    check(&told, fleet.database());
}

fn check(told: &[Told], database: Database) {
    let bed = TestBed::default().with_clock(Clock::default());
    let mut app = bed.with_database(database).start(|app| {
        app.add_plugins(plugin());
    });
    let changes = app.record::<TicketChanged>();
    let (mut asked, mut results) = (BTreeSet::new(), BTreeMap::new());
    for told in told {
        match told {
            Told::Ticket(id, queue, player, ..) if asked.insert(id) => {
                // A submit that repeats an id is answered with that ticket as it now is. They go
                // one at a time, since a node refuses a second for one player by itself.
                app.send(ticket(id.clone(), queue.clone(), player.clone()));
                eventually("the ticket has closed", || {
                    app.settle();
                    app.world()
                        .resource::<LiveTickets>()
                        .of_player(player)
                        .is_none()
                });
            }
            Told::Ticket(..) => {}
            Told::Rated(id, queue, player, games) => {
                let by_count = results.insert((queue, player, Ok(*games)), (*id, *games));
                let by_match = results.insert((queue, player, Err(*id)), (*id, *games));
                for earlier in by_count.into_iter().chain(by_match) {
                    assert_eq!(earlier, (*id, *games), "a result was lost or counted twice");
                }
            }
        }
    }
    let found = changes
        .take()
        .into_iter()
        .map(|it| (it.ticket.id().clone(), it.ticket));
    let found = BTreeMap::from_iter(found);
    for told in told {
        if let Told::Ticket(id, _, _, since, match_id) = told {
            let status = found[id].status();
            assert_eq!(found[id].since(), *since, "{id} was lost: {status:?}");
            assert!(
                match_id.is_none() || *match_id == status.match_id(),
                "{id} changed its match"
            );
        }
    }
    assert!(!asked.is_empty() && !results.is_empty());
    println!(
        "{} tickets and {} ratings stand",
        asked.len(),
        results.len() / 2
    );
}
