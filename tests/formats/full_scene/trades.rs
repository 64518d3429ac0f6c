//! The full scene's trading: by players on its nodes, by a game over HTTP, and by an admin.

use std::{collections::BTreeSet, io::Write, net::TcpStream, time::Duration};

use bevy_app::App;
use bevy_wonder::{
    audit,
    inspect::{Action, Inspector},
    prelude::*,
    testing::{TestApp, TestBed},
    trade::{AdminAction, ChannelId, PoolFilter, TradeEvent},
};
use serde_json::{Value, json};

use super::{Cluster, act};
use crate::{
    client::{API_KEY, eventually},
    embedded_gateway::{Address, call},
    scene::{PAYLOAD, id},
    sql,
};

/// A rule keeps the entries of `shelf` from meeting.
const CHANNELS: &str = r#"(
    max_queued_per_player_per_channel: 9,
    channels: [
        (id: "shelf", cooldown_seconds: 0, max_level: 50, allow_shinies: false,
            allow_legendaries: false, allow_mythicals: false, blocked_species: ["rattata"],
            blocked_aspects: ["egg"], blocked_labels: ["baby"]),
        (id: "swap", cooldown_seconds: 0),
        (id: "closed"),
        (id: "weekend", open: ["Sat"]),
        (id: "vip", permission: "wonder.vip", cooldown_seconds: 0),
        (id: "tiny", queue_capacity: 1, max_queued_per_player: 1),
        (id: "slow", cooldown_seconds: 9000),
        (id: "daily", daily_limit: 1),
        (id: "brief", max_wait_seconds: 60),
        (id: "gts", cooldown_seconds: 0, wishes: true),
        (id: "secret", cooldown_seconds: 0, pool_id: "wild", delivery: OnClaim,
            pity: (labels: ["shiny"], after: 9)),
    ],
    pools: [
        (id: "wild", seeds: ["ditto"]),
        (id: "spare", seeds: ["zubat"]),
        (id: "fresh", generate: (count: 2, species: ["abra", "zubat"]), max_per_species: 1,
            max_age_seconds: 200),
    ],
)"#;

const WISH: &str = "lapras level=10-30 shiny=false";

fn channels() -> Channels {
    Channels::from_ron(CHANNELS).unwrap()
}

pub fn plugin(app: &mut App) {
    app.add_plugins(TradePlugin::new(channels()))
        .add_pair_rule(|_, older, _| older.channel.as_str() != "shelf")
        .add_offer_rule(|_, offered| match &*offered.pokemon.species {
            "gastly" => Err("no ghosts".into()),
            _ => Ok(()),
        });
}

/// Its trade evolution changes a result on delivery.
pub fn parties() -> PartyPlugin {
    PartyPlugin::default().on_receive(|pokemon, _| {
        if pokemon.species == "kadabra" {
            pokemon.species = "alakazam".into();
        }
    })
}

/// A Pokemon with every optional field, whose id is its species.
fn pokemon(species: &str) -> Pokemon {
    let mut pokemon = Pokemon::new(id(species), species, 12).with_payload(7, PAYLOAD);
    (pokemon.nickname, pokemon.shiny) = (Some("Flabébé's ⚡".into()), species == "dratini");
    (pokemon.labels, pokemon.aspects) = (vec!["event".into()], vec!["tall".into()]);
    pokemon
}

/// Gives the player that Pokemon, and the request that offers it.
fn offering(app: &mut TestApp, player: &str, species: &str, channel: &str) -> TradeRequest {
    let player = app.join(player);
    let mut trainer = app.world_mut().get_mut::<Trainer>(player).unwrap();
    trainer.give(pokemon(species)).unwrap();
    TradeRequest::submit(player, id(species)).in_channel(id(channel))
}

fn offer(app: &mut TestApp, player: &str, species: &str, channel: &str) {
    let request = offering(app, player, species, channel);
    app.send(request);
}

/// An offer of an Eevee that has the offer's id. `changes` replaces fields of it or of the offer.
fn remote_offer(offer: &str, channel: &str, changes: &Value) -> Value {
    let payload = json!({"version": 7, "bytes": "AP8iCg=="});
    let pokemon = json!({"id": offer, "species": "eevee", "level": 5, "payload": payload});
    let mut body = json!({"player": "remote", "channel": channel, "pokemon": pokemon});
    for (key, value) in changes.as_object().into_iter().flatten() {
        match key.as_str() {
            "player" | "wish" | "meta" | "permissions" => body[key] = value.clone(),
            _ => body["pokemon"][key] = value.clone(),
        }
    }
    body
}

