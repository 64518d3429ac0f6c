#[path = "../support/agones.rs"]
mod service;
mod without_desk;

use std::{fs, sync::Arc, time::Duration};

use bevy_wonder::handoff::{AllocationError::*, *};
use serde_json::json;
use service::{Authority, Fault, Service, status};

use crate::{
    damage::{check, misshapen},
    eu, key, open_desk, roster, roster_on_build,
};

impl Service {
    /// An allocator for this service in `eu`, with these changes to its cluster's settings.
    fn allocator(&self, change: impl FnOnce(AgonesCluster) -> AgonesCluster) -> Agones {
        let cluster = change(self.client(&self.authority, &self.authority));
        Agones::new(&key(), [(eu(), cluster)])
    }
}

/// A service with another fleet's server and two of ours, and an allocator for it.
fn cluster() -> (Service, Agones, [RosterDesk; 3]) {
    let service = Service::start();
    let desks = ["lobby", "arena", "arena"].map(|fleet| {
        let (desk, _) = open_desk(DeskConfig::default());
        service.add_pod(fleet, desk.address());
        desk
    });
    let agones = service.allocator(|cluster| cluster);
    (service, agones, desks)
}

fn allocate(agones: &Agones, match_id: u128) -> Result<GameServer, AllocationError> {
    agones.allocate(&roster(match_id), &eu(), &[])
}

fn allocated(service: &Service) -> Vec<bool> {
    service
        .state
        .lock()
        .pods
        .iter()
        .map(|pod| pod.allocated)
        .collect()
}

/// What an allocator makes of any answer.
fn reader() -> impl Fn(u16, &[u8]) -> Result<GameServer, AllocationError> {
    let (service, agones, _) = cluster();
    move |status, body| {
        service
            .state
            .lock()
            .faults
            .push_back(Fault::Answer(status, body.to_vec()));
        allocate(&agones, 1)
    }
}

#[test]
fn allocates_confirms_and_releases() {
    let (service, agones, desks) = cluster();
    let server = allocate(&agones, 1).unwrap();
    assert_eq!(
        server,
        GameServer::new(
            "arena-1",
            eu(),
            "127.0.0.1:7001".parse().unwrap(),
            desks[1].address()
        )
    );
    assert_eq!(
        service.state.lock().pods[1].labels["bevy-wonder/match"],
        roster(1).match_id.to_string()
    );

    agones.confirm(&roster(1), &server).unwrap();
    assert_eq!(desks[1].rosters(), [roster(1)]);
    agones.release(roster(1).match_id, &server).unwrap();
    assert_eq!(desks[1].rosters(), []);
    assert!(service.state.lock().pods[1].annotations.is_empty());
}

#[test]
fn a_tag_chooses_the_fleet() {
    let (service, _, _desks) = cluster();
    for (pod, build) in service.state.lock().pods[1..]
        .iter_mut()
        .zip(["1.8", "1.9"])
    {
        pod.labels.insert("game/build".into(), build.into());
    }
    let agones = service.allocator(|cluster| cluster.with_label_from_tag("game/build", "build"));
    let name = |roster| agones.allocate(&roster, &eu(), &[]).map(|it| it.name);
    assert_eq!(name(roster_on_build(1, "1.9")).unwrap(), "arena-2");
    assert_eq!(name(roster_on_build(2, "1.9")), Err(NoCapacity));
    let cause = r#"the match has no single value of the tag "build""#;
    assert_eq!(name(roster(3)), Err(Misconfigured(cause.into())));
    assert_eq!(allocated(&service), [false, false, true]);
}

#[test]
fn runs_out_of_servers_and_knows_its_regions() {
    let (_service, agones, _desks) = cluster();
    let names = [1, 2, 3].map(|id| allocate(&agones, id).map(|server| server.name));
    assert_eq!(
        names,
        [Ok("arena-1".into()), Ok("arena-2".into()), Err(NoCapacity)]
    );
    assert_eq!(
        agones.allocate(&roster(4), &"us".parse().unwrap(), &[]),
        Err(UnknownRegion)
    );
}

