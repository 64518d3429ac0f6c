//! Old copies of a save, and the admin actions that end tickets.

use bevy_wonder::{
    inspect::Inspector,
    prelude::*,
    testing::{TestBed, settle},
    trade::AdminAction,
};

use crate::table::{Table, main_with};

fn inspector(table: &Table) -> Inspector {
    Inspector::new(table.bed().database().clone())
}

#[test]
fn a_node_that_wakes_with_an_old_copy_and_exits_reports_no_rollback() {
    // The node exits after each number of updates in turn.
    for updates in 0..8 {
        let mut lead = Table::new(&main_with(""));
        let ash = lead.join("ash");
        let pidgey = lead.give(ash, "pidgey");
        let worker_bed: TestBed = lead.bed().clone().with_role(Role::Worker);
        let mut slow = Table::on(&worker_bed, &main_with(""), |_| {});
        slow.join("ash");
        lead.send(TradeRequest::submit(ash, pidgey));
        lead.leave(ash);

        (0..updates).for_each(|_| slow.update());
        slow.world_mut().write_message(bevy_app::AppExit::Success);
        slow.update();
        drop(slow);
        settle(&mut [&mut lead]);
        let rolled_back = inspector(&lead).status().unwrap().rolled_back;
        let accepted = lead.administer(AdminAction::AcceptRollback(None));

        lead.ask("ash", TradeRequest::cancel);
        assert_eq!(lead.has("ash"), ["pidgey"], "after {updates} updates");
        assert!(rolled_back.is_empty() && accepted.is_err());
    }
}

#[test]
fn a_player_whose_save_holds_a_ticket_is_not_removed() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "pidgey");
    let ash = table.join("ash");
    table.leave(ash);
    let removal = table.administer(AdminAction::RemovePlayer("ash".parse().unwrap()));
    assert!(removal.unwrap_err().contains("still has a save"));
    table.ask("ash", TradeRequest::cancel);
    assert_eq!(table.has("ash"), ["pidgey"]);
}
