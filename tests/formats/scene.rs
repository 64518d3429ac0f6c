//! A server that was killed in the midst of everything, and what its successor must find.

use std::{fmt::Debug, str::FromStr, time::Duration};

use bevy_app::App;
use bevy_wonder::{
    audit,
    inspect::{Inspector, send_admin_request},
    matchmaking::*,
    prelude::*,
    rules::{Published, Rollback, RuleModule},
    testing::{TestApp, TestBed},
    trade::{AdminAction, AdminRequest, Delivery, Pool, TradeEvent},
};

pub const PAYLOAD: [u8; 4] = [0, 0xFF, b'"', b'\n'];
pub const MODULE: &str = include_str!("rule.wat");
/// How long the scene takes.
pub const LENGTH: Duration = Duration::from_secs(20);

pub fn id<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

fn start(bed: &TestBed) -> TestApp {
    bed.start(build)
}

pub fn build(app: &mut App) {
    let mut pooled = Channel::new(id("pooled"));
    (pooled.pool_id, pooled.delivery) = (Some(id("pool")), Delivery::OnClaim);
    let channels = Channels::default()
        .with_channel(Channel::new(id("main")))
        .with_channel(Channel::new(id("closed")))
        .with_channel(pooled)
        .with_pool(Pool::new(id("pool"), ["ditto"]));
    let queues = [("duel", None), ("checked", Some(100.0))].map(|(name, ready_check)| {
        let mut queue = Queue::new(id(name), 2, 1);
        (queue.regions, queue.ready_check_seconds) = (vec![id("eu")], ready_check);
        queue.weights.wait = 100_000.0;
        queue
    });
    let matchmaking = MatchmakingPlugin::new(Queues::new(queues).unwrap());
    app.add_plugins((
        TradePlugin::new(channels),
        PartyPlugin::default(),
        matchmaking,
    ));
}

fn offer(app: &mut TestApp, player: &str, species: &str, channel: &str) {
    let player = app.join(player);
    let mut pokemon = Pokemon::new(id(species), species, 12).with_payload(7, PAYLOAD);
    pokemon.nickname = Some("Flabébé's ⚡".into());
    app.world_mut()
        .get_mut::<Trainer>(player)
        .unwrap()
        .give(pokemon)
        .unwrap();
    app.send(TradeRequest::submit(player, id(species)).in_channel(id(channel)));
}

fn enter(app: &mut TestApp, queue: &str, players: &[&str]) {
    for name in players {
        let party = Party::new([Member::with_stored_rating(id(name))]);
        app.send(SubmitTicket::new(id(name), id(queue), party));
    }
    app.advance(LENGTH / 5);
}

pub fn find(app: &mut TestApp, player: &str) -> TicketFound {
    let found = app.record::<TicketFound>();
    app.send(FindTicket::new(id(player)));
    found.take().remove(0)
}

pub fn ready_check(app: &mut TestApp, player: &str) -> uuid::Uuid {
    match find(app, player).ticket.unwrap().status() {
        TicketStatus::ReadyCheck { match_id, .. } => *match_id,
        other => panic!("{other:?}"),
    }
}

pub fn report(app: &mut TestApp, player: &str) {
    let game = find(app, player).game.unwrap();
    app.send(ReportResult::new(game.queue.clone(), game.id, [0, 1]));
}

pub fn write(url: &str) {
    let database: Database = id(url);
    let bed = TestBed::default().with_database(database.clone());
    let app = &mut start(&bed);
    offer(app, "ash", "pikachu", "main");
    offer(app, "misty", "staryu", "main");
    offer(app, "brock", "onix", "pooled");

    enter(app, "duel", &["red", "blue"]);
    report(app, "red");
    enter(app, "duel", &["gold", "silver"]);
    enter(app, "checked", &["quitter", "ruby"]);
    let declined = ready_check(app, "quitter");
    app.send(AnswerReadyCheck::decline(declined, id("quitter")));
    enter(app, "checked", &["sapphire"]);
    let half_accepted = ready_check(app, "ruby");
    app.send(AnswerReadyCheck::accept(half_accepted, id("ruby")));
    enter(app, "duel", &["lonely"]);

    audit::prune(&database, bed.clock().now()).unwrap();
    offer(app, "may", "torchic", "main");
    let may = app.join("may");
    app.send(TradeRequest::cancel(may));
    app.world_mut()
        .get_mut::<Trainer>(may)
        .unwrap()
        .release(&id("torchic"));
    offer(app, "gary", "eevee", "main");
    app.send(AdminRequest::new("oak", AdminAction::Pause(id("closed"))));
    let waiting = AdminRequest::new("oak", AdminAction::ResetCooldown(id("misty"), None));
    send_admin_request(&database, &waiting).unwrap();

    let module = RuleModule::compile(MODULE.as_bytes()).unwrap();
    let published = Published::new(database);
    published
        .publish(&id("fair"), &module, "first", bed.clock().now())
        .unwrap();
}