fn put(app: &mut TestApp, offer: &str, channel: &str, changes: Value) -> Value {
    let body = remote_offer(offer, channel, &changes);
    call(app, |api| {
        api.put(&format!("/v1/offers/{offer}"), body).ok()
    })
}

fn step(app: &mut TestApp, offer: &str, step: &str) -> u16 {
    let path = format!("/v1/offers/{offer}/{step}");
    call(app, |api| api.post(&path, json!({})).status)
}

fn read(app: &mut TestApp, offer: &str) -> Value {
    call(app, |api| api.get(&format!("/v1/offers/{offer}")).ok())
}

/// Offers that the coordinator turns away. The id of each is the code of its refusal.
fn refused_offers() -> [(&'static str, &'static str, Value); 21] {
    [
        ("banned", "shelf", json!({"player": "giovanni"})),
        ("unknown_channel", "nowhere", json!({})),
        ("channel_disabled", "closed", json!({})),
        ("channel_closed", "weekend", json!({})),
        ("no_permission", "vip", json!({})),
        ("too_many_queued", "tiny", json!({})),
        ("queue_full", "tiny", json!({"player": "other"})),
        ("daily_limit", "daily", json!({})),
        ("cooldown", "slow", json!({})),
        ("too_large", "shelf", json!({"nickname": "x".repeat(257)})),
        ("untradeable", "shelf", json!({"tradeable": false})),
        ("duplicate", "shelf", json!({"id": "in-tiny"})),
        ("wish", "gts", json!({"wish": "eevie"})),
        ("wishes_disabled", "shelf", json!({"wish": "eevee"})),
        ("level", "shelf", json!({"level": 51})),
        ("species", "shelf", json!({"species": "rattata"})),
        ("shiny", "shelf", json!({"shiny": true})),
        ("legendary", "shelf", json!({"species": "mewtwo"})),
        ("mythical", "shelf", json!({"species": "mew"})),
        ("aspect", "shelf", json!({"aspects": ["egg"]})),
        ("label", "shelf", json!({"species": "pichu"})),
    ]
}

/// What the audit's checkpoint stands for.
pub fn write_pruned_past(app: &mut TestApp) {
    for channel in ["tiny", "slow", "daily"] {
        put(app, &format!("in-{channel}"), channel, json!({}));
    }
    put(app, "forgotten", "swap", json!({}));
    assert_eq!(step(app, "forgotten", "cancel"), 200);
    assert_eq!(step(app, "forgotten", "settle"), 200);
    let bed = app.bed();
    let soon = bed.clock().now() + Duration::from_millis(1);
    audit::prune(bed.database(), soon).unwrap();
    audit::prune_history(bed.database(), soon).unwrap();
}

pub fn write_past(app: &mut TestApp) {
    write_admin_actions(app);
    for (offer, channel, changes) in refused_offers() {
        put(app, offer, channel, changes);
    }
    // Until then the audit would find its Pokemon under two tickets.
    assert_eq!(step(app, "duplicate", "settle"), 200);
    put(app, "rule", "shelf", json!({"species": "gastly"}));
    put(app, "counted", "daily", json!({"player": "other"}));
    put(app, "outwaited", "brief", json!({}));

    let mut laxer = channels().with_channel(Channel::new(id("seasonal")));
    (laxer.channels[0].max_level, laxer.allow_cancel_queued) = (100, false);
    app.insert_resource(laxer);
    app.settle();
    put(app, "outlawed", "shelf", json!({"level": 99}));
    put(app, "homeless", "seasonal", json!({}));
    assert_eq!(step(app, "homeless", "cancel"), 409);
    app.insert_resource(channels());
    app.settle();

    offer(app, "sabrina", "kadabra", "swap");
    offer(app, "surge", "voltorb", "swap");
    let unoffered = offering(app, "surge", "pichu", "swap");
    app.settle();
    let mut trainer = app
        .world_mut()
        .get_mut::<Trainer>(unoffered.player)
        .unwrap();
    trainer.release(&id("pichu")).unwrap();
    let wishing = offering(app, "lance", "dratini", "gts");
    app.send(wishing.wanting(id(WISH)));

    for offer in ["settled", "revealed", "to-settle", "to-claim", "hidden"] {
        put(app, offer, "secret", json!({}));
    }
    for offer in ["settled", "revealed", "to-settle"] {
        assert_eq!(step(app, offer, "claim"), 200);
    }
    assert_eq!(step(app, "settled", "settle"), 200);
    put(app, "to-cancel", "shelf", json!({}));
    for offer in ["withdrawn", "overtaken"] {
        assert_eq!(step(app, offer, "cancel"), 202);
    }
    put(app, "overtaken", "shelf", json!({}));
}

