//! The claim ticket, with a game whose saves the test confirms, fails and rolls back by hand.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    audit::{self, SavedHoldings},
    inspect::Inspector,
    prelude::*,
    testing::{TestBed, settle},
    trade::{AdminAction, SaveRejected, TradeEvent, TraderStatus},
};

use crate::{
    own_game::{Bag, Bags, Upgraded},
    table::{Table, main_with},
};

/// Receipts are confirmed at once, unless this is there to hold them.
#[derive(Resource, Default)]
struct Held(Vec<Receipt>);

fn table(config: &str) -> Table {
    table_on(&TestBed::default(), config)
}

fn table_on(bed: &TestBed, config: &str) -> Table {
    Table::on(bed, config, |app: &mut App| {
        app.add_plugins(TradeStoragePlugin::new(
            Bags,
            |world, _, receipt| match world.get_resource_mut::<Held>() {
                Some(mut held) => held.0.push(receipt),
                None => receipt.confirm(),
            },
        ));
    })
}

/// A save as it would be on disk.
#[derive(Clone, Default)]
struct Save(Vec<Pokemon>, Option<String>);

fn starter(id: u64, species: &str) -> Save {
    Save(vec![Pokemon::new(id.into(), species, 5)], None)
}

fn load(table: &mut Table, name: &str, save: Save) -> Entity {
    let player = table.join(name);
    let tickets: Tickets = save
        .1
        .map(|text| ron::from_str(&text).unwrap())
        .unwrap_or_default();
    let mut bag = Bag::default();
    bag.pokemon = save.0;
    table.world_mut().entity_mut(player).insert((bag, tickets));
    table.settle();
    player
}

fn snapshot(table: &Table, player: Entity) -> Save {
    let tickets = ron::to_string(table.world().get::<Tickets>(player).unwrap()).unwrap();
    Save(
        table.world().get::<Bag>(player).unwrap().pokemon.clone(),
        Some(tickets),
    )
}

fn bag(table: &Table, player: Entity) -> Vec<String> {
    snapshot(table, player)
        .0
        .into_iter()
        .map(|pokemon| pokemon.species)
        .collect()
}

fn offer(table: &mut Table, name: &str, id: u64, species: &str) -> Entity {
    let player = load(table, name, starter(id, species));
    table.send(TradeRequest::submit(player, id.into()));
    player
}

fn take_receipts(table: &mut Table) -> Vec<Receipt> {
    std::mem::take(&mut table.world_mut().resource_mut::<Held>().0)
}

#[test]
fn nothing_is_submitted_before_its_save_and_nothing_is_refunded() {
    let mut table = table(&main_with(""));
    table.init_resource::<Held>();
    let ash = offer(&mut table, "ash", 1, "pidgey");
    table.wait(4);
    assert_eq!(
        table.read(|trading| trading.status(ash)),
        TraderStatus::Ready
    );
    table.wait(3600);
    assert_eq!(
        table.read(|trading| trading.status(ash)),
        TraderStatus::SaveOverdue
    );

    // A failed save is asked for again.
    assert_eq!(take_receipts(&mut table).len(), 1);
    table.wait(1);
    assert!(table.recorded.take().is_empty() && bag(&table, ash).is_empty());
    take_receipts(&mut table).remove(0).confirm();
    table.settle();
    assert_eq!(table.queued(), ["pidgey"]);
    assert_eq!(
        table.read(|trading| trading.status(ash)),
        TraderStatus::Ready
    );
}

#[test]
fn a_loaded_save_submits_what_it_lists() {
    let mut table = table(&main_with(""));
    table.init_resource::<Held>();
    let ash = offer(&mut table, "ash", 1, "pidgey");
    let unconfirmed = snapshot(&table, ash);
    for _ in 0..2 {
        table.restart();
        load(&mut table, "ash", unconfirmed.clone());
        assert_eq!(table.queued(), ["pidgey"]);
    }
}