pub fn expect(database: Database) {
    let bed = TestBed::default().with_database(database.clone());
    bed.clock().advance(LENGTH);
    let app = &mut start(&bed);
    expect_trading(app, &database);
    expect_matchmaking(app);
    expect_rules(&database);

    // Sweeping reads every event of the queues.
    for _ in 0..3 {
        bed.clock().advance(Duration::from_secs(100_000));
        app.settle();
    }
    assert!(find(app, "red").ticket.is_none());
    assert_eq!(*app.world().resource::<StoreStatus>(), StoreStatus::Ready);
    assert_eq!(audit::check(&database).unwrap().findings, []);
}

fn expect_trading(app: &mut TestApp, database: &Database) {
    let report = audit::check(database).unwrap();
    assert_eq!(
        (report.pruned_events, report.pokemon, report.findings),
        (9, 5, vec![])
    );
    let mut inspector = Inspector::new(database.clone());
    assert_eq!(inspector.history(&id("ash")).unwrap().len(), 1);
    assert_eq!(
        inspector.pool(None).unwrap().len(),
        1,
        "it is not seeded again"
    );
    let events = inspector.events(0, 99).unwrap().into_iter();
    let reports = Vec::from_iter(events.filter_map(|recorded| match recorded.event {
        TradeEvent::Administered(report) => inspector.report(report.request.id).unwrap(),
        _ => None,
    }));
    assert_eq!(reports.len(), 2, "the waiting request is acted on");

    let refused = app.record::<TradeRefused>();
    offer(app, "ash", "pidgey", "closed");
    offer(app, "ash", "spearow", "main");
    offer(app, "misty", "psyduck", "main");
    let reasons = Vec::from_iter(refused.take().into_iter().map(|refused| refused.reason));
    assert_eq!(
        reasons,
        [
            Refusal::ChannelDisabled,
            Refusal::Cooldown(Duration::from_secs(40))
        ]
    );

    let [ash, misty, brock] = ["ash", "misty", "brock"].map(|name| app.join(name));
    app.send(TradeRequest::claim(brock));
    let party = |player| app.world().get::<Trainer>(player).unwrap().party();
    assert_eq!(party(brock)[0].species, "ditto");
    for (pokemon, species) in [(&party(ash)[0], "staryu"), (&party(misty)[1], "eevee")] {
        assert_eq!(
            (&*pokemon.species, &*pokemon.payload.bytes),
            (species, &PAYLOAD[..])
        );
        assert_eq!(pokemon.nickname.as_deref(), Some("Flabébé's ⚡"));
    }
}

pub fn expect_matchmaking(app: &mut TestApp) {
    let (ratings, rated) = (app.record::<RatingFound>(), app.record::<MatchRated>());
    app.send(FindRating::new(id("duel"), id("red")));
    assert_eq!(ratings.take()[0].rating.unwrap().games, 1);
    report(app, "gold");
    assert_eq!(rated.take().len(), 1);

    let found = app.record::<MatchFound>();
    let half_accepted = ready_check(app, "sapphire");
    app.send(AnswerReadyCheck::accept(half_accepted, id("sapphire")));
    let changes = app.record::<TicketChanged>();
    let again = Party::new([Member::with_stored_rating(id("quitter"))]);
    app.send(SubmitTicket::new(id("again"), id("duel"), again));
    let status = changes.take().pop().unwrap().ticket.status().clone();
    assert!(
        matches!(status, TicketStatus::Refused(TicketRefusal::Cooldown(..))),
        "{status:?}"
    );
    find(app, "lonely");
    enter(app, "duel", &["newcomer"]);
    assert_eq!(
        found.take().len(),
        2,
        "the ready check ends, and the waiting ticket is matched"
    );
}

fn expect_rules(database: &Database) {
    let published = Published::new(database.clone());
    let [version] = &published.list().unwrap()[..] else {
        panic!("one version was published")
    };
    let hash = RuleModule::compile(MODULE.as_bytes()).unwrap().hash();
    assert_eq!(
        (version.hash, &*version.note, version.current),
        (hash, "first", true)
    );
    assert_eq!(
        published.rollback(&id("fair"), Rollback::Previous),
        Ok(None)
    );
}
