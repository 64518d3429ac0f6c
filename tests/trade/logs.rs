//! Following one offer through the log.

use std::{fs, sync::Arc};

use tracing::{Dispatch, Level, subscriber::with_default};

use crate::table::{Table, main_with};

#[test]
fn a_ticket_is_logged_at_each_step_from_its_offer_to_its_settling() {
    // With only one subscriber, tracing lets the threads of other tests turn a log line off.
    let _second = Dispatch::new(tracing_subscriber::registry());
    let file = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .with_level(false)
        .with_target(false)
        .without_time()
        .with_writer(Arc::new(file.reopen().unwrap()));
    let ticket = with_default(subscriber.finish(), || {
        let mut table = Table::new(&main_with(""));
        table.offer("ash", "pidgey");
        table.offer("misty", "staryu");
        let mut outcomes = table.delivered.take().into_iter().map(|it| it.outcome);
        outcomes
            .find(|it| it.player.as_str() == "ash")
            .unwrap()
            .ticket
    });
    let (log, field) = (
        fs::read_to_string(file.path()).unwrap(),
        format!(" ticket={ticket}"),
    );
    let steps = log.lines().filter_map(|line| line.split_once(&field));
    assert_eq!(
        Vec::from_iter(steps.map(|(step, _)| step.trim())),
        [
            "offered",
            "offer saved",
            "decided: queued",
            "committed: queued",
            "decided: player_trade",
            "committed: player_trade",
            "delivered",
            "result saved",
            "decided: settled",
            "committed: settled"
        ]
    );
}
