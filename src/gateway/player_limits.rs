//! Keeps one player's tokens from taking more than their share of a node.

use std::{collections::hash_map::Entry, num::NonZeroU32, sync::Arc, time::Instant};

use axum::http::StatusCode;
use parking_lot::Mutex;

use super::{limits::MAX_OPEN_REQUESTS_PER_PLAYER, problem::Problem};
use crate::{PlayerId, rate_limiter::RateLimiter};

#[derive(Clone)]
pub(super) struct PlayerLimits(Arc<Mutex<Usage>>);

struct Usage {
    rates: RateLimiter,
    started: Instant,
    open_requests: std::collections::HashMap<PlayerId, usize>,
}

impl PlayerLimits {
    pub fn new(per_second: NonZeroU32) -> Self {
        Self(Arc::new(Mutex::new(Usage {
            rates: RateLimiter::new(per_second),
            started: Instant::now(),
            open_requests: Default::default(),
        })))
    }

    pub fn admit(&self, player: &PlayerId) -> Result<OpenRequest, Problem> {
        let refuse = |detail| Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail);
        let mut usage = self.0.lock();
        let now = usage.started.elapsed();
        if !usage.rates.allows(player, now) {
            return Err(refuse("this player has sent too many requests"));
        }
        let open = usage.open_requests.entry(player.clone()).or_default();
        if *open >= MAX_OPEN_REQUESTS_PER_PLAYER {
            return Err(refuse("this player has too many requests open"));
        }
        *open += 1;
        Ok(OpenRequest(self.clone(), player.clone()))
    }
}

/// Counts against a player's open requests until it is dropped.
pub(super) struct OpenRequest(PlayerLimits, PlayerId);

impl Drop for OpenRequest {
    fn drop(&mut self) {
        let mut usage = self.0.0.lock();
        if let Entry::Occupied(mut open) = usage.open_requests.entry(self.1.clone()) {
            *open.get_mut() -= 1;
            if *open.get() == 0 {
                open.remove();
            }
        }
    }
}
