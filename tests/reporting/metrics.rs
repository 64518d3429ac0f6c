use bevy_diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy_wonder::{TelemetryPlugin, prelude::*, testing::TestBed};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};

use crate::{orchestrators, settle_both, table::Table};

const CHANNELS: &str = r#"
    channels: [(id: "main", pool_id: "p", pool_wait_seconds: 5), (id: "rare")],
    pools: [(id: "p", seeds: ["ditto", "eevee"])],
"#;

struct Scrape(PrometheusHandle);

impl Scrape {
    fn get(&self, series: &str) -> Option<f64> {
        let page = self.0.render();
        page.lines()
            .find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }
}

fn with_recorder(test: impl FnOnce(Scrape)) {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || test(Scrape(recorder.handle())));
}

fn node(bed: &TestBed) -> Table {
    Table::on(bed, CHANNELS, |app| {
        app.add_plugins(TelemetryPlugin);
    })
}

/// A player trade after two seconds, a pool trade after five, a cancel, two refusals and an entry left.
fn trade(table: &mut Table) {
    table.offer("ash", "zubat");
    table.wait(2);
    table.offer("misty", "zubat");
    table.offer("ash", "zubat");
    table.offer_in("ash", "zubat", "made-up");
    table.offer_in("gary", "zubat", "rare");
    table.ask("gary", TradeRequest::cancel);
    table.offer_in("may", "zubat", "rare");
    table.offer("brock", "zubat");
    table.wait(5);
    table.wait(1);
}

