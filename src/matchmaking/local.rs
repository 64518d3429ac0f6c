//! What every node does for its own players: it keeps their tickets as entities, passes on what the
//! game asks, and tells the game what was committed.

mod deliver;
mod follow;
mod forward;
mod live_tickets;
#[cfg(feature = "signed_pings")]
mod pings;
#[cfg(feature = "serve")]
pub(crate) mod remote;
mod submit;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

pub use self::live_tickets::LiveTickets;
#[cfg(feature = "signed_pings")]
pub(super) use self::pings::PingChecks;
pub(super) use self::{deliver::deliver, forward::take_requests};
use super::{notifications::*, requests::*};
use crate::{Player, notify::Inbox};

pub(super) fn build(app: &mut App) {
    Inbox::<SubmitTicket>::add_to(app);
    Inbox::<CancelTicket>::add_to(app);
    Inbox::<AnswerReadyCheck>::add_to(app);
    Inbox::<AskOutlook>::add_to(app);
    Inbox::<FindTicket>::add_to(app);
    Inbox::<FindRating>::add_to(app);
    Inbox::<FindLeaderboard>::add_to(app);
    Inbox::<ReportLeavers>::add_to(app);
    Inbox::<StopBackfill>::add_to(app);
    Inbox::<ReportResult>::add_to(app);
    Inbox::<ReportNoShow>::add_to(app);
    app.init_resource::<LiveTickets>()
        .add_message::<TicketChanged>()
        .add_message::<TicketFound>()
        .add_message::<OutlookFound>()
        .add_message::<MatchFound>()
        .add_message::<MatchCalledOff>()
        .add_message::<MatchChanged>()
        .add_message::<LeaderboardFound>()
        .add_message::<MatchRated>()
        .add_message::<RatingFound>()
        .add_message::<ReportRefused>()
        .add_observer(
            |on: On<Insert<Player>>, players: Query<&Player>, tickets: ResMut<LiveTickets>| {
                note_move(players.get(on.entity).ok(), tickets);
            },
        )
        .add_observer(
            |on: On<Discard<Player>>, players: Query<&Player>, tickets: ResMut<LiveTickets>| {
                note_move(players.get(on.entity).ok(), tickets);
            },
        );
}

fn note_move(player: Option<&Player>, mut tickets: ResMut<LiveTickets>) {
    tickets.moved.extend(player.map(|player| player.0.clone()));
}
