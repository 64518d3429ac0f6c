//! The audit passes honest trading, and names what is done to the database behind its back.

mod scene;

use std::sync::Arc;

use self::scene::{MINUTE, Scene, id, offer, start};
use super::{Finding, Place, SavedHoldings, check, check_with, prune};
use crate::{
    Payload,
    party::records::{LEDGER, SAVES, Save},
    prelude::*,
    store::{Record, StoreError},
    testing::settle,
    trade::{
        AdminAction, STREAM,
        records::{HISTORY, LIVE, Live, POOLED},
    },
};

#[test]
fn honest_trading_is_clean() {
    let mut scene = Scene::new();
    let report = check(scene.database()).unwrap();
    assert_eq!(
        (
            report.events,
            report.pokemon,
            report.live_tickets,
            report.saves
        ),
        (10, 6, 2, 4)
    );
    assert_eq!(scene.findings(), []);
}

#[test]
fn a_copy_is_named_with_its_places() {
    let mut scene = Scene::new();
    let copy = Pokemon::new(scene.onix.clone(), "onix", 5);
    scene.edit_save("brock", |save| save.party.push(copy));
    let places = vec![
        Place::Pool("pool".parse().unwrap()),
        Place::Save(id("brock")),
    ];
    let pokemon = scene.onix.clone();
    assert_eq!(scene.findings(), [Finding::Copied { pokemon, places }]);
}

#[test]
fn a_loss_and_a_copy_do_not_hide_each_other() {
    let mut scene = Scene::new();
    let untraded = scene.untraded.clone();
    scene.edit_save("misty", |save| save.party[0].id = untraded.clone());
    let findings = scene.findings();
    assert!(
        matches!(&findings[..], [
        Finding::Copied { pokemon: copied, .. },
        Finding::Lost { pokemon: lost, last_seen: Place::Ticket(owner, _) },
    ] if (copied, lost, owner) == (&untraded, &scene.pikachu, &id("misty"))),
        "{findings:?}"
    );
}

#[test]
fn a_pokemon_that_never_traded_is_missed_unless_it_was_released() {
    let mut scene = Scene::new();
    scene.edit_save("ash", |save| drop(save.party.pop()));
    let (pokemon, last_seen) = (scene.untraded.clone(), Place::Save(id("ash")));
    assert_eq!(scene.findings(), [Finding::Lost { pokemon, last_seen }]);

    let mut scene = Scene::new();
    let ash = scene.app.join("ash");
    scene
        .app
        .world_mut()
        .get_mut::<Trainer>(ash)
        .unwrap()
        .release(&scene.untraded)
        .unwrap();
    scene.app.settle();
    assert_eq!(scene.findings(), []);
}

#[test]
fn a_ticket_that_left_its_save_is_stranded() {
    let mut scene = Scene::new();
    scene.edit_save("gary", |save| save.tickets = Tickets::default());
    let findings = scene.findings();
    assert!(
        matches!(&findings[..], [Finding::Stranded { pokemon, .. }] if *pokemon == scene.eevee)
    );
}

#[test]
fn deleted_rows_are_found() {
    let mut scene = Scene::new();
    scene.tamper(|c| c.clear(&POOLED, &scene.onix));
    scene.expect_mismatch_naming(scene.onix.clone());

    let mut scene = Scene::new();
    scene.tamper(|c| c.clear(&LIVE, &scene.rows(&LIVE)[1].key));
    scene.expect_mismatch_naming(scene.eevee.clone());

    let mut scene = Scene::new();
    scene.tamper(|c| c.clear(&HISTORY, &scene.rows(&HISTORY)[0].key));
    scene.expect_mismatch_naming("2 tickets in the history");
}

