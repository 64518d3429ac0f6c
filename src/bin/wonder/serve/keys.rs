//! Takes the service's keys from the environment, or else from a file that it makes once.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Context;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use bevy_wonder::{Database, gateway::Keys, service::secret};

use crate::output::complain;

const NAMES: [&str; 2] = ["WONDER_API_KEY", "WONDER_ADMIN_KEY"];

/// A player who has a token can try guesses at the API key offline.
const SAFE_LENGTH: usize = 20;

pub fn find_or_make(database: &Database) -> anyhow::Result<Keys> {
    let file = key_file(database);
    let key = |name: &str| -> anyhow::Result<String> {
        let key = match secret(name)? {
            Some(key) => key,
            None => {
                let key = read_or_make(&file, name).with_context(|| file.display().to_string())?;
                complain(format_args!("{name} is in {}", file.display()));
                key
            }
        };
        if key.len() < SAFE_LENGTH {
            complain(format_args!(
                "warning: {name} is easy to guess; use {SAFE_LENGTH} random characters or more"
            ));
        }
        Ok(key)
    };
    Keys::new(key(NAMES[0])?, key(NAMES[1])?).with_context(|| NAMES.join(" and "))
}

/// Beside a SQLite file, and otherwise in the working directory.
fn key_file(database: &Database) -> PathBuf {
    match database.to_string().strip_prefix("sqlite://") {
        Some(path) => format!("{path}.keys").into(),
        None => "wonder.keys".into(),
    }
}

fn read_or_make(file: &Path, name: &str) -> anyhow::Result<String> {
    if !file.exists() {
        make(file)?;
    }
    let text = fs::read_to_string(file)?;
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    let key = lines.find_map(|line| line.trim().strip_prefix(name)?.trim().strip_prefix('='));
    Ok(key
        .with_context(|| format!("there is no line {name}=KEY"))?
        .into())
}

/// A temporary file is readable only by its user, and it gets its name only once it is whole.
fn make(file: &Path) -> anyhow::Result<()> {
    let folder = std::path::absolute(file)?.with_file_name("");
    let mut made = tempfile::NamedTempFile::new_in(folder)?;
    for name in NAMES {
        writeln!(made, "{name}={}", random_key())?;
    }
    made.as_file().sync_all()?;
    match made.persist_noclobber(file) {
        // Another node that started at the same moment was first.
        Err(_) if file.exists() => Ok(()),
        persisted => Ok(persisted.map(drop)?),
    }
}

pub fn random_key() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}
