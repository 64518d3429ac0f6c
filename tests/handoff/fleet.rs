use std::{
    collections::BTreeSet,
    io,
    net::TcpListener,
    sync::{Arc, Barrier},
    thread,
    time::Duration,
};

use bevy_wonder::{Clock, Timestamp, handoff::*};
use parking_lot::Mutex;

use crate::{eu, fleet_of, key, open_desk, roster, roster_on_build, seat, server_at};

/// Game servers, and the book and the clock that their coordinators share.
struct Site {
    desks: Vec<RosterDesk>,
    servers: Vec<(GameServer, usize)>,
    book: Arc<MemoryLeaseBook>,
    clock: Clock,
}

impl Site {
    fn new(capacities: &[usize]) -> Self {
        let clock = Clock::manual(Timestamp::from_millis(1_000));
        let open = |&capacity| {
            let (desk, server) = open_desk(
                DeskConfig::default()
                    .with_capacity(capacity)
                    .with_clock(clock.clone()),
            );
            (desk, (server, capacity))
        };
        let (desks, servers) = capacities.iter().map(open).unzip();
        Self {
            desks,
            servers,
            book: Arc::default(),
            clock,
        }
    }

    fn coordinator(&self) -> Fleet {
        let mut fleet = Fleet::new(&key(), self.servers.clone())
            .unwrap()
            .with_clock(self.clock.clone());
        fleet.use_book(self.book.clone());
        fleet
    }

    fn wait(&self, seconds: u64) {
        self.clock.advance(Duration::from_secs(seconds));
    }
}

fn allocate(fleet: &Fleet, match_id: u128) -> Result<GameServer, AllocationError> {
    fleet.allocate(&roster(match_id), &eu(), &[])
}

fn host(fleet: &Fleet, match_id: u128) -> Result<GameServer, AllocationError> {
    let server = allocate(fleet, match_id)?;
    fleet.confirm(&roster(match_id), &server).map(|()| server)
}

#[test]
fn fills_to_capacity_and_frees_on_release() {
    let site = Site::new(&[1, 2]);
    let fleet = site.coordinator();
    let servers = [1, 2, 3].map(|id| host(&fleet, id).unwrap());
    assert_eq!(
        [0, 1].map(|index| site.desks[index].rosters().len()),
        [1, 2]
    );
    assert_eq!(host(&fleet, 4), Err(AllocationError::NoCapacity));

    fleet.release(roster(2).match_id, &servers[1]).unwrap();
    assert_eq!(host(&fleet, 4).as_ref(), Ok(&servers[1]));

    fleet.release(roster(2).match_id, &servers[1]).unwrap();
    assert_eq!(host(&fleet, 5), Err(AllocationError::NoCapacity));
}

#[test]
fn keeps_to_the_region() {
    let site = Site::new(&[1]);
    let error = site
        .coordinator()
        .allocate(&roster(1), &"us".parse().unwrap(), &[])
        .unwrap_err();
    assert_eq!(
        (error.is_transient(), error),
        (false, AllocationError::UnknownRegion)
    );
}

#[test]
fn a_successor_finds_the_same_server_at_any_step() {
    let site = Site::new(&[1; 4]);
    // Others' claims push the match off its first choice, and are gone when the successor looks.
    let others = [2, 3, 4].map(|id| (id, allocate(&site.coordinator(), id).unwrap()));
    let claimed = allocate(&site.coordinator(), 1);
    for (id, server) in others {
        site.coordinator()
            .release(roster(id).match_id, &server)
            .unwrap();
    }

    assert_eq!(host(&site.coordinator(), 1), claimed);
    assert_eq!(host(&site.coordinator(), 1), claimed);
    assert_eq!(
        Vec::from_iter(site.desks.iter().flat_map(RosterDesk::rosters)),
        [roster(1)]
    );
}

#[test]
fn a_dead_coordinators_claim_lapses_and_cannot_be_confirmed_late() {
    let site = Site::new(&[1]);
    let (frozen, other) = (site.coordinator(), site.coordinator());
    let server = allocate(&frozen, 1).unwrap();
    site.wait(29);
    assert_eq!(allocate(&other, 2), Err(AllocationError::NoCapacity));
    site.wait(1);
    allocate(&other, 2).unwrap();

    assert_eq!(
        frozen.confirm(&roster(1), &server),
        Err(AllocationError::NoCapacity)
    );
    other.confirm(&roster(2), &server).unwrap();
    assert_eq!(site.desks[0].rosters(), [roster(2)]);
}

#[test]
fn a_lease_expires_but_a_running_match_keeps_its_server() {
    let site = Site::new(&[1]);
    let fleet = site.coordinator().with_lease(Duration::from_secs(600));
    host(&fleet, 1).unwrap();
    allocate(&fleet, 1).unwrap();
    assert!(site.desks[0].admit(&seat(1, "ash")));
    site.wait(599);
    assert_eq!(host(&fleet, 2), Err(AllocationError::NoCapacity));
    site.wait(1);
    assert_eq!(host(&fleet, 2), Err(AllocationError::RosterRefused));

    site.desks[0].finish(roster(1).match_id);
    site.wait(30);
    host(&fleet, 3).unwrap();
}

