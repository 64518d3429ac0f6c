//! A queue that requires signed pings.

use bevy_wonder::{Role, beacon::*, matchmaking::*, testing::TestBed};

use crate::rig::*;

fn strict(name: &str) -> Queue {
    let mut queue = queue(name, 1);
    (queue.regions, queue.signed_pings) = (Vec::new(), true);
    queue
}

fn node(bed: &TestBed, role: Role, platform: &PlatformKey) -> Rig {
    let (trusted, clock) = (platform.public(), bed.clock().clone());
    Rig::with(&bed.clone().with_role(role), move |app| {
        let verifier = PingVerifier::new([trusted.clone()]).with_clock(clock.clone());
        let queues = Queues::new([strict("duel"), strict("other")]).unwrap();
        app.add_plugins(MatchmakingPlugin::new(queues).with_verifier(verifier));
    })
}

fn sign(rig: &Rig, platform: &PlatformKey, player: &str) -> Vec<u8> {
    let (device, expires) = (DeviceKey::generate(), rig.now() + seconds(60));
    let certificate = platform.certify(id(player), &device.public(), expires + seconds(600));
    let pings = [(id("eu"), Ping::new(24.0, 1.5, 0.0))]
        .into_iter()
        .collect();
    device.sign(&certificate, &pings, expires)
}

fn ash(queue: &str, name: &str, signed: &[u8]) -> SubmitTicket {
    ticket(queue, name, [member("ash", 1500.0)]).with_signed_pings(&id("ash"), signed)
}

fn because(why: PingRefusal) -> TicketStatus {
    refused(TicketRefusal::Pings(id("ash"), why))
}

#[test]
fn the_signed_figures_are_the_ones_that_count() {
    let platform = PlatformKey::generate();
    let mut rig = node(&TestBed::default(), Role::Local, &platform);
    let mut boaster = member("ash", 1500.0);
    boaster.rtts = [(id("eu"), 1.0), (id("us"), 1.0)].into_iter().collect();
    rig.send(ticket("duel", "unsigned", [boaster.clone()]));
    assert_eq!(
        rig.status("unsigned"),
        refused(TicketRefusal::PingsUnsigned(id("ash")))
    );

    let signed = sign(&rig, &platform, "ash");
    rig.send(ticket("duel", "signed", [boaster]).with_signed_pings(&id("ash"), signed));
    let expected = [(id("eu"), RoundTrip::new(24.0).with_jitter(1.5))];
    assert_eq!(
        rig.last("signed").party().players[0].rtts,
        expected.into_iter().collect()
    );
    assert_eq!(rig.status("signed"), TicketStatus::Waiting);
}

#[test]
fn each_bad_vector_is_refused_with_its_reason() {
    let platform = PlatformKey::generate();
    let mut rig = node(&TestBed::default(), Role::Local, &platform);
    let expired = sign(&rig, &platform, "ash");
    rig.wait(61);
    let mut altered = sign(&rig, &platform, "ash");
    *altered.last_mut().unwrap() ^= 1;
    for (signed, why) in [
        (vec![], PingRefusal::Malformed),
        (
            sign(&rig, &PlatformKey::generate(), "ash"),
            PingRefusal::Forged,
        ),
        (altered, PingRefusal::Altered),
        (sign(&rig, &platform, "gary"), PingRefusal::AnotherPlayers),
        (expired, PingRefusal::Expired),
    ] {
        let name = format!("{why:?}");
        rig.send(ash("duel", &name, &signed));
        assert_eq!(rig.status(&name), because(why));
    }
    assert!(rig.live().is_empty());
}

#[test]
fn a_vector_is_good_once_across_nodes_queues_and_restarts() {
    let (bed, platform) = (TestBed::default(), PlatformKey::generate());
    let mut east = node(&bed, Role::Orchestrator, &platform);
    let mut west = node(&bed, Role::Worker, &platform);
    let signed = sign(&east, &platform, "ash");
    east.send(ash("duel", "first", &signed));
    east.send(CancelTicket::new(id("first")));
    // Sending the same ticket again is no replay.
    east.send(ash("duel", "first", &signed));
    assert_eq!(east.status("first"), TicketStatus::Ended(Ending::Cancelled));

    east.restart();
    west.send(ash("other", "second", &signed));
    run(&mut [&mut east, &mut west], 1);
    assert_eq!(west.status("second"), because(PingRefusal::Replayed));
}

#[test]
fn a_node_without_a_verifier_says_so() {
    let mut rig = Rig::new([strict("duel")]);
    let signed = sign(&rig, &PlatformKey::generate(), "ash");
    rig.send(ash("duel", "ash", &signed));
    assert_eq!(rig.status("ash"), refused(TicketRefusal::NoPingVerifier));
}
