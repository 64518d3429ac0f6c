//! Trading, on a minimal App with a virtual clock.

mod accounts;
mod clock_steps;
mod cluster;
mod config_files;
mod cooldowns;
#[cfg(feature = "sqlite")]
mod database;
mod delivery;
mod draws;
mod faults;
mod guest;
mod hooks;
mod limits;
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
mod upkeep;
mod wishes;
#[cfg(feature = "sqlite")]
mod year;
