//! Records the process's metrics for `/metrics`.

use std::{thread, time::Duration};

use metrics_exporter_prometheus::{Matcher, PrometheusBuilder};

/// In seconds, for commits and search passes.
const WORK_BUCKETS: &[f64] = &[0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0];
/// In seconds, for the time that players wait.
const WAIT_BUCKETS: &[f64] = &[1.0, 5.0, 15.0, 30.0, 60.0, 120.0, 300.0, 900.0, 3600.0];
const ROUND_TRIP_BUCKETS: &[f64] = &[0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5];
/// In rating points, on scales around 25 and around 1,500.
const RATING_BUCKETS: &[f64] = &[
    1.0, 2.5, 5.0, 10.0, 25.0, 50.0, 100.0, 200.0, 400.0, 800.0, 2000.0,
];

/// Installs the recorder, and gives the function that renders what it holds.
pub fn record() -> anyhow::Result<impl Fn() -> String + Send + Sync + 'static> {
    // Without buckets the exporter serves summaries, which cannot be added up over nodes.
    let mut builder = PrometheusBuilder::new().set_buckets(WORK_BUCKETS)?;
    for (suffix, buckets) in [
        ("_wait_seconds", WAIT_BUCKETS),
        ("_round_trip_seconds", ROUND_TRIP_BUCKETS),
        ("_spread", RATING_BUCKETS),
        ("_team_gap", RATING_BUCKETS),
    ] {
        builder = builder.set_buckets_for_metric(Matcher::Suffix(suffix.into()), buckets)?;
    }
    let recorder = builder.install_recorder()?;
    let upkeep = recorder.clone();
    // Without this, histograms would keep every sample until the next scrape.
    thread::spawn(move || {
        loop {
            thread::sleep(Duration::from_secs(5));
            upkeep.run_upkeep();
        }
    });
    Ok(move || recorder.render())
}
