//! Ladders that queues share, a rating for each role, and leaderboards.

use bevy_wonder::matchmaking::*;

use crate::rig::*;

/// Has two players meet, and the first win.
fn beat(rig: &mut Rig, queue: &str, players: [Member; 2]) -> MatchRated {
    let (rated, winner) = (rig.record::<MatchRated>(), players[0].id.clone());
    for player in players {
        let name = format!("{} at {}", player.id, rig.now());
        rig.send(ticket(queue, &name, [player]));
    }
    rig.wait(1);
    let game = rig.one_match();
    let rank = |team: &Team| u32::from(team.players().all(|it| it.id != winner));
    let ranks = Vec::from_iter(game.teams.iter().map(rank));
    rig.send(ReportResult::new(id(queue), game.id, ranks));
    rated.take().remove(0)
}

fn stored(name: &str) -> Member {
    Member::with_stored_rating(id(name))
}

fn mu(rig: &mut Rig, request: FindRating) -> f64 {
    let found = rig.record::<RatingFound>();
    rig.send(request);
    found.take()[0].rating.unwrap().mu.round()
}

/// The total, and each line as its rank and name.
fn leaderboard(rig: &mut Rig, request: FindLeaderboard) -> (usize, String) {
    let found = rig.record::<LeaderboardFound>();
    rig.send(request);
    let page = found.take().remove(0);
    let lines = page
        .players
        .iter()
        .map(|it| format!("{} {}", it.rank, it.player));
    (page.total, Vec::from_iter(lines).join(", "))
}

fn any_gap(name: &str, keys: &str) -> Queue {
    queue_with(
        name,
        &format!("teams: 2, team_size: 1, skill_window: 5000, {keys}"),
    )
}

#[test]
fn queues_on_one_ladder_move_the_same_rating() {
    let mut rig = Rig::new([
        duel(),
        any_gap("cup", r#"ladder: "duel""#),
        queue("casual", 1),
    ]);
    beat(&mut rig, "cup", ["ash", "misty"].map(stored));
    let mus = ["duel", "cup", "casual"].map(|it| mu(&mut rig, FindRating::new(id(it), id("ash"))));
    assert_eq!(mus, [1658.0, 1658.0, 1500.0]);
}

#[test]
fn a_rating_for_each_role_moves_only_in_the_role_that_was_played() {
    let sides = r#"skill_window: 5000, rating: (per_role: true), sides: [
        (name: "beast", team_size: 1, roles: {"killer": 1}),
        (name: "prey", team_size: 1, roles: {"survivor": 1})]"#;
    let mut rig = Rig::new([queue_with("hunt", sides)]);
    let (ash, misty) = (stored("ash"), stored("misty"));
    let players = [
        with_roles(ash, &["survivor", "killer"]),
        with_roles(misty, &["survivor"]),
    ];
    let rated = beat(&mut rig, "hunt", players.clone());
    assert_eq!(rated.changes[0].role, Some(id("killer")));
    assert_eq!(rated.game.teams[0].side, Some(id("beast")));

    rig.wait(400);
    rig.restart();
    let in_role = |role| FindRating::new(id("hunt"), id("ash")).in_role(id(role));
    let mus = ["killer", "survivor"].map(|role| mu(&mut rig, in_role(role)));
    assert_eq!(mus, [1658.0, 1500.0]);
    let killers = FindLeaderboard::page(id("hunt"), 0, 10).in_role(id("killer"));
    assert_eq!(leaderboard(&mut rig, killers), (1, "1 ash".into()));
    assert_eq!(beat(&mut rig, "hunt", players).game.spread.round(), 316.0);
}

#[test]
fn a_leaderboard_has_ranks_and_pages_of_stored_and_recent_ratings() {
    let mut rig = Rig::new([any_gap("duel", "")]);
    let page = |skip, length| FindLeaderboard::page(id("duel"), skip, length);
    let around = |name, length| FindLeaderboard::around(id("duel"), id(name), length);
    assert_eq!(leaderboard(&mut rig, page(0, 10)), (0, String::new()));
    beat(&mut rig, "duel", ["ash", "misty"].map(stored));
    // A checkpoint writes these two ratings, and the restart forgets them.
    rig.wait(400);
    rig.restart();
    beat(&mut rig, "duel", ["brock", "gary"].map(stored));
    let all = (4, "1 ash, 1 brock, 3 gary, 3 misty".into());
    assert_eq!(leaderboard(&mut rig, page(0, usize::MAX)), all);

    beat(&mut rig, "duel", ["brock", "ash"].map(stored));
    assert_eq!(leaderboard(&mut rig, page(1, 2)).1, "2 ash, 3 gary");
    assert_eq!(
        leaderboard(&mut rig, around("ash", 3)).1,
        "1 brock, 2 ash, 3 gary"
    );
    assert_eq!(leaderboard(&mut rig, around("misty", 1)).1, "3 misty");
    for empty in [around("nobody", 3), page(usize::MAX, 3)] {
        assert_eq!(leaderboard(&mut rig, empty), (4, String::new()));
    }

    rig.set_queues([any_gap("duel", "rating: (leaderboard_games: 2)")]);
    assert_eq!(
        leaderboard(&mut rig, page(0, 10)),
        (2, "1 brock, 2 ash".into())
    );
    rig.set_queues([any_gap("duel", "rating: (season: 1)")]);
    assert_eq!(leaderboard(&mut rig, page(0, 10)).0, 0);
}

#[test]
fn dynamics_keep_a_veterans_rating_moving() {
    let gain = |keys| {
        let veteran = |name: &str| Member::new(id(name), 1500.0, 30.0);
        let mut rig = Rig::new([any_gap("duel", keys)]);
        let changes = beat(&mut rig, "duel", ["ash", "misty"].map(veteran)).changes;
        (changes[0].after.mu - 1500.0).abs()
    };
    assert!(gain("rating: (dynamics: 30)") > 1.9 * gain(""));
}

#[test]
fn a_rating_for_each_role_needs_roles_on_every_side() {
    let text = r#"(queues: [(id: "hunt", rating: (per_role: true), sides: [
        (name: "beast", team_size: 1), (name: "prey", team_size: 1, roles: {"medic": 1})])])"#;
    let error = Queues::from_ron(text).unwrap_err().to_string();
    assert!(error.contains("needs roles on every side"), "{error}");
}
