//! Who a player is, and what the game's permission system says of them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use foldhash::HashMap;

use crate::text::text_id;

text_id! {
    /// A player's stable id: the same on every node and after every restart.
    PlayerId
}

/// The game's way to find the names that chat replies and announcements call players by. Without
/// this resource, or where it finds none, they use the id.
///
/// ```
/// # use bevy_wonder::PlayerNames;
/// # let mut app = bevy_app::App::new();
/// app.insert_resource(PlayerNames::new(|_world, id| Some(format!("Trainer {id}"))));
/// ```
#[derive(Resource, Clone)]
pub struct PlayerNames(Arc<FindName>);

type FindName = dyn Fn(&World, &PlayerId) -> Option<String> + Send + Sync;

impl PlayerNames {
    /// The player that `find` is asked about may be offline, or on another node.
    pub fn new(find: impl Fn(&World, &PlayerId) -> Option<String> + Send + Sync + 'static) -> Self {
        Self(Arc::new(find))
    }

    pub(crate) fn find(world: &World, player: &PlayerId) -> Option<String> {
        world.get_resource::<Self>()?.0(world, player)
    }
}

/// Marks the entity of a player who is on this node. Despawn it when they leave.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[component(immutable, on_insert = Players::arrive, on_discard = Players::depart)]
#[require(Permissions, PlayerMeta)]
pub struct Player(pub PlayerId);

/// Finds the entity of a player on this node.
#[derive(Resource, Debug, Default)]
pub struct Players(HashMap<PlayerId, Entity>);

impl Players {
    /// The player's entity. Of two with one id, that is the later.
    pub fn get(&self, id: &PlayerId) -> Option<Entity> {
        self.0.get(id).copied()
    }

    fn arrive(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        if let Some(Player(id)) = world.get(entity).cloned()
            && let Some(mut players) = world.get_resource_mut::<Self>()
        {
            players.0.insert(id, entity);
        }
    }

    fn depart(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        if let Some(Player(id)) = world.get(entity).cloned()
            && let Some(mut players) = world.get_resource_mut::<Self>()
            && players.get(&id) == Some(entity)
        {
            players.0.remove(&id);
        }
    }
}

/// The permissions that the game has granted a player. Names ignore case.
#[derive(Component, Clone, Debug, Default)]
pub struct Permissions(BTreeSet<String>);

impl Permissions {
    /// Grants a permission, such as `wonder.admin`.
    pub fn grant(&mut self, permission: &str) {
        self.0.insert(permission.to_lowercase());
    }

    /// Takes a permission away.
    pub fn revoke(&mut self, permission: &str) {
        self.0.remove(&permission.to_lowercase());
    }

    /// Whether this very permission was granted. There are no wildcards.
    pub fn has(&self, permission: &str) -> bool {
        self.0.contains(&permission.to_lowercase())
    }
}

/// A player's values from the game's permission system, such as a shorter cooldown for a rank.
/// Keys ignore case.
#[derive(Component, Clone, Debug, Default)]
pub struct PlayerMeta(BTreeMap<String, String>);

impl PlayerMeta {
    /// Sets a value.
    pub fn set(&mut self, key: &str, value: impl Into<String>) {
        self.0.insert(key.to_lowercase(), value.into());
    }

    /// Removes a value.
    pub fn remove(&mut self, key: &str) {
        self.0.remove(&key.to_lowercase());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads a value.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(&key.to_lowercase()).map(String::as_str)
    }
}
