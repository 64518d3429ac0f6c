//! Results, and the ratings that they leave.

use std::sync::Arc;

use bevy_wonder::matchmaking::*;
use uuid::Uuid;

use crate::rig::*;

/// Matches ash and misty by their stored ratings.
fn play(rig: &mut Rig) -> Arc<Match> {
    for name in ["ash", "misty"] {
        let player = Member::with_stored_rating(id(name));
        let request = ticket("duel", &format!("{name} at {}", rig.now()), [player]);
        rig.send(request);
    }
    rig.wait(100);
    rig.one_match()
}

fn ash_wins(game: &Match) -> ReportResult {
    let rank = |team: &Team| u32::from(team.players().all(|it| it.id.as_str() != "ash"));
    let ranks: Vec<_> = game.teams.iter().map(rank).collect();
    ReportResult::new(game.queue.clone(), game.id, ranks)
}

/// To the nearest point.
fn rating(rig: &mut Rig, queue: &str, player: &str) -> (f64, f64, u32) {
    let found = rig.record::<RatingFound>();
    rig.send(FindRating::new(id(queue), id(player)));
    let rating = found.take()[0].rating.unwrap();
    (rating.mu.round(), rating.sigma.round(), rating.games)
}

#[test]
fn a_result_counts_once_and_the_next_ticket_takes_the_new_rating() {
    let mut rig = Rig::new([duel(), queue("other", 1)]);
    let (rated, refusals) = (rig.record::<MatchRated>(), rig.record::<ReportRefused>());
    let game = play(&mut rig);
    rig.world_mut().write_message(ash_wins(&game));
    rig.send(ash_wins(&game));
    rig.restart();
    rig.send(ash_wins(&game));
    assert_eq!(rated.take().len(), 1);
    assert_eq!(refusals.take()[0].reason, ReportRefusal::AlreadyReported);
    assert_eq!(rating(&mut rig, "duel", "ash"), (1658.0, 484.0, 1));
    assert_eq!(rating(&mut rig, "duel", "misty"), (1342.0, 484.0, 1));
    assert_eq!(rating(&mut rig, "other", "ash"), (1500.0, 500.0, 0));

    let next = play(&mut rig);
    assert_eq!(next.spread.round(), 316.0);
    assert!(next.players().all(|player| player.games == 1));
}

#[test]
fn two_results_in_one_update_build_on_each_other() {
    let mut rig = Rig::new([duel()]);
    let rated = rig.record::<MatchRated>();
    let (first, second) = (play(&mut rig), play(&mut rig));
    rig.world_mut().write_message(ash_wins(&first));
    rig.send(ash_wins(&second));
    let rated = rated.take();
    assert!(rated[1].changes.iter().all(|it| it.before.games == 1));
    assert_eq!(rating(&mut rig, "duel", "ash").2, 2);
}

#[test]
fn a_rating_that_the_game_supplies_is_the_one_that_moves() {
    let mut rig = Rig::new([duel()]);
    rig.send(solo("duel", "ash", 2000.0));
    rig.send(solo("duel", "misty", 2000.0));
    rig.wait(1);
    let game = rig.one_match();
    rig.send(ash_wins(&game));
    // 100² / sqrt(2·100² + 2·250²) / 2
    assert_eq!(rating(&mut rig, "duel", "ash").0, 2013.0);
}

#[test]
fn a_new_season_widens_sigma_once() {
    let mut small = duel();
    (small.rating.mu, small.rating.sigma, small.rating.beta) = (100.0, 50.0, 25.0);
    let mut rig = Rig::new([small.clone()]);
    let game = play(&mut rig);
    rig.send(ash_wins(&game));
    assert_eq!(rating(&mut rig, "duel", "ash"), (116.0, 48.0, 1));

    (small.rating.season, small.rating.season_sigma) = (1, Some(80.0));
    rig.set_queues([small]);
    assert_eq!(rating(&mut rig, "duel", "ash"), (116.0, 80.0, 1));
    let game = play(&mut rig);
    rig.send(ash_wins(&game));
    assert!(rating(&mut rig, "duel", "ash").1 < 79.0);
}

#[test]
fn a_result_that_comes_with_the_last_acceptance_adds_to_the_stored_rating() {
    let mut rig = Rig::new([duel()]);
    let game = play(&mut rig);
    rig.send(ash_wins(&game));
    // After a checkpoint, the ratings are only in the database.
    rig.wait(600);
    let mut checked = duel();
    checked.ready_check_seconds = Some(200.0);
    rig.set_queues([checked]);
    for name in ["ash", "misty"] {
        rig.send(ticket("duel", name, [Member::with_stored_rating(id(name))]));
    }
    rig.wait(100);
    let TicketStatus::ReadyCheck { match_id, .. } = rig.status("ash") else {
        panic!("no ready check");
    };
    let answers = ["ash", "misty"].map(|name| AnswerReadyCheck::accept(match_id, id(name)));
    rig.world_mut().write_message_batch(answers);
    rig.send(ReportResult::new(id("duel"), match_id, [1, 2]));
    assert_eq!(rating(&mut rig, "duel", "ash").2, 2);
}

#[test]
fn a_partys_spread_is_judged_by_its_stored_ratings() {
    let mut strict = queue("2v2", 2);
    strict.max_party_spread = Some(200.0);
    let mut rig = Rig::new([strict]);
    for (name, mu) in [("close", 1600.0), ("far", 100.0)] {
        let friend = Member::with_stored_rating(id(&format!("friend of {name}")));
        rig.send(ticket("2v2", name, [member(name, mu), friend]));
    }
    assert_eq!(rig.status("close"), TicketStatus::Waiting);
    let (spread, limit) = (1400.0, 200.0);
    assert_eq!(
        rig.status("far"),
        refused(InvalidParty::RatingsTooFarApart { spread, limit })
    );
}

#[test]
fn a_wrong_report_changes_nothing() {
    let mut rig = Rig::new([duel(), queue("other", 1)]);
    let refusals = rig.record::<ReportRefused>();
    let game = play(&mut rig);
    for (queue, match_id, ranks, why) in [
        ("duel", game.id, vec![1], ReportRefusal::Ranks),
        ("duel", game.id, vec![1; 100_000], ReportRefusal::Ranks),
        ("duel", Uuid::nil(), vec![1, 2], ReportRefusal::UnknownMatch),
        ("other", game.id, vec![1, 2], ReportRefusal::UnknownMatch),
        ("nowhere", game.id, vec![1, 2], ReportRefusal::UnknownQueue),
    ] {
        rig.send(ReportResult::new(id(queue), match_id, ranks));
        assert_eq!(refusals.take()[0].reason, why);
    }
    rig.send(ReportResult::new(id("duel"), game.id, [3, 3]));
    assert_eq!(rating(&mut rig, "duel", "ash"), (1500.0, 484.0, 1));
}
