use std::{
    io::{self, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    thread,
    time::Duration,
};

use bevy_wonder::{Clock, Timestamp, handoff::*};
use proptest::prelude::*;

use crate::{
    damage::{altered, check, damaged, misshapen},
    fleet_of, key, open_desk, roster, seat, server_at,
};

#[test]
fn admits_only_the_seats_of_its_rosters() {
    let (desk, server) = open_desk(DeskConfig::default());
    assert!(!desk.admit(&seat(1, "gary")));
    fleet_of(&server, 1).confirm(&roster(1), &server).unwrap();

    let mut turncoat = seat(1, "gary");
    turncoat.team = 0;
    assert_eq!(
        [seat(1, "gary"), seat(2, "gary"), turncoat].map(|seat| desk.admit(&seat)),
        [true, false, false]
    );
}

#[test]
fn a_roster_cannot_change_once_it_is_taken() {
    let (desk, server) = open_desk(DeskConfig::default().with_capacity(2));
    let fleet = fleet_of(&server, 2);
    fleet.confirm(&roster(1), &server).unwrap();
    let mut changed = roster(1);
    changed.teams.reverse();
    assert_eq!(
        fleet.confirm(&changed, &server),
        Err(AllocationError::RosterRefused)
    );
    assert_eq!(desk.rosters(), [roster(1)]);
}

#[test]
fn a_backfills_roster_replaces_only_an_older_one_of_a_hosted_match() {
    let (desk, server) = open_desk(DeskConfig::default());
    let confirm = |revision, newcomer: &str| {
        let mut revised = roster(1);
        (revised.revision, revised.teams[1]) = (revision, vec![newcomer.parse().unwrap()]);
        fleet_of(&server, 1).confirm(&revised, &server).is_ok()
    };
    fleet_of(&server, 1).confirm(&roster(1), &server).unwrap();
    assert_eq!([confirm(9, "may"), confirm(7, "dawn")], [true, false]);
    let admitted = ["may", "dawn", "gary"].map(|name| {
        let mut seat = seat(1, "gary");
        seat.player = name.parse().unwrap();
        desk.admit(&seat)
    });
    assert_eq!(admitted, [true, false, false]);
    desk.finish(roster(1).match_id);
    assert!(!confirm(12, "dawn"));
}

#[test]
fn a_match_that_nobody_joins_lapses() {
    let clock = Clock::manual(Timestamp::default());
    let window = Duration::from_secs(10);
    let config = DeskConfig::default()
        .with_capacity(2)
        .with_join_window(window)
        .with_clock(clock.clone());
    let (desk, server) = open_desk(config);
    let confirm = |id| fleet_of(&server, 2).confirm(&roster(id), &server).unwrap();
    confirm(1);
    confirm(2);
    assert!(desk.admit(&seat(2, "ash")));
    confirm(2);

    clock.advance(window);
    assert_eq!(desk.rosters(), [roster(2)]);
}

#[test]
fn takes_a_thousand_players_and_refuses_past_its_limit() {
    let (desk, server) = open_desk(DeskConfig::default());
    let crowd = |players: usize| {
        let mut roster = roster(1);
        roster.teams = vec![
            (0..players)
                .map(|id| format!("{id:0128}").parse().unwrap())
                .collect(),
        ];
        fleet_of(&server, 1).confirm(&roster, &server)
    };
    assert!(
        crowd(3_000)
            .unwrap_err()
            .to_string()
            .contains("over 256 KiB")
    );
    crowd(1_000).unwrap();
    assert_eq!(desk.rosters()[0].teams[0].len(), 1_000);
}

#[test]
fn another_key_is_not_heard() {
    let (desk, server) = open_desk(DeskConfig::default());
    let stranger = Fleet::new(&SharedKey::generate(), [(server.clone(), 1)]).unwrap();
    let error = stranger.confirm(&roster(1), &server).unwrap_err();
    assert!(error.to_string().contains("shared key"), "{error}");
    assert_eq!(desk.rosters(), []);
}

#[test]
fn a_silent_caller_holds_up_nobody() {
    let (desk, server) = open_desk(DeskConfig::default());
    let _silent = TcpStream::connect(desk.address()).unwrap();
    let fleet = fleet_of(&server, 1).with_timeout(Duration::from_secs(2));
    assert_eq!(fleet.confirm(&roster(1), &server), Ok(()));
}

/// Confirms match 1 at a stand-in for a desk.
fn confirm_at<T: Send>(
    stand_in: impl FnOnce(TcpStream) -> T + Send,
) -> (Result<(), AllocationError>, T) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = server_at(listener.local_addr().unwrap());
    thread::scope(|scope| {
        let stand_in = scope.spawn(|| stand_in(listener.accept().unwrap().0));
        (
            fleet_of(&server, 1).confirm(&roster(1), &server),
            stand_in.join().unwrap(),
        )
    })
}

