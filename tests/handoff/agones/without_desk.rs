//! Rosters that travel in annotations.

use bevy_wonder::handoff::{AllocationError::*, *};
use serde_json::json;

use super::{
    allocate, allocated,
    service::{Fault, Service},
};
use crate::{eu, roster, roster_on_build};

/// Two ready servers. Nothing listens at their desks' port.
fn cluster() -> (Service, Agones) {
    let service = Service::start();
    for _ in 0..2 {
        service.add_pod("arena", GameServer::without_desk("", eu(), "").desk);
    }
    let cluster = service.client(&service.authority, &service.authority);
    (service, Agones::without_desk([(eu(), cluster)]))
}

/// The roster and the status that a server reads.
fn seen_by(service: &Service, pod: usize) -> (Roster, String) {
    let annotations = &service.state.lock().pods[pod].annotations;
    let text = |name: &str| annotations[name].as_str().unwrap();
    let roster = serde_json::from_str(text("bevy-wonder/roster")).unwrap();
    (roster, text("bevy-wonder/status").into())
}

#[test]
fn a_server_reads_its_roster_its_newcomers_and_its_release() {
    let (service, agones) = cluster();
    allocate(&agones, 7).unwrap();
    let mut game = roster_on_build(1, "1.8");
    game.roles.insert("ash".parse().unwrap(), "tank".into());
    let server = agones.allocate(&game, &eu(), &[]).unwrap();
    assert_eq!(server.address_text(), "127.0.0.1:7001");
    agones.confirm(&game, &server).unwrap();
    assert_eq!(seen_by(&service, 1), (game.clone(), "allocated".into()));

    game.revision = 3;
    game.teams[0][1] = "dawn".parse().unwrap();
    agones.confirm(&game, &server).unwrap();
    assert_eq!(seen_by(&service, 1), (game.clone(), "allocated".into()));

    agones.release(game.match_id, &server).unwrap();
    assert_eq!(seen_by(&service, 1), (game, "released".into()));
    assert_eq!(seen_by(&service, 0), (roster(7), "allocated".into()));

    service.state.lock().pods[1].allocated = false;
    allocate(&agones, 2).unwrap();
    assert_eq!(seen_by(&service, 1), (roster(2), "allocated".into()));
}

#[test]
fn a_server_that_has_ended_its_match_takes_no_newcomers_and_no_other_is_allocated() {
    let (service, agones) = cluster();
    let server = allocate(&agones, 1).unwrap();
    service.state.lock().pods[0].allocated = false;
    let mut game = roster(1);
    game.revision = 1;
    assert_eq!(agones.confirm(&game, &server), Err(RosterRefused));
    assert_eq!(agones.release(game.match_id, &server), Ok(()));
    assert_eq!(allocated(&service), [false, false]);
}

#[test]
fn newcomers_are_not_confirmed_by_a_second_server_with_the_same_labels() {
    let (_service, agones) = cluster();
    let mut server = allocate(&agones, 1).unwrap();
    server.name = "arena-1".into();
    let mut game = roster(1);
    game.revision = 1;
    assert_eq!(agones.confirm(&game, &server), Err(Contended));
}

#[test]
fn players_are_told_a_host_name_and_netcode_gets_the_ip_address() {
    let (service, agones) = cluster();
    let reply = json!({
        "gameServerName": "a",
        "address": "node.example",
        "addresses": [{ "type": "ExternalIP", "address": "127.0.0.9" }],
        "ports": [{ "name": "default", "port": 7000 }],
    });
    let answer = Fault::Answer(200, reply.to_string().into_bytes());
    service.state.lock().faults.push_back(answer);
    let server = allocate(&agones, 1).unwrap();
    assert_eq!(server.address_text(), "node.example:7000");
    assert_eq!(server.address.to_string(), "127.0.0.9:7000");
}

#[test]
fn a_roster_that_kubernetes_would_refuse_takes_no_server() {
    let (service, agones) = cluster();
    let result = agones.allocate(&roster_on_build(1, &"x".repeat(240 << 10)), &eu(), &[]);
    assert!(matches!(&result, Err(Misconfigured(text)) if text.contains("240 KiB")));
    assert_eq!(allocated(&service), [false, false]);
}