#[test]
fn altered_and_invented_rows_are_found() {
    let mut scene = Scene::new();
    let mut item = scene.rows(&POOLED).remove(0).value;
    Arc::make_mut(&mut item.pokemon).payload = Payload {
        version: 0,
        bytes: vec![1],
    };
    scene.tamper(|c| c.put(&POOLED, &scene.onix, &item));
    scene.expect_mismatch_naming(scene.onix.clone());

    let mut scene = Scene::new();
    Arc::make_mut(&mut item.pokemon).id = "forged".parse().unwrap();
    scene.tamper(|c| c.put(&POOLED, "forged", &item));
    scene.expect_mismatch_naming("forged");

    let mut scene = Scene::new();
    let Record {
        key,
        version,
        value: Live::Ready(mut outcome),
    } = scene.rows(&LIVE).remove(0)
    else {
        panic!("Brock's ticket is the oldest");
    };
    Arc::make_mut(&mut Arc::make_mut(&mut outcome).received).shiny = true;
    scene.tamper(|c| {
        c.delete(&LIVE, &key, version);
        c.insert(&LIVE, &key, version, &Live::Ready(outcome));
    });
    scene.expect_mismatch_naming(key);
}

#[test]
fn missing_events_are_found_and_stop_pruning() {
    let mut scene = Scene::new();
    scene
        .session()
        .write(|tx| tx.prune_events::<crate::trade::TradeEvent>(STREAM, 2))
        .unwrap();
    let before = check(scene.database()).unwrap();
    assert!(before.findings[0].to_string().contains("break off at 0"));
    assert!(matches!(scene.prune_all(), Err(StoreError::Corrupt(_))));
    assert_eq!(check(scene.database()), Ok(before));
}

#[test]
fn a_result_that_is_paid_out_twice_is_found_without_any_save() {
    let scene = Scene::new();
    let mut events = scene.session().read(|tx| tx.events(STREAM, 0, 99)).unwrap();
    let mut replay = super::replay::Replay::default();
    for logged in &mut events {
        if let crate::trade::TradeEvent::Ready(outcome) = &mut logged.event
            && outcome.player == id("ash")
        {
            Arc::make_mut(outcome).received = outcome.sent.clone();
        }
        replay.apply(logged);
    }
    replay.close(events.len() as u64);
    let [twice, never] = &replay.findings[..] else {
        panic!("{:?}", replay.findings)
    };
    assert!(
        twice
            .to_string()
            .contains(&format!("pays out {}", scene.pikachu))
    );
    assert!(never.to_string().contains("nobody got"));
}

#[test]
fn a_game_with_its_own_saves_passes_what_they_hold() {
    let scene = Scene::new();
    let holdings = |Record {
                        key, value: save, ..
                    }: Record<Save>| {
        SavedHoldings::new(id(&key), save.party.into_iter().map(|p| p.id), save.tickets)
    };
    let mut saves = Vec::from_iter(scene.rows(&SAVES).into_iter().map(holdings));
    scene.tamper(|c| {
        scene
            .rows(&SAVES)
            .iter()
            .for_each(|row| c.clear(&SAVES, &row.key));
        scene
            .rows(&LEDGER)
            .iter()
            .for_each(|row| c.clear(&LEDGER, &row.key));
    });
    let alone = check(scene.database()).unwrap();
    assert_eq!((alone.findings, alone.saves, alone.pokemon), (vec![], 0, 3));

    let findings = |saves: &[_]| {
        check_with(scene.database(), saves.to_vec())
            .unwrap()
            .findings
    };
    assert_eq!(findings(&saves), []);
    let pikachu = saves[3].pokemon.remove(0);
    assert!(
        matches!(&findings(&saves)[..], [Finding::Lost { pokemon, .. }] if *pokemon == pikachu)
    );
    saves[3].released.push(pikachu);
    assert_eq!(findings(&saves), []);
}

#[test]
fn it_is_clean_at_every_step_of_a_trade() {
    let mut scene = Scene::new();
    let ash = scene.app.join("ash");
    scene
        .app
        .world_mut()
        .write_message(TradeRequest::submit(ash, scene.untraded.clone()));
    for _ in 0..12 {
        scene.app.update();
        assert_eq!(check(scene.database()).unwrap().findings, []);
    }
    assert_eq!(
        check(scene.database()).unwrap().live_tickets,
        1,
        "only Brock's is left"
    );
}

