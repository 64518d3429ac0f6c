//! The bundled game layer in a simulation. Its saves fail along with the store.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::game::GameLayer;
use crate::{
    party::{
        PartyPlugin, Trainer,
        records::{LEDGER, LedgerEntry, SAVES, Save},
    },
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    store::{Access, Changes, Database, Session},
    trade::Tickets,
};

const RELIABLE: &str = "no fault is aimed at the simulation's own session";

pub(super) struct Bundled(pub Database);

impl GameLayer for Bundled {
    fn build(&self, app: &mut App) {
        app.add_plugins(PartyPlugin::default());
    }

    fn create_save(&self, player: &PlayerId, party: Vec<Pokemon>) {
        let mut changes = Changes::default();
        for pokemon in &party {
            changes.put(
                &LEDGER,
                &pokemon.id,
                &(player.clone(), LedgerEntry::Created(pokemon.id.clone())),
            );
        }
        changes.insert(
            &SAVES,
            player,
            1,
            &Save {
                party,
                ..Save::default()
            },
        );
        let mut session = Session::new(self.0.clone(), Access::Write);
        session.write(|tx| tx.apply(changes)).expect(RELIABLE);
    }

    fn read_save(&self, player: &PlayerId) -> (Vec<PokemonId>, Tickets) {
        let mut session = Session::new(self.0.clone(), Access::Read);
        let stored = session
            .read(|tx| tx.get(&SAVES, [player]))
            .expect(RELIABLE)
            .pop();
        let save = stored.map(|row| row.value).unwrap_or_default();
        let pokemon = save.party.iter().chain(&*save.pc);
        (
            pokemon.map(|pokemon| pokemon.id.clone()).collect(),
            save.tickets,
        )
    }

    /// Rearranges the party, which is a save that the plugin did not ask for.
    fn play(&self, world: &mut World, player: Entity) {
        if let Some(mut trainer) = world.get_mut::<Trainer>(player)
            && let [first, .., last] = trainer.party()
        {
            let (first, last) = (first.id.clone(), last.id.clone());
            trainer.swap(&first, &last);
        }
    }
}
