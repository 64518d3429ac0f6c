//! Allocators, roster desks and connect tokens, over real sockets on loopback.

#![cfg(feature = "handoff")]

#[cfg(feature = "agones")]
mod agones;
#[path = "../support/damage.rs"]
mod damage;
mod desk;
mod fleet;
#[cfg(feature = "jwt")]
mod jwt;
mod tokens;
#[cfg(feature = "webhook")]
mod webhook;

use std::net::SocketAddr;

use bevy_wonder::{RegionId, handoff::*};
use uuid::Uuid;

fn key() -> SharedKey {
    [7; 32].into()
}

fn eu() -> RegionId {
    RegionId::new("eu").unwrap()
}

/// Ash and Misty against Brock and Gary.
fn roster(match_id: u128) -> Roster {
    let teams = [["ash", "misty"], ["brock", "gary"]];
    let teams = teams.map(|team| team.map(|name| name.parse().unwrap()).to_vec());
    Roster::new(Uuid::from_u128(match_id), "doubles", teams.to_vec())
}

/// A roster for which a value of the tag `build` was chosen.
fn roster_on_build(match_id: u128, build: &str) -> Roster {
    let mut roster = roster(match_id);
    roster.chosen.insert("build".into(), build.into());
    roster
}

fn seat(match_id: u128, player: &str) -> Seat {
    roster(match_id).seat(&player.parse().unwrap()).unwrap()
}

/// A server in `eu` for tests in which no player connects.
fn server_at(desk: SocketAddr) -> GameServer {
    GameServer::new(format!("eu-{}", desk.port()), eu(), desk, desk)
}

fn open_desk(config: DeskConfig) -> (RosterDesk, GameServer) {
    let desk = RosterDesk::open(&key(), config).unwrap();
    let server = server_at(desk.address());
    (desk, server)
}

fn fleet_of(server: &GameServer, capacity: usize) -> Fleet {
    Fleet::new(&key(), [(server.clone(), capacity)]).unwrap()
}

#[test]
fn an_allocator_can_store_its_work_in_a_format_that_names_no_fields() {
    let work = (roster(1), server_at(([127, 0, 0, 1], 5000).into()));
    let bytes = postcard::to_stdvec(&work).unwrap();
    assert_eq!(postcard::from_bytes(&bytes), Ok(work));
}