#[test]
fn it_stays_clean_after_an_admins_actions() {
    let mut scene = Scene::new();
    scene.admin(AdminAction::RemoveFromPool(scene.onix.clone()));
    scene.admin(AdminAction::AddToPool(
        "pool".parse().unwrap(),
        "mew".into(),
    ));
    let brock = scene.app.join("brock");
    scene.app.leave(brock);
    scene.tamper(|c| c.clear(&SAVES, "brock"));
    scene.admin(AdminAction::RemovePlayer(id("brock")));
    assert_eq!(check(scene.database()).unwrap().findings, []);

    let old_save = scene.save("ash");
    let ash = scene.app.join("ash");
    scene
        .app
        .send(TradeRequest::submit(ash, scene.untraded.clone()));
    scene.app.leave(ash);
    scene.edit_save("ash", |save| *save = old_save);
    scene.app.join("ash");
    assert_eq!(
        check(scene.database()).unwrap().findings.len(),
        2,
        "a copy and a loss"
    );
    scene.admin(AdminAction::AcceptRollback(None));
    assert_eq!(scene.findings(), []);
}

#[test]
fn pruning_keeps_newer_events_and_all_that_is_still_owed() {
    let mut scene = Scene::new();
    scene.app.advance(MINUTE);
    let cutoff = scene.app.bed().clock().now();
    offer(&mut scene.app, "may", "torchic", "main");
    assert_eq!(prune(scene.database(), cutoff), Ok(10));
    assert_eq!(prune(scene.database(), cutoff), Ok(0));
    let report = check(scene.database()).unwrap();
    assert_eq!(
        (report.pruned_events, report.events, report.findings),
        (10, 5, vec![])
    );

    assert_eq!(scene.prune_all(), Ok(5));
    scene.app.restart();
    let brock = scene.app.join("brock");
    scene.app.send(TradeRequest::claim(brock));
    assert_eq!(scene.save("brock").party[0].species, "ditto");
    assert_eq!(
        (scene.rows(&HISTORY).len(), scene.rows(&POOLED).len()),
        (5, 1)
    );
    assert_eq!(scene.findings(), []);
}

#[test]
fn a_node_behind_the_checkpoint_reloads() {
    let mut scene = Scene::new();
    let gary = scene.app.join("gary");
    scene.app.leave(gary);
    let mut worker = start(&scene.app.bed().clone().with_role(Role::Worker));
    worker.join("gary");
    offer(&mut scene.app, "may", "torchic", "main");
    scene.prune_all().unwrap();

    settle(&mut [&mut worker, &mut scene.app]);
    assert_eq!(scene.save("gary").party[0].species, "torchic");
    assert_eq!(scene.findings(), []);
}

#[test]
fn pruning_the_history_keeps_what_is_uncollected_and_hides_no_loss() {
    let mut scene = Scene::new();
    let misty = scene.app.join("misty");
    let mut trainer = scene
        .app
        .world_mut()
        .get_mut::<crate::party::Trainer>(misty)
        .unwrap();
    trainer.release(&scene.pikachu).unwrap();
    scene.app.advance(MINUTE);
    let now = scene.app.bed().clock().now();
    assert_eq!(super::prune_history(scene.database(), now), Ok(2));
    assert_eq!(
        scene.rows(&crate::trade::records::HISTORY)[0].value.player,
        id("brock")
    );
    let traces = scene.rows(&super::replay::TRACES);
    assert!(traces.len() == 4 && traces.iter().all(|row| row.value.id != scene.pikachu));
    assert_eq!(super::check(scene.database()).unwrap().findings, []);

    scene.edit_save("ash", |save| save.party.clear());
    assert_eq!(super::prune_history(scene.database(), now), Ok(0));
    let findings = super::check(scene.database()).unwrap().findings;
    assert!(
        matches!(findings[..], [Finding::Lost { .. }, Finding::Lost { .. }]),
        "{findings:?}"
    );
}

#[test]
fn a_deposit_that_was_collected_after_the_cutoff_stays_in_the_history() {
    let mut scene = Scene::new();
    scene.app.advance(MINUTE);
    let (cutoff, brock) = (scene.app.bed().clock().now(), scene.app.join("brock"));
    scene.app.send(crate::trade::TradeRequest::claim(brock));
    assert_eq!(super::prune_history(scene.database(), cutoff), Ok(2));
    assert_eq!(
        super::prune_history(scene.database(), cutoff + MINUTE),
        Ok(1)
    );
}
