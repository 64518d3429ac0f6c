//! A year of the manual's community config, with floods of junk and second accounts.

use std::{collections::BTreeMap, fs, time::Duration};

use bevy_wonder::{
    Timestamp, audit,
    prelude::*,
    testing::TestBed,
    trade::{AdminAction, TradeEvent},
};
use tempfile::TempDir;

use crate::table::{Table, channel, player};

const CONFIG: &str = include_str!("../../examples/community/channels.ron");
const DAY: Duration = Duration::from_secs(86_400);
const KEPT_DAYS: u32 = 28;
const SPECIES: [&str; 7] = [
    "pidgey", "rattata", "zubat", "eevee", "abra", "onix", "gastly",
];

struct Server {
    table: Table,
    folder: TempDir,
    next_id: u64,
    /// When each deposit joined the pool.
    deposited_at: BTreeMap<PokemonId, Timestamp>,
    /// How many deposits ended in each way, and how many offers were refused for each reason.
    counts: BTreeMap<&'static str, usize>,
}

impl Server {
    fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let bed =
            TestBed::default().with_database(Database::sqlite(folder.path().join("wonder.db")));
        let table = Table::around(bed.start(|app| {
            let trading = TradePlugin::new(Channels::from_ron(CONFIG).unwrap());
            app.add_plugins((trading, PartyPlugin::default()));
        }));
        let (deposited_at, counts) = Default::default();
        Self {
            table,
            folder,
            next_id: 0,
            deposited_at,
            counts,
        }
    }

    /// The players each catch a Pokemon and offer it at once. Of what they held, they keep one.
    fn offer(&mut self, id: &str, offers: &[(&str, &str, Option<&str>)]) {
        let mut requests = Vec::new();
        for (name, species, wish) in offers {
            self.next_id += 1;
            let mut trainer = self.table.trainer(name);
            if trainer.party().is_empty() {
                let starter = Pokemon::new(name.parse().unwrap(), "pikachu", 5);
                trainer.give(starter).unwrap();
            }
            for old in trainer.party().to_vec().split_off(1) {
                trainer.release(&old.id);
            }
            trainer
                .give(Pokemon::new(self.next_id.into(), *species, 10))
                .unwrap();
            let mut request = TradeRequest::submit(self.table.join(name), self.next_id.into());
            request.wish = wish.map(|wish| wish.parse().unwrap());
            requests.push(request.in_channel(channel(id)));
        }
        self.table.world_mut().write_message_batch(requests);
        self.table.settle();
        // Long enough for the pool's wait and for a cooldown.
        self.table.bed().clock().advance(Duration::from_secs(120));
        self.table.settle();
    }

    fn live_a_day(&mut self, day: usize) {
        let species = |offset: usize| SPECIES[(day + offset) % SPECIES.len()];
        self.offer(
            "main",
            &[
                ("ash", species(0), None),
                ("misty", species(1), None),
                ("brock", species(2), None),
            ],
        );
        // Friday at noon is too early, and Saturday is not.
        if [1, 2].contains(&(day % 7)) {
            self.offer("weekend", &[("misty", species(3), None)]);
        }
        if day % 7 == 4 {
            self.offer(
                "gts",
                &[
                    ("ash", species(0), Some(species(1))),
                    ("may", species(1), Some(species(0))),
                ],
            );
            // Gary tries to hand a Pokemon to his second account.
            self.offer(
                "main",
                &[("gary", "dratini", None), ("gary-alt", "caterpie", None)],
            );
        }
        if day % 30 == 5 {
            (0..24).for_each(|_| self.offer("main", &[("jessie", "magikarp", None)]));
            (0..20).for_each(|_| self.offer("main", &[("jessie-alt", "magikarp", None)]));
        }
    }

    fn check_the_days_trades(&mut self) {
        for recorded in self.table.recorded.take() {
            let TradeEvent::Ready(outcome) = recorded.event else {
                continue;
            };
            *self.counts.entry(outcome.cause.code()).or_default() += 1;
            let giver = match &outcome.cause {
                Cause::PlayerTrade { partner, .. } => Some(partner),
                Cause::PoolTrade { depositor, .. } => {
                    if let Some(since) = self.deposited_at.remove(&outcome.received.id) {
                        let rested = (outcome.decided_at - since).as_secs();
                        assert!((600..=8 * 86_400).contains(&rested), "{outcome:?}");
                    }
                    self.deposited_at
                        .insert(outcome.sent.id.clone(), outcome.decided_at);
                    depositor.as_ref()
                }
                _ => None,
            };
            let is_gary = |player: &PlayerId| player.as_str().starts_with("gary");
            assert!(
                !(is_gary(&outcome.player) && giver.is_some_and(is_gary)),
                "{outcome:?}"
            );
        }
        for code in self.table.refusals() {
            *self.counts.entry(code).or_default() += 1;
        }
    }

    fn assert_pool_is_varied(&mut self) {
        let pooled = self.table.pooled();
        let groups = Vec::from_iter(pooled.chunk_by(|a, b| a == b).map(<[_]>::len));
        assert_eq!(pooled.len(), 300);
        assert!(
            groups.len() > 230 && groups.iter().all(|count| *count <= 3),
            "{pooled:?}"
        );
    }

    /// The size of a compact copy of the database.
    fn bytes(&self) -> u64 {
        let copy = self.folder.path().join("copy.db");
        self.table.bed().database().back_up(&copy).unwrap();
        let bytes = fs::metadata(&copy).unwrap().len();
        fs::remove_file(copy).unwrap();
        bytes
    }
}

#[test]
#[ignore = "it takes a while"]
fn a_year_leaves_the_pool_varied_the_audit_clean_and_the_database_no_larger() {
    let mut server = Server::start();
    let (clock, database) = (
        server.table.bed().clock().clone(),
        server.table.bed().database().clone(),
    );
    server
        .table
        .administer(AdminAction::Link(player("gary"), player("gary-alt")))
        .unwrap();
    let (first_noon, mut sizes) = (clock.now() + DAY / 2, Vec::new());
    for day in 0..365 {
        clock.set(first_noon + DAY * day);
        server.live_a_day(day as usize);
        server.check_the_days_trades();
        if day % 30 == 5 {
            server.assert_pool_is_varied();
        }
        if day % KEPT_DAYS == 0 && day > 0 {
            audit::prune_history(&database, first_noon + DAY * (day - KEPT_DAYS)).unwrap();
            server.table.assert_audit_is_clean();
            sizes.push(server.bytes());
            server.table.restart();
        }
    }
    println!("{:?}\nbytes after each pruning: {sizes:?}", server.counts);
    assert_eq!(
        (
            server.counts["channel_closed"],
            server.counts["daily_limit"]
        ),
        (52, 12 * 4)
    );
    assert!(server.counts["pool_trade"] > 900 && server.counts["player_trade"] > 800);
    assert!(sizes.iter().all(|size| *size < sizes[1] * 6 / 5));
}