#[test]
fn racing_coordinators_never_share_a_server() {
    let site = Site::new(&[1; 8]);
    let start = Barrier::new(4);
    let race = |queue: u128| {
        let fleet = site.coordinator();
        start.wait();
        Vec::from_iter((0..8).filter_map(|id| allocate(&fleet, queue * 100 + id).ok()))
    };
    let won = thread::scope(|scope| {
        [1, 2, 3, 4]
            .map(|queue| scope.spawn(move || race(queue)))
            .map(|racer| racer.join().unwrap())
            .concat()
    });
    assert_eq!(won.len(), 8);
    assert_eq!(
        BTreeSet::from_iter(won.iter().map(|server| &server.name)).len(),
        8
    );
}

/// Runs a step of the test between a fleet's read and its write.
struct Interrupted<F>(Arc<MemoryLeaseBook>, Mutex<Option<F>>);

impl<F: FnOnce() -> io::Result<()> + Send + 'static> LeaseBook for Interrupted<F> {
    fn read(&self, servers: &[&str]) -> io::Result<Vec<Option<LeasePage>>> {
        self.0.read(servers)
    }

    fn write(&self, server: &str, seen: Option<u64>, text: &str) -> io::Result<bool> {
        self.1.lock().take().map_or(Ok(()), |step| step())?;
        self.0.write(server, seen, text)
    }
}

fn interrupted(site: &Site, step: impl FnOnce() -> io::Result<()> + Send + 'static) -> Fleet {
    let mut fleet = site.coordinator();
    fleet.use_book(Arc::new(Interrupted(
        site.book.clone(),
        Mutex::new(Some(step)),
    )));
    fleet
}

#[test]
fn a_rival_between_read_and_write_wins_unless_it_is_the_same_match() {
    for (rivals_match, succeeds) in [(2, false), (1, true)] {
        let site = Site::new(&[1]);
        let rival = site.coordinator();
        let fleet = interrupted(&site, move || {
            allocate(&rival, rivals_match)
                .map(drop)
                .map_err(io::Error::other)
        });
        assert_eq!(
            allocate(&fleet, 1).err(),
            (!succeeds).then_some(AllocationError::NoCapacity)
        );
    }
}

#[test]
fn a_book_that_is_down_or_unreadable_gives_no_server() {
    let site = Site::new(&[1]);
    let fleet = interrupted(&site, || Err(io::Error::other("offline")));
    assert_eq!(
        allocate(&fleet, 1),
        Err(AllocationError::Unavailable(
            "the lease book: offline".into()
        ))
    );

    assert!(site.book.write(&site.servers[0].0.name, None, "?").unwrap());
    assert!(matches!(
        allocate(&fleet, 1),
        Err(AllocationError::Unavailable(_))
    ));
}

#[test]
fn with_no_shared_book_the_desk_refuses_the_second_match() {
    let (desk, server) = open_desk(DeskConfig::default());
    host(&fleet_of(&server, 1), 1).unwrap();
    assert_eq!(
        host(&fleet_of(&server, 1), 2),
        Err(AllocationError::RosterRefused)
    );
    assert_eq!(desk.rosters(), [roster(1)]);
}

#[test]
fn a_server_that_never_acknowledges_is_passed_over_for_a_while() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mute = server_at(silent.local_addr().unwrap());
    let mut site = Site::new(&[1]);
    site.servers.push((mute.clone(), 5));
    let (fleet, good) = (
        site.coordinator().with_timeout(Duration::from_millis(50)),
        &site.servers[0].0,
    );

    assert_eq!(
        fleet
            .allocate(&roster(1), &eu(), std::slice::from_ref(good))
            .as_ref(),
        Ok(&mute)
    );
    assert_eq!(
        fleet.confirm(&roster(1), &mute),
        Err(AllocationError::TimedOut)
    );
    assert_eq!(
        fleet
            .allocate(&roster(1), &eu(), std::slice::from_ref(&mute))
            .as_ref(),
        Ok(good)
    );

    assert_eq!(allocate(&fleet, 2), Err(AllocationError::NoCapacity));
    site.wait(15);
    assert_eq!(allocate(&fleet, 2), Ok(mute));
}

#[test]
fn a_server_listed_twice_is_refused() {
    let (_desk, server) = open_desk(DeskConfig::default());
    let mut alias = server.clone();
    alias.name = "alias".into();
    assert_eq!(
        Fleet::new(&key(), [(server, 1), (alias, 1)])
            .unwrap_err()
            .name,
        "alias"
    );
}

#[test]
fn a_server_with_a_tag_hosts_only_matches_with_that_value() {
    let servers = [(1, "1.8"), (2, "1.9")].map(|(port, build)| {
        let server = server_at(([127, 0, 0, 1], port).into());
        (server.with_tag("build", build), 8)
    });
    let fleet = Fleet::new(&key(), servers).unwrap();
    let name = |roster: Roster| fleet.allocate(&roster, &eu(), &[]).map(|it| it.name);
    let none = Err(AllocationError::Misconfigured(
        "no game server in eu has the tags of the match".into(),
    ));
    for match_id in 0..4 {
        assert_eq!(name(roster_on_build(match_id, "1.9")).unwrap(), "eu-2");
    }
    assert_eq!(name(roster_on_build(4, "2.0")), none);
    assert_eq!(name(roster(5)), none);

    let with_players_on = |builds: [&str; 2]| {
        let mut roster = roster(6);
        for (player, build) in roster.teams[0].iter().zip(builds) {
            let tags = [("build".into(), vec![build.into()])];
            roster.tags.insert(player.clone(), tags.into());
        }
        name(roster)
    };
    assert_eq!(with_players_on(["1.8", "1.8"]).unwrap(), "eu-1");
    assert_eq!(with_players_on(["1.8", "1.9"]), none);
}