#[test]
fn tickets_that_were_never_saved_prove_nothing_when_inserted_again() {
    let mut table = table(&main_with(""));
    table.init_resource::<Held>();
    let ash = offer(&mut table, "ash", 1, "pidgey");
    let mut ash = table.world_mut().entity_mut(ash);
    let tickets = ash.take::<Tickets>().unwrap();
    ash.insert(tickets);
    table.settle();
    assert!(table.queued().is_empty());
}

#[test]
fn a_delivery_that_was_not_saved_happens_again() {
    let mut table = table(&main_with(""));
    let ash = offer(&mut table, "ash", 1, "pidgey");
    let saved = snapshot(&table, ash);
    table.leave(ash);
    offer(&mut table, "misty", 2, "staryu");
    for _ in 0..2 {
        table.init_resource::<Held>();
        let ash = load(&mut table, "ash", saved.clone());
        assert_eq!(bag(&table, ash), ["staryu"]);
        table.restart();
    }
}

#[test]
fn a_rolled_back_save_is_locked_until_a_current_one_is_loaded() {
    let mut table = table(&main_with(""));
    let rejected = table.record::<SaveRejected>();
    let ash = offer(&mut table, "ash", 1, "pidgey");
    offer(&mut table, "misty", 2, "staryu");
    let current = snapshot(&table, ash);

    offer(&mut table, "ash", 1, "pidgey");
    assert_eq!(
        (table.refusals(), rejected.take().len()),
        (vec!["rolled_back"], 1)
    );
    load(&mut table, "ash", current);
    table.send(TradeRequest::submit(ash, 2.into()));
    assert_eq!(table.queued(), ["staryu"]);
    assert!(table.administer(AdminAction::AcceptRollback(None)).is_err());
}

#[test]
fn a_rollback_that_was_mended_before_anyone_heard_of_it_cannot_be_accepted() {
    let mut lead = table(&main_with(""));
    let mut worker = table_on(&lead.bed().clone().with_role(Role::Worker), &main_with(""));
    let ash = offer(&mut lead, "ash", 1, "pidgey");
    let current = snapshot(&lead, ash);
    lead.leave(ash);

    load(&mut worker, "ash", starter(1, "pidgey"));
    let ash = load(&mut worker, "ash", current);
    worker.leave(ash);
    lead.settle();
    assert!(lead.administer(AdminAction::AcceptRollback(None)).is_err());
    assert_eq!(lead.queued(), ["pidgey"]);
}

#[test]
fn an_old_copy_on_another_node_does_not_mark_a_player_whose_save_is_current() {
    let mut lead = table(&main_with(""));
    let mut worker = table_on(&lead.bed().clone().with_role(Role::Worker), &main_with(""));
    offer(&mut lead, "ash", 1, "pidgey");
    load(&mut worker, "ash", starter(1, "pidgey"));
    lead.settle();
    assert!(lead.administer(AdminAction::AcceptRollback(None)).is_err());
}

#[test]
fn a_rollback_that_shows_only_after_the_login_can_be_accepted() {
    let mut lead = table(&main_with(""));
    let mut worker = table_on(&lead.bed().clone().with_role(Role::Worker), &main_with(""));
    offer(&mut worker, "ash", 1, "pidgey");
    let ash = load(&mut worker, "ash", starter(1, "pidgey"));
    settle(&mut [&mut lead, &mut worker]);
    assert_eq!(
        worker.read(|trading| trading.status(ash)),
        TraderStatus::RolledBack
    );

    lead.administer(AdminAction::AcceptRollback(None)).unwrap();
    worker.settle();
    assert_eq!(
        worker.read(|trading| trading.status(ash)),
        TraderStatus::Ready
    );
}

