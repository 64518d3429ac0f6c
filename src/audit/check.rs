//! Runs an audit.

use super::{
    count::Count,
    replay::Replay,
    report::{Report, SavedHoldings},
};
use crate::{
    store::{Access, Database, Session, StoreError},
    trade::STREAM,
};

/// Replays the event stream of one snapshot, and compares it with the live tables and with the
/// bundled game layer's saves, if there are any.
///
/// Its memory grows with the number of Pokemon, not with the number of events.
pub fn check(database: &Database) -> Result<Report, StoreError> {
    run(database, None)
}

/// Like [`check`], for a game with its own saves. `saves` must cover every player, and be as new
/// as the database: read them while nobody trades.
pub fn check_with(
    database: &Database,
    saves: impl IntoIterator<Item = SavedHoldings>,
) -> Result<Report, StoreError> {
    run(database, Some(&mut saves.into_iter()))
}

fn run(
    database: &Database,
    saves: Option<&mut dyn Iterator<Item = SavedHoldings>>,
) -> Result<Report, StoreError> {
    Session::new(database.clone(), Access::Read).read(|tx| {
        let mut replay = Replay::from_checkpoint(tx)?;
        let pruned_events = replay.progress.through;
        tx.replay(STREAM, pruned_events, |logged| replay.apply(&logged))?;
        let head = tx.stream(STREAM)?.head;
        replay.close(head);

        let mut count = Count::of_live_tables(tx, replay)?;
        count.count_bundled_saves(tx)?;
        if let Some(saves) = saves {
            count.count_saves(saves);
        }
        let report = Report {
            events: head.saturating_sub(pruned_events),
            pruned_events,
            ..count.finish(tx)?
        };
        Ok(report)
    })
}
