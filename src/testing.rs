//! Minimal Apps on a virtual clock, for this crate's tests and yours.
//!
//! ```
//! use bevy_wonder::{prelude::*, testing::TestBed};
//!
//! let mut app = TestBed::default().start(|app| {
//!     app.add_plugins((TradePlugin::new(Channels::built_in()), PartyPlugin::default()));
//! });
//! let delivered = app.record::<TradeDelivered>();
//!
//! let ash = app.join("ash");
//! let magikarp = app.give(ash, "magikarp level=5");
//! app.send(TradeRequest::submit(ash, magikarp));
//! app.advance(std::time::Duration::from_secs(10));
//!
//! assert_eq!(delivered.take()[0].outcome.cause.code(), "pool_trade");
//! ```

mod app;
mod background;
mod bed;
pub(crate) mod cluster;
mod recorder;
mod simulation;

pub use self::{
    app::{TestApp, settle},
    background::Background,
    bed::TestBed,
    recorder::Recorder,
    simulation::{GameLayer, Problem, Simulation, Summary, Violation},
};
