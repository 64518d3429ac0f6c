//! What a coordinator needs in order to get game servers.

use std::{sync::Arc, time::Duration};

use crate::handoff::Allocator;

#[derive(Clone)]
pub struct AllocatorSettings {
    pub allocator: Arc<dyn Allocator>,
    pub retries: Retries,
}

#[derive(Clone, Copy)]
pub struct Retries {
    /// How often each region is tried.
    pub attempts: u32,
    /// The time between two attempts in one region.
    pub pause: Duration,
    /// The time after which a match without a server is called off.
    pub limit: Duration,
}
