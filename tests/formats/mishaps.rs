//! The records that the main scene never comes to: rollbacks, used pings and game servers.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use base64::prelude::*;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    Clock, RegionId,
    beacon::{PingRefusal, PingVerifier},
    handoff::*,
    matchmaking::*,
    prelude::*,
    testing::{TestApp, TestBed},
    trade::{AdminAction, AdminRequest, TraderStatus},
};
use parking_lot::Mutex;
use uuid::Uuid;

use crate::{
    bags::{self, load_first_save},
    scene::{find, id},
};

const PLATFORM: &str = "wonder-public:cEjo-FYxF4jnskR-ByeLR4w_PIna7eo-GOelCHqEi14";
/// As a client signed it for `ash`: `eu` in 24 ms, through the relay `paris`.
const SIGNED_PINGS: &str = "\
    AQFwSOj4Zj8BM440MDx/vlIHZRPM/a7KioDd8tSIDbu+gp7CjUBgktt2mwEAAANhc2j+lS+eaAau0bdT5wFzHedlgtR5\
    puSvkpGZAePT9Suco0S1YrcHuQCPfiqVMCyJwHnncR+WwrUycdzXgb0zxNsGYJLbdpsBAAACJ7ZDGkmZ/AEBAmV18AAP\
    AAAFcGFyaXPbtw/JRpAzI8VB1hik1k6OwW1UH1sKhAijU02HjvjYktYCwjaHDQS4KtaA8V6UXiF6tLXcWlKRxUr8mUHU\
    qKgC";

/// The names of the servers that an App has tried to release.
pub type Releases = Arc<Mutex<Vec<String>>>;

/// A fleet whose servers take any roster and never answer a release.
struct Stubborn {
    fleet: Fleet,
    releases: Releases,
}

impl Allocator for Stubborn {
    fn allocate(
        &self,
        roster: &Roster,
        region: &RegionId,
        failed: &[GameServer],
    ) -> Result<GameServer, AllocationError> {
        self.fleet.allocate(roster, region, failed)
    }

    fn confirm(&self, _: &Roster, _: &GameServer) -> Result<(), AllocationError> {
        Ok(())
    }

    fn release(&self, _: Uuid, server: &GameServer) -> Result<(), AllocationError> {
        self.releases.lock().push(server.name.clone());
        Err(AllocationError::TimedOut)
    }

    fn use_book(&mut self, book: Arc<dyn LeaseBook>) {
        self.fleet.use_book(book);
    }
}

/// A hand-off to servers named `eu-1` and the like, each with room for this many matches.
pub fn handoff(clock: &Clock, regions: &[(&str, usize)], releases: Releases) -> HandoffPlugin {
    let key = SharedKey::generate();
    let servers = (9..).zip(regions).map(|(port, &(region, capacity))| {
        let address = SocketAddr::from(([127, 0, 0, 1], port));
        let server = GameServer::new(format!("{region}-1"), id(region), address, address);
        (server, capacity)
    });
    let fleet = (Fleet::new(&key, servers).unwrap()).with_clock(clock.clone());
    HandoffPlugin::new(Stubborn { fleet, releases }, NetcodeMinter::new(&key, 7))
}

pub fn verifier(clock: &Clock) -> PingVerifier {
    PingVerifier::new([id(PLATFORM)]).with_clock(clock.clone())
}

fn start(bed: &TestBed) -> (TestApp, Releases) {
    let (clock, releases) = (bed.clock().clone(), Releases::default());
    let shared = releases.clone();
    let app = bed.start(move |app| {
        let mut queue = Queue::new(id("duel"), 2, 1);
        queue.weights.wait = 100_000.0;
        app.add_plugins((
            TradePlugin::new(Channels::default().with_channel(Channel::new(id("main")))),
            bags::plugin(),
            MatchmakingPlugin::new(Queues::new([queue]).unwrap()).with_verifier(verifier(&clock)),
            handoff(&clock, &[("eu", 1)], shared.clone()),
        ));
    });
    (app, releases)
}