/// Forwards one direction until it ends, and returns what passed.
fn forward(mut from: &TcpStream, mut to: &TcpStream) -> Vec<u8> {
    let (mut passed, mut buffer) = (Vec::new(), [0; 1024]);
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        to.write_all(&buffer[..length]).unwrap();
        passed.extend(&buffer[..length]);
    }
    passed
}

/// What the coordinator and the desk each sent in a good exchange.
fn record(desk: SocketAddr) -> (Vec<u8>, Vec<u8>) {
    let (outcome, recording) = confirm_at(|coordinator| {
        let desk = TcpStream::connect(desk).unwrap();
        thread::scope(|scope| {
            let answer = scope.spawn(|| forward(&desk, &coordinator));
            (forward(&coordinator, &desk), answer.join().unwrap())
        })
    });
    outcome.unwrap();
    recording
}

/// Sends `bytes`, and returns how many came back before the other side hung up.
fn play(mut stream: TcpStream, bytes: &[u8]) -> usize {
    _ = stream.write_all(bytes);
    _ = stream.shutdown(Shutdown::Write);
    let mut heard = Vec::new();
    _ = stream.read_to_end(&mut heard);
    heard.len()
}

#[test]
fn a_replayed_or_damaged_request_gets_no_answer() {
    let (desk, server) = open_desk(DeskConfig::default());
    let (request, _) = record(desk.address());
    desk.finish(roster(1).match_id);

    let ignored = |bytes: Vec<u8>| {
        let heard = play(TcpStream::connect(desk.address()).unwrap(), &bytes);
        assert!(heard <= 16, "more than the nonce came back");
        assert_eq!(desk.rosters(), []);
    };
    ignored(request.clone());
    check(100, damaged(&request), ignored);
    fleet_of(&server, 1).confirm(&roster(2), &server).unwrap();
}

#[test]
fn a_replayed_damaged_or_echoed_answer_acknowledges_nothing() {
    let (desk, _) = open_desk(DeskConfig::default());
    let (_, answer) = record(desk.address());

    let refused = |bytes: Vec<u8>| assert!(confirm_at(|stream| play(stream, &bytes)).0.is_err());
    refused(answer.clone());
    check(200, damaged(&answer), refused);
    assert!(
        confirm_at(|stream| io::copy(&mut &stream, &mut &stream))
            .0
            .is_err()
    );
}

#[test]
fn any_seat_survives_user_data() {
    check(
        200,
        (any::<u128>(), any::<u16>(), "[a-zA-Z0-9 ]{1,128}"),
        |(match_id, team, player)| {
            let mut seat = seat(match_id, "ash");
            (seat.team, seat.player) = (team, player.parse().unwrap());
            assert_eq!(Seat::from_user_data(&seat.to_user_data()), Some(seat));
        },
    );
}

#[test]
fn damaged_user_data_is_never_a_wrong_claim_to_the_same_seat() {
    let seat = seat(1, "misty");
    let used = &seat.to_user_data()[..28];
    check(1_000, altered(used), |bytes| {
        assert_ne!(Seat::from_user_data(&bytes).as_ref(), Some(&seat))
    });
    // What follows the fields is padding.
    check(1_000, misshapen(used), |bytes| {
        assert_eq!(
            Seat::from_user_data(&bytes),
            bytes.starts_with(used).then(|| seat.clone())
        );
    });
}

#[test]
fn a_shared_key_survives_a_file() {
    let text = key().expose_text();
    let read: SharedKey = format!("\u{feff}{text} \r\n").parse().unwrap();
    assert_eq!(read.expose_bytes(), key().expose_bytes());
    assert!(text[4..].parse::<SharedKey>().is_err());
}
