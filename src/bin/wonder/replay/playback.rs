//! Submits each ticket at its time, and follows it until it closes.

use std::{collections::HashMap, io::Write, time::Duration};

use bevy_wonder::{
    RegionId, Timestamp,
    matchmaking::{
        Match, MatchFound, MatchmakingPlugin, Queue, Queues, SubmitTicket, TicketChanged, TicketId,
        TicketStatus,
    },
    testing::{Recorder, TestApp, TestBed},
};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::{summary::Summary, tickets::Arrival};
use crate::rules::ReplayScorer;

/// Tickets that still wait this long after the last arrival count as timed out.
const MAX_FINAL_WAIT_SECONDS: u32 = 3600;

/// Writes each match to `out` as a line of JSON.
pub fn play(
    queue: &Queue,
    rule: Option<ReplayScorer>,
    arrivals: Vec<Arrival>,
    out: &mut impl Write,
) -> anyhow::Result<Summary> {
    let (queues, id) = (Queues::new([queue.clone()])?, queue.id.clone());
    let mut app = TestBed::default().start(move |app| {
        app.add_plugins(MatchmakingPlugin::new(queues.clone()));
        if let Some(rule) = &rule {
            rule.install(app, &id);
        }
    });
    // The progress bar is hidden unless standard error is a terminal.
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} tickets, {eta} left")?;
    let mut playback = Playback {
        found: app.record(),
        changed: app.record(),
        start: app.bed().clock().now(),
        first: arrivals
            .first()
            .map_or(Duration::ZERO, |arrival| arrival.at),
        app,
        open: HashMap::new(),
        summary: Summary::new(queue),
        progress: ProgressBar::new(arrivals.len() as u64).with_style(style),
    };
    for together in arrivals.chunk_by(|a, b| a.at == b.at) {
        let now = playback.app.bed().clock().now();
        playback
            .app
            .advance(playback.start + (together[0].at - playback.first) - now);
        for arrival in together {
            let submit =
                SubmitTicket::new(arrival.id.clone(), queue.id.clone(), arrival.party.clone());
            playback.app.world_mut().write_message(submit);
            playback.open.insert(&arrival.id, arrival);
        }
        playback.collect(out)?;
    }
    for _ in 0..MAX_FINAL_WAIT_SECONDS {
        if playback.open.is_empty() {
            break;
        }
        playback.app.advance(Duration::from_secs(1));
        playback.collect(out)?;
    }
    for arrival in arrivals
        .iter()
        .filter(|arrival| playback.open.contains_key(&arrival.id))
    {
        playback.summary.add_timed_out(arrival);
    }
    playback.progress.finish_and_clear();
    Ok(playback.summary)
}

struct Playback<'a> {
    app: TestApp,
    found: Recorder<MatchFound>,
    changed: Recorder<TicketChanged>,
    /// The time of the first arrival on the virtual clock.
    start: Timestamp,
    /// The time of the first arrival in the file.
    first: Duration,
    open: HashMap<&'a TicketId, &'a Arrival>,
    summary: Summary,
    progress: ProgressBar,
}

#[derive(Serialize)]
struct MatchLine<'a> {
    at: f64,
    region: &'a RegionId,
    teams: Vec<Vec<&'a TicketId>>,
}

impl Playback<'_> {
    /// Prints the new matches, and counts the tickets that have closed.
    fn collect(&mut self, out: &mut impl Write) -> anyhow::Result<()> {
        for MatchFound { game, .. } in self.found.take() {
            writeln!(out, "{}", serde_json::to_string(&self.line(&game))?)?;
            self.summary.add_match(&game);
        }
        for TicketChanged { ticket, .. } in self.changed.take() {
            if !ticket.status().is_live()
                && let Some(arrival) = self.open.remove(ticket.id())
            {
                match ticket.status() {
                    TicketStatus::Matched { .. } => {}
                    TicketStatus::Refused(why) => self.summary.add_refused(arrival, why),
                    _ => self.summary.add_timed_out(arrival),
                }
                self.progress.inc(1);
            }
        }
        Ok(())
    }

    fn line<'a>(&self, game: &'a Match) -> MatchLine<'a> {
        let teams = game
            .teams
            .iter()
            .map(|team| team.tickets.iter().map(|ticket| &ticket.id).collect());
        MatchLine {
            at: (self.first + (game.at - self.start)).as_millis() as f64 / 1000.0,
            region: &game.region,
            teams: teams.collect(),
        }
    }
}
