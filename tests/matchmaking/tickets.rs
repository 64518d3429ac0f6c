//! A ticket's life on one server.

use bevy_wonder::{RegionId, matchmaking::*};

use crate::rig::*;

#[test]
fn two_tickets_make_a_match_that_reports_its_figures() {
    let mut rig = Rig::new([duel()]);
    rig.send(solo("duel", "ash", 1299.0));
    assert_eq!(rig.status("ash"), TicketStatus::Waiting);
    assert_eq!(rig.live(), ["ash"]);
    assert_eq!(rig.queue_status("duel").tickets, 1);

    rig.send(solo("duel", "misty", 1339.0));
    rig.wait(1);
    let game = rig.one_match();
    assert_eq!(names(&game), ["ash", "misty"]);
    assert_eq!((game.spread, game.team_gap, game.cost), (40.0, 40.0, 40.0));
    assert_eq!(game.region.as_str(), "eu");
    for team in &game.teams {
        // 1 / (1 + e^(∓40 / sqrt(2·250² + 2·100²)))
        let ahead = team.players().any(|player| player.mu > 1300.0);
        let chance = if ahead { 0.5262 } else { 0.4738 };
        assert!((team.win_probability - chance).abs() < 1e-3, "{team:?}");
    }
    let match_id = game.id;
    assert!(matches!(rig.status("ash"), TicketStatus::Matched { .. }));
    assert_eq!(rig.status("ash").match_id(), Some(match_id));
    assert!(rig.live().is_empty());
    assert_eq!(rig.queue_status("duel").tickets, 0);
}

#[test]
fn a_hundred_players_make_a_free_for_all() {
    let mut royale = queue("royale", 1);
    royale.teams = 100;
    let mut rig = Rig::new([royale]);
    for index in 0..100 {
        let request = solo("royale", &format!("p{index}"), 1500.0);
        rig.world_mut().write_message(request);
    }
    rig.wait(1);
    let game = rig.one_match();
    assert_eq!(game.teams.len(), 100);
    assert!(game.teams.iter().all(|team| team.win_probability == 0.01));
}

#[test]
fn a_resent_submit_is_the_same_ticket() {
    let mut rig = Rig::new([duel()]);
    let since = rig.now();
    rig.world_mut().write_message(solo("duel", "ash", 1500.0));
    rig.send(solo("duel", "ash", 1500.0));
    rig.wait(5);
    rig.send(solo("duel", "ash", 1500.0));
    assert_eq!(rig.last("ash").since(), since);
    assert_eq!(rig.queue_status("duel").tickets, 1);

    rig.send(solo("duel", "misty", 1500.0));
    rig.wait(1);
    let match_id = rig.one_match().id;
    rig.restart();
    rig.send(solo("duel", "ash", 1500.0));
    assert!(matches!(rig.status("ash"), TicketStatus::Matched { .. }));
    assert_eq!(rig.status("ash").match_id(), Some(match_id));
    assert!(rig.matches().is_empty() && rig.live().is_empty());
}

#[test]
fn an_id_cannot_be_taken_over() {
    let mut rig = Rig::new([duel(), queue("other", 1)]);
    rig.send(solo("duel", "ash", 1500.0));
    for _ in 0..2 {
        rig.send(ticket("duel", "ash", [member("gary", 1500.0)]));
        assert_eq!(rig.status("ash"), refused(TicketRefusal::IdTaken));
        rig.send(solo("other", "ash", 1500.0));
        assert_eq!(rig.status("ash"), refused(TicketRefusal::IdTaken));
        // The second time round, only the store knows of the ticket.
        rig.restart();
    }
    assert_eq!(rig.queue_status("duel").tickets, 1);
}

#[test]
fn a_player_cannot_queue_twice() {
    let mut rig = Rig::new([duel(), queue("other", 1)]);
    rig.send(solo("duel", "ash", 1500.0));
    for (name, queue) in [("again", "duel"), ("elsewhere", "other")] {
        rig.send(ticket(queue, name, [member("ash", 1500.0)]));
        assert_eq!(
            rig.status(name),
            refused(TicketRefusal::AlreadyQueued(id("ash")))
        );
    }
    rig.wait(10);
    assert!(rig.matches().is_empty());
}

