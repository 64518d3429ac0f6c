//! `/wonder admin`.

use bevy_wonder::{
    inspect::Inspector,
    prelude::*,
    testing::{TestBed, settle},
    trade::{TradeEvent, TradeRecorded},
};

use crate::{
    bags,
    chat::{Chat, party},
};

/// `oak` is an admin, and `ash` has an abra, whose id is `abra`.
fn lab() -> Chat {
    let mut chat = Chat::on(&TestBed::default(), bags::plugin);
    bags::load_first_save(&mut chat, "oak", "tauros");
    bags::load_first_save(&mut chat, "ash", "abra");
    chat.grant("oak", "wonder.admin");
    chat
}

/// Does an action, and checks that it is on record as oak's and leaves the audit clean.
#[track_caller]
fn act(chat: &mut Chat, command: &str) -> String {
    let recorded = chat.record::<TradeRecorded>();
    let replies = chat.types("oak", &format!("/wonder admin {command}"));
    let by = recorded
        .take()
        .into_iter()
        .filter_map(|recorded| match recorded.event {
            TradeEvent::Administered(report) => Some(report.request.by.clone()),
            _ => None,
        });
    assert_eq!(Vec::from_iter(by), ["oak"]);
    bags::assert_audit_is_clean(chat);
    replies.concat()
}

#[test]
fn nothing_is_done_or_shown_without_the_permission() {
    let mut chat = lab();
    let recorded = chat.record::<TradeRecorded>();
    for command in [
        "",
        "pause main",
        "pool box",
        "stuck",
        "remove-player oak",
        "reload",
        "ban oak",
        "player oak",
        "report",
        "pool-clear box",
    ] {
        let told = chat.types("ash", &format!("/wt admin {command}"));
        assert_eq!(told, ["You do not have permission for that."]);
    }
    assert!(recorded.take().is_empty());
    assert_eq!(chat.types("oak", "/wt admin").len(), 20);
    assert!(
        chat.types("oak", "/wt help")
            .concat()
            .contains("/wonder admin")
    );
}

#[test]
fn entries_are_listed_and_returned_and_cooldowns_reset() {
    let mut chat = lab();
    chat.types("ash", "/wt trade abra slow");
    chat.wait(30);
    let listed = [
        "1 in all (page 1 of 1):",
        "abra: abra (level 5) of ash, waiting in slow for 30s.",
    ];
    assert_eq!(chat.types("oak", "/wt admin queue slow"), listed);
    assert_eq!(
        chat.types("oak", "/wt admin queue main"),
        ["There are none."]
    );
    assert_eq!(
        act(&mut chat, "return abra"),
        "Done: returned abra (level 5) to ash."
    );
    assert!(act(&mut chat, "return abra").starts_with("Nothing was done: no queued Pokemon"));
    assert!(act(&mut chat, "reset-cooldown ash").starts_with("Done"));
    assert!(chat.types("ash", "/wt trade abra slow")[0].contains("is waiting"));
}

#[test]
fn pools_are_added_to_removed_from_and_reseeded() {
    let mut chat = lab();
    assert!(act(&mut chat, r#"pool-add box ditto nickname="Mr Blob""#).starts_with("Done"));
    assert!(act(&mut chat, "pool-add box ditto colour=pink").contains("unknown key"));
    assert!(act(&mut chat, "reseed box").starts_with("Done"));
    let listed = chat.types("oak", "/wt admin pool box");
    assert_eq!(listed[0], "3 in all (page 1 of 1):");
    let id = listed[2]
        .strip_suffix(": Mr Blob (ditto, level 1).")
        .unwrap();
    assert!(act(&mut chat, &format!("pool-remove {id}")).starts_with("Done"));
    assert_eq!(chat.types("oak", "/wt admin pool box").len(), 3);
}

#[test]
fn a_pause_closes_a_channel_and_its_entries_count_as_stuck() {
    let mut chat = lab();
    chat.types("ash", "/wt trade abra");
    assert_eq!(chat.types("oak", "/wt admin stuck"), ["There are none."]);
    act(&mut chat, "pause main");
    assert_eq!(
        chat.types("oak", "/wt trade tauros"),
        ["That channel is closed for now."]
    );
    assert!(chat.types("oak", "/wt admin stuck")[1].starts_with("abra: "));
    act(&mut chat, "resume main");
    act(&mut chat, "reload");
    assert!(chat.types("oak", "/wt trade tauros")[1].starts_with("You traded"));
}

#[test]
fn an_old_hidden_result_is_stuck_and_stays_hidden() {
    let mut chat = lab();
    chat.types("ash", "/wt trade abra gift");
    chat.wait(3610);
    let stuck = "abra: abra (level 5) of ash, whose result from gift has been ready for 1h 0m.";
    assert_eq!(chat.types("oak", "/wt admin stuck")[1..], [stuck]);
}

#[test]
fn removing_an_offline_player_takes_a_confirmation() {
    let mut chat = lab();
    chat.types("ash", "/wt trade abra");
    let ash = chat.join("ash");
    chat.leave(ash);
    let dry_run = chat.types("oak", "/wt admin remove-player ash");
    assert_eq!(
        dry_run[..2],
        ["ash: 0 Pokemon copied, 1 lost.", "Lost: abra"]
    );
    let mut inspector = Inspector::new(chat.bed().database().clone());
    assert_eq!(inspector.queue(None).unwrap().len(), 1);
    act(&mut chat, "remove-player ash confirm");
    assert_eq!(inspector.queue(None).unwrap(), []);
}

#[test]
fn a_rollback_is_accepted_after_a_dry_run_of_what_it_copied_and_lost() {
    for who in ["ash", "*"] {
        let mut chat = lab();
        let dry_run = format!("/wt admin accept-rollback {who}");
        assert_eq!(chat.types("oak", &dry_run), ["There are none."]);
        chat.types("ash", "/wt trade abra");
        chat.types("oak", "/wt trade tauros");
        bags::load_first_save(&mut chat, "ash", "abra");

        let listed = [
            "ash: 1 Pokemon copied, 1 lost.",
            "Copied: abra",
            "Lost: tauros",
        ];
        assert_eq!(chat.types("oak", &dry_run)[..3], listed);
        assert!(chat.types("ash", "/wt trade abra")[0].contains("locked"));
        assert!(act(&mut chat, &format!("accept-rollback {who} confirm")).starts_with("Done"));
        assert!(chat.types("ash", "/wt trade abra")[0].contains("is waiting"));
    }
}

#[test]
fn an_admin_on_a_worker_is_answered_once_there_is_a_coordinator() {
    let bed = TestBed::default();
    let mut worker = Chat::on(&bed.clone().with_role(Role::Worker), party);
    worker.grant("oak", "wonder.admin");
    let told = worker.types("oak", "/wt admin pause main");
    assert!(told[0].ends_with("Your request waits until one is."));
    let mut coordinator = Chat::on(&bed, party);
    settle(&mut [&mut worker, &mut coordinator]);
    assert_eq!(worker.heard("oak"), ["Done: paused channel `main`."]);
}
