//! Waits until the records of an offer show what a request is after.

use std::time::Duration;

use bevy_ecs::prelude::*;
use tokio::{
    sync::oneshot,
    time::{Instant, timeout_at},
};

use crate::{
    gateway::{
        limits::ANSWER_TIMEOUT,
        problem::Problem,
        state::{Gateway, late, stopping},
        waiters::{Reply, Waiters},
    },
    trade::{
        OfferId, Refusal, Request, TradeEvent, TradeLink, TradeRecorded,
        remote::{
            request::{RemoteAction, RemoteRequest},
            state::{OfferState, read_states},
        },
    },
};

/// The requests that wait for an offer's next event.
pub(super) type Followers = Waiters<OfferId, News>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum News {
    Changed,
    CancelDisabled,
}

pub(super) fn wake(mut events: MessageReader<TradeRecorded>, mut followers: ResMut<Followers>) {
    for TradeRecorded { event, .. } in events.read() {
        let news = match event {
            TradeEvent::CancelRefused {
                reason: Refusal::CancelDisabled,
                ..
            } => News::CancelDisabled,
            _ => News::Changed,
        };
        if let Some(id) = event.offer_id() {
            followers.answer(id, &news);
        }
    }
}

/// `None` means that nothing is on record under the id.
pub(super) type Known = Option<OfferState>;

pub(super) async fn read(gateway: &Gateway, id: &OfferId) -> Result<Known, Problem> {
    gateway.check_ready()?;
    let id = id.clone();
    gateway
        .read(move |it| it.snapshot(|tx| Ok(read_states(tx, [&id])?.remove(&id))))
        .await
}

/// Sends `action` if the offer's state `is_due` for it, and waits until it no longer is. So a repeat
/// sends nothing, and needs no coordinator.
pub(super) async fn write(
    gateway: &Gateway,
    id: &OfferId,
    action: RemoteAction,
    is_due: fn(&Known) -> bool,
) -> Result<Known, Problem> {
    let known = follow(gateway, id, Some(action), is_due, ANSWER_TIMEOUT).await?;
    if is_due(&known) {
        Err(late())
    } else {
        Ok(known)
    }
}

/// Sends any `action` and waits, both only if the offer's state `is_pending`. It gives the last state.
pub(super) async fn follow(
    gateway: &Gateway,
    id: &OfferId,
    mut action: Option<RemoteAction>,
    is_pending: fn(&Known) -> bool,
    wait: Duration,
) -> Result<Known, Problem> {
    let (deadline, is_cancel) = (
        Instant::now() + wait,
        matches!(action, Some(RemoteAction::Cancel)),
    );
    let mut next_event: Option<oneshot::Receiver<News>> = None;
    loop {
        let known = read(gateway, id).await?;
        if !is_pending(&known) || Instant::now() >= deadline {
            return Ok(known);
        }
        // It can hold a large payload, for as long as the wait.
        drop(known);
        // An event can pass between a read and the start of listening, so another read comes first.
        let Some(event) = next_event.take() else {
            let (id, action) = (id.clone(), action.take());
            next_event = Some(
                gateway
                    .on_tick(|world| listen_and_send(world, id, action))
                    .await??,
            );
            continue;
        };
        let news = timeout_at(deadline, event).await.ok().transpose();
        if news.map_err(|_| stopping())? == Some(News::CancelDisabled) && is_cancel {
            let refusal = Refusal::CancelDisabled;
            return Err(Problem::conflict(refusal.code(), refusal));
        }
    }
}

fn listen_and_send(
    world: &mut World,
    id: OfferId,
    action: Option<RemoteAction>,
) -> Result<oneshot::Receiver<News>, Problem> {
    if let Some(action) = action {
        let (mut link, id) = (world.resource_mut::<TradeLink>(), id.clone());
        if matches!(action, RemoteAction::Submit(_)) && link.is_backed_up() {
            return Err(Problem::unavailable(
                "trading's coordinator is missing or behind",
            ));
        }
        link.send(Request::Remote(RemoteRequest { id, action }));
    }
    let (sender, receiver) = oneshot::channel();
    world.resource_mut::<Followers>().add(id, Reply(sender));
    Ok(receiver)
}
