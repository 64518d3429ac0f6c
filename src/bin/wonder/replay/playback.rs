//! Sends each line's request at its time, and follows each ticket until it closes.

use std::{collections::BTreeMap, io::Write, time::Duration};

use bevy_wonder::{
    PlayerId, Timestamp,
    matchmaking::{
        CancelTicket, Ending, MatchChange, MatchChanged, MatchFound, MatchmakingPlugin, Party,
        Queue, QueueId, Queues, ReportLeavers, SubmitTicket, TicketChanged, TicketId, TicketStatus,
    },
    testing::{Recorder, TestApp, TestBed},
};
use foldhash::HashMap;
use indicatif::{ProgressBar, ProgressStyle};
use uuid::Uuid;

use super::{
    placement::Placement,
    summary::Summary,
    tickets::{Action, Entry},
};
use crate::rules::ReplayScorer;

/// Tickets that still wait this long after the last line count as timed out.
const MAX_FINAL_WAIT_SECONDS: u32 = 3600;

/// Writes each match and backfill to `out` as a line of JSON.
pub fn play(
    queue: &Queue,
    rule: Option<ReplayScorer>,
    entries: &[Entry],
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
    let tickets = entries
        .iter()
        .filter(|it| matches!(it.action, Action::Submit(..)));
    let has_leavers = entries
        .iter()
        .any(|it| matches!(it.action, Action::Leave(_)));
    let mut playback = Playback {
        found: app.record(),
        match_changed: app.record(),
        ticket_changed: app.record(),
        start: app.bed().clock().now(),
        first: entries.first().map_or(Duration::ZERO, |entry| entry.at),
        app,
        queue: &queue.id,
        open: HashMap::default(),
        lines_written: 0,
        match_lines: HashMap::default(),
        playing: has_leavers.then(HashMap::default),
        summary: Summary::new(queue),
        progress: ProgressBar::new(tickets.count() as u64).with_style(style),
    };
    for together in entries.chunk_by(|a, b| a.at == b.at) {
        let now = playback.app.bed().clock().now();
        playback.advance(
            playback.start + (together[0].at - playback.first) - now,
            out,
        )?;
        together.iter().for_each(|entry| playback.send(entry));
    }
    for _ in 0..MAX_FINAL_WAIT_SECONDS {
        playback.advance(Duration::from_secs(1), out)?;
        if playback.open.is_empty() {
            break;
        }
    }
    for (_, party) in playback.open.values() {
        playback.summary.add_timed_out(party);
    }
    playback.progress.finish_and_clear();
    Ok(playback.summary)
}

struct Playback<'a> {
    app: TestApp,
    queue: &'a QueueId,
    found: Recorder<MatchFound>,
    match_changed: Recorder<MatchChanged>,
    ticket_changed: Recorder<TicketChanged>,
    /// The time of the first line on the virtual clock.
    start: Timestamp,
    /// The time of the first line in the file.
    first: Duration,
    /// The line and the party of each live ticket.
    open: HashMap<&'a TicketId, (usize, &'a Party)>,
    lines_written: usize,
    /// The line of output of each match that takes newcomers.
    match_lines: HashMap<Uuid, usize>,
    /// The match that each player is in, if the file has leavers.
    playing: Option<HashMap<PlayerId, Uuid>>,
    summary: Summary,
    progress: ProgressBar,
}

impl<'a> Playback<'a> {
    fn send(&mut self, entry: &'a Entry) {
        let (world, queue) = (self.app.world_mut(), self.queue);
        match &entry.action {
            Action::Submit(id, party) => {
                world.write_message(SubmitTicket::new(id.clone(), queue.clone(), party.clone()));
                self.open.insert(id, (entry.line, party));
            }
            Action::Cancel(id) => drop(world.write_message(CancelTicket::new(id.clone()))),
            Action::Leave(players) => {
                let mut by_match = BTreeMap::<Uuid, Vec<PlayerId>>::new();
                for player in players {
                    match self
                        .playing
                        .as_mut()
                        .and_then(|playing| playing.remove(player))
                    {
                        Some(id) => by_match.entry(id).or_default().push(player.clone()),
                        None => self.summary.add_absent_leaver(entry.line, player),
                    }
                }
                for (id, players) in by_match {
                    world.write_message(ReportLeavers::new(queue.clone(), id, players));
                }
            }
        }
    }

    /// Moves the clock on, prints the new matches and backfills, and counts the tickets that close.
    fn advance(&mut self, by: Duration, out: &mut impl Write) -> anyhow::Result<()> {
        self.app.advance(by);
        let found = self.found.take().into_iter();
        let mut placements: Vec<_> = found
            .map(|it| Placement {
                game: it.game,
                newcomers: None,
            })
            .collect();
        for MatchChanged { game, change, .. } in self.match_changed.take() {
            match change {
                MatchChange::Joined(players) => placements.push(Placement {
                    game,
                    newcomers: Some(players),
                }),
                MatchChange::Left(players) => self.summary.add_leavers(players.len()),
                _ => {}
            }
        }
        placements.sort_by_key(Placement::at);
        placements
            .iter()
            .try_for_each(|placement| self.write(placement, out))?;
        for TicketChanged { ticket, .. } in self.ticket_changed.take() {
            if !ticket.status().is_live()
                && let Some((line, party)) = self.open.remove(ticket.id())
            {
                match ticket.status() {
                    TicketStatus::Matched { .. } => {}
                    TicketStatus::Refused(why) => self.summary.add_refused(line, party, why),
                    TicketStatus::Ended(Ending::Cancelled) => self.summary.add_cancelled(party),
                    _ => self.summary.add_timed_out(party),
                }
                self.progress.inc(1);
            }
        }
        Ok(())
    }

    fn write(&mut self, placement: &Placement, out: &mut impl Write) -> anyhow::Result<()> {
        let game = &placement.game;
        let at = (self.first + (placement.at() - self.start)).as_millis() as f64 / 1000.0;
        let joins = self.match_lines.get(&game.id).copied();
        writeln!(
            out,
            "{}",
            serde_json::to_string(&placement.line(at, joins))?
        )?;
        self.lines_written += 1;
        if game.open_until.is_some() {
            self.match_lines
                .entry(game.id)
                .or_insert(self.lines_written);
        }
        if let Some(playing) = &mut self.playing {
            let players = placement.tickets().flat_map(|pair| &pair.1.party.players);
            playing.extend(players.map(|player| (player.id.clone(), game.id)));
        }
        self.summary.add_placement(placement);
        Ok(())
    }
}