#[test]
fn an_accepted_rollback_names_what_it_copied_and_lost() {
    let mut table = table(&main_with(""));
    let ash = offer(&mut table, "ash", 1, "pidgey");
    offer(&mut table, "misty", 2, "staryu");
    table.send(TradeRequest::submit(ash, 2.into()));
    load(&mut table, "ash", starter(1, "pidgey"));
    let events = table.record::<bevy_wonder::trade::TradeRecorded>();
    table.administer(AdminAction::AcceptRollback(None)).unwrap();

    let write_off = events
        .take()
        .into_iter()
        .find_map(|recorded| match recorded.event {
            TradeEvent::WrittenOff(write_off) => Some((write_off.copied, write_off.lost)),
            _ => None,
        });
    assert_eq!(write_off, Some((vec![1.into()], vec![2.into()])));
    assert!(table.queued().is_empty());
    table.send(TradeRequest::submit(ash, 1.into()));
    assert_eq!(table.queued(), ["pidgey"]);
}

#[test]
fn a_copy_that_another_node_has_outrun_is_no_rollback() {
    let mut lead = table(&main_with(""));
    let mut worker = table_on(&lead.bed().clone().with_role(Role::Worker), &main_with(""));
    let rejected = worker.record::<SaveRejected>();
    load(&mut worker, "ash", starter(1, "pidgey"));
    let ash = offer(&mut lead, "ash", 1, "pidgey");
    lead.leave(ash);
    settle(&mut [&mut lead, &mut worker]);
    assert_eq!(rejected.take().len(), 1, "the game is told to load again");
    assert!(lead.administer(AdminAction::AcceptRollback(None)).is_err());
}

/// Ash has offered his pidgey, and was last seen with the save from before. Gives his current save.
fn seen_with_an_old_save(table: &mut Table) -> Save {
    let ash = offer(table, "ash", 1, "pidgey");
    let current = snapshot(table, ash);
    load(table, "ash", starter(1, "pidgey"));
    table.leave(ash);
    current
}

#[test]
fn an_accepted_rollback_costs_nothing_if_a_current_save_turns_up() {
    let mut table = table(&main_with(""));
    let current = seen_with_an_old_save(&mut table);
    table.administer(AdminAction::AcceptRollback(None)).unwrap();

    // The old copy is loaded once more, but the game has a newer save and does not write it.
    table.init_resource::<Held>();
    load(&mut table, "ash", starter(1, "pidgey"));
    assert_eq!(take_receipts(&mut table).len(), 1);
    table.world_mut().remove_resource::<Held>();

    let ash = load(&mut table, "ash", current);
    assert_eq!(bag(&table, ash), ["pidgey"]);
}

#[test]
fn a_dry_run_names_the_pokemon_of_every_ticket_that_would_be_voided() {
    let mut table = table(&main_with(""));
    seen_with_an_old_save(&mut table);
    let mut inspector = Inspector::new(table.bed().database().clone());
    let write_offs = inspector.dry_run(&AdminAction::AcceptRollback(None));
    let write_off = write_offs.unwrap().remove(0);
    assert_eq!(Vec::from_iter(write_off.assumed_in_save()), [&1.into()]);
}

#[test]
fn an_accepted_save_is_written_off_once_even_across_a_crash() {
    let mut table = table(&main_with(""));
    let abandoned = seen_with_an_old_save(&mut table);
    table.administer(AdminAction::AcceptRollback(None)).unwrap();
    let database = table.bed().database().clone();
    let old = SavedHoldings::new("ash".parse().unwrap(), [1.into()], Tickets::default());
    assert_eq!(audit::check_with(&database, [old]).unwrap().findings, []);

    table.init_resource::<Held>();
    let ash = load(&mut table, "ash", starter(1, "pidgey"));
    let unconfirmed = snapshot(&table, ash);
    for _ in 0..2 {
        table.restart();
        let ash = load(&mut table, "ash", unconfirmed.clone());
        assert_eq!(bag(&table, ash), ["pidgey"]);
        assert_eq!(table.read(|it| it.status(ash)), TraderStatus::Ready);
    }
    let mut events = table.recorded.take();
    events.retain(|recorded| matches!(recorded.event, TradeEvent::WrittenOff(_)));
    assert_eq!((events.len(), table.census().len()), (1, 0));

    let ash = load(&mut table, "ash", abandoned);
    assert_eq!(table.read(|it| it.status(ash)), TraderStatus::RolledBack);
}