#[test]
fn a_player_changes_queues_in_one_update() {
    let mut rig = Rig::new([duel(), queue("other", 1)]);
    rig.send(solo("duel", "ash", 1500.0));
    let next = ticket("other", "next", [member("ash", 1500.0)]);
    rig.world_mut().write_message(next);
    rig.send(CancelTicket::new(id("ash")));
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::Cancelled));
    assert_eq!(rig.status("next"), TicketStatus::Waiting);
}

#[test]
fn a_ticket_is_cancelled_in_the_update_that_submits_it() {
    let mut rig = Rig::new([duel()]);
    rig.world_mut().write_message(solo("duel", "ash", 1500.0));
    rig.send(CancelTicket::new(id("ash")));
    assert_eq!(rig.status("ash"), TicketStatus::Ended(Ending::Cancelled));
    assert!(rig.live().is_empty());
}

#[test]
fn a_cancel_at_any_moment_leaves_a_whole_match_or_none() {
    let mut outcomes = Vec::new();
    for updates in 0..6 {
        let mut rig = Rig::new([duel()]);
        let since = rig.now();
        rig.send(solo("duel", "ash", 1500.0));
        rig.wait(7);
        rig.world_mut().write_message(solo("duel", "misty", 1500.0));
        (0..updates).for_each(|_| rig.update());
        rig.send(CancelTicket::new(id("misty")));
        rig.wait(1);
        let matched = rig.matches().pop();
        if let Some(game) = &matched {
            assert_eq!(rig.status("ash").match_id(), Some(game.id));
            assert_eq!(rig.status("misty").match_id(), Some(game.id));
        } else {
            assert_eq!(rig.status("misty"), TicketStatus::Ended(Ending::Cancelled));
            assert_eq!(rig.status("ash"), TicketStatus::Waiting);
            assert_eq!(rig.last("ash").since(), since);
        }
        outcomes.push(matched.is_some());
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn five_duos_make_no_match_of_five_against_five() {
    let mut rig = Rig::new([queue("5v5", 5)]);
    for duo in ["a", "b", "c", "d", "e"] {
        let players = [1, 2].map(|n| member(&format!("{duo}{n}"), 1500.0));
        rig.send(ticket("5v5", duo, players));
    }
    rig.wait(119);
    assert_eq!(rig.queue_status("5v5").players, 10);
    rig.wait(1);
    assert!(rig.matches().is_empty());
    assert_eq!(rig.status("e"), TicketStatus::Ended(Ending::TimedOut));
}

#[test]
fn a_rating_in_the_tail_widens_by_the_clock_in_an_empty_queue() {
    let mut rig = Rig::new([duel()]);
    rig.send(solo("duel", "red", 2200.0));
    rig.wait(50);
    rig.send(solo("duel", "ash", 1500.0));
    rig.wait(9);
    assert!(rig.matches().is_empty());
    // 100 + 10 a second reaches 700 after a minute.
    rig.wait(3);
    assert_eq!(rig.one_match().spread, 700.0);
}

#[test]
fn what_could_never_match_is_refused_with_its_reason() {
    let mut anywhere = queue("anywhere", 2);
    anywhere.regions.clear();
    anywhere.max_party_spread = Some(500.0);
    let mut rig = Rig::new([anywhere]);
    let at = |name: &str, mu: f64, millis: f32| {
        let mut player = member(name, mu);
        player.rtts = [(id::<RegionId>("eu"), millis)].into_iter().collect();
        player
    };
    let near = |name: &str| at(name, 1500.0, 20.0);
    let (size, team_size, spread, limit) = (3, 2, 1800.0, 500.0);
    let cases = [
        (vec![], InvalidParty::Empty),
        (
            vec![near("a"), near("b"), near("c")],
            InvalidParty::LargerThanTeam { size, team_size },
        ),
        (
            vec![near("a"), near("a")],
            InvalidParty::PlayerTwice(id("a")),
        ),
        (vec![at("a", f64::NAN, 20.0)], InvalidParty::Rating(id("a"))),
        (
            vec![at("a", f64::INFINITY, 20.0)],
            InvalidParty::Rating(id("a")),
        ),
        (
            vec![at("a", 1500.0, f32::NAN)],
            InvalidParty::RoundTrip(id("a"), id("eu")),
        ),
        (vec![at("a", 1500.0, 400.0)], InvalidParty::NoUsableRegion),
        (vec![member("a", 1500.0)], InvalidParty::NoUsableRegion),
        (
            vec![at("a", 2400.0, 20.0), at("b", 600.0, 20.0)],
            InvalidParty::RatingsTooFarApart { spread, limit },
        ),
    ];
    for (players, why) in cases {
        rig.send(ticket("anywhere", "bad", players));
        assert_eq!(rig.status("bad"), refused(why));
    }
    rig.send(solo("nowhere", "lost", 1500.0));
    assert_eq!(rig.status("lost"), refused(TicketRefusal::UnknownQueue));
    assert!(rig.live().is_empty());
}

#[test]
fn a_full_queue_refuses() {
    let mut small = duel();
    small.max_tickets = 2;
    let mut rig = Rig::new([small]);
    for (name, mu) in [("a", 0.0), ("b", 2000.0), ("c", 4000.0)] {
        rig.send(solo("duel", name, mu));
    }
    assert_eq!(rig.status("c"), refused(TicketRefusal::QueueFull));
    assert_eq!(rig.live(), ["a", "b"]);
}

#[test]
fn a_waiting_ticket_says_what_holds_it_back() {
    let mut rig = Rig::new([duel()]);
    let outlooks = rig.record::<OutlookFound>();
    for (name, mu, limit) in [
        ("ash", 1500.0, Limit::Players),
        ("red", 2200.0, Limit::SkillWindow),
    ] {
        rig.send(solo("duel", name, mu));
        rig.send(AskOutlook::new(id("ash")));
        assert_eq!(outlooks.take()[0].outlook.limit, limit);
        let entity = rig.world().resource::<LiveTickets>().of_player(&id("ash"));
        let shown = rig.world().get::<TicketOutlook>(entity.unwrap()).unwrap();
        assert_eq!(shown.outlook.limit, limit);
    }
}

#[test]
fn a_ticket_outlives_its_entity() {
    let mut rig = Rig::new([duel()]);
    rig.send(solo("duel", "ash", 1500.0));
    let entity = rig.world().resource::<LiveTickets>().get(&id("ash"));
    rig.world_mut().despawn(entity.unwrap());
    rig.send(solo("duel", "misty", 1500.0));
    rig.wait(1);
    assert_eq!(rig.status("ash").match_id(), Some(rig.one_match().id));
}

#[test]
fn history_is_swept_and_live_tickets_are_not() {
    let mut brief = duel();
    (brief.history_seconds, brief.timeout_seconds) = (600.0, 3600.0);
    let mut rig = Rig::new([brief]);
    let refusals = rig.record::<ReportRefused>();
    for (name, mu) in [("ash", 1500.0), ("misty", 1500.0), ("red", 9000.0)] {
        rig.send(solo("duel", name, mu));
    }
    rig.wait(590);
    assert!(rig.find("ash").game.is_some());
    rig.wait(70);
    assert_eq!(rig.find("ash").ticket, None);
    let match_id = rig.one_match().id;
    rig.send(ReportResult::new(id("duel"), match_id, [1, 2]));
    assert_eq!(refusals.take()[0].reason, ReportRefusal::UnknownMatch);
    rig.restart();
    assert_eq!(
        *rig.find("red").ticket.unwrap().status(),
        TicketStatus::Waiting
    );
}