/// A party with every optional field of format 1.
pub fn party(name: &str) -> Party {
    let mut player = Member::new(id(name), 1500.25, 80.5);
    let unsteady = RoundTrip::new(24.0).with_jitter(1.5).with_loss(0.01);
    player.rtts = [(id("eu"), unsteady), (id("us"), 95.0.into())]
        .into_iter()
        .collect();
    player.attributes = [("level", 7.0)].into_iter().collect();
    (player.platform, player.input) = (Platform::new("pc").ok(), InputDevice::new("pad").ok());
    let mut party = Party::new([player]);
    (party.same_input_only, party.same_platform_only) = (true, true);
    party.avoid = [id("gary")].into();
    party
}

fn ticket(name: &str) -> SubmitTicket {
    SubmitTicket::new(id(name), id("duel"), party(name))
}

pub fn signed_ticket(name: &str) -> SubmitTicket {
    let signed = BASE64_STANDARD.decode(SIGNED_PINGS).unwrap();
    SubmitTicket::new(id(name), id("duel"), party("ash")).with_signed_pings(&id("ash"), signed)
}

fn accept_rollback(app: &mut TestApp, name: &str) {
    let action = AdminAction::AcceptRollback(Some(id(name)));
    app.send(AdminRequest::new("oak", action));
}

pub fn status_with_first_save(app: &mut TestApp, name: &str, species: &str) -> TraderStatus {
    let player = load_first_save(app, name, species);
    let read = |In(player): In<Entity>, trading: Trading| trading.status(player);
    let status = app.world_mut().run_system_cached_with(read, player);
    status.unwrap()
}

pub fn write(url: &str) {
    let (app, _) = &mut start(&TestBed::default().with_database(id(url)));
    let traders = [("brock", "onix"), ("misty", "staryu"), ("erika", "oddish")];
    for (name, species) in traders {
        let player = load_first_save(app, name, species);
        app.send(TradeRequest::submit(player, id(species)));
    }
    for (name, species) in &traders[..2] {
        let player = load_first_save(app, name, species);
        app.leave(player);
    }
    accept_rollback(app, "brock");

    app.send(signed_ticket("signed"));
    app.send(ticket("red"));
    app.advance(Duration::from_secs(1));
    let game = find(app, "red").game.unwrap();
    app.send(ReportResult::new(game.queue.clone(), game.id, [0, 1]));
    app.send(ticket("blue"));
}

pub fn expect(database: Database) {
    let bed = TestBed::default().with_database(database);
    bed.clock().advance(Duration::from_secs(2));
    let (app, releases) = &mut start(&bed);
    assert_eq!(*releases.lock(), ["eu-1"], "the release is taken up again");

    // Neither player is here, so only the records can tell of the rollback and of the pardon.
    accept_rollback(app, "misty");
    let statuses = [("brock", "onix"), ("misty", "staryu"), ("erika", "oddish")]
        .map(|(name, species)| status_with_first_save(app, name, species));
    let (ready, rolled_back) = (TraderStatus::Ready, TraderStatus::RolledBack);
    assert_eq!(statuses, [ready, ready, rolled_back]);

    let changes = app.record::<TicketChanged>();
    app.send(signed_ticket("replayed"));
    let replayed = TicketRefusal::Pings(id("ash"), PingRefusal::Replayed);
    let status = changes.take().pop().unwrap().ticket.status().clone();
    assert_eq!(status, TicketStatus::Refused(replayed));

    assert_eq!(*find(app, "blue").ticket.unwrap().party(), party("blue"));
    let called_off = app.record::<MatchCalledOff>();
    app.send(ticket("green"));
    app.advance(Duration::from_secs(15));
    let reason = called_off.take().first().map(|it| it.reason);
    assert_eq!(reason, Some(CallOff::NoServer), "the lease still runs");
}
