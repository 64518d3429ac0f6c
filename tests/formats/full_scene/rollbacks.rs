//! The full scene's saves that went backwards, each left at another step of its way.

use bevy_ecs::prelude::*;
use bevy_wonder::{
    audit::{self, Finding},
    inspect::Inspector,
    prelude::*,
    testing::{TestApp, TestBed, settle},
    trade::{AdminAction, TraderStatus},
};
use serde_json::json;

use super::{Cluster, act, start_with_own_saves};
use crate::{
    bags::{Bag, load_first_save},
    embedded_gateway::call,
    mishaps::status_with_first_save,
    scene::id,
};

/// Each name is also the id and the species of that player's one Pokemon.
const PLAYERS: [&str; 8] = [
    "locked",
    "restored",
    "written-off",
    "accepted",
    "removed",
    "to-lock",
    "to-restore",
    "to-write-off",
];

/// Gives the player, and their save once they have offered their Pokemon.
fn offer(cluster: &mut Cluster, name: &str) -> (Entity, (Bag, Tickets)) {
    let player = load_first_save(&mut cluster.own_saves, name, name);
    let request = TradeRequest::submit(player, id(name)).in_channel(id("shelf"));
    cluster.own_saves.send(request);
    cluster.settle();
    let tickets = cluster.own_saves.world().get::<Tickets>(player).unwrap();
    (player, (Bag(Vec::new()), tickets.clone()))
}

fn roll_back(cluster: &mut Cluster, name: &str) -> (Entity, (Bag, Tickets)) {
    let offered = offer(cluster, name);
    load_first_save(&mut cluster.own_saves, name, name);
    cluster.settle();
    offered
}

fn accept(cluster: &mut Cluster, name: &str) {
    let action = AdminAction::AcceptRollback(Some(id(name)));
    act(&mut cluster.coordinator, action);
    cluster.settle();
}

/// Gives a player who is rolled back, and their current save.
pub fn write_present(cluster: &mut Cluster) -> (Entity, (Bag, Tickets)) {
    roll_back(cluster, "locked");
    let pokemon = json!({"id": "locked-out", "species": "eevee", "level": 5});
    let body = json!({"player": "locked", "channel": "shelf", "pokemon": pokemon});
    call(&mut cluster.coordinator, |api| {
        api.put("/v1/offers/locked-out", body).ok()
    });

    let (player, current) = roll_back(cluster, "restored");
    let world = cluster.own_saves.world_mut();
    world.entity_mut(player).insert(current);
    cluster.settle();

    roll_back(cluster, "written-off");
    accept(cluster, "written-off");
    for name in ["accepted", "to-write-off"] {
        let (player, _) = roll_back(cluster, name);
        cluster.own_saves.leave(player);
        accept(cluster, name);
    }

    let (player, _) = offer(cluster, "removed");
    cluster.own_saves.leave(player);
    let removal = AdminAction::RemovePlayer(id("removed"));
    act(&mut cluster.coordinator, removal);

    offer(cluster, "to-lock");
    roll_back(cluster, "to-restore")
}

pub fn leave_requests(app: &mut TestApp, (player, current): (Entity, (Bag, Tickets))) {
    app.world_mut().entity_mut(player).insert(current);
    for name in ["to-lock", "to-write-off"] {
        load_first_save(app, name, name);
    }
}

fn rolled_back(bed: &TestBed) -> Vec<String> {
    let status = Inspector::new(bed.database().clone()).status().unwrap();
    status.rolled_back.iter().map(PlayerId::to_string).collect()
}

pub fn expect_stored(bed: &TestBed) {
    assert_eq!(rolled_back(bed), ["locked", "to-restore"]);
    expect_clean_audit(bed.database());
}

pub fn expect_work_to_go_on(coordinator: &mut TestApp) {
    let bed = coordinator.bed().clone();
    assert_eq!(rolled_back(&bed), ["locked", "to-lock"]);
    let mut inspector = Inspector::new(bed.database().clone());
    let mut open_tickets = |name| {
        let player = inspector.player(&id(name), bed.clock().now(), 0);
        player.unwrap().tickets.len()
    };
    let names = ["accepted", "to-write-off", "removed", "restored"];
    assert_eq!(names.map(&mut open_tickets), [1, 0, 0, 1]);

    let mut worker = start_with_own_saves(&bed);
    let status = status_with_first_save(&mut worker, "locked", "locked");
    assert_eq!(status, TraderStatus::RolledBack);
    load_first_save(&mut worker, "accepted", "accepted");
    settle(&mut [coordinator, &mut worker]);
    assert_eq!(open_tickets("accepted"), 0, "it is written off");
}

/// The audit is not given the game's own saves, so it misses what they hold.
pub fn expect_clean_audit(database: &Database) {
    let mut findings = audit::check(database).unwrap().findings;
    findings.retain(|finding| match finding {
        Finding::Lost { pokemon, .. } | Finding::Stranded { pokemon, .. } => {
            !PLAYERS.contains(&pokemon.as_str())
        }
        _ => true,
    });
    assert_eq!(findings, []);
}
