//! Bans, linked accounts, and what an operator can learn of players.

use bevy_wonder::{
    Timestamp,
    prelude::*,
    trade::{AdminAction, AdminAction::*},
};

use crate::table::{Table, channel, main_with, player, settle};

fn link(first: &str, second: &str) -> AdminAction {
    Link(player(first), player(second))
}

fn with_pool(keys: &str) -> String {
    main_with(&format!(r#"pool_id: "p", {keys}"#)) + r#"pools: [(id: "p", seeds: ["ditto"])]"#
}

#[test]
fn a_ban_sends_entries_back_and_holds_everywhere_until_it_is_lifted() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "pidgey");
    let report = table.administer(Ban(player("ash"), Some("junk".into())));
    assert_eq!(report.unwrap(), "banned ash; entries sent back: 1");
    assert_eq!(table.has("ash"), ["pidgey"]);
    assert!(table.administer(Ban(player("ash"), None)).is_err());
    table.restart();
    assert_eq!(table.inspector().status().unwrap().banned, [player("ash")]);

    let mut worker = table.worker(&main_with(""));
    worker.offer("ash", "spearow");
    assert_eq!(worker.refusals(), ["banned"]);
    table.administer(Unban(player("ash"))).unwrap();
    worker.offer("ash", "zubat");
    settle([&mut table, &mut worker]);
    assert_eq!(table.queued(), ["zubat"]);
    assert!(table.administer(Unban(player("ash"))).is_err());
}

#[test]
fn linked_accounts_meet_only_once_they_are_unlinked() {
    for keys in ["", "wishes: true"] {
        let mut table = Table::new(&main_with(&format!("max_queued_per_player: 2, {keys}")));
        table.administer(link("ash", "alt")).unwrap();
        table.administer(link("third", "alt")).unwrap();
        table.offer("ash", "mewtwo");
        table.restart();
        table.offer("third", "magikarp");
        assert_eq!(table.queued().len(), 2);
        let report = table.administer(Unlink(player("third")));
        assert_eq!(report.unwrap(), "third is no longer linked with alt, ash");
        assert_eq!(table.has("third"), ["mewtwo"]);
    }
}

#[test]
fn linked_accounts_pass_nothing_through_a_pool() {
    let mut table = Table::new(&with_pool(""));
    table.administer(link("ash", "alt")).unwrap();
    table.offer("ash", "mewtwo");
    table.offer("alt", "magikarp");
    assert_eq!(table.queued(), ["magikarp"]);
    table
        .administer(AddToPool("p".parse().unwrap(), "abra".into()))
        .unwrap();
    assert_eq!(table.has("alt"), ["abra"]);
}

#[test]
fn linked_accounts_share_their_limits_and_bans() {
    for (config, code) in [
        (main_with(""), "too_many_queued"),
        (with_pool("cooldown_seconds: 60"), "cooldown"),
        (with_pool("daily_limit: 1"), "daily_limit"),
    ] {
        let mut table = Table::new(&config);
        table.administer(link("ash", "alt")).unwrap();
        table.offer("ash", "pidgey");
        table.offer("alt", "spearow");
        assert_eq!(
            (table.refusals(), table.has("alt")),
            (vec![code], vec!["spearow".into()])
        );
    }

    let mut table = Table::new(&with_pool("daily_limit: 3"));
    table.offer("ash", "pidgey");
    table.offer("alt", "spearow");
    table.administer(Ban(player("ash"), None)).unwrap();
    table.administer(link("ash", "alt")).unwrap();
    let alt = table.join("alt");
    let standing = |it: &Trading| {
        (
            it.is_banned(alt),
            it.offers_left(alt, &PlayerMeta::default(), &channel("main")),
        )
    };
    assert_eq!(table.read(standing), (true, Some(1)));
    assert_eq!(
        table.administer(Unban(player("alt"))).unwrap(),
        "lifted the ban of alt, ash"
    );
}

#[test]
fn a_cooldown_that_runs_at_the_linking_is_shared() {
    let mut table = Table::new(&with_pool("cooldown_seconds: 60"));
    table.offer("ash", "pidgey");
    table.wait(20);
    table.administer(link("ash", "alt")).unwrap();
    table.offer("alt", "spearow");
    let left = std::time::Duration::from_secs(40);
    assert_eq!(table.refused.take()[0].reason, Refusal::Cooldown(left));
}

#[test]
fn what_cannot_be_linked_or_banned_is_explained() {
    let mut table = Table::new(&main_with(""));
    table.administer(link("ash", "alt")).unwrap();
    for (action, words) in [
        (link("ash", "ash"), "two different accounts"),
        (link("alt", "ash"), "linked already"),
        (Unlink(player("misty")), "no other account"),
        (Ban(player("ash"), Some("x".repeat(257))), "256 bytes"),
    ] {
        assert!(table.administer(action).unwrap_err().contains(words));
    }
}

#[test]
fn an_overview_has_all_of_one_player() {
    let keys = r#"cooldown_seconds: 60, daily_limit: 5, pity: (labels: ["shiny"], after: 9)"#;
    let config = with_pool(keys).replace(")],", r#"), (id: "gts", wishes: true)],"#);
    let mut table = Table::new(&config);
    table.administer(link("ash", "alt")).unwrap();
    let pidgey = table.offer("ash", "pidgey");
    table.offer_in("ash", "spearow", "gts");
    let now = table.bed().clock().now();
    let ash = table.inspector().player(&player("ash"), now, 10).unwrap();
    assert_eq!(ash.tickets[0].offered.species, "spearow");
    assert_eq!((ash.cooldowns[&channel("main")] - now).as_secs(), 60);
    assert_eq!(
        (
            ash.daily[&channel("main")].offers,
            ash.unlucky_draws[&channel("main")]
        ),
        (1, 1)
    );
    assert_eq!((ash.linked, ash.ban), (vec![player("alt")], None));
    assert_eq!(
        (&ash.history[0].outcome.sent.id, ash.history_length),
        (&pidgey, 1)
    );
}

#[test]
fn the_report_ranks_pairs_and_species() {
    let mut table = Table::new(&with_pool("pool_wait_seconds: 10"));
    for (first, second) in [("gary", "misty"), ("ash", "alt"), ("alt", "ash")] {
        table.offer(first, "Mr. Mime");
        table.offer(
            second,
            if first == "gary" {
                "mr-mime"
            } else {
                "magikarp"
            },
        );
    }
    for name in ["alt", "ash"] {
        table.offer(name, "abra");
        table.wait(10);
    }
    table.offer("gary", "zubat");
    table.ask("gary", TradeRequest::cancel);

    let report = table
        .inspector()
        .trade_report(Timestamp::default(), 1)
        .unwrap();
    let ([pair], [species]) = (&report.pairs[..], &report.species[..]) else {
        panic!("{report:?}")
    };
    assert_eq!(
        (report.trades, &pair.players),
        (5, &[player("alt"), player("ash")])
    );
    assert_eq!((pair.direct, pair.through_pools), (2, 1));
    assert_eq!((&*species.species, species.offers), ("Mr. Mime", 4));
    let now = table.bed().clock().now();
    assert_eq!(table.inspector().trade_report(now, 9).unwrap().trades, 1);
}