#[test]
fn a_retry_after_a_lost_reply_takes_no_second_server() {
    let (service, agones, _desks) = cluster();
    let agones = agones.with_timeout(Duration::from_secs(1));
    service.state.lock().faults.push_back(Fault::LoseReply);
    assert_eq!(allocate(&agones, 1), Err(TimedOut));
    assert_eq!(allocated(&service), [false, true, false]);

    let agones = agones.with_timeout(Duration::from_secs(30));
    assert_eq!(allocate(&agones, 1).unwrap().name, "arena-1");
    assert_eq!(allocated(&service), [false, true, false]);
}

#[test]
fn a_server_that_failed_is_not_found_again() {
    let (_service, agones, _desks) = cluster();
    let failed = [allocate(&agones, 1).unwrap()];
    for _ in 0..2 {
        assert_eq!(
            agones.allocate(&roster(1), &eu(), &failed).unwrap().name,
            "arena-2"
        );
    }
}

#[test]
fn both_sides_must_trust_each_other() {
    let (service, _, _desks) = cluster();
    let stranger = Authority::new();
    for (trusts, issuer) in [
        (&stranger, &service.authority),
        (&service.authority, &stranger),
    ] {
        let agones = Agones::new(&key(), [(eu(), service.client(trusts, issuer))]);
        assert!(matches!(allocate(&agones, 1), Err(Unavailable(_))));
    }
    assert_eq!(allocated(&service), [false; 3]);
}

#[test]
fn a_certificate_for_no_host_or_another_gets_advice() {
    for hosts in [vec![], vec!["allocator.example".to_owned()]] {
        let service = Service::with_certificate_for(hosts);
        let result = allocate(&service.allocator(|cluster| cluster), 1);
        assert!(
            matches!(&result, Err(Misconfigured(text)) if text.contains("loadBalancerIP")),
            "{result:?}"
        );
    }
}

#[test]
fn a_conflict_and_a_bad_label_are_told_apart_under_status_500() {
    let (service, agones, _desks) = cluster();
    service.state.lock().faults.push_back(Fault::UpdateConflict);
    assert_eq!(allocate(&agones, 1), Err(Contended));

    let agones = service.allocator(|cluster| cluster.with_label("mode", "free for all"));
    let cause = r#"Agones refuses a label: Invalid value: "free for all""#;
    assert_eq!(allocate(&agones, 1), Err(Misconfigured(cause.into())));

    let invalid = status(422, r#"GameServerAllocation "" is invalid: spec.metadata"#);
    assert!(matches!(reader()(500, &invalid), Err(Misconfigured(_))));
}

#[test]
fn a_service_that_answers_200_when_full_has_no_capacity() {
    let empty = json!({ "gameServerName": "", "address": "", "addresses": [], "ports": [] });
    assert_eq!(reader()(200, empty.to_string().as_bytes()), Err(NoCapacity));
}

#[test]
fn a_fleet_that_never_gave_a_server_is_named_in_the_log_once() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let writer = Arc::new(log.reopen().unwrap());
    tracing_subscriber::fmt().with_writer(writer).init();

    let (service, _, desks) = cluster();
    service.add_pod("stadium", desks[0].address());
    for fleet in ["stadium", "stadion"] {
        let agones = service.allocator(|cluster| cluster.with_label("agones.dev/fleet", fleet));
        assert_eq!(allocate(&agones, 1).is_ok(), fleet == "stadium");
        assert_eq!(allocate(&agones, 2), Err(NoCapacity));
    }
    let log = fs::read_to_string(log).unwrap();
    assert_eq!(log.matches("stadion").count(), 1, "{log}");
    assert!(!log.contains("stadium"), "{log}");
}

#[test]
fn a_tcpudp_port_serves_players_and_the_desk() {
    let (service, _, desks) = cluster();
    service.state.lock().pods[1].shares_a_port = true;
    let agones = service.allocator(|cluster| cluster.with_ports("default", "default"));
    let server = allocate(&agones, 1).unwrap();
    assert_eq!([server.address, server.desk], [desks[1].address(); 2]);
}

#[test]
fn the_desk_can_be_called_at_a_private_address() {
    let (service, _, _desks) = cluster();
    for (address, expected) in [
        (DeskAddress::Public, "127.0.0.1"),
        (DeskAddress::NodeInternal, "127.0.0.2"),
        (DeskAddress::Pod, "127.0.0.3"),
    ] {
        let agones = service.allocator(|cluster| cluster.with_desk_address(address));
        let server = allocate(&agones, 1).unwrap();
        assert_eq!(server.desk.ip().to_string(), expected);
        assert_eq!(server.address.to_string(), "127.0.0.1:7001");
    }
}

