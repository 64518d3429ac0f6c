//! The Python example, also while it, the server and the database are killed at random moments.
//!
//! `WONDER_TEST_KILLS=100` makes that run longer.

use std::{
    collections::BTreeSet,
    env, fs,
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use bevy_wonder::inspect::Inspector;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use crate::{
    relay::Relay,
    service::{API_KEY, Service, Site, eventually},
    trading::{offer, with},
};

/// Offers go to another player or the pool, are cancelled, or come back by themselves.
const CHANNELS: &str = r#"(
    channels: [
        (id: "main", pool_id: "wild", pool_wait_seconds: 0.15),
        (id: "secret", delivery: OnClaim, max_wait_seconds: 0.3),
    ],
    pools: [(id: "wild", seeds: ["ditto", "mew"])],
)"#;
const PLAYERS: [&str; 3] = ["ash", "misty", "brock"];

fn python(site: &Site, url: &str, arguments: &str) -> Command {
    let (script, arguments) = arguments.split_once(' ').unwrap_or((arguments, ""));
    let mut command = Command::new("python3");
    command.arg("-B").arg(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("examples/http")
            .join(script),
    );
    command
        .args(arguments.split_whitespace())
        .current_dir(site.path());
    command.envs([("WONDER_URL", url), ("WONDER_API_KEY", API_KEY)]);
    command
}