fn write_admin_actions(app: &mut TestApp) {
    use AdminAction::*;

    put(app, "hurried", "slow", json!({"player": "hasty"}));
    put(app, "sent-back", "shelf", json!({}));
    let spare = Inspector::new(app.bed().database().clone()).pool(Some(&id("spare")));
    let mut zubats = PoolFilter::default();
    zubats.species = Some("zubat".into());
    for action in [
        ReturnEntry(id("sent-back")),
        ResetCooldown(id("hasty"), Some(id("slow"))),
        RemoveFromPool(spare.unwrap()[0].pokemon.id.clone()),
        ReseedPool(id("spare")),
        AddToPool(id("spare"), "lapras level=30".into()),
        PreviewClearPool(id("spare"), zubats.clone()),
        ClearPool(id("spare"), zubats),
        AddToPool(id("fresh"), "abra".into()),
        Resume(id("closed")),
        Pause(id("closed")),
        Pause(id("nowhere")),
        Ban(id("giovanni"), Some("theft".into())),
        Ban(id("meowth"), None),
        Unban(id("meowth")),
        Link(id("jessie"), id("james")),
        Link(id("jessie"), id("meowth")),
        Unlink(id("meowth")),
        Reload,
    ] {
        act(app, action);
    }
}

pub fn write_present(cluster: &mut Cluster) {
    offer(&mut cluster.worker, "koga", "koffing", "shelf");
    offer(&mut cluster.worker, "janine", "venonat", "shelf");
    cluster.settle();
    // The worker has not heard that the entry is gone when its player cancels.
    let janine = cluster.worker.join("janine");
    act(
        &mut cluster.coordinator,
        AdminAction::ReturnEntry(id("venonat")),
    );
    cluster.worker.send(TradeRequest::cancel(janine));
    cluster.settle();

    // This trade's result is left for the worker to deliver.
    offer(&mut cluster.worker, "blaine", "growlithe", "swap");
    cluster.settle();
    let kadabra = json!({"species": "kadabra"});
    put(&mut cluster.coordinator, "evolving", "swap", kadabra);
}