#[test]
fn each_error_has_its_meaning() {
    let read = reader();
    let error = |code, body: &[u8]| read(code, body).unwrap_err();
    assert_eq!(
        error(409, &status(10, "too many concurrent requests")),
        Contended
    );
    assert_eq!(
        error(
            503,
            &status(14, "there is no available GameServer to allocate")
        ),
        NoCapacity
    );
    assert_eq!(error(504, &status(4, "deadline exceeded")), TimedOut);
    assert_eq!(
        error(502, b"<html>"),
        Unavailable("Agones answered 502 Bad Gateway: ".into())
    );
    assert_eq!(
        error(400, &status(3, "bad\nlabel")),
        Misconfigured(r"Agones answered 400 Bad Request: bad\nlabel".into())
    );
    assert!(
        error(500, &status(2, &"x".repeat(100_000)))
            .to_string()
            .len()
            < 300
    );
}

#[test]
fn a_reply_needs_an_ip_address_and_both_ports() {
    let read = reader();
    let reply = |addresses, desk| {
        let ports = json!([{ "name": "default", "port": 7000 }, { "name": desk, "port": 7001 }]);
        let reply = json!({ "gameServerName": "a", "address": "node.example", "addresses": addresses, "ports": ports });
        read(200, reply.to_string().as_bytes()).map(|server| server.address.to_string())
    };
    let both = json!([
        { "type": "InternalIP", "address": "127.0.0.1" },
        { "type": "ExternalIP", "address": "::1" },
    ]);
    assert_eq!(reply(both.clone(), "desk").unwrap(), "[::1]:7000");
    assert_eq!(
        reply(json!([]), "desk"),
        Err(Misconfigured("the game server a has no IP address".into()))
    );
    assert_eq!(
        reply(both, "other"),
        Err(Misconfigured(
            r#"the game server a has no port named "desk""#.into()
        ))
    );
}

#[test]
fn a_damaged_or_oversized_reply_gives_no_server() {
    let good = br#"{"gameServerName":"a","address":"127.0.0.1","ports":[{"name":"default","port":1},{"name":"desk","port":2}]}"#;
    let read = reader();
    read(200, good).unwrap();
    check(100, misshapen(good), |body| {
        assert!(matches!(read(200, &body), Err(Unavailable(_))))
    });
    assert!(matches!(
        read(200, &[&good[..], &vec![b' '; 1 << 20]].concat()),
        Err(Unavailable(_))
    ));
}

#[test]
fn a_wrong_setup_is_named_at_once_and_no_key_is_shown() {
    let authority = Authority::new();
    let ((certificate, key), (_, other_key)) = (authority.issue(), authority.issue());
    let good = [
        "https://127.0.0.1:1".to_owned(),
        authority.pem(),
        certificate.pem(),
        key.serialize_pem(),
    ];
    let with = |place: usize, text: &str| {
        let mut args = good.each_ref().map(String::as_str);
        args[place] = text;
        AgonesCluster::new(
            args[0],
            args[1].as_bytes(),
            args[2].as_bytes(),
            args[3].as_bytes(),
        )
    };
    for endpoint in [
        "http://127.0.0.1:1",
        "127.0.0.1:1",
        "https://a:b@127.0.0.1:1",
        "https://127.0.0.1:1?a",
        "",
    ] {
        assert_eq!(with(0, endpoint).err(), Some(InvalidCluster::Endpoint));
    }
    assert_eq!(with(1, "").err(), Some(InvalidCluster::Authority));
    assert_eq!(with(2, &good[3]).err(), Some(InvalidCluster::Certificate));
    assert_eq!(
        with(3, &other_key.serialize_pem()).err(),
        Some(InvalidCluster::Key)
    );

    let from_windows = with(3, &format!("\u{feff}{}", good[3].replace('\n', "\r\n"))).unwrap();
    assert_eq!(
        format!("{from_windows:?}"),
        r#"AgonesCluster { url: "https://127.0.0.1:1/gameserverallocation", namespace: "default", labels: {}, .. }"#
    );
}