#[track_caller]
fn run(site: &Site, url: &str, arguments: &str) -> String {
    let output = python(site, url, arguments)
        .output()
        .expect("python3 is installed");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_audit_is_clean(site: &Site) {
    let findings = site.findings(&run(site, "", "trade.py saves --holdings"));
    assert!(findings.is_empty(), "{findings:?}");
}

fn write_save(site: &Site, save: &Value) {
    let file = format!("saves/{}.json", save["player"].as_str().unwrap());
    fs::create_dir_all(site.path().join("saves")).unwrap();
    fs::write(site.path().join(file), save.to_string()).unwrap();
}

fn read_save(site: &Site, player: &str) -> Value {
    serde_json::from_slice(&fs::read(site.path().join(format!("saves/{player}.json"))).unwrap())
        .unwrap()
}

#[test]
fn it_plays_a_match_and_trades_with_the_built_in_config() {
    let site = Site::new().with_file("queues.ron", include_str!("../../assets/queues.ron"));
    let service = site.start();
    let played = run(&site, &service.url, "play_match.py");
    let lines = Vec::from_iter(played.lines().skip(3));
    let winner = lines[0].strip_suffix(" won").unwrap();
    assert!(
        lines.len() == 3 && lines[1].starts_with(winner) && lines[2].ends_with("games 1"),
        "{played}"
    );

    let traded = run(&site, &service.url, "trade.py saves --patience 120");
    assert_eq!(traded.matches("_trade)").count(), 2, "{traded}");
    assert_audit_is_clean(&site);
}

#[test]
fn it_gets_a_pokemon_back_whose_offer_is_malformed() {
    let site = Site::new();
    let service = site.start();
    let [early, never] = ["abra", "zubat"].map(|species| offer("ash", "rare", species));
    // An earlier try of the first got through, before the game began to write its offers wrongly.
    service.api.offer("early", early.clone());
    let [early, never] = [early, never].map(|body| with(body, "colour", json!("red")));
    write_save(
        &site,
        &json!({"player": "ash", "party": [], "offers": {"early": early, "never": never}}),
    );
    let told = run(&site, &service.url, "trade.py saves --trades 0");
    assert_eq!(
        told,
        "ash sent abra and got abra (cancel)\nash has zubat back, which could not be sent\n"
    );
    assert_audit_is_clean(&site);
}

/// The example, trading without end. Dropping it is `kill -9`.
struct Game(Child);

impl Game {
    fn start(site: &Site, relay: &Relay) -> Self {
        let channel = ["main", "secret"].choose(&mut rand::rng()).unwrap();
        let patience = rand::random_range(0.05..0.4);
        let arguments =
            format!("trade.py saves --trades 1000000 --channel {channel} --patience {patience}");
        let log = fs::File::create(site.path().join("game.log")).unwrap();
        Self(
            python(site, &relay.url, &arguments)
                .stdout(Stdio::null())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }

    /// Waits until it has got further, and then a little longer.
    fn let_it_trade(&mut self, site: &Site) {
        let mut inspector = Inspector::new(site.database.parse().unwrap());
        let before = inspector.last_event().unwrap();
        eventually("the example trades", || {
            let log = || fs::read_to_string(site.path().join("game.log")).unwrap();
            assert!(self.0.try_wait().unwrap().is_none(), "{}", log());
            (inspector.last_event().unwrap() > before + 8).then_some(())
        });
        thread::sleep(Duration::from_millis(rand::random_range(..200)));
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Something that can be killed.
#[derive(Clone, Copy)]
enum Victim {
    Game,
    Node,
    GameAndNode,
    #[cfg(feature = "postgres")]
    Database,
}

/// The id, species and payload of each Pokemon in the saves and the pool, once for each place.
fn census(site: &Site) -> Vec<String> {
    let holdings = Inspector::new(site.database.parse().unwrap())
        .holdings()
        .unwrap();
    let mut all = Vec::from_iter(holdings.iter().map(|pokemon| json!(pokemon)));
    for save in PLAYERS.map(|player| read_save(site, player)) {
        assert_eq!(save["offers"], json!({}));
        all.extend(save["party"].as_array().unwrap().clone());
    }
    let line = |it: &Value| {
        format!(
            "{} {} {}",
            it["id"],
            it["species"],
            it["payload"]["bytes"].as_str().unwrap_or("")
        )
    };
    let mut lines = Vec::from_iter(all.iter().map(line));
    lines.sort();
    lines
}

fn trade_through_kills(site: &Site, nodes: usize, victims: &[Victim], usual_kills: usize) {
    let kills = env::var("WONDER_TEST_KILLS").map_or(usual_kills, |it| it.parse().unwrap());
    for (player, number) in PLAYERS.into_iter().zip(0..) {
        let pokemon = |slot| {
            let payload = json!({"version": 1, "bytes": format!("AA{number}{slot}")});
            json!({"id": format!("{player}-{slot}"), "species": "eevee", "level": 5, "payload": payload})
        };
        write_save(
            site,
            &json!({"player": player, "party": [pokemon(0), pokemon(1)], "offers": {}}),
        );
    }
    let (relay, mut nodes) = (
        Relay::start(),
        Vec::from_iter((0..nodes).map(|_| site.start())),
    );
    relay.lead_to(&nodes);
    let before = eventually("the pool is seeded", || {
        Some(census(site)).filter(|it| it.len() == 8)
    });
    let replace_node = |nodes: &mut Vec<Service>| {
        let victim = nodes.remove(rand::random_range(..nodes.len()));
        relay.lead_to(nodes);
        drop(victim);
        nodes.push(site.start());
        relay.lead_to(nodes);
    };

    let mut game = Game::start(site, &relay);
    for victim in victims.iter().cycle().take(kills) {
        game.let_it_trade(site);
        match victim {
            Victim::Node => replace_node(&mut nodes),
            Victim::Game | Victim::GameAndNode => {
                drop(game);
                if let Victim::GameAndNode = victim {
                    replace_node(&mut nodes);
                }
                assert_audit_is_clean(site);
                game = Game::start(site, &relay);
            }
            #[cfg(feature = "postgres")]
            Victim::Database => crash_postgres(&nodes),
        }
    }
    game.let_it_trade(site);
    drop(game);

    run(site, &relay.url, "trade.py saves --trades 0 --patience 0.1");
    assert_eq!(census(site), before);
    assert_audit_is_clean(site);
    let mut inspector = Inspector::new(site.database.parse().unwrap());
    let history = PLAYERS
        .map(|it| inspector.history(&it.parse().unwrap()).unwrap())
        .concat();
    let causes = BTreeSet::from_iter(history.iter().map(|it| it.outcome.cause.code()));
    println!(
        "{} offers among {kills} kills ended as {causes:?}",
        history.len()
    );
    assert!(history.iter().any(|it| it.outcome.cause.is_trade()));
}

#[cfg(feature = "postgres")]
fn crash_postgres(nodes: &[Service]) {
    let pg_ctl = |arguments: &[&str]| {
        let program = env::var("WONDER_TEST_PG_CTL").expect("run this through .ci/postgres");
        assert!(
            Command::new(program)
                .args(arguments)
                .status()
                .unwrap()
                .success()
        );
    };
    pg_ctl(&["stop", "--mode", "immediate"]);
    let put = |node: &Service| {
        node.api.call_once(
            "PUT",
            "/v1/offers/in-the-outage",
            offer("gary", "main", "abra").to_string(),
        )
    };
    let answers = Vec::from_iter(nodes.iter().map(put));
    pg_ctl(&["start"]);
    for answer in answers {
        assert_eq!(answer.problem(), (503, "unavailable"));
        assert!(answer.headers.contains_key("retry-after"));
    }
}

#[test]
fn kills_on_sqlite_lose_and_copy_nothing() {
    let site = Site::new().with_file("channels.ron", CHANNELS);
    trade_through_kills(
        &site,
        1,
        &[Victim::Game, Victim::Node, Victim::GameAndNode],
        6,
    );
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES and WONDER_TEST_PG_CTL"]
fn kills_on_postgres_lose_and_copy_nothing() {
    let site = Site::alone_on_postgres().with_file("channels.ron", CHANNELS);
    let victims = [
        Victim::Game,
        Victim::Database,
        Victim::Node,
        Victim::GameAndNode,
    ];
    trade_through_kills(&site, 2, &victims, victims.len());
}
