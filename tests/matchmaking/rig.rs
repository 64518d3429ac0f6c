//! A node that remembers what it told the game.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::Duration,
};

use bevy_app::App;
use bevy_wonder::{
    PlayerId, Role, Timestamp,
    matchmaking::*,
    testing::{self, Recorder, TestApp, TestBed},
};

pub fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// Any id from its text.
pub fn id<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

/// A queue in one region that matches as soon as it may.
pub fn queue(name: &str, team_size: usize) -> Queue {
    let mut queue = Queue::new(id(name), 2, team_size);
    queue.regions = vec![id("eu")];
    queue.weights.wait = 100_000.0;
    queue
}

pub fn duel() -> Queue {
    queue("duel", 1)
}

/// A queue in one region that matches as soon as it may, with these further keys.
pub fn queue_with(name: &str, keys: &str) -> Queue {
    let weights = "weights: (wait: 100000, unmatched: 100000)";
    let text = format!(r#"(queues: [(id: "{name}", regions: ["eu"], {weights}, {keys})])"#);
    let queues = Queues::from_ron(text).unwrap();
    queues.get(&id(name)).unwrap().clone()
}

pub fn with_roles(mut player: Member, roles: &[&str]) -> Member {
    player.roles = roles.iter().map(|role| id(role)).collect();
    player
}

pub fn member(name: &str, mu: f64) -> Member {
    Member::new(id(name), mu, 100.0)
}

/// A ticket for one player, named after them.
pub fn solo(queue: &str, name: &str, mu: f64) -> SubmitTicket {
    ticket(queue, name, [member(name, mu)])
}

pub fn ticket(queue: &str, name: &str, players: impl IntoIterator<Item = Member>) -> SubmitTicket {
    SubmitTicket::new(id(name), id(queue), Party::new(players))
}

pub fn refused(why: impl Into<TicketRefusal>) -> TicketStatus {
    TicketStatus::Refused(why.into())
}

/// The tickets of a match, sorted.
pub fn names(game: &Match) -> Vec<&str> {
    let mut names: Vec<_> = game.tickets().map(|ticket| ticket.id.as_str()).collect();
    names.sort_unstable();
    names
}

pub struct Rig {
    app: TestApp,
    changes: Recorder<TicketChanged>,
    told: Vec<Ticket>,
    found: Recorder<MatchFound>,
    called_off: Recorder<MatchCalledOff>,
}

impl Rig {
    /// The only server.
    pub fn new(queues: impl IntoIterator<Item = Queue>) -> Self {
        Self::on(&TestBed::default(), Role::Local, queues)
    }

    pub fn on(bed: &TestBed, role: Role, queues: impl IntoIterator<Item = Queue>) -> Self {
        let queues = Queues::new(queues).unwrap();
        Self::with(&bed.clone().with_role(role), move |app| {
            app.add_plugins(MatchmakingPlugin::new(queues.clone()));
        })
    }

    pub fn with(bed: &TestBed, setup: impl Fn(&mut App) + 'static) -> Self {
        let mut app = bed.start(setup);
        Self {
            changes: app.record(),
            told: Vec::new(),
            found: app.record(),
            called_off: app.record(),
            app,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.bed().clock().now()
    }

    pub fn wait(&mut self, duration: u64) {
        self.advance(seconds(duration));
    }

    /// Everything that the game was told of this ticket.
    pub fn history(&mut self, name: &str) -> Vec<Ticket> {
        let news = self.changes.take().into_iter().map(|change| change.ticket);
        self.told.extend(news);
        let own = self.told.iter().filter(|it| it.id().as_str() == name);
        own.cloned().collect()
    }

    /// The ticket as the game last heard of it.
    #[track_caller]
    pub fn last(&mut self, name: &str) -> Ticket {
        self.history(name).pop().expect("the game was told of it")
    }

    #[track_caller]
    pub fn status(&mut self, name: &str) -> TicketStatus {
        self.last(name).status().clone()
    }

    /// The matches that have begun since the last call.
    pub fn matches(&self) -> Vec<Arc<Match>> {
        self.found.take().into_iter().map(|it| it.game).collect()
    }

    #[track_caller]
    pub fn one_match(&self) -> Arc<Match> {
        let [game] = self.matches().try_into().expect("exactly one match");
        game
    }

    pub fn call_offs(&self) -> Vec<CallOff> {
        self.called_off.take().iter().map(|it| it.reason).collect()
    }

    /// The ids of the ticket entities, sorted.
    pub fn live(&mut self) -> Vec<String> {
        let world = self.world_mut();
        let mut query = world.query::<&Ticket>();
        let mut ids: Vec<_> = query.iter(world).map(|it| it.id().to_string()).collect();
        ids.sort_unstable();
        ids
    }

    pub fn queue_status(&mut self, name: &str) -> QueueStatus {
        let world = self.world_mut();
        let mut query = world.query::<&QueueStatus>();
        let status = query.iter(world).find(|it| it.queue.as_str() == name);
        status.unwrap().clone()
    }

    pub fn find(&mut self, player: &str) -> TicketFound {
        let found = self.record::<TicketFound>();
        self.send(FindTicket::new(id::<PlayerId>(player)));
        found.take().remove(0)
    }

    pub fn set_queues(&mut self, queues: impl IntoIterator<Item = Queue>) {
        self.insert_resource(Queues::new(queues).unwrap());
        self.settle();
    }
}

impl Deref for Rig {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.app
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut TestApp {
        &mut self.app
    }
}

/// Runs a cluster, in steps that are short enough for its nodes to hear from each other.
pub fn run(nodes: &mut [&mut Rig], duration: u64) {
    let mut apps: Vec<_> = nodes.iter_mut().map(|rig| &mut rig.app).collect();
    testing::settle(&mut apps);
    for _ in 0..duration {
        apps[0].bed().clock().advance(seconds(1));
        testing::settle(&mut apps);
    }
}
