//! A few trades on a memory database, and ways to tamper with it.

use std::time::Duration;

use crate::{
    audit::{Finding, check, prune},
    party::records::{SAVES, Save},
    prelude::*,
    store::{Access, Changes, Record, Session, StoreError, Table},
    testing::{TestApp, TestBed},
    trade::{AdminAction, AdminRequest, Delivery, Pool},
};

pub const MINUTE: Duration = Duration::from_secs(60);

/// Ash and Misty have traded. Brock's result from the pool is unclaimed, and Gary is queued.
pub struct Scene {
    pub app: TestApp,
    pub pikachu: PokemonId,
    pub onix: PokemonId,
    pub eevee: PokemonId,
    pub untraded: PokemonId,
}

pub fn start(bed: &TestBed) -> TestApp {
    bed.start(|app| {
        let mut main = Channel::new("main".parse().unwrap());
        main.cooldown_seconds = 0.0;
        let mut pooled = Channel::new("pooled".parse().unwrap());
        (pooled.pool_id, pooled.delivery) = (Some("pool".parse().unwrap()), Delivery::OnClaim);
        let channels = Channels::default().with_channel(main).with_channel(pooled);
        let channels = channels.with_pool(Pool::new("pool".parse().unwrap(), ["ditto"]));
        app.add_plugins((TradePlugin::new(channels), PartyPlugin::default()));
    })
}

pub fn offer(app: &mut TestApp, player: &str, species: &str, channel: &str) -> PokemonId {
    let player = app.join(player);
    let id = app.give(player, species);
    app.send(TradeRequest::submit(player, id.clone()).in_channel(channel.parse().unwrap()));
    id
}

pub fn id(player: &str) -> PlayerId {
    player.parse().unwrap()
}

impl Scene {
    pub fn new() -> Self {
        let mut app = start(&TestBed::default());
        let pikachu = offer(&mut app, "ash", "pikachu", "main");
        offer(&mut app, "misty", "staryu", "main");
        let onix = offer(&mut app, "brock", "onix", "pooled");
        let eevee = offer(&mut app, "gary", "eevee", "main");
        let ash = app.join("ash");
        let untraded = app.give(ash, "pidgey");
        Self {
            app,
            pikachu,
            onix,
            eevee,
            untraded,
        }
    }

    pub fn database(&self) -> &Database {
        self.app.bed().database()
    }

    pub fn session(&self) -> Session {
        Session::new(self.database().clone(), Access::Write)
    }

    pub fn rows<T: serde::de::DeserializeOwned>(&self, table: &Table<T>) -> Vec<Record<T>> {
        let mut rows = Vec::new();
        self.session()
            .read(|tx| tx.scan(table, |row| rows.push(row)))
            .unwrap();
        rows
    }

    pub fn tamper(&self, make: impl FnOnce(&mut Changes)) {
        let mut changes = Changes::default();
        make(&mut changes);
        self.session().write(|tx| tx.apply(changes)).unwrap();
    }

    pub fn save(&self, player: &str) -> Save {
        self.session()
            .read(|tx| tx.get(&SAVES, [player]))
            .unwrap()
            .remove(0)
            .value
    }

    pub fn edit_save(&self, player: &str, edit: impl FnOnce(&mut Save)) {
        let mut save = self.save(player);
        edit(&mut save);
        self.tamper(|c| c.raise(&SAVES, player, 999, &save));
    }

    pub fn admin(&mut self, action: AdminAction) {
        self.app.send(AdminRequest::new("oak", action));
    }

    pub fn prune_all(&mut self) -> Result<u64, StoreError> {
        self.app.advance(MINUTE);
        prune(self.database(), self.app.bed().clock().now())
    }

    /// What the audit finds, which must be the same once the events are pruned.
    pub fn findings(&mut self) -> Vec<Finding> {
        let findings = check(self.database()).unwrap().findings;
        assert!(self.prune_all().unwrap() > 0);
        assert_eq!(check(self.database()).unwrap().findings, findings);
        findings
    }

    #[track_caller]
    pub fn expect_mismatch_naming(&mut self, name: impl ToString) {
        let findings = self.findings();
        let names_it = |finding: &Finding| matches!(finding, Finding::Mismatch { detail } if detail.contains(&name.to_string()));
        assert!(findings.iter().any(names_it), "{findings:?}");
    }
}
