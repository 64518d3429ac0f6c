//! Notifications and requests that work both as messages and through observers.

use bevy_app::prelude::*;
use bevy_ecs::{message::MessageCursor, prelude::*};

/// Tells the game something: observers run at once, and readers get it as a message.
pub(crate) fn notify<N>(world: &mut World, mut notification: N)
where
    N: Message + for<'a> Event<Trigger<'a>: Default>,
{
    world.trigger_ref(&mut notification);
    world.write_message(notification);
}

/// Collects the game's requests of one type, whether written as messages or triggered.
///
/// Messages expire, and the fixed tick can stand still, so they are moved here every update.
#[derive(Resource)]
pub(crate) struct Inbox<R: Message> {
    requests: Vec<R>,
    cursor: MessageCursor<R>,
}

impl<R: Message + Event + Clone> Inbox<R> {
    pub fn add_to(app: &mut App) {
        app.add_message::<R>()
            .insert_resource(Self {
                requests: Vec::new(),
                cursor: MessageCursor::default(),
            })
            .add_observer(|request: On<R>, mut inbox: ResMut<Self>| {
                inbox.requests.push(request.event().clone());
            })
            .add_systems(First, Self::collect.ambiguous_with_all());
    }

    /// Every request so far, oldest first.
    pub fn take(world: &mut World) -> Vec<R> {
        Self::collect(world);
        std::mem::take(&mut world.resource_mut::<Self>().requests)
    }

    /// The newest requests, such that `keep` stay.
    pub fn take_after(world: &mut World, keep: usize) -> Vec<R> {
        Self::collect(world);
        let requests = &mut world.resource_mut::<Self>().into_inner().requests;
        requests.split_off(keep.min(requests.len()))
    }

    fn collect(world: &mut World) {
        if world.resource::<Self>().cursor.is_empty(world.resource()) {
            return;
        }
        world.resource_scope(|world, inbox: Mut<Self>| {
            let Self { requests, cursor } = inbox.into_inner();
            requests.extend(cursor.read(world.resource()).cloned());
        });
    }
}
