//! Reads a file of tickets, one JSON object a line.

use std::{
    collections::HashMap,
    io::{self, Read},
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use bevy_wonder::{
    PlayerId,
    bounded::SizeLimit,
    matchmaking::{Attributes, InputDevice, Member, Party, Platform, RoundTrips, TicketId},
};
use serde::Deserialize;

use crate::lines::{Lines, parse_object, to_utf8};

/// This leaves room for several million tickets, all of which are held in memory.
const TICKET_FILE: SizeLimit = SizeLimit::new("a file of tickets", 2 << 30);
const MAX_LINE_BYTES: usize = 1 << 20;
/// This allows seconds since 1970, and refuses a time that is in milliseconds by mistake.
const MAX_SECONDS: f64 = 1e10;

/// A ticket of the file.
pub struct Arrival {
    pub line: usize,
    pub id: TicketId,
    /// The time of arrival, rounded to whole milliseconds.
    pub at: Duration,
    pub party: Arc<Party>,
}

/// The tickets in order of arrival.
pub fn read(path: &Path) -> anyhow::Result<Vec<Arrival>> {
    let file = path.display();
    let input = open(path).with_context(|| format!("cannot read {file}"))?;
    let (mut arrivals, mut lines) = (Vec::new(), HashMap::new());
    for (line, text) in (1..).zip(Lines::new(to_utf8(input), MAX_LINE_BYTES)) {
        let place = || format!("{file}: line {line}");
        let text = text.with_context(place)?;
        if text.trim().is_empty() {
            continue;
        }
        let arrival = parse(line, &text).with_context(place)?;
        if let Some(first) = lines.insert(arrival.id.clone(), line) {
            bail!(
                "{}: line {first} has the id `{}` already",
                place(),
                arrival.id
            );
        }
        arrivals.push(arrival);
    }
    arrivals.sort_by_key(|arrival| arrival.at);
    Ok(arrivals)
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(TICKET_FILE.wrap(io::stdin())));
    }
    Ok(Box::new(TICKET_FILE.open(path)?))
}

fn parse(line: usize, text: &str) -> anyhow::Result<Arrival> {
    let ticket: Ticket = parse_object(text, "ticket")?;
    ensure!(
        (0.0..=MAX_SECONDS).contains(&ticket.at),
        "`at` must be seconds, from 0 to {MAX_SECONDS}"
    );
    let mut party = Party::new(ticket.players.into_iter().map(Member::from));
    party.avoid = ticket.avoid.unwrap_or_default();
    party.same_input_only = ticket.same_input_only.unwrap_or_default();
    party.same_platform_only = ticket.same_platform_only.unwrap_or_default();
    let at = Duration::from_millis((ticket.at * 1000.0).round() as u64);
    Ok(Arrival {
        line,
        id: ticket.id,
        at,
        party: party.into(),
    })
}

/// Unknown keys are refused, or a misspelt option would be dropped in silence.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ticket {
    id: TicketId,
    at: f64,
    players: Vec<Player>,
    avoid: Option<Box<[PlayerId]>>,
    same_input_only: Option<bool>,
    same_platform_only: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Player {
    id: PlayerId,
    mu: f64,
    sigma: f64,
    games: Option<u32>,
    input: Option<InputDevice>,
    platform: Option<Platform>,
    rtts: Option<RoundTrips>,
    attributes: Option<Attributes>,
}

impl From<Player> for Member {
    fn from(player: Player) -> Self {
        let mut member = Self::new(player.id, player.mu, player.sigma);
        member.games = player.games.unwrap_or_default();
        (member.input, member.platform) = (player.input, player.platform);
        member.rtts = player.rtts.unwrap_or_default();
        member.attributes = player.attributes.unwrap_or_default();
        member
    }
}
