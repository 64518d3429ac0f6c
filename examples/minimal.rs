//! The smallest trading server: one player trades with the pool, and it exits.

use std::time::Duration;

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_wonder::{Clock, prelude::*};

const CHANNELS: &str = r#"(
    channels: [(id: "main", pool_id: "main")],
    pools: [(id: "main", seeds: ["eevee level=5 shiny"])],
)"#;

fn main() -> Result<AppExit> {
    let wonder = WonderPlugins
        .set(TradePlugin::new(Channels::from_ron(CHANNELS)?))
        .set(StorePlugin::new(Database::memory(Clock::default())));
    let runner = ScheduleRunnerPlugin::run_loop(Duration::from_millis(10));
    let mut app = App::new();
    app.add_plugins((runner, wonder, PartyPlugin::default()))
        .add_systems(Update, offer)
        .add_observer(|delivery: On<TradeDelivered>, mut commands: Commands| {
            println!("Ash got {}", delivery.outcome.received);
            commands.write_message(AppExit::Success);
        });
    app.world_mut().spawn(Player("ash".parse()?));
    Ok(app.run())
}

/// A player has a `Trainer` once their save has loaded.
fn offer(new: Single<(Entity, &mut Trainer), Added<Trainer>>, mut commands: Commands) -> Result {
    let (player, mut trainer) = new.into_inner();
    trainer.give(Pokemon::new(1.into(), "magikarp", 5))?;
    commands.trigger(TradeRequest::submit(player, 1.into()));
    Ok(())
}