#[test]
fn a_rolled_back_ticket_is_not_redeemed_twice() {
    let mut table = table(&main_with(""));
    let ash = offer(&mut table, "ash", 1, "pidgey");
    let old = snapshot(&table, ash);
    offer(&mut table, "misty", 2, "staryu");
    load(&mut table, "ash", old);
    table
        .administer(AdminAction::AcceptRollback(Some("ash".parse().unwrap())))
        .unwrap();
    assert!(bag(&table, ash).is_empty());
    assert!(table.world().get::<Tickets>(ash).unwrap().is_empty());
}

#[test]
fn a_removed_player_starts_afresh() {
    let mut table = table(&main_with(""));
    let ash = offer(&mut table, "ash", 1, "pidgey");
    table.leave(ash);
    table
        .administer(AdminAction::RemovePlayer("ash".parse().unwrap()))
        .unwrap();
    offer(&mut table, "ash", 2, "spearow");
    assert_eq!(table.queued(), ["spearow"]);
}

#[test]
fn a_payload_survives_the_pool_and_a_restart_and_waits_until_it_can_be_read() {
    let mut table = table(&format!(
        r#"{} pools: [(id: "p", seeds: ["ditto"])]"#,
        main_with(r#"pool_id: "p""#)
    ));
    let odd = Pokemon::new(1.into(), "porygon", 5).with_payload(99, Vec::from_iter(0..=255));
    let ash = load(&mut table, "ash", Save(vec![odd.clone()], None));
    table.send(TradeRequest::submit(ash, 1.into()));
    assert_eq!(
        snapshot(&table, ash).0[0].payload.bytes,
        b"made by the game"
    );

    table.restart();
    let blocked = table.record::<TradeBlocked>();
    let misty = offer(&mut table, "misty", 2, "staryu");
    assert!(matches!(blocked.take()[0].reason, PutError::Undecodable(_)));
    table.insert_resource(Upgraded);
    table.wait(1);
    assert_eq!(snapshot(&table, misty).0, [odd]);
}

#[test]
fn a_game_without_saves_gets_its_tickets_back_from_the_store() {
    let mut table = Table::on(&TestBed::default(), &main_with(""), |app| {
        app.add_plugins(TradeStoragePlugin::without_saves(Bags));
    });
    offer(&mut table, "ash", 1, "pidgey");
    table.restart();
    offer(&mut table, "misty", 2, "staryu");
    for expected in [vec!["staryu"], vec![]] {
        let ash = table
            .world_mut()
            .spawn((Player("ash".parse().unwrap()), Bag::default()))
            .id();
        table.settle();
        assert_eq!(bag(&table, ash), expected);
        table.leave(ash);
    }
}

#[test]
fn without_saves_a_second_login_does_not_deliver_again() {
    let bed = TestBed::default();
    let [mut lead, mut worker] = [Role::Local, Role::Worker].map(|role| {
        Table::on(&bed.clone().with_role(role), &main_with(""), |app| {
            app.add_plugins(TradeStoragePlugin::without_saves(Bags));
        })
    });
    let ash = offer(&mut worker, "ash", 1, "pidgey");
    offer(&mut lead, "misty", 2, "staryu");
    worker.settle();
    worker.leave(ash);
    worker
        .world_mut()
        .spawn((Player("ash".parse().unwrap()), Bag::default()));
    worker.settle();
    assert_eq!(worker.delivered.take().len(), 1);
}

#[test]
fn tickets_from_a_newer_release_are_not_misread() {
    let error =
        serde_json::from_str::<Tickets>(r#"{"format":3,"revision":0,"open":[]}"#).unwrap_err();
    assert!(error.to_string().contains("newer bevy_wonder"));
}
