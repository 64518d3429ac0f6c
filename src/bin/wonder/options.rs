//! The options of the commands that work on a live database.

use bevy_wonder::{Database, inspect::Inspector};

#[derive(clap::Args)]
pub struct Address {
    /// The database
    // This is kept as text, so that clap never echoes a password in a parse error.
    #[arg(long, global = true, value_name = "URL", default_value = "wonder.db")]
    #[arg(env = "WONDER_DB", hide_env_values = true)]
    db: String,
}

impl Address {
    pub fn database(&self) -> anyhow::Result<Database> {
        Ok(self.db.parse()?)
    }
}

#[derive(clap::Args)]
pub struct DatabaseOptions {
    #[command(flatten)]
    db: Address,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl DatabaseOptions {
    pub fn database(&self) -> anyhow::Result<Database> {
        self.db.database()
    }

    pub fn inspector(&self) -> anyhow::Result<Inspector> {
        self.database().map(Inspector::new)
    }
}
