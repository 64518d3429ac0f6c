//! A burst of 5v5 tickets through `wonder match`, from the start of the process to its end.

use std::{error::Error, fs, mem::MaybeUninit, process::Command, sync::Arc, time::Duration};

use bevy_wonder::matchmaking::Party;
use serde_json::json;

use crate::workload::Workload;

const TICKETS: usize = 10_000;
/// The queue weighs waiting so heavily that it matches at once.
const QUEUES: &str = r#"(queues: [(
    id: "burst", teams: 2, team_size: 5, timeout_seconds: 2,
    skill_window: (start: 100, per_second: 0, max: 100),
    max_rtt: (start: 1000, per_second: 0, max: 1000),
    rtt_disparity: (start: 1000, per_second: 0, max: 1000),
    weights: (wait: 100000, latency: 0),
)])"#;

/// The processor time of one run, and the matches that it printed.
pub fn run() -> Result<(Duration, usize), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let line = |(id, party): (usize, Arc<Party>)| {
        let ticket = json!({"id": id.to_string(), "at": 0, "players": party.players});
        format!("{ticket}\n")
    };
    let parties = Workload::OneRegion.parties(TICKETS, 5).into_iter();
    let tickets: String = parties.enumerate().map(line).collect();
    fs::write(folder.path().join("tickets.jsonl"), tickets)?;
    fs::write(folder.path().join("queues.ron"), QUEUES)?;

    let before = children_time();
    let output = Command::new(env!("CARGO_BIN_EXE_wonder"))
        .args("match --queues queues.ron --queue burst tickets.jsonl".split(' '))
        .current_dir(&folder)
        .output()?;
    let time = children_time() - before;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok((time, str::from_utf8(&output.stdout)?.lines().count()))
}

/// The time of all threads of all the child processes that have ended so far.
fn children_time() -> Duration {
    let mut usage = MaybeUninit::zeroed();
    // SAFETY: the pointer is to an `rusage`, which is valid when it is all zeros.
    let usage = unsafe {
        libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
        usage.assume_init()
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}