#[test]
fn the_recorder_gets_what_happened_and_how_things_stand() {
    with_recorder(|scrape| {
        trade(&mut node(&TestBed::default()));
        for (series, value) in [
            (r#"offers_total{channel="main"}"#, 3),
            (r#"matches_total{channel="main",kind="player_trade"}"#, 1),
            (r#"matches_total{channel="main",kind="pool_trade"}"#, 1),
            (
                r#"wait_seconds_count{channel="main",kind="player_trade"}"#,
                2,
            ),
            (r#"wait_seconds_sum{channel="main",kind="player_trade"}"#, 2),
            (r#"wait_seconds_sum{channel="main",kind="pool_trade"}"#, 5),
            (r#"returns_total{channel="rare",cause="cancel"}"#, 1),
            (r#"refusals_total{reason="cooldown"}"#, 1),
            (r#"refusals_total{reason="unknown_channel"}"#, 1),
            (r#"queue_depth{channel="main"}"#, 0),
            (r#"queue_depth{channel="rare"}"#, 1),
            (r#"pool_size{pool="p"}"#, 2),
            ("lease_holder", 1),
            ("coordinating", 1),
            ("backlog", 0),
        ] {
            let series = format!("wonder_trade_{series}");
            assert_eq!(scrape.get(&series), Some(value.into()), "{series}");
        }
        assert_eq!(scrape.get("wonder_store_up"), Some(1.0));
        assert!(scrape.get("wonder_store_commit_seconds_count") > Some(5.0));
        assert!(!scrape.0.render().contains("made-up"));
    });
}

#[test]
fn counters_start_at_zero_also_for_a_channel_that_is_added() {
    with_recorder(|scrape| {
        let mut table = node(&TestBed::default());
        table.reload(r#"channels: [(id: "new")]"#);
        for series in [
            r#"wonder_trade_offers_total{channel="main"}"#,
            r#"wonder_trade_matches_total{channel="main",kind="pool_trade"}"#,
            r#"wonder_trade_wait_seconds_count{channel="rare",kind="player_trade"}"#,
            r#"wonder_trade_returns_total{channel="new",cause="cancel"}"#,
            r#"wonder_trade_refusals_total{reason="cooldown"}"#,
        ] {
            assert_eq!(scrape.get(series), Some(0.0), "{series}");
        }
    });
}

#[cfg(all(feature = "wasm", feature = "handoff", feature = "discord"))]
#[test]
fn a_fresh_node_serves_every_documented_metric_with_help() {
    use std::collections::BTreeSet;

    with_recorder(|scrape| {
        let channels = r#"channels: [(id: "main", pool_id: "p", rules: (module: "Fair.wat"))],
            pools: [(id: "p")]"#;
        let queues = r#"(queues: [(id: "duel", teams: 2, team_size: 1, regions: ["eu"], roles: {"solo": 1},
            require: [Shared(key: "maps")])])"#;
        let mut table = Table::on(&TestBed::default(), channels, move |app| {
            let queues = Queues::from_ron(queues).unwrap();
            app.add_plugins((TelemetryPlugin, MatchmakingPlugin::new(queues)));
        });
        table.wait(1);

        let page = scrape.0.render();
        let names_after = |prefix| -> BTreeSet<&str> {
            let lines = page.lines().filter_map(|line| line.strip_prefix(prefix));
            lines.filter_map(|line| line.split(' ').next()).collect()
        };
        let documented: BTreeSet<&str> = include_str!("../../docs/metrics.md")
            .split(['`', ' '])
            .filter(|word| word.starts_with("wonder_"))
            .collect();
        assert_eq!(names_after("# TYPE "), documented);
        assert_eq!(names_after("# HELP "), documented);
        for series in [
            r#"wonder_match_endings_total{queue="duel",reason="timed_out"}"#,
            r#"wonder_match_refusals_total{queue="",reason="unknown_queue"}"#,
            r#"wonder_rule_failures_total{module="Fair.wat",cause="trap"}"#,
        ] {
            assert_eq!(scrape.get(series), Some(0.0), "{series}");
        }
    });
}

#[test]
fn a_removed_channel_falls_to_zero() {
    with_recorder(|scrape| {
        let mut table = node(&TestBed::default());
        trade(&mut table);
        table.reload(r#"channels: [(id: "main")]"#);
        table.wait(1);
        assert_eq!(
            scrape.get(r#"wonder_trade_queue_depth{channel="rare"}"#),
            Some(0.0)
        );
    });
}

#[test]
fn a_cluster_counts_each_event_once() {
    with_recorder(|scrape| {
        let bed = orchestrators();
        let (mut first, mut second) = (node(&bed), node(&bed));
        second.offer("ash", "zubat");
        settle_both(&mut first, &mut second);
        first.offer_in("misty", "zubat", "rare");
        drop(first);
        second.wait(60);
        for channel in ["main", "rare"] {
            let series = format!(r#"wonder_trade_offers_total{{channel="{channel}"}}"#);
            assert_eq!(scrape.get(&series), Some(1.0));
        }
        let drawn = r#"wonder_trade_matches_total{channel="main",kind="pool_trade"}"#;
        assert_eq!(scrape.get(drawn), Some(1.0));
    });
}

#[test]
fn bevys_diagnostics_show_the_same() {
    let mut table = node(&TestBed::default());
    trade(&mut table);
    let store = table.world().resource::<DiagnosticsStore>();
    let values = |path: DiagnosticPath| Vec::from_iter(store.get(&path).unwrap().values().copied());

    assert_eq!(values(TelemetryPlugin::QUEUE_DEPTH).last(), Some(&1.0));
    assert_eq!(values(TelemetryPlugin::POOL_SIZE).last(), Some(&2.0));
    assert_eq!(values(TelemetryPlugin::LEASE_HOLDER).last(), Some(&1.0));
    assert_eq!(values(TelemetryPlugin::WAIT), [1.0, 5.0]);
    assert!(values(TelemetryPlugin::PLAYER_TRADES).ends_with(&[0.2, 0.0]));
    assert!(values(TelemetryPlugin::POOL_TRADES).ends_with(&[0.0, 1.0]));
    assert!(values(TelemetryPlugin::REFUSALS).ends_with(&[0.4, 0.0]));
    assert!(
        values(TelemetryPlugin::COMMIT_TIME)
            .iter()
            .any(|millis| *millis > 0.0)
    );
}

#[cfg(all(feature = "wasm", feature = "matchmaking"))]
#[test]
fn diagnostics_cover_matchmaking_and_rules() {
    use bevy_wonder::{matchmaking::*, rules::RulesPlugin};

    let channels = r#"channels: [(id: "main", rules: (module: "no/such.wat"))]"#;
    let mut table = Table::on(&TestBed::default(), channels, |app| {
        let matchmaking = MatchmakingPlugin::new(Queues::built_in());
        app.add_plugins((TelemetryPlugin, RulesPlugin, matchmaking));
    });
    let mut ash = Member::with_stored_rating("ash".parse().unwrap());
    ash.rtts = [("eu".parse().unwrap(), 20.0)].into_iter().collect();
    table.send(SubmitTicket::new(
        1.into(),
        "duel".parse().unwrap(),
        Party::new([ash]),
    ));
    table.wait(1);
    table.wait(1);

    let store = table.world().resource::<DiagnosticsStore>();
    for path in [
        TelemetryPlugin::WAITING_TICKETS,
        TelemetryPlugin::RULE_FAILURES,
    ] {
        assert_eq!(store.get(&path).unwrap().value(), Some(1.0), "{path}");
    }
}

#[cfg(feature = "matchmaking")]
#[test]
fn a_server_without_trading_reports_regions_spread_round_trips_and_restrictions() {
    use bevy_wonder::inspect::{ActionRequest, Operator, QueueAction};

    with_recorder(|scrape| {
        let mut app = TestBed::default().start(|app| {
            app.add_plugins((TelemetryPlugin, MatchmakingPlugin::new(Queues::built_in())));
        });
        let (duel, eu): (QueueId, RegionId) = ("duel".parse().unwrap(), "eu".parse().unwrap());
        for (number, mu, millis) in [(1, 1500.0, 20.0), (2, 1540.0, 30.0)] {
            let mut player = Member::new(number.into(), mu, 50.0);
            player.rtts = [(eu.clone(), millis)].into_iter().collect();
            app.send(SubmitTicket::new(
                number.into(),
                duel.clone(),
                Party::new([player]),
            ));
        }
        app.advance(std::time::Duration::from_secs(60));
        let mut operator = Operator::new(app.bed().database().clone());
        for action in [QueueAction::PauseQueue(duel), QueueAction::DrainRegion(eu)] {
            operator.send(&ActionRequest::new("oak", action)).unwrap();
        }
        app.settle();
        for (series, value) in [
            (
                r#"match_region_matches_total{queue="duel",region="eu"}"#,
                1.0,
            ),
            (
                r#"match_round_trip_seconds_sum{queue="duel",region="eu"}"#,
                0.05,
            ),
            (r#"match_spread_sum{queue="duel"}"#, 40.0),
            (r#"match_team_gap_sum{queue="duel"}"#, 40.0),
            (r#"match_paused{queue="duel"}"#, 1.0),
            (r#"match_region_drained{region="eu"}"#, 1.0),
            ("store_up", 1.0),
            ("config_errors", 0.0),
        ] {
            assert_eq!(
                scrape.get(&format!("wonder_{series}")),
                Some(value),
                "{series}"
            );
        }
    });
}