pub fn leave_requests(Cluster { worker, url, .. }: &mut Cluster) {
    let koga = worker.join("koga");
    worker.send(TradeRequest::cancel(koga));
    let wishing = offering(worker, "clair", "horsea", "gts");
    let mut meta = PlayerMeta::default();
    meta.set("wonder.daily_limit", "3");
    worker.world_mut().entity_mut(wishing.player).insert(meta);
    worker.send(wishing.wanting(id("seel")));
    act(worker, AdminAction::Ban(id("archer"), None));

    let rights = json!({"permissions": ["wonder.vip"], "meta": {"wonder.cooldown": "77"}});
    for (method, path, body) in [
        ("PUT", "late", remote_offer("late", "vip", &rights)),
        ("POST", "to-cancel/cancel", json!({})),
        ("POST", "to-claim/claim", json!({})),
        ("POST", "to-settle/settle", json!({})),
    ] {
        // No answer will come, so the database must show that the request has been sent.
        let (rows, body) = (sql::trade_request_rows(url), body.to_string());
        let mut caller = TcpStream::connect(worker.world().resource::<Address>().0).unwrap();
        let request = format!(
            "{method} /v1/offers/{path} HTTP/1.1\r\nHost: wonder\r\n\
             Authorization: Bearer {API_KEY}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        caller.write_all(request.as_bytes()).unwrap();
        eventually("the request is stored", || {
            worker.settle();
            (sql::trade_request_rows(url) > rows).then_some(())
        });
    }
}

/// What tools read, before any node has run.
pub fn expect_stored(bed: &TestBed) {
    let mut inspector = Inspector::new(bed.database().clone());
    let status = inspector.status().unwrap();
    assert_eq!(status.banned, [id::<PlayerId>("giovanni")]);
    assert!(status.channels[&id::<ChannelId>("closed")].paused);
    let mut player = |name| inspector.player(&id(name), bed.clock().now(), 0).unwrap();
    let ban = player("giovanni").ban.unwrap();
    assert_eq!((&*ban.by, ban.reason.as_deref()), ("oak", Some("theft")));
    assert_eq!(player("jessie").linked, [id::<PlayerId>("james")]);
    let remote = player("remote");
    assert_eq!(Vec::from_iter(remote.unlucky_draws.into_values()), [5]);
    let counts = remote.daily.values().map(|it| (it.offers, it.limit));
    assert_eq!(Vec::from_iter(counts), [(1, Some(1))]);
    let waiting = player("lance").tickets.remove(0);
    assert_eq!(*waiting.offered, pokemon("dratini"));
    assert_eq!(waiting.wish, Some(id(WISH)));

    let spare = inspector.pool(Some(&id("spare"))).unwrap();
    let spare = spare
        .iter()
        .map(|it| (&*it.pokemon.species, it.pokemon.level));
    assert_eq!(Vec::from_iter(spare), [("lapras", 30)]);
    let wild = inspector.pool(Some(&id("wild"))).unwrap().remove(0);
    assert_eq!(wild.depositor, Some(id("remote")));

    let mut outcomes = BTreeSet::new();
    for recorded in inspector.events(0, 9999).unwrap() {
        if let TradeEvent::Administered(told) = recorded.event {
            assert_eq!(inspector.report(told.request.id).unwrap().unwrap(), *told);
            if let Some(report) = inspector.action_report(told.request.id).unwrap() {
                assert_eq!(
                    report.request.action,
                    Action::from(told.request.action.clone())
                );
                outcomes.insert(report.outcome());
            }
        }
    }
    assert_eq!(Vec::from_iter(outcomes), ["done", "dry_run", "refused"]);
}

pub fn expect_work_to_go_on(app: &mut TestApp) {
    expect_remote_offers(app);

    let refused = app.record::<TradeRefused>();
    offer(app, "archer", "houndour", "swap");
    assert_eq!(refused.take()[0].reason, Refusal::Banned);

    offer(app, "lorelei", "lapras", "gts");
    for (player, expected) in [
        ("lance", "lapras"),
        ("lorelei", "dratini"),
        ("sabrina", "voltorb"),
        ("koga", "koffing"),
    ] {
        assert_eq!(party(app, player), [pokemon(expected)], "{player}");
    }
    for player in ["surge", "blaine"] {
        assert_eq!(party(app, player)[0].species, "alakazam");
    }
    let mut inspector = Inspector::new(app.bed().database().clone());
    let now = app.bed().clock().now();
    let clair = inspector.player(&id("clair"), now, 0).unwrap();
    assert_eq!(clair.tickets[0].wish, Some(id("seel")));
    assert_eq!(clair.daily.values().next().unwrap().limit, Some(3));
    assert_eq!(inspector.player(&id("blaine"), now, 0).unwrap().tickets, []);
}

fn party(app: &mut TestApp, player: &str) -> Vec<Pokemon> {
    let player = app.join(player);
    app.world().get::<Trainer>(player).unwrap().party().into()
}

fn expect_remote_offers(app: &mut TestApp) {
    // Sent again, an offer is known by its id and its digest.
    for (offer, channel, changes) in refused_offers() {
        assert_eq!(put(app, offer, channel, changes)["reason"], offer);
    }
    for (offer, expected) in [
        ("forgotten", "settled"),
        ("in-tiny", "queued"),
        ("rule", "ready refusal rule"),
        ("sent-back", "ready return admin"),
        ("outwaited", "ready return waited_too_long"),
        ("outlawed", "ready return rules_changed"),
        ("homeless", "ready return channel_removed"),
        ("overtaken", "ready cancel"),
        ("evolving", "ready player_trade"),
        ("settled", "settled pool_trade"),
        ("revealed", "ready pool_trade"),
        ("late", "queued"),
        ("to-cancel", "ready cancel"),
        ("to-claim", "ready pool_trade"),
        ("to-settle", "settled pool_trade"),
    ] {
        let found = read(app, offer);
        let parts = ["status", "cause", "reason"].map(|key| found[key].as_str());
        let story = Vec::from_iter(parts.into_iter().flatten()).join(" ");
        assert_eq!(story, expected, "{found}");
    }
    let is_shown = |offer| read(app, offer)["received"].is_object();
    assert_eq!(
        ["hidden", "revealed", "to-claim"].map(is_shown),
        [false, true, true]
    );
    let payload = &read(app, "evolving")["received"]["payload"];
    assert_eq!(*payload, json!({"version": 7, "bytes": "AP8iCg=="}));
    assert_eq!(put(app, "withdrawn", "shelf", json!({}))["cause"], "cancel");
    let rights = json!({"permissions": ["wonder.vip"]});
    for (channel, reason) in [
        ("slow", "cooldown"),
        ("vip", "cooldown"),
        ("daily", "daily_limit"),
    ] {
        let again = put(app, &format!("again-{channel}"), channel, rights.clone());
        assert_eq!(again["reason"], reason, "{again}");
    }
}
