//! What a server tells its players and its operator: announcements, webhooks and metrics.

mod chat;
#[cfg(feature = "discord")]
mod discord;
mod file;
mod metrics;
#[allow(dead_code, reason = "the trading tests use the rest")]
#[path = "../trade/table.rs"]
mod table;

use bevy_wonder::{
    announce::Announcements,
    prelude::*,
    testing::{TestBed, settle},
};
use table::Table;

/// `ron` is the inside of an `announcements.ron`.
fn announcements(ron: &str) -> Announcements {
    Announcements::from_ron(format!("({ron})")).unwrap()
}

fn orchestrators() -> TestBed {
    TestBed::default().with_role(Role::Orchestrator)
}

fn settle_both(first: &mut Table, second: &mut Table) {
    settle(&mut [first, second]);
}
