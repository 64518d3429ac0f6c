//! Trading, on a minimal App with a virtual clock.

mod clock_steps;
mod cluster;
mod config_files;
mod cooldowns;
#[cfg(feature = "sqlite")]
mod database;
mod delivery;
mod faults;
mod guest;
mod logs;
mod matching;
mod mistakes;
mod own_game;
mod parties;
mod pools;
mod reloading;
mod rollbacks;
mod saves;
mod submitting;
mod table;
