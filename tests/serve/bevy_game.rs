//! A Bevy game that has its own storage, and adds the gateway.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    audit,
    prelude::*,
    testing::{TestApp, TestBed},
    trade::{AdminAction, AdminRequest},
};

use crate::{
    bags::{self, Bag},
    embedded_gateway,
    service::Client,
    trading::{CHANNELS, offer, story},
};

struct Game {
    app: TestApp,
}

impl Game {
    fn start() -> Self {
        let app = TestBed::default().start(|app: &mut App| {
            let trade = TradePlugin::new(Channels::from_ron(CHANNELS).unwrap());
            app.add_plugins((trade, bags::plugin(), embedded_gateway::plugin));
        });
        Self { app }
    }

    fn call(&mut self, call: impl FnOnce(&Client) -> serde_json::Value + Send) -> String {
        story(&embedded_gateway::call(&mut self.app, call))
    }

    fn submit(&mut self, player: Entity, species: &str, channel: &str) {
        let request = TradeRequest::submit(player, species.parse().unwrap());
        self.app.send(request.in_channel(channel.parse().unwrap()));
    }

    fn bag(&self, player: Entity) -> Vec<&str> {
        let bag = self.app.world().get::<Bag>(player).unwrap();
        bag.0.iter().map(|pokemon| pokemon.id.as_str()).collect()
    }
}

#[test]
fn both_sides_trade_with_each_other_and_deliver_only_their_own() {
    let mut game = Game::start();
    let misty = bags::load_first_save(&mut game.app, "misty", "staryu");
    game.call(|api| api.offer("1", offer("ash", "main", "abra")));
    game.submit(misty, "staryu", "main");
    assert_eq!(game.bag(misty), ["abra"]);

    // A save that lacks a ready ticket would settle it, if that were one of its own.
    let ash = bags::load_first_save(&mut game.app, "ash", "pidgey");
    game.submit(ash, "pidgey", "free");
    game.app.send(TradeRequest::cancel(ash));
    assert_eq!(game.bag(ash), ["pidgey"]);
    assert_eq!(
        game.call(|api| api.result("1")),
        "ready player_trade staryu"
    );
    let in_main = TradeRequest::submit(ash, "pidgey".parse().unwrap());
    assert!(matches!(
        in_main.dry_run(game.app.world()),
        Err(Refusal::Cooldown(_))
    ));
    assert_eq!(
        audit::check(game.app.bed().database()).unwrap().findings,
        []
    );
}

#[test]
fn a_rollback_locks_new_offers_out_and_its_acceptance_voids_none() {
    let mut game = Game::start();
    let ash = bags::load_first_save(&mut game.app, "ash", "pidgey");
    game.submit(ash, "pidgey", "free");
    game.call(|api| api.offer("1", offer("ash", "free", "abra")));
    let ash = bags::load_first_save(&mut game.app, "ash", "pidgey");
    let refused = game.call(|api| api.offer("2", offer("ash", "free", "zubat")));
    assert_eq!(refused, "ready refusal rolled_back zubat");
    game.call(|api| api.step("2", "settle").ok());

    game.app
        .send(AdminRequest::new("oak", AdminAction::AcceptRollback(None)));
    assert_eq!(game.call(|api| api.get("/v1/offers/1").ok()), "queued");
    assert_eq!(
        game.call(|api| api.step("1", "cancel").ok()),
        "ready cancel abra"
    );
    game.submit(ash, "pidgey", "free");
    assert_eq!(game.bag(ash), [""; 0]);
    assert_eq!(
        audit::check(game.app.bed().database()).unwrap().findings,
        []
    );
}
